//! A person at the Robot Adversary, who moves men by hand and watches the arm.
//!
//! The arm is helped only with men from outside the set. Any other call for help is a failure.

mod view;

use cozy_chess::{Board, Color, File, Move, Piece, Square};
use ply8_chess::Position;
use ply8_machine::Controls;

use self::view::View;
use super::{
    Activity, Extra, Extras, Feature, Glance, LEVELS, Men, NO_REDO, NO_TAKE_BACK, Operator, OperatorError,
    Solution, Status, as_played, letter, perform, poll, tap,
};
use crate::raw::keys::Action;

const GLANCE: f64 = 0.05;
/// Glances that must agree before a view is believed.
const STEADY_GLANCES: u32 = 3;
/// For a key to be held or let go, and for a man to be lifted or put down.
const STROKE: f64 = 0.12;
/// Emulated seconds that anything but a search may take, which may be to move every man twice.
const PATIENCE: f64 = 600.0;
/// Longer than the men must stand still to be believed.
const SETTLING: f64 = 1.0;
const ANSWER_SECONDS: f64 = 12.0;

pub struct RobotOperator {
    machine: Box<dyn Controls>,
    extras: Extras,
    has_foreign_men: bool,
    arm_seconds: f64,
    /// Since the player pressed Auto Play, whose lamp is lit only during searches.
    plays_on: bool,
}

impl RobotOperator {
    pub fn new(machine: Box<dyn Controls>) -> Self {
        Self { machine, extras: Extras::default(), has_foreign_men: false, arm_seconds: 0.0, plays_on: false }
    }

    pub fn with(self, extras: Extras) -> Self {
        Self { extras, ..self }
    }

    fn view(&self) -> Result<View, OperatorError> {
        View::of(self.machine.panel())
            .ok_or_else(|| OperatorError::Unexpected("the machine has no arm".into()))
    }

    /// Waits up to `seconds` for a view that is `wanted`.
    fn watch(&mut self, seconds: f64, wanted: impl Fn(&View) -> bool) -> Result<Option<View>, OperatorError> {
        poll(self, seconds, GLANCE, Self::view, wanted)
    }

