//! Source text, spans and diagnostics for ply8.
//!
//! Internal to ply8: this API may change in any release.

mod decode;
mod diagnostic;
mod render;
mod sources;
mod span;
mod suggest;

pub use decode::{DecodeError, MAX_FILE_BYTES, decode};
pub use diagnostic::{Diagnostic, Label, Severity};
pub use render::Style;
pub use sources::{Location, Sources};
pub use span::{FileId, Span};
pub use suggest::closest;
