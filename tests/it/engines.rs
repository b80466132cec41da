//! The `#[test]` functions of the bundled engines, with each setting that chooses other code.

use crate::folder::Folder;

#[track_caller]
fn passes(arguments: &str) {
    let ran = Folder::with(&[]).run(&format!("test --json --engine {arguments}")).exits(0);
    let summary: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_ne!(summary["passed"], 0, "no test ran");
}

#[test]
fn micro() {
    passes("micro --target interp");
}

#[test]
fn gambiet() {
    passes("gambiet --target interp");
}

#[test]
fn mychess_with_a_hash_table() {
    passes("mychess --target interp -D HASH_ENTRIES=256");
}

#[test]
fn mychess_with_the_described_horizon_and_one_generator() {
    passes("mychess --target interp -D CAPTURE_SEARCH=false -D SPECIALISE=false");
}
