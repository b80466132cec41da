//! The beam: the few cheapest ways through a block so far, each ending in a different state.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::emitter::{Emitter, Site};
use super::prices::Prices;
use super::state::State;
use super::{Try, holders};
use crate::code::Line;
use crate::mir::{BlockId, Condition, Var};
use crate::weights::Cost;

/// No pattern needs more detours than this to find a way.
const MOST_DETOURS: usize = 6;

/// How hard to look.
#[derive(Clone, Copy)]
pub struct Breadth {
    pub width: usize,
    /// How often a pattern may leave its first option.
    pub detours: usize,
    /// How many ways through a block are followed into its successors.
    pub forks: usize,
}

#[derive(Clone, Copy)]
pub struct Way {
    pub state: State,
    pub cost: Cost,
    /// The cost, and a guess at what the state will cost or save later.
    pub score: Cost,
    pub condition: Option<Condition>,
    /// The last piece of its code.
    piece: Option<u32>,
}

impl Way {
    pub fn start(state: State) -> Self {
        Way { state, cost: 0, score: 0, condition: None, piece: None }
    }
}

/// The code of one step.
struct Piece {
    previous: Option<u32>,
    /// See [`Line::step`].
    step: u32,
    lines: Range<usize>,
}

/// The operands and results of a step.
#[derive(Default)]
pub struct Step {
    /// Given for the operations and tests of the program, but not for meeting a contract.
    pub name: Option<StepName>,
    pub reads: SmallVec<[Var; 8]>,
    pub writes: SmallVec<[Var; 8]>,
}

/// Equal for steps that run the same pattern at the same site.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StepName {
    pub block: BlockId,
    pub position: usize,
    /// The number of the contract that lies ahead.
    pub goal: u32,
}

/// A way after one more step. Its cost and score are counted from the cost of the first way before it.
#[derive(Clone)]
struct Outcome {
    way: Way,
    /// Which of the ways before the step it continues.
    parent: usize,
    lines: Range<usize>,
}

/// A step that has been taken: the ways before it, its best outcomes, and how many runs of the pattern
/// it took to find them. The ranges are of the beam's lists.
struct Found {
    starts: Range<usize>,
    outcomes: Range<usize>,
    runs: u64,
}

/// A way before a step: its state, and its cost and score, counted likewise.
type Start = (State, Cost, Cost);

/// Holds the code of all ways through a function.
#[derive(Default)]
pub struct Beam {
    pieces: Vec<Piece>,
    lines: Vec<Line>,
    /// Ways that start differently mostly come together after a few steps.
    /// The key holds a hash of the starts. Long lists in place of a small one for each step keep the heap
    /// from fragmenting, which slowed large functions more than small ones.
    remembered: FxHashMap<(StepName, u64), Found>,
    starts: Vec<Start>,
    outcomes: Vec<Outcome>,
    /// How many times a pattern has been run, or would have been without a memory.
    pub runs: u64,
}

impl Beam {
    /// Runs the pattern from each way in every manner, and returns the best outcomes, best first.
    pub fn advance(
        &mut self,
        ways: &[Way],
        site: &Site,
        step: &Step,
        breadth: Breadth,
        pattern: impl Fn(&mut Emitter) -> Try<Option<Condition>>,
    ) -> Vec<Way> {
        let Some(base) = ways.first().map(|way| way.cost) else { return Vec::new() };
        let start = |way: &Way| (way.state, way.cost - base, way.score - base);
        let key = step.name.map(|name| {
            let mut hasher = FxHasher::default();
            ways.iter().for_each(|way| start(way).hash(&mut hasher));
            (name, hasher.finish())
        });
        let known = key.and_then(|key| self.remembered.get(&key));
        let known = known
            .filter(|found| self.starts[found.starts.clone()].iter().copied().eq(ways.iter().map(start)));
        let fresh;
        let (outcomes, runs) = match (known, key) {
            (Some(found), _) => (&self.outcomes[found.outcomes.clone()], found.runs),
            (None, Some(key)) => {
                fresh = insist(ways, site, step, breadth, &pattern, &mut self.lines);
                let (starts, outcomes) = (self.starts.len(), self.outcomes.len());
                self.starts.extend(ways.iter().map(start));
                self.outcomes.extend_from_slice(&fresh.0);
                let (starts, outcomes) = (starts..self.starts.len(), outcomes..self.outcomes.len());
                self.remembered.insert(key, Found { starts, outcomes, runs: fresh.1 });
                (&fresh.0[..], fresh.1)
            }
            (None, None) => {
                fresh = search(ways, site, step, breadth, &pattern, &mut self.lines);
                (&fresh.0[..], fresh.1)
            }
        };
        self.runs += runs;
        let continued = |outcome: &Outcome| {
            let mut piece = ways[outcome.parent].piece;
            if !outcome.lines.is_empty() {
                let step = step.name.map_or(0, |name| name.position as u32);
                self.pieces.push(Piece { previous: piece, step, lines: outcome.lines.clone() });
                piece = Some(self.pieces.len() as u32 - 1);
            }
            Way { cost: base + outcome.way.cost, score: base + outcome.way.score, piece, ..outcome.way }
        };
        outcomes.iter().map(continued).collect()
    }

