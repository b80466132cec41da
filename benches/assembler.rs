//! Times `ply8 asm` against each dialect's own tool on one generated source, and on a larger one.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The dialects whose own tools Debian has.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Dialect {
    Zilog,
    Ca65,
    Dasm,
    Nasm,
}

impl std::fmt::Display for Dialect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

const LINES: usize = 20_000;
const RUNS: usize = 101;

/// Routines of ten lines, each with a constant, labels, and references up and down.
fn source(dialect: Dialect, lines: usize) -> String {
    let (mut text, origin) = match dialect {
        Dialect::Zilog => (String::new(), " org 0\n"),
        Dialect::Ca65 => (String::new(), " .org 0\n"),
        Dialect::Dasm => (" processor 6502\n".to_owned(), " org 0\n"),
        Dialect::Nasm => (" cpu 8086\n".to_owned(), " org 0\n"),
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
        } else if dialect == Dialect::Nasm {
            format!(
                "size{n} equ {n} & 127\nstart{n}: mov cx,size{n}+1 ; the count\n mov si,table{other}\n.loop: mov al,[bx+3]\n \
                 add al,[si]\n inc si\n jnz .loop\n call start{next}\n ret\ntable{n}: db 1,2,3\n"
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

/// The commands by which a dialect's own tool makes `theirs.bin` from `in.s`.
fn their_commands(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Dialect::Zilog => &["pasmo in.s theirs.bin"],
        Dialect::Ca65 => &["ca65 -o in.o in.s", "ld65 -t none -D __STACKSTART__=0x10800 -o theirs.bin in.o"],
        Dialect::Dasm => &["dasm in.s -f3 -otheirs.bin"],
        Dialect::Nasm => &["nasm -o theirs.bin in.s"],
    }
}

fn run(folder: &Path, program: &str, arguments: &str) {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    let status = command.status().unwrap_or_else(|error| panic!("cannot run `{program}`: {error}"));
    assert!(status.success(), "`{program} {arguments}` failed");
}

fn run_ours(folder: &Path, dialect: Dialect, file: &str) {
    let cpu = match dialect {
        Dialect::Zilog => "z80",
        Dialect::Ca65 | Dialect::Dasm => "6502",
        Dialect::Nasm => "8086",
    };
    run(
        folder,
        env!("CARGO_BIN_EXE_ply8"),
        &format!("asm {file} --cpu {cpu} --dialect {dialect} -o ours.bin"),
    );
}

/// The median time of each task, in milliseconds. They take turns, so that a busy machine slows all alike.
fn times<const N: usize>(tasks: [&dyn Fn(); N]) -> [f64; N] {
    let mut times: [Vec<Duration>; N] = [const { Vec::new() }; N];
    for (index, task) in tasks.iter().enumerate().cycle().take(N * RUNS) {
        let start = Instant::now();
        task();
        times[index].push(start.elapsed());
    }
    times.map(|mut times| times.select_nth_unstable(RUNS / 2).1.as_secs_f64() * 1000.0)
}

fn compare(dialect: Dialect, folder: &Path) {
    fs::write(folder.join("in.s"), source(dialect, LINES)).unwrap();
    let commands: Vec<_> = their_commands(dialect).iter().filter_map(|line| line.split_once(' ')).collect();
    let run_theirs = || commands.iter().for_each(|(program, arguments)| run(folder, program, arguments));
    let [ours, theirs] = times([&|| run_ours(folder, dialect, "in.s"), &run_theirs]);
    assert!(fs::read(folder.join("ours.bin")).unwrap() == fs::read(folder.join("theirs.bin")).unwrap());
    let tool = commands[0].0;
    println!("{dialect:<6} ply8 {ours:5.1} ms   {tool:<5} {theirs:6.1} ms   ratio {:.2}", ours / theirs);
}

fn main() {
    println!("{LINES} lines, the median of {RUNS} runs; both sides give the same bytes");
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for dialect in [Dialect::Zilog, Dialect::Ca65, Dialect::Dasm, Dialect::Nasm] {
        compare(dialect, folder);
    }

    for (file, lines) in [("small.s", LINES), ("large.s", 8 * LINES)] {
        fs::write(folder.join(file), source(Dialect::Zilog, lines)).unwrap();
    }
    let assemble = |file| run_ours(folder, Dialect::Zilog, file);
    let [small, large] = times([&|| assemble("small.s"), &|| assemble("large.s")]);
    println!("8 times the lines take {:.1} times as long", large / small);
}
