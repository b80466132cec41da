//! Where sources come from.
//!
//! Every file has one name, which diagnostics show. The user's files go by the path that the user
//! wrote, and bundled ones by `ply8:` and their path in the library.

use std::collections::{BTreeMap, BTreeSet};

use ply8_lang::File;
use ply8_source::Diagnostic;

/// A tree of files to read. Paths have `/` between their parts.
pub trait Files: Send + Sync {
    /// A file's bytes, or `None` if there is no such file. An error says why it cannot be read.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String>;

    /// The names of the files and folders in a folder, in any order. A build asks only the library.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// Files in memory, by their paths.
impl Files for BTreeMap<String, Vec<u8>> {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(self.get(path).cloned())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let inside =
            self.keys().filter_map(|path| path.strip_prefix(folder)?.strip_prefix('/')?.split('/').next());
        inside.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }
}

const SEPARATORS: [char; 2] = ['/', '\\'];
/// How the name of a file of the library begins.
pub const BUNDLED: &str = "ply8:";
/// The library's folder of engines and front ends.
pub const ENGINE_SOURCES: &str = "ply8:engine-src";
pub(crate) const TARGETS: &str = "ply8:targets";

/// The library and the user's files under one set of names.
pub(crate) struct Tree {
    pub library: Box<dyn Files>,
    pub user: Box<dyn Files>,
}

impl Tree {
    pub fn open(&self, name: &str) -> Result<Option<File>, String> {
        let name = tidy(name);
        let bytes = match name.strip_prefix(BUNDLED) {
            Some(path) => self.library.read(path),
            None => self.user.read(&name),
        };
        Ok(bytes?.map(|bytes| File { name, bytes }))
    }

    /// The first file of this relative path in one of the folders.
    pub fn find(&self, path: &str, folders: &[&str]) -> Result<Option<File>, String> {
        folders.iter().find_map(|folder| self.open(&join(folder, path)).transpose()).transpose()
    }

    /// A file that must be there.
    pub fn require(&self, path: &str, folders: &[&str]) -> Result<File, Diagnostic> {
        let error = |cause: &str| Diagnostic::error(format!("cannot read `{path}`: {cause}"));
        let found = self.find(path, folders).map_err(|cause| error(&cause))?;
        found.ok_or_else(|| match folders {
            [_] => error("there is no such file"),
            _ => {
                let tried: Vec<_> = folders.iter().map(|folder| join(folder, path)).collect();
                error("there is no such file").note(format!("looked for {}", tried.join(", ")))
            }
        })
    }

    pub fn target_names(&self) -> Vec<String> {
        self.folders_with(TARGETS, "target.toml")
    }

    pub fn engine_names(&self) -> Vec<String> {
        self.folders_with(ENGINE_SOURCES, "engine.ply")
    }

    /// The bundled folders inside `folder` that hold a file called `marker`, in order.
    fn folders_with(&self, folder: &str, marker: &str) -> Vec<String> {
        let mut names = self.library.list(&folder[BUNDLED.len()..]);
        names.retain(|name| matches!(self.open(&format!("{folder}/{name}/{marker}")), Ok(Some(_))));
        names.sort();
        names
    }
}

pub(crate) fn folder_of(name: &str) -> &str {
    let end = name.rfind(SEPARATORS).unwrap_or(0);
    // On other systems `//dir/file` is a file, and no share.
    &name[..if root_length(name) < name.len() { end.max(root_length(name)) } else { end }]
}

pub(crate) fn file_name(name: &str) -> &str {
    name.rsplit(SEPARATORS).next().unwrap_or(name)
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    match folder {
        _ if root_length(path) > 0 => path.to_owned(),
        _ if folder.is_empty() || folder.ends_with(['/', '\\', ':']) => format!("{folder}{path}"),
        _ => format!("{folder}/{path}"),
    }
}

/// The length of what anchors a path: `ply8:`, `/`, or on Windows `\`, `C:`, `C:\` or `\\server\share\`.
fn root_length(path: &str) -> usize {
    match path.as_bytes() {
        _ if path.starts_with(BUNDLED) => BUNDLED.len(),
        [b'/' | b'\\', b'/' | b'\\', ..] => {
            let parts = if path[2..].starts_with(r"?\UNC\") { 4 } else { 2 };
            2 + path[2..].split_inclusive(SEPARATORS).take(parts).map(str::len).sum::<usize>()
        }
        [b'/' | b'\\', ..] => 1,
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => 3,
        [drive, b':', ..] if drive.is_ascii_alphabetic() => 2,
        _ => 0,
    }
}

/// Resolves `.` and `..`, so that a module reached in two ways is still one module.
pub(crate) fn tidy(name: &str) -> String {
    let (root, rest) = name.split_at(root_length(name));
    let mut parts = Vec::new();
    for part in rest.split(SEPARATORS) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    // Windows takes `/` for a separator in every path but a verbatim one.
    match root.starts_with(r"\\?\") {
        true => root.to_owned() + &parts.join(r"\"),
        false => root.replace('\\', "/") + &parts.join("/"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_root() {
        for (file, beside) in [
            ("dir/./engine.ply", "common/x.ply"),
            ("/dir/engine.ply", "/common/x.ply"),
            (r"\dir\engine.ply", "/common/x.ply"),
            (r"C:\dir\engine.ply", "C:/common/x.ply"),
            (r"C:\engine.ply", "C:/../common/x.ply"),
            ("C:engine.ply", "C:../common/x.ply"),
            (r"\\server\share\dir\engine.ply", "//server/share/common/x.ply"),
            (r"\\?\C:\dir\engine.ply", r"\\?\C:\common\x.ply"),
            (r"\\?\UNC\server\share\dir\engine.ply", r"\\?\UNC\server\share\common\x.ply"),
            ("ply8:engine-src/micro/engine.ply", "ply8:engine-src/common/x.ply"),
        ] {
            assert_eq!(join("elsewhere", file) == file, file != "dir/./engine.ply");
            assert_eq!(tidy(&join(folder_of(&tidy(file)), "../common/x.ply")), beside, "{file}");
        }
    }
}
