//! A game against a shipped image: its operator, and the referee's record.
//!
//! Every move goes in through keys or sensors and comes back through the display. The machine runs only inside
//! a call, for the emulated time that the call needs, and nothing here waits for real time.

mod following;
mod keys;
mod recorder;
pub mod scene;

use ply8_build::Target;
use ply8_chess::{Color, Ending, Game, Move, Position};
use ply8_machine::{Board, PanelKind, Picture, Setup, Tone};

use self::following::Following;
use self::recorder::{Film, Recorder, Recording};
use self::scene::Scene;
use crate::boot::Firmware;
use crate::operator::{self, BoardArea, Extra, Feature, Operator, OperatorError, Status};
use crate::{Monitor, SourceMap, Transcript};
pub use keys::Answer;
pub use recorder::{Detail, FRAME_SECONDS, Frame};

const KEY_STROKE_SECONDS: f64 = 0.2;
const LEVEL_AT_POWER_ON: u8 = 1;
/// Far longer than a search takes to stop, and an arm to make its move.
const STOPPING_SECONDS: f64 = 120.0;

pub struct Session {
    operator: Box<dyn Operator>,
    kind: PanelKind,
    recording: Recording,
    source_map: SourceMap,
    monitor: Monitor,
    /// What `debug_print` has said.
    pub transcript: Transcript,
    /// As a PGN tag has it.
    machine_name: String,
    game: Game,
    two_players: bool,
    level: u8,
    is_thinking: bool,
    /// The sides that the machine has moved for in this game.
    machine_has_played: [bool; Color::NUM],
    /// The moves that have been taken back, the last one last.
    undone: Vec<Move>,
    is_turned: bool,
    following: Option<Following>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionError {
    /// Nothing has changed, and play goes on.
    Refused(String),
    /// The machine has stopped, or no longer does what its manual says.
    Broken(String),
}

impl SessionError {
    pub fn into_cause(self) -> String {
        let (Self::Refused(cause) | Self::Broken(cause)) = self;
        cause
    }
}

fn refuse<T>(reason: impl ToString) -> Result<T, SessionError> {
    Err(SessionError::Refused(reason.to_string()))
}

impl Session {
    /// Switches the machine on. [`Session::start`] comes next.
    pub fn new(target: &Target, firmware: Firmware, seed: u64) -> Result<Self, String> {
        let transcript = Transcript::default();
        let monitor = Monitor::new(&firmware.probes, transcript.printer());
        let machine = firmware.switch_on(target, &Setup { tap: monitor.tap(), ..firmware.setup(seed) })?;
        let kind = Board::named(&target.description.board).map_err(|error| error.to_string())?.panel;
        let recording = Recording::default();
        let recorder = Box::new(Recorder { machine, kind, recording: recording.clone() });
        Ok(Self {
            operator: operator::for_target(target, &firmware, recorder).map_err(|error| error.to_string())?,
            kind,
            recording,
            source_map: firmware.source_map,
            monitor,
            transcript,
            machine_name: format!(
                "{} on the {}",
                firmware.engine.as_deref().unwrap_or("ply8"),
                target.title()
            ),
            game: Game::default(),
            two_players: false,
            level: LEVEL_AT_POWER_ON,
            is_thinking: false,
            machine_has_played: [false; Color::NUM],
            undone: Vec::new(),
            is_turned: false,
            following: None,
        })
    }

    /// Runs until the machine is ready for a move.
    pub fn start(&mut self) -> Result<(), SessionError> {
        self.operate(|operator, _| operator.wait_until_ready())
    }

    /// Runs for about `seconds`, or until the machine moves.
    pub fn advance(&mut self, seconds: f64) -> Result<Option<Move>, SessionError> {
        if self.following.is_some() {
            return self.advance_following(seconds);
        }
        if !self.is_thinking {
            return self.pass(seconds).map(|()| None);
        }
        let reply = self.operate(|operator, position| operator.read_reply(position.board(), seconds))?;
        if let Some(reply) = reply {
            self.machine_has_played[self.game.position().side_to_move() as usize] = true;
            self.is_thinking = false;
            self.record(reply)?;
        }
        Ok(reply)
    }

