//! The size report as one page that needs no other file.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use ply8_build::{ItemKind, Origin, Program};
use ply8_source::Span;

use crate::column::{Column, origins};
use crate::sheet::{Module, Row, Sheet, Size};

/// The style sheet has this many colours; smaller modules share a grey.
const COLOURS: usize = 8;

/// `programs` are those of the columns.
pub fn page(subject: &str, sheet: &Sheet, programs: &[Program]) -> String {
    let page =
        Page { sheet, programs, origins: programs.iter().map(origins).collect(), modules: sheet.modules() };
    let text = fmt::from_fn(|f| {
        let (subject, style, script) = (escape(subject), include_str!("page.css"), include_str!("page.js"));
        writeln!(f, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
        writeln!(f, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
        writeln!(
            f,
            "<title>The size of {subject}</title>\n<style>\n{style}</style>\n<h1>The size of {subject}</h1>"
        )?;
        writeln!(
            f,
            "<p>A function is charged the bytes that it caused, wherever it was inlined. In each row the dark bar is"
        )?;
        writeln!(
            f,
            "the shortest, and ratios are against the first column. Click a heading to sort, and a function to open it.</p>"
        )?;
        page.body(f)?;
        writeln!(f, "<script>\n{script}</script>")
    });
    text.to_string()
}

struct Page<'a> {
    sheet: &'a Sheet,
    programs: &'a [Program],
    origins: Vec<Vec<(&'static str, Origin<'a>)>>,
    modules: Vec<Module>,
}

/// A row, with its part if it has one, and whether it opens.
type Entry<'r> = (&'r Row, &'r str, bool);

impl Page<'_> {
    fn body(&self, f: &mut Formatter) -> fmt::Result {
        fn plain(rows: &[Row]) -> Vec<Entry<'_>> {
            rows.iter().map(|row| (row, "", false)).collect()
        }
        self.rom_chart(f)?;
        self.table(f, "Totals", plain(&self.sheet.totals()))?;
        self.table(f, "Code and tables, by part", plain(&self.sheet.parts()))?;
        self.table(f, "Modules", self.modules.iter().map(|it| (&it.total, it.part, false)).collect())?;
        let functions =
            self.modules.iter().flat_map(|it| it.functions.iter().map(|row| (row, it.part, true)));
        self.table(f, "Functions", functions.collect())?;
        self.table(f, "Tables", plain(&self.sheet.rows(ItemKind::Table)))?;
        self.table(f, "Variables", plain(&self.sheet.rows(ItemKind::Variable)))
    }

    /// One bar for each ROM, coloured by module and cut into its functions.
    fn rom_chart(&self, f: &mut Formatter) -> fmt::Result {
        let mut coloured: Vec<&Module> = self.modules.iter().collect();
        coloured.sort_by_key(|module| std::cmp::Reverse(module.total.largest()));
        coloured.truncate(COLOURS);
        writeln!(f, "<h2>What fills each ROM</h2>\n<div class=\"roms\">")?;
        let longest = self.sheet.columns.iter().map(|column| column.rom).max().unwrap_or(0);
        for column in &self.sheet.columns {
            let of = column.rom_size.map(|size| format!(" of {size}")).unwrap_or_default();
            writeln!(f, "<b>{}</b><span>{}{of}</span>", escape(column.target()), column.rom)?;
            writeln!(f, "<div class=\"rom{}\">", if column.rom_size.is_some() { " limited" } else { "" })?;
            let code = column.sources.iter().map(|it| {
                let colour = coloured
                    .iter()
                    .position(|module| module.part == it.part && module.total.name == it.module);
                (colour.unwrap_or(COLOURS), it.name.as_str(), it.bytes)
            });
            let tables =
                column.entries(ItemKind::Table).iter().map(|it| (COLOURS + 1, it.name.as_str(), it.bytes));
            let mut pieces: Vec<_> = code
                .chain(tables)
                .chain([(COLOURS + 2, "start-up and padding", column.other_rom())])
                .collect();
            pieces.sort_by_key(|&(colour, ..)| colour);
            for (colour, name, bytes) in pieces {
                let (width, name) = (percent(bytes, column.rom_size.unwrap_or(longest)), escape(name));
                writeln!(f, "<i class=\"c{colour}\" style=\"width:{width}\" title=\"{name}: {bytes}\"></i>")?;
            }
            writeln!(f, "</div>")?;
        }
        writeln!(f, "</div>\n<p class=\"legend\">")?;
        let named = coloured.iter().map(|module| module.total.name.as_str()).enumerate();
        let others = (self.modules.len() > COLOURS).then_some((COLOURS, "other modules"));
        for (colour, name) in
            named.chain(others).chain([(COLOURS + 1, "tables"), (COLOURS + 2, "start-up and padding")])
        {
            writeln!(f, "<span><i class=\"c{colour}\"></i>{}</span>", escape(name))?;
        }
        writeln!(f, "</p>")
    }

    /// Each row is a body of its own, so that what it opens to is sorted with it.
    fn table(&self, f: &mut Formatter, title: &str, entries: Vec<Entry>) -> fmt::Result {
        let Some(largest) = entries.iter().map(|entry| entry.0.largest()).max() else { return Ok(()) };
        let has_cycles = entries.iter().any(|entry| entry.0.sizes.iter().any(|size| size.cycles.is_some()));
        let has_parts = entries.iter().any(|entry| !entry.1.is_empty());
        let heading = |class: &str, text: &str| format!("<th class=\"{class}\"><button>{text}</button></th>");
        let mut headings = vec![
            heading("name", "name"),
            if has_parts { heading("part", "part") } else { "<th class=\"part\"></th>".into() },
        ];
        for (number, column) in self.sheet.columns.iter().enumerate() {
            headings.push(heading("bytes", &column_title(column)));
            headings.extend((number > 0).then(|| heading("ratio", "ratio")));
            headings.extend(has_cycles.then(|| heading("cycles", "cycles")));
        }
        writeln!(f, "<h2>{title}</h2>\n<table>\n<thead><tr>{}</tr></thead>", headings.concat())?;
        for (row, part, opens) in entries {
            let code = if opens { self.code(part, &row.name) } else { None };
            let opener = if code.is_some() { " class=\"opens\" tabindex=\"0\"" } else { "" };
            write!(f, "<tbody><tr{opener}><td>{}</td><td>{part}</td>", escape(&row.name))?;
            figures(f, row, largest, has_cycles)?;
            let code =
                code.map(|code| format!("<tr hidden><td colspan=\"{}\">{code}</td></tr>", headings.len()));
            writeln!(f, "</tr>{}</tbody>", code.unwrap_or_default())?;
        }
        writeln!(f, "</table>")
    }

    /// A function's source, with each CPU's instructions beside the line that they come from.
    fn code(&self, part: &str, name: &str) -> Option<String> {
        let mut lines: BTreeMap<u32, (&str, Vec<String>)> = BTreeMap::new();
        let blank = || ("", vec![String::new(); self.programs.len()]);
        for (column, (program, origins)) in self.programs.iter().zip(&self.origins).enumerate() {
            let Some((_, origin)) = origins.iter().find(|it| it.0 == part && it.1.name == name) else {
                continue;
            };
            let sources = program.internals().sources;
            let line_of = |span: Span| sources.locate(span).map(|place| place.line);
            let text = line_of(origin.text).zip(line_of(Span { start: origin.text.end, ..origin.text }));
            for number in text.into_iter().flat_map(|(first, last)| first..=last) {
                lines.entry(number).or_insert_with(blank).0 = sources.line(origin.text.file, number);
            }
            let (mut number, mut copies) = (text.map_or(0, |(first, _)| first), BTreeMap::new());
            let mut located = origin.instructions.iter().filter(|it| !it.1.location.span.is_none());
            let first = located.next().map(|it| (&it.0.name, it.1.location.inlined_at));
            let has_copies = located.any(|it| Some((&it.0.name, it.1.location.inlined_at)) != first);
            for &(function, line) in &origin.instructions {
                number = line_of(line.location.span)
                    .filter(|_| origin.text.contains(line.location.span))
                    .unwrap_or(number);
                let cell = &mut lines.entry(number).or_insert_with(blank).1[column];
                let copy = (&function.name, line.location.inlined_at);
                if has_copies && !line.location.span.is_none() && copies.insert(number, copy) != Some(copy) {
                    *cell += &format!("<em>in {}</em>\n", escape(&function.name));
                }
                let (instruction, variable) = line.text.split_once(" ; ").unwrap_or((&line.text, ""));
                let label = line.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
                let title = if variable.is_empty() {
                    String::new()
                } else {
                    format!(" title=\"{}\"", escape(variable))
                };
                *cell += &format!(
                    "<small{title}>{}</small> {label}{}\n",
                    line.size,
                    escape(instruction.trim_end())
                );
            }
        }
        let row = |(number, (source, cells)): (&u32, &(&str, Vec<String>))| {
            let number = if *number == 0 { String::new() } else { number.to_string() };
            format!(
                "<tr><td><small>{number}</small> {}</td><td>{}</td></tr>",
                escape(source),
                cells.join("</td><td>")
            )
        };
        let targets: String =
            self.sheet.columns.iter().map(|it| format!("<th>{}</th>", escape(it.target()))).collect();
        let rows: String = lines.iter().map(row).collect();
        (!rows.is_empty())
            .then(|| format!("<table class=\"code\"><tr><th>source</th>{targets}</tr>{rows}</table>"))
    }
}

