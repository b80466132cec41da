//! Which library a file goes with, and what the toolchain then calls it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ply8_build::{BUNDLED, Files, Toolchain};

use crate::disk::{self, HostFiles};

const LIBRARY_FOLDERS: [&str; 2] = ["targets", "engine-src"];

/// Texts that take the place of the files at these paths.
pub type Overlay = Arc<BTreeMap<PathBuf, String>>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Project {
    /// `None` for the one that is built in.
    library: Option<PathBuf>,
}

impl Project {
    /// A file inside a copy of the library goes with that copy. The path is absolute.
    pub fn of(path: &Path, library: Option<&Path>) -> Project {
        let is_library = |folder: &&Path| {
            LIBRARY_FOLDERS.iter().any(|inner| path.starts_with(folder.join(inner)))
                && folder.join("engine-src/engine.interface.ply").is_file()
                && folder.join("targets").is_dir()
        };
        Project { library: path.ancestors().find(is_library).or(library).map(absolute) }
    }

    pub fn toolchain(&self, overlay: &Overlay) -> Toolchain {
        let [library, user] =
            disk::trees(self.library.as_deref()).map(|files| Overlaid(files, overlay.clone()));
        Toolchain::new(library, user)
    }

    pub fn name_of(&self, path: &Path) -> String {
        let inside = self.library.as_ref().and_then(|library| path.strip_prefix(library).ok());
        let inside = inside.filter(|inside| LIBRARY_FOLDERS.iter().any(|folder| inside.starts_with(folder)));
        let name = inside
            .map_or_else(|| path.display().to_string(), |inside| format!("{BUNDLED}{}", inside.display()));
        name.replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// For a file that is built in, the error has its path in the library.
    pub fn path_of<'a>(&self, name: &'a str) -> Result<PathBuf, &'a str> {
        match (name.strip_prefix(BUNDLED), &self.library) {
            (Some(inside), Some(library)) => Ok(library.join(inside)),
            (Some(inside), None) => Err(inside),
            (None, _) => Ok(name.into()),
        }
    }
}

/// Without `..`, as the toolchain's names are. Links are not followed, since an editor knows a file by its own path.
pub fn absolute(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir { _ = tidy.pop() } else { tidy.push(part) }
    }
    tidy
}

struct Overlaid(HostFiles, Overlay);

impl Files for Overlaid {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        match &self.0 {
            // Decoding takes one mark away, and must not take one that the text has.
            HostFiles::Folder(root) if let Some(text) = self.1.get(&root.join(path)) => {
                Ok(Some(format!("\u{feff}{text}").into()))
            }
            files => files.read(path),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let mut names = self.0.list(folder);
        if let HostFiles::Folder(root) = &self.0 {
            let unsaved =
                self.1.keys().filter(|path| path.parent() == Some(&root.join(folder)) && !path.exists());
            names.extend(unsaved.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())));
        }
        names
    }
}
