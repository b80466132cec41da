//! What a compilation takes and gives.

use ply8_ir::Program;
use ply8_probe::{Outline, Probes, Symbols};
use ply8_source::{Diagnostic, Sources, Span};

use crate::Index;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Shown in diagnostics. Files of the same name are the same module.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Finds the file at a relative path such as `board.ply`, given the name of the file that asks for
/// it (`None` for a path from a [`Define`]). `Ok(None)` means that there is no such file.
pub type Loader<'a> = &'a dyn Fn(&str, Option<&str>) -> Result<Option<File>, String>;

/// The target's byte for a character, if it has one.
pub type Encoding<'a> = &'a dyn Fn(char) -> Option<u8>;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub root: &'a File,
    pub loader: Loader<'a>,
    /// Module names that stand for given files. A binding that nothing uses is ignored.
    pub bindings: &'a [(String, File)],
    /// Of several for one parameter, the last counts.
    pub defines: &'a [Define],
    pub encoding: Encoding<'a>,
    pub entry: Entry<'a>,
    pub instrumentation: Instrumentation,
}

impl<'a> Request<'a> {
    /// A program of one file, in ASCII.
    pub fn new(root: &'a File) -> Self {
        Request {
            root,
            loader: &|_, _| Ok(None),
            bindings: &[],
            defines: &[],
            encoding: &ascii,
            entry: Entry::Main,
            instrumentation: Instrumentation::default(),
        }
    }
}

pub fn ascii(character: char) -> Option<u8> {
    character.is_ascii().then_some(character as u8)
}

/// A value for a `param`, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    pub name: String,
    pub value: String,
    /// Whether it is an error if the program has no such parameter.
    pub required: bool,
}

/// What becomes `main` in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    Main,
    /// A `main(input: u8) -> u16` that runs one of the named tests, which `input` counts from 0, and returns 0.
    Tests(&'a [&'a str]),
    /// Nothing: for listing tests, and for programs that assembly enters by exported functions.
    None,
}

impl Entry<'_> {
    pub const MOST_TESTS: usize = 256;
}

#[derive(Clone, Debug)]
pub struct Analysis {
    pub sources: Sources,
    pub index: Index,
    /// The errors, or if there is none, the warnings.
    pub diagnostics: Vec<Diagnostic>,
}

/// Which probes a program gets. By default it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instrumentation {
    /// An `assert` is tested, and its failure is a probe. Otherwise it is a promise.
    pub asserts: bool,
    pub prints: bool,
    pub debugging: Debugging,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Debugging {
    #[default]
    Off,
    /// The same code, and [`Compiled::symbols`].
    Described,
    /// Besides, each call, statement and assignment of a local is a probe, and globals stay in memory.
    Traced,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    /// The tests of every module, the root's first.
    pub tests: Vec<Test>,
    pub outline: Outline,
    pub probes: Probes,
    pub symbols: Option<Symbols>,
    /// The names of the defines that set no parameter, and were not required to.
    pub idle_defines: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// `name` in the root file, `module::name` elsewhere.
    pub name: String,
    pub span: Span,
}
