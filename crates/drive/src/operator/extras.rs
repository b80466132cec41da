//! What a front end offers only where its target has room: the parameters of `frontends/extras.ply`.

use cozy_chess::Move;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    MateSolver,
    Notation,
    Line,
    Turn,
    Redo,
    Load,
    Clocks,
    BestMove,
    ShowMoves,
    ChosenMan,
}

const PARAMETERS: [(Extra, &str); 10] = [
    (Extra::MateSolver, "HAS_MATE_SOLVER"),
    (Extra::Notation, "HAS_NOTATION"),
    (Extra::Line, "HAS_LINE"),
    (Extra::Turn, "HAS_TURN"),
    (Extra::Redo, "HAS_REDO"),
    (Extra::Load, "HAS_LOAD"),
    (Extra::Clocks, "HAS_CLOCKS"),
    (Extra::BestMove, "HAS_BEST_MOVE"),
    (Extra::ShowMoves, "HAS_SHOW_MOVES"),
    (Extra::ChosenMan, "HAS_CHOSEN_MAN"),
];

/// Those that a program was built with, whether or not its front end has a use for them.
#[derive(Clone, Debug, Default)]
pub struct Extras(Vec<Extra>);

impl Extras {
    /// `parameter` gives what the build set a `bool` parameter to, if anything.
    pub fn of(parameter: impl Fn(&str) -> Option<bool>) -> Self {
        let is_on = |name| parameter(name).or_else(|| parameter("HAS_EXTRAS")) == Some(true);
        Self(PARAMETERS.into_iter().filter(|&(_, name)| is_on(name)).map(|(extra, _)| extra).collect())
    }

    pub fn has(&self, extra: Extra) -> bool {
        self.0.contains(&extra)
    }
}

impl Extra {
    /// Completes "this machine cannot".
    pub(super) fn ability(self) -> &'static str {
        match self {
            Self::MateSolver => "solve mates",
            Self::Notation => "write standard notation",
            Self::Line => "show the line that it expects",
            Self::Turn => "turn its board",
            Self::Redo => "step forward again",
            Self::Load => "load games",
            Self::Clocks => "show clocks",
            Self::BestMove => "show its best move",
            Self::ShowMoves => "show a man's moves",
            Self::ChosenMan => "show the man chosen in a set-up",
        }
    }
}

/// A forced mate that a machine has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solution {
    pub key: Move,
    /// A machine that cannot tell the number of moves plays the key, and goes on to mate.
    pub moves: Option<u32>,
}
