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
/// One level more has the same worth, but takes no time over making cold code short.
const LAVISH_LEVEL: u32 = TOP_LEVEL + 1;
/// What the code generator adds at those two levels, as a share of the plain code.
const TOP_SELECTION_GROWTH: f64 = 0.12;
const LAVISH_SELECTION_GROWTH: f64 = 0.36;
/// That shrinks by this factor with each level down.
const GROWTH_PER_LEVEL: f64 = 1.17;
/// The share of the ROM that is aimed at, since sections leave gaps.
const FILL: f64 = 0.99;
/// Each build that fails lowers the aim by this share more than the one before.
const CAUTION: f64 = 0.004;
/// A build that fits is made again only to use so much more of the ROM, or to go up so many levels. The lowest
/// levels buy much time with few bytes.
const SHARE_WORTH_A_BUILD: f64 = 0.03;
const LEVELS_WORTH_A_BUILD: u32 = 4;
/// How many levels to go down from each build that has too little RAM, or fails in some other way that gives no size.
/// The first step is short, since a byte or two of RAM come and go from level to level.
const BLIND_STEPS: [u32; 4] = [1, 3, 6, LAVISH_LEVEL];
const MOST_ATTEMPTS: u32 = 7;

/// How much ROM the compiler may trade for speed, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    None,
    /// Nothing but inlining, for a program whose chains of calls are too long for the stack.
    Inlining,
    Size,
    Speed(Spending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spending {
    level: u32,
    /// See [`Options::most_growth`].
    most_growth: u32,
}

impl Effort {
    pub const MOST: Effort = Effort::Speed(Spending { level: LAVISH_LEVEL, most_growth: u32::MAX });

    pub fn opt(self) -> Opt {
        match self {
            Effort::None | Effort::Inlining => Opt::None,
            Effort::Size => Opt::Size,
            Effort::Speed(_) => Opt::Speed,
        }
    }

    pub fn goal(self) -> Goal {
        match self {
            Effort::None | Effort::Inlining => Goal::None,
            Effort::Size => Goal::Size,
            Effort::Speed(_) => Goal::Speed,
        }
    }

    pub fn time_worth(self) -> f64 {
        if let Effort::Speed(spending) = self { worth_at(spending.level) } else { 0.0 }
    }

    pub fn is_lavish(self) -> bool {
        matches!(self, Effort::Speed(Spending { level: LAVISH_LEVEL, .. }))
    }

    pub fn options(self) -> Options {
        Options {
            always_inlines: self == Effort::Inlining,
            time_worth: self.time_worth(),
            most_growth: if let Effort::Speed(spending) = self { spending.most_growth } else { 0 },
            ..Options::new(self.goal())
        }
    }
}

fn worth_at(level: u32) -> f64 {
    (level..TOP_LEVEL).fold(TOP_WORTH, |worth, _| worth / std::f64::consts::SQRT_2)
}

/// What came of building with one effort.
pub(crate) struct Attempt<T> {
    pub result: Result<T, Error>,
    /// Its code and tables, if it got so far.
    pub bytes: Option<u32>,
    /// See [`Size::growth`].
    pub growth: u32,
}

/// Tells the bytes of a build, from the optimiser's estimate and then from the builds.
pub(crate) struct SizeModel {
    /// The CPU's bytes for each of the estimate.
    scale: f64,
    code: f64,
    /// With nothing spent on speed.
    plain: f64,
    /// What the optimiser buys at the top level, the best first: each with the least worth at which it pays, and its
    /// part in the growth.
    purchases: Vec<(f64, f64)>,
}

impl SizeModel {
    /// From the optimiser's estimate at the top level.
    pub fn new(size: &Size, scale: f64) -> SizeModel {
        let (code, expected) = (
            f64::from(size.code) * scale,
            size.purchases.iter().map(|each| f64::from(each.bytes)).sum::<f64>(),
        );
        let part = |bytes: u32| f64::from(bytes) * f64::from(size.growth) / expected.max(1.0);
        let mut purchases: Vec<_> =
            size.purchases.iter().map(|each| (worth_at(TOP_LEVEL) / each.rate, part(each.bytes))).collect();
        purchases.sort_by(|one, other| one.0.total_cmp(&other.0));
        SizeModel { scale, code, plain: code + f64::from(size.tables), purchases }
    }

    fn bytes(&self, level: u32, growth: f64) -> f64 {
        let selection = match level {
            LAVISH_LEVEL => LAVISH_SELECTION_GROWTH,
            _ => (level..TOP_LEVEL).fold(TOP_SELECTION_GROWTH, |share, _| share / GROWTH_PER_LEVEL),
        };
        self.plain + self.code * selection + self.scale * growth
    }

    /// Goes up the levels, and passes over any purchase that there is no room for. Also gives the bytes.
    fn best_within(&self, room: f64, highest: u32) -> (Spending, f64) {
        let (mut level, mut growth, mut has_passed_over) = (0, 0.0, false);
        let mut purchases = self.purchases.iter().peekable();
        for next in 0..=highest {
            if self.bytes(next, growth) > room || next == LAVISH_LEVEL && has_passed_over {
                break;
            }
            level = next;
            while let Some(&(_, more)) = purchases.next_if(|purchase| purchase.0 <= worth_at(level)) {
                match self.bytes(level, growth + more) <= room {
                    true => growth += more,
                    false => has_passed_over = true,
                }
            }
        }
        let has_all = level >= TOP_LEVEL && !has_passed_over;
        let most_growth =
            if has_all { u32::MAX } else { ((room - self.bytes(level, 0.0)) / self.scale) as u32 };
        (Spending { level, most_growth }, self.bytes(level, growth))
    }
}

/// About the fastest build that fits in `room` bytes, and at last one for size. It starts with the `given`
/// spending, and else with what the `model` says.
pub(crate) fn fastest_that_fits<T>(
    given: Option<Spending>,
    room: u32,
    mut model: SizeModel,
    mut attempt: impl FnMut(Effort) -> Attempt<T>,
) -> Result<(Effort, T), Vec<Diagnostic>> {
    let (mut aim, mut highest) = (FILL * f64::from(room), given.map_or(LAVISH_LEVEL, |given| given.level));
    let (mut spending, mut best) = (given.unwrap_or_else(|| model.best_within(aim, highest).0), None);
    let mut blind_steps = BLIND_STEPS.into_iter();
    for number in 1..=MOST_ATTEMPTS {
        let (effort, level) = (Effort::Speed(spending), spending.level);
        let Attempt { result, bytes, growth } = attempt(effort);
        model.plain += bytes.map_or(0.0, |bytes| f64::from(bytes) - model.bytes(level, growth.into()));
        let size = model.bytes(level, growth.into());
        match result {
            Ok(built) => {
                // Between a build that fits and one that does not, the model has been wrong already.
                highest = if number > 1 && best.is_none() { (level + highest).div_ceil(2) } else { highest };
                best = Some((effort, built));
            }
            Err(Error { diagnostics, .. }) if !diagnostics.iter().any(|each| each.is_lack_of_room) => {
                return Err(diagnostics);
            }
            Err(_) if bytes.is_none() => highest = level.saturating_sub(blind_steps.next().unwrap_or(level)),
            Err(_) => (aim, highest) = (aim.min(size) * (1.0 - CAUTION * f64::from(number)), level),
        }
        let (next, next_size) = model.best_within(aim, highest);
        let is_done = match best {
            // Bytes that only spare the time of the build gain nothing.
            Some(_) => {
                given.is_some()
                    || level >= TOP_LEVEL && spending.most_growth == u32::MAX
                    || next_size - size < SHARE_WORTH_A_BUILD * aim
                        && next.level < level + LEVELS_WORTH_A_BUILD
            }
            None => level == 0 && growth == 0 || next == spending,
        };
        if is_done {
            break;
        }
        spending = next;
    }
    best.map_or_else(|| first_that_fits(&[Effort::Size], attempt), Ok)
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
