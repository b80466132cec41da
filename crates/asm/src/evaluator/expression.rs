//! Expressions, parsed by precedence climbing into postfix steps and evaluated at once.

use ply8_source::Diagnostic;

use super::Evaluator;
use crate::dialects::MacroStyle;
use crate::symbols::Key;
use crate::syntax::{Kind, Line, Name, digits};
use crate::value::{Base, Binary, Operator, Step, Unary, Value, evaluate, is_true};
use crate::{Result, limits};

impl Evaluator {
    /// Reads an expression. A fault in its arithmetic is reported, and gives an unknown value.
    pub fn expression(&mut self, line: &mut Line) -> Result<Value> {
        let start = *line;
        self.steps.clear();
        self.binary(line, 0, 0)?;
        let value = match self.steps[..] {
            [Step::Value(value)] => Ok(value),
            _ => self.evaluate_steps(),
        };
        let value = value.unwrap_or_else(|fault| {
            self.report(line.since(start).error(fault));
            Value::UNKNOWN
        });
        if !self.rivals.is_empty() && self.steps.len() > 1 {
            self.compare_expression(line.since(start), value);
        }
        if value.base == Base::Unknown {
            self.unresolved.first_unknown.get_or_insert(line.since(start).span());
            self.patches.iter_mut().for_each(|patches| patches.ask(&self.steps));
        }
        Ok(value)
    }

