//! The keyboard as the BIOS presents it: a queue of words, each a scan code and a character.

use std::collections::VecDeque;

use super::CLOCK_HZ;
use crate::InputError;

const STROKE_CYCLES: u64 = CLOCK_HZ as u64 / 8;
/// The BIOS drops any more.
const QUEUE: usize = 15;

/// Runs of keys that give characters, by the scan code of the first.
const ROWS: [(u16, &str); 5] = [
    (0x02, "1234567890-="),
    (0x10, "qwertyuiop[]"),
    (0x1e, "asdfghjkl;'"),
    (0x2c, "zxcvbnm,./"),
    (0x35, "?"),
];
const NAMED: [(&str, u16); 8] = [
    ("ESC", 0x011b),
    ("BACKSPACE", 0x0e08),
    ("ENTER", 0x1c0d),
    ("SPACE", 0x3920),
    ("UP", 0x4800),
    ("LEFT", 0x4b00),
    ("RIGHT", 0x4d00),
    ("DOWN", 0x5000),
];

#[derive(Default)]
pub(super) struct Keyboard {
    /// Keys that have yet to be struck, and when.
    strokes: VecDeque<(u64, u16)>,
    queue: VecDeque<u16>,
    typing_until: u64,
}

fn keys() -> impl Iterator<Item = (&'static str, u16)> {
    let row = |(first, row): (u16, &'static str)| {
        (first..)
            .zip(0..row.len())
            .map(move |(code, at)| (&row[at..=at], code << 8 | u16::from(row.as_bytes()[at])))
    };
    ROWS.into_iter().flat_map(row).chain(NAMED)
}

pub(super) fn labels() -> Vec<&'static str> {
    keys().map(|(label, _)| label).collect()
}

fn key_for(character: char) -> Option<u16> {
    let ascii =
        u8::try_from(if character == '\n' { '\r' } else { character }).ok().filter(|&ascii| ascii != 0)?;
    let (_, key) = keys().find(|&(_, key)| key as u8 == ascii.to_ascii_lowercase())?;
    Some(key & 0xff00 | u16::from(ascii))
}

impl Keyboard {
    /// A key that is held does not repeat.
    pub fn set(&mut self, label: &str, down: bool, now: u64) -> Result<(), InputError> {
        let found = keys().find(|(known, _)| known.eq_ignore_ascii_case(label));
        let (_, key) = found.ok_or_else(|| InputError::NoSuchKey(label.to_owned()))?;
        self.strokes.extend(down.then_some((now, key)));
        Ok(())
    }

    /// Queues all of `text` or, if a character has no key, none of it.
    pub fn type_text(&mut self, text: &str, now: u64) -> Result<(), InputError> {
        let keys =
            text.chars().map(|character| key_for(character).ok_or(InputError::NoSuchCharacter(character)));
        for key in keys.collect::<Result<Vec<_>, _>>()? {
            let cycle = self.typing_until.max(now);
            self.strokes.push_back((cycle, key));
            self.typing_until = cycle + STROKE_CYCLES;
        }
        Ok(())
    }

    pub fn is_typing(&self, now: u64) -> bool {
        now < self.typing_until
    }

    pub fn peek(&mut self, now: u64) -> Option<u16> {
        while let Some((_, key)) = self.strokes.pop_front_if(|(cycle, _)| *cycle <= now) {
            self.queue.push_back(key);
        }
        self.queue.truncate(QUEUE);
        self.queue.front().copied()
    }

    pub fn take(&mut self, now: u64) -> Option<u16> {
        self.peek(now)?;
        self.queue.pop_front()
    }
}
