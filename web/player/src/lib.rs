//! The page's player: one emulated machine, which runs only when the page gives it time.
//!
//! `src/play/api.ts` has these types as the page sees them.

mod commands;
mod game;
mod program;
mod sight;
mod state;

use std::cell::RefCell;

use ply8_drive::kit::{Image, Kit};
use ply8_drive::raw::keys::Action;
use ply8_machine::Tone;
use ply8_web_bridge::{Reply, reply};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use commands::{Command, Saved};
use game::Play;
use program::Program;
use sight::Sight;
use state::State;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    SwitchOn { kit: ByteBuf, seed: u64, saved: Option<Saved> },
    Tick { time: Time, commands: Vec<Command> },
}

/// How far a tick may go, in emulated seconds.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Time {
    /// Since the last tick, by the page's clock.
    elapsed: f64,
    /// In its place, while a machine that runs flat out has work to do.
    flat_out: Option<f64>,
}

/// A key by its label, or one of the visitor's keyboard.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Key {
    Label(String),
    Host(String),
}

impl Key {
    fn action(&self, labels: &[&str]) -> Option<Action> {
        match self {
            Key::Label(label) => Some(Action::press(label)),
            Key::Host(name) => Action::of_host_key(name, labels, false),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Machine {
    name: String,
    title: String,
    cpu: String,
    clock: u32,
    engine: Option<String>,
    rom_used: u32,
    rom_size: u32,
    ram_used: u32,
    ram_size: u32,
    keys: Vec<&'static str>,
    images: Vec<Image>,
    start_for_real: Vec<String>,
    start_in_mame: Vec<String>,
    /// Whether MAME needs files that are not among the images.
    lacks_system_files: bool,
}

/// What has changed in a tick.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Update {
    /// The moment that is shown, in the machine's time.
    seconds: f64,
    is_hurrying: bool,
    sight: Option<Sight>,
    state: Option<State>,
    /// The start, length and pitch of each.
    tones: Vec<[f64; 3]>,
    notices: Vec<String>,
    /// Why the machine runs no more.
    stop: Option<Stop>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stop {
    cause: String,
    is_fault: bool,
}

impl Update {
    fn hear(&mut self, tones: Vec<Tone>) {
        self.tones.extend(tones.iter().map(|tone| [tone.start, tone.seconds, tone.hertz]));
    }
}

enum Running {
    Game(Box<Play>),
    Program(Box<Program>),
}

thread_local! {
    static RUNNING: RefCell<Option<Running>> = const { RefCell::new(None) };
}

ply8_web_bridge::export!(handle);

fn handle(request: Request) -> Reply {
    RUNNING.with_borrow_mut(|running| match (request, &mut *running) {
        (Request::SwitchOn { kit, seed, saved }, _) => {
            let (started, machine) = switch_on(Kit::from_bytes(&kit)?, seed, saved)?;
            *running = Some(started);
            reply(&machine)
        }
        (Request::Tick { time, commands }, Some(Running::Game(play))) => reply(&play.tick(time, commands)),
        (Request::Tick { time, commands }, Some(Running::Program(program))) => {
            reply(&program.tick(time, commands))
        }
        (Request::Tick { .. }, None) => Err("no machine is switched on".to_owned()),
    })
}

fn switch_on(kit: Kit, seed: u64, saved: Option<Saved>) -> Result<(Running, Machine), String> {
    let (target, engine) = (kit.target()?, kit.firmware.engine.clone().filter(|_| kit.plays_chess));
    let (keys, running) = if kit.plays_chess {
        let mut play = Play::start(ply8_drive::session::Session::new(&target, kit.firmware, seed)?, saved)?;
        (play.keys(), Running::Game(Box::new(play)))
    } else {
        let setup = ply8_machine::Setup { seed, ..Default::default() };
        let run = ply8_drive::raw::RawRun::of_firmware(&target, kit.firmware, &setup)?;
        (run.panel().keys(), Running::Program(Box::new(Program::new(run))))
    };
    let (description, program) = (&target.description, target.description.main_program());
    let start = description.start.in_folders(target.name(), "mame");
    let is_there = |name: &String| kit.images.iter().any(|image| image.name_in_mame() == Some(name));
    let machine = Machine {
        name: description.name.clone(),
        title: description.title.clone(),
        cpu: program.cpu.to_string(),
        clock: program.clock,
        engine,
        rom_used: kit.rom_used,
        rom_size: program.rom_size(),
        ram_used: kit.ram_used,
        ram_size: program.ram_size(),
        keys,
        start_for_real: start.machine,
        start_in_mame: start.mame,
        lacks_system_files: description.images.iter().any(|it| it.stand_in && !it.mame.iter().all(is_there)),
        images: kit.images,
    };
    Ok((running, machine))
}
