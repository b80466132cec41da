//! Turns a file's bytes into clean text, so that no reader has to care how the file was saved.

use std::borrow::Cow;
use std::fmt;

pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Old sources have the odd zero byte in a comment. Each reader refuses one anywhere else.
const STRAY_ZEROS: usize = 4;
const CTRL_Z: u8 = 0x1A;
const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    TooLarge { bytes: usize },
    Binary { line: usize },
    BrokenUtf16,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DecodeError::TooLarge { bytes } => {
                write!(f, "it has {bytes} bytes, and the limit is {} MiB", MAX_FILE_BYTES >> 20)
            }
            DecodeError::Binary { line } => {
                write!(f, "it is not text: it holds zero bytes, from line {line} on")
            }
            DecodeError::BrokenUtf16 => write!(f, "it begins as UTF-16, but is damaged or cut short"),
        }
    }
}

impl std::error::Error for DecodeError {}

/// Reads UTF-8, UTF-16 or, failing those, Latin-1. The result has no byte-order mark, its lines end
/// in LF, and it stops at the first Ctrl-Z outside quotes, as a CP/M or DOS file does.
pub fn decode<'a>(bytes: impl Into<Cow<'a, [u8]>>) -> Result<String, DecodeError> {
    let bytes = bytes.into();
    if bytes.len() > MAX_FILE_BYTES {
        Err(DecodeError::TooLarge { bytes: bytes.len() })
    } else if is_plain(&bytes) {
        String::from_utf8(bytes.into_owned()).or_else(|error| clean(error.as_bytes()))
    } else {
        clean(&bytes)
    }
}

/// Most files need no change, and so no copy. The loop has no early exit, which lets it use vectors.
fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |plain, &byte| plain & matches!(byte, b' '..=b'~' | b'\n' | b'\t'))
}

fn clean(bytes: &[u8]) -> Result<String, DecodeError> {
    let from_utf16 = utf16_order(bytes).map(|order| decode_utf16(bytes, order)).transpose()?;
    let mut bytes = from_utf16.as_ref().map_or(bytes, |text| text.as_bytes());
    while let Some(rest) = bytes.strip_prefix(UTF8_MARK) {
        bytes = rest;
    }
    let bytes = &bytes[..end_of_text(bytes)];
    let mut text = match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.iter().copied().map(char::from).collect(),
    };
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text.truncate(text.trim_end_matches('\0').len());
    match text.match_indices('\0').nth(STRAY_ZEROS).and(text.find('\0')) {
        Some(at) => Err(DecodeError::Binary { line: text[..at].matches('\n').count() + 1 }),
        None => Ok(text),
    }
}

type ByteOrder = fn([u8; 2]) -> u16;

/// Without a mark, UTF-16 shows by the zero halves of its first two characters.
fn utf16_order(bytes: &[u8]) -> Option<ByteOrder> {
    match bytes {
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => Some(u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

fn decode_utf16(bytes: &[u8], order: ByteOrder) -> Result<String, DecodeError> {
    let (pairs, [] | [CTRL_Z]) = bytes.as_chunks() else { return Err(DecodeError::BrokenUtf16) };
    char::decode_utf16(pairs.iter().copied().map(order))
        .collect::<Result<_, _>>()
        .map_err(|_| DecodeError::BrokenUtf16)
}

/// A Ctrl-Z counts as quoted only if its quote also closes on the same line.
fn end_of_text(bytes: &[u8]) -> usize {
    if !bytes.contains(&CTRL_Z) {
        return bytes.len();
    }
    let mut quote = None;
    let mut in_quote = None;
    for (at, &byte) in bytes.iter().enumerate() {
        match (byte, quote) {
            (CTRL_Z, None) => return at,
            (CTRL_Z, Some(_)) => in_quote = in_quote.or(Some(at)),
            (b'\n' | b'\r', _) if in_quote.is_some() => break,
            (b'\n' | b'\r', _) => quote = None,
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open => (quote, in_quote) = (None, None),
            _ => {}
        }
    }
    in_quote.unwrap_or(bytes.len())
}
