//! Types, and how their values are laid out.
//!
//! A value is a row of *cells*, one for each scalar in it, in the order of declaration. A scalar is
//! an integer, a `bool`, an enum or a packed struct.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::rc::Rc;

use ply8_ir::Ty;
use ply8_source::Span;

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int {
    U8,
    I8,
    U16,
    I16,
    U32,
}

impl Int {
    pub const ALL: [Int; 5] = [Int::U8, Int::I8, Int::U16, Int::I16, Int::U32];

    pub fn name(self) -> &'static str {
        ["u8", "i8", "u16", "i16", "u32"][self as usize]
    }

    pub fn named(name: &str) -> Option<Int> {
        Int::ALL.into_iter().find(|int| int.name() == name)
    }

    pub fn width(self) -> Ty {
        [Ty::I8, Ty::I8, Ty::I16, Ty::I16, Ty::I32][self as usize]
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Int::I8 | Int::I16)
    }

    pub fn range(self) -> RangeInclusive<i64> {
        let mask = i64::from(self.width().mask());
        if self.is_signed() { -(mask / 2) - 1..=mask / 2 } else { 0..=mask }
    }

    /// The first type that has the value.
    pub fn holding(value: i64) -> Option<Int> {
        Int::ALL.into_iter().find(|int| int.range().contains(&value))
    }

    pub fn value(self, bits: u32) -> i64 {
        if self.is_signed() { self.width().signed(bits).into() } else { bits.into() }
    }

    /// Wraps the value into the type.
    pub fn bits(self, value: i64) -> u32 {
        value as u32 & self.width().mask()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int(Int),
    Bool,
    Enum(Rc<Named<Enum>>),
    Struct(Rc<Named<Struct>>),
    Array(Rc<Type>, u32),
    /// A run of elements, which can only be indexed or lent.
    Slice(Rc<Type>),
    Unit,
    /// The type of what does not come back, which fits anywhere.
    Never,
    /// Follows from a reported error, and fits anywhere.
    Error,
}

/// A declared type, which equals only itself.
#[derive(Debug)]
pub struct Named<T> {
    pub name: String,
    pub span: Span,
    pub definition: T,
}

#[derive(Debug)]
pub struct Enum {
    pub repr: Int,
    pub variants: Vec<(String, i64)>,
}

#[derive(Debug)]
pub struct Struct {
    pub fields: Vec<Field>,
    pub packed: Option<Int>,
    pub size: Size,
    pub has_array: bool,
    pub has_zero: bool,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// The size of the fields before it.
    pub offset: Size,
    pub bits: Option<Bits>,
}

/// Where a field lies in a packed struct.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub shift: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub cells: u32,
    pub bytes: u32,
    /// The scalars when each array counts as one element.
    pub leaves: u32,
    pub depth: u32,
}

impl Size {
    pub fn and(self, other: Size) -> Size {
        Size {
            cells: self.cells.saturating_add(other.cells),
            bytes: self.bytes.saturating_add(other.bytes),
            leaves: self.leaves.saturating_add(other.leaves),
            depth: self.depth.max(other.depth),
        }
    }

    pub fn of_scalar(int: Int) -> Size {
        Size { cells: 1, bytes: int.width().bytes(), leaves: 1, depth: 0 }
    }
}

impl Bits {
    /// The field's bits within the struct.
    pub fn mask(self) -> u32 {
        (u32::MAX >> (32 - self.count)) << self.shift
    }

    pub fn extract(self, whole: u32, field: Int) -> u32 {
        let top = whole << (32 - self.shift - self.count);
        let unused = 32 - self.count;
        field.bits(if field.is_signed() { (top as i32 >> unused).into() } else { (top >> unused).into() })
    }

    pub fn insert(self, whole: u32, field: u32) -> u32 {
        whole & !self.mask() | (field << self.shift) & self.mask()
    }
}

impl Type {
    pub const U8: Type = Type::Int(Int::U8);
    pub const U16: Type = Type::Int(Int::U16);

    pub fn as_int(&self) -> Option<Int> {
        if let Type::Int(int) = self { Some(*int) } else { None }
    }

    /// The integer that a scalar is kept as.
    pub fn repr(&self) -> Option<Int> {
        match self {
            Type::Int(int) => Some(*int),
            Type::Bool => Some(Int::U8),
            Type::Enum(named) => Some(named.definition.repr),
            Type::Struct(named) => named.definition.packed,
            _ => None,
        }
    }

