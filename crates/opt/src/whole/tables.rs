//! Looks results up in ROM: for a switch that only chooses constants, and for a division or a
//! variable shift whose one unknown operand has few values.

use index_vec::IndexVec;
use ply8_ir::analysis::{CallGraph, Cfg, Fact, Summary, ValueFacts};
use ply8_ir::{
    BinaryOp, BlockId, Builder, Cond, Costs, Edge, Element, Function, Object, ObjectId, Op, Operand, Program,
    Storage, Terminator, Ty,
};
use ply8_source::Span;

/// About what a call and a share of a runtime routine take.
const MOST_BYTES_FOR_ARITHMETIC: u32 = 16;
const LOOKUP_BYTES: u32 = 5;

pub fn tables(costs: &Costs, program: &mut Program) -> bool {
    let summary = Summary::infer(program, &CallGraph::new(program));
    let before = program.objects.len();
    for (id, function) in program.functions.iter_mut_enumerated() {
        let cfg = Cfg::new(function);
        let facts = ValueFacts::new(id, function, &cfg, &summary);
        let mut maker = Maker { costs, objects: &mut program.objects, owner: function.name.clone() };
        for block in cfg.reverse_postorder().iter().copied().filter(|&block| facts.may_run(block)) {
            for (index, inst) in function.blocks[block].insts.iter_mut().enumerate() {
                if let Some(element) =
                    maker.arithmetic(&inst.op, inst.location.span, |x| facts.before(block, index, x))
                {
                    inst.op = Op::Load(element);
                }
            }
            maker.switch(function, block, &facts);
        }
    }
    program.objects.len() > before
}

struct Maker<'a> {
    costs: &'a Costs,
    objects: &'a mut IndexVec<ObjectId, Object>,
    owner: String,
}

impl Maker<'_> {
    /// The element for `index` of a new table whose first entry is that for `first`.
    fn table(&mut self, element: Ty, initial: Vec<u32>, index: Operand, first: u32, span: Span) -> Element {
        let (name, len) = (format!("{}.table{}", self.owner, self.objects.len()), initial.len() as u32);
        let table =
            Object { name, element, len, initial, storage: Storage::Rom, at: None, align: None, span };
        Element { object: self.objects.push(table), index, offset: -(first as i32) }
    }

    fn arithmetic(&mut self, op: &Op, span: Span, fact: impl Fn(Operand) -> Fact) -> Option<Element> {
        use BinaryOp::{SShr, Shl, UDiv, URem, UShr};
        let (index, apply): (Operand, &dyn Fn(u32) -> u32) = match *op {
            Op::Binary(op @ (Shl | UShr | SShr | UDiv), Operand::Const(ty, k), x) => {
                (x, &move |x| op.apply(ty, k, x))
            }
            Op::Binary(op @ (UDiv | URem), x, Operand::Const(ty, k)) => (x, &move |x| op.apply(ty, x, k)),
            _ => return None,
        };
        let (Fact { ty, min, max, .. }, element) = (fact(index), fact(op.operands().next()?).ty);
        let is_short = ty == Ty::I8 && max.checked_sub(min)? < MOST_BYTES_FOR_ARITHMETIC / element.bytes();
        is_short.then(|| self.table(element, (min..=max).map(apply).collect(), index, min, span))
    }

    fn switch(&mut self, function: &mut Function, block: BlockId, facts: &ValueFacts) -> Option<()> {
        let (terminator, location) =
            (function.blocks[block].terminator.clone(), function.blocks[block].location);
        let Terminator::Switch { value, arms, default } = &terminator else { return None };
        let (fact, model) = (facts.at_end(block, *value), &arms.first()?.1);
        let places = (0..model.args.len())
            .filter(|&place| arms.iter().any(|(_, edge)| edge.args.get(place) != model.args.get(place)));
        let places: Vec<usize> = places.collect();
        let is_row = |edge: &Edge| {
            let fits = |(place, arg): (usize, &Operand)| {
                if places.contains(&place) { arg.as_const().is_some() } else { *arg == model.args[place] }
            };
            edge.block == model.block && edge.args.iter().enumerate().all(fits)
        };
        if fact.ty != Ty::I8 || fact.is_empty() || !arms.iter().all(|(_, edge)| is_row(edge)) {
            return None;
        }

        let cases = || arms.iter().flat_map(|(cases, _)| cases).copied();
        let (mut first, mut last) = (cases().min()?, cases().max()?);
        let outside = (first.saturating_sub(fact.min) + fact.max.saturating_sub(last)) * places.len() as u32;
        let other = default.as_ref().unwrap_or(model);
        let is_tested = default.is_some() && !(is_row(other) && outside <= LOOKUP_BYTES);
        if default.is_some() && !is_tested {
            (first, last) = (first.min(fact.min), last.max(fact.max));
        }
        let row = |case| arms.iter().find(|(cases, _)| cases.contains(&case)).map_or(other, |(_, edge)| edge);
        let row_bytes: u32 = places.iter().map(|&place| function.type_of(model.args[place]).bytes()).sum();
        let new = row_bytes * (last - first + 1 + LOOKUP_BYTES) + u32::from(is_tested) * LOOKUP_BYTES;
        let old = self.costs.of_terminator(function, &terminator)
            + arms.len() as u32 * (2 * row_bytes + self.costs.jump);
        if new >= old || !(first..=last).map(row).all(is_row) {
            return None;
        }

        let mut builder = Builder { location, ..Builder::new(function, block) };
        let mut index = *value;
        if is_tested {
            let inside = builder.function.add_block(&[]);
            index = builder.immediate(BinaryOp::Sub, index, first);
            builder.branch(
                Cond::ULe,
                index,
                Operand::Const(Ty::I8, last - first),
                Edge::to(inside),
                other.clone(),
            );
            builder.block = inside;
        }
        let mut args = model.args.clone();
        for &place in &places {
            let ty = builder.function.type_of(args[place]);
            let column = (first..=last).filter_map(|case| row(case).args[place].as_const()).collect();
            args[place] = builder
                .load(ty, self.table(ty, column, index, if is_tested { 0 } else { first }, location.span));
        }
        builder.jump(model.block, args);
        Some(())
    }
}
