//! Runs many random programs, and prints each one that fails, shrunk.
//!
//!     cargo run -p ply8-fuzz --example fuzz -- --count 1000

mod worker;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ply8_fuzz::{Length, Subject, Verdict, generate, shrink};
use rayon::prelude::*;

#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Only these targets
    #[arg(long, value_delimiter = ',', value_parser = ply8_drive::Runner::NAMES)]
    target: Vec<String>,
    /// `long` (150 lines or more) or `short`
    #[arg(long, default_value_t = Length::Long)]
    length: Length,
    /// Seconds of processor time after which one build counts as a hang
    #[arg(long, default_value_t = 60)]
    patience: u64,
    /// Name the seeds that fail, without shrinking them
    #[arg(long)]
    list: bool,
    /// Print the program of the first seed, and stop
    #[arg(long)]
    show: bool,
    /// Write each program that fails to DIR/SEED, with the glue for its target, as `ply8 run` takes it
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[arg(long, hide = true)]
    worker: Vec<usize>,
}

fn main() -> io::Result<ExitCode> {
    let args = Args::parse();
    if !args.worker.is_empty() {
        return worker::serve(&args.worker, args.patience).map(|()| ExitCode::SUCCESS);
    }
    if args.show {
        print!("{}", generate(args.from, args.length));
        return Ok(ExitCode::SUCCESS);
    }
    let is_wanted =
        |subject: &Subject| args.target.is_empty() || args.target.iter().any(|name| name == subject.target);
    let subjects: Vec<Subject> = Subject::all().filter(is_wanted).collect();
    let seeds = (args.from..args.from.saturating_add(args.count)).into_par_iter();
    let verdicts: Vec<Verdict> =
        seeds.map(|seed| try_seed(seed, &subjects, &args)).collect::<Result<_, _>>()?;
    let same = verdicts.iter().filter(|verdict| **verdict == Verdict::Same).count();
    let unfit = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Unfit(_))).count();
    println!(
        "{same} programs agree, {} differ, and {unfit} were unfit to try",
        verdicts.len() - same - unfit
    );
    Ok(if same + unfit == verdicts.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn try_seed(seed: u64, subjects: &[Subject], args: &Args) -> io::Result<Verdict> {
    let mut program = generate(seed, args.length);
    let verdict = worker::compare(&program.to_string(), subjects, args.patience)?;
    let summary = |text: &str| text.lines().next().unwrap_or_default().to_owned();
    let kind = |text: &str| text.split(':').next().unwrap_or_default().to_owned();
    match &verdict {
        Verdict::Same => {}
        Verdict::Unfit(reason) => println!("// seed {seed} is unfit: {}", summary(reason)),
        Verdict::Differs(subject, difference) => {
            println!("// seed {seed}, {} at {:?}: {}", subject.target, subject.opt, summary(difference));
            // Each step of shrinking a hang would take the whole patience.
            if !args.list && kind(difference) != "hang" {
                program = shrink(program, |source| {
                    let verdict = worker::compare(source, &[*subject], args.patience);
                    matches!(verdict, Ok(Verdict::Differs(_, new)) if kind(&new) == kind(difference))
                });
                print!("// seed {seed}, shrunk:\n{program}");
            }
            if let Some(folder) = args.keep.as_ref().map(|folder| folder.join(seed.to_string())) {
                std::fs::create_dir_all(&folder)?;
                for (name, text) in subject.glue(&program.to_string()).files {
                    std::fs::write(folder.join(name), text)?;
                }
            }
        }
    }
    Ok(verdict)
}
