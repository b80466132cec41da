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

/// The C64's character ROM: two sets, each plain and reversed. The first has capitals also where the second has
/// small letters, and neither has graphic characters.
pub fn c64_font() -> Vec<u8> {
    const LETTERS: std::ops::Range<usize> = 8..27 * 8;
    let mut first = glyphs(include_str!("c64-font.txt"));
    first.extend_from_within(..LETTERS.end);
    first.resize(128 * 8, 0);
    let mut second = first.clone();
    second[LETTERS].copy_from_slice(&glyphs(include_str!("small-letters.txt"))[LETTERS]);
    let reversed = |set: &[u8]| set.iter().map(|row| !row).collect::<Vec<_>>();
    [first.clone(), reversed(&first), second.clone(), reversed(&second)].concat()
}

/// The same glyphs by their codes in ASCII, of which there are 128. Those that the C64 lacks are blank.
pub fn ascii_font() -> Vec<u8> {
    let font = c64_font();
    let glyph = |code: usize| match code as u8 {
        b' '..=b'_' => font.as_chunks::<8>().0[code % 64],
        b'a'..=b'z' => font.as_chunks().0[256 + code % 32],
        _ => [0; 8],
    };
    (0..128).flat_map(glyph).collect()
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
