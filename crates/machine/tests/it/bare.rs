//! The bare CPUs, and through them the rules that every board shares.

use ply8_isa::Cpu;
use ply8_machine::{Bare, CallError, Channel, FaultKind, ImageFile, Place, Setup, Stop, Wiring};

/// On a copy of the bundled bare target.
fn setup_for(cpu: Cpu, bytes: &[u8]) -> Setup {
    let (origin, rom, ram) = if cpu == Cpu::Mos6502 {
        (0x6000, 0x6000..0x1_0000, 0..0x5F00)
    } else {
        (0, 0..0xA000, 0xA000..0x1_0000)
    };
    let wiring = Wiring {
        cpu,
        clock: 1_000_000,
        rom: vec![rom],
        ram: vec![ram],
        serial: None,
        images: Vec::new(),
        origin,
    };
    let files = vec![ImageFile { name: "test.bin".into(), bytes: bytes.to_vec() }];
    Setup { files, wiring: Some(wiring), ..Setup::default() }
}

fn setup(bytes: &[u8]) -> Setup {
    setup_for(Cpu::Z80, bytes)
}

/// Start-up code with its stack below $B000, and then `main` at $0012.
fn z80(main: &[u8]) -> Setup {
    let start = [
        0x31, 0x00, 0xB0, 0xDB, 0x12, 0x6F, 0xD3, 0x13, 0xCD, 0x12, 0x00, 0x7D, 0xD3, 0x14, 0x7C, 0xD3, 0x15,
        0x00,
    ];
    setup(&[&start, main].concat())
}

fn call(setup: &Setup) -> Result<(u16, u64), CallError> {
    Bare::boot(setup).unwrap().call_main(7, 10_000).map(|call| (call.result, call.cycles))
}

fn fault(setup: &Setup) -> (FaultKind, u16) {
    match call(setup) {
        Err(CallError::Fault(fault)) => (fault.kind, fault.pc),
        other => panic!("expected a fault, not {other:?}"),
    }
}

#[test]
fn only_main_is_timed_on_each_cpu() {
    // ld h,1 / ret
    assert_eq!(call(&z80(&[0x26, 1, 0xC9])), Ok((0x107, 7 + 10)));

    let start = [0x26, 0x12, 0x50, 0x27, 0x13, 0x28, 0x00, 0x0E, 0x40, 0x27, 0x14, 0x41, 0x27, 0x15];
    // lis 1 / lr 1,a / pop
    assert_eq!(
        call(&setup_for(Cpu::F8, &[&start[..], &[0x71, 0x51, 0x1C]].concat())),
        Ok((0x107, 4 + 4 + 8))
    );

    let mut rom =
        vec![0xAD, 0x02, 0x5F, 0x8D, 0x03, 0x5F, 0x20, 0x0F, 0x60, 0x8D, 0x04, 0x5F, 0x8E, 0x05, 0x5F];
    // ldx #1 / rts
    rom.extend([0xA2, 1, 0x60]);
    rom.resize(0x9FFC, 0);
    rom.extend([0x00, 0x60]);
    assert_eq!(call(&setup_for(Cpu::Mos6502, &rom)), Ok((0x107, 2 + 6)));
}

#[test]
fn each_kind_of_misbehaviour_is_a_fault_at_its_instruction() {
    for (main, kind) in [
        (&[0x32, 0x01, 0x00][..], FaultKind::RomWrite(1)),
        (&[0x3A, 0x00, 0x90], FaultKind::UnmappedRead(0x9000)),
        (&[0x32, 0x00, 0x90], FaultKind::UnmappedWrite(0x9000)),
        (&[0xC3, 0x00, 0x90], FaultKind::WildJump(0x9000)),
        (&[0xDB, 0x77], FaultKind::UnmappedInput(0x77)),
        (&[0xD3, 0x77], FaultKind::UnmappedOutput(0x77)),
        (&[0xDD, 0x24], FaultKind::UndefinedOpcode(0xDD)),
        (&[0x76], FaultKind::Halt),
    ] {
        assert_eq!(fault(&z80(main)), (kind, 0x12));
    }
}

#[test]
fn the_stack_may_fill_its_proved_range_but_not_pass_it() {
    // push hl / pop hl / ret
    let with_stack = |bottom| Setup { stack: Some(bottom..0xB000), ..z80(&[0xE5, 0xE1, 0xC9]) };
    assert!(call(&with_stack(0xAFFC)).is_ok());
    let overflow = FaultKind::StackOverflow { address: 0xAFFC, first: 0xAFFD, last: 0xAFFF };
    assert_eq!(fault(&with_stack(0xAFFD)), (overflow, 0x12));
}

