//! The Ply language: parser, checker and lowering.
//!
//! ```text
//! text ─ syntax ─ modules ─ check ─┬─ hir ─ lower ─ ply8_ir::Program
//!                             │    └─ index  │
//!                             └─ evaluate ───┘
//! ```
//!
//! Internal to ply8: this API may change in any release.

mod advice;
mod check;
mod evaluate;
mod hir;
mod index;
mod limits;
mod lower;
mod modules;
mod request;
mod stack;
pub mod syntax;
mod types;

use ply8_source::{Diagnostic, FileId, Sources};
use rustc_hash::FxHashSet;

pub use check::{BUILT_IN_FUNCTIONS, INTEGER_METHODS};
pub use index::{Index, Member, Receiver, Symbol, SymbolKind};
pub use request::{
    Analysis, Compiled, Debugging, Define, Encoding, Entry, File, Instrumentation, Loader, Request, Test,
    ascii,
};

/// Compiles a program to SSA form. On failure, gives the errors in the order of the source.
pub fn compile(sources: &mut Sources, request: &Request) -> Result<Compiled, Vec<Diagnostic>> {
    stack::ensure(|| Checked::new(sources, request, None).lower(request.entry))
}

/// Finds what [`compile`] would report, and what each name means, however faulty the program is.
/// With [`Entry::None`], the faults of every test count.
pub fn analyse(request: &Request) -> Analysis {
    stack::ensure(|| {
        let (mut sources, mut index) = (Sources::new(), Index::default());
        let checked = Checked::new(&mut sources, request, Some(&mut index));
        let lowered = checked.lower(request.entry).and_then(|compiled| {
            let tests = compiled.tests.iter().filter(|_| request.entry == Entry::None);
            let names: Vec<&str> = tests.map(|test| test.name.as_str()).collect();
            names
                .chunks(Entry::MOST_TESTS)
                .try_for_each(|names| checked.lower(Entry::Tests(names)).map(drop))?;
            Ok(compiled.warnings)
        });
        Analysis { sources, index, diagnostics: lowered.unwrap_or_else(|errors| errors) }
    })
}

/// The program is whole only if there is no error.
struct Checked {
    program: hir::Program,
    instrumentation: Instrumentation,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Checked {
    fn new(sources: &mut Sources, request: &Request, index: Option<&mut Index>) -> Checked {
        let mut diagnostics = Vec::new();
        let modules = modules::load(sources, request, &mut diagnostics);
        let program = check::check(sources, request, &modules, &mut diagnostics, index);
        let (errors, warnings) = diagnostics.into_iter().partition(Diagnostic::is_error);
        Checked {
            program,
            instrumentation: request.instrumentation,
            errors: tidy(errors),
            warnings: tidy(warnings),
        }
    }

    fn lower(&self, entry: Entry) -> Result<Compiled, Vec<Diagnostic>> {
        if !self.errors.is_empty() {
            return Err(self.errors.clone());
        }
        let checked = &self.program;
        let lower::Lowered { program, probes, symbols } =
            lower::lower(checked, entry, self.instrumentation).map_err(tidy)?;
        let test = |&id| {
            let function: &hir::Function = &checked.functions[id];
            Test { name: function.name.clone(), span: function.span }
        };
        let tests = checked.tests.iter().map(test).collect();
        let text = |function: &hir::Function| {
            Some((function.span.to(function.body.as_ref()?.expr.span), function.name.clone()))
        };
        Ok(Compiled {
            program,
            warnings: self.warnings.clone(),
            tests,
            outline: ply8_probe::Outline::new(checked.functions.iter().filter_map(text).collect()),
            probes,
            symbols,
            idle_defines: checked.idle_defines.clone(),
        })
    }
}

/// Whether a file declares or imports `main`, and so is a program rather than a module of one.
/// What is not text counts as a program, so that compiling it tells the real fault.
pub fn has_main(file: &File) -> bool {
    ply8_source::without_padding(&ply8_source::decode(&file.bytes)).contains('\0')
        || has_function(file, "main")
}

/// Whether a file declares or imports a function of this name.
pub fn has_function(file: &File, name: &str) -> bool {
    syntax::mentions_function(FileId(0), &ply8_source::decode(&file.bytes), name)
}

fn tidy(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.span(), diagnostic.message.clone())));
    diagnostics.sort_by_key(Diagnostic::span);
    if let Some(first_left_out) = diagnostics.get(limits::DIAGNOSTICS) {
        let message = format!("more follow, but only the first {} are shown", limits::DIAGNOSTICS);
        let last = Diagnostic { severity: first_left_out.severity, ..Diagnostic::error(message) };
        diagnostics.truncate(limits::DIAGNOSTICS);
        diagnostics.push(last);
    }
    diagnostics
}
