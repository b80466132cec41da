//! Resolves names, checks types and computes constants.
//!
//! Items may stand in any order and types may depend on constants, so each item is checked when it
//! is first needed; meeting one that is still being checked is a cycle. A faulty expression gets
//! [`Type::Error`], which fits anywhere, so one fault gives one message. Code with a fault in it is
//! never evaluated.

mod attributes;
mod builtins;
mod calls;
mod context;
mod control;
mod data;
mod expr;
mod functions;
mod games;
mod indexing;
mod interface;
mod literals;
mod loans;
mod locals;
mod methods;
mod names;
mod operators;
mod patterns;
mod places;
mod print;
mod strings;
mod traversal;
mod type_items;
mod wrapping;

use std::ops::RangeInclusive;
use std::rc::Rc;

use index_vec::{IndexVec, define_index_type};
use ply8_source::{Diagnostic, Sources, Span};
use rustc_hash::FxHashMap;

use crate::evaluate::{Evaluator, Known};
use crate::hir::{self, Data, Expr, FnId, Phase};
use crate::index::Index;
use crate::modules::{ModuleId, Modules, ROOT};
use crate::request::Request;
use crate::syntax::ast;
use crate::types::{Int, Type};
use crate::{limits, stack};
pub use builtins::BUILT_IN_FUNCTIONS;
use context::Context;
pub use methods::INTEGER_METHODS;

define_index_type! { struct ItemId = u32; }

/// The result is whole only if no error is added to `diagnostics`.
pub fn check(
    sources: &mut Sources,
    request: &Request,
    modules: &Modules,
    diagnostics: &mut Vec<Diagnostic>,
    index: Option<&mut Index>,
) -> hir::Program {
    let mut checker = Checker {
        sources,
        request,
        modules,
        diagnostics,
        scopes: IndexVec::new(),
        items: IndexVec::new(),
        program: hir::Program::default(),
        bodies: IndexVec::new(),
        symbols: FxHashMap::default(),
        plain: FxHashMap::default(),
        notes: indexing::Notes::default(),
        context: Context::new(ROOT),
        faults: 0,
        depth: 0,
        steps: 0,
    };
    checker.declare_modules();
    checker.check_imports();
    for id in checker.items.indices() {
        if let Meaning::Function(function) = checker.meaning(id, Span::NONE) {
            checker.check_body(function);
        }
    }
    for module in modules.indices() {
        checker.check_interface(module);
        checker.check_assertions(module);
    }
    checker.find_entry();
    checker.check_defines();
    checker.warn_of_unused_items();
    if let Some(index) = index {
        *index = checker.finish_index();
    }
    checker.program
}

struct Checker<'a> {
    sources: &'a mut Sources,
    request: &'a Request<'a>,
    modules: &'a Modules,
    diagnostics: &'a mut Vec<Diagnostic>,
    scopes: IndexVec<ModuleId, names::Scope<'a>>,
    items: IndexVec<ItemId, Item<'a>>,
    program: hir::Program,
    /// The bodies that are still to be checked.
    bodies: IndexVec<FnId, functions::Progress<'a>>,
    /// The names that assembly sees.
    symbols: FxHashMap<&'a str, Span>,
    /// The values of plain numbers (see [`wrapping`]), by the place of the expression or of the declared name.
    plain: FxHashMap<Span, i64>,
    notes: indexing::Notes,
    context: Context,
    /// Grows with each error and each use of something faulty.
    faults: usize,
    depth: u32,
    steps: u64,
}

struct Item<'a> {
    module: ModuleId,
    syntax: &'a ast::Item,
    state: State,
    used: bool,
}

enum State {
    Waiting,
    Checking,
    Done(Meaning),
}

#[derive(Clone)]
enum Meaning {
    Type(Type),
    Data(Rc<Data>),
    Text(Rc<data::Text>),
    Strings(Rc<hir::Strings>),
    Function(FnId),
    Faulty,
}

/// How much had been met before an expression was checked.
struct Mark {
    faults: usize,
    callees: usize,
}

/// An error has been reported.
struct Reported;

type Checked<T> = Result<T, Reported>;

