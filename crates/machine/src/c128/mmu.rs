//! The C128's memory manager: two banks of RAM, the part that they have in common, and the ROMs over them.
//!
//! The CPU's [`Memory`] holds whatever it can read. RAM that it cannot is kept here, and changes places with it.

use crate::{FaultKind, Mapping, Memory};

const PAGE: usize = 0x400;
const PAGES: usize = 64;
const BANK: usize = PAGES * PAGE;
/// The CPU's port, and the registers that are there in every configuration.
const PORT_END: usize = 2;
pub(super) const CONFIGURATION: u16 = 0xff00;
pub(super) const LAST_PRESET: u16 = 0xff04;

const COMMON: usize = 6;
const COMMON_BOTTOM: u8 = 0x04;
const COMMON_TOP: u8 = 0x08;
/// The registers from $D500 on as the KERNAL leaves them, but for the configuration: the presets, the mode, the common
/// RAM, the places of zero page and stack, and the chip's version.
const REGISTERS: [u8; 12] = [0, 0x3f, 0x7f, 0x01, 0x41, 0x37, 0x04, 0, 0xf0, 1, 0xf0, 0x20];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Chip {
    Ram { bank: usize },
    Basic,
    Kernal,
    Characters,
    Io,
    Cartridge,
    Nothing,
}

pub(super) struct Mmu {
    registers: [u8; 12],
    chips: [Chip; PAGES],
    /// Both banks. A page is out of date while it is in the CPU's memory.
    ram: Vec<u8>,
    cartridge: Option<ply8_image::Memory>,
}

impl Mmu {
    /// `memory` holds the first bank.
    pub fn new(
        configuration: u8,
        cartridge: Option<ply8_image::Memory>,
        memory: &mut Memory,
        noise: &mut fastrand::Rng,
    ) -> Self {
        let mut ram = memory.bytes.repeat(2);
        noise.fill(&mut ram[BANK..]);
        let mut mmu = Self { registers: REGISTERS, chips: [Chip::Nothing; PAGES], ram, cartridge };
        mmu.registers[0] = configuration;
        mmu.remap(memory);
        mmu
    }

    pub fn chip_at(&self, address: u16) -> Chip {
        self.chips[usize::from(address) / PAGE]
    }

    pub fn read(&self, register: usize) -> u8 {
        self.registers.get(register).copied().unwrap_or(0xff)
    }

    pub fn write(&mut self, register: usize, value: u8, memory: &mut Memory) -> Result<(), FaultKind> {
        match register {
            0..=4 | COMMON => self.registers[register] = value,
            5 if value & 0x41 == 1 => {}
            5 => return Err(FaultKind::not_emulated("the Z80 or the C64 mode")),
            7 | 9 if value == self.registers[register] => {}
            8 | 10 if value & 1 == 0 => {}
            7..=10 => return Err(FaultKind::not_emulated("a moved zero page or stack")),
            _ => {}
        }
        self.remap(memory);
        Ok(())
    }

    /// A byte of the bank that the 40-column chip sees.
    pub fn video_ram(&self, address: usize, memory: &Memory) -> u8 {
        let bank = usize::from(self.registers[COMMON] >> 6 & 1);
        let is_mapped = self.chips[address / PAGE] == Chip::Ram { bank };
        if is_mapped { memory.bytes[address] } else { self.ram[bank * BANK + address] }
    }

    /// A write to a ROM lands in the RAM that it hides.
    pub fn write_beneath(&mut self, address: u16, value: u8) {
        let address = usize::from(address);
        let bank = self.bank_of(address / PAGE);
        self.ram[bank * BANK + address] = value;
    }

    fn remap(&mut self, memory: &mut Memory) {
        for page in 0..PAGES {
            let (chip, start) = (self.decode(page), page * PAGE);
            let before = std::mem::replace(&mut self.chips[page], chip);
            if chip == before {
                continue;
            }
            let bytes = &mut memory.bytes[start..][..PAGE];
            if let Chip::Ram { bank } = before {
                self.ram[bank * BANK + start..][..PAGE].copy_from_slice(bytes);
            }
            let mapping = match (chip, &self.cartridge) {
                (Chip::Ram { bank }, _) => {
                    bytes.copy_from_slice(&self.ram[bank * BANK + start..][..PAGE]);
                    Mapping::Ram
                }
                (Chip::Cartridge, Some(rom)) => {
                    bytes.copy_from_slice(
                        &rom.segments()[0].bytes[start - usize::from(rom.start())..][..PAGE],
                    );
                    Mapping::Rom
                }
                _ => Mapping::Devices,
            };
            if !matches!((before, chip), (Chip::Ram { .. }, Chip::Ram { .. })) {
                memory.map(start.max(PORT_END)..start + PAGE, mapping);
            }
        }
        memory.map(CONFIGURATION.into()..usize::from(LAST_PRESET) + 1, Mapping::Devices);
    }

    fn bank_of(&self, page: usize) -> usize {
        let common = self.registers[COMMON];
        let pages = [1, 4, 8, 16][usize::from(common & 3)];
        let is_common =
            common & COMMON_BOTTOM != 0 && page < pages || common & COMMON_TOP != 0 && page >= PAGES - pages;
        if is_common { 0 } else { usize::from(self.registers[0] >> 6 & 1) }
    }

    fn decode(&self, page: usize) -> Chip {
        let (configuration, address) = (self.registers[0], page * PAGE);
        let (choice, system_rom) = match address {
            0x4000..0x8000 if configuration & 2 == 0 => return Chip::Basic,
            ..0x8000 => (3, Chip::Nothing),
            0x8000..0xc000 => (configuration >> 2 & 3, Chip::Basic),
            0xd000..0xe000 if configuration & 1 == 0 => return Chip::Io,
            0xd000..0xe000 => (configuration >> 4 & 3, Chip::Characters),
            _ => (configuration >> 4 & 3, Chip::Kernal),
        };
        match choice {
            0 => system_rom,
            2 if self.cartridge.as_ref().is_some_and(|rom| address < rom.end()) => Chip::Cartridge,
            3 => Chip::Ram { bank: self.bank_of(page) },
            _ => Chip::Nothing,
        }
    }
}
