//! The six kernels, what they must return, and the best that others make of them.

use std::process::Command;

pub const CPUS: [&str; 4] = ["z80", "6502", "f8", "8086"];
pub const INPUTS: [u8; 3] = [1, 2, 77];

pub struct Kernel {
    pub name: &'static str,
    /// For each of [`INPUTS`].
    pub checksums: [u64; 3],
    /// For each of [`CPUS`], the fewest bytes and the fewest cycles of any peer's build:
    /// SDCC 4.2 and 4.5, oscar64 1.32.273, for the F8 directly written assembly, and Open Watcom 2.0.
    pub peers: [Option<[u64; 2]>; 4],
}

const fn kernel(
    name: &'static str,
    checksums: [u64; 3],
    z80: [u64; 2],
    mos: [u64; 2],
    f8: Option<[u64; 2]>,
    i8086: [u64; 2],
) -> Kernel {
    Kernel { name, checksums, peers: [Some(z80), Some(mos), f8, Some(i8086)] }
}

pub const KERNELS: [Kernel; 6] = [
    kernel(
        "perft",
        [0x32af, 0xe8ff, 0x32af],
        [1581, 12_138_938],
        [1225, 2_662_420],
        None,
        [1476, 12_221_564],
    ),
    kernel(
        "attack",
        [0x7769, 0x30a6, 0x2335],
        [400, 1_722_634],
        [339, 427_251],
        Some([241, 1_272_706]),
        [418, 1_945_189],
    ),
    kernel("eval", [0xd113, 0xf17b, 0x068b], [959, 4_444_260], [741, 896_377], None, [719, 3_341_737]),
    kernel(
        "alphabeta",
        [0x1759, 0x1544, 0x1d47],
        [595, 3_203_613],
        [644, 1_221_560],
        Some([381, 1_720_900]),
        [433, 2_697_936],
    ),
    kernel("sieve", [0x5409, 0x440c, 0x391b], [241, 1_904_263], [204, 467_974], None, [153, 1_182_959]),
    kernel(
        "crc16",
        [0x3bfd, 0xfa9f, 0xaa9a],
        [91, 684_197],
        [83, 233_823],
        Some([67, 795_880]),
        [85, 828_067],
    ),
];

/// The interpreter has neither bytes nor cycles, and reports zero.
pub struct Run {
    pub bytes: u64,
    pub cycles: u64,
}

impl Kernel {
    pub fn path(&self) -> String {
        format!("{}/examples/bench/{}.ply", env!("CARGO_MANIFEST_DIR"), self.name)
    }

    /// Runs it on the input of this number. A wrong checksum is a panic, so no wrong build is measured.
    pub fn run(&self, target: &str, opt: &str, input: usize) -> Run {
        let number = INPUTS[input].to_string();
        let found = ply8_json(&["run", &self.path(), "--target", target, "--opt", opt, "--input", &number]);
        assert_eq!(
            found["result"], self.checksums[input],
            "{} on {target} at --opt {opt}, input {number}",
            self.name
        );
        Run { bytes: found["bytes"].as_u64().unwrap_or(0), cycles: found["cycles"].as_u64().unwrap_or(0) }
    }
}

pub fn ply8_json(args: &[&str]) -> serde_json::Value {
    let output =
        Command::new(env!("CARGO_BIN_EXE_ply8")).args(args).arg("--json").output().expect("ply8 starts");
    assert!(output.status.success(), "ply8 {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("it prints JSON")
}

#[expect(clippy::disallowed_methods, reason = "the last digits of a report may differ between hosts")]
pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
