//! The 8088 against its vectors and two programs of known length, and what those leave out.

use std::process::Command;

use ply8_emu::{Bus, Core, I8088, Queue};
use serde_json::Value;

use crate::flat::Transfer;
use crate::vectors::{cases, list, number, transfers};

/// A megabyte of RAM that records what is written.
struct Megabyte {
    memory: Vec<u8>,
    deadline: u64,
    written: Vec<(u32, u8)>,
    ports: Vec<Transfer>,
    undocumented: bool,
}

impl Megabyte {
    fn new(origin: usize, program: &[u8]) -> Megabyte {
        let mut memory = vec![0; 1 << 20];
        memory[origin..][..program.len()].copy_from_slice(program);
        Megabyte { memory, deadline: 0, written: Vec::new(), ports: Vec::new(), undocumented: false }
    }

    /// Runs one instruction, or one element of a repeated one.
    fn step(&mut self, cpu: &mut I8088) {
        self.deadline = cpu.cycles + 1;
        cpu.run(self);
    }

    fn finish_instruction(&mut self, cpu: &mut I8088) {
        self.step(cpu);
        while cpu.is_repeating() {
            self.step(cpu);
        }
    }

    fn word(&self, address: u16) -> u16 {
        u16::from_le_bytes([0, 1].map(|offset| self.memory[usize::from(address) + offset]))
    }
}

impl Bus<u32> for Megabyte {
    fn deadline(&self) -> u64 {
        self.deadline
    }

    #[inline(never)]
    fn read(&mut self, address: u32, _now: u64) -> u8 {
        self.memory[address as usize]
    }

    #[inline(never)]
    fn write(&mut self, address: u32, value: u8, _now: u64) {
        self.memory[address as usize] = value;
        self.written.push((address, value));
    }

    fn input(&mut self, port: u16, _now: u64) -> u8 {
        self.ports.push((port, 0xff, 'r'));
        0xff
    }

    fn output(&mut self, port: u16, value: u8, _now: u64) {
        self.ports.push((port, value, 'w'));
    }

    fn undocumented(&mut self) {
        self.undocumented = true;
    }
}

fn load(state: &Value) -> I8088 {
    let mut cpu = I8088::default();
    cpu.registers = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].map(|name| number(&state[name]));
    cpu.segments = ["es", "cs", "ss", "ds"].map(|name| number(&state[name]));
    (cpu.ip, cpu.flags) = (number(&state["ip"]), number(&state["flags"]));
    cpu.queue = if state["queue"] == 4 { Queue::FULL } else { Queue::EMPTY };
    cpu
}

fn cells(state: &Value) -> Vec<(u32, u8)> {
    let mut cells: Vec<_> =
        list(&state["ram"]).iter().map(|cell| (number(&cell[0]), number(&cell[1]))).collect();
    cells.sort_unstable();
    cells
}

#[test]
#[ignore = "needs ../shared"]
fn the_8088_passes_its_vectors() {
    let mut bus = Megabyte::new(0, &[]);
    let mut passed = 0;
    for case in cases("i8088") {
        let name = format!("{} {}", case["name"], case["asm"]);
        cells(&case["initial"]).into_iter().for_each(|(address, byte)| bus.memory[address as usize] = byte);
        (bus.written, bus.ports) = Default::default();
        let (mut cpu, expected) = (load(&case["initial"]), load(&case["final"]));
        bus.finish_instruction(&mut cpu);

        let visible = |cpu: &I8088| (cpu.registers, cpu.segments, cpu.ip, cpu.flags);
        bus.written.sort_unstable();
        assert_eq!(visible(&cpu), visible(&expected), "{name}");
        assert_eq!(bus.written, cells(&case["final"]), "{name}");
        assert_eq!(
            (cpu.cycles, cpu.queue.length()),
            (number(&case["cycles"]), number(&case["final"]["queue"])),
            "{name}"
        );
        assert!(!bus.undocumented, "{name}");
        assert_eq!(bus.ports, transfers(&case["ports"]), "{name}");
        passed += 1;
    }
    assert_eq!(passed, 11_840);
}

#[test]
#[ignore = "needs ../shared and nasm"]
fn two_programs_take_the_clocks_that_the_microcode_does() {
    for (name, checksum, clocks) in [("attack", 0x7769, 1_124_801), ("crc16", 0x3bfd, 406_715)] {
        let source = format!("{}/../../../shared/bench/hand/{name}.8086.s", env!("CARGO_MANIFEST_DIR"));
        let binary = format!("{}/{name}.8086.bin", env!("CARGO_TARGET_TMPDIR"));
        assert!(Command::new("nasm").args([&source, "-o", &binary]).status().expect("nasm").success());
        let mut bus = Megabyte::new(0x1000, &std::fs::read(binary).unwrap());
        bus.memory[0xc000] = 1;
        let mut cpu = at(0x1000);
        while cpu.ip != 0 {
            bus.finish_instruction(&mut cpu);
        }
        assert_eq!(cpu.registers[I8088::AX], checksum, "{name}");
        // The known counts may begin with the queue in another state.
        assert!(cpu.cycles.abs_diff(clocks) <= 2, "{name} takes {} clocks", cpu.cycles);
    }
}

const ORIGIN: u16 = 0x500;
const HANDLER: u16 = 0x600;
const STACK_TOP: u16 = 0xfff0;

