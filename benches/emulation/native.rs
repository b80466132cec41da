//! The target `native` against the 6502's emulator and the interpreter, on the same games.

use ply8_build::{Options, Toolchain};
use ply8_chess::{Color, pgn};
use ply8_drive::Executor;
use ply8_drive::harness::HarnessImage;
use ply8_drive::tournament::{HarnessPlayer, Limit, OPENINGS, Player, play_game};
use ply8_source::FileId;

use crate::host::{rate_of, seconds_of};

const MACHINE: &str = "constellation";
const LIMIT: Limit = Limit::Nodes(1000);
const GAMES: usize = 4;

pub fn compare(toolchain: &Toolchain) {
    println!("\nGames of {MACHINE}'s engine at {LIMIT:?} a move, with the referee");
    println!("{:<16}{:>16}{:>16}{:>8}", "player", "seconds to build", "games a second", "ratio");
    let (target, options) = (toolchain.target(MACHINE).unwrap(), Options::default());
    let openings = pgn::read(OPENINGS, FileId(0)).unwrap();
    let mut emulated = None;
    for executor in [None, Some(Executor::Interpreter), Some(Executor::Native)] {
        let mut image = None;
        let building = seconds_of(|| {
            image = Some(match executor {
                Some(executor) => HarnessImage::on_host(toolchain, executor, Some(&target), &options),
                None => HarnessImage::emulated(&toolchain.harness(&target, &options, None).unwrap()),
            })
        });
        let (image, mut games) = (image.unwrap().unwrap(), Vec::new());
        let player = |_| Ok(Box::new(HarnessPlayer::start(&image, LIMIT, 0)?) as Box<dyn Player>);
        let play = |opening| play_game(opening, Color::ALL.map(player), &|| false).unwrap().game;
        let rate = rate_of(|| {
            games = openings[..GAMES].iter().map(play).collect();
            GAMES as f64
        });
        let (emulated_rate, emulated_games) = emulated.get_or_insert_with(|| (rate, games.clone()));
        assert!(games == *emulated_games, "the games differ");
        let name = executor.map_or(MACHINE, Executor::name);
        println!("{name:<16}{building:>16.2}{rate:>16.2}{:>8.1}", rate / *emulated_rate);
    }
}
