//! The parts of a request that a test case's comments cannot give.

use ply8_lang::{Define, File, Request, compile, has_main};
use ply8_source::{Sources, Style};

use crate::case::run;

fn file(name: &str, text: &str) -> File {
    File { name: name.into(), bytes: text.into() }
}

fn outcome(request: &Request) -> Result<u32, String> {
    let sources = &mut Sources::new();
    let compiled = compile(sources, request).map_err(|errors| sources.render(&errors, Style::Plain))?;
    Ok(run(&compiled.program, 0, 1_000).unwrap())
}

#[test]
fn only_plain_characters_take_the_targets_encoding() {
    let text = r#"fn main() -> u16 { assert("a♔"[1] == 7 && b'a' == 97 && '\x61' == 97); 'a' as u16 }"#;
    let encoding = |character| Some(if character == '♔' { 7 } else { 1 });
    assert_eq!(outcome(&Request { encoding: &encoding, ..Request::new(&file("a.ply", text)) }), Ok(1));
}

#[test]
fn the_last_define_counts_and_a_module_name_narrows_it() {
    let root = file("a.ply", "use b; param N: u16 = 1; fn main() -> u16 { N * 10 + b::N }");
    let loader = |path: &str, _: Option<&str>| Ok(Some(file(path, "pub param N: u16 = 1;")));
    let define =
        |(name, value): (&str, &str)| Define { name: name.into(), value: value.into(), required: false };
    let defines = [("N", "2"), ("N", "3"), ("b::N", "4"), ("ABSENT", "5")].map(define);
    assert_eq!(outcome(&Request { loader: &loader, defines: &defines, ..Request::new(&root) }), Ok(34));
}

#[test]
fn a_file_that_cannot_be_read_is_one_error_with_its_cause() {
    let root = file("a.ply", "use b; fn main() -> u16 { b::N }");
    let report = outcome(&Request { loader: &|_, _| Err("permission denied".into()), ..Request::new(&root) });
    let report = report.unwrap_err();
    assert!(report.contains("permission denied") && report.matches("error").count() == 1, "{report}");
}

#[test]
fn main_is_found_despite_faults_but_not_in_comments() {
    assert!(has_main(&file("a.ply", "var = ; fn main( {")) && has_main(&file("a.ply", "use b::main;")));
    assert!(!has_main(&file("a.ply", "// fn main() {}\nfn mainly() { let main = 1; }")));
}

#[test]
fn line_ends_padding_and_latin_1_comments_change_nothing() {
    let text = b"// caf\xe9\nfn main() -> u16 { \"a\\\n   b\"[1] as u16 }\n\x1a\x1a rest of the sector";
    for line_end in ["\n", "\r\n", "\r"] {
        let bytes = text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(line_end.as_bytes());
        assert_eq!(outcome(&Request::new(&File { name: "a.ply".into(), bytes })), Ok(98));
    }
}

#[test]
fn a_string_that_is_not_utf_8_is_told_the_way_out() {
    let root = File { name: "a.ply".into(), bytes: b"fn main() -> u16 { \"\xe9\"[0] as u16 }".into() };
    let report = outcome(&Request::new(&root)).unwrap_err();
    assert!(report.contains("not UTF-8") && report.contains(r"write the byte as \x with"), "{report}");
}
