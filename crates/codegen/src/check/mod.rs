//! Translation validation: proofs, in every build, that the emitted code does what the machine IR says.
//!
//! [`selection`] runs the selected instructions symbolically beside the machine IR. [`finishing`] then
//! shows that the final code runs the same instructions on every path. Both know the CPU only through
//! the tables of `isa`.

mod bdd;
mod borders;
mod effects;
mod executor;
mod finishing;
mod invariant;
mod meaning;
mod prover;
mod selection;
mod stack;
mod terms;

use std::rc::Rc;

use ply8_isa::semantics::{Model, Step};
use ply8_isa::{Cpu, Form};
use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

pub use finishing::finishing;
pub use invariant::{Claim, Invariant, Invariants, Join};
pub use selection::selection;
pub use stack::stack;

/// Why a function could not be proved right.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub function: String,
    pub span: Span,
    pub reason: String,
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        Diagnostic::error(format!("the code made for `{}` fails its check: {}", fault.function, fault.reason))
            .at(fault.span)
            .note("this is a fault in ply8, not in the program")
            .help("another `--opt` may avoid it")
    }
}

/// The register transfers of the forms that have been met.
struct Semantics {
    model: &'static Model,
    known: FxHashMap<*const Form, Option<Rc<[Step]>>>,
}

impl Semantics {
    fn new(cpu: Cpu) -> Self {
        Semantics {
            model: Model::of(cpu).expect("a CPU with a back end has a model"),
            known: FxHashMap::default(),
        }
    }

    fn of(&mut self, form: &Form) -> Result<Rc<[Step]>, String> {
        let steps = self.known.entry(form).or_insert_with(|| self.model.steps(form).map(Rc::from));
        steps.clone().ok_or_else(|| format!("`{}` has no register transfers", form.syntax))
    }
}
