//! Reads fields from the front of a file, and names the one that is missing or wrong.

use crate::{Result, malformed};

pub struct Cursor<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0 }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.offset..]
    }

    pub fn take(&mut self, count: usize, what: &str) -> Result<&'a [u8]> {
        let Some(field) = self.rest().get(..count) else {
            return malformed(self.offset, format!("the file ends inside {what}"));
        };
        self.offset += count;
        Ok(field)
    }

    pub fn byte(&mut self, what: &str) -> Result<u8> {
        Ok(self.take(1, what)?[0])
    }

    /// A little-endian word.
    pub fn word(&mut self, what: &str) -> Result<u16> {
        Ok(u16::from_le_bytes([self.byte(what)?, self.byte(what)?]))
    }

    pub fn expect(&mut self, expected: &[u8], what: &str) -> Result<()> {
        let offset = self.offset;
        match self.take(expected.len(), what)? {
            found if found == expected => Ok(()),
            found => malformed(offset, format!("{what} is {found:02x?}; it must be {expected:02x?}")),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self.rest().len() {
            0 => Ok(()),
            extra => malformed(self.offset, format!("{extra} bytes follow the end of the image")),
        }
    }
}
