//! The SSA form of ply8, with its checker and interpreter.
//!
//! Internal to ply8: this API may change in any release.

mod function;
mod op;
mod program;

pub use function::{Block, BlockId, Edge, Function, Inline, Inst, Linkage, Terminator, Value};
pub use op::{BinaryOp, Cond, Element, Fault, Op, Operand, Ty, UnaryOp};
pub use program::{FunctionId, Goal, Object, ObjectId, Program, Space, Storage};
