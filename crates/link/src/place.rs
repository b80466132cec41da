//! Gives each section an address.
//!
//! Fixed sections go where they must. Those with a constraint (zero page, alignment, one page) come next,
//! each at the lowest address that suits it. The rest fill the gaps from the bottom up. A gap that
//! cannot hold them all gets the subset that fills it best, so a byte is left as padding only when no
//! choice of sections could use it.

use std::cmp::Reverse;
use std::ops::Range;

use ply8_isa::Cpu;

use crate::free_space::FreeSpace;
use crate::resolve::LiveSection;
use crate::{Definition, FILL_SYMBOL, Layout, LinkError, Memory, Placement, SectionKind};

/// How many functions and tables an overflow error lists.
const LARGEST_LISTED: usize = 10;

struct Placer<'a> {
    sections: &'a [LiveSection<'a>],
    /// The addresses of each section, once it has them.
    places: Vec<Option<Range<u32>>>,
    /// Whether RAM has addresses of its own, which may equal those of ROM.
    separate_ram: bool,
}

/// The address of each of `sections`.
pub(crate) fn place(cpu: Cpu, sections: &[LiveSection], layout: &Layout) -> Result<Vec<u16>, Vec<LinkError>> {
    let fixed_place = |live: &LiveSection| match live.section.placement {
        Placement::Fixed(address) => Some(address.into()..u32::from(address) + live.section.size),
        _ => None,
    };
    let places = sections.iter().map(fixed_place).collect();
    let mut placer = Placer { sections, places, separate_ram: cpu.info().separate_ram };
    let mut errors = placer.overlaps();
    errors.extend(placer.outside_rom(&layout.rom));
    errors.extend(placer.place_floating(Memory::Rom, &layout.rom).err());
    errors.extend(placer.place_floating(Memory::Ram, &layout.ram).err());
    if !errors.is_empty() {
        return Err(errors);
    }
    Ok(placer.places.into_iter().flatten().map(|place| place.start as u16).collect())
}

