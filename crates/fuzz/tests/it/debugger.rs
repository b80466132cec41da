//! The debugger on random programs. `PLY8_DEBUG_SEEDS` sets their number, for a longer search.

use ply8_build::Opt;
use ply8_fuzz::{Length, Subject, Walk, generate};
use rayon::prelude::*;

#[test]
fn the_debugger_shows_what_the_interpreter_has() {
    let count = std::env::var("PLY8_DEBUG_SEEDS").map_or(12, |count| count.parse().unwrap());
    let check = |seed: u64| {
        let source = generate(seed, Length::Short).to_string();
        let walk = Walk::new(&source, seed as u8).unwrap()?;
        let printed =
            walk.check_by_printing().unwrap_or_else(|wrong| panic!("seed {seed}: {wrong}\n{source}"));
        let mut counts = [1, printed, 0, 0];
        for subject in Subject::all().filter(|subject| !["interp", "native"].contains(&subject.target)) {
            let coverage = walk
                .check(subject)
                .unwrap_or_else(|wrong| panic!("seed {seed}, {subject:?}: {wrong}\n{source}"));
            if subject.opt != Opt::None {
                (counts[2], counts[3]) = (counts[2] + coverage.shown, counts[3] + coverage.missing);
            }
        }
        Some(counts)
    };
    let add = |one: [usize; 4], other: [usize; 4]| std::array::from_fn(|at| one[at] + other[at]);
    let [programs, printed, shown, missing] =
        (0..count).into_par_iter().filter_map(check).reduce(|| [0; 4], add);
    println!(
        "{programs} programs, {printed} printed lines; optimised code shows {shown} values, and not {missing}"
    );
    assert!(3 * programs as u64 > count && printed > 5 * programs && shown > 20 * programs && missing > 0);
}
