//! `--checked`, `debug_print`, `ply8 debug`, DWARF, and UCI's commands for looking at an engine.

use std::process::Command;

use crate::folder::{Folder, Ran};

const SOURCE: &str = include_str!("debugging.ply");
const EVERYWHERE: [&str; 5] = ["interp", "z80", "6502", "f8", "8086"];
const PRINTED: &str = "0 is 0x00, {all} 70000 Man { kind: Kind::Pawn, worth: -100 } and [0, 0, 0]\n";

fn folder() -> Folder {
    Folder::with(&[("p.ply", SOURCE)])
}

/// Standard output has these, in this order.
#[track_caller]
fn shows(ran: &Ran, parts: &[&str]) {
    let mut rest = ran.stdout.as_str();
    for part in parts {
        let found = rest.split_once(part);
        rest =
            found.unwrap_or_else(|| panic!("`{part}` does not follow in:\n{}\n{}", ran.stdout, ran.stderr)).1;
    }
}

#[test]
fn a_checked_build_stops_with_the_line_and_the_calls() {
    let folder = folder();
    let bad_index = [
        "index 9 is out of bounds: the length is 4",
        "--> p.ply:12:30",
        "called from p.ply:16:24 in `down`\n",
        "called from p.ply:17:5 in `down` (2 times)",
        "called from p.ply:38:14 in `main`",
    ];
    let failures: [&[&str]; 4] = [
        &bad_index,
        &["more than its max_depth of 3", "--> p.ply:17:5", "(2 times)", "p.ply:39:14 in `main`"],
        &["3 is not a value of this enum", "--> p.ply:40:14"],
        &["assertion failed: a pawn (left: -100, right: 5)", "--> p.ply:42:20"],
    ];
    for (target, opt) in EVERYWHERE.into_iter().zip(["none", "speed", "none", "size", "size"]) {
        let run =
            |input| folder.run(&format!("run p.ply --target {target} --opt {opt} --checked --input {input}"));
        assert!(run(0).exits(0).stdout.starts_with("result 402 "));
        (1..).zip(failures).for_each(|(input, parts)| drop(run(input).exits(1).tells(parts)));
    }
}

#[test]
fn prints_are_heard_everywhere_and_leave_no_byte_in_an_image() {
    let folder = folder();
    for target in EVERYWHERE {
        folder.run(&format!("run p.ply --target {target}")).exits(0).tells(&[PRINTED]);
    }
    let image = |source: &str, opt| {
        folder.write("p.ply", source);
        folder.run(&format!("build p.ply --target z80 --opt {opt}")).exits(0);
        folder.read("out/z80/z80.bin")
    };
    let silent = SOURCE.replace("debug_print", "// debug_print");
    for opt in ["none", "speed"] {
        assert_eq!(image(SOURCE, opt), image(&silent, opt));
    }
    folder.write("t.ply", "#[test] fn pair() { debug_print(\"at\", E4); assert(1 + input() == 3); }\nvar n: u8; fn input() -> u8 { n }");
    folder.run("test t.ply --target f8").exits(1).tells(&["pair on f8: at 52\n", "(left: 1, right: 3)"]);
    for (print, error) in
        [("\"{} {}\", 1", "more `{}` than"), ("\"{n}\"", "a brace"), ("[[1; 2]; 2]", "cannot show")]
    {
        folder.write("p.ply", format!("fn main() {{ debug_print({print}); }}"));
        folder.run("run p.ply --target interp").exits(1).tells(&[error]);
    }
}

#[test]
fn an_engine_prints_and_fails_under_uci_and_play() {
    let folder = Folder::with(&[]);
    folder.run("new mine --from micro").exits(0);
    let engine = String::from_utf8(folder.read("mine/engine.ply")).unwrap();
    let thinking = "pub fn think() {\n debug_print(\"thinking for\", side_to_move()); assert(side_to_move() == Side::Black);";
    folder.write("mine/engine.ply", engine.replace("pub fn think() {", thinking));
    let failure = "assertion failed (left: Side::White, right: Side::Black), at mine/engine.ply:";

    let script = "position startpos moves e2e4\ngo depth 2\nposition startpos\ngo depth 2\n";
    let uci = folder.run_with_input("uci mine --target c64 --opt none --checked", script).exits(1);
    shows(
        &uci,
        &["info string thinking for Side::Black\n", "bestmove ", failure, "in `main`", "bestmove 0000"],
    );
    let play = folder
        .run_with_input("play mine --target cpm --opt none --checked -D BOOK_MOVES=0", "level 1\ne4\ngo\n");
    play.exits(1).tells(&["thinking for Side::Black\n", failure]);
}

