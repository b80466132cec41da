//! Reads the text form, a line at a time.

use std::str::FromStr;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_while1};
use nom::character::complete::{alpha1, alphanumeric1, char, space0, u16, u32};
use nom::combinator::{all_consuming, map_opt, opt, recognize, success, value, verify};
use nom::multi::{many0, separated_list0, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use ply8_source::Span;

use super::{Word, is_name_char};
use crate::{
    BlockId, Edge, Element, Function, Inline, Inst, Linkage, Location, Object, ObjectId, Op, Operand,
    Program, Terminator, Ty, Value,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected {expected}, found `{found}`")]
pub struct ParseError {
    pub line: usize,
    pub expected: &'static str,
    pub found: String,
}

type Parsed<'t, T> = nom::IResult<&'t str, T, ()>;

/// Keeps a mistyped value number from taking all memory.
const MOST_VALUES: u32 = 1 << 20;

impl FromStr for Program {
    type Err = ParseError;

    /// The result is not checked: see [`Program::check`].
    fn from_str(text: &str) -> Result<Program, ParseError> {
        let lines = text.lines().map(|line| line.split("; ").next().unwrap_or(line).trim());
        let lines = (1..).zip(lines).filter(|(_, line)| !line.is_empty());
        // Names may be used before they are declared.
        let mut program = Program {
            objects: lines.clone().filter_map(|(_, line)| whole(object, line)).collect(),
            functions: lines.clone().filter_map(|(_, line)| whole(header, line)).collect(),
            ..Program::default()
        };
        let mut functions = Vec::new();
        let mut open: Option<Function> = None;
        for (number, line) in lines {
            let error = |expected| ParseError { line: number, expected, found: line.to_owned() };
            match &mut open {
                None if whole(object, line).is_some() => {}
                None => open = Some(whole(header, line).ok_or_else(|| error("an object or a function"))?),
                Some(function) if line == "}" && !function.blocks.is_empty() => functions.extend(open.take()),
                Some(function) => add_line(&program, function, line).map_err(error)?,
            }
        }
        if open.is_some() {
            return Err(ParseError { line: text.lines().count(), expected: "`}`", found: String::new() });
        }
        program.functions = functions.into();
        Ok(program)
    }
}

fn add_line(program: &Program, function: &mut Function, line: &str) -> Result<(), &'static str> {
    let mut declare = |typed: Vec<(Value, Ty)>| -> Vec<Value> {
        for &(value, ty) in &typed {
            function.types.resize(function.types.len().max(value.index() + 1), Ty::I8);
            function.types[value] = ty;
        }
        typed.into_iter().map(|(value, _)| value).collect()
    };
    let label = (block, opt(parenthesised(typed_value)), symbol(":"));
    let results = opt(terminated(commas(typed_value), symbol("=")));
    if let Some((id, params, _)) = whole(label, line) {
        let params = declare(params.unwrap_or_default());
        if function.add_block(&[]) != id {
            return Err("the next block in order");
        }
        function.blocks[id].params = params;
    } else if let Some((results, op)) = whole((results, |input| op(program, input)), line) {
        let results = declare(results.unwrap_or_default()).into();
        function.blocks.last_mut().ok_or("`b0:`")?.insts.push(Inst { results, op, location: Location::NONE });
    } else {
        let terminator = whole(terminator, line).ok_or("a label, or an instruction with known names")?;
        function.blocks.last_mut().ok_or("`b0:`")?.terminator = terminator;
    }
    Ok(())
}

fn whole<'t, T>(parser: impl Parser<&'t str, Output = T, Error = ()>, line: &'t str) -> Option<T> {
    all_consuming(parser).parse(line).ok().map(|(_, parsed)| parsed)
}

fn token<'t, T>(
    parser: impl Parser<&'t str, Output = T, Error = ()>,
) -> impl Parser<&'t str, Output = T, Error = ()> {
    terminated(parser, space0)
}

fn symbol<'t>(text: &'static str) -> impl Parser<&'t str, Output = &'t str, Error = ()> {
    token(tag(text))
}

fn commas<'t, T>(item: fn(&'t str) -> Parsed<'t, T>) -> impl Parser<&'t str, Output = Vec<T>, Error = ()> {
    separated_list0(symbol(","), item)
}

fn parenthesised<'t, T>(
    item: fn(&'t str) -> Parsed<'t, T>,
) -> impl Parser<&'t str, Output = Vec<T>, Error = ()> {
    delimited(symbol("("), commas(item), symbol(")"))
}

fn word<W: Word>(input: &str) -> Parsed<'_, W> {
    let find = |text| W::WORDS.iter().find(|(_, word)| *word == text).map(|&(found, _)| found);
    token(map_opt(recognize((alpha1, opt(alphanumeric1))), find)).parse(input)
}

fn name(input: &str) -> Parsed<'_, &str> {
    let plain = recognize(separated_list1(tag("::"), take_while1(is_name_char)));
    token(alt((delimited(char('`'), is_not("`"), char('`')), plain))).parse(input)
}

fn number(input: &str) -> Parsed<'_, u32> {
    token(u32).parse(input)
}

fn numbers(input: &str) -> Parsed<'_, Vec<u32>> {
    delimited(symbol("["), commas(number), symbol("]")).parse(input)
}

fn block(input: &str) -> Parsed<'_, BlockId> {
    preceded(char('b'), number).map(BlockId::from_raw_unchecked).parse(input)
}

