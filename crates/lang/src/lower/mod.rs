//! Translates the checked program to SSA form, starting from what can be entered.
//!
//! The IR has no pointers, so each function is translated once for each [`Instance`]: the values of
//! its const parameters and the objects lent to it. Values without arrays live in SSA operands; all
//! else lives in objects (see [`storage`]).

mod builder;
mod call;
mod call_graph;
mod control;
mod copy;
mod expr;
mod function;
mod loan_index;
mod mentions;
mod place;
mod pool;
mod probes;
mod storage;
mod symbols;

use std::collections::VecDeque;

use index_vec::IndexVec;
use ply8_ir::{self as ir, FunctionId, Linkage, Operand, Terminator, Ty};
use ply8_probe::{FunctionSymbols, Probes, Symbols};
use ply8_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::hir::{self, FnId};
use crate::limits;
use crate::request::{Debugging, Entry, Instrumentation};
use call::{Instance, Passing};
use call_graph::CallGraph;
use pool::{Plan, Pools};
use storage::Storage;

pub struct Lowered {
    pub program: ir::Program,
    pub probes: Probes,
    pub symbols: Option<Symbols>,
}

pub fn lower(
    source: &hir::Program,
    entry: Entry,
    instrumentation: Instrumentation,
) -> Result<Lowered, Vec<Diagnostic>> {
    let calls = CallGraph::new(source);
    // Index widths depend on the sizes of the pools, which only a whole pass finds out.
    let mut plan = Plan::default();
    loop {
        let mut unit = Unit::new(source, &calls, plan.clone(), instrumentation);
        unit.lower(entry);
        unit.errors.extend(call_graph::unbounded_cycles(&unit.functions, &unit.origins, source));
        if !unit.errors.is_empty() {
            return Err(unit.errors);
        }
        let found = unit.pools.plan();
        if found == plan {
            return Ok(unit.finish());
        }
        plan = found;
    }
}

/// Control does not get past this point: it has left, or an error has been reported.
struct Diverged;

type Flow<T> = Result<T, Diverged>;

/// The whole program, as far as it is translated.
struct Unit<'a> {
    source: &'a hir::Program,
    calls: &'a CallGraph,
    functions: IndexVec<FunctionId, ir::Function>,
    origins: IndexVec<FunctionId, FnId>,
    instances: FxHashMap<Instance, FunctionId>,
    externs: FxHashMap<&'a str, FunctionId>,
    pending: VecDeque<(FunctionId, Instance)>,
    names: Names,
    storage: Storage,
    pools: Pools,
    debug: ir::DebugInfo,
    /// By where they are declared, and their names.
    variables: FxHashMap<(Span, String), ir::VariableId>,
    instrumentation: Instrumentation,
    probes: Probes,
    symbols: Vec<FunctionSymbols>,
    errors: Vec<Diagnostic>,
    steps: u64,
    operations: usize,
}

/// Keeps names apart by numbering them.
#[derive(Clone, Default)]
struct Names {
    taken: FxHashSet<String>,
    next: FxHashMap<String, u32>,
}

impl Names {
    fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.next.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wanted}.{number}");
        }
        name
    }
}

impl<'a> Unit<'a> {
    fn new(
        source: &'a hir::Program,
        calls: &'a CallGraph,
        plan: Plan,
        instrumentation: Instrumentation,
    ) -> Self {
        let visible = source.functions.iter().filter(|function| function.linkage != Linkage::Internal);
        let symbols =
            visible.map(|function| &function.name).chain(source.pinned.iter().map(|data| &data.name));
        let names =
            Names { taken: symbols.cloned().chain(["main".to_owned()]).collect(), ..Names::default() };
        Unit {
            source,
            calls,
            functions: IndexVec::new(),
            origins: IndexVec::new(),
            instances: FxHashMap::default(),
            externs: FxHashMap::default(),
            pending: VecDeque::new(),
            storage: Storage::new(names.clone()),
            names,
            pools: Pools::new(plan),
            debug: ir::DebugInfo::default(),
            variables: FxHashMap::default(),
            instrumentation,
            probes: Probes::default(),
            symbols: Vec::new(),
            errors: Vec::new(),
            steps: 0,
            operations: 0,
        }
    }

    fn finish(self) -> Lowered {
        let debugging = self.instrumentation.debugging;
        let globals = (debugging != Debugging::Off).then(|| self.globals());
        let mut program =
            ir::Program { objects: self.storage.objects, functions: self.functions, debug: self.debug };
        if debugging == Debugging::Traced {
            symbols::keep_in_memory(&mut program);
        }
        let symbols =
            globals.map(|globals| Symbols { program: program.clone(), globals, functions: self.symbols });
        Lowered { program, probes: self.probes, symbols }
    }

    fn fail<T>(&mut self, error: Diagnostic) -> Flow<T> {
        self.errors.push(error);
        Err(Diverged)
    }

    fn lower(&mut self, entry: Entry) {
        let source = self.source;
        for data in &source.pinned {
            let _reported = self.storage.global(data).map_err(|error| self.errors.push(error));
        }
        match (entry, source.main) {
            (Entry::Main, Some(main)) => self.add_root(main, "main", Linkage::Export),
            (Entry::Tests(names), _) => drop(self.add_tests(names)),
            _ => {}
        }
        for (id, function) in source.functions.iter_enumerated() {
            if matches!(function.linkage, Linkage::Export | Linkage::Interrupt) && Some(id) != source.main {
                self.add_root(id, &function.name, function.linkage);
            }
        }
        while let Some((id, instance)) = self.pending.pop_front()
            && self.operations <= limits::OPERATIONS
        {
            function::lower(self, id, &instance);
        }
    }

