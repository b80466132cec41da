use ply8_source::{MAX_FILE_BYTES, Sources, Span, decode, with_line_feeds, without_padding};

const CLEAN: &str = "a 'é'\n\tb\n";

#[test]
fn a_mark_gives_the_encoding() {
    let marked = format!("\u{feff}{CLEAN}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<_>>();
    for bytes in [CLEAN.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let mut sources = Sources::new();
        let file = sources.add("a", &bytes).unwrap();
        assert_eq!((sources.text(file), sources.undecoded(file)), (CLEAN, None));
    }
}

#[test]
fn a_byte_that_is_not_utf8_spoils_only_itself() {
    assert_eq!(decode(b"\xff\xfea\0\0\xd8b\0c"), "a\u{fffd}b\u{fffd}");
    assert_eq!(decode(b"\xc3\xa9 \xe9 \xc3\xa9"), "é \u{fffd} é");
}

#[test]
fn every_line_end_counts_once_and_stays_in_the_text() {
    let mut sources = Sources::new();
    let file = sources.add("a", b"one\r\ntwo\rthree\nfour").unwrap();
    assert_eq!(sources.snippet(Span::new(file, 15..19)), "four");
    assert_eq!(sources.locate(Span::new(file, 16..17)).unwrap().to_string(), "a:4:2");
    assert_eq!([1, 2, 3].map(|line| sources.line(file, line)), ["one", "two", "three"]);
    assert_eq!(with_line_feeds(sources.text(file)), "one\r\ntwo\nthree\nfour");
}

#[test]
fn only_a_closed_quote_hides_ctrl_z() {
    assert_eq!(without_padding("db '\x1a'\nret\x1a rest"), "db '\x1a'\nret");
    assert_eq!(without_padding("; it's over\0\x1a\x1a\n'"), "; it's over");
}

#[test]
fn a_huge_file_is_refused() {
    let error = Sources::new().add("a", vec![0; MAX_FILE_BYTES + 1]).unwrap_err();
    assert!(error.message.ends_with("the limit is 64 MiB"));
}
