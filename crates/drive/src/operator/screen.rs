//! A person at the screen front end, who types and looks.
//!
//! The sidebar is read as text, and the board from the picture. Like a person, the operator learns what the men look
//! like from the starting position, so two men that look alike are a fault. The front end draws its prompt last:
//! once that shows what is awaited, the rest of the screen is up to date.

mod figures;
mod sidebar;

use cozy_chess::{Board, Color, Move, Piece, Square};
use ply8_machine::{BootError, Controls, Picture};
use ply8_target::ScreenLayout;

use self::figures::{Figure, Figures};
use self::sidebar::Sidebar;
use super::{
    Activity, BoardArea, CursorKey, Extra, Extras, Feature, Glance, Men, NO_REDO, NO_TAKE_BACK, Operator,
    OperatorError, Solution, Status, as_played, lacks, notation, poll, read_move, require_picture, tap,
};

/// Emulated seconds that anything but a search may take.
const PATIENCE: f64 = 20.0;
const GLANCE: f64 = 0.1;
/// How long a key of the cursor is held, and then left alone.
const STROKE: f64 = 0.08;

pub struct ScreenOperator {
    machine: Box<dyn Controls>,
    layout: ScreenLayout,
    figures: Figures,
    extras: Extras,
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
        Ok(Self { machine, layout, figures: Figures::default(), extras: Extras::default() })
    }

    pub fn with(self, extras: Extras) -> Self {
        Self { extras, ..self }
    }

    fn screen(&self) -> Result<Vec<String>, OperatorError> {
        self.machine
            .panel()
            .screen_text()
            .ok_or_else(|| OperatorError::Unexpected("the machine has no screen".into()))
    }

    fn picture(&self) -> Result<Picture, OperatorError> {
        require_picture(self.machine.panel().picture())
    }

    fn sidebar(&self) -> Result<Sidebar, OperatorError> {
        Ok(Sidebar::new(&self.screen()?, self.layout.prompt_row.into()))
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
        poll(self, seconds, GLANCE, Self::sidebar, is_ready)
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
            if !self.figures.learn(Figure::on(&self.layout, &picture, square, false), man) {
                return Err(
                    self.unexpected(&format!("the starting position, with {square} unlike other men"))
                );
            }
        }
        Ok(())
    }

    fn is_turned(&self) -> Result<bool, OperatorError> {
        let (column, row) = self.layout.top_label;
        Ok(self.screen()?[usize::from(row)].chars().nth(column.into()) == Some('1'))
    }

    /// A key without a meaning takes away the answer to an earlier request.
    fn clear_notice(&mut self, is_answer: impl Fn(&Sidebar) -> bool) -> Result<Sidebar, OperatorError> {
        let key = if is_answer(&self.sidebar()?) { "Z" } else { "" };
        self.press(key, "no notice", |sidebar| !is_answer(sidebar))
    }

    /// Presses the key for a step back or forward, which gives `side` the move. False if there is no such step.
    fn step(&mut self, key: &str, side: Color) -> Result<bool, OperatorError> {
        let is_refusal = |sidebar: &Sidebar| sidebar.notice() == "NO MOVE LEFT";
        let is_done = |sidebar: &Sidebar| sidebar.waiting_side() == Some(side);
        self.clear_notice(is_refusal)?;
        Ok(is_done(&self.press(key, "the other side's turn", |it| is_done(it) || is_refusal(it))?))
    }

    /// The list ends with the move, or with the reply to it.
    fn expect_listed(&self, sidebar: &Sidebar, written: &str) -> Result<(), OperatorError> {
        let mut last_two = sidebar.moves().into_iter().rev().take(2);
        match last_two.any(|word| word == written || word == written.to_uppercase()) {
            true => Ok(()),
            false => Err(self.unexpected(&format!("{written} in the list"))),
        }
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
            Feature::Extra(Extra::BestMove | Extra::ShowMoves | Extra::ChosenMan) => false,
            Feature::Extra(Extra::Load) => self.extras.has(Extra::Load) && self.offers(Feature::Save),
            Feature::Extra(extra) => self.extras.has(extra),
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
        let is_accepted = sidebar.notice() != "ILLEGAL MOVE";
        if is_accepted
            && self.extras.has(Extra::Notation)
            && let Some(written) = notation(position, as_played(position, from, to, promotion))
        {
            self.expect_listed(&sidebar, &written)?;
        }
        Ok(is_accepted)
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
        let reply = sidebar.moves().last().and_then(|word| read_move(position, word));
        reply.map(Some).ok_or_else(|| self.unexpected("a move in the list"))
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
        if self.step("T", position.side_to_move())? { Ok(()) } else { Err(NO_TAKE_BACK) }
    }

    fn hint(&mut self, position: &Board) -> Result<Move, OperatorError> {
        let is_hint =
            |sidebar: &Sidebar| sidebar.notice().starts_with("HINT ") && sidebar.waiting_side().is_some();
        let sidebar = self.press("?", "a hint", is_hint)?;
        read_move(position, sidebar.end_of_notice()).ok_or_else(|| self.unexpected("a move as the hint"))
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
        if !self.clear_notice(is_answer)?.has_item("W WRITE PGN") {
            return Err(OperatorError::Unsupported(Feature::Save));
        }
        let mut sidebar = self.press("W", "an answer", |it| is_answer(it) || it.notice() == QUESTION)?;
        if sidebar.notice() == QUESTION {
            sidebar = self.press("W", "an answer", is_answer)?;
        }
        Ok(sidebar.notice() == SAVED)
    }

    fn read_position(&mut self) -> Result<Men, OperatorError> {
        let (picture, is_turned) = (self.picture()?, self.is_turned()?);
        let mut men = [None; Square::NUM];
        for square in Square::ALL {
            let man = self.figures.recognise(&Figure::on(&self.layout, &picture, square, is_turned));
            men[square as usize] =
                man.ok_or_else(|| self.unexpected(&format!("a known figure on {square}")))?;
        }
        Ok(men)
    }

    fn press_cursor_key(&mut self, key: CursorKey) -> Result<(), OperatorError> {
        let label = ["UP", "DOWN", "LEFT", "RIGHT", "SPACE"][key as usize];
        tap(self.machine(), label, STROKE)
    }

    fn glance(&mut self) -> Result<Glance, OperatorError> {
        let sidebar = self.sidebar()?;
        let activity = match sidebar.waiting_side() {
            Some(side) => Activity::Waiting(Some(side)),
            None if sidebar.is_thinking() => Activity::Thinking,
            None if sidebar.prompt().starts_with("SET UP") => Activity::SettingUp,
            None => Activity::Asking,
        };
        let two_players = sidebar.setting("P PLAYERS ").map(|players| players == 2);
        let level = sidebar.setting("L LEVEL ").and_then(|level| level.checked_sub(1));
        Ok(Glance { activity, men: self.read_position().ok(), two_players, level })
    }

    fn board_area(&self) -> Option<BoardArea> {
        let [corner, square] = [self.layout.corner, self.layout.square].map(|(x, y)| (x.into(), y.into()));
        Some(BoardArea { corner, square, is_turned: self.is_turned().ok()? })
    }

    fn cancel(&mut self) -> Result<(), OperatorError> {
        let sidebar = self.press("Z", "a side to move", |sidebar| sidebar.waiting_side().is_some())?;
        let has_first_page = |sidebar: &Sidebar| sidebar.has_item("N NEW GAME");
        self.press(if has_first_page(&sidebar) { "" } else { "O" }, "the menu", has_first_page).map(drop)
    }

    fn redo(&mut self, position: &Board) -> Result<(), OperatorError> {
        if self.step("R", !position.side_to_move())? { Ok(()) } else { Err(NO_REDO) }
    }

    fn turn(&mut self) -> Result<Color, OperatorError> {
        let (was_turned, end) = (self.is_turned()?, self.machine.seconds() + PATIENCE);
        self.machine.panel_mut().type_text("V")?;
        while self.is_turned()? == was_turned && self.machine.seconds() < end {
            self.machine.run_seconds(GLANCE)?;
        }
        self.machine.run_seconds(2.0 * GLANCE)?;
        Ok(if self.is_turned()? { Color::Black } else { Color::White })
    }

    fn clocks(&mut self) -> Result<[u32; 2], OperatorError> {
        self.sidebar()?.clocks().ok_or_else(|| self.unexpected("two clocks"))
    }

    fn expected_line(&mut self) -> Result<Vec<String>, OperatorError> {
        Ok(self.sidebar()?.expected_line())
    }

    fn load(&mut self) -> Result<Option<String>, OperatorError> {
        const QUESTION: &str = "SURE? I AGAIN";
        const LOADED: &str = "GAME LOADED";
        let is_answer = |sidebar: &Sidebar| {
            [LOADED, "NO GAME", "DISK ERROR", "FILE CUT", "BAD "]
                .iter()
                .any(|it| sidebar.notice().starts_with(it))
        };
        if !self.clear_notice(is_answer)?.has_item("I IMPORT PGN") {
            return lacks(Extra::Load);
        }
        if self.press("I", "an answer", |it| is_answer(it) || it.notice() == QUESTION)?.notice() == QUESTION {
            self.press("I", "an answer", is_answer)?;
        }
        // The rest of the notice and the prompt follow.
        self.machine.run_seconds(GLANCE)?;
        Ok(Some(self.sidebar()?.notice().to_owned()).filter(|notice| notice != LOADED))
    }

    fn solve_mate(&mut self, position: &Board, seconds: f64) -> Result<Option<Solution>, OperatorError> {
        let is_answer = |sidebar: &Sidebar| {
            sidebar.waiting_side().is_some()
                && ["MATE ", "NO MATE "].iter().any(|it| sidebar.notice().starts_with(it))
        };
        self.clear_notice(is_answer)?;
        self.machine.panel_mut().type_text("K")?;
        let sidebar = match self.wait(seconds, is_answer)? {
            Some(sidebar) => sidebar,
            None => self.press("M", "a mate or none", is_answer)?,
        };
        let Some(moves) = sidebar.notice().strip_prefix("MATE IN ") else { return Ok(None) };
        let solution = read_move(position, sidebar.end_of_status()).zip(moves.parse().ok());
        let (key, moves) = solution.ok_or_else(|| self.unexpected("a key and a number of moves"))?;
        Ok(Some(Solution { key, moves: Some(moves) }))
    }
}
