//! A person at the screen front end, who types and looks.
//!
//! The sidebar is read as text, and the board from the picture. Like a person, the operator learns what the men look
//! like from the starting position, so two men that look alike are a fault. The front end draws its prompt last:
//! once that shows what is awaited, the rest of the screen is up to date.

use std::collections::HashMap;

use cozy_chess::{Board, Color, Move, Piece, Square};
use ply8_machine::{BootError, Controls, Picture};
use ply8_target::ScreenLayout;

use super::{Feature, Men, NO_TAKE_BACK, Operator, OperatorError, Status};

/// Emulated seconds that anything but a search may take.
const PATIENCE: f64 = 20.0;
const GLANCE: f64 = 0.1;
const SIDEBAR_WIDTH: usize = 14;

/// What stands on a square: its pixels of the layout's ink, or else all but those of the colour in its corner.
fn figure(layout: &ScreenLayout, picture: &Picture, square: Square, is_turned: bool) -> Figure {
    let place = if is_turned { square.flip_file() } else { square.flip_rank() };
    let [width, height, margin] = [layout.square.0, layout.square.1, layout.margin].map(usize::from);
    let left = usize::from(layout.corner.0) + place.file() as usize * width;
    let top = usize::from(layout.corner.1) + place.rank() as usize * height;
    let row = |y: usize| &picture.pixels[(top + y) * picture.width + left..][margin..width - margin];
    let ground = row(0)[0];
    let is_figure = |pixel: &[u8; 3]| layout.ink.map_or(*pixel != ground, |ink| *pixel == ink);
    (0..height).flat_map(row).map(|&pixel| Some(pixel).filter(is_figure)).collect()
}

type Figure = Vec<Option<[u8; 3]>>;

/// The lines of text beside the board.
struct Sidebar {
    lines: Vec<String>,
    prompt_row: usize,
}

impl Sidebar {
    fn prompt(&self) -> &str {
        &self.lines[self.prompt_row]
    }

    fn notice(&self) -> &str {
        &self.lines[self.prompt_row - 1]
    }

    /// The side to move, if the machine waits for the start of a move or the game is over.
    fn waiting_side(&self) -> Option<Color> {
        match self.prompt() {
            "WHITE TO MOVE" | "WHITE IN CHECK" | "BLACK WINS" | "WHITE: NO MOVE" => Some(Color::White),
            "BLACK TO MOVE" | "BLACK IN CHECK" | "WHITE WINS" | "BLACK: NO MOVE" => Some(Color::Black),
            _ => None,
        }
    }

    fn is_thinking(&self) -> bool {
        self.prompt() == "THINKING"
    }

    /// The digit after a menu item's name.
    fn setting(&self, item: &str) -> Option<u8> {
        self.lines.iter().find_map(|line| line.strip_prefix(item)?.get(..1)?.parse().ok())
    }

    /// A row of the list is a number and two fields of five characters.
    fn last_move(&self) -> Option<Move> {
        let rows = self.lines[..self.prompt_row - 2].iter().filter_map(|row| row.get(4..));
        let fields = rows.flat_map(|row| <[&str; 2]>::from(row.split_at_checked(5).unwrap_or((row, ""))));
        fields.rev().find_map(|field| field.trim().to_lowercase().parse().ok())
    }
}

pub struct ScreenOperator {
    machine: Box<dyn Controls>,
    layout: ScreenLayout,
    figures: HashMap<Figure, Option<(Color, Piece)>>,
}

impl ScreenOperator {
    /// Takes the one of `layouts` that has the size of the machine's picture.
    pub fn new(machine: Box<dyn Controls>, layouts: &[ScreenLayout]) -> Result<Self, BootError> {
        let size = machine.panel().picture().map(|picture| (picture.width, picture.height));
        let fits = |layout: &&ScreenLayout| {
            let rows = machine.panel().screen_text().map_or(0, |rows| rows.len());
            size == Some((layout.picture.0.into(), layout.picture.1.into()))
                && usize::from(layout.prompt_row.max(layout.top_label.1)) < rows
        };
        let Some(&layout) = layouts.iter().find(fits) else {
            return Err(BootError::BadWiring(match size {
                Some((width, height)) => {
                    format!("the target has no `[[screen]]` that fits a picture of {width} by {height}")
                }
                None => "the front end is `screen`, but this board has none".to_owned(),
            }));
        };
        Ok(Self { machine, layout, figures: HashMap::new() })
    }

    fn screen(&self) -> Result<Vec<String>, OperatorError> {
        self.machine
            .panel()
            .screen_text()
            .ok_or_else(|| OperatorError::Unexpected("the machine has no screen".into()))
    }

    fn picture(&self) -> Result<Picture, OperatorError> {
        self.machine
            .panel()
            .picture()
            .ok_or_else(|| OperatorError::Unexpected("the machine has no picture".into()))
    }

