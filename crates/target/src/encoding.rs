//! How characters and strings in Ply become bytes.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    pub alphabet: Alphabet,
    /// Additions and exceptions.
    pub characters: BTreeMap<char, u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alphabet {
    #[default]
    Ascii,
    /// ASCII with small letters as capitals.
    Upper,
    /// The Commodore screen codes of the set that has small letters.
    C64Screen,
    /// Only the listed characters.
    None,
}

impl Encoding {
    pub fn encode(&self, character: char) -> Option<u8> {
        if let Some(&code) = self.characters.get(&character) {
            return Some(code);
        }
        let ascii = u8::try_from(character).ok().filter(u8::is_ascii)?;
        match (self.alphabet, ascii) {
            (Alphabet::Ascii, _) | (Alphabet::C64Screen, b' '..=b'?' | b'A'..=b'Z') => Some(ascii),
            (Alphabet::Upper, _) => Some(ascii.to_ascii_uppercase()),
            (Alphabet::C64Screen, b'@' | b'[' | b']' | b'a'..=b'z') => Some(ascii & 0x1f),
            (Alphabet::C64Screen | Alphabet::None, _) => None,
        }
    }
}
