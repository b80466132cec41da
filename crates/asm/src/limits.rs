//! Bounds on the work that one source can ask for. Passing one ends the run at once.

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
