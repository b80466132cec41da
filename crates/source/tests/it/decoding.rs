use ply8_source::{DecodeError, MAX_FILE_BYTES, decode};

const CLEAN: &str = "a 'é'\n\tb\n";

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn every_way_of_saving_reads_the_same() {
    let saved = [
        format!("\u{feff}{CLEAN}").into_bytes(),
        CLEAN.replace('\n', "\r\n").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        [CLEAN.as_bytes(), b"\x1a\x1a\xff\0 the rest of the sector"].concat(),
        b"a '\xe9'\n\tb\n".to_vec(),
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{CLEAN}\x1a"), u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
    ];
    for bytes in saved {
        assert_eq!(decode(&bytes).as_deref(), Ok(CLEAN), "{bytes:?}");
    }
}

#[test]
fn only_a_closed_quote_hides_ctrl_z() {
    assert_eq!(decode(b"db '\x1a'\nret\x1a").as_deref(), Ok("db '\x1a'\nret"));
    assert_eq!(decode(b"; it's over\x1a\x1a\n'").as_deref(), Ok("; it's over"));
}

#[test]
fn what_is_not_text_is_refused() {
    assert_eq!(decode(b"; stray \0 zero\n\0\0\0\0\0").as_deref(), Ok("; stray \0 zero\n"));
    assert_eq!(decode(b"one\ntwo\0\0\0\0\0three"), Err(DecodeError::Binary { line: 2 }));
    assert_eq!(decode(b"\xff\xfea\0b"), Err(DecodeError::BrokenUtf16));
    let bytes = MAX_FILE_BYTES + 1;
    assert_eq!(decode(vec![0; bytes]), Err(DecodeError::TooLarge { bytes }));
}
