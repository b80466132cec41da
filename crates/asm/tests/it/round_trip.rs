//! What the disassembler prints assembles to the same bytes.

use ply8_asm::{Options, disassemble};
use ply8_isa::Cpu;
use ply8_link::{Layout, Object, Placement, Section, SectionKind, link};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{assemble, binary};

fn round_trip(cpu: Cpu, origin: u16, bytes: &[u8]) -> Vec<u8> {
    binary(cpu, None, &source_of(cpu, origin, bytes))
}

fn source_of(cpu: Cpu, origin: u16, bytes: &[u8]) -> String {
    let mut object = Object::new(cpu, "bytes");
    object.add_section(Section::new("all", SectionKind::Code, bytes.to_vec(), Placement::Fixed(origin)));
    disassemble(&link(&[object], &Layout::all_memory()).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    /// Prefixes and zeros are made common, and so are the two ends of memory, where branches wrap.
    #[test]
    fn any_bytes_come_back(
        bytes in prop::collection::vec(prop_oneof![3 => any::<u8>(), 1 => prop::sample::select(&[0, 0xcb, 0xdd, 0xed, 0xfd, 0xff])], 0..300),
        origin in prop_oneof![Just(0), Just(u16::MAX), 0..0x1000u16, any::<u16>()],
    ) {
        let origin = usize::from(origin).min(0x1_0000 - bytes.len()) as u16;
        for cpu in Cpu::ALL {
            prop_assert_eq!(&round_trip(cpu, origin, &bytes), &bytes, "{}", cpu);
        }
    }
}

/// With a short `lda`, the label would lie at $FF, and that would be a consistent program too.
#[test]
fn a_label_at_the_edge_of_the_zero_page_stays_there() {
    let bytes = [0xad, 0x00, 0x01, 0x4c, 0x00, 0x01];
    assert_eq!(round_trip(Cpu::Mos6502, 0xfd, &bytes), bytes);
}

#[test]
fn all_of_memory_comes_back() {
    let mut random = fastrand::Rng::with_seed(8);
    for cpu in Cpu::ALL {
        let bytes: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(0x1_0000).collect();
        assert!(round_trip(cpu, 0, &bytes) == bytes, "{cpu}");
    }
}

#[test]
fn symbols_become_labels_that_assemble() {
    let source = "
        org $8000
start:  ld hl,hello
.loop:  ld (count),a
inc:    ld a,0
patch = $-1
        jr .loop
        jp next
        nop
next:   ret
        section texts,data
hello:  db 'Hi',0
        section counters,ram
count:  ds 1";
    let object = assemble(source, &Options::new(Cpu::Z80)).unwrap().object;
    let (rom, ram) = (0x8000..0x9000, 0xc000..0xd000);
    let linked = link(&[object], &Layout { rom: vec![rom], ram: vec![ram] }).unwrap();
    let text = disassemble(
        &Object::from_elf("program", &linked.to_elf())
            .map(|read| link(&[read], &Layout::all_memory()))
            .unwrap()
            .unwrap(),
    );
    assert_eq!(
        text,
        "\
count = $C000
        org $8000
start:
        ld hl,hello             ; 8000  21 0F 80
start_loop:
        ld (count),a            ; 8003  32 00 C0
inc_:
        ld a,$00                ; 8006  3E 00
        jr start_loop           ; 8008  18 F9
        jp next                 ; 800A  C3 0E 80
        nop                     ; 800D  00
next:
        ret                     ; 800E  C9
hello:
        db $48,$69,$00          ; 800F  Hi.
"
    );
    assert_eq!(binary(Cpu::Z80, None, &text), linked.segments[0].bytes);
}

#[test]
fn an_undefined_instruction_is_one_item_of_its_length() {
    let cases: [(Cpu, &[u8], &str); 4] = [
        (Cpu::Z80, &[0xed, 0x6b, 0x34, 0x12, 0xc9], "db $ED,$6B,$34,$12"),
        (Cpu::Z80, &[0xed, 0x3e, 0xc9], "db $ED,$3E"),
        (Cpu::Z80, &[0xdd, 0xcb, 0x01, 0x40, 0xc9], "db $DD,$CB,$01,$40"),
        (Cpu::Mos6502, &[0xfc, 0xa9, 0xa9, 0x60], ".byte $FC,$A9,$A9"),
    ];
    for (cpu, bytes, item) in cases {
        let text = source_of(cpu, 0, bytes);
        let statements: Vec<_> =
            text.lines().skip(1).map(|line| line.split(';').next().unwrap().trim()).collect();
        assert_eq!(statements, [item, if cpu == Cpu::Z80 { "ret" } else { "rts" }]);
    }
}
