//! ELF objects and the linker of ply8.
//!
//! Internal to ply8: this API may change in any release.

mod object;

pub use crate::object::{
    Definition, Object, Placement, Relocation, RelocationKind, Section, SectionKind, Symbol, SymbolKind,
};
