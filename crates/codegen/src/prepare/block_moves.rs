//! Turns loops that only fill or copy arrays into block moves, for a CPU that has them.
//!
//! A loop of one block whose counters start as constants is simply run here. That serves for any
//! direction, step, scaling and unrolling: only the stores that it makes matter.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use ply8_ir::Goal;

use super::tidy::tidy;
use crate::mir::flow::{predecessors, reverse_postorder};
use crate::mir::{
    Alu, Block, BlockId, Element, Exit, Index, Inst, Op, Place, Program, Shift, Src, Test, Var, Variable,
    WideOp,
};

/// Setting up a block move takes about as long as this many rounds of a loop.
const FEWEST_ELEMENTS: usize = 4;
/// And it takes about as many bytes as this many operations.
const OPERATIONS_FOR_A_MOVE: usize = 4;

pub fn replace_loops(program: &mut Program, goal: Goal) {
    let mut changed = false;
    for function in &mut program.functions {
        let predecessors = predecessors(function, &reverse_postorder(function));
        for id in function.blocks.indices() {
            let &[one, other] = predecessors[id].as_slice() else { continue };
            let before = if one == id { other } else { one };
            let body = &function.blocks[id];
            let Some((ops, exit)) = Run::new(&program.vars, &function.blocks[before]).replacement(id, body)
            else {
                continue;
            };
            let moves = ops.iter().filter(|op| matches!(op, Op::Repeat { .. })).count();
            if moves > 0 && (goal == Goal::Speed || moves * OPERATIONS_FOR_A_MOVE <= body.insts.len()) {
                let body = &mut function.blocks[id];
                let location = body.insts[0].location;
                (body.insts, body.exit) =
                    (ops.into_iter().map(|op| Inst { op, location }).collect(), Exit::Jump(exit));
                changed = true;
            }
        }
    }
    if changed {
        tidy(program);
    }
}

struct Run<'a> {
    vars: &'a IndexVec<Var, Variable>,
    /// A constant, an element at a fixed place, or a variable that the loop leaves alone.
    values: BTreeMap<Var, Src>,
    /// For each array, what is stored at each offset.
    stores: BTreeMap<Var, BTreeMap<i32, Src>>,
}

impl<'a> Run<'a> {
    /// Starts from the constants that the block before the loop leaves.
    fn new(vars: &'a IndexVec<Var, Variable>, before: &Block) -> Self {
        let mut values = BTreeMap::new();
        for inst in &before.insts {
            match &inst.op {
                Op::Move { dst, src } if src[0].value().is_some() => {
                    values.extend(dst[0].var().zip(Some(src[0])))
                }
                Op::Call(_) => values.clear(),
                op => op.each_write(|var| _ = values.remove(&var)),
            }
        }
        Run { vars, values, stores: BTreeMap::new() }
    }

    /// The operations that do what the loop does, and where it goes on.
    fn replacement(mut self, id: BlockId, body: &Block) -> Option<(Vec<Op>, BlockId)> {
        let Exit::Branch { test, then, otherwise, .. } = &body.exit else { return None };
        let is_written = |var: Var| body.insts.iter().any(|inst| inst.op.writes(var));
        body.insts
            .iter()
            .any(|inst| inst.op.places().iter().any(|place| place.element().is_some()))
            .then_some(())?;
        [then, otherwise].contains(&&id).then_some(())?;
        // Each round stores to a new element, so this ends.
        let exit = loop {
            body.insts.iter().try_for_each(|inst| self.step(&inst.op, &is_written))?;
            let next = if self.holds(test)? { *then } else { *otherwise };
            if next != id {
                break next;
            }
        };
        let moves = self.stores.iter().map(|(&array, stores)| self.block_move(array, stores));
        let left_behind = self.values.iter().filter(|(var, _)| is_written(**var));
        let ops = moves.chain(left_behind.map(|(&var, &value)| Some(Op::copy(Place::Var(var), value))));
        Some((ops.collect::<Option<_>>()?, exit))
    }

    fn block_move(&self, array: Var, stores: &BTreeMap<i32, Src>) -> Option<Op> {
        let ((&offset, &src), step) = (stores.first_key_value()?, self.vars[array].width.bytes() as usize);
        let expected = (0..).step_by(step).map(|distance| match src {
            Src::Element(from) => {
                (offset + distance, Src::Element(Element { offset: from.offset + distance, ..from }))
            }
            _ => (offset + distance, src),
        });
        let is_block =
            stores.iter().zip(expected).all(|((&offset, &src), expected)| (offset, src) == expected);
        let (dst, count) = (Element { array, index: Index::None, offset }, stores.len().try_into().ok()?);
        (is_block && stores.len() >= FEWEST_ELEMENTS).then_some(Op::Repeat { dst, src, count })
    }

    fn step(&mut self, op: &Op, is_written: &impl Fn(Var) -> bool) -> Option<()> {
        let place = *op.places().first()?;
        let number = |value: u16| Src::number(Src::from(place).width(self.vars), value.into());
        let value = match op {
            Op::Move { src, .. } => match src[0] {
                Src::Element(element) => {
                    Src::Element(self.fixed(element).filter(|_| !is_written(element.array))?)
                }
                Src::Var(var) => self.values.get(&var).copied().or((!is_written(var)).then_some(src[0]))?,
                constant => constant,
            },
            Op::Binary { alu: Alu::Add, left, right, .. } => {
                number(self.number(left[0])?.wrapping_add(self.number(right[0])?))
            }
            Op::Shift { shift: Shift::Left, src, count, .. } => number(self.number(src[0])? << count),
            Op::Wide { op: WideOp::Concat, args, .. } => {
                number(self.number(args[0])? | self.number(args[1])? << 8)
            }
            Op::Wide { op: WideOp::Low, args, .. } => number(self.number(args[0])?),
            _ => return None,
        };
        match place {
            Place::Var(var) => _ = self.values.insert(var, value),
            Place::Element(element) => {
                let offset = self.fixed(element)?.offset;
                self.stores.entry(element.array).or_default().insert(offset, value).is_none().then_some(())?;
            }
        }
        Some(())
    }

    fn holds(&self, test: &Test) -> Option<bool> {
        match test {
            Test::Equal(left, right) => Some(self.number(*left)? == self.number(*right)?),
            Test::Below(left, right) => Some(self.number(left[0])? < self.number(right[0])?),
            Test::Less(left, right) => Some(self.signed(left[0])? < self.signed(right[0])?),
            _ => None,
        }
    }

    fn constant(&self, src: Src) -> Option<Src> {
        src.var().map_or(Some(src), |var| self.values.get(&var).copied())
    }

    fn number(&self, src: Src) -> Option<u16> {
        self.constant(src)?.value()
    }

    fn signed(&self, src: Src) -> Option<i16> {
        match self.constant(src)? {
            Src::Const(byte) => Some(byte.cast_signed().into()),
            word => word.value().map(u16::cast_signed),
        }
    }

    /// The element with its index worked out, if its accesses may be reordered.
    fn fixed(&self, element: Element) -> Option<Element> {
        let index = if let Index::Var(var) = element.index { self.number(Src::Var(var))? } else { 0 };
        let (array, offset) = (&self.vars[element.array], element.offset + i32::from(index));
        let is_within = u32::try_from(offset).is_ok_and(|offset| offset < array.size());
        (array.is_plain() && is_within).then_some(Element { index: Index::None, offset, ..element })
    }
}
