//! Generated sources: large ones that must compile, and excessive ones that must be refused.

use ply8_lang::Entry;
use ply8_source::{Sources, Style};

use crate::case::{Case, run};

fn main_of(body: impl std::fmt::Display) -> String {
    format!("fn main(input: u8) -> u16 {{ {body} }}\n")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[track_caller]
fn refused(text: String, message: &str) {
    let sources = &mut Sources::new();
    let Err(errors) = Case::new(text).compile(sources, Entry::Main) else { panic!("it compiles") };
    let shown: Vec<_> = errors.iter().map(|error| &error.message).take(5).collect();
    assert!(errors.iter().any(|error| error.message.contains(message)), "{shown:?}");
    assert!(sources.render(&errors, Style::Plain).len() < 200_000);
}

#[track_caller]
fn gives(text: String, expected: u32) {
    let compiled = Case::new(text).compile(&mut Sources::new(), Entry::Main).unwrap();
    assert_eq!(run(&compiled.program, 1, 1_000_000), Ok(expected));
}

#[test]
fn endless_nesting_is_refused() {
    let openers =
        ["(", "[", "{", "-", "!", "& ", "f(", "a[", "a = ", "if ", "loop {", "return ", "S { a: ", "1 + "];
    for opener in openers.into_iter().chain(["if a {} else ", "match a { _ => ", "(1 + 1 + 1) * ("]) {
        refused(main_of(opener.repeat(20_000)), "nested too deeply");
    }
    for link in [".a", "[0]", " as u8", " && a"] {
        refused(main_of(format!("a{}", link.repeat(20_000))), "nested too deeply");
    }
    refused(format!("var a: {}u8;", "[".repeat(20_000)), "nested too deeply");
    refused(format!("use a{};", "::{a".repeat(20_000)), "nested too deeply");
}

#[test]
fn nesting_within_the_limit_compiles() {
    gives(main_of(format!("{}input as u16{}", "(1 + ".repeat(300), ")".repeat(300))), 301);
    gives(main_of(format!("input as u16{}", " + 1".repeat(900))), 901);
    gives(main_of(format!("{} {{ 7 }}", "if input == 0 { 0 } else ".repeat(900))), 7);
}

#[test]
fn long_chains_of_definitions() {
    let chain = |count, link: fn(usize) -> String, end: &str| {
        lines(count, link) + &end.replace('N', &count.to_string()) + &main_of("A0")
    };
    let constant = |n| format!("const A{n}: u16 = A{} + 1;", n + 1);
    gives(chain(1_900, constant, "const AN: u16 = 0;"), 1_900);
    refused(chain(5_000, constant, "const AN: u16 = 0;"), "too deeply");
    refused(chain(5_000, |n| format!("type A{n} = A{};", n + 1), "type AN = u8;"), "too deeply");
    refused(lines(2_000, |n| format!("type A{} = [A{n}; 1];", n + 1)) + "type A0 = u8;", "too large");
    refused(
        lines(40, |n| format!("struct A{} {{ a: A{n}, b: A{n} }}", n + 1)) + "type A0 = u8;",
        "too large",
    );
    gives(
        lines(5_000, |n| format!("fn f{n}() -> u16 {{ f{}() }}", n + 1))
            + "fn f5000() -> u16 { 5 }"
            + &main_of("f0()"),
        5,
    );
}

#[test]
fn endless_work_is_refused() {
    refused("const A: u8 = loop { [0; 60000]; };".to_owned() + &main_of("0"), "takes too long");
    refused("fn f(const n: u16) { f(n + 1); }".to_owned() + &main_of("f(0); 0"), "too many functions");
    let deep = format!("const fn f() -> u8 {{ {}f() }} const A: u8 = f();", "!".repeat(900));
    refused(deep + &main_of("0"), "recurses too deeply");
    refused(lines(10_000, |_| "@".to_owned()), "only the first 100");
    refused(main_of(lines(10_000, |n| format!("unknown{n};"))), "only the first 100");
    let variables = lines(3_000, |n| format!("var a{n} = input; if input == 1 {{ a{n} = 0; }}"));
    refused(main_of(variables + "0"), "the program is too large");
}
