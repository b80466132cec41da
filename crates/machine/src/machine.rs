//! A machine from outside.

use thiserror::Error;

use crate::{Cell, Channel, Disk, Fault, Lamp, Picture, Tone};

/// Why a run ended without a fault. All but `Exit` can be resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The time asked for has passed.
    Elapsed,
    /// The program read the command channel with nothing queued, and was given 0.
    ChannelEmpty,
    /// The program wrote a byte to the command channel.
    ChannelOutput,
    /// The next instruction is at this address, which has a breakpoint.
    Breakpoint(u16),
    /// The program has ended, or gone back to its operating system.
    Exit,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum InputError {
    #[error("this machine has no key `{0}`")]
    NoSuchKey(String),
    #[error("this machine cannot type {0:?}")]
    NoSuchCharacter(char),
    #[error("this machine has no squares to press")]
    NoSquares,
    #[error("there is no square {0}: they count from 0 to 63")]
    NoSuchSquare(u8),
    #[error("this machine has no drive to save to")]
    NoDrive,
}

/// The CPU that runs the engine, as a harness or a profiler sees it.
pub trait Processor {
    /// Time since power-on, stolen cycles included.
    fn cycles(&self) -> u64;

    /// The address of the next instruction.
    fn pc(&self) -> u16;

    /// The address of the byte pushed last, on a CPU whose stack is in memory.
    fn stack_pointer(&self) -> Option<u16>;

    /// A byte of RAM or ROM, without touching any device.
    fn peek(&self, address: u16) -> u8;

    fn set_breakpoint(&mut self, address: u16, set: bool);

    fn channel(&mut self) -> Option<&mut Channel>;
}

/// An emulated board. The provided methods describe one that lacks the part in question.
pub trait Machine: Send {
    fn processor(&self) -> &dyn Processor;

    fn processor_mut(&mut self) -> &mut dyn Processor;

    /// [`Processor::cycles`] in a second.
    fn clock_hz(&self) -> u32;

    /// Runs whole instructions until the processor has reached `cycle`, or something stops it.
    fn run_until(&mut self, cycle: u64) -> Result<Stop, Fault>;

    fn run_cycles(&mut self, cycles: u64) -> Result<Stop, Fault> {
        self.run_until(self.processor().cycles().saturating_add(cycles))
    }

    fn run_seconds(&mut self, seconds: f64) -> Result<Stop, Fault> {
        self.run_cycles((seconds * f64::from(self.clock_hz())) as u64)
    }

    /// Runs one instruction, or enters one interrupt.
    fn step(&mut self) -> Result<Stop, Fault> {
        self.run_cycles(1)
    }

    /// Emulated time since power-on.
    fn seconds(&self) -> f64 {
        self.processor().cycles() as f64 / f64::from(self.clock_hz())
    }

    /// The label of every key.
    fn keys(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Holds a key down, or lets it go.
    fn set_key(&mut self, label: &str, _down: bool) -> Result<(), InputError> {
        Err(InputError::NoSuchKey(label.to_owned()))
    }

    /// Holds a square down, or lets it go. Squares count from a1 = 0 by b1 = 1 to h8 = 63.
    fn set_square(&mut self, _square: u8, _down: bool) -> Result<(), InputError> {
        Err(InputError::NoSquares)
    }

    /// Queues text, which is typed at a person's pace as the machine runs. `\n` is Return.
    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        text.chars().next().map_or(Ok(()), |first| Err(InputError::NoSuchCharacter(first)))
    }

    /// Whether queued text has yet to reach the program.
    fn is_typing(&self) -> bool {
        false
    }

    /// Every lamp, as it has looked for the last moments.
    fn lamps(&self) -> Vec<Lamp> {
        Vec::new()
    }

    /// What a console has printed since the last call.
    fn take_printed(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// The rows of a screen, as text.
    fn screen_text(&self) -> Option<Vec<String>> {
        None
    }

    /// The same in colour.
    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        let cell = |character| Cell { character, ink: [0xE8; 3], paper: [0; 3] };
        Some(self.screen_text()?.iter().map(|row| row.chars().map(cell).collect()).collect())
    }

    fn picture(&self) -> Option<Picture> {
        None
    }

    /// The tones that have ended since the last call.
    fn take_tones(&mut self) -> Vec<Tone> {
        Vec::new()
    }

    /// What is in the drive that the program can save to.
    fn disk(&self) -> Option<&Disk> {
        None
    }

    /// Changes the disk in that drive.
    fn insert_disk(&mut self, _disk: Disk) -> Result<(), InputError> {
        Err(InputError::NoDrive)
    }

    /// Cuts the power, and returns what a battery keeps.
    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(None)
    }
}
