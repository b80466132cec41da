//! What the vectors leave out (interrupts, and which opcodes are documented), and a loop a CPU.

use ply8_emu::{Core, F8, Mos6502, Z80};

use crate::flat::Flat;

fn f8() -> F8 {
    F8::power_on(&mut fastrand::Rng::with_seed(1))
}

fn run_to(cpu: &mut impl Core, program: &[u8]) {
    let mut bus = Flat::new(program);
    while usize::from(cpu.pc()) < program.len() {
        bus.step(cpu);
    }
}

fn documented(cpu: &(impl Core + Clone), prefix: &[u8]) -> usize {
    let is_documented = |&opcode: &u8| {
        let mut bus = Flat::new(&[prefix, &[opcode]].concat());
        bus.step(&mut cpu.clone());
        !bus.undocumented
    };
    (0..=255).filter(is_documented).count()
}

#[test]
fn each_cpu_sums_ten_numbers_in_the_data_sheets_time() {
    let mut z80 = Z80::default();
    // xor a / ld b,10 / add a,b / djnz
    run_to(&mut z80, &[0xAF, 0x06, 10, 0x80, 0x10, 0xFD]);
    assert_eq!((z80.a, z80.cycles), (55, 4 + 7 + 10 * 4 + 9 * 13 + 8));

    let mut mos6502 = Mos6502::default();
    // ldx #10 / stx $80 / adc $80 / dex / bne
    run_to(&mut mos6502, &[0xA2, 10, 0x86, 0x80, 0x65, 0x80, 0xCA, 0xD0, 0xF9]);
    assert_eq!((mos6502.a, mos6502.cycles), (55, 2 + 10 * (3 + 3 + 2) + 9 * 3 + 2));

    let mut f8 = f8();
    // lis 10 / lr 0,a / clr / as 0 / ds 0 / bnz
    run_to(&mut f8, &[0x7A, 0x50, 0x70, 0xC0, 0x30, 0x94, 0xFD]);
    assert_eq!((f8.a, f8.cycles), (55, 3 * 4 + 10 * (4 + 6) + 9 * 14 + 12));
}

#[test]
fn the_documented_opcodes_are_as_many_as_in_the_manuals() {
    assert_eq!(documented(&Mos6502::default(), &[]), 151);
    assert_eq!(documented(&f8(), &[]), 242);
    assert_eq!(documented(&Z80::default(), &[0xCB]), 248);
    assert_eq!(documented(&Z80::default(), &[0xED]), 58);
    assert_eq!(documented(&Z80::default(), &[0xDD]), 39);
    assert_eq!(documented(&Z80::default(), &[0xFD, 0xCB, 0]), 31);
}

#[test]
fn the_z80_takes_an_interrupt_one_instruction_after_ei_in_each_mode() {
    for (interrupt_mode, handler, cycles) in [(0, 0x10, 13), (1, 0x38, 13), (2, 0x1234, 19)] {
        let mut bus = Flat::new(&[0xFB, 0x00]);
        bus.memory[0x40D7..][..2].copy_from_slice(&[0x34, 0x12]);
        let mut cpu = Z80 { interrupt_mode, i: 0x40, sp: 0x8000, irq: Some(0xD7), ..Z80::default() };
        assert_eq!([(); 3].map(|()| bus.step(&mut cpu)), [4, 4, cycles]);
        assert_eq!((cpu.pc, cpu.iff1, bus.memory[0x7FFE]), (handler, false, 2));
    }
}

#[test]
fn an_nmi_wakes_a_halted_z80_and_retn_restores_the_mask() {
    let mut bus = Flat::new(&[0xFB, 0x76]);
    bus.memory[0x66..][..2].copy_from_slice(&[0xED, 0x45]);
    let mut cpu = Z80 { sp: 0x8000, ..Z80::default() };
    bus.deadline = 1000;
    cpu.run(&mut bus);
    assert_eq!((cpu.pc, cpu.cycles), (2, 1000));
    cpu.nmi = true;
    assert_eq!((bus.step(&mut cpu), cpu.pc, cpu.iff1), (11, 0x66, false));
    assert_eq!((bus.step(&mut cpu), cpu.pc, cpu.iff1), (14, 2, true));
}

#[test]
fn the_6502_polls_irq_before_cli_and_sei_take_effect() {
    // cli / sei: the interrupt comes after both, and the pushed status has the mask set.
    let mut bus = Flat::new(&[0x58, 0x78]);
    bus.memory[0xFFFF] = 0x90;
    let mut cpu = Mos6502 { s: 0xFF, p: 0x24, irq: true, ..Mos6502::default() };
    assert_eq!([(); 3].map(|()| bus.step(&mut cpu)), [2, 2, 7]);
    assert_eq!((cpu.pc, &bus.memory[0x1FD..0x200]), (0x9000, &[0x24, 2, 0][..]));
}

#[test]
fn the_6502_takes_a_masked_nmi_once() {
    let mut bus = Flat::new(&[]);
    bus.memory[0xFFFB] = 0x80;
    bus.memory[0x8000] = 0xEA;
    let mut cpu = Mos6502 { p: 0x24, nmi: true, ..Mos6502::default() };
    assert_eq!([(); 2].map(|()| bus.step(&mut cpu)), [7, 2]);
    assert_eq!(cpu.pc, 0x8001);
}

#[test]
fn the_f8_takes_an_interrupt_one_instruction_after_ei() {
    let mut bus = Flat::new(&[0x1B, 0x2B]);
    let mut cpu = F8 { interrupt: Some(0x20), ..f8() };
    assert_eq!([(); 2].map(|()| bus.step(&mut cpu)), [8, 4 + 24]);
    assert_eq!((cpu.pc0, cpu.pc1, cpu.interrupt), (0x20, 2, None));
}
