//! The C128 program: its speeds, and how it and the bundled machine compare with VICE.

mod vice;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use ply8_machine::{ImageFile, Machine, Picture, Setup};

use self::vice::Vice;
use crate::folder::Folder;
use crate::home::{build, image};

const ENTRY: u16 = 0x1c0d;
const CONTACTS: [(char, &str); 5] =
    [('u', "JOY2 UP"), ('d', "JOY2 DOWN"), ('l', "JOY2 LEFT"), ('r', "JOY2 RIGHT"), ('f', "JOY2 FIRE")];

static SHIPPED: LazyLock<PathBuf> = LazyLock::new(|| build("c128", "--target c128 --opt size"));

fn switch_on(file: ImageFile, has_forty_columns: bool) -> Box<dyn Machine> {
    let mut machine = ply8_machine::boot("c128", &Setup { files: vec![file], ..Setup::default() }).unwrap();
    machine.panel_mut().set_key("40 COLUMNS", has_forty_columns).unwrap();
    machine
}

fn shows(machine: &dyn Machine, text: &str) -> bool {
    machine.panel().screen_text().unwrap().iter().any(|row| row.to_uppercase().contains(text))
}

#[test]
fn forty_columns_have_the_border_at_2_mhz_and_with_the_turbo_all() {
    let search = |has_forty_columns, keys: &str| {
        let mut machine = switch_on(image(&SHIPPED, "c128", "chess.d64"), has_forty_columns);
        machine.run_seconds(2.0).unwrap();
        machine.panel_mut().type_text(&format!("{keys}llllllpe2e4e7e5g1f3b8c6p")).unwrap();
        machine.run_seconds(10.0).unwrap();
        machine.panel_mut().type_text("m").unwrap();
        let (start, mut was_blank) = (machine.seconds(), false);
        while !shows(&*machine, "BLACK TO MOVE") {
            machine.run_seconds(0.05).unwrap();
            was_blank |= !shows(&*machine, "CHESS");
            assert!(machine.seconds() < 60.0);
        }
        (machine.seconds() - start, was_blank)
    };
    let [eighty, border, turbo] =
        [(false, ""), (true, ""), (true, "u")].map(|(forty, keys)| search(forty, keys));
    assert_eq!([eighty.1, border.1, turbo.1], [false, false, true]);
    // At 1 MHz the first would be 2.03.
    assert!((1.45..1.6).contains(&(border.0 / eighty.0)), "{border:?} {eighty:?}");
    assert!((0.95..1.1).contains(&(turbo.0 / eighty.0)), "{turbo:?} {eighty:?}");
}

/// Whether the pictures are the same but for their palettes and margins, apart from the pixels that are `ignored`.
fn agree(ours: &Picture, theirs: &Picture, ignored: impl Fn(usize, usize) -> bool) -> bool {
    // The border is black in both.
    let corner = |picture: &Picture| picture.pixels.iter().position(|&pixel| pixel != [0; 3]);
    let (Some(our_corner), Some(their_corner)) = (corner(ours), corner(theirs)) else { return false };
    let (mut forth, mut back) = (HashMap::new(), HashMap::new());
    ours.pixels.iter().enumerate().skip(our_corner).all(|(at, &ours_is)| {
        let (x, y) = (at % ours.width, at / ours.width);
        let there = their_corner + (y - our_corner / ours.width) * theirs.width + x - our_corner % ours.width;
        let theirs_is = theirs.pixels.get(there).copied().unwrap_or_default();
        ignored(x, y)
            || *forth.entry(ours_is).or_insert(theirs_is) == theirs_is
                && *back.entry(theirs_is).or_insert(ours_is) == ours_is
    })
}

