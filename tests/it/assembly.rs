//! `asm`, `link` and `disasm`, and assembly in a machine's images.

use std::fs;

use ply8_image::Format;

use crate::folder::Folder;

#[test]
fn options_reach_the_assembler_and_a_failure_leaves_the_output() {
    let source = " include \"SIZES.INC\"\n org 2\n db SIZE,EXTRA,FLAG\n org 6\n db 010\n";
    let folder = Folder::with(&[("my sources/a.asm", source), ("more/sizes.inc", "SIZE equ 7")]);
    let run = |more: &str| folder.run(&format!("asm my␣sources/a.asm --cpu z80 -I more -D FLAG {more}"));
    run("-D EXTRA=0x10 -o a.bin").exits(0);
    run("-D EXTRA=$10 -o b.bin --dialect dasm").exits(0);
    run("-D EXTRA=16 -o a.hex --format hex").exits(0);
    run("-D EXTRA=256 -o a.bin").exits(1).tells(&["a.asm:3:10", "256 does not fit in a byte"]);
    assert_eq!([folder.read("a.bin"), folder.read("b.bin")], [[7, 16, 1, 0, 10], [7, 16, 1, 0xff, 8]]);
    assert_eq!(Format::Hex.read(&folder.read("a.hex")).unwrap().window(2, 5, 0), folder.read("a.bin"));

    run("-D EXTRA=1 -o more/sizes.inc").exits(2).tells(&["would destroy it"]);
    run("-D EXTRA=x -o a.bin").exits(2).tells(&["not a number"]);
    folder.run("asm my␣sources/a.asm --cpu z80 -o a.bin").exits(1).tells(&["SIZES.INC", "-I DIR"]);
}

#[test]
fn objects_link_and_disassemble_with_their_symbols() {
    let main = " import print\n org $8000\nstart: jsr print\n jmp start\n";
    let print = " export print\n section print\nprint: inc count\n rts\n section z,zeropage\ncount: ds 1\n";
    let folder = Folder::with(&[("main.s", main), ("print.s", print)]);
    for name in ["main", "print"] {
        folder.run(&format!("asm {name}.s --cpu 6502 --format elf -o {name}.o")).exits(0);
    }
    folder.run("link main.o print.o -o all.bin --vice all.vs").exits(0);
    assert_eq!(folder.read("all.bin"), [0x20, 6, 0x80, 0x4c, 0, 0x80, 0xe6, 0, 0x60]);
    assert_eq!(folder.read("all.vs"), b"al C:0000 .count\nal C:8000 .start\nal C:8006 .print\n");

    folder.run("link main.o print.o -o all.elf").exits(0);
    let with_symbols = folder.run("disasm all.elf").exits(0).stdout;
    assert!(with_symbols.contains("jsr print") && with_symbols.contains("inc count"), "{with_symbols}");
    for source in [with_symbols, folder.run("disasm all.bin --cpu 6502 --origin 32768").exits(0).stdout] {
        folder.write("again.s", source);
        folder.run("asm again.s --cpu 6502 -o again.bin").exits(0);
        assert_eq!(folder.read("again.bin"), folder.read("all.bin"));
    }

    folder.run("link main.o -o x").exits(1).tells(&["`print` is used by main.o"]);
    folder.run("link print.o -o x").exits(1).tells(&["--keep"]);
    folder.run("link print.o --keep print -o x").exits(0);
    folder.run("link main.s -o x").exits(1).tells(&["--format elf"]);
    folder.run("link main.o print.o --rom 0x8000-0x8007 -o x").exits(1).tells(&["1 byte too large"]);
}

#[test]
fn a_configuration_places_segments_and_names_files() {
    let config = "MEMORY { M: start=TOP, size=4, fill=yes; T: start=0, size=9, file=\"%O.chr\"; }\r\n\
        SEGMENTS { CODE: load=M; TILES: load=T; }";
    let folder = Folder::with(&[("a.cfg", config), ("a.s", "go: jmp go\n.segment \"TILES\"\n.byte 7")]);
    folder.run("asm a.s --cpu 6502 --config a.cfg -D TOP=0x8000 -o a.bin --vice a.vs").exits(0);
    folder.run("asm a.s --cpu 6502 --format elf -o a.o").exits(0);
    folder.run("link a.o --config a.cfg -D TOP=0x8000 -o b.bin").exits(0);
    for name in ["a.bin", "b.bin"] {
        assert_eq!(
            (folder.read(name), folder.read(&format!("{name}.chr"))),
            (vec![0x4c, 0, 0x80, 0], vec![7])
        );
    }
    assert!(String::from_utf8(folder.read("a.vs")).unwrap().contains("C:8000 .go"));
    folder.run("link a.o --config a.cfg -o b.bin").exits(1).tells(&["a.cfg:1:19", "`TOP` is not defined"]);
    folder.run("asm a.s --cpu 6502 --config a.cfg --format elf -o a.o").exits(2);
}

