//! The formats that hold one program in one file, behind one pair of functions.

use crate::{
    File, Memory, Result, c128, cas, cmd, com, crt, d64, fat12, hex, ibm3740, jv1, plain_name, prg, unfit,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// The bytes from the lowest to the highest address. It records no address, so it is read back at 0.
    Bin,
    Hex,
    Com,
    /// An IBM 3740 disk that holds the `.com`.
    CpmDisk,
    Cmd,
    Cas,
    Jv1,
    Prg,
    /// A 1541 disk that holds the `.prg`.
    D64,
    Crt,
    /// A self-booting 360 KB floppy that holds the `.com`.
    PcDisk,
    C128Prg,
    /// A 1541 disk that holds the C128's `.prg`, and starts it by itself.
    C128Disk,
    /// A function ROM that copies the program to RAM. It is read back as that ROM.
    C128Crt,
}

impl Format {
    pub const ALL: [Self; 14] = {
        use Format::*;
        [Bin, Hex, Com, CpmDisk, Cmd, Cas, Jv1, Prg, D64, Crt, PcDisk, C128Prg, C128Disk, C128Crt]
    };

    /// As `target.toml` writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bin => "raw",
            Self::CpmDisk => "cpm-disk",
            Self::PcDisk => "pc-disk",
            Self::C128Prg => "c128-prg",
            Self::C128Disk => "c128-disk",
            Self::C128Crt => "c128-crt",
            Self::Hex | Self::Com | Self::Cmd | Self::Cas | Self::Jv1 | Self::Prg | Self::D64 | Self::Crt => {
                self.extension()
            }
        }
    }

    /// Whether it holds the contents of ROM chips, so that its bytes cannot go to any other address.
    pub fn is_rom(self) -> bool {
        matches!(self, Self::Bin | Self::Crt)
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Bin => "bin",
            Self::Hex => "hex",
            Self::Com => "com",
            Self::CpmDisk | Self::PcDisk => "img",
            Self::Cmd => "cmd",
            Self::Cas => "cas",
            Self::Jv1 => "jv1",
            Self::Prg | Self::C128Prg => "prg",
            Self::D64 | Self::C128Disk => "d64",
            Self::Crt | Self::C128Crt => "crt",
        }
    }

    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.extension().eq_ignore_ascii_case(extension))
    }

    /// Whether a file's name ends in this format's extension.
    pub fn is_named_by(self, file: &str) -> bool {
        file.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case(self.extension()))
    }

    /// Packs `memory`. Formats that name their program take as much of `name` as they have room for.
    pub fn write(self, name: &str, memory: &Memory) -> Result<Vec<u8>> {
        let com_file = || Ok(File { name: plain_name(name, 8) + ".COM", bytes: com::write(memory)? });
        match self {
            Self::Bin => Ok(memory.flatten(0)),
            Self::Hex => Ok(hex::write(memory).into_bytes()),
            Self::Com => com::write(memory),
            Self::CpmDisk => ibm3740::write(&[com_file()?]),
            Self::PcDisk => fat12::write(&com_file()?),
            Self::Cmd => Ok(cmd::write(name, memory)),
            Self::Cas => Ok(cas::write(name, memory)),
            Self::Jv1 => jv1::write(memory),
            Self::Prg => prg::write(prg::C64, memory),
            Self::D64 => {
                d64::write(name, &[File { name: plain_name(name, 16), bytes: prg::write(prg::C64, memory)? }])
            }
            Self::Crt => crt::write(name, memory),
            Self::C128Prg => prg::write(prg::C128, memory),
            Self::C128Disk => c128::write_disk(name, memory),
            Self::C128Crt => c128::write_cartridge(name, memory),
        }
    }

    /// Unpacks an image, padding included. Of a disk, this is its first program.
    pub fn read(self, image: &[u8]) -> Result<Memory> {
        let first_program = |found: Option<File>| found.map_or(unfit("the disk holds no program"), Ok);
        let first_com = |files: Vec<File>| {
            com::read(&first_program(files.into_iter().find(|file| file.name.ends_with(".COM")))?.bytes)
        };
        let first_prg = |model| prg::read(model, &first_program(d64::read(image)?.into_iter().next())?.bytes);
        match self {
            Self::Bin => Memory::at(0, image),
            Self::Hex => hex::read(image),
            Self::Com => com::read(image),
            Self::CpmDisk => first_com(ibm3740::read(image)?),
            Self::PcDisk => first_com(fat12::read(image)?),
            Self::Cmd => cmd::read(image),
            Self::Cas => cas::read(image),
            Self::Jv1 => jv1::read(image),
            Self::Prg => prg::read(prg::C64, image),
            Self::D64 => first_prg(prg::C64),
            Self::Crt => Ok(crt::read(image)?.rom),
            Self::C128Prg => prg::read(prg::C128, image),
            Self::C128Disk => first_prg(prg::C128),
            Self::C128Crt => c128::read_cartridge(image),
        }
    }
}
