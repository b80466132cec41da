//! The host's side of a harness build: an engine that takes commands, on any machine or in the interpreter.
//!
//! The host counts nodes and keeps the time, and does nothing else for the engine.

mod core;
mod search;

use std::sync::Arc;

use ply8_build::{Build, Lowered, Options, Purpose, Report, Target, Toolchain};
use ply8_chess::{Ending, Game, Move, Position};
use ply8_protocol::{self as protocol, Finding, Opcode};
use ply8_source::Diagnostic;

use self::core::{Core, Emulated, OnHost};
pub use self::search::{Cost, Nodes, SearchControl, SearchResult, Until};
use crate::boot::Firmware;
use crate::profile::CycleProfile;
use crate::{Executor, Hosted, Printer};

/// An engine that neither answers nor searches a node for so long hangs.
const SILENT_SECONDS: u64 = 60;
/// How often in an emulated second a search's [`SearchControl`] is asked.
const SLICES_PER_SECOND: u64 = 50;

/// A harness build, from which any number of engines can be started.
pub enum HarnessImage {
    Emulated(Box<Target>, Firmware),
    Hosted(Box<Hosted>, ply8_target::Channel),
}

impl HarnessImage {
    /// `build` is the target's harness.
    pub fn emulated(build: &Build) -> Result<HarnessImage, Report> {
        Ok(HarnessImage::Emulated(
            Box::new(build.target().clone()),
            Firmware::first_of(build).map_err(Diagnostic::error)?,
        ))
    }

    /// The engine on the host, with the parameters that it has on the target `like`, or else on a bare CPU.
    pub fn on_host(
        toolchain: &Toolchain,
        executor: Executor,
        like: Option<&Target>,
        options: &Options,
    ) -> Result<HarnessImage, Report> {
        let target = like.cloned().map_or_else(|| toolchain.target(crate::Runner::INTERPRETED), Ok)?;
        Self::hosted(toolchain.lower(&target, options, Purpose::Harness)?, executor, &target)
    }

    /// `lowered` is the target's harness.
    pub fn hosted(lowered: Lowered, executor: Executor, target: &Target) -> Result<HarnessImage, Report> {
        let harness = target.description.main_program().harness.as_ref();
        let harness = harness.ok_or_else(|| Diagnostic::error("the target has no command channel"))?;
        Ok(HarnessImage::Hosted(Box::new(Hosted::new(lowered, executor)?), harness.channel))
    }

    /// Switches on, with the noise of `seed` in memory, and begins a game.
    pub fn start(&self, seed: u64) -> Result<Harness<'_>, String> {
        self.start_printing(seed, Arc::new(|_| {}))
    }

    /// The same, and `printer` gets the lines of `debug_print`.
    pub fn start_printing(&self, seed: u64, printer: Printer) -> Result<Harness<'_>, String> {
        let core: Box<dyn Core> = match self {
            HarnessImage::Emulated(target, firmware) => {
                Box::new(Emulated::boot(target, firmware, seed, printer)?)
            }
            HarnessImage::Hosted(hosted, place) => Box::new(OnHost::boot(hosted, *place, seed, printer)?),
        };
        Harness::greet(core)
    }

    /// Counts the cycles of one search by a harness build, and gives up after `limit`.
    pub fn profile(
        build: &Build,
        position: &Position,
        depth: u8,
        limit: u64,
    ) -> Result<(SearchResult, Cost, CycleProfile), String> {
        let firmware = Firmware::first_of(build)?;
        let core = Emulated::boot(build.target(), &firmware, 1, Arc::new(|_| {}))?
            .profiled(&build.programs()[0], limit);
        let mut harness = Harness::greet(Box::new(core))?;
        harness.set_up(position)?;
        harness.core.take_profile();
        let (result, spent) = harness.think_to_depth(depth)?;
        Ok((result, spent, harness.core.take_profile().expect("this core is profiled")))
    }
}

