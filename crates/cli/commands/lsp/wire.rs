//! The protocol's forms of paths, positions and kinds.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ply8_ide::{Lines, Position};
use ply8_lang::SymbolKind;
use serde_json::{Value, json};

use crate::project;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

/// A document that is no file, such as a new one, lies in a folder that does not exist.
pub fn path_of(uri: &str) -> PathBuf {
    let Some(path) = uri.strip_prefix("file://") else {
        return project::absolute(
            &Path::new("/unsaved/with/no/folder").join(uri.replace(['/', '\\', ':'], "_")),
        );
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    project::absolute(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

pub fn uri_of(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

pub fn offset(lines: &Lines, position: &Value) -> Option<usize> {
    let number = |name| u32::try_from(position.get(name)?.as_u64()?).ok();
    Some(lines.offset(Position { line: number("line")?, column: number("character")? }))
}

pub fn range(lines: &Lines, range: Range<usize>) -> Value {
    let [start, end] = [range.start, range.end].map(|offset| {
        let Position { line, column } = lines.position(offset);
        json!({"line": line, "character": column})
    });
    json!({"start": start, "end": end})
}

pub fn symbol_kind(kind: SymbolKind) -> u8 {
    match kind {
        SymbolKind::Module => 2,
        SymbolKind::Field => 8,
        SymbolKind::Enum => 10,
        SymbolKind::Function => 12,
        SymbolKind::Variable | SymbolKind::Local => 13,
        SymbolKind::Constant => 14,
        SymbolKind::Variant => 22,
        SymbolKind::Struct => 23,
        SymbolKind::Alias => 26,
    }
}

/// `None` is a keyword.
pub fn completion_kind(kind: Option<SymbolKind>) -> u8 {
    match kind {
        Some(SymbolKind::Function) => 3,
        Some(SymbolKind::Field) => 5,
        Some(SymbolKind::Variable | SymbolKind::Local) => 6,
        Some(SymbolKind::Module) => 9,
        Some(SymbolKind::Enum) => 13,
        None => 14,
        Some(SymbolKind::Variant) => 20,
        Some(SymbolKind::Constant) => 21,
        Some(SymbolKind::Struct | SymbolKind::Alias) => 22,
    }
}

/// Markdown that shows this text. What stands between backquotes is code, and nothing else is markup.
pub fn markdown(text: &str) -> String {
    let escaped = |plain: &str| {
        plain
            .chars()
            .flat_map(|c| "\\`*_[]<>#&~|!".contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    let line = |line: &str| {
        let parts: Vec<&str> = line.split('`').collect();
        if parts.len().is_multiple_of(2) || line.contains("``") {
            return escaped(line);
        }
        let part = |(number, part): (usize, &&str)| {
            if number % 2 == 1 { format!("`{part}`") } else { escaped(part) }
        };
        parts.iter().enumerate().map(part).collect::<String>()
    };
    text.lines().map(line).collect::<Vec<String>>().join("\n")
}
