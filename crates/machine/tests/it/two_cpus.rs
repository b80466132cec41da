//! The Videopac and the Savant, probed by small programs on both of their CPUs.

use ply8_isa::Cpu;
use ply8_machine::{ImageFile, Machine, Setup};

use crate::home::assemble;

/// A chip at `origin` with `source` in it, whose lines are parted by `/`.
fn chip(name: &str, cpu: Cpu, origin: u16, size: usize, source: &str) -> ImageFile {
    let program = assemble(cpu, origin, &source.replace('/', "\n"));
    ImageFile { name: name.into(), bytes: program.window(origin, size, 0) }
}

fn boot(board: &str, files: Vec<ImageFile>) -> Box<dyn Machine> {
    ply8_machine::boot(board, &Setup { files, ..Setup::default() }).unwrap()
}

fn fault_of(mut machine: Box<dyn Machine>) -> String {
    machine.run_seconds(2.0).unwrap_err().kind.to_string()
}

/// `console` starts with the video chip selected, switched off, and its objects parked.
fn videopac(console: &str, module: &str) -> Box<dyn Machine> {
    let start = "jmp start / jmp seen /seen: mov r6,a / mov r1,#$A1 / movx a,@r1 / mov a,r6 / retr
video macro address, value / mov r0,#address / mov a,#value / movx @r0,a / endm
start: mov r7,#$FF / mov a,#$B7 / outl p1,a / video $A0,0 / video $A3,0 / mov r0,#$80 / mov a,#$F8
park: dec r0 / movx @r0,a / inc r0 / djnz r0,park";
    let console = chip("console.rom", Cpu::I8048, 0x400, 0x800, &format!("{start} / {console} / jmp $"));
    boot("videopac", vec![console, chip("module.rom", Cpu::Z80, 0, 0x2000, &format!("{module} / jr $"))])
}

/// A white 1 on lines 16 to 29.
const DIGIT: &str = "video $10,16 / video $11,20 / video $12,0 / video $13,$0E";

#[test]
fn the_videopac_stops_on_what_would_upset_a_real_one() {
    let cases = [
        ("video $A0,$20 / video $10,0".to_owned(), "a lost write to video register $10"),
        ("video $A0,$08 / video $E0,0".to_owned(), "a lost write to video register $E0"),
        (format!("{DIGIT} / video $14,28 / video $15,27 / video $A0,$20"), "overlap on line 28"),
        (format!("{DIGIT} /again: video $A0,$20 / video $A0,0 / jmp again"), "switched off in a character"),
        ("anl p1,#$FB / in a,p2".to_owned(), "a key scan from the cartridge"),
        ("call $2C3".to_owned(), "opcode $01"),
        ("mov a,#$AE / outl p1,a / mov r0,#$80 / movx a,@r0".to_owned(), "unmapped address $0080"),
    ];
    for (console, expected) in cases {
        let fault = fault_of(videopac(&console, "nop"));
        assert!(fault.starts_with("on the console's 8048") && fault.contains(expected), "{console}: {fault}");
    }
}

#[test]
fn a_register_written_between_two_lines_changes_only_those_below() {
    let split = "frame: video $A3,$08 / mov r0,#$A1 / movx a,@r0 /blank: jni top / jmp blank
top: video $A3,$20 / clr a / mov t,a / strt cnt /wait: mov a,t / xrl a,#100 / jnz wait / jmp frame";
    let mut machine = videopac(split, "nop");
    machine.run_seconds(0.1).unwrap();
    let picture = machine.panel().picture().unwrap();
    let [red, blue] = [[0xB6, 0, 0], [0, 0, 0xB6]];
    assert_eq!([0, 100, 101, 242].map(|line| picture.pixels[line * picture.width]), [red, red, blue, blue]);
}

#[test]
fn sprites_are_drawn_from_bit_0_and_in_front_of_characters() {
    let sprite = "video $00,16 / video $01,23 / video $02,$08 / video $80,$01";
    let mut machine = videopac(&format!("{DIGIT} / {sprite} / video $A0,$20"), "nop");
    machine.run_seconds(0.1).unwrap();
    let picture = machine.panel().picture().unwrap();
    let top_row = [27, 28, 29, 30].map(|x| picture.pixels[16 * picture.width + 2 * x]);
    assert_eq!(top_row, [[0; 3], [0xFF, 0x49, 0x49], [0xFF; 3], [0; 3]]);
    assert_eq!(machine.panel().screen_text().unwrap()[0].trim(), "1");
}

