//! A linked program, and what it takes of the machine.

use std::collections::BTreeSet;
use std::ops::Range;

use ply8_lang::Define;
use ply8_link::{Linked, PlacedSection, SectionKind};
use ply8_probe::{Outline, Probes, Sites, Symbols};
use ply8_source::{Diagnostic, Sources};
use ply8_target::Opt;

use crate::effort::Effort;
use crate::recipe::Recipe;
use crate::{Report, listing};

/// What one CPU runs.
#[derive(Clone)]
pub struct Program {
    pub(crate) description: ply8_target::Program,
    pub(crate) linked: Linked,
    pub(crate) code: Option<ply8_codegen::Output>,
    pub(crate) sources: Sources,
    pub(crate) notes: Notes,
    pub(crate) effort: Effort,
    pub(crate) entry: Option<u16>,
    engine: Option<String>,
    defines: Vec<Define>,
    warnings: Vec<Diagnostic>,
}

/// A program's parts in the types of ply8's own crates.
pub struct Internals<'a> {
    pub description: &'a ply8_target::Program,
    pub linked: &'a Linked,
    /// `None` for a program that is all assembly.
    pub code: Option<&'a ply8_codegen::Output>,
    pub sources: &'a Sources,
    pub notes: &'a Notes,
}

/// What the compiler knows of a program that is not in its code.
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Notes {
    /// See [`Program::speed_bytes`].
    pub speed_bytes: u32,
    pub main_has_result: bool,
    pub outline: Outline,
    pub probes: Probes,
    pub sites: Sites,
    pub symbols: Option<Symbols>,
    pub(crate) engine_files: BTreeSet<String>,
}

/// Something that takes room.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// As the source has it, with its module.
    pub name: String,
    /// What it is, and so whether it takes ROM or RAM.
    pub kind: ItemKind,
    /// Its size.
    pub bytes: u32,
}

/// The kinds of [`Item`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ItemKind {
    /// Compiled code, with whatever was inlined into it.
    Function,
    /// Constants in ROM.
    Table,
    /// The rest of the ROM: assembly, and the code that initialises RAM.
    StartUp,
    /// A variable in RAM.
    Variable,
}

impl Program {
    pub(crate) fn new(
        recipe: &Recipe,
        effort: Effort,
        linked: Linked,
        code: Option<ply8_codegen::Output>,
        sources: &Sources,
        warnings: Vec<Diagnostic>,
    ) -> Result<Program, Vec<Diagnostic>> {
        let entry = match recipe.program.entry.as_deref().map(|name| (name, linked.address_of(name))) {
            Some((_, Some(address))) => Some(address),
            Some((name, None)) if code.is_some() => {
                return Err(Diagnostic::error(format!("the entry point `{name}` is not defined")).into());
            }
            _ => linked.entry(),
        };
        Ok(Program {
            description: recipe.program.clone(),
            linked,
            code,
            sources: sources.clone(),
            notes: Notes::default(),
            effort,
            entry,
            engine: recipe.engine.clone(),
            defines: recipe.defines.clone(),
            warnings,
        })
    }

    pub(crate) fn with_notes(self, notes: Notes) -> Program {
        Program { notes, ..self }
    }

