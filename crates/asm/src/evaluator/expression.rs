//! Expressions, parsed by precedence climbing into postfix steps and evaluated at once.

use super::Evaluator;
use crate::symbols::{Key, SymbolId};
use crate::syntax::{Kind, Line, Name, digits};
use crate::value::{Base, Binary, Operator, Step, Unary, Value, evaluate};
use crate::{Result, limits};

impl Evaluator {
    /// Reads an expression. A fault in its arithmetic is reported, and gives an unknown value.
    pub fn expression(&mut self, line: &mut Line) -> Result<Value> {
        let start = *line;
        self.steps.clear();
        self.binary(line, 0, 0)?;
        let value = match self.steps[..] {
            [Step::Value(value)] => Ok(value),
            _ => evaluate(&self.steps, self.rules, &mut self.stack, |id| self.symbols.value(id)),
        };
        let value = value.unwrap_or_else(|fault| {
            self.report(line.since(start).error(fault));
            Value::UNKNOWN
        });
        if value.base == Base::Unknown {
            self.unresolved.first_unknown.get_or_insert(line.since(start).span());
            self.patches.iter_mut().for_each(|patches| patches.ask(&self.steps));
        }
        Ok(value)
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

    fn binary(&mut self, line: &mut Line, loosest: u8, depth: usize) -> Result<()> {
        if depth > limits::EXPRESSION_DEPTH {
            let limit = limits::EXPRESSION_DEPTH;
            return Err(line
                .part(0..0)
                .error(format!("this expression nests deeper than the limit of {limit}")));
        }
        self.unary(line, depth)?;
        while let Some((operator, length)) = self.next_operator(line) {
            let precedence = (self.rules.expressions.precedence)(operator);
            let Some(precedence) = precedence.filter(|&own| own >= loosest) else { break };
            line.take(length);
            self.binary(line, precedence + 1, depth + 1)?;
            self.steps.push(Step::Apply(Operator::Binary(operator)));
        }
        Ok(())
    }

    fn next_operator(&self, line: &Line) -> Option<(Binary, usize)> {
        let common = self.binary_operator(line.peek())?;
        (self.rules.expressions.own_operator)(line).or(Some((common, 1)))
    }

    fn binary_operator(&self, token: Kind) -> Option<Binary> {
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
        let operator = match line.peek() {
            Kind::Mark(b'+') => Unary::Plus,
            Kind::Mark(b'-') => Unary::Negate,
            Kind::Mark(b'~') => Unary::Invert,
            Kind::Mark(b'!') => Unary::Not,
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

    pub fn symbol_exists(&mut self, name: Name) -> bool {
        let id = self.symbols.look_up(name, &self.context, &self.names);
        self.symbols[id].exists()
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

    fn push_symbol(&mut self, id: SymbolId, reference: Line) {
        let symbol = &self.symbols[id];
        let step = match symbol.value() {
            Some(value) if symbol.formula().is_none() => Step::Value(value),
            _ => Step::Symbol(id),
        };
        if !symbol.exists() {
            self.note_undefined(id, reference.span());
        }
        self.steps.push(step);
        self.symbols[id].early_uses_in_expressions += u32::from(self.symbols[id].definition.is_none());
    }

    /// `%1010`, and the Z80 traditions `#1f`, `&1f`, `&h1f`, `&o17` and `&x1010`.
    fn prefixed_number(&self, sign: u8, line: &mut Line) -> Result<Value> {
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
        let number = digits(text, radix).map(|number| Value::constant(number.into()));
        number
            .ok_or_else(|| written.error(format!("`{}` is not a number of at most 32 bits", written.text())))
    }

    fn characters(&self, token: Line) -> Result<Value> {
        let bytes = self.encoded_string(token.text());
        if !self.rules.expressions.packs_high_first
            && !(1..=self.rules.expressions.longest_string).contains(&bytes.len())
        {
            return Err(token.error(format!("a string of {} bytes is not a number", bytes.len())));
        }
        Ok(self.packed(&bytes))
    }

    /// Characters as one number.
    pub fn packed(&self, bytes: &[u8]) -> Value {
        let add = |number: i64, &byte: &u8| (number << 8) | i64::from(byte);
        Value::constant(if self.rules.expressions.packs_high_first {
            bytes.iter().fold(0, add)
        } else {
            bytes.iter().rfold(0, add)
        })
    }

    /// Reads `name`, `scope::name`, `::name`, or an anonymous `:+` or `:--`.
    pub fn reference(&mut self, line: &mut Line) -> Result<SymbolId> {
        match (line.peek(), line.peek_at(1)) {
            (Kind::Mark(b':'), _) => return self.anonymous_reference(line),
            (Kind::Name(name), next) if !matches!(next, Kind::Pair(b':', b':')) => {
                line.take(1);
                let name = self.qualified(name);
                return Ok(self.symbols.look_up(name, &self.context, &self.names));
            }
            _ => {}
        }
        Ok(match self.path(line)? {
            (Some(scope), name) => self.symbols.refer(Key::InScope(scope, name)),
            (None, name) => self.symbols.look_up(name, &self.context, &self.names),
        })
    }

    /// The full name of a local label, in a dialect that joins them. There `$name` is a way to write `name`.
    pub fn qualified(&mut self, name: Name) -> Name {
        if !self.rules.symbols.joins_locals {
            return name;
        }
        let text = self.names.text(name);
        let full_name = match self.context.last_label {
            Some(label) if text.starts_with('.') && !text.starts_with("..") => {
                self.symbols.full_name(label, &self.names) + text
            }
            _ if let Some(plain) = text.strip_prefix('$') => plain.to_owned(),
            _ => return name,
        };
        self.names.intern(&full_name)
    }

    /// Reads a name, and the scope if one is written before it.
    pub fn path(&mut self, line: &mut Line) -> Result<(Option<Option<SymbolId>>, Name)> {
        const SEPARATOR: Kind = Kind::Pair(b':', b':');
        let mut scope = (line.peek() == SEPARATOR).then_some(None);
        line.take(scope.is_some().into());
        loop {
            let name = line.name()?;
            if line.peek() != SEPARATOR {
                return Ok((scope, name));
            }
            line.take(1);
            scope = Some(Some(self.find_scope(scope, name)));
        }
    }

    fn find_scope(&mut self, parent: Option<Option<SymbolId>>, name: Name) -> SymbolId {
        match parent {
            Some(parent) => self.symbols.refer(Key::Scope(parent, name)),
            None => self.symbols.search(&self.context.scopes, |parent| Key::Scope(parent, name)),
        }
    }

    fn anonymous_reference(&mut self, line: &mut Line) -> Result<SymbolId> {
        let direction = line.peek_at(1);
        if !matches!(direction, Kind::Mark(b'+' | b'-')) {
            return Err(line.expected("a value"));
        }
        let repeats = |&ahead: &usize| line.touches_next(ahead) && line.peek_at(ahead + 1) == direction;
        let distance = (0..).take_while(repeats).count().max(1) as u32;
        line.take(distance as usize + 1);
        let passed = self.context.anonymous_labels;
        let number =
            if direction == Kind::Mark(b'+') { passed + distance - 1 } else { passed.wrapping_sub(distance) };
        Ok(self.symbols.refer(Key::Anonymous(number)))
    }

    /// pasmo's `defined name`.
    fn is_defined_test(&self, word: Name, line: &Line) -> bool {
        let operand_follows =
            matches!(line.peek_at(1), Kind::Name(next) if self.names[next].operator.is_none());
        operand_follows && self.names.text(word).eq_ignore_ascii_case("defined")
    }

    /// Reads a symbol's name, and tells whether it has been defined above.
    pub fn is_defined(&mut self, line: &mut Line) -> Result<bool> {
        Ok(match self.path(line)? {
            (None, name) => self.symbols.defined_so_far(name, &self.context, &self.names),
            (Some(scope), name) => {
                let id = self.symbols.id(Key::InScope(scope, name));
                self.symbols[id].definition.is_some()
            }
        })
    }

    /// Reads the name of a scope, structure or label, and gives the symbol that holds its size.
    pub fn size_symbol(&mut self, line: &mut Line) -> Result<SymbolId> {
        let mut again = *line;
        let (parent, name) = self.path(line)?;
        let scope = self.find_scope(parent, name);
        let measured = if self.symbols[scope].exists() { scope } else { self.reference(&mut again)? };
        Ok(self.symbols.refer(Key::SizeOf(measured)))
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

    /// The string that the next operand is: a quoted one, a symbol defined as one, or dasm's `[number]d`.
    pub fn string_operand(&mut self, mut line: Line) -> Option<Vec<u8>> {
        if !matches!(line.peek(), Kind::Quoted | Kind::Name(_) | Kind::Mark(b'[')) {
            return None;
        }
        let operand = line.take_operand();
        let count = operand.tokens.len();
        match operand.peek() {
            Kind::Quoted if count == 1 => Some(self.encoded_string(operand.text())),
            Kind::Name(name) if count == 1 => {
                let id = self.symbols.look_up(name, &self.context, &self.names);
                // If it is no string it is read as an expression, and a patch checks that it does not become one.
                self.symbols[id].early_uses_in_expressions +=
                    u32::from(self.symbols[id].definition.is_none());
                self.symbols[id].text().map(<[u8]>::to_vec)
            }
            Kind::Mark(b'[') if self.rules.expressions.has_loose_lists && operand.text().ends_with("]d") => {
                let number = self.whole_expression(operand.part(0..count - 1)).ok()?;
                Some(number.number.to_string().into_bytes())
            }
            _ => None,
        }
    }

    /// The bytes of a quoted token, after `.charmap`.
    pub fn encoded_string(&self, quoted: &str) -> Vec<u8> {
        let mut bytes = self.names.string_bytes(quoted);
        for byte in &mut bytes {
            *byte = self.character_map.get(byte).copied().unwrap_or(*byte);
        }
        bytes
    }

    pub fn map_character(&mut self, line: &mut Line) -> Result<()> {
        let from = self.bounded(line, "a character code", 0, 255)?;
        line.expect(b',')?;
        let to = self.bounded(line, "a character code", 0, 255)?;
        self.character_map.insert(from as u8, to as u8);
        Ok(())
    }
}
