//! AS computes with strings, and dasm with names. That is done on the text of a line, so that expressions see only numbers.

use std::ops::Range;

use super::Preprocessor;
use crate::Result;
use crate::evaluator::Evaluator;
use crate::syntax::{Kind, Line};

pub const FUNCTIONS: [&str; 16] = [
    "strlen",
    "substr",
    "strstr",
    "charfromstr",
    "upstring",
    "lowstring",
    "val",
    "toupper",
    "tolower",
    "abs",
    "sgn",
    "bitcnt",
    "firstbit",
    "lastbit",
    "bitpos",
    "defined",
];

impl Preprocessor<'_, '_> {
    /// The first `"\{value}"`, `"a"+"b"`, comparison of strings or `name{"part"}`, and its replacement.
    pub(super) fn next_string_step(
        &mut self,
        eval: &mut Evaluator,
        line: Line,
    ) -> Result<Option<(Range<usize>, String)>> {
        let string = |at: usize| {
            Some(line.tokens.get(at)?)
                .filter(|token| token.kind == Kind::Quoted)
                .map(|token| line.text_of(token))
                .filter(|text| text.starts_with('"'))
        };
        for (at, text) in (0..line.tokens.len()).filter_map(|at| Some((at, string(at)?))) {
            if let Some((before, (formula, after))) =
                text.split_once(r"\{").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
            {
                let formula = self.lex_like(eval, format!(" {formula}"), line)?;
                return Ok(Some((
                    at..at + 1,
                    format!("{before}{}{after}", self.shown(eval, formula.line(0))?),
                )));
            }
        }
        for is_comparing in [false, true] {
            for (at, first) in (0..line.tokens.len()).filter_map(|at| Some((at, string(at)?))) {
                let Some(second) = string(at + 2) else { continue };
                let order = eval.names.string_bytes(first).cmp(&eval.names.string_bytes(second));
                let holds = match line.part(at + 1..at + 2).text() {
                    "+" => return Ok(Some((at..at + 3, [&first[..first.len() - 1], &second[1..]].concat()))),
                    _ if !is_comparing
                        || line.peek_at(at + 3) == Kind::Mark(b'+')
                        || at > 0 && line.peek_at(at - 1) == Kind::Mark(b'+') =>
                    {
                        continue;
                    }
                    "=" | "==" => order.is_eq(),
                    "<>" | "!=" => order.is_ne(),
                    "<" => order.is_lt(),
                    "<=" => order.is_le(),
                    ">" => order.is_gt(),
                    ">=" => order.is_ge(),
                    _ => continue,
                };
                return Ok(Some((at..at + 3, u8::from(holds).to_string())));
            }
        }
        let is_in_braces = |&at: &usize| {
            line.peek_at(at - 1) == Kind::Mark(b'{') && line.peek_at(at + 1) == Kind::Mark(b'}')
        };
        let Some((at, part)) =
            (1..line.tokens.len()).filter(is_in_braces).find_map(|at| Some((at, string(at)?)))
        else {
            return Ok(None);
        };
        let is_word =
            |at: usize| matches!(line.peek_at(at), Kind::Name(_) | Kind::Number(_) | Kind::BadNumber);
        let start = at - 1 - usize::from(at > 1 && is_word(at - 2) && line.touches_next(at - 2));
        let end = at + 2 + usize::from(is_word(at + 2) && line.touches_next(at + 1));
        let pieces = [line.part(start..at - 1).text(), part.trim_matches('"'), line.part(at + 2..end).text()];
        Ok(Some((start..end, pieces.concat())))
    }

    /// A value as it appears inside a string: a number is hexadecimal.
    fn shown(&mut self, eval: &mut Evaluator, formula: Line) -> Result<String> {
        if formula.text().contains(r"\{") {
            return Err(formula.error("a value in a string cannot hold another such string"));
        }
        let rewritten = self.rewrite(eval, formula)?;
        let mut formula = rewritten.as_ref().map_or(formula, |text| text.line(0));
        if formula.tokens.len() == 1 && formula.peek() == Kind::Quoted {
            return Ok(formula.text().trim_matches('"').to_owned());
        }
        let number = eval.constant(&mut formula)?.unwrap_or(0);
        formula.expect_end().map(|()| format!("{number:X}"))
    }
}

