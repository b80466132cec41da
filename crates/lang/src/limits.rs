//! Bounds that keep a faulty source from exhausting time, memory or stack. The manual lists them.

pub const NESTING: u32 = 1_000;
pub const EVALUATION_DEPTH: u32 = 2_000;
pub const STEPS: u64 = 100_000_000;
pub const CELLS: u32 = 1 << 20;
pub const FUNCTIONS: usize = 10_000;
pub const OPERATIONS: usize = 5_000_000;
pub const MODULES: usize = 1_000;
pub const DIAGNOSTICS: usize = 100;
pub const SMALL_STRUCT_BYTES: u32 = 8;
