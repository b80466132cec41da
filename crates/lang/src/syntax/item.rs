//! Items, imports and types.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::{delimited, preceded, terminated};
use ply8_source::Diagnostic;

use super::ast::{
    Attribute, Binding, Data, DataKeyword, Field, Function, Import, Item, ItemKind, Module, Name, Param,
    Path, Qualifier, Type, TypeKind,
};
use super::expr::{expression, path};
use super::input::{Input, Parsed, after, list_until, name, nested, token};
use super::lexer::Kind;
use super::statement::block;

pub fn module(mut input: Input) -> Module {
    let mut module = Module::default();
    while !input.at_end() && !input.has_given_up() {
        input = match declaration(input, &mut module) {
            Ok((rest, ())) => rest,
            Err(fault) => {
                module.incomplete = true;
                let at = input.recover(fault);
                next_item(if at.position == input.position { at.advance() } else { at })
            }
        };
    }
    module.incomplete |= input.has_given_up();
    module
}

/// Whether this can only be the start of an item, and not of a statement.
pub fn begins_item(input: Input) -> bool {
    let text = input.peek().text;
    matches!(text, "fn" | "struct" | "enum" | "use" | "extern")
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

fn declaration<'a>(input: Input<'a>, module: &mut Module) -> Parsed<'a, ()> {
    if input.at("assert") {
        let (input, assertion) = terminated(expression, token(";")).parse(input)?;
        module.assertions.push(assertion);
        return Ok((input, ()));
    }
    let (input, (attributes, public)) = (attributes, opt(token("pub"))).parse(input)?;
    let public = public.is_some();
    if input.at("use") && attributes.is_empty() {
        let (input, imports) = imports(input.advance(), public)?;
        module.imports.extend(imports);
        return Ok((input, ()));
    }
    let (input, (name, kind)) = item(input)?;
    module.items.push(Item { attributes, public, name, kind });
    Ok((input, ()))
}

fn attributes(mut input: Input) -> Parsed<Vec<Attribute>> {
    let mut attributes = Vec::new();
    while input.at("#") {
        let argument = opt(delimited(token("("), cut(expression), cut(token(")"))));
        let (rest, (name, argument)) =
            cut(delimited(token("["), (name, argument), token("]"))).parse(input.advance())?;
        attributes.push(Attribute { name, argument, span: rest.span_from(input) });
        input = rest;
    }
    Ok((input, attributes))
}

fn imports(input: Input, public: bool) -> Parsed<Vec<Import>> {
    let (quoted, (input, first)) = match &input.peek().kind {
        Kind::String(text) => (true, (input.advance(), Name { text: text.plain(), span: input.peek().span })),
        _ => (false, name(input)?),
    };
    let (input, leaves) =
        terminated(|input| import_tree(input, vec![first.clone()]), token(";")).parse(input)?;
    if quoted && leaves.iter().any(|(_, name)| name.as_ref().is_some_and(|name| name.span == first.span)) {
        let error = Diagnostic::error("a module in quotes needs a name").at(first.span);
        return input.fail(error.help(format!("write `use \"{}\" as name;`", first.text)));
    }
    Ok((input, leaves.into_iter().map(|(path, name)| Import { public, quoted, path, name }).collect()))
}

/// What follows the names in `path`. Gives each whole path with the name that it gets.
fn import_tree(mut input: Input, mut path: Path) -> Parsed<Vec<(Path, Option<Name>)>> {
    while input.at("::") {
        input = input.advance();
        if input.at("*") {
            return Ok((input.advance(), vec![(path, None)]));
        }
        if input.at("{") {
            let branch = |input| {
                let (input, name) = name(input)?;
                let path = path.iter().cloned().chain((name.text != "self").then_some(name)).collect();
                nested(input, |input| import_tree(input, path))
            };
            let (input, branches) = list_until("}", branch)(input.advance())?;
            return Ok((input, branches.concat()));
        }
        let (rest, name) = name(input)?;
        path.push(name);
        (input, ()) = rest.grow()?;
    }
    let (input, alias) = after("as", name).parse(input)?;
    let name = alias.or_else(|| path.last().cloned());
    Ok((input, vec![(path, name)]))
}

