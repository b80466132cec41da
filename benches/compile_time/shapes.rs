//! Programs that grow in one direction each. All of the code depends on the input and reaches the result.

pub struct Shape {
    pub name: &'static str,
    /// The smaller size. Ten times as much still fits each bare CPU.
    pub size: usize,
    pub source: fn(usize) -> String,
}

pub const SHAPES: [Shape; 12] = [
    Shape { name: "branches", size: 200, source: branches },
    Shape { name: "straight", size: 200, source: straight },
    Shape { name: "arms", size: 25, source: arms },
    Shape { name: "else-ifs", size: 25, source: else_ifs },
    Shape { name: "returns", size: 50, source: returns },
    Shape { name: "functions", size: 50, source: functions },
    Shape { name: "inlined", size: 50, source: inlined },
    Shape { name: "call-chain", size: 50, source: call_chain },
    Shape { name: "globals", size: 50, source: globals },
    Shape { name: "locals", size: 50, source: locals },
    Shape { name: "loops", size: 50, source: loops },
    Shape { name: "nesting", size: 10, source: nesting },
];

/// A byte from 1 to 254 that follows no short pattern.
fn byte(number: usize, salt: u32) -> u32 {
    let mixed = (number as u32 * 4 + salt + 1).wrapping_mul(0x9E37_79B9);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B) >> 16) % 254 + 1
}

fn each(count: usize, line: impl Fn(usize, u32, u32) -> String) -> String {
    (0..count).map(|n| line(n, byte(n, 0), byte(n, 1)) + "\n").collect()
}

fn program(items: &str, body: &str) -> String {
    format!(
        "var t: [u8; 256];\n{items}fn main(input: u8) -> u16 {{\nvar x = input;\nt[input] = input;\n{body}\
         (x ^ t[x]) as u16\n}}\n"
    )
}

fn branches(count: usize) -> String {
    program("", &each(count, |_, a, b| format!("if t[{a}] < x {{ x += {b}; }}")))
}

fn straight(count: usize) -> String {
    program("", &each(count, |_, a, b| format!("x = (x ^ {a}) + t[x]; t[{b}] = x;")))
}

fn arms(count: usize) -> String {
    let arms = each(count, |n, a, b| format!("{n} => {{ t[{a}] = {b}; t[input] += {a}; }}"));
    program("", &format!("match input {{\n{arms}_ => {{}}\n}}\n"))
}

fn else_ifs(count: usize) -> String {
    program(
        "",
        &(each(count, |n, a, b| format!("if input == {n} {{ t[{a}] = {b}; x += {b}; }} else")) + "{}\n"),
    )
}

fn returns(count: usize) -> String {
    program("", &each(count, |n, a, b| format!("x += t[{a}]; if x == {b} {{ return {n}; }}")))
}

fn small_functions(count: usize, attribute: &str) -> String {
    let function = |n, a, b| {
        format!("{attribute}fn f{n}(v: u8) -> u8 {{ if v > {a} {{ t[{b}] = v; }} (v ^ {b}) + t[v] }}")
    };
    program(&each(count, function), &each(count, |n, _, _| format!("x = f{n}(x);")))
}

fn functions(count: usize) -> String {
    small_functions(count, "#[inline(never)] ")
}

fn inlined(count: usize) -> String {
    small_functions(count, "")
}

fn call_chain(count: usize) -> String {
    let links =
        each(count, |n, a, b| format!("fn f{n}(v: u8) -> u8 {{ t[{a}] = v; f{}(v + t[v]) ^ {b} }}", n + 1));
    program(&format!("{links}fn f{count}(v: u8) -> u8 {{ v }}\n"), "x = f0(x);\n")
}

fn globals(count: usize) -> String {
    let updates = each(count, |n, a, _| format!("g{n} += x; if g{n} > {a} {{ x ^= g{}; }}", n * 7 % count));
    program(
        &each(count, |n, _, b| format!("var g{n}: u8 = {b};")),
        &format!("for _ in 0..input {{\n{updates}}}\n"),
    )
}

fn locals(count: usize) -> String {
    program(
        "",
        &each(count, |n, a, b| format!("var v{n} = t[x]; if v{n} > {a} {{ v{n} ^= {b}; }} x += v{n};")),
    )
}

fn loops(count: usize) -> String {
    let one = |n: usize, a: u32, b| match n % 2 {
        0 => format!("for i in 0..{} {{ x += t[i] ^ {b}; }}", a % 50 + 3),
        _ => format!("while x > {a} {{ x >>= 1; t[x] = {b}; }}"),
    };
    program("", &each(count, one))
}

fn nesting(count: usize) -> String {
    let opening = each(count, |_, a, b| format!("if t[x] < {a} {{ x += {b};"));
    program("", &(opening + &each(count, |_, a, _| format!("t[{a}] = x; }}"))))
}
