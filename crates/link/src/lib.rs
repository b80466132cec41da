//! ELF objects and the linker of ply8.
//!
//! [`link`] resolves symbols, drops the sections that nothing reaches, packs the rest into the
//! machine's memory and fills in the relocations. It never changes an instruction's size.
//! [`link_by_config`] puts every section where a configuration of ld65's says.
//!
//! Internal to ply8: this API may change in any release.

mod check;
mod config;
mod elf;
mod error;
mod formula;
mod free_space;
mod linked;
mod linker;
mod object;
mod place;
mod report;
mod resolve;

pub use crate::config::{
    Arrangement, Config, ConfigError, Configured, FILL_SYMBOL, OutputFile, Part, link_by_config,
};
pub use crate::elf::{FORMAT_VERSION, is_elf};
pub use crate::error::{FieldError, LinkError, Memory};
pub use crate::formula::{Term, formula_name};
pub use crate::linked::{ENTRY_SYMBOL, Linked, LinkedSymbol, PlacedSection, Segment};
pub use crate::linker::{Layout, link};
pub use crate::object::{
    Definition, Object, Placement, Relocation, RelocationKind, Section, SectionKind, Symbol, SymbolKind,
};

/// One past the highest address of every CPU.
pub const ADDRESS_SPACE: u32 = 0x1_0000;
