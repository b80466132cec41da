//! One `go`, from its first `info` to its `bestmove`.

use ply8_chess::{Game, Move, Position};

use super::budget::Budget;
use super::command::{Command, Go};
use super::{Link, Settings};
use crate::harness::{Harness, Spent, Supervisor, Thought};

/// After `quit`, a search with a limit gets this many more emulated seconds, which take a moment.
/// So a script that is piped in with `quit` at its end still gets the answer that it asked for.
const GRACE_SECONDS: f64 = 120.0;

pub fn run(
    engine: &mut Harness,
    game: &Game,
    go: &Go,
    settings: Settings,
    link: &mut Link,
) -> Result<(), String> {
    let position = game.position();
    let budget = Budget::of(go, position.side_to_move());
    let may_recall =
        settings.own_book && budget.is_timed() && !go.infinite && go.depth.is_none() && go.mate.is_none();
    let mut search = Search {
        is_infinite: go.infinite || (budget.is_unlimited() && !go.ponder),
        is_pondering: go.ponder,
        budget,
        clock_start: 0.0,
        stop_at: f64::INFINITY,
        real_start: settings.real_time.then(|| link.gui.now()),
        position,
        link,
    };

    let mut line = Vec::new();
    if position.legal_moves().is_empty() {
        search.link.gui.say(if position.in_check() {
            "info depth 0 score mate 0"
        } else {
            "info depth 0 score cp 0"
        });
    } else {
        let dice = fastrand::Rng::with_seed(settings.seed ^ position.board().hash()).u8(..);
        let (thought, spent) = match if may_recall { engine.recall(dice)? } else { None } {
            Some(thought) => (thought, Spent::default()),
            None => engine.think(&mut search)?,
        };
        search.report(&thought, spent);
        line = search.legal_part(&thought.line);
        if line.is_empty() {
            return Err(format!(
                "the engine chooses the illegal move {} in {}",
                thought.best(),
                position.to_fen()
            ));
        }
    }
    while search.is_open_ended() {
        search.listen(true, 0.0);
    }
    search.link.gui.say(&match line[..] {
        [] => "bestmove 0000".to_owned(),
        [best] => format!("bestmove {best}"),
        [best, reply, ..] => format!("bestmove {best} ponder {reply}"),
    });
    Ok(())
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
        match self.link.hear(wait) {
            Some(Command::IsReady) => self.link.gui.say("readyok"),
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

    fn report(&mut self, thought: &Thought, spent: Spent) {
        let score = thought
            .mate_in()
            .map_or_else(|| format!("cp {}", thought.score), |moves| format!("mate {moves}"));
        let line: Vec<_> = self.legal_part(&thought.line).iter().map(Move::to_string).collect();
        let (depth, nodes, time) = (thought.depth, spent.nodes, (spent.seconds * 1000.0).round());
        let speed = if spent.seconds > 0.0 { (nodes as f64 / spent.seconds).round() } else { 0.0 };
        let line = line.join(" ");
        self.link.gui.say(&format!(
            "info depth {depth} score {score} nodes {nodes} time {time} nps {speed} pv {line}"
        ));
    }

    /// A search that was stopped may leave a stale end on its line.
    fn legal_part(&self, line: &[Move]) -> Vec<Move> {
        let mut game = Game::new(self.position.clone());
        line.iter().copied().take_while(|&next| game.play(next).is_ok()).collect()
    }
}

impl Supervisor for Search<'_, '_> {
    fn allowance(&mut self, spent: Spent) -> Spent {
        if let Some(start) = self.real_start.filter(|_| self.stop_at > 0.0) {
            let ahead = start + spent.seconds - self.link.gui.now();
            self.link.gui.sleep(ahead.max(0.0));
        }
        self.listen(false, spent.seconds);
        let is_free = self.is_infinite || self.is_pondering;
        let allowed = if is_free { Spent::UNLIMITED } else { self.budget.allowance(spent, self.clock_start) };
        Spent { seconds: allowed.seconds.min(self.stop_at), ..allowed }
    }

    fn deepen(&mut self, thought: &Thought, spent: Spent) -> bool {
        self.report(thought, spent);
        // Time spent pondering counts here: a right prediction is answered sooner.
        self.is_infinite
            || self.budget.wants_more(thought, if self.is_pondering { 0.0 } else { spent.seconds })
    }
}
