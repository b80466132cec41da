//! The values of numbers.

/// A number on its own, such as `-5`, `0x1f`, `$1f`, `1fh` or `%101`.
pub fn parse_number(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let magnitude = match text.strip_prefix('%') {
        Some(bits) => digits(bits, 2),
        None if text.starts_with(|c: char| c == '$' || c.is_ascii_digit())
            && text.is_ascii()
            && !text.contains('\'') =>
        {
            number(text, 10)
        }
        None => None,
    };
    Some(sign * i64::from(magnitude?))
}

/// A number in any notation that does not begin with an operator's sign.
pub fn number(text: &str, leading_zero_radix: u32) -> Option<u32> {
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
        [b'0', ..] => digits(text, leading_zero_radix),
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
