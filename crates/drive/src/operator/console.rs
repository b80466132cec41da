//! A person at the console front end, who types lines and reads what is printed.

use cozy_chess::{Board, Color, Move, Piece, Rank, Square};
use ply8_machine::{Controls, Stop};

use super::{
    Activity, Extra, Extras, Feature, Glance, Men, NO_REDO, NO_TAKE_BACK, Operator, OperatorError, Solution,
    Status, lacks, man, notation, pass, perform,
};
use crate::raw::keys::Action;
use crate::session::scene::paper;

/// Emulated seconds that anything but a search may take.
const PATIENCE: f64 = 120.0;
/// A search prints nothing until it has finished an iteration, so a silence of so many seconds is taken for one.
/// The engine first judges a move that is typed, which takes a while.
const SILENCE_AFTER_MOVE: f64 = 5.0;
const SILENCE_AFTER_GO: f64 = 0.2;
const GLANCE: f64 = 0.02;
/// What ends a diagram, with White at the bottom and with Black.
const FILES_LINES: [&str; 2] = ["a b c d e f g h", "h g f e d c b a"];

pub struct ConsoleOperator {
    machine: Box<dyn Controls>,
    /// All that has been printed since the last line was typed.
    answer: String,
    bytes_read: usize,
    status: Status,
    extras: Extras,
}

impl ConsoleOperator {
    pub fn new(machine: Box<dyn Controls>) -> Self {
        Self {
            machine,
            answer: String::new(),
            bytes_read: 0,
            status: Status::Playing,
            extras: Extras::default(),
        }
    }

