//! Finds an engine's hot code: behind the harness, it searches a few positions in the interpreter.

use ply8_chess::Position;
use ply8_ir::interpreter::{Host, Memory, Reply, Trap};
use ply8_ir::{FunctionId, Program, RunCounts, Space};

use crate::{Opcode, Script, commands_in};

/// An opening, a middlegame for each side, and an ending.
const POSITIONS: [&str; 4] = [
    "r1bqk2r/pp2bppp/2n1pn2/2pp4/2PP4/2N1PN2/PP2BPPP/R1BQK2R w KQkq",
    "r2q1rk1/1b2bppp/p2p1n2/1p2p3/3nP3/1BNP1N1P/PP3PP1/R1BQR1K1 w",
    "2r2rk1/p3qpp1/1pn1p2p/3p4/3P1P2/P1NQP3/1P4PP/2R2RK1 b",
    "8/2r2pk1/1p4p1/p2n3p/P6P/1P1B2P1/4RPK1/8 b",
];
const NODES: u64 = 600;
/// Ends the run of an engine that does not stop when told to.
const STEPS: u64 = 20_000_000;

/// `harness` has its channel at address 0. `externs` serves its calls of extern functions.
pub fn run(harness: &Program, main: FunctionId, externs: &mut dyn Host) -> Result<RunCounts, Trap> {
    RunCounts::of_run(harness, |interpreter| {
        for fen in POSITIONS {
            let position = Position::from_fen(fen).expect("these positions are sound");
            let mut script = Script::new(0, commands_in(&position, &[Opcode::AllowPruning, Opcode::Think]));
            script.nodes_left = NODES;
            interpreter.start(main, &[]);
            interpreter.run(&mut Trainer { script, replies: 0, externs }, STEPS)?;
        }
        Ok(())
    })
}

/// Keeps a search going after the script, without reading what the engine sends.
struct Trainer<'a> {
    script: Script,
    replies: u32,
    externs: &'a mut dyn Host,
}

impl Host for Trainer<'_> {
    fn read(&mut self, space: Space, address: u16) -> Reply<u8> {
        let scripted = self.script.read(space, address);
        if scripted != Reply::Wait {
            return scripted;
        }
        // 1 asks for a deeper search and 0 ends it. Once it has ended, both are harmless commands.
        self.replies += 1;
        if self.replies > 12 {
            Reply::Wait
        } else {
            Reply::Done((self.script.nodes_left > 0 && self.replies < 10).into())
        }
    }

    fn write(&mut self, space: Space, address: u16, byte: u8) -> Reply<()> {
        self.script.write(space, address, byte)
    }

    fn call(&mut self, name: &str, args: &[u32], memory: &mut Memory) -> Reply<Vec<u32>> {
        self.externs.call(name, args, memory)
    }
}
