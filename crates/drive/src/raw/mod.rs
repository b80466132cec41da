//! Any program on any machine, with no chess in it: keys go in as they are, and console, screen and sound come out.

pub mod keys;
pub mod profile;

use std::collections::VecDeque;
use std::fmt;

use ply8_build::{Report, Target};
use ply8_chess::Square;
use ply8_machine::{
    Board, CallError, Fault, FaultKind, InputError, Machine, Panel, PanelKind, Setup, Stop, Tone, Wiring,
};
use ply8_source::Diagnostic;

use self::keys::{Action, Keys};
use crate::boot::Firmware;
use crate::session::scene::{Scene, lamps_text};
use crate::{Monitor, SourceMap, Transcript};

/// The time between two looks at the machine.
const SLICE_SECONDS: f64 = 0.01;
/// A machine that does not queue its keys gets so long to start, or a quarter of a shorter run.
const START_SECONDS: f64 = 1.0;
const REST_SECONDS: f64 = 0.07;
/// Without a limit, a run ends so long after the last key. At a terminal it ends only when the program has waited that
/// long for another, or else after the longest time.
const PATIENCE_SECONDS: f64 = 10.0;
const LONGEST_SECONDS: f64 = 6.0 * 3600.0;
/// An instruction that repeats itself, such as `ldir`, ends within so many steps.
const MOST_REPEATS: u32 = 0x1_0001;

/// Runs a machine up to a cycle, as [`Machine::run_until`] does.
type Pace<'a> = &'a mut dyn FnMut(&mut dyn Machine, u64) -> Result<Stop, Fault>;

pub struct RawRun {
    machine: Box<dyn Machine>,
    kind: PanelKind,
    source_map: SourceMap,
    monitor: Option<Monitor>,
    /// What `debug_print` has said.
    pub transcript: Transcript,
    end: Option<u16>,
    /// The emulated time at which the run is over.
    pub limit: Option<f64>,
    /// A run that takes more has failed.
    pub max_cycles: Option<u64>,
    actions: VecDeque<Action>,
    held: Option<String>,
    /// Why text could not be typed when its turn came. Unless the caller takes it, it ends the run.
    pub refusal: Option<InputError>,
    /// When the action in hand is over.
    busy_until: f64,
    /// Since when nothing has been typed or, at a terminal, the program has been asking for more.
    idle_since: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit,
    /// At a `halt` or a jump to itself, with no interrupt to come.
    Halt {
        pc: u16,
    },
    TimeUp,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exit => f.write_str("the program ended"),
            Self::Halt { pc } => write!(f, "the program came to rest at ${pc:04X}"),
            Self::TimeUp => f.write_str("the time was up"),
        }
    }
}

impl RawRun {
    /// Boots what ply8 has built. `choices` has all but what follows from that.
    pub fn of_firmware(target: &Target, firmware: Firmware, choices: &Setup) -> Result<Self, String> {
        let Setup { files, stack, .. } = firmware.setup(choices.seed);
        let Firmware { is_assembly, end, .. } = firmware;
        let entry = choices.entry.or(firmware.entry);
        let transcript = Transcript::default();
        let monitor = Monitor::new(&firmware.probes, transcript.printer());
        let setup =
            Setup { files, stack, entry, tap: monitor.tap(), is_lenient: is_assembly, ..choices.clone() };
        let mut machine = firmware.switch_on(target, &setup)?;
        end.into_iter().for_each(|end| machine.processor_mut().set_breakpoint(end, true));
        Ok(Self {
            source_map: firmware.source_map,
            monitor: Some(monitor),
            transcript,
            end,
            ..Self::new(target, machine)?
        })
    }

    /// Boots the files of `choices`, whoever made them. `origin` is where a raw one is loaded.
    pub fn of_image(target: &Target, origin: Option<u16>, choices: &Setup) -> Result<Self, String> {
        let (description, program) = (&target.description, target.description.main_program());
        let fills_memory = choices.files.iter().any(|file| file.bytes.len() == 0x1_0000);
        let origin = origin.or(fills_memory.then_some(0));
        let lowest = program.rom.iter().map(|region| region.start as u16).min();
        let wiring = Wiring {
            serial: description.serial.clone(),
            images: if origin.is_some() { Vec::new() } else { description.images.clone() },
            ..Wiring::new(program, origin.or(lowest).unwrap_or(0))
        };
        let mut setup = Setup { wiring: Some(wiring), is_lenient: true, ..choices.clone() };
        // A board knows its one chip by the target's name for it.
        if let ([file], [chip]) = (&mut setup.files[..], &chip_names(target)[..])
            && ply8_image::Format::ALL
                .iter()
                .all(|it| *it == ply8_image::Format::Bin || !it.is_named_by(&file.name))
        {
            file.name = chip.to_string();
        }
        let machine = ply8_machine::boot(&description.board, &setup).map_err(|error| match error {
            ply8_machine::BootError::MissingFile(wanted) => {
                format!(
                    "the target `{}` starts from `{wanted}`, and there is no such file here",
                    target.name()
                )
            }
            other => other.to_string(),
        })?;
        Self::new(target, machine)
    }

