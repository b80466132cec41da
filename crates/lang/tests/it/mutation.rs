//! Damages the test cases at random. Whatever comes of it must be refused with an error that can be
//! printed, or compile to a sound program.

use fastrand::Rng;
use ply8_lang::Entry;
use ply8_source::{Sources, Style};

use crate::case::{Case, cases, run};

/// Splits into words and single other characters, so that the pieces make up the text.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
        let piece;
        (piece, rest) = rest.split_at(word.max(first.len_utf8()));
        pieces.push(piece);
    }
    pieces
}

/// Expressions and types that the cases seldom have in a given place.
const ODDITIES: [&str; 24] = [
    "0",
    "1",
    "255",
    "256",
    "65535",
    "-1",
    "true",
    "\"\"",
    "[]",
    "[0; 0]",
    "[[1]]",
    "{}",
    "(return)",
    "(break)",
    "(loop {})",
    "{ return 0; }",
    "_",
    "u32",
    "i8",
    "bool",
    "[u8; 0]",
    "[u16; 300]",
    "const",
    "var",
];

fn mutate(text: &str, rng: &mut Rng) -> String {
    let original = pieces(text);
    let mut pieces = original.clone();
    let class =
        |piece: &str| piece.chars().next().map(|c| (c.is_alphabetic(), c.is_uppercase(), c.is_numeric()));
    let words: Vec<usize> = (0..original.len()).filter(|&at| !original[at].trim().is_empty()).collect();
    for _ in 0..rng.usize(1..=2) {
        let at = words[rng.usize(..words.len())];
        pieces[at] = match rng.u8(..8) {
            0 => "",
            1 => original[rng.usize(..original.len())],
            2 | 3 => ODDITIES[rng.usize(..ODDITIES.len())],
            // A near piece of the same class is the likeliest to get past the parser and the checker.
            _ => {
                let near = &original[at.saturating_sub(60)..original.len().min(at + 60)];
                let alike: Vec<_> = near.iter().filter(|piece| class(piece) == class(original[at])).collect();
                alike[rng.usize(..alike.len())]
            }
        };
    }
    pieces.concat()
}

/// Tells whether it compiled.
fn survives(case: &Case) -> bool {
    let sources = &mut Sources::new();
    let compiled = match case.compile(sources, case.entry()) {
        Ok(compiled) => compiled,
        Err(errors) => {
            assert!(sources.render(&errors, Style::Plain).starts_with("error"));
            return false;
        }
    };
    for test in &compiled.tests {
        match case.compile(sources, Entry::Tests(&[&test.name])) {
            Ok(test) => drop(run(&test.program, 0, 10_000)),
            Err(errors) => assert!(!errors.is_empty()),
        }
    }
    true
}

/// `PLY8_MUTATIONS` sets how many to try, for a longer search.
#[test]
fn damaged_sources_never_crash_the_front_end() {
    let count = std::env::var("PLY8_MUTATIONS").map_or(800, |count| count.parse().unwrap());
    let originals: Vec<_> = cases("run").into_iter().chain(cases("errors")).collect();
    let mut compiled = 0;
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(mutate(&originals[rng.usize(..originals.len())].text, rng));
        let outcome = std::panic::catch_unwind(|| survives(&case));
        compiled += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{}", case.text)));
    }
    assert!(compiled > count / 50, "only {compiled} got past the checker");
}
