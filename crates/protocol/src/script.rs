//! A host for a harness in the interpreter, whose commands are known beforehand.

use std::collections::VecDeque;

use ply8_ir::Space;
use ply8_ir::interpreter::{Host, Reply};

use crate::SIGNAL;

/// The host's end of the channel. Once the commands are used up, the run waits.
pub struct Script {
    address: u16,
    commands: VecDeque<u8>,
    /// All that the engine has sent.
    pub answers: Vec<u8>,
    /// How many more nodes the engine may search.
    pub(crate) nodes_left: u64,
}

impl Script {
    /// `address` is the channel's. The engine is never told to stop.
    pub fn new(address: u16, commands: Vec<u8>) -> Script {
        Script { address, commands: commands.into(), answers: Vec::new(), nodes_left: u64::MAX }
    }
}

impl Host for Script {
    fn read(&mut self, _: Space, address: u16) -> Reply<u8> {
        if address.wrapping_sub(self.address) == SIGNAL {
            self.nodes_left = self.nodes_left.saturating_sub(1);
            return Reply::Done((self.nodes_left == 0).into());
        }
        self.commands.pop_front().map_or(Reply::Wait, Reply::Done)
    }

    fn write(&mut self, _: Space, _: u16, byte: u8) -> Reply<()> {
        self.answers.push(byte);
        Reply::Done(())
    }
}
