//! Bounds on the work that one source can ask for. Those on a [`Budget`] end the run at once.

use ply8_source::{Diagnostic, Span};

use crate::Result;

/// Includes, macro calls and repeats inside one another.
pub const NESTING: usize = 256;
/// Brackets and unary operators inside one another.
pub const EXPRESSION_DEPTH: usize = 128;
/// Uses of `.define` and of functions on tokens in one line.
pub const REPLACEMENTS: usize = 1000;
/// Tokens and lines read in one pass, counting every repeat and macro call.
pub const STEPS_PER_PASS: u64 = 20_000_000;
/// The same, over all passes.
pub const STEPS: u64 = 100_000_000;
/// Text made by macros in one pass, in bytes.
pub const EXPANDED_BYTES: usize = 32 << 20;
/// Text read for the single-line macros of one line, in bytes.
pub const EXPANDED_LINE_BYTES: usize = 1 << 20;
/// Bytes of output in one pass, counting those that are overwritten.
pub const OUTPUT_BYTES: usize = 16 << 20;
/// Sections, each `org` starting one.
pub const SECTIONS: usize = 30_000;
/// Passes in a row in which no instruction grows and yet some value changes.
pub const IDLE_PASSES: u32 = 64;
/// Lines of `echo` that are kept.
pub const MESSAGES: usize = 1000;
/// Errors, and warnings, that are reported.
pub const DIAGNOSTICS: usize = 50;
/// Names that open `proc`s have declared `local`; likewise those of AS's `public`.
pub const LOCALS: usize = 10_000;
/// The largest alignment of a section.
pub const ALIGNMENT: i64 = 0x8000;

/// The work that one pass has done.
#[derive(Default)]
pub struct Budget {
    pub steps: u64,
    pub expanded_bytes: usize,
    pub is_exceeded: bool,
}

impl Budget {
    pub fn spend(&mut self, steps: usize, at: Span) -> Result<()> {
        self.steps += steps as u64;
        if self.steps > STEPS_PER_PASS {
            return Err(
                self.exceed(at, format!("{STEPS_PER_PASS} tokens, counting every repeat and macro call"))
            );
        }
        Ok(())
    }

    /// Stops the run, and gives the only error that it reports.
    pub fn exceed(&mut self, at: Span, what: String) -> Diagnostic {
        self.is_exceeded = true;
        passed(at, what)
    }
}

const PASSED: &str = "the source passes the limit of";

pub fn passed(at: Span, what: String) -> Diagnostic {
    Diagnostic::error(format!("{PASSED} {what}")).at(at)
}

pub fn was_passed(error: &Diagnostic) -> bool {
    error.message.starts_with(PASSED)
}
