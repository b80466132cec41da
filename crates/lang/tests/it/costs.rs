//! A short form lowers to the operations of the long one.

use ply8_lang::Entry;
use ply8_source::Sources;

use crate::case::Case;

const ITEMS: &str = "struct Node { a: u8, b: u8 } var node: [Node; 9]; var ply: u8; var other: u8;
fn harmless() { other += 1; }
fn deeper(by: u8) { ply += by; }";

fn lowered(body: &str) -> String {
    let case = Case::new(format!("{ITEMS}\nfn main(input: u8) -> u16 {{ {body} 0 }}"));
    case.compile(&mut Sources::new(), Entry::Main).unwrap().program.to_string()
}

#[test]
fn short_forms_cost_nothing() {
    for (short, long) in [
        (
            "let n = &mut node[ply + 1]; n.a = input; harmless(); deeper(n.b); deeper(1);",
            "node[ply + 1].a = input; harmless(); deeper(node[ply + 1].b); deeper(1);",
        ),
        ("let n = &mut node[ply]; deeper(1); n.a = 1;", "let kept = ply; deeper(1); node[kept].a = 1;"),
        (
            "for i in (input..9).step_by(2) { node[i].a = 1; }",
            "var i = input; while i < 9 { node[i].a = 1; i += 2; }",
        ),
        (
            "other = input.saturating_sub(ply);",
            "let b = ply; other = if input >= b { input - b } else { 0 };",
        ),
        ("other = size_of(node);", "other = 18;"),
    ] {
        // A `for` has a block of its own for `continue`, which the optimiser joins to the last.
        let operations = |body| {
            let is_operation = |line: &&str| line.starts_with(' ') && !line.trim().starts_with("jump");
            lowered(body).lines().filter(is_operation).collect::<String>().replace(char::is_numeric, "")
        };
        assert_eq!(operations(short), operations(long), "{short}");
    }
}
