//! One sitting at a machine: the operator, and the referee's record of the game.

use std::path::Path;

use ply8_build::{Build, Program};
use ply8_chess::{Color, Ending, Game, Move, MoveError, Position, pgn};
use ply8_drive::SourceMap;
use ply8_drive::boot::Firmware;
use ply8_drive::operator::{self, Operator, Status, Trouble};

use super::command::Command;
use super::paint;
use super::stage::{Stage, Staged};
use crate::disk;
use crate::failure::{Failure, Outcome};

const KEY_STROKE_SECONDS: f64 = 0.2;

pub struct Session<'a> {
    operator: Box<dyn Operator>,
    program: &'a Program,
    pub stage: Stage,
    game: Game,
    two_players: bool,
    /// The sides that the machine has moved for in this game.
    machine_has_played: [bool; Color::NUM],
}

pub enum Setback {
    /// The command cannot be carried out, and play goes on.
    Refused(String),
    /// The machine has stopped, or no longer does what its manual says.
    Broken(Trouble),
}

impl From<Trouble> for Setback {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Unsupported(_) | Trouble::Refused(_) => Self::Refused(trouble.to_string()),
            _ => Self::Broken(trouble),
        }
    }
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        let text = match failure {
            Failure::Input(report) | Failure::Usage(report) => report.to_string(),
            Failure::Told => String::new(),
        };
        Self::Refused(text.trim().trim_start_matches("error: ").to_owned())
    }
}

/// What there is to tell the player, if anything.
pub type News = Result<Option<String>, Setback>;

fn refuse<T>(reason: impl ToString) -> Result<T, Setback> {
    Err(Setback::Refused(reason.to_string()))
}

impl<'a> Session<'a> {
    /// Switches the machine on, from the first of its images.
    pub fn new(build: &'a Build, seed: u64, is_paced: bool) -> Result<Self, String> {
        let target = build.target();
        let media = build.media();
        let medium = media.first().ok_or_else(|| format!("`{}` has no image to boot", target.name()))?;
        let program = medium.program;
        let firmware = Firmware::of(medium);
        let machine = firmware.switch_on(target, &firmware.setup(seed))?;
        let board = ply8_machine::Board::named(&target.description.board).map_err(|it| it.to_string())?;
        let stage = Stage::new(target.title(), board.panel, is_paced);
        let operator = operator::for_target(target, program, Box::new(Staged::new(machine, stage.clone())))
            .map_err(|it| it.to_string())?;
        let game = Game::default();
        Ok(Self { operator, program, stage, game, two_players: false, machine_has_played: [false; 2] })
    }

    pub fn start(&mut self) -> News {
        self.operator.wait_until_ready()?;
        Ok(None)
    }

    pub fn is_thinking(&self) -> bool {
        self.stage.view().is_thinking
    }

    /// Runs the machine, and gives its move if it makes one in that time.
    pub fn run(&mut self, seconds: f64) -> News {
        if !self.is_thinking() {
            self.operator.machine().run_seconds(seconds).map_err(Trouble::Fault)?;
            return Ok(None);
        }
        let Some(reply) = self.operator.read_reply(self.game.position().board(), seconds)? else {
            return Ok(None);
        };
        self.machine_has_played[self.game.position().side_to_move() as usize] = true;
        self.stage.view().is_thinking = false;
        self.record(reply)
    }

    pub fn obey(&mut self, command: Command) -> News {
        if self.is_thinking() && !command.suits_a_search() {
            return refuse("the machine is thinking; `now` makes it move");
        }
        self.stage.view().shows_help = matches!(command, Command::Help);
        let position = self.game.position().clone();
        match command {
            Command::Move(text) => return self.enter(&text),
            Command::Wait(seconds) => return self.run(seconds),
            Command::Hint => {
                self.expect_moves()?;
                return Ok(Some(format!("hint: {}", position.san(self.operator.hint(position.board())?))));
            }
            Command::Undo => return self.undo(),
            Command::Go => self.go()?,
            Command::Now if self.is_thinking() => self.operator.move_now()?,
            Command::Now => return refuse("the machine is not thinking; `go` makes it play"),
            Command::New => {
                self.operator.new_game()?;
                self.two_players = false;
                self.begin(Position::start());
            }
            Command::SetUp(position) => {
                self.operator.set_up(position.board())?;
                self.begin(position.as_set_up());
                return Ok(
                    untold(&position).map(|untold| format!("warning: the machine cannot be told {untold}"))
                );
            }
            Command::Level(level) => self.operator.set_level(level)?,
            Command::TwoPlayers(on) => self.set_two_players(on)?,
            Command::Press(label) => self.press(&label)?,
            Command::Paced(on) => self.stage.view().is_paced = on,
            Command::Pgn(path) => return Ok(self.save_game(&path).map(|()| saved(&path))?),
            Command::Png(path) => return Ok(self.save_picture(&path).map(|()| saved(&path))?),
            // These are the terminal's or the script's to carry out.
            Command::Show | Command::Help | Command::Quit => {}
        }
        Ok(None)
    }

