//! Block graphics as text.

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
