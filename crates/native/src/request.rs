//! What compiled code asks of its run, and the switch of stacks that carries the question.

use corosensei::Yielder;
use ply8_ir::{Fault, FunctionId, Space};
use ply8_source::Span;

/// As the answer to a request, or as a function's count of steps: return at once.
pub const UNWIND: u64 = u64::MAX;

/// A place in the code that makes a request.
pub struct Site {
    pub purpose: Purpose,
    /// Steps that were made before it, and that the code has not yet added to its count.
    pub uncounted: u32,
    /// Its own, then those of the calls that were inlined to bring it there.
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    /// The deadline has passed.
    Pause,
    /// With the address.
    Read(Space),
    /// With the address and the byte.
    Write(Space),
    Extern(FunctionId),
    /// With the operands of the check.
    Broken(Fault),
    /// With the element's number and the length.
    OutOfBounds,
    TooDeep(FunctionId),
    Unreachable,
    /// The function that was called here has unwound.
    Unwound,
    /// The entry returns.
    End,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub site: u32,
    pub steps: u64,
    pub operands: [u32; 2],
}

pub extern "C" fn ask(
    yielder: &Yielder<u64, Request>,
    site: u32,
    steps: u64,
    first: u32,
    second: u32,
) -> u64 {
    yielder.suspend(Request { site, steps, operands: [first, second] })
}
