//! Tells a line's label from its operation.
//!
//! Real sources put labels at the margin without a colon, put instructions there too, and name labels like
//! instructions. So no word is reserved: its neighbours decide what it is.

use crate::Dialect;
use crate::Result;
use crate::dialects::{Layout, MacroStyle, Margin, zmac};
use crate::directives::Directive;
use crate::evaluator::Assignment;
use crate::preprocessor::Macros;
use crate::syntax::{Kind, Line, Name, Names, Operation};

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    /// Names and colons; a colon that follows no name is an anonymous label.
    pub labels: Line<'a>,
    /// The word of the operation, which may be unknown.
    pub head: Line<'a>,
    pub operation: Option<Operation>,
    pub operands: Line<'a>,
}

impl Statement<'_> {
    pub fn directive(&self) -> Option<Directive> {
        match self.operation? {
            Operation::Directive(directive) => Some(directive),
            _ => None,
        }
    }

    pub fn calls_macro(&self) -> bool {
        matches!(self.operation, Some(Operation::Macro(_)))
    }

    /// The name that an `equ` or the like defines.
    pub fn subject(&self) -> Result<Name> {
        match (self.labels.peek(), self.labels.peek_at(1), self.labels.peek_at(2)) {
            (Kind::Name(name), Kind::End | Kind::Mark(b':') | Kind::Pair(..), Kind::End) => Ok(name),
            _ => Err(self.head.error(format!("`{}` needs one name before it", self.head.text()))),
        }
    }
}

pub struct Splitter<'a> {
    pub names: &'a Names,
    pub macros: &'a Macros,
}

