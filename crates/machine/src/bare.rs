//! The bare CPUs: generic boards with four more registers, through which start-up code fetches
//! the input of `main` and reports its result.

use ply8_target::{FrontEnd, Target};
use thiserror::Error;

use self::bare_registers::{CALLING, DATA, INPUT, RESULT_HIGH, RESULT_LOW, STATUS};
use crate::generic::{self, Generic, Serial};
use crate::{Access, Board, BootError, Fault, Machine, PanelKind, Place, Setup, Stop, Wiring};

pub(crate) const BOARD: Board = Board {
    name: Target::BARE,
    panel: PanelKind::Terminal,
    front_end: FrontEnd::Console,
    screens: &[],
    boot: |setup| Ok(Bare::boot(setup)?.board),
};

/// Where the registers begin on a CPU with ports, and on one without.
const FIRST_PORT: Place = Place::Port(0x10);
const FIRST_ADDRESS: Place = Place::Address(0x5F00);

/// The registers, counted from the first.
pub mod bare_registers {
    pub const DATA: u8 = 0;
    pub const STATUS: u8 = 1;
    pub const INPUT: u8 = 2;
    /// Written by the instruction just before the call of `main`.
    pub const CALLING: u8 = 3;
    pub const RESULT_LOW: u8 = 4;
    /// A write here ends the program.
    pub const RESULT_HIGH: u8 = 5;
}

/// The size of a call instruction on every CPU.
const CALL_BYTES: u16 = 3;

pub struct Bare {
    board: Box<dyn Generic>,
}

/// One call of `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub result: u16,
    /// From the first instruction of `main` through its return.
    pub cycles: u64,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum CallError {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("the program is still running after the limit of {limit} cycles, at ${pc:04X}")]
    OutOfCycles { limit: u64, pc: u16 },
}

impl Bare {
    pub fn boot(setup: &Setup) -> Result<Self, BootError> {
        let base = if Wiring::of(setup)?.cpu.info().ports { FIRST_PORT } else { FIRST_ADDRESS };
        let serial = Serial { data: base.plus(DATA), status: base.plus(STATUS), can_read: 1, can_write: 2 };
        let mut board = generic::wire(setup, Some(serial), false)?;
        board.registers().bench =
            Some(Bench { base, input: setup.input, calling: false, result_low: 0, result: None });
        Ok(Self { board })
    }

    /// For a caller that steps through `main` itself, after `enter_main`.
    pub fn machine(&mut self) -> &mut dyn Machine {
        self.board.as_mut()
    }

    pub fn as_machine(&self) -> &dyn Machine {
        self.board.as_ref()
    }

    /// What `main` has returned, once the program has ended.
    pub fn result(&mut self) -> Option<u16> {
        self.bench().result
    }

    /// Runs the program from power-on to its end, for at most `limit` cycles in all.
    pub fn call_main(&mut self, input: u8, limit: u64) -> Result<Call, CallError> {
        let return_address = self.enter_main(input, limit)?;
        let start = self.board.processor().cycles();
        self.board.processor_mut().set_breakpoint(return_address, true);
        let mut end = None;
        let result = loop {
            if let Some(result) = self.bench().result {
                break result;
            }
            if self.advance(limit)? == Stop::Breakpoint(return_address) {
                end.get_or_insert(self.board.processor().cycles());
            }
        };
        // A program that quits from within never returns.
        let cycles = end.unwrap_or(self.board.processor().cycles()) - start;
        Ok(Call { result, cycles })
    }

    /// Runs up to the first instruction of `main`, and gives the address that it will return to.
    pub fn enter_main(&mut self, input: u8, limit: u64) -> Result<u16, CallError> {
        self.bench().input = input;
        while !self.bench().calling {
            self.advance(limit)?;
        }
        let return_address = self.board.processor().pc().wrapping_add(CALL_BYTES);
        self.board.step()?;
        Ok(return_address)
    }

    fn advance(&mut self, limit: u64) -> Result<Stop, CallError> {
        if self.board.processor().cycles() >= limit {
            return Err(CallError::OutOfCycles { limit, pc: self.board.processor().pc() });
        }
        Ok(self.board.run_slice(limit)?)
    }

    fn bench(&mut self) -> &mut Bench {
        self.board.registers().bench.as_mut().expect("a bare board has these registers")
    }
}

pub(crate) struct Bench {
    base: Place,
    input: u8,
    calling: bool,
    result_low: u8,
    pub(crate) result: Option<u16>,
}

impl Bench {
    pub(crate) fn get(&self, place: Place) -> Option<u8> {
        (place == self.base.plus(INPUT)).then_some(self.input)
    }

    pub(crate) fn set(&mut self, place: Place, value: u8, access: &mut Access) -> Option<()> {
        match (CALLING..=RESULT_HIGH).find(|&register| place == self.base.plus(register))? {
            CALLING => self.calling = true,
            RESULT_LOW => self.result_low = value,
            _ => self.result = Some(u16::from_le_bytes([self.result_low, value])),
        }
        access.hold = Some(0);
        Some(())
    }
}