fn catches_up(
    vice: &mut Vice,
    ours: &dyn Machine,
    has_forty_columns: bool,
    ignored: impl Fn(usize, usize) -> bool,
) {
    let picture = ours.panel().picture().unwrap();
    let has_caught_up = (0..200).any(|_| {
        vice.step(u16::MAX);
        agree(&picture, &vice.picture(has_forty_columns), &ignored)
    });
    assert!(has_caught_up, "VICE does not show\n{}", ours.panel().screen_text().unwrap().join("\n"));
}

/// Plays with the joystick at the fixed level, so both machines must think alike and show the same, but for their clocks.
fn play_beside(mut vice: Vice, file: &str, has_forty_columns: bool) {
    let mut ours = switch_on(image(&SHIPPED, "c128", file), has_forty_columns);
    let (panel, clocks) = if has_forty_columns { (240, 40..48) } else { (464, 8..16) };
    for (strokes, seconds) in [("", 3.0), ("urrrruuffffff", 2.0), ("llllddfuuf", 10.0), ("rrdddfluuf", 15.0)]
    {
        for stroke in strokes.chars() {
            let contact = CONTACTS.iter().position(|contact| contact.0 == stroke).unwrap();
            for is_closed in [true, false] {
                ours.panel_mut().set_key(CONTACTS[contact].1, is_closed).unwrap();
                ours.run_seconds(0.1).unwrap();
                vice.set_joystick(u8::from(is_closed) << contact);
                vice.step(50_000);
            }
        }
        ours.run_seconds(seconds).unwrap();
        catches_up(&mut vice, &*ours, has_forty_columns, |x, y| x >= panel && clocks.contains(&y));
    }
    assert!(shows(&*ours, "2 NF3") && shows(&*ours, "LEVEL 8") && shows(&*ours, "WHITE TO MOVE"));
}

fn load(vice: &mut Vice, prg: &[u8]) {
    vice.write(u16::from_le_bytes([prg[0], prg[1]]), &prg[2..]);
    vice.jump(ENTRY);
}

#[test]
#[ignore = "needs VICE"]
fn the_program_plays_in_vice_in_forty_columns() {
    let folder = tempfile::tempdir().unwrap();
    let mut vice = Vice::start(folder.path(), &["-pal", "-40col"]);
    load(&mut vice, &image(&SHIPPED, "c128", "chess.prg").bytes);
    play_beside(vice, "chess.prg", true);
}

#[test]
#[ignore = "needs VICE"]
fn the_cartridge_plays_in_vice_in_eighty_columns() {
    let (folder, cartridge) = (tempfile::tempdir().unwrap(), SHIPPED.join("c128/chess.crt"));
    let mut vice = Vice::start(folder.path(), &["-ntsc", "-80col", "-cartcrt", cartridge.to_str().unwrap()]);
    // As the KERNAL would call it.
    vice.write(0xff00, &[0x2a]);
    vice.jump(0x8000);
    play_beside(vice, "chess.crt", false);
}

#[test]
#[ignore = "needs VICE"]
fn every_screen_mode_and_kind_of_sprite_looks_as_in_vice() {
    let folder = Folder::with(&[("modes.asm", include_str!("modes.asm"))]);
    folder.run("build modes.asm --target c128").exits(0);
    let file = image(&folder.path("out"), "c128", "chess.prg");
    let mut vice = Vice::start(&folder.path(""), &["-pal", "-40col"]);
    load(&mut vice, &file.bytes);
    let mut ours = switch_on(file, true);
    ours.run_seconds(2.0).unwrap();
    catches_up(&mut vice, &*ours, true, |_, _| false);
}

#[test]
#[ignore = "needs cbmconvert"]
fn cbmconvert_finds_the_program_on_the_disk_that_boots() {
    let folder = tempfile::tempdir().unwrap();
    crate::home::tool(
        folder.path(),
        "cbmconvert",
        &["-N", "-d", SHIPPED.join("c128/chess.d64").to_str().unwrap()],
    );
    assert!(
        std::fs::read(folder.path().join("chess.prg")).unwrap() == image(&SHIPPED, "c128", "chess.prg").bytes
    );
}
