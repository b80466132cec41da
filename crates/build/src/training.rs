//! Finds an engine's hot code, so that a speed build spends its ROM there.
//!
//! The engine searches a few positions in the interpreter, behind the harness. Counts are kept by
//! place in the source, so they carry over to a build with any front end.

use std::collections::VecDeque;

use ply8_ir::Profile;
use ply8_ir::Space;
use ply8_ir::interpreter::{self, Host, Interpreter, Reply};
use ply8_source::{Diagnostic, Sources, Span};

use crate::pipeline;
use crate::recipe::Recipe;

/// An opening, a middlegame for each side, and an ending: the men, the side to move, the castling rights.
const POSITIONS: [(&str, u8, u8); 4] = [
    ("r1bqk2r/pp2bppp/2n1pn2/2pp4/2PP4/2N1PN2/PP2BPPP/R1BQK2R", 0, 15),
    ("r2q1rk1/1b2bppp/p2p1n2/1p2p3/3nP3/1BNP1N1P/PP3PP1/R1BQR1K1", 0, 0),
    ("2r2rk1/p3qpp1/1pn1p2p/3p4/3P1P2/P1NQP3/1P4PP/2R2RK1", 1, 0),
    ("8/2r2pk1/1p4p1/p2n3p/P6P/1P1B2P1/4RPK1/8", 1, 0),
];
const NODES: u32 = 600;
/// Ends the run of an engine that does not stop when told to.
const STEPS: u64 = 20_000_000;

// From the harness's protocol.
const SET_UP: u8 = 2;
const THINK: u8 = 8;
const NO_EN_PASSANT: u8 = 0x88;

/// `sources` are those of the build that wants the counts. There are none for a program without an engine.
pub(crate) fn profile(recipe: &Recipe, sources: &Sources, warnings: &mut Vec<Diagnostic>) -> Option<Profile> {
    let warning = |cause| {
        Diagnostic::warning("the training run failed, so this speed build only guesses which code is hot")
            .note(cause)
            .help("`ply8 verify --target interp` runs the engine in the same way")
    };
    train(&recipe.for_training()?, sources).map_err(|cause| warnings.push(warning(cause))).ok()
}

fn train(recipe: &Recipe, sources: &Sources) -> Result<Profile, String> {
    let lowered = pipeline::lower(recipe).map_err(|report| report.headline())?;
    let program = &lowered.compiled.program;
    let mut interpreter = Interpreter::new(program, &interpreter::Options { seed: 0, count_blocks: true });
    for (men, side, castling) in POSITIONS {
        let men = ply8_chess::placement(men)?
            .map(|letter| b"_PNBRQK__pnbrqk".iter().position(|&man| man == letter).unwrap_or(0) as u8);
        let commands = [&[SET_UP][..], &men, &[side, castling, NO_EN_PASSANT, 0, THINK]].concat();
        interpreter.start(program.function_named("main").ok_or("the harness has no `main`")?, &[]);
        let run = interpreter.run(&mut Trainer { commands: commands.into(), nodes: 0, answers: 0 }, STEPS);
        run.map_err(|trap| match lowered.sources.locate(trap.span) {
            Some(place) => format!("{trap}, at {place}"),
            None => trap.to_string(),
        })?;
    }
    let same_file = |file| sources.files().find(|&other| sources.name(other) == lowered.sources.name(file));
    let files: Vec<_> = lowered.sources.files().map(same_file).collect();
    let moved = |span: Span| Some(Span { file: (*files.get(span.file.0 as usize)?)?, ..span });
    Ok(Profile::of_run(program, &interpreter).moved(moved))
}

/// The host's end of the channel, at addresses 0 and 1. It does not read what the engine sends.
struct Trainer {
    commands: VecDeque<u8>,
    nodes: u32,
    answers: u32,
}

impl Host for Trainer {
    fn read(&mut self, _: Space, address: u16) -> Reply<u8> {
        if address == 1 {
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
