//! `ply8 play` from a pipe.

use crate::folder::{Folder, Ran};

fn play(folder: &Folder, arguments: &str, script: &str) -> Ran {
    folder.run_with_input(&format!("play --engine micro --opt size {arguments}"), script)
}

#[test]
fn a_game_is_played_saved_and_pictured_on_each_kind_of_display() {
    for (target, display) in
        [("microchess", "4  . . . . . . P q"), ("videopac", "CHECKMATE"), ("cpm", "mate")]
    {
        let folder = Folder::with(&[]);
        let script = "level 1\nplayers 2\nf3\ne7e5\ng4\ngo\n";
        let ran = play(&folder, &format!("--target {target} --pgn game.pgn --png end.png"), script).exits(0);
        assert!(
            ran.stdout.starts_with("1. f3\n1... e5\n2. g4\n2... Qh4# 0-1 (checkmate)\n"),
            "{}",
            ran.stdout
        );
        assert!(ran.stdout.contains(display), "{}", ran.stdout);

        let game = String::from_utf8(folder.read("game.pgn")).unwrap();
        assert!(
            game.contains("[Black \"micro on the ") && game.contains("1. f3 e5 2. g4 Qh4# 0-1"),
            "{game}"
        );
        let picture = png::Decoder::new(std::io::Cursor::new(folder.read("end.png"))).read_info().unwrap();
        assert!(picture.info().width >= 480);
    }
}

#[test]
fn a_refused_line_is_named_and_play_goes_on() {
    let script = "\u{feff}players 2\r\n# a comment\r\ne5\r\nlevel 9\r\nfly\r\nnow\r\nundo\r\nfen 8/8\r\npress Turbo\r\ne4";
    let ran = play(&Folder::with(&[]), "--target constellation", script).exits(1).tells(&[
        "line 3: `e5` is illegal",
        "line 4: write `level 1-8`",
        "line 5: `fly` is neither a move nor a command",
        "line 6: the machine is not thinking",
        "line 7: there is no move to take back",
        "line 8: ",
        "line 9: this machine has no key `Turbo`",
    ]);
    assert!(ran.stdout.starts_with("1. e4\n"), "{}", ran.stdout);
}

#[test]
fn a_search_that_is_left_running_can_be_watched_and_cut_short() {
    let script = "level 7\na3 &\nwait 2\nshow\nnow\n";
    let ran = play(&Folder::with(&[]), "--target savant", script).exits(0);
    let (before, after) = ran.stdout.split_once("1... ").unwrap();
    assert!(before.contains("Computing") && after.contains("Your Move"), "{}", ran.stdout);
}

#[test]
fn a_set_up_position_is_saved_with_the_castling_rights_that_the_machine_assumes() {
    let folder = Folder::with(&[]);
    let script = "players 2\nfen 4k3/8/8/8/8/8/8/R3K3 w - - 7 30\nO-O-O\npgn game.pgn\n";
    play(&folder, "--target videopac", script).exits(0).tells(&[
        "line 2: ",
        "White has lost the right",
        "halfmove clock",
    ]);
    let game = String::from_utf8(folder.read("game.pgn")).unwrap();
    assert!(game.contains("[FEN \"4k3/8/8/8/8/8/8/R3K3 w Q - 0 1\"]") && game.contains("1. O-O-O"), "{game}");
}

#[test]
fn a_set_up_says_what_the_machine_cannot_be_told() {
    let script = "fen 4k3/8/8/3pP3/8/8/8/R3K3 w Q d6 0 30\nfen 4k3/8/8/3p4/8/8/8/R3K3 w Q d6 0 30\n";
    let ran = play(&Folder::with(&[]), "--target cpm", script).exits(0);
    assert_eq!(
        ran.stderr,
        "warning: line 1: the machine cannot be told the en passant square, so it refuses exd6\n"
    );
}

#[test]
fn what_a_machine_lacks_is_refused() {
    let script = format!("players 2\ne4\nundo\n{}\nd5\n", "e5 ".repeat(2000));
    for target in ["microchess", "savant", "constellation", "videopac"] {
        let ran = play(&Folder::with(&[]), &format!("--target {target}"), &script).exits(1);
        let ran = ran.tells(&["line 3: ", "cannot take back", "line 4: it is longer"]);
        assert!(ran.stdout.starts_with("1. e4\n1... d5\n"), "{target}: {ran:?}");
    }
}

