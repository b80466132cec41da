//! Simplifies objects by how the whole program uses them.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{Element, Object, ObjectId, Op, Program, Storage};
use rustc_hash::FxHashMap;

use crate::edit;

/// Longer arrays stay whole, so that there are not too many objects.
const MOST_ELEMENTS_TO_SPLIT: u32 = 16;

#[derive(Clone, Default)]
struct Usage {
    read: bool,
    written: bool,
    /// With an index that is not a constant inside the object.
    indexed: bool,
}

pub fn objects(program: &mut Program) -> bool {
    let mut usage: IndexVec<ObjectId, Usage> = index_vec![Usage::default(); program.objects.len()];
    for inst in program.functions.iter().flat_map(|function| function.insts()) {
        if let Some(element) = inst.op.element() {
            let usage = &mut usage[element.object];
            usage.read |= matches!(inst.op, Op::Load(_));
            usage.written |= matches!(inst.op, Op::Store(..));
            usage.indexed |=
                element.number().is_none_or(|number| number >= program.objects[element.object].len);
        }
    }
    drop_one_way_uses(program, &usage) || share_tables(program) | split_arrays(program, &usage)
}

fn is_plain(object: &Object) -> bool {
    object.storage == Storage::Ram && !object.is_pinned()
}

/// Nothing need be stored in what is never read, and what is never written is a table.
fn drop_one_way_uses(program: &mut Program, usage: &IndexVec<ObjectId, Usage>) -> bool {
    let mut changed = false;
    let is_one_way = |id: ObjectId| is_plain(&program.objects[id]) && !(usage[id].read && usage[id].written);
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        let writes = block.insts.extract_if(.., |inst| {
            matches!(inst.op, Op::Store(Element { object, .. }, _) | Op::Forget(object) if is_one_way(object))
        });
        changed |= writes.count() > 0;
    }
    for (object, usage) in program.objects.iter_mut().zip(usage) {
        if is_plain(object) && usage.read && !usage.written {
            object.storage = Storage::Rom;
            changed = true;
        }
    }
    changed
}

/// Keeps one of equal tables.
fn share_tables(program: &mut Program) -> bool {
    let mut first = FxHashMap::default();
    let mut heirs = FxHashMap::default();
    for (id, object) in program.objects.iter_enumerated() {
        if object.storage == Storage::Rom && !object.is_pinned() {
            heirs.insert(id, *first.entry((object.element, object.len, &object.initial)).or_insert(id));
        }
    }
    let mut changed = false;
    let insts = program.functions.iter_mut().flat_map(|function| function.insts_mut());
    for object in insts.filter_map(|inst| inst.op.object_mut()) {
        let heir = *heirs.get(object).unwrap_or(object);
        changed |= std::mem::replace(object, heir) != heir;
    }
    changed
}

/// Makes scalars of the elements of a short array that has only constant indices.
fn split_arrays(program: &mut Program, usage: &IndexVec<ObjectId, Usage>) -> bool {
    let mut parts: FxHashMap<ObjectId, Vec<ObjectId>> = FxHashMap::default();
    for (id, usage) in usage.iter_enumerated() {
        let array = &program.objects[id];
        if is_plain(array)
            && usage.read
            && !usage.indexed
            && (2..=MOST_ELEMENTS_TO_SPLIT).contains(&array.len)
        {
            let array = array.clone();
            let scalar = |number| Object {
                name: format!("{}.{number}", array.name),
                len: 1,
                initial: array.initial.get(number as usize).into_iter().copied().collect(),
                ..array.clone()
            };
            parts.insert(id, (0..array.len).map(|number| program.objects.push(scalar(number))).collect());
        }
    }
    for function in program.functions.iter_mut().filter(|_| !parts.is_empty()) {
        edit::expand(function, |builder, inst| {
            let parts = parts.get(&inst.op.object()?)?;
            let scalar = |element: Element| Some(Element::fixed(parts[element.number()? as usize], 0));
            match inst.op {
                Op::Load(element) => {
                    return Some(vec![
                        builder.load(builder.function.types[inst.results[0]], scalar(element)?),
                    ]);
                }
                Op::Store(element, value) => builder.store(scalar(element)?, value),
                _ => parts.iter().for_each(|&part| drop(builder.push(Op::Forget(part), &[]))),
            }
            Some(Vec::new())
        });
    }
    !parts.is_empty()
}
