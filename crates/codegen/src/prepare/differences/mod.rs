//! Makes `table[a - b]` cheaper, as a 0x88 board's attack table is read.
//!
//! A mirrored table takes `b - a` instead, which pays if that is the easier subtraction. And where the subtrahend
//! seldom changes, a pointer can hold it ([`pointers`]).

mod pointers;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Location};

use crate::backend::Facts;
use crate::mir::{
    Alu, Array, BlockId, Element, Index, Inst, Kind, Memory, Op, Place, Program, Src, Var, Variable,
};
use crate::weights::{BYTE, Cost, Weights};

/// The bytes and cycles that an element at a fixed address saves by being the minuend, which is loaded. The
/// subtrahend needs an address register, and pushes something else out of it.
const FIXED_MINUEND: (u8, u8) = (1, 8);
/// What mirroring adds to a load whose index is no difference of its own.
const NEGATING: (u8, u8) = (4, 8);

#[derive(Clone, Copy)]
struct Position {
    function: FunctionId,
    block: BlockId,
    inst: usize,
}

impl Position {
    fn op(self, program: &mut Program) -> &mut Op {
        &mut program.functions[self.function].blocks[self.block].insts[self.inst].op
    }

    fn cost(self, weights: &Weights, (bytes, cycles): (u8, u8)) -> Cost {
        weights.block(self.function, self.block).cost(bytes, cycles)
    }
}

struct Load {
    at: Position,
    index: Var,
}

/// A load, and the subtraction earlier in its block that serves only for its index.
struct Site {
    load: Load,
    subtraction: Position,
    operands: [Src; 2],
    /// Whether each operand has just been loaded from a fixed address.
    are_fixed: [bool; 2],
}

/// All that read one table.
struct Reads {
    table: Var,
    sites: Vec<Site>,
    others: Vec<Load>,
}

/// Operations to be put before the one at a position, once no position is needed any more.
type Insertions = Vec<(Position, Vec<Op>)>;

pub fn improve(program: &mut Program, facts: &Facts, weights: &Weights) {
    let mut insertions = Insertions::new();
    for mut reads in reads_of_tables(program) {
        let len = program.vars[reads.table].size();
        let negating: Cost = reads.others.iter().map(|load| load.at.cost(weights, NEGATING)).sum();
        if facts.has_based_indices {
            let [mirrored, straight] = [0, 1].map(|steady| pointers::gain(program, weights, &reads, steady));
            if straight.max(mirrored - negating) > Cost::from(pointers::TABLE_BYTES - len) * BYTE {
                if mirrored - negating > straight {
                    reads.mirror(program, &mut insertions);
                }
                pointers::fold(program, weights, &reads, &mut insertions);
            }
        } else if facts.subtracts && facts.sets_up_addresses {
            let saving = |site: &Site| {
                site.load.at.cost(weights, FIXED_MINUEND)
                    * (Cost::from(site.are_fixed[1]) - Cost::from(site.are_fixed[0]))
            };
            if reads.sites.iter().map(saving).sum::<Cost>() - negating > Cost::from(256 - len) * BYTE {
                reads.mirror(program, &mut insertions);
            }
        }
    }
    insertions.sort_by_key(|(at, _)| Reverse(at.inst));
    for (at, ops) in insertions {
        let insts = &mut program.functions[at.function].blocks[at.block].insts;
        insts.splice(at.inst..at.inst, ops.into_iter().map(|op| Inst { op, location: Location::NONE }));
    }
}

impl Reads {
    fn mirror(&mut self, program: &mut Program, insertions: &mut Insertions) {
        rewrite(&mut program.vars[self.table], 256, u8::wrapping_neg);
        for site in &mut self.sites {
            site.operands.reverse();
            *site.subtraction.op(program) =
                Op::binary(Alu::Sub, Place::Var(site.load.index), site.operands[0], site.operands[1]);
        }
        for load in &mut self.others {
            let negated = program.vars.push(Variable::local_of(&program.functions[load.at.function]));
            insertions.push((
                load.at,
                vec![Op::binary(Alu::Sub, Place::Var(negated), Src::Const(0), Src::Var(load.index))],
            ));
            load.index = negated;
            load.read(program, Element { array: self.table, index: Index::Var(negated), offset: 0 });
        }
    }
}

impl Load {
    fn read(&self, program: &mut Program, element: Element) {
        self.at.op(program).each_source_mut(|src| *src = Src::Element(element));
    }
}

/// Gives the table a new length. `source` takes the low byte of each new element's number to the old one's.
fn rewrite(table: &mut Variable, new_len: u32, source: impl Fn(u8) -> u8) {
    let Kind::Array(Array { len, memory: Memory::Rom(bytes), .. }) = &mut table.kind else { return };
    let element = |number: u32| bytes.get(usize::from(source(number as u8))).copied().unwrap_or(0);
    (*bytes, *len) = ((0..new_len).map(element).collect(), new_len);
}

/// Only the tables of at most a page whose every read has a byte for its index, and no offset.
fn reads_of_tables(program: &Program) -> Vec<Reads> {
    let mut mentions: IndexVec<Var, usize> = index_vec![0; program.vars.len()];
    program.functions.iter().for_each(|function| function.each_var(|var| mentions[var] += 1));
    let is_used_once = |var: Var| mentions[var] == 2 && !program.vars[var].global;
    let mut tables: BTreeMap<Var, Reads> = BTreeMap::new();
    for (function, code) in program.functions.iter_enumerated().filter(|(_, code)| !code.foreign) {
        for (block, contents) in code.blocks.iter_enumerated() {
            let (mut differences, mut fixed) = (BTreeMap::new(), Vec::new());
            for (inst, op) in contents.insts.iter().map(|inst| &inst.op).enumerate() {
                let at = Position { function, block, inst };
                let result = op.places().first().and_then(|place| place.var());
                match op {
                    Op::Binary { alu: Alu::Sub, left, right, .. }
                        if left.len() == 1 && result.is_some_and(is_used_once) =>
                    {
                        let operands = [left[0], right[0]];
                        let are_fixed = operands.map(|src| src.var().is_some_and(|var| fixed.contains(&var)));
                        differences.insert(result, (at, operands, are_fixed));
                    }
                    Op::Move { src, .. } => match src[0].element() {
                        Some(Element { index: Index::None, .. }) => fixed = Vec::from_iter(result),
                        Some(Element { array: table, index: Index::Var(index), offset: 0 }) => {
                            let reads = tables.entry(table).or_insert(Reads {
                                table,
                                sites: Vec::new(),
                                others: Vec::new(),
                            });
                            let load = Load { at, index };
                            match differences.remove(&Some(index)) {
                                Some((subtraction, operands, are_fixed)) => {
                                    reads.sites.push(Site { load, subtraction, operands, are_fixed })
                                }
                                None => reads.others.push(load),
                            }
                        }
                        _ => {}
                    },
                    Op::Call(_) => differences.clear(),
                    _ => {}
                }
                op.each_write(|var| {
                    differences.retain(|_, (_, operands, _)| !operands.contains(&Src::Var(var)))
                });
            }
        }
    }
    let is_free = |array: &Array| matches!(array.memory, Memory::Rom(_)) && array.len <= 256 && !array.public;
    let is_whole = |reads: &Reads| mentions[reads.table] == reads.sites.len() + reads.others.len();
    let is_open = |reads: &Reads| {
        program.vars[reads.table].jump_table.is_none()
            && program.vars[reads.table].array().is_some_and(is_free)
    };
    tables
        .into_values()
        .filter(|reads| !reads.sites.is_empty() && is_whole(reads) && is_open(reads))
        .collect()
}
