//! How long a `go` may think.

use ply8_chess::Color;

use super::command::Go;
use crate::harness::{Cost, SearchResult};

/// Without `movestogo`, the time left is shared among this many moves.
const MOVES_AHEAD: u64 = 30;
/// An engine that is told to stop takes about as long as this many nodes to unwind and report.
const NODES_TO_STOP: f64 = 6.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    depth: u64,
    nodes: u64,
    mate: Option<u64>,
    /// The move is due by then.
    seconds: f64,
    /// After this, another iteration is not worth beginning.
    seconds_to_deepen: f64,
}

impl Budget {
    pub fn of(go: &Go, side: Color) -> Budget {
        let seconds = |milliseconds: u64| milliseconds as f64 / 1000.0;
        let (mut due, mut to_deepen) = (go.move_time.map_or(f64::INFINITY, seconds), f64::INFINITY);
        if let Some(left) = go.time[side as usize].or(go.time[!side as usize]).map(seconds) {
            let moves = go.moves_to_go.filter(|&moves| moves > 0).unwrap_or(MOVES_AHEAD);
            let share = left / moves as f64 + 0.75 * go.increment[side as usize].map_or(0.0, seconds);
            due = due.min(2.0 * share).min(0.7 * left);
            to_deepen = 0.5 * share;
        }
        let depth = go.depth.into_iter().chain(go.mate.map(|moves| moves.saturating_mul(2))).min();
        Budget {
            depth: depth.unwrap_or(u64::MAX),
            nodes: go.nodes.unwrap_or(u64::MAX),
            mate: go.mate,
            seconds: due,
            seconds_to_deepen: to_deepen,
        }
    }

    pub fn is_timed(&self) -> bool {
        self.seconds.is_finite()
    }

    /// A search to a depth, or for a mate, promises to find every mate within it.
    pub fn may_prune(&self) -> bool {
        self.depth == u64::MAX
    }

    pub fn is_unlimited(&self) -> bool {
        !self.is_timed() && self.depth == u64::MAX && self.nodes == u64::MAX
    }

    /// When to tell the engine to stop, if the clock began to run at `since` seconds of the search.
    pub fn allowance(&self, spent: Cost, since: f64) -> Cost {
        let node = spent.seconds / spent.nodes.max(1) as f64;
        Cost {
            nodes: self.nodes,
            seconds: since + (self.seconds - NODES_TO_STOP * node).max(self.seconds / 2.0),
        }
    }

    pub fn wants_more(&self, result: &SearchResult, seconds: f64) -> bool {
        let has_mate = self
            .mate
            .zip(result.mate_in())
            .is_some_and(|(wanted, found)| found > 0 && found as u64 <= wanted);
        u64::from(result.depth) < self.depth && seconds < self.seconds_to_deepen && !has_mate
    }
}
