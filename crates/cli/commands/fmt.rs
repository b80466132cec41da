use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ply8_build::Report;
use ply8_source::{Diagnostic, MAX_FILE_BYTES, Sources};

use crate::failure::{Failure, Outcome};
use crate::{disk, terminal};

/// Lay out Ply sources in the standard way
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ply8 fmt mine\n  ply8 fmt --check search.ply")]
pub struct Args {
    /// Files, or folders to search for .ply files. `-` formats standard input to standard output
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Change nothing; name the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args) -> Outcome {
    let (mut files, mut changed, mut is_faulty) = (Vec::new(), Vec::new(), false);
    args.paths.iter().try_for_each(|path| find_sources(path, &mut files))?;
    for path in files {
        match read(&path).and_then(|old| Ok((formatted(&path, &old)?, old))) {
            Ok((new, _)) if path == Path::new("-") && !args.check => {
                terminal::print(String::from_utf8_lossy(&new))?
            }
            Ok((new, old)) => changed.extend((new != old).then_some((path, new))),
            Err(report) => {
                terminal::tell(&report);
                is_faulty = true;
            }
        }
    }
    if args.check {
        changed
            .iter()
            .try_for_each(|(path, _)| terminal::print(format!("{} is not formatted\n", path.display())))?;
    }
    if is_faulty || args.check && !changed.is_empty() {
        return Err(Failure::Told);
    }
    disk::write_all(changed.iter().map(|(path, bytes)| (path.clone(), &bytes[..])))
}

/// In a folder, hidden names and links are passed over.
fn find_sources(path: &Path, found: &mut Vec<PathBuf>) -> Outcome {
    if !path.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries
        .map_err(|error: io::Error| Failure::input(format!("cannot read `{}`: {error}", path.display())))?;
    entries.sort();
    entries.retain(|entry| {
        let is_hidden = entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden
            && !entry.is_symlink()
            && (entry.is_dir() || entry.extension().is_some_and(|it| it == "ply"))
    });
    entries.iter().try_for_each(|entry| find_sources(entry, found))
}

fn read(path: &Path) -> Result<Vec<u8>, Report> {
    if path != Path::new("-") {
        return Ok(disk::read(path)?);
    }
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| Diagnostic::error(format!("cannot read standard input: {error}")))?;
    Ok(bytes)
}

/// In the encoding that the file has.
fn formatted(path: &Path, bytes: &[u8]) -> Result<Vec<u8>, Report> {
    let mut sources = Sources::new();
    let file = sources.add(path.display().to_string(), bytes)?;
    let encode = |text: &str| -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match bytes {
            [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            [0xef, 0xbb, 0xbf, ..] => marked.into(),
            _ => text.into(),
        }
    };
    let text = ply8_ide::format(file, sources.text(file)).map_err(|errors| Report::new(&sources, errors))?;
    if encode(sources.text(file)) != bytes {
        let error = format!("`{}` has bytes that are not UTF-8, which formatting would lose", path.display());
        return Err(Diagnostic::error(error).help("save it as UTF-8").into());
    }
    Ok(encode(&text))
}