#[test]
fn every_variable_is_shown_on_every_cpu() {
    let script = "break raise\nbreak p.ply:16 if n == 0\nwatch total\nrun\ncontinue\nnext\nprint man\nprint by\nnext 3\n\
        info locals\nup\nprint count\ndown\nfinish\nprint count\nprint flags\nprint pinned[1].worth * 2\nwatch grid[1][2]\n\
        continue\nprint/x row\ncontinue\nstep\nbacktrace\nprint men[index].kind == Kind::Pawn\nfinish\ncontinue\n";
    for target in EVERYWHERE {
        let ran = folder().run_with_input(&format!("debug p.ply --target {target}"), script).exits(0);
        shows(
            &ran,
            &[
                "Watchpoint 3: total, changed at p.ply:29\nOld value = 0\nNew value = 70000\n",
                PRINTED,
                "Breakpoint 1, raise (man=Man { kind: Kind::King, worth: 0 }, by=[3, 4], count=0) at p.ply:21\n",
                "22\t        man.worth += step as i16;\n",
                "man: Man = Man { kind: Kind::King, worth: 0 }\nby: [u8] = [3, 4]\n",
                "step: u8 = 4\n",
                "count: u8 = <lent to the callee>\n",
                "count: u8 = 2\n",
                "flags: Flags = Flags { lean: -2, moved: true, kind: Kind::King }\n",
                "pinned[1].worth * 2: i16 = 14\n",
                "New value = 500\n",
                "row: [u16; 3] = [0x0000, 0x0000, 0x01F4]\n",
                "Breakpoint 2, down (n=0, index=1) at p.ply:16\n",
                "#0  worth (index=1) at p.ply:12\n#1  down (n=0, index=1) at p.ply:16\n#2  down (n=1, index=1) at p.ply:17\n",
                "#4  main (input=0) at p.ply:45\n",
                "== Kind::Pawn: bool = true\n",
                "Value returned is -100\n",
                "The program has ended with the result 402.\n",
            ],
        );
    }
}

#[test]
fn optimised_code_is_debugged_as_it_is_shipped() {
    let folder = Folder::with(&[("p.ply", &SOURCE.replace("debug_print", "// debug_print"))]);
    let script =
        "break worth\nrun\nbacktrace\nprint total\ninfo registers\ndisassemble\nstepi\ndelete\ncontinue\n";
    for target in ["z80", "6502", "8086"] {
        let ran =
            folder.run_with_input(&format!("debug p.ply --target {target} --opt size"), script).exits(0);
        let calls = [
            "at p.ply:12 [inlined]\n#1  down (",
            "#2  down (",
            "#3  down (",
            "#4  main (input=0) at p.ply:45",
        ];
        shows(
            &ran,
            &[
                &["#0  worth ("],
                &calls[..],
                &["total: u32 = <optimised out>", "cycles ", "=> $", "result 402."],
            ]
            .concat(),
        );

        folder.run(&format!("build p.ply --target {target} --opt size")).exits(0);
        let listing = String::from_utf8(folder.read(&format!("out/{target}/main.lst"))).unwrap();
        let (address, text) =
            ran.stdout.split_once("=> $").unwrap().1.lines().next().unwrap().split_once("  ").unwrap();
        let text = text.split(';').next().unwrap().trim();
        assert!(
            listing.lines().any(|line| line.starts_with(address) && line.contains(text)),
            "{text}\n{listing}"
        );
    }
}

#[test]
fn a_failure_can_be_looked_at_and_bad_commands_are_explained() {
    let script = "print total\nbreak wort\nbreak p.ply:3\nfrobnicate\nrun\nbacktrace 2\nprint men[index]\nprint totl\n\
        print (1\nprint total + index\nprint total = 1\nup 9\ncontinue\nx/4 &total\n";
    let ran =
        folder().run_with_input("debug p.ply --target 6502 --checked --input 1", script).exits(1).tells(&[
            "line 1: the program is not running",
            "line 2: there is no function `wort`; did you mean `worth`?",
            "line 3: `p.ply:3` has no statement",
            "line 4: there is no command `frobnicate`",
            "line 7: index 9 is out of bounds",
            "line 8: there is no `totl` here; did you mean `total`?",
            "line 9: a `)` is missing",
            "line 10: `+` has a `u32` and a `u8`",
            "line 11: the debugger cannot assign",
            "line 12: there is no such frame",
            "line 13: the program cannot go on",
        ]);
    shows(
        &ran,
        &["has stopped: index 9 is out of bounds", "#0  worth (index=9)", "#1  down (n=0, index=9)", ": 71 "],
    );
    let endless = Folder::with(&[("p.ply", "fn main() -> ! { loop {} }")]);
    shows(
        &endless.run_with_input("debug p.ply --target z80 --max-cycles 1000", "run\n").exits(0),
        &["Still running"],
    );
    folder().run("debug p.ply --target z80 --depth 2").exits(2);
}

