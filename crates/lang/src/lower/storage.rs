//! Makes the IR's objects.
//!
//! Data is *split*: each leaf of its type is one object, in which nested arrays are flattened, so
//! that `moves[i].to` is element `i` of `moves.to`. Pinned data is one object of bytes instead.

use std::rc::Rc;

use index_vec::IndexVec;
use ply8_ir::{self as ir, Object, ObjectId, Ty};
use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Names;
use crate::hir::{Data, FnId};
use crate::types::Type;

/// An index has 16 bits.
const MAX_ELEMENTS: u64 = 1 << 16;

/// Where the values of some type lie.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// One for each leaf of the type, or the one object of pinned data.
    pub objects: Vec<ObjectId>,
    pub pinned: bool,
    /// How many such values the objects hold; for pinned data, how many bytes.
    pub count: u32,
}

impl Region {
    pub fn index_width(&self) -> Ty {
        if self.count <= 256 { Ty::I8 } else { Ty::I16 }
    }
}

/// The activations that share local arrays: those that differ only in the objects lent to them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Family {
    pub function: FnId,
    pub handler: Option<FnId>,
    pub constants: Vec<Option<u32>>,
}

pub struct Storage {
    pub objects: IndexVec<ObjectId, Object>,
    names: Names,
    /// Holding each one keeps its address from being used again.
    globals: FxHashMap<*const Data, (Rc<Data>, Region)>,
    /// Equal tables are one.
    tables: FxHashMap<(Type, Vec<u32>), Region>,
    locals: FxHashMap<(Family, Span), Region>,
    depths: FxHashMap<(FnId, Option<FnId>), ObjectId>,
}

impl Storage {
    pub(super) fn new(names: Names) -> Self {
        let (globals, tables, locals, depths) = Default::default();
        Storage { objects: IndexVec::new(), names, globals, tables, locals, depths }
    }

    pub fn global(&mut self, data: &Rc<Data>) -> Result<Region, Diagnostic> {
        if let Some((_, region)) = self.globals.get(&Rc::as_ptr(data)) {
            return Ok(region.clone());
        }
        let table = (data.is_constant() && !data.is_pinned()).then(|| (data.ty.clone(), data.cells.clone()));
        let region = if let Some(region) = table.as_ref().and_then(|table| self.tables.get(table)) {
            region.clone()
        } else if data.is_pinned() {
            self.pinned(data)
        } else {
            let region = self.split(&data.name, &data.ty, 1, data.storage, data.span)?;
            self.append(&region.objects, &data.ty, &data.cells);
            region
        };
        self.tables.extend(table.map(|table| (table, region.clone())));
        self.globals.insert(Rc::as_ptr(data), (data.clone(), region.clone()));
        Ok(region)
    }

    /// That of data which the program uses.
    pub fn region_of(&self, data: &Data) -> Option<&Region> {
        self.globals.get(&std::ptr::from_ref(data)).map(|(_, region)| region)
    }

    pub fn local(
        &mut self,
        family: &Family,
        name: &str,
        ty: &Type,
        copies: u32,
        span: Span,
    ) -> Result<Region, Diagnostic> {
        let key = (family.clone(), span);
        if !self.locals.contains_key(&key) {
            let region = self.split(name, ty, copies, ir::Storage::Ram, span)?;
            self.locals.insert(key.clone(), region);
        }
        Ok(self.locals[&key].clone())
    }

    /// The count of a recursive function's activations.
    pub fn depth(&mut self, family: &Family, name: &str, width: Ty, span: Span) -> ObjectId {
        let key = (family.function, family.handler);
        let object = self
            .depths
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.add(name, width, 1, ir::Storage::Ram, span));
        self.depths.insert(key, object);
        object
    }

    fn add(&mut self, name: &str, element: Ty, len: u32, storage: ir::Storage, span: Span) -> ObjectId {
        let name = self.names.unique(name);
        self.objects.push(Object {
            name,
            element,
            len,
            initial: Vec::new(),
            storage,
            at: None,
            align: None,
            span,
        })
    }

    fn pinned(&mut self, data: &Data) -> Region {
        let count = data.ty.size().bytes;
        let id = self.add(&data.name, Ty::I8, count, data.storage, data.span);
        let object = &mut self.objects[id];
        (object.at, object.align) = (data.at, data.align);
        if !matches!(data.storage, ir::Storage::Device(_)) {
            object.name.clone_from(&data.name);
        }
        let (widths, mut cells) = (data.ty.leaves(), data.cells.iter());
        each_cell(&data.ty, 0, &mut |leaf| {
            let bytes = cells.next().into_iter().flat_map(|cell| cell.to_le_bytes());
            object.initial.extend(bytes.take(widths[leaf].bytes() as usize).map(u32::from));
        });
        Region { objects: vec![id], pinned: true, count }
    }

    /// Objects for `count` values of a type.
    pub fn split(
        &mut self,
        name: &str,
        ty: &Type,
        count: u32,
        storage: ir::Storage,
        span: Span,
    ) -> Result<Region, Diagnostic> {
        let mut objects = Vec::new();
        let mut pending = vec![(name.to_owned(), ty, u64::from(count))];
        while let Some((name, ty, len)) = pending.pop() {
            if len > MAX_ELEMENTS {
                let error = Diagnostic::error(format!("`{name}` is larger than any memory of these CPUs"));
                return Err(
                    error.label(span, format!("it has {len} elements, and the limit is {MAX_ELEMENTS}"))
                );
            }
            match (ty, ty.repr()) {
                (_, Some(int)) => objects.push(self.add(&name, int.width(), len as u32, storage, span)),
                (Type::Array(element, each), _) => pending.push((name, element, len * u64::from(*each))),
                _ => pending.extend(
                    ty.fields().iter().rev().map(|field| (format!("{name}.{}", field.name), &field.ty, len)),
                ),
            }
        }
        Ok(Region { objects, pinned: false, count })
    }

    /// Adds a value to the initial contents of split objects.
    pub fn append(&mut self, objects: &[ObjectId], ty: &Type, cells: &[u32]) {
        let mut cells = cells.iter();
        each_cell(ty, 0, &mut |leaf| self.objects[objects[leaf]].initial.extend(cells.next()));
    }
}

/// Tells the leaf of each cell, in order.
fn each_cell(ty: &Type, first_leaf: usize, visit: &mut impl FnMut(usize)) {
    match ty {
        _ if ty.repr().is_some() => visit(first_leaf),
        Type::Array(element, len) if ty.size().cells > 0 => {
            (0..*len).for_each(|_| each_cell(element, first_leaf, visit))
        }
        _ => ty
            .fields()
            .iter()
            .for_each(|field| each_cell(&field.ty, first_leaf + field.offset.leaves as usize, visit)),
    }
}
