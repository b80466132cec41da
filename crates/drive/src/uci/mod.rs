//! An emulated machine as a UCI engine.
//!
//! There is one thread. A search runs in slices of emulated time, and the GUI's lines are read
//! between them. Every limit is in nodes or emulated time, so only `stop` and `ponderhit` can make
//! two runs differ.

mod budget;
mod command;
mod inspect;
mod search;
mod search_moves;

use std::collections::VecDeque;

use ply8_chess::{Game, Move};

pub(crate) use self::budget::Budget;
use self::command::Command;
pub(crate) use self::command::Go;
use crate::Transcript;
use crate::harness::{Harness, HarnessImage};

/// About one line.
const MAX_REMARKS: usize = 8;

/// The program at the other end.
pub trait Gui {
    /// The next line. Unless `wait` is set, there may be none yet.
    fn receive(&mut self, wait: bool) -> Input;

    fn send(&mut self, line: &str);

    /// Real seconds since some fixed moment.
    fn now(&self) -> f64;

    fn sleep(&mut self, seconds: f64);
}

pub enum Input {
    Line(String),
    Nothing,
    /// There will be no more lines.
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub own_book: bool,
    /// Whether a search takes as long as on the machine.
    pub real_time: bool,
    /// Chooses among book moves, and the noise in memory at power-on.
    pub seed: u64,
}

/// A conversation with a GUI.
pub struct Server<'a> {
    name: &'a str,
    settings: Settings,
    link: Link<'a>,
}

impl<'a> Server<'a> {
    /// Answers a `uci` that comes at once. A GUI may not wait for that as long as a build takes.
    pub fn open(name: &'a str, settings: Settings, gui: &'a mut dyn Gui) -> Self {
        let mut link = Link { gui, waiting: VecDeque::new(), transcript: Transcript::default() };
        for _ in 0..10 {
            match link.receive(false) {
                Some(Command::Nothing) => link.gui.sleep(0.02),
                Some(Command::Uci) => {
                    link.introduce(name, settings);
                    break;
                }
                first => {
                    link.waiting.extend(first);
                    break;
                }
            }
        }
        Self { name, settings, link }
    }

    /// Serves until `quit` or the end of input. An error is a fault of the emulated machine.
    pub fn serve(self, image: &'a HarnessImage) -> Result<(), String> {
        let Self { name, settings, mut link } = self;
        let game = Some(Game::default());
        let engine = image.start_printing(settings.seed, link.transcript.printer());
        link.pass_on_prints();
        let mut bridge = Bridge { image, engine: engine?, settings, link, game };
        while let Some(command) = bridge.link.next() {
            let is_owed_a_move = matches!(command, Command::Go(_));
            let outcome = bridge.obey(command, name);
            bridge.link.pass_on_prints();
            outcome.inspect_err(|fault| {
                bridge.link.inform(fault);
                if is_owed_a_move {
                    bridge.link.best_move(&[]);
                }
            })?;
        }
        Ok(())
    }
}

struct Bridge<'a> {
    image: &'a HarnessImage,
    engine: Harness<'a>,
    settings: Settings,
    link: Link<'a>,
    /// What the GUI has last described, or `None` if that was no position.
    game: Option<Game>,
}

impl Bridge<'_> {
    fn obey(&mut self, command: Command, name: &str) -> Result<(), String> {
        match command {
            Command::Uci => self.link.introduce(name, self.settings),
            Command::IsReady => self.link.gui.send("readyok"),
            // Switching off and on leaves nothing of the last game, not even the phase of an interrupt.
            Command::NewGame => {
                self.engine =
                    self.image.start_printing(self.settings.seed, self.link.transcript.printer())?;
                self.game = Some(Game::default());
            }
            Command::SetOption { name, value } => {
                if let Err(cause) = self.set_option(&name, &value) {
                    self.link.inform(&cause);
                }
            }
            Command::Position(game) => self.game = game.map(|game| *game),
            Command::Go(go) => {
                let line =
                    search::run(&mut self.engine, self.game.as_ref(), &go, self.settings, &mut self.link)?;
                self.link.best_move(&line);
            }
            Command::Inspect(inspection) => match &self.game {
                Some(game) => inspect::answer(inspection, &mut self.engine, game, &mut self.link)?,
                None => self.link.inform("there is no position"),
            },
            Command::Stop | Command::PonderHit | Command::Quit | Command::Nothing => {}
        }
        Ok(())
    }

    fn set_option(&mut self, name: &str, value: &str) -> Result<(), String> {
        let switch =
            || value.to_ascii_lowercase().parse().map_err(|_| format!("{name} is `true` or `false`"));
        match name.to_ascii_lowercase().as_str() {
            "ownbook" => self.settings.own_book = switch()?,
            "realtime" => self.settings.real_time = switch()?,
            "ponder" => drop(switch()?),
            "seed" => {
                self.settings.seed = value.parse().map_err(|_| "Seed is a number that is not negative")?
            }
            _ => return Err(format!("there is no option `{name:.40}`")),
        }
        Ok(())
    }
}

/// The GUI, and the commands that came during a search and must wait for its end.
struct Link<'a> {
    gui: &'a mut dyn Gui,
    waiting: VecDeque<Command>,
    /// What `debug_print` has said, and the GUI has not yet been told.
    transcript: Transcript,
}

impl Link<'_> {
    fn next(&mut self) -> Option<Command> {
        let command = match self.waiting.pop_front() {
            Some(command) => command,
            None => self.receive(true)?,
        };
        (command != Command::Quit).then_some(command)
    }

    /// `None` at the end of input. What is wrong with a line is answered here.
    fn receive(&mut self, wait: bool) -> Option<Command> {
        match self.gui.receive(wait) {
            Input::Line(line) => {
                let mut remarks = Vec::new();
                let command = Command::parse(&line, &mut remarks);
                if !remarks.is_empty() {
                    self.inform(&remarks[remarks.len().saturating_sub(MAX_REMARKS)..].join("; "));
                }
                Some(command)
            }
            Input::Nothing => Some(Command::Nothing),
            Input::End => None,
        }
    }

    fn introduce(&mut self, name: &str, settings: Settings) {
        let Settings { own_book, real_time, seed } = settings;
        for line in [
            format!("id name {name}"),
            "id author the ply8 project".to_owned(),
            format!("option name OwnBook type check default {own_book}"),
            "option name Ponder type check default false".to_owned(),
            format!("option name RealTime type check default {real_time}"),
            format!("option name Seed type spin default {seed} min 0 max {}", i32::MAX),
            "uciok".to_owned(),
        ] {
            self.gui.send(&line);
        }
    }

    fn pass_on_prints(&mut self) {
        self.transcript.take().iter().for_each(|line| self.inform(line));
    }

    fn best_move(&mut self, line: &[Move]) {
        self.pass_on_prints();
        self.gui.send(&match line {
            [] => "bestmove 0000".to_owned(),
            [best] => format!("bestmove {best}"),
            [best, reply, ..] => format!("bestmove {best} ponder {reply}"),
        });
    }

    fn inform(&mut self, text: &str) {
        self.gui.send(&format!("info string {}", text.replace(char::is_control, " ")));
    }
}
