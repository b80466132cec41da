//! Ply's types, as the host needs them to show values.
//!
//! A value is a row of cells, one for each integer, `bool`, enum or packed struct in it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ply8_ir::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub width: Ty,
    pub is_signed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Int(Int),
    Bool,
    Enum { name: String, repr: Int, variants: Arc<[(String, i64)]> },
    Struct { name: String, packed: Option<Int>, fields: Arc<[Field]> },
    Array(Arc<Type>, u32),
    Slice(Arc<Type>),
    Unit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// Its place in a packed struct.
    pub bits: Option<Range<u32>>,
}

impl Int {
    pub fn value(self, bits: u32) -> i64 {
        if self.is_signed { self.width.signed(bits).into() } else { bits.into() }
    }
}

impl Field {
    /// The cell of a packed struct's field, from that of the struct.
    pub fn unpack(&self, whole: u32) -> u32 {
        let (Some(bits), Some(int)) = (&self.bits, self.ty.repr()) else { return whole };
        let (top, unused) = (whole << (32 - bits.end), 32 - (bits.end - bits.start));
        (if int.is_signed { (top as i32 >> unused) as u32 } else { top >> unused }) & int.width.mask()
    }
}

impl Type {
    /// The integer that a value of one cell is kept as.
    pub fn repr(&self) -> Option<Int> {
        match *self {
            Type::Int(int) | Type::Enum { repr: int, .. } => Some(int),
            Type::Bool => Some(Int { width: Ty::I8, is_signed: false }),
            Type::Struct { packed, .. } => packed,
            Type::Array(..) | Type::Slice(_) | Type::Unit => None,
        }
    }

    pub fn fields(&self) -> &[Field] {
        if let Type::Struct { fields, .. } = self { fields } else { &[] }
    }

    /// Adds up a measure of each cell. `times` gives how often an array of some length counts its element.
    fn sum(&self, of_cell: fn(Int) -> u32, times: fn(u32) -> u32) -> u32 {
        match (self.repr(), self) {
            (Some(int), _) => of_cell(int),
            (_, Type::Array(element, len)) => element.sum(of_cell, times) * times(*len),
            _ => self.fields().iter().map(|field| field.ty.sum(of_cell, times)).sum(),
        }
    }

    pub fn cells(&self) -> u32 {
        self.sum(|_| 1, |len| len)
    }

    pub fn bytes(&self) -> u32 {
        self.sum(|int| int.width.bytes(), |len| len)
    }

    /// The cells, if each array counts as one element.
    pub fn leaves(&self) -> u32 {
        self.sum(|_| 1, |_| 1)
    }

    /// That of each cell. The type has no arrays.
    pub fn widths(&self) -> Vec<Ty> {
        let of_fields = || self.fields().iter().flat_map(|field| field.ty.widths()).collect();
        self.repr().map_or_else(of_fields, |int| vec![int.width])
    }

    /// A value as Ply writes it. The type has no arrays.
    pub fn show(&self, cells: &mut impl Iterator<Item = u32>, in_hex: bool) -> String {
        let whole = self.repr().map(|_| cells.next().unwrap_or(0));
        match (self, whole) {
            (Type::Struct { name, fields, .. }, _) => {
                let field = |field: &Field| match whole {
                    Some(whole) => {
                        format!("{}: {}", field.name, field.ty.show_cell(field.unpack(whole), in_hex))
                    }
                    None => format!("{}: {}", field.name, field.ty.show(cells, in_hex)),
                };
                format!("{name} {{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
            }
            (Type::Int(int), Some(bits)) if in_hex => {
                format!("0x{bits:0digits$X}", digits = 2 * int.width.bytes() as usize)
            }
            (Type::Int(int), Some(bits)) => int.value(bits).to_string(),
            (Type::Bool, Some(bits @ ..2)) => (bits == 1).to_string(),
            (Type::Enum { name, repr, variants }, Some(bits))
                if let Some((variant, _)) = variants.iter().find(|it| it.1 == repr.value(bits)) =>
            {
                format!("{name}::{variant}")
            }
            (_, Some(bits)) => format!("<{bits}, which is no {self}>"),
            (_, None) => "()".to_owned(),
        }
    }

    pub fn show_cell(&self, cell: u32, in_hex: bool) -> String {
        self.show(&mut std::iter::once(cell), in_hex)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(int) => write!(f, "{}{}", if int.is_signed { 'i' } else { 'u' }, int.width.bits()),
            Type::Bool => f.write_str("bool"),
            Type::Enum { name, .. } | Type::Struct { name, .. } => f.write_str(name),
            Type::Array(element, len) => write!(f, "[{element}; {len}]"),
            Type::Slice(element) => write!(f, "[{element}]"),
            Type::Unit => f.write_str("()"),
        }
    }
}
