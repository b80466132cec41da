//! ld65's configuration files, which put named segments in memory areas and those in files.
//!
//! Areas may share addresses, as banks do, so such a program is a set of files and not one address space.

mod arrange;
mod expression;
mod parse;
mod tokens;
mod write;

use std::ops::Range;

pub use self::arrange::{Arrangement, Part};
use self::expression::Expression;
pub use self::write::{Configured, FILL_SYMBOL, OutputFile, link_by_config};

#[derive(Clone, Debug, Default)]
pub struct Config {
    areas: Vec<Area>,
    segments: Vec<SegmentRule>,
    symbols: Vec<SymbolRule>,
    /// The symbols that its expressions use.
    operands: Vec<String>,
}

impl Config {
    /// Whether it asks for a symbol to be exported, and computes nothing from it.
    fn imports_only(&self, name: &str) -> bool {
        self.symbols.iter().any(|symbol| symbol.value.is_none() && symbol.name.text == name)
            && !self.operands.iter().any(|operand| operand == name)
    }
}

/// A fault of a configuration, or of a program under it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ConfigError {
    pub message: String,
    /// The bytes of the configuration's text that it concerns.
    pub place: Option<Range<usize>>,
}

type Result<T> = std::result::Result<T, ConfigError>;

/// A name, with its place in the text.
#[derive(Clone, Debug)]
struct Name {
    text: String,
    place: Range<usize>,
}

impl Name {
    fn error(&self, message: String) -> ConfigError {
        ConfigError { message, place: Some(self.place.clone()) }
    }
}

#[derive(Clone, Debug)]
struct Area {
    name: Name,
    start: Expression,
    size: Expression,
    /// `%O` stands for the output's name. Empty if the area is not written.
    file: String,
    is_filled: bool,
    fill: Option<Expression>,
    bank: Option<Expression>,
    defines: bool,
}

#[derive(Clone, Debug)]
struct SegmentRule {
    name: Name,
    /// Indices of the areas that it is stored in and runs in.
    load: usize,
    run: usize,
    /// Whether it only takes up room.
    is_blank: bool,
    position: Option<Position>,
    load_alignment: Option<Expression>,
    fill: Option<Expression>,
    defines: bool,
}

/// Where a segment begins, if not at the next free address.
#[derive(Clone, Debug)]
enum Position {
    Aligned(Expression),
    Offset(Expression),
    Start(Expression),
}

#[derive(Clone, Debug)]
struct SymbolRule {
    name: Name,
    /// `None` for an import.
    value: Option<Expression>,
    /// Whether the program's own symbol of this name comes first.
    is_weak: bool,
}
