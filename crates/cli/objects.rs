//! What `asm`, `disasm` and `link` share.

use std::fs;
use std::path::{Path, PathBuf};

use ply8_build::Report;
use ply8_image::{Memory, Segment};
use ply8_link::{Layout, Linked, Object};
use ply8_source::{Diagnostic, Sources};

use crate::disk;
use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The bytes from the lowest address written to the highest
    Bin,
    /// Intel HEX
    Hex,
    /// ELF, with symbols
    Elf,
}

impl Format {
    pub fn of_file(path: &Path) -> Format {
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or("");
        clap::ValueEnum::from_str(extension, true).unwrap_or(Format::Bin)
    }
}

/// Files that describe a linked program.
#[derive(clap::Args)]
pub struct Companions {
    /// Write a map of sections and symbols
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,

    /// Write the labels as a script for MAME's debugger
    #[arg(long, value_name = "FILE")]
    mame: Option<PathBuf>,

    /// Write the labels for VICE's monitor
    #[arg(long, value_name = "FILE")]
    vice: Option<PathBuf>,
}

impl Companions {
    pub fn is_wanted(&self) -> bool {
        self.map.is_some() || self.mame.is_some() || self.vice.is_some()
    }

    pub fn files(self, linked: &Linked) -> Vec<(PathBuf, Vec<u8>)> {
        let files = [
            self.map.map(|path| (path, linked.map())),
            self.mame.map(|path| (path, linked.mame_symbols())),
            self.vice.map(|path| (path, linked.vice_symbols())),
        ];
        files.into_iter().flatten().map(|(path, text)| (path, text.into_bytes())).collect()
    }
}

pub fn link(objects: &[Object], layout: &Layout) -> Result<Linked, Report> {
    ply8_link::link(objects, layout).map_err(|errors| {
        let errors: Vec<_> = errors.iter().map(|error| Diagnostic::error(error.to_string())).collect();
        Report::new(&Sources::new(), errors)
    })
}

pub fn memory(linked: &Linked) -> Outcome<Memory> {
    let segments = linked.segments.iter().map(|it| Segment { address: it.address, bytes: it.bytes.clone() });
    Memory::new(segments, linked.entry()).map_err(Failure::input)
}

pub fn hex(linked: &Linked) -> Outcome<Vec<u8>> {
    ply8_image::Format::Hex.write("", &memory(linked)?).map_err(Failure::input)
}

/// Writes all the files or none, and never over one of the `inputs` that they were made from.
pub fn write(files: Vec<(PathBuf, Vec<u8>)>, inputs: &[PathBuf]) -> Outcome {
    let real_file = |path: &PathBuf| fs::canonicalize(path).ok().filter(|real| real.is_file());
    for (index, (path, _)) in files.iter().enumerate() {
        if real_file(path)
            .is_some_and(|real| inputs.iter().any(|input| real_file(input).as_ref() == Some(&real)))
        {
            return Err(Failure::usage(format!(
                "`{}` is an input, and writing it would destroy it",
                path.display()
            )));
        }
        if files[..index].iter().any(|(earlier, _)| earlier == path) {
            return Err(Failure::usage(format!("`{}` is named for two outputs", path.display())));
        }
    }
    disk::write_all(files.iter().map(|(path, bytes)| (path.clone(), &bytes[..])))
}

/// Reads `NAME` or `NAME=VALUE`.
pub fn define(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    if name.is_empty() || name.contains(char::is_whitespace) {
        return Err("write it as NAME or NAME=VALUE".to_owned());
    }
    Ok((name.to_owned(), ply8_asm::parse_number(value).ok_or_else(|| format!("`{value}` is not a number"))?))
}
