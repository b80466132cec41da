//! Links objects as a configuration says, and makes its files.

use rustc_hash::FxHashMap;

use super::arrange::{MAX_BYTES, segment_name};
use super::{Arrangement, Config, ConfigError, Part};
use crate::linker::{Program, check_all};
use crate::resolve::{Exports, LiveSection};
use crate::{
    Definition, Layout, LinkError, Linked, Object, PlacedSection, Placement, SectionKind, Symbol, SymbolKind,
};

/// The name of a private symbol over bytes that the source only reserved. They take the segment's `fillval`.
pub const FILL_SYMBOL: &str = "$fill";

pub struct Configured {
    /// Each section is at the address that it is loaded at, and each symbol at the one that it runs at.
    pub linked: Linked,
    /// In the order of the configuration.
    pub files: Vec<OutputFile>,
    pub warnings: Vec<String>,
}

pub struct OutputFile {
    /// `%O` stands for the output's name.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// No section is dropped. `defines` count as exports.
pub fn link_by_config(
    objects: &[Object],
    config: &Config,
    defines: &[(String, i64)],
) -> Result<Configured, Vec<LinkError>> {
    check_all(objects)?;
    let sections: Vec<_> = LiveSection::all(objects).collect();
    let arrangement = arrange(objects, &sections, config, defines)?;

    let mut given = Object::new(objects[0].cpu, "the configuration");
    let constant = |(name, value): (&String, &i64)| {
        Symbol::global(name, Definition::Absolute(*value as i32), 0, SymbolKind::Constant)
    };
    let is_exported = |name: &String| {
        objects
            .iter()
            .flat_map(|object| &object.symbols)
            .any(|it| it.global && it.name == *name && it.definition != Definition::Undefined)
    };
    let defines = defines.iter().filter(|(name, _)| !is_exported(name)).map(|(name, value)| (name, value));
    given.symbols.extend(arrangement.symbols.iter().chain(defines).map(constant));
    let objects = [objects, &[given]].concat();
    let exports = Exports::collect(&objects)?;
    exports.check_imports(&sections)?;

    let run_address = |index: usize| match sections[index].section.placement {
        // ca65's `.org` moves the labels, and not the bytes.
        Placement::Fixed(address) => address,
        _ => {
            (arrangement.segments[segment_name(&sections[index].section.name)].run
                + arrangement.offsets[index]) as u16
        }
    };
    let home = |(index, live): (usize, &LiveSection)| {
        ((live.object_index, live.section_index), (index, run_address(index)))
    };
    let program = Program { exports, homes: sections.iter().enumerate().map(home).collect() };

    let (mut errors, mut warnings, mut placed) = (Vec::new(), Vec::new(), Vec::new());
    for (index, live) in sections.iter().enumerate() {
        let mut section = program.relocate(live, run_address(index), &mut errors);
        section.name = segment_name(&section.name).to_owned();
        let segment = &arrangement.segments[&section.name];
        if matches!(live.section.placement, Placement::Floating { align } if !section.address.is_multiple_of(align))
        {
            warnings
                .push(format!("{} is not aligned as it asks: give its segment an `align`", live.describe()));
        }
        if config.segments.iter().any(|rule| rule.name.text == section.name && rule.is_blank) {
            if section.bytes.iter().any(|&byte| byte != 0) {
                warnings.push(format!("{} holds data, but its segment's type drops that", live.describe()));
            }
            (section.kind, section.bytes) = (SectionKind::Ram, Vec::new());
        } else if section.kind == SectionKind::Ram {
            (section.kind, section.bytes) = (SectionKind::Data, vec![0; section.size as usize]);
        }
        fill_reserved(live, &mut section.bytes, segment.fill);
        section.address = (segment.load + arrangement.offsets[index]) as u16;
        placed.push(section);
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let files = files(config, &arrangement, &placed).map_err(|fault| vec![LinkError::Config(fault)])?;
    let linked = linked(&objects, &program, layout(config, &arrangement), placed);
    Ok(Configured { linked, files, warnings })
}

fn arrange(
    objects: &[Object],
    sections: &[LiveSection],
    config: &Config,
    defines: &[(String, i64)],
) -> Result<Arrangement, Vec<LinkError>> {
    let parts: Vec<_> = sections
        .iter()
        .map(|live| Part::new(&live.section.name, live.section.size, live.section.placement))
        .collect();
    let exported = objects.iter().flat_map(|object| &object.symbols).filter(|symbol| symbol.global);
    let values = exported.filter_map(|symbol| match symbol.definition {
        Definition::Absolute(value) => Some((&*symbol.name, value.into())),
        // The configuration may ask for a label to exist, but cannot depend on its address.
        Definition::InSection { .. } if config.imports_only(&symbol.name) => Some((&*symbol.name, 0)),
        _ => None,
    });
    let values: FxHashMap<&str, i64> =
        values.chain(defines.iter().map(|(name, value)| (&**name, *value))).collect();
    let arrangement = config.arrange(&parts, &|name| values.get(name).copied());
    if arrangement.faults.is_empty() {
        Ok(arrangement)
    } else {
        Err(arrangement.faults.into_iter().map(LinkError::Config).collect())
    }
}

impl Part<'_> {
    pub fn new(segment: &str, size: u32, placement: Placement) -> Part<'_> {
        let alignment = match placement {
            Placement::Floating { align } => align.into(),
            Placement::WithinPage => 256,
            Placement::Fixed(_) | Placement::ZeroPage => 1,
        };
        Part { segment: segment_name(segment), size, alignment }
    }
}

