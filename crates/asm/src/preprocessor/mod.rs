//! Decides which lines are assembled, and with what text: includes, conditions, macros and replacements.

mod arguments;
mod conditions;
mod expansion;
mod files;
mod frames;
mod macros;
pub mod nasm;
mod packages;
mod rewrite;
mod strings;
mod substitution;
mod token_functions;

use std::rc::Rc;

use ply8_source::Sources;
use rustc_hash::FxHashMap;

use self::conditions::Condition;
pub use self::conditions::Test;
use self::files::Files;
pub use self::files::Inclusion;
use self::frames::Frame;
pub use self::macros::Macros;
use self::rewrite::Replacement;
pub use self::token_functions::TokenFunction;
use crate::Loader;
use crate::dialects::Rules;
use crate::limits::Budget;
use crate::statement::{Splitter, Statement};
use crate::syntax::{Line, Name, Names};

pub struct Preprocessor<'a, 'l> {
    rules: &'static Rules,
    sources: &'a mut Sources,
    loader: &'a mut Loader<'l>,
    files: Files,
    pub macros: Macros,
    pub budget: Budget,
    frames: Vec<Frame>,
    conditions: Vec<Condition>,
    /// What ends the open `comment`.
    pub comment_end: Option<char>,
    pub replacements: FxHashMap<Name, Rc<Replacement>>,
    pub nasm: nasm::State,
}

impl<'a, 'l> Preprocessor<'a, 'l> {
    pub fn new(rules: &'static Rules, sources: &'a mut Sources, loader: &'a mut Loader<'l>) -> Self {
        let (files, macros, budget, frames, conditions, replacements, nasm) = Default::default();
        Preprocessor {
            rules,
            sources,
            loader,
            files,
            macros,
            budget,
            frames,
            conditions,
            comment_end: None,
            replacements,
            nasm,
        }
    }

    pub fn start_pass(&mut self) {
        if !self.rules.symbols.outlive_pass {
            self.macros.forget_bodies();
        }
        self.budget = Budget::default();
        self.replacements.clear();
        self.files.imported.clear();
        self.comment_end = None;
    }

    pub fn split<'t>(&self, names: &Names, line: Line<'t>) -> Statement<'t> {
        Splitter { names, macros: &self.macros }.split(line)
    }
}
