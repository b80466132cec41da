use fastrand::Rng;
use ply8_lang::syntax::{Kind, parse};
use ply8_lang::{Entry, File, Request, compile};
use ply8_source::{FileId, Sources};

use crate::programs::sources_in;

const MESSY: &str = include_str!("../layout/messy.ply");
const TIDY: &str = include_str!("../layout/tidy.ply");

#[track_caller]
fn format(text: &str) -> String {
    ply8_ide::format(FileId(0), text).unwrap_or_else(|errors| panic!("{}:\n{text}", errors[0].message))
}

fn tokens(text: &str) -> Vec<(Kind, String)> {
    let tree = parse(FileId(0), text).0;
    assert_eq!(tree.to_string(), text, "the tree is lossless");
    let tokens = tree.descendants_with_tokens().filter_map(|element| element.into_token());
    tokens.map(|token| (token.kind(), token.text().to_owned())).collect()
}

/// Each node and token in its place in the tree, without trivia and commas.
fn shape(text: &str) -> Vec<(usize, Kind, String)> {
    let elements = parse(FileId(0), text).0.descendants_with_tokens().filter(|it| !it.kind().is_trivia());
    let word = |it: &ply8_lang::syntax::Element| it.as_token().map_or(String::new(), ToString::to_string);
    elements.map(|it| (it.ancestors().count(), it.kind(), word(&it))).filter(|it| it.2 != ",").collect()
}

fn comments(text: &str) -> Vec<String> {
    tokens(text)
        .into_iter()
        .filter(|token| token.0 == Kind::Comment)
        .map(|token| token.1.trim_end().into())
        .collect()
}

/// In SSA form, with every test, if it compiles on its own.
fn meaning(text: &str) -> Option<String> {
    let file = File { name: "case.ply".into(), bytes: text.into() };
    let lower = |entry| compile(&mut Sources::new(), &Request { entry, ..Request::new(&file) }).ok();
    let tests = lower(Entry::None)?.tests;
    let names: Vec<&str> = tests.iter().map(|test| test.name.as_str()).collect();
    let programs = [lower(Entry::Main), lower(Entry::Tests(&names))];
    Some(programs.iter().flatten().map(|compiled| compiled.program.to_string()).collect())
}

/// Puts white space and comments between tokens at random.
fn disturbed(text: &str, rng: &mut Rng) -> String {
    let one_in = [3, 20, 100][rng.usize(..3)];
    let mut result = String::new();
    for (number, (_, token)) in tokens(text).into_iter().enumerate() {
        result += &token;
        if !token.starts_with("//") && rng.u32(..one_in) == 0 {
            let word = format!("{number}{}", "-".repeat(rng.usize(..4) * 12));
            result += &match rng.u8(..9) {
                0 => "   ".to_owned(),
                1 => "\n".to_owned(),
                2 => "\n\n\n\t".to_owned(),
                3 => format!(" /* {word} */"),
                4 => format!(" // {word}  \n"),
                5 => format!("\n// {word}\n"),
                6 => format!("\n\n/* {word} */ "),
                7 => format!(" /* {word}\n /* more */ */ "),
                _ => format!(" /* {word} */ // {word}\n\n"),
            };
        }
    }
    result
}

#[test]
fn this_is_the_layout() {
    let [messy, tidy] = [MESSY, TIDY].map(|text| text.replace('\r', ""));
    assert!(format(&messy) == tidy, "{}", format(&messy));
    assert!(format(&tidy) == tidy, "{}", format(&tidy));
    assert_eq!(format(&messy.replace('\n', "\r\n")), tidy.replace('\n', "\r\n"));
    assert_eq!(format(" \n\n"), "");
    assert_eq!(format("var a:u8;\n\x1a junk"), "var a: u8;\n\x1a junk");
}

/// `PLY8_MUTATIONS` sets how many to try, for a longer search.
#[test]
fn formatting_is_idempotent_keeps_comments_and_keeps_the_program() {
    let count = std::env::var("PLY8_MUTATIONS").map_or(300, |count| count.parse().unwrap());
    let mut originals =
        sources_in(&["crates/lang/tests/run", "crates/ide/tests", "examples", "engine-src/common"]);
    originals.retain(|text| parse(FileId(0), text).1.is_empty());
    let mut compared = 0;
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let text = disturbed(&originals[seed as usize % originals.len()], rng);
        let once = format(&text);
        assert!(shape(&once) == shape(&text), "seed {seed}:\n{text}");
        assert_eq!(comments(&once), comments(&text), "seed {seed}");
        let twice = format(&once);
        let differs = once.lines().zip(twice.lines()).position(|(one, other)| one != other).unwrap_or(0);
        let near =
            |text: &str| text.lines().skip(differs.saturating_sub(3)).take(8).collect::<Vec<_>>().join("\n");
        assert!(once == twice, "seed {seed}:\n{}\nbecomes\n{}", near(&once), near(&twice));
        if seed < 100
            && let Some(before) = meaning(&text)
        {
            assert!(meaning(&once) == Some(before), "seed {seed}:\n{text}");
            compared += 1;
        }
    }
    assert!(compared >= 20, "only {compared} compiled");
}

#[test]
fn the_authors_line_breaks_in_code_do_not_count() {
    let text = "fn f(a: u8, b: &[u8]) -> u8 { let c = a + b[0] * 2; if c > 1 { return g(c, a); } match c { 0 => 1, _ => 2 } }";
    let one_token_a_line: String = tokens(text).iter().map(|token| token.1.replace(' ', "\n\t")).collect();
    assert_eq!(format(&one_token_a_line), format(text));
}

#[test]
fn a_syntax_error_is_refused_and_its_tree_is_still_lossless() {
    let faulty = sources_in(&["crates/lang/tests/errors"])
        .into_iter()
        .find(|text| text.contains("never closed"))
        .unwrap();
    assert!(ply8_ide::format(FileId(0), &faulty).is_err());
    assert!(tokens(&faulty).len() > 200);
}

#[test]
fn the_deepest_nesting_is_formatted_on_a_small_stack() {
    let nest = |open: &str, close: &str| format!("const A: u8 = {}1{};", open.repeat(990), close.repeat(990));
    let work = move || {
        for text in [
            nest("(", ")"),
            nest("[", "]"),
            nest("f(", ")"),
            nest("", " + 1"),
            nest("", ".a"),
            nest("& ", ""),
        ] {
            assert!(format(&text).len() >= text.len() - 1);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}
