//! Compares one program's bytes and cycles across CPUs: the figures of `ply8 size`, and its page.
//!
//! Internal to ply8: this API may change in any release.

mod column;
mod cycles;
pub mod html;
mod sheet;

pub use column::Column;
pub use cycles::Workload;
pub use sheet::{Module, Row, Sheet, Size};
