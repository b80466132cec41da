//! What changes a line's tokens before it is parsed: `.define` and its kin, and calls of functions on text.
//!
//! Each step replaces one use with its text and lexes the line again. Definitions go first, then functions
//! from the right, so a function's arguments are always plain by the time it runs.

use std::ops::Range;
use std::rc::Rc;

use super::arguments::token_arguments;
use super::frames::FrameKind;
use super::{Preprocessor, Test, TokenFunction};
use crate::dialects::MacroStyle;
use crate::directives::Directive;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Kind, Line, Name, Names, Operation, Text, Token};
use crate::{Result, limits};

/// What `.define` or dasm's `eqm` gives a name.
pub struct Replacement {
    parameters: Vec<Name>,
    text: Rc<Text>,
    /// Whether it is a `function` of AS's, whose arguments are values in brackets.
    is_function: bool,
}

impl Preprocessor<'_, '_> {
    /// `.define name text`, `.define name(a,b) text`, or `name eqm expression`.
    pub fn define_replacement(
        &mut self,
        eval: &mut Evaluator,
        statement: &Statement,
        line: &mut Line,
    ) -> Result<()> {
        let is_expression = !statement.labels.is_empty();
        let name = if is_expression { statement.subject()? } else { line.name()? };
        let mut parameters = Vec::new();
        if !is_expression && matches!(line.peek_at(1), Kind::Name(_)) && line.eat(b'(') {
            parameters.push(line.name()?);
            while line.eat(b',') {
                parameters.push(line.name()?);
            }
            line.expect(b')')?;
        }
        let text = line.take_rest().text();
        let text =
            self.lex_like(eval, if is_expression { format!("[{text}]") } else { text.to_owned() }, *line)?;
        self.replacements.insert(name, Rc::new(Replacement { parameters, text, is_function: false }));
        Ok(())
    }

    /// AS's `name function a,b,expression`.
    pub fn define_function(
        &mut self,
        eval: &mut Evaluator,
        statement: &Statement,
        line: &mut Line,
    ) -> Result<()> {
        let mut parameters = Vec::new();
        while line.peek_at(1) == Kind::Mark(b',') {
            parameters.push(line.name()?);
            line.take(1);
        }
        // The sign keeps the brackets from meaning memory.
        let text = format!("+({})", line.take_rest().text());
        let text = self.lex_like(eval, text, *line)?;
        self.replacements
            .insert(statement.subject()?, Rc::new(Replacement { parameters, text, is_function: true }));
        Ok(())
    }

    /// Lets the name that a statement defines stand for its operand, if that is a register or, in AS, a string.
    /// Tells whether that is all that the statement does.
    pub fn define_alias(&mut self, eval: &mut Evaluator, statement: &Statement) -> Result<bool> {
        let Ok(name) = statement.subject() else { return Ok(false) };
        let operand = statement.operands;
        let is_register = matches!(operand.peek(), Kind::Name(word) if word != name && eval.names[word].register.is_some() && !eval.symbol_exists(word));
        let is_string = self.rules.macros == MacroStyle::As && operand.text().starts_with('"');
        if operand.tokens.len() != 1 || !(is_register || is_string) {
            if self.replacements.get(&name).is_some_and(|replacement| !replacement.is_function) {
                self.replacements.remove(&name);
            }
            return Ok(false);
        }
        let text = self.lex_like(eval, operand.text().to_owned(), operand)?;
        self.replacements
            .insert(name, Rc::new(Replacement { parameters: Vec::new(), text, is_function: false }));
        Ok(is_register)
    }

