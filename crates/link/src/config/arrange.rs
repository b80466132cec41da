//! Gives segments their addresses, area by area and in the order of the configuration.

use std::collections::BTreeMap;

use super::{Area, Config, ConfigError, Expression, Name, Position, Result, SegmentRule};

/// No area, and no file, is larger.
pub(super) const MAX_BYTES: i64 = 16 << 20;
/// Symbols that are defined by way of others.
const MAX_SYMBOL_DEPTH: usize = 16;

/// One object's share of a segment.
pub struct Part<'a> {
    pub segment: &'a str,
    pub size: u32,
    pub alignment: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arrangement {
    /// The segments that the program has, by name.
    pub(super) segments: BTreeMap<String, PlacedSegment>,
    pub(super) areas: Vec<PlacedArea>,
    /// For each part, its offset in its segment.
    pub(super) offsets: Vec<u32>,
    /// What the configuration defines.
    pub symbols: BTreeMap<String, i64>,
    /// What does not fit. Everything has an address all the same, since sizes may still depend on them.
    pub faults: Vec<ConfigError>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct PlacedSegment {
    pub load: u32,
    pub run: u32,
    pub size: u32,
    pub fill: u8,
    bank: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PlacedArea {
    pub start: u32,
    /// The end of what it puts in its file.
    pub end: u32,
    pub limit: u32,
    pub fill: u8,
}

/// The section that a source starts in is the segment that ca65 starts in.
pub(super) fn segment_name(section: &str) -> &str {
    if section == ".text" { "CODE" } else { section }
}

impl Arrangement {
    /// The address that a segment runs at, and the `bank` of its area.
    pub fn place_of(&self, segment: &str) -> Option<(u32, Option<i64>)> {
        self.segments.get(segment_name(segment)).map(|segment| (segment.run, segment.bank))
    }
}

impl Config {
    /// `exports` gives the value of a symbol of the program's.
    pub fn arrange(&self, parts: &[Part], exports: &dyn Fn(&str) -> Option<i64>) -> Arrangement {
        let mut arranger = Arranger {
            config: self,
            exports,
            done: Arrangement::default(),
            file_sizes: BTreeMap::new(),
            computed: BTreeMap::new(),
        };
        arranger.measure(parts);
        for (index, area) in self.areas.iter().enumerate() {
            arranger.fill_area(index, area);
        }
        for symbol in &self.symbols {
            match arranger.symbol(&symbol.name, 0) {
                Ok(_)
                    if symbol.value.is_none() || (symbol.is_weak && exports(&symbol.name.text).is_some()) => {
                }
                Ok(value) => drop(arranger.done.symbols.insert(symbol.name.text.clone(), value)),
                Err(fault) => arranger.done.faults.push(fault),
            }
        }
        arranger.done
    }
}

struct Arranger<'a> {
    config: &'a Config,
    exports: &'a dyn Fn(&str) -> Option<i64>,
    done: Arrangement,
    file_sizes: BTreeMap<&'a str, u32>,
    /// The entries of `SYMBOLS` that have been worked out. Doing that at each use takes exponential time.
    computed: BTreeMap<String, i64>,
}

impl<'a> Arranger<'a> {
    fn measure(&mut self, parts: &[Part]) {
        // Every object of ca65's has these, if only empty.
        let standard = ["CODE", "RODATA", "DATA", "BSS", "ZEROPAGE"];
        self.done.segments = standard.map(|name| (name.to_owned(), PlacedSegment::default())).into();
        for part in parts {
            let segment = self.done.segments.entry(part.segment.to_owned()).or_default();
            let offset = segment.size.next_multiple_of(part.alignment);
            segment.size = (offset + part.size).min(2 * MAX_BYTES as u32);
            self.done.offsets.push(offset);
        }
        for (name, segment) in &self.done.segments {
            if segment.size > 0 && !self.config.segments.iter().any(|rule| rule.name.text == *name) {
                let message = format!("the configuration's `SEGMENTS` has no `{name}`");
                self.done.faults.push(ConfigError { message, place: None });
            }
        }
    }

    fn fill_area(&mut self, index: usize, area: &'a Area) {
        let name = &area.name;
        let (start, size) =
            (self.number(&area.start, name, 0, MAX_BYTES), self.number(&area.size, name, 0, MAX_BYTES));
        let fill = area.fill.as_ref().map_or(0, |fill| self.number(fill, name, 0, 255) as u8);
        let bank = area.bank.as_ref().map(|bank| self.number(bank, name, 0, MAX_BYTES).into());
        let file_offset = self.file_sizes.get(&*area.file).copied().unwrap_or(0);
        self.define(area.defines, name, [("START", start), ("SIZE", size), ("FILEOFFS", file_offset)]);

        let (mut next, mut end) = (start, start);
        for rule in self.config.segments.iter().filter(|rule| rule.load == index || rule.run == index) {
            let Some(mut segment) = self.done.segments.get(&rule.name.text).cloned() else { continue };
            let address = self.address(rule, rule.run == index, start, next);
            if rule.run == index {
                (segment.run, segment.bank) = (address, bank);
                self.define(rule.defines, &rule.name, [("RUN", address), ("SIZE", segment.size)]);
            }
            if rule.load == index {
                segment.load = address;
                segment.fill =
                    rule.fill.as_ref().map_or(fill, |fill| self.number(fill, &rule.name, 0, 255) as u8);
                self.define(rule.defines, &rule.name, [("LOAD", address)]);
                end = if rule.is_blank { end } else { address + segment.size };
            }
            let fitted = next <= start + size;
            next = (address + segment.size).min(4 * MAX_BYTES as u32);
            if fitted && next > start + size {
                let excess = next - start - size;
                let message =
                    format!("segment `{}` overflows the area `{}` by {excess}", rule.name.text, name.text);
                self.done.faults.push(name.error(message + if excess == 1 { " byte" } else { " bytes" }));
            }
            self.done.segments.insert(rule.name.text.clone(), segment);
        }
        self.define(area.defines, name, [("LAST", next)]);
        let end = if area.is_filled { start + size } else { end };
        self.file_sizes.insert(&area.file, file_offset.saturating_add(end - start));
        self.done.areas.push(PlacedArea { start, end, limit: start + size, fill });
    }

    /// Where a segment lies in an area that begins at `start` and is free from `next` on.
    fn address(&mut self, rule: &SegmentRule, runs_here: bool, start: u32, next: u32) -> u32 {
        let name = &rule.name;
        let wanted = match (runs_here, &rule.position, &rule.load_alignment) {
            (true, Some(Position::Aligned(alignment)), _) | (false, _, Some(alignment)) => {
                next.next_multiple_of(self.number(alignment, name, 1, 0x1_0000))
            }
            (true, Some(Position::Offset(offset)), _) => start + self.number(offset, name, 0, MAX_BYTES),
            (true, Some(Position::Start(address)), _) => self.number(address, name, 0, MAX_BYTES),
            _ => next,
        };
        if wanted < next {
            let message = format!(
                "segment `{}` is to start at ${wanted:04X}, but its area is free only from ${next:04X} on",
                name.text
            );
            self.done.faults.push(name.error(message));
        }
        wanted.max(next)
    }

    fn define<const N: usize>(&mut self, is_wanted: bool, owner: &Name, symbols: [(&str, u32); N]) {
        let symbols = symbols.into_iter().filter(|_| is_wanted);
        self.done
            .symbols
            .extend(symbols.map(|(what, value)| (format!("__{}_{what}__", owner.text), value.into())));
    }

    /// A faulty number is reported, and counts as `min`.
    fn number(&mut self, expression: &Expression, owner: &Name, min: i64, max: i64) -> u32 {
        let in_range =
            |value| match (min..=max).contains(&value) {
                true => Ok(value),
                false => Err(owner
                    .error(format!("a number of `{}` is {value}, and not from {min} to {max}", owner.text))),
            };
        let value = expression.value(owner, |name| self.symbol(name, 0)).and_then(in_range);
        value.map_err(|fault| self.done.faults.push(fault)).unwrap_or(min) as u32
    }

    fn symbol(&mut self, name: &Name, depth: usize) -> Result<i64> {
        let given = self.done.symbols.get(&name.text).copied().or_else(|| (self.exports)(&name.text));
        if let Some(value) = given.or_else(|| self.computed.get(&name.text).copied()) {
            return Ok(value);
        }
        let rule = self.config.symbols.iter().find(|symbol| symbol.name.text == name.text);
        match rule.and_then(|rule| rule.value.as_ref()) {
            Some(value) if depth < MAX_SYMBOL_DEPTH => {
                let value = value.value(name, |name| self.symbol(name, depth + 1))?;
                self.computed.insert(name.text.clone(), value);
                Ok(value)
            }
            Some(_) => Err(name.error(format!("`{}` is defined in terms of itself", name.text))),
            None => Err(name
                .error(format!("`{}` is not defined above, and the program does not export it", name.text))),
        }
    }
}
