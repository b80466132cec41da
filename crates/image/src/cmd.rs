//! The TRS-80's /CMD load module: records of type, length and body.

use crate::cursor::Cursor;
use crate::{Memory, Result, Segment, malformed, padded, plain_name};

const LOAD: u8 = 1;
const ENTRY: u8 = 2;
const NAME: u8 = 5;

pub fn write(name: &str, memory: &Memory) -> Vec<u8> {
    let mut file = vec![NAME, 6];
    file.extend(padded::<6>(&plain_name(name, 6), b' '));
    for (address, data) in memory.records(256) {
        // The length counts the address and wraps: 0, 1 and 2 stand for 254, 255 and 256 bytes of data.
        file.extend([LOAD, (data.len() + 2) as u8]);
        file.extend(address.to_le_bytes());
        file.extend(data);
    }
    file.extend([ENTRY, 2]);
    file.extend(memory.entry().to_le_bytes());
    file
}

pub fn read(file: &[u8]) -> Result<Memory> {
    let mut cursor = Cursor::new(file);
    let mut segments = Vec::new();
    loop {
        let offset = cursor.offset();
        match cursor.byte("a record's type")? {
            NAME if offset == 0 => {
                let length = cursor.byte("the name")?;
                cursor.take(length.into(), "the name")?;
            }
            LOAD => {
                let length = usize::from(cursor.byte("a record's length")?.wrapping_sub(3)) + 1;
                let address = cursor.word("a load address")?;
                segments.push(Segment { address, bytes: cursor.take(length, "a record's data")?.to_vec() });
            }
            ENTRY => {
                cursor.expect(&[2], "the length of the entry record")?;
                let entry = cursor.word("the entry address")?;
                cursor.finish()?;
                return Memory::new(segments, Some(entry));
            }
            other => return malformed(offset, format!("a record of type {other:#04x} cannot stand here")),
        }
    }
}