    /// With one player, this sets the machine thinking.
    pub fn enter(&mut self, chosen: Move) -> Result<(), SessionError> {
        self.take_over()?;
        self.game.clone().play(chosen).or_else(|cause| refuse(format!("`{chosen}` {cause}")))?;
        if !self.when_idle(|operator, position| operator.enter_move(position.board(), chosen))? {
            return refuse(format!("the machine refuses `{}`", self.game.position().san(chosen)));
        }
        self.record(chosen)?;
        let goes_on = match self.game.ending() {
            None => true,
            Some(Ending::Checkmate | Ending::Stalemate) => false,
            // An engine that does not know this draw plays on.
            Some(_) => self.operator.status() != Ok(Status::Draw),
        };
        self.is_thinking = !self.two_players && goes_on;
        Ok(())
    }

    /// Has the machine play the side to move.
    pub fn go(&mut self) -> Result<(), SessionError> {
        self.take_over()?;
        self.expect_moves()?;
        self.set_two_players(false)?;
        self.when_idle(|operator, _| operator.go())?;
        self.is_thinking = true;
        Ok(())
    }

    pub fn move_now(&mut self) -> Result<(), SessionError> {
        if !self.is_thinking {
            return refuse("the machine is not thinking; `go` makes it play");
        }
        self.operate(|operator, _| operator.move_now())
    }

    /// Cuts any search short, and waits for its move.
    pub fn finish_thinking(&mut self) -> Result<(), SessionError> {
        self.catch_up()?;
        if self.is_thinking {
            self.move_now()?;
        }
        let end = self.seconds() + STOPPING_SECONDS;
        while self.is_thinking && self.seconds() < end {
            self.advance(1.0)?;
        }
        Ok(())
    }

    pub fn take_back(&mut self) -> Result<Move, SessionError> {
        self.take_over()?;
        let mut before = self.game.clone();
        let Some(last) = before.take_back() else { return refuse("there is no move to take back") };
        self.when_idle(|operator, _| operator.take_back(before.position().board(), last))?;
        self.game = before;
        self.undone.push(last);
        Ok(last)
    }

    /// Enters the move that was taken back last, without setting the machine thinking.
    pub fn redo(&mut self) -> Result<(), SessionError> {
        self.take_over()?;
        let Some(&next) = self.undone.last() else { return refuse("there is no move to play again") };
        self.enter_for_both_sides(&[next], |_| {})
    }

    /// Enters a game in place of the one in hand. Gives the warning of [`Session::set_up`], if any.
    /// `progress` is told how many moves have been entered.
    pub fn resume(
        &mut self,
        game: &Game,
        progress: impl FnMut(usize),
    ) -> Result<Option<String>, SessionError> {
        let (start, is_usual) = (game.start(), *game.start() == Position::start());
        let mut as_set_up = Game::new(start.as_set_up());
        if let Some(played) = game.moves().iter().find(|&&played| as_set_up.play(played).is_err()) {
            return refuse(format!(
                "the machine cannot be told of the en passant square that `{played}` needs"
            ));
        }
        let untold = if is_usual { self.new_game().map(|()| None)? } else { self.set_up(start)? };
        self.enter_for_both_sides(game.moves(), progress)?;
        let is_resumed = |(name, _): &&(String, String)| !["Result", "SetUp", "FEN"].contains(&name.as_str());
        self.game.tags = game.tags.iter().filter(is_resumed).cloned().collect();
        Ok(untold)
    }

    /// Turns the view, and the machine's own board if it can. False if a screen stays as it is.
    pub fn turn(&mut self) -> Result<bool, SessionError> {
        let turns_itself = self.operator.offers(Feature::Extra(Extra::Turn));
        self.is_turned = match turns_itself {
            true => self.when_idle(|operator, _| operator.turn())? == Color::Black,
            false => !self.is_turned,
        };
        Ok(self.can_turn())
    }

