//! Carries bytes that are not UTF-8 from a file, through macros, into the output.
//!
//! The decoded text has U+FFFD for each invalid sequence. The lexer reads a copy in which that is a
//! private-use character, numbered for its bytes. Both are three bytes long, so no span moves. A real
//! private-use character is numbered in the same way.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

const PRIVATE_USE: RangeInclusive<char> = '\u{e000}'..='\u{f8ff}';

#[derive(Default)]
pub struct RawBytes {
    sequences: Vec<Box<[u8]>>,
    stand_ins: FxHashMap<Box<[u8]>, char>,
}

pub fn is_stand_in(c: char) -> bool {
    PRIVATE_USE.contains(&c)
}

impl RawBytes {
    /// The text of `saved` for the lexer. `None` if there are more kinds of sequence than stand-ins.
    pub fn hide(&mut self, saved: &[u8]) -> Option<String> {
        let mut text = String::with_capacity(saved.len());
        for chunk in saved.utf8_chunks() {
            for c in chunk.valid().chars() {
                text.push(if is_stand_in(c) {
                    self.stand_in(c.encode_utf8(&mut [0; 4]).as_bytes())?
                } else {
                    c
                });
            }
            if !chunk.invalid().is_empty() {
                text.push(self.stand_in(chunk.invalid())?);
            }
        }
        Some(text)
    }

    fn stand_in(&mut self, sequence: &[u8]) -> Option<char> {
        if let Some(&known) = self.stand_ins.get(sequence) {
            return Some(known);
        }
        let next = { PRIVATE_USE }.nth(self.sequences.len())?;
        self.sequences.push(sequence.into());
        Some(*self.stand_ins.entry(sequence.into()).or_insert(next))
    }

    /// The bytes that a character stands in for.
    pub fn sequence(&self, c: char) -> Option<&[u8]> {
        self.sequences.get((c as usize).checked_sub(*PRIVATE_USE.start() as usize)?).map(|bytes| &**bytes)
    }

    /// The bytes of `text` as the file has them.
    pub fn restore<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        if self.sequences.is_empty() {
            return text.as_bytes().into();
        }
        let mut bytes = Vec::with_capacity(text.len());
        for c in text.chars() {
            bytes.extend_from_slice(self.sequence(c).unwrap_or(c.encode_utf8(&mut [0; 4]).as_bytes()));
        }
        bytes.into()
    }
}