    fn sidebar(&self) -> Result<Sidebar, OperatorError> {
        let right_end = |row: &String| {
            let end: String = row.chars().skip(row.chars().count().saturating_sub(SIDEBAR_WIDTH)).collect();
            end.trim_end().to_owned()
        };
        Ok(Sidebar {
            lines: self.screen()?.iter().map(right_end).collect(),
            prompt_row: self.layout.prompt_row.into(),
        })
    }

    /// The sidebar, if it comes to satisfy `is_ready` within `seconds` of the last key.
    fn wait(
        &mut self,
        seconds: f64,
        is_ready: impl Fn(&Sidebar) -> bool,
    ) -> Result<Option<Sidebar>, OperatorError> {
        while self.machine.panel().is_typing() {
            self.machine.run_seconds(GLANCE)?;
        }
        let end = self.machine.seconds() + seconds;
        loop {
            let sidebar = self.sidebar()?;
            if is_ready(&sidebar) {
                return Ok(Some(sidebar));
            }
            if self.machine.seconds() >= end {
                return Ok(None);
            }
            self.machine.run_seconds(GLANCE)?;
        }
    }

    /// Types `keys`, and waits until the sidebar satisfies `is_ready`.
    fn press(
        &mut self,
        keys: &str,
        what: &str,
        is_ready: impl Fn(&Sidebar) -> bool,
    ) -> Result<Sidebar, OperatorError> {
        self.machine.panel_mut().type_text(keys)?;
        self.wait(PATIENCE, is_ready)?.ok_or_else(|| self.unexpected(&format!("{what} after {keys:?}")))
    }

    fn press_for_prompt(&mut self, keys: &str, prompt: &str) -> Result<(), OperatorError> {
        self.press(keys, &format!("{prompt:?}"), |sidebar| sidebar.prompt() == prompt).map(drop)
    }

    fn press_for_turn(&mut self, keys: &str, side: Color) -> Result<(), OperatorError> {
        self.press(keys, &format!("{}'s turn", name(side)), |sidebar| sidebar.waiting_side() == Some(side))
            .map(drop)
    }

    /// Presses an item's key until its setting is `wanted`.
    fn select(&mut self, item: &str, wanted: u8) -> Result<(), OperatorError> {
        for _ in 0..8 {
            let before = self.sidebar()?.setting(item);
            if before == Some(wanted) {
                return Ok(());
            }
            self.press(&item[..1], "another setting", |sidebar| sidebar.setting(item) != before)?;
        }
        Err(self.unexpected(&format!("\"{item}{wanted}\"")))
    }

    fn choose_colour(&mut self, colour: Color) -> Result<(), OperatorError> {
        let prompt = format!("SET UP {}", name(colour));
        if self.sidebar()?.prompt() == prompt { Ok(()) } else { self.press_for_prompt("O", &prompt) }
    }

    fn learn_figures(&mut self) -> Result<(), OperatorError> {
        let (picture, start) = (self.picture()?, Board::default());
        for square in Square::ALL {
            let man = start.color_on(square).zip(start.piece_on(square));
            if *self.figures.entry(figure(&self.layout, &picture, square, false)).or_insert(man) != man {
                return Err(
                    self.unexpected(&format!("the starting position, with {square} unlike other men"))
                );
            }
        }
        Ok(())
    }

    fn unexpected(&self, expected: &str) -> OperatorError {
        let lines = self.sidebar().map_or(Vec::new(), |sidebar| sidebar.lines);
        let seen: Vec<_> = lines.into_iter().filter(|line| !line.is_empty()).collect();
        OperatorError::Unexpected(format!("expected {expected}, but the screen shows {:?}", seen.join(" | ")))
    }
}

fn name(colour: Color) -> &'static str {
    if colour == Color::White { "WHITE" } else { "BLACK" }
}

impl Operator for ScreenOperator {
    fn machine(&mut self) -> &mut dyn Controls {
        self.machine.as_mut()
    }

    fn offers(&self, feature: Feature) -> bool {
        match feature {
            Feature::Battery => false,
            Feature::Save => self.machine.panel().disk().is_some(),
            _ => true,
        }
    }

    fn keeps_record(&self) -> bool {
        true
    }

    fn wait_until_ready(&mut self) -> Result<(), OperatorError> {
        self.press_for_turn("", Color::White)?;
        self.learn_figures()
    }

    fn new_game(&mut self) -> Result<(), OperatorError> {
        // The prompt may read the same before and after, but not by way of the set-up.
        self.press("S", "the set-up", |sidebar| sidebar.prompt().starts_with("SET UP"))?;
        self.press_for_turn("N", Color::White)?;
        self.set_two_players(false)
    }

