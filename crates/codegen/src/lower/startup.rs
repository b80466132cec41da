//! The functions that the source does not hold: `ply_init`, and the model of the start-up code.

use index_vec::IndexVec;
use ply8_ir as ir;
use ply8_ir::{Linkage, Storage};
use ply8_source::Span;

use super::objects::{Objects, initial_bytes};
use crate::mir::{
    Alu, Array, Block, BlockId, Bytes, Element, Exit, Function, Index, Inst, Kind, Memory, Op, Place,
    Program, Src, Test, Var, Variable,
};

/// With more values than this, a table and a loop are shorter than stores.
const MOST_STORES: usize = 4;

pub fn add(source: &ir::Program, objects: &Objects, program: &mut Program) {
    let mut blocks = IndexVec::new();
    blocks.push(returning());
    for (id, object) in source.objects.iter_enumerated() {
        if matches!(object.storage, Storage::Ram | Storage::Shared) {
            for (byte, &var) in (0..).zip(&objects[id]) {
                initialise(var, initial_bytes(object, byte), &mut blocks, program);
            }
        }
    }
    program.functions.push(made_up("ply_init", blocks));

    let mut root = returning();
    append(&mut root, Op::Call(program.init));
    if let Some(main) = program.functions.position(|function| function.name == "main") {
        append(&mut root, Op::Clobber(program.functions[main].params.clone()));
        append(&mut root, Op::Call(main));
    }
    program.functions.push(made_up("start-up", [root].into_iter().collect()));
}

fn initialise(var: Var, mut values: Vec<u8>, blocks: &mut IndexVec<BlockId, Block>, program: &mut Program) {
    values.truncate(values.iter().rposition(|&value| value != 0).map_or(0, |last| last + 1));
    if values.iter().filter(|&&value| value != 0).count() <= MOST_STORES {
        for (offset, &value) in (0..).zip(&values).filter(|(_, value)| **value != 0) {
            let place = match program.vars[var].kind {
                Kind::Scalar => Place::Var(var),
                Kind::Array(_) => Place::Element(Element { array: var, index: Index::None, offset }),
            };
            append(blocks.last_mut().expect("there is an entry"), Op::copy(place, Src::Const(value)));
        }
        return;
    }
    let len = values.len();
    let table = program.vars.push(Variable {
        name: format!("{}.initial", program.vars[var].name),
        kind: Kind::Array(Array { len: len as u32, memory: Memory::Rom(values), align: None, public: false }),
        pin: None,
        ..program.vars[var].clone()
    });
    for start in (0..len).step_by(256) {
        let (counter, byte) = (program.new_scalar("counter".into()), program.new_scalar("byte".into()));
        let element = |array| Element { array, index: Index::Byte(counter), offset: start as i32 };
        let (round, done) = (blocks.next_idx(), blocks.next_idx() + 1);
        let before = &mut blocks[round - 1];
        append(before, Op::copy(Place::Var(counter), Src::Const((len - start).min(256) as u8)));
        before.exit = Exit::Jump(round);
        let test = Test::Equal(Src::Var(counter), Src::Const(0));
        let mut body = Block::empty(Exit::Branch { test, then: done, otherwise: round }, Span::NONE);
        append(&mut body, Op::binary(Alu::Add, Place::Var(counter), Src::Var(counter), Src::Const(0xff)));
        append(&mut body, Op::copy(Place::Var(byte), Src::Element(element(table))));
        append(&mut body, Op::copy(Place::Element(element(var)), Src::Var(byte)));
        blocks.extend([body, returning()]);
    }
}

fn returning() -> Block {
    Block::empty(Exit::Return { link: Bytes::new() }, Span::NONE)
}

fn append(block: &mut Block, op: Op) {
    block.insts.push(Inst { op, span: Span::NONE });
}

fn made_up(name: &str, blocks: IndexVec<BlockId, Block>) -> Function {
    Function {
        name: name.into(),
        linkage: Linkage::Export,
        max_depth: None,
        params: Vec::new(),
        results: Vec::new(),
        blocks,
        foreign: false,
        thread: 0,
        span: Span::NONE,
    }
}
