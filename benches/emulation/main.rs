//! How fast the emulators are, beside other emulators in the same run.
//!
//! Needs Linux, a C compiler, and Debian's `libz80ex-dev`, `cc65` and `mame`. Speeds are per second
//! of processor time, so other work on the host disturbs them little. Arguments pick targets, and
//! the tables `cores`, `mame`, `harness` and `native`.

mod cores;
mod host;
mod machines;
mod native;

use ply8_build::Toolchain;

use host::Repository;

fn main() {
    let toolchain = Toolchain::new(Repository, Repository);
    let names = chosen(toolchain.target_names());
    let targets = names.iter().map(|name| toolchain.target(name).unwrap());
    let targets: Vec<_> = targets.filter(|target| !target.is_bare()).collect();
    for table in chosen(vec!["cores", "mame", "harness", "native"]) {
        match table {
            "cores" => cores::compare(&toolchain),
            "mame" => machines::compare_with_mame(&toolchain, &targets),
            "native" => native::compare(&toolchain),
            _ => machines::compare_harnesses(&toolchain, &targets),
        }
    }
}

/// Those that the arguments name, or all if they name none.
fn chosen<T: AsRef<str>>(mut names: Vec<T>) -> Vec<T> {
    let is_named = |name: &T| std::env::args().any(|argument| argument == name.as_ref());
    if names.iter().any(is_named) {
        names.retain(is_named);
    }
    names
}
