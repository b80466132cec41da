//! Source, instructions and registers as text.

use ply8_codegen::{FunctionCode, Line};
use ply8_machine::{Processor, Register};
use ply8_source::{FileId, Span};

use crate::code::decode;
use crate::subject::Subject;

/// The compiled function or the label that an address is in, as `name+offset`.
pub fn symbol_at(subject: &Subject, address: u16) -> String {
    let linked = subject.program().map(|program| program.internals().linked);
    let symbols = linked.into_iter().flat_map(|linked| {
        let is_around = move |section: usize| linked.sections[section].range().contains(&address.into());
        linked.symbols.iter().filter(move |symbol| symbol.section.is_some_and(is_around))
    });
    match symbols.filter_map(|symbol| Some((address.checked_sub(symbol.address()?)?, &symbol.name))).min() {
        Some((0, name)) => name.clone(),
        Some((offset, name)) => format!("{name}+{offset}"),
        None => format!("${address:04X}"),
    }
}

pub fn source_line(subject: &Subject, file: FileId, line: u32) -> String {
    format!("{line}\t{}\n", subject.sources().line(file, line))
}

fn marked(address: u16, pc: Option<u16>, text: &str) -> String {
    format!("{} ${address:04X}  {text}\n", if pc == Some(address) { "=>" } else { "  " })
}

/// Each run of instructions under its source line.
pub fn compiled<'a>(
    subject: &Subject,
    lines: impl IntoIterator<Item = (&'a FunctionCode, &'a Line)>,
    pc: Option<u16>,
) -> String {
    let Some(program) = subject.program().map(|program| program.internals()) else { return String::new() };
    let (mut text, mut shown, mut function) = (String::new(), None, None);
    for (listing, line) in lines {
        if function.replace(&listing.name) != Some(&listing.name) {
            text += &format!("{}:\n", listing.name);
        }
        let span: Span = line.location.span;
        if let Some(place) = subject.place(span).filter(|place| shown.as_ref() != Some(place)) {
            let inlined = program.code.and_then(|code| code.debug.chain(line.location).next());
            let inlined = inlined.map(|call| format!(" (in {}, inlined)", call.callee)).unwrap_or_default();
            text += &format!(
                "{place}{inlined}\t{}\n",
                subject.sources().line(span.file, subject.line_of(span)).trim()
            );
            shown = Some(place);
        }
        text.extend(line.label.iter().map(|label| format!("   {label}:\n")));
        let address = program.linked.address_of(&listing.name).unwrap_or(0).wrapping_add(line.offset as u16);
        text += &marked(address, pc, &line.text);
    }
    text
}

/// So many instructions from an address on, whatever made them.
pub fn decoded(subject: &Subject, processor: &dyn Processor, mut address: u16, count: u32) -> String {
    let Some(program) = subject.program().map(|program| program.internals()) else { return String::new() };
    let mut text = String::new();
    for _ in 0..count {
        let decoded = decode(program.linked.cpu, processor, address);
        let known = subject.code.instructions.get(&address).zip(program.code);
        let number = |&value: &i64| if value < 10 { value.to_string() } else { format!("${value:02x}") };
        let instruction = match (known, &decoded) {
            (Some((it, code)), _) => code.functions[it.function].lines[it.line].text.clone(),
            (_, Some(it)) => it.form.display(&it.operands.iter().map(number).collect::<Vec<_>>()),
            _ => format!("db ${:02x}", processor.peek(address)),
        };
        text += &marked(
            address,
            Some(processor.pc()),
            &format!("<{}>  {instruction}", symbol_at(subject, address)),
        );
        address = address.wrapping_add(decoded.map_or(1, |it| it.form.size.into()));
    }
    text
}

/// The SSA form of a function's specialisations, which is what the interpreter runs.
pub fn interpreted(subject: &Subject, text: Span) -> String {
    let program = &subject.symbols().program;
    let whole = program.to_string();
    let of_function = |function: &ply8_ir::Function| {
        let is_heading =
            |line: &str| line.ends_with('{') && line.split([' ', '"']).any(|word| word == function.name);
        let lines = whole.lines().skip_while(|line| !is_heading(line));
        lines.take_while(|&line| line != "}").chain(["}"]).map(|line| format!("{line}\n")).collect::<String>()
    };
    program.functions.iter().filter(|function| text.contains(function.span)).map(of_function).collect()
}

pub fn register(register: &Register) -> String {
    let &Register { name, value, bytes, flags, .. } = register;
    let set = flags.chars().rev().enumerate().filter(|&(bit, letter)| letter != '-' && value >> bit & 1 != 0);
    let mut set: Vec<String> = set.map(|(_, letter)| letter.to_string()).collect();
    set.reverse();
    let meaning = if flags.is_empty() { value.to_string() } else { format!("[{}]", set.join(" ")) };
    format!("{name:7}{:8}{meaning}\n", format!("0x{value:0digits$X}", digits = 2 * usize::from(bytes)))
}
