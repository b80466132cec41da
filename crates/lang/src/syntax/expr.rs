//! Expressions, by precedence climbing.

use nom::Parser;
use nom::combinator::{cut, opt};
use ply8_source::Diagnostic;

use super::ast::Operator;
use super::input::{Input, Parsed, after, label, list, list_until, name, nested, node, separator, token};
use super::item::ty;
use super::statement::{begins_compound, compound};
use super::tree::Kind;

pub fn whole_expression(input: Input) {
    let end =
        |(rest, ())| if Input::at_end(rest) { Ok((rest, ())) } else { rest.expected("the end of the value") };
    if let Err(fault) = expression(input).and_then(end) {
        input.recover(fault);
    }
}

pub fn expression(input: Input) -> Parsed {
    nested(input, |input| assignment(input.allowing_structs(true)))
}

/// An expression that a block follows.
pub fn head(input: Input) -> Parsed {
    nested(input, |input| assignment(input.allowing_structs(false)))
}

/// An expression without `|` or anything looser, or a range of two.
pub fn pattern(input: Input) -> Parsed {
    nested(input, |input| range(input, true))
}

fn assignment(start: Input) -> Parsed {
    let (input, ()) = range(start, false)?;
    let operator = input.peek().text.strip_suffix('=');
    if !operator.is_some_and(|symbol| symbol.is_empty() || Operator::from_symbol(symbol).is_some()) {
        return Ok((input, ()));
    }
    nested(input.advance(), |input| cut(assignment).parse(input))?.0.finish(start, Kind::Assign)
}

fn range(start: Input, is_pattern: bool) -> Parsed {
    let precedence = if is_pattern { Operator::BitOr.precedence() + 1 } else { 0 };
    let at_dots = |input: Input| input.at("..") || input.at("..=");
    let bound = |input| binary(input, precedence);
    let input = if at_dots(start) { start } else { bound(start)?.0 };
    if !at_dots(input) {
        return Ok((input, ()));
    }
    let rest = input.advance();
    let has_end = input.at("..=") || begins_value(rest) && !(is_pattern && rest.at("if"));
    if has_end { cut(bound).parse(rest)?.0 } else { rest }.finish(start, Kind::Range)
}

/// Whether an optional operand is there.
fn begins_value(input: Input) -> bool {
    let closes = matches!(input.peek().text, "" | ";" | "," | ")" | "]" | "}" | "=>" | "|");
    !closes && (input.structs_allowed || !input.at("{"))
}

/// An expression whose operators bind at least as tightly as `precedence`.
fn binary(start: Input, precedence: u8) -> Parsed {
    let (mut input, ()) = cast(start)?;
    let mut compared = false;
    while let Some(operator) = Operator::from_symbol(input.peek().text)
        && operator.precedence() >= precedence
    {
        let compares = operator.precedence() == Operator::COMPARISON;
        if compares && compared {
            let error = Diagnostic::error("comparisons do not chain").at(input.peek().span);
            return input.fail(error.help("join them with `&&`, or add parentheses"));
        }
        compared = compares;
        let tighter = |input| binary(input, operator.precedence() + 1);
        let (rest, ()) = nested(input.advance().grow()?.0, |input| cut(tighter).parse(input))?;
        (input, ()) = rest.finish(start, Kind::Binary)?;
    }
    Ok((input, ()))
}

fn cast(start: Input) -> Parsed {
    let (mut input, ()) = unary(start)?;
    while let (rest, Some(())) = after("as", ty).parse(input)? {
        (input, ()) = rest.grow()?.0.finish(start, Kind::Cast)?;
    }
    Ok((input, ()))
}

fn unary(start: Input) -> Parsed {
    let rest = start.advance();
    let rest = match start.peek().text {
        "&" if rest.at("mut") => rest.advance(),
        "-" | "!" | "*" | "&" => rest,
        _ => return postfix(start),
    };
    nested(rest, |input| cut(unary).parse(input))?.0.finish(start, Kind::Prefix)
}

fn postfix(start: Input) -> Parsed {
    let (mut input, ()) = primary(start)?;
    loop {
        let (rest, kind) = match input.peek().text {
            "[" => cut((expression, token("]"))).map(|_| Kind::Index).parse(input.advance())?,
            "." => (cut(name), opt(arguments))
                .map(|(_, call)| if call.is_some() { Kind::MethodCall } else { Kind::FieldAccess })
                .parse(input.advance())?,
            _ => return Ok((input, ())),
        };
        (input, ()) = rest.grow()?.0.finish(start, kind)?;
    }
}

fn arguments(input: Input) -> Parsed {
    list(Kind::Arguments, "(", ")", expression).parse(input)
}

fn primary(start: Input) -> Parsed {
    let rest = start.advance();
    let (input, kind) = match (start.peek().kind, start.peek().text) {
        (Kind::Number | Kind::Char | Kind::String, _) | (_, "true" | "false") => (rest, Kind::Literal),
        (Kind::Name, _) => return named(start),
        (_, "(") => cut((expression, token(")"))).map(|_| Kind::Parentheses).parse(rest)?,
        (_, "[") => cut(array).parse(rest)?,
        (_, "return") => optional_value.map(|()| Kind::Return).parse(rest)?,
        (_, "continue") => opt(label).map(|_| Kind::Continue).parse(rest)?,
        (_, "break") => (opt(label), optional_value).map(|_| Kind::Break).parse(rest)?,
        _ if begins_compound(start) => return compound(start),
        _ => return start.expected("an expression"),
    };
    input.finish(start, kind)
}

fn optional_value(input: Input) -> Parsed {
    if begins_value(input) { cut(expression).parse(input) } else { Ok((input, ())) }
}

pub fn path(start: Input) -> Parsed {
    let (mut input, ()) = name(start)?;
    while let (rest, Some(())) = after("::", name).parse(input)? {
        input = rest;
    }
    input.finish(start, Kind::Path)
}

/// A path, a call or a struct.
fn named(start: Input) -> Parsed {
    let (input, ()) = path(start)?;
    if input.at("(") {
        arguments(input)?.0.finish(start, Kind::Call)
    } else if input.at("{") && (input.structs_allowed || begins_fields(input.advance())) {
        list(Kind::FieldValues, "{", "}", field_value).parse(input)?.0.finish(start, Kind::StructLiteral)
    } else {
        Ok((input, ()))
    }
}

/// No statement begins with a name and then `:` or `,`.
fn begins_fields(input: Input) -> bool {
    input.peek().kind == Kind::Name && matches!(input.advance().peek().text, ":" | ",")
}

fn field_value(input: Input) -> Parsed {
    node(Kind::FieldValue, (name, after(":", expression))).parse(input)
}

fn array(input: Input) -> Parsed<Kind> {
    if input.at("]") {
        return Ok((input.advance(), Kind::Array));
    }
    match (expression, after(";", expression)).parse(input)? {
        (input, (_, Some(()))) => Ok((token("]")(input)?.0, Kind::Repeat)),
        (input, (_, None)) => Ok((list_until(separator(input, "]")?.0, "]", expression)?.0, Kind::Array)),
    }
}
