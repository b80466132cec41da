//! Splits every `I32` into two `I16`, low half first: values, parameters, results and objects.

use index_vec::IndexVec;
use ply8_ir::BinaryOp::{self, Add, Or, SShr, Shl, Sub, UShr};
use ply8_ir::{
    Builder, Cond, Edge, Element, Function, Inst, Mention, Object, ObjectId, Op, Operand, Program,
    Terminator, Ty, UnaryOp, Value,
};
use rustc_hash::FxHashMap;

use super::add_if;
use crate::edit::{self, Substitution};

type Pair = [Operand; 2];

const ZERO: Operand = Operand::Const(Ty::I16, 0);

pub fn halves(program: &mut Program) -> bool {
    // The low halves stay in the object itself.
    let mut high_objects = FxHashMap::default();
    for id in program.objects.indices() {
        if program.objects[id].element == Ty::I32 {
            let whole = program.objects[id].clone();
            let half = |name, shift: u32| Object {
                name: format!("{}.{name}", whole.name),
                element: Ty::I16,
                initial: whole.initial.iter().map(|bits| bits >> shift & 0xffff).collect(),
                ..whole.clone()
            };
            program.objects[id] = half("low", 0);
            high_objects.insert(id, program.objects.push(half("high", 16)));
        }
    }
    program.functions.iter_mut().for_each(|function| split(function, &high_objects));
    true
}

fn split(function: &mut Function, high_objects: &FxHashMap<ObjectId, ObjectId>) {
    let mut pairs: IndexVec<Value, Option<[Value; 2]>> = IndexVec::new();
    for value in function.types.indices() {
        pairs
            .push((function.types[value] == Ty::I32).then(|| [(); 2].map(|()| function.types.push(Ty::I16))));
    }
    let halves = function.mentions.iter().filter_map(|mention| Some((mention, pairs[mention.value]?)));
    let mut halves: Vec<Mention> = halves
        .flat_map(|(whole, [low, high])| {
            [Mention { value: low, ..whole }, Mention { value: high, part: whole.part.after(2), ..whole }]
        })
        .collect();
    halves.sort();
    function.mentions.extend(halves);
    let mut splitter = Splitter { pairs, high_objects, substitution: Substitution::default() };
    let halve = |&ty: &Ty| if ty == Ty::I32 { vec![Ty::I16; 2] } else { vec![ty] };
    function.results = function.results.iter().flat_map(halve).collect();
    edit::expand(function, |builder, inst| splitter.inst(builder, inst));
    for id in function.blocks.indices() {
        function.blocks[id].params = splitter.values(&function.blocks[id].params);
        let terminator = function.blocks[id].terminator.clone();
        splitter.terminator(
            &mut Builder { location: function.blocks[id].location, ..Builder::new(function, id) },
            terminator,
        );
    }
    splitter.substitution.apply(function);
}

struct Splitter<'a> {
    /// Named in advance, since a loop uses a value before it is defined.
    pairs: IndexVec<Value, Option<[Value; 2]>>,
    high_objects: &'a FxHashMap<ObjectId, ObjectId>,
    substitution: Substitution,
}

