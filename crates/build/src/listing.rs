//! Listings: instructions under the source lines that they came from.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use ply8_codegen::{FunctionCode, Line, Output, Residence};
use ply8_ir::{DebugInfo, Location};
use ply8_isa::Decoded;
use ply8_link::{PlacedSection, SectionKind};
use ply8_source::{Sources, Span};

use crate::Program;

/// The width of the columns before an instruction.
const MARGIN: usize = 24;
const MOST_CALLS_SHOWN: usize = 8;

/// The code generator's output before it has addresses.
pub(crate) fn unlinked<'a>(code: &'a Output, sources: &'a Sources) -> impl Display + 'a {
    fmt::from_fn(move |f| {
        for each in code.functions.iter().chain([&code.init]) {
            function(f, each, &code.debug, sources, |line| {
                format!("{:4x}  {:11} {:3}", line.offset, line.size, line.cycles)
            })?;
        }
        Ok(())
    })
}

pub(crate) fn linked(program: &Program) -> String {
    let sections: Vec<_> =
        program.linked.sections.iter().filter(|section| !section.bytes.is_empty()).collect();
    let compiled = program.code.iter().flat_map(|code| code.functions.iter().chain([&code.init]));
    let compiled = compiled.map(|code| (code.name.as_str(), code)).collect();
    let listing = fmt::from_fn(|f| {
        writeln!(f, "; address, bytes, cycles and instruction, for the {}", program.cpu())?;
        sections.iter().try_for_each(|placed| section(f, program, &compiled, placed))
    });
    listing.to_string()
}

fn section(
    out: &mut impl Write,
    program: &Program,
    compiled: &BTreeMap<&str, &FunctionCode>,
    placed: &PlacedSection,
) -> fmt::Result {
    let (start, bytes) = (usize::from(placed.address), &placed.bytes);
    let columns = |offset: usize, size: usize, cycles: &dyn Display| {
        format!("{:04X}  {:11} {cycles:>3}", start + offset, hex(bytes.iter().skip(offset).take(size)))
    };

    if let Some(output) = &program.code
        && let Some(code) = placed.name.strip_prefix(".text.").and_then(|name| compiled.get(name))
    {
        return function(out, code, &output.debug, &program.sources, |line| {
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
                let text = instruction_text(&decoded);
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

/// An instruction with numbers for its operands.
pub fn instruction_text(Decoded { form, operands }: &Decoded) -> String {
    let number = |&value: &i64| if value < 10 { value.to_string() } else { format!("${value:02X}") };
    form.display(&operands.iter().map(number).collect::<Vec<_>>())
}

fn function(
    out: &mut impl Write,
    code: &FunctionCode,
    debug: &DebugInfo,
    sources: &Sources,
    columns: impl Fn(&Line) -> String,
) -> fmt::Result {
    writeln!(out, "\n; {} bytes\n{:MARGIN$}{}:", code.bytes, "", code.name)?;
    let mut shown = None;
    for line in &code.lines {
        if let Some(label) = &line.label {
            writeln!(out, "{:MARGIN$}{label}:", "")?;
        }
        let Location { span, inlined_at, .. } = line.location;
        let place = sources.locate(span);
        let key = (span.file, place.as_ref().map(|place| place.line), inlined_at);
        if (place.is_some() || inlined_at.is_some()) && shown.replace(key) != Some(key) {
            if let Some(place) = place {
                let text = sources.line(span.file, place.line).trim();
                writeln!(out, "{:MARGIN$}    ; {}  {text}", "", file_and_line(sources, span))?;
            }
            inlined_calls(out, debug, sources, line.location)?;
        }
        if !line.text.is_empty() {
            writeln!(out, "{}       {}", columns(line), instruction(line, debug))?;
        }
    }
    Ok(())
}

/// The callers of inlined code, innermost first.
fn inlined_calls(
    out: &mut impl Write,
    debug: &DebugInfo,
    sources: &Sources,
    location: Location,
) -> fmt::Result {
    let mut chain = debug.chain(location);
    for call in chain.by_ref().take(MOST_CALLS_SHOWN) {
        let at = file_and_line(sources, call.call.span);
        writeln!(out, "{:MARGIN$}    ;   in {}, inlined at {at}", "", call.callee)?;
    }
    chain.next().map_or(Ok(()), |_| writeln!(out, "{:MARGIN$}    ;   and more", ""))
}

fn file_and_line(sources: &Sources, span: Span) -> String {
    match sources.locate(span) {
        Some(place) => format!("{}:{}", crate::files::file_name(place.file), place.line),
        None => "a routine of the runtime".to_owned(),
    }
}

/// The text, with the variables that it reads and writes.
fn instruction(line: &Line, debug: &DebugInfo) -> String {
    let accesses = debug.describe(line.accesses.iter().map(|each| (each.access, each.part.variable)));
    let names_home = line.accesses.iter().any(|each| !matches!(each.residence, Residence::Register(_)));
    // The text's own comment names the global whose address it uses.
    match line.text.split_once(" ; ") {
        _ if accesses.is_empty() => line.text.clone(),
        Some((text, _)) if names_home => format!("{text} ; {accesses}"),
        Some(_) => format!("{}; {accesses}", line.text),
        None => format!("{:<18} ; {accesses}", line.text),
    }
}

fn hex<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> String {
    bytes.into_iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" ")
}
