use ply8_chess::book::Book;

use crate::game;

/// Each entry, with `>` if it has a continuation and `,` if it has an alternative.
fn written(lines: &[(&str, usize)], moves: usize) -> String {
    let mut book = Book::default();
    for &(line, times) in lines {
        std::iter::repeat_n(&game(line), times).for_each(|game| book.add(game));
    }
    let entries = book.entries(moves).into_iter().map(|entry| {
        let marks = (">".repeat(entry.has_continuation.into()), ",".repeat(entry.has_alternative.into()));
        format!("{}{}{}", entry.played, marks.0, marks.1)
    });
    entries.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_small_book_is_cut_from_its_long_and_late_lines() {
    let lines = [("e4 e5 Nf3", 1), ("d4 d5", 9), ("e4 c5", 1)];
    assert_eq!(written(&lines, 9), "d2d4>, d7d5 e2e4> c7c5, e7e5> g1f3");
    assert_eq!(written(&lines, 3), "d2d4, e2e4> e7e5");
    assert_eq!(written(&lines, 0), "");
}

#[test]
fn rare_moves_of_a_large_collection_come_last() {
    let lines = [("h4 h5", 1), ("e4 e5 Nf3", 5000), ("a4", 2)];
    assert_eq!(written(&lines, 3), "e2e4> e7e5> g1f3");
    assert_eq!(written(&lines, 4), "e2e4>, e7e5> g1f3 a2a4");
}
