//! A person at the Videopac, who types and reads the television picture, dot by dot.

use std::sync::LazyLock;

use cozy_chess::{Board, Color, Move, Piece, Square};
use ply8_image::stand_ins::{VIDEOPAC_CHARACTERS, videopac_font};
use ply8_machine::{Controls, Picture};

use super::{
    Activity, BoardArea, Extra, Feature, GAME_OVER, Glance, Men, NO_TAKE_BACK, Operator, OperatorError,
    Solution, Status, as_played, on_screen, require_picture,
};

/// Emulated seconds that anything but a search may take.
const PATIENCE: f64 = 10.0;
/// Longer than it takes to redraw the board.
const GLANCE: f64 = 0.1;

/// In pixels: the top left corners of the text line, the first man and the board, and the steps between them.
const LINE: (usize, usize) = (34, 224);
const FIRST_MAN: (usize, usize) = (66, 28);
const BOARD: (usize, usize) = (56, 24);
const CHARACTER_WIDTH: usize = 16;
const SQUARE: (usize, usize) = (32, 24);
const LINE_LENGTH: usize = 19;
const MESSAGE_COLUMN: usize = 6;
const NO_MATE: &str = "NO MATE FOUND";

static FONT: LazyLock<Vec<u8>> = LazyLock::new(videopac_font);

/// What the picture says.
#[derive(Clone, PartialEq)]
struct Screen {
    line: String,
    /// `None` while a square shows something that is no man.
    men: Option<Men>,
}

/// The character whose top left dot is at a pixel, and whether it is in one of Black's inks, which have little green.
fn read_character(picture: &Picture, (left, top): (usize, usize)) -> Option<(char, bool)> {
    let pixel = |x: usize, y: usize| picture.pixels.get(y * picture.width + x).copied();
    let ground = pixel(left, top - 1)?;
    let (mut glyph, mut is_black) = ([0; 8], false);
    for (row, column) in (0..7 * 8).map(|dot| (dot / 8, dot % 8)) {
        let [red, green, blue] = pixel(left + 2 * column, top + 2 * row)?;
        if [red, green, blue] != ground {
            glyph[row] |= 0x80 >> column;
            is_black = green < 0xA0;
        }
    }
    let code = FONT.chunks(8).position(|known| known == glyph)?;
    Some((VIDEOPAC_CHARACTERS.chars().nth(code)?, is_black))
}

fn side_below(picture: &Picture) -> Option<Color> {
    let (top_rank, _) = read_character(picture, (LINE.0, FIRST_MAN.1))?;
    Some(if top_rank == '1' { Color::Black } else { Color::White })
}

impl Screen {
    fn read(picture: &Picture) -> Self {
        let column = |column| read_character(picture, (LINE.0 + column * CHARACTER_WIDTH, LINE.1));
        // The cursor, and whatever cannot be read, become ASCII.
        let line = (0..LINE_LENGTH).map(|index| match column(index) {
            Some(('█', _)) => '_',
            Some((character, _)) if character.is_ascii() => character,
            _ => '~',
        });
        Self { line: line.collect(), men: Self::read_men(picture) }
    }

    fn read_men(picture: &Picture) -> Option<Men> {
        let is_turned = side_below(picture)? == Color::Black;
        let mut men = [None; Square::NUM];
        for square in Square::ALL {
            let (column, row) = on_screen(square, is_turned);
            let corner = (FIRST_MAN.0 + column * SQUARE.0, FIRST_MAN.1 + row * SQUARE.1);
            let (character, is_black) = read_character(picture, corner)?;
            let piece = match character {
                ' ' | '.' => continue,
                '●' => Piece::Pawn,
                letter => letter.to_ascii_lowercase().try_into().ok()?,
            };
            men[square as usize] = Some((if is_black { Color::Black } else { Color::White }, piece));
        }
        Some(men)
    }

    fn message(&self) -> &str {
        self.line[MESSAGE_COLUMN..].trim_end()
    }

    /// The state of the game, if the machine is showing it and so waits for a move.
    fn status(&self) -> Option<Status> {
        match self.message() {
            "WHITE _" | "BLACK _" => Some(Status::Playing),
            "CHECK _" => Some(Status::Check),
            "CHECKMATE" => Some(Status::Mate),
            message if message == "STALEMATE" || message.starts_with("DRAW ") => Some(Status::Draw),
            _ => None,
        }
    }

    /// Once a depth is done, the message starts with it.
    fn is_thinking(&self) -> bool {
        self.message() == "THINKING" || self.message().starts_with(|first: char| first.is_ascii_digit())
    }

    fn is_refusal(&self) -> bool {
        self.message() == "NOT ALLOWED"
    }

    fn is_setting_up(&self, side: Color) -> bool {
        self.line.trim_end() == if side == Color::White { "SETUP WHITE _" } else { "SETUP BLACK _" }
    }
}

