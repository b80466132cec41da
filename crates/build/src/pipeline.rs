//! From sources to a linked program.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ply8_codegen::{Error, is_far_too_large};
use ply8_ir::RunCounts;
use ply8_lang::{Compiled, Entry, File, Request};
use ply8_link::Object;
use ply8_probe::{Probes, Sites};
use ply8_source::{Diagnostic, Sources};
use ply8_target::Opt;

use crate::effort::{Effort, first_that_fits, rough_bytes};
use crate::layout::{free, link};
use crate::recipe::{Purpose, Recipe};
use crate::{Notes, Program, Report, Stage, attribution, listing, training};

/// Compiles with the greatest effort that fits the machine, up to `limit`.
pub(crate) fn compile(recipe: &Recipe, limit: Option<Effort>) -> Result<Program, Report> {
    let mut sources = Sources::new();
    let result = stages(recipe, limit, &mut sources);
    result.map_err(|errors| Report::new(&sources, errors))
}

fn stages(recipe: &Recipe, limit: Option<Effort>, sources: &mut Sources) -> Result<Program, Vec<Diagnostic>> {
    let (mut objects, mut warnings) = assemble(recipe, &recipe.assembly, sources)?;
    let Some((mut compiled, engine_files)) = front_end(recipe, sources)? else {
        let linked = link(recipe, &objects, None)?;
        return Program::new(recipe, Effort::None, linked, None, sources, warnings);
    };
    if recipe.is_checked {
        ply8_probe::add_checks(&mut compiled.program, &mut compiled.probes);
    }
    recipe.options.show(Stage::Ir, &format_args!("{:#}", compiled.program));
    warnings.extend(compiled.warnings);
    objects.extend(assemble(recipe, recipe.support_for(&compiled.program)?.as_slice(), sources)?.0);
    let profile =
        if recipe.opt == Opt::Speed { training::profile(recipe, sources, &mut warnings) } else { None };

    let rom = free(&recipe.program.rom, &objects);
    let (legality, costs) = ply8_codegen::legality_and_costs(recipe.program.cpu)?;
    let build = |optimised: &ply8_ir::Program, effort: Effort| {
        let code = generate(recipe, optimised, effort, profile.as_ref(), &objects, sources)?;
        let is_far_too_large = is_far_too_large(code.rom_bytes(), &rom);
        let linked = link(recipe, &objects, Some(&code));
        Ok((linked.map_err(|diagnostics| Error { diagnostics, is_far_too_large })?, code))
    };
    let mut failed: Option<(_, Error)> = None;
    let attempt = |effort: Effort| {
        let options = ply8_opt::Options { legality, costs, ..effort.options(&profile) };
        let (optimised, sites) = optimise(recipe, compiled.program.clone(), &compiled.probes, &options);
        let input = (optimised, effort.goal(), effort.cycle_weight());
        let built = match &failed {
            Some((same, error)) if *same == input => Err(error.clone()),
            _ => build(&input.0, effort).inspect_err(|error: &Error| failed = Some((input, error.clone()))),
        };
        Ok((built?, sites))
    };
    let mut ladder = Effort::ladder(recipe.opt);
    ladder.retain(|&effort| limit.is_none_or(|limit| effort <= limit));
    let looks_too_large = is_far_too_large(rough_bytes(&compiled.program), &rom);
    let (effort, ((linked, code), sites)) = first_that_fits(&ladder, looks_too_large, attempt)
        .map_err(|errors| blame_probes(errors, &compiled.probes))?;
    let program = Program::new(recipe, effort, linked, Some(code), sources, warnings)?;
    let Compiled { outline, probes, symbols, .. } = compiled;
    Ok(program.with_notes(Notes { outline, probes, sites, symbols, engine_files }))
}

pub(crate) fn check(recipe: &Recipe) -> Result<Report, Report> {
    let mut sources = Sources::new();
    let warnings = assemble(recipe, &recipe.assembly, &mut sources).and_then(|(_, mut warnings)| {
        warnings
            .extend(front_end(recipe, &mut sources)?.into_iter().flat_map(|(compiled, _)| compiled.warnings));
        Ok(warnings)
    });
    warnings.map(|warnings| Report::new(&sources, warnings)).map_err(|errors| Report::new(&sources, errors))
}

fn blame_probes(mut errors: Vec<Diagnostic>, probes: &Probes) -> Vec<Diagnostic> {
    let advice = "checks and debug prints take room; the bare CPUs, such as `--target z80`, have more";
    let too_large = errors.iter_mut().find(|error| error.is_lack_of_room && !probes.is_empty());
    too_large.into_iter().for_each(|error| error.helps.push(advice.to_owned()));
    errors
}

