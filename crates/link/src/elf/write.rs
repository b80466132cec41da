//! Writes ELF with the `object` crate.

use object::build::elf::{self as build, Builder, SectionData, SectionId, SymbolId};
use object::{Endianness, elf};

use super::{
    FORMAT_VERSION, NOTE_HEADER, NOTE_SECTION, RELOCATIONS, SHF_FIXED, SHF_KEEP, SHF_WITHIN_PAGE,
    SHF_ZERO_PAGE, addend_bias,
};
use crate::{Definition, Linked, Object, Placement, Relocation, Section, SectionKind, Symbol, SymbolKind};

impl Object {
    /// A relocatable ELF file. The object must pass [`Object::check`].
    pub fn to_elf(&self) -> Vec<u8> {
        write(self, None, &[])
    }
}

impl Linked {
    /// An executable ELF file, which [`Object::from_elf`] reads as an object of fixed sections.
    pub fn to_elf(&self) -> Vec<u8> {
        self.to_elf_with(&[])
    }

    /// With more sections, by name, which are not loaded.
    pub fn to_elf_with(&self, debug_sections: &[(&str, Vec<u8>)]) -> Vec<u8> {
        let mut object = Object::new(self.cpu, "");
        for placed in &self.sections {
            let fixed = Placement::Fixed(placed.address);
            let section = Section::new(&placed.name, placed.kind, placed.bytes.clone(), fixed);
            object.add_section(Section { size: placed.size, ..section });
        }
        for symbol in &self.symbols {
            let definition =
                symbol.section.map_or(Definition::Absolute(symbol.value), |section| Definition::InSection {
                    section,
                    offset: symbol.value - i32::from(self.sections[section].address),
                });
            let defined = Symbol::global(&symbol.name, definition, symbol.size, symbol.kind);
            object.add_symbol(Symbol { global: symbol.global, ..defined });
        }
        let lowest = self.segments.first().map_or(0, |segment| segment.address);
        write(&object, Some(self.entry().unwrap_or(lowest)), debug_sections)
    }
}

/// With an entry point the file is an executable.
fn write(object: &Object, entry: Option<u16>, debug_sections: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let cpu = object.cpu.info();
    let mut builder = Builder::new(Endianness::Little, false);
    builder.header.e_machine = elf::Machine(cpu.elf_machine);
    builder.header.e_type = if entry.is_some() { elf::ET_EXEC } else { elf::ET_REL };
    builder.header.e_entry = entry.unwrap_or(0).into();

    let sections: Vec<_> = object.sections.iter().map(|section| add_section(&mut builder, section)).collect();
    if entry.is_some() {
        add_segments(&mut builder, &sections);
    }
    let add = |symbol| add_symbol(&mut builder, symbol, &sections, entry.is_some());
    let symbols: Vec<_> = object.symbols.iter().map(add).collect();

    for (name, bytes) in debug_sections {
        add_table(&mut builder, name, elf::SHT_PROGBITS, SectionData::Data(bytes.as_slice().into()))
            .sh_addralign = 1;
    }
    let note = [NOTE_HEADER.as_slice(), &[FORMAT_VERSION, cpu.elf_note, 0, 0]].concat();
    add_table(&mut builder, NOTE_SECTION, elf::SHT_NOTE, SectionData::Note(note.into()));
    let symbol_table = add_table(&mut builder, ".symtab", elf::SHT_SYMTAB, SectionData::Symbol).id();
    for (section, &id) in object.sections.iter().zip(&sections).filter(|(s, _)| !s.relocations.is_empty()) {
        let entries = section.relocations.iter().map(|r| relocation(object, r, &symbols)).collect();
        let name = format!(".rela.{}", section.name.trim_start_matches('.'));
        let table = add_table(&mut builder, &name, elf::SHT_RELA, SectionData::Relocation(entries));
        table.sh_flags = elf::SHF_INFO_LINK;
        table.sh_entsize = size_of::<elf::Rela32<Endianness>>() as u64;
        table.sh_link_section = Some(symbol_table);
        table.sh_info_section = Some(id);
    }
    if builder.sections.count() >= usize::from(elf::SHN_LORESERVE) {
        add_table(&mut builder, ".symtab_shndx", elf::SHT_SYMTAB_SHNDX, SectionData::SymbolSectionIndex);
    }
    add_table(&mut builder, ".strtab", elf::SHT_STRTAB, SectionData::String);
    add_table(&mut builder, ".shstrtab", elf::SHT_STRTAB, SectionData::SectionString);

    let mut bytes = Vec::new();
    builder.write(&mut bytes).expect("a checked object makes a valid ELF file");
    bytes
}