    fn set_level(&mut self, level: u8) -> Result<(), OperatorError> {
        self.select("L LEVEL ", level + 1)
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError> {
        self.select("P PLAYERS ", 1 + u8::from(on))
    }

    fn enter_move(
        &mut self,
        position: &Board,
        Move { from, to, promotion }: Move,
    ) -> Result<bool, OperatorError> {
        let (file, rank) = (to.file(), to.rank());
        let echo = format!("{} {from}-{file}", name(position.side_to_move())).to_uppercase();
        self.press_for_prompt(&format!("{from}{file}"), &echo)?;
        let is_answer = |sidebar: &Sidebar| sidebar.is_thinking() || sidebar.waiting_side().is_some();
        let is_question = |sidebar: &Sidebar| sidebar.prompt() == "PROMOTE TO?";
        let mut sidebar =
            self.press(&rank.to_string(), "an answer", |it| is_answer(it) || is_question(it))?;
        if is_question(&sidebar) {
            sidebar = self.press(&promotion.unwrap_or(Piece::Queen).to_string(), "an answer", is_answer)?;
        }
        Ok(sidebar.notice() != "ILLEGAL MOVE")
    }

    fn go(&mut self) -> Result<(), OperatorError> {
        let side = self.sidebar()?.waiting_side();
        let has_begun =
            |sidebar: &Sidebar| sidebar.is_thinking() || sidebar.waiting_side() == side.map(|side| !side);
        self.press("X", "a search or a move", has_begun).map(drop)
    }

    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        let next = Some(!position.side_to_move());
        let Some(sidebar) = self.wait(seconds, |sidebar| sidebar.waiting_side() == next)? else {
            return Ok(None);
        };
        sidebar.last_move().map(Some).ok_or_else(|| self.unexpected("a move in the list"))
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        let sidebar = self.sidebar()?;
        Ok(match sidebar.prompt().split_once(' ').map(|(_, state)| state) {
            Some("WINS") => Status::Mate,
            Some("NO MOVE") => Status::Draw,
            _ if sidebar.notice().starts_with("DRAW") => Status::Draw,
            Some("IN CHECK") => Status::Check,
            Some("TO MOVE") => Status::Playing,
            _ => return Err(self.unexpected("a side to move")),
        })
    }

    fn move_now(&mut self) -> Result<(), OperatorError> {
        let keys = if self.sidebar()?.is_thinking() { "M" } else { "" };
        Ok(self.machine.panel_mut().type_text(keys)?)
    }

    fn take_back(&mut self, position: &Board, _chess_move: Move) -> Result<(), OperatorError> {
        let is_done = |sidebar: &Sidebar| sidebar.waiting_side() == Some(position.side_to_move());
        let is_answer = |sidebar: &Sidebar| is_done(sidebar) || sidebar.notice() == "NO MOVE LEFT";
        if is_done(&self.press("T", "the other side's turn", is_answer)?) {
            Ok(())
        } else {
            Err(NO_TAKE_BACK)
        }
    }

    fn hint(&mut self, _position: &Board) -> Result<Move, OperatorError> {
        let is_hint =
            |sidebar: &Sidebar| sidebar.notice().starts_with("HINT ") && sidebar.waiting_side().is_some();
        let sidebar = self.press("?", "a hint", is_hint)?;
        sidebar.notice()["HINT ".len()..]
            .to_lowercase()
            .parse()
            .map_err(|_| self.unexpected("a move as the hint"))
    }

    fn set_up(&mut self, position: &Board) -> Result<(), OperatorError> {
        self.press("SX", "the set-up", |sidebar| sidebar.prompt().starts_with("SET UP"))?;
        for colour in Color::ALL {
            self.choose_colour(colour)?;
            for piece in Piece::ALL {
                for square in position.colored_pieces(colour, piece) {
                    let question = format!("{} {square}?", name(colour)).to_uppercase();
                    self.press_for_prompt(&square.to_string(), &question)?;
                    self.press_for_prompt(&piece.to_string(), &format!("SET UP {}", name(colour)))?;
                }
            }
        }
        self.choose_colour(position.side_to_move())?;
        self.press_for_turn("S", position.side_to_move())
    }

    fn save(&mut self) -> Result<bool, OperatorError> {
        const QUESTION: &str = "W TO REPLACE";
        const SAVED: &str = "SAVED GAME.PGN";
        let is_answer =
            |sidebar: &Sidebar| [SAVED, "NOT SAVED", "FILE READ-ONLY"].contains(&sidebar.notice());
        // A key without a meaning takes away the answer to an earlier try.
        let sidebar = self.press("Z", "no notice", |sidebar| !is_answer(sidebar))?;
        if !sidebar.lines.iter().any(|line| line == "W WRITE PGN") {
            return Err(OperatorError::Unsupported(Feature::Save));
        }
        let mut sidebar = self.press("W", "an answer", |it| is_answer(it) || it.notice() == QUESTION)?;
        if sidebar.notice() == QUESTION {
            sidebar = self.press("W", "an answer", is_answer)?;
        }
        Ok(sidebar.notice() == SAVED)
    }

    fn read_position(&mut self) -> Result<Men, OperatorError> {
        let (column, row) = self.layout.top_label;
        let is_turned = self.screen()?[usize::from(row)].chars().nth(column.into()) == Some('1');
        let picture = self.picture()?;
        let mut men = [None; Square::NUM];
        for square in Square::ALL {
            let man = self.figures.get(&figure(&self.layout, &picture, square, is_turned));
            men[square as usize] =
                *man.ok_or_else(|| self.unexpected(&format!("a known figure on {square}")))?;
        }
        Ok(men)
    }
}
