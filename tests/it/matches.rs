//! `ply8 match`.

use std::collections::BTreeSet;

use ply8_chess::{Game, pgn};
use ply8_source::FileId;

use crate::engines::FAILS_TO_THINK;
use crate::folder::Folder;

const MICRO: &str = "interp:micro";
/// Short games: White mates, whoever that is.
const WON: &str = "[FEN \"6k1/5ppp/8/8/8/8/5PPP/3R2K1 w - - 0 1\"]\n1. h3 Kh8 *\n";

pub fn games(folder: &Folder, name: &str) -> Vec<Game> {
    pgn::read(&String::from_utf8(folder.read(name)).unwrap(), FileId(0)).unwrap()
}

#[test]
fn the_bundled_openings_all_differ() {
    let openings = pgn::read(ply8_drive::tournament::OPENINGS, FileId(0)).unwrap();
    let ends: BTreeSet<_> = openings.iter().map(|game| game.position().board().hash()).collect();
    assert_eq!((openings.len(), ends.len()), (2000, 2000));
}

#[test]
fn the_seed_decides_the_games_and_the_score_is_theirs() {
    let folder = Folder::with(&[]);
    let play =
        |more: &str| folder.run(&format!("match interp:gambiet {MICRO} --nodes 30 --json {more}")).exits(0);
    let result = play("--pairs 2 --concurrency 3 --pgn a.pgn").json();
    assert_eq!(play("--pairs 2 --concurrency 1 --pgn b.pgn").json(), result);
    assert_eq!(folder.read("a.pgn"), folder.read("b.pgn"));
    play("--pairs 1 --seed 1 --pgn c.pgn");

    let played = games(&folder, "a.pgn");
    let openings: Vec<_> = played.iter().map(|game| &game.moves()[..8]).collect();
    assert!(openings[0] == openings[1] && openings[1] != openings[2] && openings[2] == openings[3]);
    assert_ne!(openings[0], &games(&folder, "c.pgn")[0].moves()[..8]);
    let mut counts = [0; 3];
    for (game, side) in played.iter().zip(["White", "Black"].repeat(2)) {
        assert!(game.ending().is_some() && game.tag(side) == Some("interp:gambiet"));
        let has_lost = format!("{:?}", game.position().side_to_move()) == side;
        counts[if game.position().is_checkmate() { 2 * usize::from(has_lost) } else { 1 }] += 1;
    }
    assert_eq!(["wins", "draws", "losses"].map(|key| result[key].as_u64().unwrap()), counts);
    let [low, elo, high] = ["elo_low", "elo", "elo_high"].map(|key| result[key].as_f64().unwrap());
    assert!(low < elo && elo <= high && result["faults"] == 0, "{result}");
}

#[test]
fn an_outside_program_plays_as_it_does_inside() {
    let folder = Folder::with(&[("ending.epd", "8/8/8/4k3/8/8/8/3QK3 w - -")]);
    let ply8 = shlex::try_quote(env!("CARGO_BIN_EXE_ply8")).unwrap().replace(' ', "␣");
    for (player, name) in
        [("6502,opt=size".to_owned(), "in"), (format!("uci:{ply8}␣uci␣--target␣6502␣--opt␣size"), "out")]
    {
        folder
            .run(&format!("match {player} {MICRO} --movetime 300 --openings ending.epd --pgn {name}"))
            .exits(0);
    }
    let moves = |name| games(&folder, name).iter().map(|game| game.moves().to_vec()).collect::<Vec<_>>();
    assert!(moves("in") == moves("out") && moves("in").len() == 2);
}

#[test]
fn a_crash_or_an_illegal_move_forfeits_its_game() {
    let illegal = "use chess::*; use \"micro/engine.ply\" as sound; pub use sound::*;
        pub fn line(ply: u8) -> Move { Move { from: A1, to: H7, promotion: Kind::None } }";
    let folder = Folder::with(&[("crash.ply", FAILS_TO_THINK), ("illegal.ply", illegal)]);
    for (file, cause) in [("crash.ply", "index 9 is out of bounds"), ("illegal.ply", "illegal move a1h7")] {
        let ran = folder.run(&format!("match {MICRO} interp:{file} --nodes 1 --pairs 1 --json")).exits(1);
        let result =
            ran.tells(&[&format!("`interp:{file}` forfeits game 2"), cause, "[Round \"1\"]", " 1-0"]).json();
        assert_eq!([&result["wins"], &result["faults"]], [2, 2]);
    }
}

#[test]
fn a_test_ends_the_match_once_it_has_decided() {
    let folder = Folder::with(&[("won.pgn", &WON.repeat(200))]);
    for (bounds, accepted) in [("0,50", "H0"), ("-50,0", "H1")] {
        let ran = folder
            .run(&format!("match {MICRO} {MICRO},BOOK_MOVES=0 --openings won.pgn --sprt {bounds} --json"));
        let result = ran.exits(0).json();
        assert!(result["sprt"]["accepted"] == accepted && result["wins"] == result["losses"], "{result}");
        assert!((5..30).contains(&result["wins"].as_u64().unwrap()), "{result}");
    }
}

