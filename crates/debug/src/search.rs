//! The host's side of one search by the harness.

use ply8_chess::Position;
use ply8_ir::Space;
use ply8_ir::interpreter::{Host, Reply};
use ply8_protocol::{DATA, Finding, Opcode, SIGNAL, commands_in, read_finding};

/// It is also the interpreter's channel.
pub struct Search {
    position: Position,
    depth: u8,
    /// The channel's first register.
    address: u16,
    /// What the engine has yet to be sent.
    pub outgoing: std::collections::VecDeque<u8>,
    pub incoming: Vec<u8>,
    /// The answers that come before those of the search.
    preamble: usize,
}

impl Search {
    pub fn new(position: Option<&Position>, depth: u8, address: u16) -> Search {
        let commands = position.map_or(vec![Opcode::Think as u8], |it| commands_in(it, &[Opcode::Think]));
        Search {
            position: position.cloned().unwrap_or_else(Position::start),
            depth,
            address,
            preamble: position.is_some().into(),
            outgoing: commands.into(),
            incoming: Vec::new(),
        }
    }

    /// Answers a whole report. That of the end gives the result.
    pub fn answer(&mut self) -> Option<String> {
        let (&is_iteration, rest) = self.incoming.get(self.preamble..)?.split_first()?;
        let mut bytes = rest.iter().copied();
        let Finding { depth, score, line } = read_finding(|| bytes.next().ok_or(())).ok()?;
        if is_iteration != 0 {
            self.outgoing.push_back((depth < self.depth).into());
            self.incoming.truncate(self.preamble);
            return None;
        }
        let best = match line.into_iter().next().unwrap_or(Err("no move".to_owned())) {
            Ok(best) if self.position.legal_moves().contains(&best) => self.position.san(best),
            Ok(best) => format!("the illegal move {best}"),
            Err(cause) => cause,
        };
        Some(format!("The search has ended at depth {depth}, with the score {score}: {best}."))
    }
}

impl Host for Search {
    fn read(&mut self, _: Space, address: u16) -> Reply<u8> {
        match address.wrapping_sub(self.address) {
            DATA => self.outgoing.pop_front().map_or(Reply::Unknown, Reply::Done),
            SIGNAL => Reply::Done(0),
            _ => Reply::Unknown,
        }
    }

    fn write(&mut self, _: Space, address: u16, byte: u8) -> Reply<()> {
        if address != self.address {
            return Reply::Unknown;
        }
        self.incoming.push(byte);
        Reply::Done(())
    }
}
