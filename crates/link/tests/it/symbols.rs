//! Resolving and relocating, and the texts that describe the result.

use ply8_isa::Cpu;
use ply8_link::Layout;

use crate::programs::{errors, linked_sample, sample};

#[test]
fn relocations_follow_the_cpu() {
    assert_eq!(linked_sample(Cpu::Z80).segments[0].bytes, [0x03, 0x80, 1, 0x81, 0x11]);
    assert_eq!(linked_sample(Cpu::F8).segments[0].bytes, [0x80, 0x03, 2, 0x81, 0x11]);
}

#[test]
fn faults_between_objects_name_them() {
    let ([start, code], layout) = (sample(Cpu::Z80), Layout::all_memory());
    let mut private = code.clone();
    private.symbols.iter_mut().for_each(|symbol| symbol.global = false);
    assert_eq!(
        errors(&[start.clone(), private], &layout),
        "`main` is used by start.o, but nothing exports it; main.o defines it without `export`\n"
    );
    assert!(errors(&[code.clone(), code], &layout).contains("`main` is exported by both main.o and main.o"));
    let [_, foreign] = sample(Cpu::F8);
    assert_eq!(errors(&[start, foreign], &layout), "main.o is for the f8, but start.o is for the z80\n");
}

#[test]
fn the_map_shows_what_was_kept() {
    let expected = "\
CPU z80
ROM $8000-$8FFF: 17 of 4096 bytes used, 11 as padding
RAM $0010-$01FF: 2 of 496 bytes used

Address  Bytes  Kind      Section
$0010        2  ram       x (main.o)
$8000        3  code      start (start.o)
$8003        2  code      main (main.o)
$8010        1  data      table (main.o)

Value    Bytes  Kind      Symbol
-2              constant  DEPTH
$0010        2  data      x
$8000        3  function  _start
$8003        2  function  main
$8010        1  data      chess::table
";
    assert_eq!(linked_sample(Cpu::Z80).map(), expected);
}

#[test]
fn debuggers_get_plain_names_and_no_constants() {
    let linked = linked_sample(Cpu::Mos6502);
    assert_eq!(
        linked.vice_symbols(),
        "al C:0010 .x_0010\nal C:8000 ._start\nal C:8003 .main\nal C:8010 .chess_table\n"
    );
    assert_eq!(linked.mame_symbols().lines().last(), Some("comadd 0x8010,chess_table"));
}
