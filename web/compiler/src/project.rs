//! A visitor's files and choices, and the command line that means the same.

use std::collections::BTreeMap;

use include_dir::include_dir;
use ply8_build::{Options, Report, Target, Toolchain};
use ply8_library::Embedded;
use ply8_source::Diagnostic;
use serde::{Deserialize, Serialize};

static LIBRARY: Embedded = Embedded {
    targets: include_dir!("$CARGO_MANIFEST_DIR/../../targets"),
    engine_sources: include_dir!("$CARGO_MANIFEST_DIR/../../engine-src"),
};

/// The toolchain sees the files in this folder, as it does once they are downloaded.
const FOLDER: &str = "mine/";
const OWN_TARGET: &str = "target.toml";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    /// Texts by their paths. Every other path here is one of these.
    pub files: BTreeMap<String, String>,
    /// The engine or program. Without one, a bundled engine is built.
    pub root: Option<String>,
    /// As `--engine`.
    pub engine: Option<String>,
    /// A bundled target's name, or `target.toml`.
    pub target: String,
    pub opt: Option<Opt>,
    pub assembly: Vec<String>,
    pub defines: BTreeMap<String, String>,
    pub book: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Opt {
    None,
    Size,
    Speed,
}

impl From<Opt> for ply8_build::Opt {
    fn from(opt: Opt) -> Self {
        match opt {
            Opt::None => Self::None,
            Opt::Size => Self::Size,
            Opt::Speed => Self::Speed,
        }
    }
}

/// What the toolchain calls a file of the project.
pub fn name_of(path: &str) -> String {
    format!("{FOLDER}{path}")
}

/// `None` for a bundled file.
pub fn path_of(name: &str) -> Option<&str> {
    name.strip_prefix(FOLDER)
}

impl Project {
    pub fn toolchain(&self) -> Toolchain {
        // Decoding takes one mark away, and must not take one that the text has.
        let files = self.files.iter().map(|(path, text)| (name_of(path), format!("\u{feff}{text}").into()));
        Toolchain::new(&LIBRARY, files.collect::<BTreeMap<_, _>>())
    }

    fn target_name(&self) -> String {
        if self.target == OWN_TARGET { name_of(OWN_TARGET) } else { self.target.clone() }
    }

    pub fn target(&self, toolchain: &Toolchain) -> Result<Target, Report> {
        toolchain.target(&self.target_name())
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.file = self.root.as_deref().map(name_of);
        options.engine = self.engine.clone();
        options.opt = self.opt.map(Into::into);
        options.assembly = self.assembly.iter().map(|path| name_of(path)).collect();
        let book = self.book.as_deref().map(|path| ("BOOK".to_owned(), name_of(path)));
        options.defines = self.defines.clone().into_iter().chain(book).collect();
        options
    }

    pub fn require_main(&self) -> Result<(), Report> {
        if self.toolchain().is_program(&self.options())? {
            return Ok(());
        }
        let error = Diagnostic::error("the program has no `main`");
        Err(error.help("begin with `fn main(input: u8) -> u16 { 0 }`").into())
    }

    /// Builds the same images, from beside the project's folder.
    pub fn command(&self) -> Result<String, Report> {
        let Options { file, engine, opt, assembly, defines, .. } = self.options();
        let flags = [("--target", self.target_name())]
            .into_iter()
            .chain(engine.map(|engine| ("--engine", engine)))
            .chain(opt.map(|opt| ("--opt", opt.to_string())))
            .chain(assembly.into_iter().map(|path| ("--asm", path)))
            .chain(defines.iter().map(|(name, value)| ("-D", format!("{name}={value}"))));
        let words = file.into_iter().chain(flags.flat_map(|(flag, value)| [flag.to_owned(), value]));
        let words = words.map(|word| for_shell(&word)).collect::<Result<Vec<_>, _>>()?;
        Ok(format!("ply8 build {} --stand-ins", words.join(" ")))
    }
}

/// `shlex` also quotes an `=`, which means nothing to a shell in an argument.
fn for_shell(word: &str) -> Result<String, Diagnostic> {
    let parts: Result<Vec<_>, _> = word.splitn(2, '=').map(shlex::try_quote).collect();
    Ok(parts.map_err(|error| Diagnostic::error(error.to_string()))?.join("="))
}
