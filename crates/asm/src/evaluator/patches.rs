//! A short cut past the second pass.
//!
//! In most sources a forward reference decides nothing but the bytes of one field. So the first pass notes
//! each such field with its expression, and counts every other use of an unknown value as an open question.
//! If none is open at the end and every field takes its value, that pass is final. In any other case, errors
//! included, the notes are dropped and the passes go on as if they had never been made.

use std::ops::Range;

use ply8_isa::Cpu;
use ply8_link::RelocationKind;

use super::Evaluator;
use crate::emitter::Section;
use crate::value::{Step, Value, evaluate};

#[derive(Default)]
pub struct Patches {
    patches: Vec<Patch>,
    /// The expressions of all the patches, end to end.
    steps: Vec<Step>,
    /// The last unknown expression of the statement, until something answers for it.
    pending: Option<Pending>,
    open_questions: usize,
}

struct Pending {
    steps: Range<u32>,
    /// Whether an instruction took its long form on the guess that the value is no zero page address.
    must_be_long: bool,
}

/// Where a field lies: its section's number, its offset there, and the address that code sees, if known.
pub struct Site {
    pub section: u32,
    pub offset: u32,
    pub address: Option<u16>,
}

struct Patch {
    site: Site,
    kind: RelocationKind,
    expression: Pending,
}

impl Patches {
    /// Notes an expression whose value is unknown.
    pub fn ask(&mut self, steps: &[Step]) {
        let start = self.steps.len() as u32;
        self.steps.extend_from_slice(steps);
        self.pending = Some(Pending { steps: start..self.steps.len() as u32, must_be_long: false });
        self.open_questions += 1;
    }

    pub fn guess_long(&mut self) {
        self.pending.iter_mut().for_each(|pending| pending.must_be_long = true);
    }

    /// The last unknown expression has become a symbol's formula, which is computed when the pass ends.
    pub fn answer_by_formula(&mut self) {
        self.open_questions -= usize::from(self.pending.take().is_some());
    }

    /// The last unknown expression fills this field.
    pub fn answer_by_field(&mut self, site: Site, kind: RelocationKind) {
        match self.pending.take() {
            Some(expression) => {
                self.patches.push(Patch { site, kind, expression });
                self.open_questions -= 1;
            }
            None => self.open_questions += 1,
        }
    }
}

impl Evaluator {
    /// Leaves the question of the last unknown expression open for good.
    pub fn forbid_patch(&mut self) {
        self.patches.iter_mut().for_each(|patches| patches.pending = None);
    }

    /// Fills in the fields, and tells whether that makes the pass final.
    pub fn apply_patches(&mut self, cpu: Cpu, sections: &mut [Section]) -> bool {
        let Some(Patches { patches, steps, open_questions: 0, .. }) = self.patches.take() else {
            return false;
        };
        let symbols = &self.symbols;
        let mut apply = |patch: &Patch| {
            let value_of =
                |id| symbols[id].value().filter(|_| symbols[id].text().is_none()).unwrap_or(Value::UNKNOWN);
            let Range { start, end } = patch.expression.steps;
            let value = evaluate(
                &steps[start as usize..end as usize],
                self.rules,
                &mut self.stack,
                &mut self.link_time,
                value_of,
            );
            let number =
                value.ok()?.as_constant().filter(|&number| number > 255 || !patch.expression.must_be_long)?;
            let bytes = &mut sections[patch.site.section as usize].bytes;
            let field = bytes.get_mut(patch.site.offset as usize..)?.get_mut(..patch.kind.size())?;
            patch.kind.write(cpu, patch.site.address?, number, field).ok()
        };
        let is_final = self.reports.errors.is_empty()
            && symbols.only_expressions_looked_ahead()
            && patches.iter().all(|patch| apply(patch).is_some());
        self.unresolved.first_unknown.take_if(|_| is_final);
        is_final
    }
}
