//! Intel hex, with 16-bit addresses. The end record carries the entry address, as 8-bit loaders expect.

use crate::{Memory, Result, Segment, byte_sum, malformed};

const DATA: u8 = 0;
const END: u8 = 1;
const SEGMENT_BASE: u8 = 2;
const SEGMENT_START: u8 = 3;
const LINEAR_BASE: u8 = 4;
const LINEAR_START: u8 = 5;
const BYTES_PER_LINE: usize = 16;

pub fn write(memory: &Memory) -> String {
    // Many EPROM programmers know only the end record `:00000001FF`, so the default entry is left out.
    let entry = if memory.entry() == memory.start() { 0 } else { memory.entry() };
    let data = memory.records(BYTES_PER_LINE).map(|(address, bytes)| line(DATA, address, bytes));
    data.chain([line(END, entry, &[])]).collect()
}

fn line(kind: u8, address: u16, data: &[u8]) -> String {
    let mut record = [&[data.len() as u8][..], &address.to_be_bytes(), &[kind], data].concat();
    record.push(byte_sum(&record).wrapping_neg());
    let digits: String = record.iter().map(|byte| format!("{byte:02X}")).collect();
    format!(":{digits}\r\n")
}

/// Takes any line ending, either case, a byte-order mark and a trailing Ctrl-Z.
pub fn read(file: &[u8]) -> Result<Memory> {
    let (mut segments, mut base, mut entry) = (Vec::new(), 0, None);
    let mut next = if file.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    for text in file[next..].split(|byte| matches!(byte, b'\r' | b'\n' | 0x1a)) {
        let offset = next;
        next += text.len() + 1;
        let text = text.trim_ascii();
        if text.is_empty() {
            continue;
        }
        let record = decode(text).unwrap_or_default();
        let [length, high, low, kind, ref data @ .., _sum] = record[..] else {
            return malformed(offset, "a record is a colon and at least five pairs of hex digits");
        };
        if usize::from(length) != data.len() {
            return malformed(offset, format!("the record announces {length} bytes and has {}", data.len()));
        }
        if byte_sum(&record) != 0 {
            return malformed(offset, "the record's checksum is wrong");
        }
        let address = u16::from_be_bytes([high, low]);
        let word = |high, low| u32::from(u16::from_be_bytes([high, low]));
        let in_memory = |address: u32| {
            u16::try_from(address)
                .or_else(|_| malformed(offset, format!("the address ${address:X} lies beyond 64 KB")))
        };
        match (kind, data) {
            (DATA, _) => segments
                .push(Segment { address: in_memory(base + u32::from(address))?, bytes: data.to_vec() }),
            (END, []) => return Memory::new(segments, entry.or((address != 0).then_some(address))),
            (SEGMENT_BASE, &[high, low]) => base = word(high, low) << 4,
            (LINEAR_BASE, &[high, low]) => base = word(high, low) << 16,
            (SEGMENT_START, &[a, b, c, d]) => entry = Some(in_memory((word(a, b) << 4) + word(c, d))?),
            (LINEAR_START, &[a, b, c, d]) => entry = Some(in_memory(u32::from_be_bytes([a, b, c, d]))?),
            _ => {
                return malformed(
                    offset,
                    format!("Intel HEX has no record of type {kind} with {length} bytes"),
                );
            }
        }
    }
    malformed(file.len(), "the end record is missing")
}

fn decode(text: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = text.strip_prefix(b":")?.as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? * 16 + digit(low)?) as u8)).collect()
}
