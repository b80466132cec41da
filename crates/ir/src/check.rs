//! The checker: says whether a program keeps the rules of the SSA form.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::analysis::{CallGraph, Cfg};
use crate::{
    BlockId, Edge, Element, Function, Inst, Object, Op, Operand, Program, Storage, Terminator, Ty, UnaryOp,
    Value,
};

/// A broken rule. It is always a fault of the compiler, never of its user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct CheckError {
    pub place: String,
    pub problem: String,
}

type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($holds:expr, $($problem:tt)+) => {
        if $holds {} else { return Err(format!($($problem)+)) }
    };
}

impl Program {
    /// Finds the first broken rule. Code that no path reaches needs only the right types.
    pub fn check(&self) -> Result<(), CheckError> {
        let error = |place: &str, problem| CheckError { place: place.to_owned(), problem };
        for object in &self.objects {
            check_object(object).map_err(|problem| error(&object.name, problem))?;
        }
        let mut names = FxHashSet::default();
        for function in &self.functions {
            if !names.insert(&function.name) {
                return Err(error(&function.name, "two functions have this name".into()));
            }
            let mut checker = Checker { program: self, function, block: Function::ENTRY };
            checker
                .check()
                .map_err(|problem| error(&format!("{}, b{}", function.name, checker.block.raw()), problem))?;
        }
        let unbounded = CallGraph::through(self, |callee| self.functions[callee].max_depth.is_none());
        match self.functions.indices().find(|&id| unbounded.is_recursive(id)) {
            Some(id) => Err(error(&self.functions[id].name, "it recurses without a max_depth".into())),
            None => Ok(()),
        }
    }
}

fn check_object(object: &Object) -> Checked {
    require!(object.initial.len() <= object.len as usize, "it has more initial values than elements");
    require!(
        object.initial.iter().all(|&bits| bits <= object.element.mask()),
        "an initial value is too wide"
    );
    require!(!object.is_pinned() || object.element == Ty::I8, "a pinned object must hold bytes");
    require!(
        object.at.is_some() || !matches!(object.storage, Storage::Device(_)),
        "a device needs an address"
    );
    Ok(())
}

struct Checker<'p> {
    program: &'p Program,
    function: &'p Function,
    /// The block being checked.
    block: BlockId,
}

