//! From sources to a linked program.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ply8_lang::{Compiled, Entry, File, Request};
use ply8_link::Object;
use ply8_probe::Probes;
use ply8_source::{Diagnostic, Sources};
use ply8_target::Opt;

use crate::back_end::{BackEnd, Built};
use crate::effort::Effort;
use crate::layout::link;
use crate::recipe::{Purpose, Recipe};
use crate::{Notes, Program, Report, Stage, attribution, training};

/// Compiles with the greatest effort that fits the machine, up to `limit`.
pub(crate) fn compile(recipe: &Recipe, limit: Option<Effort>) -> Result<Program, Report> {
    let mut sources = Sources::new();
    // A user's program or assembly may count on the regions as the target gives them.
    let may_borrow = recipe.engine.is_some() && recipe.options.assembly.is_empty();
    if let Some(program) = recipe.program.with_ram_for_code().filter(|_| may_borrow) {
        match stages(&recipe.for_program(&program), limit, &mut sources) {
            Err(errors) if errors.iter().any(|error| error.is_lack_of_room) => sources = Sources::new(),
            result => return result.map_err(|errors| Report::new(&sources, errors)),
        }
    }
    let result = stages(recipe, limit, &mut sources);
    result.map_err(|errors| Report::new(&sources, errors))
}

fn stages(recipe: &Recipe, limit: Option<Effort>, sources: &mut Sources) -> Result<Program, Vec<Diagnostic>> {
    let (objects, mut warnings) = assemble(recipe, &recipe.assembly, sources)?;
    let Some((mut compiled, engine_files)) = front_end(recipe, sources)? else {
        let linked = link(recipe, &objects, None)?;
        return Program::new(recipe, Effort::None, linked, None, sources, warnings);
    };
    if recipe.opt == Opt::Speed {
        compiled.warnings.extend(training::annotate(recipe, &objects, &mut compiled.program, sources));
    }
    if recipe.is_checked {
        ply8_probe::add_checks(&mut compiled.program, &mut compiled.probes);
    }
    recipe.options.show(Stage::Ir, &format_args!("{:#}", compiled.program));
    warnings.extend(compiled.warnings);

    let back_end = BackEnd::new(recipe, &compiled.program, &compiled.probes, &objects, sources);
    let (effort, Built { linked, code, sites, speed_bytes }) =
        back_end.best_that_fits(limit).map_err(|errors| blame_probes(errors, &compiled.probes))?;
    let program = Program::new(recipe, effort, linked, Some(code), sources, warnings)?;
    let Compiled { program: ir, outline, probes, symbols, .. } = compiled;
    let main_has_result =
        ir.function_named("main").is_some_and(|main| !ir.functions[main].results.is_empty());
    Ok(program.with_notes(Notes {
        outline,
        probes,
        sites,
        symbols,
        engine_files,
        speed_bytes,
        main_has_result,
    }))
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

pub(crate) fn assemble(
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
