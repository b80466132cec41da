//! Running any program on a machine, as `run`, `profile` and the chess-free `play` do: what is booted, and how, and
//! what is written afterwards.

pub mod interactive;

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ply8_build::{Build, Options, Target, Toolchain};
use ply8_chess::Position;
use ply8_drive::boot::Firmware;
use ply8_drive::raw::keys::{self, Keys};
use ply8_drive::raw::{self, RawRun};
use ply8_machine::sound::SAMPLE_RATE;
use ply8_machine::{ImageFile, Setup};

use crate::failure::{Failure, Outcome};
use crate::numbers::address;
use crate::play::paint;
use crate::{choices, disk, terminal};

const LONGEST_SOUND_SECONDS: f64 = 600.0;
/// The emulated time after which what has been printed is passed on.
const TURN_SECONDS: f64 = 0.1;

/// How the machine is worked.
#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "On a machine")]
pub struct Handling {
    /// Stop after so much emulated time [default: 10 s after the last key; at a terminal, once it waits that long]
    #[arg(long, value_name = "N", value_parser = keys::seconds)]
    pub seconds: Option<f64>,

    /// Type this: text with \n for Return, and {LABEL}, {LABEL for SECONDS} or {wait SECONDS}
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub keys: Option<Keys>,

    /// Hold this key down from power-on
    #[arg(long, value_name = "LABEL")]
    pub hold: Vec<String>,

    /// Let undocumented opcodes run
    #[arg(long)]
    pub undocumented: bool,

    /// On a bare or generic board: where a raw image is loaded
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub load: Option<u16>,

    /// On a bare or generic board: where the CPU starts
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub start: Option<u16>,
}

/// What is booted.
pub enum Software {
    Image(Vec<ImageFile>),
    Built(Box<Build>),
}

/// Whether `file` is an image, or a folder that holds one, and no source.
pub fn is_image(target: &Target, file: Option<&str>) -> bool {
    file.map(Path::new).is_some_and(|path| match path.is_dir() {
        true => raw::chip_names(target).first().is_some_and(|chip| path.join(chip).exists()),
        false => raw::names_image(target, &file_name(path)),
    })
}

/// Whether its `main` can simply be called.
pub fn is_ply_on_bare_cpu(toolchain: &Toolchain, target: &Target, options: &Options) -> Outcome<bool> {
    Ok(target.is_bare() && !is_image(target, options.file.as_deref()) && !toolchain.is_assembly(options)?)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Software {
    pub fn open(toolchain: &Toolchain, target: &Target, options: &Options) -> Outcome<Self> {
        let Some(path) = options.file.as_deref().filter(|&file| is_image(target, Some(file))).map(Path::new)
        else {
            // Assembly may be written for any of the target's memory maps.
            let is_assembly = toolchain.is_assembly(options)?;
            let memory_map = if is_assembly { target.clone() } else { target.with_first_memory_map() };
            let build = toolchain.build(&memory_map, options)?;
            choices::warn(build.programs());
            return Ok(Self::Built(Box::new(build)));
        };
        // One chip of a ROM set brings the others that lie beside it.
        let chips = raw::chip_names(target);
        let paths = match path.is_dir() {
            true => chips.iter().map(|chip| path.join(chip)).collect(),
            false if chips.contains(&file_name(path).as_str()) => {
                chips.iter().map(|chip| path.with_file_name(chip)).collect()
            }
            false => vec![path.to_owned()],
        };
        let read = |path: &PathBuf| Ok(ImageFile { name: file_name(path), bytes: disk::read(path)? });
        paths.iter().map(read).collect::<Outcome<_>>().map(Self::Image)
    }

    /// `choices` has what the handling does not say.
    pub fn boot(&self, target: &Target, handling: &Handling, choices: Setup) -> Outcome<RawRun> {
        let is_wired =
            [ply8_target::Target::BARE, ply8_target::Target::GENERIC].contains(&&*target.description.board);
        if !is_wired && (handling.load.is_some() || handling.start.is_some()) {
            return Err(Failure::usage("`--load` and `--start` are for a bare or generic board"));
        }
        let choices = Setup { allows_undocumented: handling.undocumented, entry: handling.start, ..choices };
        let run = match self {
            Self::Image(files) => {
                RawRun::of_image(target, handling.load, &Setup { files: files.clone(), ..choices })
            }
            Self::Built(_) if handling.load.is_some() => {
                return Err(Failure::usage("`--load` is for an image"));
            }
            Self::Built(build) => {
                Firmware::first_of(build).and_then(|firmware| RawRun::of_firmware(target, firmware, &choices))
            }
        };
        let mut run = run.map_err(Failure::input)?;
        run.limit = handling.seconds;
        handling.hold.iter().try_for_each(|label| run.set(label, true)).map_err(Failure::usage)?;
        run.queue(handling.keys.clone().unwrap_or_default()).map_err(Failure::usage)?;
        Ok(run)
    }
}

/// All of standard input, written as for `--keys`.
pub fn piped_keys() -> Outcome<Keys> {
    const MOST_BYTES: usize = 1 << 20;
    let mut bytes = Vec::new();
    let read = io::stdin().take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes);
    let keys = match read.map_err(|error| error.to_string()) {
        Ok(..=MOST_BYTES) => ply8_source::decode(&bytes).parse(),
        Ok(_) => Err(format!("it is longer than the limit of {MOST_BYTES} bytes")),
        Err(cause) => Err(cause),
    };
    keys.map_err(|cause| Failure::input(format!("cannot read keys from standard input: {cause}")))
}