impl Splitter<'_> {
    fn halves(&self, value: Value) -> Option<[Value; 2]> {
        *self.pairs.get(value)?
    }

    fn pair(&self, operand: Operand) -> Option<Pair> {
        match operand {
            Operand::Value(value) => Some(self.halves(value)?.map(Operand::Value)),
            Operand::Const(ty, bits) => {
                (ty == Ty::I32).then(|| [bits, bits >> 16].map(|half| Operand::int(Ty::I16, half)))
            }
        }
    }

    fn values(&self, values: &[Value]) -> Vec<Value> {
        values.iter().flat_map(|&value| self.halves(value).map_or(vec![value], Vec::from)).collect()
    }

    fn operands(&self, operands: &[Operand]) -> Vec<Operand> {
        operands.iter().flat_map(|&operand| self.pair(operand).map_or(vec![operand], Vec::from)).collect()
    }

    fn inst(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Vec<Operand>> {
        let high =
            |element: Element| Some(Element { object: *self.high_objects.get(&element.object)?, ..element });
        let result = inst.results.first().and_then(|&result| self.halves(result));
        let pair = match inst.op {
            Op::Call(callee, ref args) => {
                let (results, op) =
                    (self.values(&inst.results).into(), Op::Call(callee, self.operands(args)));
                builder.function.blocks[builder.block].insts.push(Inst {
                    results,
                    op,
                    location: inst.location,
                });
                return Some(Vec::new());
            }
            Op::Forget(object) => {
                builder.push(Op::Forget(*self.high_objects.get(&object)?), &[]);
                return None;
            }
            Op::Store(element, value) => {
                let (pair, high) = (self.pair(value)?, high(element)?);
                builder.store(element, pair[0]);
                builder.store(high, pair[1]);
                return Some(Vec::new());
            }
            Op::Load(element) => [element, high(element)?].map(|half| builder.load(Ty::I16, half)),
            Op::Unary(op, x) => match (op, self.pair(x), result) {
                (_, None, None) => return None,
                (_, Some([low, _]), None) => {
                    return Some(vec![builder.unary(
                        UnaryOp::Resize,
                        builder.function.types[inst.results[0]],
                        low,
                    )]);
                }
                (_, None, Some(_)) => {
                    let low = builder.unary(op, Ty::I16, x);
                    [low, if op == UnaryOp::SignExtend { builder.immediate(SShr, low, 15) } else { ZERO }]
                }
                (UnaryOp::Neg, Some(x), _) => add(builder, Sub, [ZERO; 2], x),
                (_, Some(x), _) => x.map(|half| builder.unary(op, Ty::I16, half)),
            },
            Op::Binary(op, x, Operand::Const(_, count)) if op.is_shift() => {
                shift(builder, op, self.pair(x)?, count)
            }
            Op::Binary(op @ (Add | Sub), x, y) => add(builder, op, self.pair(x)?, self.pair(y)?),
            Op::Binary(op, x, y) => {
                let (x, y) = (self.pair(x)?, self.pair(y)?);
                [0, 1].map(|half| builder.binary(op, x[half], y[half]))
            }
            Op::Compare(..) | Op::AddressOf(_) | Op::Check(..) => return None,
        };
        result?.into_iter().zip(pair).for_each(|(name, half)| self.substitution.replace(name, half));
        Some(Vec::new())
    }

    fn terminator(&self, builder: &mut Builder, mut terminator: Terminator) {
        terminator.edges_mut().for_each(|edge| edge.args = self.operands(&edge.args));
        match terminator {
            Terminator::Return(values) => builder.terminate(Terminator::Return(self.operands(&values))),
            Terminator::Branch { cond, left, right, then, otherwise }
                if let Some((x, y)) = self.pair(left).zip(self.pair(right)) =>
            {
                branch(builder, cond, x, y, then, otherwise);
            }
            Terminator::Switch { value, arms, default } if let Some([low, high]) = self.pair(value) => {
                // A switch on the high half leads to switches on the low one.
                let mut highs: Vec<u32> =
                    arms.iter().flat_map(|(cases, _)| cases).map(|case| case >> 16).collect();
                highs.sort_unstable();
                highs.dedup();
                let blocks: Vec<_> = highs
                    .iter()
                    .map(|&bits| (vec![bits], Edge::to(builder.function.add_block(&[]))))
                    .collect();
                builder.terminate(Terminator::Switch {
                    value: high,
                    arms: blocks.clone(),
                    default: default.clone(),
                });
                for (bits, (_, edge)) in highs.into_iter().zip(blocks) {
                    let lows = |cases: &[u32]| {
                        cases.iter().filter(|&case| case >> 16 == bits).map(|case| case & 0xffff).collect()
                    };
                    let arms = arms.iter().map(|(cases, edge)| (lows(cases), edge.clone())).collect();
                    builder.block = edge.block;
                    builder.terminate(Terminator::Switch { value: low, arms, default: default.clone() });
                }
            }
            _ => builder.terminate(terminator),
        }
    }
}

/// Adds or subtracts. The carry is found by a comparison.
fn add(builder: &mut Builder, op: BinaryOp, x: Pair, y: Pair) -> Pair {
    let [low, high] = [0, 1].map(|half| builder.binary(op, x[half], y[half]));
    let (test, step) =
        if op == Add { ((Cond::ULt, low, y[0]), 1) } else { ((Cond::ULt, x[0], y[0]), u32::MAX) };
    [low, add_if(builder, test, high, step)]
}

fn shift(builder: &mut Builder, op: BinaryOp, [low, high]: Pair, count: u32) -> Pair {
    // Bits move from one half into the other.
    let (from, into, along, back) = if op == Shl { (low, high, Shl, UShr) } else { (high, low, UShr, Shl) };
    let (emptied, filled) = match count {
        0 => (from, into),
        1..16 => {
            let (stays, crosses) =
                (builder.immediate(along, into, count), builder.immediate(back, from, 16 - count));
            (builder.immediate(op, from, count), builder.binary(Or, stays, crosses))
        }
        _ => (builder.immediate(op, from, 16), builder.immediate(op, from, count - 16)),
    };
    if op == Shl { [emptied, filled] } else { [filled, emptied] }
}

/// The high halves decide, unless they are equal.
fn branch(builder: &mut Builder, cond: Cond, x: Pair, y: Pair, then: Edge, otherwise: Edge) {
    if matches!(cond, Cond::SLt | Cond::SGe) && y == [ZERO; 2] {
        return builder.branch(cond, x[1], ZERO, then, otherwise);
    }
    let [equal, unequal] = [(); 2].map(|()| builder.function.add_block(&[]));
    builder.branch(Cond::Eq, x[1], y[1], Edge::to(equal), Edge::to(unequal));
    builder.block = equal;
    builder.branch(cond.unsigned(), x[0], y[0], then.clone(), otherwise.clone());
    builder.block = unequal;
    match cond {
        Cond::Eq => builder.terminate(Terminator::Jump(otherwise)),
        Cond::Ne => builder.terminate(Terminator::Jump(then)),
        _ => builder.branch(cond, x[1], y[1], then, otherwise),
    }
}
