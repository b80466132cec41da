//! The programs that the tests work on.

use std::fs;
use std::path::Path;

use ply8_lang::{Analysis, Entry, File, Request, analyse};

/// Every source under these folders of the project.
pub fn sources_in(folders: &[&str]) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut pending, mut paths) =
        (Vec::from_iter(folders.iter().map(|folder| root.join(folder))), Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "ply") {
            paths.push(path);
        }
    }
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(|path| fs::read_to_string(path).unwrap().replace('\r', "")).collect()
}

/// The first file is the root, and one called `mine.ply` is bound as `engine`.
pub fn analysed(files: &[(&str, &str)]) -> Analysis {
    let files: Vec<_> =
        files.iter().map(|&(name, text)| File { name: name.into(), bytes: text.into() }).collect();
    let file = |name: &str| files.iter().find(|file| file.name == name).cloned();
    let bindings = Vec::from_iter(file("mine.ply").map(|file| ("engine".to_owned(), file)));
    let loader = |path: &str, _: Option<&str>| Ok(file(path));
    analyse(&Request { loader: &loader, bindings: &bindings, entry: Entry::None, ..Request::new(&files[0]) })
}
