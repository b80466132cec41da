//! The small sources in `tests/cases`.
//!
//! A case opens with `## CPU DIALECT: title`, and closes with `=>` and its bytes (`00*3` is three zeros), or
//! `error:` or `warning:` and a part of the report. The dialect's own tool must give the same bytes, unless
//! `ours` follows the dialect.

use ply8_asm::{Dialect, Options};
use ply8_isa::Cpu;

use crate::support::{assemble_files, whole_program};
use crate::tools;

const FILES: [&str; 8] = [
    include_str!("../cases/zilog.txt"),
    include_str!("../cases/ca65.txt"),
    include_str!("../cases/dasm.txt"),
    include_str!("../cases/zmac.txt"),
    include_str!("../cases/as.txt"),
    include_str!("../cases/choice.txt"),
    include_str!("../cases/nasm.txt"),
    include_str!("../cases/faults.txt"),
];

pub struct Case {
    heading: &'static str,
    pub cpu: Cpu,
    is_8080: bool,
    pub dialect: Option<Dialect>,
    is_ours: bool,
    pub source: String,
    expected: &'static str,
}

pub fn all() -> Vec<Case> {
    let case = |text: &'static str| {
        let (heading, rest) = text.trim_start_matches("## ").split_once('\n').unwrap();
        let (source, expected) = rest.rsplit_once("=> ").unwrap();
        let words: Vec<_> = heading.split(':').next().unwrap().split(' ').collect();
        Case {
            heading,
            cpu: words[0].replace("8080", "z80").parse().unwrap(),
            is_8080: words[0] == "8080",
            dialect: (words[1] != "detect").then(|| words[1].parse().unwrap()),
            is_ours: words.get(2) == Some(&"ours"),
            source: source.to_owned(),
            expected: expected.trim_end(),
        }
    };
    FILES.iter().flat_map(|file| file.split("\n## ")).map(case).collect()
}

impl Case {
    pub fn options(&self) -> Options {
        Options { is_8080: self.is_8080, ..whole_program(self.cpu, self.dialect) }
    }

    /// `None` if a report is expected.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let run = |word: &str| {
            let (byte, count) = word.split_once('*').unwrap_or((word, "1"));
            vec![u8::from_str_radix(byte, 16).unwrap(); count.parse().unwrap()]
        };
        (!self.expected.contains(':')).then(|| self.expected.split(' ').flat_map(run).collect())
    }

    fn fault(&self) -> Option<String> {
        let outcome = assemble_files(&[("main.asm", self.source.as_bytes())], &self.options());
        let (passes, found) = match (outcome, self.expected.split_once(": ")) {
            (Err(errors), expected) => {
                (expected.is_some_and(|(kind, text)| kind == "error" && errors.contains(text)), errors)
            }
            (Ok((_, warnings)), Some((kind, text))) => {
                (kind == "warning" && warnings.contains(text), warnings)
            }
            (Ok((assembly, warnings)), None) => {
                let bytes = assembly.binary();
                (
                    Some(&bytes) == self.bytes().as_ref() && warnings.is_empty(),
                    format!("{warnings}{}", hex(&bytes)),
                )
            }
        };
        (!passes).then(|| format!("{}\nexpected {}\n   found {found}\n", self.heading, self.expected))
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().take(200).map(|byte| format!("{byte:02x} ")).collect()
}

#[test]
fn every_case_gives_its_bytes_or_its_report() {
    let faults: Vec<_> = all().iter().filter_map(Case::fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs pasmo, cc65, dasm and nasm"]
fn the_usual_tools_give_the_same_bytes() {
    for case in all().iter().filter(|case| !case.is_ours) {
        let Some(commands) = tools::commands(case.dialect.unwrap()) else { continue };
        let bytes = tools::output_of(commands, &case.source);
        assert_eq!(bytes, Ok(case.bytes().unwrap()), "{}", case.heading);
    }
}