fn column_title(column: &Column) -> String {
    let engine =
        column.engine.as_ref().map(|engine| format!("<small>{}</small>", escape(engine))).unwrap_or_default();
    format!("{}{engine}<small>--opt {}</small>", escape(column.target()), column.settings())
}

fn figures(f: &mut Formatter, row: &Row, largest: u32, has_cycles: bool) -> fmt::Result {
    let smallest =
        row.sizes.iter().filter_map(|size| size.bytes).min().filter(|&bytes| bytes < row.largest());
    for (column, size) in row.sizes.iter().enumerate() {
        let trend = ["shrunk", "same", "grown"][(size.growth.signum() + 1) as usize];
        let rank = if size.bytes == smallest { "least" } else { "more" };
        let (bytes, width) = (size.bytes.unwrap_or(0), percent(size.bytes.unwrap_or(0), largest));
        write!(
            f,
            "<td class=\"{trend}\" data-key=\"{bytes}\">{size}<i class=\"{rank}\" style=\"width:{width}\"></i></td>"
        )?;
        match row.ratio(column, Size::bytes) {
            _ if column == 0 => {}
            Some(ratio) => write!(f, "<td class=\"ratio\" data-key=\"{ratio:.3}\">{ratio:.2}</td>")?,
            None => write!(f, "<td data-key=\"0\"></td>")?,
        }
        if has_cycles {
            let text = size.cycles.map(|cycles| cycles.to_string()).unwrap_or_default();
            write!(f, "<td data-key=\"{}\">{text}</td>", size.cycles.unwrap_or(0))?;
        }
    }
    Ok(())
}

fn percent(part: u32, whole: u32) -> String {
    format!("{:.2}%", 100.0 * f64::from(part) / f64::from(whole.max(1)))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
