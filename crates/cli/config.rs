//! `--config`, for `asm` and `link`.

use std::path::{Path, PathBuf};

use ply8_build::Report;
use ply8_link::{Config, ConfigError, LinkError, Linked, Object};
use ply8_source::{Diagnostic, FileId, Sources, Span, without_padding};

use crate::failure::{Failure, Outcome};
use crate::objects::{self, Format};
use crate::{disk, terminal};

/// Each file to write, with its bytes.
type OutputFiles = Vec<(PathBuf, Vec<u8>)>;

/// A configuration of ld65's, with its text for the places of errors.
pub struct ConfigFile {
    pub config: Config,
    sources: Sources,
    file: FileId,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Outcome<ConfigFile> {
        let mut sources = Sources::new();
        let file = disk::read_text(&mut sources, path)?;
        let config = Config::parse(without_padding(sources.text(file)));
        Ok(ConfigFile {
            config: config.map_err(|error| Report::new(&sources, diagnostic(file, error)))?,
            sources,
            file,
        })
    }

    /// The program, and the files to write: in a binary format, all that the configuration names.
    pub fn link(
        &self,
        objects: &[Object],
        defines: &[(String, i64)],
        format: Format,
        output: &Path,
    ) -> Outcome<(Linked, OutputFiles)> {
        let configured = ply8_link::link_by_config(objects, &self.config, defines).map_err(|errors| {
            let errors = errors.into_iter().map(|error| match error {
                LinkError::Config(error) => diagnostic(self.file, error),
                other => Diagnostic::error(other.to_string()),
            });
            Report::new(&self.sources, errors.collect::<Vec<_>>())
        })?;
        for warning in configured.warnings {
            terminal::tell(&Diagnostic::warning(warning).into());
        }
        let files = match format {
            Format::Bin if configured.files.is_empty() => {
                return Err(Failure::input("the configuration puts no area in a file"));
            }
            Format::Bin => {
                configured.files.into_iter().map(|file| (path_of(&file.name, output), file.bytes)).collect()
            }
            Format::Hex => vec![(output.to_owned(), objects::hex(&configured.linked)?)],
            Format::Elf => vec![(output.to_owned(), configured.linked.to_elf())],
        };
        Ok((configured.linked, files))
    }
}

fn path_of(name: &str, output: &Path) -> PathBuf {
    if name == "%O" { output.to_owned() } else { name.replace("%O", &output.to_string_lossy()).into() }
}

fn diagnostic(file: FileId, error: ConfigError) -> Diagnostic {
    Diagnostic::error(error.message).at(error.place.map_or(Span::NONE, |place| Span::new(file, place)))
}
