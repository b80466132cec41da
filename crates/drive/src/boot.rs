//! Switches on the emulated board that a target names.

use std::collections::BTreeMap;
use std::ops::Range;

use ply8_build::{Build, Medium, Target};
use ply8_isa::Cpu;
use ply8_machine::{ImageFile, Machine, Setup, Wiring};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{Monitor, ProbeMap, SourceMap};

/// Start-up code stays here once `main` has returned.
const END_SYMBOL: &str = "ply_end";

/// One medium of a build, with all else that booting it and explaining its faults needs. It can be stored.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Firmware {
    /// Names without their folder, and contents.
    pub(crate) files: Vec<(String, ByteBuf)>,
    /// The name of the target's program that holds the engine.
    program: String,
    pub engine: Option<String>,
    /// The `bool` parameters that were set, from which an operator knows what the front end offers.
    pub(crate) switches: BTreeMap<String, bool>,
    pub(crate) is_assembly: bool,
    /// Where assembly starts that has nothing at the reset address.
    pub(crate) entry: Option<u16>,
    pub(crate) end: Option<u16>,
    lowest_address: u16,
    stack: Option<Range<u32>>,
    pub source_map: SourceMap,
    /// Firmware that has any cannot be stored.
    #[serde(skip)]
    pub probes: ProbeMap,
}

impl Firmware {
    pub fn of(medium: &Medium) -> Firmware {
        let Medium { files, program, .. } = medium;
        let internals = program.internals();
        let (linked, is_assembly) = (internals.linked, internals.code.is_none());
        let reset = if internals.description.cpu == Cpu::Mos6502 { 0xfffc } else { 0 };
        let has_reset = linked.sections.iter().any(|section| section.range().contains(&reset));
        Firmware {
            files: files.iter().map(|&(name, bytes)| (name.to_owned(), ByteBuf::from(bytes))).collect(),
            program: program.name().to_owned(),
            engine: program.engine().map(str::to_owned),
            switches: program.switches().map(|(name, is_on)| (name.to_owned(), is_on)).collect(),
            is_assembly,
            entry: linked.entry().filter(|_| is_assembly && !has_reset),
            end: linked.address_of(END_SYMBOL),
            lowest_address: linked.segments.first().map_or(0, |segment| segment.address),
            stack: program.stack(),
            source_map: SourceMap::of(program),
            probes: ProbeMap::of(program),
        }
    }

    pub fn first_of(build: &Build) -> Result<Firmware, String> {
        let name = build.target().name();
        build.media().first().map(Firmware::of).ok_or_else(|| format!("`{name}` has no image to start from"))
    }

    /// The medium in the machine, and the proved stack as its limit. Checks stop it, and prints go nowhere.
    pub fn setup(&self, seed: u64) -> Setup {
        let files = self
            .files
            .iter()
            .map(|(name, bytes)| ImageFile { name: name.clone(), bytes: bytes.to_vec() })
            .collect();
        let tap = Monitor::silent(&self.probes).tap();
        Setup { files, seed, tap, stack: self.stack.clone(), ..Setup::default() }
    }

    pub fn switch_on(&self, target: &Target, setup: &Setup) -> Result<Box<dyn Machine>, String> {
        let program = target.description.programs.iter().find(|program| program.name == self.program);
        let program = program.ok_or_else(|| format!("the target has no program `{}`", self.program))?;
        let target = &target.description;
        let (serial, images) = (target.serial.clone(), target.images.clone());
        let wiring = Some(Wiring { serial, images, ..Wiring::new(program, self.lowest_address) });
        ply8_machine::boot(&target.board, &Setup { wiring, ..setup.clone() })
            .map_err(|error| error.to_string())
    }
}
