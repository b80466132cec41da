//! One `go`, from its first `info` to its `bestmove`.

use ply8_chess::{Game, Move, Position};

use super::budget::Budget;
use super::command::{Command, Go};
use super::{Link, Settings, search_moves};
use crate::harness::{Cost, Harness, SearchControl, SearchResult};

/// After `quit`, a search with a limit gets this many more emulated seconds, which take a moment.
/// So a script that is piped in with `quit` at its end still gets the answer that it asked for.
const GRACE_SECONDS: f64 = 120.0;

/// The line to give as `bestmove`, which is empty if there is no move. Returns only once the GUI may be told.
pub fn run(
    engine: &mut Harness,
    game: Option<&Game>,
    go: &Go,
    settings: Settings,
    link: &mut Link,
) -> Result<Vec<Move>, String> {
    let position = game.map_or_else(Position::start, |game| game.position().clone());
    let budget = Budget::of(go, position.side_to_move());
    let is_infinite = go.infinite || (budget.is_unlimited() && !go.ponder);
    // Nobody is left to end an open search.
    let is_abandoned = (is_infinite || go.ponder) && link.waiting.contains(&Command::Quit);
    let mut search = Search {
        is_infinite,
        is_pondering: go.ponder,
        budget,
        clock_start: 0.0,
        stop_at: if is_abandoned { 0.0 } else { f64::INFINITY },
        real_start: settings.real_time.then(|| link.gui.now()),
        position: &position,
        link,
    };
    let mut line = Vec::new();
    match game {
        None => search.link.inform("there is no position to search"),
        Some(_) if position.is_checkmate() => search.link.gui.send("info depth 0 score mate 0"),
        Some(_) if position.legal_moves().is_empty() => search.link.gui.send("info depth 0 score cp 0"),
        Some(game) => line = search.choose(engine, game, go, settings)?,
    }
    while search.is_open_ended() {
        search.listen(true, 0.0);
    }
    Ok(line)
}

struct Search<'a, 'gui> {
    budget: Budget,
    is_infinite: bool,
    is_pondering: bool,
    /// These two are in emulated seconds of this search.
    clock_start: f64,
    stop_at: f64,
    /// If the search keeps to real time, when it began.
    real_start: Option<f64>,
    position: &'a Position,
    link: &'a mut Link<'gui>,
}

impl Search<'_, '_> {
    fn choose(
        &mut self,
        engine: &mut Harness,
        game: &Game,
        go: &Go,
        settings: Settings,
    ) -> Result<Vec<Move>, String> {
        let (listed, others): (Vec<_>, Vec<_>) =
            self.position.legal_moves().into_iter().partition(|legal| go.search_moves.contains(legal));
        let may_recall = settings.own_book
            && self.budget.is_timed()
            && !go.infinite
            && go.depth.is_none()
            && go.mate.is_none();
        let (result, spent) = if listed.is_empty() || others.is_empty() {
            engine.load(game)?;
            match if may_recall { engine.recall(self.position, settings.seed)? } else { None } {
                Some(result) => (result, Cost::default()),
                None => engine.think(self)?,
            }
        } else {
            search_moves::think(engine, game, &listed, self)?
        };
        self.report(&result, spent);
        match self.legal_part(&result.line) {
            line if line.is_empty() => Err(format!(
                "the engine chooses the illegal move {} in {}",
                result.best(),
                self.position.to_fen()
            )),
            line => Ok(line),
        }
    }

    /// Whether it is for the GUI to end the search.
    fn is_open_ended(&self) -> bool {
        (self.is_infinite || self.is_pondering) && self.stop_at.is_infinite()
    }

    fn listen(&mut self, wait: bool, seconds: f64) {
        let is_open_ended = self.is_open_ended();
        // What a script sends after its next `go` is meant for that one.
        if !is_open_ended
            && self.link.waiting.iter().any(|command| matches!(command, Command::Go(_) | Command::Quit))
        {
            return;
        }
        match self.link.receive(wait) {
            Some(Command::IsReady) => self.link.gui.send("readyok"),
            Some(Command::Stop) => self.stop_at = 0.0,
            Some(Command::PonderHit) if self.is_pondering => {
                (self.is_pondering, self.clock_start) = (false, seconds)
            }
            Some(Command::Nothing | Command::PonderHit) => {}
            Some(Command::Quit) => {
                let is_leisurely = !is_open_ended && self.real_start.is_none();
                self.stop_at = self.stop_at.min(if is_leisurely { seconds + GRACE_SECONDS } else { 0.0 });
                self.link.waiting.push_back(Command::Quit);
            }
            Some(later) => self.link.waiting.push_back(later),
            None if is_open_ended => self.stop_at = 0.0,
            None => {}
        }
    }

    fn report(&mut self, result: &SearchResult, spent: Cost) {
        self.link.pass_on_prints();
        let score =
            result.mate_in().map_or_else(|| format!("cp {}", result.score), |moves| format!("mate {moves}"));
        let line: Vec<_> = self.legal_part(&result.line).iter().map(Move::to_string).collect();
        let (depth, nodes, time) = (result.depth, spent.nodes, (spent.seconds * 1000.0).round());
        let speed = if spent.seconds > 0.0 { (nodes as f64 / spent.seconds).round() } else { 0.0 };
        let line = line.join(" ");
        self.link.gui.send(&format!(
            "info depth {depth} score {score} nodes {nodes} time {time} nps {speed} pv {line}"
        ));
    }

    /// A search that was stopped may leave a stale end on its line.
    fn legal_part(&self, line: &[Move]) -> Vec<Move> {
        let mut game = Game::new(self.position.clone());
        line.iter().copied().take_while(|&next| game.play(next).is_ok()).collect()
    }
}

impl SearchControl for Search<'_, '_> {
    fn allowance(&mut self, spent: Cost) -> Cost {
        if let Some(start) = self.real_start.filter(|_| self.stop_at > 0.0) {
            let ahead = start + spent.seconds - self.link.gui.now();
            self.link.gui.sleep(ahead.max(0.0));
        }
        self.link.pass_on_prints();
        self.listen(false, spent.seconds);
        let is_free = self.is_infinite || self.is_pondering;
        let allowed = if is_free { Cost::UNLIMITED } else { self.budget.allowance(spent, self.clock_start) };
        Cost { seconds: allowed.seconds.min(self.stop_at), ..allowed }
    }

    fn deepen(&mut self, result: &SearchResult, spent: Cost) -> bool {
        self.report(result, spent);
        // Time spent pondering counts here: a right prediction is answered sooner.
        self.is_infinite
            || self.budget.wants_more(result, if self.is_pondering { 0.0 } else { spent.seconds })
    }

    fn may_prune(&self) -> bool {
        self.budget.may_prune()
    }
}
