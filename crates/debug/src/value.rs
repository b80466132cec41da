//! Values of a stopped program: where they are, their parts, and how they are shown.

use std::fmt;

use ply8_ir::ObjectId;
use ply8_probe::{Field, Type};

/// As in gdb, a longer array is cut short.
const MOST_ELEMENTS: u32 = 200;

/// One integer, `bool`, enum or packed struct.
pub type Cell = Result<u32, Missing>;
/// Gives an element of an object.
pub type Memory<'m> = &'m dyn Fn(ObjectId, u32) -> Cell;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Missing {
    OptimisedOut,
    /// The callee has the latest value.
    Lent,
    /// Reading it might change it.
    Device,
    Unused,
    NotStarted,
    OutOfBounds,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Missing::OptimisedOut => "<optimised out>",
            Missing::Lent => "<lent to the callee>",
            Missing::Device => "<a device>",
            Missing::Unused => "<never used>",
            Missing::NotStarted => "<not yet initialised>",
            Missing::OutOfBounds => "<out of bounds>",
        })
    }
}

#[derive(Clone)]
pub enum Place<'a> {
    /// Those that are missing are zero.
    Constant(&'a [u32]),
    Cells(Vec<Cell>),
    /// The position counts values of the type, or bytes if it is pinned. That of a slice counts its elements.
    Objects {
        objects: &'a [ObjectId],
        is_pinned: bool,
        position: u32,
    },
    Missing(Missing),
}

#[derive(Clone)]
pub struct Value<'a> {
    pub ty: Type,
    pub place: Place<'a>,
    /// That of a slice, if it is known.
    len: Option<u32>,
}

impl<'a> Value<'a> {
    pub fn new(ty: Type, place: Place<'a>, len: Option<u32>) -> Self {
        Value { ty, place, len }
    }

    pub fn scalar(ty: Type, cell: Cell) -> Self {
        Value::new(ty, Place::Cells(vec![cell]), None)
    }

    /// The type of the elements, and how many there are.
    pub fn elements(&self) -> Option<(&Type, Cell)> {
        match &self.ty {
            Type::Array(element, len) => Some((element, Ok(*len))),
            Type::Slice(element) => Some((element, self.len.ok_or(Missing::OptimisedOut))),
            _ => None,
        }
    }

    /// The type is of one cell.
    pub fn cell(&self, memory: Memory) -> Cell {
        match self.place {
            Place::Constant(cells) => Ok(cells.first().copied().unwrap_or(0)),
            Place::Cells(ref cells) => cells[0],
            Place::Objects { objects, is_pinned: false, position } => memory(objects[0], position),
            Place::Objects { objects, is_pinned: true, position } => (0..self.ty.bytes())
                .rev()
                .try_fold(0, |high, byte| Ok(high << 8 | memory(objects[0], position + byte)?)),
            Place::Missing(missing) => Err(missing),
        }
    }