fn fill_reserved(live: &LiveSection, bytes: &mut [u8], fill: u8) {
    for symbol in live.object.symbols.iter().filter(|symbol| symbol.name == FILL_SYMBOL) {
        if let Definition::InSection { section, offset } = symbol.definition
            && section == live.section_index
        {
            bytes.iter_mut().skip(offset as usize).take(symbol.size as usize).for_each(|byte| *byte = fill);
        }
    }
}

/// `sections` are in the order of the arrangement's parts.
fn files(
    config: &Config,
    arrangement: &Arrangement,
    sections: &[PlacedSection],
) -> Result<Vec<OutputFile>, ConfigError> {
    let mut files: Vec<OutputFile> = Vec::new();
    for (index, (area, place)) in config.areas.iter().zip(&arrangement.areas).enumerate() {
        if area.file.is_empty() {
            continue;
        }
        let mut bytes = Vec::new();
        for rule in config.segments.iter().filter(|rule| rule.load == index && !rule.is_blank) {
            let Some(segment) = arrangement.segments.get(&rule.name.text) else { continue };
            let start = (segment.load - place.start) as usize;
            bytes.resize(start, place.fill);
            for (section, &offset) in
                sections.iter().zip(&arrangement.offsets).filter(|(it, _)| it.name == rule.name.text)
            {
                bytes.resize(start + offset as usize, segment.fill);
                bytes.extend(&section.bytes);
            }
            bytes.resize(start + segment.size as usize, segment.fill);
        }
        bytes.resize((place.end - place.start) as usize, place.fill);
        match files.iter_mut().find(|file| file.name == area.file) {
            Some(file) => file.bytes.extend(bytes),
            None => files.push(OutputFile { name: area.file.clone(), bytes }),
        }
        if files.iter().map(|file| file.bytes.len()).sum::<usize>() > MAX_BYTES as usize {
            return Err(area.name.error(format!("the files pass the limit of {} MiB", MAX_BYTES >> 20)));
        }
    }
    Ok(files)
}

fn layout(config: &Config, arrangement: &Arrangement) -> Layout {
    let regions = |is_written: bool| {
        let areas = config
            .areas
            .iter()
            .zip(&arrangement.areas)
            .filter(|(area, _)| area.file.is_empty() != is_written);
        areas.map(|(_, place)| place.start..place.limit).collect()
    };
    Layout { rom: regions(true), ram: regions(false) }
}

fn linked(objects: &[Object], program: &Program, layout: Layout, sections: Vec<PlacedSection>) -> Linked {
    let mut sections: Vec<_> = sections.into_iter().enumerate().collect();
    sections.sort_by_key(|(_, section)| section.address);
    let sorted_index: FxHashMap<_, _> =
        sections.iter().enumerate().map(|(sorted, &(index, _))| (index, sorted)).collect();
    let mut symbols = program.symbols(objects);
    for symbol in &mut symbols {
        symbol.section = symbol.section.map(|index| sorted_index[&index]);
    }
    Linked::new(objects[0].cpu, layout, sections.into_iter().map(|(_, section)| section).collect(), symbols)
}
