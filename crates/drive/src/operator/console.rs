//! A person at the console front end, who types lines and reads what is printed.

use cozy_chess::{Board, Color, Move, Piece, Square};
use ply8_machine::{Controls, Stop};

use super::{Feature, Men, NO_TAKE_BACK, Operator, OperatorError, Status};

/// Emulated seconds that anything but a search may take.
const PATIENCE: f64 = 120.0;
/// A search prints nothing until it has finished an iteration, so a silence of so many seconds is taken for one.
/// The engine first judges a move that is typed, which takes a while.
const SILENCE_AFTER_MOVE: f64 = 5.0;
const SILENCE_AFTER_GO: f64 = 0.2;
const GLANCE: f64 = 0.02;
const FILES_LINE: &str = "a b c d e f g h";

pub struct ConsoleOperator {
    machine: Box<dyn Controls>,
    /// All that has been printed since the last line was typed.
    answer: String,
    bytes_read: usize,
    status: Status,
}

impl ConsoleOperator {
    pub fn new(machine: Box<dyn Controls>) -> Self {
        Self { machine, answer: String::new(), bytes_read: 0, status: Status::Playing }
    }

    /// Types a line, and gives all that is printed up to the next prompt.
    pub fn command(&mut self, line: &str) -> Result<&str, OperatorError> {
        self.send(line)?;
        self.expect("a prompt", is_prompt)?;
        Ok(&self.answer)
    }

    fn send(&mut self, line: &str) -> Result<(), OperatorError> {
        self.answer.clear();
        Ok(self.machine.panel_mut().type_text(&format!("{line}\n"))?)
    }

    /// Whether the answer comes to satisfy `is_ready` within `seconds`.
    fn wait(&mut self, seconds: f64, is_ready: impl Fn(&str) -> bool) -> Result<bool, OperatorError> {
        let end = self.machine.seconds() + seconds;
        while !is_ready(&self.answer) {
            if self.machine.seconds() >= end {
                return Ok(false);
            }
            let stop = self.machine.run_seconds(GLANCE)?;
            let unread = &self.machine.panel().printed()[self.bytes_read..];
            self.answer.extend(unread.iter().copied().map(char::from));
            self.bytes_read += unread.len();
            if stop == Stop::Exit {
                return Err(self.unexpected("the program to go on"));
            }
        }
        if let Some((_, news)) = self.answer.rsplit_once(FILES_LINE) {
            let words = [("Checkmate", Status::Mate), ("Draw", Status::Draw), ("Check", Status::Check)];
            self.status =
                words.iter().find(|(word, _)| news.contains(word)).map_or(Status::Playing, |it| it.1);
        }
        Ok(true)
    }

    fn expect(&mut self, what: &str, is_ready: impl Fn(&str) -> bool) -> Result<(), OperatorError> {
        if self.wait(PATIENCE, is_ready)? { Ok(()) } else { Err(self.unexpected(what)) }
    }

    fn await_prompt_or_search(&mut self, silence: f64) -> Result<(), OperatorError> {
        self.expect("the end of the line", |answer| answer.contains('\n'))?;
        let (end, mut printed) = (self.machine.seconds() + PATIENCE, 0);
        while printed != self.answer.len() {
            printed = self.answer.len();
            if self.wait(silence, is_prompt_or_search)? {
                break;
            } else if self.machine.seconds() >= end {
                return Err(self.unexpected("a prompt or a search"));
            }
        }
        Ok(())
    }

    /// Types a command that prints `sign` if it works.
    fn order(&mut self, line: &str, sign: &str) -> Result<(), OperatorError> {
        if self.command(line)?.contains(sign) { Ok(()) } else { Err(self.unexpected(&format!("{sign:?}"))) }
    }

    fn move_after(&self, label: &str) -> Result<Move, OperatorError> {
        let word = self.answer.split_once(label).and_then(|(_, rest)| rest.split(['\r', '\x07']).next());
        word.and_then(|word| word.parse().ok())
            .ok_or_else(|| self.unexpected(&format!("a move after {label:?}")))
    }

    fn unexpected(&self, expected: &str) -> OperatorError {
        OperatorError::Unexpected(format!("expected {expected}, but the console printed {:?}", self.answer))
    }
}

fn is_prompt(answer: &str) -> bool {
    answer.ends_with("? ")
}

fn is_prompt_or_search(answer: &str) -> bool {
    is_prompt(answer) || answer.contains("depth")
}

impl Operator for ConsoleOperator {
    fn machine(&mut self) -> &mut dyn Controls {
        self.machine.as_mut()
    }

