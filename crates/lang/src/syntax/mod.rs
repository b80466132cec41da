//! From text to syntax trees. Parsing always gives a tree and a list of errors: after a fault it
//! goes on at the next statement or item, and marks what it skipped so that the checker keeps quiet.

mod advice;
pub mod ast;
mod expr;
mod input;
mod item;
mod lexer;
mod statement;

use std::cell::RefCell;

use ply8_source::{Diagnostic, FileId};

use input::Input;

pub fn parse_module(file: FileId, text: &str, errors: &mut Vec<Diagnostic>) -> ast::Module {
    let reported = RefCell::new(Vec::new());
    let tokens = lexer::tokenise(file, text, &mut reported.borrow_mut());
    let module = item::module(Input::new(&tokens, &reported));
    errors.extend(reported.into_inner());
    module
}

/// Parses a file that is one expression.
pub fn parse_expression(file: FileId, text: &str) -> Result<ast::Expr, Vec<Diagnostic>> {
    let reported = RefCell::new(Vec::new());
    let tokens = lexer::tokenise(file, text, &mut reported.borrow_mut());
    let input = Input::new(&tokens, &reported);
    let parsed = expr::whole_expression(input).map_err(|fault| input.recover(fault));
    match parsed {
        Ok((_, expr)) if reported.borrow().is_empty() => Ok(expr),
        _ => Err(reported.take()),
    }
}

/// Whether `fn main` or `use ...::main` is there. Tokens suffice, so a syntax error does not hide it.
pub fn mentions_main(file: FileId, text: &str) -> bool {
    let tokens = lexer::tokenise(file, text, &mut Vec::new());
    let declares = |[before, name, after]: &[lexer::Token; 3]| {
        name.text == "main" && (before.text == "fn" || before.text == "::" && after.text == ";")
    };
    tokens.array_windows().any(declares)
}
