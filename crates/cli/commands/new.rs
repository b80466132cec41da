use std::fs;
use std::path::{Path, PathBuf};

use ply8_build::Toolchain;
use ply8_library::templates;

use crate::failure::{Failure, Outcome};
use crate::{disk, terminal};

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
        Some(engine) => {
            toolchain.check_engine(engine).map_err(Failure::Usage)?;
            templates::copy_of(toolchain, engine)?
        }
        None => templates::starter(),
    };
    require_free(&args.name)?;
    disk::write_all(files.iter().map(|(path, text)| (args.name.join(path), text.as_bytes())))?;

    let mut subject = terminal::for_shell(&args.name.join(templates::ROOT));
    // A copy needs the sizes that each target gives its original.
    subject.extend(args.from.map(|engine| format!(" --engine {engine}")));
    let listing: String =
        files.keys().map(|path| format!("  {}\n", args.name.join(path).display())).collect();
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
