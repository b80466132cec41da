//! Generated sources: large ones that must compile, and excessive ones that must be refused. All on a small stack.

use ply8_lang::{Compiled, Entry};
use ply8_source::{Diagnostic, Sources, Style};

use crate::case::{Case, run};

fn main_of(body: impl std::fmt::Display) -> String {
    format!("fn main(input: u8) -> u16 {{ {body} }}\n")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// With as much stack as a browser or Windows gives.
fn compile(text: String, sources: &mut Sources) -> Result<Compiled, Vec<Diagnostic>> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 20);
        thread.spawn_scoped(scope, || Case::new(text).compile(sources, Entry::Main)).unwrap().join().unwrap()
    })
}

#[track_caller]
fn refused(text: String, message: &str) {
    let sources = &mut Sources::new();
    let Err(errors) = compile(text, sources) else { panic!("it compiles") };
    let shown: Vec<_> = errors.iter().map(|error| &error.message).take(5).collect();
    assert!(errors.iter().any(|error| error.message.contains(message)), "{shown:?}");
    assert!(sources.render(&errors, Style::Plain).len() < 200_000);
}

#[track_caller]
fn gives(text: String, expected: u32) {
    let compiled = compile(text, &mut Sources::new()).unwrap();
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
fn every_kind_of_nesting_compiles_up_to_the_limit() {
    let nest = |open: &str, core: &str, close: &str, count| {
        format!("{}{core}{}", open.repeat(count), close.repeat(count))
    };
    for (open, close, count) in [
        ("(", ")", 990),
        ("{", "}", 990),
        ("!!", "", 495),
        ("same(", ")", 990),
        ("if input == 1 { ", " } else { 0 }", 300),
        ("match input { 0 => 0, _ => ", " }", 490),
        ("loop { break ", "; }", 240),
        ("", ".max(1)", 990),
        ("[", "][0]", 490),
    ] {
        let body = nest(open, "input", close, count);
        gives(format!("const fn same(a: u8) -> u8 {{ a }} {}", main_of(format!("({body}) as u16"))), 1);
        gives(
            format!(
                "const fn same(a: u8) -> u8 {{ a }} const input: u8 = 1; const A: u8 = {body}; {}",
                main_of("A as u16")
            ),
            1,
        );
    }
    gives(main_of(format!("(input == 1{}) as u16", " && input != 0".repeat(980))), 1);
    let (ty, element) = (nest("[", "u8", "; 1]", 980), "[0]".repeat(980));
    gives(format!("var a: {ty}; {}", main_of(format!("a{element} = input; a{element} as u16"))), 1);
    let structs = lines(980, |n| format!("struct S{n} {{ a: S{} }}", n + 1)) + "type S980 = u8;";
    let field = ".a".repeat(980);
    gives(
        structs + "var s: S0;" + &main_of(format!("var t = s; t{field} = input; s = t; (s == t) as u16")),
        1,
    );
}

#[test]
fn constant_functions_recurse_up_to_the_limit() {
    let count = |depth| {
        format!(
            "const fn count(n: u16) -> u16 {{ if n == 0 {{ 0 }} else {{ 1 + count(n - 1) }} }} {}",
            main_of(format!("count({depth})"))
        )
    };
    gives(count(1_999), 1_999);
    refused(count(2_000), "recurses too deeply");
}

#[test]
fn a_name_is_found_through_the_most_modules() {
    let modules = lines(998, |n| format!("//// m{n}.ply\npub use m{}::*;", n + 1));
    gives(format!("use m0::*; {}{modules}//// m998.ply\npub const A: u16 = 7;", main_of("A")), 7);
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
