//! ELF files: our own reader, files of the first version, and the host's tools.

use std::process::Command;

use ply8_isa::Cpu;
use ply8_link::{Layout, Object, link};

use crate::programs::{layout, linked_sample, sample};

#[test]
fn objects_and_programs_come_back_from_their_files() {
    for cpu in Cpu::ALL {
        let read = sample(cpu).map(|object| Object::from_elf(&object.name, &object.to_elf()).unwrap());
        let (linked, again) =
            (linked_sample(cpu), link(&read, &layout(0x8000..0x9000, 0x10..0x200)).unwrap());
        assert_eq!(again, linked);
        assert_eq!(read.map(|object| object.sections.len()), [1, 4]);
        let program =
            link(&[Object::from_elf("program", &linked.to_elf()).unwrap()], &Layout::all_memory()).unwrap();
        assert_eq!((program.segments, program.symbols), (linked.segments, linked.symbols));
    }
}

/// Users keep their objects, so these two files must link for as long as version 1 is read.
#[test]
fn stored_objects_of_version_1_still_link() {
    let files = [
        ("start.o", &include_bytes!("../version-1/start.o")[..]),
        ("main.o", include_bytes!("../version-1/main.o")),
    ];
    let objects = files.map(|(name, bytes)| Object::from_elf(name, bytes).unwrap());
    assert_eq!(link(&objects, &layout(0x8000..0x9000, 0x10..0x200)), Ok(linked_sample(Cpu::Mos6502)));
}

#[test]
fn other_files_are_refused_with_the_reason() {
    let file = sample(Cpu::Z80)[0].to_elf();
    let note = file.windows(5).position(|window| window == b"ply8\0").unwrap();
    let changed = |at: usize, byte| [&file[..at], &[byte], &file[at + 1..]].concat();
    let files = [
        (b"nop".to_vec(), "it is not an ELF file"),
        (file[..100].to_vec(), "it is damaged or cut short"),
        (changed(note, b'q'), "it was not written by ply8"),
        (changed(note + 8, 2), "its format is version 2, and this ply8 reads version 1"),
    ];
    for (bytes, reason) in files {
        let error = Object::from_elf("file", &bytes).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

/// What a tool prints about a file, which must be without any complaint.
fn tool(command: &str, file: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("file"), file).unwrap();
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(&folder).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{command}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    std::fs::read(folder.path().join("out")).unwrap_or(output.stdout)
}

#[test]
#[ignore = "needs binutils"]
fn the_hosts_tools_read_them() {
    let text = |command, file: &[u8]| String::from_utf8(tool(command, file)).unwrap();
    for cpu in Cpu::ALL {
        let (objects, program) = (sample(cpu).map(|object| object.to_elf()), linked_sample(cpu).to_elf());
        for file in objects.iter().chain([&program]) {
            assert!(text("readelf --all --wide --lint file", file).contains(".note.ply8"));
        }
        assert_eq!(text("nm file", &objects[0]), "00008000 T _start\n         U main\n");
        let symbols =
            "00000010 B x\n00008000 T _start\n00008003 T main\n00008010 R chess::table\nfffffffe a DEPTH\n";
        assert_eq!(text("nm -n file", &program), symbols);
        let binary = tool("objcopy -I elf32-little -O binary file out", &program);
        assert_eq!((&binary[..5], binary[16]), (&linked_sample(cpu).segments[0].bytes[..], 7));
    }
}
