//! Every operator on every CPU and at every `--opt`: on all pairs of bytes, and on the edges of the wider types.

use ply8_fuzz::{Subject, Verdict, compare};
use rayon::prelude::*;

const OPERATORS: [&str; 16] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="];
/// The only ones that treat a signed type otherwise.
const SIGNED_OPERATORS: [&str; 7] = ["/", "%", ">>", "<", "<=", ">", ">="];
const EDGES: [u32; 22] = [
    0,
    1,
    2,
    3,
    7,
    8,
    9,
    10,
    15,
    16,
    0x7F,
    0x80,
    0xFF,
    0x100,
    0x17F,
    0x7FFF,
    0x8000,
    0x8001,
    0xFF00,
    0xFFFE,
    0x8000_0000,
    0xFFFF_FFFF,
];

const CONSTANTS: [u32; 8] = [1, 7, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFF00];

fn operations(types: &[&'static str]) -> Vec<(&'static str, &'static str)> {
    let operators = |ty: &str| if ty.starts_with('i') { &SIGNED_OPERATORS[..] } else { &OPERATORS[..] };
    types.iter().flat_map(|&ty| operators(ty).iter().map(move |&operator| (ty, operator))).collect()
}

fn check(body: &str, items: &str) {
    let source =
        format!("use sys;\n{items}\nfn main(input: u8) -> u16 {{\nvar sum: u16 = 0;\n{body}\nsum\n}}");
    let subjects: Vec<Subject> = Subject::all().filter(|each| each.target != "interp").collect();
    assert_eq!(compare(&source, &[0], &subjects), Verdict::Same, "\n{source}");
}

/// Three is odd, so no single wrong value can vanish from the sum.
fn mix(ty: &str, operator: &str, left: &str, right: &str) -> String {
    let value = format!("({left} {operator} {right})");
    let high = if ty == "u32" { format!(" + ({value} as u32 >> 16) as u16") } else { String::new() };
    format!("sum = (sum << 1) + sum + {value} as u16{high};\n")
}

#[test]
fn all_pairs_of_bytes() {
    operations(&["u8", "i8"]).into_par_iter().for_each(|(ty, operator)| {
        let step = mix(ty, operator, &format!("(a as {ty})"), &format!("((b ^ input) as {ty})"));
        check(&format!("for a in 0..256 {{\nfor b in 0..256 {{\n{step}}}\nsys::put(sum as u8);\n}}"), "");
    });
}

#[test]
fn all_pairs_of_wide_edges() {
    for ty in ["u16", "i16", "u32"] {
        let table = format!("const EDGES: [u32; {}] = {EDGES:?};", EDGES.len());
        let [a, b] = ["a", "b"].map(|name| format!("({name} as {ty})"));
        let steps: String = operations(&[ty]).iter().map(|(_, operator)| mix(ty, operator, &a, &b)).collect();
        let body = format!("for a in EDGES {{\nfor b in EDGES {{\n{steps}sys::put(sum as u8);\n}}\n}}");
        check(&body, &table);
    }
}

/// A constant gets code of its own, on either side. The other operand takes every value of a byte, in
/// each half of a word.
#[test]
fn constants_at_the_edges() {
    operations(&["u8", "i8", "u16", "i16"]).into_par_iter().for_each(|(ty, operator)| {
        let constants = CONSTANTS.iter().filter(|&&edge| ty.ends_with("16") || edge <= 0xFF).map(|edge| format!("({edge}u32 as {ty})"));
        let both_sides = |constant: String| {
            let on_left = (operator == "-" || operator == "<").then(|| mix(ty, operator, &constant, "x"));
            mix(ty, operator, "x", &constant) + &on_left.unwrap_or_default()
        };
        let steps: String = constants.map(both_sides).collect();
        let function = format!("#[inline(never)]\nfn steps(x: {ty}, var sum: u16) -> u16 {{\n{steps}sum\n}}");
        let body = format!(
            "for i: u16 in 0..256 {{\nfor word in [i, i << 8, !i, 0x7F80 + i] {{ sum = steps(word as {ty}, sum); }}\nsys::put(sum as u8);\n}}"
        );
        check(&body, &function);
    });
}
