//! Builds a project for its machine.

use std::sync::Arc;

use ply8_build::{Output, Program, Report, Stage};
use ply8_drive::kit::Kit;
use serde::Serialize;
use serde_bytes::ByteBuf;

use crate::project::Project;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Built {
    name: String,
    title: String,
    start_for_real: Vec<String>,
    start_in_mame: Vec<String>,
    programs: Vec<Usage>,
    images: Vec<File>,
    /// Listings, maps and symbols.
    companions: Vec<File>,
    warnings: String,
    /// `None` for a target that has no image to start from.
    kit: Option<ByteBuf>,
}

#[derive(Serialize)]
struct Usage {
    name: String,
    cpu: String,
    rom: (u32, u32),
    /// `None` for a program that is all assembly, whose use of RAM is not known.
    ram: Option<(u32, u32)>,
}

#[derive(Serialize)]
struct File {
    path: String,
    bytes: ByteBuf,
}

/// `tell` hears of each step as it begins. A build that does not fit takes them again.
pub fn build(project: &Project, tell: fn(&str)) -> Result<Built, Report> {
    let (toolchain, mut options) = (project.toolchain(), project.options());
    options.stand_ins = true;
    options.observer = Some(Arc::new(move |finished, _| match finished {
        Stage::Ir => tell("Optimising"),
        Stage::Legal => tell("Choosing instructions"),
        Stage::Assembly => tell("Linking"),
        _ => {}
    }));
    tell("Reading the sources");
    let build = toolchain.build(&project.target(&toolchain)?, &options)?;

    let images = &build.target().description.images;
    let is_shipped =
        |program: &&Program| images.iter().any(|it| it.program == program.name() && !it.stand_in);
    let (first, others) = build.programs().split_at(1);
    let usage = first.iter().chain(others.iter().filter(is_shipped)).map(|program| Usage {
        name: program.name().to_owned(),
        cpu: program.cpu().to_owned(),
        rom: (program.rom_used(), program.rom_size()),
        ram: program.internals().code.map(|_| (program.ram_used(), program.ram_size())),
    });
    let files = |outputs: Vec<Output>| {
        outputs.into_iter().map(|output| File { path: output.path, bytes: output.bytes.into() }).collect()
    };
    let mut warnings: Vec<_> = build.programs().iter().map(|it| it.warnings().to_string()).collect();
    warnings.dedup();
    let start = build.target().description.start.in_folders(build.target().name(), "mame");
    Ok(Built {
        name: build.target().name().to_owned(),
        start_for_real: start.machine,
        start_in_mame: start.mame,
        title: build.target().title().to_owned(),
        programs: usage.collect(),
        images: files(build.images().to_vec()),
        companions: files(build.companions()),
        warnings: warnings.concat(),
        kit: Kit::of(&build).ok().map(|kit| kit.to_bytes().into()),
    })
}
