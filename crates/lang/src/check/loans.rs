//! Local loans, as in `let n = &mut node[ply];`. Such a name stands for its place, and each use becomes a copy
//! of that place. The indexes are computed once, into locals without names.

use std::rc::Rc;

use ply8_ir::{BinaryOp, Storage};
use ply8_source::{Diagnostic, Span};

use super::context::LocalMeaning;
use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind, LoanIndex, LocalId, Mode, Phase};
use crate::stack;
use crate::syntax::ast::{self, Binding, Name, TypeKind};
use crate::types::Type;

pub struct LocalLoan {
    pub name: Name,
    pub place: Expr,
    pub mutable: bool,
    /// The locals that hold its indexes.
    indexes: Vec<LocalId>,
}

#[derive(Default)]
struct Held {
    lets: Vec<Expr>,
    indexes: Vec<LocalId>,
}

impl Checker<'_> {
    /// Gives a block of the `let`s for the indexes.
    pub(super) fn local_loan(
        &mut self,
        local: &ast::Local,
        target: &ast::Expr,
        mutable: bool,
        span: Span,
    ) -> Checked<Expr> {
        if local.binding != Binding::Let {
            let error = Diagnostic::error("a loan is named with `let`").at(local.name.span);
            return self.fail(error.note("it stands for one place as long as it lasts"));
        }
        let wanted = match local.ty.as_ref().map(|ty| (&ty.kind, ty.span)) {
            None => None,
            Some((TypeKind::Loan { mutable: written, target }, _)) if *written == mutable => {
                Some(self.lent_type(target)?)
            }
            Some((_, at)) => {
                let sign = if mutable { "&mut" } else { "&" };
                let error = Diagnostic::error("mismatched types");
                return self.fail(error.label(at, format!("the type of this loan begins with `{sign}`")));
            }
        };
        let place = self.expr(target, wanted.as_ref())?;
        match &wanted {
            Some(wanted) => self.require_lendable(&place, wanted)?,
            None => self.require_storable(&place.ty, place.span)?,
        }
        if mutable {
            self.require_mutable(&place, "change")?;
        }
        let (mut lets, place) = self.define_loan(&local.name, place, mutable);
        let named = ExprKind::Loan(local.name.text.clone(), local.name.span, Box::new(place));
        lets.push(Expr::running(named, Type::Unit, span));
        Ok(Expr::running(ExprKind::Block(lets, None), Type::Unit, span))
    }

    /// Gives the `let`s, and the place that they leave.
    pub(super) fn define_loan(&mut self, name: &Name, mut place: Expr, mutable: bool) -> (Vec<Expr>, Expr) {
        let mut held = Held::default();
        self.hold_indexes(&mut place, &mut held);
        let copy = place.copy_at(place.span);
        let loan = LocalLoan { name: name.clone(), place, mutable, indexes: held.indexes };
        self.context.define(name, LocalMeaning::Loan(Rc::new(loan)));
        (held.lets, copy)
    }

    fn hold_indexes(&mut self, place: &mut Expr, held: &mut Held) {
        stack::ensure(|| match &mut place.kind {
            ExprKind::Data(_) | ExprKind::Local(_) => {}
            ExprKind::Field(base, _) => self.hold_indexes(base, held),
            ExprKind::Index(base, index) => {
                self.hold_indexes(base, held);
                self.hold(index, held);
            }
            ExprKind::Slice { base, start, end } => {
                self.hold_indexes(base, held);
                start.iter_mut().chain(end).for_each(|bound| self.hold(bound, held));
            }
            ExprKind::String(_, index) => self.hold(index, held),
            _ => _ = self.keep(place, held),
        })
    }

    /// Puts an index in a local, unless it cannot change.
    fn hold(&mut self, value: &mut Expr, held: &mut Held) {
        let mut globals = Vec::new();
        let is_cheap = self.is_cheap(value, &mut globals);
        match value.kind {
            ExprKind::Local(id) if is_cheap => return held.indexes.push(id),
            ExprKind::Scalar(_) | ExprKind::Data(_) if value.is_constant() => return,
            _ => {}
        }
        let again = (is_cheap && !globals.is_empty()).then(|| value.copy_at(value.span));
        let during = Span { start: value.span.end, ..value.span };
        let id = self.keep(value, held);
        held.indexes.push(id);
        self.context
            .summary
            .loan_indexes
            .extend(again.map(|value| (id, LoanIndex { value, globals, during })));
    }

    /// Replaces a value by a new local that has it.
    fn keep(&mut self, value: &mut Expr, held: &mut Held) -> LocalId {
        let (declaration, id) =
            self.temporary(std::mem::replace(value, Expr::scalar(0, Type::U8, value.span)));
        *value = self.read(id);
        held.lets.push(declaration);
        id
    }

    /// Whether it is a sum of what cannot change and of plain global variables, which it lists.
    fn is_cheap(&self, value: &Expr, globals: &mut Vec<Span>) -> bool {
        match &value.kind {
            ExprKind::Scalar(_) => true,
            ExprKind::Data(data) if data.is_constant() => true,
            ExprKind::Data(data) => {
                globals.push(data.span);
                data.storage == Storage::Ram && !data.is_pinned()
            }
            ExprKind::Local(id) => {
                let local = &self.context.locals[*id];
                !local.mutable && !matches!(local.mode, Mode::Loan { .. })
            }
            ExprKind::Cast(operand) => self.is_cheap(operand, globals),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) => {
                self.is_cheap(left, globals) && self.is_cheap(right, globals)
            }
            _ => false,
        }
    }

    pub(super) fn use_loan(&mut self, loan: Rc<LocalLoan>, span: Span) -> Expr {
        for id in &loan.indexes {
            if let Some(index) = self.context.summary.loan_indexes.get_mut(id) {
                index.during = index.during.to(span);
            }
        }
        let mut place = loan.place.copy_at(span);
        // Like any `let`, it is no array length and no pattern.
        place.phase = place.phase.max(Phase::Lowering);
        self.context.loan_uses.insert(span, loan);
        place
    }

    /// For a loop or an assignment, whose parts do not run in the order of the text: a use anywhere in it counts
    /// as one at its end.
    pub(super) fn extend_loans_over(&mut self, span: Span) {
        for LoanIndex { during, .. } in self.context.summary.loan_indexes.values_mut() {
            if during.start <= span.start && span.start < during.end {
                *during = during.to(span);
            }
        }
    }
}
