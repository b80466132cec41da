//! Squares and keys, which bounce as real switches do.

use crate::InputError;

const BOUNCE_SECONDS: f64 = 0.004;
/// How often a bouncing contact may change in that time.
const BOUNCES: u64 = 16;

const SQUARES: u8 = 64;

pub struct Contacts {
    labels: &'static [&'static str],
    /// A bit for each square, then for each key.
    closed: u128,
    /// The contact that changed last, and when it comes to rest.
    bouncing: u128,
    settles_at: u64,
    bounce_cycles: u64,
}

impl Contacts {
    /// A key that a model lacks has an empty label.
    pub fn new(labels: &'static [&'static str], clock_hz: u32) -> Self {
        let bounce_cycles = (BOUNCE_SECONDS * f64::from(clock_hz)) as u64;
        Self { labels, closed: 0, bouncing: 0, settles_at: 0, bounce_cycles }
    }

    pub fn labels(&self) -> Vec<&'static str> {
        self.labels.iter().copied().filter(|label| !label.is_empty()).collect()
    }

    /// A key with several meanings, such as `Level / Bishop`, also answers to each alone.
    pub fn set_key(&mut self, name: &str, down: bool, now: u64) -> Result<(), InputError> {
        let is_meant =
            |label: &&str| label.split(" / ").chain([*label]).any(|part| part.eq_ignore_ascii_case(name));
        let key = self.labels.iter().position(is_meant).filter(|_| !name.is_empty());
        let key = key.ok_or_else(|| InputError::NoSuchKey(name.to_owned()))?;
        self.set(SQUARES + key as u8, down, now);
        Ok(())
    }

    pub fn set_square(&mut self, square: u8, down: bool, now: u64) -> Result<(), InputError> {
        if square >= SQUARES {
            return Err(InputError::NoSuchSquare(square));
        }
        self.set(square, down, now);
        Ok(())
    }

    /// The closed squares, a byte for each rank, and the closed keys.
    pub fn sense(&self, now: u64) -> ([u8; 8], u32) {
        const CHATTER: u16 = 0b1101_1001_0100_1000;
        let phase = self.settles_at.saturating_sub(now) * BOUNCES / (self.bounce_cycles + 1);
        let closed = self.closed ^ if CHATTER >> phase.min(BOUNCES - 1) & 1 != 0 { self.bouncing } else { 0 };
        ((closed as u64).to_le_bytes(), (closed >> SQUARES) as u32)
    }

    fn set(&mut self, contact: u8, down: bool, now: u64) {
        let bit = 1 << contact;
        if (self.closed & bit != 0) != down {
            self.closed ^= bit;
            (self.bouncing, self.settles_at) = (bit, now + self.bounce_cycles);
        }
    }
}
