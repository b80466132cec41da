//! Numbers on the command line, in any notation of the assembler's.

pub fn byte(text: &str) -> Result<u8, &'static str> {
    parse(text).ok_or("it must be a number from 0 to 255")
}

pub fn address(text: &str) -> Result<u16, String> {
    parse(text).ok_or_else(|| format!("`{text}` is not an address from 0 to 0xFFFF"))
}

fn parse<T: TryFrom<i64>>(text: &str) -> Option<T> {
    ply8_asm::parse_number(text.strip_prefix('+').unwrap_or(text))?.try_into().ok()
}
