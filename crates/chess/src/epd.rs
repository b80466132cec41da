//! Extended Position Description: a position on each line, and what is claimed about it.

use ply8_source::{Diagnostic, FileId, Span, is_line_end, without_padding};

use crate::parsed::is_blank;
use crate::{Move, Parsed, Position};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub position: Position,
    pub id: Option<String>,
    /// `D1`, `D2` ...: depths and their counts.
    pub perft: Vec<(u32, u64)>,
    /// `bm`
    pub best_moves: Vec<Move>,
    /// `dm`, or `bm #N`
    pub mate_in: Option<u32>,
    pub span: Span,
}

/// The records of a file, one for each line that is no comment. A plain FEN is a record too.
pub fn records(text: &str, file: FileId) -> impl Iterator<Item = Parsed<Record>> {
    let (mut end, mut number) = (0, 0);
    without_padding(text).split_inclusive(is_line_end).filter_map(move |line| {
        let start = end;
        end += line.len();
        number += usize::from(!(line == "\n" && text[..start].ends_with('\r')));
        let span = Span::new(file, start..start + line.trim_end_matches(is_blank).len());
        let line = line.trim_matches(is_blank);
        if line.is_empty() || line.starts_with(['#', ';', '%']) || line.starts_with("//") {
            return None;
        }
        Some(match record(line, span) {
            Ok(record) => Parsed::Whole(record),
            Err(problem) => {
                let message = format!("line {number}: {}", problem.message);
                Parsed::Unusable(Diagnostic { message, ..problem }.at(span))
            }
        })
    })
}

/// Reads a file in which every record must be sound.
pub fn read(text: &str, file: FileId) -> Result<Vec<Record>, Diagnostic> {
    records(text, file).map(Parsed::whole).collect()
}

fn record(line: &str, span: Span) -> Result<Record, Diagnostic> {
    let line = line.replace(['“', '”'], "\"").replace(is_blank, " ");
    let mut operations = operations(&line).map_err(Diagnostic::warning)?;
    // The position runs up to the first opcode; its two counters may be there or not.
    let first = &mut operations[0];
    let counters = first.iter().skip(4).take(2).take_while(|word| word.parse::<i64>().is_ok()).count();
    let fen: Vec<_> = first.drain(..first.len().min(4 + counters)).collect();
    let position = Position::from_fen(&fen.join(" ")).map_err(Diagnostic::warning)?;

    let mut record =
        Record { position, id: None, perft: Vec::new(), best_moves: Vec::new(), mate_in: None, span };
    for operation in &operations {
        let Some((&opcode, operands)) = operation.split_first() else { continue };
        let number = || {
            let number = match operands {
                [number] => {
                    number.parse().map_err(|_| format!("`{opcode}` takes a number, not `{number:.40}`"))
                }
                _ => Err(format!("`{opcode}` takes one number, and then a `;`")),
            };
            number.map_err(Diagnostic::warning)
        };
        match opcode.to_ascii_lowercase().as_str() {
            "id" => record.id = Some(operands.join(" ")),
            "hmvc" => record.position.halfmove_clock = u32::try_from(number()?).unwrap_or(u32::MAX),
            "dm" => record.mate_in = Some(mate_in(&operands.join(" "))?),
            "bm" => {
                for text in operands.iter().map(|text| text.trim_end_matches(',')) {
                    match text.starts_with('#') {
                        true => record.mate_in = Some(mate_in(text)?),
                        false => record.best_moves.push(best_move(&record.position, text)?),
                    }
                }
            }
            other => {
                if let Some(depth) = other.strip_prefix('d').and_then(|depth| depth.parse().ok()) {
                    record.perft.push((depth, number()?));
                }
            }
        }
    }
    Ok(record)
}

fn mate_in(text: &str) -> Result<u32, Diagnostic> {
    match text.trim_start_matches('#').parse::<i32>() {
        Ok(moves @ 1..=1000) => Ok(moves.unsigned_abs()),
        Ok(..=-1) => Err(Diagnostic::warning(format!("`{text}` says that the side to move is mated"))),
        _ => Err(Diagnostic::warning(format!("a mate takes 1 to 1000 moves, not `{text:.40}`"))),
    }
}

fn best_move(position: &Position, text: &str) -> Result<Move, Diagnostic> {
    position.parse_move(text).map_err(|cause| cause.diagnostic(format_args!("the best move `{text:.40}`")))
}

/// The words between the semicolons. Quotes make one word.
fn operations(line: &str) -> Result<Vec<Vec<&str>>, String> {
    let (mut done, mut words) = (Vec::new(), Vec::new());
    let mut rest = line;
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(';') {
            done.push(std::mem::take(&mut words));
            rest = after;
        } else {
            let (word, after) = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').ok_or("a quote is never closed")?,
                None => {
                    rest.split_at(rest.find(|c: char| c == ';' || c.is_whitespace()).unwrap_or(rest.len()))
                }
            };
            words.push(word);
            rest = after;
        }
        rest = rest.trim_start();
    }
    done.push(words);
    Ok(done)
}
