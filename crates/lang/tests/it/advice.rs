//! What a programmer of Rust or C would type is answered with what to write.

use ply8_lang::Entry;
use ply8_source::{Sources, Style};

use crate::case::Case;

const STATEMENTS: [(&str, &str); 50] = [
    ("asm { sei }", "extern fn"),
    ("asm { sei };", "extern fn"),
    ("asm { lda 1 }", "extern fn"),
    ("asm!(\"sei\");", "extern fn"),
    ("__asm__(\"sei\");", "extern fn"),
    ("unsafe { x = 1; }", "leave `unsafe` out"),
    ("if let 3 = input { x = 1; }", "use `match`"),
    ("while let 3 = input {}", "use `match`"),
    ("let y: Option<u8> = 1;", "set one value aside"),
    ("let y = Some(1);", "set one value aside"),
    ("let y: Vec<u8> = 1;", "no heap"),
    ("let y = f::<u8>(1);", "no generics"),
    ("let (p, q) = (1, 2);", "use a struct"),
    ("let y = (1, 2);", "use a struct"),
    ("let y = x.0;", "use a struct"),
    ("let y = 1.5;", "no fractions"),
    ("let y = |v| v + 1;", "no closures"),
    ("let mut y = 1;", "with `var`"),
    ("let y = u16::from(x);", "with `as`"),
    ("let y = std::cmp::min(x, 1);", "need no `use`"),
    ("let y = x as usize;", "`u16`"),
    ("let y = x.checked_add(1);", "`.clamp(low, high)`"),
    ("let y = x.pow(2);", "1 << n"),
    ("let y = x.double();", "`double(value)`"),
    ("let y = x.abs();", "a.max(b) - a.min(b)"),
    ("for v in a.iter() {}", "for element in array"),
    ("let y = x.step_by(2);", "head of a `for`"),
    ("let y = size_of::<u8>();", "size_of(Type)"),
    ("let y = sizeof(x);", "size_of(Type)"),
    ("let y = [main, main];", "`match` on it"),
    ("let y: fn(u8) = main;", "`match` on it"),
    ("a[x]();", "`match` on it"),
    ("disable_interrupts();", "interrupts::disable()"),
    ("println!(\"x\");", "sys::print"),
    ("assert_eq!(x, 1);", "assert(condition)"),
    ("int y = 3;", "var name: u8"),
    ("u8 y = 3;", "var name: u8"),
    ("var y[3];", "[u8; 8]"),
    ("var y: [u8; 2] = {1, 2};", "[1, 2, 3]"),
    ("x = x > 1 ? 2 : 3;", "if condition { a } else { b }"),
    ("x = ~x;", "`!` inverts"),
    ("x = (u8) input;", "value as u8"),
    ("x = INT16_MAX;", "i16::MAX"),
    ("++x;", "+= 1"),
    ("p->a = 1;", "with `.`"),
    ("for (i = 0; i < 3; i += 1) {}", "for i in 0..n"),
    ("if (x == 1) x = 2;", "needs braces"),
    ("switch (x) { }", "match value"),
    ("do { x += 1; } while x < 3;", "loop {"),
    ("if x == 1 and x == 2 {}", "`&&`"),
];

const ITEMS: [(&str, &str); 22] = [
    ("fn f<T>(a: T) {}", "no generics"),
    ("struct S<T> { a: T }", "no generics"),
    ("struct S(u8);", "fields have names"),
    ("struct S { a: u8 };", "no `;`"),
    ("enum E { A(u8) }", "holds no data"),
    ("const STEPS: [fn(); 1] = [main];", "`match` on it"),
    ("struct S { a: u8 } fn f() { S::new(); }", "no methods"),
    ("impl S {}", "no methods"),
    ("fn f(&self) {}", "no methods"),
    ("pub(crate) fn f() {}", "`pub` alone"),
    ("#[derive(Clone)] struct S { a: u8 }", "leave it out"),
    ("#[derive(Clone, Copy)] struct S { a: u8 }", "leave it out"),
    ("#[repr(u8)] enum E { A }", "enum Name: u8"),
    ("static mut N: u8 = 0;", "with `var`"),
    ("use std::cmp::min;", "need no `use`"),
    ("#include <stdio.h>", "use name;"),
    ("#define N 3", "const NAME"),
    ("void f(void) {}", "fn name()"),
    ("uint8_t board[64];", "var name: u8"),
    ("fn f(u8 a) {}", "fn name(a: u8)"),
    ("const NAMES = [\"a\", \"bc\"];", "NAMES: [str; _]"),
    ("const STEPS = [1, 2];", "STEPS: [u8; _]"),
];

#[test]
fn the_first_error_says_what_to_write() {
    let in_main =
        |text| format!("fn main(input: u8) -> u16 {{\nvar x = input;\nvar a: [u8; 3];\n{text}\n0\n}}");
    let statements = STATEMENTS.map(|(text, advice)| (in_main(text), advice));
    let items = ITEMS.map(|(text, advice)| (format!("{text}\nfn main() {{}}"), advice));
    let unadvised = |(text, advice): (String, &str)| {
        let sources = &mut Sources::new();
        let errors = Case::new(text).compile(sources, Entry::Main).expect_err("it is faulty");
        let shown = sources.render(&errors[..1], Style::Plain);
        (!shown.contains(advice)).then(|| format!("no `{advice}` in:\n{shown}"))
    };
    let problems: Vec<_> = statements.into_iter().chain(items).filter_map(unadvised).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
