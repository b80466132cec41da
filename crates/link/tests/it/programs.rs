//! Objects to link.

use std::ops::Range;

use ply8_isa::Cpu;
use ply8_link::{
    Definition, Layout, Linked, Object, Placement, Relocation, RelocationKind, Section, SectionKind, Symbol,
    SymbolKind, link,
};

pub fn layout(rom: Range<u32>, ram: Range<u32>) -> Layout {
    Layout { rom: vec![rom], ram: vec![ram] }
}

/// Adds a section with an exported symbol that covers it, and gives the symbol's index.
pub fn add(object: &mut Object, name: &str, section: Section) -> usize {
    let kind = if section.kind == SectionKind::Code { SymbolKind::Function } else { SymbolKind::Data };
    let size = section.size;
    let section = object.add_section(section);
    object.add_symbol(Symbol::global(name, Definition::InSection { section, offset: 0 }, size, kind))
}

/// Kept sections of code, named `f0`, `f1` and so on.
pub fn functions(parts: &[(usize, Placement)]) -> Object {
    let mut object = Object::new(Cpu::Z80, "main.o");
    for (number, &(size, placement)) in parts.iter().enumerate() {
        let section = Section::new(format!(".text.f{number}"), SectionKind::Code, vec![0; size], placement);
        add(&mut object, &format!("f{number}"), Section { keep: true, ..section });
    }
    object
}

/// Start-up code at $8000 that calls `main`, and `main`, which uses a table and a variable but not `unused`.
pub fn sample(cpu: Cpu) -> [Object; 2] {
    let relocation = |offset, kind, symbol, addend| Relocation { offset, kind, symbol, addend };
    let mut start = Object::new(cpu, "start.o");
    let main = start.add_symbol(Symbol::import("main"));
    let section = Section::new("start", SectionKind::Code, vec![0; 3], Placement::Fixed(0x8000));
    let relocations =
        vec![relocation(0, RelocationKind::WORD, main, 0), relocation(2, RelocationKind::RELATIVE, main, 1)];
    add(&mut start, "_start", Section { relocations, ..section });

    let mut code = Object::new(cpu, "main.o");
    let table = add(
        &mut code,
        "chess::table",
        Section::new("table", SectionKind::Data, vec![7], Placement::Floating { align: 16 }),
    );
    let variable = add(&mut code, "x", Section::ram("x", 2, Placement::ZeroPage));
    add(&mut code, "unused", Section::new("unused", SectionKind::Code, vec![9; 5], Placement::WithinPage));
    let relocations = vec![
        relocation(0, RelocationKind::High, table, 0x100),
        relocation(1, RelocationKind::Low, variable, 1),
    ];
    add(
        &mut code,
        "main",
        Section { relocations, ..Section::new("main", SectionKind::Code, vec![0; 2], Placement::ANYWHERE) },
    );
    code.add_symbol(Symbol {
        global: false,
        ..Symbol::global("DEPTH", Definition::Absolute(-2), 0, SymbolKind::Constant)
    });
    [start, code]
}

pub fn linked_sample(cpu: Cpu) -> Linked {
    link(&sample(cpu), &layout(0x8000..0x9000, 0x10..0x200)).unwrap()
}

/// The text of all the errors.
pub fn errors(objects: &[Object], layout: &Layout) -> String {
    link(objects, layout).unwrap_err().iter().map(|error| format!("{error}\n")).collect()
}
