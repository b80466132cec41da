//! The values of numbers and strings.

use crate::Dialect;

/// A number on its own, such as `-5`, `0x1f`, `$1f`, `1fh` or `%101`.
pub fn parse_number(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let magnitude = match text.strip_prefix('%') {
        Some(bits) => digits(bits, 2),
        None if text.starts_with(|c: char| c == '$' || c.is_ascii_digit())
            && text.is_ascii()
            && !text.contains('\'') =>
        {
            number(text, Dialect::Zilog)
        }
        None => None,
    };
    Some(sign * i64::from(magnitude?))
}

/// A number in any notation that does not begin with an operator's sign.
pub fn number(text: &str, dialect: Dialect) -> Option<u32> {
    let (head, last) = text.split_at(text.len() - 1);
    let radix_letter = |letter: u8| match letter.to_ascii_lowercase() {
        b'h' | b'x' => Some(16),
        b'd' => Some(10),
        b'o' | b'q' => Some(8),
        b'b' => Some(2),
        _ => None,
    };
    match *text.as_bytes() {
        [b'$', ..] => digits(&text[1..], 16),
        [letter, b'\'', ..] => digits(&head[2..], radix_letter(letter)?),
        [b'0', b'x' | b'X', ..] => digits(&text[2..], 16),
        [b'0', b'b' | b'B', .., b'0' | b'1'] => digits(&text[2..], 2),
        [.., letter] if letter.is_ascii_alphabetic() && !last.eq_ignore_ascii_case("x") => {
            digits(head, radix_letter(letter)?)
        }
        [b'0', ..] if dialect == Dialect::Dasm => digits(text, 8),
        _ => digits(text, 10),
    }
}

/// The value of digits, which `_` or `$` may separate. `None` if one is wrong or 32 bits are too few.
pub fn digits(text: &str, radix: u32) -> Option<u32> {
    let mut digits = text
        .bytes()
        .filter(|&byte| byte != b'_' && byte != b'$')
        .map(|byte| char::from(byte).to_digit(radix));
    let first = digits.next()??;
    digits.try_fold(first, |value, digit| value.checked_mul(radix)?.checked_add(digit?))
}

/// The bytes that a quoted token stands for. Characters beyond ASCII give their UTF-8.
pub fn string_bytes(quoted: &str, dialect: Dialect) -> Vec<u8> {
    let (quote, rest) = (quoted.as_bytes()[0], &quoted.as_bytes()[1..]);
    // dasm's characters need no closing quote.
    let is_open = dialect == Dialect::Dasm && (rest.len() == 1 || rest.last() != Some(&quote));
    let mut body = if is_open { rest } else { &rest[..rest.len() - 1] };
    // Between single quotes a backslash is plain, unless the whole is one escape such as '\r'.
    let has_escapes = dialect == Dialect::Zilog
        && (quote == b'"' || matches!(body, [b'\\', b'n' | b'r' | b't' | b'0' | b'\\' | b'\'' | b'"']));
    let mut bytes = Vec::with_capacity(body.len());
    while let [first, rest @ ..] = body {
        let (byte, rest) = match rest {
            [_, ..] if has_escapes && *first == b'\\' => escape(rest),
            [second, rest @ ..] if *first == quote && *second == quote => (quote, rest),
            _ => (*first, rest),
        };
        bytes.push(byte);
        body = rest;
    }
    bytes
}

/// The byte that the text after a backslash stands for, and what follows.
fn escape(text: &[u8]) -> (u8, &[u8]) {
    fn code(text: &[u8], radix: u32, longest: usize) -> (u8, &[u8]) {
        let digits = text.iter().take(longest).map_while(|&byte| char::from(byte).to_digit(radix));
        let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        (value as u8, &text[count..])
    }
    match text[0] {
        b'n' => (b'\n', &text[1..]),
        b'r' => (b'\r', &text[1..]),
        b't' => (b'\t', &text[1..]),
        b'a' => (7, &text[1..]),
        b'x' | b'X' => code(&text[1..], 16, 2),
        b'0'..=b'7' => code(text, 8, 3),
        other => (other, &text[1..]),
    }
}
