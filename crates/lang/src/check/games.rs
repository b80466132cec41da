//! `pgn` and `pgn_book`, which turn a file of games into a table.

use ply8_chess::book::{Book, Entry};
use ply8_chess::{Game, Move, Parsed, Position, Problems, pgn};
use ply8_source::{Diagnostic, Span};

use super::{Checked, Checker};
use crate::hir::Expr;
use crate::request::File;
use crate::syntax::ast;
use crate::types::Int;

fn squares(played: Move) -> u32 {
    played.from as u32 | (played.to as u32) << 6
}

impl Checker<'_> {
    pub(super) fn pgn(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let entry = |&played: &Move| squares(played) | played.promotion.map_or(0, |piece| piece as u32) << 12;
        let mut entries = Vec::new();
        self.read_games(arguments, span, |game| entries.extend(game.moves().iter().map(entry).chain([0])))?;
        self.table("games", Int::U16, entries, span)
    }

    pub(super) fn pgn_book(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let [_, moves] = arguments else {
            return self.fail(Diagnostic::error("`pgn_book` takes a path and a number of moves").at(span));
        };
        let moves = self.number(moves, "the size of a book", 0..=u16::MAX.into())?;
        let mut book = Book::default();
        self.read_games(&arguments[..1], span, |game| book.add(game))?;
        let entry = |entry: Entry| {
            squares(entry.played)
                | u32::from(entry.has_continuation) << 12
                | u32::from(entry.has_alternative) << 13
        };
        self.table(
            "book",
            Int::U16,
            book.entries(moves as usize).into_iter().map(entry).chain([0]).collect(),
            span,
        )
    }

    /// Passes on each usable game that begins at the starting position, and warns of the others.
    fn read_games(&mut self, path: &[ast::Expr], span: Span, mut take: impl FnMut(&Game)) -> Checked<()> {
        let File { name, bytes } = self.file(path, span)?;
        let file = self.sources.add(&name, &bytes).map_err(|error| self.report(error.at(span)))?;
        let (mut problems, mut usable, mut all) = (Problems::default(), 0, 0);
        for item in pgn::games(self.sources.text(file), file) {
            all += 1;
            let item = match item {
                Parsed::Whole(game) | Parsed::Partial(game, _) if *game.start() != Position::start() => {
                    let message = format!("game {all} of `{name}` does not begin at the starting position");
                    Parsed::Unusable(Diagnostic::warning(message).at(span))
                }
                item => item,
            };
            if let Ok(game) = problems.sift(item) {
                take(&game);
                usable += 1;
            }
        }
        let has_errors = problems.has_errors();
        self.diagnostics.extend(problems.into_diagnostics());
        if has_errors {
            return self.give_up();
        }
        if usable == 0 && all > 0 {
            return self.fail(Diagnostic::error(format!("no game of `{name}` can be used")).at(span));
        }
        if usable < all {
            let message = format!("skipped {} of the {all} games of `{name}`", all - usable);
            self.diagnostics.push(Diagnostic::warning(message));
        }
        Ok(())
    }
}
