//! `ply8 new`.

use crate::folder::Folder;

#[test]
fn a_new_engine_passes_its_tests() {
    let folder = Folder::with(&[]);
    folder.run("new my␣engine").exits(0);
    let summary = folder.run("test my␣engine --target interp --json").exits(0).json();
    assert!(summary["passed"].as_u64() >= Some(10));
}

#[test]
fn a_copy_builds_to_the_same_image_from_its_own_files() {
    let folder = Folder::with(&[]);
    folder.run("new mine --from gambiet").exits(0);
    let image = |subject: &str| {
        folder.run(&format!("build {subject} --engine gambiet --target z80 --opt none")).exits(0);
        folder.read("out/z80/z80.bin")
    };
    assert!(image("mine") == image(""));
    folder.write("mine/common/search.ply", "oops");
    folder.run("build mine --target z80").exits(1).tells(&["mine/common/search.ply:1"]);
}

#[test]
fn new_overwrites_nothing() {
    let folder = Folder::with(&[("mine/engine.ply", "precious"), ("file", "precious")]);
    folder.run("new mine").exits(1).tells(&["already exists"]);
    folder.run("new file").exits(1).tells(&["already exists"]);
    folder.run("new other --from gambit").exits(2).tells(&["did you mean `gambiet`"]);
    assert_eq!(folder.read("mine/engine.ply"), b"precious");
    assert!(!folder.path("other").exists());
}
