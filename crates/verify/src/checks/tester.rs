//! The first layer: a shipped image, an operator at its keys, and the referee looking on.

use ply8_build::Build;
use ply8_chess::{Color, Ending, Game, Move, Piece, Position, Square};
use ply8_drive::SourceMap;
use ply8_drive::boot::Firmware;
use ply8_drive::operator::{self, Feature, Operator, OperatorError, Status};
use ply8_machine::Setup;

use super::{CheckError, Verdict, describe, games, in_position, require};

/// Which image to boot, and how.
#[derive(Clone, Copy)]
pub struct Fixture<'a> {
    pub build: &'a Build,
    /// Counts through the build's media, round and round.
    pub medium: usize,
    pub seed: u64,
    /// Whether the engine announces draws by rule, if that is known.
    pub knows_draws: Option<bool>,
}

impl<'a> Fixture<'a> {
    /// Switches on, with noise in the battery's RAM unless its contents are given.
    pub fn switch_on(self, battery: Option<Vec<u8>>) -> Result<Tester<'a>, CheckError> {
        let media = self.build.media();
        require!(!media.is_empty(), "the target has no image to start from");
        let medium = &media[self.medium % media.len()];
        let firmware = Firmware::of(medium);
        let machine = firmware.switch_on(
            self.build.target(),
            &Setup { battery, is_worst_case: true, ..firmware.setup(self.seed) },
        )?;
        let operator = operator::for_target(self.build.target(), &firmware, machine)
            .map_err(|error| error.to_string())?;
        let mut tester =
            Tester { operator, game: Game::default(), fixture: self, source_map: firmware.source_map };
        tester.act("switching on", |operator, _| operator.wait_until_ready())?;
        Ok(tester)
    }

    /// Runs a check on a machine that has just been switched on. A failure tells which one it was.
    pub fn check(self, check: impl FnOnce(&mut Tester<'a>) -> Verdict) -> Verdict {
        self.switch_on(None).and_then(|mut tester| check(&mut tester)).map_err(|error| match error {
            CheckError::Failed(cause) => {
                let media = self.build.media();
                let name = media.get(self.medium % media.len().max(1)).map_or("none", |medium| medium.name);
                CheckError::Failed(format!("{cause}\nimage:    {name}, with the noise of seed {}", self.seed))
            }
            skipped => skipped,
        })
    }
}

pub struct Tester<'a> {
    pub operator: Box<dyn Operator>,
    /// What the machine should have on its board.
    pub game: Game,
    pub fixture: Fixture<'a>,
    source_map: SourceMap,
}