fn at(ip: u16) -> I8088 {
    let mut cpu = I8088::default();
    (cpu.ip, cpu.registers[I8088::SP]) = (ip, STACK_TOP);
    cpu
}

/// With one vector that leads to an `iret`.
fn with_handler(vector: usize, program: &[u8]) -> (I8088, Megabyte) {
    let mut bus = Megabyte::new(ORIGIN.into(), program);
    bus.memory[4 * vector..][..2].copy_from_slice(&HANDLER.to_le_bytes());
    bus.memory[usize::from(HANDLER)] = 0xcf;
    (at(ORIGIN), bus)
}

/// Runs into the handler, and gives the offset in the program that it will return to.
fn interrupted_at(cpu: &mut I8088, bus: &mut Megabyte) -> u16 {
    for _ in 0..20 {
        bus.step(cpu);
        if cpu.ip == HANDLER {
            return bus.word(cpu.registers[I8088::SP]) - ORIGIN;
        }
    }
    panic!("no interrupt was taken");
}

#[test]
fn an_interrupt_waits_for_one_instruction_after_sti_and_after_a_load_of_ss() {
    // nop / sti / mov ss,ax / nop
    let (mut cpu, mut bus) = with_handler(8, &[0x90, 0xfb, 0x8e, 0xd0, 0x90]);
    cpu.irq = Some(8);
    assert_eq!(interrupted_at(&mut cpu, &mut bus), 5);
    assert_eq!((cpu.irq, cpu.flags), (None, 0xf002));
    bus.step(&mut cpu);
    assert_eq!((cpu.ip, cpu.flags, cpu.registers[I8088::SP]), (ORIGIN + 5, 0xf202, STACK_TOP));
}

#[test]
fn hlt_lasts_until_an_interrupt_and_nmi_needs_no_sti() {
    let (mut cpu, mut bus) = with_handler(2, &[0xf4]);
    (cpu.irq, bus.deadline) = (Some(8), 1000);
    cpu.run(&mut bus);
    assert_eq!((cpu.ip, cpu.cycles), (ORIGIN + 1, 1000));
    cpu.nmi = true;
    assert_eq!(interrupted_at(&mut cpu, &mut bus), 1);
}

#[test]
fn an_interrupted_string_instruction_goes_on_with_its_last_prefix() {
    // sti / mov cx,9 / es rep stosb
    let (mut cpu, mut bus) = with_handler(8, &[0xfb, 0xb9, 9, 0, 0x26, 0xf3, 0xaa]);
    cpu.registers[I8088::DI] = 0x8000;
    (0..5).for_each(|_| bus.step(&mut cpu));
    assert_eq!((cpu.ip, cpu.registers[I8088::CX]), (ORIGIN + 4, 6));
    cpu.irq = Some(8);
    assert_eq!(interrupted_at(&mut cpu, &mut bus), 5);
    (0..2).for_each(|_| bus.finish_instruction(&mut cpu));
    assert_eq!((cpu.ip, cpu.registers[I8088::DI]), (ORIGIN + 7, 0x8009));
}

#[test]
fn the_trap_flag_stops_after_each_instruction_that_began_with_it() {
    // mov ax,0x100 / push ax / popf / nop / nop
    let (mut cpu, mut bus) = with_handler(1, &[0xb8, 0, 1, 0x50, 0x9d, 0x90, 0x90]);
    assert_eq!([(); 2].map(|()| interrupted_at(&mut cpu, &mut bus)), [6, 7]);
}

#[test]
fn a_store_does_not_reach_code_that_is_already_queued() {
    // mul dl, which lets the queue fill / mov al,0x43 (inc bx) / stosb / nop / ... / nop
    for (distance, increments) in [(0, 0), (5, 1)] {
        let mut bus =
            Megabyte::new(ORIGIN.into(), &[[0xf6, 0xe2, 0xb0, 0x43, 0xaa].as_slice(), &[0x90; 6]].concat());
        let mut cpu = at(ORIGIN);
        cpu.registers[I8088::DI] = ORIGIN + 5 + distance;
        (0..9).for_each(|_| bus.step(&mut cpu));
        assert_eq!(cpu.registers[I8088::BX], increments);
    }
}

#[test]
fn the_opcodes_of_later_chips_are_reported() {
    let mut bus = Megabyte::new(0, &[]);
    let mut is_reported = |code: [u8; 2]| {
        bus.memory[..2].copy_from_slice(&code);
        bus.undocumented = false;
        bus.step(&mut at(0));
        bus.undocumented
    };
    let reported: Vec<u8> = (0..=255).filter(|&opcode| is_reported([opcode, 0])).collect();
    let expected = [0x0f].into_iter().chain(0x60..=0x6f).chain([0x82, 0xc0, 0xc1, 0xc8, 0xc9, 0xd6, 0xf1]);
    assert_eq!(reported, expected.collect::<Vec<_>>());
    // mov cs,ax / mov ax,fs / lea ax,ax / the shift numbered 6 / jmp far ax
    for code in [[0x8e, 0xc8], [0x8c, 0xe0], [0x8d, 0xc0], [0xd1, 0xf0], [0xff, 0xe8]] {
        assert!(is_reported(code), "{code:x?}");
    }
}
