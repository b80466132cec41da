//! What changes a line's tokens before it is parsed: `.define`, and ca65's functions on tokens and strings.
//!
//! Each step replaces one use with its text and lexes the line again. Definitions go first, then functions
//! from the right, so a function's arguments are always plain by the time it runs.

use std::ops::Range;
use std::rc::Rc;

use super::Preprocessor;
use super::Test;
use super::arguments::token_arguments;
use super::frames::FrameKind;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenFunction {
    Blank,
    Count,
    Match {
        exactly: bool,
    },
    Left,
    Middle,
    Right,
    Concatenate,
    Format,
    Quote,
    Identifier,
    Length,
    Character,
    IsConstant,
    IsMacro,
    Least,
    Greatest,
    ArgumentCount,
    IsMnemonic,
    AddressSize,
    /// One of AS's, in `strings`.
    BuiltIn,
}

impl TokenFunction {
    pub fn named(word: &str, style: MacroStyle) -> Option<TokenFunction> {
        match style {
            MacroStyle::Ca65 => {}
            MacroStyle::As => {
                return super::strings::FUNCTIONS.contains(&word).then_some(TokenFunction::BuiltIn);
            }
            _ => return None,
        }
        Some(match word {
            ".blank" => TokenFunction::Blank,
            ".tcount" => TokenFunction::Count,
            ".match" => TokenFunction::Match { exactly: false },
            ".xmatch" => TokenFunction::Match { exactly: true },
            ".left" => TokenFunction::Left,
            ".mid" => TokenFunction::Middle,
            ".right" => TokenFunction::Right,
            ".concat" => TokenFunction::Concatenate,
            ".sprintf" => TokenFunction::Format,
            ".string" => TokenFunction::Quote,
            ".ident" => TokenFunction::Identifier,
            ".strlen" => TokenFunction::Length,
            ".strat" => TokenFunction::Character,
            ".const" => TokenFunction::IsConstant,
            ".definedmacro" => TokenFunction::IsMacro,
            ".ismnem" | ".ismnemonic" => TokenFunction::IsMnemonic,
            ".addrsize" => TokenFunction::AddressSize,
            ".min" => TokenFunction::Least,
            ".max" => TokenFunction::Greatest,
            ".paramcount" => TokenFunction::ArgumentCount,
            _ => return None,
        })
    }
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
        let text = self.lex_expansion(
            eval,
            if is_expression { format!("[{text}]") } else { text.to_owned() },
            &[line.origin()],
            line.origin(),
        )?;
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
        let text = self.lex_expansion(
            eval,
            format!("+({})", line.take_rest().text()),
            &[line.origin()],
            line.origin(),
        )?;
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
        let text =
            self.lex_expansion(eval, operand.text().to_owned(), &[operand.origin()], operand.origin())?;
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
        self.lex_expansion(eval, list.join(","), &[line.origin()], line.origin())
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
            rewritten = Some(self.lex_expansion(eval, text, &[line.origin()], line.origin())?);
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
            _ => self.call(eval, function, call.part(1..close))?,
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

    fn call(&mut self, eval: &mut Evaluator, function: TokenFunction, mut line: Line) -> Result<String> {
        let truth = |holds: bool| u8::from(holds).to_string();
        let line = &mut line;
        let text = match function {
            TokenFunction::Blank => truth(without_braces(line.take_rest()).is_empty()),
            TokenFunction::Count => without_braces(line.take_rest()).tokens.len().to_string(),
            TokenFunction::Match { exactly } => {
                let first = without_braces(line.take_operand());
                line.expect(b',')?;
                truth(self.tokens_match(eval, first, without_braces(line.take_rest()), exactly))
            }
            TokenFunction::Left | TokenFunction::Middle | TokenFunction::Right => {
                let skipped =
                    if function == TokenFunction::Middle { self.count_argument(eval, line)? } else { 0 };
                let count = self.count_argument(eval, line)?;
                let mut tokens = without_braces(line.take_rest());
                tokens.take(if function == TokenFunction::Right {
                    tokens.tokens.len().saturating_sub(count)
                } else {
                    skipped
                });
                tokens.take(count).text().to_owned()
            }
            TokenFunction::Concatenate => {
                let mut joined = string_argument(line)?;
                while line.eat(b',') {
                    joined += &string_argument(line)?;
                }
                format!("\"{joined}\"")
            }
            TokenFunction::Format => format!("\"{}\"", self.format(eval, line)?),
            TokenFunction::Quote if matches!(line.peek(), Kind::Name(_)) => {
                format!("\"{}\"", line.take_rest().text())
            }
            TokenFunction::Quote => format!("\"{}\"", eval.constant(line)?.unwrap_or(0)),
            TokenFunction::Identifier => string_argument(line)?,
            TokenFunction::Length => eval.names.raw_bytes.restore(&string_argument(line)?).len().to_string(),
            TokenFunction::Character => {
                let string = eval.names.raw_bytes.restore(&string_argument(line)?).into_owned();
                line.expect(b',')?;
                let index = eval.bounded(line, "an index", 0, string.len() as i64 - 1)?;
                let byte = string.get(index as usize).copied().unwrap_or(0);
                eval.characters.translate(byte).unwrap_or(byte).to_string()
            }
            TokenFunction::IsConstant => truth(self.is_constant(eval, line)?),
            TokenFunction::IsMacro => truth(self.macros.find(line.name()?, &eval.names).is_some()),
            TokenFunction::Least | TokenFunction::Greatest => {
                let first = eval.constant(line)?.unwrap_or(0);
                line.expect(b',')?;
                let second = eval.constant(line)?.unwrap_or(0);
                format!(
                    "[{}]",
                    if function == TokenFunction::Least { first.min(second) } else { first.max(second) }
                )
            }
            TokenFunction::IsMnemonic => {
                truth(matches!(eval.names[line.name()?].operation, Some(Operation::Instruction(_))))
            }
            TokenFunction::AddressSize => {
                let (id, value) = (eval.reference(&mut { *line })?, eval.expression(line)?);
                let is_small = value.as_constant().is_some_and(|number| (0..256).contains(&number))
                    && !value.is_absolute;
                if is_small || eval.symbols[id].zero_page { "1" } else { "2" }.to_owned()
            }
            TokenFunction::ArgumentCount | TokenFunction::BuiltIn => unreachable!("the caller sees to these"),
        };
        if line.is_empty() { Ok(text) } else { Err(line.expected("`)`")) }
    }

