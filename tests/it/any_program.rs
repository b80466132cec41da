//! `run`, `play`, `profile` and `verify` of programs that have nothing to do with chess.

use std::io::Cursor;

use crate::folder::Folder;

const RASTER: &str = include_str!("../../examples/raster.asm");
/// Prints what is typed until a full stop.
const ECHO: &str =
    "use sys;\nfn main() { loop { let key = sys::get(); if key == '.' { break; } sys::put(key + 1); } }";

fn pixels(png: Vec<u8>) -> (usize, Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    (width, bytes.as_chunks().0.to_vec())
}

#[test]
fn a_raster_demo_gives_text_picture_and_sound_as_source_and_as_image() {
    let folder = Folder::with(&[("raster.asm", RASTER)]);
    let told = folder.run("build raster.asm --target c64").exits(0).stdout;
    assert!(
        told.contains("chess.d64, or copy") && !told.contains("chess.crt") && !told.contains("chess.80"),
        "{told}"
    );
    for file in ["raster.asm", "out/c64/chess.prg", "out/c64/chess.d64"] {
        let ran = folder.run(&format!("run {file} --target c64 --seconds 1 --png a.png --wav a.wav --json"));
        let ran = ran.exits(0).json();
        assert_eq!(ran["screen"][1].as_str().unwrap().trim(), "RASTER BARS");
        assert_eq!([&ran["output"], &ran["ending"]], ["", "time"]);

        let (width, pixels) = pixels(folder.read("a.png"));
        let mut border: Vec<_> = pixels.iter().step_by(width).collect();
        border.dedup();
        assert_eq!(border.len(), 9);
        assert_eq!(pixels.iter().filter(|&&pixel| pixel == [0xff; 3]).count(), 24 * 21 * 4);

        let samples: Vec<i16> =
            hound::WavReader::new(&folder.read("a.wav")[..]).unwrap().samples().flatten().collect();
        let waves = samples.windows(2).filter(|pair| pair[0] < 0 && pair[1] >= 0).count();
        assert!((438..=441).contains(&waves), "{waves}");
    }
}

#[test]
fn keys_go_in_and_the_console_comes_out() {
    let folder = Folder::with(&[("echo.ply", ECHO)]);
    for target in ["z80", "6502", "f8", "8086"] {
        let run = |keys: &str| {
            folder.run(&format!("run echo.ply --target {target} --json --keys {keys}")).exits(0).json()
        };
        let (ended, waiting) = (run("HA{wait␣1}L."), run("HAL"));
        assert_eq!([&ended["output"], &ended["ending"]], ["IBM", "exit"], "{target}");
        assert_eq!([&waiting["output"], &waiting["ending"]], ["IBM", "time"], "{target}");
    }
    assert_eq!(
        folder.run_with_input("play echo.ply --target cpm", "\u{feff}HAL.\r\n").exits(0).stdout,
        "HIABLM.\n"
    );
    folder.run("run echo.ply --target cpm --keys {F1").exits(2).tells(&["not closed"]);
    folder.run("run echo.ply --target cpm --keys é").exits(1).tells(&["cannot type 'é'"]);
    folder.run("run echo.ply --target cpm --seconds nan").exits(2).tells(&["seconds"]);
}

#[test]
fn dos_reads_a_line_and_prints_it() {
    let source = "org 100h\nmov dx,line\nmov ah,0Ah\nint 21h\nmov dx,0204h\nmov ah,2\nint 10h\n\
                  mov dx,line+2\nmov cx,2\nmov bx,1\nmov ah,40h\nint 21h\nret\nline: db 9\ntimes 10 db 0";
    let folder = Folder::with(&[("line.asm", source)]);
    let ran = folder.run(r"run line.asm --target ibm-pc --keys ox\bk\n --json").exits(0).json();
    assert_eq!([&ran["output"], &ran["ending"]], ["ox\x08 \x08k\rok", "exit"]);
    assert_eq!(ran["screen"][2].as_str().unwrap().trim_end(), "    ok");
}

#[test]
fn a_main_that_returns_ends_the_run_on_every_machine() {
    let folder = Folder::with(&[("done.ply", "#[shared] var n: u8;\nfn main() { n += 1; }")]);
    for target in folder.run("targets --json").exits(0).json().as_array().unwrap() {
        let Some(name) = target["name"].as_str().filter(|_| target["cpu"] != "none") else { continue };
        let ran = folder.run(&format!("run done.ply --target {name} --seconds 5 --json")).exits(0).json();
        assert_eq!(ran["ending"], "exit", "{name}");
    }
}

#[test]
fn a_rom_set_is_run_from_its_folder_and_its_squares_are_pressed() {
    let folder = Folder::with(&[]);
    folder.run("build --target constellation --engine micro --opt size").exits(0);
    for file in ["out/constellation", "out/constellation/low.rom"] {
        let ran = folder
            .run(&format!("run {file} --target constellation --keys {{e2␣for␣0.3}} --seconds 3"))
            .exits(0);
        assert_eq!(ran.stdout, "Lit: White, 2, e\n");
    }
    folder.run("run out/constellation --target constellation --keys {Turbo}").exits(2).tells(&["New Game"]);
}

