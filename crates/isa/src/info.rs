//! What is true of each CPU, apart from its instructions.

use crate::Cpu;

/// The facts about one CPU. Code elsewhere asks for a fact, or matches on every [`Cpu`].
#[derive(Debug)]
pub struct CpuInfo {
    /// As written on the command line and in `target.toml`.
    pub name: &'static str,
    pub byte_order: ByteOrder,
    pub branch_base: BranchBase,
    /// ELF's `e_machine`, or 0 where ELF has no number for this CPU.
    pub elf_machine: u16,
    /// Its number in the note of ply8's ELF files. Stored objects depend on it.
    pub elf_note: u8,
    /// Whether RAM has addresses of its own, which may equal those of ROM.
    pub separate_ram: bool,
    /// Whether instructions reach the first 256 bytes of RAM by a one-byte address.
    pub zero_page: bool,
    /// Whether input and output have an address space of their own.
    pub ports: bool,
    /// The bytes of RAM on the chip that have no address in memory.
    pub scratchpad: u32,
    /// The cycles that it takes for what a 6502 does in a thousand, roughly.
    pub relative_cycles: u32,
    /// Whether ply8 compiles Ply for it.
    pub has_back_end: bool,
}

/// Which byte of a 16-bit value is stored first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    LowFirst,
    HighFirst,
}

/// The address that a relative branch counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchBase {
    NextInstruction,
    /// The byte that holds the distance.
    Field,
}

impl Cpu {
    pub const fn info(self) -> &'static CpuInfo {
        match self {
            Cpu::Z80 => &CpuInfo {
                name: "z80",
                byte_order: ByteOrder::LowFirst,
                branch_base: BranchBase::NextInstruction,
                elf_machine: 220,
                elf_note: 1,
                separate_ram: false,
                zero_page: false,
                ports: true,
                scratchpad: 0,
                relative_cycles: 3000,
                has_back_end: true,
            },
            Cpu::Mos6502 => &CpuInfo {
                name: "6502",
                byte_order: ByteOrder::LowFirst,
                branch_base: BranchBase::NextInstruction,
                elf_machine: 254,
                elf_note: 2,
                separate_ram: false,
                zero_page: true,
                ports: false,
                scratchpad: 0,
                relative_cycles: 1000,
                has_back_end: true,
            },
            Cpu::F8 => &CpuInfo {
                name: "f8",
                byte_order: ByteOrder::HighFirst,
                branch_base: BranchBase::Field,
                elf_machine: 0,
                elf_note: 3,
                separate_ram: false,
                zero_page: false,
                ports: true,
                scratchpad: 64,
                relative_cycles: 6000,
                has_back_end: true,
            },
            Cpu::I8048 => &CpuInfo {
                name: "8048",
                byte_order: ByteOrder::HighFirst,
                branch_base: BranchBase::NextInstruction,
                elf_machine: 0,
                elf_note: 4,
                separate_ram: true,
                zero_page: true,
                ports: true,
                scratchpad: 0,
                relative_cycles: 1000,
                has_back_end: false,
            },
            Cpu::I8086 => &CpuInfo {
                name: "8086",
                byte_order: ByteOrder::LowFirst,
                branch_base: BranchBase::NextInstruction,
                elf_machine: 0,
                elf_note: 5,
                separate_ram: false,
                zero_page: false,
                ports: true,
                scratchpad: 0,
                relative_cycles: 3000,
                has_back_end: true,
            },
        }
    }
}
