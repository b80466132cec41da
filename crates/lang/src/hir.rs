//! The checked program: names are resolved, every expression has a type, and constants are values.
//! The checker makes it; the evaluator runs it and the lowering translates it.

use std::ops::RangeInclusive;
use std::rc::Rc;

use index_vec::{IndexVec, define_index_type};
use ply8_ir::{BinaryOp, Cond, Inline, Linkage, Storage, UnaryOp};
use ply8_source::Span;
use rustc_hash::FxHashMap;

use crate::stack;
use crate::types::Type;

define_index_type! { pub struct FnId = u32; }
define_index_type! { pub struct LocalId = u32; }

#[derive(Debug, Default)]
pub struct Program {
    pub functions: IndexVec<FnId, Function>,
    /// Every global variable, device and constant.
    pub data: Vec<Rc<Data>>,
    /// Variables and constants that are kept even if nothing uses them.
    pub pinned: Vec<Rc<Data>>,
    pub main: Option<FnId>,
    pub tests: Vec<FnId>,
    /// The names of the request's defines that set no parameter.
    pub idle_defines: Vec<String>,
}

/// A global variable, a device or a constant.
#[derive(Debug)]
pub struct Data {
    pub name: String,
    pub ty: Type,
    /// The value at start. A variable of zeros has no cells.
    pub cells: Vec<u32>,
    pub storage: Storage,
    pub at: Option<u16>,
    pub align: Option<u32>,
    pub span: Span,
}

impl Data {
    pub fn constant(name: impl Into<String>, ty: Type, cells: Vec<u32>, span: Span) -> Data {
        Data { name: name.into(), ty, cells, storage: Storage::Rom, at: None, align: None, span }
    }

    pub fn is_constant(&self) -> bool {
        self.storage == Storage::Rom
    }

    pub fn is_pinned(&self) -> bool {
        self.at.is_some() || self.align.is_some()
    }
}

/// A table of strings of different lengths.
#[derive(Debug)]
pub struct Strings {
    pub bytes: Rc<Data>,
    /// Where each begins among the bytes, and then where the last ends.
    pub starts: Rc<Data>,
    pub longest: u32,
}

impl Strings {
    pub fn count(&self) -> u32 {
        self.starts.cells.len() as u32 - 1
    }
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// They are the first locals of the body.
    pub params: Vec<Param>,
    pub result: Type,
    pub is_const: bool,
    pub linkage: Linkage,
    pub inline: Inline,
    pub max_depth: Option<u32>,
    /// Absent if it is extern, faulty or not yet checked.
    pub body: Option<Body>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub span: Span,
    pub mode: Mode,
    /// For a loan, the type of what is lent.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Value,
    Const,
    Loan { mutable: bool },
}

#[derive(Debug)]
pub struct Body {
    pub locals: IndexVec<LocalId, Local>,
    pub expr: Expr,
    pub summary: Summary,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub callees: Vec<FnId>,
    /// It has local or temporary arrays.
    pub holds_arrays: bool,
    /// Each call that is not of a `const fn`, with its place.
    pub calls: Vec<(Span, FnId)>,
    /// Where a scalar global variable is changed, and where that variable is declared.
    pub writes: Vec<(Span, Span)>,
    /// The global variables that it lends to a function as `&mut`.
    pub lent_globals: Vec<Span>,
    pub loan_indexes: FxHashMap<LocalId, LoanIndex>,
}

/// An index of a local loan that is as cheap to compute again as to keep in its local.
#[derive(Debug)]
pub struct LoanIndex {
    pub value: Expr,
    /// The global variables that it reads.
    pub globals: Vec<Span>,
    /// From the loan to its last use.
    pub during: Span,
}

#[derive(Debug)]
pub struct Local {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub mode: Mode,
    pub mutable: bool,
    pub phase: Phase,
}

/// When a value is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Checking,
    /// It depends on locals that are constant, such as const parameters.
    Lowering,
    Running,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub phase: Phase,
    pub span: Span,
}

/// A loop, by the number of loops around it in its function.
pub type LoopId = usize;

