//! The shipped images in MAME, under cpm80, and in the disk tools.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cozy_chess::Board;
use ply8_machine::Picture;

use super::{build, image, play, play_a_little, screen_operator, tool};
use crate::mame::{Driver, Mame, Remote};

static SHIPPED: LazyLock<PathBuf> =
    LazyLock::new(|| build("shipped", "--target cpm --target trs80 --target c64 --stand-ins"));

/// Finds a key in a matrix whose rows of eight are MAME's ports.
fn matrix_key(matrix: &str, port: &str, label: &str) -> Option<(String, u32)> {
    matrix.find(label).map(|at| (format!("{port}{}", at / 8), 1 << (at % 8)))
}

struct Trs80;

impl Driver for Trs80 {
    fn key(&self, label: &str) -> Option<(String, u32)> {
        matrix_key("@ABCDEFGHIJKLMNOPQRSTUVWXYZ.....0123456789", ":LINE", label)
    }

    fn screen_text(&self, mame: &Mame) -> Option<Vec<String>> {
        let cells = mame.read(":maincpu", 0x3c00, 1024);
        Some(cells.chunks(64).map(|row| row.iter().copied().map(char::from).collect()).collect())
    }

    fn picture(&self, mame: &Mame) -> Option<Picture> {
        Some(crate::mame::resized(&mame.picture(), (384, 192)))
    }
}

struct C64 {
    font: Vec<u8>,
}

impl Driver for C64 {
    fn key(&self, label: &str) -> Option<(String, u32)> {
        matrix_key("........3WA4ZSE.5RD6CFTX7YG8BHUV9IJ0MKON.PL.............1..2..Q.", ":ROW", label)
    }

    /// Looks up each cell's dots in the font, whose last row is always empty.
    fn screen_text(&self, mame: &Mame) -> Option<Vec<String>> {
        let picture = self.picture(mame)?;
        let character = |column: usize, row: usize| {
            let line =
                |y: usize| &picture.pixels[(32 + 8 * row + y) * picture.width + 32 + 8 * column..][..8];
            let dots = |y| line(y).iter().fold(0, |bits, &pixel| bits << 1 | u8::from(pixel != line(7)[0]));
            let glyph: Vec<_> = (0..8).map(dots).collect();
            (b' '..=b'z')
                .find(|&code| self.font[8 * usize::from(code)..][..8] == glyph)
                .map_or('@', char::from)
        };
        Some((0..25).map(|row| (0..40).map(|column| character(column, row)).collect()).collect())
    }

    fn picture(&self, mame: &Mame) -> Option<Picture> {
        // The border is black, so the picture is lined up by the board's corner.
        let Picture { width, pixels, .. } = mame.picture();
        let corner = pixels.iter().position(|&pixel| pixel != pixels[0]).unwrap_or(0);
        let pixel = |x: usize, y: usize| pixels.get((corner + y * width + x).wrapping_sub(32 * width + 32));
        Some(Picture::draw(384, 264, |x, y| pixel(x, y).copied().unwrap_or_default()))
    }
}

/// Starts MAME in `folder` on an image that `build` wrote.
fn start(folder: &Path, machine: &[&str], slot: &str, image: &str) -> Mame {
    let [roms, image] = ["mame", image].map(|path| SHIPPED.join(path).display().to_string());
    Mame::start(folder, &[machine, &["-rompath", &roms, slot, &image]].concat())
}

fn play_on_trs80(machine: &str, slot: &str, image: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mame = start(folder.path(), &[machine], slot, image);
    if slot == "-flop1" {
        mame.eval("machine.ioport.ports[':CONFIG']:field(128).user_value = 128");
    }
    let is_loaded = |_: &u32| {
        mame.run_seconds(2.0);
        String::from_utf8_lossy(&mame.read(":maincpu", 0x3c00, 1024)).contains("NEW GAME")
    };
    (0..120).find(is_loaded).expect("the program loads");
    play_a_little(&mut screen_operator("trs80", Box::new(Remote::new(mame, Trs80))));
}