    pub(super) fn evaluate_steps(&mut self) -> Result<Value, &'static str> {
        evaluate(&self.steps, self.rules, &mut self.stack, &mut self.link_time, |id| self.symbols.value(id))
    }

    /// The value that `line` will have when it is read, if that is known. If not, there is another pass.
    pub fn preview(&mut self, line: Line) -> Option<i64> {
        let value = self.tentatively(|this| this.whole_expression(line));
        self.forbid_patch();
        value.ok()?.as_constant()
    }

    /// Reads an expression that is all of `line`.
    pub fn whole_expression(&mut self, mut line: Line) -> Result<Value> {
        let value = self.expression(&mut line)?;
        if line.is_empty() { Ok(value) } else { Err(line.expected("an operator")) }
    }

    /// Reads an expression that the linker cannot help with. `None` while its value is unknown.
    pub fn constant(&mut self, line: &mut Line) -> Result<Option<i64>> {
        let start = *line;
        match self.expression(line)? {
            Value { base: Base::Relocatable(..), .. } => Err(line
                .since(start)
                .error("a constant is needed here, but this is known only after linking")),
            value => Ok(value.as_constant()),
        }
    }

    /// Reads a constant that must lie in `min..=max`. While it is unknown or wrong, it counts as `min`.
    pub fn bounded(&mut self, line: &mut Line, what: &str, min: i64, max: i64) -> Result<i64> {
        let start = *line;
        let number = self.constant(line)?.unwrap_or(min);
        if (min..=max).contains(&number) {
            return Ok(number);
        }
        self.report(line.since(start).error(format!("{what} of {number} is out of range ({min} to {max})")));
        Ok(min)
    }

    pub(super) fn binary(&mut self, line: &mut Line, loosest: u8, depth: usize) -> Result<()> {
        if depth > limits::EXPRESSION_DEPTH {
            let limit = limits::EXPRESSION_DEPTH;
            return Err(line
                .part(0..0)
                .error(format!("this expression nests deeper than the limit of {limit}")));
        }
        self.unary(line, depth)?;
        while let Some((operator, precedence, length)) =
            self.next_operator(line).filter(|&(_, own, _)| own >= loosest)
        {
            line.take(length);
            self.binary(line, precedence + 1, depth + 1)?;
            self.steps.push(Step::Apply(Operator::Binary(operator)));
        }
        if loosest == 0 && self.rules.expressions.has_choice && line.eat(b'?') {
            self.binary(line, 0, depth + 1)?;
            line.expect(b':')?;
            self.binary(line, 0, depth + 1)?;
            self.steps.push(Step::Choose);
        }
        Ok(())
    }

    /// The binary operator at the head of `line`, with its precedence and its number of tokens.
    fn next_operator(&self, line: &Line) -> Option<(Binary, u8, usize)> {
        let (token, rules) = (line.tokens.first()?, &self.rules.expressions);
        if let Some(&(_, operator, precedence)) =
            rules.own_operators.iter().find(|(own, ..)| own.eq_ignore_ascii_case(line.text_of(token)))
        {
            return Some((operator, precedence, 1));
        }
        let common = self.binary_operator(token.kind)?;
        let (operator, length) = (rules.own_operator)(line).unwrap_or((common, 1));
        Some((operator, (rules.precedence)(operator)?, length))
    }

    pub(super) fn binary_operator(&self, token: Kind) -> Option<Binary> {
        Some(match token {
            Kind::Mark(b'*') => Binary::Multiply,
            Kind::Mark(b'/') => Binary::Divide,
            Kind::Mark(b'%') => Binary::Remainder,
            Kind::Mark(b'+') => Binary::Add,
            Kind::Mark(b'-') => Binary::Subtract,
            Kind::Pair(b'<', b'<') => Binary::ShiftLeft,
            Kind::Pair(b'>', b'>') => Binary::ShiftRight,
            Kind::Mark(b'<') => Binary::Less,
            Kind::Pair(b'<', b'=') => Binary::LessOrEqual,
            Kind::Mark(b'>') => Binary::Greater,
            Kind::Pair(b'>', b'=') => Binary::GreaterOrEqual,
            Kind::Mark(b'=') | Kind::Pair(b'=', b'=') => Binary::Equal,
            Kind::Pair(b'<', b'>') | Kind::Pair(b'!', b'=') => Binary::NotEqual,
            Kind::Mark(b'&') => Binary::BitAnd,
            Kind::Mark(b'^') => Binary::BitXor,
            Kind::Mark(b'|') => Binary::BitOr,
            Kind::Pair(b'&', b'&') => Binary::And,
            Kind::Pair(b'|', b'|') => Binary::Or,
            Kind::Mark(b'?') => Binary::Guard,
            Kind::Name(name) => match self.names[name].operator? {
                Operator::Binary(operator) => operator,
                Operator::Unary(_) => return None,
            },
            _ => return None,
        })
    }

    fn unary(&mut self, line: &mut Line, depth: usize) -> Result<()> {
        let start = *line;
        if self.rules.macros == MacroStyle::As
            && let Some(id) = self.signed_reference(line)
        {
            self.push_symbol(id, start);
            return Ok(());
        }
        let operator = match line.peek() {
            Kind::Mark(b'+') => Unary::Plus,
            Kind::Mark(b'-') => Unary::Negate,
            Kind::Mark(b'~') => Unary::Invert,
            Kind::Mark(b'!') | Kind::Pair(b'~', b'~') => Unary::Not,
            Kind::Mark(b'<') => Unary::Low,
            Kind::Mark(b'>') => Unary::High,
            Kind::Mark(b'^') => Unary::Bank,
            Kind::Mark(b'#') if self.rules.expressions.ignores_hash => Unary::Plus,
            Kind::Name(name)
                if let Some(Operator::Unary(operator)) = { self.names[name].operator }
                    && !self.is_operand(name, line) =>
            {
                operator
            }
            _ => return self.primary(line, depth),
        };
        let is_word = matches!(line.take(1).peek(), Kind::Name(_));
        self.binary(line, (self.rules.expressions.reach)(operator, is_word), depth + 1)?;
        self.steps.push(Step::Apply(Operator::Unary(operator)));
        Ok(())
    }

    /// Whether `low`, `high` or `not` at the head of `line` is a symbol of that name.
    fn is_operand(&mut self, name: Name, line: &Line) -> bool {
        match line.peek_at(1) {
            Kind::Name(next) if self.names[next].operator.is_none() => false,
            Kind::Number(_) | Kind::Quoted | Kind::Mark(b'(' | b'$') => false,
            Kind::End | Kind::Mark(b',' | b')' | b']') => true,
            _ => self.symbol_exists(name),
        }
    }

    fn primary(&mut self, line: &mut Line, depth: usize) -> Result<()> {
        let start = *line;
        let value = match line.peek() {
            Kind::Mark(open @ (b'(' | b'[')) => {
                line.take(1);
                self.binary(line, 0, depth + 1)?;
                return line.expect(if open == b'(' { b')' } else { b']' });
            }
            Kind::Name(name)
                if matches!(line.peek_at(1), Kind::Mark(b'(')) && self.names.text(name).starts_with('.') =>
            {
                return self.function(line, depth);
            }
            // Sources define `NUL` as a character too.
            Kind::Name(name) if self.is_blank_test(name) && !self.symbol_exists(name) => {
                line.take(1);
                Value::constant(-i64::from(line.take_rest().is_empty()))
            }
            Kind::Name(name) if self.is_defined_test(name, line) => {
                line.take(1);
                Value::constant(i64::from(self.is_defined(line)?) * self.rules.expressions.truth)
            }
            Kind::Name(name)
                if let Some(start) = { self.section_start }
                    && self.names.text(name) == "$$" =>
            {
                line.take(1);
                self.uses_here = true;
                start
            }
            Kind::Name(_) | Kind::Pair(b':', b':') | Kind::Mark(b':') => {
                let id = self.reference(line)?;
                self.push_symbol(id, line.since(start));
                return Ok(());
            }
            Kind::Number(number) => {
                line.take(1);
                Value::constant(number.into())
            }
            Kind::Quoted => self.characters(line.take(1))?,
            Kind::Mark(b'$' | b'*' | b'.') => {
                line.take(1);
                self.uses_here = true;
                self.here
            }
            Kind::Mark(sign @ (b'%' | b'&' | b'#')) if line.touches_next(0) => {
                self.prefixed_number(sign, line)?
            }
            _ => return Err(line.expected("a value")),
        };
        self.steps.push(Step::Value(value));
        Ok(())
    }

    /// `%1010`, and the Z80 traditions `#1f`, `&1f`, `&h1f`, `&o17` and `&x1010`.
    fn prefixed_number(&mut self, sign: u8, line: &mut Line) -> Result<Value> {
        let written = line.part(0..2);
        let text = &written.text()[1..];
        let (text, radix) = match (sign, text.as_bytes()[0].to_ascii_lowercase()) {
            (b'%', _) => (text, 2),
            (b'#', _) if !self.names.instructions.syntax.hash_is_hex() => {
                return Err(line.expected("a value"));
            }
            (b'&', b'h') => (&text[1..], 16),
            (b'&', b'o') => (&text[1..], 8),
            (b'&', b'x') => (&text[1..], 2),
            _ => (text, 16),
        };
        line.take(2);
        if sign == b'#' {
            self.note_hash_number(written);
        }
        let number = digits(text, radix).map(|number| Value::constant(number.into()));
        number
            .ok_or_else(|| written.error(format!("`{}` is not a number of at most 32 bits", written.text())))
    }

    /// M80's `nul`, which holds if nothing follows.
    fn is_blank_test(&self, word: Name) -> bool {
        matches!(self.rules.macros, MacroStyle::Zmac { .. })
            && self.names.text(word).eq_ignore_ascii_case("nul")
    }

    /// pasmo's `defined name`.
    fn is_defined_test(&self, word: Name, line: &Line) -> bool {
        let operand_follows =
            matches!(line.peek_at(1), Kind::Name(next) if self.names[next].operator.is_none());
        operand_follows && self.names.text(word).eq_ignore_ascii_case("defined")
    }

    /// ca65's functions on numbers and symbols. Those on tokens and strings are gone by now.
    fn function(&mut self, line: &mut Line, depth: usize) -> Result<()> {
        let head = line.take(1);
        line.take(1);
        let start = *line;
        let operator = match head.text().to_ascii_lowercase().as_str() {
            ".lobyte" => Unary::Low,
            ".hibyte" => Unary::High,
            ".bankbyte" => Unary::Bank,
            ".loword" => Unary::LowWord,
            ".hiword" => Unary::HighWord,
            ".defined" | ".def" => {
                let defined = self.is_defined(line)?;
                self.steps.push(Step::Value(Value::constant(defined.into())));
                return line.expect(b')');
            }
            ".referenced" | ".ref" => {
                let id = self.reference(line)?;
                self.steps.push(Step::Value(Value::constant(self.symbols[id].is_used.into())));
                return line.expect(b')');
            }
            ".bank" => {
                let label = self.reference(line)?;
                let id = self.symbols.refer(Key::BankOf(label));
                self.push_symbol(id, line.since(start));
                return line.expect(b')');
            }
            ".sizeof" => {
                let id = self.size_symbol(line)?;
                self.push_symbol(id, line.since(start));
                return line.expect(b')');
            }
            _ => return Err(head.error(format!("unknown function `{}`", head.text()))),
        };
        self.binary(line, 0, depth + 1)?;
        self.steps.push(Step::Apply(Operator::Unary(operator)));
        line.expect(b')')
    }

    /// Reads a condition. `None` while its value is unknown.
    pub fn condition(&mut self, line: &mut Line) -> Result<Option<bool>> {
        let start = *line;
        self.is_in_condition = true;
        let number = self.constant(line);
        self.is_in_condition = false;
        let Some(number) = number? else { return Ok(None) };
        // `not 0ffffh` is false in the 16 bits of CP/M's assemblers, and true in the 32 of zmac.
        if number == !0xffff && matches!(self.rules.macros, MacroStyle::Zmac { .. }) {
            if !self.is_guessing {
                let warning =
                    Diagnostic::warning("this holds in zmac's 32 bits, but not in the 16 of Macro-80");
                self.report(warning.at(line.since(start).span()).help("without `--dialect` it is false"));
            }
            return Ok(Some(!self.is_guessing));
        }
        Ok(Some(is_true(number, self.rules)))
    }
}
