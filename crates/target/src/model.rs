//! A checked target description.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use ply8_isa::Cpu;
use serde::Deserialize;

use crate::{Encoding, Format};

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    pub title: String,
    /// The bundled emulator that runs the images.
    pub board: String,
    /// The engine that is built unless the user names another.
    pub engine: String,
    /// Where `board` and `engine` are written, if they are. Only the reader's caller knows which exist.
    pub board_place: Option<Range<usize>>,
    pub engine_place: Option<Range<usize>>,
    /// What the player meets. If this or `screens` is not given, the board's descriptor says.
    pub front_end: Option<FrontEnd>,
    pub screens: Vec<ScreenLayout>,
    pub start: Start,
    pub serial: Option<Serial>,
    /// The first one holds the engine.
    pub programs: Vec<Program>,
    pub images: Vec<Image>,
}

impl Target {
    /// The two boards that are wired as their target says.
    pub const BARE: &str = "bare";
    pub const GENERIC: &str = "generic";

    /// The program that sizes, the harness and UCI refer to.
    pub fn main_program(&self) -> &Program {
        &self.programs[0]
    }

    pub fn program(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.name == name)
    }

    /// Whether this is a CPU on its own and not a machine that someone could own.
    pub fn is_bare(&self) -> bool {
        self.board == Self::BARE
    }
}

/// How to start the images. `{dir}` stands for the target's output folder, `{mame}` for MAME's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Start {
    pub mame: Vec<String>,
    pub machine: Vec<String>,
}

impl Start {
    /// Without the lines that name a file of these images.
    pub fn without<'a>(&self, images: impl Iterator<Item = &'a Image>) -> Start {
        let mut start = self.clone();
        for file in images.flat_map(|image| image.file.iter().chain(&image.mame)) {
            start.mame.retain(|line| !line.contains(file));
            start.machine.retain(|line| !line.contains(file));
        }
        start
    }

    /// With the two folders named.
    pub fn in_folders(&self, dir: &str, mame: &str) -> Start {
        let fill = |lines: &[String]| {
            lines.iter().map(|it| it.replace("{dir}", dir).replace("{mame}", mame)).collect()
        };
        Start { mame: fill(&self.mame), machine: fill(&self.machine) }
    }
}

/// Where the screen front end's display has what, on one kind of screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScreenLayout {
    /// The width and height of the emulator's picture, by which several screens are told apart.
    pub picture: (u16, u16),
    /// The top left pixel of the board, and the size of a square.
    pub corner: (u16, u16),
    pub square: (u16, u16),
    /// The pixels at each side of a square that hold marks and not the man.
    pub margin: u16,
    /// Men are told by their pixels of this colour alone, and not by all that differ from their square's.
    pub ink: Option<[u8; 3]>,
    /// The column and row of the top rank's label.
    pub top_label: (u16, u16),
    pub prompt_row: u16,
}

impl ScreenLayout {
    pub(crate) fn is_sound(&self) -> bool {
        let fits = |corner: u16, square: u16, picture: u16| {
            square > 0 && u32::from(corner) + 8 * u32::from(square) <= picture.into()
        };
        fits(self.corner.0, self.square.0, self.picture.0)
            && fits(self.corner.1, self.square.1, self.picture.1)
            && self.margin < self.square.0.div_ceil(2)
            && self.prompt_row >= 2
    }
}

/// The serial port of a generic board.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Serial {
    pub space: Space,
    pub data: u16,
    pub status: u16,
    /// The status bits that are set while a byte waits to be read.
    pub can_read: u8,
    /// The status bits that are set while a byte may be written.
    pub can_write: u8,
    /// Written to `status` at power-on.
    #[serde(default)]
    pub setup: Vec<u8>,
}

