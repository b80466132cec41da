use std::path::{Path, PathBuf};

use ply8_asm::{Dialect, Options};
use ply8_build::Report;
use ply8_isa::Cpu;
use ply8_link::Layout;
use ply8_source::{Diagnostic, Sources};

use crate::config::ConfigFile;
use crate::failure::{Failure, Outcome};
use crate::objects::{self, Companions, Format};
use crate::{disk, terminal};

/// Assemble a source file
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ply8 asm game.asm --cpu z80 -o game.bin\n  \
    ply8 asm basic.s --cpu 6502 --dialect ca65 -D TOP=0x8000 -I include -o basic.o --format elf")]
pub struct Args {
    /// The source
    file: PathBuf,

    /// z80, 8080, 6502, f8, 8048 or 8086
    #[arg(long, value_parser = processor)]
    cpu: Processor,

    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// `elf` is an object for `ply8 link`; the others are a whole program
    #[arg(long, value_enum, default_value = "bin")]
    format: Format,

    /// Whose reading counts where assemblers disagree: zilog, ca65, dasm, zmac, mras, dri, as or nasm [default: by the CPU and the source]
    #[arg(long)]
    dialect: Option<Dialect>,

    /// Place the segments as this configuration of ld65's says
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Define a symbol, as 1 if no value is given
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = objects::define)]
    defines: Vec<(String, i64)>,

    /// Look for included files in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    folders: Vec<PathBuf>,

    /// Write the source with the address and bytes of each line
    #[arg(long, value_name = "FILE")]
    listing: Option<PathBuf>,

    #[command(flatten)]
    companions: Companions,
}

/// The 8080 is the Z80 under other mnemonics.
#[derive(Clone, Copy)]
struct Processor {
    cpu: Cpu,
    is_8080: bool,
}

fn processor(name: &str) -> Result<Processor, String> {
    let is_8080 = name == "8080";
    let cpu = if is_8080 {
        Cpu::Z80
    } else {
        name.parse().map_err(|error| format!("{error}, and for `asm` also 8080"))?
    };
    Ok(Processor { cpu, is_8080 })
}

pub fn run(args: Args) -> Outcome {
    let whole_program = args.format != Format::Elf;
    if !whole_program && args.companions.is_wanted() {
        return Err(Failure::usage(
            "an object has no addresses yet: ask `ply8 link` for the map and the symbols",
        ));
    }
    if !whole_program && args.config.is_some() {
        return Err(Failure::usage("an object has no addresses yet: give `--config` to `ply8 link`"));
    }
    let config = args.config.as_deref().map(ConfigFile::read).transpose()?;
    let mut sources = Sources::new();
    let file = disk::read_text(&mut sources, &args.file)?;
    let private_symbols = !whole_program || args.companions.is_wanted();
    let options = Options {
        cpu: args.cpu.cpu,
        is_8080: args.cpu.is_8080,
        config: config.as_ref().map(|file| file.config.clone()),
        dialect: args.dialect,
        defines: args.defines,
        whole_program,
        listing: args.listing.is_some(),
        private_symbols,
    };
    let mut inputs: Vec<_> = [args.file].into_iter().chain(args.config).collect();
    let mut load = |path: &str, from: &str| {
        let found = find_include(path, Path::new(from), &args.folders)?;
        let bytes = disk::read(&found).map_err(|error| error.message)?;
        Ok((inputs.push_mut(found).display().to_string(), bytes))
    };
    let assembly = ply8_asm::assemble(&mut sources, file, &options, &mut load);
    let assembly = assembly.map_err(|errors| Report::new(&sources, errors))?;
    assembly.messages.iter().for_each(terminal::remark);
    if !assembly.warnings.is_empty() {
        terminal::tell(&Report::new(&sources, assembly.warnings.clone()));
    }

    if whole_program && assembly.object.sections.iter().all(|section| section.bytes.is_empty()) {
        terminal::tell(&Diagnostic::warning("the source makes no bytes").into());
    }

    let object = std::slice::from_ref(&assembly.object);
    let files = if let Some(config) = config {
        let (linked, files) = config.link(object, &options.defines, args.format, &args.output)?;
        [files, args.companions.files(&linked)].concat()
    } else {
        let link = || objects::link(object, &Layout::all_memory());
        let bytes = match args.format {
            Format::Bin => assembly.binary(),
            Format::Hex => objects::hex(&link()?)?,
            Format::Elf => assembly.object.to_elf(),
        };
        let companions =
            if args.companions.is_wanted() { args.companions.files(&link()?) } else { Vec::new() };
        [vec![(args.output, bytes)], companions].concat()
    };
    let listing = args.listing.map(|path| (path, assembly.listing.into_bytes()));
    objects::write([files, listing.into_iter().collect()].concat(), &inputs)
}

/// Looks beside the including file, in each `-I` folder, and in the current one. Sources from CP/M and DOS
/// often spell a name in another case than the file has, so that is tried last.
fn find_include(path: &str, from: &Path, folders: &[PathBuf]) -> Result<PathBuf, String> {
    let folders =
        from.parent().into_iter().chain(folders.iter().map(PathBuf::as_path)).chain([Path::new("")]);
    let mut places: Vec<_> = folders.map(|folder| folder.join(path)).collect();
    places.dedup();
    let in_any_case = |place: &PathBuf| {
        let entries = Path::new(".").join(place.parent()?).read_dir().ok()?;
        let names = entries.filter_map(|entry| Some(entry.ok()?.file_name()));
        let wanted = place.file_name()?;
        Some(place.with_file_name(names.filter(|name| name.eq_ignore_ascii_case(wanted)).min()?))
    };
    let found = places.iter().find(|place| place.is_file()).cloned();
    found.or_else(|| places.iter().filter_map(in_any_case).find(|place| place.is_file())).ok_or_else(|| {
        let tried: Vec<_> = places.iter().map(|place| place.display().to_string()).collect();
        format!("there is no such file (looked for {}; `-I DIR` adds a folder)", tried.join(", "))
    })
}
