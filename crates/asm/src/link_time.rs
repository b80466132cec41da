//! Arithmetic on addresses that is left to the linker, as ca65 leaves it to ld65.

use ply8_link::Term;
use rustc_hash::FxHashMap;

use crate::value::{Base, Binary, NOT_LINKABLE, Part, Target, Unary, Value};

/// In one formula, counting a shared part each time.
const MAX_OPERATORS: u32 = 200;

/// An operand: a number, and what it is relative to.
type Operand = (i64, Option<(Target, Part)>);
type Formula = (Operand, &'static str, Operand);

/// Each distinct formula has one number, so values still settle from pass to pass.
#[derive(Default)]
pub struct LinkTime {
    pub is_allowed: bool,
    /// With the number of its operators.
    formulas: Vec<(Formula, u32)>,
    numbers: FxHashMap<Formula, u32>,
}

impl LinkTime {
    pub fn unary(&mut self, operator: Unary, value: Value) -> Result<Value, &'static str> {
        let mut with = |value, operator, number| self.binary(value, operator, Value::constant(number));
        let (shift, mask) = match operator {
            Unary::Plus => return Ok(value),
            Unary::Negate => return with(value, Binary::Multiply, -1),
            Unary::Invert => return with(value, Binary::BitXor, -1),
            Unary::Not => return with(value, Binary::Equal, 0),
            Unary::Low => (0, 0xff),
            Unary::High => (8, 0xff),
            Unary::Bank => (16, 0xff),
            Unary::LowWord => (0, 0xffff),
            Unary::HighWord => (16, 0xffff),
        };
        let shifted = with(value, Binary::ShiftRight, shift)?;
        with(shifted, Binary::BitAnd, mask)
    }

    pub fn binary(&mut self, left: Value, operator: Binary, right: Value) -> Result<Value, &'static str> {
        let sign = sign(operator).filter(|_| self.is_allowed).ok_or(NOT_LINKABLE)?;
        let operand = |value: Value| match value.base {
            Base::Relocatable(target, part) => (value.number, Some((target, part))),
            _ => (value.number, None),
        };
        let size = |(_, base): Operand| match base {
            Some((Target::Formula(number), _)) => self.formulas[number as usize].1,
            _ => 0,
        };
        let formula = (operand(left), sign, operand(right));
        let operators = 1 + size(formula.0) + size(formula.2);
        if operators > MAX_OPERATORS {
            return Err("this is too much arithmetic to leave to the linker");
        }
        let number = *self.numbers.entry(formula).or_insert_with(|| {
            self.formulas.push((formula, operators));
            self.formulas.len() as u32 - 1
        });
        Ok(Value { forward: left.forward || right.forward, ..Value::relative_to(Target::Formula(number), 0) })
    }

    /// Adds the terms of a formula. `leaf` gives those of a section or an import, and an offset.
    pub fn spell<'a>(
        &self,
        number: u32,
        leaf: &impl Fn(Target) -> (Term<'a>, i64),
        terms: &mut Vec<Term<'a>>,
    ) {
        let ((left, sign, right), _) = self.formulas[number as usize];
        for (number, base) in [left, right] {
            let Some((target, part)) = base else {
                terms.push(Term::Number(number));
                continue;
            };
            let mut offset = number;
            match target {
                Target::Formula(inner) => self.spell(inner, leaf, terms),
                _ => {
                    let (term, further) = leaf(target);
                    terms.push(term);
                    offset = offset.saturating_add(further);
                }
            }
            let steps =
                [(offset, "+", offset != 0), (8, ">>", part == Part::High), (0xff, "&", part != Part::Whole)];
            let needed = steps.into_iter().filter(|&(.., is_needed)| is_needed);
            terms.extend(needed.flat_map(|(number, sign, _)| [Term::Number(number), Term::Operator(sign)]));
        }
        terms.push(Term::Operator(sign));
    }
}

fn sign(operator: Binary) -> Option<&'static str> {
    use Binary::*;
    #[rustfmt::skip]
    const SIGNS: [(Binary, &str); 18] = [
        (Add, "+"), (Subtract, "-"), (Multiply, "*"), (Divide, "/"), (Remainder, "%"), (ShiftLeft, "<<"), (ShiftRight, ">>"),
        (BitAnd, "&"), (BitOr, "|"), (BitXor, "^"), (And, "&&"), (Or, "||"),
        (Less, "<"), (LessOrEqual, "<="), (Greater, ">"), (GreaterOrEqual, ">="), (Equal, "=="), (NotEqual, "!="),
    ];
    SIGNS.iter().find(|(own, _)| *own == operator).map(|&(_, sign)| sign)
}
