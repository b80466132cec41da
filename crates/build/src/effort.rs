//! The steps by which a build gives way until it fits.

use ply8_codegen::Error;
use ply8_ir::{Goal, RunCounts, Storage};
use ply8_opt::Options;
use ply8_source::Diagnostic;
use ply8_target::Opt;

/// How much ROM the compiler may trade for speed, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    None,
    /// Nothing but inlining, for a program whose chains of calls are too long for the stack.
    Inlining,
    Size,
    /// Inlining and unrolling get this many quarters of their usual room.
    Speed {
        quarters: u32,
    },
}

impl Effort {
    /// What to try, until one fits.
    pub fn ladder(opt: Opt) -> Vec<Effort> {
        let speeds = [4, 2, 1, 0].map(|quarters| Effort::Speed { quarters });
        match opt {
            Opt::None => vec![Effort::None, Effort::Inlining],
            Opt::Size => vec![Effort::Size],
            Opt::Speed => [&speeds[..], &[Effort::Size]].concat(),
        }
    }

    pub fn opt(self) -> Opt {
        match self {
            Effort::None | Effort::Inlining => Opt::None,
            Effort::Size => Opt::Size,
            Effort::Speed { .. } => Opt::Speed,
        }
    }

    pub fn goal(self) -> Goal {
        match self {
            Effort::None | Effort::Inlining => Goal::None,
            Effort::Size => Goal::Size,
            Effort::Speed { .. } => Goal::Speed,
        }
    }

    /// How much the code generator may spend on speed.
    pub fn cycle_weight(self) -> f64 {
        match self {
            Effort::Speed { quarters } => 1.0 / f64::from(1 << (4 - quarters)),
            Effort::None | Effort::Inlining | Effort::Size => 1.0,
        }
    }

    pub fn options(self, profile: &Option<RunCounts>) -> Options {
        let mut options = Options::new(self.goal());
        options.always_inlines = self == Effort::Inlining;
        if let Effort::Speed { quarters } = self {
            options.growth = options.growth * quarters / 4;
            options.profile = profile.clone();
        }
        options
    }
}

/// Goes down the ladder. At the first sign that the program is far too large it tries the last step,
/// which gives the least code, and stops if even that is far too large.
pub(crate) fn first_that_fits<T>(
    ladder: &[Effort],
    mut looks_too_large: bool,
    mut attempt: impl FnMut(Effort) -> Result<T, Error>,
) -> Result<(Effort, T), Vec<Diagnostic>> {
    let Some((&last, earlier)) = ladder.split_last() else { return Err(Vec::new()) };
    let mut at_last = None;
    for &effort in earlier {
        if looks_too_large
            && let Err(Error { is_far_too_large: true, .. }) = at_last.get_or_insert_with(|| attempt(last))
        {
            break;
        }
        match attempt(effort) {
            Ok(built) => return Ok((effort, built)),
            Err(error) => looks_too_large |= error.is_far_too_large,
        }
    }
    let built = at_last.unwrap_or_else(|| attempt(last));
    built.map(|built| (last, built)).map_err(|error| error.diagnostics)
}

/// A low guess at the ROM for a program as the front end makes it: its tables, and a byte for each
/// instruction and each block.
pub(crate) fn rough_bytes(program: &ply8_ir::Program) -> u32 {
    let tables = program.objects.iter().filter(|object| object.storage == Storage::Rom);
    let blocks = program.functions.iter().flat_map(|function| &function.blocks);
    let code = blocks.map(|block| block.insts.len() as u32 + 1);
    tables.map(|table| table.bytes()).chain(code).fold(0, u32::saturating_add)
}