impl Checker<'_> {
    fn check(&mut self) -> Checked {
        require!(!self.function.blocks.is_empty(), "there is no entry block");
        if self.function.is_extern() {
            return Ok(());
        }
        // A value can be used from this instruction of this block on.
        let mut defined: IndexVec<Value, Option<(BlockId, usize)>> =
            index_vec![None; self.function.types.len()];
        for (id, block) in self.function.blocks.iter_enumerated() {
            self.block = id;
            let results = block.insts.iter().map(|inst| &inst.results[..]);
            for (from, values) in std::iter::once(&block.params[..]).chain(results).enumerate() {
                for &value in values {
                    let place =
                        defined.get_mut(value).ok_or_else(|| format!("v{} has no type", value.raw()))?;
                    require!(place.replace((id, from)).is_none(), "v{} is defined twice", value.raw());
                }
            }
            block.insts.iter().try_for_each(|inst| self.check_inst(inst))?;
            self.check_terminator(&block.terminator)?;
        }

        let cfg = Cfg::new(self.function);
        for &id in cfg.reverse_postorder() {
            self.block = id;
            let block = &self.function.blocks[id];
            let in_insts = block
                .insts
                .iter()
                .enumerate()
                .flat_map(|(at, inst)| inst.op.operands().map(move |o| (at, o)));
            for (at, operand) in in_insts.chain(block.terminator.operands().map(|o| (block.insts.len(), o))) {
                let Operand::Value(value) = operand else { continue };
                let is_ready = |(home, from)| if home == id { from <= at } else { cfg.dominates(home, id) };
                require!(
                    defined[value].is_some_and(is_ready),
                    "v{} is not defined on every path here",
                    value.raw()
                );
            }
        }
        Ok(())
    }

    fn type_of(&self, operand: Operand) -> Checked<Ty> {
        match operand {
            Operand::Value(value) => {
                self.function.types.get(value).copied().ok_or_else(|| format!("v{} has no type", value.raw()))
            }
            Operand::Const(ty, bits) => {
                require!(bits <= ty.mask(), "{bits} is too wide for {ty}");
                Ok(ty)
            }
        }
    }

    fn expect(&self, operand: Operand, ty: Ty) -> Checked {
        let found = self.type_of(operand)?;
        require!(found == ty, "{operand} is {found}, but {ty} is needed");
        Ok(())
    }

    fn expect_all(
        &self,
        what: &str,
        operands: &[Operand],
        types: impl Iterator<Item = Checked<Ty>>,
    ) -> Checked {
        let types: Vec<Ty> = types.collect::<Checked<_>>()?;
        require!(
            operands.len() == types.len(),
            "{} {what} given, but {} needed",
            operands.len(),
            types.len()
        );
        operands.iter().zip(types).try_for_each(|(&operand, ty)| self.expect(operand, ty))
    }

    fn accessed(&self, element: Element) -> Checked<&Object> {
        require!(self.type_of(element.index)? != Ty::I32, "the index {} is an i32", element.index);
        Ok(&self.program.objects[element.object])
    }

    fn check_inst(&self, inst: &Inst) -> Checked {
        require!(
            inst.op.object().is_none_or(|id| id < self.program.objects.len()),
            "there is no such object"
        );
        let results: Vec<Operand> = inst.results.iter().map(|&value| value.into()).collect();
        let types = match inst.op {
            Op::Unary(op, operand) => {
                let from = self.type_of(operand)?;
                let to = results.first().map_or(Ok(from), |&result| self.type_of(result))?;
                require!(
                    op != UnaryOp::SignExtend || from <= to,
                    "the sign of {operand} is extended to fewer bits"
                );
                vec![if matches!(op, UnaryOp::Neg | UnaryOp::Not) { from } else { to }]
            }
            Op::Binary(op, left, right) => {
                let ty = self.type_of(left)?;
                self.expect(right, if op.is_shift() { Ty::I8 } else { ty })?;
                vec![ty]
            }
            Op::Compare(_, left, right) => self.expect(right, self.type_of(left)?).map(|()| vec![Ty::I8])?,
            Op::Check(_, _, left, right) => self.expect(right, self.type_of(left)?).map(|()| vec![])?,
            Op::Load(element) => vec![self.accessed(element)?.element],
            Op::Store(element, value) => {
                let object = self.accessed(element)?;
                require!(object.storage != Storage::Rom, "{} is in ROM, but is written", object.name);
                self.expect(value, object.element).map(|()| vec![])?
            }
            Op::Forget(_) => vec![],
            Op::AddressOf(id) => {
                let object = &self.program.objects[id];
                require!(object.is_pinned(), "{} has no address, as it is not pinned", object.name);
                vec![Ty::I16]
            }
            Op::Call(callee, ref args) => {
                let callee = self.program.functions.get(callee).ok_or("there is no such function")?;
                self.expect_all(
                    "arguments",
                    args,
                    callee.params().iter().map(|&param| Ok(callee.types[param])),
                )?;
                callee.results.clone()
            }
        };
        self.expect_all("results", &results, types.into_iter().map(Ok))
    }

    fn check_terminator(&self, terminator: &Terminator) -> Checked {
        match terminator {
            Terminator::Branch { left, right, .. } => self.expect(*right, self.type_of(*left)?)?,
            Terminator::Switch { value, arms, .. } => {
                let (ty, mut seen) = (self.type_of(*value)?, FxHashSet::default());
                for &case in arms.iter().flat_map(|(cases, _)| cases) {
                    require!(case <= ty.mask(), "case {case} is too wide for {ty}");
                    require!(seen.insert(case), "case {case} appears twice");
                }
            }
            Terminator::Return(values) => {
                self.expect_all("results", values, self.function.results.iter().map(|&ty| Ok(ty)))?;
            }
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
        terminator.edges().try_for_each(|edge| self.check_edge(edge))
    }

    fn check_edge(&self, edge: &Edge) -> Checked {
        require!(edge.block != Function::ENTRY, "an edge leads to the entry");
        let target = self
            .function
            .blocks
            .get(edge.block)
            .ok_or_else(|| format!("there is no b{}", edge.block.raw()))?;
        self.expect_all(
            "arguments",
            &edge.args,
            target.params.iter().map(|&param| self.type_of(param.into())),
        )
    }
}
