//! A set of free addresses.

use std::ops::Range;

use crate::mir::Address;

pub struct Space {
    /// In order, and not touching.
    free: Vec<Range<Address>>,
}

pub fn within_page(at: Address, len: u32) -> bool {
    at >> 8 == (at + len - 1) >> 8
}

impl Space {
    pub fn new(ranges: &[Range<Address>]) -> Self {
        let mut space = Space { free: ranges.to_vec() };
        space.merge();
        space
    }

    pub fn add(&mut self, range: Range<Address>) {
        self.free.push(range);
        self.merge();
    }

    fn merge(&mut self) {
        self.free.retain(|range| !range.is_empty());
        self.free.sort_by_key(|range| range.start);
        self.free.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
    }

    pub fn remove(&mut self, taken: Range<Address>) {
        if !taken.is_empty() {
            let pieces = |range: &Range<Address>| {
                [range.start..range.end.min(taken.start), range.start.max(taken.end)..range.end]
            };
            self.free = self.free.iter().flat_map(pieces).filter(|range| !range.is_empty()).collect();
        }
    }

    pub fn ranges(&self) -> &[Range<Address>] {
        &self.free
    }

    pub fn free_bytes(&self) -> u32 {
        self.free_within(0..Address::MAX)
    }

    pub fn free_within(&self, part: Range<Address>) -> u32 {
        self.free
            .iter()
            .map(|range| range.end.min(part.end).saturating_sub(range.start.max(part.start)))
            .sum()
    }

    fn starts(&self, len: u32) -> impl DoubleEndedIterator<Item = Address> {
        self.free.iter().flat_map(move |range| range.start..(range.end + 1).saturating_sub(len))
    }

    /// Takes `len` bytes at the lowest address that `fits`.
    pub fn take(&mut self, len: u32, fits: impl Fn(Address) -> bool) -> Option<Address> {
        let at = self.starts(len).find(|&at| fits(at))?;
        self.remove(at..at + len);
        Some(at)
    }

    /// Takes `len` bytes at the highest address that `fits`.
    pub fn take_last(&mut self, len: u32, fits: impl Fn(Address) -> bool) -> Option<Address> {
        let at = self.starts(len).rfind(|&at| fits(at))?;
        self.remove(at..at + len);
        Some(at)
    }

    /// Takes up to `count` single bytes, lowest first.
    pub fn take_bytes(&mut self, count: u32, fits: impl Fn(Address) -> bool) -> Vec<Address> {
        (0..count).map_while(|_| self.take(1, &fits)).collect()
    }
}
