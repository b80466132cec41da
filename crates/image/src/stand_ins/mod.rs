//! Our own contents for the vendors' fonts, decoders and BIOS. MAME needs them as files, and the bundled
//! machines draw with the same fonts.

mod bios;
mod fuses;

pub use bios::videopac_bios;
pub use fuses::c64_decoder;

type Maker = fn() -> Vec<u8>;

/// By the names that a target's description gives them.
pub const ALL: [(&str, Maker); 6] = [
    ("trs80-font", trs80_font),
    ("trs80-model-3-font", trs80_model_3_font),
    ("c64-font", c64_font),
    ("c64-decoder", c64_decoder),
    ("videopac-bios", videopac_bios),
    ("videopac-font", videopac_font),
];

/// The Model I's character generator: 128 codes of 8 rows, with the rightmost of five dots in bit 0.
pub fn trs80_font() -> Vec<u8> {
    glyphs(include_str!("trs80-font.txt")).repeat(2)
}

/// The Model III's has twice the codes, and cells eight dots wide.
pub fn trs80_model_3_font() -> Vec<u8> {
    trs80_font().iter().map(|row| row << 2).collect::<Vec<_>>().repeat(2)
}

/// The C64's character ROM. Both sets hold capitals at the codes of small letters and of capitals, plain and
/// reversed, and no graphic characters.
pub fn c64_font() -> Vec<u8> {
    let mut plain = glyphs(include_str!("c64-font.txt"));
    plain.extend_from_within(..27 * 8);
    plain.resize(128 * 8, 0);
    let reversed = plain.iter().map(|row| !row).collect();
    [plain, reversed].concat().repeat(2)
}

/// What each code of [`videopac_font`] shows, as near as ordinary text comes.
pub const VIDEOPAC_CHARACTERS: &str = "0123456789:$ ?LP+WERTUIOQSDFGHJKAZXCVBM.-×÷=YN/█⑩●☺☺☺☺→♣◢◣☺\\⌂⌂⌂⌂";

/// The character set inside the Videopac's video chip: 64 codes, each seven rows and a blank one.
pub fn videopac_font() -> Vec<u8> {
    glyphs(include_str!("videopac-font.txt"))
}

/// Reads a drawing of bands of eight glyphs, in which `#` is a dot and a blank line parts the bands. The 64 glyphs
/// stand in the order of their codes.
fn glyphs(drawing: &str) -> Vec<u8> {
    let mut font = [[0; 8]; 64];
    let lines: Vec<_> = drawing.lines().collect();
    for (glyphs, band) in font.chunks_mut(8).zip(lines.split(|line| line.is_empty())) {
        for (row, line) in band.iter().enumerate() {
            for (glyph, dots) in glyphs.iter_mut().zip(line.split(' ')) {
                glyph[row] = dots.bytes().fold(0, |bits, dot| bits << 1 | u8::from(dot == b'#'));
            }
        }
    }
    font.concat()
}