fn item(input: Input) -> Parsed<(Name, ItemKind)> {
    let rest = input.advance();
    match input.peek().text {
        "fn" => function(input, None),
        "const" if rest.at("fn") => function(rest, Some(Qualifier::Const)),
        "extern" => function(rest, Some(Qualifier::Extern)),
        "export" => function(rest, Some(Qualifier::Export)),
        "const" => data(rest, DataKeyword::Const),
        "param" => data(rest, DataKeyword::Param),
        "var" => data(rest, DataKeyword::Var),
        "device" => data(rest, DataKeyword::Device),
        "struct" => (name, preceded(token("{"), list_until("}", field)).map(ItemKind::Struct)).parse(rest),
        "enum" => (name, enumeration).parse(rest),
        "type" => (name, terminated(after("=", ty), token(";")).map(ItemKind::Alias)).parse(rest),
        "let" => {
            let error = Diagnostic::error("`let` stands only in a function").at(input.peek().span);
            input.fail(error.help("a global is declared with `const` or `var`"))
        }
        _ => input.expected("an item (`fn`, `const`, `var`, `struct`, `enum`, `use`, ...)"),
    }
}

fn data(input: Input, keyword: DataKeyword) -> Parsed<(Name, ItemKind)> {
    let (input, name) = name(input)?;
    if input.at("=") {
        let error = Diagnostic::error("a global needs a type").at(name.span);
        return input.fail(error.help(format!("write it as in `{}: u8 = ...`", name.text)));
    }
    let (input, (_, ty, value, _)) = (token(":"), ty, after("=", expression), token(";")).parse(input)?;
    Ok((input, (name, ItemKind::Data(Data { keyword, ty, value }))))
}

fn field(input: Input) -> Parsed<Field> {
    let (input, (attributes, _, name, _, ty)) =
        (attributes, opt(token("pub")), name, token(":"), ty).parse(input)?;
    Ok((input, Field { attributes, name, ty }))
}

fn enumeration(input: Input) -> Parsed<ItemKind> {
    let variant = |input| (name, after("=", expression)).parse(input);
    let (input, (repr, _, variants)) = (after(":", ty), token("{"), list_until("}", variant)).parse(input)?;
    Ok((input, ItemKind::Enum { repr, variants }))
}

fn function(input: Input, qualifier: Option<Qualifier>) -> Parsed<(Name, ItemKind)> {
    let (input, (_, name, _, params, result)) =
        (token("fn"), name, token("("), list_until(")", param), after("->", ty)).parse(input)?;
    let (input, body) = if input.at(";") { (input.advance(), None) } else { block.map(Some).parse(input)? };
    Ok((input, (name, ItemKind::Function(Function { qualifier, params, result, body }))))
}

fn param(input: Input) -> Parsed<Param> {
    let (input, binding) = match input.peek().text {
        "var" => (input.advance(), Binding::Var),
        "const" => (input.advance(), Binding::Const),
        _ => (input, Binding::Let),
    };
    let (input, (name, _, ty)) = (name, token(":"), ty).parse(input)?;
    Ok((input, Param { binding, name, ty }))
}

pub fn ty(start: Input) -> Parsed<Type> {
    let (input, kind) = nested(start, type_kind)?;
    Ok((input, Type { kind, span: input.span_from(start) }))
}

fn type_kind(input: Input) -> Parsed<TypeKind> {
    let rest = input.advance();
    match input.peek().text {
        "!" => Ok((rest, TypeKind::Never)),
        "&" => (opt(token("mut")), ty)
            .map(|(mutable, target)| TypeKind::Loan { mutable: mutable.is_some(), target: Box::new(target) })
            .parse(rest),
        "[" => {
            let (input, (element, length, _)) = (ty, after(";", expression), token("]")).parse(rest)?;
            let element = Box::new(element);
            let kind = match length {
                None => TypeKind::Slice(element),
                Some(length) if length.as_name().is_some_and(|name| name.text == "_") => {
                    TypeKind::Array(element, None)
                }
                Some(length) => TypeKind::Array(element, Some(Box::new(length))),
            };
            Ok((input, kind))
        }
        "*" => {
            input.fail(Diagnostic::error("Ply has no pointers").at(input.peek().span).help("use an index"))
        }
        "(" => input.fail(Diagnostic::error("Ply has no tuples").at(input.peek().span).help("use a struct")),
        _ if input.peek().kind == Kind::Name => path.map(TypeKind::Named).parse(input),
        _ => input.expected("a type"),
    }
}
