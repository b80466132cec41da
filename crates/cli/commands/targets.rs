use ply8_build::{Target, Toolchain};
use ply8_drive::Runner;
use serde::Serialize;

use crate::failure::Outcome;
use crate::terminal::{self, row};

/// List the machines that ply8 builds for
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ply8 targets --json")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Entry {
    name: String,
    title: String,
    cpu: String,
    clock: u32,
    rom_size: u32,
    ram_size: u32,
    engine: String,
    images: Vec<String>,
}

impl Entry {
    fn of(target: &Target) -> Self {
        let program = target.description.main_program();
        let shipped = target.description.images.iter().filter(|image| !image.stand_in);
        Self {
            name: target.name().into(),
            title: target.title().into(),
            cpu: program.cpu.to_string(),
            clock: program.clock,
            rom_size: program.rom_size(),
            ram_size: program.ram_size(),
            engine: target.default_engine().into(),
            images: shipped.filter_map(|image| image.file.clone()).collect(),
        }
    }
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let mut targets = Vec::new();
    for name in toolchain.target_names() {
        targets.push(toolchain.target(&name)?);
    }
    targets.sort_by_key(Target::is_bare);
    let mut entries: Vec<_> = targets.iter().map(Entry::of).collect();
    let hosted = [
        (Runner::INTERPRETER, "The reference interpreter"),
        (Runner::NATIVE, "This computer, as the interpreter but faster"),
    ];
    for (name, title) in
        hosted.into_iter().filter(|&(name, _)| cfg!(feature = "native") || name != Runner::NATIVE)
    {
        let engine = toolchain.target(Runner::INTERPRETED)?.default_engine().into();
        entries.push(Entry {
            name: name.into(),
            title: title.into(),
            cpu: "none".into(),
            engine,
            ..Entry::default()
        });
    }
    if args.json {
        return terminal::print_json(&entries);
    }
    let mut rows = vec![row!["target", "machine", "CPU", "MHz", "ROM", "RAM", "engine"]];
    for entry in entries {
        if entry.cpu == "none" {
            rows.push(row![entry.name, entry.title, "-", "-", "-", "-", entry.engine]);
            continue;
        }
        let megahertz = format!("{:.2}", f64::from(entry.clock) / 1e6);
        rows.push(row![
            entry.name,
            entry.title,
            entry.cpu,
            megahertz,
            entry.rom_size,
            entry.ram_size,
            entry.engine
        ]);
    }
    terminal::print(terminal::table("<<<>>><", &rows))
}