    pub fn remembered_steps(&self) -> usize {
        self.remembered.len()
    }

    /// No way that it has returned may be used after this.
    pub fn forget(&mut self) {
        self.pieces.clear();
        self.lines.clear();
        self.remembered.clear();
        self.starts.clear();
        self.outcomes.clear();
    }

    fn pieces(&self, way: &Way) -> impl Iterator<Item = (&[Line], u32)> {
        let piece = |index: Option<u32>| index.map(|index| &self.pieces[index as usize]);
        std::iter::successors(piece(way.piece), move |later| piece(later.previous))
            .map(|piece| (&self.lines[piece.lines.clone()], piece.step))
    }

    pub fn last_line(&self, way: &Way) -> Option<&Line> {
        self.pieces(way).next()?.0.last()
    }

    pub fn lines(&self, way: &Way) -> Vec<Line> {
        let mut lines: Vec<Line> = self
            .pieces(way)
            .flat_map(|(lines, step)| lines.iter().rev().map(move |&line| Line { step, ..line }))
            .collect();
        lines.reverse();
        lines
    }
}

/// A contract may be out of reach, but an operation must be done. So if no way leads on from the
/// states at hand, the pattern starts again from an empty one.
fn insist(
    ways: &[Way],
    site: &Site,
    step: &Step,
    breadth: Breadth,
    pattern: &impl Fn(&mut Emitter) -> Try<Option<Condition>>,
    lines: &mut Vec<Line>,
) -> (Vec<Outcome>, u64) {
    let found = search(ways, site, step, breadth, pattern, lines);
    if !found.0.is_empty() {
        return found;
    }
    let afresh = |m: &mut Emitter| {
        m.flush(|_| true)?;
        m.state = State::default();
        pattern(m)
    };
    search(ways, site, step, breadth, &afresh, lines)
}

/// The best outcomes, best first, and the runs of the pattern. The code of each outcome is added to `lines`.
fn search(
    ways: &[Way],
    site: &Site,
    step: &Step,
    breadth: Breadth,
    pattern: &impl Fn(&mut Emitter) -> Try<Option<Condition>>,
    lines: &mut Vec<Line>,
) -> (Vec<Outcome>, u64) {
    let (mut best, mut runs) = (Vec::<Outcome>::with_capacity(breadth.width + 1), 0);
    let prices = Prices::at(site);
    let mut machine = Emitter::new(site, lines);
    for detours in breadth.detours..=MOST_DETOURS {
        for (parent, way) in ways.iter().enumerate() {
            loop {
                runs += 1;
                let last = best.get(breadth.width - 1).map_or(Cost::MAX, |last| last.way.score);
                let to_beat = best.first().map(|first| last.min(first.way.score + prices.margin));
                let ceiling =
                    to_beat.map_or(Cost::MAX, |score| score - (way.score - way.cost) + prices.access);
                let start = machine.lines.len();
                machine.restart(&way.state, step, way.cost - ways[0].cost, ceiling);
                let kept = pattern(&mut machine).is_some_and(|condition| {
                    tidy(&mut machine.state, site);
                    let (cost, lines) = (machine.cost, start..machine.lines.len());
                    let score = cost + prices.of(&machine.state, site);
                    score < last && {
                        let way = Way { state: machine.state, cost, score, condition, piece: None };
                        offer(&mut best, Outcome { way, parent, lines }, breadth.width)
                    }
                });
                if !kept {
                    machine.lines.truncate(start);
                }
                if !machine.choices.advance(detours) {
                    break;
                }
            }
        }
        if !best.is_empty() || !std::mem::take(&mut machine.choices.pruned) {
            break;
        }
    }
    let limit = best.first().map_or(0, |first| first.way.score + prices.margin);
    best.retain(|outcome| outcome.way.score <= limit);
    let names = if step.name.is_some() { site.names.at(site.location) } else { &[] };
    for Outcome { way, parent, lines } in &best {
        holders::note(
            &mut machine.lines[lines.clone()],
            names,
            site,
            step,
            [&ways[*parent].state, &way.state],
        );
    }
    (best, runs)
}

/// Adds the outcome, unless one as good ends in the same state.
fn offer(best: &mut Vec<Outcome>, new: Outcome, width: usize) -> bool {
    let is_twin = |old: &Outcome| old.way.state == new.way.state && old.way.condition == new.way.condition;
    if let Some(twin) = best.iter().position(is_twin) {
        if best[twin].way.score <= new.way.score {
            return false;
        }
        best.remove(twin);
    }
    best.insert(best.partition_point(|old| old.way.score <= new.way.score), new);
    best.truncate(width);
    true
}

/// Forgets what is dead, and what there may soon be no room for.
fn tidy(state: &mut State, site: &Site) {
    state.retain(|var| site.live.contains(var.index()));
    if state.entries().len() + 3 > State::CAPACITY {
        state.update(|entry| {
            (entry.is_stale() || site.is_border && site.goal.entry(entry.var()).is_some()).then_some(entry)
        });
    }
}
