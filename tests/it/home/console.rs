use std::sync::LazyLock;

use ply8_chess::{Game, Parsed, Position, pgn};
use ply8_drive::operator::{ConsoleOperator, Operator};
use ply8_image::{File, ibm3740};
use ply8_machine::{Disk, ImageFile, Stop};
use ply8_source::{FileId, Sources};

use super::{build, image, men, switch_on};

/// A short record, so that the tests reach its end.
static PROGRAM: LazyLock<ImageFile> = LazyLock::new(|| {
    image(
        &build("console", "--target cpm --engine gambiet --opt size -D RECORD_PLIES=120"),
        "cpm",
        "chess.com",
    )
});

/// With two players, and a disk that also holds `others`.
fn console(others: &[File]) -> ConsoleOperator {
    let program = File { name: "CHESS.COM".into(), bytes: PROGRAM.bytes.clone() };
    let bytes = ibm3740::write(&[&[program], others].concat()).unwrap();
    let mut console = ConsoleOperator::new(switch_on("cpm", ImageFile { name: "chess.img".into(), bytes }));
    console.wait_until_ready().unwrap();
    console.set_two_players(true).unwrap();
    console
}

fn file(console: &mut ConsoleOperator, name: &str) -> Option<String> {
    let file = console.machine().panel().disk()?.file(name)?.clone();
    Some(String::from_utf8(file.bytes).unwrap().trim_end_matches('\x1a').to_owned())
}

pub fn read_pgn(text: &str) -> Game {
    let mut sources = Sources::new();
    let id = sources.add("saved.pgn", text.as_bytes()).unwrap();
    pgn::read(sources.text(id), id).unwrap_or_else(|errors| panic!("{errors:?} in {text}")).remove(0)
}

/// Plays random moves in both games, and gives them as the referee writes them.
fn play_at_random(console: &mut ConsoleOperator, game: &mut Game, plies: usize, seed: u64) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut written = Vec::new();
    while written.len() < plies
        && let Some(chosen) = rng.choice(game.position().legal_moves())
    {
        assert!(console.enter_move(game.position().board(), chosen).unwrap(), "{chosen}");
        written.push(game.position().san(chosen));
        game.play(chosen).unwrap();
    }
    written
}

#[test]
fn a_saved_game_has_the_referees_notation() {
    let starts = [
        None,
        // Rivals on the same file and rank, and pinned ones; castling; promotion and en passant.
        Some("1q3q1k/6pp/1q2n3/2n3n1/2N3N1/1Q6/6PP/1Q3Q1K b - - 0 1"),
        Some("r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1"),
        Some("7k/PPP1p1p1/8/3P1P2/3p1p2/8/ppp1P1P1/7K w - - 0 1"),
    ];
    for (seed, start) in starts.repeat(3).into_iter().enumerate() {
        let mut console = console(&[]);
        let mut game = start.map_or_else(Game::default, |fen| Game::new(Position::from_fen(fen).unwrap()));
        if start.is_some() {
            console.set_up(game.position().board()).unwrap();
        }
        let expected = play_at_random(&mut console, &mut game, 80, seed as u64);
        assert!(console.command("save").unwrap().contains("Saved."));

        let saved = file(&mut console, "GAME.PGN").unwrap();
        let words = saved.lines().filter(|line| !line.starts_with('[')).flat_map(str::split_whitespace);
        assert_eq!(words.filter(|word| word.starts_with(char::is_alphabetic)).collect::<Vec<_>>(), expected);
        assert_eq!(read_pgn(&saved).position(), game.position());
        assert!(saved.split("\r\n").all(|line| line.len() < 80 && !line.contains('\n')));
        assert_eq!(console.read_position().unwrap(), men(game.position().board()));
    }
}

#[test]
fn a_game_longer_than_the_record_is_saved_from_a_later_position() {
    let (mut console, mut game) = (console(&[]), Game::default());
    assert_eq!(play_at_random(&mut console, &mut game, 125, 2).len(), 125);
    console.command("save long.pgn").unwrap();
    let saved = read_pgn(&file(&mut console, "LONG.PGN").unwrap());
    assert_eq!((saved.moves(), saved.position().board()), (&game.moves()[120..], game.position().board()));
}

#[test]
fn a_game_that_the_first_release_saved_is_loaded_whole() {
    let stored = include_str!("../../stored/cpm.pgn");
    let mut console = console(&[File { name: "OLD.PGN".into(), bytes: stored.into() }]);
    assert!(console.command("load old").unwrap().contains("Loaded."));
    console.command("save").unwrap();
    assert_eq!(read_pgn(&file(&mut console, "GAME.PGN").unwrap()), read_pgn(stored));
}