/// A move as the screen writes it: `E2-E4`.
fn parse_move(text: &str) -> Option<Move> {
    text.get(..5)?.replace('-', "").to_lowercase().parse().ok()
}

pub struct VideopacOperator {
    machine: Box<dyn Controls>,
}

impl VideopacOperator {
    pub fn new(machine: Box<dyn Controls>) -> Self {
        Self { machine }
    }

    fn look(&self) -> Result<Screen, OperatorError> {
        Ok(Screen::read(&require_picture(self.machine.panel().picture())?))
    }

    /// The screen, if within `seconds` it satisfies `is_ready` and stays so for a glance. A single
    /// frame may show a line that is half written.
    fn wait(
        &mut self,
        seconds: f64,
        is_ready: impl Fn(&Screen) -> bool,
    ) -> Result<Option<Screen>, OperatorError> {
        let end = self.machine.seconds() + seconds;
        loop {
            let seen = Some(self.look()?).filter(&is_ready);
            if seen.is_none() && self.machine.seconds() >= end {
                return Ok(None);
            }
            self.machine.run_seconds(GLANCE)?;
            if seen.is_some() && seen == Some(self.look()?) {
                return Ok(seen);
            }
        }
    }

    fn type_keys(&mut self, keys: &str) -> Result<(), OperatorError> {
        self.machine.panel_mut().type_text(keys)?;
        while self.machine.panel().is_typing() {
            self.machine.run_seconds(GLANCE / 4.0)?;
        }
        Ok(())
    }

    /// Types `keys`, and waits until the screen satisfies `is_ready`.
    fn press(
        &mut self,
        keys: &str,
        what: &str,
        is_ready: impl Fn(&Screen) -> bool,
    ) -> Result<Screen, OperatorError> {
        self.type_keys(keys)?;
        self.wait(PATIENCE, is_ready)?.ok_or_else(|| self.unexpected(&format!("{what} after {keys:?}")))
    }

    fn press_for_status(&mut self, keys: &str) -> Result<Screen, OperatorError> {
        self.press(keys, "the state of the game", |screen| screen.status().is_some())
    }

    fn choose_colour(&mut self, side: Color) -> Result<(), OperatorError> {
        let keys = if self.look()?.is_setting_up(side) { "" } else { "S" };
        self.press(keys, "the other colour", |screen| screen.is_setting_up(side)).map(drop)
    }

    fn unexpected(&self, expected: &str) -> OperatorError {
        let line = self.look().map_or(String::new(), |screen| screen.line);
        OperatorError::Unexpected(format!("expected {expected}, but the screen shows {:?}", line.trim_end()))
    }
}

impl Operator for VideopacOperator {
    fn machine(&mut self) -> &mut dyn Controls {
        self.machine.as_mut()
    }

    fn offers(&self, feature: Feature) -> bool {
        match feature {
            Feature::Battery | Feature::Save | Feature::Cursor => false,
            Feature::Extra(extra) => matches!(extra, Extra::Turn | Extra::MateSolver),
            _ => true,
        }
    }

    fn wait_until_ready(&mut self) -> Result<(), OperatorError> {
        self.press("", "the help", |screen| screen.line.starts_with("SPACE") && screen.men.is_some())
            .map(drop)
    }

    fn new_game(&mut self) -> Result<(), OperatorError> {
        self.press("N", "a question", |screen| screen.message() == "NEW GAME? _")?;
        self.press_for_status("Y").map(drop)
    }

    fn set_level(&mut self, level: u8) -> Result<(), OperatorError> {
        let message = format!("LEVEL {}", level + 1);
        self.press(&format!("L{}", level + 1), &message, |screen| screen.message() == message).map(drop)
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError> {
        let wanted = if on { "TWO PLAYERS" } else { "ONE PLAYER" };
        if self.press("T", "the number of players", |it| it.message().contains(" PLAYER"))?.message()
            != wanted
        {
            self.press("T", wanted, |screen| screen.message() == wanted)?;
        }
        Ok(())
    }

    fn enter_move(
        &mut self,
        _position: &Board,
        Move { from, to, promotion }: Move,
    ) -> Result<bool, OperatorError> {
        let is_question = |screen: &Screen| screen.message() == "Q R B N _";
        let is_answer =
            |screen: &Screen| screen.status().is_some() || screen.is_thinking() || screen.is_refusal();
        let mut screen =
            self.press(&format!("{from}{to}\n"), "an answer", |it| is_answer(it) || is_question(it))?;
        if is_question(&screen) {
            screen = self.press(&promotion.unwrap_or(Piece::Queen).to_string(), "an answer", is_answer)?;
        }
        Ok(!screen.is_refusal())
    }

    fn go(&mut self) -> Result<(), OperatorError> {
        self.type_keys("M")
    }

    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        let Some(screen) = self.wait(seconds, |screen| screen.status().is_some())? else { return Ok(None) };
        let (Some(reply), Some(men)) = (parse_move(&screen.line), screen.men) else {
            return Err(self.unexpected("a move and a board"));
        };
        Ok(Some(as_played(position, reply.from, reply.to, men[reply.to as usize].map(|(_, piece)| piece))))
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        match self.look()?.status() {
            Some(status) => Ok(status),
            None => self.press_for_status("\x08")?.status().ok_or_else(|| self.unexpected("a state")),
        }
    }

