//! The interpreter's store: one array of cells for objects, values and constants alike.

use std::ops::Range;

use index_vec::IndexVec;

use crate::{ObjectId, Program, Storage, Ty};

/// The index of a cell.
pub(super) type Slot = u32;

#[derive(Clone, Debug)]
pub struct Memory {
    pub(super) cells: Vec<u32>,
    pub(super) places: IndexVec<ObjectId, Range<usize>>,
    noise: u64,
}

impl Memory {
    /// The objects as a run finds them. `seed` chooses the noise in persistent ones.
    pub fn new(program: &Program, seed: u64) -> Memory {
        let mut memory = Memory { cells: Vec::new(), places: IndexVec::new(), noise: 0 };
        for (id, object) in program.objects.iter_enumerated() {
            let start = memory.cells.len();
            memory.cells.extend((0..object.len).map(|number| object.initial_at(number)));
            memory.places.push(start..memory.cells.len());
            if object.storage == Storage::Persistent {
                // By name, so that the object starts the same whatever others the optimiser removes.
                // No `Hasher` is used, as they differ between 32-bit and 64-bit hosts.
                memory.noise = object.name.bytes().fold(seed, |noise, byte| next(noise ^ u64::from(byte)));
                memory.scramble(id, object.element);
            }
        }
        memory
    }

    /// The elements of an object.
    pub fn object(&self, id: ObjectId) -> &[u32] {
        &self.cells[self.places[id].clone()]
    }

    /// What is put there must fit the type of the elements.
    pub fn object_mut(&mut self, id: ObjectId) -> &mut [u32] {
        &mut self.cells[self.places[id].clone()]
    }

    /// An object without a fixed address is given one that is aligned as it asks.
    pub fn address(&self, program: &Program, id: ObjectId) -> u32 {
        let object = &program.objects[id];
        let made_up = (self.places[id].start as u32).checked_next_multiple_of(object.align.unwrap_or(1));
        object.at.map(u32::from).or(made_up).unwrap_or(0)
    }

    pub(super) fn add_cell(&mut self, bits: u32) -> Slot {
        self.cells.push(bits);
        self.cells.len() as Slot - 1
    }

    /// Fills an object with noise.
    pub(super) fn scramble(&mut self, id: ObjectId, ty: Ty) {
        for cell in &mut self.cells[self.places[id].clone()] {
            self.noise = next(self.noise);
            *cell = (self.noise >> 32) as u32 & ty.mask();
        }
    }
}

/// Knuth's linear congruential generator.
fn next(noise: u64) -> u64 {
    noise.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407)
}
