//! Objects become variables.

use index_vec::{IndexVec, index_vec};
use ply8_ir as ir;
use ply8_ir::{FunctionId, ObjectId, SourceVariable, Storage, VariablePart};
use rustc_hash::FxHashMap;

use crate::mir::{Array, Kind, Memory, Program, Var, Variable};

pub type Objects = IndexVec<ObjectId, Var>;

pub fn declare(source: &ir::Program, foreign: &IndexVec<FunctionId, bool>, program: &mut Program) -> Objects {
    let mut exposed = index_vec![false; source.objects.len()];
    for (_, function) in source.functions.iter_enumerated().filter(|(id, _)| foreign[*id]) {
        for inst in function.blocks.iter().flat_map(|block| &block.insts) {
            if let ir::Op::Load(element) | ir::Op::Store(element, _) = inst.op {
                exposed[element.object] = true;
            }
        }
    }
    // Globals that are mentioned by name are known already.
    let globals = source.debug.variables.iter_enumerated().filter(|(_, known)| known.scope.is_none());
    let known: FxHashMap<&str, _> = globals.map(|(id, known)| (known.name.as_str(), id)).collect();
    let declare = |(id, object): (ObjectId, &ir::Object)| {
        let new = || {
            program.debug.variables.push(SourceVariable {
                name: object.name.clone(),
                declared: object.span,
                scope: None,
            })
        };
        let source = Some(VariablePart::whole(known.get(object.name.as_str()).copied().unwrap_or_else(new)));
        program.vars.push(Variable { source, ..variable(object, exposed[id]) })
    };
    source.objects.iter_enumerated().map(declare).collect()
}

/// An `exposed` object is used by a function that assembly calls.
fn variable(object: &ir::Object, exposed: bool) -> Variable {
    let exclusive = exposed || object.is_pinned() || object.storage != Storage::Ram;
    let width = super::width_of(object.element);
    let len = object.len.max(1) * width.bytes();
    let bytes = |value: &u32| value.to_le_bytes().into_iter().take(width.bytes() as usize);
    let mut initial: Vec<u8> = object.initial.iter().flat_map(bytes).collect();
    let memory = match object.storage {
        Storage::Rom => {
            initial.resize(len as usize, 0);
            Memory::Rom(std::mem::take(&mut initial))
        }
        Storage::Ram => Memory::Ram,
        Storage::Persistent => Memory::Battery,
        Storage::Shared => Memory::Volatile,
        Storage::Device(space) => Memory::Device(space),
    };
    if !matches!(memory, Memory::Ram | Memory::Volatile) {
        initial.clear();
    }
    let array = Array { len, memory, align: object.align, public: object.is_pinned() };
    Variable {
        kind: if object.len <= 1 && !exclusive { Kind::Scalar } else { Kind::Array(array) },
        width,
        initial,
        pin: object.at.map(u32::from),
        exclusive,
        global: true,
        ..Variable::scalar(object.name.clone())
    }
}
