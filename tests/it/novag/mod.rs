//! The Novag boards with real men: their dialogues lamp by lamp, and their images in MAME.

mod dialogues;
mod in_mame;
mod robot;

use std::fs::DirEntry;
use std::path::Path;

use ply8_machine::{ImageFile, Machine, Setup};

use crate::folder::Folder;

/// A folder that holds what `ply8 build --target TARGET` writes.
pub fn build(target: &str) -> Folder {
    let folder = Folder::with(&[]);
    folder.run(&format!("build --target {target} -o .")).exits(0);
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
