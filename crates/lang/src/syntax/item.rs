//! Items, imports and types.

use nom::Parser;
use nom::combinator::{cut, opt};
use ply8_source::Diagnostic;

use super::expr::{expression, path};
use super::input::{Input, Parsed, after, list, name, nested, node, separator, token};
use super::statement::block;
use super::tree::Kind;

pub fn module(mut input: Input) {
    while !input.at_end() && !input.has_given_up() {
        input = match declaration(input) {
            Ok((rest, ())) => rest,
            Err(fault) => {
                let at = input.recover(fault);
                next_item(if at.position == input.position { at.advance() } else { at }).finish_error(input)
            }
        };
    }
}

/// Whether this can only be the start of an item, and not of a statement.
pub fn begins_item(input: Input) -> bool {
    let text = input.peek().text;
    matches!(text, "struct" | "enum" | "use" | "extern")
        || text == "fn" && !input.advance().at("(")
        || matches!(text, "pub" | "#") && input.peek().in_first_column
        || matches!(text, "pub" | "const" | "export") && input.advance().at("fn")
}

fn next_item(mut input: Input) -> Input {
    loop {
        let token = input.peek();
        let begins_data = matches!(token.text, "const" | "param" | "var" | "device" | "type");
        if input.at_end() || begins_item(input) || begins_data && token.in_first_column {
            return input;
        }
        input = input.advance();
    }
}

fn declaration(start: Input) -> Parsed {
    if start.at("assert") {
        return node(Kind::Assertion, (expression, token(";"))).parse(start);
    }
    let (input, _) = (attributes, opt(token("pub"))).parse(start)?;
    let (input, kind) =
        if input.at("use") && !start.at("#") { import(input.advance())? } else { item(input)? };
    input.finish(start, kind)
}

fn attributes(mut input: Input) -> Parsed {
    while input.at("#") {
        let argument = opt((token("("), cut((expression, token(")")))));
        let contents = cut((token("["), name, argument, token("]")));
        (input, ()) = node(Kind::Attribute, (token("#"), contents)).parse(input)?;
    }
    Ok((input, ()))
}

fn import(start: Input) -> Parsed<Kind> {
    let file = start.peek();
    let (input, (is_unnamed, ())) =
        (|input| import_tree(input, file.kind == Kind::String), token(";")).parse(start)?;
    if is_unnamed {
        let error = Diagnostic::error("a module in quotes needs a name").at(file.span);
        return input.fail(error.help(format!("write `use {} as name;`", file.text)));
    }
    Ok((input, Kind::Use))
}

/// `is_file` if the first token stands for a file in quotes. Tells whether it is imported without a name.
fn import_tree(start: Input, mut is_file: bool) -> Parsed<bool> {
    let mut input = if is_file { start.advance() } else { name(start)?.0 };
    let (input, is_unnamed) = loop {
        if !input.at("::") {
            break after("as", name).map(|alias| is_file && alias.is_none()).parse(input)?;
        }
        input = input.advance();
        match input.peek().text {
            "*" => break (input.advance(), false),
            "{" => break import_list(input, is_file)?,
            _ => (input, is_file) = (name(input)?.0.grow()?.0, false),
        }
    };
    Ok((input.finish(start, Kind::UseTree)?.0, is_unnamed))
}

fn import_list(start: Input, is_file: bool) -> Parsed<bool> {
    let (mut input, mut any_unnamed) = (start.advance(), false);
    while !input.at("}") {
        let (rest, is_unnamed) = nested(input, |input| import_tree(input, is_file && input.at("self")))?;
        any_unnamed |= is_unnamed;
        (input, ()) = separator(rest, "}")?;
    }
    Ok((input.advance().finish(start, Kind::UseList)?.0, any_unnamed))
}

fn item(input: Input) -> Parsed<Kind> {
    let rest = input.advance();
    match input.peek().text {
        "fn" => function(input),
        "const" if rest.at("fn") => function(rest),
        "extern" | "export" => function(rest),
        "const" | "param" | "var" | "device" => data(rest),
        "struct" => (name, list(Kind::Fields, "{", "}", field)).map(|_| Kind::Struct).parse(rest),
        "enum" => {
            (name, after(":", ty), list(Kind::Variants, "{", "}", variant)).map(|_| Kind::Enum).parse(rest)
        }
        "type" => (name, after("=", ty), token(";")).map(|_| Kind::Alias).parse(rest),
        "let" => {
            let error = Diagnostic::error("`let` stands only in a function").at(input.peek().span);
            input.fail(error.help("a global is declared with `const` or `var`"))
        }
        _ => input.expected("an item (`fn`, `const`, `var`, `struct`, `enum`, `use`, ...)"),
    }
}

fn data(start: Input) -> Parsed<Kind> {
    let (input, ()) = name(start)?;
    if input.at("=") {
        let error = Diagnostic::error("a global needs a type").at(start.peek().span);
        let (value, is_text) = (input.advance(), |input: Input| input.peek().text.starts_with('"'));
        let likely = match value.at("[") {
            true if is_text(value.advance()) => "[str; _]",
            is_array if is_array || is_text(value) => "[u8; _]",
            _ => "u8",
        };
        return input.fail(error.help(format!("write it as in `{}: {likely} = ...`", start.peek().text)));
    }
    (token(":"), ty, after("=", expression), token(";")).map(|_| Kind::Data).parse(input)
}

fn field(input: Input) -> Parsed {
    node(Kind::Field, (attributes, opt(token("pub")), name, token(":"), ty)).parse(input)
}

fn variant(input: Input) -> Parsed {
    node(Kind::Variant, (name, after("=", expression))).parse(input)
}

fn function(input: Input) -> Parsed<Kind> {
    let (input, _) =
        (token("fn"), name, list(Kind::Params, "(", ")", param), after("->", ty)).parse(input)?;
    Ok((if input.at(";") { input.advance() } else { block(input)?.0 }, Kind::Function))
}

fn param(input: Input) -> Parsed {
    node(Kind::Param, (opt(token("var").or(token("const"))), name, token(":"), ty)).parse(input)
}

pub fn ty(start: Input) -> Parsed {
    let (input, kind) = nested(start, type_kind)?;
    input.finish(start, kind)
}

fn type_kind(input: Input) -> Parsed<Kind> {
    let rest = input.advance();
    match input.peek().text {
        "!" => Ok((rest, Kind::NeverType)),
        "&" => (opt(token("mut")), ty).map(|_| Kind::LoanType).parse(rest),
        "[" => (ty, after(";", expression), token("]")).map(|_| Kind::ArrayType).parse(rest),
        "*" => {
            input.fail(Diagnostic::error("Ply has no pointers").at(input.peek().span).help("use an index"))
        }
        "(" => input.fail(Diagnostic::error("Ply has no tuples").at(input.peek().span).help("use a struct")),
        _ if input.peek().kind == Kind::Name => path.map(|()| Kind::NamedType).parse(input),
        _ => input.expected("a type"),
    }
}
