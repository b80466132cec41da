//! The CP/M, TRS-80 and C64 boards, each driven by a few lines of assembly.

use ply8_asm::Options;
use ply8_image::{File, Format, Memory, Segment};
use ply8_isa::Cpu;
use ply8_link::Layout;
use ply8_machine::{Disk, ImageFile, Machine, Setup, Stop};
use ply8_source::Sources;

/// `|` parts the lines of `source`, and `$` is the address of the instruction.
pub fn assemble(cpu: Cpu, origin: u16, source: &str) -> Memory {
    let mut sources = Sources::new();
    let text = format!(" org {origin}\n {}\n", source.replace('|', "\n "));
    let file = sources.add("test.asm", text.as_bytes()).unwrap();
    let assembly = ply8_asm::assemble(&mut sources, file, &Options::new(cpu), &mut |_, _| Err(String::new()));
    let linked = ply8_link::link(&[assembly.unwrap().object], &Layout::all_memory()).unwrap();
    Memory::new(linked.segments.into_iter().map(|it| Segment { address: it.address, bytes: it.bytes }), None)
        .unwrap()
}

pub fn setup(format: Format, program: &Memory, seed: u64) -> Setup {
    let file =
        ImageFile { name: format!("x.{}", format.extension()), bytes: format.write("x", program).unwrap() };
    Setup { files: vec![file], seed, ..Setup::default() }
}

fn boot(board: &str, source: &str) -> Box<dyn Machine> {
    let (format, program) = match board {
        "cpm" => (Format::Com, assemble(Cpu::Z80, 0x100, &format!("{source}|jp 0"))),
        "trs80" => (Format::Cmd, assemble(Cpu::Z80, 0x5200, &format!("ld sp,8000h|{source}|jr $"))),
        _ => (Format::Prg, assemble(Cpu::Mos6502, 0x80d, &format!("sei|{source}|jmp *"))),
    };
    ply8_machine::boot(board, &setup(format, &program, 1)).unwrap()
}

#[test]
fn what_a_real_machine_would_let_pass_is_a_fault() {
    for (board, source, cause) in [
        ("cpm", "ld (6),a", "write to ROM at $0006"),
        ("cpm", "ld a,(0AC06h)", "unmapped address $AC06"),
        ("cpm", "ld c,99|call 5", "BDOS call 99 is not served"),
        ("cpm", "ld c,9|ld de,0F000h|call 5", "outside the program, by the instruction at $0105"),
        ("cpm", "ld c,21|ld de,$+9|call 5|jp 0|db 0,\"A       B  \"|ds 24,0", "not open"),
        ("trs80", "call 33h", "jump to $0033"),
        ("trs80", "ld (8000h),a", "unmapped address $8000"),
        ("trs80", "ld a,'a'|ld (3C00h),a", "character $61"),
        ("trs80", "halt", "HALT"),
        ("trs80", "ld a,(37ECh)", "unmapped address $37EC"),
        ("c64", "lda $A000", "$A000, which needs Commodore's BASIC"),
        ("c64", "jsr $FFD2", "jump to $FFD2"),
        ("c64", "sta $D030", "C128"),
        ("c64", "lda $DC08", "clock"),
        ("c64", "lda #3|sta $DD02", "ATN"),
        ("c64", "lda #$0B|sta $DD10", "ATN"),
        ("c64", "lda #$17|sta 1", "cassette motor"),
        ("trs80", "ld a,2Ch|out (0ECh),a", "wide characters"),
    ] {
        let fault = boot(board, source).run_seconds(0.1).expect_err(source).to_string();
        assert!(fault.contains(cause), "{source}: {fault}");
    }
}

#[test]
fn a_program_too_large_for_the_machine_is_not_loaded() {
    for (board, format, address, length) in [
        ("cpm", Format::Com, 0x100, 0xaa01),
        ("trs80", Format::Cas, 0x5200, 0x2e01),
        ("trs80", Format::Cmd, 0x51ff, 1),
    ] {
        let boots = |address, length| {
            ply8_machine::boot(board, &setup(format, &Memory::at(address, vec![0; length]).unwrap(), 1))
                .is_ok()
        };
        assert!(!boots(address, length));
        assert!(if length == 1 { boots(address + 1, 1) } else { boots(address, length - 1) });
    }
}

