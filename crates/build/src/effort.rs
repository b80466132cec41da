//! How much a build spends on speed, and how it gives way until it fits.
//!
//! One number guides every choice of the optimiser and the code generator: how many bytes the whole running
//! time is worth. Lowering it gives up first what saves the fewest cycles for its bytes, wherever that is.

use ply8_codegen::Error;
use ply8_ir::{Goal, Storage};
use ply8_opt::{Options, Size};
use ply8_source::Diagnostic;
use ply8_target::Opt;

/// At the top level, a kilobyte must save a hundredth of the time. Every two levels down halve that worth.
const TOP_WORTH: f64 = 100_000.0;
const TOP_LEVEL: u32 = 18;
/// What is spent on speed grows by this factor with each level.
const GROWTH_PER_LEVEL: f64 = 1.22;
/// What the code generator adds at the top level, as a share of the plain code.
const SELECTION_GROWTH: f64 = 0.12;
/// The share of the ROM that is aimed at, since sections leave gaps.
const FILL: f64 = 0.99;
/// A build that fits is made again only to go up by so many levels.
const LEVELS_WORTH_A_BUILD: u32 = 3;
/// How far to go down from a build that has too little RAM, or fails in some other way that gives no size.
const BLIND_STEP: u32 = 5;

/// How much ROM the compiler may trade for speed, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    None,
    /// Nothing but inlining, for a program whose chains of calls are too long for the stack.
    Inlining,
    Size,
    Speed {
        level: u32,
    },
}

impl Effort {
    pub const MOST: Effort = Effort::Speed { level: TOP_LEVEL };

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

    pub fn time_worth(self) -> f64 {
        let Effort::Speed { level } = self else { return 0.0 };
        (level..TOP_LEVEL).fold(TOP_WORTH, |worth, _| worth / std::f64::consts::SQRT_2)
    }

    pub fn options(self) -> Options {
        let always_inlines = self == Effort::Inlining;
        Options { always_inlines, time_worth: self.time_worth(), ..Options::new(self.goal()) }
    }
}

/// What came of building with one effort.
pub(crate) struct Attempt<T> {
    pub result: Result<T, Error>,
    /// Its code and tables, if it got so far.
    pub bytes: Option<u32>,
}

/// Tells the bytes at each level, from the optimiser's estimate and then from the builds.
pub(crate) struct SizeModel {
    plain: f64,
    top_growth: f64,
}

impl SizeModel {
    /// From the optimiser's estimate at the top level. `scale` is the CPU's bytes for each of that.
    pub fn new(size: Size, scale: f64) -> SizeModel {
        let code = f64::from(size.code) * scale;
        let top_growth = f64::from(size.growth) * scale + code * SELECTION_GROWTH;
        SizeModel { plain: code + f64::from(size.tables), top_growth }
    }

    fn bytes(&self, level: u32) -> f64 {
        self.plain + (level..TOP_LEVEL).fold(self.top_growth, |growth, _| growth / GROWTH_PER_LEVEL)
    }

    fn highest_within(&self, room: u32) -> u32 {
        (0..=TOP_LEVEL).rfind(|&level| self.bytes(level) <= FILL * f64::from(room)).unwrap_or(0)
    }
}

/// The fastest build that fits in `room` bytes, at about the highest level and at last for size. It starts at
/// the `limit` if told to, and else where the `model` says.
pub(crate) fn fastest_that_fits<T>(
    limit: u32,
    room: u32,
    mut model: SizeModel,
    starts_at_limit: bool,
    mut attempt: impl FnMut(Effort) -> Attempt<T>,
) -> Result<(Effort, T), Vec<Diagnostic>> {
    let mut level = if starts_at_limit { limit } else { model.highest_within(room).min(limit) };
    let (mut best, mut too_high) = (None, limit + 1);
    loop {
        let Attempt { result, bytes } = attempt(Effort::Speed { level });
        model.plain += bytes.map_or(0.0, |bytes| f64::from(bytes) - model.bytes(level));
        let next = match result {
            Ok(built) => {
                best = Some((level, built));
                model.highest_within(room)
            }
            Err(_) => {
                too_high = level;
                // Each failure that the model did not foresee takes it further down.
                let step = if bytes.is_some() { 1 + (limit - level) / 6 } else { BLIND_STEP };
                model.highest_within(room).min(level.saturating_sub(step))
            }
        };
        level = next.min(too_high.saturating_sub(1));
        if too_high == 0 || best.as_ref().is_some_and(|(fits, _)| level < fits + LEVELS_WORTH_A_BUILD) {
            break;
        }
    }
    match best {
        Some((level, built)) => Ok((Effort::Speed { level }, built)),
        None => first_that_fits(&[Effort::Size], attempt),
    }
}

pub(crate) fn first_that_fits<T>(
    efforts: &[Effort],
    mut attempt: impl FnMut(Effort) -> Attempt<T>,
) -> Result<(Effort, T), Vec<Diagnostic>> {
    let mut failure = Vec::new();
    for &effort in efforts {
        match attempt(effort).result {
            Ok(built) => return Ok((effort, built)),
            Err(error) => failure = error.diagnostics,
        }
    }
    Err(failure)
}

/// A low guess at the ROM for a program as the front end makes it: its tables, and a byte for each
/// instruction and each block.
pub(crate) fn rough_bytes(program: &ply8_ir::Program) -> u32 {
    let tables = program.objects.iter().filter(|object| object.storage == Storage::Rom);
    let blocks = program.functions.iter().flat_map(|function| &function.blocks);
    let code = blocks.map(|block| block.insts.len() as u32 + 1);
    tables.map(|table| table.bytes()).chain(code).fold(0, u32::saturating_add)
}
