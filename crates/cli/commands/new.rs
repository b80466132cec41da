use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use ply8_build::{Options, Purpose, Toolchain};
use ply8_drive::Runner;

use super::build::for_shell;
use crate::failure::{Failure, Outcome};
use crate::{disk, terminal};

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/crates/cli/starter");

const LIBRARY: &str = "ply8:engine-src/";
/// The library's folder of parts that its engines share.
const SHARED: &str = "common/";

/// Start an engine of your own: a folder with a small working one, and its tests
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ply8 new mine\n  ply8 new mine --from gambiet")]
pub struct Args {
    /// The folder to make. It may exist if it is empty
    name: PathBuf,

    /// Start from a copy of this bundled engine
    #[arg(long, value_name = "ENGINE")]
    from: Option<String>,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let files = match &args.from {
        Some(engine) => sources_of(toolchain, engine)?,
        None => STARTER.files().map(|file| (file.path().to_owned(), file.contents().to_vec())).collect(),
    };
    require_free(&args.name)?;
    disk::write_all(files.iter().map(|(path, bytes)| (args.name.join(path), &bytes[..])))?;

    let mut subject = for_shell(&args.name.join("engine.ply"));
    // A copy needs the sizes that each target gives its original.
    subject.extend(args.from.map(|engine| format!(" --engine {engine}")));
    let listing: String =
        files.iter().map(|(path, _)| format!("  {}\n", args.name.join(path).display())).collect();
    let commands = ["test {}", "verify {} --target c64", "play {} --target c64", "build {} --target c64"];
    let commands = commands.map(|command| format!("  ply8 {}\n", command.replace("{}", &subject))).concat();
    terminal::print(format!("Made\n{listing}\nNext\n{commands}"))
}

fn require_free(folder: &Path) -> Outcome {
    let is_taken = match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => folder.symlink_metadata().is_ok(),
    };
    if is_taken {
        return Err(Failure::input(format!(
            "`{}` already exists, and is not an empty folder",
            folder.display()
        )));
    }
    Ok(())
}

/// The files that an engine and its tests are compiled from, but for those that front ends use too.
fn sources_of(toolchain: &Toolchain, engine: &str) -> Outcome<Vec<(PathBuf, Vec<u8>)>> {
    toolchain.check_engine(engine).map_err(Failure::Usage)?;
    let mut options = Options::default();
    options.engine = Some(engine.to_owned());
    let sources =
        toolchain.lower(&toolchain.target(Runner::INTERPRETED)?, &options, Purpose::ListTests)?.sources;
    let own = format!("{engine}/");
    let copy = |file| {
        let path = sources.name(file).strip_prefix(LIBRARY)?;
        let path = path.strip_prefix(&own).or(path.starts_with(SHARED).then_some(path))?;
        Some((PathBuf::from(path), sources.text(file).as_bytes().to_vec()))
    };
    let mut files: Vec<_> = sources.files().filter_map(copy).collect();
    files.sort();
    Ok(files)
}