#[test]
fn the_bdos_waits_for_a_line_and_keeps_no_register() {
    let echo = "ld ix,1|ld a,9|ld (2000h),a|ld c,10|ld de,2000h|call 5|ld (3000h),ix";
    let mut machine = boot("cpm", &format!("{echo}|ld a,'$'|ld (2004h),a|ld c,9|ld de,2002h|call 5"));
    machine.panel_mut().type_text("hi").unwrap();
    assert_eq!(machine.run_seconds(1.0), Ok(Stop::Elapsed));
    machine.panel_mut().type_text("\n").unwrap();
    assert_eq!(machine.run_seconds(1.0), Ok(Stop::Exit));
    assert_eq!(machine.panel().printed(), b"hi\rhi");
    assert_ne!([0x3000, 0x3001].map(|address| machine.processor().peek(address)), [1, 0]);
}

#[test]
fn the_trs80_disk_loads_every_byte_through_the_controller() {
    let mut bytes: Vec<u8> = (0..0x3c80u32).map(|i| (i % 251) as u8).collect();
    bytes[..2].copy_from_slice(&[0x18, 0xfe]);
    let program = Memory::at(0x4380, bytes).unwrap();
    let mut machine = ply8_machine::boot("trs80", &setup(Format::Jv1, &program, 1)).unwrap();
    machine.run_seconds(5.0).unwrap();
    assert_eq!(machine.processor().pc(), 0x4380);
    assert!(program.bytes().all(|(address, byte)| machine.processor().peek(address) == byte));
}

#[test]
fn the_disk_controller_punishes_a_careless_loader() {
    let status_after = |source: &str| {
        let loader =
            assemble(Cpu::Z80, 0x4200, &format!("ld hl,37ECh|ld b,40|djnz $|{source}|ld (5000h),a|jr $"));
        let mut bytes = loader.flatten(0);
        bytes.resize(89_600, 0);
        let setup = Setup { files: vec![ImageFile { name: "x.jv1".into(), bytes }], ..Setup::default() };
        let mut machine = ply8_machine::boot("trs80", &setup).unwrap();
        machine.run_seconds(4.0).map(|_| machine.processor().peek(0x5000))
    };
    let read_nothing = "ld (hl),88h|ld b,40|djnz $|bit 0,(hl)|jr nz,$-2|ld a,(hl)";
    let dawdle = "ld de,0|ld c,3|dec de|ld a,d|or e|jr nz,$-3|dec c|jr nz,$-6";
    assert_eq!(status_after(read_nothing).unwrap() & 0x94, 0x04, "lost data");
    assert_eq!(status_after(&format!("{dawdle}|ld a,(hl)")).unwrap(), 0x80, "motor off");
    assert!(status_after("ld (hl),88h|ld a,(hl)").unwrap_err().to_string().contains("too soon"));
}

#[test]
fn a_key_bounces_and_then_settles() {
    // Counts the changes of row 0 in 4000h, and leaves the row in 4001h.
    let count = "ld hl,0|ld (4000h),hl|ld a,(3801h)|cp h|jr z,$-4|ld h,a|inc l|jr $-13";
    let mut machine = boot("trs80", count);
    machine.panel_mut().set_key("E", true).unwrap();
    machine.run_seconds(0.02).unwrap();
    assert!(machine.processor().peek(0x4000) > 3);
    assert_eq!(machine.processor().peek(0x4001), 0x20);
}

#[test]
fn the_trs80_shows_characters_and_blocks() {
    let mut machine = boot("trs80", "ld hl,0A141h|ld (3C40h),hl");
    machine.run_seconds(0.01).unwrap();
    assert!(machine.panel().screen_text().unwrap()[1].starts_with("A\u{1fb1f}"));
    let picture = machine.panel().picture().unwrap();
    let is_lit =
        |block: usize| picture.pixels[(12 + block / 2 * 4) * picture.width + 6 + block % 2 * 3][0] > 0x80;
    assert_eq!(std::array::from_fn(is_lit), [true, false, false, false, false, true]);
}

#[test]
fn bad_lines_take_their_share_of_the_c64s_cycles() {
    let loops_in_ten_frames = |control: &str| {
        let mut machine =
            boot("c64", &format!("lda #{control}|sta $D011|lda #0|sta 2|sta 3|inc 2|bne *-2|inc 3|jmp *-6"));
        machine.run_cycles(10 * 312 * 63).unwrap();
        f64::from(u16::from_le_bytes([2, 3].map(|address| machine.processor().peek(address))))
    };
    let lost = 1.0 - loops_in_ten_frames("$1B") / loops_in_ten_frames("$0B");
    assert!((lost - 25.0 * 43.0 / (312.0 * 63.0)).abs() < 0.0005, "{lost}");
}