fn add_table<'b, 'a>(
    builder: &'b mut Builder<'a>,
    name: &str,
    sh_type: elf::SectionType,
    data: SectionData<'a>,
) -> &'b mut build::Section<'a> {
    let table = builder.sections.add();
    table.name = name.as_bytes().to_vec().into();
    table.sh_type = sh_type;
    table.sh_addralign = 4;
    table.data = data;
    table
}

fn add_section<'a>(builder: &mut Builder<'a>, section: &'a Section) -> SectionId {
    let (address, align, placement_flag) = match section.placement {
        Placement::Fixed(address) => (address, 1, SHF_FIXED),
        Placement::Floating { align } => (0, align, 0),
        Placement::WithinPage => (0, 1, SHF_WITHIN_PAGE),
        Placement::ZeroPage => (0, 1, SHF_ZERO_PAGE),
    };
    let bytes = SectionData::Data(section.bytes.as_slice().into());
    let (sh_type, access, data) = match section.kind {
        SectionKind::Code => (elf::SHT_PROGBITS, elf::SHF_EXECINSTR.0, bytes),
        SectionKind::Data => (elf::SHT_PROGBITS, 0, bytes),
        SectionKind::Ram => {
            (elf::SHT_NOBITS, elf::SHF_WRITE.0, SectionData::UninitializedData(section.size.into()))
        }
    };
    let keep = if section.keep { SHF_KEEP } else { 0 };
    let out = add_table(builder, &section.name, sh_type, data);
    out.sh_flags = elf::SectionFlags(elf::SHF_ALLOC.0 | access | placement_flag | keep);
    out.sh_addr = address.into();
    out.sh_size = section.size.into();
    out.sh_addralign = align.into();
    out.id()
}

/// One loadable segment for each run of bytes, whose sections follow one another in the file as in memory.
fn add_segments(builder: &mut Builder, sections: &[SectionId]) {
    let mut runs: Vec<Vec<SectionId>> = Vec::new();
    let mut end = None;
    for section in
        sections.iter().map(|&id| builder.sections.get(id)).filter(|s| s.sh_type == elf::SHT_PROGBITS)
    {
        match runs.last_mut() {
            Some(run) if end == Some(section.sh_addr) => run.push(section.id()),
            _ => runs.push(vec![section.id()]),
        }
        end = Some(section.sh_addr + section.sh_size);
    }
    if runs.is_empty() {
        return;
    }
    builder.header.e_phoff = builder.file_header_size();
    let mut offset =
        builder.header.e_phoff + (runs.len() * size_of::<elf::ProgramHeader32<Endianness>>()) as u64;
    for run in runs {
        let segment = builder.segments.add();
        segment.p_type = elf::PT_LOAD;
        segment.p_flags = elf::PF_R | elf::PF_X;
        segment.p_align = 1;
        segment.p_offset = offset;
        segment.p_vaddr = builder.sections.get(run[0]).sh_addr;
        segment.p_paddr = segment.p_vaddr;
        for id in run {
            segment.append_section(builder.sections.get_mut(id));
        }
        offset += segment.p_filesz;
    }
}

fn add_symbol<'a>(
    builder: &mut Builder<'a>,
    symbol: &'a Symbol,
    sections: &[SectionId],
    linked: bool,
) -> SymbolId {
    let (section, value) = match symbol.definition {
        Definition::InSection { section, offset } => {
            let base = if linked { builder.sections.get(sections[section]).sh_addr as i32 } else { 0 };
            (Some(sections[section]), base.wrapping_add(offset))
        }
        Definition::Absolute(value) => (None, value),
        Definition::Undefined => (None, 0),
    };
    let out = builder.symbols.add();
    out.name = symbol.name.as_bytes().into();
    out.section = section;
    out.st_value = (value as u32).into();
    out.st_size = symbol.size.into();
    if let Definition::Absolute(_) = symbol.definition {
        out.st_shndx = elf::SHN_ABS;
    }
    let kind = match symbol.kind {
        _ if symbol.name.is_empty() && section.is_some() => elf::STT_SECTION,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Data => elf::STT_OBJECT,
        SymbolKind::Label | SymbolKind::Constant => elf::STT_NOTYPE,
    };
    out.set_st_info(if symbol.global { elf::STB_GLOBAL } else { elf::STB_LOCAL }, kind);
    out.id()
}

fn relocation(object: &Object, relocation: &Relocation, symbols: &[SymbolId]) -> build::Relocation {
    let &(kind, number) =
        RELOCATIONS.iter().find(|(kind, _)| *kind == relocation.kind).expect("every kind is listed");
    build::Relocation {
        r_offset: relocation.offset.into(),
        symbol: Some(symbols[relocation.symbol]),
        r_type: elf::RelocationType(number),
        r_addend: relocation.addend.wrapping_sub(addend_bias(object.cpu, kind)).into(),
    }
}
