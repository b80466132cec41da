//! The world outside the program: devices and assembly routines.

use super::{Memory, TrapKind};
use crate::Space;

/// The host's answer to one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply<T> {
    Done(T),
    /// Pause. The same request comes again when the run goes on.
    Wait,
    /// There is no such device or routine, which stops the run with a trap.
    Unknown,
}

impl<T> Reply<T> {
    /// The answer, or none if the run must wait.
    pub fn settle(self, unknown: impl FnOnce() -> TrapKind) -> Result<Option<T>, TrapKind> {
        match self {
            Reply::Done(answer) => Ok(Some(answer)),
            Reply::Wait => Ok(None),
            Reply::Unknown => Err(unknown()),
        }
    }
}

/// By default there is no device and no routine.
pub trait Host {
    fn read(&mut self, _space: Space, _address: u16) -> Reply<u8> {
        Reply::Unknown
    }

    fn write(&mut self, _space: Space, _address: u16, _byte: u8) -> Reply<()> {
        Reply::Unknown
    }

    /// Runs an extern function and gives its results. Missing ones are zero.
    fn call(&mut self, _name: &str, _args: &[u32], _memory: &mut Memory) -> Reply<Vec<u32>> {
        Reply::Unknown
    }
}

/// The host of a program that only computes.
pub struct NoHost;

impl Host for NoHost {}