    fn enter(&mut self, text: &str) -> News {
        let position = self.game.position();
        let chosen = position.parse_move(text).or_else(|error| match error {
            MoveError::Unreadable => {
                refuse(format!("`{text}` is neither a move nor a command; `help` lists them"))
            }
            _ => refuse(format!("`{text}` {error}")),
        })?;
        if !self.operator.enter_move(position.board(), chosen)? {
            return refuse(format!("the machine refuses `{text}`"));
        }
        let news = self.record(chosen)?;
        let goes_on = match self.game.ending() {
            None => true,
            Some(Ending::Checkmate | Ending::Stalemate) => false,
            // An engine that does not know this draw plays on.
            Some(_) => self.operator.status() != Ok(Status::Draw),
        };
        self.stage.view().is_thinking = !self.two_players && goes_on;
        Ok(news)
    }

    fn record(&mut self, played: Move) -> News {
        let position = self.game.position();
        let dots = if position.side_to_move() == Color::White { "." } else { "..." };
        let mut news = format!("{}{dots} {}", position.move_number(), position.san(played));
        if self.game.play(played).is_err() {
            return Err(Trouble::Unexpected(format!("the machine's move {played} is illegal")).into());
        }
        if let Some(ending) = self.game.ending() {
            news += &format!(" {} ({ending})", self.game.result());
        }
        self.publish();
        Ok(Some(news))
    }

    fn undo(&mut self) -> News {
        let mut before = self.game.clone();
        let Some(last) = before.take_back() else { return refuse("there is no move to take back") };
        self.operator.take_back(before.position().board(), last)?;
        self.game = before;
        self.publish();
        Ok(Some(format!("took back {}", self.game.position().san(last))))
    }

    fn go(&mut self) -> Result<(), Setback> {
        self.expect_moves()?;
        self.set_two_players(false)?;
        self.operator.go()?;
        self.stage.view().is_thinking = true;
        Ok(())
    }

    fn expect_moves(&self) -> Result<(), Setback> {
        match self.game.ending() {
            Some(ending @ (Ending::Checkmate | Ending::Stalemate)) => refuse(format!("it is {ending}")),
            _ => Ok(()),
        }
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), Trouble> {
        if on != self.two_players {
            self.operator.set_two_players(on)?;
            self.two_players = on;
        }
        Ok(())
    }

    fn press(&mut self, label: &str) -> Result<(), Setback> {
        let machine = self.operator.machine();
        for down in [true, false] {
            machine.panel_mut().set_key(label, down).or_else(refuse)?;
            machine.run_seconds(KEY_STROKE_SECONDS).map_err(Trouble::Fault)?;
        }
        Ok(())
    }

    fn begin(&mut self, position: Position) {
        (self.game, self.machine_has_played) = (Game::new(position), [false; 2]);
        self.publish();
    }

    fn publish(&mut self) {
        self.stage.view().game = self.game.clone();
    }

    pub fn display_text(&mut self) -> Vec<String> {
        let mut view = self.stage.view();
        view.look_at(self.operator.machine());
        view.scene.text(self.game.position())
    }

    pub fn save_game(&self, path: &Path) -> Outcome {
        let machine =
            format!("{} on the {}", self.program.engine().unwrap_or("ply8"), self.stage.view().title);
        let players = ["White", "Black"].into_iter().zip(self.machine_has_played);
        let mut game = self.game.clone();
        game.tags.push(("Event".to_owned(), "ply8 play".to_owned()));
        game.tags.extend(
            players.filter(|(_, has_played)| *has_played).map(|(tag, _)| (tag.into(), machine.clone())),
        );
        disk::write(path, pgn::write(&game).as_bytes())
    }

    pub fn save_picture(&mut self, path: &Path) -> Outcome {
        let mut view = self.stage.view();
        view.look_at(self.operator.machine());
        let picture =
            self.operator.machine().panel().picture().map_or_else(|| paint::scene(&view), paint::enlarged);
        disk::write(path, &paint::png(&picture).map_err(Failure::input)?)
    }

    /// The error that a broken machine ends the command with.
    pub fn failure(&self, trouble: Trouble) -> Failure {
        Failure::input(match &trouble {
            Trouble::Fault(fault) => {
                SourceMap::of(self.program).explain(format!("the machine stopped on {fault}"), fault.pc)
            }
            _ => trouble.to_string(),
        })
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

fn saved(path: &Path) -> Option<String> {
    Some(format!("saved {}", path.display()))
}
