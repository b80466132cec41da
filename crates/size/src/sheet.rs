//! Sizes side by side: a column for each target, and a row for each name.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use ply8_build::ItemKind;

use crate::column::{Column, Entry, PARTS, Source};

pub struct Sheet {
    pub columns: Vec<Column>,
}

pub struct Row {
    pub name: String,
    pub sizes: Vec<Size>,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    /// `None` if it is not there.
    pub bytes: Option<u32>,
    /// Since the baseline.
    pub growth: i64,
    pub cycles: Option<u64>,
}

/// The code of one module.
pub struct Module {
    pub part: &'static str,
    pub total: Row,
    pub functions: Vec<Row>,
}

fn bytes_named(entries: &[Entry], name: &str) -> Option<u32> {
    entries.iter().filter(|entry| entry.name == name).map(|entry| entry.bytes).reduce(u32::saturating_add)
}

/// What has grown most comes first, and otherwise the largest.
fn rank(row: &Row) -> impl Ord + use<> {
    Reverse((row.sizes.iter().map(|size| size.growth).sum::<i64>(), row.largest()))
}

impl Sheet {
    pub fn has_baseline(&self) -> bool {
        self.columns.iter().any(|column| column.baseline.is_some())
    }

    /// A baseline of the first release knows no source functions or parts.
    pub fn has_old_baseline(&self) -> bool {
        self.columns.iter().any(|column| column.baseline.as_ref().is_some_and(|old| old.opt.is_none()))
    }

    pub fn has_cycles(&self) -> bool {
        self.columns.iter().any(|column| column.cycles.is_some())
    }

    fn with_baselines(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().flat_map(|column| [Some(column), column.baseline.as_deref()]).flatten()
    }

    pub fn rows(&self, kind: ItemKind) -> Vec<Row> {
        let names: BTreeSet<_> =
            self.with_baselines().flat_map(|it| it.entries(kind)).map(|entry| &entry.name).collect();
        let row = |name: &String| self.row(name, |column| bytes_named(column.entries(kind), name));
        let mut rows: Vec<_> = names.into_iter().map(row).collect();
        rows.sort_by_key(rank);
        rows
    }

    /// Part by part.
    pub fn modules(&self) -> Vec<Module> {
        let sources = || self.with_baselines().flat_map(|column| &column.sources);
        let mut modules = Vec::new();
        for part in PARTS {
            let first = modules.len();
            let names: BTreeSet<_> = sources().filter(|it| it.part == part).map(|it| &it.module).collect();
            for module in names {
                let is_in_it = |it: &Source| it.part == part && it.module == *module;
                let names: BTreeSet<_> = sources().filter(|it| is_in_it(it)).map(|it| &it.name).collect();
                let function = |name: &String| self.source_row(name, |it| it.name == *name && is_in_it(it));
                let mut functions: Vec<Row> = names.into_iter().map(function).collect();
                functions.sort_by_key(rank);
                modules.push(Module { part, total: self.source_row(module, is_in_it), functions });
            }
            modules[first..].sort_by_key(|module| rank(&module.total));
        }
        modules
    }

    /// Code and tables together.
    pub fn parts(&self) -> Vec<Row> {
        let part = |name: &str| {
            let mut row = self.described_row(name, |column| bytes_named(&column.parts, name));
            let code = self.source_row(name, |source| source.part == name);
            row.sizes.iter_mut().zip(code.sizes).for_each(|(size, code)| size.cycles = code.cycles);
            row
        };
        PARTS.into_iter().map(part).filter(|row| row.largest() > 0 || row.has_changed()).collect()
    }

    pub fn totals(&self) -> Vec<Row> {
        let mut code = self.row("code", |column| Some(column.sum(ItemKind::Function)));
        code.sizes.iter_mut().zip(&self.columns).for_each(|(size, column)| size.cycles = column.cycles);
        vec![
            code,
            self.row("tables", |column| Some(column.sum(ItemKind::Table))),
            self.row("start-up and padding", |column| Some(column.other_rom())),
            self.row("ROM", |column| Some(column.rom)),
            self.row("RAM, with the stack", |column| Some(column.ram)),
        ]
    }

    fn source_row(&self, name: &str, counts: impl Fn(&Source) -> bool) -> Row {
        let bytes = |column: &Column| {
            column.sources.iter().filter(|it| counts(it)).map(|it| it.bytes).reduce(u32::saturating_add)
        };
        let mut row = self.described_row(name, bytes);
        for (size, column) in row.sizes.iter_mut().zip(&self.columns) {
            size.cycles = column
                .sources
                .iter()
                .filter(|it| counts(it))
                .filter_map(|it| it.cycles)
                .reduce(u64::saturating_add);
        }
        row
    }

    /// For what a baseline of the first release lacks.
    fn described_row(&self, name: &str, measure: impl Fn(&Column) -> Option<u32>) -> Row {
        let mut row = self.row(name, measure);
        if self.has_old_baseline() {
            row.sizes.iter_mut().for_each(|size| size.growth = 0);
        }
        row
    }

    fn row(&self, name: &str, measure: impl Fn(&Column) -> Option<u32>) -> Row {
        let size = |column: &Column| {
            let [now, then] = [column, column.baseline.as_deref().unwrap_or(column)].map(&measure);
            Size {
                bytes: now,
                growth: i64::from(now.unwrap_or(0)) - i64::from(then.unwrap_or(0)),
                cycles: None,
            }
        };
        Row { name: name.to_owned(), sizes: self.columns.iter().map(size).collect() }
    }
}

impl Row {
    pub fn sum(name: String, rows: &[Row]) -> Row {
        let size = |column: usize| {
            let sizes = || rows.iter().map(|row| row.sizes[column]);
            Size {
                bytes: sizes().filter_map(|size| size.bytes).reduce(u32::saturating_add),
                growth: sizes().map(|size| size.growth).sum(),
                cycles: sizes().filter_map(|size| size.cycles).reduce(u64::saturating_add),
            }
        };
        Row { name, sizes: (0..rows.first().map_or(0, |row| row.sizes.len())).map(size).collect() }
    }

    pub fn largest(&self) -> u32 {
        self.sizes.iter().filter_map(|size| size.bytes).max().unwrap_or(0)
    }

    pub fn has_changed(&self) -> bool {
        self.sizes.iter().any(|size| size.growth != 0)
    }

    /// A column's figure against the first column's.
    pub fn ratio(&self, column: usize, figure: fn(&Size) -> Option<u64>) -> Option<f64> {
        let first = figure(&self.sizes[0]).filter(|&first| first > 0)?;
        Some(figure(&self.sizes[column])? as f64 / first as f64)
    }
}

impl Size {
    pub fn bytes(&self) -> Option<u64> {
        self.bytes.map(u64::from)
    }

    pub fn cycles(&self) -> Option<u64> {
        self.cycles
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
