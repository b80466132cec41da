//! Listens to a running program's probes: it passes on what `debug_print` says, and stops the run at a failed check.
//!
//! Everything that runs a program does so with one of these, on a machine's bus or as the interpreter's host.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ply8_build::{Lowered, Program, Report};
use ply8_ir::Space;
use ply8_ir::interpreter::{Host, Memory, Reply, Trap};
use ply8_machine::Tap;
use ply8_probe::{Decoder, Event, Outline, Piece, Probe, Probes, Sites};
use ply8_source::{Diagnostic, Sources, Span};

/// A longer chain of calls is shown by its two ends.
const MOST_CALLS: usize = 24;

/// Is given each line that `debug_print` makes.
pub type Printer = Arc<dyn Fn(&str) + Send + Sync>;

/// What it takes to understand a program's probes. It is cheap to copy, and by default that of a program with none.
#[derive(Clone, Debug, Default)]
pub struct ProbeMap(Arc<Meanings>);

#[derive(Debug, Default)]
struct Meanings {
    probes: Probes,
    sites: Sites,
    outline: Outline,
    sources: Sources,
}

impl ProbeMap {
    pub fn of(program: &Program) -> ProbeMap {
        let ply8_build::Notes { probes, sites, outline, .. } = program.internals().notes;
        if sites.addresses.is_empty() {
            return ProbeMap::default();
        }
        let (probes, sites, outline) = (probes.clone(), sites.clone(), outline.clone());
        ProbeMap(Arc::new(Meanings { probes, sites, outline, sources: program.internals().sources.clone() }))
    }

    pub fn interpreted(lowered: &Lowered) -> ProbeMap {
        let (probes, outline) = (lowered.compiled.probes.clone(), lowered.compiled.outline.clone());
        ProbeMap(Arc::new(Meanings {
            probes,
            outline,
            sources: lowered.sources.clone(),
            sites: Sites::default(),
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.0.probes.is_empty()
    }
}

/// For one run. Its copies are the same monitor.
#[derive(Clone)]
pub struct Monitor {
    map: ProbeMap,
    printer: Printer,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    decoder: Decoder,
    /// Of the arrays in the prints under way.
    elements: Vec<String>,
    /// The failure of a check, whose place is not yet known.
    failed: Option<Event>,
    /// What a traced program has told since the debugger last asked.
    steps: Vec<Event>,
}

/// A broken promise, with the calls that led to it.
#[derive(Clone, Debug)]
pub struct Breach {
    map: ProbeMap,
    error: Diagnostic,
    /// Innermost first.
    callers: Vec<Span>,
}

impl Monitor {
    pub fn new(map: &ProbeMap, printer: Printer) -> Monitor {
        Monitor { map: map.clone(), printer, state: Arc::default() }
    }

    /// Prints go nowhere.
    pub fn silent(map: &ProbeMap) -> Monitor {
        Monitor::new(map, Arc::new(|_| {}))
    }

    /// For a machine's [`Setup`](ply8_machine::Setup). A failed check is then a fault of the machine.
    pub fn tap(&self) -> Option<Tap> {
        let (monitor, addresses) = (self.clone(), self.map.0.sites.addresses.clone());
        let listener = move |address, byte| {
            let event = monitor.state().decoder.write(&monitor.map.0.sites, address, byte);
            match event.is_none_or(|event| monitor.hear(event)) {
                true => Ok(()),
                false => monitor.breach().map_or(Ok(()), |breach| Err(breach.to_string())),
            }
        };
        (!addresses.is_empty()).then(|| Tap { addresses, listener: Arc::new(listener) })
    }

    /// The interpreter's host, with `devices` for all but the probes. A failed check is then a trap.
    pub fn host<'a>(&'a self, devices: &'a mut dyn Host) -> impl Host + 'a {
        Monitored { monitor: self, devices }
    }

    /// What has stopped a machine, if it was a check.
    pub fn breach(&self) -> Option<Breach> {
        let error = self.failure(|state| state.decoder.places(&self.map.0.sites)[0])?;
        Some(Breach {
            map: self.map.clone(),
            error,
            callers: self.state().decoder.places(&self.map.0.sites).split_off(1),
        })
    }

    /// What has stopped the interpreter.
    pub fn explain(&self, trap: &Trap) -> Breach {
        let error =
            self.failure(|_| trap.span).unwrap_or_else(|| Diagnostic::error(trap.to_string()).at(trap.span));
        Breach { map: self.map.clone(), error, callers: trap.callers.clone() }
    }

    /// The probes of a traced build since the last time.
    pub fn take_steps(&self) -> Vec<Event> {
        std::mem::take(&mut self.state().steps)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn failure(&self, place: impl FnOnce(&State) -> Span) -> Option<Diagnostic> {
        let state = self.state();
        let event = state.failed.as_ref()?;
        let Probe::Failure(failure) = &self.map.0.probes[event.probe] else { return None };
        Some(failure.explain(&event.arguments, place(&state)))
    }

    /// Whether the program may go on.
    fn hear(&self, event: Event) -> bool {
        let mut state = self.state();
        match &self.map.0.probes[event.probe] {
            Probe::Failure(_) => state.failed = Some(event),
            Probe::Element { ty, in_hex } => {
                state.elements.push(ty.show(&mut event.arguments.into_iter(), *in_hex))
            }
            Probe::Print(pieces) => (self.printer)(&state.line(pieces, event.arguments)),
            _ => state.steps.push(event),
        }
        state.failed.is_none()
    }
}

impl State {
    /// From the last piece back, since the last array's elements came last.
    fn line(&mut self, pieces: &[Piece], mut arguments: Vec<u32>) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value { ty, in_hex } => {
                ty.show(&mut arguments.drain(arguments.len() - ty.cells() as usize..), *in_hex)
            }
            Piece::Elements => {
                let first = self.elements.len().saturating_sub(arguments.pop().unwrap_or(0) as usize);
                format!("[{}]", self.elements.split_off(first).join(", "))
            }
        };
        let texts: Vec<String> = pieces.iter().rev().map(text).collect();
        texts.into_iter().rev().collect()
    }
}

struct Monitored<'a> {
    monitor: &'a Monitor,
    devices: &'a mut dyn Host,
}

impl Host for Monitored<'_> {
    fn read(&mut self, space: Space, address: u16) -> Reply<u8> {
        self.devices.read(space, address)
    }

