//! Gives names and expressions their values.

mod definitions;
mod expression;
mod messages;
mod patches;
mod unresolved;

use ply8_source::Diagnostic;
use rustc_hash::FxHashMap;

pub use self::definitions::{Assignment, Linkage, zero_page_suffix};
pub use self::patches::{Patches, Site};
use self::unresolved::Unresolved;
use crate::dialects::Rules;
use crate::reports::Reports;
use crate::symbols::{Context, Symbols};
use crate::syntax::Names;
use crate::value::{Step, Value};

pub struct Evaluator {
    pub rules: &'static Rules,
    pub names: Names,
    pub symbols: Symbols,
    pub context: Context,
    /// The value of `$`: the address at the start of the statement.
    pub here: Value,
    /// The value of `$$`, in a dialect that has it.
    pub section_start: Option<Value>,
    /// Whether the statement has used either.
    pub uses_here: bool,
    /// The replacements of `.charmap`.
    pub character_map: FxHashMap<u8, u8>,
    /// Only in the first pass.
    pub patches: Option<Patches>,
    pub reports: Reports,
    unresolved: Unresolved,
    /// The expression last read.
    pub steps: Vec<Step>,
    stack: Vec<Value>,
}

impl Evaluator {
    pub fn new(names: Names, symbols: Symbols) -> Evaluator {
        let (context, character_map, reports, unresolved, steps, stack) = Default::default();
        let (rules, patches) = (names.rules, Some(Patches::default()));
        Evaluator {
            rules,
            names,
            symbols,
            context,
            here: Value::UNKNOWN,
            section_start: None,
            uses_here: false,
            character_map,
            patches,
            reports,
            unresolved,
            steps,
            stack,
        }
    }

    pub fn start_pass(&mut self) {
        self.symbols.start_pass();
        (self.context, self.character_map, self.patches, self.reports, self.unresolved) = Default::default();
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.reports.add(diagnostic, self.reports.macro_call);
    }

    /// Runs `read`, in which undefined symbols and faulty arithmetic are no errors.
    pub fn tentatively<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let (errors, undefined) = (self.reports.errors.len(), self.unresolved.undefined.len());
        let first_unknown = self.unresolved.first_unknown;
        let result = read(self);
        self.unresolved.first_unknown = first_unknown;
        self.reports.errors.truncate(errors);
        self.unresolved.undefined.truncate(undefined);
        result
    }
}
