//! What a random program needs that differs between CPUs: assembly, and a timer that interrupts.
//!
//! A program that defines `callback` may call `mix` and `relay` and use `mailbox`: see `reference.ply`.
//! One that defines `on_tick` may call `start_timer` and `print_ticks`: see `timer.ply`.

mod interrupted;

use ply8_build::Program;
use ply8_emu::{I8088, Mos6502, Z80};
use ply8_isa::Cpu;

/// Runs `main` on an input for at most so many cycles, and gives its result and what it printed.
pub(crate) type Run = fn(&Program, u8, u64) -> Result<(u16, Vec<u8>), String>;

struct Wiring {
    /// Defines `mix` and `relay`.
    functions: &'static str,
    timer: Option<Timer>,
}

struct Timer {
    /// Defines `start_timer`, which enables interrupts, and leads them to `timer`.
    assembly: &'static str,
    run: Run,
}

fn wiring(cpu: Cpu) -> Option<Wiring> {
    Some(match cpu {
        Cpu::Z80 => Wiring {
            functions: include_str!("z80.asm"),
            timer: Some(Timer {
                assembly: " import timer\n export start_timer\n section start_timer\n\
                           start_timer: im 1\n ei\n ret\n section vector\n org $38\n jp timer\n",
                run: |program, input, limit| {
                    interrupted::run::<_, Z80>(
                        program,
                        input,
                        limit,
                        |_| {},
                        |cpu, on| cpu.irq = on.then_some(0xFF),
                    )
                },
            }),
        },
        Cpu::Mos6502 => Wiring {
            functions: include_str!("6502.asm"),
            timer: Some(Timer {
                assembly: " import timer\n export start_timer\n section start_timer\n\
                           start_timer: cli\n rts\n section vector\n org $FFFE\n dw timer\n",
                run: |program, input, limit| {
                    let reset =
                        |system: &mut ply8_machine::System<Mos6502>| system.cpu.reset(&system.memory.bytes);
                    interrupted::run(program, input, limit, reset, |cpu, on| cpu.irq = on)
                },
            }),
        },
        // Compiled code cannot take an interrupt.
        Cpu::F8 => Wiring { functions: include_str!("f8.asm"), timer: None },
        Cpu::I8086 => Wiring {
            functions: include_str!("8086.asm"),
            timer: Some(Timer {
                assembly: " extern timer\n global start_timer\n section start_timer\nstart_timer: sti\n ret\n\
                           section vector start=0x20\n dw timer, 0\n",
                run: |program, input, limit| {
                    let reset = |system: &mut ply8_machine::System<I8088, u32>| system.cpu.segments = [0; 4];
                    interrupted::run(program, input, limit, reset, |cpu, on| cpu.irq = on.then_some(8))
                },
            }),
        },
        // Nothing is compiled for it.
        Cpu::I8048 => return None,
    })
}

const EXTERN_FUNCTIONS: &str = "#[align(1)] var mailbox: u8;
#[align(1)] var spare: [u8; 4];
extern fn mix(word: u16, byte: u8) -> u16;
extern fn relay(byte: u8, word: u16) -> u16;
";
const INTERRUPTS: &str = "extern fn start_timer();\nfn idle() {}\n#[interrupt] fn timer() { tick(); }\n";
const POLLING: &str = "fn start_timer() {}\nfn idle() { tick(); }\n";

/// A program with its glue.
pub struct Glued {
    /// By name and text: `main.ply`, and then any assembly.
    pub files: Vec<(&'static str, String)>,
    /// How to run it, if it needs interrupts.
    pub(crate) run: Option<Run>,
}

/// For a CPU, or else for the interpreter.
pub(crate) fn glue(source: &str, cpu: Option<Cpu>) -> Glued {
    let wiring = cpu.and_then(wiring);
    let (mut ply, mut files, mut run) = (source.to_owned(), Vec::new(), None);
    if source.contains("export fn callback(") {
        ply += if wiring.is_some() { EXTERN_FUNCTIONS } else { include_str!("reference.ply") };
        files.extend(wiring.as_ref().map(|wiring| ("functions.asm", wiring.functions.to_owned())));
    }
    if source.contains("fn on_tick(") {
        let timer = wiring.and_then(|wiring| wiring.timer);
        ply += include_str!("timer.ply");
        ply += if timer.is_some() { INTERRUPTS } else { POLLING };
        files.extend(timer.as_ref().map(|timer| ("timer.asm", timer.assembly.to_owned())));
        run = timer.map(|timer| timer.run);
    }
    files.insert(0, ("main.ply", ply));
    Glued { files, run }
}
