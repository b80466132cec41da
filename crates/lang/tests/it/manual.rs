//! Every example in the language reference compiles, and its tests pass.

use ply8_lang::Entry;
use ply8_source::{Sources, Style};

use crate::case::{Case, run};

#[test]
fn the_examples_compile() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/language.md")).unwrap();
    let examples: Vec<_> =
        manual.split("```ply").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(examples.len() >= 10);
    for example in examples {
        let text = match example.contains("// engine.interface.ply") {
            true => {
                format!("//= bind engine=mine.ply\nuse engine;\n//// engine.interface.ply{example}{BOUND}")
            }
            false => format!("{example}\n//// book.pgn\n1. e4 e5 *"),
        };
        let (case, sources) = (Case::new(text), &mut Sources::new());
        let mut compile = |entry| {
            case.compile(sources, entry)
                .unwrap_or_else(|errors| panic!("{}", sources.render(&errors, Style::Plain)))
        };
        let tests = compile(Entry::None).tests;
        for test in &tests {
            assert_eq!(
                run(&case.compile(sources, Entry::Tests(&[&test.name])).unwrap().program, 0, 1000),
                Ok(0)
            );
        }
    }
}

const BOUND: &str = r#"
//// chess.ply
pub struct Move { from: u8, to: u8 }
//// mine.ply
use chess::Move;
pub const NAME: str = "mine";
pub var best: Move;
pub type Position = [u8; 64];
pub fn think(level: u8) -> bool { level > 0 }
"#;
