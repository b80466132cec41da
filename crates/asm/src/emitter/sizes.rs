//! Chooses between an instruction's short and long form.
//!
//! Sizes can chase one another. After a few passes they may only grow, so that layout always ends.

use ply8_link::Placement;
use rustc_hash::FxHashSet;

use super::Emitter;
use crate::dialects::{Forward, MacroStyle, Rules};
use crate::evaluator::{Evaluator, Patches};
use crate::value::{Base, Part, Target, Value};

/// The passes in which an instruction may still shrink.
const FREE_PASSES: u32 = 8;
/// The same for nasm, whose own passes take that long over a chain of jumps.
const NASM_FREE_PASSES: u32 = 48;

pub struct Sizes {
    free_passes: u32,
    finished_passes: u32,
    /// How many instructions of this pass have had a choice.
    choices: u32,
    /// Those, by their numbers, that must stay long.
    grown: FxHashSet<u32>,
}

impl Sizes {
    pub fn new(rules: &Rules) -> Sizes {
        let free_passes = if rules.macros == MacroStyle::Nasm { NASM_FREE_PASSES } else { FREE_PASSES };
        Sizes { free_passes, finished_passes: 0, choices: 0, grown: FxHashSet::default() }
    }

    pub fn start_pass(&mut self) {
        (self.finished_passes, self.choices) = (self.finished_passes + 1, 0);
    }

    pub fn grown(&self) -> usize {
        self.grown.len()
    }

    /// Whether the next instruction that has a choice takes its long form.
    pub fn choose_long(&mut self, needs_long: bool) -> bool {
        self.choices += 1;
        if needs_long && self.finished_passes >= self.free_passes {
            self.grown.insert(self.choices);
        }
        needs_long || self.grown.contains(&self.choices)
    }
}

impl Emitter {
    pub fn needs_long_form(&mut self, eval: &mut Evaluator, address: Value) -> bool {
        let forward = self.rules.addressing.forward;
        let needs_long = match address.base {
            _ if address.is_absolute || (address.forward && forward == Forward::Long) => true,
            // A label further down is seldom in the zero page, unless the code itself is.
            Base::Unknown
                if address.forward
                    && (forward == Forward::Shrinks
                        || eval.here.as_constant().is_none_or(|here| here >= 256)) =>
            {
                eval.patches.iter_mut().for_each(Patches::guess_long);
                true
            }
            Base::Unknown | Base::Relocatable(_, Part::Low | Part::High) => false,
            Base::Constant if self.rules.addressing.wraps_zero_page => !(-255..256).contains(&address.number),
            Base::Constant => !(0..256).contains(&address.number),
            Base::Relocatable(Target::Formula(_), _) => true,
            Base::Relocatable(Target::Import(id), _) => !eval.symbols[id].zero_page,
            Base::Relocatable(Target::Section(number), _) => !self.is_zero_page_section(number),
        };
        self.sizes.choose_long(needs_long)
    }

    fn is_zero_page_section(&self, number: u32) -> bool {
        self.earlier_placements.get(number as usize) == Some(&Placement::ZeroPage)
            || self.output.sections.get(number as usize).is_some_and(|s| s.placement == Placement::ZeroPage)
    }
}
