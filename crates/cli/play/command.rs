//! What the player can type.

use std::path::PathBuf;
use std::str::FromStr;

use ply8_chess::Position;
use ply8_drive::operator::{CursorKey, LEVELS};

const LONGEST_WAIT_SECONDS: f64 = 3600.0;

/// A move and then each command, as it is typed, and what it does.
pub const HELP: &[(&str, &str)] = &[
    ("e4, g1f3, O-O", "a move, in any notation"),
    ("go", "the machine plays this side"),
    ("now", "move now"),
    ("undo, redo", "one ply back, or forward"),
    ("hint", "ask for a move"),
    ("new", "a new game"),
    ("level 1-8", "the thinking time"),
    ("players 1|2", "with 2 it only checks"),
    ("turn", "turn the board round"),
    ("fen [FEN]", "print or set the position"),
    ("cursor KEYS", "up down left right select"),
    ("press KEY", "a key by its label"),
    ("speed real|max", "true speed, or flat out"),
    ("wait SECONDS", "let the machine run"),
    ("show", "print the display"),
    ("pgn FILE", "save the game"),
    ("load FILE", "go on with a saved game"),
    ("png FILE", "save a picture"),
    ("quit", "also Ctrl-C and Ctrl-D"),
];

pub enum Command {
    /// Anything that is not one of the words; whether it is a move depends on the position.
    Move(String),
    Go,
    Now,
    Undo,
    Redo,
    Turn,
    Fen,
    Cursor(Vec<CursorKey>),
    Load(PathBuf),
    Hint,
    New,
    /// Counted from 0.
    Level(u8),
    TwoPlayers(bool),
    SetUp(Box<Position>),
    Press(String),
    Paced(bool),
    Wait(f64),
    Show,
    Pgn(PathBuf),
    Png(PathBuf),
    Help,
    Quit,
}

impl Command {
    /// Whether it can be carried out while the machine thinks.
    pub fn suits_a_search(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Now | Fen | Cursor(_) | Press(_) | Paced(_) | Wait(_) | Show | Pgn(_) | Png(_) | Help | Quit
        )
    }
}

impl FromStr for Command {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let (word, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
        let (word, rest) = (word.to_ascii_lowercase(), rest.trim());
        let known = HELP[1..]
            .iter()
            .find(|(usage, _)| usage.split(", ").any(|form| form.split(' ').next() == Some(&word)));
        let command = match (word.as_str(), rest) {
            ("go", "") => Some(Self::Go),
            ("now", "") => Some(Self::Now),
            ("undo", "") => Some(Self::Undo),
            ("redo", "") => Some(Self::Redo),
            ("turn", "") => Some(Self::Turn),
            ("fen", "") => Some(Self::Fen),
            ("hint", "") => Some(Self::Hint),
            ("new", "") => Some(Self::New),
            ("show", "") => Some(Self::Show),
            ("help" | "?", "") => Some(Self::Help),
            ("quit" | "exit", "") => Some(Self::Quit),
            ("players", "1" | "2") => Some(Self::TwoPlayers(rest == "2")),
            ("speed", "real" | "max") => Some(Self::Paced(rest == "real")),
            (_, "") if known.is_some() => None,
            ("level", _) => {
                rest.parse().ok().filter(|n| (1..=LEVELS).contains(n)).map(|n| Self::Level(n - 1))
            }
            ("wait", _) => {
                rest.parse().ok().filter(|s| (0.0..=LONGEST_WAIT_SECONDS).contains(s)).map(Self::Wait)
            }
            ("fen", _) => Some(Self::SetUp(Box::new(Position::from_fen(rest)?))),
            ("press", _) => Some(Self::Press(rest.to_owned())),
            ("cursor", _) => rest.split_whitespace().map(cursor_key).collect::<Option<_>>().map(Self::Cursor),
            ("load", _) => Some(Self::Load(rest.into())),
            ("pgn", _) => Some(Self::Pgn(rest.into())),
            ("png", _) => Some(Self::Png(rest.into())),
            _ => known.is_none().then(|| Self::Move(line.trim().to_owned())),
        };
        let (usage, purpose) = known.copied().unwrap_or_default();
        command.ok_or_else(|| format!("write `{usage}` ({purpose})"))
    }
}

fn cursor_key(word: &str) -> Option<CursorKey> {
    use CursorKey::*;
    let keys = [("up", Up), ("down", Down), ("left", Left), ("right", Right), ("select", Select)];
    keys.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, key)| key)
}