    fn add_root(&mut self, function: FnId, name: &str, linkage: Linkage) {
        let arguments = vec![Passing::Value; self.source.functions[function].params.len()];
        let instance =
            Instance { function, arguments, handler: (linkage == Linkage::Interrupt).then_some(function) };
        let id = self.declare(&instance, name.to_owned(), linkage);
        // `main` is entered once, so a call to it gets a copy.
        if name != "main" {
            self.instances.insert(instance, id);
        }
    }

    fn test(&mut self, name: &str) -> Flow<FunctionId> {
        let functions = &self.source.functions;
        let Some(&function) = self.source.tests.iter().find(|&&id| functions[id].name == name) else {
            let names = self.source.tests.iter().map(|&id| &functions[id].name);
            return self.fail(Diagnostic::error(format!("there is no test `{name}`")).suggest(name, names));
        };
        let id = self.instance(
            Instance { function, arguments: Vec::new(), handler: None },
            functions[function].span,
        )?;
        // All the tests in one function would take longer to compile.
        self.functions[id].inline = ir::Inline::Never;
        Ok(id)
    }

    fn add_tests(&mut self, names: &[&str]) -> Flow<()> {
        assert!(names.len() <= Entry::MOST_TESTS, "a byte chooses the test");
        let tests: Vec<FunctionId> = names.iter().map(|name| self.test(name)).collect::<Flow<_>>()?;
        let &first = tests.first().ok_or(Diverged)?;
        let span = self.functions[first].span;
        let mut main = ir::Function {
            linkage: Linkage::Export,
            span,
            ..ir::Function::new("main", &[Ty::I8], &[Ty::I16])
        };
        let mut edges = Vec::new();
        for test in tests {
            let (block, location) = (main.add_block(&[]), self.functions[test].span.into());
            let mut builder = ir::Builder { location, ..ir::Builder::new(&mut main, block) };
            builder.call(test, Vec::new(), &[]);
            builder.terminate(Terminator::Return(vec![Operand::int(Ty::I16, 0)]));
            edges.push(ir::Edge::to(block));
        }
        let (value, last) = (main.params()[0].into(), edges.pop().expect("there is a first"));
        let arms: Vec<_> = (0..).map(|number| vec![number]).zip(edges).collect();
        ir::Builder { location: span.into(), ..ir::Builder::new(&mut main, ir::Function::ENTRY) }.terminate(
            if arms.is_empty() {
                Terminator::Jump(last)
            } else {
                Terminator::Switch { value, arms, default: Some(last) }
            },
        );
        self.functions.push(main);
        self.origins.push(self.origins[first]);
        Ok(())
    }

    /// The function for an instance, which is translated later if it is new.
    fn instance(&mut self, instance: Instance, span: Span) -> Flow<FunctionId> {
        let function = &self.source.functions[instance.function];
        if let Linkage::Extern { .. } = function.linkage {
            return self.external(&instance);
        }
        if let Some(&id) = self.instances.get(&instance) {
            return Ok(id);
        }
        if self.functions.len() - self.probes.len() >= limits::FUNCTIONS {
            let error = Diagnostic::error("the program has too many functions")
                .label(span, format!("this needs another copy of `{}`", function.name))
                .note(format!("the limit is {}, counting each specialisation", limits::FUNCTIONS));
            self.pending.clear();
            return self.fail(error);
        }
        let name = self.names.unique(&instance.name(self.source, &self.storage));
        let id = self.declare(&instance, name, Linkage::Internal);
        self.instances.insert(instance, id);
        Ok(id)
    }

    /// Several modules may declare the same routine.
    fn external(&mut self, instance: &Instance) -> Flow<FunctionId> {
        let function = &self.source.functions[instance.function];
        let Some(&id) = self.externs.get(function.name.as_str()) else {
            let defined = self.functions.iter().find(|other| other.name == function.name);
            if let Some(other) = defined.map(|other| other.span) {
                let error = Diagnostic::error(format!("`{}` is not in assembly", function.name));
                return self.fail(error.at(function.span).label(other, "it is defined here"));
            }
            let id = self.declare(instance, function.name.clone(), function.linkage);
            self.externs.insert(&function.name, id);
            return Ok(id);
        };
        let first = &self.source.functions[self.origins[id]];
        if instance.signature(first) != instance.signature(function)
            || first.params.len() != function.params.len()
            || first.linkage != function.linkage
        {
            let error = Diagnostic::error(format!("two declarations of `{}` differ", function.name));
            return self.fail(error.at(function.span).label(first.span, "the other one"));
        }
        Ok(id)
    }

    fn declare(&mut self, instance: &Instance, name: String, linkage: Linkage) -> FunctionId {
        let source = &self.source.functions[instance.function];
        let (params, results) = instance.signature(source);
        let id = self.functions.push(ir::Function {
            source_name: source.name.clone(),
            linkage,
            max_depth: source.max_depth,
            inline: source.inline,
            span: source.span,
            ..ir::Function::new(name, &params, &results)
        });
        self.origins.push(instance.function);
        if !self.functions[id].is_extern() {
            self.pending.push_back((id, instance.clone()));
        }
        id
    }
}