#[test]
fn a_program_that_needs_a_vendors_rom_is_told_so_and_earlier_files_stay() {
    let folder = Folder::with(&[("a.png", "earlier")]);
    for (file, bytes, target, rom) in [
        ("chrout.prg", &b"\x00\xc0\x20\xd2\xff"[..], "c64", "KERNAL"),
        ("print.prg", b"\x01\x08\x07\x08\x0a\x00\x99\x00\x00\x00", "c64", "BASIC"),
        ("chrout.prg", b"\x00\x13\x20\xd2\xff", "c128", "KERNAL"),
        ("clear.bin", b"\x55\x2b\x28\x00\xd0", "channel-f", "BIOS"),
        ("print.cmd", b"\x01\x05\x00\x52\xcd\x33\x00\x02\x02\x00\x52", "trs80", "Level II"),
        ("dos.cmd", b"\x01\x05\x00\x52\xcd\x67\x44\x02\x02\x00\x52", "trs80", "TRSDOS"),
        ("basic.com", b"\xcd\x18", "ibm-pc", "BIOS"),
    ] {
        folder.write(file, bytes);
        folder.run(&format!("run {file} --target {target} --png a.png")).exits(1).tells(&[rom, "vendor's"]);
    }
    assert_eq!(folder.read("a.png"), b"earlier");
    folder.write("exit.cmd", b"\x01\x03\x00\x52\xc9\x02\x02\x00\x52");
    folder.run("run exit.cmd --target trs80").exits(0).tells(&["the program ended"]);
    folder.run("run basic.com --target c64").exits(1).tells(&["*.prg"]);
}

#[test]
fn undocumented_opcodes_run_on_request_unless_they_jam() {
    let folder = Folder::with(&[]);
    // ld ixl,'!'; ld e,ixl; print it; ret
    folder.write("HALF.COM", b"\xdd\x2e!\xdd\x5d\x0e\x02\xc3\x05\x00");
    folder.run("run HALF.COM --target cpm").exits(1).tells(&["--undocumented"]);
    assert_eq!(folder.run("run HALF.COM --target cpm --undocumented").exits(0).stdout, "!\n");

    // lax $0400; inx; stx to the console; a jump to itself; a jam
    folder.write("lax.bin", b"\xaf\x00\x04\xe8\x8e\x00\x5f\x4c\x07\x04\x02");
    let run =
        |start| folder.run(&format!("run lax.bin --target 6502 --undocumented --load 0x400 --start {start}"));
    run("0x400").exits(0).tells(&["rest at $0407"]);
    run("0x40a").exits(1).tells(&["jams"]);
}

#[test]
fn a_profile_finds_the_routines_of_assembly_and_of_images() {
    let source = " org 100h\nstart: ld c,10\nagain: call idle\n dec c\n jr nz,again\n halt\nidle: ld b,100\nspin: djnz spin\n ret";
    let folder = Folder::with(&[("idle.asm", source), ("echo.ply", ECHO)]);
    folder.run("build idle.asm --target cpm").exits(0);
    for (file, name) in [("idle.asm", "idle"), ("out/cpm/chess.com", "$0109")] {
        let profile = folder.run(&format!("profile {file} --target cpm --json")).exits(0).json();
        assert_eq!(profile["functions"][0]["name"], name);
        assert_eq!(profile["functions"][0]["cycles"], 10 * (7 + 99 * 13 + 8 + 10));
        assert_eq!(profile["instructions"][0]["text"], "djnz $10B");
    }
    let profile = folder.run("profile echo.ply --target cpm --keys HAL. --json").exits(0).json();
    assert!(profile["lines"].as_array().unwrap().iter().any(|line| line["file"] == "echo.ply"));
}

#[test]
fn a_program_without_an_engine_is_only_booted_by_verify() {
    let folder = Folder::with(&[
        ("sketch.ply", include_str!("../../examples/sketch.ply")),
        ("hasty.ply", "#[port(0)] device p: [u8; 2];\nfn main() -> ! { loop { p[0] = 0x60; p[1] = 0; } }"),
    ]);
    let summary = folder.run("verify sketch.ply --target channel-f --json").exits(0).json();
    assert_eq!([&summary["passed"], &summary["skipped"]], [3, 0]);
    folder.run("verify hasty.ply --target channel-f").exits(1).tells(&["146 clocks", "hasty.ply:2"]);
}

#[test]
fn prints_and_failed_checks_are_shown_from_a_machine() {
    let source = "#[shared] var n: u8 = 4;\nvar a: [u8; 4];\nfn main() {\n    debug_print(\"n is\", n);\n    n = a[n];\n}";
    let folder = Folder::with(&[("index.ply", source)]);
    for command in ["run --target c64", "run --target c128 --json", "play --target channel-f"] {
        folder.run(&format!("{command} index.ply --checked")).exits(1).tells(&[
            "n is 4",
            "index.ply:5",
            "n = a[n];",
        ]);
    }
}

#[test]
fn a_main_that_returns_nothing_has_the_result_zero_everywhere() {
    let folder = Folder::with(&[("quiet.ply", "use sys;\nfn main() { sys::put('x'); }")]);
    for target in ["interp", "z80", "6502", "f8", "8086"] {
        assert_eq!(
            folder.run(&format!("run quiet.ply --target {target} --json")).exits(0).json()["result"],
            0
        );
    }
}

#[test]
fn a_program_has_the_ram_that_the_chess_program_takes_for_code() {
    for (target, bytes) in [("c64", 27_000), ("cpm", 21_000)] {
        let source = format!(
            "var big: [u8; {bytes}];\nfn main() -> ! {{ loop {{ for i: u16 in 1..{bytes} {{ big[i] += big[i - 1] + 1; }} }} }}"
        );
        let built = Folder::with(&[("big.ply", &source)])
            .run(&format!("build big.ply --target {target} --json"))
            .exits(0)
            .json();
        assert!(built[0]["ram_used"].as_u64().unwrap() > bytes, "{built}");
    }
}
