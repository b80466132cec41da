//! What is in scope inside one function or one constant.

use std::rc::Rc;

use index_vec::IndexVec;
use ply8_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::loans::LocalLoan;
use crate::hir::{Data, Local, LocalId, Mode, Phase, Summary};
use crate::modules::ModuleId;
use crate::syntax::ast::Name;
use crate::types::Type;

pub struct Context {
    pub module: ModuleId,
    /// The result of the function, if this is one.
    pub result: Option<Type>,
    /// The code must be able to run while compiling.
    pub is_const: bool,
    pub locals: IndexVec<LocalId, Local>,
    pub loops: Vec<OpenLoop>,
    pub summary: Summary,
    /// Locals that are `u8` only because they start from a literal.
    pub defaulted: FxHashSet<LocalId>,
    /// The loan behind each use of a local loan's name.
    pub loan_uses: FxHashMap<Span, Rc<LocalLoan>>,
    /// After a syntax error, the rest of its block is checked only for the sake of the index.
    pub is_muted: bool,
    entries: Vec<Entry>,
    /// The entry that each name means now.
    visible: FxHashMap<String, usize>,
}

struct Entry {
    name: Name,
    meaning: LocalMeaning,
    shadowed: Option<usize>,
    used: bool,
}

#[derive(Clone)]
pub enum LocalMeaning {
    Variable(LocalId),
    Constant(Rc<Data>),
    Loan(Rc<LocalLoan>),
}

pub struct OpenLoop {
    pub label: Option<String>,
    /// A labelled block, which only its label can leave.
    pub is_block: bool,
    pub takes_value: bool,
    pub hint: Option<Type>,
    /// The type that the `break`s so far have given.
    pub result: Option<Type>,
}

impl Context {
    pub fn new(module: ModuleId) -> Self {
        Context {
            module,
            result: None,
            is_const: true,
            locals: IndexVec::new(),
            loops: Vec::new(),
            summary: Summary::default(),
            defaulted: FxHashSet::default(),
            loan_uses: FxHashMap::default(),
            is_muted: false,
            entries: Vec::new(),
            visible: FxHashMap::default(),
        }
    }

    pub fn define(&mut self, name: &Name, meaning: LocalMeaning) {
        if name.text != "_" {
            let shadowed = self.visible.insert(name.text.clone(), self.entries.len());
            self.entries.push(Entry {
                name: name.clone(),
                meaning,
                shadowed,
                used: name.text.starts_with('_'),
            });
        }
    }

    pub fn declare(&mut self, name: &Name, ty: Type, mode: Mode, mutable: bool, phase: Phase) -> LocalId {
        self.summary.holds_arrays |= ty.has_array() && mode == Mode::Value && phase == Phase::Running;
        let local =
            self.locals.push(Local { name: name.text.clone(), span: name.span, ty, mode, mutable, phase });
        self.define(name, LocalMeaning::Variable(local));
        local
    }

    /// Also gives the place where it is declared.
    pub fn look_up(&mut self, name: &str) -> Option<(LocalMeaning, Span)> {
        let entry = &mut self.entries[*self.visible.get(name)?];
        entry.used = true;
        Some((entry.meaning.clone(), entry.name.span))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.visible.keys().map(String::as_str)
    }
}

impl Checker<'_> {
    /// Forgets the names that `work` declares in the text `scope`.
    pub(super) fn scoped<T>(&mut self, scope: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.context.entries.len();
        let result = work(self);
        for Entry { name, meaning, shadowed, used } in self.context.entries.split_off(mark).into_iter().rev()
        {
            match shadowed {
                Some(entry) => self.context.visible.insert(name.text.clone(), entry),
                None => self.context.visible.remove(&name.text),
            };
            self.note_local(&name, &meaning, scope);
            if !used {
                let warning = Diagnostic::warning(format!("`{}` is never used", name.text)).at(name.span);
                self.report(warning.help(format!("if that is meant, call it `_{}`", name.text)));
            }
        }
        result
    }
}
