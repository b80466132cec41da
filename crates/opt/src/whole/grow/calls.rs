//! Offers to inline calls.

use index_vec::IndexVec;
use ply8_ir::analysis::CallGraph;
use ply8_ir::{Block, BlockId, Costs, Function, FunctionId, Op, Operand, Program};
use rustc_hash::FxHashMap;

use super::{Change, Offer};
use crate::heat::Worth;
use crate::whole::inline::{call_bytes, can_inline, inline_call};

const CALL_TIME: f64 = 10.0;

pub struct Inlining {
    block: BlockId,
    pub index: usize,
    pub callee: FunctionId,
    runs: f64,
}

impl Inlining {
    /// `bodies` are the functions as they were when the offer was made.
    pub fn apply(
        &self,
        program: &mut Program,
        caller: FunctionId,
        bodies: &IndexVec<FunctionId, Function>,
    ) -> bool {
        let Program { functions, debug, .. } = program;
        inline_call(&mut functions[caller], self.block, self.index, &bodies[self.callee], debug);
        let calls = &mut functions[self.callee].calls;
        // The sum of the callers' frequencies is a little off, so some calls are always left.
        *calls = calls.map(|calls| (calls - self.runs).max(calls / 8.0));
        true
    }
}

pub struct Inliner<'a> {
    program: &'a Program,
    graph: &'a CallGraph,
    costs: &'a Costs,
    worths: &'a IndexVec<FunctionId, Worth>,
    sizes: IndexVec<FunctionId, u32>,
    /// By callee, and which of its arguments are constant.
    savings: FxHashMap<(FunctionId, Vec<bool>), f64>,
}

impl<'a> Inliner<'a> {
    pub fn new(
        program: &'a Program,
        graph: &'a CallGraph,
        costs: &'a Costs,
        worths: &'a IndexVec<FunctionId, Worth>,
    ) -> Self {
        let sizes = program.functions.iter().map(|function| costs.of_function(function)).collect();
        Inliner { program, graph, costs, worths, sizes, savings: FxHashMap::default() }
    }

    pub(super) fn offers(&mut self, function: FunctionId) -> Vec<Offer> {
        let Inliner { program, costs, worths, .. } = *self;
        let (worth, mut offers) = (&worths[function], Vec::new());
        for (block, code) in program.functions[function].blocks.iter_enumerated() {
            for (index, inst) in code.insts.iter().enumerate() {
                let Op::Call(callee, ref args) = inst.op else { continue };
                if !can_inline(program, self.graph, callee) {
                    continue;
                }
                let (body, known) =
                    (&program.functions[callee], args.iter().map(|arg| arg.as_const().is_some()));
                let saving = self.savings.entry((callee, known.collect()));
                let saving = *saving.or_insert_with(|| time_on_constants(costs, body, &worths[callee], args));
                let call = call_bytes(costs, body);
                offers.push(Offer {
                    function,
                    change: Change::Inline(Inlining { block, index, callee, runs: worth.runs(block) }),
                    extent: vec![block],
                    worth: worth.bytes(worth.frequency(block) * (CALL_TIME + f64::from(call) / 2.0 + saving)),
                    bytes: self.sizes[callee].saturating_sub(call),
                });
            }
        }
        offers
    }
}

/// What one call saves if the callee's code can have the constant arguments in it.
fn time_on_constants(costs: &Costs, callee: &Function, worth: &Worth, args: &[Operand]) -> f64 {
    let pairs = callee.params().iter().zip(args);
    let known: Vec<Operand> =
        pairs.filter(|(_, arg)| arg.as_const().is_some()).map(|(&param, _)| param.into()).collect();
    let is_known = |operand: Operand| operand.as_const().is_some() || known.contains(&operand);
    let saved = |block: &Block| {
        let folded = block.insts.iter().filter(|inst| inst.op.is_pure() && inst.op.operands().all(is_known));
        let is_decided =
            block.terminator.edges().count() > 1 && block.terminator.own_operands().all(is_known);
        folded.map(|inst| costs.of_inst(callee, inst)).sum::<u32>()
            + if is_decided { costs.of_terminator(callee, &block.terminator) } else { 0 }
            + block.operands().filter(|operand| known.contains(operand)).count() as u32
    };
    callee.blocks.iter_enumerated().map(|(id, block)| worth.frequency(id) * f64::from(saved(block))).sum()
}