impl Checker<'_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.faults += usize::from(diagnostic.is_error());
        self.diagnostics.extend((!self.context.is_muted).then_some(diagnostic));
        Reported
    }

    fn fail<T>(&mut self, error: Diagnostic) -> Checked<T> {
        Err(self.report(error))
    }

    /// Fails without a message, because of a fault that has one.
    fn give_up<T>(&mut self) -> Checked<T> {
        self.faults += 1;
        Err(Reported)
    }

    fn meaning(&mut self, id: ItemId, used_at: Span) -> Meaning {
        let Item { module, syntax, .. } = self.items[id];
        let name = &syntax.name;
        match &self.items[id].state {
            State::Done(meaning) => return meaning.clone(),
            State::Checking => {
                let error = Diagnostic::error(format!("`{}` depends on itself", name.text));
                self.report(
                    error.label(used_at, "needed here").label(name.span, "while this is being defined"),
                );
                return Meaning::Faulty;
            }
            State::Waiting => self.items[id].state = State::Checking,
        }
        let meaning = self.within(Context::new(module), |this| {
            this.deeper(name.span, 10, |this| match &syntax.kind {
                ast::ItemKind::Data(data) => this.data(id, data),
                ast::ItemKind::Function(function) => this.function(id, function).map(Meaning::Function),
                _ => this.type_item(id).map(Meaning::Type),
            })
        });
        let meaning = meaning.unwrap_or(Meaning::Faulty);
        self.items[id].state = State::Done(meaning.clone());
        meaning
    }

    fn within<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = work(self);
        self.context = outer;
        result
    }

    /// Bounds recursion through definitions, where an item weighs 10 and an expression 1.
    fn deeper<T>(
        &mut self,
        span: Span,
        weight: u32,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.depth >= 12 * limits::EVALUATION_DEPTH {
            let error = Diagnostic::error("definitions depend on each other too deeply").at(span);
            return self.fail(error.note(format!("the limit is {} levels", limits::EVALUATION_DEPTH)));
        }
        self.depth += weight;
        let result = stack::ensure(|| work(self));
        self.depth -= weight;
        result
    }

    /// The name that maps and profiles show.
    fn full_name(&self, id: ItemId) -> String {
        let Item { module, syntax, .. } = self.items[id];
        match module {
            ROOT => syntax.name.text.clone(),
            _ => format!("{}::{}", self.modules[module].name, syntax.name.text),
        }
    }

    /// Checks an expression and computes it at once, unless it is faulty.
    fn evaluate(&mut self, check: impl FnOnce(&mut Self) -> Checked<Expr>) -> Checked<Data> {
        let mark = self.mark();
        let expr = check(self)?;
        self.evaluate_since(mark, &expr)
    }

    fn mark(&self) -> Mark {
        Mark { faults: self.faults, callees: self.context.summary.callees.len() }
    }

    /// Computes an expression that was checked after the mark. Its calls leave no trace.
    fn evaluate_since(&mut self, mark: Mark, expr: &Expr) -> Checked<Data> {
        let callees = self.context.summary.callees.split_off(mark.callees);
        self.check_bodies_from(callees, expr.span)?;
        if self.faults != mark.faults {
            return self.give_up();
        }
        match Evaluator::new(&self.program.functions, &Known::default(), &mut self.steps).run(expr) {
            Ok(data) => Ok(data),
            Err(Some(error)) => self.fail(error),
            Err(None) => self.give_up(),
        }
    }

    /// A scalar that must be known now, such as a length or a pattern.
    fn constant(&mut self, what: &str, check: impl FnOnce(&mut Self) -> Checked<Expr>) -> Checked<i64> {
        let data = self.evaluate(|this| {
            let expr = check(this)?;
            let error = Diagnostic::error(format!("{what} must be constant"));
            match expr.phase {
                Phase::Checking => Ok(expr),
                Phase::Lowering => this.fail(
                    error
                        .label(expr.span, "this depends on a `let` or a const parameter")
                        .help("use a `const` that depends on neither"),
                ),
                Phase::Running => this.fail(error.label(expr.span, "this is not known when compiling")),
            }
        })?;
        Ok(data.ty.int().value(data.cells[0]))
    }

    /// A constant of any integer type, within bounds.
    fn number(&mut self, expr: &ast::Expr, what: &str, bounds: RangeInclusive<u32>) -> Checked<u32> {
        let value = self.constant(what, |this| this.integer(expr, Some(&Type::Int(Int::U32))))?;
        match u32::try_from(value) {
            Ok(value) if bounds.contains(&value) => Ok(value),
            _ => {
                let error = format!("{what} must be from {} to {}", bounds.start(), bounds.end());
                self.fail(Diagnostic::error(error).label(expr.span, format!("this is {value}")))
            }
        }
    }

    fn check_assertions(&mut self, module: ModuleId) {
        for assertion in &self.modules[module].syntax.assertions {
            let check = |this: &mut Self| this.expect(assertion, &Type::Unit);
            let _reported = self.within(Context::new(module), |this| this.evaluate(check));
        }
    }

    fn warn_of_unused_items(&mut self) {
        for Item { syntax, used, .. } in &self.items {
            if !used && !syntax.public && !syntax.name.text.starts_with('_') {
                let warning = Diagnostic::warning(format!("`{}` is never used", syntax.name.text));
                self.diagnostics.push(warning.at(syntax.name.span));
            }
        }
    }
}
