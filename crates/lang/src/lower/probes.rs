//! The probes of `assert` and `debug_print`.

use ply8_ir::{Cond, Fault, Op, Operand, Ty};
use ply8_probe::{Failure, Piece, Probe};

use super::Flow;
use super::function::Lowering;
use super::symbols::describe;
use crate::hir::{Expr, ExprKind, Printed};

impl Lowering<'_, '_> {
    pub(super) fn probe(&mut self, probe: Probe, arguments: &[Operand]) {
        let widths: Vec<Ty> = arguments.iter().map(|&argument| self.builder.width(argument)).collect();
        let function = self.unit.functions.push(self.unit.probes.add(probe, &widths));
        self.unit.origins.push(self.family.function);
        self.builder.push(Op::Call(function, arguments.to_vec()), &[]);
    }

    pub(super) fn assert(&mut self, condition: &Expr, message: &Option<String>) -> Flow<()> {
        let zero = Operand::int(Ty::I8, 0);
        if !self.unit.instrumentation.asserts {
            let holds = self.scalar(condition)?;
            return self.builder.check(Fault::Assertion, Cond::Ne, holds, zero);
        }
        let [holds, fails, hangs] = [(); 3].map(|()| self.builder.label());
        let (mut compared, mut sides) = (None, Vec::new());
        if let ExprKind::Compare(cond, left, right) = &condition.kind {
            let (lefts, rights) = (self.value(left)?, self.value(right)?);
            if let ([left], [right]) = (&lefts[..], &rights[..]) {
                self.builder.branch(*cond, *left, *right, holds, fails);
            } else {
                let all = self.compare_cells(*cond, &lefts, &rights);
                self.builder.branch(Cond::Ne, all, zero, holds, fails);
            }
            (compared, sides) = (Some(describe(&left.ty)), [lefts, rights].concat());
        } else {
            self.branch(condition, holds, fails);
        }
        if self.builder.enter(fails).is_ok() {
            let failure =
                Failure::Assertion { condition: condition.span, message: message.clone(), compared };
            self.probe(Probe::Failure(failure), &sides);
            // No host may be listening.
            self.builder.jump(hangs);
            self.builder.enter(hangs)?;
            self.builder.jump(hangs);
        }
        self.builder.enter(holds)
    }

    /// Without prints, not even the arguments are computed.
    pub(super) fn print(&mut self, printed: &[Printed]) -> Flow<()> {
        if !self.unit.instrumentation.prints {
            return Ok(());
        }
        let (mut pieces, mut arguments) = (Vec::new(), Vec::new());
        for piece in printed {
            pieces.push(match *piece {
                Printed::Text(ref text) => Piece::Text(text.clone()),
                Printed::Value { ref value, in_hex } if let Some(ty) = value.ty.element() => {
                    let slice = self.place(value)?.elements(&value.ty);
                    self.each_index(&slice, false, |this, index, _| {
                        let cells = this.read(&slice.element(index, ty), ty);
                        this.probe(Probe::Element { ty: describe(ty), in_hex }, &cells);
                        Ok(())
                    })?;
                    arguments.push(slice.len);
                    Piece::Elements
                }
                Printed::Value { ref value, in_hex } => {
                    arguments.extend(self.value(value)?);
                    Piece::Value { ty: describe(&value.ty), in_hex }
                }
            });
        }
        self.probe(Probe::Print(pieces), &arguments);
        Ok(())
    }
}
