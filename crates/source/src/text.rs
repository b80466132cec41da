//! What the lexers share about lines and the end of a file. No offset is changed, so spans stay true.

use std::borrow::Cow;

const CTRL_Z: u8 = 0x1a;

/// UTF-8, or UTF-16 by its mark. What is neither becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A line ends in LF, CR LF or CR.
pub fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}

/// The text without what CP/M and DOS pad a file with: all from a Ctrl-Z on, and zeros at the end.
pub fn without_padding(text: &str) -> &str {
    text[..end_mark(text.as_bytes()).unwrap_or(text.len())].trim_end_matches('\0')
}

/// For a parser that knows only LF and CR LF: the text without its padding, and LF for each lone CR.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let text = without_padding(text);
    if text.split('\r').skip(1).all(|after| after.starts_with('\n')) {
        return text.into();
    }
    text.split("\r\n").map(|piece| piece.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into()
}

/// A Ctrl-Z is data only inside quotes that close on the same line.
fn end_mark(bytes: &[u8]) -> Option<usize> {
    if !bytes.contains(&CTRL_Z) {
        return None;
    }
    let (mut quote, mut in_quote) = (None, None);
    for (at, &byte) in bytes.iter().enumerate() {
        match (byte, quote) {
            (CTRL_Z, None) => return Some(at),
            (CTRL_Z, Some(_)) => in_quote = in_quote.or(Some(at)),
            (b'\n' | b'\r', _) if in_quote.is_some() => break,
            (b'\n' | b'\r', _) => quote = None,
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open => (quote, in_quote) = (None, None),
            _ => {}
        }
    }
    in_quote
}
