//! The shipped files on a BIOS that is not ours, on another 8088, and under another DOS.

use std::fs;
use std::path::Path;

use ply8_machine::{InputError, Picture};

use super::SHIPPED;
use super::qemu::Qemu;
use crate::home::{image, read_pgn, screen_operator, tool};
use crate::mame::{Driver, Mame, Remote, play_and_compare, resized};

pub const CGA: (usize, usize) = (640, 400);
const MDA: (usize, usize) = (720, 350);

/// Looks up each cell of the CGA's graphics in a font of 128 glyphs, which have no dot in their last corner.
pub fn read_glyphs(picture: &Picture, font: &[u8]) -> Vec<String> {
    let character = |column: usize, row: usize| {
        let pixel =
            |x: usize, y: usize| picture.pixels[2 * (8 * row + y) * picture.width + 2 * (8 * column + x)];
        let dots = |y| (0..8).fold(0, |bits, x| bits << 1 | u8::from(pixel(x, y) != pixel(7, 7)));
        let glyph: Vec<_> = (0..8).map(dots).collect();
        (b' '..=b'z').find(|&code| font[8 * usize::from(code)..][..8] == glyph).map_or(' ', char::from)
    };
    (0..25).map(|row| (0..40).map(|column| character(column, row)).collect()).collect()
}

#[test]
#[ignore = "needs QEMU"]
fn the_pc_floppy_boots_and_plays_in_qemu() {
    play_and_compare(&mut screen_operator("ibm-pc", Box::new(Qemu::boot(&SHIPPED.join("ibm-pc/chess.img")))));
}

struct Ibm5150 {
    size: (usize, usize),
    font: Vec<u8>,
}

impl Driver for Ibm5150 {
    fn key(&self, _label: &str) -> Option<(String, u32)> {
        None
    }

    fn set_key(&self, mame: &Mame, label: &str, down: bool) -> Result<(), InputError> {
        if down {
            let memory = "local memory = machine.devices[':maincpu'].spaces.program";
            let wait = "while memory:read_u16(0x41E) ~= 0 do run(0) end";
            mame.eval(&format!("{memory} {wait} memory:write_u16(0x41E, {})", label.as_bytes()[0]));
        }
        Ok(())
    }

    fn screen_text(&self, mame: &Mame) -> Option<Vec<String>> {
        if self.size == CGA {
            return Some(read_glyphs(&self.picture(mame)?, &self.font));
        }
        let row = |row: &[u8]| row.iter().step_by(2).copied().map(char::from).collect();
        Some(mame.read(":maincpu", 0xb_0000, 4000).chunks(160).map(row).collect())
    }

    fn picture(&self, mame: &Mame) -> Option<Picture> {
        Some(resized(&mame.picture(), self.size))
    }
}

/// Our font in the order of ASCII, and a BIOS that has it.
fn write_roms(folder: &Path, adapter: &str) -> Vec<u8> {
    let font = ply8_image::stand_ins::ascii_font();
    let roms = folder.join("ibm5150");
    fs::create_dir(&roms).unwrap();
    fs::write(roms.join("font.bin"), &font).unwrap();
    fs::write(roms.join("bios.asm"), include_str!("bios.asm")).unwrap();
    tool(&roms, "nasm", &["bios.asm", &format!("-D{}", adapter.to_uppercase()), "-o", "1501476.u33"]);
    let mut generator = font.clone();
    generator.resize(0x2000, 0);
    fs::write(roms.join("5788005.u33"), generator).unwrap();
    for basic in ["5000019.u29", "5000021.u30", "5000022.u31", "5000023.u32"] {
        fs::write(roms.join(basic), [0xff; 0x2000]).unwrap();
    }
    font
}

#[test]
#[ignore = "needs MAME and nasm"]
fn the_pc_floppy_boots_and_plays_on_mames_8088_with_both_adapters() {
    for (adapter, size) in [("cga", CGA), ("mda", MDA)] {
        let folder = tempfile::tempdir().unwrap();
        let font = write_roms(folder.path(), adapter);
        fs::copy(SHIPPED.join("ibm-pc/chess.img"), folder.path().join("a.img")).unwrap();
        let slots = ["-isa1", adapter, "-isa2", "", "-isa4", "", "-kbd", "", "-flop1", "a.img"];
        let mame = Mame::start(folder.path(), &[&["ibm5150", "-rompath", "."][..], &slots].concat());
        mame.run_seconds(5.0);
        play_and_compare(&mut screen_operator("ibm-pc", Box::new(Remote::new(mame, Ibm5150 { size, font }))));
    }
}

/// DOSBox cannot be given keys, so this leaves some in the BIOS's queue.
const TYPIST: &str = "
        org 100h
        mov ax,40h
        mov es,ax
        mov si,keys
        mov di,1Eh
        mov [es:1Ah],di
        mov ah,0
next:   lodsb
        stosw
        cmp al,'q'
        jne next
        mov [es:1Ch],di
        ret
keys:   db 'e2e4wq'
";

const DOSBOX: &str = "
[dosbox]
machine=cga
[mixer]
nosound=true
[midi]
mididevice=none
[serial]
serial1=disabled
serial2=disabled
[autoexec]
mount c .
imgmount a a.img -t floppy
c:
typist
a:chess
echo back > AFTER.TXT
exit
";

#[test]
#[ignore = "needs DOSBox, nasm, dosfstools and mtools"]
fn the_pc_floppy_is_sound_and_its_program_plays_saves_and_quits_in_dosbox() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::copy(SHIPPED.join("ibm-pc/chess.img"), folder.join("a.img")).unwrap();
    tool(folder, "/usr/sbin/fsck.fat", &["-n", "a.img"]);
    tool(folder, "mcopy", &["-i", "a.img", "::CHESS.COM", "copy"]);
    assert!(fs::read(folder.join("copy")).unwrap() == image(&SHIPPED, "ibm-pc", "chess.com").bytes);

    fs::write(folder.join("typist.asm"), TYPIST).unwrap();
    fs::write(folder.join("dosbox.conf"), DOSBOX).unwrap();
    tool(folder, "nasm", &["typist.asm", "-o", "TYPIST.COM"]);
    let quiet = ["SDL_VIDEODRIVER=dummy", "SDL_AUDIODRIVER=dummy"];
    tool(folder, "env", &[&quiet[..], &["timeout", "120", "dosbox", "-conf", "dosbox.conf"]].concat());
    let game = read_pgn(&fs::read_to_string(folder.join("GAME.PGN")).unwrap());
    assert_eq!((game.moves().len(), game.moves()[0].to_string()), (2, "e2e4".into()));
    assert!(folder.join("AFTER.TXT").exists());
}