    /// The data list that dasm's `dv name a,b` stands for: the `eqm` of that name, with each value as `..`.
    pub fn mapped_list(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<Rc<Text>> {
        // The name has been replaced by its formula, in brackets.
        let close = line.closing_bracket(0).filter(|_| line.peek() == Kind::Mark(b'['));
        let (formula, mut list) = (
            line.take(close.ok_or_else(|| line.expected("a name that `eqm` has defined"))? + 1).text(),
            Vec::new(),
        );
        while !line.is_empty() {
            list.push(formula.replace("..", &format!("[{}]", line.take_operand().text())));
            line.take(1);
            self.budget.spend(formula.len(), line.origin())?;
        }
        self.lex_like(eval, list.join(","), *line)
    }

    /// The line after all replacements, or `None` if there are none to make.
    #[inline]
    pub fn rewrite(&mut self, eval: &mut Evaluator, line: Line) -> Result<Option<Rc<Text>>> {
        let has_functions = matches!(self.rules.macros, MacroStyle::Ca65 | MacroStyle::As);
        if self.replacements.is_empty()
            && !has_functions
            && !(line.at_margin() && self.dynamic_name(&eval.names, line).is_some())
        {
            return Ok(None);
        }
        self.replace_all(eval, line)
    }

    fn replace_all(&mut self, eval: &mut Evaluator, line: Line) -> Result<Option<Rc<Text>>> {
        let mut rewritten: Option<Rc<Text>> = None;
        for _ in 0..limits::REPLACEMENTS {
            let current = rewritten.as_ref().map_or(line, |text| text.line(0));
            let Some((range, text)) = self.next_replacement(eval, current)? else { return Ok(rewritten) };
            self.budget.spend(current.tokens.len(), line.origin())?;
            let (before, after) =
                (current.part(0..range.start), current.part(range.end..current.tokens.len()));
            let indent = if current.at_margin() { "" } else { " " };
            let pieces = [before.text(), &text, after.text()].into_iter().filter(|piece| !piece.is_empty());
            let text = format!("{indent}{}", pieces.collect::<Vec<_>>().join(" "));
            rewritten = Some(self.lex_like(eval, text, line)?);
        }
        Err(self.budget.exceed(line.origin(), format!("{} replacements in one line", limits::REPLACEMENTS)))
    }

    /// Where dasm's `name,value` begins: as a label, or as what `=`, `equ` or `set` gives one.
    fn dynamic_name(&self, names: &Names, line: Line) -> Option<usize> {
        let is_dynamic =
            |at: usize| line.peek_at(at + 1) == Kind::Mark(b',') && matches!(line.peek_at(at), Kind::Name(_));
        let assigns = || match line.peek_at(1) {
            Kind::Name(word) => matches!(names[word].directive(), Some(Directive::Assign(_))),
            other => other == Kind::Mark(b'='),
        };
        match self.rules.macros {
            MacroStyle::Dasm if is_dynamic(0) && line.at_margin() => Some(0),
            MacroStyle::Dasm if is_dynamic(2) && line.at_margin() && assigns() => Some(2),
            _ => None,
        }
    }

    /// The tokens to replace next, and their replacement.
    fn next_replacement(
        &mut self,
        eval: &mut Evaluator,
        line: Line,
    ) -> Result<Option<(Range<usize>, String)>> {
        if let Some(start) = self.dynamic_name(&eval.names, line) {
            return super::strings::join_name(eval, line, start).map(Some);
        }
        let (mut definition, mut function) = (None, None);
        for (position, token) in line.tokens.iter().enumerate() {
            let Kind::Name(name) = token.kind else { continue };
            let word = &eval.names[name];
            if matches!(word.operation, Some(Operation::Directive(Directive::Define | Directive::Undefine))) {
                return Ok(None);
            }
            // Where a replacement stands for a symbol, that may be defined again or asked for.
            let stands_for_symbols = self.rules.symbols.alias_registers;
            match word.directive() {
                Some(Directive::Function | Directive::If(Test::Defined(_) | Test::Used(_)))
                    if stands_for_symbols && position <= 2 =>
                {
                    return Ok(None);
                }
                Some(Directive::Assign(_)) if stands_for_symbols && position <= 2 => {
                    drop(definition.take_if(|(at, _)| *at == 0))
                }
                _ if stands_for_symbols
                    && position == 0
                    && matches!(line.peek_at(1), Kind::Mark(b'=') | Kind::Pair(b':', b'=')) =>
                {
                    continue;
                }
                _ => {}
            }
            let is_called = line.peek_at(position + 1) == Kind::Mark(b'(');
            definition = definition.or_else(|| {
                Some((
                    position,
                    self.replacements.get(&name).filter(|it| is_called || !it.is_function)?.clone(),
                ))
            });
            function = word
                .function
                .filter(|&it| is_called || it != TokenFunction::BuiltIn)
                .map(|function| (position, function))
                .or(function);
        }
        if let Some((position, replacement)) = definition {
            return self.apply(&replacement, line, position).map(Some);
        }
        if self.rules.macros == MacroStyle::As
            && let Some(step) = self.next_string_step(eval, line)?
        {
            return Ok(Some(step));
        }
        let Some((position, function)) = function else { return Ok(None) };
        let mut call = line.part(position..line.tokens.len());
        let head = call.take(1);
        if function == TokenFunction::ArgumentCount {
            let count = self.frames.iter().rev().find_map(|frame| match frame.kind {
                FrameKind::Macro { arguments, .. } => Some(arguments),
                _ => None,
            });
            return Ok(Some((position..position + 1, count.unwrap_or(0).to_string())));
        }
        let close = (call.peek() == Kind::Mark(b'(')).then(|| call.closing_bracket(0)).flatten();
        let close =
            close.ok_or_else(|| head.error(format!("`{}` needs its arguments in brackets", head.text())))?;
        let text = match function {
            TokenFunction::BuiltIn => super::strings::call(eval, head, call.part(1..close))?,
            _ => self.call_function(eval, function, call.part(1..close))?,
        };
        Ok(Some((position..position + close + 2, text)))
    }

    /// As in ca65, the last argument runs to a comma or the end of the line, and brackets mean nothing.
    fn apply(
        &mut self,
        replacement: &Replacement,
        line: Line,
        position: usize,
    ) -> Result<(Range<usize>, String)> {
        let mut rest = line.part(position + 1..line.tokens.len());
        let mut given = Vec::new();
        let is_function = replacement.is_function && rest.eat(b'(');
        for index in 0..replacement.parameters.len() {
            if index > 0 {
                rest.expect(b',')?;
            }
            let is_comma = |token: &Token| token.kind == Kind::Mark(b',');
            let argument = match rest.peek() {
                _ if is_function => {
                    let mut depth = 0;
                    let ends = |token: &Token| {
                        depth += i32::from(token.kind == Kind::Mark(b'('))
                            - i32::from(token.kind == Kind::Mark(b')'));
                        depth < 0 || (depth == 0 && is_comma(token))
                    };
                    given.push(rest.take(rest.tokens.iter().position(ends).unwrap_or(usize::MAX)).text());
                    continue;
                }
                Kind::Mark(b'{') => rest.take_operand(),
                _ => rest.take(rest.tokens.iter().position(is_comma).unwrap_or(usize::MAX)),
            };
            given.extend(token_arguments(argument, MacroStyle::Ca65).first().copied().or(Some("")));
        }
        if is_function {
            rest.expect(b')')?;
        }
        let body = replacement.text.line(0);
        self.budget.spend(body.tokens.len() * (1 + given.len() + line.text().len()), line.origin())?;
        let mut text = String::new();
        for (index, token) in body.tokens.iter().enumerate() {
            let parameter = replacement.parameters.iter().position(|&name| token.kind == Kind::Name(name));
            match parameter.map(|parameter| given[parameter]) {
                Some(value) if is_function && !value.starts_with('"') => text.extend(["(", value, ")"]),
                argument => text += argument.unwrap_or(body.text_of(token)),
            }
            text += if body.touches_next(index) { "" } else { " " };
        }
        Ok((position..line.tokens.len() - rest.tokens.len(), text))
    }
}
