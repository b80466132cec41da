//! The SSA form of ply8, with its analyses, text form, checker and interpreter.
//!
//! Internal to ply8: this API may change in any release.

#![warn(clippy::iter_over_hash_type)]

pub mod analysis;
mod builder;
mod check;
mod debug;
mod evaluate;
mod function;
pub mod interpreter;
mod op;
mod profile;
mod program;
mod target;
mod text;
mod visit;

pub use builder::Builder;
pub use check::CheckError;
pub use debug::{
    Access, DebugInfo, InlinedCall, InlinedCallId, Location, Mention, Mentions, SourceVariable, VariableId,
    VariablePart,
};
pub use function::{Block, BlockId, Edge, Function, Inline, Inst, Linkage, Terminator, Value};
pub use op::{BinaryOp, Cond, Element, Fault, Op, Operand, Ty, UnaryOp};
pub use profile::{Count, RunCounts};
pub use program::{FunctionId, Goal, Object, ObjectId, Program, Space, Storage};
pub use target::{Costs, Legality};
pub use text::ParseError;
