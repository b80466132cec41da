//! Runs many random programs, and prints each one that fails, shrunk.
//!
//!     cargo run --release -p ply8-fuzz --example fuzz -- --count 100000

use std::process::ExitCode;

use clap::Parser;
use ply8_fuzz::{INPUTS, Length, Node, Subject, Verdict, compare, generate, shrink};
use rayon::prelude::*;

#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Only these of interp, z80, 6502 and f8
    #[arg(long, value_delimiter = ',', value_parser = ply8_verify::Runner::NAMES)]
    target: Vec<String>,
    /// Make all programs this long: short, medium or long. Otherwise the seed decides
    #[arg(long)]
    length: Option<Length>,
    /// Name the seeds that fail, without shrinking them
    #[arg(long)]
    list: bool,
    /// Print the program of the first seed, and stop
    #[arg(long)]
    show: bool,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let program = |seed: u64| generate(seed, args.length.unwrap_or(Length::of(seed)));
    if args.show {
        print!("{}", program(args.from));
        return ExitCode::SUCCESS;
    }
    // A panic of the compiler is a finding like any other.
    std::panic::set_hook(Box::new(|_| {}));
    let is_wanted =
        |subject: &Subject| args.target.is_empty() || args.target.iter().any(|name| name == subject.target);
    let subjects: Vec<Subject> = Subject::all().filter(is_wanted).collect();
    let seeds = (args.from..args.from.saturating_add(args.count)).into_par_iter();
    let verdicts: Vec<Verdict> =
        seeds.map(|seed| try_seed(seed, program(seed), &subjects, !args.list)).collect();
    let same = verdicts.iter().filter(|verdict| **verdict == Verdict::Same).count();
    let unfit = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Unfit(_))).count();
    println!(
        "{same} programs agree, {} differ, and {unfit} were unfit to try",
        verdicts.len() - same - unfit
    );
    if same + unfit == verdicts.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn try_seed(seed: u64, program: Node, subjects: &[Subject], shrinks: bool) -> Verdict {
    let verdict = compare(&program.to_string(), &INPUTS, subjects);
    let summary = |text: &str| text.lines().next().unwrap_or_default().to_owned();
    match &verdict {
        Verdict::Same => {}
        Verdict::Unfit(reason) => println!("// seed {seed} is unfit: {}", summary(reason)),
        Verdict::Differs(subject, difference) => {
            let mut latest = difference.clone();
            let mut fails_alike = |source: &str| match compare(source, &INPUTS, &[*subject]) {
                Verdict::Differs(_, new) if new.split(':').next() == difference.split(':').next() => {
                    latest = new;
                    true
                }
                _ => false,
            };
            let small = if shrinks { shrink(program, &mut fails_alike).to_string() } else { String::new() };
            print!("// seed {seed}, {} at {:?}: {}\n{small}", subject.target, subject.opt, summary(&latest));
        }
    }
    verdict
}
