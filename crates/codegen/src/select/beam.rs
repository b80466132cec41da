//! The beam: the few cheapest ways through a block so far, each ending in a different state.

use smallvec::SmallVec;

use super::Try;
use super::choices::Choices;
use super::machine::{Machine, Site};
use super::state::{Entry, Regs, State};
use crate::code::Line;
use crate::mir::{Condition, Var};
use crate::weights::Cost;

/// No pattern needs more detours than this to find a way.
const MOST_DETOURS: usize = 6;

/// How hard to look.
#[derive(Clone, Copy)]
pub struct Effort {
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
    lines: std::ops::Range<usize>,
}

/// The operands and results of a step.
#[derive(Default)]
pub struct Step {
    pub reads: SmallVec<[Var; 8]>,
    pub writes: SmallVec<[Var; 2]>,
}

/// Holds the code of all ways through one block.
#[derive(Default)]
pub struct Beam {
    pieces: Vec<Piece>,
    lines: Vec<Line>,
    /// How many times a pattern has been run.
    pub runs: u64,
}

impl Beam {
    /// Runs the pattern from each way in every manner, and returns the best outcomes, best first.
    pub fn advance(
        &mut self,
        ways: &[Way],
        site: &Site,
        step: &Step,
        effort: Effort,
        pattern: impl Fn(&mut Machine) -> Try<Option<Condition>>,
    ) -> Vec<Way> {
        let mut best: Vec<Way> = Vec::with_capacity(effort.width + 1);
        let mut scratch = Vec::new();
        let prices = Prices::at(site);
        for detours in effort.detours..=MOST_DETOURS {
            let mut pruned = false;
            for way in ways {
                let mut choices = Choices::default();
                loop {
                    self.runs += 1;
                    scratch.clear();
                    let to_beat = best.first().map(|first| {
                        best.get(effort.width - 1)
                            .map_or(Cost::MAX, |last| last.score)
                            .min(first.score + prices.margin)
                    });
                    let ceiling =
                        to_beat.map_or(Cost::MAX, |score| score - (way.score - way.cost) + prices.access);
                    let mut machine = Machine {
                        state: way.state,
                        site,
                        cost: way.cost,
                        ceiling,
                        locked: Regs::NONE,
                        unchanged: Regs::NONE,
                        wanted: step.reads.clone(),
                        unborn: step.writes.clone(),
                        lines: &mut scratch,
                        choices: &mut choices,
                    };
                    if let Some(condition) = pattern(&mut machine) {
                        let (mut state, cost) = (machine.state, machine.cost);
                        tidy(&mut state, site);
                        let found = Way {
                            state,
                            cost,
                            score: cost + prices.of(&state, site),
                            condition,
                            piece: way.piece,
                        };
                        self.offer(&mut best, found, &scratch, effort.width);
                    }
                    if !choices.advance(detours) {
                        break;
                    }
                }
                pruned |= choices.pruned;
            }
            if !best.is_empty() || !pruned {
                break;
            }
        }
        let limit = best.first().map_or(0, |best| best.score + prices.margin);
        best.retain(|way| way.score <= limit);
        best
    }

    fn offer(&mut self, best: &mut Vec<Way>, mut found: Way, lines: &[Line], width: usize) {
        if best.len() == width && found.score >= best[width - 1].score {
            return;
        }
        if let Some(twin) =
            best.iter().position(|way| way.state == found.state && way.condition == found.condition)
        {
            if best[twin].score <= found.score {
                return;
            }
            best.remove(twin);
        }
        if !lines.is_empty() {
            self.pieces.push(Piece {
                previous: found.piece,
                lines: self.lines.len()..self.lines.len() + lines.len(),
            });
            self.lines.extend_from_slice(lines);
            found.piece = Some(self.pieces.len() as u32 - 1);
        }
        best.insert(best.partition_point(|way| way.score <= found.score), found);
        best.truncate(width);
    }

    fn pieces(&self, way: &Way) -> impl Iterator<Item = &[Line]> {
        let piece = |index: Option<u32>| index.map(|index| &self.pieces[index as usize]);
        std::iter::successors(piece(way.piece), move |later| piece(later.previous))
            .map(|piece| &self.lines[piece.lines.clone()])
    }

    pub fn last_line(&self, way: &Way) -> Option<&Line> {
        self.pieces(way).next()?.last()
    }

    pub fn lines(&self, way: &Way) -> Vec<Line> {
        let mut lines: Vec<Line> = self.pieces(way).flat_map(|piece| piece.iter().rev()).copied().collect();
        lines.reverse();
        lines
    }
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

/// What the parts of a state are likely to be worth at one site.
struct Prices {
    access: Cost,
    copy: Cost,
    /// A way that is this much behind the best will not catch up.
    margin: Cost,
}

impl Prices {
    fn at(site: &Site) -> Self {
        let facts = site.context.backend.facts();
        let (access, copy) =
            (site.weight.cost(facts.access.0, facts.access.1), site.weight.cost(facts.copy.0, facts.copy.1));
        Prices { access, copy, margin: access + copy }
    }

    fn of(&self, state: &State, site: &Site) -> Cost {
        let entry_price = |entry: &Entry| {
            let var = entry.var().index();
            let arriving = site.arriving.contains(var);
            let goal = site.goal.entry(entry.var());
            let in_place = goal.is_some_and(|goal| goal.regs().meets(entry.regs()));
            let store = entry.is_stale() && arriving && !goal.is_some_and(Entry::is_stale);
            let saves_load =
                !entry.regs().is_empty() && (site.soon.contains(var) || arriving && goal.is_some());
            // A store that is put off looks a little cheaper, as it may come to be needless.
            Cost::from(store) * (self.access * 15 / 16)
                - Cost::from(saves_load) * (self.access - self.copy / 2).max(self.copy) * 3 / 4
                - Cost::from(in_place) * self.copy * if arriving { 2 } else { 1 } / 2
        };
        let constants = Regs::BYTES.iter().filter(|&reg| state.constant(reg).is_some());
        let constant_price =
            |reg| if state.constant(reg) == site.goal.constant(reg) { self.copy } else { self.copy / 16 };
        let pointers = state
            .pointers
            .iter()
            .flatten()
            .filter(|pointer| pointer.index.is_some_and(|var| site.soon.contains(var.index())));
        state.entries().iter().map(entry_price).sum::<Cost>()
            - constants.map(constant_price).sum::<Cost>()
            - pointers.count() as Cost * (self.access + self.copy)
    }
}
