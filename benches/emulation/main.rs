//! How fast the emulators are, beside other emulators in the same run.
//!
//! Needs Linux, a C compiler, and Debian's `libz80ex-dev`, `cc65` and `mame`. Speeds are per second
//! of processor time, so other work on the host disturbs them little. Arguments pick tables:
//! `cores`, `mame`, `harness`.

mod cores;
mod host;
mod machines;

use ply8_build::Toolchain;

use host::Repository;

fn main() {
    let toolchain = Toolchain::new(Repository, Repository);
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_chosen = |table: &str| chosen.is_empty() || chosen.iter().any(|name| name == table);
    if is_chosen("cores") {
        cores::compare(&toolchain);
    }
    if is_chosen("mame") {
        machines::compare_with_mame(&toolchain);
    }
    if is_chosen("harness") {
        machines::compare_harnesses(&toolchain);
    }
}
