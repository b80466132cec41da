//! A player as the command line names it.

use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;
use ply8_build::Toolchain;
use ply8_drive::Executor;
use ply8_drive::harness::HarnessImage;
use ply8_drive::tournament::{Cancelled, HarnessPlayer, Limit, Player};

use super::outside::{Outsider, Protocol};
use crate::cache;
use crate::choices::{self, OptName, Subject};
use crate::failure::{Failure, Outcome};

/// What a player is started from, anew for each game.
pub struct Entrant {
    program: Program,
    /// In place of the match's.
    limit: Option<Limit>,
}

enum Program {
    Built(HarnessImage),
    Outside(Outsider),
}

impl Entrant {
    /// `text` is `TARGET[:ENGINE or FILE][,NAME=VALUE]...` or `PROTOCOL:COMMAND[,NAME=VALUE]...`.
    pub fn prepare(
        text: &str,
        is_checked: bool,
        toolchain: &Toolchain,
        library: Option<&Path>,
    ) -> Outcome<Entrant> {
        for (prefix, protocol) in [("uci:", Protocol::Uci), ("xboard:", Protocol::Xboard)] {
            if let Some(command) = text.strip_prefix(prefix) {
                let entrant = outside(protocol, command).map_err(Failure::usage)?;
                return entrant.ok_or_else(|| Failure::usage(format!("`{text}` holds no command")));
            }
        }
        let (target, subject, Settings { like, limit }) =
            parse(text, &toolchain.engine_names()).map_err(Failure::usage)?;
        let mut options = subject.options(toolchain)?;
        options.checked = is_checked;
        let like = like.map(|name| choices::target(toolchain, name)).transpose()?;
        let image = match Executor::named(target) {
            Some(executor) => HarnessImage::on_host(toolchain, executor, like.as_ref(), &options)?,
            None if like.is_some() => return Err(Failure::usage("`like` is for `native` and `interp`")),
            None => {
                choices::target(toolchain, target)?;
                cache::harness(library, target, &options)?
            }
        };
        Ok(Entrant { program: Program::Built(image), limit })
    }

    pub fn start(
        &self,
        limit: Limit,
        seed: u64,
        timeout: Duration,
        cancelled: Cancelled,
    ) -> Result<Box<dyn Player + '_>, String> {
        let limit = self.limit.unwrap_or(limit);
        Ok(match &self.program {
            Program::Built(image) => Box::new(HarnessPlayer::start(image, limit, seed)?),
            Program::Outside(outsider) => outsider.start(limit, timeout, cancelled)?,
        })
    }
}

/// A command may have commas of its own, so only the settings at its end are taken off.
fn outside(protocol: Protocol, mut command: &str) -> Result<Option<Entrant>, String> {
    let (mut options, mut limit) = (Vec::new(), None);
    while let Some((rest, (name, value))) =
        command.rsplit_once(',').and_then(|(rest, last)| Some((rest, last.split_once('=')?)))
    {
        match (name.strip_prefix("option."), own_limit(name, value).transpose()?) {
            (Some(name), _) => options.insert(0, (name.to_owned(), value.to_owned())),
            (None, None) => break,
            (None, own) => limit = limit.or(own),
        }
        command = rest;
    }
    let words = if Path::new(command).is_file() && command.contains([' ', '\\']) {
        Some(vec![command.to_owned()])
    } else {
        shlex::split(command).filter(|words| !words.is_empty())
    };
    Ok(words.map(|words| Entrant { program: Program::Outside(Outsider { protocol, words, options }), limit }))
}

/// What a player's text says besides how to build it.
#[derive(Default)]
struct Settings<'a> {
    /// The target whose engine and parameters it takes.
    like: Option<&'a str>,
    limit: Option<Limit>,
}

/// The limit that a setting gives, if it is one.
fn own_limit(name: &str, value: &str) -> Option<Result<Limit, String>> {
    let limit = match name {
        "movetime" => Limit::Milliseconds,
        "nodes" => Limit::NodesForTime,
        "depth" => Limit::Depth,
        _ => return None,
    };
    let number = value.trim().parse().ok().filter(|&number| number > 0);
    Some(number.map(limit).ok_or_else(|| format!("`{name}` is a whole number above 0, not `{value}`")))
}

/// The target, and what to build for it.
fn parse<'a>(text: &'a str, engines: &[String]) -> Result<(&'a str, Subject, Settings<'a>), String> {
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
    let (compilation, mut settings) = (&mut subject.compilation, Settings::default());
    for part in parts {
        match (part.split_once('='), compilation.defines.last_mut()) {
            (Some(("opt", level)), _) => {
                let level =
                    OptName::from_str(level, true).map_err(|_| "`opt` is `none`, `size` or `speed`")?;
                compilation.opt = Some(level);
            }
            (Some(("like", target)), _) => settings.like = Some(target),
            (Some((name, value)), _) => match own_limit(name, value) {
                Some(limit) => settings.limit = Some(limit?),
                None => compilation.defines.push((name.trim().to_owned(), value.to_owned())),
            },
            // An array has commas of its own.
            (None, Some((_, value))) if value.starts_with('[') => *value += &format!(",{part}"),
            (None, _) => return Err(format!("write `{part}` in the player `{text}` as NAME=VALUE")),
        }
    }
    Ok((target, subject, settings))
}