impl Tester<'_> {
    /// Has the operator do something in the present position.
    pub fn act<T>(
        &mut self,
        doing: impl std::fmt::Display,
        action: impl FnOnce(&mut dyn Operator, &Position) -> Result<T, OperatorError>,
    ) -> Result<T, CheckError> {
        let result = action(self.operator.as_mut(), self.game.position()).map_err(|error| match error {
            OperatorError::Fault(fault) => CheckError::Failed(self.source_map.explain(&fault, fault.pc)),
            OperatorError::Unexpected(_) | OperatorError::Refused(_) => CheckError::Failed(error.to_string()),
            OperatorError::Unsupported(_) => CheckError::Skipped(error.to_string()),
        });
        in_position(result, self.game.position(), doing)
    }

    /// Fails in the present position unless the condition holds.
    pub fn expect(&self, holds: bool, cause: impl ToString, doing: impl std::fmt::Display) -> Verdict {
        in_position(holds.then_some(()).ok_or_else(|| cause.to_string()), self.game.position(), doing)
    }

    pub fn seconds(&mut self) -> f64 {
        self.operator.machine().seconds()
    }

    pub fn new_game(&mut self) -> Verdict {
        self.act("asking for a new game", |operator, _| operator.new_game())?;
        self.game = Game::default();
        Ok(())
    }

    pub fn set_level(&mut self, level: u8) -> Verdict {
        self.act(format_args!("setting level {level}"), |operator, _| operator.set_level(level))
    }

    pub fn set_two_players(&mut self, on: bool) -> Verdict {
        self.act("changing the number of players", |operator, _| operator.set_two_players(on))
    }

    pub fn set_up(&mut self, position: &Position) -> Verdict {
        if !can_be_set_up(position) {
            return Err(CheckError::Skipped(
                "a front end cannot set up this position's castling, en passant or move count".into(),
            ));
        }
        self.game = Game::new(position.clone());
        self.act("setting it up", |operator, position| operator.set_up(position.board()))
    }

    /// Enters a legal move.
    pub fn enter(&mut self, played: Move) -> Verdict {
        let doing = describe(self.game.position(), played);
        let accepted =
            self.act(&doing, |operator, position| operator.enter_move(position.board(), played))?;
        self.expect(accepted, "the machine refuses a legal move", &doing)?;
        Ok(self.game.play(played).map_err(|error| format!("{doing} {error}"))?)
    }

    pub fn take_back(&mut self) -> Verdict {
        let played = self.game.take_back().ok_or_else(|| "there is no move to take back".to_owned())?;
        self.act(format_args!("taking back {played}"), |operator, position| {
            operator.take_back(position.board(), played)
        })
    }

    pub fn refuse(&mut self, tried: Move) -> Verdict {
        let doing = format!("the illegal move {tried}");
        let accepted = self.act(&doing, |operator, position| operator.enter_move(position.board(), tried))?;
        self.expect(!accepted, "the machine accepts an illegal move", doing)
    }

    /// Waits for the machine's move, which must be legal.
    pub fn reply(&mut self, seconds: f64) -> Result<Move, CheckError> {
        let doing = "waiting for the machine's move";
        let reply = self.act(doing, |operator, position| operator.read_reply(position.board(), seconds))?;
        let reply = in_position(
            reply.ok_or(format!("the machine has not moved after {seconds} seconds")),
            self.game.position(),
            doing,
        )?;
        let played = self.game.play(reply).map_err(|_| format!("the machine plays the illegal move {reply}"));
        in_position(played, self.game.position(), doing).map(|()| reply)
    }

    /// Has the machine play the side to move.
    pub fn go(&mut self, seconds: f64) -> Result<Move, CheckError> {
        self.act("asking the machine to move", |operator, _| operator.go())?;
        self.reply(seconds)
    }

    /// The display shows check, mate and draw as the referee sees them.
    pub fn expect_status(&mut self) -> Verdict {
        let doing = match (self.game.moves().last(), self.game.positions().iter().nth_back(1)) {
            (Some(&last), Some(before)) => format!("reading the display after {}", describe(before, last)),
            _ => "reading the display".to_owned(),
        };
        let shown = self.act(&doing, |operator, _| operator.status())?;
        let open = if self.game.position().in_check() { Status::Check } else { Status::Playing };
        let expected = match (self.game.ending(), self.fixture.knows_draws) {
            (Some(Ending::Checkmate), _) => Status::Mate,
            (Some(Ending::Stalemate), _) | (Some(_), Some(true)) => Status::Draw,
            (Some(_), None) if shown == Status::Draw => Status::Draw,
            _ => open,
        };
        self.expect(
            shown == expected,
            format_args!("the machine shows {shown:?}; expected {expected:?}"),
            doing,
        )
    }

    /// If the machine can show its men, they stand where they should.
    pub fn expect_men(&mut self) -> Verdict {
        if !self.operator.offers(Feature::ReadPosition) {
            return Ok(());
        }
        let doing = "reading the position from the machine";
        let men = self.act(doing, |operator, _| operator.read_position())?;
        let words = |man: Option<(Color, Piece)>| {
            man.map_or("nothing".into(), |(side, piece)| format!("a {side:?} {piece:?}").to_lowercase())
        };
        for (square, shown) in Square::ALL.into_iter().zip(men) {
            let expected = self.game.position().piece_on(square);
            self.expect(
                shown == expected,
                format_args!("the machine shows {} on {square}; expected {}", words(shown), words(expected)),
                doing,
            )?;
        }
        Ok(())
    }

    /// Enters both sides of a game, with its illegal moves, and stays in two-player mode.
    pub fn replay(&mut self, game: &Game) -> Verdict {
        self.set_two_players(true)?;
        if game.start() != self.game.position() {
            self.set_up(game.start())?;
        }
        for (ply, &played) in game.moves().iter().enumerate() {
            games::to_refuse(game, ply).into_iter().try_for_each(|tried| self.refuse(tried))?;
            self.enter(played)?;
            self.expect_status()?;
        }
        Ok(())
    }

    /// Enters an opening for both sides, and leaves the machine ready to play on from there.
    pub fn open_with(&mut self, moves: &str) -> Verdict {
        self.replay(&games::opening(moves))?;
        self.set_two_players(false)
    }
}

/// Whether a set-up loses nothing of it.
pub fn can_be_set_up(position: &Position) -> bool {
    position.as_set_up().repeats(position) && position.halfmove_clock() == 0
}