    pub fn with(self, extras: Extras) -> Self {
        Self { extras, ..self }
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
        if let Some((_, news)) = FILES_LINES.iter().find_map(|files| self.answer.rsplit_once(files)) {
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

    /// The move is written as its squares, and then perhaps in standard notation, which must agree.
    fn move_after(&self, label: &str, position: &Board) -> Result<Move, OperatorError> {
        let rest = self.answer.split_once(label).and_then(|(_, rest)| rest.split(['\r', '\x07']).next());
        let mut words = rest.unwrap_or_default().split(' ');
        let played = words.next().and_then(|word| word.parse().ok());
        let played = played.ok_or_else(|| self.unexpected(&format!("a move after {label:?}")))?;
        match notation(position, played).filter(|_| self.extras.has(Extra::Notation)) {
            Some(written) if words.next() != Some(&format!("({written})")) => Err(self.unexpected(&written)),
            _ => Ok(played),
        }
    }

    /// Types a command that shows the board, unless it is refused with these words.
    fn step(&mut self, line: &str, words: &str, refusal: OperatorError) -> Result<(), OperatorError> {
        match self.order(line, "1 |") {
            Err(OperatorError::Unexpected(_)) if self.answer.contains(words) => Err(refusal),
            done => done,
        }
    }

    /// Enough of what has been printed to hold a diagram and a search.
    fn last_page(&self) -> String {
        const BYTES: usize = 4000;
        let printed = self.machine.panel().printed();
        String::from_utf8_lossy(&printed[printed.len().saturating_sub(BYTES)..]).into_owned()
    }

    fn is_turned(&self) -> bool {
        self.answer.contains(FILES_LINES[1])
    }

    fn unexpected(&self, expected: &str) -> OperatorError {
        OperatorError::Unexpected(format!("expected {expected}, but the console printed {:?}", self.answer))
    }
}

/// The side that a prompt for a move names, if nothing has been typed after it.
fn side_asked_for(line: &str) -> Option<Color> {
    match line.split_once(". ")?.1.trim_end() {
        "White?" => Some(Color::White),
        "Black?" => Some(Color::Black),
        _ => None,
    }
}

/// `None` unless it is whole.
fn last_diagram(text: &str) -> Option<Men> {
    let is_rank = |(label, _): &(&str, &str)| label.trim().parse::<Rank>().is_ok();
    let ranks: Vec<_> =
        text.lines().rev().filter_map(|line| line.split_once('|')).filter(is_rank).take(8).collect();
    let letters = ranks.iter().flat_map(|(_, row)| row.chars().filter(char::is_ascii_graphic));
    let mut men: Vec<_> = letters.map(man).collect();
    match (ranks.first()?.0.trim(), ranks.last()?.0.trim()) {
        ("1", "8") => {}
        ("8", "1") => men.reverse(),
        _ => return None,
    }
    men.try_into().ok()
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
            Feature::Battery | Feature::Sound | Feature::Cursor => false,
            Feature::Extra(Extra::Clocks | Extra::BestMove | Extra::ShowMoves | Extra::ChosenMan) => false,
            Feature::Extra(Extra::Load) => self.extras.has(Extra::Load) && self.offers(Feature::Save),
            Feature::Extra(extra) => self.extras.has(extra),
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

    /// Where the machine reads standard notation, the moves from half of the files are typed in that.
    fn enter_move(&mut self, position: &Board, chess_move: Move) -> Result<bool, OperatorError> {
        let is_its_turn = self.extras.has(Extra::Notation) && (chess_move.from as u8).is_multiple_of(2);
        let written = notation(position, chess_move).filter(|_| is_its_turn);
        self.send(&written.unwrap_or_else(|| chess_move.to_string()))?;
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

    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        if !self.wait(seconds, |answer| is_prompt(answer) || answer.contains("My move"))? {
            return Ok(None);
        }
        self.wait_until_ready()?;
        self.move_after("My move: ", position).map(Some)
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        Ok(self.status)
    }

    fn move_now(&mut self) -> Result<(), OperatorError> {
        Ok(self.machine.panel_mut().type_text(" ")?)
    }

    fn take_back(&mut self, _position: &Board, _chess_move: Move) -> Result<(), OperatorError> {
        self.step("undo", "no move to take back", NO_TAKE_BACK)
    }

    fn hint(&mut self, position: &Board) -> Result<Move, OperatorError> {
        self.command("hint")?;
        self.move_after("Hint: ", position)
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
        let men = last_diagram(self.command("board")?);
        men.ok_or_else(|| self.unexpected(&format!("a board of {} squares", Square::NUM)))
    }

    fn glance(&mut self) -> Result<Glance, OperatorError> {
        let page = self.last_page();
        let mut lines = page.rsplit('\n');
        let (line, above) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        let last_prompt = page.lines().rfind(|line| line.contains("? ")).unwrap_or_default();
        let activity = match side_asked_for(line) {
            Some(side) => Activity::Waiting(Some(side)),
            None if last_prompt.starts_with("Set up") => Activity::SettingUp,
            None if above.starts_with("  depth") && !line.contains('?') => Activity::Thinking,
            // Whatever is being typed or printed, the last diagram is of the game.
            None => Activity::Waiting(None),
        };
        let last_number = |text: &str, label: &str| {
            text.rsplit_once(label).and_then(|(_, rest)| rest.split_once('\r')?.0.trim().parse::<u8>().ok())
        };
        let players = last_number(&page.to_lowercase(), "? players").filter(|count| (1..=2).contains(count));
        let level = last_number(&page, "\nLevel ").and_then(|level| level.checked_sub(1));
        Ok(Glance { activity, men: last_diagram(&page), two_players: players.map(|count| count == 2), level })
    }

    fn cancel(&mut self) -> Result<(), OperatorError> {
        // Rubs out what has been typed since the prompt, and then answers any question with an empty line.
        let line = |operator: &Self| paper(operator.machine.panel().printed()).pop().unwrap_or_default();
        let typed =
            line(self).split_once('?').map_or(0, |(_, typed)| typed.trim_end().len().saturating_sub(1));
        perform(self.machine(), &Action::Type("\x08".repeat(typed)))?;
        pass(self.machine(), SILENCE_AFTER_GO)?;
        self.bytes_read = self.machine.panel().printed().len();
        if side_asked_for(&line(self)).is_none() {
            self.command("")?;
        }
        Ok(())
    }

    fn redo(&mut self, _position: &Board) -> Result<(), OperatorError> {
        self.step("redo", "no move to play again", NO_REDO)
    }

    fn turn(&mut self) -> Result<Color, OperatorError> {
        self.order("turn", "1 |")?;
        Ok(if self.is_turned() { Color::Black } else { Color::White })
    }

    /// It follows the depth and the score.
    fn expected_line(&mut self) -> Result<Vec<String>, OperatorError> {
        let last = self.answer.lines().rfind(|line| line.starts_with("  depth")).unwrap_or_default();
        Ok(last.split_whitespace().skip(3).map(str::to_owned).collect())
    }

    fn load(&mut self) -> Result<Option<String>, OperatorError> {
        let answer = self.command("load")?;
        match answer.split_once("Not loaded: ") {
            Some((_, complaint)) => Ok(complaint.lines().next().map(str::to_owned)),
            None if answer.contains("Loaded.") => Ok(None),
            None => lacks(Extra::Load),
        }
    }

    fn solve_mate(&mut self, position: &Board, seconds: f64) -> Result<Option<Solution>, OperatorError> {
        self.send("mate")?;
        if !self.wait(seconds, is_prompt)? {
            self.move_now()?;
            self.wait_until_ready()?;
        }
        if self.answer.contains("No mate") {
            return Ok(None);
        }
        let moves =
            self.answer.split_once("Mate in ").and_then(|(_, rest)| rest.split(':').next()?.parse().ok());
        let moves: u32 = moves.ok_or_else(|| self.unexpected("a mate or none"))?;
        Ok(Some(Solution {
            key: self.move_after(&format!("Mate in {moves}: "), position)?,
            moves: Some(moves),
        }))
    }
}
