//! Switches on the emulated board that a target names.

use ply8_build::{Medium, Program, Target};
use ply8_machine::{Bare, BootError, Generic, ImageFile, Machine, Place, Serial, Setup, Wiring};
use ply8_target::Space;

/// The medium in the machine, and the proved stack as its limit.
pub fn setup(medium: &Medium, seed: u64) -> Setup {
    let files =
        medium.files.iter().map(|&(name, bytes)| ImageFile { name: name.to_owned(), bytes: bytes.to_vec() });
    Setup { files: files.collect(), seed, stack: medium.program.stack(), ..Setup::default() }
}

pub fn switch_on(target: &Target, program: &Program, setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (target, program) = (&target.description, &program.description);
    match target.board.as_str() {
        "bare" => Ok(Bare::boot(&program.cpu.to_string(), setup)?.into_machine()),
        "generic" => {
            let serial = target.serial.map(|serial| Serial {
                data: place(serial.space, serial.data),
                status: place(serial.space, serial.status),
                can_read: serial.can_read,
                can_write: serial.can_write,
            });
            let (rom, ram) = (program.rom.clone(), program.ram.clone());
            let wiring = Wiring { cpu: program.cpu.to_string(), clock: program.clock, rom, ram, serial };
            Ok(Box::new(Generic::boot(&wiring, setup)?))
        }
        board => ply8_machine::boot(board, setup),
    }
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
