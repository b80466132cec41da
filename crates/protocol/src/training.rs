//! Finds an engine's hot code: behind the harness, it searches a few positions in the interpreter.

use std::collections::VecDeque;

use ply8_chess::Position;
use ply8_ir::interpreter::{Host, Reply, Trap};
use ply8_ir::{FunctionId, Program, RunCounts, Space};

use crate::{Opcode, SIGNAL};

/// An opening, a middlegame for each side, and an ending.
const POSITIONS: [&str; 4] = [
    "r1bqk2r/pp2bppp/2n1pn2/2pp4/2PP4/2N1PN2/PP2BPPP/R1BQK2R w KQkq",
    "r2q1rk1/1b2bppp/p2p1n2/1p2p3/3nP3/1BNP1N1P/PP3PP1/R1BQR1K1 w",
    "2r2rk1/p3qpp1/1pn1p2p/3p4/3P1P2/P1NQP3/1P4PP/2R2RK1 b",
    "8/2r2pk1/1p4p1/p2n3p/P6P/1P1B2P1/4RPK1/8 b",
];
const NODES: u32 = 600;
/// Ends the run of an engine that does not stop when told to.
const STEPS: u64 = 20_000_000;

/// `harness` has its channel at address 0.
pub fn run(harness: &Program, main: FunctionId) -> Result<RunCounts, Trap> {
    RunCounts::of_run(harness, |interpreter| {
        for fen in POSITIONS {
            let position = crate::position(&Position::from_fen(fen).expect("these positions are sound"));
            let commands =
                [&[Opcode::SetUp as u8][..], &position, &[Opcode::AllowPruning as u8, Opcode::Think as u8]]
                    .concat();
            interpreter.start(main, &[]);
            interpreter.run(&mut Trainer { commands: commands.into(), nodes: 0, answers: 0 }, STEPS)?;
        }
        Ok(())
    })
}

/// The host's end of the channel. It does not read what the engine sends.
struct Trainer {
    commands: VecDeque<u8>,
    nodes: u32,
    answers: u32,
}

impl Host for Trainer {
    fn read(&mut self, _: Space, address: u16) -> Reply<u8> {
        if address == SIGNAL {
            self.nodes += 1;
            return Reply::Done((self.nodes >= NODES).into());
        }
        if let Some(byte) = self.commands.pop_front() {
            return Reply::Done(byte);
        }
        // 1 asks for a deeper search and 0 ends it. Once it has ended, both are harmless commands.
        self.answers += 1;
        if self.answers > 12 {
            Reply::Wait
        } else {
            Reply::Done((self.nodes < NODES && self.answers < 10).into())
        }
    }

    fn write(&mut self, _: Space, _: u16, _: u8) -> Reply<()> {
        Reply::Done(())
    }
}
