//! Where sections go, and what is said when they do not fit.

use fastrand::Rng;
use ply8_isa::Cpu;
use ply8_link::Placement::{Fixed, Floating, WithinPage, ZeroPage};
use ply8_link::{Layout, Object, Placement, Section, link};

use crate::programs::{add, errors, functions, layout};

const FREE: Placement = Placement::ANYWHERE;

fn addresses(parts: &[(usize, Placement)], layout: &Layout) -> (Vec<u16>, u32) {
    let linked = link(&[functions(parts)], layout).unwrap();
    (
        (0..parts.len()).map(|number| linked.address_of(&format!("f{number}")).unwrap()).collect(),
        linked.padding,
    )
}

#[test]
fn with_room_for_all_the_order_is_kept() {
    assert_eq!(
        addresses(&[(3, FREE), (9, FREE), (1, FREE)], &layout(0x100..0x200, 0..0)),
        (vec![0x100, 0x103, 0x10c], 0)
    );
}

#[test]
fn a_gap_gets_the_subset_that_fills_it() {
    // Taking the largest that fits each time would give 9 + 6, and waste a byte.
    let parts = [(1, Fixed(16)), (9, FREE), (6, FREE), (4, FREE), (3, FREE)];
    assert_eq!(addresses(&parts, &layout(0..23, 0..0)), (vec![16, 0, 17, 9, 13], 0));
}

#[test]
fn padding_counts_as_used_but_the_room_below_vectors_does_not() {
    let parts = [(10, FREE), (4, Floating { align: 256 }), (6, Fixed(0x1fa))];
    let linked = link(&[functions(&parts)], &layout(0xf0..0x200, 0..0)).unwrap();
    assert_eq!((linked.rom_used, linked.padding), (26, 6));
}

#[test]
fn random_programs_keep_every_rule() {
    let rom = [0x80..0x700, 0x1010..0x1800];
    let mut linked_count = 0;
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let part = |_| {
            let choices = [
                FREE,
                FREE,
                FREE,
                WithinPage,
                Floating { align: 1 << random.u8(..9) },
                ZeroPage,
                Fixed(random.u16(0x80..0x600)),
            ];
            let placement = choices[random.usize(..7)];
            (random.usize(1..if placement == ZeroPage { 20 } else { 250 }), placement)
        };
        let parts: Vec<_> = (0..seed % 30).map(part).collect();
        let Ok(linked) = link(&[functions(&parts)], &Layout { rom: rom.to_vec(), ram: Vec::new() }) else {
            continue;
        };
        linked_count += 1;
        assert!(
            linked.sections.windows(2).all(|pair| pair[0].range().end <= pair[1].range().start),
            "seed {seed}"
        );
        for (number, &(size, placement)) in parts.iter().enumerate() {
            let first = u32::from(linked.address_of(&format!("f{number}")).unwrap());
            let last = first + size as u32 - 1;
            let obeys = match placement {
                Fixed(address) => first == address.into(),
                Floating { align } => first % u32::from(align) == 0,
                WithinPage => first / 256 == last / 256,
                ZeroPage => last < 256,
            };
            assert!(
                obeys && rom.iter().any(|region| region.contains(&first) && region.contains(&last)),
                "seed {seed}"
            );
        }
    }
    assert!(linked_count > 250);
}

#[test]
fn an_overflow_gives_its_bytes_and_the_largest_parts() {
    let expected = "\
the program does not fit in ROM: it is 7 bytes too large (107 needed, 100 available)
its largest parts, in bytes:
     60  f1
     44  f2
      3  f0
";
    assert_eq!(
        errors(&[functions(&[(3, Fixed(0)), (60, FREE), (44, FREE)])], &layout(0..100, 0..0)),
        expected
    );
}

#[test]
fn each_way_of_not_fitting_has_its_own_words() {
    let rom = |parts| errors(&[functions(parts)], &layout(0..100, 0..0));
    assert!(rom(&[(1, Fixed(50)), (60, FREE)]).contains("`.text.f1` of main.o needs 60 bytes in one piece"));
    assert!(
        rom(&[(4, Fixed(98))]).contains("lies at $0062-$0065, with 2 bytes outside the ROM ($0000-$0063)")
    );
    assert!(rom(&[(4, Fixed(8)), (4, Fixed(10))]).contains("overlap at $000A-$000B"));
    for (placement, ram, expected) in [
        (ZeroPage, 0xfe..0x200, "the zero page: it is 1 byte too large"),
        (FREE, 0..1, "RAM: it is 2 bytes too large"),
    ] {
        let mut object = Object::new(Cpu::Mos6502, "main.o");
        add(&mut object, "board", Section { keep: true, ..Section::ram("board", 3, placement) });
        assert!(errors(&[object], &layout(0x8000..0x9000, ram)).contains(expected));
    }
}

#[test]
fn only_one_object_may_overlay_its_variables() {
    let variable = |name: &str| {
        let mut object = Object::new(Cpu::Z80, name);
        object.add_section(Section::ram(name, 4, Fixed(0x8000)));
        object
    };
    let (mut both, layout) = (variable("one"), layout(0..0, 0x8000..0x9000));
    both.add_section(Section::ram("two", 6, Fixed(0x8002)));
    assert_eq!(link(&[both], &layout).unwrap().ram_used, 8);
    assert!(errors(&[variable("one"), variable("two")], &layout).contains("overlap"));
}
