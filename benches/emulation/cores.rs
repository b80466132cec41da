//! The bare cores against libz80ex and sim65, on the same compiled program.

use std::path::Path;

use ply8_build::{Build, Opt, Options, Toolchain};
use ply8_drive::boot::Firmware;
use ply8_machine::{Bare, Call, Setup, Wiring};

use crate::host::{rate_of, run, seconds_of};

const KERNEL: &str = "examples/bench/perft.ply";
const RUNS: u8 = 200;

/// Runs a build `RUNS` times, checks its result, and returns the processor time taken.
type Peer = fn(&Build, &Call, &Path) -> f64;

pub fn compare(toolchain: &Toolchain) {
    println!("\nCores: {KERNEL}, in millions of emulated cycles a second");
    println!("{:<6}{:>8}  {:<10}{:>8}{:>8}", "cpu", "ply8", "peer", "", "ratio");
    let folder = tempfile::tempdir().unwrap();
    let peers: [(_, Option<(_, Peer)>); 4] = [
        ("z80", Some(("libz80ex", libz80ex))),
        ("6502", Some(("sim65", sim65))),
        ("f8", None),
        ("8086", None),
    ];
    for (cpu, peer) in peers {
        let mut options = Options::default();
        (options.file, options.opt) = (Some(KERNEL.to_owned()), Some(Opt::Speed));
        let build = toolchain.build(&toolchain.target(cpu).unwrap(), &options).unwrap();
        let program = build.programs()[0].internals().description;
        let wiring = Some(Wiring::new(program, program.rom[0].start as u16));
        let setup = Setup { wiring, ..Firmware::first_of(&build).unwrap().setup(0) };
        let call = || Bare::boot(&setup).unwrap().call_main(1, u64::MAX).unwrap();
        let ours = rate_of(|| call().cycles as f64) / 1e6;
        print!("{cpu:<6}{ours:>8.0}");
        if let Some((name, time)) = peer {
            let call = call();
            let theirs = call.cycles as f64 * f64::from(RUNS) / time(&build, &call, folder.path()) / 1e6;
            print!("  {name:<10}{theirs:>8.0}{:>8.2}", ours / theirs);
        }
        println!();
    }
}

fn libz80ex(build: &Build, call: &Call, folder: &Path) -> f64 {
    std::fs::write(folder.join("z80ex.c"), include_str!("z80ex.c")).unwrap();
    std::fs::write(folder.join("z80.bin"), &build.images()[0].bytes).unwrap();
    let compiler = run(folder, &["cc", "-O2", "-o", "z80ex", "z80ex.c", "-lz80ex"]);
    assert!(compiler.status.success(), "{}", String::from_utf8_lossy(&compiler.stderr));
    seconds_of(|| {
        let output = run(folder, &[folder.join("z80ex").to_str().unwrap(), "z80.bin", &RUNS.to_string()]);
        assert_eq!(output.stdout, call.result.to_string().as_bytes());
    })
}

/// sim65 keeps the top of memory for itself, so a loop below the ROM stands in for the start-up code.
fn sim65(build: &Build, call: &Call, folder: &Path) -> f64 {
    const LOOP: u16 = 0x5F00;
    let address = |name| build.programs()[0].internals().linked.address_of(name).unwrap().to_le_bytes();
    let ([init_low, init_high], [main_low, main_high]) = (address("ply_init"), address("main"));
    #[rustfmt::skip]
    let mut memory = vec![
        0xA2, 0xFF, 0x9A,               // ldx #$FF / txs
        0x20, init_low, init_high,      // jsr ply_init
        0xA9, 1,                        // lda #1
        0x20, main_low, main_high,      // jsr main
        0xCE, 0x13, 0x5F, 0xD0, 0xF0,   // dec runs / bne LOOP
        0x4C, 0xF9, 0xFF,               // jmp exit, with the result's low byte as the status
        RUNS,
    ];
    memory.resize(0x100, 0);
    memory.extend(&build.images()[0].bytes[..0x9FE0]);
    let header = [b"sim65\x02\x00\x00".as_slice(), &LOOP.to_le_bytes(), &LOOP.to_le_bytes()].concat();
    std::fs::write(folder.join("6502.sim"), [header, memory].concat()).unwrap();
    seconds_of(|| {
        assert_eq!(run(folder, &["sim65", "6502.sim"]).status.code(), Some((call.result & 0xFF).into()))
    })
}
