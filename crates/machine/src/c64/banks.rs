//! The C64's address decoder: what the CPU's port and a cartridge put where.

use ply8_image::crt::{Cartridge, Kind};

use crate::{Mapping, Memory};

const PAGE: usize = 0x1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Chip {
    Ram,
    Basic,
    Kernal,
    Characters,
    Io,
    Cartridge,
    Nothing,
}

pub(super) struct Banks {
    /// The direction and data registers at addresses 0 and 1.
    pub port: [u8; 2],
    kind: Option<Kind>,
    /// What answers in each 4 KB.
    chips: [Chip; 16],
    /// The cartridge where it is switched out, and the RAM beneath it where it is in.
    hidden: Vec<u8>,
}

impl Banks {
    pub fn new(port: [u8; 2], cartridge: Option<&Cartridge>, memory: &mut Memory) -> Self {
        let hidden = cartridge.map_or(Vec::new(), |cartridge| cartridge.rom.window(0, 16 * PAGE, 0));
        let mut banks = Self { port, kind: cartridge.map(|it| it.kind), chips: [Chip::Nothing; 16], hidden };
        banks.remap(memory);
        banks
    }

    pub fn chip_at(&self, address: u16) -> Chip {
        self.chips[usize::from(address) / PAGE]
    }

    /// A byte of RAM, whatever hides it from the CPU.
    pub fn ram(&self, address: usize, memory: &Memory) -> u8 {
        if self.chips[address / PAGE] == Chip::Cartridge {
            self.hidden[address]
        } else {
            memory.bytes[address]
        }
    }

    pub fn write_beneath(&mut self, address: u16, value: u8) {
        self.hidden[usize::from(address)] = value;
    }

    pub fn is_ultimax(&self) -> bool {
        self.kind == Some(Kind::Ultimax)
    }

    /// The port's pins. Those that are inputs are pulled up.
    pub fn pins(&self) -> u8 {
        self.port[1] | !self.port[0]
    }

    pub fn remap(&mut self, memory: &mut Memory) {
        for page in 0..self.chips.len() {
            let chip = self.decode(page);
            let before = std::mem::replace(&mut self.chips[page], chip);
            let addresses = (page * PAGE).max(self.port.len())..(page + 1) * PAGE;
            if (before == Chip::Cartridge) != (chip == Chip::Cartridge) {
                memory.bytes[addresses.clone()].swap_with_slice(&mut self.hidden[addresses.clone()]);
            }
            match chip {
                _ if chip == before => {}
                Chip::Ram => memory.map(addresses, Mapping::Ram),
                Chip::Cartridge => memory.map(addresses, Mapping::Rom),
                _ => memory.map(addresses, Mapping::Devices),
            }
        }
    }

    fn decode(&self, page: usize) -> Chip {
        let [loram, hiram, charen] = [1, 2, 4].map(|pin| self.pins() & pin != 0);
        match (page, self.kind) {
            (0, _) => Chip::Ram,
            (0xd, Some(Kind::Ultimax)) => Chip::Io,
            (0xe.., Some(Kind::Ultimax)) => Chip::Cartridge,
            (_, Some(Kind::Ultimax)) => Chip::Nothing,
            (0x8 | 0x9, Some(_)) if loram && hiram => Chip::Cartridge,
            (0xa | 0xb, Some(Kind::Rom16K)) if hiram => Chip::Cartridge,
            (0xa | 0xb, _) if loram && hiram => Chip::Basic,
            (0xd, _) if charen && (loram || hiram) => Chip::Io,
            (0xd, kind) if hiram || loram && kind != Some(Kind::Rom16K) => Chip::Characters,
            (0xe.., _) if hiram => Chip::Kernal,
            _ => Chip::Ram,
        }
    }
}
