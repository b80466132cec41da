//! From an instruction's operands to a row of the CPU's table, and to bytes.

use arrayvec::ArrayVec;
use ply8_isa::{FieldKind, Form};
use ply8_source::Diagnostic;

use super::Emitter;
use crate::Result;
use crate::cpus::{Candidate, MAX_OPERANDS, Mnemonic, Operand, Shape, Slot, Width};
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Kind, Line};
use crate::value::{Base, Value};

impl Emitter {
    pub fn instruction(
        &mut self,
        eval: &mut Evaluator,
        mut mnemonic: Mnemonic,
        statement: &Statement,
    ) -> Result<&'static Form> {
        let mut rest = statement.operands;
        mnemonic.width = width_prefix(&mut rest).or(mnemonic.width);
        let mut operands = ArrayVec::<Operand, MAX_OPERANDS>::new();
        while !rest.is_empty() && !operands.is_full() {
            rest.take((!operands.is_empty()).into());
            operands.push(Operand::read(rest.take_operand(), &eval.names));
        }
        if mnemonic.width == Some(Width::Indirect)
            && operands.first().is_some_and(|it| it.shape == Shape::Number)
        {
            return Err(statement.operands.error("an indirect operand needs its brackets"));
        }
        let candidates = self.candidates(eval, mnemonic, &mut operands).filter(|_| rest.is_empty());
        let candidates = candidates.ok_or_else(|| self.no_such_form(eval, mnemonic, statement))?;

        let mut values = [Value::constant(0); MAX_OPERANDS];
        for (value, operand) in values.iter_mut().zip(&operands) {
            if let Some(expression) = operand.expression() {
                *value = eval.whole_expression(expression)?;
            }
        }
        let candidate = self.choose(eval, candidates, mnemonic.width, &values, &operands);
        let form = candidate.form;
        let mut bytes = form.template;
        let in_fields = (0..MAX_OPERANDS).filter(|&position| candidate.slots[position] == Slot::Field);
        for (field, position) in form.fields.iter().zip(in_fields) {
            let kind = eval.names.instructions.syntax.relocation(form, field.kind);
            let place = operands.get(position).map_or(statement.head, |operand| operand.tokens);
            self.store(eval, kind, values[position], field.offset.into(), &mut bytes, place);
        }
        self.output.emit(&bytes[..form.size.into()]);
        Ok(form)
    }

    /// The forms that these operands fit, if need be after reading one of them another way.
    fn candidates(
        &mut self,
        eval: &mut Evaluator,
        mnemonic: Mnemonic,
        operands: &mut [Operand],
    ) -> Option<&'static [Candidate]> {
        let set = eval.names.instructions;
        let find =
            |operands: &[Operand]| set.candidates(mnemonic, operands.iter().map(|operand| operand.shape));

        let is_shadowed = self.rules.addressing.prefers_symbols
            && operands.first().is_some_and(|&first| {
                matches!(first.shape, Shape::Register(register) if set.syntax.is_optional(register))
                    && self.second_reading(eval, first).is_some()
            });
        if let Some(found) = find(operands).filter(|_| !is_shadowed) {
            return Some(found);
        }
        for position in 0..operands.len() {
            let operand = operands[position];
            let Some(shape) = self.second_reading(eval, operand) else { continue };
            operands[position].shape = shape;
            if let Some(found) = find(operands) {
                // Intel's operands have no other brackets.
                if operand.shape == Shape::Memory && !self.rules.has_intel_mnemonics {
                    let warning = Diagnostic::warning(
                        "this instruction cannot read memory, so the brackets only group",
                    );
                    eval.report(warning.at(operand.tokens.span()));
                }
                return Some(found);
            }
            operands[position] = operand;
        }
        None
    }

    fn second_reading(&mut self, eval: &mut Evaluator, operand: Operand) -> Option<Shape> {
        let mut is_symbol =
            |ahead| matches!(operand.tokens.peek_at(ahead), Kind::Name(name) if eval.symbol_exists(name));
        match operand.shape {
            Shape::Indirect(register) if register.is_index() => Some(Shape::Indexed(register)),
            Shape::Indirect(_) if is_symbol(1) => Some(Shape::Memory),
            Shape::Register(_) if is_symbol(0) => Some(Shape::Number),
            Shape::Memory if eval.names.instructions.syntax.brackets_may_group() => Some(Shape::Number),
            _ => None,
        }
    }

    /// Picks among forms that differ only in a literal number, or in being zero page or absolute.
    fn choose(
        &mut self,
        eval: &mut Evaluator,
        candidates: &'static [Candidate],
        width: Option<Width>,
        values: &[Value],
        operands: &[Operand],
    ) -> &'static Candidate {
        let first = &candidates[0];
        let Some(position) = first.slots.iter().position(|slot| matches!(slot, Slot::Literal(_))) else {
            if candidates.len() == 1 {
                return first;
            }
            let long =
                width.map_or_else(|| self.needs_long_form(eval, values[0]), |width| width == Width::Absolute);
            let is_long = |form: &Form| form.fields[0].kind == FieldKind::Word;
            return candidates.iter().find(|candidate| is_long(candidate.form) == long).unwrap_or(first);
        };
        let value = values[position];
        let literal = |candidate: &Candidate| match candidate.slots[position] {
            Slot::Literal(number) => Some(i64::from(number)),
            _ => None,
        };
        let found = candidates.iter().find(|candidate| literal(candidate) == value.as_constant());
        if let (None, Some(operand), false) = (found, operands.get(position), value.base == Base::Unknown) {
            let allowed = describe_numbers(candidates.iter().filter_map(literal).collect());
            let found = value.as_constant().map_or("an address".to_owned(), |number| number.to_string());
            eval.report(
                operand
                    .tokens
                    .error(format!("`{}` takes {allowed} here, not {found}", first.form.mnemonic())),
            );
        }
        found.unwrap_or(first)
    }

    pub fn no_such_form(&self, eval: &Evaluator, mnemonic: Mnemonic, statement: &Statement) -> Diagnostic {
        let written = format!("{} {}", statement.head.text(), statement.operands.text());
        let written = written[..written.floor_char_boundary(60)].trim_end();
        let error = Diagnostic::error(format!("the {} has no instruction `{written}`", self.cpu));
        let error = error.at(statement.head.span().to(statement.operands.span()));
        let forms = eval.names.instructions.forms(mnemonic);
        let syntaxes = forms.iter().map(|form| form.syntax.replace(['{', '}'], ""));
        if forms.len() > 8 {
            return error.suggest(&written.to_ascii_lowercase(), syntaxes);
        }
        error.note(format!("its forms are `{}`", syntaxes.collect::<Vec<_>>().join("`, `")))
    }
}

/// Reads ca65's `a:` or `z:`.
fn width_prefix(operands: &mut Line) -> Option<Width> {
    if !matches!(operands.peek_at(1), Kind::Mark(b':')) {
        return None;
    }
    let width = match operands.first().text() {
        "a" | "A" => Width::Absolute,
        "z" | "Z" => Width::ZeroPage,
        _ => return None,
    };
    operands.take(2);
    Some(width)
}

/// "0 to 7", or "1 or 4".
fn describe_numbers(mut numbers: Vec<i64>) -> String {
    numbers.sort_unstable();
    match numbers[..] {
        [first, .., last] if numbers.len() > 2 && last - first + 1 == numbers.len() as i64 => {
            format!("{first} to {last}")
        }
        [ref others @ .., last] if !others.is_empty() => {
            format!("{} or {last}", others.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
        }
        _ => numbers.iter().map(|only| format!("only {only}")).collect(),
    }
}