    pub fn field(&self, number: usize, memory: Memory) -> Value<'a> {
        let (field, before) = (&self.ty.fields()[number], &self.ty.fields()[..number]);
        if field.bits.is_some() {
            return Value::scalar(field.ty.clone(), self.cell(memory).map(|whole| field.unpack(whole)));
        }
        let sum = |measure: fn(&Type) -> u32| before.iter().map(|it: &Field| measure(&it.ty)).sum::<u32>();
        let place = match self.place {
            Place::Objects { objects, is_pinned: true, position } => {
                Place::Objects { objects, is_pinned: true, position: position + sum(Type::bytes) }
            }
            Place::Objects { objects, is_pinned, position } => {
                Place::Objects { objects: &objects[sum(Type::leaves) as usize..], is_pinned, position }
            }
            _ => self.cells_from(sum(Type::cells)),
        };
        Value::new(field.ty.clone(), place, None)
    }

    /// It is an array or a slice, and has the element.
    pub fn element(&self, index: u32) -> Value<'a> {
        let element = self.elements().map_or(&Type::Unit, |(element, _)| element);
        let place = match (&self.place, &self.ty) {
            (&Place::Objects { objects, is_pinned, position }, ty) => {
                let position = match ty {
                    _ if is_pinned => position + index * element.bytes(),
                    Type::Array(_, len) => position * len + index,
                    _ => position + index,
                };
                Place::Objects { objects, is_pinned, position }
            }
            _ => self.cells_from(index * element.cells()),
        };
        Value::new(element.clone(), place, None)
    }

    /// Its cells in order, with only the first element of each array.
    pub fn first_cells(&self, memory: Memory) -> Vec<Value<'a>> {
        match self.elements() {
            Some(_) => self.element(0).first_cells(memory),
            None if self.ty.repr().is_some() => vec![self.clone()],
            None => (0..self.ty.fields().len())
                .flat_map(|it| self.field(it, memory).first_cells(memory))
                .collect(),
        }
    }

    /// So many elements from one on.
    pub fn slice(&self, start: u32, len: u32) -> Value<'a> {
        let first = self.element(start);
        Value::new(Type::Slice(first.ty.into()), first.place, Some(len))
    }

    fn cells_from(&self, first: u32) -> Place<'a> {
        match &self.place {
            Place::Constant(cells) => Place::Constant(cells.get(first as usize..).unwrap_or_default()),
            Place::Cells(cells) => Place::Cells(cells[first as usize..].to_vec()),
            other => other.clone(),
        }
    }

    /// Whether no part of it is missing.
    pub fn is_known(&self, memory: Memory) -> bool {
        match self.elements() {
            Some((_, len)) => len.is_ok_and(|len| (0..len).all(|index| self.element(index).is_known(memory))),
            None if self.ty.repr().is_some() => self.cell(memory).is_ok(),
            None => (0..self.ty.fields().len()).all(|number| self.field(number, memory).is_known(memory)),
        }
    }

    /// As Ply writes it. If no part of it is known, that is said once.
    pub fn show(&self, memory: Memory, in_hex: bool) -> String {
        self.show_at_most(memory, in_hex, MOST_ELEMENTS)
    }

    pub fn show_at_most(&self, memory: Memory, in_hex: bool, elements: u32) -> String {
        self.text(memory, in_hex, &mut { elements }).unwrap_or_else(|missing| missing.to_string())
    }

    fn text(&self, memory: Memory, in_hex: bool, room: &mut u32) -> Result<String, Missing> {
        if self.ty.repr().is_some() {
            *room = room.saturating_sub(1);
            return Ok(self.ty.show_cell(self.cell(memory)?, in_hex));
        }
        let mut parts = Vec::new();
        let (open, close) = match (self.elements(), &self.ty) {
            (Some((_, len)), _) => {
                for index in 0..len? {
                    if *room == 0 {
                        parts.push((String::new(), Ok("...".to_owned())));
                        break;
                    }
                    parts.push((String::new(), self.element(index).text(memory, in_hex, room)));
                }
                ("[".to_owned(), "]")
            }
            (_, Type::Struct { name, fields, .. }) => {
                for (number, field) in fields.iter().enumerate() {
                    parts.push((
                        format!("{}: ", field.name),
                        self.field(number, memory).text(memory, in_hex, room),
                    ));
                }
                (format!("{name} {{ "), " }")
            }
            _ => ("(".to_owned(), ")"),
        };
        if let Some(&(_, Err(missing))) = parts.first()
            && parts
                .iter()
                .all(|(_, text)| text.as_ref().map_or_else(|&other| other == missing, |text| text == "..."))
        {
            return Err(missing);
        }
        let part = |(label, text): (String, Result<String, Missing>)| {
            label + &text.unwrap_or_else(|it| it.to_string())
        };
        Ok(format!("{open}{}{close}", parts.into_iter().map(part).collect::<Vec<_>>().join(", ")))
    }
}
