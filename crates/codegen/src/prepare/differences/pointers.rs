//! Folds the `b` of `table[a - b]` into a pointer, which leaves `a` as the index.
//!
//! The table begins at a page, and is written out twice so that the sum need not wrap. The pointer's low byte is
//! `!b`. That is one less than `-b`, so the table is turned by one element.

use std::collections::BTreeMap;

use ply8_ir::FunctionId;

use super::{Insertions, Position, Reads, Site, rewrite};
use crate::mir::{Alu, Array, ENTRY, Element, Index, Kind, Memory, Op, Place, Program, Src, Var, Variable};
use crate::weights::{BYTE, Cost, Weights};

/// The largest low byte, plus the largest index, is the last element.
pub const TABLE_BYTES: u32 = 511;
/// Where a load without a pointer finds the first element.
const PLAIN_OFFSET: i32 = 255;
/// The bytes and cycles that an access saves, and those that setting the pointer takes.
const SAVING: (u8, u8) = (4, 5);
const SETTING: (u8, u8) = (4, 5);

/// The sites of one function that subtract one variable, and the positions where that has just got a new value.
struct Pointer<'a> {
    sites: Vec<&'a Site>,
    subtrahend: Var,
    settings: Vec<Position>,
    gain: Cost,
}

/// What pointers would gain, if they held this operand.
pub fn gain(program: &Program, weights: &Weights, reads: &Reads, steady: usize) -> Cost {
    pointers(program, weights, reads, steady).iter().map(|pointer| pointer.gain).sum()
}

pub fn fold(program: &mut Program, weights: &Weights, reads: &Reads, insertions: &mut Insertions) {
    let table = reads.table;
    rewrite(&mut program.vars[table], TABLE_BYTES, |number| number.wrapping_add(1));
    if let Kind::Array(array) = &mut program.vars[table].kind {
        array.align = Some(256);
    }
    for load in reads.sites.iter().map(|site| &site.load).chain(&reads.others) {
        load.read(program, Element { array: table, index: Index::Var(load.index), offset: PLAIN_OFFSET });
    }
    for Pointer { sites, subtrahend, settings, .. } in pointers(program, weights, reads, 1) {
        let function = sites[0].load.at.function;
        let (low, name) = (
            program.vars.push(Variable::local_of(&program.functions[function])),
            format!("{}.pointer", program.functions[function].name),
        );
        let kind = Kind::Array(Array { len: 2, memory: Memory::Ram, align: None, public: false });
        let pointer = program.vars.push(Variable { kind, global: true, ..Variable::scalar(name) });
        let byte = |offset| Place::Element(Element { array: pointer, index: Index::None, offset });
        let start = Position { function: program.init, block: ENTRY, inst: 0 };
        insertions.push((start, vec![Op::copy(byte(1), Src::AddressByte(table, 1))]));
        let complement = Op::binary(Alu::Xor, Place::Var(low), Src::Var(subtrahend), Src::Const(0xff));
        insertions.extend(
            settings.into_iter().map(|at| (at, vec![complement.clone(), Op::copy(byte(0), Src::Var(low))])),
        );
        for Site { load, subtraction, operands, .. } in sites {
            *subtraction.op(program) = Op::copy(Place::Var(load.index), operands[0]);
            load.read(
                program,
                Element { array: table, index: Index::Based { pointer, index: load.index }, offset: 0 },
            );
        }
    }
}

/// Those that pay.
fn pointers<'a>(program: &Program, weights: &Weights, reads: &'a Reads, steady: usize) -> Vec<Pointer<'a>> {
    let mut groups: BTreeMap<(FunctionId, Var), Vec<&Site>> = BTreeMap::new();
    for site in &reads.sites {
        let local = site.operands[steady].var().filter(|&var| !program.vars[var].global);
        local.into_iter().for_each(|var| groups.entry((site.load.at.function, var)).or_default().push(site));
    }
    let pointer = |((function, subtrahend), sites): ((FunctionId, Var), Vec<&'a Site>)| {
        let saved: Cost = sites.iter().map(|site| site.load.at.cost(weights, SAVING)).sum();
        (saved > Cost::from(SETTING.0 + 1) * BYTE).then_some(())?;
        let settings = after_definitions(program, function, subtrahend);
        let gain = saved - settings.iter().map(|at| at.cost(weights, SETTING)).sum::<Cost>();
        (gain > 0 && !settings.is_empty()).then_some(Pointer { sites, subtrahend, settings, gain })
    };
    groups.into_iter().filter_map(pointer).collect()
}

/// Before coalescing, only its own function writes a local. That includes restoring it after a recursive call.
fn after_definitions(program: &Program, function: FunctionId, var: Var) -> Vec<Position> {
    let mut positions = Vec::new();
    for (block, contents) in program.functions[function].blocks.iter_enumerated() {
        let definitions = (1..).zip(&contents.insts).filter(|(_, inst)| inst.op.writes(var));
        positions.extend(definitions.map(|(inst, _)| Position { function, block, inst }));
    }
    positions
}