#[test]
fn the_8080_has_its_own_jp() {
    let folder = Folder::with(&[("a.asm", " jp 5")]);
    for (cpu, opcode) in [("8080", 0xf2), ("z80", 0xc3)] {
        folder.run(&format!("asm a.asm --cpu {cpu} -o a.bin")).exits(0);
        assert_eq!(folder.read("a.bin"), [opcode, 5, 0]);
    }
}

#[test]
fn ply_calls_an_object_on_each_cpu() {
    let ply = "extern fn twice(n: u8) -> u8; fn main(input: u8) -> u16 { twice(input) as u16 + 1000 }";
    let bodies = [("z80", "sla l\n ret"), ("6502", "asl\n rts"), ("f8", "lr a,0\n sl 1\n lr 0,a\n pop")];
    for (cpu, body) in bodies {
        let folder =
            Folder::with(&[("main.ply", ply), ("twice.s", &format!(" export twice\ntwice: {body}"))]);
        folder.run(&format!("asm twice.s --cpu {cpu} --format elf -o twice.o")).exits(0);
        let ran = folder.run(&format!("run main.ply --asm twice.o --target {cpu} --input 21 --json"));
        assert_eq!(ran.exits(0).json()["result"], 1042);
        folder.run(&format!("link twice.o main.ply --target {cpu} -o out")).exits(0);
        assert!(folder.run(&format!("disasm out/{cpu}/main.elf")).exits(0).stdout.contains("twice:"));
    }
}

#[test]
fn assembly_is_packed_for_every_target() {
    let folder = Folder::with(&[("mark.asm", " db \"MARK\"")]);
    for target in
        folder.run("targets --json").json().as_array().unwrap().iter().filter(|it| it["cpu"] != "none")
    {
        let name = target["name"].as_str().unwrap();
        let built = folder.run(&format!("build mark.asm --target {name} --json")).exits(0).json();
        let images = built[0]["files"].as_array().unwrap().iter().map(|file| file.as_str().unwrap());
        let mut images = images.filter(|file| !file.contains("/main.") && !file.ends_with(".elf"));
        assert!(images.any(|file| folder.read(file).windows(4).any(|bytes| bytes == b"MARK")), "{name}");
    }
}

#[test]
fn a_c64_program_gets_the_images_that_suit_it() {
    let cartridge = " org $8000\n dw go,go\n db $c3,$c2,$cd,\"80\"\ngo: jmp go";
    let programs = [(" org $c000\n nop\ngo: rts\n end go", "prg", 0xc001), (cartridge, "crt", 0x8009)];
    for (source, extension, entry) in programs {
        let folder = Folder::with(&[("game.asm", source)]);
        folder.run("build game.asm --target c64").exits(0);
        let image = folder.read(&format!("out/c64/chess.{extension}"));
        assert_eq!(Format::from_extension(extension).unwrap().read(&image).unwrap().entry(), entry);
        assert_eq!(fs::exists(folder.path("out/c64/chess.d64")).unwrap(), extension == "prg");
    }
}

#[test]
#[ignore = "needs MAME"]
fn symbols_load_into_mames_debugger() {
    let folder = Folder::with(&[("wait.asm", " org 0\nstart: lis 3\nspin_here: br spin_here")]);
    folder.run("build wait.asm --target microchess").exits(0);
    folder.write(
        "out/script",
        [&folder.read("out/microchess/main.sym")[..], b"dasm shown.txt,0,3,1\nquit\n"].concat(),
    );
    // Only a debugger with a window reads scripts.
    let options = "nmicro -rompath mame -noreadconfig -video none -sound none -skip_gameinfo -seconds_to_run 5 \
        -debug -debugger qt -debugscript script";
    crate::mame::command("mame")
        .args(options.split(' '))
        .env("QT_QPA_PLATFORM", "offscreen")
        .current_dir(folder.path("out"))
        .output()
        .unwrap();
    let shown = String::from_utf8(folder.read("out/shown.txt")).unwrap();
    assert!(
        shown.lines().nth(1).is_some_and(|line| line.contains("BR") && line.ends_with("spin_here")),
        "{shown}"
    );
}
