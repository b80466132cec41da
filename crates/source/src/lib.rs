//! Source text, spans and diagnostics for ply8.
//!
//! Internal to ply8: this API may change in any release.

mod diagnostic;
mod render;
mod sources;
mod span;
mod suggest;
mod text;

pub use diagnostic::{Diagnostic, Label, Severity};
pub use render::Style;
pub use sources::{Location, MAX_FILE_BYTES, Sources};
pub use span::{FileId, Span};
pub use suggest::closest;
pub use text::{decode, is_line_end, with_line_feeds, without_padding};