    /// The same for one that lasts, since lamps glow on for a moment.
    fn expect(
        &mut self,
        seconds: f64,
        what: &str,
        wanted: impl Fn(&View) -> bool,
    ) -> Result<View, OperatorError> {
        let end = self.machine.seconds() + seconds;
        'watching: loop {
            let left = end - self.machine.seconds();
            let Some(seen) = self.watch(left, &wanted)?.filter(|_| left > 0.0) else {
                return Err(self.unexpected(what));
            };
            for _ in 1..STEADY_GLANCES {
                self.machine.run_seconds(GLANCE)?;
                let now = self.view()?;
                if now.lit != seen.lit || !wanted(&now) {
                    continue 'watching;
                }
            }
            return self.view();
        }
    }

    /// Until the machine waits for the player, with the arm at rest.
    fn await_turn(&mut self) -> Result<View, OperatorError> {
        loop {
            let view = self.expect(PATIENCE, "the player's turn", |view| view.shows("Human"))?;
            if !view.needs_help() {
                return Ok(view);
            }
            let square = view.table.place_under_claw().filter(|_| self.has_foreign_men);
            let square = square.ok_or_else(|| self.unexpected("the arm to manage by itself"))?;
            self.set_man(square, view.named_man().map(letter))?;
            self.expect(ANSWER_SECONDS, "the arm to go on", |view| !view.needs_help())?;
        }
    }

    fn tap(&mut self, key: &str) -> Result<(), OperatorError> {
        tap(self.machine(), key, STROKE)
    }

    fn press(&mut self, key: &str) -> Result<View, OperatorError> {
        self.tap(key)?;
        self.await_turn()
    }

    /// Presses a key as often as it takes, up to once round its settings.
    fn press_until(&mut self, key: &str, wanted: impl Fn(&View) -> bool) -> Result<(), OperatorError> {
        let mut view = self.await_turn()?;
        for _ in 0..=LEVELS {
            if wanted(&view) {
                return Ok(());
            }
            view = self.press(key)?;
        }
        Err(self.unexpected(&format!("another setting of {key}")))
    }

    /// Gives the man who stood there.
    fn set_man(&mut self, place: usize, man: Option<char>) -> Result<Option<char>, OperatorError> {
        let before = self.view()?.table.men[place];
        self.machine.panel_mut().set_man(place, man)?;
        self.machine.run_seconds(STROKE)?;
        Ok(before)
    }

    fn put_away(&mut self, letter: char) -> Result<(), OperatorError> {
        let men = self.view()?.table.men;
        match View::tray_places(letter).find(|&place| men[place].is_none()) {
            Some(place) => self.set_man(place, Some(letter)).map(drop),
            None => Ok(()),
        }
    }

    fn take_from_tray(&mut self, letter: char) -> Result<(), OperatorError> {
        let men = self.view()?.table.men;
        match View::tray_places(letter).rfind(|&place| men[place].is_some()) {
            Some(place) => drop(self.set_man(place, None)?),
            None => self.has_foreign_men = true,
        }
        Ok(())
    }

    /// Asks, with Verify, what the pawns on these squares stand for.
    fn identify(&mut self, squares: &[Square], men: &mut Men) -> Result<(), OperatorError> {
        self.press("Verify")?;
        for &square in squares {
            let lifted = self.set_man(square as usize, None)?;
            let view = self.expect(ANSWER_SECONDS, "a man to be named", |view| view.named_man().is_some())?;
            men[square as usize] = view.named_man();
            self.set_man(square as usize, lifted)?;
        }
        self.press("Return").map(drop)
    }

    /// The move that has left the men as they stand.
    fn read_move(&mut self, position: &Board, view: &View) -> Result<Move, OperatorError> {
        let before = Position::from_fen(&position.to_string()).map_err(OperatorError::Unexpected)?;
        let mut men = view.men();
        let fits = |after: Position| {
            Square::ALL.into_iter().all(|square| match (men[square as usize], after.piece_on(square)) {
                (Some((side, Piece::Pawn)), Some((owner, _))) => side == owner,
                (standing, wanted) => standing == wanted,
            })
        };
        let played = before.legal_moves().into_iter().find(|&played| before.after(played).is_some_and(fits));
        let played = played.ok_or_else(|| self.unexpected("the men to stand as after a legal move"))?;
        if played.promotion.is_none() {
            return Ok(played);
        }
        self.identify(&[played.to], &mut men)?;
        Ok(Move { promotion: men[played.to as usize].map(|(_, piece)| piece), ..played })
    }

    /// Starts a search by its key, and stops it after `seconds`. It ends with the arm's start, or with a refusal.
    fn search(&mut self, key: &str, seconds: f64) -> Result<(), OperatorError> {
        self.tap(key)?;
        if self.watch(seconds, |view| !view.is_parked() || view.is_waiting())?.is_none() {
            self.move_now()?;
        }
        Ok(())
    }

    /// The claw rests above one square, and then above another.
    fn read_advice(&mut self, position: &Board) -> Result<Move, OperatorError> {
        let (mut squares, mut last) = (Vec::new(), self.view()?);
        let end = self.machine.seconds() + PATIENCE;
        while !last.is_waiting() && self.machine.seconds() < end {
            self.machine.run_seconds(4.0 * GLANCE)?;
            let view = self.view()?;
            squares.extend(
                view.table
                    .place_under_claw()
                    .filter(|_| view.table == last.table)
                    .and_then(Square::try_index),
            );
            last = view;
        }
        squares.dedup();
        self.await_turn()?;
        match squares[..] {
            [from, to] => Ok(as_played(position, from, to, None)),
            _ => Err(self.unexpected("the claw to point at two squares")),
        }
    }

    fn unexpected(&self, expected: &str) -> OperatorError {
        let seen = self.view().map_or(String::new(), |view| {
            let men: Vec<_> = view.table.men.iter().map(|man| man.unwrap_or('.')).collect();
            let rows: Vec<String> = men.chunks(8).map(String::from_iter).collect();
            format!(
                "{:?}, and the men stand {} with {} in the trays",
                view.lit,
                rows[..8].join("/"),
                rows[8..].join("/")
            )
        });
        OperatorError::Unexpected(format!("expected {expected}, but the lamps show {seen}"))
    }
}

/// The square of the man that a hand takes away for a move, and the steps of the men that it moves.
fn handling(position: &Board, Move { from, to, .. }: Move) -> (Option<Square>, Vec<(Square, Square)>) {
    let files = (from.file() as u8).abs_diff(to.file() as u8);
    let beside = Square::new(to.file(), from.rank());
    let is_enemy = |square| position.color_on(square) == position.color_on(from).map(|side| !side);
    let is_en_passant = position.piece_on(from) == Some(Piece::Pawn) && files == 1 && is_enemy(beside);
    let victim = Some(to).filter(|&to| is_enemy(to)).or(Some(beside).filter(|_| is_en_passant));

    let rook_files = if to.file() == File::G { [File::H, File::F] } else { [File::A, File::D] };
    let [corner, crossed] = rook_files.map(|file| Square::new(file, from.rank()));
    let castles = position.piece_on(from) == Some(Piece::King) && files == 2 && from.file() == File::E;
    let has_rook = position.piece_on(corner).is_some() && position.piece_on(crossed).is_none();
    (victim, [(from, to)].into_iter().chain((castles && has_rook).then_some((corner, crossed))).collect())
}

