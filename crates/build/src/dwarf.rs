//! DWARF for a program's ELF file: the line of each compiled instruction, its function, and the calls that were inlined.

use std::collections::BTreeMap;
use std::convert::Infallible;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Range, RangeList,
    Sections, UnitEntryId,
};
use gimli::{Encoding, Format, LittleEndian, constants as dw};
use ply8_codegen::FunctionCode;
use ply8_ir::{DebugInfo, InlinedCallId};
use ply8_source::{Sources, Span};

use crate::Program;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 4 };

/// Each with its name. There are none for a program that is all assembly.
pub(crate) fn sections(program: &Program) -> Vec<(&'static str, Vec<u8>)> {
    let Some(code) = &program.code else { return Vec::new() };
    let mut writer = Writer::new(&program.sources, &code.debug, program.name());
    let mut ranges = Vec::new();
    for function in code.functions.iter().chain([&code.init]).filter(|function| function.bytes > 0) {
        if let Some(start) = program.linked.address_of(&function.name).map(u64::from) {
            writer.lines(function, start);
            writer.subprogram(function, start);
            ranges.push(start..start + u64::from(function.bytes));
        }
    }
    writer.set_ranges(writer.dwarf.unit.root(), ranges);

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    writer.dwarf.write(&mut sections).expect("every address is a constant, and fits");
    let mut filled = Vec::new();
    let Ok(()) = sections.for_each(|id, data| {
        filled.extend((!data.slice().is_empty()).then(|| (id.name(), data.slice().to_vec())));
        Ok::<_, Infallible>(())
    });
    filled
}

struct Writer<'a> {
    dwarf: DwarfUnit,
    sources: &'a Sources,
    debug: &'a DebugInfo,
    /// The entry that the inlined copies of each function refer to.
    origins: BTreeMap<&'a str, UnitEntryId>,
}

fn text(text: &str) -> AttributeValue {
    AttributeValue::String(text.into())
}

impl<'a> Writer<'a> {
    fn new(sources: &'a Sources, debug: &'a DebugInfo, name: &str) -> Self {
        let mut dwarf = DwarfUnit::new(ENCODING);
        let [folder, file] = [".", name].map(|it| LineString::String(it.into()));
        dwarf.unit.line_program = LineProgram::new(ENCODING, Default::default(), folder, None, file, None);
        let root = dwarf.unit.root();
        let root = dwarf.unit.get_mut(root);
        root.set(dw::DW_AT_producer, text("ply8"));
        root.set(dw::DW_AT_name, text(name));
        root.set(dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        Writer { dwarf, sources, debug, origins: BTreeMap::new() }
    }

    /// File, line and column.
    fn place(&mut self, span: Span) -> Option<(FileId, u64, u64)> {
        let (place, lines) = (self.sources.locate(span)?, &mut self.dwarf.unit.line_program);
        let file = lines.add_file(LineString::String(place.file.into()), lines.default_directory(), None);
        Some((file, place.line.into(), place.column.into()))
    }

    /// An instruction that the compiler added has the line before it, or else the function's first.
    fn lines(&mut self, function: &FunctionCode, start: u64) {
        let mut rows: Vec<_> = function
            .lines
            .iter()
            .filter_map(|line| Some((line.offset, self.place(line.location.span)?)))
            .collect();
        rows.dedup_by_key(|row| row.1);
        let Some(first) = rows.first_mut() else { return };
        first.0 = 0;
        let lines = &mut self.dwarf.unit.line_program;
        lines.begin_sequence(Some(Address::Constant(start)));
        for (offset, place) in rows {
            let row = lines.row();
            (row.address_offset, (row.file, row.line, row.column)) = (offset.into(), place);
            lines.generate_row();
        }
        lines.end_sequence(function.bytes.into());
    }

    fn subprogram(&mut self, function: &FunctionCode, start: u64) {
        let id = self.dwarf.unit.add(self.dwarf.unit.root(), dw::DW_TAG_subprogram);
        let entry = self.dwarf.unit.get_mut(id);
        entry.set(dw::DW_AT_name, text(&function.name));
        entry.set(dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start)));
        entry.set(dw::DW_AT_high_pc, AttributeValue::Udata(function.bytes.into()));

        let (calls, mut inlined_at) = (&self.debug.inlined_calls, None);
        let mut copies: BTreeMap<InlinedCallId, (UnitEntryId, Vec<std::ops::Range<u64>>)> = BTreeMap::new();
        for line in &function.lines {
            if !line.location.span.is_none() {
                inlined_at = line.location.inlined_at;
            }
            let chain: Vec<_> =
                std::iter::successors(inlined_at, |&call| calls[call].call.inlined_at).collect();
            let (address, mut parent) = (start + u64::from(line.offset), id);
            for call in chain.into_iter().rev() {
                let (copy, ranges) =
                    copies.entry(call).or_insert_with(|| (self.copy(call, parent), Vec::new()));
                let begin = ranges.pop_if(|last| last.end == address).map_or(address, |last| last.start);
                ranges.push(begin..address + u64::from(line.size));
                parent = *copy;
            }
        }
        copies.into_values().for_each(|(copy, ranges)| self.set_ranges(copy, ranges));
    }

    fn copy(&mut self, call: InlinedCallId, parent: UnitEntryId) -> UnitEntryId {
        let call = &self.debug.inlined_calls[call];
        let (place, unit) = (self.place(call.call.span), &mut self.dwarf.unit);
        let origin = *self.origins.entry(&call.callee).or_insert_with(|| {
            let origin = unit.add(unit.root(), dw::DW_TAG_subprogram);
            // Without a linkage name, addr2line takes that of the symbol around the address.
            for name in [dw::DW_AT_name, dw::DW_AT_linkage_name] {
                unit.get_mut(origin).set(name, text(&call.callee));
            }
            unit.get_mut(origin).set(dw::DW_AT_inline, AttributeValue::Inline(dw::DW_INL_inlined));
            origin
        });
        let id = unit.add(parent, dw::DW_TAG_inlined_subroutine);
        let entry = unit.get_mut(id);
        entry.set(dw::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        if let Some((file, line, _)) = place {
            entry.set(dw::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
            entry.set(dw::DW_AT_call_line, AttributeValue::Udata(line));
        }
        id
    }

    fn set_ranges(&mut self, entry: UnitEntryId, mut ranges: Vec<std::ops::Range<u64>>) {
        ranges.retain(|range| !range.is_empty());
        let pairs = ranges.into_iter().map(|range| Range::OffsetPair { begin: range.start, end: range.end });
        let list = self.dwarf.unit.ranges.add(RangeList(pairs.collect()));
        self.dwarf.unit.get_mut(entry).set(dw::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }
}
