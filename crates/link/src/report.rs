//! A linked program as text: the map, and symbol files for debuggers.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use crate::error::addresses;
use crate::free_space::FreeSpace;
use crate::{Linked, LinkedSymbol, SectionKind, SymbolKind};

impl Linked {
    /// The totals, every section and every symbol, in order of address.
    pub fn map(&self) -> String {
        let (rom, ram) = (FreeSpace::new(&self.layout.rom), FreeSpace::new(&self.layout.ram));
        let regions =
            |space: &FreeSpace| space.gaps().iter().map(|r| format!(" {}", addresses(r))).collect::<String>();
        let mut text = format!("CPU {}\n", self.cpu);
        let (used, padding) = (self.rom_used, self.padding);
        let _ = writeln!(
            text,
            "ROM{}: {used} of {} bytes used, {padding} as padding",
            regions(&rom),
            rom.total()
        );
        let _ = writeln!(text, "RAM{}: {} of {} bytes used", regions(&ram), self.ram_used, ram.total());

        text += "\nAddress  Bytes  Kind      Section\n";
        for section in &self.sections {
            let kind = match section.kind {
                SectionKind::Code => "code",
                SectionKind::Data => "data",
                SectionKind::Ram => "ram",
            };
            let (address, size) = (section.address, section.size);
            let _ = writeln!(
                text,
                "${address:04X}   {size:>6}  {kind:<8}  {} ({})",
                section.name, section.object
            );
        }

        text += "\nValue    Bytes  Kind      Symbol\n";
        for symbol in &self.symbols {
            let kind = match symbol.kind {
                SymbolKind::Function => "function",
                SymbolKind::Data => "data",
                SymbolKind::Label => "label",
                SymbolKind::Constant => "constant",
            };
            let value =
                if symbol.value < 0 { symbol.value.to_string() } else { format!("${:04X}", symbol.value) };
            let size = if symbol.size == 0 { String::new() } else { symbol.size.to_string() };
            let _ = writeln!(text, "{value:<7} {size:>6}  {kind:<8}  {}", symbol.name);
        }
        text
    }

    /// A script for MAME's debugger (`source FILE`). MAME has no labels, so each name becomes a comment
    /// beside its address in the disassembly.
    pub fn mame_symbols(&self) -> String {
        let labels = self.debugger_labels();
        let line = |names: &[(u16, String)]| {
            let joined = names.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(" ");
            format!("comadd 0x{:04x},{joined}\n", names[0].0)
        };
        labels.chunk_by(|a, b| a.0 == b.0).map(line).collect()
    }

    /// A label file for VICE's monitor (`load_labels "FILE"`, or `-moncommands FILE`).
    pub fn vice_symbols(&self) -> String {
        self.debugger_labels().iter().map(|(address, name)| format!("al C:{address:04x} .{name}\n")).collect()
    }

    /// The addresses with names that are plain and distinct, in ascending order.
    fn debugger_labels(&self) -> Vec<(u16, String)> {
        // VICE refuses a label that is the name of a register.
        const REGISTERS: [&str; 8] = ["a", "x", "y", "pc", "sp", "fl", "lin", "cyc"];
        let mut taken = FxHashSet::default();
        let label = |symbol: &LinkedSymbol| {
            let address = symbol.address()?;
            let mut name = symbol.plain_name();
            if REGISTERS.contains(&name.to_ascii_lowercase().as_str()) || taken.contains(&name) {
                let _ = write!(name, "_{address:04x}");
            }
            taken.insert(name.clone()).then_some((address, name))
        };
        self.symbols.iter().filter_map(label).collect()
    }
}

impl LinkedSymbol {
    /// The name in letters, digits and underscores only, as every assembler and debugger takes it.
    pub fn plain_name(&self) -> String {
        let name = self.name.replace("::", "_").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
    }
}
