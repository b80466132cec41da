//! The Robot Adversary: what `verify` does not show, and a whole game in MAME.

use ply8_build::{Opt, Options, Toolchain};
use ply8_chess::Game;
use ply8_drive::boot::Firmware;
use ply8_drive::operator::{Operator, RobotOperator, Status};
use ply8_drive::raw::keys::Action;
use ply8_drive::session::Session;
use ply8_machine::{InputError, Lamp, Light, ROBOT_LAMPS, Table};

use crate::folder::{Folder, Repository};
use crate::mame::{Driver, Mame, Remote};

#[test]
fn build_warns_of_the_arm_and_play_shows_it_at_work() {
    let (folder, subject) = (Folder::with(&[]), "--target robot-adversary --engine micro --opt size");
    assert!(folder.run(&format!("build {subject}")).exits(0).stdout.contains("NOT SAFE FOR A REAL ARM"));
    // Without a wait for the reply, `press` lets the arm be seen before it has finished.
    let script = "players 2\ne4\nd5\nexd5\nshow\npress Trace Back\nwait 2.5\n";
    let shown = folder.run_with_input(&format!("play {subject}"), script).exits(0).stdout;
    let (before, during) = shown.split_once("Lit: ").unwrap();
    assert!(before.contains("Trays: p\n") && during.contains("holding P"), "{shown}");
}

#[test]
fn verify_fails_an_arm_whose_figures_are_wrong() {
    let arguments = "verify --target robot-adversary --engine micro --opt size --filter noise␣1";
    Folder::with(&[])
        .run(&format!("{arguments} -D FOREARM_HOME=120"))
        .exits(1)
        .tells(&["the claw hitting the man"]);
}

/// The arm may move a castling rook before its king, and then the men stand as after a rook's move.
#[test]
fn games_that_the_robot_plays_by_itself_are_followed_whole() {
    let toolchain = Toolchain::new(Repository, Repository);
    let (target, mut options) = (toolchain.target("robot-adversary").unwrap(), Options::default());
    options.opt = Some(Opt::Size);
    let firmware = Firmware::first_of(&toolchain.build(&target, &options).unwrap()).unwrap();
    let mut castlings = 0;
    for seed in 0..8 {
        let mut session = Session::new(&target, firmware.clone(), seed).unwrap();
        session.start().unwrap();
        session.set_level(0).unwrap();
        session.advance(seed as f64 / 7.0).unwrap();
        session.strike(&Action::press("Auto Play"), None).unwrap();
        while session.seconds() < 150.0 + 23.0 * seed as f64 {
            session.advance(1.0).unwrap();
        }
        session.strike(&Action::press("Return"), None).unwrap();
        session.finish_thinking().unwrap();
        session.set_level(1).unwrap();
        let game = session.game();
        assert!(game.start() == Game::default().start() && game.moves().len() > 10, "seed {seed}");
        let played = game.positions().iter().zip(game.moves());
        castlings += played.filter(|&(before, &played)| before.is_castling(played)).count();
    }
    assert!(castlings >= 4, "{castlings}");
}

/// MAME's men by their numbers, from 1.
const MEN: &str = "PNBRQKpnbrqk";
/// How long its board takes no other click.
const CLICK_SECONDS: f64 = 0.16;

struct Robot;

impl Robot {
    /// The trays are MAME's files i to l.
    fn file_and_rank(place: usize) -> (usize, usize) {
        if place < 64 { (place % 8, place / 8) } else { (place / 8, place % 8) }
    }

    fn outputs(mame: &Mame, names: impl Iterator<Item = String>) -> Vec<usize> {
        let reads: Vec<_> = names.map(|name| format!("machine.output:get_value('{name}')")).collect();
        let values = mame.eval(&format!("return table.concat({{{}}}, ' ')", reads.join(",")));
        String::from_utf8(values).unwrap().split(' ').map(|value| value.parse().unwrap()).collect()
    }

    fn click(mame: &Mame, port: &str, mask: u32) {
        for down in [true, false] {
            mame.set_input(port, mask, down);
            mame.run_seconds(0.02);
        }
    }
}