#[test]
fn an_undo_past_the_machines_memory_is_refused() {
    let script = "players 2\ne4\ne5\nd4\nd5\nc4\nc5\nundo\nundo\nundo\nundo\nundo\nundo\nh3\nh6\n";
    for target in ["constellation", "videopac"] {
        let arguments = format!("play --target {target} --engine gambiet --opt size -D TAKE_BACK_PLIES=2");
        let ran = Folder::with(&[]).run_with_input(&arguments, script).exits(1);
        let ran = ran.tells(&["line 13: the machine cannot take back this move"]);
        assert!(
            ran.stdout.contains("took back c4\n") && ran.stdout.contains("... h6\n"),
            "{target}: {ran:?}"
        );
    }
}

#[test]
fn the_picture_has_room_for_the_longest_label() {
    let folder = Folder::with(&[]);
    play(&folder, "--target constellation --png board.png", "").exits(0);
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read("board.png"))).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width as usize;
    // In a row through a key's lettering, both ends of the key are bare.
    let (case, key) = (pixels[..3].to_vec(), [0x45, 0x42, 0x40]);
    let rows = pixels.chunks(3 * width).map(|row| row.chunks(3).skip(520).collect::<Vec<_>>());
    let mut keys = 0;
    for row in rows.filter(|row| row[0] == key) {
        for run in row.split(|pixel| *pixel == case).filter(|run| !run.is_empty()) {
            assert!(run[..4].iter().chain(&run[run.len() - 4..]).all(|pixel| *pixel == key));
            keys += 1;
        }
    }
    assert!(keys > 100);
}

#[test]
fn a_game_is_resumed_stepped_through_turned_and_saved_with_its_tags() {
    let folder = Folder::with(&[
        ("game.pgn", "\u{feff}[White \"Anna\"]\r\n1. f3 {?} e5 2. g4 *\r\n"),
        ("bad.pgn", "1. e5"),
    ]);
    let script = "undo\nundo\nredo\nredo\nredo\nload bad.pgn\nturn\nfen\ngo\n";
    let arguments =
        "play --target constellation --engine gambiet --opt size --resume game.pgn --pgn game.pgn";
    let ran = folder.run_with_input(arguments, script).exits(1);
    let ran =
        ran.tells(&["line 5: there is no move to play again", "line 6: ", "`e5` is illegal", "bad.pgn:1"]);
    let told = "2. g4\ntook back g4\ntook back e5\n1... e5\n2. g4\n\
        rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq g3 0 2\n2... Qh4# 0-1 (checkmate)\n1  R N B K Q B N R\n";
    assert!(ran.stdout.starts_with(told) && ran.stdout.contains("h g f e d c b a"), "{}", ran.stdout);
    let game = String::from_utf8(folder.read("game.pgn")).unwrap();
    assert!(game.contains("[White \"Anna\"]") && game.contains("2. g4 Qh4# 0-1"), "{game}");

    folder.run("play --target c64 --resume bad.pgn --pgn bad.pgn").exits(1).tells(&["bad.pgn:1"]);
    assert_eq!(folder.read("bad.pgn"), b"1. e5");
}

#[test]
fn what_the_cursor_does_is_followed() {
    // The first stroke shows the cursor, on e2. Then: two players, e4, take back, a move left half made, and Move now.
    let script = "cursor up right right right right up select\n\
        cursor down left left left left select up up select\nfen\n\
        cursor right right right right up up select\nfen\n\
        cursor down down down down left select\nd4\nplayers 1\ncursor up right down down select\nfen\n";
    let ran = play(&Folder::with(&[]), "--target trs80", script).exits(0);
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert!(
        lines[0] == "1. e4" && lines[1].contains("/4P3/") && lines[2].contains("/8/PPPPPPPP/"),
        "{lines:?}"
    );
    assert!(
        lines[3] == "1. d4" && lines[4].starts_with("1... ") && lines[5].contains(" w KQkq"),
        "{lines:?}"
    );
}
