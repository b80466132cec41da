//! Extended Position Description: a position on each line, and what is claimed about it.

use ply8_source::{Diagnostic, FileId, Span};

use crate::{Move, Position};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub position: Position,
    pub id: Option<String>,
    /// `D1`, `D2` ...: depths and their counts.
    pub perft: Vec<(u32, u64)>,
    /// `bm`
    pub best_moves: Vec<Move>,
    /// `dm`
    pub mate_in: Option<u32>,
    pub span: Span,
}

/// Reads every record of a file whose text `ply8_source` has decoded. A plain FEN is a record too.
pub fn read(text: &str, file: FileId) -> Result<Vec<Record>, Vec<Diagnostic>> {
    let (mut records, mut errors) = (Vec::new(), Vec::new());
    let mut start = 0;
    for line in ply8_source::with_line_feeds(text).split('\n') {
        let span = Span::new(file, start..start + line.len());
        start += line.len() + 1;
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if line.is_empty() || line.starts_with(['#', ';', '%']) || line.starts_with("//") {
            continue;
        }
        match record(line, span) {
            Ok(record) => records.push(record),
            Err(cause) if errors.len() < 20 => errors.push(Diagnostic::error(cause).at(span)),
            Err(_) => break,
        }
    }
    if errors.is_empty() { Ok(records) } else { Err(errors) }
}

fn record(line: &str, span: Span) -> Result<Record, String> {
    let line = line.replace(['“', '”'], "\"");
    let mut operations = operations(&line)?;
    // The position runs up to the first opcode; its two counters may be there or not.
    let first = &mut operations[0];
    let counters = first.iter().skip(4).take(2).take_while(|word| word.parse::<i64>().is_ok()).count();
    let fen: Vec<_> = first.drain(..first.len().min(4 + counters)).collect();
    let position = Position::from_fen(&fen.join(" "))?;

    let mut record =
        Record { position, id: None, perft: Vec::new(), best_moves: Vec::new(), mate_in: None, span };
    for operation in &operations {
        let Some((&opcode, operands)) = operation.split_first() else { continue };
        let number = || match operands {
            [number] => {
                number.parse::<u64>().map_err(|_| format!("`{opcode}` takes a number, not `{number}`"))
            }
            _ => Err(format!("`{opcode}` takes one number, and then a `;`")),
        };
        match opcode.to_ascii_lowercase().as_str() {
            "id" => record.id = Some(operands.join(" ")),
            "hmvc" => record.position.halfmove_clock = number()?.try_into().unwrap_or(u32::MAX),
            "dm" => match number()? {
                moves @ 1..=1000 => record.mate_in = Some(moves as u32),
                moves => return Err(format!("`dm` is 1 to 1000 moves, not {moves}")),
            },
            "bm" => {
                for text in operands.iter().map(|text| text.trim_end_matches(',')) {
                    let best = record.position.parse_move(text);
                    record.best_moves.push(best.map_err(|cause| format!("the best move `{text}` {cause}"))?);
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
