//! The command channel of a harness build: two registers that no real board has.

use std::collections::VecDeque;

use ply8_target::Space;

use crate::Stop;

/// Where a device register answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Port(u8),
    Address(u16),
}

impl Place {
    pub fn new(space: Space, address: u16) -> Self {
        match space {
            Space::Port => Self::Port(address as u8),
            Space::Memory => Self::Address(address),
        }
    }

    pub(crate) fn plus(self, offset: u8) -> Self {
        match self {
            Self::Port(port) => Self::Port(port.wrapping_add(offset)),
            Self::Address(address) => Self::Address(address.wrapping_add(offset.into())),
        }
    }
}

/// Bytes pass both ways through the first register, and each byte out pauses the run, so the host
/// can queue its answer before the program asks for it. A read of the second is a signal, such as
/// a node searched. The two hide any device at the same places.
#[derive(Clone, Debug)]
pub struct Channel {
    pub(crate) data: Place,
    pub(crate) signal: Place,
    pub to_program: VecDeque<u8>,
    pub from_program: Vec<u8>,
    /// How many signals there have been.
    pub signals: u64,
    /// A signal reads 1 once `signals`, itself included, has reached this; 0 until then.
    pub stop_at: u64,
}

impl Channel {
    pub fn new(first: Place) -> Self {
        Self {
            data: first,
            signal: first.plus(1),
            to_program: VecDeque::new(),
            from_program: Vec::new(),
            signals: 0,
            stop_at: u64::MAX,
        }
    }

    /// The byte at `place` and any reason to pause, if the channel is there.
    pub(crate) fn read(&mut self, place: Place) -> Option<(u8, Option<Stop>)> {
        if place == self.signal {
            self.signals += 1;
            Some(((self.signals >= self.stop_at).into(), None))
        } else if place == self.data {
            Some(self.to_program.pop_front().map_or((0, Some(Stop::ChannelEmpty)), |byte| (byte, None)))
        } else {
            None
        }
    }
}
