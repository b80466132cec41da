use std::path::{Path, PathBuf};

use ply8_isa::Cpu;
use ply8_link::{ADDRESS_SPACE, Layout, Object, Placement, Section, SectionKind};

use crate::failure::{Failure, Outcome};
use crate::{disk, numbers, objects, terminal};

/// Print source that assembles to the bytes of a file
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 disasm game.bin --cpu z80 --origin 0x100\n  ply8 disasm out/c64/main.elf"
)]
pub struct Args {
    /// Raw bytes, Intel HEX (.hex), or an ELF file of ply8's, whose symbols become labels
    file: PathBuf,

    /// z80, 6502, f8, 8048 or 8086. An ELF file names its own
    #[arg(long)]
    cpu: Option<Cpu>,

    /// The address of the first raw byte, or of an object's sections that have none yet
    #[arg(long, value_name = "N", default_value = "0", value_parser = numbers::address)]
    origin: u16,
}

pub fn run(args: Args) -> Outcome {
    let bytes = disk::read(&args.file)?;
    let name = args.file.display().to_string();
    let mut object = match Object::from_elf(&name, &bytes) {
        Ok(object) => object,
        Err(error) if ply8_link::is_elf(&bytes) && has_extension(&args.file, &["elf", "o"]) => {
            return Err(Failure::input(error));
        }
        Err(_) => plain_bytes(&args, name, bytes)?,
    };
    if let Some(cpu) = args.cpu.filter(|&cpu| cpu != object.cpu) {
        return Err(Failure::input(format!("`{}` is for the {}, not the {cpu}", object.name, object.cpu)));
    }
    let mut layout = Layout::all_memory();
    for section in &mut object.sections {
        section.keep = true;
    }
    if object.sections.iter().all(|section| !matches!(section.placement, Placement::Fixed(_))) {
        layout.rom[0].start = args.origin.into();
    }
    terminal::print(ply8_asm::disassemble(&objects::link(&[object], &layout)?))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

fn plain_bytes(args: &Args, name: String, bytes: Vec<u8>) -> Outcome<Object> {
    let cpu = args.cpu.ok_or_else(|| {
        Failure::usage(format!("give the CPU with `--cpu {}`", Cpu::ALL.map(Cpu::name).join("|")))
    })?;
    let room = ADDRESS_SPACE - u32::from(args.origin);
    let runs = if has_extension(&args.file, &["hex", "ihx"]) {
        let memory = ply8_image::Format::Hex.read(&bytes);
        let memory = memory.map_err(|error| Failure::input(format!("cannot read `{name}`: {error}")))?;
        memory.segments().iter().map(|segment| (segment.address, segment.bytes.clone())).collect()
    } else if bytes.len() > room as usize {
        let (size, origin) = (bytes.len(), args.origin);
        return Err(Failure::input(format!(
            "`{name}` has {size} bytes, and only {room} fit from ${origin:04X} on"
        )));
    } else {
        vec![(args.origin, bytes)]
    };
    let section =
        |(address, bytes)| Section::new(".text", SectionKind::Code, bytes, Placement::Fixed(address));
    Ok(Object { sections: runs.into_iter().map(section).collect(), ..Object::new(cpu, name) })
}
