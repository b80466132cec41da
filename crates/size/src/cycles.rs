//! Adds to each source function the cycles that its code takes in one run.

use ply8_build::{Options, Origin, Part, Program, Report, Target, Toolchain};
use ply8_chess::Position;
use ply8_drive::Runner;
use ply8_drive::harness::HarnessImage;
use ply8_drive::profile::CycleProfile;
use ply8_source::{Diagnostic, Span};

use crate::column::{Column, origins};

/// What is run.
pub struct Workload {
    pub position: Position,
    pub depth: u8,
    pub input: u8,
}

impl Workload {
    /// Whether there is anything to run: an engine, or a program in Ply on a bare CPU.
    pub fn suits(target: &Target, program: &Program) -> bool {
        program.engine().is_some() || target.is_bare() && program.internals().code.is_some()
    }

    /// An engine searches behind the harness, so its front end has no cycles.
    pub fn measure(
        &self,
        toolchain: &Toolchain,
        target: &Target,
        options: &Options,
        program: &Program,
        column: &mut Column,
    ) -> Result<(), Report> {
        if program.engine().is_some() {
            let build = toolchain.harness(target, options, None)?;
            let search = HarnessImage::profile(&build, &self.position, self.depth, Runner::DEFAULT_LIMIT);
            charge(&search.map_err(Diagnostic::error)?.2, &build.programs()[0], column);
        } else {
            charge(
                &Runner::profile(program, self.input, Runner::DEFAULT_LIMIT).map_err(Diagnostic::error)?,
                program,
                column,
            );
        }
        Ok(())
    }
}

fn charge(profile: &CycleProfile, program: &Program, column: &mut Column) {
    let sources = program.internals().sources;
    column.cycles = Some(profile.cycles);
    // The harness is not the front end that was measured, though its `main` has the same name.
    let is_harness = |origin: &Origin| program.engine().is_some() && origin.part == Part::FrontEnd;
    for (part, origin) in origins(program).into_iter().filter(|it| !is_harness(&it.1)) {
        let cycles = match sources
            .locate(origin.text)
            .zip(sources.locate(Span { start: origin.text.end, ..origin.text }))
        {
            Some((first, last)) => {
                let lines = profile
                    .lines
                    .iter()
                    .filter(|it| it.file == first.file && (first.line..=last.line).contains(&it.line));
                lines.map(|line| line.cycles).sum()
            }
            None => {
                profile.functions.iter().filter(|it| it.name == origin.name).map(|it| it.own).sum::<u64>()
            }
        };
        let source = column.sources.iter_mut().find(|it| it.name == origin.name && it.part == part);
        source.into_iter().for_each(|source| source.cycles = Some(cycles));
    }
}
