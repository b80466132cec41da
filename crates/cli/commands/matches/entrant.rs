//! A player as the command line names it.

use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;
use ply8_build::Toolchain;
use ply8_drive::Runner;
use ply8_drive::harness::HarnessImage;
use ply8_drive::tournament::{Cancelled, HarnessPlayer, Limit, Player};

use super::outside::OutsidePlayer;
use crate::cache;
use crate::choices::{self, OptName, Subject};
use crate::failure::{Failure, Outcome};

/// What a player is started from, anew for each game.
pub enum Entrant {
    Built(HarnessImage),
    /// A program and its arguments.
    Outside(Vec<String>),
}

impl Entrant {
    /// `text` is `TARGET[:ENGINE or FILE][,NAME=VALUE]...` or `uci:COMMAND`.
    pub fn prepare(
        text: &str,
        is_checked: bool,
        toolchain: &Toolchain,
        library: Option<&Path>,
    ) -> Outcome<Entrant> {
        if let Some(command) = text.strip_prefix("uci:") {
            let words = if Path::new(command).is_file() && command.contains([' ', '\\']) {
                Some(vec![command.to_owned()])
            } else {
                shlex::split(command).filter(|words| !words.is_empty())
            };
            return words
                .map(Entrant::Outside)
                .ok_or_else(|| Failure::usage(format!("`{text}` holds no command")));
        }
        let (target, subject) = parse(text, &toolchain.engine_names()).map_err(Failure::usage)?;
        let mut options = subject.options(toolchain)?;
        options.checked = is_checked;
        if target == Runner::INTERPRETER {
            return Ok(Entrant::Built(HarnessImage::interpreter_alone(toolchain, &options)?));
        }
        choices::target(toolchain, target)?;
        Ok(Entrant::Built(cache::harness(library, target, &options)?))
    }

    pub fn start(
        &self,
        limit: Limit,
        seed: u64,
        timeout: Duration,
        cancelled: Cancelled,
    ) -> Result<Box<dyn Player + '_>, String> {
        Ok(match self {
            Entrant::Built(image) => Box::new(HarnessPlayer::start(image, limit, seed)?),
            Entrant::Outside(words) => Box::new(OutsidePlayer::start(words, limit, timeout, cancelled)?),
        })
    }
}

/// The target, and what to build for it.
fn parse<'a>(text: &'a str, engines: &[String]) -> Result<(&'a str, Subject), String> {
    let mut parts = text.split(',');
    let (mut target, mut subject) = (parts.next().unwrap_or_default(), Subject::default());
    // A colon after one letter is a drive's.
    if let Some((colon, _)) = target.match_indices(':').find(|&(at, _)| at > 1) {
        let source = target[colon + 1..].to_owned();
        let is_path = source.contains(['.', '/', '\\']) || Path::new(&source).exists();
        let is_file = is_path && !engines.contains(&source);
        *if is_file { &mut subject.file } else { &mut subject.engine } = Some(source);
        target = &target[..colon];
    }
    let compilation = &mut subject.compilation;
    for part in parts {
        match (part.split_once('='), compilation.defines.last_mut()) {
            (Some(("opt", level)), _) => {
                let level =
                    OptName::from_str(level, true).map_err(|_| "`opt` is `none`, `size` or `speed`")?;
                compilation.opt = Some(level);
            }
            (Some((name, value)), _) => compilation.defines.push((name.trim().to_owned(), value.to_owned())),
            // An array has commas of its own.
            (None, Some((_, value))) if value.starts_with('[') => *value += &format!(",{part}"),
            (None, _) => return Err(format!("write `{part}` in the player `{text}` as NAME=VALUE")),
        }
    }
    Ok((target, subject))
}