impl<'a> Harness<'a> {
    fn greet(core: Box<dyn Core + 'a>) -> Result<Self, String> {
        let mut harness = Harness { core, capabilities: Capabilities::default(), loaded: None };
        let [max_depth, flags, fixed_depth] = harness.ask(Opcode::Describe, &[])?;
        harness.capabilities = Capabilities {
            max_depth,
            fixed_depth,
            knows_draws: flags & 1 != 0,
            takes_back: flags & 2 != 0,
            keeps_time: flags & 8 != 0,
            seeks_mate_slowly: flags & 16 != 0,
        };
        harness.load(&Game::default())?;
        Ok(harness)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub max_depth: u8,
    /// The depth of the shipped image's fixed level.
    pub fixed_depth: u8,
    pub knows_draws: bool,
    pub takes_back: bool,
    pub keeps_time: bool,
    pub seeks_mate_slowly: bool,
}

/// A running engine. An error is a fault of the machine or a breach of the protocol, and is the end of it.
pub struct Harness<'a> {
    core: Box<dyn Core + 'a>,
    pub capabilities: Capabilities,
    /// The engine's game, for as long as only [`Harness::load`] changes it.
    loaded: Option<Game>,
}

impl Harness<'_> {
    pub fn new_game(&mut self) -> Result<(), String> {
        self.ask::<1>(Opcode::NewGame, &[]).map(drop)
    }

    pub fn set_up(&mut self, position: &Position) -> Result<(), String> {
        if *position == Position::start() {
            return self.new_game();
        }
        self.ask::<1>(Opcode::SetUp, &protocol::position(position)).map(drop)
    }

    /// Whether the engine took the move as legal.
    pub fn play(&mut self, played: Move) -> Result<bool, String> {
        self.ask(Opcode::Play, &protocol::chess_move(played)).map(|[accepted]| accepted != 0)
    }

    /// Plays the moves of a game from the ply `from` on.
    pub fn follow(&mut self, game: &Game, from: usize) -> Result<(), String> {
        for (position, &played) in game.positions().iter().zip(game.moves()).skip(from) {
            if !self.play(played)? {
                return Err(format!("the engine refuses the legal move {played} in {}", position.to_fen()));
            }
        }
        Ok(())
    }

    /// Tells the engine only the new moves of a game if it can, so that it keeps what it has learnt.
    pub fn load(&mut self, game: &Game) -> Result<(), String> {
        let loaded = self.loaded.take();
        let known = loaded.filter(|it| it.start() == game.start() && game.moves().starts_with(it.moves()));
        if known.is_none() {
            self.set_up(game.start())?;
        }
        self.follow(game, known.map_or(0, |known| known.moves().len()))?;
        self.loaded = Some(game.clone());
        Ok(())
    }

    pub fn take_back(&mut self) -> Result<bool, String> {
        self.ask(Opcode::TakeBack, &[]).map(|[done]| done != 0)
    }

    /// An error that tells the difference, unless the engine has this position.
    pub fn expect_position(&mut self, expected: &Position) -> Result<(), String> {
        let shown = self.shown_position()?;
        protocol::difference(&shown, expected, self.capabilities.knows_draws).map_or(Ok(()), Err)
    }

    /// Whether the side to move is in check, and how the game has ended.
    pub fn status(&mut self) -> Result<(bool, Option<Ending>), String> {
        let [in_check, outcome] = self.ask(Opcode::Status, &[])?;
        Ok((in_check != 0, protocol::read_outcome(outcome)?))
    }

    /// Counts lines of legal moves, and gives up past `limit`.
    pub fn perft(&mut self, depth: u8, limit: u64) -> Result<u64, String> {
        self.send(Opcode::Perft, &[depth]);
        self.receive_within(limit)?;
        Ok(self.core.channel().signals)
    }

    /// A move from the opening book in the engine's position. The seed chooses among several.
    pub fn recall(&mut self, position: &Position, seed: u64) -> Result<Option<SearchResult>, String> {
        let dice = fastrand::Rng::with_seed(seed ^ position.board().hash()).u8(..);
        let [found] = self.ask(Opcode::Recall, &[dice])?;
        (found != 0).then(|| self.receive_result()).transpose()
    }

    /// In centipawns, for the side to move, if the engine can tell that without a search.
    pub fn evaluate(&mut self) -> Result<Option<i16>, String> {
        self.ask(Opcode::Evaluate, &[]).map(protocol::read_evaluation)
    }

    /// The engine's own position, as [`protocol::position`] would give it.
    pub fn shown_position(&mut self) -> Result<[u8; protocol::POSITION_BYTES], String> {
        self.ask(Opcode::Show, &[])
    }

    pub fn think(&mut self, control: &mut dyn SearchControl) -> Result<(SearchResult, Cost), String> {
        let start = self.core.cycles();
        if control.may_prune() {
            self.send(Opcode::AllowPruning, &[]);
        }
        self.send(Opcode::Think, &[]);
        let mut heard = (start, 0);
        loop {
            let spent = self.spent(start);
            let allowance = control.allowance(spent);
            let deadline = start.saturating_add((allowance.seconds * f64::from(self.core.clock_hz())) as u64);
            let is_late = self.core.cycles() >= deadline;
            self.core.channel().stop_at = if is_late { 0 } else { allowance.nodes };
            let Some(is_iteration) = self.advance(if is_late { u64::MAX } else { deadline }, &mut heard)?
            else {
                continue;
            };

            let result = self.receive_result()?;
            let spent = self.spent(start);
            if is_iteration == 0 {
                return Ok((result, spent));
            }
            let goes_on = control.deepen(&result, spent) && spent.is_within(allowance);
            self.core.channel().to_program.push_back(goes_on.into());
        }
    }

    pub fn think_to_depth(&mut self, depth: u8) -> Result<(SearchResult, Cost), String> {
        self.think(&mut Until(|result: &SearchResult| result.depth >= depth))
    }

    fn spent(&mut self, start: u64) -> Cost {
        let seconds = (self.core.cycles() - start) as f64 / f64::from(self.core.clock_hz());
        Cost { nodes: self.core.channel().signals, seconds }
    }

    fn receive_result(&mut self) -> Result<SearchResult, String> {
        let Finding { depth, score, line } = protocol::read_finding(|| self.receive().map(|[byte]| byte))?;
        match line.into_iter().collect::<Result<Vec<_>, _>>()? {
            line if line.is_empty() => Err("the engine reports no move".into()),
            line => Ok(SearchResult { depth, score, line }),
        }
    }

    fn ask<const N: usize>(&mut self, command: Opcode, arguments: &[u8]) -> Result<[u8; N], String> {
        self.send(command, arguments);
        self.receive()
    }

    fn send(&mut self, command: Opcode, arguments: &[u8]) {
        if matches!(command, Opcode::NewGame | Opcode::SetUp | Opcode::Play | Opcode::TakeBack) {
            self.loaded = None;
        }
        let channel = self.core.channel();
        (channel.signals, channel.stop_at) = (0, u64::MAX);
        channel.to_program.push_back(command as u8);
        channel.to_program.extend(arguments);
    }

    fn receive<const N: usize>(&mut self) -> Result<[u8; N], String> {
        let limit = self.core.channel().signals + 1_000_000;
        let mut bytes = [0; N];
        for byte in &mut bytes {
            *byte = self.receive_within(limit)?;
        }
        Ok(bytes)
    }

    fn receive_within(&mut self, nodes: u64) -> Result<u8, String> {
        let mut heard = (self.core.cycles(), self.core.channel().signals);
        while self.core.channel().signals <= nodes {
            if let Some(byte) = self.advance(u64::MAX, &mut heard)? {
                return Ok(byte);
            }
        }
        Err(format!("the engine has not answered after {nodes} nodes"))
    }

    /// Runs for one slice, but not past `deadline`, and gives the byte that was sent, if any.
    /// `heard` is the cycle and the node count at the last sign of life.
    fn advance(&mut self, deadline: u64, heard: &mut (u64, u64)) -> Result<Option<u8>, String> {
        let second = u64::from(self.core.clock_hz());
        self.core.run_until(deadline.min(self.core.cycles() + second / SLICES_PER_SECOND))?;
        let (byte, nodes) = (self.core.channel().from_program.pop(), self.core.channel().signals);
        if byte.is_some() || nodes != heard.1 {
            *heard = (self.core.cycles(), nodes);
        } else if self.core.cycles() - heard.0 > SILENT_SECONDS * second {
            return Err(format!(
                "the engine hangs: it is silent for {SILENT_SECONDS} seconds, {}",
                self.core.whereabouts()
            ));
        }
        Ok(byte)
    }
}
