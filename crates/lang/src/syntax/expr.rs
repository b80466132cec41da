//! Expressions, by precedence climbing.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::terminated;
use ply8_source::Diagnostic;

use super::ast::{Expr, ExprKind, Name, Operator, Path, Range};
use super::input::{Input, Parsed, after, label, list_until, name, nested, separator, token};
use super::item::ty;
use super::lexer::Kind;
use super::statement::{begins_compound, compound};

pub fn whole_expression(input: Input) -> Parsed<Expr> {
    let (input, expr) = expression(input)?;
    if input.at_end() { Ok((input, expr)) } else { input.expected("the end of the value") }
}

pub fn expression(input: Input) -> Parsed<Expr> {
    nested(input, |input| assignment(input.allowing_structs(true)))
}

/// An expression that a block follows.
pub fn head(input: Input) -> Parsed<Expr> {
    nested(input, |input| assignment(input.allowing_structs(false)))
}

/// An expression without `|` or anything looser, or a range of two.
pub fn pattern(input: Input) -> Parsed<Expr> {
    nested(input, |input| range(input, Operator::BitOr.precedence() + 1))
}

pub fn finish<'a>(start: Input<'a>, rest: Input<'a>, kind: ExprKind) -> Parsed<'a, Expr> {
    Ok((rest, Expr { kind, span: rest.span_from(start) }))
}

fn assignment(start: Input) -> Parsed<Expr> {
    let (input, target) = range(start, 0)?;
    let operator = match input.peek().text.strip_suffix('=') {
        Some("") => None,
        Some(symbol) if let Some(operator) = Operator::from_symbol(symbol) => Some(operator),
        _ => return Ok((input, target)),
    };
    let (input, value) = nested(input.advance(), |input| cut(assignment).parse(input))?;
    finish(start, input, ExprKind::Assign(operator, Box::new(target), Box::new(value)))
}

fn range(start: Input, precedence: u8) -> Parsed<Expr> {
    let at_dots = |input: Input| input.at("..") || input.at("..=");
    let bound = |input| binary(input, precedence).map(|(rest, bound)| (rest, Some(Box::new(bound))));
    let (input, first) = if at_dots(start) { (start, None) } else { bound(start)? };
    let first = match first {
        Some(expr) if !at_dots(input) => return Ok((input, *expr)),
        first => first,
    };
    let inclusive = input.at("..=");
    let input = input.advance();
    let (input, end) =
        if inclusive || begins_value(input) { cut(bound).parse(input)? } else { (input, None) };
    finish(start, input, ExprKind::Range(Range { start: first, end, inclusive }))
}

/// Whether an optional operand is there.
fn begins_value(input: Input) -> bool {
    let closes = matches!(input.peek().text, "" | ";" | "," | ")" | "]" | "}" | "=>" | "|");
    !closes && (input.structs_allowed || !input.at("{"))
}

/// An expression whose operators bind at least as tightly as `precedence`.
fn binary(start: Input, precedence: u8) -> Parsed<Expr> {
    let (mut input, mut left) = cast(start)?;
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
        let (rest, right) = nested(input.advance().grow()?.0, |input| cut(tighter).parse(input))?;
        (input, left) = finish(start, rest, ExprKind::Binary(operator, Box::new(left), Box::new(right)))?;
    }
    Ok((input, left))
}

fn cast(start: Input) -> Parsed<Expr> {
    let (mut input, mut value) = unary(start)?;
    while let (rest, Some(target)) = after("as", ty).parse(input)? {
        (input, value) = finish(start, rest.grow()?.0, ExprKind::Cast(Box::new(value), target))?;
    }
    Ok((input, value))
}

fn unary(start: Input) -> Parsed<Expr> {
    let rest = start.advance();
    let (rest, make): (_, fn(Box<Expr>) -> ExprKind) = match start.peek().text {
        "-" => (rest, ExprKind::Negate),
        "!" => (rest, ExprKind::Not),
        "*" => (rest, ExprKind::Dereference),
        "&" if rest.at("mut") => (rest.advance(), |target| ExprKind::Loan { mutable: true, target }),
        "&" => (rest, |target| ExprKind::Loan { mutable: false, target }),
        _ => return postfix(start),
    };
    let (input, operand) = nested(rest, |input| cut(unary).parse(input))?;
    finish(start, input, make(Box::new(operand)))
}

