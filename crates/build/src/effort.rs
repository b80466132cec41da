//! The steps by which a build gives way until it fits.

use ply8_ir::{Goal, Profile};
use ply8_opt::Options;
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
    pub fn haste(self) -> f64 {
        match self {
            Effort::Speed { quarters } => 0.5_f64.powi(4 - quarters as i32),
            Effort::None | Effort::Inlining | Effort::Size => 1.0,
        }
    }

    pub fn options(self, profile: &Option<Profile>) -> Options {
        let mut options = Options::new(self.goal());
        options.always_inlines = self == Effort::Inlining;
        if let Effort::Speed { quarters } = self {
            options.growth = options.growth * quarters / 4;
            options.profile = profile.clone();
        }
        options
    }
}