    fn new(target: &Target, machine: Box<dyn Machine>) -> Result<Self, String> {
        let kind = Board::named(&target.description.board).map_err(|error| error.to_string())?.panel;
        Ok(Self {
            machine,
            kind,
            source_map: SourceMap::default(),
            monitor: None,
            transcript: Transcript::default(),
            end: None,
            limit: None,
            max_cycles: None,
            actions: VecDeque::new(),
            held: None,
            refusal: None,
            busy_until: 0.0,
            idle_since: None,
        })
    }

    /// Queues them after any others. A label that the machine lacks is refused now, and a character in its turn.
    pub fn queue(&mut self, Keys(actions): Keys) -> Result<(), String> {
        for action in &actions {
            if let Action::Press { label, .. } = action {
                self.set(label, false)?;
            }
        }
        if self.machine.seconds() == 0.0 && self.kind != PanelKind::Terminal {
            self.busy_until = self.limit.map_or(START_SECONDS, |limit| START_SECONDS.min(limit / 4.0));
        }
        self.actions.extend(actions);
        Ok(())
    }

    /// Holds a key or a square down, or lets it go.
    pub fn set(&mut self, label: &str, down: bool) -> Result<(), String> {
        let panel = self.machine.panel_mut();
        let outcome = match label.to_ascii_lowercase().parse::<Square>() {
            Ok(square) if self.kind == PanelKind::Chessboard => panel.set_square(square as u8, down),
            _ => panel.set_key(label, down),
        };
        outcome.map_err(|error| match (&error, panel.keys()) {
            (InputError::NoSuchKey(_), keys) if !keys.is_empty() => {
                format!("{error}; it has {}", keys.join(", "))
            }
            _ => error.to_string(),
        })
    }

    pub fn is_typing(&self) -> bool {
        let is_typed = self.kind == PanelKind::Terminal || !self.panel().is_typing();
        !(self.actions.is_empty() && self.held.is_none() && is_typed && self.seconds() >= self.busy_until)
    }

    /// Runs for about `seconds`, and says if that ends the run.
    pub fn advance(&mut self, seconds: f64) -> Result<Option<Ending>, String> {
        self.advance_by(seconds, &mut |machine, cycle| machine.run_until(cycle))
    }

    pub fn finish(&mut self) -> Result<Ending, String> {
        self.finish_by(&mut |machine, cycle| machine.run_until(cycle))
    }

    /// Runs to the end one instruction at a time, each by a call of `step`.
    pub fn finish_in_steps(
        &mut self,
        mut step: impl FnMut(&mut dyn Machine) -> Result<Stop, Fault>,
    ) -> Result<Ending, String> {
        self.finish_by(&mut |machine, cycle| {
            loop {
                let stop = step(machine)?;
                if stop != Stop::Elapsed || machine.processor().cycles() >= cycle {
                    return Ok(stop);
                }
            }
        })
    }

    fn finish_by(&mut self, pace: Pace) -> Result<Ending, String> {
        loop {
            if let Some(ending) = self.advance_by(PATIENCE_SECONDS, pace)? {
                return Ok(ending);
            }
        }
    }

    fn advance_by(&mut self, seconds: f64, pace: Pace) -> Result<Option<Ending>, String> {
        if let Some(refusal) = self.refusal.take() {
            return Err(refusal.to_string());
        }
        let until = self.seconds() + seconds;
        while self.seconds() < until && self.refusal.is_none() {
            let limit = self.limit.or(self.idle_since.map(|since| since + PATIENCE_SECONDS));
            let remaining = limit.unwrap_or(LONGEST_SECONDS) - self.seconds();
            if remaining <= 0.0 {
                return Ok(Some(Ending::TimeUp));
            }
            let processor = self.machine.processor();
            if let Some(limit) = self.max_cycles.filter(|&limit| processor.cycles() >= limit) {
                let error = CallError::OutOfCycles { limit, pc: processor.pc() };
                return Err(self.source_map.explain(error, processor.pc()));
            }
            self.act()?;
            match self.run_slice(SLICE_SECONDS.min(remaining), pace) {
                Ok(None) => {}
                Ok(ending) => return Ok(ending),
                Err(Fault { kind: FaultKind::Halt, pc, .. }) => return Ok(Some(Ending::Halt { pc })),
                Err(fault) => return Err(self.explain(&fault)),
            }
        }
        Ok(None)
    }