impl Operator for RobotOperator {
    fn machine(&mut self) -> &mut dyn Controls {
        self.machine.as_mut()
    }

    fn offers(&self, feature: Feature) -> bool {
        match feature {
            Feature::Save | Feature::Cursor => false,
            Feature::Extra(extra @ (Extra::Redo | Extra::MateSolver | Extra::BestMove)) => {
                self.extras.has(extra)
            }
            Feature::Extra(_) => false,
            _ => true,
        }
    }

    fn keeps_record(&self) -> bool {
        true
    }

    fn arm_seconds(&self) -> Option<f64> {
        Some(self.arm_seconds)
    }

    fn wait_until_ready(&mut self) -> Result<(), OperatorError> {
        self.await_turn().map(drop)
    }

    fn new_game(&mut self) -> Result<(), OperatorError> {
        let men = self.press("New Game")?.table.men;
        if men[..Square::NUM] != ply8_machine::Table::starting_men()[..Square::NUM] {
            return Err(self.unexpected("the men as at the start"));
        }
        self.has_foreign_men = false;
        Ok(())
    }

    fn set_level(&mut self, level: u8) -> Result<(), OperatorError> {
        self.press_until("Level", |view| view.shows(&format!("Level {}", level + 1)))
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError> {
        self.press_until("Classic Game", |view| view.shows("Two Players") == on)
    }

    /// No hand can move a man who is not there, or put him where another of his side stands.
    fn enter_move(&mut self, position: &Board, chess_move: Move) -> Result<bool, OperatorError> {
        if position
            .color_on(chess_move.from)
            .is_none_or(|side| position.color_on(chess_move.to) == Some(side))
        {
            return Ok(false);
        }
        let promotion = as_played(position, chess_move.from, chess_move.to, chess_move.promotion).promotion;
        if let Some(piece) = promotion {
            self.press_until("Promote", |view| view.named_man().map_or(Piece::Queen, |man| man.1) == piece)?;
        }
        let (before, (victim, steps)) = (self.view()?.table.men, handling(position, chess_move));
        let taken = victim.map_or(Ok(None), |square| self.set_man(square as usize, None))?;
        for (from, to) in steps {
            let lifted = self.set_man(from as usize, None)?;
            self.set_man(to as usize, lifted)?;
        }
        let is_accepted = |view: &View| {
            !view.is_parked() || !view.shows("Verify") && view.side() != position.side_to_move()
        };
        let view =
            self.expect(ANSWER_SECONDS, "an answer", |view| view.has_refused() || is_accepted(view))?;
        if view.has_refused() {
            // All that has changed is lifted before any is put back, so that no other move is seen.
            let changed: Vec<_> =
                (0..Square::NUM).filter(|&square| view.table.men[square] != before[square]).collect();
            changed.iter().try_for_each(|&square| self.set_man(square, None).map(drop))?;
            changed.iter().try_for_each(|&square| self.set_man(square, before[square]).map(drop))?;
            return self.await_turn().map(|_| false);
        }
        taken.into_iter().try_for_each(|letter| self.put_away(letter))?;
        if view.shows("Two Players") || matches!(view.status(), Status::Mate | Status::Draw) {
            self.await_turn()?;
        }
        Ok(true)
    }

    fn go(&mut self) -> Result<(), OperatorError> {
        self.tap("Go")
    }

    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        let has_moved = |view: &View| view.shows("Human") || view.side() != position.side_to_move();
        if self.watch(seconds, has_moved)?.is_none() {
            return Ok(None);
        }
        let start = self.machine.seconds();
        let view = self.await_turn()?;
        let reply = self.read_move(position, &view)?;
        self.arm_seconds += self.machine.seconds() - start;
        Ok(Some(reply))
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        Ok(self.view()?.status())
    }

    fn move_now(&mut self) -> Result<(), OperatorError> {
        if self.view()?.is_waiting() {
            return Ok(());
        }
        self.tap("Go")?;
        // Go only hurries Auto Play, and any other key ends it.
        if self.plays_on { self.tap("Auto Play") } else { Ok(()) }
    }

