//! What each probe means.

use ply8_ir::interpreter::TrapKind;
use ply8_ir::{Fault, Function, Linkage, Ty, VariableId};
use ply8_source::{Diagnostic, Span};

use crate::Type;

const PREFIX: &str = "ply_probe.";

#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    /// The program goes no further.
    Failure(Failure),
    /// One line of `debug_print`. Its arguments are those of its pieces.
    Print(Vec<Piece>),
    /// The next element for a [`Piece::Elements`].
    Element { ty: Type, in_hex: bool },
    /// The function of this number in [`Symbols`](crate::Symbols) begins.
    Enter(usize),
    /// It returns its arguments, at this place.
    Leave(Span),
    /// This statement is next.
    Statement(Span),
    /// The function's local of this number comes into scope. Its arguments are its cells, or for one in
    /// memory its position there and, if it is a slice, its length.
    Declare(usize),
    /// These cells of locals get the arguments.
    Assign(Vec<VariableId>),
    /// A callee works on copies of these cells, until they are assigned again.
    Lend(Vec<VariableId>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The arguments are the index and the length.
    Index,
    /// The argument is the value.
    EnumValue,
    Depth {
        function: String,
        max_depth: u32,
    },
    /// If it compares two values of a type, they are the arguments.
    Assertion {
        condition: Span,
        message: Option<String>,
        compared: Option<Type>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Value {
        ty: Type,
        in_hex: bool,
    },
    /// An array, whose length is the argument.
    Elements,
}

impl Failure {
    pub(crate) fn of_check(fault: Fault, condition: Span) -> Failure {
        match fault {
            Fault::Index => Failure::Index,
            Fault::EnumValue => Failure::EnumValue,
            Fault::Assertion => Failure::Assertion { condition, message: None, compared: None },
        }
    }

    /// In the interpreter's words.
    pub fn explain(&self, arguments: &[u32], at: Span) -> Diagnostic {
        let trap = match *self {
            Failure::Index => TrapKind::Index { index: arguments[0].into(), len: arguments[1] },
            Failure::EnumValue => TrapKind::EnumValue { value: arguments[0] },
            Failure::Depth { ref function, max_depth } => {
                TrapKind::Depth { function: function.clone(), max_depth }
            }
            Failure::Assertion { condition, ref message, ref compared } => {
                let mut cells = arguments.iter().copied();
                let sides = compared.as_ref().map(|ty| {
                    format!(" (left: {}, right: {})", ty.show(&mut cells, false), ty.show(&mut cells, false))
                });
                let message = message.as_ref().map(|message| format!(": {message}"));
                let [message, sides] = [message, sides].map(Option::unwrap_or_default);
                let error = Diagnostic::error(format!("{}{message}{sides}", TrapKind::Assertion));
                return error.label(condition, "this is false");
            }
        };
        Diagnostic::error(trap.to_string()).at(at)
    }
}

/// All those of one program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Probes(Vec<Probe>);

impl Probes {
    /// Gives the function whose call is the probe.
    pub fn add(&mut self, probe: Probe, arguments: &[Ty]) -> Function {
        let name = format!("{PREFIX}{}", self.0.len());
        self.0.push(probe);
        Function { linkage: Linkage::Extern { stack: 0 }, ..Function::new(name, arguments, &[]) }
    }

    /// The number of the probe that a function is, if it is one.
    pub fn number_of(function: &str) -> Option<usize> {
        function.strip_prefix(PREFIX)?.parse().ok()
    }
}

impl std::ops::Deref for Probes {
    type Target = [Probe];

    fn deref(&self) -> &[Probe] {
        &self.0
    }
}
