//! Turns instructions and data into the bytes of sections.

mod data;
mod fields;
mod instructions;
mod layout;
mod output;
mod sizes;

use ply8_isa::Cpu;
use ply8_link::{Arrangement, Placement};

pub use self::data::Unit;
pub use self::output::{Addresses, Fixup, Output, Section};
use self::sizes::Sizes;
use crate::cpus::{InstructionSet, Maker, Modes};
use crate::dialects::Rules;
use crate::syntax::Line;
use crate::{Options, Result};

pub struct Emitter {
    pub cpu: Cpu,
    rules: &'static Rules,
    whole_program: bool,
    pub output: Output,
    pub sizes: Sizes,
    pub modes: Modes,
    is_8080: bool,
    /// The placement of each section of the last pass, for labels that lie further down.
    earlier_placements: Vec<Placement>,
    /// Segments to return to, from `.pushseg`.
    saved_segments: Vec<String>,
    /// Whether values are cut to size without complaint, as `.feature force_range` asks.
    pub truncates: bool,
}

impl Emitter {
    pub fn new(options: &Options, rules: &'static Rules) -> Emitter {
        let arrangement = options.config.as_ref().map(|_| Arrangement::default());
        Emitter {
            cpu: options.cpu,
            modes: Modes::new(options.is_8080),
            is_8080: options.is_8080,
            rules,
            whole_program: options.whole_program,
            output: Output::new(rules, options.whole_program.then(Addresses::default), arrangement),
            sizes: Sizes::new(rules),
            earlier_placements: Vec::new(),
            saved_segments: Vec::new(),
            truncates: false,
        }
    }

    pub fn start_pass(&mut self, addresses: Option<Addresses>, arrangement: Option<Arrangement>) {
        self.earlier_placements = self.output.sections.iter().map(|section| section.placement).collect();
        self.output = Output::new(self.rules, addresses, arrangement);
        self.modes = Modes::new(self.is_8080);
        self.sizes.start_pass();
        self.saved_segments.clear();
        self.truncates = false;
    }

    /// The source's own choice of CPU must be the one asked for. The Z80 and the 8080 may take turns.
    pub fn processor(&mut self, set: &InstructionSet, head: Line, name: Line) -> Result<()> {
        let written = if name.is_empty() { head.text() } else { name.text() };
        let plain = written.trim_matches(['"', '\'', '.']).to_ascii_lowercase();
        if !set.syntax.names().contains(&plain.as_str()) {
            return Err(name.error(format!(
                "this source is for {written}, but it is being assembled for the {}",
                self.cpu
            )));
        }
        self.modes.mnemonics.state(if plain.starts_with("808") { Maker::Intel } else { Maker::Zilog });
        Ok(())
    }
}