    /// ENTER does no harm if the search has just ended.
    fn move_now(&mut self) -> Result<(), OperatorError> {
        self.type_keys("\n")
    }

    fn take_back(&mut self, _position: &Board, _chess_move: Move) -> Result<(), OperatorError> {
        let screen =
            self.press("U", "an answer", |screen| screen.status().is_some() || screen.is_refusal())?;
        if screen.is_refusal() { Err(NO_TAKE_BACK) } else { Ok(()) }
    }

    fn hint(&mut self, position: &Board) -> Result<Move, OperatorError> {
        let screen = self.press("?", "a hint", |screen| screen.message().starts_with("HINT "))?;
        let hint = parse_move(&screen.message()["HINT ".len()..]).ok_or_else(|| self.unexpected("a move"))?;
        Ok(as_played(position, hint.from, hint.to, None))
    }

    fn set_up(&mut self, position: &Board) -> Result<(), OperatorError> {
        self.press("PX", "an empty board", |screen| screen.men == Some([None; Square::NUM]))?;
        for side in Color::ALL {
            self.choose_colour(side)?;
            let men = Piece::ALL.into_iter().flat_map(|piece| {
                position.colored_pieces(side, piece).into_iter().map(move |square| format!("{square}{piece}"))
            });
            self.press(&men.collect::<String>(), "the set-up", |screen| screen.is_setting_up(side))?;
        }
        self.choose_colour(position.side_to_move())?;
        self.press("\n", "a game", |it| it.status().is_some() && !it.line.starts_with("SETUP")).map(drop)
    }

    fn solve_mate(&mut self, position: &Board, seconds: f64) -> Result<Option<Solution>, OperatorError> {
        let is_answer =
            |it: &Screen| it.is_refusal() || it.message().starts_with("MATE") || it.message() == NO_MATE;
        self.type_keys("K")?;
        let screen = match self.wait(seconds, is_answer)? {
            Some(screen) => screen,
            None => self.press("\n", "the solver's answer", is_answer)?,
        };
        if screen.is_refusal() {
            return Err(GAME_OVER);
        }
        let Some(answer) = screen.message().strip_prefix("MATE") else { return Ok(None) };
        let read = |(moves, key): (&str, &str)| Some((moves.parse().ok()?, parse_move(key)?));
        let (moves, key) =
            answer.trim().split_once(' ').and_then(read).ok_or_else(|| self.unexpected("a key"))?;
        Ok(Some(Solution { key: as_played(position, key.from, key.to, None), moves: Some(moves) }))
    }

    fn glance(&mut self) -> Result<Glance, OperatorError> {
        let screen = self.look()?;
        let message = screen.message();
        let activity = match message {
            _ if screen.line.starts_with("SETUP") => Activity::SettingUp,
            "WHITE _" => Activity::Waiting(Some(Color::White)),
            "BLACK _" => Activity::Waiting(Some(Color::Black)),
            _ if screen.status().is_some() => Activity::Waiting(None),
            _ if screen.is_thinking() => Activity::Thinking,
            _ => Activity::Asking,
        };
        let two_players = message.contains(" PLAYER").then(|| message.starts_with("TWO"));
        let level = message.strip_prefix("LEVEL ").and_then(|digit| digit.parse::<u8>().ok()?.checked_sub(1));
        Ok(Glance { activity, men: screen.men, two_players, level })
    }

    fn cancel(&mut self) -> Result<(), OperatorError> {
        self.press_for_status("\x08").map(drop)
    }

    fn board_area(&self) -> Option<BoardArea> {
        let is_turned = side_below(&self.machine.panel().picture()?)? == Color::Black;
        Some(BoardArea { corner: BOARD, square: SQUARE, is_turned })
    }

    fn turn(&mut self) -> Result<Color, OperatorError> {
        self.press_for_status("R")?;
        let below = self.machine.panel().picture().as_ref().and_then(side_below);
        below.ok_or_else(|| self.unexpected("a rank's label"))
    }

    fn read_position(&mut self) -> Result<Men, OperatorError> {
        self.look()?.men.ok_or_else(|| self.unexpected("a man or nothing on every square"))
    }
}
