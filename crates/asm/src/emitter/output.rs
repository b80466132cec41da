//! The sections that one pass writes.
//!
//! A segment is what the source names and returns to. It is made of sections: `org` ends one and starts
//! another at a fixed address.

use std::ops::Range;

use ply8_link::{ADDRESS_SPACE, Arrangement, Placement, RelocationKind, SectionKind};
use rustc_hash::FxHashMap;

use crate::dialects::{Layout, Rules};
use crate::value::{Labels, Target, Value};

/// Where `ld65 -t none` puts code and the zero page.
const CA65_ORIGINS: (u32, u32) = (0x1000, 0x80);
/// The order in which it puts segments. Others follow, in the order of the source.
const CA65_ORDER: [&str; 6] = ["STARTUP", "LOWCODE", "ONCE", "CODE", "RODATA", "DATA"];

/// A field that the linker fills.
#[derive(Clone, Copy)]
pub struct Fixup {
    pub offset: u32,
    pub kind: RelocationKind,
    /// `None` for a branch from a floating section to a constant address.
    pub target: Option<Target>,
    pub addend: i64,
}

pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    pub placement: Placement,
    pub keep: bool,
    /// Known for a fixed section, and for every section of a whole program.
    pub address: Option<u32>,
    /// Where the source wants a floating section of a whole program.
    pub start: Option<u16>,
    pub size: u32,
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
    /// What fills the gap below it in a flat binary.
    pub gap_fill: u8,
    /// Whether a label or `$` lies in it, so that it is needed even if it is empty.
    pub is_referenced: bool,
    /// The address that ca65's `.org` gave its first byte.
    pub declared_origin: Option<u32>,
    /// The bytes that a configuration of ld65's may fill, since the source only reserved them.
    pub reserved: Vec<Range<u32>>,
    /// The `bank` that one gives it.
    pub bank: Option<i64>,
}

struct Segment {
    section: usize,
    /// The address that code takes itself to be at, where that differs from where it is stored.
    phase: Option<i64>,
}

/// For a whole program, the address of each floating section by name.
pub type Addresses = FxHashMap<String, u32>;

pub struct Output {
    layout: Layout,
    pub sections: Vec<Section>,
    segments: FxHashMap<String, Segment>,
    current: Segment,
    /// From the pass before; `None` if the linker places the sections.
    addresses: Option<Addresses>,
    /// In their place, under a configuration.
    arrangement: Option<Arrangement>,
    reserves_by_skipping: bool,
    pub gap_fill: u8,
    /// Whether the phase carries over into other segments, as that of ca65's `.org` does.
    pub shares_phase: bool,
    /// The number of bytes written, in all sections.
    pub written: usize,
}

impl Section {
    pub fn is_used(&self) -> bool {
        self.size > 0 || self.is_referenced
    }
}

impl Output {
    pub fn new(rules: &Rules, addresses: Option<Addresses>, arrangement: Option<Arrangement>) -> Output {
        let mut output = Output {
            layout: rules.layout,
            sections: Vec::new(),
            segments: FxHashMap::default(),
            current: Segment { section: 0, phase: None },
            gap_fill: rules.gap_fill,
            shares_phase: rules.layout == Layout::Ld65,
            written: 0,
            addresses,
            arrangement,
            reserves_by_skipping: rules.reserves_by_skipping,
        };
        let starts_at_zero = output.addresses.is_some()
            && output.arrangement.is_none()
            && !matches!(rules.layout, Layout::Ld65 | Layout::InOrder);
        let placement = if starts_at_zero { Placement::Fixed(0) } else { Placement::ANYWHERE };
        output.open(output.first_segment_name(), SectionKind::Code, placement, true);
        output
    }

