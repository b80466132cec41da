//! Fonts of our own drawing, which stand in for the vendors' character ROMs.

/// The characters of a font in its order, which is that of the low six bits of their ASCII codes.
pub(crate) const CHARACTERS: &[u8; 64] =
    b"@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_ !\"#$%&'()*+,-./0123456789:;<=>?";

/// Eight rows of dots, the rightmost in bit 0.
pub(crate) type Glyph = [u8; 8];

/// Reads a drawing of bands of eight glyphs. Blank lines part the bands, and `#` is a dot.
pub(crate) fn parse(drawing: &str) -> [Glyph; 64] {
    let mut font = [Glyph::default(); 64];
    let lines: Vec<_> = drawing.lines().collect();
    for (glyphs, band) in font.chunks_mut(8).zip(lines.split(|line| line.is_empty())) {
        for (row, line) in band.iter().enumerate() {
            for (glyph, dots) in glyphs.iter_mut().zip(line.split(' ')) {
                glyph[row] = dots.bytes().fold(0, |bits, dot| bits << 1 | u8::from(dot == b'#'));
            }
        }
    }
    font
}

/// The character that shows a cell of two by three blocks, given in reading order from bit 0.
pub(crate) fn sextant(blocks: u8) -> char {
    // Unicode's run of sextants leaves out the four that it had before.
    match blocks & 0x3f {
        0 => ' ',
        0x15 => '▌',
        0x2a => '▐',
        0x3f => '█',
        blocks => {
            let index = blocks - 1 - u8::from(blocks > 0x15) - u8::from(blocks > 0x2a);
            char::from_u32(0x1_fb00 + u32::from(index)).unwrap_or(' ')
        }
    }
}