#[test]
fn text_to_be_typed_may_begin_with_a_slash() {
    let folder = Folder::with(&[("p.ply", "fn main() -> ! { loop {} }")]);
    for keys in ["€", "/€"] {
        let ran = folder.run_with_input("debug p.ply --target c64", &format!("start\nkeys {keys}\n"));
        ran.exits(1).tells(&["this machine cannot type '€'"]);
    }
}

#[test]
fn structs_are_examined_at_their_first_field_that_is_used() {
    let source = "struct S { idle: u8, used: [u8; 2] }
        var s: [S; 3];
        fn main(input: u8) -> u16 {
            for i in 0..3 { for j in 0..2 { s[i].used[j] = 0xA0 + 16 * i + j; } }
            s[input].used[input] as u16
        }";
    let script = "break 5\nrun\nx/2 &s\nx/2 &s[2]\n";
    let ran = Folder::with(&[("p.ply", source)]).run_with_input("debug p.ply --target z80", script).exits(0);
    shows(&ran, &["A0 A1", "C0 C1"]);
}

#[test]
fn an_engine_is_stopped_in_its_search() {
    let script = "break search::search if ply == 1\nrun\nprint side\nprint node[ply].alpha\nprint node[0].alpha == -node[1].beta\n\
        backtrace\ndelete\ncontinue\n";
    let fen = "6k1/5ppp/8/8/8/8/8/R3K3␣w␣-␣-␣0␣1";
    // The second has no room for traced code.
    for target in ["interp", "videopac"] {
        let ran = Folder::with(&[]).run_with_input(
            &format!("debug --engine gambiet --target {target} --fen {fen} --depth 2"),
            script,
        );
        shows(
            &ran.exits(0),
            &[
                "Side::Black",
                "node[ply].alpha: i16 = ",
                "bool = true",
                "search::try_move (from=",
                "main ()",
                "Ra8#.",
            ],
        );
    }
}

#[test]
fn uci_shows_the_board_the_evaluation_and_perft() {
    let kiwipete = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1";
    let script = format!(
        "position fen {kiwipete}\nd\ngo perft 2\nposition fen 4k3/8/8/8/8/8/8/Q3K3 b\neval\n\
         position fen 4k3/8/8/8/8/8/4R3/4K3 b\neval\nd\ngo perft 99\nposition startpos\neval\n"
    );
    for engine in ["micro", "mychess"] {
        let ran = Folder::with(&[])
            .run_with_input(&format!("uci --target interp --engine {engine}"), &script)
            .exits(0);
        let (top, fen) = (" | r |   |   |   | k |   |   | r | 8\n", format!("Fen: {kiwipete}\n"));
        shows(
            &ran,
            &[
                top,
                &fen,
                "e1g1: 43\n",
                "\nNodes searched: 2039\n",
                "none (in check)",
                "Checkers: e2",
                "deepest perft",
                // All that the first position may be worth is the move.
                "+0.0",
                " (white side)",
            ],
        );
        let score = ran.stdout.split_once("Final evaluation ").unwrap().1.split_whitespace().next().unwrap();
        assert!((8.0..13.0).contains(&score.parse::<f64>().unwrap()), "{score}");
    }
}

#[test]
#[ignore = "needs binutils"]
fn addr2line_reads_lines_and_inlined_calls() {
    let folder = folder();
    for target in &EVERYWHERE[1..] {
        folder.run(&format!("build p.ply --target {target} --opt size")).exits(0);
        let listing = String::from_utf8(folder.read(&format!("out/{target}/main.lst"))).unwrap();
        let mut after = listing.split_once("in worth, inlined at p.ply:16\n").unwrap().1.lines();
        let address = &after.find(|line| !line.starts_with(' ')).unwrap()[..4];
        let tool = |name: &str, arguments: &[&str]| {
            let output = Command::new(name)
                .args(arguments)
                .arg(folder.path(&format!("out/{target}/main.elf")))
                .output()
                .unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let chain = tool("addr2line", &["--functions", "--inlines", "--basenames", address, "-e"]);
        assert_eq!(chain, "worth\np.ply:12\ndown\np.ply:16\n", "{target}");
        assert!(tool("readelf", &["--debug-dump=info,decodedline"]).contains("DW_TAG_inlined_subroutine"));
    }
}
