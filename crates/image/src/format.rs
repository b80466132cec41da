//! The formats that hold one program in one file, behind one pair of functions.

use crate::{File, Memory, Result, cas, cmd, com, crt, d64, hex, ibm3740, jv1, plain_name, prg, unfit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// The bytes from the lowest to the highest address. It records no address, so it is read back at 0.
    Bin,
    Hex,
    Com,
    /// An IBM 3740 disk that holds the `.com`.
    Img,
    Cmd,
    Cas,
    Jv1,
    Prg,
    /// A 1541 disk that holds the `.prg`.
    D64,
    Crt,
}

impl Format {
    pub const ALL: [Self; 10] = {
        use Format::*;
        [Bin, Hex, Com, Img, Cmd, Cas, Jv1, Prg, D64, Crt]
    };

    pub fn extension(self) -> &'static str {
        match self {
            Self::Bin => "bin",
            Self::Hex => "hex",
            Self::Com => "com",
            Self::Img => "img",
            Self::Cmd => "cmd",
            Self::Cas => "cas",
            Self::Jv1 => "jv1",
            Self::Prg => "prg",
            Self::D64 => "d64",
            Self::Crt => "crt",
        }
    }

    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.extension().eq_ignore_ascii_case(extension))
    }

    /// The format that a file's extension names.
    pub fn of_file(name: &str) -> Option<Self> {
        Self::from_extension(name.rsplit_once('.')?.1)
    }

    /// Packs `memory`. Formats that name their program take as much of `name` as they have room for.
    pub fn write(self, name: &str, memory: &Memory) -> Result<Vec<u8>> {
        match self {
            Self::Bin => Ok(memory.flatten(0)),
            Self::Hex => Ok(hex::write(memory).into_bytes()),
            Self::Com => com::write(memory),
            Self::Img => {
                ibm3740::write(&[File { name: plain_name(name, 8) + ".COM", bytes: com::write(memory)? }])
            }
            Self::Cmd => Ok(cmd::write(name, memory)),
            Self::Cas => Ok(cas::write(name, memory)),
            Self::Jv1 => jv1::write(memory),
            Self::Prg => prg::write(memory),
            Self::D64 => d64::write(name, &[File { name: plain_name(name, 16), bytes: prg::write(memory)? }]),
            Self::Crt => crt::write(name, memory),
        }
    }

    /// Unpacks an image, padding included. Of a disk, this is its first program.
    pub fn read(self, image: &[u8]) -> Result<Memory> {
        let first_program = |found: Option<File>| found.map_or(unfit("the disk holds no program"), Ok);
        match self {
            Self::Bin => Memory::at(0, image),
            Self::Hex => hex::read(image),
            Self::Com => com::read(image),
            Self::Img => {
                let program = ibm3740::read(image)?.into_iter().find(|file| file.name.ends_with(".COM"));
                com::read(&first_program(program)?.bytes)
            }
            Self::Cmd => cmd::read(image),
            Self::Cas => cas::read(image),
            Self::Jv1 => jv1::read(image),
            Self::Prg => prg::read(image),
            Self::D64 => prg::read(&first_program(d64::read(image)?.into_iter().next())?.bytes),
            Self::Crt => Ok(crt::read(image)?.rom),
        }
    }
}
