//! Other people's readers, on disks at the limits of their formats.

use std::fs;
use std::path::Path;
use std::process::Command;

use ply8_image::{File, d64, fat12, ibm3740};

use crate::files;

fn run(folder: &Path, command: &str) {
    let words: Vec<_> = command.split(' ').collect();
    let output = Command::new(words[0]).args(&words[1..]).current_dir(folder).output().expect(words[0]);
    assert!(output.status.success(), "{command}: {output:?}");
}

#[test]
#[ignore = "needs cpmtools"]
fn cpmtools_checks_and_reads_the_disk_and_we_read_what_it_adds() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let files = files([0, 128, 1024, 1152, 16256, 16384, 16512, 32768, 32896]);
    fs::write(folder.join("x.img"), ibm3740::write(&files).unwrap()).unwrap();
    run(folder, "fsck.cpm -n -f ibm-3740 x.img");
    for file in &files {
        run(folder, &format!("cpmcp -f ibm-3740 x.img 0:{} back", file.name));
        assert!(fs::read(folder.join("back")).unwrap() == file.bytes, "{}", file.name);
    }
    run(folder, "cpmcp -f ibm-3740 x.img back 0:copy.com");
    let read = ibm3740::read(&fs::read(folder.join("x.img")).unwrap()).unwrap();
    assert!(read.iter().any(|file| file.name == "COPY.COM" && file.bytes == files[8].bytes));
}

#[test]
#[ignore = "needs cbmconvert"]
fn cbmconvert_reads_the_disk_and_we_read_what_it_adds() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let files = files([2, 253, 254, 255, 508, 509, 21 * 254, 21 * 254 + 1, 17 * 21 * 254]);
    fs::write(folder.join("x.d64"), d64::write("x", &files).unwrap()).unwrap();
    run(folder, "cbmconvert -N -d x.d64");
    for file in &files {
        let back = fs::read(folder.join(format!("{}.prg", file.name.to_lowercase()))).unwrap();
        assert!(back == file.bytes, "{}", file.name);
    }
    // It allocates by our map, so a sector wrongly marked free would cost us a file.
    fs::rename(folder.join("f8.prg"), folder.join("moved.prg")).unwrap();
    fs::write(folder.join("x.d64"), d64::write("x", &files[..8]).unwrap()).unwrap();
    run(folder, "cbmconvert -D4 x.d64 -n moved.prg");
    let read = d64::read(&fs::read(folder.join("x.d64")).unwrap()).unwrap();
    assert!(read.iter().map(|file| &file.bytes).eq(files.iter().map(|file| &file.bytes)));
}

#[test]
#[ignore = "needs dosfstools and mtools"]
fn fsck_and_mtools_read_the_pc_disk_and_we_read_what_mtools_adds() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for file in files([1, 1024, 1025, 3072, 65_024]) {
        fs::write(folder.join("x.img"), fat12::write(&file).unwrap()).unwrap();
        run(folder, "/usr/sbin/fsck.fat -n x.img");
        run(folder, &format!("mcopy -n -i x.img ::{} back", file.name));
        assert!(fs::read(folder.join("back")).unwrap() == file.bytes, "{}", file.name);
        run(folder, "mcopy -i x.img back ::COPY.COM");
        let copy = File { name: "COPY.COM".into(), ..file.clone() };
        assert!(fat12::read(&fs::read(folder.join("x.img")).unwrap()).unwrap() == [file, copy]);
    }
}
