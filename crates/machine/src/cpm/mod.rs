//! A Z80 at 4 MHz with CP/M 2.2 in 48 KB, a terminal and one drive.
//!
//! No vendor code runs: the BDOS and the warm boot are breakpoints, and the board serves each call itself. It
//! promises no more than CP/M does, so a call scrambles every register that does not hold its result.

mod drive;

use std::collections::VecDeque;

use ply8_emu::{Core, Z80};
use ply8_image::{Format, com, ibm3740};
use ply8_target::FrontEnd;

use self::drive::Drive;
use crate::{
    Board, BootError, Computer, Devices, Disk, Fault, FaultKind, InputError, Machine, Mapping, Memory, Panel,
    PanelKind, Processor, Schedule, Setup, Stop, System,
};

pub(crate) const BOARD: Board =
    Board { name: "cpm", panel: PanelKind::Terminal, front_end: FrontEnd::Console, screens: &[], boot };

const CLOCK_HZ: u32 = 4_000_000;
const BDOS: u16 = 0xac06;
const WARM_BOOT: u16 = 0xba03;
/// The file control blocks and the command tail lie from here to the program.
const DEFAULT_FCB: usize = 0x5c;
const COMMAND_TAIL: u16 = 0x80;
/// The command processor's stack, which has room for eight words.
const ENTRY_STACK: u16 = 0xabaa;
/// What a BIOS with interrupts may push at any moment: every register, and a few return addresses.
const INTERRUPT_STACK: u32 = 32;
const CALL_CYCLES: u64 = 300;
/// Ten bits at 9,600 baud.
const CHARACTER_CYCLES: u64 = CLOCK_HZ as u64 / 960;

type Cpm = Computer<System<Z80>, Bdos>;

struct Bdos {
    noise: fastrand::Rng,
    typed: VecDeque<u8>,
    printed: Vec<u8>,
    drive: Drive,
    /// Whether the BDOS has printed a fatal error, and waits for a key.
    is_aborting: bool,
    vain_key_requests: u64,
    borrows_stack: bool,
}

struct NoDevices;

impl Devices for NoDevices {}

/// How a call of the BDOS ends.
enum Service {
    Return(u16),
    AwaitKey,
    /// Prints this, waits for a key, and jumps to address 0.
    Abort(String),
    WarmBoot,
    Exit,
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (file, format) = setup.image(&[Format::Com, Format::CpmDisk])?;
    let program = format.read(&file.bytes).map_err(|error| file.refuse(error))?;
    if let excess @ 1.. = program.end().saturating_sub(usize::from(ENTRY_STACK & 0xff00)) {
        return Err(file.refuse(format!("it is {excess} bytes too long for a system of 48 KB")));
    }
    let files = if format == Format::CpmDisk { ibm3740::read(&file.bytes) } else { Ok(Vec::new()) };
    let drive =
        Drive::new(setup.is_worst_case.into(), Disk::with(files.map_err(|error| file.refuse(error))?));

    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    let jump = |address: u16| [0xc3, address as u8, (address >> 8) as u8];
    memory.load(0, &jump(WARM_BOOT), Mapping::Rom);
    // A program catches the BDOS's fatal errors by changing where that jump goes.
    memory.map(1..3, Mapping::Ram);
    memory.load(5, &jump(BDOS), Mapping::Rom);
    memory.map(DEFAULT_FCB..BDOS.into(), Mapping::Ram);
    if setup.is_lenient {
        // The I/O byte, the drive, and the blank file names of a command without arguments.
        memory.load(3, &[0, 0], Mapping::Ram);
        memory.map(8..DEFAULT_FCB, Mapping::Ram);
        memory.load(DEFAULT_FCB, &b"\0           \0\0\0\0".repeat(2), Mapping::Ram);
    }
    memory.load(com::ORIGIN.into(), &program.flatten(0), Mapping::Ram);
    memory.bytes[usize::from(COMMAND_TAIL)] = 0;
    memory.load(ENTRY_STACK.into(), &WARM_BOOT.to_le_bytes(), Mapping::Ram);
    memory.set_breakpoint(BDOS, true);
    memory.set_breakpoint(WARM_BOOT, true);

    let stack = setup.stack_less(INTERRUPT_STACK).map_err(|problem| file.refuse(problem))?;
    let mut system = System::<Z80>::new(memory, &Setup { stack, ..setup.clone() }, &mut noise);
    (system.cpu.pc, system.cpu.sp) = (com::ORIGIN, ENTRY_STACK);
    let (typed, printed) = Default::default();
    let parts = Bdos {
        noise,
        typed,
        printed,
        drive,
        is_aborting: false,
        vain_key_requests: 0,
        borrows_stack: setup.is_worst_case,
    };
    Ok(Box::new(Cpm { system, parts, clock_hz: CLOCK_HZ }))
}

impl Cpm {
    fn serve(&mut self) -> Result<Service, FaultKind> {
        let Z80 { c: function, d, e, .. } = self.system.cpu;
        let argument = u16::from_le_bytes([e, d]);
        let asks_for_key = matches!((function, e), (1 | 10 | 11, _) | (6, 0xff)) || self.parts.is_aborting;
        self.parts.vain_key_requests += u64::from(asks_for_key && self.parts.typed.is_empty());
        let result = match function {
            _ if self.parts.is_aborting => {
                self.parts.is_aborting = self.parts.typed.pop_front().is_none();
                return Ok(if self.parts.is_aborting { Service::AwaitKey } else { Service::WarmBoot });
            }
            0 => return Ok(Service::Exit),
            1 => {
                let Some(key) = self.parts.typed.pop_front() else { return Ok(Service::AwaitKey) };
                if key >= b' ' || b"\r\n\t\x08".contains(&key) {
                    self.print(key);
                }
                key
            }
            6 if e == 0xff => self.parts.typed.pop_front().unwrap_or(0),
            2 | 6 => self.print(e),
            9 => self.print_string(argument)?,
            10 => return self.read_line(argument),
            // Systems differ in which value other than zero they give.
            11 => self.parts.noise.u8(1..) * u8::from(!self.parts.typed.is_empty()),
            12 => 0x22,
            _ => return self.parts.drive.serve(function, argument, &mut self.system.memory),
        };
        Ok(Service::Return(result.into()))
    }

