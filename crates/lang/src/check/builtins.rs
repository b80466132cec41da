//! The functions and names that need no declaration. A declaration of the same name hides one.

use ply8_chess::{Color, Position};
use ply8_ir::{Space, Storage};
use ply8_source::{Diagnostic, Span};

use super::expr::Hint;
use super::names::Definition;
use super::{Checked, Checker, Meaning};
use crate::evaluate::packed_in;
use crate::hir::{Expr, ExprKind};
use crate::modules::find_file;
use crate::request::File;
use crate::syntax::ast;
use crate::types::{Int, Type};

const NO_SQUARE: u32 = 0x88;

/// `A1` to `H8`, as rank × 16 + file.
pub fn square(name: &str) -> Option<u8> {
    match name.as_bytes() {
        [file @ b'A'..=b'H', rank @ b'1'..=b'8'] => Some((rank - b'1') << 4 | (file - b'A')),
        _ => None,
    }
}

pub const BUILT_IN_FUNCTIONS: [&str; 9] = [
    "address_of",
    "assert",
    "debug_print",
    "fen",
    "fen_state",
    "include_bytes",
    "pgn",
    "pgn_book",
    "size_of",
];

type Builtin<C> = fn(&mut C, &[ast::Expr], Span) -> Checked<Expr>;

impl Checker<'_> {
    pub(super) fn builtin(name: &str) -> Option<Builtin<Self>> {
        Some(match name {
            "address_of" => Self::address_of,
            "assert" => Self::assert,
            "debug_print" => Self::debug_print,
            "fen" => Self::fen,
            "fen_state" => Self::fen_state,
            "include_bytes" => Self::include_bytes,
            "pgn" => Self::pgn,
            "pgn_book" => Self::pgn_book,
            _ => return None,
        })
    }

    fn only<'e>(&mut self, arguments: &'e [ast::Expr], span: Span) -> Checked<&'e ast::Expr> {
        self.expect_arguments(1, arguments.len(), span)?;
        Ok(&arguments[0])
    }

    fn assert(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let (condition, message) = match arguments {
            [condition] => (condition, None),
            [condition, message] => (condition, Some(self.text(message)?.text.plain())),
            _ => {
                return self
                    .fail(Diagnostic::error("`assert` takes a condition, and may take a message").at(span));
            }
        };
        let condition = self.expect(condition, &Type::Bool)?;
        Ok(Expr::running(ExprKind::Assert(Box::new(condition), message), Type::Unit, span))
    }

    fn address_of(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let argument = self.only(arguments, span)?;
        let place = self.expr(argument, None)?;
        let error = match &place.root().kind {
            _ if self.context.is_const => Diagnostic::error("an address is not known when compiling"),
            _ if packed_in(&place).1.is_some() => {
                Diagnostic::error("a field of a packed struct has no address")
            }
            ExprKind::Data(data) if data.storage == Storage::Device(Space::Port) => {
                Diagnostic::error("a port has no address in memory")
            }
            ExprKind::Data(data) if data.is_pinned() => {
                return Ok(Expr::running(ExprKind::AddressOf(Box::new(place)), Type::U16, span));
            }
            _ => Diagnostic::error("only pinned data has an address")
                .help("make it a global with `#[at(ADDRESS)]`, or with `#[align(1)]` if any address will do"),
        };
        self.fail(error.at(place.span))
    }

    /// Unlike the others it needs a hint, and so is no [`Builtin`].
    pub(super) fn is_size_of(&mut self, path: &[ast::Name]) -> bool {
        matches!(path, [name] if name.text == "size_of" && self.is_undeclared(name))
    }

    pub(super) fn size_of(&mut self, arguments: &[ast::Expr], hint: Hint, span: Span) -> Checked<Expr> {
        let argument = self.only(arguments, span)?;
        match self.measured_type(argument)? {
            Type::Slice(_) => {
                let error =
                    Diagnostic::error("the size of a slice is not known when compiling").at(argument.span);
                self.fail(error.help("multiply its `.len()` by the size of an element"))
            }
            ty => self.count(ty.size().bytes, hint, span),
        }
    }

    /// The type that an expression spells, or else the one that it has.
    fn measured_type(&mut self, expr: &ast::Expr) -> Checked<Type> {
        match &expr.kind {
            ast::ExprKind::Repeat(element, len) => {
                let element = self.deeper(expr.span, 1, |this| this.measured_type(element))?;
                let len = self.array_length(len)?;
                self.array_type(element, len as usize, expr.span)
            }
            ast::ExprKind::Path(path) if self.names_type(path)? => self.named_type(path),
            _ => Ok(self.unread(expr)?.ty),
        }
    }

    fn names_type(&mut self, path: &[ast::Name]) -> Checked<bool> {
        match path {
            [name] if self.context.look_up(&name.text).is_some() => Ok(false),
            [name] if self.is_undeclared(name) => Ok(square(&name.text).is_none()),
            _ => Ok(matches!(self.resolve(self.context.module, path)?,
                Definition::Item(id) if matches!(self.meaning(id, ast::span_of(path)), Meaning::Type(_)))),
        }
    }

    fn read_fen<T>(
        &mut self,
        arguments: &[ast::Expr],
        span: Span,
        read: fn(&str) -> Result<T, String>,
    ) -> Checked<T> {
        let argument = self.only(arguments, span)?;
        read(&self.text(argument)?.text.plain())
            .map_err(|cause| self.report(Diagnostic::error("this FEN is faulty").label(argument.span, cause)))
    }

    fn fen(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let letters = self.read_fen(arguments, span, ply8_chess::placement)?;
        self.table("fen", Int::U8, letters.map(u32::from).to_vec(), span)
    }

    fn fen_state(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let position = self.read_fen(arguments, span, Position::from_fen)?;
        let rights =
            |side| u32::from(position.castling(side).short) | u32::from(position.castling(side).long) << 1;
        let state = vec![
            (position.side_to_move() == Color::Black).into(),
            rights(Color::White) | rights(Color::Black) << 2,
            position
                .en_passant()
                .map_or(NO_SQUARE, |square| (square.rank() as u32) << 4 | square.file() as u32),
            position.halfmove_clock().min(255),
        ];
        self.table("fen_state", Int::U8, state, span)
    }

    pub(super) fn file(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<File> {
        let argument = self.only(arguments, span)?;
        let text = self.text(argument)?;
        let path = text.text.plain();
        match find_file(self.request, &path, text.home.map(|home| self.sources.name(home)), argument.span) {
            Ok(Some(file)) => Ok(file),
            Ok(None) => {
                self.fail(Diagnostic::error(format!("cannot find the file `{path}`")).at(argument.span))
            }
            Err(error) => self.fail(error),
        }
    }

    fn include_bytes(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let bytes = self.file(arguments, span)?.bytes;
        self.table("bytes", Int::U8, bytes.into_iter().map(u32::from).collect(), span)
    }
}