#[test]
fn an_endless_loop_meets_the_limit() {
    assert_eq!(call(&z80(&[0x18, 0xFE])), Err(CallError::OutOfCycles { limit: 10_000, pc: 0x12 }));
}

#[test]
fn the_seed_alone_decides_what_ram_holds() {
    // ld hl,($C000) / ret
    let word = |seed| call(&Setup { seed, ..z80(&[0x2A, 0x00, 0xC0, 0xC9]) });
    assert_eq!(word(1), word(1));
    assert_ne!(word(1), word(2));
}

#[test]
fn the_console_echoes_and_the_program_exits() {
    // in a,($10) / out ($10),a / ret
    let mut machine = ply8_machine::boot("bare", &z80(&[0xDB, 0x10, 0xD3, 0x10, 0xC9])).unwrap();
    machine.panel_mut().type_text("x").unwrap();
    assert_eq!(machine.run_seconds(1.0), Ok(Stop::Exit));
    assert_eq!(machine.panel().printed(), b"x");
}

#[test]
fn the_channel_pauses_on_output_and_counts_signals() {
    // Sends each signal's answer, then a received byte.
    let program = [0xDB, 0x19, 0xD3, 0x18, 0xDB, 0x19, 0xD3, 0x18, 0xDB, 0x18, 0xD3, 0x18, 0xDB, 0x18];
    let mut channel = Channel::new(Place::Port(0x18));
    channel.stop_at = 2;
    channel.to_program.push_back(42);
    let mut machine =
        ply8_machine::boot("bare", &Setup { channel: Some(channel), ..setup(&program) }).unwrap();
    let stops = [(); 4].map(|()| machine.run_seconds(1.0).unwrap());
    assert_eq!(stops, [Stop::ChannelOutput, Stop::ChannelOutput, Stop::ChannelOutput, Stop::ChannelEmpty]);
    let channel = machine.processor_mut().channel().unwrap();
    assert_eq!((channel.signals, &channel.from_program[..]), (2, &[0, 1, 42][..]));
}

#[test]
fn a_breakpoint_stops_each_round_of_a_loop() {
    let mut machine = ply8_machine::boot("bare", &setup(&[0x00, 0x18, 0xFD])).unwrap();
    machine.processor_mut().set_breakpoint(1, true);
    for cycles in [4, 20, 36] {
        assert_eq!(
            (machine.run_seconds(1.0), machine.processor().cycles()),
            (Ok(Stop::Breakpoint(1)), cycles)
        );
    }
}

#[test]
fn the_clock_and_the_memory_are_the_targets() {
    // ld ($A000),a / jr to itself
    let mut setup = setup(&[0x32, 0x00, 0xA0, 0x18, 0xFE]);
    let mut machine = ply8_machine::boot("bare", &setup).unwrap();
    machine.run_seconds(0.5).unwrap();
    assert_eq!(machine.processor().cycles() / 100, 5000);

    setup.wiring.as_mut().unwrap().ram[0].start = 0xC000;
    let fault = ply8_machine::boot("bare", &setup).unwrap().step().unwrap_err();
    assert_eq!(fault.kind, FaultKind::UnmappedWrite(0xA000));
}

#[test]
fn an_8086_program_stays_in_its_segment() {
    // mov sp,$B000 / in al,$12 / out $13,al / call main / out $14,al / mov al,ah / out $15,al
    let start = [0xBC, 0x00, 0xB0, 0xE4, 0x12, 0xE6, 0x13, 0xE8, 6, 0, 0xE6, 0x14, 0x88, 0xE0, 0xE6, 0x15];
    let with = |main: &[u8]| setup_for(Cpu::I8086, &[&start, main].concat());
    // mov ah,1 / ret
    assert_eq!(call(&with(&[0xB4, 1, 0xC3])).unwrap().0, 0x107);
    // mov [1],al
    assert_eq!(fault(&with(&[0xA2, 1, 0])), (FaultKind::RomWrite(1), 0x10));
    // mov ax,$1000 / mov ds,ax / mov al,[2]
    assert_eq!(
        fault(&with(&[0xB8, 0, 0x10, 0x8E, 0xD8, 0xA0, 2, 0])),
        (FaultKind::UnmappedFar(0x1_0002), 0x15)
    );
}
