//! Blocks, statements, and the expressions that end in a block.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::terminated;
use ply8_source::Diagnostic;

use super::ast::{Arm, Binding, Expr, ExprKind, Local, Loop, Name};
use super::expr::{expression, finish, head, pattern};
use super::input::{Input, Parsed, after, label, name, nested, separator, token};
use super::item::{begins_item, ty};
use super::lexer::Kind;

pub fn block(start: Input) -> Parsed<Expr> {
    let (input, kind) = nested(start, block_contents)?;
    finish(start, input, kind)
}

fn block_contents(input: Input) -> Parsed<ExprKind> {
    let (mut input, opener) = token("{")(input)?;
    let mut statements = Vec::new();
    let mut tail = None;
    let mut faulty = false;
    while !input.at("}") {
        if input.at_end() || begins_item(input) || input.has_given_up() {
            let error = Diagnostic::error("this block is never closed");
            let error = error.label(input.peek().span, "expected `}` by here").label(opener, "it opens here");
            return input.fail(if input.at_end() {
                error
            } else {
                error.note("items stand outside functions")
            });
        }
        if input.at(";") {
            input = input.advance();
            continue;
        }
        input = match statement(input) {
            Ok((rest, (statement, ended))) => {
                match !ended && rest.at("}") {
                    true => tail = Some(Box::new(statement)),
                    false => statements.push(statement),
                }
                rest
            }
            Err(fault) => {
                faulty = true;
                next_statement(input, input.recover(fault).position)
            }
        };
    }
    Ok((input.advance(), if faulty { ExprKind::Faulty } else { ExprKind::Block { statements, tail } }))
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

/// Also tells whether a `;` ended it.
fn statement(start: Input) -> Parsed<(Expr, bool)> {
    let binding = match start.peek().text {
        "let" => Binding::Let,
        "var" => Binding::Var,
        "const" => Binding::Const,
        _ => {
            let (input, expr) = if begins_compound(start) { compound(start)? } else { expression(start)? };
            if !input.at(";") && (begins_compound(start) || input.at("}")) {
                return Ok((input, (expr, false)));
            }
            return Ok((token(";")(input)?.0, (expr, true)));
        }
    };
    let (input, (name, ty, value)) = (name, after(":", ty), after("=", expression)).parse(start.advance())?;
    let (input, local) = finish(start, input, ExprKind::Let(Box::new(Local { binding, name, ty, value })))?;
    Ok((token(";")(input)?.0, (local, true)))
}

pub fn begins_compound(input: Input) -> bool {
    matches!(input.peek().text, "{" | "if" | "match" | "loop" | "while" | "for")
        || input.peek().kind == Kind::Label
}

/// An expression that ends in a block, and so needs no `;` as a statement.
pub fn compound(start: Input) -> Parsed<Expr> {
    let kind = |input| match start.peek().text {
        "{" => block_contents(input),
        "if" => conditional(input.advance()),
        "match" => selection(input.advance()),
        _ => {
            opt(terminated(label, cut(token(":")))).parse(input).and_then(|(rest, label)| repeat(rest, label))
        }
    };
    let (input, kind) = nested(start, |input| cut(kind).parse(input))?;
    finish(start, input, kind)
}

fn conditional(input: Input) -> Parsed<ExprKind> {
    let alternative = |input| if Input::at(input, "if") { compound(input) } else { block(input) };
    let (input, (condition, then, otherwise)) = (head, block, after("else", alternative)).parse(input)?;
    let (condition, then, otherwise) = (Box::new(condition), Box::new(then), otherwise.map(Box::new));
    Ok((input, ExprKind::If { condition, then, otherwise }))
}

fn repeat(input: Input, label: Option<Name>) -> Parsed<ExprKind> {
    let rest = input.advance();
    let (input, kind) = match input.peek().text {
        "{" => (input, Loop::Once),
        "loop" => (rest, Loop::Forever),
        "while" => head.map(Loop::While).parse(rest)?,
        "for" => (name, after(":", ty), token("in"), head)
            .map(|(name, ty, _, over)| Loop::For { name, ty, over })
            .parse(rest)?,
        _ => return input.expected("a loop or a block"),
    };
    let (input, body) = block(input)?;
    Ok((input, ExprKind::Loop { label, kind: Box::new(kind), body: Box::new(body) }))
}

fn selection(input: Input) -> Parsed<ExprKind> {
    let (mut input, (subject, _)) = (head, token("{")).parse(input)?;
    let mut arms = Vec::new();
    while !input.at("}") {
        let (rest, arm) = arm(input)?;
        arms.push(arm);
        input = rest;
    }
    Ok((input.advance(), ExprKind::Match(Box::new(subject), arms)))
}

fn arm(input: Input) -> Parsed<Arm> {
    let (mut input, (_, first)) = (opt(token("|")), pattern).parse(input)?;
    let mut patterns = vec![first];
    while let (rest, Some(next)) = after("|", pattern).parse(input)? {
        patterns.push(next);
        input = rest;
    }
    if input.at("if") {
        let error = Diagnostic::error("patterns have no guards").at(input.peek().span);
        return input.fail(error.help("put the `if` inside the arm"));
    }
    let (input, _) = token("=>")(input)?;
    let (input, body) = match begins_compound(input) {
        true => terminated(compound, opt(token(","))).parse(input)?,
        false => terminated(expression, |input| separator(input, "}")).parse(input)?,
    };
    Ok((input, Arm { patterns, body }))
}