    /// Like [`Type::repr`], where the checker has made sure of a scalar or of dead code.
    pub fn int(&self) -> Int {
        self.repr().unwrap_or(Int::U8)
    }

    pub fn fields(&self) -> &[Field] {
        if let Type::Struct(named) = self { &named.definition.fields } else { &[] }
    }

    pub fn element(&self) -> Option<&Type> {
        if let Type::Array(element, _) | Type::Slice(element) = self { Some(element) } else { None }
    }

    pub fn size(&self) -> Size {
        match self {
            Type::Struct(named) => named.definition.size,
            Type::Array(element, len) => {
                let one = element.size();
                let (cells, bytes) = (one.cells.saturating_mul(*len), one.bytes.saturating_mul(*len));
                Size { cells, bytes, leaves: one.leaves, depth: one.depth + 1 }
            }
            _ => self.repr().map_or(Size::default(), Size::of_scalar),
        }
    }

    pub fn has_array(&self) -> bool {
        match self {
            Type::Array(..) | Type::Slice(_) => true,
            Type::Struct(named) => named.definition.has_array,
            _ => false,
        }
    }

    /// Whether it may be passed and returned by value at run time.
    pub fn is_small(&self) -> bool {
        !self.has_array() && self.size().bytes <= limits::SMALL_STRUCT_BYTES
    }

    /// Whether cells of zero are a value of this type.
    pub fn has_zero(&self) -> bool {
        match self {
            Type::Enum(named) => named.definition.variants.iter().any(|&(_, value)| value == 0),
            Type::Struct(named) => named.definition.has_zero,
            Type::Array(element, len) => *len == 0 || element.has_zero(),
            _ => true,
        }
    }

    /// Whether any bytes at all are a value of this type.
    pub fn takes_any_bits(&self) -> bool {
        match self {
            Type::Bool => false,
            Type::Enum(_) => self.values() == [self.int().range()],
            Type::Array(element, _) => element.takes_any_bits(),
            _ => self.fields().iter().all(|field| match (&field.ty, field.bits) {
                (Type::Bool, Some(_)) => true,
                (Type::Enum(named), Some(bits)) => named.definition.variants.len() as u64 == 1 << bits.count,
                (other, _) => other.takes_any_bits(),
            }),
        }
    }

    /// The width of each leaf. Without arrays, the leaves are the cells.
    pub fn leaves(&self) -> Vec<Ty> {
        match (self.repr(), self.element()) {
            (Some(int), _) => vec![int.width()],
            (_, Some(element)) => element.leaves(),
            _ => self.fields().iter().flat_map(|field| field.ty.leaves()).collect(),
        }
    }

    /// The values of a scalar, as runs in rising order.
    pub fn values(&self) -> Vec<RangeInclusive<i64>> {
        let Type::Enum(named) = self else {
            return vec![if *self == Type::Bool { 0..=1 } else { self.int().range() }];
        };
        let mut values: Vec<i64> = named.definition.variants.iter().map(|&(_, value)| value).collect();
        values.sort_unstable();
        values.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..=run[run.len() - 1]).collect()
    }

    /// A scalar as people write it, without its type's name.
    pub fn show(&self, value: i64) -> String {
        match self {
            Type::Bool => (value != 0).to_string(),
            Type::Enum(named) => {
                let variant = named.definition.variants.iter().find(|variant| variant.1 == value);
                variant.map_or_else(|| value.to_string(), |(name, _)| name.clone())
            }
            _ => value.to_string(),
        }
    }

    pub fn is_error(&self) -> bool {
        matches!(self, Type::Error)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(int) => f.write_str(int.name()),
            Type::Bool => f.write_str("bool"),
            Type::Enum(named) => f.write_str(&named.name),
            Type::Struct(named) => f.write_str(&named.name),
            Type::Array(element, len) => write!(f, "[{element}; {len}]"),
            Type::Slice(element) => write!(f, "[{element}]"),
            Type::Unit => f.write_str("()"),
            Type::Never => f.write_str("!"),
            Type::Error => f.write_str("_"),
        }
    }
}

impl<T> PartialEq for Named<T> {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span
    }
}

impl<T> Eq for Named<T> {}

impl<T> Hash for Named<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.span.hash(state);
    }
}
