//! Links assembly with an object that stands in for the compiled program.

use std::collections::{BTreeMap, BTreeSet};

use ply8_ir::{Linkage, Program, Storage};
use ply8_isa::Cpu;
use ply8_link::{
    Definition, Layout, LinkError, Linked, Object, Placement, RelocationKind, Section, SectionKind, Symbol,
    SymbolKind,
};

/// No source can spell these.
const RETURN: &str = "the return address";
const STACK: &str = "the stack";
/// What the stack has beyond the bytes that an extern function declares.
const SPARE_STACK: u32 = 16;
const END_OF_6502_STACK: u32 = 0x200;

pub(crate) struct Image {
    pub linked: Linked,
    /// What the assembly imports and nothing here defines, such as `main`. Each has a byte, which must not be reached.
    pub stubs: BTreeMap<u16, String>,
    pub return_address: u16,
    pub stack_top: u16,
}

pub(crate) fn is_symbol(object: &ply8_ir::Object) -> bool {
    object.is_pinned() && !matches!(object.storage, Storage::Device(_))
}

/// In the target's own memory map, so that nothing lies where the assembly expects a device.
pub(crate) fn link(
    program: &Program,
    assembly: &[Object],
    target: &ply8_target::Program,
) -> Result<Image, LinkError> {
    let mut objects = assembly.to_vec();
    objects.iter_mut().for_each(|object| keep_routines(object, program));
    let zero_page = if target.cpu.info().zero_page { byte_imports(assembly) } else { BTreeSet::new() };

    let mut own = Object::new(target.cpu, "the Ply program");
    for object in program.objects.iter().filter(|object| is_symbol(object)) {
        let placement = match (object.at, object.align) {
            (Some(address), _) => Placement::Fixed(address),
            _ if zero_page.contains(object.name.as_str()) => Placement::ZeroPage,
            (_, align) => Placement::Floating { align: align.unwrap_or(1) as u16 },
        };
        let bytes = (0..object.len).map(|number| object.initial_at(number) as u8);
        let section = match object.storage {
            Storage::Rom => Section::new(&object.name, SectionKind::Data, bytes.collect(), placement),
            _ => Section::ram(&object.name, object.len, placement),
        };
        define(&mut own, section);
    }
    let stack = stack(program, target);
    let stack_size = stack.size;
    define(&mut own, stack);
    let stub = |name: &str| match zero_page.contains(name) {
        true => Section::ram(name, 1, Placement::ZeroPage),
        false => Section::new(name, SectionKind::Data, vec![0], Placement::ANYWHERE),
    };
    define(&mut own, stub(RETURN));

    let layout = Layout { rom: target.rom.clone(), ram: target.ram.clone() };
    let link_with =
        |own: &Object| ply8_link::link(&[&objects[..], std::slice::from_ref(own)].concat(), &layout);
    let undefined = link_with(&own).err().into_iter().flatten().filter_map(|error| match error {
        LinkError::Undefined { name, .. } => Some(name),
        _ => None,
    });
    let undefined: BTreeSet<_> = undefined.collect();
    undefined.iter().for_each(|name| define(&mut own, stub(name)));
    let linked = link_with(&own).map_err(|mut errors| errors.remove(0))?;

    let address = |name: &str| linked.address_of(name).expect("these sections are kept");
    Ok(Image {
        stubs: undefined.into_iter().map(|name| (address(&name), name)).collect(),
        return_address: address(RETURN),
        stack_top: address(STACK).wrapping_add(stack_size as u16),
        linked,
    })
}

/// Adds a section that is kept, under its own name.
fn define(object: &mut Object, section: Section) {
    let (name, size) = (section.name.clone(), section.size);
    let section = object.add_section(Section { keep: true, ..section });
    object.add_symbol(Symbol::global(
        name,
        Definition::InSection { section, offset: 0 },
        size,
        SymbolKind::Data,
    ));
}

/// No compiled code refers to the extern functions here, so the linker would drop them.
fn keep_routines(object: &mut Object, program: &Program) {
    for symbol in object.symbols.iter().filter(|symbol| symbol.global) {
        if let Definition::InSection { section, .. } = symbol.definition
            && program.function_named(&symbol.name).is_some_and(|id| program.functions[id].is_extern())
            && let Some(section) = object.sections.get_mut(section)
        {
            section.keep = true;
        }
    }
}

/// The imports whose whole address goes in a field of one byte.
fn byte_imports(assembly: &[Object]) -> BTreeSet<&str> {
    let used = assembly.iter().flat_map(|object| {
        let relocations = object.sections.iter().flat_map(|section| &section.relocations);
        relocations
            .filter(|it| it.kind == RelocationKind::BYTE)
            .filter_map(|it| object.symbols.get(it.symbol))
    });
    used.filter(|symbol| symbol.definition == Definition::Undefined)
        .map(|symbol| symbol.name.as_str())
        .collect()
}

fn stack(program: &Program, target: &ply8_target::Program) -> Section {
    let declared = program.functions.iter().filter_map(|function| match function.linkage {
        Linkage::Extern { stack } => Some(u32::from(stack)),
        _ => None,
    });
    let size = declared.max().unwrap_or(0) + SPARE_STACK;
    match target.cpu {
        Cpu::F8 => Section::ram(STACK, 0, Placement::ANYWHERE),
        Cpu::Mos6502 => {
            let size = size.min(256);
            Section::ram(STACK, size, Placement::Fixed((END_OF_6502_STACK - size) as u16))
        }
        _ => Section::ram(STACK, size, Placement::ANYWHERE),
    }
}
