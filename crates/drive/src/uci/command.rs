//! The lines that a GUI sends. As the protocol asks, what is not understood is skipped and the rest obeyed.

use ply8_chess::{File, Game, Move, MoveError, Piece, Position, Square};

const COMMANDS: [&str; 12] = [
    "uci",
    "debug",
    "isready",
    "setoption",
    "register",
    "ucinewgame",
    "position",
    "go",
    "stop",
    "ponderhit",
    "quit",
    "eval",
];
/// Stands in for a limit that was not understood, so that the GUI does not wait for ever.
const FALLBACK_MILLISECONDS: u64 = 5000;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Uci,
    IsReady,
    NewGame,
    SetOption {
        name: String,
        value: String,
    },
    /// `None` if no position can be made of it.
    Position(Option<Box<Game>>),
    Go(Go),
    Inspect(Inspection),
    Stop,
    PonderHit,
    Quit,
    /// Sound, but with nothing to do.
    Nothing,
}

/// The commands beyond the protocol that Stockfish has made usual.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inspection {
    Display,
    Evaluate,
    Perft(u64),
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
    pub search_moves: Vec<Move>,
}

impl Command {
    /// What is wrong with the line is added to `remarks`.
    pub fn parse(line: &str, remarks: &mut Vec<String>) -> Command {
        let is_blank = |c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}';
        let words: Vec<_> = line.split(is_blank).filter(|word| !word.is_empty()).collect();
        // A lone letter is too easily part of something else.
        if words == ["d"] {
            return Command::Inspect(Inspection::Display);
        }
        let start = words.iter().position(|word| COMMANDS.contains(word)).unwrap_or(words.len());
        if start > 0 {
            remarks.push(format!("unknown command `{:.40}`", words[0]));
        }
        match words[start..] {
            ["uci", ..] => Command::Uci,
            ["isready", ..] => Command::IsReady,
            ["ucinewgame", ..] => Command::NewGame,
            ["stop", ..] => Command::Stop,
            ["ponderhit", ..] => Command::PonderHit,
            ["quit", ..] => Command::Quit,
            ["setoption", ref rest @ ..] => {
                let (name, value) = split_at_word(split_at_word(rest, "name").1, "value");
                let value = value.first().copied().unwrap_or_default().to_owned();
                Command::SetOption { name: name.join(" "), value }
            }
            ["position", ref rest @ ..] => {
                let game = position(rest, remarks);
                Command::Position(game.map_err(|cause| remarks.push(cause)).ok().map(Box::new))
            }
            ["eval", ..] => Command::Inspect(Inspection::Evaluate),
            ["go", "perft", ref rest @ ..] => match rest.first().and_then(|depth| depth.parse().ok()) {
                Some(depth @ 1..) => Command::Inspect(Inspection::Perft(depth)),
                _ => {
                    remarks.push("`go perft` needs a depth of at least 1".to_owned());
                    Command::Nothing
                }
            },
            ["go", ref rest @ ..] => Command::Go(go(rest, remarks)),
            _ => Command::Nothing,
        }
    }
}

