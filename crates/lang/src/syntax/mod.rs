//! From text to syntax. Parsing always gives a lossless [tree](Node) and a list of errors: after a
//! fault it goes on at the next statement or item, and puts what it skipped in a [`Kind::Error`].
//! The checker works on an abstract form that is read from the tree.

mod abstraction;
mod advice;
pub(crate) mod ast;
mod expr;
mod input;
mod item;
mod lexer;
mod statement;
mod tree;

use ply8_source::{Diagnostic, FileId};

pub(crate) use abstraction::abstract_module;
pub use ast::Operator;
use input::{Input, Output};
pub use lexer::KEYWORDS;
use lexer::Token;
pub use tree::{Element, Kind, Leaf, Node, leaves, parts};

use crate::stack;
/// For a walk of the tree that recurses.
pub use crate::stack::ensure as deeply;

pub fn parse(file: FileId, text: &str) -> (Node, Vec<Diagnostic>) {
    stack::ensure(|| parse_with(item::module, file, text))
}

fn parse_with(parser: fn(Input), file: FileId, text: &str) -> (Node, Vec<Diagnostic>) {
    let output = Output::default();
    let tokens = lexer::tokenise(file, text, &mut output.errors.borrow_mut());
    parser(Input::new(&lexer::significant(file, &tokens), &output));
    (tree::build(&tokens, &output.extents.take()), output.errors.take())
}

/// Parses a file that is one expression.
pub(crate) fn parse_expression(file: FileId, text: &str) -> Result<ast::Expr, Vec<Diagnostic>> {
    let (tree, errors) = parse_with(expr::whole_expression, file, text);
    match tree.first_child() {
        Some(expr) if errors.is_empty() => Ok(abstraction::abstract_expression(file, &expr)),
        _ => Err(errors),
    }
}

/// Whether `fn NAME` or `use ...::NAME` is there. Tokens suffice, so a syntax error does not hide it.
pub(crate) fn mentions_function(file: FileId, text: &str, wanted: &str) -> bool {
    let tokens = lexer::significant(file, &lexer::tokenise(file, text, &mut Vec::new()));
    let declares = |[before, name, after]: &[Token; 3]| {
        name.text == wanted && (before.text == "fn" || before.text == "::" && after.text == ";")
    };
    tokens.array_windows().any(declares)
}
