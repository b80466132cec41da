//! The bundled targets and engines as a tree of files, and what a new engine starts from.
//!
//! Internal to ply8: this API may change in any release.

mod embedded;
pub mod templates;

pub use embedded::Embedded;