fn split_at_word<'a>(words: &'a [&'a str], word: &str) -> (&'a [&'a str], &'a [&'a str]) {
    words.iter().position(|&other| other == word).map_or((words, &[]), |at| (&words[..at], &words[at + 1..]))
}

fn skipped(word: &str) -> String {
    format!("skipped `{word:.40}`")
}

fn coordinates(word: &str) -> Option<Move> {
    word.to_ascii_lowercase().parse::<Move>().ok().filter(|played| played.to_string().len() == word.len())
}

fn position(words: &[&str], remarks: &mut Vec<String>) -> Result<Game, String> {
    let start = words.iter().position(|&word| word == "startpos" || word.matches('/').count() > 1);
    let words = &words[start.ok_or("expected `position startpos` or `position fen FEN`")?..];
    let is_past_fen = |&word: &&str| word == "moves" || coordinates(word).is_some();
    let (start, moves) = match words[0] {
        "startpos" => (Position::start(), &words[1..]),
        _ => {
            let (fen, moves) = words.split_at(words.iter().position(is_past_fen).unwrap_or(words.len()));
            let (start, dropped) =
                Position::from_stale_fen(&fen.join(" ")).map_err(|cause| format!("bad FEN: {cause}"))?;
            remarks.extend(dropped.iter().map(|part| format!("dropped `{part:.40}` from the FEN")));
            (start, moves)
        }
    };
    let (before, after) = split_at_word(moves, "moves");
    let (mut game, has_keyword) = (Game::new(start), before.len() < moves.len());
    if has_keyword {
        remarks.extend(before.iter().map(|word| skipped(word)));
    }
    for &word in if has_keyword { after } else { before } {
        let fen = |game: &Game| game.position().to_fen();
        if word == "0000" {
            let passed = game.position().after_null_move();
            game = Game::new(passed.ok_or_else(|| format!("a null move is illegal in {}", fen(&game)))?);
            continue;
        }
        match read_move(game.position(), word).and_then(|played| game.play(played)) {
            Ok(()) => {}
            // A word with a digit was meant for a move, and without it the position would be another.
            Err(MoveError::Unreadable) if !word.contains(|c: char| c.is_ascii_digit()) => {
                remarks.push(skipped(word))
            }
            Err(cause) => return Err(format!("`{word:.40}` {cause} in {}", fen(&game))),
        }
    }
    Ok(game)
}

fn read_move(position: &Position, word: &str) -> Result<Move, MoveError> {
    let Some(Move { from, mut to, promotion }) = coordinates(word) else { return position.parse_move(word) };
    // A GUI that is set for Chess960 castles by taking the rook.
    let own = |piece| Some((position.side_to_move(), piece));
    if position.piece_on(from) == own(Piece::King) && position.piece_on(to) == own(Piece::Rook) {
        let castled = Square::new(if to > from { File::G } else { File::C }, to.rank());
        if matches!(to.file(), File::A | File::H)
            && position.is_castling(Move { from, to: castled, promotion })
        {
            to = castled;
        }
    }
    Ok(Move { from, to, promotion })
}

fn go(words: &[&str], remarks: &mut Vec<String>) -> Go {
    let (mut go, earlier_remarks) = (Go::default(), remarks.len());
    let mut words = words.iter().copied().peekable();
    let mut lists_moves = false;
    while let Some(word) = words.next() {
        let limit = match word {
            "depth" => &mut go.depth,
            "nodes" => &mut go.nodes,
            "mate" => &mut go.mate,
            "movetime" => &mut go.move_time,
            "wtime" => &mut go.time[0],
            "btime" => &mut go.time[1],
            "winc" => &mut go.increment[0],
            "binc" => &mut go.increment[1],
            "movestogo" => &mut go.moves_to_go,
            _ => {
                match (word, coordinates(word)) {
                    ("infinite", _) => go.infinite = true,
                    ("ponder", _) => go.ponder = true,
                    ("searchmoves", _) => lists_moves = true,
                    (_, Some(listed)) if lists_moves => go.search_moves.push(listed),
                    _ => remarks.push(skipped(word)),
                }
                continue;
            }
        };
        // The cast saturates, which suits a clock that has run past zero.
        let number = |word: &str| word.parse::<f64>().ok().filter(|it| it.is_finite()).map(|it| it as u64);
        match words.next_if(|word| number(word).is_some()) {
            Some(word) => *limit = number(word),
            None => remarks.push(format!("`{word}` needs a number")),
        }
    }
    let limits = [go.depth, go.nodes, go.mate, go.move_time, go.time[0], go.time[1]];
    if remarks.len() > earlier_remarks && limits.iter().all(Option::is_none) && !go.infinite {
        go.move_time = Some(FALLBACK_MILLISECONDS);
        remarks.push(format!("searching for {FALLBACK_MILLISECONDS} ms"));
    }
    go
}
