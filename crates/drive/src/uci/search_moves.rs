//! `go searchmoves`. An engine cannot be told to leave moves out, so it searches the position after each of
//! those that are listed, a ply deeper in each round.

use ply8_chess::{Game, Move};

use crate::harness::{Harness, Spent, Supervisor, Thought};

/// `moves` are legal, and there is at least one.
pub fn think(
    engine: &mut Harness,
    game: &Game,
    moves: &[Move],
    supervisor: &mut dyn Supervisor,
) -> Result<(Thought, Spent), String> {
    if let Some(&mate) = moves.iter().find(|&&played| game.position().forces_mate(played, 1)) {
        return Ok((Thought::mate_by(mate), Spent::default()));
    }
    let mut round = Round { supervisor, depth: 1, spent: Spent::default(), is_cut_short: false };
    let mut earlier = None;
    loop {
        let (mut thoughts, mut can_deepen) = (Vec::new(), false);
        for &played in moves {
            let mut after = game.clone();
            after.play(played).map_err(|cause| format!("{played} {cause}"))?;
            let mut reply = Thought { depth: 0, score: 0, line: Vec::new() };
            if !after.position().legal_moves().is_empty() {
                engine.load(&after)?;
                let spent;
                (reply, spent) = engine.think(&mut round)?;
                round.spent = round.spent + spent;
            }
            can_deepen |= reply.depth >= round.depth;
            thoughts.push(Thought { depth: round.depth + 1, ..reply.after(played) });
            if round.is_cut_short {
                break;
            }
        }
        let best = thoughts.into_iter().rev().max_by_key(|thought| thought.score).expect("there is a move");
        if round.is_cut_short {
            return Ok((earlier.unwrap_or(best), round.spent));
        }
        if !can_deepen || round.depth == u8::MAX - 1 || !round.supervisor.deepen(&best, round.spent) {
            return Ok((best, round.spent));
        }
        (earlier, round.depth) = (Some(best), round.depth + 1);
    }
}

/// Supervises the search of one reply, out of the whole search's allowance.
struct Round<'a> {
    supervisor: &'a mut dyn Supervisor,
    depth: u8,
    /// By the searches before this one.
    spent: Spent,
    is_cut_short: bool,
}

impl Supervisor for Round<'_> {
    fn allowance(&mut self, spent: Spent) -> Spent {
        let whole = self.supervisor.allowance(self.spent + spent);
        let left = Spent {
            nodes: whole.nodes.saturating_sub(self.spent.nodes),
            seconds: (whole.seconds - self.spent.seconds).max(0.0),
        };
        self.is_cut_short |= !spent.is_within(left);
        left
    }

    fn deepen(&mut self, thought: &Thought, spent: Spent) -> bool {
        self.allowance(spent);
        thought.depth < self.depth
    }
}