impl Driver for Robot {
    fn key(&self, label: &str) -> Option<(String, u32)> {
        let keys = [("Verify", 1), ("Return", 4), ("Level", 6), ("Go", 7), ("Promote", 13), ("New Game", 17)];
        keys.into_iter()
            .find(|key| key.0 == label)
            .map(|(_, key)| (format!(":IN.{}", key / 8), 1 << (key % 8)))
    }

    fn lamps(&self, mame: &Mame) -> Vec<Lamp> {
        let levels =
            Self::outputs(mame, (0..ROBOT_LAMPS.len()).map(|lamp| format!("{}.{}", lamp / 8, lamp % 8)));
        let light = |level| if level == 0 { Light::Off } else { Light::On };
        ROBOT_LAMPS.iter().zip(levels).map(|(&name, level)| Lamp { name, light: light(level) }).collect()
    }

    /// MAME shows where the claw is, but neither the joints nor the height.
    fn table(&self, mame: &Mame) -> Option<Table> {
        let places = (0..Table::PLACES).map(Self::file_and_rank);
        let men = places.map(|(file, rank)| format!("piece_{}{}", char::from(b'a' + file as u8), rank + 1));
        let values = Self::outputs(mame, men.chain(["cpu_hand", "pos_x", "pos_y"].map(String::from)));
        let man = |number: usize| MEN.chars().nth(number.checked_sub(1)?);
        let [held, x, y] = values[Table::PLACES..] else { return None };
        let squares = |output: usize| (output & 0x7ff) as f64 / 50.0 - 15.0;
        Some(Table {
            men: std::array::from_fn(|place| man(values[place])),
            joints: [(squares(x), squares(y)); 4],
            height: 1.0,
            is_open: x & 0x800 != 0,
            held: man(held),
        })
    }

    fn set_man(&mut self, mame: &Mame, place: usize, man: Option<char>) -> Result<(), InputError> {
        let (file, rank) = Self::file_and_rank(place);
        if let Some(number) = man.and_then(|letter| MEN.find(letter)) {
            Self::click(mame, ":board:SPAWN", 1 << number);
        }
        Self::click(mame, &format!(":board:RANK.{}", rank + 1), 1 << file);
        if man.is_none() {
            Self::click(mame, ":board:UI", 0x08);
        }
        mame.run_seconds(CLICK_SECONDS);
        Ok(())
    }
}

#[test]
#[ignore = "needs a MAME that has the machine, named by MAME_WITH_ROBOT"]
fn the_robot_plays_a_whole_game_and_clears_up_in_a_newer_mame() {
    let program =
        std::env::var("MAME_WITH_ROBOT").expect("MAME_WITH_ROBOT must name a MAME of 0.276 or later");
    let folder = super::build("robot-adversary");
    let mame = Mame::start_program(&program, &folder.path("."), &["robotadv", "-rompath", "mame"]);
    let mut operator = RobotOperator::new(Box::new(Remote::new(mame, Robot)));
    operator.wait_until_ready().unwrap();
    operator.set_level(0).unwrap();
    let (mut game, mut random) = (Game::default(), fastrand::Rng::with_seed(1));
    assert!(!operator.enter_move(game.position().board(), "e2e5".parse().unwrap()).unwrap());
    while game.ending().is_none() {
        // It takes what it can, so that both trays fill.
        let mut moves = game.position().legal_moves();
        random.shuffle(&mut moves);
        let own = moves.into_iter().max_by_key(|&own| game.position().is_capture(own)).unwrap();
        assert!(operator.enter_move(game.position().board(), own).unwrap(), "{own} was refused");
        game.play(own).unwrap();
        if game.ending().is_none() {
            game.play(operator.read_reply(game.position().board(), 20.0).unwrap().expect("a reply")).unwrap();
        }
    }
    println!("{}", ply8_chess::pgn::write(&game));
    assert!(matches!(operator.status(), Ok(Status::Mate | Status::Draw)));
    operator.new_game().unwrap();
    assert_eq!(operator.machine().panel().table().unwrap().men, Table::starting_men());
}
