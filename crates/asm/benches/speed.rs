//! Times the assembler against each dialect's own tool on one generated source, and on larger ones.
//!
//! Both sides run as processes that read the source and write the binary, so this program runs itself.

#[path = "../tests/it/tools.rs"]
mod tools;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use ply8_asm::{Dialect, Options};
use ply8_isa::Cpu;
use ply8_source::Sources;

const LINES: usize = 20_000;
const RUNS: usize = 15;

fn cpu(dialect: Dialect) -> Cpu {
    if dialect == Dialect::Zilog { Cpu::Z80 } else { Cpu::Mos6502 }
}

/// Routines of ten lines, each with a constant, labels, and references up and down.
fn source(dialect: Dialect, lines: usize) -> String {
    let (mut text, origin) = match dialect {
        Dialect::Zilog => (String::new(), " org 0\n"),
        Dialect::Ca65 => (String::new(), " .org 0\n"),
        Dialect::Dasm => (" processor 6502\n".to_owned(), " org 0\n"),
    };
    let count = lines / 10;
    for n in 0..count {
        // Larger sources write over the same addresses again, or they would not fit.
        if n % (LINES / 10) == 0 {
            text += origin;
        }
        let (next, other) = ((n + 1) % count, n * 7919 % count);
        text += &if dialect == Dialect::Zilog {
            format!(
                "size{n} equ {n} and 127\nstart{n}: ld b,size{n}+1 ; the count\n ld hl,table{other}\nloop{n}: ld a,(ix+3)\n \
                 add a,(hl)\n inc hl\n djnz loop{n}\n call nz,start{next}\n ret\ntable{n}: db 1,2,low table{n}\n"
            )
        } else {
            format!(
                "size{n} = {n} & 127\nstart{n}: ldx #size{n}+1 ; the count\n lda $80\nloop{n}: adc table{other}+256,x\n \
                 sta ($82),y\n dex\n bne loop{n}\n jsr start{next}\n rts\ntable{n}: .byte 1,2,<table{n}\n"
            )
        };
    }
    text
}

fn assemble(dialect: Dialect, text: &[u8]) -> Vec<u8> {
    let mut sources = Sources::new();
    let file = sources.add("in.s", text).unwrap();
    let options = Options {
        dialect: Some(dialect),
        whole_program: true,
        private_symbols: false,
        ..Options::new(cpu(dialect))
    };
    ply8_asm::assemble(&mut sources, file, &options, &mut |_, _| Err(String::new())).unwrap().binary()
}

/// The least time of each of `tasks`, which take turns so that a busy machine slows all alike.
fn best_times<const N: usize>(tasks: [&dyn Fn(); N]) -> [f64; N] {
    let mut best = [Duration::MAX; N];
    for (index, task) in tasks.iter().enumerate().cycle().take(N * RUNS) {
        let start = Instant::now();
        task();
        best[index] = best[index].min(start.elapsed());
    }
    best.map(|time| time.as_secs_f64() * 1000.0)
}

fn compare(dialect: Dialect, folder: &Path) {
    let text = source(dialect, LINES);
    assert!(tools::output_of(tools::commands(dialect), &text).unwrap() == assemble(dialect, text.as_bytes()));
    fs::write(folder.join("in.s"), text).unwrap();
    let this_program = std::env::current_exe().unwrap();
    let [ours, theirs] = best_times([
        &|| {
            assert!(
                Command::new(&this_program)
                    .arg(dialect.name())
                    .current_dir(folder)
                    .status()
                    .unwrap()
                    .success()
            )
        },
        &|| tools::run_in(folder, tools::commands(dialect)).unwrap(),
    ]);
    let tool = tools::commands(dialect)[0].split(' ').next().unwrap();
    println!("{dialect:<6} ply8 {ours:5.1} ms   {tool:<5} {theirs:6.1} ms   ratio {:.2}", ours / theirs);
}

fn main() {
    if let Some(dialect) = std::env::args().nth(1).and_then(|name| name.parse().ok()) {
        return fs::write("out.bin", assemble(dialect, &fs::read("in.s").unwrap())).unwrap();
    }
    println!("{LINES} lines, best of {RUNS} runs; both sides give the same bytes");
    let folder = tempfile::tempdir().unwrap();
    Dialect::ALL.into_iter().for_each(|dialect| compare(dialect, folder.path()));

    let [small, large] = [LINES, 8 * LINES].map(|lines| source(Dialect::Zilog, lines));
    let run = |text: &str| drop(assemble(Dialect::Zilog, text.as_bytes()));
    let [small, large] = best_times([&|| run(&small), &|| run(&large)]);
    println!("8 times the lines take {:.1} times as long", large / small);
}
