//! Switches on the emulated board that a target names.

use std::ops::Range;

use ply8_build::{Build, Medium, Target};
use ply8_image::Memory;
use ply8_machine::{Bare, BootError, Generic, ImageFile, Machine, Place, Serial, Setup, Wiring};
use ply8_target::Space;
use serde::{Deserialize, Serialize};

use crate::SourceMap;

/// One medium of a build, with all else that booting it and explaining its faults needs. It can be stored.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Firmware {
    /// Names without their folder, and contents.
    files: Vec<(String, Vec<u8>)>,
    /// The name of the target's program that holds the engine.
    program: String,
    lowest_address: u16,
    stack: Option<Range<u32>>,
    pub source_map: SourceMap,
}

impl Firmware {
    pub fn of(medium: &Medium) -> Firmware {
        let Medium { files, program, .. } = medium;
        Firmware {
            files: files.iter().map(|&(name, bytes)| (name.to_owned(), bytes.to_vec())).collect(),
            program: program.name().to_owned(),
            lowest_address: program.linked.segments.first().map_or(0, |segment| segment.address),
            stack: program.stack(),
            source_map: SourceMap::of(program),
        }
    }

    pub fn first_of(build: &Build) -> Result<Firmware, String> {
        let name = build.target().name();
        build.media().first().map(Firmware::of).ok_or_else(|| format!("`{name}` has no image to start from"))
    }

    /// The medium in the machine, and the proved stack as its limit.
    pub fn setup(&self, seed: u64) -> Setup {
        let files = self.files.iter().cloned().map(|(name, bytes)| ImageFile { name, bytes }).collect();
        Setup { files, seed, stack: self.stack.clone(), ..Setup::default() }
    }

    pub fn switch_on(&self, target: &Target, setup: &Setup) -> Result<Box<dyn Machine>, String> {
        let program = target.description.programs.iter().find(|program| program.name == self.program);
        let program = program.ok_or_else(|| format!("the target has no program `{}`", self.program))?;
        switch_on(&target.description, program, self.lowest_address, setup).map_err(|error| error.to_string())
    }
}

fn switch_on(
    target: &ply8_target::Target,
    program: &ply8_target::Program,
    lowest: u16,
    setup: &Setup,
) -> Result<Box<dyn Machine>, BootError> {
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
            let files = vec![whole_rom(target, lowest, &setup.files)?];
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
