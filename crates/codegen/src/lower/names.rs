//! Carries the names of SSA values over to the variables that hold them.

use ply8_ir as ir;
use ply8_ir::{Access, Operand, VariablePart};

use super::function::Lowering;
use crate::mir::Var;
use crate::mir::names::Name;

impl Lowering<'_> {
    /// For an instruction that has just been lowered.
    pub fn name_instruction(&mut self, inst: &ir::Inst) {
        let scalar = inst.op.element().map(|element| self.objects[element.object]);
        let scalar = scalar.filter(|&var| self.out.vars[var].array().is_none());
        // A copy may vanish, and has no say in the names of the other operations at its location.
        let is_copy =
            scalar.is_some() || matches!(inst.op, ir::Op::Unary(ir::UnaryOp::Resize, _) | ir::Op::Call(..));
        if let Some(var) = scalar {
            let access = if inst.results.is_empty() { Access::Write } else { Access::Read };
            self.name(access, Some(var), self.out.vars[var].source, is_copy);
        }
        self.name_operands(inst.op.operands(), is_copy);
        self.name_results(&inst.results, is_copy);
    }

    pub fn name_operands(&mut self, operands: impl Iterator<Item = Operand>, is_copy: bool) {
        for value in operands.filter_map(Operand::as_value) {
            let part = self.source.mentions.read(value, self.out.location);
            self.name(Access::Read, self.src(value.into()).var(), part, is_copy);
        }
    }

    pub fn name_results(&mut self, results: &[ir::Value], is_copy: bool) {
        for &value in results {
            let part = self.source.mentions.written(value, self.out.location);
            self.name(Access::Write, self.src(value.into()).var(), part, is_copy);
        }
    }

    fn name(&mut self, access: Access, var: Option<Var>, part: Option<VariablePart>, is_copy: bool) {
        let location = self.out.location;
        if let Some(var) = var.filter(|_| !location.span.is_none() && (part.is_some() || !is_copy)) {
            self.names.add(Name { location, access, var, part });
        }
    }
}
