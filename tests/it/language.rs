//! The front end's own test programs give the same results on each CPU as in the interpreter.

use std::fs;

use crate::folder::Folder;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/lang/tests/run");

#[test]
fn the_language_means_the_same_on_every_cpu() {
    let mut passed = 0;
    for path in fs::read_dir(CASES).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        // The others need files, defines or devices that only the front end's test rig supplies.
        if !text.contains("//= ") {
            let name = path.file_name().unwrap().to_str().unwrap();
            let summary = Folder::with(&[(name, &text)]).run(&format!("test {name} --json")).exits(0).json();
            passed += summary["passed"].as_u64().unwrap();
        }
    }
    assert!(passed > 100);
}
