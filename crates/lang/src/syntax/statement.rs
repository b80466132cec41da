//! Blocks, statements, and the expressions that end in a block.

use nom::Parser;
use nom::combinator::{cut, opt};
use ply8_source::Diagnostic;

use super::expr::{expression, head, pattern};
use super::input::{Input, Parsed, after, label, name, nested, node, separator, token};
use super::item::{begins_item, ty};
use super::tree::Kind;

pub fn block(start: Input) -> Parsed {
    nested(start, block_contents)
}

/// A block that is never closed ends where the next item begins.
fn block_contents(start: Input) -> Parsed {
    let (mut input, ()) = token("{")(start)?;
    while !input.at("}") {
        if input.at_end() || begins_item(input) || input.has_given_up() {
            let error = Diagnostic::error("this block is never closed")
                .label(input.peek().span, "expected `}` by here")
                .label(start.peek().span, "it opens here");
            input.report(if input.at_end() { error } else { error.note("items stand outside functions") });
            return input.finish(start, Kind::Block);
        }
        input = match statement(input) {
            Ok((rest, ())) => rest,
            Err(fault) => next_statement(input, input.recover(fault).position).finish_error(input),
        };
    }
    input.advance().finish(start, Kind::Block)
}

/// Skips the statement that begins here and has a fault at the position `fault`.
fn next_statement(mut input: Input, fault: usize) -> Input {
    let mut open_braces = 0;
    let mut open_brackets = 0;
    while !input.at_end() && !begins_item(input) {
        let (text, past_fault) = (input.peek().text, input.position >= fault);
        match text {
            "}" if open_braces == 0 => break,
            "{" => open_braces += 1,
            "}" => open_braces -= 1,
            "[" => open_brackets += 1,
            "]" => open_brackets -= 1,
            _ => {}
        }
        input = input.advance();
        let ends = match text {
            ";" => open_brackets <= 0 || !input.advance().at("]"),
            "}" => !matches!(input.peek().text, "else" | "," | ")" | "]"),
            _ => false,
        };
        if ends && past_fault && open_braces == 0 {
            break;
        }
    }
    input
}

fn statement(start: Input) -> Parsed {
    let (input, ()) = match start.peek().text {
        ";" => (start, ()),
        "let" | "var" | "const" => (name, after(":", ty), after("=", expression))
            .parse(start.advance())?
            .0
            .finish(start, Kind::Let)?,
        _ if begins_compound(start) => return compound(start),
        _ => match expression(start)? {
            (input, ()) if input.at("}") => return Ok((input, ())),
            parsed => parsed,
        },
    };
    token(";")(input)
}

pub fn begins_compound(input: Input) -> bool {
    matches!(input.peek().text, "{" | "if" | "match" | "loop" | "while" | "for")
        || input.peek().kind == Kind::Label
}

/// An expression that ends in a block, and so needs no `;` as a statement.
pub fn compound(start: Input) -> Parsed {
    let contents = |input| match start.peek().text {
        "{" => block_contents(input),
        "if" => node(Kind::If, (token("if"), head, block, after("else", alternative))).parse(input),
        "match" => node(Kind::Match, (token("match"), head, arms)).parse(input),
        _ => node(Kind::Loop, (opt((label, cut(token(":")))), loop_head, block)).parse(input),
    };
    nested(start, |input| cut(contents).parse(input))
}

fn alternative(input: Input) -> Parsed {
    if input.at("if") { compound(input) } else { block(input) }
}

fn loop_head(input: Input) -> Parsed {
    let rest = input.advance();
    match input.peek().text {
        "{" => Ok((input, ())),
        "loop" => Ok((rest, ())),
        "while" => head(rest),
        "for" => (name, after(":", ty), token("in"), head).map(drop).parse(rest),
        _ => input.expected("a loop or a block"),
    }
}

fn arms(start: Input) -> Parsed {
    let (mut input, ()) = token("{")(start)?;
    while !input.at("}") {
        (input, ()) = arm(input)?;
    }
    input.advance().finish(start, Kind::Arms)
}

fn arm(start: Input) -> Parsed {
    let guard = node(Kind::Guard, (token("if"), cut(expression)));
    let (input, _) = (patterns, opt(guard), token("=>")).parse(start)?;
    if begins_compound(input) {
        let (input, ()) = compound(input)?.0.finish(start, Kind::Arm)?;
        return opt(token(",")).map(drop).parse(input);
    }
    separator(expression(input)?.0.finish(start, Kind::Arm)?.0, "}")
}

fn patterns(start: Input) -> Parsed {
    let (mut input, _) = (opt(token("|")), pattern).parse(start)?;
    while let (rest, Some(())) = after("|", pattern).parse(input)? {
        input = rest;
    }
    input.finish(start, Kind::Patterns)
}
