//! The C64's interrupts and sprites, and what the C128 adds, each driven by a few lines of assembly.

use ply8_image::Format;
use ply8_isa::Cpu;
use ply8_machine::{Machine, Stop};

use crate::home::{assemble, setup};

const FRAME: u64 = 312 * 63;

/// `source` goes on into a loop. What follows an `org` of its own does not.
fn boot(board: &str, source: &str) -> Box<dyn Machine> {
    let (format, origin) = if board == "c64" { (Format::Prg, 0x80d) } else { (Format::C128Prg, 0x1c0d) };
    let (main, rest) = source.split_at(source.find("|org").unwrap_or(source.len()));
    let program = assemble(Cpu::Mos6502, origin, &format!("{main}|jmp *{rest}"));
    ply8_machine::boot(board, &setup(format, &program, 1)).unwrap()
}

/// Stores pairs that are written `ADDRESS=VALUE`, in hexadecimal.
fn pokes(pairs: &str) -> String {
    let poke = |(address, value)| format!("lda #${value}|sta ${address}");
    pairs.split(' ').filter_map(|pair| pair.split_once('=')).map(poke).collect::<Vec<_>>().join("|")
}

#[test]
fn a_raster_interrupt_comes_once_a_frame_at_its_line() {
    let start = pokes("DC0D=7F 2=0 1=35 FFFE=0 FFFF=10 D012=2C D011=9B D019=1 D01A=1");
    let mut machine = boot("c64", &format!("sei|{start}|cli|org $1000|inc 2|lda $D012|sta 3|asl $D019|rti"));
    machine.run_cycles(10 * FRAME).unwrap();
    assert_eq!([2, 3].map(|address| machine.processor().peek(address)), [10, 0x2c]);
}

#[test]
fn the_kernals_timer_reaches_a_programs_hook_and_a_program_returns_to_basic() {
    let hook = pokes("2=0 314=0 315=10");
    let wait = "ldx #7|lda 2|cmp #60|bne *-4|stx 3|rts";
    let mut machine = boot("c64", &format!("{hook}|{wait}|org $1000|inc 2|ldx #0|jmp $EA31"));
    assert_eq!(machine.run_seconds(2.0), Ok(Stop::Exit));
    assert!((machine.seconds() - 1.0).abs() < 0.001);
    assert_eq!(machine.processor().peek(3), 7);
}

#[test]
fn chained_timers_raise_one_nmi_until_it_is_acknowledged() {
    for (acknowledge, count) in [("lda $DD0D", 10), ("nop", 1)] {
        let start = pokes("2=0 318=0 319=10 DD04=63 DD05=0 DD06=9 DD07=0 DD0D=82 DD0F=41 DD0E=1");
        let mut machine = boot("c64", &format!("sei|{start}|org $1000|inc 2|{acknowledge}|rti"));
        machine.run_cycles(10_500).unwrap();
        assert_eq!(machine.processor().peek(2), count);
    }
}

#[test]
fn sprites_collide_with_each_other_and_with_text() {
    let solid = "ldx #62|lda #$FF|sta $340,x|dex|bpl *-4";
    // The first is over a letter, and the other two overlap.
    let start = pokes("400=1 7F8=D 7F9=D 7FA=D D000=18 D001=32 D002=64 D003=64 D004=7B D005=78 D015=7");
    let wait = "bit $D011|bpl *-3|lda $D01E|sta 2|lda $D01F|sta 3|lda $D01E|sta 4";
    let mut machine = boot("c64", &format!("sei|{solid}|{start}|{wait}"));
    machine.run_cycles(FRAME).unwrap();
    assert_eq!([2, 3, 4].map(|address| machine.processor().peek(address)), [0b110, 0b001, 0]);
}

#[test]
fn the_c128_has_the_cycles_that_vice_gives_it_at_each_speed() {
    for (settings, expected) in
        [("D011=1B", 931_000.0), ("D011=B", 985_000.0), ("D011=B D030=1", 1_892_000.0)]
    {
        // 2,055 cycles for each count.
        let count = "inc 2|bne *-2|inc 3|bne *-6|inc 4|jmp *-10";
        let mut machine = boot("c128", &format!("{}|{count}", pokes(&format!("2=0 3=0 4=0 {settings}"))));
        machine.run_seconds(1.0).unwrap();
        let cycles = 2055.0 * f64::from(u16::from_le_bytes([3, 4].map(|it| machine.processor().peek(it))));
        assert!((cycles / expected - 1.0).abs() < 0.004, "{settings}: {cycles}");
    }
}

#[test]
fn the_c128s_banks_are_apart_but_for_their_common_ram() {
    let fill = pokes("FF00=3E D506=7 D502=7E 3FFF=1 4000=2 FF02=0 3FFF=3 4000=4");
    let mut machine = boot("c128", &format!("{fill}|lda $4000|sta 2|{}", pokes("FF00=3E")));
    machine.run_seconds(0.01).unwrap();
    assert_eq!([2, 0x3fff, 0x4000].map(|address| machine.processor().peek(address)), [4, 3, 2]);
}

#[test]
fn the_vdc_shows_text_and_fills_and_wants_to_be_waited_for() {
    let set = |pair: &str| {
        let (register, value) = pair.split_once('=').unwrap();
        format!("lda #{register}|sta $D600|bit $D600|bpl *-3|lda #{value}|sta $D601")
    };
    let mut machine = boot("c128", &["18=0", "19=80", "31=8", "31=9", "30=2"].map(set).join("|"));
    machine.run_seconds(0.01).unwrap();
    assert_eq!(machine.panel().screen_text().unwrap()[1].trim_end(), "HIII");

    let fault = boot("c128", &format!("{}|sta $D601", set("31=8"))).run_seconds(0.01).unwrap_err();
    assert!(fault.to_string().contains("before it is ready"), "{fault}");
}

#[test]
fn two_megahertz_are_a_fault_only_on_the_screen_that_they_ruin() {
    for has_forty_columns in [false, true] {
        let mut machine = boot("c128", &pokes("D030=1"));
        machine.panel_mut().set_key("40 COLUMNS", has_forty_columns).unwrap();
        assert_eq!(machine.run_seconds(0.1).is_err(), has_forty_columns);
    }
}