#[derive(Debug)]
pub enum ExprKind {
    Scalar(u32),
    Data(Rc<Data>),
    Local(LocalId),
    Field(Box<Expr>, usize),
    Index(Box<Expr>, Box<Expr>),
    Slice {
        base: Box<Expr>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
    },
    /// One of a table of strings, which is a slice.
    String(Rc<Strings>, Box<Expr>),
    /// The length of a slice; that of an array is a scalar.
    Len(Box<Expr>),
    AddressOf(Box<Expr>),
    /// Every cell is zero.
    Zero,
    Array(Vec<Expr>),
    Repeat(Box<Expr>),
    /// Numbered fields, in the order written.
    Struct(Vec<(usize, Expr)>),
    Unary(UnaryOp, Box<Expr>),
    /// The count of a shift may have any width.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Structs are compared only for equality.
    Compare(Cond, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>),
    /// The argument for a loan is the place that is lent.
    Call(FnId, Vec<Expr>),
    Let(LocalId, Box<Expr>),
    Assign {
        target: Box<Expr>,
        op: Option<BinaryOp>,
        value: Box<Expr>,
    },
    Block(Vec<Expr>, Option<Box<Expr>>),
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    Match(Box<Expr>, Vec<Arm>),
    Loop(LoopId, Box<Loop>, Box<Expr>),
    Break(LoopId, Box<Expr>),
    Continue(LoopId),
    Return(Option<Box<Expr>>),
    Assert(Box<Expr>, Option<String>),
    Print(Vec<Printed>),
    /// Does nothing, but tells a debugger the name of a local loan, where that stands, and its place.
    Loan(String, Span, Box<Expr>),
}

#[derive(Debug)]
pub enum Printed {
    Text(String),
    Value { value: Expr, in_hex: bool },
}

#[derive(Debug)]
pub enum Loop {
    Once,
    Forever,
    While(Expr),
    Count { counter: LocalId, start: Expr, end: Expr, inclusive: bool, reverse: bool, step: Step },
    Each { element: LocalId, over: Expr, reverse: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub size: u32,
    /// The values are whole steps from the range's start. Otherwise they are from its end, which is where they begin.
    pub from_start: bool,
}

impl Step {
    pub const ONE: Step = Step { size: 1, from_start: true };
}

pub type Runs = Vec<RangeInclusive<i64>>;

#[derive(Debug)]
pub struct Arm {
    /// Each value of the subject's type is in exactly one arm: the first whose patterns fit it.
    pub values: Runs,
    pub guard: Option<Guard>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Guard {
    pub condition: Expr,
    /// If it is false: the later arms, by their numbers, with the values for which each comes next.
    pub otherwise: Vec<(usize, Runs)>,
}

pub fn covers(runs: &[RangeInclusive<i64>], value: i64) -> bool {
    runs.iter().any(|run| run.contains(&value))
}

impl Expr {
    pub fn is_constant(&self) -> bool {
        self.phase != Phase::Running
    }

    /// What fields, elements and slices are taken from.
    pub fn root(&self) -> &Expr {
        match &self.kind {
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Slice { base, .. } => base.root(),
            _ => self,
        }
    }

    /// False only if evaluating it surely changes no variable.
    pub fn may_write(&self) -> bool {
        match &self.kind {
            _ if self.is_constant() => false,
            ExprKind::Data(_) | ExprKind::Local(_) => false,
            ExprKind::Field(part, _) | ExprKind::Unary(_, part) | ExprKind::Cast(part) => part.may_write(),
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
                left.may_write() || right.may_write()
            }
            _ => true,
        }
    }

    pub fn is_place(&self) -> bool {
        matches!(self.root().kind, ExprKind::Data(_) | ExprKind::Local(_) | ExprKind::String(..))
    }

    /// A local loan's place or one of its indexes, as if all of it were written at `span`.
    pub fn copy_at(&self, span: Span) -> Expr {
        let mut phase = self.phase;
        let mut copy = |part: &Expr| {
            let part = stack::ensure(|| part.copy_at(span));
            phase = phase.max(part.phase);
            Box::new(part)
        };
        let kind = match &self.kind {
            ExprKind::Scalar(bits) => ExprKind::Scalar(*bits),
            ExprKind::Data(data) => ExprKind::Data(data.clone()),
            ExprKind::Local(id) => ExprKind::Local(*id),
            ExprKind::Field(base, number) => ExprKind::Field(copy(base), *number),
            ExprKind::Index(base, index) => ExprKind::Index(copy(base), copy(index)),
            ExprKind::Slice { base, start, end } => ExprKind::Slice {
                base: copy(base),
                start: start.as_deref().map(&mut copy),
                end: end.as_deref().map(&mut copy),
            },
            ExprKind::String(strings, index) => ExprKind::String(strings.clone(), copy(index)),
            ExprKind::Cast(operand) => ExprKind::Cast(copy(operand)),
            ExprKind::Binary(op, left, right) => ExprKind::Binary(*op, copy(left), copy(right)),
            _ => unreachable!("a loan holds anything else in a local"),
        };
        Expr { kind, ty: self.ty.clone(), phase, span }
    }
}
