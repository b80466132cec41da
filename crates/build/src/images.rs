//! Packs linked programs into the files that a target ships.

use ply8_image::{Memory, Segment, stand_ins};
use ply8_isa::Cpu;
use ply8_source::Diagnostic;
use ply8_target::{Format, Image};

use crate::files::Tree;
use crate::{Build, Options, Program, Report, Target, listing};

const MAME_FOLDER: &str = "mame/";

/// A file to write.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// Inside the output folder: `<target>/...`, or `mame/...` for MAME's ROM path.
    pub path: String,
    /// The contents.
    pub bytes: Vec<u8>,
}

impl Output {
    /// What follows MAME's folder in the path of one of its files.
    #[doc(hidden)]
    pub fn name_in_mame(path: &str) -> Option<&str> {
        path.strip_prefix(MAME_FOLDER)
    }

    /// Whether it is in MAME's folder.
    #[doc(hidden)]
    pub fn is_for_mame(&self) -> bool {
        Self::name_in_mame(&self.path).is_some()
    }
}

/// One way to start a machine: a disk, a tape, a cartridge, or all the chips of a ROM set.
#[non_exhaustive]
pub struct Medium<'a> {
    /// The file's name, or "ROM set".
    pub name: &'a str,
    /// Names without their folder, and contents.
    pub files: Vec<(&'a str, &'a [u8])>,
    /// The one that holds the engine.
    pub program: &'a Program,
}

/// All but those that only go into stand-ins that were not asked for.
pub(crate) fn programs_needed<'a>(
    target: &'a Target,
    options: &Options,
) -> impl Iterator<Item = &'a ply8_target::Program> {
    let description = &target.description;
    description.programs.iter().enumerate().filter_map(move |(index, program)| {
        let mut its_images =
            description.images.iter().filter(|image| image.program == program.name).peekable();
        let is_stand_in = index > 0 && its_images.peek().is_some() && its_images.all(|image| image.stand_in);
        (options.stand_ins || !is_stand_in).then_some(program)
    })
}

/// Makes the images of those programs that are given.
pub(crate) fn pack(
    tree: &Tree,
    target: &Target,
    programs: Vec<Program>,
    options: &Options,
) -> Result<Build, Report> {
    let mut images = Vec::new();
    for image in target.description.images.iter().filter(|image| options.stand_ins || !image.stand_in) {
        let Some(program) = programs.iter().find(|program| program.name() == image.program) else { continue };
        let own = image.file.iter().map(|file| format!("{}/{file}", target.name()));
        let paths: Vec<_> = own.chain(image.mame.iter().map(|path| format!("{MAME_FOLDER}{path}"))).collect();
        let bytes = match image.format {
            Format::Copy => {
                let source = image.source.as_deref().expect("a copy has been checked to have a source");
                match source.strip_prefix("builtin:") {
                    Some("videopac-list") => videopac_list(&images),
                    Some(name) => builtin(name)?,
                    None => tree.require(source, &target.search_path())?.bytes,
                }
            }
            Format::Program(format) => contents(format, image, program)
                .map_err(|cause| Diagnostic::error(format!("cannot make `{}`: {cause}", paths[0])))?,
        };
        images.extend(paths.into_iter().map(|path| Output { path, bytes: bytes.clone() }));
    }
    programs.iter().try_for_each(|program| check_windows(target, program))?;
    Ok(Build { target: target.clone(), programs, images })
}

/// MAME's software list, for the two ROMs that are among the images before it.
fn videopac_list(images: &[Output]) -> Vec<u8> {
    let rom =
        |name| images.iter().find(|image| image.path.ends_with(name)).map_or(&[][..], |image| &image.bytes);
    ply8_image::videopac::software_list(rom("/console.rom"), rom("/module.rom")).into_bytes()
}

fn builtin(name: &str) -> Result<Vec<u8>, Diagnostic> {
    let names = stand_ins::ALL.map(|(name, _)| name);
    let unknown = || Diagnostic::error(format!("there is no built-in file `{name}`")).suggest(name, names);
    stand_ins::ALL.iter().find(|(known, _)| *known == name).map(|(_, make)| make()).ok_or_else(unknown)
}

fn contents(format: ply8_image::Format, image: &Image, program: &Program) -> ply8_image::Result<Vec<u8>> {
    let segments = program.linked.segments.iter();
    let segments = segments.map(|segment| Segment { address: segment.address, bytes: segment.bytes.clone() });
    let memory = Memory::new(segments, program.entry)?;
    match (format, &image.window) {
        (ply8_image::Format::Bin, Some(window)) => {
            Ok(memory.window(window.start as u16, window.len(), image.fill))
        }
        (ply8_image::Format::Bin, None) => Ok(memory.flatten(image.fill)),
        _ => format.write(&image.label, &memory),
    }
}

/// A program that is cut into chips must not lose a byte between them.
fn check_windows(target: &Target, program: &Program) -> Result<(), Diagnostic> {
    let chips = target.description.images.iter().filter(|image| image.program == program.name());
    let windows: Vec<_> = chips.filter_map(|image| image.window.as_ref()).collect();
    let segments = program.linked.segments.iter();
    let mut addresses =
        segments.flat_map(|it| u32::from(it.address)..u32::from(it.address) + it.bytes.len() as u32);
    match addresses
        .find(|address| !windows.is_empty() && !windows.iter().any(|window| window.contains(address)))
    {
        Some(lost) => {
            Err(Diagnostic::error(format!("no image of `{}` has a `window` over {lost:#06x}", target.name())))
        }
        None => Ok(()),
    }
}

pub(crate) fn media<'a>(
    target: &'a Target,
    programs: &'a [Program],
    outputs: &'a [Output],
) -> Vec<Medium<'a>> {
    let mut media: Vec<Medium> = Vec::new();
    let mut rom_set = None;
    for image in
        target.description.images.iter().filter(|image| !image.stand_in && image.format != Format::Copy)
    {
        let Some(name) = &image.file else { continue };
        let output = outputs.iter().find(|output| output.path == format!("{}/{name}", target.name()));
        let program = programs.iter().find(|program| program.name() == image.program);
        let Some((output, program)) = output.zip(program) else { continue };
        let file = (name.as_str(), &output.bytes[..]);
        match rom_set.filter(|_| image.format == Format::RAW) {
            Some(index) => {
                let set: &mut Medium = &mut media[index];
                set.name = "ROM set";
                set.files.push(file);
                let is_main = program.engine().is_some() || program.name() == programs[0].name();
                if set.program.engine().is_none() && is_main {
                    set.program = program;
                }
            }
            None => {
                rom_set = rom_set.or((image.format == Format::RAW).then_some(media.len()));
                media.push(Medium { name, files: vec![file], program });
            }
        }
    }
    media
}

pub(crate) fn companions(target: &Target, program: &Program) -> Vec<Output> {
    let linked = &program.linked;
    let mut files = vec![
        ("elf", linked.to_elf_with(&crate::dwarf::sections(program))),
        ("map", linked.map().into_bytes()),
        ("lst", listing::linked(program).into_bytes()),
        ("sym", linked.mame_symbols().into_bytes()),
    ];
    match program.description.cpu {
        Cpu::Mos6502 => files.push(("vs", linked.vice_symbols().into_bytes())),
        Cpu::Z80 | Cpu::F8 | Cpu::I8048 | Cpu::I8086 => {}
    }
    let path = |extension| format!("{}/{}.{extension}", target.name(), program.name());
    files.into_iter().map(|(extension, bytes)| Output { path: path(extension), bytes }).collect()
}