impl Placer<'_> {
    fn memory(&self, index: usize) -> Memory {
        if self.sections[index].section.kind == SectionKind::Ram { Memory::Ram } else { Memory::Rom }
    }

    fn size(&self, index: usize) -> u32 {
        self.sections[index].section.size
    }

    fn placed(&self) -> impl Iterator<Item = (usize, &Range<u32>)> {
        let places = self.places.iter().enumerate();
        places.filter_map(|(index, place)| Some((index, place.as_ref().filter(|place| !place.is_empty())?)))
    }

    /// An object may overlay its own variables on anything of its own. All other overlaps are faults.
    fn overlaps(&self) -> Vec<LinkError> {
        let may_overlap = |a: usize, b: usize| {
            let kinds = [self.memory(a), self.memory(b)];
            (kinds.contains(&Memory::Ram) && self.sections[a].object_index == self.sections[b].object_index)
                || (self.separate_ram && kinds[0] != kinds[1])
        };
        let mut placed: Vec<_> = self.placed().collect();
        placed.sort_by_key(|(_, place)| place.start);
        let first_clash = |(position, &(a, place)): (usize, &(usize, &Range<u32>))| {
            let mut later = placed[position + 1..].iter().take_while(|(_, other)| other.start < place.end);
            let &(b, other) = later.find(|&&(b, _)| !may_overlap(a, b))?;
            let (first, second) = (self.sections[a].describe(), self.sections[b].describe());
            Some(LinkError::Overlap { first, second, at: other.start..other.end.min(place.end) })
        };
        placed.iter().enumerate().filter_map(first_clash).collect()
    }

    /// Fixed RAM is not checked: it may be a screen or a device.
    fn outside_rom(&self, rom: &[Range<u32>]) -> Vec<LinkError> {
        let space = FreeSpace::new(rom);
        let check = |(index, at): (usize, &Range<u32>)| {
            let outside = self.size(index) - space.within(at);
            (outside > 0 && self.memory(index) == Memory::Rom).then(|| {
                let section = self.sections[index].describe();
                LinkError::OutsideRom { section, at: at.clone(), outside, rom: rom.to_vec() }
            })
        };
        self.placed().filter_map(check).collect()
    }

    fn place_floating(&mut self, memory: Memory, regions: &[Range<u32>]) -> Result<(), LinkError> {
        let mut space = FreeSpace::new(regions);
        for (_, place) in
            self.placed().filter(|&(index, _)| !self.separate_ram || self.memory(index) == memory)
        {
            space.take(place);
        }
        let (mut free, mut constrained): (Vec<_>, Vec<_>) = self
            .unplaced(memory)
            .partition(|&index| self.sections[index].section.placement == Placement::ANYWHERE);
        constrained.sort_by_key(|&index| {
            let strictness = match self.sections[index].section.placement {
                Placement::ZeroPage => u32::MAX,
                Placement::Floating { align } => align.into(),
                _ => 1,
            };
            Reverse((strictness, self.size(index)))
        });
        for index in constrained {
            if let Some(start) = space.first_fit(self.size(index), self.sections[index].section.placement) {
                self.put(index, start, &mut space);
            }
        }
        for gap in space.gaps().to_vec() {
            let sizes: Vec<_> = free.iter().map(|&index| self.size(index)).collect();
            let mut start = gap.start;
            for position in best_fill(&sizes, gap.end - gap.start) {
                start = self.put(free[position], start, &mut space);
            }
            free.retain(|&index| self.places[index].is_none());
        }
        // An empty section needs no room, only some address for its labels.
        for index in self.unplaced(memory).filter(|&index| self.size(index) == 0).collect::<Vec<_>>() {
            self.places[index] = Some(0..0);
        }
        self.shortage(memory, regions, &space).map_or(Ok(()), Err)
    }

    fn unplaced(&self, memory: Memory) -> impl Iterator<Item = usize> {
        (0..self.sections.len())
            .filter(move |&index| self.places[index].is_none() && self.memory(index) == memory)
    }

    /// Places a section and gives the address after it.
    fn put(&mut self, index: usize, start: u32, space: &mut FreeSpace) -> u32 {
        let place = start..start + self.size(index);
        space.take(&place);
        self.places[index].insert(place).end
    }

    /// The error for the sections that found no room, if there are any.
    fn shortage(&self, memory: Memory, regions: &[Range<u32>], space: &FreeSpace) -> Option<LinkError> {
        let in_zero_page = |&index: &usize| self.sections[index].section.placement == Placement::ZeroPage;
        let zero_page_full = self.unplaced(memory).any(|index| in_zero_page(&index));
        let window = if zero_page_full { 0..256 } else { 0..crate::ADDRESS_SPACE };
        let concerned =
            |index: &usize| self.memory(*index) == memory && (!zero_page_full || in_zero_page(index));
        let homeless: Vec<_> = self.unplaced(memory).filter(concerned).collect();
        let &biggest = homeless.iter().max_by_key(|&&index| self.size(index))?;
        let wanted = homeless.iter().fold(0u32, |sum, &index| sum.saturating_add(self.size(index)));
        let largest = self.largest((0..self.sections.len()).filter(concerned));
        let memory = if zero_page_full { Memory::ZeroPage } else { memory };
        Some(match wanted.saturating_sub(space.within(&window)).min(u32::MAX / 2) {
            0 => {
                let section = self.sections[biggest].describe();
                LinkError::NoGap { memory, section, size: self.size(biggest), largest }
            }
            overflow => {
                let available = FreeSpace::new(regions).within(&window);
                LinkError::Overflow { memory, overflow, available, largest }
            }
        })
    }

    /// The largest sections, each under the name of the symbol that covers it if there is one.
    fn largest(&self, indices: impl Iterator<Item = usize>) -> Vec<(String, u32)> {
        let mut indices: Vec<_> = indices.filter(|&index| self.size(index) > 0).collect();
        indices.sort_by_key(|&index| Reverse(self.size(index)));
        let entry = |&index: &usize| {
            let live = &self.sections[index];
            let start = Definition::InSection { section: live.section_index, offset: 0 };
            let symbol = live
                .object
                .symbols
                .iter()
                .find(|s| s.definition == start && s.size == live.section.size && s.name != FILL_SYMBOL);
            (symbol.map_or_else(|| live.describe(), |symbol| symbol.name.clone()), live.section.size)
        };
        indices.iter().take(LARGEST_LISTED).map(entry).collect()
    }
}

/// The positions, in order, of the `sizes` whose sum comes closest to `room` without passing it.
///
/// The largest size that fits is always among them, since a later gap may be too small for it.
fn best_fill(sizes: &[u32], room: u32) -> Vec<usize> {
    let mut fitting: Vec<_> = (0..sizes.len()).filter(|&position| sizes[position] <= room).collect();
    if fitting.iter().map(|&position| u64::from(sizes[position])).sum::<u64>() < room.into() {
        return fitting;
    }
    fitting.sort_by_key(|&position| Reverse(sizes[position]));
    let Some((&largest, others)) = fitting.split_first() else { return fitting };
    let rest = (room - sizes[largest]) as usize;
    // `last_added[sum]` is the size that first made `sum` possible. Trying large ones first saves the small
    // ones, which are the most useful, for later gaps.
    let mut last_added = vec![None; rest + 1];
    let mut best = 0;
    for &position in others {
        let size = sizes[position] as usize;
        for sum in (size.max(1)..=rest.min(best + size)).rev() {
            if last_added[sum].is_none() && (sum == size || last_added[sum - size].is_some()) {
                last_added[sum] = Some(position);
                best = best.max(sum);
            }
        }
        if best == rest {
            break;
        }
    }
    let mut chosen = vec![largest];
    while let Some(position) = last_added[best] {
        chosen.push(position);
        best -= sizes[position] as usize;
    }
    chosen.sort_unstable();
    chosen
}