fn value_name(input: &str) -> Parsed<'_, Value> {
    preceded(char('v'), verify(number, |&number| number < MOST_VALUES)).map(Value::from_raw).parse(input)
}

fn typed_value(input: &str) -> Parsed<'_, (Value, Ty)> {
    (terminated(value_name, symbol(":")), word).parse(input)
}

fn operand(input: &str) -> Parsed<'_, Operand> {
    let constant = token((opt(char('-')), u32, opt(word))).map(|(minus, bits, ty)| {
        let ty = ty.unwrap_or(Ty::I8);
        if minus.is_some() { Operand::int(ty, bits.wrapping_neg()) } else { Operand::Const(ty, bits) }
    });
    alt((value_name.map(Operand::Value), constant)).parse(input)
}

fn pair(input: &str) -> Parsed<'_, (Operand, Operand)> {
    (terminated(operand, symbol(",")), operand).parse(input)
}

fn object(input: &str) -> Parsed<'_, Object> {
    let len = delimited(symbol("["), number, symbol("]"));
    let at = opt(preceded(symbol("at"), token(u16)));
    let align = opt(preceded(symbol("align"), number));
    let initial = opt(preceded(symbol("="), numbers)).map(Option::unwrap_or_default);
    let (rest, (storage, name, _, element, len, at, align, initial)) =
        (word, name, symbol(":"), word, len, at, align, initial).parse(input)?;
    Ok((rest, Object { name: name.to_owned(), element, len, initial, storage, at, align, span: Span::NONE }))
}

/// A function that has no blocks yet.
fn header(input: &str) -> Parsed<'_, Function> {
    let linkage = alt((
        value(Linkage::Export, symbol("export")),
        value(Linkage::Interrupt, symbol("interrupt")),
        preceded(symbol("extern"), token(u16)).map(|stack| Linkage::Extern { stack }),
        success(Linkage::Internal),
    ));
    let results = opt(preceded(symbol("->"), commas(word))).map(Option::unwrap_or_default);
    let max_depth = opt(preceded(symbol("max_depth"), number));
    let inline = alt((preceded(symbol("inline"), word), success(Inline::Auto)));
    let (rest, (linkage, _, name, results, max_depth, inline, _)) =
        (linkage, symbol("fn"), name, results, max_depth, inline, symbol("{")).parse(input)?;
    let blocks = Default::default();
    Ok((rest, Function { linkage, max_depth, inline, blocks, ..Function::new(name, &[], &results) }))
}

fn object_name<'t>(program: &Program, input: &'t str) -> Parsed<'t, ObjectId> {
    map_opt(name, |name| program.object_named(name)).parse(input)
}

fn element<'t>(program: &Program, input: &'t str) -> Parsed<'t, Element> {
    let (rest, object) = object_name(program, input)?;
    let offset = alt((
        preceded(symbol("+"), number).map(|offset| offset as i32),
        preceded(symbol("-"), number).map(|offset| offset.wrapping_neg() as i32),
        success(0),
    ));
    let indexed = delimited(symbol("["), (operand, offset), symbol("]"));
    alt((
        indexed.map(|(index, offset)| Element { object, index, offset }),
        success(Element::fixed(object, 0)),
    ))
    .parse(rest)
}

fn op<'t>(program: &Program, input: &'t str) -> Parsed<'t, Op> {
    let object = |input| object_name(program, input);
    let element = |input| element(program, input);
    let callee = map_opt(name, |name| program.function_named(name));
    alt((
        (word, operand).map(|(op, operand)| Op::Unary(op, operand)),
        (word, pair).map(|(op, (left, right))| Op::Binary(op, left, right)),
        (word, pair).map(|(cond, (left, right))| Op::Compare(cond, left, right)),
        preceded(symbol("load"), element).map(Op::Load),
        (symbol("store"), element, symbol(","), operand)
            .map(|(_, element, _, value)| Op::Store(element, value)),
        preceded(symbol("forget"), object).map(Op::Forget),
        preceded(symbol("address"), object).map(Op::AddressOf),
        (symbol("call"), callee, parenthesised(operand)).map(|(_, callee, args)| Op::Call(callee, args)),
        (symbol("check"), word, word, pair)
            .map(|(_, fault, cond, (left, right))| Op::Check(fault, cond, left, right)),
    ))
    .parse(input)
}

fn edge(input: &str) -> Parsed<'_, Edge> {
    (block, opt(parenthesised(operand)))
        .map(|(block, args)| Edge::new(block, args.unwrap_or_default()))
        .parse(input)
}

fn terminator(input: &str) -> Parsed<'_, Terminator> {
    let next_edge = || preceded(symbol(","), edge);
    let arms = many0(preceded(symbol(","), (numbers, edge)));
    let default = opt(preceded((symbol(","), symbol("else")), edge));
    alt((
        preceded(symbol("jump"), edge).map(Terminator::Jump),
        (symbol("branch"), word, pair, next_edge(), next_edge()).map(
            |(_, cond, (left, right), then, otherwise)| Terminator::Branch {
                cond,
                left,
                right,
                then,
                otherwise,
            },
        ),
        (symbol("switch"), operand, arms, default).map(|(_, value, arms, default)| Terminator::Switch {
            value,
            arms,
            default,
        }),
        preceded(symbol("return"), commas(operand)).map(Terminator::Return),
        value(Terminator::Unreachable, symbol("unreachable")),
    ))
    .parse(input)
}
