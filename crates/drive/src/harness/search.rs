//! What a search finds and costs, and how it is told to end.

use ply8_chess::Move;

/// Mate in n plies scores this less n.
const MATE: i16 = 30_000;
/// The lowest score that is a mate.
const MATING: i16 = MATE - 100;

/// What an engine has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SearchResult {
    /// 0 for a book move.
    pub depth: u8,
    pub score: i16,
    /// Never empty.
    pub line: Vec<Move>,
}

impl SearchResult {
    pub fn best(&self) -> Move {
        self.line[0]
    }

    pub fn mate_by(played: Move) -> SearchResult {
        SearchResult { depth: 1, score: MATE - 1, line: vec![played] }
    }

    /// The same from one ply earlier, if this is the reply to `played`.
    pub fn after(self, played: Move) -> SearchResult {
        let further = if self.mate_in().is_some() { self.score.signum() } else { 0 };
        let line = [played].into_iter().chain(self.line).collect();
        SearchResult { depth: self.depth.saturating_add(1), score: further.saturating_sub(self.score), line }
    }

    /// In moves, and negative if the engine is the one to be mated.
    pub fn mate_in(&self) -> Option<i32> {
        let (score, plies) = (i32::from(self.score), i32::from(MATE) - i32::from(self.score).abs());
        (score.abs() >= MATING.into()).then_some(score.signum() * ((plies + 1) / 2))
    }
}

/// The cost of a search so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub nodes: u64,
    /// At the machine's true clock.
    pub seconds: f64,
}

impl Cost {
    pub const UNLIMITED: Cost = Cost { nodes: u64::MAX, seconds: f64::INFINITY };

    pub fn is_within(self, allowance: Cost) -> bool {
        self.nodes < allowance.nodes && self.seconds < allowance.seconds
    }
}

impl std::ops::Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost { nodes: self.nodes + other.nodes, seconds: self.seconds + other.seconds }
    }
}

/// Decides how long a search goes on.
pub trait SearchControl {
    /// Asked again and again. The engine is told to stop as soon as either figure is reached.
    fn allowance(&mut self, spent: Cost) -> Cost;

    /// An iteration is done. True asks for another.
    fn deepen(&mut self, result: &SearchResult, spent: Cost) -> bool;

    /// Whether the search may be selective, and so miss a mate within its depth.
    fn may_prune(&self) -> bool;
}

/// Searches until the function is content with an iteration.
pub struct Until<F>(pub F);

impl<F: FnMut(&SearchResult) -> bool> SearchControl for Until<F> {
    /// Far above any search that a check asks for, so that an endless one is still ended.
    fn allowance(&mut self, _: Cost) -> Cost {
        Cost { nodes: 50_000_000, ..Cost::UNLIMITED }
    }

    fn deepen(&mut self, result: &SearchResult, _: Cost) -> bool {
        !self.0(result)
    }

    fn may_prune(&self) -> bool {
        false
    }
}

/// Searches selectively for so many nodes, or until nothing is left to decide.
pub struct Nodes(pub u64);

impl SearchControl for Nodes {
    fn allowance(&mut self, _: Cost) -> Cost {
        Cost { nodes: self.0, ..Cost::UNLIMITED }
    }

    fn deepen(&mut self, _: &SearchResult, _: Cost) -> bool {
        true
    }

    fn may_prune(&self) -> bool {
        true
    }
}