    fn strike(&mut self, _position: &Board, action: &Action) -> Result<(), OperatorError> {
        perform(self.machine(), action)?;
        if *action == Action::press("Auto Play") {
            self.machine.run_seconds(SETTLING)?;
            self.plays_on = !self.view()?.is_waiting();
            return Ok(());
        }
        self.await_turn().map(drop)
    }

    /// In a set-up a man is lifted, or the one named is put down. In Verify he is lifted for a moment.
    fn touch(&mut self, square: Square) -> Result<(), OperatorError> {
        let (view, place) = (self.view()?, square as usize);
        match (view.shows("Set Up"), view.table.men[place], view.named_man().map(letter)) {
            (true, Some(standing), _) => self.set_man(place, None).and_then(|_| self.put_away(standing))?,
            (true, None, Some(named)) => {
                self.take_from_tray(named)?;
                self.set_man(place, Some(named))?;
            }
            (_, standing, _) => {
                self.set_man(place, None)?;
                self.machine.run_seconds(2.0 * SETTLING)?;
                self.set_man(place, standing)?;
            }
        }
        Ok(self.machine.run_seconds(SETTLING).map(drop)?)
    }

    fn glance(&mut self) -> Result<Glance, OperatorError> {
        let view = self.view()?;
        self.plays_on &= !view.shows("Human");
        let activity = if view.shows("Set Up") {
            Activity::SettingUp
        } else if view.shows("Verify") && view.named_man().is_none() {
            Activity::Verifying
        } else if view.is_waiting() {
            Activity::Waiting(Some(view.side()))
        } else if self.plays_on {
            Activity::Thinking
        } else {
            Activity::Asking
        };
        Ok(Glance {
            activity,
            men: view.table.held.is_none().then(|| view.men()),
            two_players: Some(view.shows("Two Players")),
            level: (0..LEVELS).find(|level| view.shows(&format!("Level {}", level + 1))),
        })
    }

    fn cancel(&mut self) -> Result<(), OperatorError> {
        if self.await_turn()?.shows("Verify") { self.press("Return").map(drop) } else { Ok(()) }
    }

    fn has_stand_ins(&self) -> bool {
        true
    }

    fn take_back(&mut self, _position: &Board, _chess_move: Move) -> Result<(), OperatorError> {
        if self.press("Trace Back")?.has_refused() { Err(NO_TAKE_BACK) } else { Ok(()) }
    }

    fn redo(&mut self, _position: &Board) -> Result<(), OperatorError> {
        if self.press("Trace Forward")?.has_refused() { Err(NO_REDO) } else { Ok(()) }
    }

    fn hint(&mut self, position: &Board) -> Result<Move, OperatorError> {
        self.tap("Hint")?;
        self.read_advice(position)
    }

    fn best_move(&mut self, position: &Board, seconds: f64) -> Result<Move, OperatorError> {
        self.search("Best Move", seconds)?;
        self.read_advice(position)
    }

    fn solve_mate(&mut self, position: &Board, seconds: f64) -> Result<Option<Solution>, OperatorError> {
        self.search("Solve Mate", seconds)?;
        let view = self.await_turn()?;
        if view.has_refused() {
            return Ok(None);
        }
        Ok(Some(Solution { key: self.read_move(position, &view)?, moves: None }))
    }

    fn set_up(&mut self, position: &Board) -> Result<(), OperatorError> {
        let men = self.press("Set Up")?.table.men;
        for square in (0..Square::NUM).filter(|&square| men[square].is_some()) {
            self.set_man(square, None)?.into_iter().try_for_each(|letter| self.put_away(letter))?;
        }
        for side in Color::ALL {
            self.press_until("Change Color", |view| view.side() == side)?;
            for piece in Piece::ALL {
                self.press_until("Promote", |view| view.named_man() == Some((side, piece)))?;
                for square in position.colored_pieces(side, piece) {
                    self.take_from_tray(letter((side, piece)))?;
                    self.set_man(square as usize, Some(letter((side, piece))))?;
                }
            }
        }
        self.press_until("Change Color", |view| view.side() == position.side_to_move())?;
        if self.press("Return")?.shows("Set Up") { Err(self.unexpected("the set-up to end")) } else { Ok(()) }
    }

    /// The men that stand there, and for a pawn, the piece that he may stand in for.
    fn read_position(&mut self) -> Result<Men, OperatorError> {
        let mut men = self.await_turn()?.men();
        let is_pawn = |square: &Square| matches!(men[*square as usize], Some((_, Piece::Pawn)));
        let pawns: Vec<_> = Square::ALL.into_iter().filter(is_pawn).collect();
        self.identify(&pawns, &mut men)?;
        Ok(men)
    }
}
