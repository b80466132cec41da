//! A 64 KB address space.
//!
//! Each address has a byte and a set of permissions, so an access to RAM or ROM is one test and
//! one move on every board. Whatever is not permitted goes the slow way, to the board's devices.

use std::ops::Range;

use crate::Place;

const SIZE: usize = 0x1_0000;

pub(crate) const READ: u8 = 1;
pub(crate) const WRITE: u8 = 2;
pub(crate) const EXECUTE: u8 = 4;
pub(crate) const BREAKPOINT: u8 = 8;
const TAPPED: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    Ram,
    /// Writes go to [`Devices::write`](crate::Devices::write).
    Rom,
    /// Every access goes to the board's [`Devices`](crate::Devices), and is a fault unless they
    /// take it.
    Devices,
}

pub struct Memory {
    /// Loaders and video chips may reach these whatever the mapping.
    pub bytes: [u8; SIZE],
    permissions: [u8; SIZE],
}

impl Memory {
    /// All noise, and nothing mapped.
    pub fn new(noise: &mut fastrand::Rng) -> Box<Self> {
        let mut memory = Box::new(Self { bytes: [0; SIZE], permissions: [0; SIZE] });
        noise.fill(&mut memory.bytes);
        memory
    }

    /// Changes what answers at some addresses; their bytes and breakpoints stay.
    pub fn map(&mut self, addresses: Range<usize>, mapping: Mapping) {
        let granted = match mapping {
            Mapping::Ram => READ | WRITE | EXECUTE,
            Mapping::Rom => READ | EXECUTE,
            Mapping::Devices => 0,
        };
        for permissions in &mut self.permissions[addresses] {
            let has_breakpoint = *permissions & BREAKPOINT != 0;
            let granted = if *permissions & TAPPED != 0 { granted & !WRITE | TAPPED } else { granted };
            *permissions = if has_breakpoint { granted & !EXECUTE | BREAKPOINT } else { granted };
        }
    }

    /// Copies `contents` to `start` and maps them.
    pub fn load(&mut self, start: usize, contents: &[u8], mapping: Mapping) {
        let addresses = start..start + contents.len();
        self.bytes[addresses.clone()].copy_from_slice(contents);
        self.map(addresses, mapping);
    }

    /// Copies a program to its addresses, whatever is mapped there.
    pub(crate) fn copy_in(&mut self, program: &ply8_image::Memory) {
        program.bytes().for_each(|(address, byte)| self.bytes[usize::from(address)] = byte);
    }

    /// Unmaps whatever would hide a device register.
    pub(crate) fn make_way_for(&mut self, register: Place) {
        if let Place::Address(address) = register {
            self.map(address.into()..usize::from(address) + 1, Mapping::Devices);
        }
    }

    /// Sends every write to an address the slow way, whatever is mapped there.
    pub(crate) fn tap(&mut self, address: u16) {
        let permissions = &mut self.permissions[usize::from(address)];
        *permissions = *permissions & !WRITE | TAPPED;
    }

    /// A breakpoint needs no memory under it, so it can stand for a system call.
    pub fn set_breakpoint(&mut self, address: u16, set: bool) {
        let execute = if self.permits(address, READ) { EXECUTE } else { 0 };
        let permissions = &mut self.permissions[usize::from(address)];
        *permissions = *permissions & (READ | WRITE | TAPPED) | if set { BREAKPOINT } else { execute };
    }

    #[inline(always)]
    pub(crate) fn permits(&self, address: u16, permission: u8) -> bool {
        self.permissions[usize::from(address)] & permission != 0
    }
}
