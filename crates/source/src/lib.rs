//! Source text, spans and diagnostics for ply8.
//!
//! Internal to ply8: this API may change in any release.

mod span;

pub use span::{FileId, Span};