    fn offers(&self, feature: Feature) -> bool {
        match feature {
            Feature::Battery | Feature::Sound => false,
            Feature::Save => self.machine.panel().disk().is_some(),
            _ => true,
        }
    }

    fn keeps_record(&self) -> bool {
        true
    }

    fn wait_until_ready(&mut self) -> Result<(), OperatorError> {
        self.expect("a prompt", is_prompt)
    }

    fn new_game(&mut self) -> Result<(), OperatorError> {
        self.set_two_players(false)?;
        self.order("new", "1. White? ")
    }

    fn set_level(&mut self, level: u8) -> Result<(), OperatorError> {
        self.order(&format!("level {}", level + 1), &format!("Level {}", level + 1))
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError> {
        self.command(if on { "players 2" } else { "players 1" }).map(drop)
    }

    fn enter_move(&mut self, _position: &Board, chess_move: Move) -> Result<bool, OperatorError> {
        self.send(&chess_move.to_string())?;
        self.await_prompt_or_search(SILENCE_AFTER_MOVE)?;
        if self.answer.contains("Promote to") {
            self.send("q")?;
            self.await_prompt_or_search(SILENCE_AFTER_MOVE)?;
        }
        Ok(!self.answer.contains("Illegal move"))
    }

    fn go(&mut self) -> Result<(), OperatorError> {
        self.send("go")?;
        self.await_prompt_or_search(SILENCE_AFTER_GO)
    }

    fn read_reply(&mut self, _position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        if !self.wait(seconds, |answer| is_prompt(answer) || answer.contains("My move"))? {
            return Ok(None);
        }
        self.wait_until_ready()?;
        self.move_after("My move: ").map(Some)
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        Ok(self.status)
    }

    fn move_now(&mut self) -> Result<(), OperatorError> {
        Ok(self.machine.panel_mut().type_text(" ")?)
    }

    fn take_back(&mut self, _position: &Board, _chess_move: Move) -> Result<(), OperatorError> {
        match self.order("undo", FILES_LINE) {
            Err(OperatorError::Unexpected(_)) if self.answer.contains("no move to take back") => {
                Err(NO_TAKE_BACK)
            }
            done => done,
        }
    }

    fn hint(&mut self, _position: &Board) -> Result<Move, OperatorError> {
        self.command("hint")?;
        self.move_after("Hint: ")
    }

    fn set_up(&mut self, position: &Board) -> Result<(), OperatorError> {
        let name = |colour| if colour == Color::White { "white" } else { "black" };
        self.order("setup clear", "Set up")?;
        for colour in Color::ALL {
            let men = Piece::ALL.into_iter().flat_map(|piece| {
                position
                    .colored_pieces(colour, piece)
                    .into_iter()
                    .map(move |square| format!(" {piece}{square}"))
            });
            self.order(&format!("{}{}", name(colour), men.collect::<String>()), "Set up")?;
        }
        if self.command(&format!("{} done", name(position.side_to_move())))?.contains("Set up") {
            return Err(self.unexpected("the position to be accepted"));
        }
        Ok(())
    }

    fn save(&mut self) -> Result<bool, OperatorError> {
        // The system's own message waits for a key.
        let is_system_error = |answer: &str| answer.contains("Bdos Err");
        let has_stopped = |answer: &str| is_prompt(answer) || is_system_error(answer);
        self.send("save")?;
        self.expect("a prompt", has_stopped)?;
        if self.answer.contains("no move or command") {
            return Err(OperatorError::Unsupported(Feature::Save));
        }
        if self.answer.contains("Replace it") {
            self.send("y")?;
            self.expect("a prompt", has_stopped)?;
        }
        if is_system_error(&self.answer) {
            self.machine.panel_mut().type_text("\x03")?;
            self.expect("a prompt", is_prompt)?;
        }
        Ok(self.answer.contains("Saved."))
    }

    fn read_position(&mut self) -> Result<Men, OperatorError> {
        let rows: Vec<_> = self.command("board")?.lines().filter_map(|line| line.split_once('|')).collect();
        let letters = rows.iter().rev().flat_map(|(_, row)| row.chars().filter(char::is_ascii_graphic));
        let man = |letter: char| {
            let colour = if letter.is_ascii_uppercase() { Color::White } else { Color::Black };
            Piece::try_from(letter.to_ascii_lowercase()).ok().map(|piece| (colour, piece))
        };
        let men: Vec<_> = letters.map(man).collect();
        men.try_into().map_err(|_| self.unexpected(&format!("a board of {} squares", Square::NUM)))
    }
}
