//! Listings: instructions under the source lines that they came from.

use std::fmt::{self, Display, Write};

use ply8_codegen::{FunctionCode, Line, Output};
use ply8_link::{PlacedSection, SectionKind};
use ply8_source::Sources;

use crate::Program;

/// The width of the columns before an instruction.
const MARGIN: usize = 24;

/// The code generator's output before it has addresses.
pub(crate) fn unlinked<'a>(code: &'a Output, sources: &'a Sources) -> impl Display + 'a {
    fmt::from_fn(move |f| {
        for code in code.functions.iter().chain([&code.init]) {
            function(f, code, sources, |line| {
                format!("{:4x}  {:11} {:3}", line.offset, line.size, line.cycles)
            })?;
        }
        Ok(())
    })
}

pub(crate) fn linked(program: &Program) -> String {
    let sections: Vec<_> =
        program.linked.sections.iter().filter(|section| !section.bytes.is_empty()).collect();
    let listing = fmt::from_fn(|f| {
        writeln!(f, "; address, bytes, cycles and instruction, for the {}", program.cpu())?;
        sections.iter().try_for_each(|placed| section(f, program, placed))
    });
    listing.to_string()
}

fn section(out: &mut impl Write, program: &Program, placed: &PlacedSection) -> fmt::Result {
    let (start, bytes) = (usize::from(placed.address), &placed.bytes);
    let columns = |offset: usize, size: usize, cycles: &dyn Display| {
        format!("{:04X}  {:11} {cycles:>3}", start + offset, hex(bytes.iter().skip(offset).take(size)))
    };

    let mut compiled = program.code.iter().flat_map(|code| code.functions.iter().chain([&code.init]));
    if let Some(code) = compiled.find(|code| placed.name.strip_prefix(".text.") == Some(&code.name)) {
        return function(out, code, &program.sources, |line| {
            columns(line.offset as usize, line.size.into(), &line.cycles)
        });
    }

    writeln!(out, "\n; {}: {} bytes", placed.name, bytes.len())?;
    let labels = program.linked.symbols.iter().filter(|symbol| symbol.section.is_some());
    let labels = labels.filter_map(|label| Some(((label.value as usize).checked_sub(start)?, &label.name)));
    let mut labels: Vec<_> = labels.filter(|&(offset, _)| offset < bytes.len()).collect();
    labels.sort();
    let (mut labels, mut offset) = (labels.into_iter().peekable(), 0);
    while offset < bytes.len() {
        while let Some((_, name)) = labels.next_if(|&(at, _)| at <= offset) {
            writeln!(out, "{:MARGIN$}{name}:", "")?;
        }
        let rest = &bytes[offset..labels.peek().map_or(bytes.len(), |&(at, _)| at)];
        offset += match program.linked.cpu.decode((start + offset) as u16, rest) {
            Some(decoded) if placed.kind == SectionKind::Code => {
                let size = decoded.form.size.into();
                let number =
                    |&value: &i64| if value < 10 { value.to_string() } else { format!("${value:02X}") };
                let text = decoded.form.display(&decoded.operands.iter().map(number).collect::<Vec<_>>());
                writeln!(out, "{}       {text}", columns(offset, size, &decoded.form.cycles))?;
                size
            }
            _ => {
                let size = rest.len().min(if placed.kind == SectionKind::Code { 1 } else { 16 });
                writeln!(out, "{:04X}  {}", start + offset, hex(&rest[..size]))?;
                size
            }
        };
    }
    Ok(())
}

fn function(
    out: &mut impl Write,
    code: &FunctionCode,
    sources: &Sources,
    columns: impl Fn(&Line) -> String,
) -> fmt::Result {
    writeln!(out, "\n; {} bytes\n{:MARGIN$}{}:", code.bytes, "", code.name)?;
    let mut shown = None;
    for line in &code.lines {
        if let Some(label) = &line.label {
            writeln!(out, "{:MARGIN$}{label}:", "")?;
        }
        if let Some(place) = sources.locate(line.span)
            && shown.replace((line.span.file, place.line)) != Some((line.span.file, place.line))
        {
            let text = sources.line(line.span.file, place.line).trim();
            writeln!(
                out,
                "{:MARGIN$}    ; {}:{}  {text}",
                "",
                crate::files::file_name(place.file),
                place.line
            )?;
        }
        if !line.text.is_empty() {
            writeln!(out, "{}       {}", columns(line), line.text)?;
        }
    }
    Ok(())
}

fn hex<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> String {
    bytes.into_iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" ")
}
