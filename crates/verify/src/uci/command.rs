//! The lines that a GUI sends.

use ply8_chess::{Game, Move, Position};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Uci,
    IsReady,
    NewGame,
    SetOption {
        name: String,
        value: String,
    },
    Position(Box<Game>),
    Go(Go),
    Stop,
    PonderHit,
    Quit,
    /// Sound, but with nothing to do.
    Nothing,
}

/// Times are in milliseconds; pairs are White's and Black's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Go {
    pub depth: Option<u64>,
    pub nodes: Option<u64>,
    pub mate: Option<u64>,
    pub move_time: Option<u64>,
    pub time: [Option<u64>; 2],
    pub increment: [Option<u64>; 2],
    pub moves_to_go: Option<u64>,
    pub infinite: bool,
    pub ponder: bool,
}

impl Command {
    pub fn parse(line: &str) -> Result<Command, String> {
        let words: Vec<_> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        Ok(match words[..] {
            [] | ["debug" | "register", ..] => Command::Nothing,
            ["uci", ..] => Command::Uci,
            ["isready", ..] => Command::IsReady,
            ["ucinewgame", ..] => Command::NewGame,
            ["stop", ..] => Command::Stop,
            ["ponderhit", ..] => Command::PonderHit,
            ["quit", ..] => Command::Quit,
            ["setoption", "name", ref rest @ ..] => {
                let (name, value) = split_at_word(rest, "value");
                Command::SetOption { name: name.join(" "), value: value.join(" ") }
            }
            ["setoption", ..] => return Err("expected `setoption name NAME value VALUE`".into()),
            ["position", ref rest @ ..] => Command::Position(Box::new(position(rest)?)),
            ["go", ref rest @ ..] => Command::Go(go(rest)?),
            [other, ..] => return Err(format!("unknown command `{other:.40}`")),
        })
    }
}

fn split_at_word<'a>(words: &'a [&'a str], word: &str) -> (&'a [&'a str], &'a [&'a str]) {
    words.iter().position(|&other| other == word).map_or((words, &[]), |at| (&words[..at], &words[at + 1..]))
}

fn position(words: &[&str]) -> Result<Game, String> {
    let (start, moves) = split_at_word(words, "moves");
    let mut game = match start {
        ["startpos"] => Game::default(),
        ["fen", fen @ ..] => {
            Game::new(Position::from_fen(&fen.join(" ")).map_err(|cause| format!("bad FEN: {cause}"))?)
        }
        _ => {
            return Err(
                "expected `position startpos` or `position fen FEN`, and then perhaps `moves ...`".into()
            );
        }
    };
    for text in moves {
        let played = text
            .to_ascii_lowercase()
            .parse::<Move>()
            .ok()
            .filter(|played| played.to_string().len() == text.len());
        let played = played.ok_or_else(|| format!("`{text:.40}` is not a move"))?;
        game.play(played).map_err(|cause| format!("{text} {cause} in {}", game.position().to_fen()))?;
    }
    Ok(game)
}

fn go(words: &[&str]) -> Result<Go, String> {
    let mut go = Go::default();
    let mut words = words.iter();
    while let Some(&word) = words.next() {
        let limit = match word {
            "infinite" | "ponder" => {
                *if word == "ponder" { &mut go.ponder } else { &mut go.infinite } = true;
                continue;
            }
            "depth" => &mut go.depth,
            "nodes" => &mut go.nodes,
            "mate" => &mut go.mate,
            "movetime" => &mut go.move_time,
            "wtime" => &mut go.time[0],
            "btime" => &mut go.time[1],
            "winc" => &mut go.increment[0],
            "binc" => &mut go.increment[1],
            "movestogo" => &mut go.moves_to_go,
            other => return Err(format!("`go` does not take `{other:.40}`")),
        };
        // A GUI may report a clock that has run past zero.
        let number = words.next().and_then(|number| number.parse::<i128>().ok());
        let number = number.filter(|&number| number >= 0 || matches!(word, "wtime" | "btime"));
        *limit = Some(
            number
                .ok_or_else(|| format!("`{word}` needs a number that is not negative"))?
                .clamp(0, u64::MAX.into()) as u64,
        );
    }
    Ok(go)
}