#[test]
fn what_cannot_be_played_is_refused_before_the_first_game() {
    let folder = Folder::with(&[("over.pgn", "1. f3 e5 2. g4 Qh4#"), ("illegal.pgn", "1. e4 *\n1. e5 *")]);
    for (arguments, status, cause) in [
        ("c65", 2, "did you mean `c64`"),
        ("interp:mycess", 2, "did you mean `mychess`"),
        ("interp,BOOK_MOVES", 2, "NAME=VALUE"),
        ("interp,BOOK_MOVE=1", 1, "no parameter `BOOK_MOVE`"),
        ("uci:", 2, "holds no command"),
        ("uci:./missing", 1, "cannot start `./missing`"),
        ("interp,like=c65", 2, "did you mean `c64`"),
        ("c64,like=trs80", 2, "`like` is for"),
        ("interp,nodes=0", 2, "a whole number above 0"),
        ("uci:missing,depth=x", 2, "a whole number above 0"),
        ("interp --sprt 5,0", 2, "the lower first"),
        ("interp --openings over.pgn", 1, "holds no opening"),
        ("interp --openings illegal.pgn", 1, "illegal.pgn:2"),
        ("interp --pgn over.pgn/games.pgn", 1, "cannot write"),
    ] {
        let ran = folder.run(&format!("match {MICRO} {arguments}")).exits(status).tells(&[cause]);
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("playing"), "{ran:?}");
    }
}

/// A program that does `on_go` when it is to search.
#[cfg(unix)]
fn shell_engine(on_go: &str) -> String {
    format!(
        "while read -r word rest; do case $word in
            uci) echo uciok;; isready) echo readyok;; position) last=${{rest##* }};; go) {on_go};; quit) exit;;
        esac; done"
    )
}

#[cfg(unix)]
#[test]
fn an_outside_program_that_ends_or_hangs_forfeits() {
    for (on_go, cause) in
        [("exit", "ended before `bestmove`"), (":", "no `bestmove` in 2 s"), ("echo bestmove 0000", "0000")]
    {
        let folder = Folder::with(&[("engine.sh", &shell_engine(on_go)), ("won.pgn", WON)]);
        let ran = folder
            .run(&format!("match uci:sh␣engine.sh {MICRO} --nodes 1 --openings won.pgn --timeout 2 --json"));
        let result = ran.exits(1).tells(&[cause]).json();
        assert_eq!([&result["losses"], &result["faults"]], [2, 1]);
    }
}

#[cfg(unix)]
#[test]
fn an_outside_program_is_given_its_options_and_its_own_limit() {
    let uci = "tee -a heard | while read -r word rest; do case $word in
        uci) echo 'option name Skill Level type spin'; echo uciok;; isready) echo readyok;;
        go) echo bestmove d1d8;; quit) exit;; esac; done";
    let xboard = "tee -a heard | while read -r word rest; do case $word in
        protover) echo 'feature setboard=1 usermove=1 memory=1 option=\"Skill Level -spin 1 0 9\" done=1';;
        go) echo move d1d8;; quit) exit;; esac; done";
    let told_by_xboard = ["option Skill Level=3", "sd 2\nsetboard 6k1/", "usermove h2h3\nusermove g8h8\n"];
    for (protocol, script, told) in [
        ("uci", uci, &["setoption name Skill Level value 3", "go depth 2"][..]),
        ("xboard", xboard, &told_by_xboard),
    ] {
        let folder = Folder::with(&[("engine.sh", script), ("won.pgn", WON)]);
        let play = |settings| {
            folder.run(&format!("match {protocol}:sh␣engine.sh,{settings} {MICRO} --openings won.pgn --json"))
        };
        assert_eq!(play("depth=2,option.Skill␣Level=3").exits(0).json()["wins"], 1);
        let heard = String::from_utf8(folder.read("heard")).unwrap();
        assert!(told.iter().all(|line| heard.contains(line)), "{heard}");
        play("option.Skill=3").exits(1).tells(&["no option `Skill`", "Skill Level"]);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_prints_and_saves_what_there_is() {
    // In the second opening, the engine sends the match what Ctrl-C would.
    let engine = shell_engine("if [ $last = g8h8 ]; then echo bestmove d1d8; else kill -INT $PPID; fi");
    let folder = Folder::with(&[("engine.sh", &engine), ("two.pgn", &format!("{WON}1. e4 e5 *"))]);
    let ran = folder
        .run(&format!("match uci:sh␣engine.sh {MICRO} --openings two.pgn --concurrency 1 --pgn games.pgn"));
    assert!(ran.exits(0).stdout.contains("1 won, 0 drawn, 1 lost"));
    assert_eq!(games(&folder, "games.pgn").len(), 2);
}
