//! The operands that a ModRM byte can name.

use super::*;

/// The sums of registers that address memory, with their segment and their clocks.
const ADDRESSES: [(&str, Places, u8); 8] = [
    ("bx+si", BX | SI | DS, 7),
    ("bx+di", BX | DI | DS, 8),
    ("bp+si", BP | SI | SS, 8),
    ("bp+di", BP | DI | SS, 7),
    ("si", SI | DS, 5),
    ("di", DI | DS, 5),
    ("bp", BP | SS, 5),
    ("bx", BX | DS, 5),
];

/// The encoding that `[bp]` would have stands for a bare address.
const DIRECT: u8 = 0x06;
const REGISTER_MODE: u8 = 0xc0;

/// A register, or one way to address memory.
pub struct Operand {
    pub text: String,
    /// The text with the size keyword that memory needs where no register gives it.
    pub sized: String,
    /// The register, or [`MEMORY`].
    pub place: Places,
    /// The registers that its address is made of.
    pub address: Places,
    pub address_clocks: u8,
    /// The mod and r/m bits.
    bits: u8,
    transfer_clocks: u8,
}

impl Operand {
    pub fn is_memory(&self) -> bool {
        self.place == MEMORY
    }

    /// What its value depends on.
    pub fn value(&self) -> Places {
        self.place | self.address
    }

    /// A register's number.
    pub fn number(&self) -> u8 {
        self.bits & 7
    }

    /// The ModRM byte with `middle`, a register's number or more of the opcode, between its own bits.
    pub fn modrm(&self, middle: u8) -> u8 {
        self.bits | middle << 3
    }

    /// From the two figures for the 8086, and how often the instruction transfers this operand.
    pub fn clocks(&self, in_register: u8, in_memory: u8, transfers: u8) -> u8 {
        match self.is_memory() {
            true => in_memory + self.address_clocks + transfers * self.transfer_clocks,
            false => in_register,
        }
    }
}

/// Every operand of one width.
pub struct Operands {
    /// The low bit of most opcodes: 0 for bytes and 1 for words.
    pub w: u8,
    pub immediate: &'static str,
    /// What each transfer takes more than on the 8086.
    pub transfer_clocks: u8,
    /// The eight registers first.
    pub all: Vec<Operand>,
}

impl Operands {
    /// For bytes and for words.
    pub fn both() -> [Operands; 2] {
        [Operands::new(0, "byte", "{n}", BYTE_REGISTERS), Operands::new(1, "word", "{nn}", WORD_REGISTERS)]
    }

    fn new(w: u8, keyword: &str, immediate: &'static str, registers: [(&str, Places); 8]) -> Operands {
        let transfer_clocks = 4 * w;
        let register = |(number, (name, place)): (u8, (&str, Places))| Operand {
            text: name.into(),
            sized: name.into(),
            place,
            address: 0,
            address_clocks: 0,
            bits: REGISTER_MODE | number,
            transfer_clocks,
        };
        let mut all: Vec<_> = (0..).zip(registers).map(register).collect();
        for (mode, displacement, more) in [(0x00, "", 0), (0x40, "+{d}", 4), (0x80, "+{nn}", 4)] {
            for (bits, (sum, places, clocks)) in (mode..).zip(ADDRESSES) {
                let (text, address, address_clocks) = match bits {
                    DIRECT => ("[{nn}]".to_owned(), DS, 6),
                    _ => (format!("[{sum}{displacement}]"), places, clocks + more),
                };
                let sized = format!("{keyword} {text}");
                all.push(Operand {
                    text,
                    sized,
                    place: MEMORY,
                    address,
                    address_clocks,
                    bits,
                    transfer_clocks,
                });
            }
        }
        Operands { w, immediate, transfer_clocks, all }
    }

    pub fn registers(&self) -> &[Operand] {
        &self.all[..8]
    }

    pub fn memory(&self) -> &[Operand] {
        &self.all[8..]
    }

    /// AL or AX.
    pub fn accumulator(&self) -> &Operand {
        &self.all[0]
    }

    /// Each operand with each register.
    pub fn with_registers(&self) -> impl Iterator<Item = (&Operand, &Operand)> {
        self.all.iter().flat_map(|operand| self.registers().iter().map(move |register| (operand, register)))
    }
}
