//! The games of a match so far, and what they add up to.

use ply8_chess::{Color, pgn};
use ply8_drive::tournament::FinishedGame;
use serde_json::{Value, json};

use super::statistics::{Estimate, LLR_BOUND, Tally};

/// Games count from 0, and each opening has two.
pub fn first_players_side(number: usize) -> Color {
    Color::index(number % 2)
}

#[derive(Default)]
pub struct Score {
    pub names: [String; 2],
    pub sprt: Option<[f64; 2]>,
    tally: Tally,
    pub faults: u32,
    pub pgn: String,
    /// The game before, and the first player's half points in it.
    last: Option<(usize, usize)>,
}

impl Score {
    pub fn new(names: [String; 2], sprt: Option<[f64; 2]>) -> Self {
        Self { names, sprt, ..Self::default() }
    }

    /// Games come in the order of their numbers. Gives the report of a fault.
    pub fn add(
        &mut self,
        number: usize,
        FinishedGame { mut game, winner, fault }: FinishedGame,
    ) -> Option<String> {
        let halves = winner.map_or(1, |side| if side == first_players_side(number) { 2 } else { 0 });
        self.tally.games[halves] += 1;
        if let Some((_, earlier)) = self.last.filter(|&(last, _)| last / 2 == number / 2) {
            self.tally.pairs[earlier + halves] += 1;
        }
        self.last = Some((number, halves));

        let name = |side: Color| self.names[usize::from(side != first_players_side(number))].clone();
        let (event, round) = ("ply8 match".to_owned(), (number + 1).to_string());
        let tags = [
            ("Event", event),
            ("Round", round),
            ("White", name(Color::White)),
            ("Black", name(Color::Black)),
        ];
        game.tags.extend(tags.map(|(tag, text)| (tag.to_owned(), text)));
        let written = pgn::write(&game) + "\n";
        self.pgn += &written;
        self.faults += u32::from(fault.is_some());
        let culprit = name(game.position().side_to_move());
        fault.map(|fault| format!("error: `{culprit}` forfeits game {}: {fault}\n{written}", number + 1))
    }

    pub fn is_decided(&self) -> bool {
        self.sprt.is_some_and(|hypotheses| self.tally.accepted(hypotheses).is_some())
    }

    pub fn line(&self) -> String {
        let ([losses, draws, wins], Estimate { elo, low, high }) = (self.tally.games, self.tally.estimate());
        let llr =
            self.sprt.map(|hypotheses| format!(", LLR {:.2} of ±{LLR_BOUND:.2}", self.tally.llr(hypotheses)));
        let games = format!("{wins} won, {draws} drawn, {losses} lost");
        format!("{games}; Elo {elo:+.0} ({low:+.0} to {high:+.0}){}", llr.unwrap_or_default())
    }

    pub fn summary(&self) -> String {
        let [first, second] = &self.names;
        let mut text = format!("{first} against {second}\n{}\n", self.line());
        if let Some(hypotheses @ [null, alternative]) = self.sprt {
            text += &match self.tally.accepted(hypotheses) {
                Some("H1") => format!("SPRT accepts H1: {alternative:+} Elo rather than {null:+}\n"),
                Some(_) => format!("SPRT accepts H0: {null:+} Elo rather than {alternative:+}\n"),
                None => "SPRT has not decided\n".to_owned(),
            };
        }
        text.extend((self.faults > 0).then(|| format!("forfeited by a fault: {}\n", self.faults)));
        text
    }

    pub fn json(&self) -> Value {
        let ([losses, draws, wins], Estimate { elo, low, high }) = (self.tally.games, self.tally.estimate());
        let sprt =
            self.sprt.map(|it| json!({ "llr": self.tally.llr(it), "accepted": self.tally.accepted(it) }));
        json!({
            "wins": wins, "draws": draws, "losses": losses, "elo": elo, "elo_low": low, "elo_high": high,
            "faults": self.faults, "pairs": self.tally.pairs, "sprt": sprt,
        })
    }
}