fn postfix(start: Input) -> Parsed<Expr> {
    let (mut input, mut base) = primary(start)?;
    loop {
        let (rest, kind) = if input.at("[") {
            let (rest, index) = cut(terminated(expression, token("]"))).parse(input.advance())?;
            (rest, ExprKind::Index(Box::new(base), Box::new(index)))
        } else if input.at(".") {
            let call = opt((token("("), list_until(")", expression)));
            match (cut(name), call).parse(input.advance())? {
                (rest, (name, None)) => (rest, ExprKind::Field(Box::new(base), name)),
                (rest, (name, Some((_, arguments)))) => {
                    (rest, ExprKind::Method(Box::new(base), name, arguments))
                }
            }
        } else {
            return Ok((input, base));
        };
        (input, base) = finish(start, rest.grow()?.0, kind)?;
    }
}

fn primary(start: Input) -> Parsed<Expr> {
    let rest = start.advance();
    let (input, kind) = match (&start.peek().kind, start.peek().text) {
        (&Kind::Number(value, suffix), _) => (rest, ExprKind::Number(value, suffix)),
        (Kind::Char(text), _) => (rest, ExprKind::Char(text.clone())),
        (Kind::String(text), _) => (rest, ExprKind::String(text.clone())),
        (Kind::Name, _) => named(start)?,
        (_, word @ ("true" | "false")) => (rest, ExprKind::Bool(word == "true")),
        (_, "(") => cut(terminated(expression, token(")"))).map(|inner| inner.kind).parse(rest)?,
        (_, "[") => cut(array).parse(rest)?,
        (_, "return") => optional_value.map(ExprKind::Return).parse(rest)?,
        (_, "continue") => opt(label).map(ExprKind::Continue).parse(rest)?,
        (_, "break") => {
            (opt(label), optional_value).map(|(label, value)| ExprKind::Break(label, value)).parse(rest)?
        }
        _ if begins_compound(start) => return compound(start),
        _ => return start.expected("an expression"),
    };
    finish(start, input, kind)
}

fn optional_value(input: Input) -> Parsed<Option<Box<Expr>>> {
    if !begins_value(input) {
        return Ok((input, None));
    }
    cut(expression).map(|value| Some(Box::new(value))).parse(input)
}

pub fn path(input: Input) -> Parsed<Path> {
    let (mut input, first) = name(input)?;
    let mut path = vec![first];
    while let (rest, Some(next)) = after("::", name).parse(input)? {
        path.push(next);
        input = rest;
    }
    Ok((input, path))
}

/// A path, a call or a struct.
fn named(input: Input) -> Parsed<ExprKind> {
    let (input, path) = path(input)?;
    if input.at("(") {
        let (input, arguments) = list_until(")", expression)(input.advance())?;
        Ok((input, ExprKind::Call(path, arguments)))
    } else if input.at("{") && (input.structs_allowed || begins_fields(input.advance())) {
        let (input, fields) = list_until("}", field_value)(input.advance())?;
        Ok((input, ExprKind::Struct(path, fields)))
    } else {
        Ok((input, ExprKind::Path(path)))
    }
}

/// No statement begins with a name and then `:` or `,`.
fn begins_fields(input: Input) -> bool {
    input.peek().kind == Kind::Name && matches!(input.advance().peek().text, ":" | ",")
}

fn field_value(input: Input) -> Parsed<(Name, Expr)> {
    let (input, (name, value)) = (name, after(":", expression)).parse(input)?;
    let value = value.unwrap_or_else(|| Expr { kind: ExprKind::Path(vec![name.clone()]), span: name.span });
    Ok((input, (name, value)))
}

fn array(input: Input) -> Parsed<ExprKind> {
    if input.at("]") {
        return Ok((input.advance(), ExprKind::Array(Vec::new())));
    }
    match (expression, after(";", expression)).parse(input)? {
        (input, (element, Some(count))) => {
            Ok((token("]")(input)?.0, ExprKind::Repeat(Box::new(element), Box::new(count))))
        }
        (input, (first, None)) => {
            let (input, mut elements) = list_until("]", expression)(separator(input, "]")?.0)?;
            elements.insert(0, first);
            Ok((input, ExprKind::Array(elements)))
        }
    }
}