/// Runs to the end, printing the console as it comes and then the screen. After a fault they help to see what led there.
pub fn run_aloud(run: &mut RawRun, is_paced: bool) -> Outcome {
    // What a machine with a screen prints is seen there.
    let (began, has_screen, mut shown) = (Instant::now(), !run.screen().is_empty(), 0);
    let ending = loop {
        let outcome = run.advance(TURN_SECONDS).transpose();
        run.transcript.take().into_iter().for_each(terminal::remark);
        let printed = run.panel().printed();
        if printed.len() > shown && !has_screen {
            terminal::print(String::from_utf8_lossy(&printed[shown..]))?;
            shown = printed.len();
        }
        if let Some(ending) = outcome {
            break ending;
        }
        if is_paced {
            std::thread::sleep(Duration::from_secs_f64(run.seconds()).saturating_sub(began.elapsed()));
        }
    };
    let is_line_open =
        run.panel().printed()[..shown].iter().rfind(|&&byte| byte != b'\r').is_some_and(|&it| it != b'\n');
    let screen: String = run.screen().iter().map(|row| row.trim_end().to_owned() + "\n").collect();
    let screen = screen.trim_end();
    terminal::print(format!("{screen}{}", if is_line_open || !screen.is_empty() { "\n" } else { "" }))?;
    let ending = ending.map_err(|cause| run.report(cause))?;
    terminal::remark(format!("{ending} after {:.2} s of emulated time", run.seconds()));
    Ok(())
}

/// Writes both files or neither.
pub fn save(run: &mut RawRun, title: &str, png: Option<PathBuf>, wav: Option<PathBuf>) -> Outcome {
    let mut files = Vec::new();
    if let Some(path) = png {
        let drawn = || paint::scene(title, &run.scene(), &Position::start());
        let picture = run.panel().picture().map_or_else(drawn, paint::enlarged);
        files.push((path, paint::png(&picture).map_err(Failure::input)?));
    }
    if let Some(path) = wav {
        if run.seconds() > LONGEST_SOUND_SECONDS + 1.0 {
            terminal::remark(format!(
                "warning: the sound is cut at the limit of {LONGEST_SOUND_SECONDS} seconds"
            ));
        }
        files.push((path, wave(&run.take_sound(LONGEST_SOUND_SECONDS)).map_err(Failure::input)?));
    }
    disk::write_all(files.iter().map(|(path, bytes)| (path.clone(), &bytes[..])))
}

fn wave(samples: &[i16]) -> hound::Result<Vec<u8>> {
    let sample_format = hound::SampleFormat::Int;
    let spec = hound::WavSpec { channels: 1, sample_rate: SAMPLE_RATE, bits_per_sample: 16, sample_format };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec)?;
    samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
    writer.finalize()?;
    Ok(file.into_inner())
}
