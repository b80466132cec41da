//! A home computer's matrix of keys, with contacts that bounce and a typist.

use std::collections::VecDeque;

use crate::InputError;

const BOUNCE_SECONDS: f64 = 0.005;
/// The typist holds each key this long, and rests as long.
const STROKE_SECONDS: f64 = 0.07;

pub(crate) struct Layout {
    /// Labels by row and bit; empty where there is no key.
    pub rows: &'static [[&'static str; 8]],
    /// Labels that stand for SHIFT and another key.
    pub shifted: &'static [(&'static str, &'static str)],
    pub enter: &'static str,
    pub erase: &'static str,
}

#[derive(Clone, Copy, Default)]
struct Contact {
    closed: bool,
    bounces_until: u64,
}

/// A contact that will open or close.
struct Change {
    cycle: u64,
    contact: usize,
    closed: bool,
}

pub(crate) struct Keyboard {
    layout: &'static Layout,
    clock_hz: f64,
    contacts: Vec<Contact>,
    /// The rows in which a contact is closed or has bounced lately; the rest need no look.
    busy_rows: u16,
    changes: VecDeque<Change>,
    typing_until: u64,
    noise: fastrand::Rng,
}

impl Keyboard {
    pub fn new(layout: &'static Layout, clock_hz: u32, noise: fastrand::Rng) -> Self {
        let contacts = vec![Contact::default(); layout.rows.len() * 8];
        let changes = VecDeque::new();
        Self { layout, clock_hz: clock_hz.into(), contacts, busy_rows: 0, changes, typing_until: 0, noise }
    }

    pub fn labels(&self) -> Vec<&'static str> {
        let plain = self.layout.rows.as_flattened().iter().filter(|label| !label.is_empty());
        plain.chain(self.layout.shifted.iter().map(|(label, _)| label)).copied().collect()
    }

    pub fn set(&mut self, label: &str, closed: bool, cycle: u64) -> Result<(), InputError> {
        for contact in self.layout.contacts(label).ok_or_else(|| InputError::NoSuchKey(label.to_owned()))? {
            self.apply(Change { cycle, contact, closed });
        }
        Ok(())
    }

    /// Queues all of `text` or, if a character has no key, none of it.
    pub fn type_text(&mut self, text: &str, now: u64) -> Result<(), InputError> {
        let strokes = text.chars().map(|c| self.layout.contacts_for(c).ok_or(InputError::NoSuchCharacter(c)));
        for contacts in strokes.collect::<Result<Vec<_>, _>>()? {
            for closed in [true, false] {
                let cycle = self.typing_until.max(now);
                self.changes.extend(contacts.iter().map(|&contact| Change { cycle, contact, closed }));
                self.typing_until = cycle + (STROKE_SECONDS * self.clock_hz) as u64;
            }
        }
        Ok(())
    }

    pub fn is_typing(&self, now: u64) -> bool {
        now < self.typing_until
    }

    /// A bit for each column in which one of `rows` has a closed contact.
    pub fn read(&mut self, rows: u16, now: u64) -> u8 {
        while let Some(change) = self.changes.pop_front_if(|change| change.cycle <= now) {
            self.apply(change);
        }
        if rows & self.busy_rows == 0 {
            return 0;
        }
        let mut columns = 0;
        for (row, contacts) in self.contacts.chunks(8).enumerate().filter(|(row, _)| rows >> row & 1 == 1) {
            for (bit, contact) in contacts.iter().enumerate() {
                let closed = if now < contact.bounces_until { self.noise.bool() } else { contact.closed };
                columns |= u8::from(closed) << bit;
            }
            if contacts.iter().all(|contact| !contact.closed && contact.bounces_until <= now) {
                self.busy_rows &= !(1 << row);
            }
        }
        columns
    }

    fn apply(&mut self, Change { cycle, contact, closed }: Change) {
        if self.contacts[contact].closed != closed {
            let bounces_until = cycle + (BOUNCE_SECONDS * self.clock_hz) as u64;
            self.contacts[contact] = Contact { closed, bounces_until };
            self.busy_rows |= 1 << (contact / 8);
        }
    }
}

impl Layout {
    /// The contacts, as `row * 8 + bit`, that a label stands for.
    fn contacts(&self, label: &str) -> Option<Vec<usize>> {
        let find = |label: &str| {
            self.rows.as_flattened().iter().position(|key| !key.is_empty() && key.eq_ignore_ascii_case(label))
        };
        match self.shifted.iter().find(|(shifted, _)| shifted.eq_ignore_ascii_case(label)) {
            Some((_, key)) => Some(vec![find("SHIFT")?, find(key)?]),
            None => Some(vec![find(label)?]),
        }
    }

    fn contacts_for(&self, character: char) -> Option<Vec<usize>> {
        match character {
            '\n' | '\r' => self.contacts(self.enter),
            '\x08' | '\x7f' => self.contacts(self.erase),
            ' ' => self.contacts("SPACE"),
            _ => self.contacts(&character.to_string()),
        }
    }
}
