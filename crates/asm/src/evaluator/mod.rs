//! Gives names and expressions their values.

mod characters;
mod definitions;
mod expression;
mod messages;
mod patches;
mod references;
mod rivals;
mod unresolved;

use std::collections::BTreeMap;

use ply8_source::Diagnostic;

use self::characters::CharacterMaps;
pub use self::definitions::{Assignment, Linkage, zero_page_suffix};
pub use self::patches::{Patches, Site};
use self::rivals::HashNumbers;
use self::unresolved::Unresolved;
use crate::Dialect;
use crate::dialects::{Rival, Rules};
use crate::link_time::LinkTime;
use crate::reports::Reports;
use crate::symbols::{Context, Symbols};
use crate::syntax::Names;
use crate::value::{Step, Value};

pub struct Evaluator {
    pub rules: &'static Rules,
    pub names: Names,
    pub symbols: Symbols,
    pub link_time: LinkTime,
    pub context: Context,
    /// The value of `$`: the address at the start of the statement.
    pub here: Value,
    /// The value of `$$`, in a dialect that has it.
    pub section_start: Option<Value>,
    /// Whether the statement has used either.
    pub uses_here: bool,
    pub characters: CharacterMaps,
    /// Whether no dialect was given.
    pub is_guessing: bool,
    /// The other readings that are warned of.
    pub rivals: &'static [Rival],
    hash_numbers: HashNumbers,
    /// Whether only the truth of the expression matters.
    is_in_condition: bool,
    /// What a configuration of ld65's defines, as of the last pass.
    pub linker_symbols: BTreeMap<String, i64>,
    /// `.autoimport`
    pub imports_undefined: bool,
    /// The value of the next name of AS's `enum`.
    next_enumerated: i64,
    /// Only in the first pass.
    pub patches: Option<Patches>,
    pub reports: Reports,
    unresolved: Unresolved,
    /// The expression last read.
    pub steps: Vec<Step>,
    stack: Vec<Value>,
}

impl Evaluator {
    pub fn new(names: Names, symbols: Symbols, is_guessing: bool) -> Evaluator {
        let (context, characters, hash_numbers, linker_symbols, reports, unresolved, steps, stack) =
            Default::default();
        let (rules, patches) = (names.rules, Some(Patches::default()));
        // `zilog` is what a source gets that shows no dialect.
        let rivals = if is_guessing && rules.name == Dialect::Zilog.name() {
            names.instructions.syntax.rivals()
        } else {
            rules.rivals
        };
        Evaluator {
            rules,
            names,
            symbols,
            context,
            here: Value::UNKNOWN,
            section_start: None,
            uses_here: false,
            characters,
            is_guessing,
            rivals,
            hash_numbers,
            is_in_condition: false,
            linker_symbols,
            imports_undefined: false,
            next_enumerated: 0,
            link_time: LinkTime::default(),
            patches,
            reports,
            unresolved,
            steps,
            stack,
        }
    }

    pub fn start_pass(&mut self) {
        self.symbols.start_pass();
        (self.context, self.characters, self.patches, self.reports, self.unresolved) = Default::default();
        (self.hash_numbers, self.imports_undefined, self.next_enumerated) = Default::default();
        self.names.lexer_rules = self.rules.lexer;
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
