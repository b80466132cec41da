//! Assembling text in memory.

use ply8_asm::{Assembly, Dialect, Options};
use ply8_isa::Cpu;
use ply8_source::{Sources, Style};

pub fn whole_program(cpu: Cpu, dialect: Option<Dialect>) -> Options {
    Options { dialect, whole_program: true, ..Options::new(cpu) }
}

/// Assembles the first of `files`, and gives the assembly and the text of its warnings, or that of the errors.
pub fn assemble_files(files: &[(&str, &[u8])], options: &Options) -> Result<(Assembly, String), String> {
    let mut sources = Sources::new();
    let mut load = |path: &str, _: &str| {
        let (name, bytes) = files.iter().find(|(name, _)| *name == path).ok_or("there is no such file")?;
        Ok((name.to_string(), bytes.to_vec()))
    };
    let file = sources.add(files[0].0, files[0].1).map_err(|error| error.message)?;
    let result = ply8_asm::assemble(&mut sources, file, options, &mut load);
    let assembly = result.map_err(|errors| sources.render(&errors, Style::Plain))?;
    let warnings = sources.render(&assembly.warnings, Style::Plain);
    Ok((assembly, warnings))
}

pub fn assemble(text: &str, options: &Options) -> Result<Assembly, String> {
    assemble_files(&[("main.asm", text.as_bytes())], options).map(|(assembly, _)| assembly)
}

/// The bytes of a whole program that must assemble.
pub fn binary(cpu: Cpu, dialect: Option<Dialect>, text: &str) -> Vec<u8> {
    assemble(text, &whole_program(cpu, dialect)).unwrap_or_else(|errors| panic!("{errors}")).binary()
}
