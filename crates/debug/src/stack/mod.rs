//! Where in the source a process is, and what its variables hold.

mod certainty;
mod inferred;
mod traced;

use ply8_ir::ObjectId;
use ply8_probe::{Home, Variable};
use ply8_source::Span;

use crate::process::Process;
use crate::subject::Subject;
use crate::value::{Cell, Missing, Place, Value};

/// One call that is under way, inlined or not.
#[derive(Clone, Debug)]
pub struct Frame {
    pub name: String,
    /// Its statement, or its name before the first. Assembly has none.
    pub at: Span,
    pub is_inlined: bool,
    pub is_handler: bool,
    /// Tells it from the calls that come after it at the same depth.
    pub serial: u64,
}

/// Something that a process has just come to. A depth counts the frames, that of the event included.
#[derive(Clone, Debug)]
pub enum Notice {
    /// A function with this place in it has begun.
    Entered { depth: usize, at: Span },
    /// A statement is next. It begins a line unless it only goes on along the line of the last.
    Statement { depth: usize, at: Span, begins_line: bool },
    /// Variables may have changed since the last statement, and none follows in this frame.
    Leaving,
    /// A frame has gone.
    Returned { value: Option<String>, was_main: bool },
}

pub trait Stack {
    /// Follows the instruction that has just run, or the start.
    fn follow(&mut self, process: &Process, notices: &mut Vec<Notice>);

    /// Does what had to wait until the last notices were dealt with.
    fn catch_up(&mut self, _: &Process, _: &mut Vec<Notice>) {}

    fn depth(&self) -> usize;

    /// Outermost first.
    fn frames(&self, process: &Process) -> Vec<Frame>;

    /// Those in scope in the frame at a depth, in the order of their declarations.
    fn locals<'a>(&self, process: &Process<'a>, depth: usize) -> Vec<Local<'a>>;

    fn element(&self, process: &Process, object: ObjectId, index: u32) -> Cell;

    /// The last value that the element was seen to have, for a watchpoint.
    fn watched(&self, process: &Process, object: ObjectId, index: u32) -> Cell {
        self.element(process, object, index)
    }
}

pub struct Local<'a> {
    pub name: &'a str,
    pub is_parameter: bool,
    pub value: Value<'a>,
}

pub fn new(subject: &Subject) -> Box<dyn Stack> {
    match subject.is_traced {
        true => Box::new(traced::Traced::default()),
        false => Box::new(inferred::Inferred::new(subject)),
    }
}

/// `lent` has the position and the length of one that is in memory, if those are known.
pub fn value_of<'a>(variable: &'a Variable, lent: Option<&[u32]>, cell: impl Fn(usize) -> Cell) -> Value<'a> {
    let place = match (&variable.home, lent) {
        (Home::Constant(cells), _) => Place::Constant(cells),
        (Home::Cells(cells), _) => Place::Cells((0..cells.len()).map(cell).collect()),
        (&Home::Objects { ref objects, is_pinned }, Some(&[position, ..])) => {
            Place::Objects { objects, is_pinned, position }
        }
        (Home::Objects { .. }, _) => Place::Missing(Missing::OptimisedOut),
        (Home::None, _) => Place::Missing(Missing::Unused),
    };
    Value::new(variable.ty.clone(), place, lent.and_then(|it| it.get(1).copied()))
}

fn start_of(span: Span) -> Span {
    Span { end: span.start, ..span }
}

/// Whether a statement starts a line afresh, after another in the same frame.
fn begins_line(subject: &Subject, last: Span, next: Span) -> bool {
    next.start <= last.start || subject.line_of(last) != subject.line_of(next)
}