#[test]
fn a_cia_timer_underflows_once_a_period() {
    let start = "lda #$E7|sta $DD04|lda #3|sta $DD05|lda #$11|sta $DD0E|lda #0|sta 2";
    let mut machine = boot("c64", &format!("{start}|lda $DD0D|beq *-3|inc 2|jmp *-7"));
    machine.run_cycles(100_500).unwrap();
    assert_eq!(machine.processor().peek(2), 100);
}

#[test]
fn the_c64s_port_switches_a_cartridge_out_and_in() {
    // Copied to $1000: puts 7 under the cartridge, and reads both.
    let switch =
        "lda #$35|sta 1|lda #$2F|sta 0|lda #7|sta $A000|lda $A000|sta 2|lda #$37|sta 1|lda $A000|sta 3|bne *";
    let start = "dw $8009,0|db $C3,$C2,$CD,$38,$30|ldx #63|lda $9000,x|sta $1000,x|dex|bpl *-7|jmp $1000";
    let program = assemble(Cpu::Mos6502, 0x8000, &format!("{start}|org $9000|{switch}|org $A000|db 9"));
    let mut machine = ply8_machine::boot("c64", &setup(Format::Crt, &program, 1)).unwrap();
    machine.run_seconds(0.01).unwrap();
    assert_eq!([2, 3].map(|address| machine.processor().peek(address)), [7, 9]);
}

#[test]
fn the_c64_shows_text_from_its_character_rom_and_sounds_a_note() {
    let text =
        "lda #3|sta $DD00|lda #$14|sta $D018|lda #$1B|sta $D011|lda #0|sta $D021|lda #1|sta $D800|sta $0400";
    let note = "lda #15|sta $D418|lda #$1D|sta $D401|lda #$45|sta $D400|lda #$11|sta $D404";
    let mut machine = boot("c64", &format!("{text}|{note}"));
    machine.run_seconds(0.01).unwrap();
    assert!(machine.panel().screen_text().unwrap()[0].starts_with('A'));
    assert_eq!(
        machine.panel_mut().take_tones().iter().map(|tone| tone.hertz.round()).collect::<Vec<_>>(),
        [440.0]
    );
}

#[test]
fn the_c64s_second_character_set_has_capitals() {
    let mode = "lda #$16|sta $D018|lda #$1B|sta $D011|lda #0|sta $D021|lda #1|sta $D800|sta $D801";
    let mut machine = boot("c64", &format!("{mode}|lda #65|sta $0400|lda #90|sta $0401"));
    machine.run_seconds(0.01).unwrap();
    assert!(machine.panel().screen_text().unwrap()[0].starts_with("AZ"));
}

#[test]
fn the_bdos_ends_a_program_that_deletes_from_a_changed_disk_or_a_read_only_file() {
    let reset = "ld c,13|call 5";
    for (before, read_only, error) in [
        ("nop", "", "R/O"),
        (reset, "A.B", "File R/O"),
        (reset, "", ""),
        ("ld c,37|ld de,1|call 5", "", ""),
        ("ld c,37|ld de,2|call 5", "", "R/O"),
    ] {
        let delete = "ld c,19|ld de,$+16|call 5|ld c,2|ld e,'!'|call 5|jp 0|db 0,\"A       B  \"|ds 24,0";
        let mut machine = boot("cpm", &format!("{before}|{delete}"));
        let files = vec![File { name: "A.B".into(), bytes: Vec::new() }];
        machine
            .panel_mut()
            .insert_disk(Disk { read_only: vec![read_only.into()], ..Disk::with(files) })
            .unwrap();
        machine.panel_mut().type_text(" ").unwrap();
        assert_eq!(machine.run_seconds(1.0), Ok(Stop::Exit));
        let expected = if error.is_empty() { "!".to_owned() } else { format!("\r\nBdos Err On A: {error}") };
        assert_eq!(machine.panel().printed(), expected.as_bytes());
        assert_eq!(machine.panel().disk().unwrap().files.is_empty(), error.is_empty());
    }
}

#[test]
fn a_cpm_stack_must_leave_room_for_interrupts() {
    let program = assemble(Cpu::Z80, 0x100, "ld sp,2000h|ld b,20|push hl|djnz $-1|jp 0");
    let run = |bytes: u32| {
        let stack = Some(0x2000 - bytes..0x2000);
        let setup = Setup { stack, is_worst_case: true, ..setup(Format::Com, &program, 1) };
        let mut machine = ply8_machine::boot("cpm", &setup).map_err(|error| error.to_string())?;
        machine.run_seconds(0.1).map_err(|fault| fault.to_string())
    };
    assert_eq!(run(72), Ok(Stop::Exit));
    for bytes in [8, 40, 71] {
        assert!(run(bytes).unwrap_err().contains("stack_reserve"));
    }
}
