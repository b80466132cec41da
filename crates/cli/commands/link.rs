use std::ops::Range;
use std::path::PathBuf;

use ply8_build::Toolchain;
use ply8_isa::Cpu;
use ply8_link::{ADDRESS_SPACE, Definition, Layout, Linked, Object, Placement};
use ply8_source::Diagnostic;

use super::build;
use crate::choices::{Compilation, Subject};
use crate::config::ConfigFile;
use crate::failure::{Failure, Outcome};
use crate::objects::{self, Companions, Format};
use crate::{disk, numbers};

/// Link objects into a program, or with --target into a machine's images
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 link main.o print.o --rom 0x8000-0xFFFF --ram 0-0x7FF -o game.bin\n  \
    ply8 link main.ply fast.o --target cpm -o out"
)]
pub struct Args {
    /// Objects from `ply8 asm --format elf`. With --target, also assembly sources and one .ply file
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,

    /// The file to write; with --target, the folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Take the memory map and the images from this target, as `ply8 build` does
    #[arg(long, conflicts_with_all = ["format", "rom", "ram", "keep", "fill", "map", "mame", "vice"])]
    target: Option<String>,

    /// Place the segments as this configuration of ld65's says
    #[arg(long, value_name = "FILE", conflicts_with_all = ["target", "rom", "ram", "keep", "fill"])]
    config: Option<PathBuf>,

    /// Define a symbol for the configuration and the objects
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = objects::define, requires = "config")]
    defines: Vec<(String, i64)>,

    /// What to write [default: by OUT's extension, or else bin]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// A region for code and constants [default: from the lowest `org` up]
    #[arg(long, value_name = "FIRST-LAST", value_parser = region)]
    rom: Vec<Range<u32>>,

    /// A region for variables [default: after the code, and the 6502's zero page]
    #[arg(long, value_name = "FIRST-LAST", value_parser = region)]
    ram: Vec<Range<u32>>,

    /// Keep the section of this exported symbol, although nothing uses it
    #[arg(long, value_name = "SYMBOL")]
    keep: Vec<String>,

    /// The byte in the gaps of a bin file [default: 0; $FF on the F8]
    #[arg(long, value_name = "N", value_parser = numbers::byte)]
    fill: Option<u8>,

    #[command(flatten)]
    companions: Companions,
}

fn region(text: &str) -> Result<Range<u32>, String> {
    let (first, last) = text.split_once('-').ok_or("write it as FIRST-LAST, such as 0x8000-0xFFFF")?;
    let range = numbers::address(first)?.into()..u32::from(numbers::address(last)?) + 1;
    if range.is_empty() { Err("it ends before it starts".to_owned()) } else { Ok(range) }
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    if let Some(target) = args.target {
        return build::run(build::Args::new(subject(args.files)?, target, args.output), toolchain);
    }
    let inputs: Vec<_> = args.files.iter().map(PathBuf::from).chain(args.config.clone()).collect();
    let mut objects = args.files.iter().map(|name| read_object(name)).collect::<Outcome<Vec<_>>>()?;
    let format = args.format.unwrap_or_else(|| Format::of_file(&args.output));
    if let Some(path) = &args.config {
        let (linked, files) = ConfigFile::read(path)?.link(&objects, &args.defines, format, &args.output)?;
        return objects::write([files, args.companions.files(&linked)].concat(), &inputs);
    }
    args.keep.iter().try_for_each(|name| keep(&mut objects, name))?;
    let linked = objects::link(&objects, &layout(args.rom, args.ram, &objects))?;
    if linked.segments.is_empty() {
        let error = Diagnostic::error("the program is empty, since nothing uses any of its sections");
        return Err(error
            .help("give one an `org` or `keep`, name the entry with `end`, or use --keep")
            .into());
    }
    let bytes = match format {
        Format::Bin => binary(&linked, args.fill)?,
        Format::Hex => objects::hex(&linked)?,
        Format::Elf => linked.to_elf(),
    };
    objects::write([vec![(args.output, bytes)], args.companions.files(&linked)].concat(), &inputs)
}

/// The Ply file is the program; without one, the first file is.
fn subject(files: Vec<String>) -> Outcome<Subject> {
    let (mut ply, mut assembly): (Vec<_>, Vec<_>) = files.into_iter().partition(|name| is_ply(name));
    if ply.len() > 1 {
        return Err(Failure::usage("give only the main .ply file: it finds the others by `use`"));
    }
    let file = ply.pop().or_else(|| Some(assembly.remove(0)));
    Ok(Subject { file, engine: None, compilation: Compilation { assembly, ..Compilation::default() } })
}

fn is_ply(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".ply")
}

fn read_object(name: &str) -> Outcome<Object> {
    if is_ply(name) {
        return Err(Failure::usage(format!("`{name}` is compiled for a machine: name one with --target")));
    }
    let bytes = disk::read(name.as_ref())?;
    Object::from_elf(name, &bytes).map_err(|error| {
        let error = Diagnostic::error(error.to_string());
        if ply8_link::is_elf(&bytes) { error } else { error.help("`ply8 asm --format elf` makes objects") }
            .into()
    })
}

fn keep(objects: &mut [Object], name: &str) -> Outcome {
    for Object { symbols, sections, .. } in objects {
        for symbol in symbols.iter().filter(|symbol| symbol.global && symbol.name == name) {
            if let Definition::InSection { section, .. } = symbol.definition {
                sections[section].keep = true;
                return Ok(());
            }
        }
    }
    Err(Failure::input(format!("no object exports a label `{name}` to keep")))
}

fn layout(mut rom: Vec<Range<u32>>, mut ram: Vec<Range<u32>>, objects: &[Object]) -> Layout {
    let cpu = objects[0].cpu;
    let default_origin = match cpu {
        // Clear of the zero page and the stack, and where ld65 starts too.
        Cpu::Mos6502 => 0x1000,
        Cpu::Z80 | Cpu::F8 | Cpu::I8048 | Cpu::I8086 => 0,
    };
    if rom.is_empty() {
        let stored =
            objects.iter().flat_map(|object| &object.sections).filter(|section| !section.bytes.is_empty());
        // Vectors at the very top say nothing about where code belongs.
        let origins = stored.filter_map(|section| match section.placement {
            Placement::Fixed(address) if u32::from(address) + section.size < ADDRESS_SPACE => {
                Some(address.into())
            }
            Placement::Fixed(address) if address < 0xff00 => Some(address.into()),
            _ => None,
        });
        rom.push(origins.min().unwrap_or(default_origin)..ADDRESS_SPACE);
    }
    if ram.is_empty() {
        ram.extend(cpu.info().zero_page.then_some(0..0x100));
        ram.push(rom[0].start..ADDRESS_SPACE);
    }
    Layout { rom, ram }
}

/// The default fill is the assembler's, so that a program comes out the same by either road.
fn binary(linked: &Linked, fill: Option<u8>) -> Outcome<Vec<u8>> {
    let default_fill = ply8_asm::Dialect::detect(linked.cpu, "").gap_fill();
    Ok(objects::memory(linked)?.flatten(fill.unwrap_or(default_fill)))
}
