//! The macro assembler and disassembler of ply8.
//!
//! `syntax` turns text into tokens, by the rules of one of the `dialects` and one of the `cpus`. The `assembler`
//! runs over the lines, pass after pass, until every value that was used ahead of its definition has settled.
//! It has three parts: the `preprocessor` decides which lines there are, the `evaluator` gives names and
//! expressions their values, and the `emitter` writes bytes. `assembly` makes the last pass into an object.
//!
//! Internal to ply8: this API may change in any release.

mod assembler;
mod assembly;
mod cpus;
mod dialects;
mod directives;
mod disassembler;
mod emitter;
mod evaluator;
mod limits;
mod link_time;
mod listing;
mod preprocessor;
mod reports;
mod scopes;
mod statement;
mod symbols;
mod syntax;
mod value;

use ply8_isa::Cpu;
use ply8_link::Config;
use ply8_source::Diagnostic;

pub use crate::assembler::assemble;
pub use crate::assembly::Assembly;
pub use crate::dialects::{Dialect, UnknownDialect};
pub use crate::disassembler::disassemble;
pub use crate::syntax::parse_number;

/// Finds the file that `include` or `incbin` names, given that path and the name of the including file.
/// It gives the file's own name and its bytes, or the reason why not.
pub type Loader<'a> = dyn FnMut(&str, &str) -> Result<(String, Vec<u8>), String> + 'a;

#[derive(Clone, Debug)]
pub struct Options {
    pub cpu: Cpu,
    /// Whether the Z80 is to be written, and used, as the 8080.
    pub is_8080: bool,
    /// `None` lets the source decide.
    pub dialect: Option<Dialect>,
    /// Symbols that are defined before the first line.
    pub defines: Vec<(String, i64)>,
    /// Whether the source is a whole program. The assembler then places every section itself, so that
    /// any arithmetic on labels works. Otherwise sections without `org` are left to the linker.
    pub whole_program: bool,
    /// Where the sections of a whole program go. The object is then for [`ply8_link::link_by_config`].
    pub config: Option<Config>,
    /// Whether the object names the symbols that it does not export, for maps and debuggers.
    pub private_symbols: bool,
    /// Whether to make [`Assembly::listing`].
    pub listing: bool,
}

impl Options {
    pub fn new(cpu: Cpu) -> Options {
        Options {
            cpu,
            is_8080: false,
            dialect: None,
            config: None,
            defines: Vec::new(),
            whole_program: false,
            private_symbols: true,
            listing: false,
        }
    }
}

/// A fault that ends the statement. The pass goes on with the next line.
type Result<T, E = Diagnostic> = std::result::Result<T, E>;
