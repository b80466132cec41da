//! Our own font of 8 by 8 dots, in the order of ASCII.

use std::sync::LazyLock;

static FONT: LazyLock<Vec<u8>> = LazyLock::new(ply8_image::stand_ins::ascii_font);

/// Empty beyond ASCII.
pub(crate) fn glyph(character: u8) -> [u8; 8] {
    FONT.as_chunks().0.get(usize::from(character)).copied().unwrap_or_default()
}

/// The character that has just these dots.
pub(crate) fn character_of(dots: [u8; 8]) -> Option<char> {
    (b' '..=b'z').find(|&character| glyph(character) == dots).map(char::from)
}
