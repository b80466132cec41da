//! All that can be asked of a program without an engine: that it runs without a fault.

use ply8_build::Build;
use ply8_drive::boot::Firmware;
use ply8_drive::raw::RawRun;
use ply8_machine::Setup;

use super::Verdict;

/// Long enough for a disk to load.
pub const SECONDS: f64 = 10.0;

pub fn runs(build: &Build, medium: usize, seed: u64) -> Verdict {
    let choices = Setup { seed, is_worst_case: true, ..Setup::default() };
    let mut run = RawRun::of_firmware(build.target(), Firmware::of(&build.media()[medium]), &choices)?;
    Ok(run.advance(SECONDS).map(drop)?)
}
