//! Large programs: they need little stack, and those that are far too large are refused at once.

#[path = "../../../benches/compile_time/shapes.rs"]
mod shapes;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ply8_build::{Build, Opt, Options, Report, Stage, Toolchain};
use shapes::SHAPES;

use super::{CPUS, result};
use crate::folder::Repository;

fn source(shape: &str, size: usize) -> String {
    (SHAPES.iter().find(|each| each.name == shape).unwrap().source)(size)
}

/// Also gives how often the program was optimised, and how often instructions were chosen for it.
pub(super) fn build(source: String, target: &str, opt: Opt) -> (Result<Build, Report>, [usize; 2]) {
    let toolchain =
        Toolchain::new(Repository, BTreeMap::from([("main.ply".to_owned(), source.into_bytes())]));
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let (mut options, shared) = (Options::default(), counts.clone());
    (options.file, options.opt) = (Some("main.ply".into()), Some(opt));
    options.observer = Some(Arc::new(move |stage, _| {
        if let Some(number) = [Stage::Optimised, Stage::Assembly].iter().position(|&each| each == stage) {
            shared[number].fetch_add(1, Ordering::Relaxed);
        }
    }));
    let built = toolchain.build(&toolchain.target(target).unwrap(), &options);
    (built, [0, 1].map(|number| counts[number].load(Ordering::Relaxed)))
}

#[test]
fn large_programs_are_compiled_in_a_megabyte_of_stack() {
    let all = || {
        for (shape, cpu) in SHAPES.iter().zip(CPUS.into_iter().cycle()) {
            // The slowest to optimise would make this test long.
            let opt = if shape.size < 200 && shape.name != "globals" { Opt::Size } else { Opt::None };
            let (built, _) = build((shape.source)(10 * shape.size), cpu, opt);
            assert!(built.is_ok(), "{} for the {cpu}: {}", shape.name, built.unwrap_err());
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(all).unwrap().join().unwrap();
}

#[test]
fn programs_of_each_shape_give_what_the_interpreter_gives() {
    for (shape, cpu) in SHAPES.iter().zip(CPUS.into_iter().cycle().skip(1)) {
        // Past the sizes at which passes start to take short cuts.
        let source = (shape.source)(if shape.name == "straight" { 100 } else { 40 });
        assert_eq!(result(&source, cpu, "speed", 7), result(&source, "interp", "none", 7), "{}", shape.name);
    }
}

#[test]
fn far_too_many_branches_are_refused_before_instructions_are_chosen() {
    for shape in ["branches", "returns"] {
        let (built, attempts) = build(source(shape, 2000), "microchess", Opt::Speed);
        let report = built.unwrap_err();
        assert!(
            report.lack_of_room().unwrap().contains("does not fit in ROM: it needs more than"),
            "{report}"
        );
        assert_eq!(attempts, [1, 0]);
    }
}

#[test]
fn huge_tables_are_refused_before_instructions_are_chosen() {
    let with = |result: &str| {
        format!(
            "const fn table() -> [u16; 30000] {{
                var all = [0u16; 30000];
                for i in 0..30000u16 {{ all[i] = i * 77; }}
                all
            }}
            const T: [u16; 30000] = table();
            fn main(input: u8) -> u16 {{ let entry = T[input as u16 * 100]; {result} }}"
        )
    };
    let (built, attempts) = build(with("entry"), "z80", Opt::Speed);
    assert!(built.unwrap_err().to_string().contains("the largest table is"));
    assert_eq!(attempts, [1, 0]);
    assert!(
        build(with("entry & 0"), "z80", Opt::Speed).0.is_ok(),
        "a table that is not needed takes no room"
    );
}

#[test]
fn a_program_that_is_far_too_large_is_not_tried_at_every_effort() {
    let statements: String =
        (0..1500).map(|n| format!("lamp = (lamp ^ {}) + {};", n % 251, n % 241)).collect();
    let source = format!("#[port(4)] device lamp: u8; fn main() {{ {statements} }}");
    let (built, attempts) = build(source, "microchess", Opt::Speed);
    assert!(built.unwrap_err().lack_of_room().is_some());
    assert!(attempts[0] <= 2, "{attempts:?}");
}

#[test]
fn a_huge_program_that_is_mostly_dead_or_repeats_itself_still_fits() {
    let repeated = "x = (x ^ 7) + t[x];".repeat(3000);
    let dead = "if never { t[x] = 1; } else { x += 0; }".repeat(3000);
    let source = format!(
        "var t: [u8; 8]; var never: bool; #[at(0x4000)] device lamp: u8;
        fn main() {{ var x = lamp; t[x] = x; {dead} {repeated} lamp = x; }}"
    );
    assert!(build(source, "super-sensor-iv", Opt::Size).0.is_ok(), "it has 8 KB");
}
