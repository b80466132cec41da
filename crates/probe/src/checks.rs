//! Makes compiled code test what it would otherwise take as promised.

use ply8_ir::analysis::CallGraph;
use ply8_ir::{
    BinaryOp, Block, BlockId, Builder, Cond, Edge, Element, Fault, Function, FunctionId, Inst, Object,
    ObjectId, Op, Operand, Program, Storage, Terminator, Ty,
};

use crate::{Failure, Probe, Probes};

/// Turns each check of an unoptimised program, and each `max_depth`, into a branch to a probe.
pub fn add_checks(program: &mut Program, probes: &mut Probes) {
    let (calls, functions) = (CallGraph::new(program), program.functions.indices());
    let bounds: Vec<_> = functions.clone().map(|id| Bound::of(program, &calls, id)).collect();
    for id in functions {
        let mut function = program.functions[id].clone();
        for block in function.blocks.indices() {
            // Backwards, so that each instruction is moved once.
            for index in (0..function.blocks[block].insts.len()).rev() {
                let location = function.blocks[block].insts[index].location;
                let mut builder = Builder { function: &mut function, block, location };
                let mut add = |failure, arguments: &[Ty]| {
                    program.functions.push(probes.add(Probe::Failure(failure), arguments))
                };
                match builder.function.blocks[block].insts[index].op {
                    Op::Check(fault, cond, left, right) => {
                        let shown = match fault {
                            Fault::Index => vec![left, right],
                            Fault::EnumValue => vec![left],
                            Fault::Assertion => Vec::new(),
                        };
                        let types: Vec<Ty> = shown.iter().map(|&it| builder.function.type_of(it)).collect();
                        let probe = add(Failure::of_check(fault, location.span), &types);
                        let (_, rest) = take_out(&mut builder, index);
                        require(&mut builder, (cond, left, right), rest, probe, shown);
                    }
                    Op::Call(callee, _) if let Some(bound) = &bounds[callee.index()] => {
                        bound.guard(&mut builder, index, add(bound.failure.clone(), &[]));
                    }
                    _ => {}
                }
            }
        }
        program.functions[id] = function;
    }
}

/// The count of a recursive function's activations, and its limit.
struct Bound {
    counter: ObjectId,
    limit: Operand,
    failure: Failure,
}

impl Bound {
    fn of(program: &mut Program, calls: &CallGraph, id: FunctionId) -> Option<Bound> {
        let Function { name, max_depth, span, .. } = &program.functions[id];
        let max_depth = max_depth.filter(|_| calls.is_recursive(id))?;
        let element = if max_depth <= Ty::I8.mask() { Ty::I8 } else { Ty::I16 };
        let counter = program.objects.push(Object {
            name: format!("{name}.activations"),
            element,
            len: 1,
            initial: Vec::new(),
            storage: Storage::Ram,
            at: None,
            align: None,
            span: *span,
        });
        let failure = Failure::Depth { function: name.clone(), max_depth };
        Some(Bound { counter, limit: Operand::int(element, max_depth), failure })
    }

    /// Counts around the call at `index`.
    fn guard(&self, builder: &mut Builder, index: usize, probe: FunctionId) {
        let (counter, ty) = (Element::fixed(self.counter, 0), builder.function.type_of(self.limit));
        let (call, rest) = take_out(builder, index);
        let (depth, calling) = (builder.load(ty, counter), builder.function.add_block(&[]));
        require(builder, (Cond::ULt, depth, self.limit), calling, probe, Vec::new());
        let count = |builder: &mut Builder, op| {
            let old = builder.load(ty, counter);
            let new = builder.immediate(op, old, 1);
            builder.store(counter, new);
        };
        builder.block = calling;
        count(builder, BinaryOp::Add);
        builder.function.blocks[calling].insts.push(call);
        count(builder, BinaryOp::Sub);
        builder.jump(rest, Vec::new());
    }
}

/// Ends the block before an instruction. Gives that, and a new block with all that followed it.
fn take_out(builder: &mut Builder, index: usize) -> (Inst, BlockId) {
    let block = &mut builder.function.blocks[builder.block];
    let insts = block.insts.split_off(index + 1);
    let terminator = std::mem::replace(&mut block.terminator, Terminator::Unreachable);
    let (inst, location) = (block.insts.remove(index), block.location);
    (inst, builder.function.blocks.push(Block { params: Vec::new(), insts, terminator, location }))
}

/// Goes to `next` if the test holds. Otherwise it calls the probe, and then hangs: no host may be listening.
fn require(
    builder: &mut Builder,
    (cond, left, right): (Cond, Operand, Operand),
    next: BlockId,
    probe: FunctionId,
    arguments: Vec<Operand>,
) {
    let [failed, hang] = [(); 2].map(|()| builder.function.add_block(&[]));
    builder.branch(cond, left, right, Edge::to(next), Edge::to(failed));
    builder.block = failed;
    builder.call(probe, arguments, &[]);
    builder.jump(hang, Vec::new());
    builder.block = hang;
    builder.jump(hang, Vec::new());
}