/// What one CPU runs, in one memory map.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub name: String,
    pub cpu: Cpu,
    /// Cycles a second, as the CPU's instruction table counts them.
    pub clock: u32,
    pub rom: Vec<Range<u32>>,
    pub ram: Vec<Range<u32>>,
    /// The part of `ram` that keeps its contents without power.
    pub battery: Vec<Range<u32>>,
    /// See [`Program::with_ram_for_code`].
    pub ram_for_code: u32,
    /// Stack that start-up code or firmware uses on top of the program's own.
    pub stack_reserve: u32,
    /// The Z80's restart addresses are the compiler's, where they lie in `rom` and hold no assembly.
    pub restarts: bool,
    /// The Z80's IX is the compiler's.
    pub ix: bool,
    /// The symbol at which a loader starts the program.
    pub entry: Option<String>,
    pub asm: Vec<String>,
    /// The Ply module with `main`. A program without one is all assembly.
    pub root: Option<String>,
    pub has_engine: bool,
    pub encoding: Encoding,
    /// What holds for every engine.
    pub common: Settings,
    /// What holds for one engine, by its name.
    pub engines: BTreeMap<String, Settings>,
    /// What the interpreter takes in place of modules that need assembly.
    pub interpreter_modules: BTreeMap<String, String>,
    pub harness: Option<Harness>,
}

impl Program {
    /// The settings for building with the engine of this name.
    pub fn settings(&self, engine: &str) -> Settings {
        let mut settings = self.common.clone();
        if let Some(own) = self.engines.get(engine) {
            settings.overlay(own);
        }
        settings
    }

    /// With the first `ram_for_code` bytes of the RAM that follows a region of `rom` moved into that region.
    pub fn with_ram_for_code(&self) -> Option<Program> {
        let mut program = self.clone();
        let follows_rom = |ram: &&mut Range<u32>| self.rom.iter().any(|rom| rom.end == ram.start);
        let ram = program.ram.iter_mut().find(follows_rom)?;
        let rom = program.rom.iter_mut().find(|rom| rom.end == ram.start)?;
        rom.end += self.ram_for_code;
        ram.start = rom.end;
        (self.ram_for_code > 0 && ram.start < ram.end).then_some(program)
    }

    pub fn rom_size(&self) -> u32 {
        size_of(&self.rom)
    }

    /// On the F8 this counts the scratchpad too.
    pub fn ram_size(&self) -> u32 {
        size_of(&self.ram) + self.cpu.info().scratchpad
    }
}

/// The bytes in some regions that do not overlap.
pub fn size_of(regions: &[Range<u32>]) -> u32 {
    regions.iter().map(|region| region.end - region.start).sum()
}

/// The choices that an engine may need made differently.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub opt: Option<Opt>,
    /// Module names and the files they stand for.
    pub modules: BTreeMap<String, String>,
    pub params: BTreeMap<String, Param>,
}

impl Settings {
    /// Takes over whatever `other` sets.
    pub fn overlay(&mut self, other: &Settings) {
        self.opt = other.opt.or(self.opt);
        self.modules.extend(other.modules.clone());
        self.params.extend(other.params.clone());
    }
}

/// What a harness build has in place of the front end.
#[derive(Clone, Debug, PartialEq)]
pub struct Harness {
    pub channel: Channel,
    /// Replaces the program's assembly files.
    pub asm: Option<Vec<String>>,
    pub settings: Settings,
}

/// Two ports or addresses that the machine does not use: `at` and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub space: Space,
    pub at: u16,
}

/// One file that a build writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The name in the target's output folder. A file for MAME alone has none.
    pub file: Option<String>,
    /// Where copies go in the MAME folder.
    pub mame: Vec<String>,
    pub format: Format,
    pub program: String,
    /// The addresses of a `raw` image, if not just those that the program fills.
    pub window: Option<Range<u32>>,
    pub fill: u8,
    /// The program's name on a disk or tape, or in a header.
    pub label: String,
    /// The file that a `copy` image copies.
    pub source: Option<String>,
    /// Stands in for a vendor's system ROM, and is written only when asked for.
    pub stand_in: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a parameter is an integer, `true`, `false` or a string")]
pub enum Param {
    Bool(bool),
    Integer(i64),
    Text(String),
}

/// Defines an enum that is written as one of a few words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant),* }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word),* })
            }
        }
    };
}

words!(Opt { None = "none", Size = "size", Speed = "speed" });
words!(Space { Memory = "memory", Port = "port" });
words!(FrontEnd {
    Console = "console",
    Screen = "screen",
    Sensory = "sensory",
    Savant = "savant",
    Videopac = "videopac",
    ChannelF = "channel-f",
    Robot = "robot",
});