    pub fn first_segment_name(&self) -> &'static str {
        if self.layout == Layout::Ld65 { "CODE" } else { ".text" }
    }

    pub fn section(&self) -> &Section {
        &self.sections[self.current.section]
    }

    pub fn section_mut(&mut self) -> &mut Section {
        &mut self.sections[self.current.section]
    }

    pub fn section_number(&self) -> u32 {
        self.current.section as u32
    }

    fn open(&mut self, name: &str, kind: SectionKind, placement: Placement, keep: bool) {
        let (code_origin, zero_page_origin) = self.origins();
        let guess = if placement == Placement::ZeroPage { zero_page_origin } else { code_origin };
        let arranged = self.arrangement.as_ref().and_then(|arrangement| arrangement.place_of(name));
        let address = match placement {
            Placement::Fixed(address) => Some(address.into()),
            _ if let Some((address, _)) = arranged => Some(address),
            _ => self.addresses.as_ref().map(|addresses| addresses.get(name).copied().unwrap_or(guess)),
        };
        self.current.section = self.sections.len();
        self.sections.push(Section {
            name: name.to_owned(),
            kind,
            placement,
            keep,
            address,
            start: None,
            size: 0,
            bytes: Vec::new(),
            fixups: Vec::new(),
            gap_fill: self.gap_fill,
            is_referenced: false,
            declared_origin: None,
            reserved: Vec::new(),
            bank: arranged.and_then(|(_, bank)| bank),
        });
    }

    /// Goes on with the segment of this name, or starts it with the properties given.
    pub fn switch_to(&mut self, name: &str, kind: SectionKind, placement: Placement, keep: bool) {
        let Segment { section, phase } = self.current;
        self.segments.insert(self.section().name.clone(), Segment { section, phase });
        match self.segments.remove(name) {
            Some(segment) => self.current = segment,
            None => {
                self.open(name, kind, placement, keep);
                self.current.phase = None;
            }
        }
        if self.shares_phase {
            self.current.phase = phase;
        }
    }

    /// Goes on at a fixed address.
    pub fn set_origin(&mut self, address: u16) {
        let (name, kind) = (self.section().name.clone(), self.section().kind);
        self.open(&name, kind, Placement::Fixed(address), true);
    }

    pub fn set_phase(&mut self, phase: Option<i64>) {
        self.current.phase = phase;
    }

    pub fn is_phased(&self) -> bool {
        self.current.phase.is_some()
    }

    /// The address of the next byte, as code sees it.
    pub fn here(&self) -> Value {
        let section = self.section();
        let stored_at = section.address.map(|address| i64::from(address + section.size));
        let address = match self.current.phase.or(stored_at) {
            Some(address) => {
                let is_absolute = self.arrangement.is_some()
                    && self.current.phase.is_none()
                    && matches!(section.placement, Placement::Floating { .. });
                Value { is_absolute, ..Value::constant(address) }
            }
            None => Value::relative_to(Target::Section(self.section_number()), section.size.into()),
        };
        // nasm counts from the start of a section, so a section that moves must not seem to stretch.
        let moves = self.layout == Layout::InOrder && self.current.phase.is_none();
        let labels = Labels::one_in(self.section_number(), section.address.filter(|_| moves).unwrap_or(0));
        Value { labels, ..address }
    }

    /// Whether the section has run past the end of memory.
    pub fn overflows(&self) -> bool {
        let section = self.section();
        let start = if let Placement::Fixed(address) = section.placement { address.into() } else { 0 };
        start + section.size > ADDRESS_SPACE
    }

    /// In RAM, bytes only take up room.
    pub fn emit(&mut self, bytes: &[u8]) {
        self.grow(bytes.len(), |stored| stored.extend_from_slice(bytes));
    }

    pub fn fill(&mut self, count: usize, byte: u8) {
        self.grow(count, |stored| stored.resize(stored.len() + count, byte));
    }

    /// Takes up room whose bytes the source does not give.
    pub fn reserve(&mut self, count: usize) {
        let section = &mut self.sections[self.current.section];
        let end = section.size + count as u32;
        if let (Placement::Fixed(start), true) =
            (section.placement, self.reserves_by_skipping && self.current.phase.is_none())
            && let Ok(address) = u16::try_from(u32::from(start) + end)
            && section.kind != SectionKind::Ram
        {
            return self.set_origin(address);
        }
        if self.layout == Layout::Ld65 && count > 0 {
            let start = section
                .reserved
                .pop_if(|last| last.end == section.size)
                .map_or(section.size, |last| last.start);
            section.reserved.push(start..end);
        }
        self.fill(count, 0);
    }

    fn grow(&mut self, count: usize, store: impl FnOnce(&mut Vec<u8>)) {
        let (phase, is_ca65) = (self.current.phase, self.layout == Layout::Ld65);
        self.current.phase = phase.map(|address| address + count as i64);
        self.written += count;
        let section = self.section_mut();
        if section.size == 0 && is_ca65 {
            section.declared_origin = phase.and_then(|address| address.try_into().ok());
        }
        section.size += count as u32;
        if section.kind != SectionKind::Ram {
            store(&mut section.bytes);
        }
    }

    fn origins(&self) -> (u32, u32) {
        if self.layout == Layout::Ld65 { CA65_ORIGINS } else { (0, 0) }
    }

    /// Where the floating sections of a whole program go: code above the highest fixed byte, then RAM.
    pub fn lay_out(&self) -> Option<Addresses> {
        self.addresses.as_ref()?;
        let (fixed, mut floating): (Vec<_>, Vec<_>) =
            self.sections.iter().partition(|section| matches!(section.placement, Placement::Fixed(_)));
        floating.sort_by_key(|section| {
            let rank = CA65_ORDER.iter().position(|name| *name == section.name).unwrap_or(CA65_ORDER.len());
            (section.kind == SectionKind::Ram, rank)
        });
        let fixed_ends =
            fixed.iter().filter(|s| !s.bytes.is_empty()).filter_map(|s| Some(s.address? + s.size));
        let (code_origin, mut zero_page) = self.origins();
        let in_zero_page = floating.iter().filter(|section| section.placement == Placement::ZeroPage);
        if zero_page + in_zero_page.map(|section| section.size).sum::<u32>() > 256 {
            zero_page = 0;
        }
        let mut next = fixed_ends.max().unwrap_or(code_origin);
        let place = |section: &&Section| {
            let next = if section.placement == Placement::ZeroPage { &mut zero_page } else { &mut next };
            let address = match section.placement {
                _ if let Some(start) = { section.start } => start.into(),
                Placement::Floating { align } => next.next_multiple_of(align.into()),
                Placement::WithinPage if *next % 256 + section.size > 256 => next.next_multiple_of(256),
                _ => *next,
            };
            *next = address + section.size;
            (section.name.clone(), address)
        };
        Some(floating.iter().map(place).collect())
    }

    pub fn arrangement(&self) -> Option<&Arrangement> {
        self.arrangement.as_ref()
    }

    /// Whether ld65 would know a segment without being given a configuration.
    pub fn is_standard(name: &str) -> bool {
        CA65_ORDER.contains(&name) || matches!(name, "ZEROPAGE" | "BSS" | "NULL")
    }

    /// Whether this pass took each section to be where `addresses` puts it.
    pub fn agrees_with(&self, addresses: &Addresses) -> bool {
        self.sections.iter().all(|section| {
            matches!(section.placement, Placement::Fixed(_))
                || !section.is_used()
                || section.address == addresses.get(&section.name).copied()
        })
    }
}
