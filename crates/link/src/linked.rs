//! A program with every address settled.

use std::ops::Range;

use ply8_isa::Cpu;

use crate::free_space::FreeSpace;
use crate::{Layout, SectionKind, SymbolKind};

/// The symbol that marks where a loader starts the program. The assembler's `end label` defines it.
pub const ENTRY_SYMBOL: &str = "_start";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linked {
    pub cpu: Cpu,
    pub layout: Layout,
    /// The runs of ROM bytes, in ascending order. No two touch, but the banks of a configuration overlap.
    pub segments: Vec<Segment>,
    /// In ascending order of address.
    pub sections: Vec<PlacedSection>,
    /// In ascending order of value.
    pub symbols: Vec<LinkedSymbol>,
    /// Code, constants and `padding`.
    pub rom_used: u32,
    /// The gaps shorter than a page that lie below a section, which is what alignment can cost. The gap
    /// below sections that end a region, as vectors do, is room to grow and does not count.
    pub padding: u32,
    /// The addresses of the layout's RAM that some section covers.
    pub ram_used: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub address: u16,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlacedSection {
    pub name: String,
    /// The name of the object it came from.
    pub object: String,
    pub kind: SectionKind,
    pub address: u16,
    pub size: u32,
    /// With relocations filled in; empty for RAM.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkedSymbol {
    pub name: String,
    pub value: i32,
    pub size: u32,
    pub kind: SymbolKind,
    pub global: bool,
    /// An index into the program's sections; `None` for an absolute symbol.
    pub section: Option<usize>,
}

impl PlacedSection {
    pub fn range(&self) -> Range<u32> {
        self.address.into()..u32::from(self.address) + self.size
    }
}

impl LinkedSymbol {
    /// The value, unless the symbol is a constant or lies outside memory.
    pub fn address(&self) -> Option<u16> {
        u16::try_from(self.value).ok().filter(|_| self.kind != SymbolKind::Constant)
    }
}

impl Linked {
    pub(crate) fn new(
        cpu: Cpu,
        layout: Layout,
        sections: Vec<PlacedSection>,
        mut symbols: Vec<LinkedSymbol>,
    ) -> Linked {
        symbols.sort_by_key(|symbol| symbol.value);
        let segments = segments(&sections);
        let padding =
            FreeSpace::new(&layout.rom).gaps().iter().map(|region| padding(&segments, region)).sum();
        let rom_used = padding + segments.iter().map(|segment| segment.bytes.len() as u32).sum::<u32>();
        let mut ram = FreeSpace::new(&layout.ram);
        let ram_size = ram.total();
        for section in sections.iter().filter(|section| section.kind == SectionKind::Ram) {
            ram.take(&section.range());
        }
        Linked {
            cpu,
            layout,
            segments,
            sections,
            symbols,
            rom_used,
            padding,
            ram_used: ram_size - ram.total(),
        }
    }

    /// The symbol of this name; an exported one goes before those private to an object.
    pub fn symbol(&self, name: &str) -> Option<&LinkedSymbol> {
        self.symbols.iter().filter(|symbol| symbol.name == name).min_by_key(|symbol| !symbol.global)
    }

    /// The value of a symbol, if it has 16 bits.
    pub fn address_of(&self, name: &str) -> Option<u16> {
        self.symbol(name)?.value.try_into().ok()
    }

    /// The address of [`ENTRY_SYMBOL`].
    pub fn entry(&self) -> Option<u16> {
        self.address_of(ENTRY_SYMBOL)
    }
}

fn segments(sections: &[PlacedSection]) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    for section in sections.iter().filter(|section| !section.bytes.is_empty()) {
        match segments.last_mut() {
            Some(last) if usize::from(last.address) + last.bytes.len() == section.address.into() => {
                last.bytes.extend(&section.bytes);
            }
            _ => segments.push(Segment { address: section.address, bytes: section.bytes.clone() }),
        }
    }
    segments
}

fn padding(segments: &[Segment], region: &Range<u32>) -> u32 {
    let mut previous_end = region.start;
    let mut padding = 0;
    for segment in segments.iter().filter(|segment| region.contains(&segment.address.into())) {
        let gap = u32::from(segment.address).saturating_sub(previous_end);
        previous_end = u32::from(segment.address) + segment.bytes.len() as u32;
        if gap < 256 && previous_end < region.end {
            padding += gap;
        }
    }
    padding
}
