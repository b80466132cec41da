//! From sources to a linked program.

use ply8_codegen::{Error, is_far_too_large};
use ply8_ir::RunCounts;
use ply8_lang::{Compiled, Entry, File, Request};
use ply8_link::Object;
use ply8_source::{Diagnostic, Sources};
use ply8_target::Opt;

use crate::effort::{Effort, first_that_fits, rough_bytes};
use crate::layout::{free, link};
use crate::recipe::{Purpose, Recipe};
use crate::{Program, Report, Stage, listing, training};

/// Compiles with the greatest effort that fits the machine, up to `limit`.
pub(crate) fn compile(recipe: &Recipe, limit: Option<Effort>) -> Result<Program, Report> {
    let mut sources = Sources::new();
    let result = stages(recipe, limit, &mut sources);
    result.map_err(|errors| Report::new(&sources, errors))
}

fn stages(recipe: &Recipe, limit: Option<Effort>, sources: &mut Sources) -> Result<Program, Vec<Diagnostic>> {
    let (mut objects, mut warnings) = assemble(recipe, &recipe.assembly, sources)?;
    let Some(compiled) = front_end(recipe, sources)? else {
        let linked = link(recipe, &objects, None)?;
        return Program::new(recipe, Effort::None, linked, None, sources, warnings);
    };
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
        let input =
            (optimise(recipe, compiled.program.clone(), &options), effort.goal(), effort.cycle_weight());
        match &failed {
            Some((same, error)) if *same == input => Err(error.clone()),
            _ => build(&input.0, effort).inspect_err(|error: &Error| failed = Some((input, error.clone()))),
        }
    };
    let mut ladder = Effort::ladder(recipe.opt);
    ladder.retain(|&effort| limit.is_none_or(|limit| effort <= limit));
    let looks_too_large = is_far_too_large(rough_bytes(&compiled.program), &rom);
    let (effort, (linked, code)) = first_that_fits(&ladder, looks_too_large, attempt)?;
    let program = Program::new(recipe, effort, linked, Some(code), sources, warnings)?;
    Ok(program.with_assertions(compiled.assertions))
}

pub(crate) fn check(recipe: &Recipe) -> Result<Report, Report> {
    let mut sources = Sources::new();
    let warnings = assemble(recipe, &recipe.assembly, &mut sources).and_then(|(_, mut warnings)| {
        warnings.extend(front_end(recipe, &mut sources)?.into_iter().flat_map(|compiled| compiled.warnings));
        Ok(warnings)
    });
    warnings.map(|warnings| Report::new(&sources, warnings)).map_err(|errors| Report::new(&sources, errors))
}

fn front_end(recipe: &Recipe, sources: &mut Sources) -> Result<Option<Compiled>, Vec<Diagnostic>> {
    with_request(recipe, |request| ply8_lang::compile(sources, request)).transpose()
}

/// `None` for a program that is all assembly.
pub(crate) fn with_request<T>(recipe: &Recipe, work: impl FnOnce(&Request) -> T) -> Option<T> {
    Some(work(&Request {
        root: recipe.root.as_ref()?,
        loader: &|path, asker| recipe.load(path, asker),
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

fn optimise(recipe: &Recipe, mut program: ply8_ir::Program, options: &ply8_opt::Options) -> ply8_ir::Program {
    ply8_opt::optimise(&mut program, options);
    recipe.options.show(Stage::Optimised, &format_args!("{program:#}"));
    ply8_opt::legalise(&mut program, options);
    recipe.options.show(Stage::Legal, &format_args!("{program:#}"));
    program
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
        Ok(Some(compiled)) => Ok(Lowered { compiled, sources }),
        Ok(None) => Err(Diagnostic::error("this needs a program in Ply, not in assembly").into()),
        Err(errors) => Err(Report::new(&sources, errors)),
    }
}
