//! Damaged sources and objects give a result or a report, and never a panic.
//!
//! `PLY8_MUTATIONS=N` runs N rounds in place of the usual few.

use fastrand::Rng;
use ply8_asm::{Dialect, Options, disassemble};
use ply8_link::{Layout, Object, link};

use crate::cases::{self, Case};
use crate::support::{assemble, assemble_files};

const PIECES: &str =
    ", : :: ( ) [ ] { } {1} ' \" \\ # ## & $ % * . < > = - + / ; \n \t 0 -1 255 65535 4294967295 é";

fn rounds() -> u64 {
    std::env::var("PLY8_MUTATIONS").map_or(3000, |rounds| rounds.parse().unwrap())
}

fn valid_cases() -> Vec<Case> {
    cases::all().into_iter().filter(|case| case.bytes().is_some_and(|bytes| bytes.len() < 1000)).collect()
}

/// Takes an object as far as it goes, and tells whether it links.
fn exercise(object: Object) -> bool {
    let Ok(linked) = link(&[object], &Layout::all_memory()) else { return false };
    Object::from_elf("linked", &linked.to_elf()).unwrap();
    assert!(linked.map().starts_with("CPU"));
    if linked.rom_used < 1000 {
        let source = disassemble(&linked);
        let again = assemble(&source, &Options::new(linked.cpu)).unwrap_or_else(|errors| panic!("{errors}"));
        assert_eq!(
            link(&[again.object], &Layout::all_memory()).unwrap().segments,
            linked.segments,
            "{source}"
        );
    }
    true
}

fn mutate(text: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let at = random.usize(..=text.len());
    let end = (at + [0, 1, random.usize(..20)][random.usize(..3)]).min(text.len());
    let from = random.usize(..other.len());
    let pieces: Vec<_> = PIECES.split(' ').collect();
    let inserted = match random.u8(..4) {
        0 => &[][..],
        1 => &other[from..(from + random.usize(..60)).min(other.len())],
        _ => pieces[random.usize(..pieces.len())].as_bytes(),
    };
    text.splice(at..end, inserted.iter().copied());
}

/// Runs `round` for each seed, and requires that both outcomes occur.
fn for_each_seed(round: impl Fn(&mut Rng) -> bool + std::panic::RefUnwindSafe) {
    let run = |&seed: &u64| {
        std::panic::catch_unwind(|| round(&mut Rng::with_seed(seed)))
            .unwrap_or_else(|_| panic!("with seed {seed}"))
    };
    let accepted = (0..rounds()).filter(run).count() as u64;
    assert!(0 < accepted && accepted < rounds(), "{accepted} were accepted");
}

#[test]
fn damaged_sources() {
    let cases = valid_cases();
    for_each_seed(|random| {
        let case = &cases[random.usize(..cases.len())];
        let mut text = case.source.clone().into_bytes();
        for _ in 0..random.u8(1..4) {
            mutate(&mut text, cases[random.usize(..cases.len())].source.as_bytes(), random);
        }
        let dialect = if random.u8(..4) == 0 { random.choice(Dialect::ALL) } else { case.dialect };
        let options = Options {
            dialect,
            whole_program: random.bool(),
            listing: random.bool(),
            ..Options::new(case.cpu)
        };
        let Ok((assembly, _)) = assemble_files(&[("main.asm", &text)], &options) else { return false };
        assert!(assembly.binary().len() <= 0x1_0000);
        let object = Object::from_elf("main.o", &assembly.object.to_elf()).unwrap();
        assert!(exercise(object) || !options.whole_program, "{}", String::from_utf8_lossy(&text));
        true
    });
}

#[test]
fn damaged_objects() {
    let object = |case: Case| {
        assemble(&case.source, &Options { dialect: case.dialect, ..Options::new(case.cpu) }).ok()
    };
    let files: Vec<_> =
        valid_cases().into_iter().filter_map(object).map(|assembly| assembly.object.to_elf()).collect();
    for_each_seed(|random| {
        let mut file = files[random.usize(..files.len())].clone();
        for _ in 0..random.u8(1..5) {
            let at = random.usize(..file.len());
            match random.u8(..40) {
                0 => file.truncate(at + 1),
                1..10 => file[at] ^= 1 << random.u8(..8),
                10..20 => file.iter_mut().skip(at).take(4).for_each(|byte| *byte = 0xff),
                _ => file[at] = random.u8(..),
            }
        }
        Object::from_elf("main.o", &file).is_ok_and(exercise)
    });
}
