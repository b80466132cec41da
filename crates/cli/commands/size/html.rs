//! The size report as one page that needs no script and no other file.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use ply8_build::ItemKind;

use super::sheet::{Column, Row, Sheet};

/// The style sheet has this many colours; smaller modules share a grey.
const COLOURS: usize = 8;
const OTHER_MODULES: &str = "other modules";
const START_UP: &str = "start-up and padding";

pub fn page(subject: &str, sheet: &Sheet) -> String {
    let page = fmt::from_fn(|f| {
        let (subject, style) = (escape(subject), include_str!("page.css"));
        writeln!(f, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
        writeln!(f, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
        writeln!(
            f,
            "<title>The size of {subject}</title>\n<style>\n{style}</style>\n<h1>The size of {subject}</h1>"
        )?;
        writeln!(f, "<p>All figures are bytes. A function includes whatever was inlined into it.")?;
        writeln!(f, "In each row the dark bar is the shortest.</p>")?;
        rom_chart(f, sheet)?;
        table(f, "Totals", sheet, &sheet.totals())?;
        table(f, "Functions", sheet, &sheet.rows(ItemKind::Function))?;
        table(f, "Tables", sheet, &sheet.rows(ItemKind::Table))?;
        table(f, "Variables", sheet, &sheet.rows(ItemKind::Variable))
    });
    page.to_string()
}

/// One bar for each ROM, coloured by module and cut into its functions and tables.
fn rom_chart(f: &mut Formatter, sheet: &Sheet) -> fmt::Result {
    let modules = largest_modules(sheet);
    writeln!(f, "<h2>What fills each ROM</h2>\n<div class=\"roms\">")?;
    let longest = sheet.columns.iter().map(|column| column.rom).max().unwrap_or(0);
    for column in &sheet.columns {
        let of = column.rom_size.map(|size| format!(" of {size}")).unwrap_or_default();
        writeln!(f, "<b>{}</b><span>{}{of}</span>", escape(column.target()), column.rom)?;
        writeln!(f, "<div class=\"rom{}\">", if column.rom_size.is_some() { " limited" } else { "" })?;
        let colour =
            |name: &str| modules.iter().position(|&module| module == module_of(name)).unwrap_or(COLOURS);
        let mut parts: Vec<_> =
            rom_entries(column).map(|(name, bytes)| (colour(name), name, bytes)).collect();
        parts.sort_by_key(|&(colour, ..)| colour);
        parts.push((COLOURS + 1, START_UP, column.other_rom()));
        for (colour, name, bytes) in parts {
            let width = percent(bytes, column.rom_size.unwrap_or(longest));
            writeln!(
                f,
                "<i class=\"c{colour}\" style=\"width:{width}\" title=\"{}: {bytes}\"></i>",
                escape(name)
            )?;
        }
        writeln!(f, "</div>")?;
    }
    writeln!(f, "</div>\n<p class=\"legend\">")?;
    let others = (modules.len() == COLOURS).then_some((COLOURS, OTHER_MODULES));
    for (colour, module) in modules.iter().copied().enumerate().chain(others).chain([(COLOURS + 1, START_UP)])
    {
        writeln!(f, "<span><i class=\"c{colour}\"></i>{}</span>", escape(module))?;
    }
    writeln!(f, "</p>")
}

fn rom_entries(column: &Column) -> impl Iterator<Item = (&str, u32)> {
    let entries = column.entries(ItemKind::Function).iter().chain(column.entries(ItemKind::Table));
    entries.map(|entry| (entry.name.as_str(), entry.bytes))
}

fn module_of(name: &str) -> &str {
    let plain = name.split('<').next().unwrap_or(name);
    plain.split_once("::").map_or("main module", |(module, _)| module)
}

fn largest_modules(sheet: &Sheet) -> Vec<&str> {
    let mut sizes = BTreeMap::new();
    for (name, bytes) in sheet.columns.iter().flat_map(rom_entries) {
        *sizes.entry(module_of(name)).or_insert(0) += bytes;
    }
    let mut modules: Vec<_> = sizes.keys().copied().collect();
    modules.sort_by_key(|module| std::cmp::Reverse(sizes[module]));
    modules.truncate(COLOURS);
    modules
}

fn table(f: &mut Formatter, title: &str, sheet: &Sheet, rows: &[Row]) -> fmt::Result {
    let Some(largest) = rows.iter().map(Row::largest).max() else { return Ok(()) };
    write!(f, "<h2>{title}</h2>\n<table>\n<tr><th></th>")?;
    for column in &sheet.columns {
        write!(f, "<th>{}</th><th></th>", escape(column.target()))?;
    }
    for row in rows {
        write!(f, "\n<tr><td>{}</td>", escape(&row.name))?;
        let smallest =
            row.sizes.iter().filter_map(|size| size.bytes).min().filter(|&bytes| bytes < row.largest());
        for size in &row.sizes {
            let trend = ["shrunk", "same", "grown"][(size.growth.signum() + 1) as usize];
            let rank = if size.bytes == smallest { "least" } else { "more" };
            let width = percent(size.bytes.unwrap_or(0), largest);
            write!(
                f,
                "<td class=\"{trend}\">{size}</td><td><i class=\"{rank}\" style=\"width:{width}\"></i></td>"
            )?;
        }
    }
    writeln!(f, "\n</table>")
}

fn percent(part: u32, whole: u32) -> String {
    format!("{:.2}%", 100.0 * f64::from(part) / f64::from(whole.max(1)))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
