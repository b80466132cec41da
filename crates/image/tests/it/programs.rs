//! Single programs: each format's exact bytes, its boundaries, and what it cannot hold.

use ply8_image::{Format, Memory, Segment, crt, hex};

use crate::{assert_refused, noise, sample};

#[track_caller]
fn assert_survives(format: Format, memory: &Memory) {
    let back = format.read(&format.write("my-engine", memory).unwrap()).unwrap();
    let bytes = memory.flatten(0);
    assert!(back.window(memory.start(), bytes.len(), 0) == bytes, "{format:?}, {} bytes", bytes.len());
    assert_eq!(back.entry(), memory.entry(), "{format:?}");
}

#[test]
fn every_format_gives_its_program_back_at_each_record_boundary() {
    let edges = [2, 16, 128, 240, 254, 256, 494, 512, 1024, 2304, 8183, 16374];
    // The C128's cartridge is read back as a ROM, which the machine's tests run.
    for format in Format::ALL.into_iter().filter(|&format| format != Format::C128Crt) {
        for length in edges.into_iter().flat_map(|edge| edge - 1..=edge + 1) {
            assert_survives(format, &sample(format, length));
        }
    }
}

#[test]
fn a_program_may_reach_the_last_address_and_be_entered_anywhere() {
    // On the disk, this crosses the directory track.
    let memory = Memory::at(0x4321, noise(0x1_0000 - 0x4321)).unwrap().with_entry(0x6000);
    for format in [Format::Hex, Format::Cmd, Format::Cas, Format::Jv1] {
        assert_survives(format, &memory);
    }
    let disk = Format::Jv1.write("", &memory).unwrap();
    assert!(disk[17 * 2560..18 * 2560].iter().all(|&byte| byte == 0xe5));
}

#[test]
fn small_images_have_the_published_bytes() {
    let written = |format: Format, at| format.write("a-b", &Memory::at(at, [0xc9]).unwrap()).unwrap();
    assert_eq!(written(Format::Hex, 0x100), b":01010000C935\r\n:00000001FF\r\n");
    assert_eq!(written(Format::Cmd, 0x5200), b"\x05\x06AB    \x01\x03\x00\x52\xc9\x02\x02\x00\x52");
    assert_eq!(written(Format::Cas, 0x5200)[254..], *b"\0\xa5\x55AB    \x3c\x01\x00\x52\xc9\x1b\x78\x00\x52");
    assert_eq!(written(Format::Prg, 0x80d), b"\x01\x08\x0b\x08\x0a\x00\x9e2061\0\0\0\xc9");
}

#[test]
fn a_cmd_record_of_254_to_256_bytes_has_a_wrapped_length() {
    for (length, expected) in [(253, 255), (254, 0), (255, 1), (256, 2)] {
        assert_eq!(Format::Cmd.write("x", &sample(Format::Cmd, length)).unwrap()[9], expected);
    }
}

#[test]
fn a_cartridge_packet_is_big_endian_and_counts_its_own_header() {
    for (length, game, pages) in [(8183, 1, 0x20), (8184, 0, 0x40)] {
        let file = Format::Crt.write("x", &sample(Format::Crt, length)).unwrap();
        assert_eq!(file[0x18..0x1a], [0, game]);
        assert_eq!(file[0x44..0x50], [0, 0, pages, 0x10, 0, 0, 0, 0, 0x80, 0, pages, 0]);
    }
    let ultimax = crt::read(&crt::write("x", &Memory::at(0xfffc, [0x34, 0xe2]).unwrap()).unwrap()).unwrap();
    assert_eq!((ultimax.kind, ultimax.rom.entry()), (crt::Kind::Ultimax, 0xe234));
}

#[test]
fn a_program_in_the_wrong_place_is_refused() {
    for (format, address, length, cause) in [
        (Format::Com, 0x101, 1, "at 0x0100"),
        (Format::Jv1, 0x42ff, 1, "from 0x4300"),
        (Format::Prg, 0x80c, 1, "start it at 0x080d"),
        (Format::Prg, 0x200, 1, "start it at"),
        (Format::Prg, 0xcfff, 3, "2 bytes into the devices"),
        (Format::Crt, 0x8000, 0x4001, "0x8000-0xc000"),
        (Format::Crt, 0x8000, 9, "would not start"),
    ] {
        assert_refused(format.write("x", &Memory::at(address, noise(length)).unwrap()), cause);
    }
    let segment = |address| Segment { address, bytes: vec![1, 2] };
    assert_refused(Memory::new([segment(5), segment(4)], None), "0x0005 is loaded twice");
    assert_refused(Memory::new([segment(0xffff)], None), "1 past the last address");
    assert_refused(Memory::new([], None), "no bytes");
}

#[test]
fn a_rom_set_is_cut_at_its_chips() {
    let memory = Memory::at(0xfffb, [1, 2]).unwrap();
    assert_eq!(memory.window(0xfff8, 4, 0xff), [0xff, 0xff, 0xff, 1]);
    assert_eq!(memory.window(0xfffc, 4, 0), [2, 0, 0, 0]);
}

#[test]
fn hex_reads_as_people_save_it() {
    let memory = sample(Format::Hex, 40);
    let clean = hex::write(&memory);
    for text in [
        format!("\u{feff}{clean}\x1a\x1a"),
        clean.replace("\r\n", "\r").to_lowercase(),
        clean.replace("\r\n", " \n\n").trim_end().to_owned(),
        format!(":020000040000FA\n{clean}"),
    ] {
        assert_eq!(hex::read(text.as_bytes()).unwrap(), memory, "{text:?}");
    }
    assert_refused(hex::read(b":01010000C936\n:00000001FF"), "checksum");
    assert_refused(hex::read(b":01010000C935\n"), "end record");
}

#[test]
fn hex_records_for_larger_cpus_are_read_within_64_kb() {
    let read =
        |records: &str| Format::Hex.read(format!("{records}\n:02000000C90035\n:00000001FF").as_bytes());
    for start in [":0400000300100001E8", ":0400000500000101F5"] {
        let memory = read(&format!(":020000020010EC\n{start}")).unwrap();
        assert_eq!((memory.start(), memory.entry()), (0x100, 0x101));
    }
    assert!(read(":020000040001F9").unwrap_err().to_string().contains("$10000 lies beyond 64 KB"));
}
