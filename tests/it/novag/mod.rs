//! The Novag boards with real men: their dialogues lamp by lamp, and their images in MAME.

mod dialogues;
mod in_mame;
mod robot;

use std::fs::DirEntry;
use std::path::Path;
use std::process::Command;

use ply8_machine::{ImageFile, Machine, Setup};
use tempfile::TempDir;

/// The output folder of `ply8 build --target TARGET`.
pub fn build(target: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ply8"));
    let output = command.args(["build", "--target", target, "-o"]).arg(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder
}

pub fn switch_on(target: &str, folder: &Path) -> Box<dyn Machine> {
    switch_on_with(target, folder, None)
}

pub fn switch_on_with(target: &str, folder: &Path, battery: Option<Vec<u8>>) -> Box<dyn Machine> {
    let read = |entry: DirEntry| ImageFile {
        name: entry.file_name().into_string().unwrap(),
        bytes: std::fs::read(entry.path()).unwrap(),
    };
    let files = std::fs::read_dir(folder.join(target)).unwrap().flatten().map(read).collect();
    ply8_machine::boot(target, &Setup { files, battery, ..Setup::default() }).unwrap()
}
