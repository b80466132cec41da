//! What the assembler and the code generator make, and the linker takes.

use ply8_isa::{Cpu, FieldKind};

use crate::FieldError;

/// Code and data whose addresses are not all settled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub cpu: Cpu,
    /// Where it came from, for error messages.
    pub name: String,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
}

/// A run of addresses that is placed, kept or dropped as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    /// Empty for RAM.
    pub bytes: Vec<u8>,
    /// The length of `bytes`, or the amount of RAM.
    pub size: u32,
    pub placement: Placement,
    /// Whether it stays when nothing refers to it. Fixed sections always stay.
    pub keep: bool,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Code,
    /// Constants, which go where code goes.
    Data,
    /// Space for variables; it has no bytes.
    Ram,
}

/// Where a section may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Fixed(u16),
    /// At any multiple of `align`, which is a power of two.
    Floating {
        align: u16,
    },
    /// Anywhere that keeps it inside one 256-byte page.
    WithinPage,
    /// Anywhere below $100.
    ZeroPage,
}

/// A name for an address or a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Empty for one that only stands for the start of its section.
    pub name: String,
    pub definition: Definition,
    /// The bytes it covers, or 0 if unknown.
    pub size: u32,
    /// Whether other objects can refer to it.
    pub global: bool,
    pub kind: SymbolKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// An offset from the start of a section, given by its index in the same object.
    InSection {
        section: usize,
        offset: i32,
    },
    Absolute(i32),
    /// Another object defines it.
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    /// A table or a variable.
    Data,
    /// An address with nothing more known about it.
    Label,
    /// A number that need not be an address.
    Constant,
}

/// A field to fill with the value of a symbol plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The position of the field's first byte in its section.
    pub offset: u32,
    pub kind: RelocationKind,
    /// An index into the same object's symbols.
    pub symbol: usize,
    pub addend: i32,
}

/// How a relocation's value is checked and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The whole value, as an instruction field of this kind holds it. For a jump it is the address
    /// jumped to, so a relative one needs no correction in the addend.
    Field(FieldKind),
    /// Bits 7 to 0.
    Low,
    /// Bits 15 to 8.
    High,
    /// The operand of a 6502 `jmp (abs)`: a word that must not be the last address of a page.
    JumpPointer,
}

impl RelocationKind {
    pub const BYTE: RelocationKind = RelocationKind::Field(FieldKind::Byte);
    pub const WORD: RelocationKind = RelocationKind::Field(FieldKind::Word);
    pub const RELATIVE: RelocationKind = RelocationKind::Field(FieldKind::Relative);

    /// How many bytes it touches.
    pub fn size(self) -> usize {
        match self {
            RelocationKind::Field(kind) => kind.size(),
            RelocationKind::Low | RelocationKind::High => 1,
            RelocationKind::JumpPointer => 2,
        }
    }

    /// Stores `value` in the field that begins `bytes` and lies at `address`.
    pub fn write(self, cpu: Cpu, address: u16, value: i64, bytes: &mut [u8]) -> Result<(), FieldError> {
        let (kind, value) = match self {
            RelocationKind::Field(kind) => (kind, value),
            RelocationKind::Low => (FieldKind::Byte, value & 0xff),
            RelocationKind::High => (FieldKind::Byte, (value >> 8) & 0xff),
            RelocationKind::JumpPointer => (FieldKind::Word, value),
        };
        kind.write(cpu, address, value, bytes)?;
        if self == RelocationKind::JumpPointer && value & 0xff == 0xff {
            return Err(FieldError::PointerAcrossPages(value as u16));
        }
        Ok(())
    }
}

impl From<FieldKind> for RelocationKind {
    fn from(kind: FieldKind) -> RelocationKind {
        RelocationKind::Field(kind)
    }
}

impl Object {
    pub fn new(cpu: Cpu, name: impl Into<String>) -> Object {
        Object { cpu, name: name.into(), sections: Vec::new(), symbols: Vec::new() }
    }

    /// Adds a section and gives its index.
    pub fn add_section(&mut self, section: Section) -> usize {
        self.sections.push(section);
        self.sections.len() - 1
    }

    /// Adds a symbol and gives its index.
    pub fn add_symbol(&mut self, symbol: Symbol) -> usize {
        self.symbols.push(symbol);
        self.symbols.len() - 1
    }
}

impl Section {
    /// A section of code or constants.
    pub fn new(name: impl Into<String>, kind: SectionKind, bytes: Vec<u8>, placement: Placement) -> Section {
        let size = bytes.len() as u32;
        Section { name: name.into(), kind, bytes, size, placement, keep: false, relocations: Vec::new() }
    }

    /// A section of `size` bytes of RAM.
    pub fn ram(name: impl Into<String>, size: u32, placement: Placement) -> Section {
        Section { size, ..Section::new(name, SectionKind::Ram, Vec::new(), placement) }
    }
}

impl Placement {
    pub const ANYWHERE: Placement = Placement::Floating { align: 1 };
}

impl Symbol {
    /// A symbol that other objects can refer to.
    pub fn global(name: impl Into<String>, definition: Definition, size: u32, kind: SymbolKind) -> Symbol {
        Symbol { name: name.into(), definition, size, global: true, kind }
    }

    /// A reference to another object's symbol.
    pub fn import(name: impl Into<String>) -> Symbol {
        Symbol::global(name, Definition::Undefined, 0, SymbolKind::Label)
    }
}
