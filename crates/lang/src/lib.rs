//! The Ply language: parser, checker and lowering.
//!
//! ```text
//! text ─ syntax ─ modules ─ check ─ hir ─ lower ─ ply8_ir::Program
//!                             └─ evaluate ──┘
//! ```
//!
//! Internal to ply8: this API may change in any release.

mod advice;
mod check;
mod evaluate;
mod hir;
mod limits;
mod lower;
mod modules;
mod request;
mod stack;
mod syntax;
mod types;

use ply8_source::{Diagnostic, FileId, Sources};
use rustc_hash::FxHashSet;

pub use request::{Compiled, Define, Encoding, Entry, File, Loader, Request, Test, ascii};

/// Compiles a program to SSA form. On failure, gives the errors in the order of the source.
pub fn compile(sources: &mut Sources, request: &Request) -> Result<Compiled, Vec<Diagnostic>> {
    stack::ensure(|| {
        let mut diagnostics = Vec::new();
        let modules = modules::load(sources, request, &mut diagnostics);
        let checked = check::check(sources, request, &modules, &mut diagnostics);
        let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(Diagnostic::is_error);
        if !errors.is_empty() {
            return Err(tidy(errors));
        }
        let (program, assertions) = lower::lower(&checked, request.entry).map_err(tidy)?;
        let test = |&id| {
            let function: &hir::Function = &checked.functions[id];
            Test { name: function.name.clone(), span: function.span }
        };
        let tests = checked.tests.iter().map(test).collect();
        Ok(Compiled {
            program,
            warnings: tidy(warnings),
            tests,
            assertions,
            idle_defines: checked.idle_defines,
        })
    })
}

/// Whether a file declares or imports `main`, and so is a program rather than a module of one.
/// What is not text counts as a program, so that compiling it tells the real fault.
pub fn has_main(file: &File) -> bool {
    let text = ply8_source::decode(&file.bytes);
    ply8_source::without_padding(&text).contains('\0') || syntax::mentions_main(FileId(0), &text)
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