/// The text that stands for a call of one of [`FUNCTIONS`].
pub fn call(eval: &mut Evaluator, name: Line, mut line: Line) -> Result<String> {
    let line = &mut line;
    let number = |eval: &mut Evaluator, line: &mut Line| {
        let number = eval.constant(line)?.unwrap_or(0);
        line.eat(b',');
        Ok(number)
    };
    let string = |eval: &Evaluator, line: &mut Line| {
        let token =
            if line.peek() == Kind::Quoted { line.take(1) } else { return Err(line.expected("a string")) };
        line.eat(b',');
        Ok(eval.names.string_bytes(token.text()))
    };
    let quoted = |bytes: &[u8]| format!("\"{}\"", bytes.escape_ascii());
    let text = match name.text().to_ascii_lowercase().as_str() {
        "upstring" => quoted(&string(eval, line)?.to_ascii_uppercase()),
        "lowstring" => quoted(&string(eval, line)?.to_ascii_lowercase()),
        "val" => format!("+({})", String::from_utf8_lossy(&string(eval, line)?)),
        "substr" => {
            let (text, start, count) = (string(eval, line)?, number(eval, line)?, number(eval, line)?);
            let rest = text.get(start.max(0) as usize..).unwrap_or_default();
            quoted(rest.get(..count as usize).filter(|_| count > 0).unwrap_or(rest))
        }
        other => {
            let value = match other {
                "defined" => eval.is_defined(line)?.into(),
                "strlen" => string(eval, line)?.len() as i64,
                "strstr" => {
                    let (text, part) = (string(eval, line)?, string(eval, line)?);
                    (0..=text.len()).find(|&at| text[at..].starts_with(&part)).map_or(-1, |at| at as i64)
                }
                "charfromstr" => {
                    string(eval, line)?.get(number(eval, line)? as usize).map_or(-1, |&byte| byte.into())
                }
                "toupper" => (number(eval, line)? as u8).to_ascii_uppercase().into(),
                "tolower" => (number(eval, line)? as u8).to_ascii_lowercase().into(),
                "abs" => number(eval, line)?.saturating_abs(),
                "sgn" => number(eval, line)?.signum(),
                "bitcnt" => number(eval, line)?.count_ones().into(),
                "firstbit" => Some(number(eval, line)?)
                    .filter(|&bits| bits != 0)
                    .map_or(-1, |bits| bits.trailing_zeros().into()),
                _ => (number(eval, line)? as u64).checked_ilog2().map_or(-1, i64::from),
            };
            format!("+({value})")
        }
    };
    if line.is_empty() { Ok(text) } else { Err(line.expected("`)`")) }
}

/// The name that dasm's `name,1+1,"x"` at `start` stands for, and its tokens. It ends at a blank or a colon.
pub fn join_name(eval: &mut Evaluator, line: Line, start: usize) -> Result<(Range<usize>, String)> {
    let goes_on =
        |&at: &usize| line.touches_next(at) && !matches!(line.peek_at(at + 1), Kind::Mark(b':' | b'='));
    let end = start + 1 + (start..).take_while(goes_on).count();
    let mut parts = line.part(start..end);
    let mut name = parts.take(1).text().to_owned();
    while parts.eat(b',') {
        let part = parts.take_operand();
        match eval.string_operand(part) {
            Some(text) => name += &String::from_utf8_lossy(&text),
            None => name += &eval.whole_expression(part)?.number.to_string(),
        }
    }
    if end == start + 1 {
        Err(line.part(start + 1..start + 2).expected("an instruction"))
    } else {
        Ok((start..end, name))
    }
}
