//! The items of a function while they are relaxed, in a gap buffer.
//!
//! Items before the gap know their offset from the start, and those after it their distance from the
//! end. So every offset is known at once, and an edit costs only its distance from the last one.

use std::ops::{Index, Range};

use index_vec::IndexVec;

use super::{Item, Slot};
use crate::code::Label;

#[derive(Clone, Copy)]
enum Offset {
    FromStart(i32),
    FromEnd(i32),
}

#[derive(Default)]
pub struct Buffer {
    before: Vec<(Slot, Offset)>,
    /// Last first.
    after: Vec<(Slot, Offset)>,
    /// The bytes before the gap, and after it.
    bytes: [i32; 2],
    labels: IndexVec<Label, Offset>,
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.before.len() + self.after.len()
    }

    pub fn size(&self) -> i32 {
        self.bytes[0] + self.bytes[1]
    }

    pub fn offset(&self, position: usize) -> i32 {
        self.resolve(self.entry(position).1)
    }

    pub fn label_offset(&self, label: Label) -> i32 {
        self.resolve(self.labels[label])
    }

    /// The positions whose offsets lie within `distance` of this one's.
    pub fn around(&self, position: usize, distance: i32) -> Range<usize> {
        let is_near = |other: &usize| (self.offset(*other) - self.offset(position)).abs() <= distance;
        position - (0..position).rev().take_while(is_near).count()
            ..position + (position..self.len()).take_while(is_near).count()
    }

    pub fn push(&mut self, slot: Slot) {
        self.splice(self.len()..self.len(), &[slot]);
    }

    pub fn splice(&mut self, old: Range<usize>, new: &[Slot]) {
        while self.before.len() < old.end {
            let slot = self.take_after();
            self.put_before(slot);
        }
        while self.before.len() > old.end {
            let slot = self.take_before();
            self.put_after(slot);
        }
        old.for_each(|_| _ = self.take_before());
        new.iter().for_each(|&slot| self.put_before(slot));
    }

    pub fn into_items(self) -> Vec<Item> {
        self.before.iter().chain(self.after.iter().rev()).map(|(slot, _)| slot.item).collect()
    }

    fn entry(&self, position: usize) -> &(Slot, Offset) {
        self.before.get(position).unwrap_or_else(|| &self.after[self.len() - 1 - position])
    }

    fn resolve(&self, offset: Offset) -> i32 {
        match offset {
            Offset::FromStart(offset) => offset,
            Offset::FromEnd(distance) => self.size() - distance,
        }
    }

    fn take_before(&mut self) -> Slot {
        let (slot, _) = self.before.pop().expect("the range lies within the buffer");
        self.bytes[0] -= slot.item.size() as i32;
        slot
    }

    fn take_after(&mut self) -> Slot {
        let (slot, _) = self.after.pop().expect("the range lies within the buffer");
        self.bytes[1] -= slot.item.size() as i32;
        slot
    }

    fn put_before(&mut self, slot: Slot) {
        let entry = self.placed(slot, Offset::FromStart(self.bytes[0]));
        self.before.push(entry);
        self.bytes[0] += slot.item.size() as i32;
    }

    fn put_after(&mut self, slot: Slot) {
        self.bytes[1] += slot.item.size() as i32;
        let entry = self.placed(slot, Offset::FromEnd(self.bytes[1]));
        self.after.push(entry);
    }

    fn placed(&mut self, slot: Slot, offset: Offset) -> (Slot, Offset) {
        if let Item::Label(label) = slot.item {
            self.labels.resize(self.labels.len().max(label.index() + 1), offset);
            self.labels[label] = offset;
        }
        (slot, offset)
    }
}

impl Index<usize> for Buffer {
    type Output = Slot;

    fn index(&self, position: usize) -> &Slot {
        &self.entry(position).0
    }
}