#[test]
fn the_bios_reports_each_press_once_and_the_latch_carries_it_to_the_module() {
    // It scans every 13 ms, and so meets each bounce of a key once at most.
    let console = "scan: mov r4,#0 /rest: mov r5,#8 / djnz r5,$ / djnz r4,rest / call $B0 / jb7 scan
 mov r2,a / mov a,#$AE / outl p1,a / inc r3 / mov a,r3 / rr a / rr a / orl a,r2
 mov r0,#$A0 / movx @r0,a / mov a,#$B7 / outl p1,a / jmp scan";
    let mut machine =
        videopac(&format!("sel rb1 / mov r3,#0 / {console}"), "copy: in a,(7) / ld ($F800),a / jr copy");
    for (keys, press_count_and_key) in [("W", 0x40 | 0x11), ("W", 0x80 | 0x11), ("\n", 0xC0 | 0x2F)] {
        machine.panel_mut().type_text(keys).unwrap();
        machine.run_seconds(0.2).unwrap();
        assert_eq!(machine.processor().peek(0xE000), press_count_and_key);
    }
}

#[test]
fn the_console_can_restart_the_module() {
    let module = "ld hl,$E000 / ld a,($E001) / ld (hl),a / inc a / ld ($E001),a";
    let count_after = |console: &str| {
        let mut machine = videopac(console, module);
        machine.run_seconds(0.1).unwrap();
        machine.processor().peek(0xE000)
    };
    assert_eq!(count_after("anl p1,#$FD / orl p1,#$02"), count_after("nop").wrapping_add(1));
}

fn savant(z80: &str, controller: &str) -> Box<dyn Machine> {
    let files = vec![
        chip("u13.rom", Cpu::Z80, 0, 0x2000, &format!("ld b,0 / djnz $ / {z80} / jr $")),
        chip("u14.rom", Cpu::Z80, 0x2000, 0x2000, "nop"),
        chip("u15.rom", Cpu::Z80, 0x4000, 0x2000, "nop"),
        chip("u29.rom", Cpu::F8, 0, 0x800, &format!("clr / outs 0 / outs 1 / {controller} /rest: br rest")),
    ];
    boot("savant", files)
}

/// Waits for the Z80, and then some 10,000 of the 3870's clocks; it answers with the request plus one.
const SLOW_ANSWER: &str =
    "idle: ins 6 / bm idle / clr / lr 0,a /slow: nop / nop / nop / nop / nop / ds 0 / bnz slow
 ins 0 / com / inc / com / outs 0 / lis 1 / outs 1";

#[test]
fn the_savants_z80_stands_still_until_the_3870_has_answered() {
    let controller = format!("nop /{SLOW_ANSWER} / clr / outs 0 / lis 3 / outs 1");
    let mut machine = savant("ld a,41 / in a,($C0) / ld ($C000),a", &controller);
    machine.run_cycles(4000).unwrap();
    assert!(machine.processor().cycles() > 3 * 10_000);
    machine.run_cycles(100).unwrap();
    assert_eq!(machine.processor().peek(0xC000), 42);
}

#[test]
fn the_savant_stops_on_a_broken_exchange() {
    assert!(fault_of(savant("in a,($C0)", "nop")).contains("kept waiting"));
    let careless = format!("nop /{SLOW_ANSWER} / lis 3 / outs 1");
    assert!(fault_of(savant("xor a / in a,($C0)", &careless)).contains("still on its data bus"));
}

#[test]
fn the_savants_battery_keeps_four_bits_of_each_cell() {
    let mut machine = savant("ld a,$A7 / ld ($D305),a", "nop");
    machine.run_seconds(0.01).unwrap();
    assert_eq!(machine.power_off().unwrap().unwrap()[5], 7);
}

#[test]
fn the_savants_lcd_fades_unless_it_is_refreshed() {
    // Column 50 and row 4: 34 writes, of which the third and the thirtieth have a 0.
    let write = |value: u8, count: usize| format!("li {value} / {}", "outs 4 / ".repeat(count));
    let row = [write(0x11, 2), write(0x01, 1), write(0x11, 26), write(0x10, 1), write(0x11, 4)].concat();
    let mut machine = savant("nop", &format!("{row} li $10 / outs 1 / clr / outs 1"));
    for e1 in ["P", "."] {
        machine.run_seconds(0.03).unwrap();
        assert_eq!(&machine.panel().screen_text().unwrap()[7][4..5], e1);
    }
}
