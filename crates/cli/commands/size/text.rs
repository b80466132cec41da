//! The size report as a table for the terminal.

use ply8_build::ItemKind;
use ply8_size::{Row, Sheet, Size};

use crate::terminal;

/// A function is tiny if it has less than this share of the code and of the cycles.
const TINY_FUNCTION: f64 = 0.005;
/// A table or a variable is, among its kind.
const TINY_DATA: f64 = 0.015;

/// With a baseline, only the rows that have changed, and the totals.
pub fn table(sheet: &Sheet, shows_all: bool) -> String {
    let mut table = Table { sheet, shows_all, rows: Vec::new() };
    table.settings();
    if sheet.has_old_baseline() {
        table.section("function", sheet.rows(ItemKind::Function));
    } else {
        let code = &sheet.totals()[0];
        for module in sheet.modules() {
            let title = format!("[{}] {}", module.part, module.total.name);
            table.group(
                table.cells(&Row { name: title, ..module.total }),
                module.functions,
                code,
                TINY_FUNCTION,
            );
        }
    }
    table.section("table", sheet.rows(ItemKind::Table));
    table.section("variable", sheet.rows(ItemKind::Variable));
    for (title, rows) in [("code and tables of", sheet.parts()), ("total", sheet.totals())] {
        table.rows.extend([Vec::new(), table.heading(title)]);
        table.rows.extend(rows.iter().map(|row| table.cells(row)).collect::<Vec<_>>());
    }
    terminal::table(&("<".to_owned() + &">".repeat(table.heading("").len() - 1)), &table.rows)
}

struct Table<'a> {
    sheet: &'a Sheet,
    shows_all: bool,
    rows: Vec<Vec<String>>,
}

impl Table<'_> {
    /// A cell for each column, each but the first with one for its ratio.
    fn line(&self, cells: impl Fn(usize) -> [String; 2]) -> impl Iterator<Item = String> {
        (0..self.sheet.columns.len())
            .flat_map(move |column| cells(column).into_iter().take(1 + usize::from(column > 0)))
    }

    fn heading(&self, title: &str) -> Vec<String> {
        let name = |column: usize| self.sheet.columns[column].target().to_owned();
        let bytes = self.line(|column| [name(column), format!("/{}", name(0))]);
        let cycles = self.line(|column| [format!("{} cycles", name(column)), format!("/{}", name(0))]);
        [title.to_owned()]
            .into_iter()
            .chain(bytes)
            .chain(cycles.filter(|_| self.sheet.has_cycles()))
            .collect()
    }

    fn cells(&self, row: &Row) -> Vec<String> {
        let ratio =
            |column, figure| row.ratio(column, figure).map(|it| format!("{it:.2}")).unwrap_or_default();
        let bytes = self.line(|column| [row.sizes[column].to_string(), ratio(column, Size::bytes)]);
        let count = |column: usize| row.sizes[column].cycles.map(|it| it.to_string()).unwrap_or_default();
        let cycles = self.line(|column| [count(column), ratio(column, Size::cycles)]);
        [row.name.clone()]
            .into_iter()
            .chain(bytes)
            .chain(cycles.filter(|_| self.sheet.has_cycles()))
            .collect()
    }

    fn settings(&mut self) {
        let columns = &self.sheet.columns;
        let row = |title: &str, text: &dyn Fn(usize) -> String| {
            [title.to_owned()].into_iter().chain(self.line(|column| [text(column), String::new()])).collect()
        };
        let engines = row("engine", &|column| columns[column].engine.clone().unwrap_or("-".to_owned()));
        let engines = columns.iter().any(|column| column.engine.is_some()).then_some(engines);
        let settings = row("--opt", &|column| columns[column].settings());
        self.rows = [self.heading("bytes")].into_iter().chain(engines).chain([settings]).collect();
    }

    fn section(&mut self, title: &str, rows: Vec<Row>) {
        let whole = Row::sum(String::new(), &rows);
        self.group(self.heading(title), rows, &whole, TINY_DATA);
    }

    /// The rows that are less than `share` of `whole` become one, if there are several.
    fn group(&mut self, heading: Vec<String>, mut rows: Vec<Row>, whole: &Row, share: f64) {
        rows.retain(|row| !self.sheet.has_baseline() || row.has_changed());
        if rows.is_empty() {
            return;
        }
        let is_small = |part: Option<u64>, whole: Option<u64>| {
            part.zip(whole).is_none_or(|(part, whole)| (part as f64) < share * whole as f64)
        };
        let is_tiny = |row: &Row| {
            let mut sizes = row.sizes.iter().zip(&whole.sizes);
            sizes.all(|(size, whole)| {
                is_small(size.bytes(), whole.bytes()) && is_small(size.cycles, whole.cycles)
            })
        };
        let folds = !self.shows_all
            && !self.sheet.has_baseline()
            && rows.iter().filter(|row| is_tiny(row)).count() > 1;
        let tiny: Vec<Row> = rows.extract_if(.., |row| folds && is_tiny(row)).collect();
        rows.extend(folds.then(|| Row::sum(format!("{} smaller ones", tiny.len()), &tiny)));
        self.rows.extend([Vec::new(), heading]);
        self.rows.extend(rows.iter().map(|row| self.cells(row)).collect::<Vec<_>>());
    }
}
