//! The files of a new engine.

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use ply8_build::{ENGINE_SOURCES, Options, Purpose, Report, Toolchain};
use ply8_isa::Cpu;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/starter");

/// The library's folder of parts that its engines share.
const SHARED: &str = "common/";

/// The file that a build is given.
pub const ROOT: &str = "engine.ply";

/// Texts, by their paths in the engine's folder.
pub type Template = BTreeMap<String, String>;

/// A small working engine, and its tests.
pub fn starter() -> Template {
    let texts = STARTER.files().filter_map(|file| file.path().to_str().zip(file.contents_utf8()));
    texts.map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

/// The files that a bundled engine and its tests are compiled from, but for those that front ends use too.
pub fn copy_of(toolchain: &Toolchain, engine: &str) -> Result<Template, Report> {
    let mut options = Options::default();
    options.engine = Some(engine.to_owned());
    let sources = toolchain.lower(&toolchain.target(Cpu::Z80.name())?, &options, Purpose::ListTests)?.sources;
    let own = format!("{engine}/");
    let copy = |file| {
        let path = sources.name(file).strip_prefix(ENGINE_SOURCES)?.strip_prefix('/')?;
        let path = path.strip_prefix(&own).or(path.starts_with(SHARED).then_some(path))?;
        Some((path.to_owned(), sources.text(file).to_owned()))
    };
    Ok(sources.files().filter_map(copy).collect())
}