#[test]
fn a_damaged_game_is_refused_or_loaded_as_the_referee_reads_it() {
    const GAME: &str =
        "[FEN \"r3k2r/1P6/8/8/3pP3/8/8/RN2K1NR b Kq e3 0 31\"]\n31... dxe3 {x} 32. Ne2 (Nc3) Rh7 *\n";
    const DAMAGE: &[u8] = b"[]\"/ 1489KNkpbx{}().-\n\xff";
    let (mut console, mut random) = (console(&[]), fastrand::Rng::with_seed(1));
    for _ in 0..40 {
        let mut bytes = GAME.as_bytes().to_vec();
        bytes[random.usize(..GAME.len())] = DAMAGE[random.usize(..DAMAGE.len())];
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let before = console.read_position().unwrap();
        console
            .machine()
            .panel_mut()
            .insert_disk(Disk::with(vec![File { name: "GAME.PGN".into(), bytes }]))
            .unwrap();
        let expected = match (console.load().unwrap(), pgn::games(&text, FileId(0)).next()) {
            (Some(_), _) => before,
            (None, Some(Parsed::Whole(game))) => men(game.position().board()),
            (None, _) => continue,
        };
        assert_eq!(console.read_position().unwrap(), expected, "{text}");
    }
}

#[test]
fn castling_en_passant_and_mate_are_written_out() {
    let mut console = console(&[]);
    let moves = "e2e4 d7d5 e4e5 f7f5 e5f6 b8c6 g1f3 c8e6 f1e2 d8d7 e1g1 e8c8 f6g7 a7a6 g7h8n";
    for line in moves.split(' ') {
        console.command(line).unwrap();
    }
    let listed = console.command("pgn").unwrap().replace("\r\n", " ");
    assert!(
        listed.contains("3. exf6 Nc6 4. Nf3 Be6 5. Be2 Qd7 6. O-O O-O-O 7. fxg7 a6 8. gxh8=N *"),
        "{listed}"
    );
    for line in ["new", "f2f3", "e7e5", "g2g4", "d8h4"] {
        console.command(line).unwrap();
    }
    assert!(console.command("pgn").unwrap().contains("2. g4 Qh4# 0-1"));
}

#[test]
fn an_older_file_is_replaced_only_by_consent_and_never_lost_to_a_full_disk() {
    let older = File { name: "GAME.PGN".into(), bytes: b"older".to_vec() };
    let free = 240 - PROGRAM.bytes.len().div_ceil(1024);
    for (room, answer, outcome) in [(1, "n", "White?"), (0, "y", "disk is full"), (1, "y", "Saved.")] {
        let filler = File { name: "FILLER".into(), bytes: vec![0; (free - room) * 1024] };
        let mut console = console(&[older.clone(), filler]);
        assert!(console.command("save").unwrap().contains("Replace it"));
        assert!(console.command(answer).unwrap().contains(outcome));
        assert_eq!(file(&mut console, "GAME.PGN").unwrap() == "older", outcome != "Saved.");
        assert_eq!(console.machine().panel().disk().unwrap().files.len(), 3);
    }
}

#[test]
fn lines_are_taken_as_people_type_them() {
    let mut console = console(&[]);
    for line in
        ["E2E4", " e2 e4 ", "e2-e4", "e2e5\x084", "x\x7f\x7fe2e4", "e2\te4+", "e4", "nf3", "Ngf3!", "b4"]
    {
        assert!(console.command(line).unwrap().ends_with("1. Black? "), "{line:?}");
        console.command("undo").unwrap();
    }
    let too_long = format!("e2e4{}5", " ".repeat(200));
    for (line, answer) in [
        ("e2", "Illegal move"),
        ("e2e9", "Illegal move"),
        ("e2e4e5", "Illegal move"),
        (&too_long, "Illegal move"),
        ("newer", "no move or command"),
        ("undo", "no move to take back"),
        ("load", "no such file"),
        ("Nd2", "Illegal move"),
        ("level 9", "levels are 1 to 8"),
        ("level 12", "levels are 1 to 8"),
        ("players", "1 or 2 players"),
        ("save ninechars", "1 to 8 letters"),
        ("save b:*", "1 to 8 letters"),
        ("setup xe1 done cancel", "cannot arise"),
        ("help", "save NAME"),
    ] {
        let printed = console.command(line).unwrap();
        assert!(printed.contains(answer) && printed.ends_with("1. White? "), "{line:?} gave {printed:?}");
    }
    assert_eq!(console.read_position().unwrap(), men(&Default::default()));
    console.machine().panel_mut().type_text("quit\n").unwrap();
    assert_eq!(console.machine().run_seconds(1.0), Ok(Stop::Exit));
}

#[test]
fn lines_typed_ahead_of_a_search_are_kept() {
    let mut console = console(&[]);
    console.set_two_players(false).unwrap();
    console.set_level(6).unwrap();
    console.machine().panel_mut().type_text("a2a3\nh2h3\nlevel 1\n").unwrap();
    console.machine().run_seconds(20.0).unwrap();
    let printed = String::from_utf8_lossy(console.machine().panel().printed());
    assert!(printed.matches("My move").count() == 2 && printed.contains("3. White? level 1"), "{printed}");
}