    fn write(&mut self, space: Space, address: u16, byte: u8) -> Reply<()> {
        self.devices.write(space, address, byte)
    }

    fn call(&mut self, name: &str, arguments: &[u32], memory: &mut Memory) -> Reply<Vec<u32>> {
        match Probes::number_of(name) {
            Some(probe) if self.monitor.hear(Event { probe, arguments: arguments.to_vec() }) => {
                Reply::Done(Vec::new())
            }
            Some(_) => Reply::Unknown,
            None => self.devices.call(name, arguments, memory),
        }
    }
}

impl Breach {
    pub fn message(&self) -> &str {
        &self.error.message
    }

    /// With an excerpt of the source.
    pub fn report(&self) -> Report {
        Report::new(&self.map.0.sources, self.calls().into_iter().fold(self.error.clone(), Diagnostic::note))
    }

    fn place(&self, span: Span) -> Option<String> {
        let function = self.map.0.outline.around(span).map(|(_, name)| format!(" in `{name}`"));
        Some(format!("{}{}", self.map.0.sources.locate(span)?, function.unwrap_or_default()))
    }

    /// A test is called from its own name, which says nothing.
    fn calls(&self) -> Vec<String> {
        let is_call =
            |span: &&Span| self.map.0.outline.around(**span).is_none_or(|(text, _)| text.start != span.start);
        let callers: Vec<&Span> = self.callers.iter().filter(is_call).collect();
        let call = |same: &[&Span]| {
            let times = if same.len() > 1 { format!(" ({} times)", same.len()) } else { String::new() };
            Some(format!("called from {}{times}", self.place(*same[0])?))
        };
        let mut calls: Vec<String> = callers.chunk_by(|one, next| one == next).filter_map(call).collect();
        if calls.len() > MOST_CALLS + 1 {
            let left_out = MOST_CALLS / 2..calls.len() - MOST_CALLS / 2;
            calls.splice(left_out.clone(), [format!("{} more calls", left_out.len())]);
        }
        calls
    }
}

/// On one line.
impl std::fmt::Display for Breach {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.message())?;
        let place = self.place(self.error.span()).map(|place| format!("at {place}"));
        place.into_iter().chain(self.calls()).try_for_each(|part| write!(f, ", {part}"))
    }
}

/// Keeps printed lines until someone is ready to show them.
#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<Vec<String>>>);

impl Transcript {
    pub fn printer(&self) -> Printer {
        let lines = self.0.clone();
        Arc::new(move |line| lines.lock().unwrap_or_else(PoisonError::into_inner).push(line.to_owned()))
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