    pub fn can_turn(&self) -> bool {
        self.kind == PanelKind::Chessboard || self.offers(Feature::Extra(Extra::Turn))
    }

    /// Whether Black is at the bottom.
    pub fn is_turned(&self) -> bool {
        self.is_turned
    }

    pub fn hint(&mut self) -> Result<Move, SessionError> {
        self.expect_moves()?;
        self.when_idle(|operator, position| operator.hint(position.board()))
    }

    pub fn new_game(&mut self) -> Result<(), SessionError> {
        self.when_idle(|operator, _| operator.new_game())?;
        self.two_players = false;
        self.begin(Position::start());
        Ok(())
    }

    /// Gives a warning if the machine cannot be told all of the position.
    pub fn set_up(&mut self, position: &Position) -> Result<Option<String>, SessionError> {
        self.when_idle(|operator, _| operator.set_up(position.board()))?;
        self.begin(position.as_set_up());
        Ok(untold(position))
    }

    /// `level` counts from 0.
    pub fn set_level(&mut self, level: u8) -> Result<(), SessionError> {
        self.when_idle(|operator, _| operator.set_level(level))?;
        self.level = level;
        Ok(())
    }

    pub fn level(&self) -> u8 {
        self.level
    }

    pub fn has_two_players(&self) -> bool {
        self.two_players
    }

    pub fn offers(&self, feature: Feature) -> bool {
        self.operator.offers(feature)
    }

    pub fn set_two_players(&mut self, on: bool) -> Result<(), SessionError> {
        self.take_over()?;
        let is_change = on != self.two_players;
        self.when_idle(|operator, _| if is_change { operator.set_two_players(on) } else { Ok(()) })?;
        self.two_players = on;
        Ok(())
    }

    /// What the key does to the game is not followed.
    pub fn press(&mut self, label: &str) -> Result<(), SessionError> {
        for down in [true, false] {
            self.operator.machine().panel_mut().set_key(label, down).or_else(refuse)?;
            self.pass(KEY_STROKE_SECONDS)?;
        }
        Ok(())
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The game with the machine's name for the sides that it has played.
    pub fn tagged_game(&self) -> Game {
        let mut game = self.game.clone();
        let sides = ["White", "Black"].into_iter().zip(self.machine_has_played).filter(|side| side.1);
        for (tag, value) in
            sides.map(|(tag, _)| (tag, self.machine_name.as_str())).chain([("Event", "ply8 play")])
        {
            if game.tag(tag).is_none_or(|resumed| resumed == "?") {
                game.tags.retain(|(name, _)| name != tag);
                game.tags.push((tag.to_owned(), value.to_owned()));
            }
        }
        game
    }

    /// Whether the machine has moved for this side, in this game or in the one that it resumes.
    pub fn has_played(&self, side: Color) -> bool {
        self.machine_has_played[side as usize]
            || self.game.tag(&format!("{side:?}")) == Some(&self.machine_name)
    }

    pub fn is_thinking(&self) -> bool {
        self.is_thinking
    }

    /// Emulated time since power-on.
    pub fn seconds(&mut self) -> f64 {
        self.operator.machine().seconds()
    }

    pub fn scene(&mut self) -> Scene {
        Scene::of(self.kind, self.operator.machine().panel()).turned(self.is_turned)
    }

    pub fn picture(&mut self) -> Option<Picture> {
        self.operator.machine().panel().picture()
    }

    pub fn board_area(&self) -> Option<BoardArea> {
        self.operator.board_area()
    }

    pub fn keys(&mut self) -> Vec<&'static str> {
        self.operator.machine().panel().keys()
    }

    /// The tones that have ended since the last call.
    pub fn take_tones(&mut self) -> Vec<Tone> {
        self.operator.machine().panel_mut().take_tones()
    }

    /// Starts or ends the recording of what the machine shows during each call.
    pub fn set_recording(&mut self, detail: Option<Detail>) {
        *self.recording.film() = detail.map(Film::new);
    }

    pub fn is_recording(&self) -> bool {
        self.recording.film().is_some()
    }