fn play_on_c64(slot: &str, image: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mame = start(folder.path(), &["c64p", "-iec8", ""], slot, image);
    let font = ply8_image::stand_ins::ascii_font();
    play_a_little(&mut screen_operator("c64", Box::new(Remote::new(mame, C64 { font }))));
}

#[test]
#[ignore = "needs MAME"]
fn the_trs80_program_plays_in_mame_on_both_models() {
    play_on_trs80("trs80l2", "-quik", "trs80/chess.cmd");
    play_on_trs80("trs80m3", "-quik", "trs80/chess.cmd");
}

#[test]
#[ignore = "needs MAME"]
fn the_trs80_disk_boots_and_plays_in_mame() {
    play_on_trs80("trs80l2", "-flop1", "trs80/chess.jv1");
}

#[test]
#[ignore = "needs MAME"]
fn the_trs80_tape_loads_and_plays_in_mame() {
    play_on_trs80("trs80l2", "-cass", "trs80/chess.cas");
}

#[test]
#[ignore = "needs MAME"]
fn the_c64_program_plays_in_mame() {
    play_on_c64("-quik", "c64/chess.prg");
}

#[test]
#[ignore = "needs MAME"]
fn the_c64_cartridge_plays_in_mame() {
    // MAME 0.251 maps only the first half of a 16 KB `.crt`, so it gets the bare ROM.
    let rom = image(&SHIPPED, "mame/c64", "chess.80").bytes;
    assert!(image(&SHIPPED, "c64", "chess.crt").bytes[0x50..] == rom);
    play_on_c64("-cart", "mame/c64/chess.80");
}

#[test]
#[ignore = "needs cbmconvert"]
fn cbmconvert_finds_the_program_on_the_c64_disk() {
    let folder = tempfile::tempdir().unwrap();
    tool(folder.path(), "cbmconvert", &["-N", "-d", SHIPPED.join("c64/chess.d64").to_str().unwrap()]);
    assert!(
        std::fs::read(folder.path().join("chess.prg")).unwrap() == image(&SHIPPED, "c64", "chess.prg").bytes
    );
}

#[test]
#[ignore = "needs cpm80 and cpmtools"]
fn the_cpm_disk_plays_under_cpm80_and_cpmtools_reads_the_saved_game() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::copy(SHIPPED.join("cpm/chess.img"), folder.join("x.img")).unwrap();
    let run = |lines: &[&str]| {
        tool(folder, "python3", &[&["-c", include_str!("run_cpm.py"), "x.img"], lines].concat())
    };
    assert!(run(&["8080", "chess"]).contains("needs a Z80"));

    let own = ["a2a3", "h2h3", "g1f3"];
    let printed =
        run(&[&["z80", "chess", "level 1", "e2e5"][..], &own, &["save", "save", "y", "quit"]].concat());
    assert!(printed.contains("Illegal move") && printed.matches("Saved.").count() == 2, "{printed}");
    let replies: Vec<_> = printed.split("My move: ").skip(1).map(|rest| &rest[..4]).collect();
    assert_eq!(replies.len(), own.len());
    let mut position = Board::default();
    own.iter()
        .zip(replies)
        .flat_map(|(own, reply)| [own, reply])
        .for_each(|it| play(&mut position, it.parse().unwrap()));

    tool(folder, "fsck.cpm", &["-n", "-f", "ibm-3740", "x.img"]);
    tool(folder, "cpmcp", &["-f", "ibm-3740", "x.img", "0:game.pgn", "0:chess.com", "."]);
    assert!(std::fs::read(folder.join("chess.com")).unwrap() == image(&SHIPPED, "cpm", "chess.com").bytes);
    let saved = std::fs::read_to_string(folder.join("game.pgn")).unwrap();
    assert_eq!(super::console::read_pgn(&saved).position().board(), &position);

    tool(folder, "cpmchattr", &["-f", "ibm-3740", "x.img", "r", "0:game.pgn"]);
    let printed = run(&["z80", "chess", "save", "save other", "quit"]);
    assert!(printed.contains("read-only") && printed.contains("Saved."), "{printed}");
}
