//! Where things lie in the one block of memory that a run's code uses.

use index_vec::IndexVec;
use ply8_ir::{FunctionId, ObjectId, Program};

/// A `u64`: the code pauses soon after it has made so many steps.
pub const DEADLINE: u32 = 0;
/// A pointer, which the code hands back with each request.
pub const YIELDER: u32 = 8;
/// A `u64`: the answer to the last pause.
pub const PAUSE_ANSWER: u32 = 16;
/// The `u32` arguments or results of the entry or of an extern function.
const EXCHANGE: u32 = 24;

pub struct Layout {
    /// Of the `u32` that counts a function's activations.
    pub depths: IndexVec<FunctionId, u32>,
    pub objects: IndexVec<ObjectId, u32>,
    pub bytes: u32,
}

pub fn exchange(number: usize) -> u32 {
    EXCHANGE + 4 * number as u32
}

impl Layout {
    /// `None` if an offset would not fit an `i32`.
    pub fn of(program: &Program) -> Option<Layout> {
        let passed = program.functions.iter().map(|it| it.params().len().max(it.results.len())).max();
        let mut end = exchange(passed.unwrap_or(0));
        let mut place = |count: u32, width: u32| {
            let start = end.next_multiple_of(width);
            end = start.checked_add(count.checked_mul(width)?).filter(|&end| end <= i32::MAX as u32)?;
            Some(start)
        };
        let depths = program.functions.iter().map(|_| place(1, 4)).collect::<Option<_>>()?;
        let objects =
            program.objects.iter().map(|it| place(it.len, it.element.bytes())).collect::<Option<_>>()?;
        Some(Layout { depths, objects, bytes: end })
    }
}
