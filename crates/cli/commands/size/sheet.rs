//! Sizes side by side: a column for each target, and a row for each name.

use std::collections::BTreeSet;
use std::fmt;

use ply8_build::{ItemKind, Program, Target};
use serde::{Deserialize, Serialize};

/// This is also the JSON, and so the baseline.
#[derive(Clone, Serialize, Deserialize)]
pub struct Column {
    pub cpu: String,
    target: Option<String>,
    pub rom: u32,
    pub ram: u32,
    /// A bare CPU has no limit worth showing.
    pub rom_size: Option<u32>,
    pub ram_size: Option<u32>,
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

impl Column {
    pub fn of(target: &Target, program: &Program) -> Column {
        let items = program.items();
        let entries = |kind| {
            let items = items.iter().filter(|item| item.kind == kind);
            items.map(|item| Entry { name: item.name.clone(), bytes: item.bytes }).collect()
        };
        Column {
            cpu: program.cpu().to_owned(),
            target: Some(target.name().to_owned()),
            rom: program.rom_used(),
            ram: program.ram_used(),
            rom_size: (!target.is_bare()).then(|| program.rom_size()),
            ram_size: (!target.is_bare()).then(|| program.ram_size()),
            functions: entries(ItemKind::Function),
            tables: entries(ItemKind::Table),
            variables: entries(ItemKind::Variable),
            baseline: None,
        }
    }

    pub fn target(&self) -> &str {
        self.target.as_deref().unwrap_or(&self.cpu)
    }

    pub fn entries(&self, kind: ItemKind) -> &[Entry] {
        match kind {
            ItemKind::Function => &self.functions,
            ItemKind::Table => &self.tables,
            _ => &self.variables,
        }
    }

    /// The bytes of all entries of a kind, or of those with one name.
    fn bytes(&self, kind: ItemKind, name: Option<&str>) -> Option<u32> {
        let entries = self.entries(kind).iter().filter(|entry| name.is_none_or(|name| entry.name == name));
        entries.map(|entry| entry.bytes).reduce(u32::saturating_add)
    }

    pub fn sum(&self, kind: ItemKind) -> u32 {
        self.bytes(kind, None).unwrap_or(0)
    }

    /// Start-up code, assembly and padding.
    pub fn other_rom(&self) -> u32 {
        self.rom.saturating_sub(self.sum(ItemKind::Function)).saturating_sub(self.sum(ItemKind::Table))
    }
}

pub struct Sheet {
    pub columns: Vec<Column>,
}

pub struct Row {
    pub name: String,
    pub sizes: Vec<Size>,
}

#[derive(Clone, Copy)]
pub struct Size {
    /// `None` if it is not there: inlined, say.
    pub bytes: Option<u32>,
    /// Since the baseline.
    pub growth: i64,
}

impl Sheet {
    pub fn has_baseline(&self) -> bool {
        self.columns.iter().any(|column| column.baseline.is_some())
    }

    /// What has grown most comes first, and otherwise the largest.
    pub fn rows(&self, kind: ItemKind) -> Vec<Row> {
        let columns =
            self.columns.iter().flat_map(|column| [Some(column), column.baseline.as_deref()]).flatten();
        let names: BTreeSet<_> =
            columns.flat_map(|column| column.entries(kind)).map(|entry| &entry.name).collect();
        let mut rows: Vec<_> =
            names.into_iter().map(|name| self.row(name, |column| column.bytes(kind, Some(name)))).collect();
        rows.sort_by_key(|row| {
            std::cmp::Reverse((row.sizes.iter().map(|size| size.growth).sum::<i64>(), row.largest()))
        });
        rows
    }

    pub fn totals(&self) -> Vec<Row> {
        vec![
            self.row("code", |column| Some(column.sum(ItemKind::Function))),
            self.row("tables", |column| Some(column.sum(ItemKind::Table))),
            self.row("start-up and padding", |column| Some(column.other_rom())),
            self.row("ROM", |column| Some(column.rom)),
            self.row("RAM, with the stack", |column| Some(column.ram)),
        ]
    }

    fn row(&self, name: &str, measure: impl Fn(&Column) -> Option<u32>) -> Row {
        let size = |column: &Column| {
            let [now, then] = [column, column.baseline.as_deref().unwrap_or(column)].map(&measure);
            Size { bytes: now, growth: i64::from(now.unwrap_or(0)) - i64::from(then.unwrap_or(0)) }
        };
        Row { name: name.to_owned(), sizes: self.columns.iter().map(size).collect() }
    }
}

impl Row {
    pub fn largest(&self) -> u32 {
        self.sizes.iter().filter_map(|size| size.bytes).max().unwrap_or(0)
    }

    pub fn has_changed(&self) -> bool {
        self.sizes.iter().any(|size| size.growth != 0)
    }

    pub fn cells(&self) -> Vec<String> {
        [self.name.clone()].into_iter().chain(self.sizes.iter().map(Size::to_string)).collect()
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.growth != 0 {
            write!(f, "({:+}) ", self.growth)?;
        }
        match self.bytes {
            Some(bytes) => write!(f, "{bytes}"),
            None => f.write_str("-"),
        }
    }
}