    fn act(&mut self) -> Result<(), String> {
        let now = self.seconds();
        if now < self.busy_until || self.kind != PanelKind::Terminal && self.panel().is_typing() {
            return Ok(());
        }
        if let Some(label) = self.held.take() {
            self.busy_until = now + REST_SECONDS;
            return self.set(&label, false);
        }
        match self.actions.pop_front() {
            Some(Action::Type(text)) => {
                self.refusal = self.machine.panel_mut().type_text(&text).err().or(self.refusal.take())
            }
            Some(Action::Press { label, seconds }) => {
                self.set(&label, true)?;
                (self.held, self.busy_until) = (Some(label), now + seconds);
            }
            Some(Action::Wait(seconds)) => self.busy_until = now + seconds,
            None => {}
        }
        Ok(())
    }

    fn run_slice(&mut self, seconds: f64, pace: Pace) -> Result<Option<Ending>, Fault> {
        let state = |run: &Self| (run.panel().printed().len(), run.panel().vain_key_requests());
        let ((printed, requests), pc) = (state(self), self.machine.processor().pc());
        let cycles = (seconds * f64::from(self.machine.clock_hz())).ceil() as u64;
        let cycle = self.machine.processor().cycles() + cycles;
        match pace(self.machine.as_mut(), cycle)? {
            Stop::Exit => return Ok(Some(Ending::Exit)),
            Stop::Breakpoint(address) if self.end == Some(address) => return Ok(Some(Ending::Exit)),
            _ => {}
        }
        let (has_printed, has_asked) = (state(self).0 != printed, state(self).1 != requests);
        let is_terminal = self.kind == PanelKind::Terminal;
        if self.is_typing() || has_printed && is_terminal {
            self.idle_since = None;
        } else if has_asked || !is_terminal {
            self.idle_since = self.idle_since.or(Some(self.seconds()));
        }
        // No board with a terminal has interrupts.
        let may_rest = is_terminal && !has_printed && !has_asked;
        Ok((may_rest && self.stays_at(pc, pace)?).then_some(Ending::Halt { pc }))
    }

    fn stays_at(&mut self, pc: u16, pace: Pace) -> Result<bool, Fault> {
        for _ in 0..MOST_REPEATS {
            let processor = self.machine.processor();
            let (is_there, next) = (processor.pc() == pc, processor.cycles() + 1);
            if !is_there || pace(self.machine.as_mut(), next)? != Stop::Elapsed {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn explain(&self, fault: &Fault) -> String {
        self.source_map
            .explain(format!("after {:.3} s the machine stopped on {fault}", self.seconds()), fault.pc)
            + match fault.kind {
                FaultKind::UndefinedOpcode(_) => "; `--undocumented` lets such opcodes run",
                _ => "",
            }
    }

    /// For the error that has ended the run: in full, if it is that of a failed check.
    pub fn report(&self, cause: String) -> Report {
        let breach = self.monitor.as_ref().and_then(Monitor::breach);
        breach.map_or_else(|| Diagnostic::error(cause).into(), |breach| breach.report())
    }

    pub fn seconds(&self) -> f64 {
        self.machine.seconds()
    }

    pub fn machine(&self) -> &dyn Machine {
        self.machine.as_ref()
    }

    pub fn panel(&self) -> &dyn Panel {
        self.machine.panel()
    }

    pub fn scene(&self) -> Scene {
        Scene::of(self.kind, self.panel())
    }

    /// The rows of the screen, and then the lamps that are lit. A terminal has neither.
    pub fn screen(&self) -> Vec<String> {
        let mut rows = self.panel().screen_text().unwrap_or_default();
        rows.extend(lamps_text(&self.panel().lamps()));
        rows
    }

    /// The tones that have ended since the last call.
    pub fn take_tones(&mut self) -> Vec<Tone> {
        self.machine.panel_mut().take_tones()
    }

    /// The first `seconds` of it at most. The machine must have been told to record it.
    pub fn take_sound(&mut self, seconds: f64) -> Vec<i16> {
        let seconds = seconds.min(self.seconds());
        self.machine.panel_mut().take_sound(seconds)
    }
}

/// The files of a target's ROM set.
pub fn chip_names(target: &Target) -> Vec<&str> {
    let images = target.description.images.iter();
    let chips = images.filter(|image| image.format == ply8_target::Format::RAW && !image.stand_in);
    chips.filter_map(|image| image.file.as_deref()).collect()
}

/// Whether a file's name says that it is an image for `target`, and no source.
pub fn names_image(target: &Target, name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ply8_image::Format::from_extension(extension).is_some()
        || ["rom", "chf"].iter().any(|known| known.eq_ignore_ascii_case(extension))
        || chip_names(target).contains(&name)
}
