//! A game against a shipped image: its operator, and the referee's record.
//!
//! Every move goes in through keys or sensors and comes back through the display. The machine runs only inside
//! a call, for the emulated time that the call needs, and nothing here waits for real time.

mod recorder;
pub mod scene;

use std::collections::VecDeque;

use ply8_build::Build;
use ply8_chess::{Color, Ending, Game, Move, Position};
use ply8_machine::{Board, PanelKind, Picture};

use self::recorder::{Recorder, Recording};
use self::scene::Scene;
use crate::SourceMap;
use crate::boot::Firmware;
use crate::operator::{self, Operator, OperatorError, Status};
pub use recorder::{FRAME_SECONDS, Frame};

const KEY_STROKE_SECONDS: f64 = 0.2;

pub struct Session {
    operator: Box<dyn Operator>,
    kind: PanelKind,
    recording: Recording,
    source_map: SourceMap,
    /// As a PGN tag has it.
    machine_name: String,
    game: Game,
    two_players: bool,
    is_thinking: bool,
    /// The sides that the machine has moved for in this game.
    machine_has_played: [bool; Color::NUM],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionError {
    /// Nothing has changed, and play goes on.
    Refused(String),
    /// The machine has stopped, or no longer does what its manual says.
    Broken(String),
}

fn refuse<T>(reason: impl ToString) -> Result<T, SessionError> {
    Err(SessionError::Refused(reason.to_string()))
}

impl Session {
    /// Switches the machine on, from the first of its images. [`Session::start`] comes next.
    pub fn new(build: &Build, seed: u64) -> Result<Self, String> {
        let (target, firmware) = (build.target(), Firmware::first_of(build)?);
        let program = build.media()[0].program;
        let machine = firmware.switch_on(target, &firmware.setup(seed))?;
        let kind = Board::named(&target.description.board).map_err(|error| error.to_string())?.panel;
        let recording = Recording::default();
        let recorder = Box::new(Recorder { machine, kind, recording: recording.clone() });
        Ok(Self {
            operator: operator::for_target(target, program, recorder).map_err(|error| error.to_string())?,
            kind,
            recording,
            source_map: firmware.source_map,
            machine_name: format!("{} on the {}", program.engine().unwrap_or("ply8"), target.title()),
            game: Game::default(),
            two_players: false,
            is_thinking: false,
            machine_has_played: [false; Color::NUM],
        })
    }

    /// Runs until the machine is ready for a move.
    pub fn start(&mut self) -> Result<(), SessionError> {
        self.operate(|operator, _| operator.wait_until_ready())
    }

    /// Runs for about `seconds`, or until the machine moves.
    pub fn advance(&mut self, seconds: f64) -> Result<Option<Move>, SessionError> {
        if !self.is_thinking {
            return self.operate(|operator, _| Ok(operator.machine().run_seconds(seconds).map(|_| None)?));
        }
        let reply = self.operate(|operator, position| operator.read_reply(position.board(), seconds))?;
        if let Some(reply) = reply {
            self.machine_has_played[self.game.position().side_to_move() as usize] = true;
            self.is_thinking = false;
            let illegal = |_| SessionError::Broken(format!("the machine's move {reply} is illegal"));
            self.game.play(reply).map_err(illegal)?;
        }
        Ok(reply)
    }

    /// With one player, this sets the machine thinking.
    pub fn enter(&mut self, chosen: Move) -> Result<(), SessionError> {
        let mut after = self.game.clone();
        after.play(chosen).or_else(|cause| refuse(format!("`{chosen}` {cause}")))?;
        if !self.when_idle(|operator, position| operator.enter_move(position.board(), chosen))? {
            return refuse(format!("the machine refuses `{}`", self.game.position().san(chosen)));
        }
        self.game = after;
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

    pub fn take_back(&mut self) -> Result<Move, SessionError> {
        let mut before = self.game.clone();
        let Some(last) = before.take_back() else { return refuse("there is no move to take back") };
        self.when_idle(|operator, _| operator.take_back(before.position().board(), last))?;
        self.game = before;
        Ok(last)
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

    /// Gives what the machine cannot be told of the position, if anything.
    pub fn set_up(&mut self, position: &Position) -> Result<Option<String>, SessionError> {
        self.when_idle(|operator, _| operator.set_up(position.board()))?;
        self.begin(position.as_set_up());
        Ok(untold(position))
    }

    /// `level` counts from 0.
    pub fn set_level(&mut self, level: u8) -> Result<(), SessionError> {
        self.when_idle(|operator, _| operator.set_level(level))
    }

    pub fn set_two_players(&mut self, on: bool) -> Result<(), SessionError> {
        let is_change = on != self.two_players;
        self.when_idle(|operator, _| if is_change { operator.set_two_players(on) } else { Ok(()) })?;
        self.two_players = on;
        Ok(())
    }

    /// What the key does to the game is not followed.
    pub fn press(&mut self, label: &str) -> Result<(), SessionError> {
        for down in [true, false] {
            self.operator.machine().panel_mut().set_key(label, down).or_else(refuse)?;
            self.operate(|operator, _| Ok(operator.machine().run_seconds(KEY_STROKE_SECONDS)?))?;
        }
        Ok(())
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The game with the machine's name for the sides that it has played.
    pub fn tagged_game(&self) -> Game {
        let mut game = self.game.clone();
        game.tags.push(("Event".to_owned(), "ply8 play".to_owned()));
        let sides = ["White", "Black"].into_iter().zip(self.machine_has_played);
        game.tags.extend(sides.filter(|side| side.1).map(|(tag, _)| (tag.into(), self.machine_name.clone())));
        game
    }

    pub fn is_thinking(&self) -> bool {
        self.is_thinking
    }

    /// Emulated time since power-on.
    pub fn seconds(&mut self) -> f64 {
        self.operator.machine().seconds()
    }

    pub fn scene(&mut self) -> Scene {
        Scene::of(self.kind, self.operator.machine().panel())
    }

    pub fn picture(&mut self) -> Option<Picture> {
        self.operator.machine().panel().picture()
    }

    /// Starts or ends the recording of what the machine shows during each call.
    pub fn set_recording(&mut self, on: bool) {
        *self.recording.frames() = on.then(VecDeque::new);
    }

    /// Takes the recorded frames up to a moment, and gives the last of them.
    pub fn frame_at(&mut self, seconds: f64) -> Option<Frame> {
        let mut frames = self.recording.frames();
        let frames = frames.as_mut()?;
        frames.drain(..frames.partition_point(|frame| frame.seconds <= seconds)).next_back()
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
            OperatorError::Fault(fault) => SessionError::Broken(
                self.source_map.explain(format!("the machine stopped on {fault}"), fault.pc),
            ),
        })
    }

    fn when_idle<T>(
        &mut self,
        action: impl FnOnce(&mut dyn Operator, &Position) -> Result<T, OperatorError>,
    ) -> Result<T, SessionError> {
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
    (!lost.is_empty()).then(|| lost.join("; nor "))
}
