//! Other people's assemblers, run in a scratch folder.

use std::path::Path;
use std::process::Command;

use ply8_asm::Dialect;

/// The commands by which a dialect's own tool makes `out.bin` from `in.s`. `None` if Debian has no such tool.
pub fn commands(dialect: Dialect) -> Option<&'static [&'static str]> {
    Some(match dialect {
        Dialect::Zilog => &["pasmo in.s out.bin"],
        Dialect::Ca65 => &["ca65 -o in.o in.s", "ld65 -t none -D __STACKSTART__=0x10800 -o out.bin in.o"],
        Dialect::Dasm => &["dasm in.s -f3 -oout.bin"],
        Dialect::Nasm => &["nasm -o out.bin in.s"],
        Dialect::Zmac | Dialect::Mras | Dialect::Dri | Dialect::As => return None,
    })
}

/// Runs `commands` in `folder`, and gives what the last printed, or the first that fails.
fn run_in(folder: &Path, commands: &[&str]) -> Result<String, String> {
    let mut printed = String::new();
    for command in commands {
        let mut words = command.split(' ');
        let output = Command::new(words.next().unwrap()).args(words).current_dir(folder).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run `{command}`: {error}"));
        printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if !output.status.success() {
            return Err(printed);
        }
    }
    Ok(printed)
}

/// The `out.bin` that `commands` make from `source` as `in.s`.
pub fn output_of(commands: &[&str], source: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    output_from(commands, &[("in.s", source.as_ref())])
}

pub fn output_from(commands: &[&str], files: &[(&str, &[u8])]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    run_in(folder.path(), commands)?;
    std::fs::read(folder.path().join("out.bin")).map_err(|error| error.to_string())
}

/// What `command` prints about `input` as `in.s`.
pub fn printed_by(command: &str, input: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.s"), input).unwrap();
    run_in(folder.path(), &[command]).unwrap()
}
