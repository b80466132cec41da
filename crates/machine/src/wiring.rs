//! A board's hardware, as a target describes it.

use std::ops::Range;

use ply8_image::{Format, Segment};
use ply8_isa::Cpu;
use ply8_target::{Image, Program, Serial};

use crate::{BootError, ImageFile, Setup};

#[derive(Clone, Debug)]
pub struct Wiring {
    pub cpu: Cpu,
    pub clock: u32,
    pub rom: Vec<Range<u32>>,
    pub ram: Vec<Range<u32>>,
    pub serial: Option<Serial>,
    /// The formats and windows of the files. One that is not among them is raw.
    pub images: Vec<Image>,
    /// Where a raw file without a window begins.
    pub origin: u16,
}

impl Wiring {
    /// With no serial port, for one raw file that begins at `origin`.
    pub fn new(program: &Program, origin: u16) -> Self {
        let (rom, ram) = (program.rom.clone(), program.ram.clone());
        Self { cpu: program.cpu, clock: program.clock, rom, ram, serial: None, images: Vec::new(), origin }
    }

    pub(crate) fn of(setup: &Setup) -> Result<&Self, BootError> {
        setup
            .wiring
            .as_ref()
            .ok_or_else(|| BootError::BadWiring("this board needs a target's description".into()))
    }

    /// The files as one, in whatever format they are or however cut into chips.
    pub(crate) fn contents(&self, files: &[ImageFile]) -> Result<ply8_image::Memory, BootError> {
        let first = files.first().ok_or_else(|| BootError::MissingFile("*.bin".to_owned()))?;
        let mut bytes = vec![None; 0x1_0000];
        for file in files {
            let memory = self.unpack(file).map_err(|error| file.refuse(error))?;
            memory.bytes().for_each(|(address, byte)| bytes[usize::from(address)] = Some(byte));
        }
        let start = bytes.iter().position(Option::is_some).unwrap_or(0);
        let end = bytes.iter().rposition(Option::is_some).unwrap_or(0);
        let bytes = bytes[start..=end].iter().map(|byte| byte.unwrap_or(0xff)).collect();
        ply8_image::Memory::new([Segment { address: start as u16, bytes }], None)
            .map_err(|error| first.refuse(error))
    }

    fn unpack(&self, file: &ImageFile) -> ply8_image::Result<ply8_image::Memory> {
        let image = self.images.iter().find(|image| image.file.as_ref() == Some(&file.name));
        match image.map(|image| image.format) {
            Some(ply8_target::Format::Program(format)) if format != Format::Bin => format.read(&file.bytes),
            None if Format::Hex.is_named_by(&file.name) => Format::Hex.read(&file.bytes),
            _ => {
                let window = image.and_then(|image| image.window.as_ref());
                ply8_image::Memory::at(
                    window.map_or(self.origin, |window| window.start as u16),
                    &file.bytes[..],
                )
            }
        }
    }
}
