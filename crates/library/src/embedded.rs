//! The library, read from copies that are built into a program.

use std::path::{Path, PathBuf};

use include_dir::Dir;
use ply8_build::Files;

/// The folders belong to the root package, and a published crate cannot reach outside itself. So each shell
/// embeds them.
pub struct Embedded {
    pub targets: Dir<'static>,
    pub engine_sources: Dir<'static>,
}

impl Embedded {
    fn roots(&self) -> [(&'static str, &Dir<'static>); 2] {
        [("targets", &self.targets), ("engine-src", &self.engine_sources)]
    }

    /// The folder that a path begins with, and the rest of the path.
    fn split<'a>(&self, path: &'a str) -> Option<(&Dir<'static>, &'a str)> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        self.roots().into_iter().find(|&(name, _)| name == first).map(|(_, root)| (root, rest))
    }

    /// Each file, with its path in the library.
    pub fn files(&self) -> Vec<(PathBuf, &[u8])> {
        let (mut folders, mut files) = (self.roots().to_vec(), Vec::new());
        while let Some((root, folder)) = folders.pop() {
            folders.extend(folder.dirs().map(|inner| (root, inner)));
            files.extend(folder.files().map(|file| (Path::new(root).join(file.path()), file.contents())));
        }
        files
    }
}

impl Files for &Embedded {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(self.split(path).and_then(|(root, rest)| root.get_file(rest)).map(|file| file.contents().to_vec()))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let found = self
            .split(folder)
            .and_then(|(root, rest)| if rest.is_empty() { Some(root) } else { root.get_dir(rest) });
        let entries = found.into_iter().flat_map(Dir::entries);
        entries.filter_map(|entry| Some(entry.path().file_name()?.to_str()?.to_owned())).collect()
    }
}
