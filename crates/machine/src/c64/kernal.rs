//! The little of the KERNAL that programs pass through on their way to and from their own interrupt handlers.
//! No code of it is here: the board does these steps itself.

use ply8_emu::Core;

use super::C64;
use crate::Memory;

/// Where a program that `SYS` has called returns to.
pub(super) const BASIC: u16 = 0xa7ea;
/// The KERNAL's timer interrupts sixty times a second.
pub(super) const TIMER_PERIOD: u16 = 16_422;

/// The KERNAL passes interrupts on through these vectors in RAM.
const IRQ_HOOK: usize = 0x0314;
const BREAK_HOOK: usize = 0x0316;
const NMI_HOOK: usize = 0x0318;

const IRQ_ENTRY: u16 = 0xff48;
/// A handler ends by a jump to one of these. The first two acknowledge the timer.
const HOUSEKEEPING: u16 = 0xea31;
const ACKNOWLEDGE: u16 = 0xea7e;
const RETURN: u16 = 0xea81;
const NMI_RETURN: u16 = 0xfebc;
const BREAK_HANDLER: u16 = 0xfe66;
const NMI_HANDLER: u16 = 0xfe47;

const ENTRY_CYCLES: u64 = 29;
const RETURN_CYCLES: u64 = 22;
const BREAK_FLAG: u8 = 0x10;
const ALWAYS_SET: u8 = 0x20;

pub(super) fn set_hooks(memory: &mut Memory) {
    let hooks = [HOUSEKEEPING, BREAK_HANDLER, NMI_HANDLER].map(u16::to_le_bytes);
    memory.bytes[IRQ_HOOK..][..6].copy_from_slice(hooks.as_flattened());
}

/// A byte of the CPU's vectors for NMI and IRQ.
pub(super) fn vector(address: u16, memory: &Memory) -> Option<u8> {
    let half = usize::from(address % 2);
    match address {
        0xfffa | 0xfffb => Some(memory.bytes[NMI_HOOK + half]),
        0xfffe | 0xffff => Some(IRQ_ENTRY.to_le_bytes()[half]),
        _ => None,
    }
}

impl C64 {
    /// Does what the KERNAL would where the CPU stands. False if that takes the ROM.
    pub(super) fn serve_kernal(&mut self) -> bool {
        let (cpu, memory) = (&mut self.system.cpu, &mut self.system.memory.bytes);
        let stack = |pointer: u8, above: u8| 0x100 + usize::from(pointer.wrapping_add(above));
        match cpu.pc {
            IRQ_ENTRY => {
                cpu.s = cpu.s.wrapping_sub(3);
                for (above, register) in (1..).zip([cpu.y, cpu.x, cpu.a]) {
                    memory[stack(cpu.s, above)] = register;
                }
                let hook = if memory[stack(cpu.s, 4)] & BREAK_FLAG != 0 { BREAK_HOOK } else { IRQ_HOOK };
                (cpu.pc, cpu.x) = (u16::from_le_bytes([memory[hook], memory[hook + 1]]), cpu.s);
                cpu.stall(ENTRY_CYCLES);
            }
            HOUSEKEEPING | ACKNOWLEDGE => {
                self.parts.chips.cias[0].acknowledge(cpu.cycles);
                cpu.pc = RETURN;
            }
            RETURN | NMI_RETURN => {
                let [y, x, a, flags, low, high] = [1, 2, 3, 4, 5, 6].map(|above| memory[stack(cpu.s, above)]);
                (cpu.y, cpu.x, cpu.a, cpu.p) = (y, x, a, flags & !BREAK_FLAG | ALWAYS_SET);
                (cpu.pc, cpu.s) = (u16::from_le_bytes([low, high]), cpu.s.wrapping_add(6));
                cpu.stall(RETURN_CYCLES);
            }
            _ => return false,
        }
        true
    }
}
