//! The TRS-80's SYSTEM tape at 500 baud, as the bytes that the pulses stand for.

use crate::cursor::Cursor;
use crate::{Memory, Result, Segment, byte_sum, malformed, padded, plain_name};

const LEADER: usize = 255;
const SYNC_AND_HEADER: [u8; 2] = [0xa5, 0x55];
const BLOCK: u8 = 0x3c;
const ENTRY: u8 = 0x78;

pub fn write(name: &str, memory: &Memory) -> Vec<u8> {
    let mut tape = vec![0; LEADER];
    tape.extend(SYNC_AND_HEADER);
    tape.extend(padded::<6>(&plain_name(name, 6), b' '));
    for (address, data) in memory.records(256) {
        tape.extend([BLOCK, data.len() as u8]);
        tape.extend(address.to_le_bytes());
        tape.extend(data);
        tape.push(checksum(address, data));
    }
    tape.push(ENTRY);
    tape.extend(memory.entry().to_le_bytes());
    tape
}

pub fn read(tape: &[u8]) -> Result<Memory> {
    let mut cursor = Cursor::new(tape);
    let leader = tape.iter().take_while(|&&byte| byte == 0).count();
    if leader == 0 {
        return malformed(0, "the tape has no leader of zeros");
    }
    cursor.take(leader, "the leader")?;
    cursor.expect(&SYNC_AND_HEADER, "the mark of a SYSTEM tape")?;
    cursor.take(6, "the name")?;
    let mut segments = Vec::new();
    loop {
        let offset = cursor.offset();
        match cursor.byte("a block's mark")? {
            BLOCK => {
                let length = usize::from(cursor.byte("a block's length")?.wrapping_sub(1)) + 1;
                let address = cursor.word("a load address")?;
                let data = cursor.take(length, "a block's data")?;
                cursor.expect(&[checksum(address, data)], "the block's checksum")?;
                segments.push(Segment { address, bytes: data.to_vec() });
            }
            ENTRY => {
                let entry = cursor.word("the entry address")?;
                cursor.finish()?;
                return Memory::new(segments, Some(entry));
            }
            other => return malformed(offset, format!("{other:#04x} marks neither a block nor the end")),
        }
    }
}

fn checksum(address: u16, data: &[u8]) -> u8 {
    byte_sum(&address.to_le_bytes()).wrapping_add(byte_sum(data))
}
