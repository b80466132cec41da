//! What the code generator hands back.

use std::ops::Range;

use ply8_ir::{Access, DebugInfo, Location, VariablePart};
use ply8_isa::Places;
use ply8_source::Diagnostic;

#[derive(Clone, Debug)]
pub struct Output {
    /// Tables and variables are at fixed addresses; each function is a floating section. It defines
    /// `ply_init`, `ply_stack_top` and `ply_stack_bottom`.
    pub object: ply8_link::Object,
    pub functions: Vec<FunctionCode>,
    /// The function that start-up code calls to clear RAM and set initial values.
    pub init: FunctionCode,
    pub tables: Vec<Placed>,
    pub variables: Vec<Placed>,
    /// Of the globals and the arrays in RAM.
    pub homes: Vec<Home>,
    /// Variables and stack. On the F8 the scratchpad counts too.
    pub ram_used: u32,
    /// Empty on the F8.
    pub stack: Range<u32>,
    /// The stage before selection, as text.
    pub machine_ir: String,
    /// The source variables and inlined calls that the lines refer to.
    pub debug: DebugInfo,
}

impl Output {
    /// Code and tables, without the gaps between them.
    pub fn rom_bytes(&self) -> u32 {
        self.object.sections.iter().map(|section| section.bytes.len() as u32).sum()
    }
}

/// Why there is no [`Output`].
#[derive(Clone, Debug)]
pub struct Error {
    pub diagnostics: Vec<Diagnostic>,
    /// The program needs so much more ROM or RAM than there is that no other effort will help.
    pub is_far_too_large: bool,
}

impl<T: Into<Vec<Diagnostic>>> From<T> for Error {
    fn from(diagnostics: T) -> Self {
        Error { diagnostics: diagnostics.into(), is_far_too_large: false }
    }
}

#[derive(Clone, Debug)]
pub struct FunctionCode {
    pub name: String,
    pub bytes: u32,
    pub lines: Vec<Line>,
    /// The parameters and globals that it is sure to find up to date, and where they are as it begins.
    pub arrivals: Vec<VariableAccess>,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// From the start of the function.
    pub offset: u32,
    pub size: u8,
    /// With no branch taken and no page crossed.
    pub cycles: u8,
    pub label: Option<String>,
    pub text: String,
    pub location: Location,
    /// The source variables that it is known to read and write. It may touch others: a value that has been
    /// copied, or that waits for a later statement, has no name.
    pub accesses: Vec<VariableAccess>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VariableAccess {
    pub access: Access,
    /// For an array, the part of each element.
    pub part: VariablePart,
    pub bytes: u8,
    /// Where the part is before the instruction if it is read, and after it if it is written. For an
    /// array, where that part of its first element is.
    pub residence: Residence,
}

/// Where some bytes of each element of a variable are kept, those of one element after another's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Home {
    pub part: VariablePart,
    pub bytes: u8,
    pub residence: Residence,
    /// It never holds anything else, nor does a register stand in for it.
    pub is_its_own: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Residence {
    /// As the CPU's instruction table has it.
    Register(Places),
    Memory(u16),
    Scratchpad(u8),
    Port(u16),
}

#[derive(Clone, Debug)]
pub struct Placed {
    pub name: String,
    /// `None` in the F8's scratchpad.
    pub address: Option<u16>,
    pub bytes: u32,
}