    /// Whether the tokens are alike in kind or, with `exactly`, in value too.
    fn tokens_match(&self, eval: &mut Evaluator, first: Line, second: Line, exactly: bool) -> bool {
        let same = |(a, b): (&Token, &Token)| {
            let (a_text, b_text) = (first.text_of(a), second.text_of(b));
            match (a.kind, b.kind) {
                (Kind::Name(a), Kind::Name(b)) => match (eval.names[a].register, eval.names[b].register) {
                    (None, None) if a_text.starts_with('.') || b_text.starts_with('.') => {
                        a_text.eq_ignore_ascii_case(b_text)
                    }
                    (None, None) => !exactly || a == b,
                    (a, b) => a == b,
                },
                (Kind::Number(a), Kind::Number(b)) => !exactly || a == b,
                (Kind::Quoted, Kind::Quoted) => a_text[..1] == b_text[..1] && (!exactly || a_text == b_text),
                (a, b) => a == b,
            }
        };
        first.tokens.len() == second.tokens.len() && first.tokens.iter().zip(second.tokens).all(same)
    }

    fn count_argument(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<usize> {
        let count = eval.constant(line)?.unwrap_or(0);
        line.expect(b',')?;
        Ok(count.max(0) as usize)
    }

    /// `.sprintf`, with `%s`, `%c`, `%d`, `%u`, `%x`, `%X` and `%%`, and a width that may begin with 0.
    fn format(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<String> {
        let place = *line;
        let template = string_argument(line)?;
        let (mut text, mut rest) = (String::new(), template.as_str());
        while let Some((plain, specification)) = rest.split_once('%') {
            let (width, tail) =
                specification.split_at(specification.bytes().take_while(u8::is_ascii_digit).count());
            let mut tail = tail.chars();
            let style = tail.next().filter(|style| "%scdiuxX".contains(*style));
            let style = style.ok_or_else(|| place.error("this format has a `%` that is not understood"))?;
            if style != '%' {
                line.expect(b',')?;
            }
            let piece = match style {
                '%' => "%".to_owned(),
                's' => string_argument(line)?,
                'c' => char::from(eval.bounded(line, "a character code", 32, 126)? as u8).to_string(),
                'x' => format!("{:x}", eval.constant(line)?.unwrap_or(0)),
                'X' => format!("{:X}", eval.constant(line)?.unwrap_or(0)),
                _ => eval.constant(line)?.unwrap_or(0).to_string(),
            };
            let missing = usize::from(width.parse::<u8>().unwrap_or(0)).saturating_sub(piece.len());
            text.extend([plain, &(if width.starts_with('0') { "0" } else { " " }).repeat(missing), &piece]);
            rest = tail.as_str();
        }
        Ok(text + rest)
    }
}

fn without_braces(line: Line) -> Line {
    let is_enclosed =
        line.peek() == Kind::Mark(b'{') && line.closing_bracket(0) == Some(line.tokens.len() - 1);
    if is_enclosed { line.part(1..line.tokens.len() - 1) } else { line }
}

fn string_argument(line: &mut Line) -> Result<String> {
    if line.peek() != Kind::Quoted {
        return Err(line.expected("a string"));
    }
    let quoted = line.take(1).text();
    Ok(quoted[1..quoted.len() - 1].to_owned())
}
