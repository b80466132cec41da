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
        let directives = text.lines().filter_map(|line| line.strip_prefix("//= "));
        let is_alone = directives.clone().all(|it| it.starts_with("main(") || it.starts_with("functions"));
        if directives.count() == 0 || is_alone && !text.contains("////") && !text.contains("device ") {
            let name = path.file_name().unwrap().to_str().unwrap();
            let summary = Folder::with(&[(name, &text)]).run(&format!("test {name} --json")).exits(0).json();
            passed += summary["passed"].as_u64().unwrap();
        }
    }
    assert!(passed > 100);
}

#[test]
fn interrupts_are_switched_by_each_cpus_own_instructions() {
    let text = "use interrupts;
        #[shared] var ticks: u16 = 300;
        fn main(input: u8) -> u16 { interrupts::disable(); let seen = ticks; interrupts::enable(); seen }";
    let folder = Folder::with(&[("read.ply", text)]);
    assert_eq!(folder.run("run read.ply --target interp --json").exits(0).json()["result"], 300);
    for (cpu, off, on) in
        [("z80", "di", "ei"), ("6502", "sei", "cli"), ("f8", "di", "ei"), ("8086", "cli", "sti")]
    {
        assert_eq!(folder.run(&format!("run read.ply --target {cpu} --json")).exits(0).json()["result"], 300);
        folder.run(&format!("build read.ply --target {cpu}")).exits(0);
        let listing = String::from_utf8(folder.read(&format!("out/{cpu}/main.lst"))).unwrap();
        let ending_in = |instruction| {
            listing.lines().position(|line| {
                line.split(';').next().unwrap().trim_end().ends_with(&format!(" {instruction}"))
            })
        };
        let main = listing.lines().position(|line| line.ends_with("main:"));
        assert!(main.is_some() && main < ending_in(on) && ending_in(off) < ending_in(on), "{listing}");
        assert!(ending_in(off).is_some() && !listing.contains("able_interrupts:"), "{listing}");
    }
}
