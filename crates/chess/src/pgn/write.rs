//! Writes PGN in its export format.

use crate::{Color, Game, Position};

const LINE_WIDTH: usize = 79;

pub fn write(game: &Game) -> String {
    let mut text = String::new();
    for (name, value) in tags(game) {
        let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
        text += &format!("[{name} \"{value}\"]\n");
    }
    let mut column = LINE_WIDTH;
    for word in words(game) {
        let fits = column + 1 + word.len() <= LINE_WIDTH;
        column = if fits { column + 1 + word.len() } else { word.len() };
        text.push(if fits { ' ' } else { '\n' });
        text += &word;
    }
    text + "\n"
}

/// The seven tags that every game has, in their fixed order, and then the others.
fn tags(game: &Game) -> Vec<(&str, String)> {
    let roster = [
        ("Event", "?"),
        ("Site", "?"),
        ("Date", "????.??.??"),
        ("Round", "?"),
        ("White", "?"),
        ("Black", "?"),
    ];
    let mut tags: Vec<_> =
        roster.map(|(name, unknown)| (name, game.tag(name).unwrap_or(unknown).to_owned())).into();
    tags.push(("Result", game.result().to_owned()));
    if *game.start() != Position::start() {
        tags.extend([("SetUp", "1".to_owned()), ("FEN", game.start().to_fen())]);
    }
    for (name, value) in &game.tags {
        if !tags.iter().any(|(written, _)| written.eq_ignore_ascii_case(name)) {
            tags.push((name, value.clone()));
        }
    }
    tags
}

fn words(game: &Game) -> Vec<String> {
    let mut words = Vec::new();
    for (position, &played) in game.positions().iter().zip(game.moves()) {
        if position.side_to_move() == Color::White || words.is_empty() {
            words.push(position.numbering());
        }
        words.push(position.san(played));
    }
    words.push(game.result().to_owned());
    words
}
