//! Symbolic values. Equal expressions are one term, and the plainest identities are applied as they are built.

use std::cell::RefCell;

use ply8_isa::semantics::{Builder, Expr, Id, Operator, Value, ones};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
struct Term {
    bits: u8,
    /// `None` for an unknown.
    expr: Option<Expr>,
    /// It has been the value of a variable. A proof looks inside such a term only when it must, and
    /// so stays as small as one operation, however long the block.
    is_cut_point: bool,
}

#[derive(Default)]
pub struct Terms {
    terms: RefCell<Vec<Term>>,
    numbers: RefCell<FxHashMap<(u8, Expr), Id>>,
}

impl Builder for Terms {
    fn build(&self, bits: u8, expr: Expr) -> Id {
        let known = |id| self.constant_of(id).map(|value| (value, self.term(id).bits));
        let expr = match (expr.evaluate(bits, known), expr) {
            (Some(value), _) => Expr::Constant(value),
            // A constant goes on the right, and otherwise the newer operand.
            (None, Expr::Binary(operator, left, right))
                if operator.commutes() && (known(left).is_some(), left) > (known(right).is_some(), right) =>
            {
                Expr::Binary(operator, right, left)
            }
            _ => expr,
        };
        match self.simplify(bits, expr) {
            Some(simpler) => simpler.id,
            None => {
                *self.numbers.borrow_mut().entry((bits, expr)).or_insert_with(|| self.add(bits, Some(expr)))
            }
        }
    }
}

impl Terms {
    /// No earlier value may be used after this.
    pub fn clear(&self) {
        self.terms.borrow_mut().clear();
        // Clearing would cost as much as the largest table so far.
        self.numbers.replace(FxHashMap::with_capacity_and_hasher(100, Default::default()));
    }

    pub fn value(&self, id: Id) -> Value<'_> {
        Value { builder: self, id, bits: self.term(id).bits }
    }

    pub fn constant(&self, bits: u8, value: u32) -> Value<'_> {
        Value::constant(self, bits, value)
    }

    pub fn unknown(&self, bits: u8) -> Value<'_> {
        self.value(self.add(bits, None))
    }

    /// `None` for an unknown.
    pub fn expr(&self, id: Id) -> Option<Expr> {
        self.term(id).expr
    }

    pub fn constant_of(&self, id: Id) -> Option<u32> {
        if let Some(Expr::Constant(value)) = self.expr(id) { Some(value) } else { None }
    }

    pub fn is_cut_point(&self, id: Id) -> bool {
        self.term(id).is_cut_point
    }

    /// Makes the term a cut point, unless it is no more than a rearrangement of others.
    pub fn cut(&self, id: Id) {
        match self.expr(id) {
            None | Some(Expr::Constant(_)) => {}
            // A byte stays whole: as loose bits it would spoil the order of the BDDs' variables.
            Some(Expr::Concat { low, high })
                if [low, high].iter().all(|&part| self.value(part).bits.is_multiple_of(8)) =>
            {
                [low, high].into_iter().for_each(|part| self.cut(part));
            }
            Some(Expr::Extract { from, .. }) if self.open(from).is_none() => {}
            Some(expr) => {
                self.terms.borrow_mut()[id as usize].is_cut_point = true;
                // An instruction for words may have made the byte. What it left beside it must not pile up.
                if let Expr::Extract { from, low: 0 } = expr
                    && [id, from].map(|id| self.term(id).bits) == [8, 16]
                {
                    self.cut(self.value(from).extract(8, 8).id);
                }
            }
        }
    }

    /// The term with `new` in place of `old`, but for what lies inside cut points.
    pub fn replace(&self, id: Id, old: Id, new: Id) -> Id {
        match self.open(id) {
            _ if id == old => new,
            // A term is younger than its parts.
            Some(expr) if id > old && self.constant_of(id).is_none() => {
                self.build(self.term(id).bits, expr.map(|part| self.replace(part, old, new)))
            }
            _ => id,
        }
    }

    fn term(&self, id: Id) -> Term {
        self.terms.borrow()[id as usize]
    }

    fn add(&self, bits: u8, expr: Option<Expr>) -> Id {
        let mut terms = self.terms.borrow_mut();
        terms.push(Term { bits, expr, is_cut_point: false });
        terms.len() as Id - 1
    }

    /// The expression, unless the term is a cut point.
    fn open(&self, id: Id) -> Option<Expr> {
        self.expr(id).filter(|_| !self.is_cut_point(id))
    }

    fn simplify(&self, bits: u8, expr: Expr) -> Option<Value<'_>> {
        match expr {
            Expr::Constant(_) => None,
            Expr::Extract { from, low } => self.simplify_extract(from, low, bits),
            Expr::Concat { low, high } => match (self.open(low)?, self.open(high)?) {
                (Expr::Extract { from, low: first }, Expr::Extract { from: same, low: next }) => {
                    (from == same && next == first + self.term(low).bits)
                        .then(|| self.value(from).extract(first, bits))
                }
                _ => None,
            },
            Expr::Binary(operator, left, right) => self.simplify_binary(operator, self.value(left), right),
            Expr::Select { condition, then, otherwise } => match self.constant_of(condition) {
                Some(holds) => Some(self.value(if holds == 1 { then } else { otherwise })),
                None => (then == otherwise).then(|| self.value(then)),
            },
        }
    }

    fn simplify_extract(&self, from: Id, first: u8, bits: u8) -> Option<Value<'_>> {
        match self.open(from)? {
            Expr::Extract { from, low } => Some(self.value(from).extract(low + first, bits)),
            Expr::Concat { low, high } => {
                let (low, high) = (self.value(low), self.value(high));
                Some(match first.checked_sub(low.bits) {
                    Some(first) => high.extract(first, bits),
                    None if first + bits <= low.bits => low.extract(first, bits),
                    None => {
                        low.extract(first, low.bits - first).concat(high.extract(0, first + bits - low.bits))
                    }
                })
            }
            _ => None,
        }
    }

    fn simplify_binary<'a>(&'a self, operator: Operator, left: Value<'a>, right: Id) -> Option<Value<'a>> {
        use Operator::*;
        let Some(number) = self.constant_of(right) else {
            return match operator {
                _ if left.id != right => None,
                And | Or => Some(left),
                Sub | Xor => Some(self.constant(left.bits, 0)),
                Equal | Below => Some(self.constant(1, (operator == Equal).into())),
                _ => None,
            };
        };
        let (all, count) = (ones(left.bits), number.min(left.bits.into()) as u8);
        match (operator, self.open(left.id)) {
            (Sub, _) => Some(left + number.wrapping_neg()),
            (Add | Or | Xor, _) if number == 0 => Some(left),
            (And, _) if number == all => Some(left),
            (And, _) if number == 0 => Some(self.value(right)),
            (Or, _) if number == all => Some(self.value(right)),
            (ShiftLeft, _) => Some(left.shift_left(count)),
            (ShiftRight { signed }, _) => Some(left.shift_right(count, signed)),
            (Below, _) if number == 0 => Some(self.constant(1, 0)),
            (Add | Xor, Some(Expr::Binary(inner, operand, first))) if inner == operator => {
                self.constant_of(first)?;
                Some(self.value(operand).binary(operator, self.value(first).binary(operator, number)))
            }
            _ => None,
        }
    }
}
