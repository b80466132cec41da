//! The command channel of a harness build: a byte in and a byte out, which no real board has.

use std::collections::VecDeque;

/// Where a device register answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Port(u8),
    Address(u16),
}

/// Two queues between the host and the program. They hide any device at the same place.
#[derive(Clone, Debug)]
pub struct Channel {
    /// A read here takes the next byte of `to_program`. With none left it gives 0, and the run
    /// pauses with [`Stop::ChannelEmpty`](crate::Stop::ChannelEmpty).
    pub input: Place,
    /// A write here adds to `from_program`. It may be the same place as `input`.
    pub output: Place,
    pub to_program: VecDeque<u8>,
    pub from_program: Vec<u8>,
    /// Whether each write pauses the run with [`Stop::ChannelOutput`](crate::Stop::ChannelOutput).
    pub pause_on_output: bool,
}

impl Channel {
    pub fn new(input: Place, output: Place) -> Self {
        Self { input, output, to_program: VecDeque::new(), from_program: Vec::new(), pause_on_output: true }
    }
}
