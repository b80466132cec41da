//! Arrays of short values. Their rows mean something, as the ranks of a board do, so they are kept.

use std::ops::Range;

use ply8_lang::syntax::{Kind, Node};
use ply8_source::is_line_end;

use crate::tokens;

/// In characters, without spaces.
const LONGEST_VALUE: usize = 32;

pub fn is_table(array: &Node) -> bool {
    let is_short = |value: Node| {
        let mut room = Some(LONGEST_VALUE);
        let mut own = tokens(&value).filter(|token| !token.kind().is_trivia() && token.text() != ",");
        own.all(|token| {
            room = room.and_then(|room| room.checked_sub(token.text().len()));
            room.is_some()
                && token.text() != "{"
                && token.parent().is_some_and(|parent| parent.kind() != Kind::Array)
        })
    };
    array.children().all(is_short)
}

/// If the author has lined up the values' starts or ends in columns: the spaces before each value that do it.
pub fn padding(array: &Node, text: &str) -> Option<Vec<usize>> {
    let mut rows: Vec<Vec<Range<usize>>> = Vec::new();
    let (mut line_start, mut last_end) = (0, usize::from(array.text_range().start()));
    for value in array.children() {
        let Range::<usize> { start, end } = value.text_range().into();
        let is_plain = |gap: &str| {
            gap.strip_prefix(',').is_some_and(|gap| !gap.is_empty() && gap.bytes().all(|c| c == b' '))
        };
        match text[last_end..start].rfind(is_line_end) {
            Some(line_end) => {
                line_start = last_end + line_end + 1;
                text[line_start..start].trim().is_empty().then(|| rows.push(Vec::new()))?;
            }
            None => is_plain(&text[last_end..start]).then_some(())?,
        }
        // Laying out any other value might change its width.
        let is_word =
            matches!(value.kind(), Kind::Literal | Kind::Path | Kind::Prefix) && tokens(&value).count() <= 3;
        (is_word && tokens(&value).all(|token| !token.kind().is_trivia())).then_some(())?;
        rows.last_mut()?.push(start - line_start..end - line_start);
        last_end = end;
    }
    let agree = |edge: fn(&Range<usize>) -> usize| {
        rows.iter().all(|row| row.iter().zip(&rows[0]).all(|(cell, top)| edge(cell) == edge(top)))
    };
    if rows.len() < 2 || rows[0].len() < 2 || !(agree(|cell| cell.end) || agree(|cell| cell.start)) {
        return None;
    }
    let margin = rows.iter().map(|row| row[0].start).min()?;
    let spaces = |row: &Vec<Range<usize>>| {
        let between = row.windows(2).map(|pair| pair[1].start - pair[0].end - ",".len());
        Vec::from_iter(std::iter::once(row[0].start - margin).chain(between))
    };
    Some(rows.iter().flat_map(spaces).collect())
}
