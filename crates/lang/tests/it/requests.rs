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
