//! A whole program: functions, and the objects that they read and write.
//!
//! There are no pointers. Every access names its object, so two accesses alias only if they name
//! the same one, and the code generator may lay objects out as it likes.

use index_vec::{IndexVec, define_index_type};
use ply8_source::Span;

use crate::{DebugInfo, Function, Ty};

define_index_type! { pub struct FunctionId = u32; }
define_index_type! { pub struct ObjectId = u32; }

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub objects: IndexVec<ObjectId, Object>,
    pub functions: IndexVec<FunctionId, Function>,
    pub debug: DebugInfo,
}

impl Program {
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.position(|function| function.name == name)
    }

    pub fn object_named(&self, name: &str) -> Option<ObjectId> {
        self.objects.position(|object| object.name == name)
    }
}

/// What the optimiser and the code generator strive for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    None,
    Size,
    Speed,
}

/// An array of integers. A scalar has one element; a struct is one object for each field.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub name: String,
    pub element: Ty,
    pub len: u32,
    /// The first elements at start; the rest are zero.
    pub initial: Vec<u32>,
    pub storage: Storage,
    /// A fixed address, which every device has.
    pub at: Option<u16>,
    pub align: Option<u32>,
    pub span: Span,
}

impl Object {
    /// A pinned object is visible to assembly and hardware under its name. Its elements are bytes
    /// and lie in order, and it is kept even if no function reads it.
    pub fn is_pinned(&self) -> bool {
        self.at.is_some() || self.align.is_some()
    }

    /// What an element holds at start.
    pub fn initial_at(&self, number: u32) -> u32 {
        self.initial.get(number as usize).copied().unwrap_or(0)
    }

    pub fn bytes(&self) -> u32 {
        self.len * self.element.bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Rom,
    Ram,
    /// RAM that start-up leaves alone, and that may be read again after any instruction.
    Persistent,
    /// RAM that interrupt handlers use too. Each access happens once and in order.
    Shared,
    /// Bytes of hardware. Each access happens once and in order.
    Device(Space),
}

impl Storage {
    pub fn is_volatile(self) -> bool {
        matches!(self, Storage::Shared | Storage::Device(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Memory,
    Port,
}
