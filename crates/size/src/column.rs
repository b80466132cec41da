//! The sizes of one build. This is also the JSON, and so the baseline.

use ply8_build::{ItemKind, Opt, Origin, Part, Program, Target};
use serde::{Deserialize, Serialize};

/// What the first release did not write has a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Column {
    pub cpu: String,
    target: Option<String>,
    pub engine: Option<String>,
    pub opt: Option<String>,
    #[serde(default)]
    pub checked: bool,
    pub rom: u32,
    pub ram: u32,
    /// A bare CPU has no limit worth showing.
    pub rom_size: Option<u32>,
    pub ram_size: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
    /// Code and tables.
    #[serde(default)]
    pub parts: Vec<Entry>,
    /// The functions of the source, wherever their code is.
    #[serde(default)]
    pub sources: Vec<Source>,
    /// As compiled, with what was inlined into them.
    functions: Vec<Entry>,
    #[serde(default)]
    tables: Vec<Entry>,
    #[serde(default)]
    variables: Vec<Entry>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Box<Column>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub bytes: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub bytes: u32,
    #[serde(default)]
    pub module: String,
    #[serde(default)]
    pub part: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
}

const ENGINE: &str = "engine";
const BOOK: &str = "book";
const FRONT_END: &str = "front end";
const PROGRAM: &str = "program";
const RUNTIME: &str = "runtime";
/// In the order in which they are shown.
pub const PARTS: [&str; 5] = [ENGINE, BOOK, FRONT_END, PROGRAM, RUNTIME];

/// Where there is no engine, there is no front end either.
fn part_name(part: Part, has_engine: bool) -> &'static str {
    match part {
        Part::Engine => ENGINE,
        Part::Book => BOOK,
        Part::FrontEnd if has_engine => FRONT_END,
        Part::FrontEnd => PROGRAM,
        Part::Runtime => RUNTIME,
    }
}

/// A program's origins, each with the name of its part.
pub fn origins(program: &Program) -> Vec<(&'static str, Origin<'_>)> {
    let origins = program.origins();
    let has_engine = origins.iter().any(|origin| origin.part == Part::Engine);
    origins.into_iter().map(|origin| (part_name(origin.part, has_engine), origin)).collect()
}

/// The root's functions and exported ones have none in their names.
fn module_of(program: &Program, origin: &Origin) -> String {
    let file = program.internals().sources.locate(origin.text).map_or(RUNTIME, |place| place.file);
    let stem = file.rsplit(['/', '\\']).next().unwrap_or(file).trim_end_matches(".ply");
    origin.name.split_once("::").map_or(stem, |(module, _)| module).to_owned()
}

impl Column {
    pub fn of(target: &Target, program: &Program, checked: bool) -> Column {
        let items = program.items();
        let entries = |kind| {
            let items = items.iter().filter(|item| item.kind == kind);
            items.map(|item| Entry { name: item.name.clone(), bytes: item.bytes }).collect()
        };
        let source = |(part, origin): &(&str, Origin)| Source {
            name: origin.name.to_owned(),
            bytes: origin.bytes(),
            module: module_of(program, origin),
            part: (*part).to_owned(),
            cycles: None,
        };
        let mut sources: Vec<Source> = origins(program).iter().map(source).collect();
        sources.sort_by_key(|source| std::cmp::Reverse(source.bytes));
        let (has_engine, tables) = (sources.iter().any(|it| it.part == ENGINE), program.tables_by_part());
        let part = |name: &str| {
            let code = sources.iter().filter(|it| it.part == name).map(|it| it.bytes);
            let tables = tables.iter().filter(|it| part_name(it.0, has_engine) == name).map(|it| it.1);
            code.chain(tables).reduce(u32::saturating_add).map(|bytes| Entry { name: name.to_owned(), bytes })
        };
        let opt = match program.opt() {
            Opt::None => "none",
            Opt::Size => "size",
            Opt::Speed => "speed",
        };
        Column {
            cpu: program.cpu().to_owned(),
            target: Some(target.name().to_owned()),
            engine: program.engine().map(str::to_owned),
            opt: Some(opt.to_owned()),
            checked,
            rom: program.rom_used(),
            ram: program.ram_used(),
            rom_size: (!target.is_bare()).then(|| program.rom_size()),
            ram_size: (!target.is_bare()).then(|| program.ram_size()),
            cycles: None,
            parts: PARTS.into_iter().filter_map(part).collect(),
            sources,
            functions: entries(ItemKind::Function),
            tables: entries(ItemKind::Table),
            variables: entries(ItemKind::Variable),
            baseline: None,
        }
    }

    pub fn target(&self) -> &str {
        self.target.as_deref().unwrap_or(&self.cpu)
    }

    /// As on the command line.
    pub fn settings(&self) -> String {
        format!("{}{}", self.opt.as_deref().unwrap_or("?"), if self.checked { " --checked" } else { "" })
    }

    /// In what way the baseline was made otherwise, if in any.
    pub fn mismatch(&self) -> Option<String> {
        let old = self.baseline.as_deref()?;
        let describe = |it: &Column| {
            let engine =
                it.engine.as_ref().map_or("no engine".to_owned(), |name| format!("the engine `{name}`"));
            format!("{engine} and `--opt {}`", it.settings())
        };
        match old.opt {
            None => Some(
                "does not say which engine and `--opt` it has, and has only compiled functions to compare"
                    .to_owned(),
            ),
            Some(_) => (describe(old) != describe(self))
                .then(|| format!("has {}, but this build has {}", describe(old), describe(self))),
        }
    }

    pub fn entries(&self, kind: ItemKind) -> &[Entry] {
        match kind {
            ItemKind::Function => &self.functions,
            ItemKind::Table => &self.tables,
            _ => &self.variables,
        }
    }

    pub fn sum(&self, kind: ItemKind) -> u32 {
        self.entries(kind).iter().map(|entry| entry.bytes).fold(0, u32::saturating_add)
    }

    /// Start-up code, assembly and padding.
    pub fn other_rom(&self) -> u32 {
        self.rom.saturating_sub(self.sum(ItemKind::Function)).saturating_sub(self.sum(ItemKind::Table))
    }
}
