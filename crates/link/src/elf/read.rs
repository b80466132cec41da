//! Reads ELF with the `goblin` crate. Nothing in the file is trusted.

use goblin::elf::header::{ET_EXEC, ET_REL};
use goblin::elf::section_header::{SHN_ABS, SHN_UNDEF, SHT_NOBITS, SHT_NOTE, SHT_PROGBITS};
use goblin::elf::sym::{STB_LOCAL, STT_FUNC, STT_OBJECT};
use goblin::elf::{Elf, Reloc, SectionHeader, Sym};
use ply8_isa::Cpu;

use super::{
    FORMAT_VERSION, NOTE_HEADER, RELOCATIONS, SHF_FIXED, SHF_KEEP, SHF_WITHIN_PAGE, SHF_ZERO_PAGE,
    addend_bias, is_elf,
};
use crate::{Definition, LinkError, Object, Placement, Relocation, Section, SectionKind, Symbol, SymbolKind};

impl Object {
    /// Reads an object or a linked program. `name` is for error messages.
    pub fn from_elf(name: &str, bytes: &[u8]) -> Result<Object, LinkError> {
        let object =
            read(name, bytes).map_err(|reason| LinkError::BadObject { object: name.to_owned(), reason })?;
        object.check()?;
        Ok(object)
    }
}

fn read(name: &str, bytes: &[u8]) -> Result<Object, String> {
    if !is_elf(bytes) {
        return Err("it is not an ELF file".to_owned());
    }
    let elf = Elf::parse(bytes).map_err(|error| format!("it is damaged or cut short ({error})"))?;
    let mut object = Object::new(cpu(&elf, bytes)?, name);
    if !matches!(elf.header.e_type, ET_REL | ET_EXEC) {
        return Err("it is neither relocatable nor executable".to_owned());
    }

    // For each of the file's sections, its index in the object.
    let mut indices = Vec::new();
    let mut stored = 0;
    for header in &elf.section_headers {
        let section = header.is_alloc().then(|| section(&elf, header, bytes)).transpose()?;
        stored += section.as_ref().map_or(0, |section| section.bytes.len());
        if stored > bytes.len() {
            return Err("its sections share bytes".to_owned());
        }
        indices.push(section.map(|section| object.add_section(section)));
    }
    let index_of = |number: usize| indices.get(number).copied().flatten();

    // Symbol 0 is ELF's null entry.
    for entry in elf.syms.iter().skip(1) {
        object.symbols.push(symbol(&elf, &entry, index_of(entry.st_shndx))?);
    }
    for (table, entries) in &elf.shdr_relocs {
        let target =
            index_of(elf.section_headers[*table].sh_info as usize).ok_or("relocations lack their section")?;
        let relocations = entries.iter().map(|entry| relocation(object.cpu, &entry));
        object.sections[target].relocations = relocations.collect::<Result<_, _>>()?;
    }
    Ok(object)
}

fn contents<'a>(header: &SectionHeader, bytes: &'a [u8]) -> Option<&'a [u8]> {
    bytes.get(header.file_range()?)
}

/// The CPU that the note names, once the version there is known to be readable.
fn cpu(elf: &Elf, bytes: &[u8]) -> Result<Cpu, String> {
    let mut notes = elf.section_headers.iter().filter(|header| header.sh_type == SHT_NOTE);
    let description = notes.find_map(|header| contents(header, bytes)?.strip_prefix(NOTE_HEADER));
    let Some(&[version, number, ..]) = description.filter(|_| !elf.is_64) else {
        return Err("it was not written by ply8".to_owned());
    };
    if version != FORMAT_VERSION {
        return Err(format!("its format is version {version}, and this ply8 reads version {FORMAT_VERSION}"));
    }
    let cpu = Cpu::ALL.into_iter().find(|cpu| cpu.info().elf_note == number);
    cpu.ok_or_else(|| format!("its CPU, number {number}, is unknown"))
}

fn section(elf: &Elf, header: &SectionHeader, bytes: &[u8]) -> Result<Section, String> {
    let name = elf.shdr_strtab.get_at(header.sh_name).ok_or("a section has no name")?;
    let bad = |what: &str| format!("section `{name}` has an impossible {what}");
    let placement = match header.sh_flags & (SHF_FIXED | SHF_WITHIN_PAGE | SHF_ZERO_PAGE) {
        0 => Placement::Floating {
            align: header.sh_addralign.max(1).try_into().map_err(|_| bad("alignment"))?,
        },
        SHF_FIXED => Placement::Fixed(header.sh_addr.try_into().map_err(|_| bad("address"))?),
        SHF_WITHIN_PAGE => Placement::WithinPage,
        SHF_ZERO_PAGE => Placement::ZeroPage,
        _ => return Err(bad("placement")),
    };
    let section = match header.sh_type {
        SHT_NOBITS => Section::ram(name, header.sh_size as u32, placement),
        SHT_PROGBITS => {
            let kind = if header.is_executable() { SectionKind::Code } else { SectionKind::Data };
            Section::new(name, kind, contents(header, bytes).ok_or_else(|| bad("size"))?.to_vec(), placement)
        }
        _ => return Err(bad("type")),
    };
    Ok(Section { keep: header.sh_flags & SHF_KEEP != 0, ..section })
}

fn symbol(elf: &Elf, entry: &Sym, section: Option<usize>) -> Result<Symbol, String> {
    let name = elf.strtab.get_at(entry.st_name).ok_or("a symbol has no name")?;
    let value = entry.st_value as i32;
    let definition = match (entry.st_shndx as u32, section) {
        (SHN_UNDEF, _) => Definition::Undefined,
        (SHN_ABS, _) => Definition::Absolute(value),
        (_, Some(section)) => {
            let base =
                if elf.header.e_type == ET_EXEC { elf.section_headers[entry.st_shndx].sh_addr } else { 0 };
            Definition::InSection { section, offset: value.wrapping_sub(base as i32) }
        }
        _ => return Err(format!("symbol `{name}` lies in a section that does not exist")),
    };
    let kind = match (entry.st_type(), definition) {
        (STT_FUNC, _) => SymbolKind::Function,
        (STT_OBJECT, _) => SymbolKind::Data,
        (_, Definition::Absolute(_)) => SymbolKind::Constant,
        _ => SymbolKind::Label,
    };
    Ok(Symbol {
        global: entry.st_bind() != STB_LOCAL,
        ..Symbol::global(name, definition, entry.st_size as u32, kind)
    })
}

fn relocation(cpu: Cpu, entry: &Reloc) -> Result<Relocation, String> {
    let row = RELOCATIONS.iter().find(|(_, number)| *number == entry.r_type);
    let &(kind, _) = row.ok_or_else(|| format!("relocation type {} is unknown", entry.r_type))?;
    let addend = entry.r_addend.ok_or("a relocation has no addend")? as i32;
    Ok(Relocation {
        offset: entry.r_offset as u32,
        kind,
        symbol: entry.r_sym.checked_sub(1).ok_or("a relocation has no symbol")?,
        addend: addend.wrapping_add(addend_bias(cpu, kind)),
    })
}