/// Also gives the names of the files that make up the engine.
fn front_end(
    recipe: &Recipe,
    sources: &mut Sources,
) -> Result<Option<(Compiled, BTreeSet<String>)>, Vec<Diagnostic>> {
    let imports = RefCell::new(Vec::new());
    let loader = |path: &str, asker: Option<&str>| {
        let file = recipe.load(path, asker)?;
        imports.borrow_mut().extend(asker.zip(file.as_ref()).map(|it| (it.0.to_owned(), it.1.name.clone())));
        Ok(file)
    };
    let compile = |request: &Request| ply8_lang::compile(sources, &Request { loader: &loader, ..*request });
    let compiled = with_request(recipe, compile).transpose()?;
    let engine =
        recipe.bindings.iter().find(|(name, _)| name == "engine").map(|(_, file)| file.name.as_str());
    Ok(compiled.map(|compiled| (compiled, attribution::engine_files(engine, &imports.borrow()))))
}

/// `None` for a program that is all assembly.
pub(crate) fn with_request<T>(recipe: &Recipe, work: impl FnOnce(&Request) -> T) -> Option<T> {
    Some(work(&Request {
        root: recipe.root.as_ref()?,
        loader: &|path, asker| recipe.load(path, asker),
        instrumentation: recipe.instrumentation,
        bindings: &recipe.bindings,
        defines: &recipe.defines,
        encoding: &|character| recipe.program.encoding.encode(character),
        entry: match recipe.purpose {
            Purpose::Ship | Purpose::Harness => Entry::Main,
            Purpose::ListTests => Entry::None,
            Purpose::Tests(names) => Entry::Tests(names),
        },
    }))
}

fn optimise(
    recipe: &Recipe,
    mut program: ply8_ir::Program,
    probes: &Probes,
    options: &ply8_opt::Options,
) -> (ply8_ir::Program, Sites) {
    ply8_opt::optimise(&mut program, options);
    recipe.options.show(Stage::Optimised, &format_args!("{program:#}"));
    // Probes write to the end of the ROM, which costs no RAM and harms no machine.
    let rom_end = recipe.program.rom.iter().max_by_key(|region| region.len()).map_or(0, |region| region.end);
    let sites = ply8_probe::place(&mut program, probes, rom_end);
    ply8_opt::legalise(&mut program, options);
    recipe.options.show(Stage::Legal, &format_args!("{program:#}"));
    (program, sites)
}

fn generate(
    recipe: &Recipe,
    program: &ply8_ir::Program,
    effort: Effort,
    profile: Option<&RunCounts>,
    assembled: &[Object],
    sources: &Sources,
) -> Result<ply8_codegen::Output, Error> {
    let machine = recipe.program;
    let options = ply8_codegen::Options {
        cpu: machine.cpu,
        goal: effort.goal(),
        cycle_weight: effort.cycle_weight(),
        profile: profile.cloned(),
        rom: free(&machine.rom, assembled),
        ram: free(&machine.ram, assembled),
        battery: free(&machine.battery, assembled),
        stack_reserve: machine.stack_reserve,
    };
    let code = ply8_codegen::generate(program, &options)?;
    recipe.options.show(Stage::MachineIr, &code.machine_ir);
    recipe.options.show(Stage::Assembly, &listing::unlinked(&code, sources));
    Ok(code)
}

fn assemble(
    recipe: &Recipe,
    files: &[File],
    sources: &mut Sources,
) -> Result<(Vec<Object>, Vec<Diagnostic>), Vec<Diagnostic>> {
    let options =
        ply8_asm::Options { defines: recipe.symbols(), ..ply8_asm::Options::new(recipe.program.cpu) };
    let mut include = |path: &str, asker: &str| {
        let file = recipe.load(path, Some(asker))?.ok_or("there is no such file")?;
        Ok((file.name, file.bytes))
    };
    let (mut objects, mut warnings) = (Vec::new(), Vec::new());
    for file in files {
        if ply8_link::is_elf(&file.bytes) {
            let object = Object::from_elf(&file.name, &file.bytes);
            objects.push(object.map_err(|error| Diagnostic::error(error.to_string()))?);
            continue;
        }
        let id = sources.add(&file.name, &file.bytes)?;
        let assembly = ply8_asm::assemble(sources, id, &options, &mut include)?;
        objects.push(assembly.object);
        warnings.extend(assembly.warnings);
    }
    Ok((objects, warnings))
}

/// A program in SSA form, with the text that its spans point into.
pub struct Lowered {
    /// What the front end made.
    pub compiled: Compiled,
    /// Every file that was read.
    pub sources: Sources,
}

pub(crate) fn lower(recipe: &Recipe) -> Result<Lowered, Report> {
    let recipe = &recipe.for_interpreter()?;
    let mut sources = Sources::new();
    match front_end(recipe, &mut sources) {
        Ok(Some((compiled, _))) => Ok(Lowered { compiled, sources }),
        Ok(None) => Err(Diagnostic::error("this needs a program in Ply, not in assembly").into()),
        Err(errors) => Err(Report::new(&sources, errors)),
    }
}
