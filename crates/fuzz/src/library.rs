//! A toolchain that reads the bundled files from the workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ply8_build::{Files, Toolchain};

/// `files` are the user's, by name and text.
pub fn toolchain(files: &[(&str, &str)]) -> Toolchain {
    let user: BTreeMap<String, Vec<u8>> =
        files.iter().map(|&(name, text)| (name.into(), text.into())).collect();
    Toolchain::new(Library(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")), user)
}

struct Library(PathBuf);

impl Files for Library {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        /// Each build asks for the same few files.
        static SEEN: Mutex<BTreeMap<String, Option<Vec<u8>>>> = Mutex::new(BTreeMap::new());
        let mut seen = SEEN.lock().map_err(|error| error.to_string())?;
        Ok(seen.entry(path.into()).or_insert_with(|| std::fs::read(self.0.join(path)).ok()).clone())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }
}
