//! Keeps harness builds in the user's cache folder, because a GUI will not wait for a compiler.
//!
//! An entry is named by the `ply8` binary and the options. It lists every file that its build looked for, and
//! is used only if each is still as it was. Entries are moved into place whole and carry a checksum, so one
//! that is damaged, like a cache that cannot be written, costs only a build.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;
use std::{env, fs};

use etcetera::BaseStrategy;
use ply8_build::{Files, Options, Report, Toolchain};
use ply8_drive::boot::Firmware;
use ply8_drive::harness::HarnessImage;
use ply8_source::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::disk::{self, HostFiles};

/// Those that were used longest ago make way.
const MAX_ENTRIES: usize = 64;
const EXTENSION: &str = "ply8-image";

#[derive(Deserialize, Serialize)]
struct Entry {
    /// Of the library, and of the user's files.
    inputs: [Inputs; 2],
    firmware: Firmware,
}

/// Paths, with a digest of what reading them gave.
type Inputs = BTreeMap<String, String>;

/// The harness of the target called `target`.
pub fn harness(library: Option<&Path>, target: &str, options: &Options) -> Result<HarnessImage, Report> {
    let trees = disk::trees(library).map(|tree| Recorder(Arc::new((tree, Mutex::default()))));
    let toolchain = Toolchain::new(trees[0].clone(), trees[1].clone());
    let path = entry_path(library, target, options);
    let target = toolchain.target(target)?;
    let is_fresh =
        |entry: &Entry| trees.iter().zip(&entry.inputs).all(|(tree, inputs)| tree.still_has(inputs));
    if let Some(entry) = path.as_deref().and_then(load).filter(is_fresh) {
        return Ok(HarnessImage::Emulated(Box::new(target), entry.firmware));
    }
    let firmware =
        Firmware::first_of(&toolchain.harness(&target, options, None)?).map_err(Diagnostic::error)?;
    let entry = Entry { inputs: trees.each_ref().map(Recorder::inputs), firmware };
    path.filter(|_| entry.firmware.probes.is_empty()).and_then(|path| store(&path, &entry));
    Ok(HarnessImage::Emulated(Box::new(target), entry.firmware))
}

fn digest(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}

pub fn folder() -> Option<PathBuf> {
    match env::var_os("PLY8_CACHE").filter(|folder| !folder.is_empty()) {
        Some(folder) => Some(PathBuf::from(folder)),
        None => Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("ply8")),
    }
}

fn entry_path(library: Option<&Path>, target: &str, options: &Options) -> Option<PathBuf> {
    let folder = folder()?;
    let binary = fs::read(env::current_exe().ok()?).ok()?;
    let binary = (binary.len(), crc32fast::hash(&binary));
    let Options { file, engine, assembly, opt, defines, checked, prints, .. } = options;
    // Two versions of an engine often go by one relative path, and should not displace each other.
    let place = file.as_ref().map(fs::canonicalize).and_then(Result::ok);
    let key = format!(
        "{:?}",
        (binary, library, target, file, place, engine, assembly, opt, defines, checked, prints)
    );
    Some(folder.join(digest(key.as_bytes())).with_extension(EXTENSION))
}

fn load(path: &Path) -> Option<Entry> {
    let text = String::from_utf8(disk::read(path).ok()?).ok()?;
    let (_, json) = text.split_once('\n').filter(|&(sum, json)| sum == checksum(path, json))?;
    let _ = fs::File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    serde_json::from_str(json).ok()
}

/// It covers the name too, so that an entry under another's name is not believed.
fn checksum(path: &Path, json: &str) -> String {
    digest(&[path.file_name().unwrap_or_default().as_encoded_bytes(), json.as_bytes()].concat())
}

fn store(path: &Path, entry: &Entry) -> Option<()> {
    let json = serde_json::to_string(entry).ok()?;
    disk::write(path, format!("{}\n{json}", checksum(path, &json)).as_bytes()).ok()?;
    let paths = fs::read_dir(path.parent()?).ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    let entries = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    let mut entries: Vec<_> =
        entries.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path))).collect();
    entries.sort();
    entries.iter().rev().skip(MAX_ENTRIES).try_for_each(|(_, path)| fs::remove_file(path)).ok()
}

/// A tree that notes what is read from it.
#[derive(Clone)]
struct Recorder(Arc<(HostFiles, Mutex<Inputs>)>);

impl Recorder {
    fn inputs(&self) -> Inputs {
        self.0.1.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn still_has(&self, inputs: &Inputs) -> bool {
        inputs.iter().all(|(path, then)| *then == state(&self.0.0.read(path)))
    }
}

fn state(read: &Result<Option<Vec<u8>>, String>) -> String {
    match read {
        Ok(Some(bytes)) => digest(bytes),
        Ok(None) => "missing".to_owned(),
        Err(_) => "unreadable".to_owned(),
    }
}

impl Files for Recorder {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        let (tree, inputs) = &*self.0;
        let read = tree.read(path);
        let now = state(&read);
        let mut inputs = inputs.lock().unwrap_or_else(PoisonError::into_inner);
        let noted = inputs.entry(path.to_owned()).or_insert_with(|| now.clone());
        // A file that changes during the build matches nothing afterwards.
        if *noted != now {
            noted.clear();
        }
        read
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.0.0.list(folder)
    }
}
