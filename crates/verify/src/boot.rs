//! Switches on the emulated board that a target names.

use ply8_build::{Medium, Program, Target};
use ply8_image::Memory;
use ply8_machine::{Bare, BootError, Generic, ImageFile, Machine, Place, Serial, Setup, Wiring};
use ply8_target::Space;

/// The medium in the machine, and the proved stack as its limit.
pub fn setup(medium: &Medium, seed: u64) -> Setup {
    let files =
        medium.files.iter().map(|&(name, bytes)| ImageFile { name: name.to_owned(), bytes: bytes.to_vec() });
    Setup { files: files.collect(), seed, stack: medium.program.stack(), ..Setup::default() }
}

pub fn switch_on(target: &Target, program: &Program, setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (target, lowest, program) =
        (&target.description, program.linked.segments.first(), &program.description);
    match target.board.as_str() {
        "bare" => Ok(Bare::boot(program.cpu, setup)?.into_machine()),
        "generic" => {
            let serial = target.serial.as_ref().map(|serial| Serial {
                data: place(serial.space, serial.data),
                status: place(serial.space, serial.status),
                can_read: serial.can_read,
                can_write: serial.can_write,
            });
            let (rom, ram) = (program.rom.clone(), program.ram.clone());
            let wiring = Wiring { cpu: program.cpu, clock: program.clock, rom, ram, serial };
            let files = vec![whole_rom(target, lowest.map_or(0, |segment| segment.address), &setup.files)?];
            Ok(Box::new(Generic::boot(&wiring, &Setup { files, ..setup.clone() })?))
        }
        board => ply8_machine::boot(board, setup),
    }
}

/// A generic board's files, in whatever format or however cut into chips, as one that covers its ROM.
fn whole_rom(target: &ply8_target::Target, lowest: u16, files: &[ImageFile]) -> Result<ImageFile, BootError> {
    let rom = &target.main_program().rom;
    let start = rom.iter().map(|region| region.start).min().unwrap_or(0) as usize;
    let mut whole = vec![0xff; 0x1_0000];
    for file in files {
        let image = target.images.iter().find(|image| image.file.as_ref() == Some(&file.name));
        let memory = match image.and_then(|image| ply8_build::packed_format(image.format)) {
            Some(format) => format.read(&file.bytes),
            None => {
                let window = image.and_then(|image| image.window.as_ref());
                Memory::at(window.map_or(lowest, |window| window.start as u16), &file.bytes[..])
            }
        };
        let memory = memory
            .map_err(|error| BootError::BadImage { file: file.name.clone(), problem: error.to_string() })?;
        memory.bytes().for_each(|(address, byte)| whole[usize::from(address)] = byte);
    }
    let end = rom.iter().map(|region| region.end).max().unwrap_or(0) as usize;
    Ok(ImageFile { name: "whole.rom".into(), bytes: whole[start..end].to_vec() })
}

pub(crate) fn place(space: Space, address: u16) -> Place {
    match space {
        Space::Port => Place::Port(address as u8),
        Space::Memory => Place::Address(address),
    }
}

/// A fault's text, with the function and the source line that it happened in.
pub fn explain(text: impl ToString, pc: u16, program: &Program) -> String {
    let place = program.describe_address(pc).map(|place| format!(" in {place}"));
    text.to_string() + &place.unwrap_or_default()
}
