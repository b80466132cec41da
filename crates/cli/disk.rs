//! Reading the user's files and the bundled ones, and writing outputs all or not at all.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use include_dir::include_dir;
use ply8_build::{Files, Toolchain};
use ply8_library::Embedded;
use ply8_source::{Diagnostic, FileId, MAX_FILE_BYTES, Sources};
use tempfile::TempPath;

use crate::failure::{Failure, Outcome};

pub fn toolchain(library: Option<&Path>) -> Toolchain {
    let [library, user] = trees(library);
    Toolchain::new(library, user)
}

/// The library and the user's files.
pub fn trees(library: Option<&Path>) -> [HostFiles; 2] {
    [
        library.map_or(HostFiles::Embedded, |folder| HostFiles::Folder(folder.to_owned())),
        HostFiles::Folder(PathBuf::new()),
    ]
}

pub static EMBEDDED: Embedded = Embedded {
    targets: include_dir!("$CARGO_MANIFEST_DIR/targets"),
    engine_sources: include_dir!("$CARGO_MANIFEST_DIR/engine-src"),
};

pub enum HostFiles {
    Embedded,
    Folder(PathBuf),
}

impl Files for HostFiles {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        let HostFiles::Folder(root) = self else { return (&EMBEDDED).read(path) };
        match read_limited(&root.join(path)) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Ok(None)
            }
            Err(error) => Err(error.to_string()),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let HostFiles::Folder(root) = self else { return (&EMBEDDED).list(folder) };
        let entries = fs::read_dir(root.join(folder)).into_iter().flatten();
        entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
    }
}

/// Stops at the size limit, so that an endless device is refused too.
fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let file = fs::File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_FILE_BYTES as u64) as usize);
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    read_limited(path)
        .map_err(|error| Diagnostic::error(format!("cannot read `{}`: {error}", path.display())))
}

/// Reads a text file, however it was saved.
pub fn read_text(sources: &mut Sources, path: &Path) -> Outcome<FileId> {
    Ok(sources.add(path.display().to_string(), read(path)?)?)
}

pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_all([(path.to_owned(), bytes)])
}

/// Writes every file beside its place first, and moves them in only once all are complete. So a
/// failure leaves earlier outputs as they were. Missing folders are made.
pub fn write_all<'a>(files: impl IntoIterator<Item = (PathBuf, &'a [u8])>) -> Outcome {
    let mut staged = Vec::new();
    for (path, bytes) in files {
        staged.extend(stage(&path, bytes).map_err(|error| write_failure(&path, error))?);
    }
    staged
        .into_iter()
        .try_for_each(|(draft, path)| draft.persist(&path).map_err(|error| write_failure(&path, error.error)))
}

/// Fails as a later [`write`] would, and changes no file.
pub fn check_writable(path: &Path) -> Outcome {
    let is_device = fs::metadata(path).is_ok_and(|old| !old.is_file() && !old.is_dir());
    if is_device { Ok(()) } else { stage(path, &[]).map(drop).map_err(|error| write_failure(path, error)) }
}

fn write_failure(path: &Path, error: io::Error) -> Failure {
    Failure::input(format!("cannot write `{}`: {error}", path.display()))
}

/// The finished draft and where it belongs, or `None` if the path is a device or pipe, which is written at once.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<Option<(TempPath, PathBuf)>> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes).map(|()| None);
    }
    // A link stays a link.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft =
        tempfile::Builder::new().prefix(".ply8-").make_in(folder, |path| fs::File::create_new(path))?;
    draft.write_all(bytes)?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(Some((draft.into_temp_path(), path)))
}
