//! Reverse-mode differentiation of a run: how a byte that the program sends depends on elements of its objects.
//!
//! Integers are taken for real numbers. Branches, indices and bitwise operations count as constant.

use super::decode::{Code, Step};
use super::memory::Slot;
use super::{Host, Interpreter, Stop, Trap, locate};
use crate::{BinaryOp, FunctionId, ObjectId, Ty, UnaryOp};

/// A place on the tape. The inputs come first, after [`CONSTANT`].
type Node = u32;
const CONSTANT: Node = 0;

/// Every operation of a run whose result depends on an input.
pub struct Tape {
    /// For each node, its operands and the derivative by each.
    nodes: Vec<[(Node, f32); 2]>,
    inputs: usize,
    of_cell: Vec<Node>,
    /// Of the cells that a recursive call has covered.
    saved: Vec<Node>,
    /// Of each byte that went to a device.
    sent: Vec<Node>,
}

impl Tape {
    /// For an interpreter that has not run yet. An input is an object and the number of an element.
    pub fn new(interpreter: &Interpreter, inputs: &[(ObjectId, u32)]) -> Tape {
        let mut of_cell = vec![CONSTANT; interpreter.memory.cells.len()];
        for (&(object, number), node) in inputs.iter().zip(1..) {
            of_cell[interpreter.memory.places[object].start + number as usize] = node;
        }
        let nodes = vec![[(CONSTANT, 0.0); 2]; 1 + inputs.len()];
        Tape { nodes, inputs: inputs.len(), of_cell, saved: Vec::new(), sent: Vec::new() }
    }

    /// As [`Interpreter::run`].
    pub fn record(&mut self, run: &mut Interpreter, host: &mut dyn Host, steps: u64) -> Result<Stop, Trap> {
        let mut fuel = steps;
        loop {
            run.compute(&mut fuel, |step, cells| self.follow(step, cells)).map_err(|kind| run.trap(kind))?;
            if fuel == 0 {
                return Ok(Stop::OutOfSteps);
            }
            self.follow_transfer(run);
            match run.run(host, 1)? {
                Stop::OutOfSteps => fuel -= 1,
                stop => return Ok(stop),
            }
        }
    }

    /// The derivative by each input of the byte that was sent at this position, counted from the first.
    pub fn gradient(&self, byte: usize) -> Vec<f32> {
        let mut adjoints = vec![0.0; self.nodes.len()];
        adjoints[self.sent[byte] as usize] = 1.0;
        for (node, operands) in self.nodes.iter().enumerate().skip(1 + self.inputs).rev() {
            for &(operand, derivative) in operands {
                adjoints[operand as usize] += adjoints[node] * derivative;
            }
        }
        adjoints[1..=self.inputs].to_vec()
    }

    #[inline(always)]
    fn follow(&mut self, step: Step, cells: &[u32]) {
        match step {
            Step::Copy { to, from }
            | Step::Unary { op: UnaryOp::Resize | UnaryOp::SignExtend, to, from, .. } => self.copy(to, from),
            Step::Unary { to, from, .. } => self.derive(to, [from, from], || [-1.0, 0.0]),
            Step::Add { to, left, right, .. } => self.derive(to, [left, right], || [1.0, 1.0]),
            Step::Binary { op, ty, to, left, right } => {
                self.derive(to, [left, right], || {
                    derivatives(op, ty, cells[left as usize], cells[right as usize])
                });
            }
            Step::And { to, .. } | Step::Compare { to, .. } | Step::Read { to, .. } => {
                self.of_cell[to as usize] = CONSTANT;
            }
            Step::Load { to, access } if let Ok(from) = locate(access, cells) => self.copy(to, from),
            Step::Store { from, access } if let Ok(to) = locate(access, cells) => self.copy(to, from),
            _ => {}
        }
    }

    #[inline(always)]
    fn copy(&mut self, to: Slot, from: Slot) {
        self.of_cell[to as usize] = self.of_cell[from as usize];
    }

    #[inline(always)]
    fn derive(&mut self, to: Slot, operands: [Slot; 2], derivatives: impl FnOnce() -> [f32; 2]) {
        let (left, right) = (self.of_cell[operands[0] as usize], self.of_cell[operands[1] as usize]);
        self.of_cell[to as usize] = if left | right == CONSTANT {
            CONSTANT
        } else {
            let [by_left, by_right] = derivatives();
            self.nodes.push([(left, by_left), (right, by_right)]);
            self.nodes.len() as Node - 1
        };
    }

    /// Follows the call, return or write that the interpreter is about to make.
    fn follow_transfer(&mut self, run: &Interpreter) {
        let Code { steps, sites, routines, lists, .. } = &run.code;
        let frame = |function: FunctionId| routines[function].frame.clone();
        let nodes_of = |tape: &Tape, slots: &[Slot]| -> smallvec::SmallVec<[Node; 8]> {
            slots.iter().map(|&slot| tape.of_cell[slot as usize]).collect()
        };
        match steps[run.next] {
            Step::Write { from, .. } => self.sent.push(self.of_cell[from as usize]),
            Step::Call { site } => {
                let site = &sites[site as usize];
                if run.depths[site.callee] > 0 {
                    self.saved.extend_from_slice(&self.of_cell[frame(site.callee)]);
                }
                for (&(param, _), node) in routines[site.callee].params.iter().zip(nodes_of(self, &site.args))
                {
                    self.of_cell[param as usize] = node;
                }
            }
            Step::Return { list } => {
                let results = nodes_of(self, &lists[list as usize]);
                let Some(&super::Activation { function, call: Some(call) }) = run.stack.last() else {
                    return;
                };
                if run.depths[function] > 1 {
                    let covered = self.saved.split_off(self.saved.len() - frame(function).len());
                    self.of_cell[frame(function)].copy_from_slice(&covered);
                }
                let Step::Call { site } = steps[call] else { return };
                for (&slot, node) in sites[site as usize].results.iter().zip(results) {
                    self.of_cell[slot as usize] = node;
                }
            }
            _ => {}
        }
    }
}

/// By the left operand and by the right.
fn derivatives(op: BinaryOp, ty: Ty, left: u32, right: u32) -> [f32; 2] {
    let quotient =
        |left: f32, right: f32| if right == 0.0 { [0.0; 2] } else { [1.0 / right, -left / right / right] };
    let (signed_left, signed_right) = (ty.signed(left) as f32, ty.signed(right) as f32);
    let power = (1u64 << right.min(32)) as f32;
    match op {
        BinaryOp::Add => [1.0, 1.0],
        BinaryOp::Sub => [1.0, -1.0],
        BinaryOp::Mul => [signed_right, signed_left],
        BinaryOp::UDiv => quotient(left as f32, right as f32),
        BinaryOp::SDiv => quotient(signed_left, signed_right),
        BinaryOp::Shl => [power, 0.0],
        BinaryOp::UShr | BinaryOp::SShr => [1.0 / power, 0.0],
        BinaryOp::URem | BinaryOp::SRem | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => [0.0; 2],
    }
}