    /// Gives the noise that such a call returns.
    fn print(&mut self, byte: u8) -> u8 {
        self.parts.printed.push(byte);
        self.system.cpu.stall(CHARACTER_CYCLES);
        self.parts.noise.u8(..)
    }

    fn print_string(&mut self, start: u16) -> Result<u8, FaultKind> {
        for address in start.. {
            match program_memory(&mut self.system.memory, address, 1)?[0] {
                b'$' => break,
                byte => self.print(byte),
            };
        }
        Ok(self.parts.noise.u8(..))
    }

    /// Takes a line once all of it has been typed.
    fn read_line(&mut self, buffer: u16) -> Result<Service, FaultKind> {
        let room = usize::from(program_memory(&mut self.system.memory, buffer, 1)?[0]);
        let end = self.parts.typed.iter().take(room).position(|key| b"\r\n".contains(key));
        let Some(length) = end.or((self.parts.typed.len() >= room).then_some(room)) else {
            self.parts.vain_key_requests += 1;
            return Ok(Service::AwaitKey);
        };
        let line: Vec<u8> =
            self.parts.typed.drain(..length + usize::from(end.is_some())).take(length).collect();
        let buffer = program_memory(&mut self.system.memory, buffer, 2 + length)?;
        buffer[1] = length as u8;
        buffer[2..].copy_from_slice(&line);
        for byte in line {
            self.print(byte);
        }
        Ok(Service::Return(self.print(b'\r').into()))
    }

    fn run_program(&mut self, cycle: u64) -> Result<Stop, Fault> {
        self.system.run(&mut NoDevices, cycle).map_err(|fault| match fault.kind {
            FaultKind::StackOverflow { address, .. } if self.parts.borrows_stack => {
                let kind = FaultKind::Board(format!(
                    "a push to ${address:04X} that leaves a BIOS's interrupts no room (see `stack_reserve`)"
                ));
                Fault { kind, ..fault }
            }
            FaultKind::WildJump(address @ WARM_BOOT..) => {
                let kind = FaultKind::not_emulated(&format!("the BIOS at ${address:04X}"));
                Fault { kind, ..fault }
            }
            _ => fault,
        })
    }

    fn return_address(&self) -> u16 {
        let sp = self.system.cpu.sp;
        u16::from_le_bytes([self.system.peek(sp), self.system.peek(sp.wrapping_add(1))])
    }

    fn return_with(&mut self, result: u16) {
        let (pc, sp) = (self.return_address(), self.system.cpu.sp);
        let cpu = &mut self.system.cpu;
        cpu.scramble(&mut self.parts.noise);
        cpu.stall(CALL_CYCLES);
        (cpu.pc, cpu.sp, cpu.r) = (pc, sp.wrapping_add(2), self.parts.noise.u8(..));
        [cpu.l, cpu.h] = result.to_le_bytes();
        [cpu.a, cpu.b] = result.to_le_bytes();
    }
}

/// The part of the program's memory that a call points to.
fn program_memory(memory: &mut Memory, address: u16, length: usize) -> Result<&mut [u8], FaultKind> {
    let start = usize::from(address);
    if start < DEFAULT_FCB || start + length > usize::from(BDOS) {
        return Err(FaultKind::Board(format!(
            "a BDOS call that reaches ${address:04X}, outside the program"
        )));
    }
    Ok(&mut memory.bytes[start..start + length])
}

impl Schedule for Cpm {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        while self.system.cycles() < cycle {
            let service = match self.run_program(cycle)? {
                Stop::Breakpoint(BDOS) => self.serve(),
                Stop::Breakpoint(WARM_BOOT) => Ok(Service::Exit),
                stop => return Ok(stop),
            };
            let call = self.return_address().wrapping_sub(3);
            match service.map_err(|kind| Fault { pc: call, ..self.system.fault(kind) })? {
                Service::Return(result) => self.return_with(result),
                Service::AwaitKey => self.system.cpu.stall(cycle.saturating_sub(self.system.cycles())),
                Service::Abort(message) => {
                    self.parts.printed.extend(message.bytes());
                    self.parts.is_aborting = true;
                }
                Service::WarmBoot => {
                    self.return_with(0);
                    (self.system.cpu.pc, self.system.cpu.sp) = (0, WARM_BOOT);
                }
                Service::Exit => return Ok(Stop::Exit),
            }
        }
        Ok(Stop::Elapsed)
    }
}

impl Panel for Cpm {
    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        if let Some(foreign) = text.chars().find(|c| !c.is_ascii()) {
            return Err(InputError::NoSuchCharacter(foreign));
        }
        self.parts.typed.extend(text.replace('\n', "\r").bytes());
        Ok(())
    }

    fn is_typing(&self) -> bool {
        !self.parts.typed.is_empty()
    }

    fn vain_key_requests(&self) -> u64 {
        self.parts.vain_key_requests
    }

    fn printed(&self) -> &[u8] {
        &self.parts.printed
    }

    fn disk(&self) -> Option<&Disk> {
        Some(self.parts.drive.disk())
    }

    fn insert_disk(&mut self, disk: Disk) -> Result<(), InputError> {
        self.parts.drive.insert(disk);
        Ok(())
    }
}
