//! ca65's functions on tokens and strings. Each gives the text that replaces its call.

use super::Preprocessor;
use crate::Result;
use crate::dialects::MacroStyle;
use crate::evaluator::Evaluator;
use crate::syntax::{Kind, Line, Token};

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
    pub(super) fn call_function(
        &mut self,
        eval: &mut Evaluator,
        function: TokenFunction,
        mut line: Line,
    ) -> Result<String> {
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
            TokenFunction::IsMnemonic => truth(eval.names[line.name()?].is_instruction()),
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
    line.inside(b'{').unwrap_or(line)
}

fn string_argument(line: &mut Line) -> Result<String> {
    if line.peek() != Kind::Quoted {
        return Err(line.expected("a string"));
    }
    // With `missing_char_term` there may be no closing quote.
    let (quote, rest) = line.take(1).text().split_at(1);
    Ok(rest.strip_suffix(quote).unwrap_or(rest).to_owned())
}