    /// Takes the recorded frames up to a moment, and gives the last of them.
    pub fn frame_at(&mut self, seconds: f64) -> Option<Frame> {
        let mut film = self.recording.film();
        let frames = &mut film.as_mut()?.frames;
        let last = frames.drain(..frames.partition_point(|frame| frame.seconds <= seconds)).next_back()?;
        Some(Frame { scene: last.scene.turned(self.is_turned), ..last })
    }

    fn pass(&mut self, seconds: f64) -> Result<(), SessionError> {
        self.operate(|operator, _| operator::pass(operator.machine(), seconds))
    }

    fn enter_for_both_sides(
        &mut self,
        moves: &[Move],
        mut progress: impl FnMut(usize),
    ) -> Result<(), SessionError> {
        let two_players = self.two_players;
        self.set_two_players(true)?;
        let entered = moves
            .iter()
            .zip(1..)
            .try_for_each(|(&played, count)| self.enter(played).map(|()| progress(count)));
        entered.and(self.set_two_players(two_players))
    }

    /// Of a move that the machine has on its board.
    fn record(&mut self, played: Move) -> Result<(), SessionError> {
        if self.undone.pop() != Some(played) {
            self.undone.clear();
        }
        self.game
            .play(played)
            .map_err(|_| SessionError::Broken(format!("the machine's move {played} is illegal")))
    }

    fn operate<T>(
        &mut self,
        action: impl FnOnce(&mut dyn Operator, &Position) -> Result<T, OperatorError>,
    ) -> Result<T, SessionError> {
        action(self.operator.as_mut(), self.game.position()).map_err(|error| match &error {
            OperatorError::Unsupported(_) | OperatorError::Refused(_) => {
                SessionError::Refused(error.to_string())
            }
            OperatorError::Unexpected(_) => SessionError::Broken(error.to_string()),
            OperatorError::Fault(_) if let Some(breach) = self.monitor.breach() => {
                SessionError::Broken(breach.to_string())
            }
            OperatorError::Fault(fault) => SessionError::Broken(
                self.source_map.explain(format!("the machine stopped on {fault}"), fault.pc),
            ),
        })
    }

    fn when_idle<T>(
        &mut self,
        action: impl FnOnce(&mut dyn Operator, &Position) -> Result<T, OperatorError>,
    ) -> Result<T, SessionError> {
        self.take_over()?;
        if self.is_thinking {
            refuse("the machine is thinking; `now` makes it move")
        } else {
            self.operate(action)
        }
    }

    fn expect_moves(&self) -> Result<(), SessionError> {
        match self.game.ending() {
            Some(ending @ (Ending::Checkmate | Ending::Stalemate)) => refuse(format!("it is {ending}")),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, position: Position) {
        (self.game, self.machine_has_played) = (Game::new(position), [false; Color::NUM]);
        self.undone.clear();
    }
}

/// What a set-up loses of a position, and what follows from that.
fn untold(position: &Position) -> Option<String> {
    let (assumed, mut lost) = (position.as_set_up(), Vec::new());
    for side in Color::ALL {
        let (has, gets) = (position.castling(side), assumed.castling(side));
        let wings = [("O-O", gets.short && !has.short), ("O-O-O", gets.long && !has.long)];
        let wings: Vec<_> = wings.iter().filter(|(_, is_gained)| *is_gained).map(|(wing, _)| *wing).collect();
        if !wings.is_empty() {
            lost.push(format!(
                "that {side:?} has lost the right to castle, so it allows {}",
                wings.join(" and ")
            ));
        }
    }
    if let Some(capture) = position.legal_moves().into_iter().find(|&played| position.is_en_passant(played)) {
        lost.push(format!("the en passant square, so it refuses {}", position.san(capture)));
    }
    if position.halfmove_clock() > 0 {
        lost.push("the halfmove clock, so it counts the fifty moves from here".to_owned());
    }
    (!lost.is_empty()).then(|| format!("the machine cannot be told {}", lost.join("; nor ")))
}
