//! `go searchmoves`. An engine cannot be told to leave moves out, so it searches the position after each of
//! those that are listed, a ply deeper in each round.

use ply8_chess::{Game, Move};

use crate::harness::{Cost, Harness, SearchControl, SearchResult};

/// `moves` are legal, and there is at least one.
pub fn think(
    engine: &mut Harness,
    game: &Game,
    moves: &[Move],
    control: &mut dyn SearchControl,
) -> Result<(SearchResult, Cost), String> {
    if let Some(&mate) = moves.iter().find(|&&played| game.position().forces_mate(played, 1)) {
        return Ok((SearchResult::mate_by(mate), Cost::default()));
    }
    let mut round = Round { control, depth: 1, spent: Cost::default(), is_cut_short: false };
    let mut earlier = None;
    loop {
        let (mut results, mut can_deepen) = (Vec::new(), false);
        for &played in moves {
            let mut after = game.clone();
            after.play(played).map_err(|cause| format!("{played} {cause}"))?;
            let mut reply = SearchResult { depth: 0, score: 0, line: Vec::new() };
            if !after.position().legal_moves().is_empty() {
                engine.load(&after)?;
                let spent;
                (reply, spent) = engine.think(&mut round)?;
                round.spent = round.spent + spent;
            }
            can_deepen |= reply.depth >= round.depth;
            results.push(SearchResult { depth: round.depth + 1, ..reply.after(played) });
            if round.is_cut_short {
                break;
            }
        }
        let best = results.into_iter().rev().max_by_key(|result| result.score).expect("there is a move");
        if round.is_cut_short {
            return Ok((earlier.unwrap_or(best), round.spent));
        }
        if !can_deepen || round.depth == u8::MAX - 1 || !round.control.deepen(&best, round.spent) {
            return Ok((best, round.spent));
        }
        (earlier, round.depth) = (Some(best), round.depth + 1);
    }
}

/// Controls the search of one reply, out of the whole search's allowance.
struct Round<'a> {
    control: &'a mut dyn SearchControl,
    depth: u8,
    /// By the searches before this one.
    spent: Cost,
    is_cut_short: bool,
}

impl SearchControl for Round<'_> {
    fn allowance(&mut self, spent: Cost) -> Cost {
        let whole = self.control.allowance(self.spent + spent);
        let left = Cost {
            nodes: whole.nodes.saturating_sub(self.spent.nodes),
            seconds: (whole.seconds - self.spent.seconds).max(0.0),
        };
        self.is_cut_short |= !spent.is_within(left);
        left
    }

    fn deepen(&mut self, result: &SearchResult, spent: Cost) -> bool {
        self.allowance(spent);
        result.depth < self.depth
    }

    fn may_prune(&self) -> bool {
        self.control.may_prune()
    }
}
