//! What a visitor can choose from: the machines, and the projects to start with.

use include_dir::{Dir, include_dir};
use ply8_build::Report;
use ply8_library::templates::{self, ROOT, Template};
use serde::Serialize;

use crate::project::Project;

static EXAMPLE_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples");

const STARTER: &str = "starter";
const FIRST_MACHINE: &str = "c64";

struct Example {
    /// In `examples/`. The first is the root if it is a source.
    files: &'static [&'static str],
    title: &'static str,
    target: &'static str,
}

const EXAMPLES: [Example; 7] = [
    Example { files: &["hello.ply"], title: "Hello, in Ply", target: "cpm" },
    Example { files: &["hello.asm"], title: "Hello, in Z80 assembly", target: "cpm" },
    Example { files: &["queens.ply"], title: "Eight queens", target: "z80" },
    Example { files: &["raster.asm"], title: "Raster bars on the C64", target: "c64" },
    Example { files: &["sketch.ply"], title: "A sketch pad on the Channel F", target: "channel-f" },
    Example { files: &["mixed/main.ply", "mixed/z80.asm"], title: "Ply with assembly", target: "z80" },
    Example { files: &["board/target.toml"], title: "A board of your own", target: "target.toml" },
];

#[derive(Serialize)]
pub struct Catalogue {
    machines: Vec<Machine>,
    engines: Vec<String>,
    examples: Vec<Entry>,
    /// Programs that build for every CPU.
    kernels: Vec<Kernel>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Machine {
    name: String,
    title: String,
    is_bare: bool,
}

#[derive(Serialize)]
struct Entry {
    name: &'static str,
    title: &'static str,
}

#[derive(Serialize)]
struct Kernel {
    name: String,
    text: String,
}

pub fn catalogue() -> Result<Catalogue, Report> {
    let toolchain = Project::default().toolchain();
    let machine = |name: String| {
        let target = toolchain.target(&name)?;
        Ok(Machine { name, title: target.title().to_owned(), is_bare: target.is_bare() })
    };
    let kernels = EXAMPLE_FILES.get_dir("bench").into_iter().flat_map(Dir::files);
    let kernels = kernels.filter_map(|file| file.path().to_str()).filter(|path| path.ends_with(".ply"));
    let kernels = texts(["queens.ply"].into_iter().chain(kernels));
    Ok(Catalogue {
        machines: toolchain.target_names().into_iter().map(machine).collect::<Result<_, Report>>()?,
        engines: toolchain.engine_names(),
        examples: EXAMPLES.iter().map(|it| Entry { name: it.files[0], title: it.title }).collect(),
        kernels: kernels.into_iter().map(|(name, text)| Kernel { name, text }).collect(),
    })
}

/// A new project from `starter`, or from the engine or the example of this name.
pub fn template(name: &str) -> Result<Project, Report> {
    let of_engine = |files, engine| Project {
        files,
        engine,
        root: Some(ROOT.to_owned()),
        target: FIRST_MACHINE.to_owned(),
        ..Project::default()
    };
    if name == STARTER {
        return Ok(of_engine(templates::starter(), None));
    }
    let Some(example) = EXAMPLES.iter().find(|example| example.files[0] == name) else {
        // A copy needs the sizes that each target gives its original.
        let files = templates::copy_of(&Project::default().toolchain(), name)?;
        return Ok(of_engine(files, Some(name.to_owned())));
    };
    let mut sources = example.files.iter().map(|path| file_name(path)).filter(|&path| path != example.target);
    Ok(Project {
        files: texts(example.files.iter().copied()),
        root: sources.next().map(str::to_owned),
        assembly: sources.map(str::to_owned).collect(),
        target: example.target.to_owned(),
        ..Project::default()
    })
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn texts<'a>(paths: impl Iterator<Item = &'a str>) -> Template {
    let file = |path| Some((file_name(path).into(), EXAMPLE_FILES.get_file(path)?.contents_utf8()?.into()));
    paths.filter_map(file).collect()
}