impl Splitter<'_> {
    /// Takes a line apart, without any effect.
    pub fn split<'a>(&self, line: Line<'a>) -> Statement<'a> {
        let mut rest = line;
        match (rest.peek(), rest.peek_at(1)) {
            // Most lines: an indented operation, and no sign that it is a label.
            (first, second @ (Kind::End | Kind::Name(_) | Kind::Number(_) | Kind::Mark(b'#' | b'(')))
                if let (false, operation @ Some(_), None) =
                    (rest.at_margin(), self.operation(first), self.operation(second)) =>
            {
                return Statement { labels: rest.take(0), head: rest.take(1), operation, operands: rest };
            }
            (Kind::Mark(b'*' | b'.' | b'$'), Kind::Mark(b'=')) => {
                let directive = if self.names.rules.layout == Layout::Ld65 {
                    Directive::Phase
                } else {
                    Directive::Origin
                };
                let operation = Some(Operation::Directive(directive));
                return Statement { labels: rest.take(0), head: rest.take(2), operation, operands: rest };
            }
            (Kind::Mark(b'*'), Kind::Name(_)) if let Some(directive) = self.mras_command(rest) => {
                let operation = Some(Operation::Directive(directive));
                return Statement { labels: rest.take(0), head: rest.take(2), operation, operands: rest };
            }
            (Kind::Name(_), Kind::Mark(_) | Kind::Pair(..)) if self.is_update(rest) => {
                let operation = Some(Operation::Directive(Directive::Assign(Assignment::Update)));
                return Statement { labels: rest.take(1), head: rest.take(2), operation, operands: rest };
            }
            (Kind::Mark(b'+' | b'-' | b'/'), _)
                if self.names.rules.macros == MacroStyle::As && rest.at_margin() =>
            {
                rest.take(1);
            }
            (Kind::Mark(b'*'), _) if rest.at_margin() => {
                let nothing = rest.take(0);
                return Statement { labels: nothing, head: nothing, operation: None, operands: nothing };
            }
            (Kind::Name(name), _) if self.is_bare_label(name, rest) => drop(rest.take(1)),
            _ => {}
        }
        while let Some(length) = label_length(rest) {
            rest.take(length);
        }
        let labels = rest.since(line);
        // Some assemblers write `#include`.
        if rest.peek() == Kind::Mark(b'#') && rest.touches_next(0) {
            rest.take(1);
        }
        // AS's `!jmp` is the instruction, although a macro has its name.
        if let (Kind::Mark(b'!'), Kind::Name(name), MacroStyle::As) =
            (rest.peek(), rest.peek_at(1), self.names.rules.macros)
        {
            return Statement {
                labels,
                head: rest.take(2),
                operation: self.names[name].operation,
                operands: rest,
            };
        }
        let operation = match (rest.peek(), self.operation(rest.peek())) {
            _ if !labels.is_empty() && self.is_variable_assignment(rest) => {
                Some(Operation::Directive(Directive::Assign(Assignment::Variable)))
            }
            (Kind::Mark(b'=') | Kind::Pair(b':', b'='), _) => {
                Some(Operation::Directive(Directive::Assign(Assignment::Sign)))
            }
            (_, operation) => operation,
        };
        Statement { labels, head: rest.take(1), operation, operands: rest }
    }

    fn operation(&self, token: Kind) -> Option<Operation> {
        let Kind::Name(name) = token else { return None };
        self.macros.find(name, self.names).map(Operation::Macro).or(self.names[name].operation)
    }

    fn mras_command(&self, line: Line) -> Option<Directive> {
        let may_be_mras =
            line.at_margin() && self.names.instructions.syntax.other_dialects().contains(&Dialect::Mras);
        let directive = zmac::mras_command(line.text()).filter(|_| may_be_mras)?;
        Some(if self.names.lexer_rules.has_dotted_operators { directive } else { Directive::MrasCommand })
    }

    /// `name += 1` or `name++`.
    fn is_update(&self, line: Line) -> bool {
        self.names.rules.symbols.have_updates
            && self.operation(line.peek()).is_none()
            && match (line.peek_at(1), line.peek_at(2)) {
                (Kind::Mark(b':') | Kind::Pair(b':', _), _) => false,
                (first @ Kind::Mark(b'+' | b'-'), second) if first == second => line.peek_at(3) == Kind::End,
                (_, second) => second == Kind::Mark(b'='),
            }
    }

    /// The Z80's `set` has two operands, and the directive has one.
    fn is_variable_assignment(&self, mut line: Line) -> bool {
        matches!(self.operation(line.peek()), Some(Operation::Instruction(_)))
            && line.take(1).text().eq_ignore_ascii_case("set")
            && !line.take_operand().is_empty()
            && line.is_empty()
    }

    /// Whether the word that begins `line` is a label, although no colon follows it.
    fn is_bare_label(&self, word: Name, line: Line) -> bool {
        let next = line.peek_at(1);
        if label_length(line).is_some() {
            return false;
        }
        let next_operation = self.operation(next);
        let defines =
            matches!(next_operation, Some(Operation::Directive(directive)) if directive.names_its_label());
        if matches!(next, Kind::Mark(b'=') | Kind::Pair(b':', b'=')) || (defines && self.can_define(line)) {
            return true;
        }
        let Some(operation) = self.operation(line.peek()) else {
            return line.at_margin() || next_operation.is_some();
        };
        if !line.at_margin() {
            return false;
        }
        if self.names.lexer_rules.margin == Margin::EitherUnlessDotted
            && self.names.text(word).starts_with('.')
        {
            return false;
        }
        if self.names.lexer_rules.margin == Margin::Label {
            let ends_block = matches!(operation, Operation::Directive(directive) if directive.ends_block());
            let is_dotted = self.names.text(word).starts_with('.');
            return next_operation.is_some() || (next == Kind::End && (is_dotted || !ends_block));
        }
        let is_condition = matches!(operation, Operation::Directive(Directive::If(_)) | Operation::Macro(_));
        if self.names.lexer_rules.margin == Margin::LabelBeforeOperation
            && next_operation.is_some()
            && !is_condition
        {
            return true;
        }
        let stands_alone = match operation {
            Operation::Instruction(mnemonic) => self.names.instructions.stands_alone(mnemonic),
            Operation::Directive(directive) => directive.stands_alone(),
            Operation::Macro(_) => return false,
        };
        match (next_operation, line.peek_at(2)) {
            (None, _) => next == Kind::End && !stands_alone,
            (Some(Operation::Directive(Directive::Data(_) | Directive::Space(_))), third)
                if third != Kind::End =>
            {
                true
            }
            (Some(_), Kind::Name(_) | Kind::Number(_) | Kind::Quoted | Kind::Mark(b'(' | b'#')) => true,
            // `jp halt` is a jump, and `error ret` is a label.
            (Some(_), _) => {
                stands_alone || matches!(operation, Operation::Directive(d) if !d.takes_symbols())
            }
        }
    }

    /// Tells `neg equ 5` and `push macro` from `jmp set` and `dw macro+1`.
    fn can_define(&self, line: Line) -> bool {
        if self.names.lexer_rules.margin == Margin::EitherUnlessDotted && line.text().starts_with('.') {
            return false;
        }
        let is_common_word = matches!(
            self.operation(line.peek_at(1)),
            Some(Operation::Directive(Directive::Assign(Assignment::Least | Assignment::Greatest)))
        ) || self.names.rules.macros == MacroStyle::As;
        let is_condition =
            matches!(self.operation(line.peek()), Some(Operation::Directive(Directive::If(_))));
        if is_common_word && (is_condition || !line.at_margin()) {
            return self.operation(line.peek()).is_none();
        }
        self.operation(line.peek()).is_none()
            || line.at_margin()
            || !matches!(line.peek_at(2), Kind::End | Kind::Mark(b',' | b'+' | b'-'))
    }
}

/// How many tokens the label with a colon at the head of `line` has.
fn label_length(line: Line) -> Option<usize> {
    match (line.peek(), line.peek_at(1)) {
        (Kind::Name(_), Kind::Mark(b':') | Kind::Pair(b':', b':')) if !takes_colon_operand(line) => Some(2),
        (Kind::Mark(b':'), _) => Some(1),
        _ => None,
    }
}

/// Whether the colon after the first word begins an operand, as in `bne :+` and `lda ::name`.
fn takes_colon_operand(line: Line) -> bool {
    match (line.peek_at(1), line.peek_at(2)) {
        (Kind::Mark(b':'), Kind::Mark(b'+' | b'-')) => true,
        (Kind::Pair(b':', b':'), Kind::Name(_)) => !line.touches_next(0),
        _ => false,
    }
}