    #[doc(hidden)]
    pub fn internals(&self) -> Internals<'_> {
        let Program { description, linked, code, sources, notes, .. } = self;
        Internals { description, linked, code: code.as_ref(), sources, notes }
    }

    /// Its name in the target's description.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// `z80`, `6502`, `f8`, `8086` or `8048`.
    pub fn cpu(&self) -> &str {
        self.linked.cpu.name()
    }

    /// The engine that it was built around, if any.
    pub fn engine(&self) -> Option<&str> {
        self.engine.as_deref()
    }

    /// Whether it was built around an engine, or is a program of the user's that uses one.
    pub fn uses_engine(&self) -> bool {
        let is_interface = |file| self.sources.name(file).ends_with("/engine.interface.ply");
        self.engine.is_some() || self.sources.files().any(is_interface)
    }

    /// This is `Size` after `Speed` was asked for if nothing faster would fit.
    pub fn opt(&self) -> Opt {
        self.effort.opt()
    }

    /// About how many of [`rom_used`](Self::rom_used) went to inlining and to copies of loops, for speed.
    pub fn speed_bytes(&self) -> u32 {
        self.notes.speed_bytes
    }

    /// Bytes of code and constants, start-up included.
    pub fn rom_used(&self) -> u32 {
        self.linked.rom_used
    }

    /// Bytes that the machine has for code and constants.
    pub fn rom_size(&self) -> u32 {
        self.description.rom_size()
    }

    /// Bytes of variables and of stack at its deepest.
    pub fn ram_used(&self) -> u32 {
        let Some(code) = &self.code else { return self.linked.ram_used };
        let of_assembly = self.assembled_sections().filter(|section| section.kind == SectionKind::Ram);
        code.ram_used + of_assembly.map(|section| section.size).sum::<u32>()
    }

    /// Bytes that the machine has for variables and stack. The F8's scratchpad counts.
    pub fn ram_size(&self) -> u32 {
        self.description.ram_size()
    }

    /// What fills ROM and RAM, by kind, and of each kind the largest first.
    pub fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        let mut add = |name: &str, kind, bytes| items.push(Item { name: name.to_owned(), kind, bytes });
        let mut rest = self.rom_used();
        if let Some(code) = &self.code {
            for function in
                code.functions.iter().filter(|function| self.linked.symbol(&function.name).is_some())
            {
                add(&function.name, ItemKind::Function, function.bytes);
                rest = rest.saturating_sub(function.bytes);
            }
            for table in &code.tables {
                add(&table.name, ItemKind::Table, table.bytes);
                rest = rest.saturating_sub(table.bytes);
            }
            code.variables
                .iter()
                .for_each(|variable| add(&variable.name, ItemKind::Variable, variable.bytes));
        }
        add("start-up and assembly", ItemKind::StartUp, rest);
        items.sort_by(|a, b| (a.kind, b.bytes, &a.name).cmp(&(b.kind, a.bytes, &b.name)));
        items
    }

    /// Addresses, bytes, cycles and instructions, under the source lines that they came from.
    pub fn listing(&self) -> String {
        listing::linked(self)
    }

    /// What the compiler and the assembler remarked on.
    pub fn warnings(&self) -> Report {
        Report::new(&self.sources, self.warnings.clone())
    }

    /// The bytes of compiled code and tables, with the padding between them, but without start-up.
    pub fn compiled_bytes(&self) -> u32 {
        let Some(code) = &self.code else { return self.rom_used() };
        let of_assembly = self.assembled_sections().map(|section| section.bytes.len() as u32);
        let init = if self.linked.symbol(&code.init.name).is_some() { code.init.bytes } else { 0 };
        self.rom_used() - of_assembly.sum::<u32>() - init
    }

    /// What the target or the user set a parameter to.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let is_it = |define: &&Define| define.name.rsplit("::").next() == Some(name);
        self.defines.iter().rfind(is_it).map(|define| define.value.as_str())
    }

    /// Each parameter that the target or the user set to `true` or `false`.
    #[doc(hidden)]
    pub fn switches(&self) -> impl Iterator<Item = (&str, bool)> {
        let names = self.defines.iter().filter_map(|define| define.name.rsplit("::").next());
        names.filter_map(|name| Some((name, self.parameter(name)?.trim().parse().ok()?)))
    }

    /// The addresses that the stack is proved to keep to.
    pub fn stack(&self) -> Option<Range<u32>> {
        self.code.as_ref().map(|code| code.stack.clone()).filter(|stack| !stack.is_empty())
    }

    fn assembled_sections(&self) -> impl Iterator<Item = &PlacedSection> {
        let generated = self.code.as_ref().map(|code| &code.object.name);
        self.linked.sections.iter().filter(move |section| Some(&section.object) != generated)
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program")
            .field("name", &self.name())
            .field("cpu", &self.cpu())
            .finish_non_exhaustive()
    }
}
