//! What the front end knows of a program's names, for reports and for the debugger.

use ply8_ir::{FunctionId, ObjectId, Program, VariableId};
use ply8_source::Span;

use crate::Type;

/// The functions of the source, each with its text from its name to its end.
#[derive(Clone, Debug, Default)]
pub struct Outline(Vec<(Span, String)>);

impl Outline {
    pub fn new(mut functions: Vec<(Span, String)>) -> Outline {
        functions.sort();
        Outline(functions)
    }

    pub fn functions(&self) -> &[(Span, String)] {
        &self.0
    }

    /// The function that a place is in.
    pub fn around(&self, span: Span) -> Option<(Span, &str)> {
        let after = self.0.partition_point(|(text, _)| (text.file, text.start) <= (span.file, span.start));
        let (text, name) = self.0[..after].last()?;
        text.contains(span).then_some((*text, name))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Symbols {
    /// As the front end made it. The numbers of functions, objects and variables are from this.
    pub program: Program,
    /// Variables, devices and constants.
    pub globals: Vec<Variable>,
    /// One for each specialisation.
    pub functions: Vec<FunctionSymbols>,
}

#[derive(Clone, Debug)]
pub struct FunctionSymbols {
    pub id: FunctionId,
    pub result: Type,
    /// The parameters come first.
    pub locals: Vec<Variable>,
    pub parameters: usize,
    pub statements: Vec<Span>,
    pub loops: Vec<Span>,
    /// Each expression that gives a cell of a local a value. That of a parameter is the function's name.
    pub assignments: Vec<(Span, VariableId)>,
}

impl FunctionSymbols {
    pub fn new(id: FunctionId, result: Type, parameters: usize) -> Self {
        let (locals, statements, loops, assignments) = Default::default();
        FunctionSymbols { id, result, locals, parameters, statements, loops, assignments }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// That of a global has its module before it.
    pub name: String,
    pub ty: Type,
    /// From its name on. For a global, just the name.
    pub scope: Span,
    pub home: Home,
}

#[derive(Clone, Debug)]
pub enum Home {
    /// Its cells. Those that are missing are zero. A variable that nothing uses is one too.
    Constant(Vec<u32>),
    /// Values of the SSA form.
    Cells(Vec<VariableId>),
    /// One object for each leaf of the type, or the one object of bytes that pinned data is.
    Objects { objects: Vec<ObjectId>, is_pinned: bool },
    /// A device or a persistent variable that nothing uses.
    None,
}
