//! Damaged descriptions of a board are refused, or else build and run, and never panic.

use fastrand::Rng;
use ply8_build::{Opt, Options, Report};
use ply8_drive::boot::Firmware;

const PROGRAM: &str =
    "use sys; const TABLE: [u8; 3] = [1, 2, 4]; var row: [u8; 9]; #[persistent] var kept: u8;
    fn main() -> ! { loop { for i in 0..9 { row[i] += TABLE[kept & 1]; kept ^= row[i]; sys::put(kept); } } }";

/// Values are parted by spaces, so that each can be changed on its own.
const BOARD: &str = r#"name = "own"
board = "generic"
[serial]
space = "memory"
status = 0x5000
data = 0x5001
can_read = 1
can_write = 2
setup = [ 3 , 0x16 ]
[[program]]
cpu = CPU
clock = 2000000
rom = [[ ROM ]]
ram = [[ RAM ], [ 0x4000 , 0x40ff ]]
battery = [[ 0x4000 , 0x400f ]]
stack_reserve = 2
encoding = "ascii"
characters = { "x" = 0x80 }
params = { A = 1 }
harness = { space = "memory" , at = 0x7000 }
[[image]]
format = "raw"
file = "own.rom"
window = [ ROM ]
fill = 0xff
label = "OWN"
mame = [ "own/rom" ]
"#;

const CPUS: [[&str; 3]; 3] = [
    ["\"z80\"", "0 , 0x1fff", "0x8000 , 0xffff"],
    ["\"6502\"", "0xe000 , 0xffff", "0 , 0x7ff"],
    ["\"f8\"", "0 , 0xfff", "0x2000 , 0x20ff"],
];
const NUMBERS: &str =
    "0 1 2 8 0x7f 0xff 0x100 0x1ff 0x1000 0x3fff 0x4000 0x8000 0xfff0 0xffff 0x10000 -1 4294967295";
const WORDS: &str = "z80 6502 f8 8048 port memory bare c64 microchess cpm videopac raw hex com cpm-disk cmd cas jv1 \
    prg d64 crt copy none upper .. /x é";

fn damaged_board(random: &mut Rng) -> String {
    let [cpu, rom, ram] = CPUS[random.usize(..CPUS.len())];
    let text = BOARD.replace("CPU", cpu).replace("ROM", rom).replace("RAM", ram);
    let mut lines: Vec<Vec<String>> =
        text.lines().map(|line| line.split(' ').map(Into::into).collect()).collect();
    let any =
        |random: &mut Rng, list: &'static str| random.choice(list.split(' ').collect::<Vec<_>>()).unwrap();
    for _ in 0..random.u8(1..4) {
        let line = random.usize(..lines.len());
        let is_value = |word: &&mut String| word.starts_with(|c: char| c == '"' || c.is_ascii_digit());
        match random.choice(lines[line].iter_mut().filter(is_value).collect::<Vec<_>>()) {
            Some(word) if random.u8(..20) == 0 => *word = any(random, "[] {} true 1.5 \"\" \" ]").into(),
            Some(word) if word.starts_with('"') && random.u8(..6) > 0 => {
                *word = format!("{:?}", any(random, WORDS))
            }
            Some(word) if random.u8(..6) > 0 => *word = any(random, NUMBERS).into(),
            _ => drop(lines.remove(line)),
        }
    }
    lines.iter().map(|line| line.join(" ") + "\n").collect()
}

fn build_and_run(board: &str) -> Result<(), Report> {
    let toolchain = ply8_fuzz::toolchain(&[("target.toml", board), ("main.ply", PROGRAM)]);
    let mut options = Options::default();
    (options.file, options.opt) = (Some("main.ply".into()), Some(Opt::None));
    let build = toolchain.build(&toolchain.target("target.toml")?, &options)?;
    assert!(!build.companions().is_empty());
    for firmware in build.media().iter().map(Firmware::of) {
        // A board may be at odds with its own program; that is a fault of the run.
        if let Ok(mut machine) = firmware.switch_on(build.target(), &firmware.setup(1)) {
            let _ = machine.run_cycles(5000);
        }
    }
    Ok(())
}

#[test]
fn damaged_boards() {
    let rounds: u64 = std::env::var("PLY8_MUTATIONS").map_or(600, |rounds| rounds.parse().unwrap());
    let builds = |&seed: &u64| {
        let board = damaged_board(&mut Rng::with_seed(seed));
        let outcome = std::panic::catch_unwind(|| build_and_run(&board).map_err(|report| report.to_string()));
        let outcome = outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{board}"));
        assert!(outcome.as_ref().err().is_none_or(|text| text.starts_with("error")), "{outcome:?}");
        outcome.is_ok()
    };
    let built = (0..rounds).filter(builds).count() as u64;
    assert!(rounds / 10 < built && built < rounds, "{built} were built");
}
