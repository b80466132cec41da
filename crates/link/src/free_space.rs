//! A set of unused addresses.

use std::ops::Range;

use crate::{ADDRESS_SPACE, Placement};

/// Gaps in ascending order; none is empty and no two touch.
#[derive(Clone, Debug)]
pub(crate) struct FreeSpace {
    gaps: Vec<Range<u32>>,
}

impl FreeSpace {
    pub fn new(regions: &[Range<u32>]) -> FreeSpace {
        let mut regions: Vec<_> = regions.iter().map(|r| r.start..r.end.min(ADDRESS_SPACE)).collect();
        regions.sort_by_key(|region| region.start);
        let mut gaps: Vec<Range<u32>> = Vec::new();
        for region in regions.into_iter().filter(|region| !region.is_empty()) {
            match gaps.last_mut() {
                Some(last) if region.start <= last.end => last.end = last.end.max(region.end),
                _ => gaps.push(region),
            }
        }
        FreeSpace { gaps }
    }

    pub fn gaps(&self) -> &[Range<u32>] {
        &self.gaps
    }

    pub fn total(&self) -> u32 {
        self.within(&(0..ADDRESS_SPACE))
    }

    /// How many of the addresses in `range` are free.
    pub fn within(&self, range: &Range<u32>) -> u32 {
        self.gaps.iter().map(|gap| gap.end.min(range.end).saturating_sub(gap.start.max(range.start))).sum()
    }

    pub fn take(&mut self, range: &Range<u32>) {
        let first = self.gaps.partition_point(|gap| gap.end <= range.start);
        let end = self.gaps.partition_point(|gap| gap.start < range.end);
        if first < end && !range.is_empty() {
            let remains = [self.gaps[first].start..range.start, range.end..self.gaps[end - 1].end];
            self.gaps.splice(first..end, remains.into_iter().filter(|gap| !gap.is_empty()));
        }
    }

    /// The lowest address with `size` free bytes that `placement` allows.
    pub fn first_fit(&self, size: u32, placement: Placement) -> Option<u32> {
        self.gaps.iter().find_map(|gap| {
            let (start, end) = match placement {
                Placement::Floating { align } => (gap.start.next_multiple_of(align.into()), gap.end),
                Placement::WithinPage if gap.start % 256 + size > 256 => {
                    (gap.start.next_multiple_of(256), gap.end)
                }
                Placement::ZeroPage => (gap.start, gap.end.min(256)),
                _ => (gap.start, gap.end),
            };
            (start + size <= end && start < ADDRESS_SPACE).then_some(start)
        })
    }
}
