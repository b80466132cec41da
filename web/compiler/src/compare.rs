//! One program on each CPU: its instructions, the cycles of a run, and the size report.

use ply8_build::{ItemKind, Program, Purpose, Report};
use ply8_drive::Runner;
use ply8_isa::Cpu;
use ply8_size::{Column, Row, Sheet, html};
use serde::Serialize;

use crate::project::{Project, path_of};

/// A program that never returns must not hold up the listings for long.
const MOST_CYCLES: u64 = 100_000_000;

#[derive(Serialize)]
pub struct Comparison {
    listings: Vec<Listing>,
    /// The CPUs that the program does not build for.
    failures: Vec<Failure>,
    /// With a column for each listing.
    sizes: Vec<Section>,
    /// What `ply8 size --html` writes.
    page: String,
}

#[derive(Serialize)]
struct Failure {
    cpu: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Listing {
    cpu: String,
    bytes: u32,
    functions: Vec<Function>,
    run: Run,
}

#[derive(Serialize)]
struct Function {
    name: String,
    bytes: u32,
    instructions: Vec<Instruction>,
}

#[derive(Serialize)]
struct Instruction {
    label: Option<String>,
    text: String,
    bytes: u8,
    cycles: u8,
    /// The source line that it comes from, and then those of the calls that were inlined to bring it here.
    lines: Vec<u32>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Run {
    Returned { result: u16, cycles: Option<u64> },
    Stopped { cause: String },
}

#[derive(Serialize)]
struct Section {
    title: &'static str,
    rows: Vec<(String, Vec<Option<u32>>)>,
}

/// Fails only if no CPU takes the program. `tell` hears of each CPU as its turn comes.
pub fn compare(project: &Project, input: u8, tell: impl Fn(&str)) -> Result<Comparison, Report> {
    let (toolchain, options) = (project.toolchain(), project.options());
    project.require_main()?;
    let (mut columns, mut programs, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for cpu in Cpu::with_back_end().map(Cpu::name) {
        tell(cpu);
        let target = toolchain.target(cpu)?;
        match toolchain.program(&target, &options, Purpose::Ship) {
            Ok(program) => {
                columns.push(Column::of(&target, &program, false));
                programs.push(program);
            }
            Err(report) => failures.push((cpu, report)),
        }
    }
    if programs.is_empty() {
        return Err(failures.swap_remove(0).1);
    }
    let sheet = Sheet { columns };
    Ok(Comparison {
        page: html::page(project.root.as_deref().unwrap_or_default(), &sheet, &programs),
        sizes: sections(&sheet),
        failures: failures.iter().map(|(cpu, report)| Failure { cpu, message: report.to_string() }).collect(),
        listings: programs.into_iter().map(|program| listing(program, input)).collect(),
    })
}

fn listing(program: Program, input: u8) -> Listing {
    let (cpu, bytes, functions) = (program.cpu().to_owned(), program.compiled_bytes(), functions(&program));
    let run = match Runner::Compiled(Box::new(program)).call(input, MOST_CYCLES, &mut Vec::new()) {
        Ok(run) => Run::Returned { result: run.result, cycles: run.cycles },
        Err(report) => Run::Stopped { cause: report.headline() },
    };
    Listing { cpu, bytes, functions, run }
}

/// In the order of the source, so that the columns are alike. The runtime's routines come last.
fn functions(program: &Program) -> Vec<Function> {
    let internals = program.internals();
    let Some(code) = internals.code else { return Vec::new() };
    let line_of =
        |span| internals.sources.locate(span).filter(|at| path_of(at.file).is_some()).map(|at| at.line);
    let mut functions = Vec::new();
    for function in code.functions.iter().filter(|it| internals.linked.symbol(&it.name).is_some()) {
        let instructions = function.lines.iter().map(|line| {
            let calls = code.debug.chain(line.location).map(|inlined| inlined.call.span);
            Instruction {
                label: line.label.clone(),
                text: line.text.clone(),
                bytes: line.size,
                cycles: line.cycles,
                lines: [line.location.span].into_iter().chain(calls).filter_map(line_of).collect(),
            }
        });
        let (name, bytes) = (function.name.clone(), function.bytes);
        functions.push(Function { name, bytes, instructions: instructions.collect() });
    }
    let first_line = |function: &Function| {
        function.instructions.iter().find_map(|it| it.lines.last().copied()).unwrap_or(u32::MAX)
    };
    functions.sort_by_cached_key(first_line);
    functions
}

fn sections(sheet: &Sheet) -> Vec<Section> {
    let functions = sheet.modules().into_iter().flat_map(|module| module.functions).collect();
    let sections = [
        ("Totals", sheet.totals()),
        ("Functions", functions),
        ("Tables", sheet.rows(ItemKind::Table)),
        ("Variables", sheet.rows(ItemKind::Variable)),
    ];
    let row = |row: Row| (row.name, row.sizes.iter().map(|size| size.bytes).collect());
    let filled = sections.into_iter().filter(|(_, rows)| !rows.is_empty());
    filled.map(|(title, rows)| Section { title, rows: rows.into_iter().map(row).collect() }).collect()
}
