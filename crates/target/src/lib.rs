//! Reads and checks `target.toml`, the description of a machine. `docs/targets.md` gives the format.
//!
//! Internal to ply8: this API may change in any release.

mod check;
mod encoding;
mod format;
mod model;
mod syntax;

use std::ops::Range;

pub use encoding::{Alphabet, Encoding};
pub use format::Format;
pub use model::{
    Channel, FrontEnd, Harness, Image, Opt, Param, Program, ScreenLayout, Serial, Settings, Space, Start,
    Target, size_of,
};

/// A fault in a target description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    /// The bytes of the text that are at fault.
    pub place: Range<usize>,
}

impl Target {
    /// Reads the text of a `target.toml`.
    pub fn parse(text: &str) -> Result<Target, Vec<Problem>> {
        let file = toml::from_str(text).map_err(|error| {
            vec![Problem { message: error.message().trim().to_owned(), place: error.span().unwrap_or(0..0) }]
        })?;
        check::target(file)
    }
}
