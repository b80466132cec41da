//! The functions that the source does not hold: `ply_init`, and the model of the start-up code.

use index_vec::IndexVec;
use ply8_ir::{Linkage, Location};
use ply8_source::Span;

use crate::mir::{
    Alu, Array, Block, BlockId, Element, Exit, Function, Index, Inst, Kind, Memory, Op, Parts, Place,
    Program, Src, Test, Var, Variable,
};

/// With more values than this, a table and a loop are shorter than stores.
const MOST_STORES: usize = 4;

pub fn add(program: &mut Program) {
    let mut blocks = IndexVec::new();
    blocks.push(returning());
    for var in program.vars.indices() {
        initialise(var, &mut blocks, program);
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

fn initialise(var: Var, blocks: &mut IndexVec<BlockId, Block>, program: &mut Program) {
    let (mut bytes, width) = (std::mem::take(&mut program.vars[var].initial), program.vars[var].width);
    let step = width.bytes() as usize;
    let len = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| (last + 1).next_multiple_of(step));
    bytes.truncate(len);
    let values =
        bytes.chunks(step).map(|value| value.iter().rfold(0, |high, &low| high << 8 | u32::from(low)));
    let stores = (0..).step_by(step).zip(values).filter(|&(_, value)| value != 0);
    if stores.clone().count() <= MOST_STORES {
        for (offset, value) in stores {
            let place = match program.vars[var].kind {
                Kind::Scalar => Place::Var(var),
                Kind::Array(_) => Place::Element(Element { array: var, index: Index::None, offset }),
            };
            append(blocks.last_mut().expect("there is an entry"), Op::copy(place, Src::number(width, value)));
        }
        return;
    }
    let table = program.vars.push(Variable {
        name: format!("{}.initial", program.vars[var].name),
        kind: Kind::Array(Array { len: len as u32, memory: Memory::Rom(bytes), align: None, public: false }),
        pin: None,
        source: None,
        ..program.vars[var].clone()
    });
    for start in (0..len).step_by(256) {
        let counter = program.vars.push(Variable::scalar("counter".into()));
        let value = program.vars.push(Variable { width, ..Variable::scalar("value".into()) });
        let element = |array| Element { array, index: Index::Var(counter), offset: start as i32 };
        let (round, done) = (blocks.next_idx(), blocks.next_idx() + 1);
        let before = &mut blocks[round - 1];
        append(before, Op::copy(Place::Var(counter), Src::Const((len - start).min(256) as u8)));
        before.exit = Exit::Jump(round);
        let test = Test::Equal(Src::Var(counter), Src::Const(0));
        let mut body =
            Block::empty(Exit::Branch { test, then: done, otherwise: round, chance: None }, Location::NONE);
        let back = Src::Const((step as u8).wrapping_neg());
        append(&mut body, Op::binary(Alu::Add, Place::Var(counter), Src::Var(counter), back));
        append(&mut body, Op::copy(Place::Var(value), Src::Element(element(table))));
        append(&mut body, Op::copy(Place::Element(element(var)), Src::Var(value)));
        blocks.extend([body, returning()]);
    }
}

fn returning() -> Block {
    Block::empty(Exit::Return { link: Parts::new() }, Location::NONE)
}

fn append(block: &mut Block, op: Op) {
    block.insts.push(Inst { op, location: Location::NONE });
}

fn made_up(name: &str, blocks: IndexVec<BlockId, Block>) -> Function {
    Function {
        name: name.into(),
        linkage: Linkage::Export,
        max_depth: None,
        calls: None,
        params: Vec::new(),
        results: Vec::new(),
        blocks,
        foreign: false,
        thread: 0,
        names: Default::default(),
        span: Span::NONE,
    }
}
