//! The game as the page shows it. The page knows no rule of chess, so it is given the legal moves too.

use ply8_chess::{Color, Move, pgn};
use ply8_drive::operator::{Activity, BoardArea, Feature, letter};
use ply8_drive::session::{Answer, Session};
use serde::Serialize;

use crate::commands::Saved;

/// Squares count from a1 = 0 by b1 = 1 to h8 = 63.
#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    /// A FEN letter or a dot for each square.
    men: String,
    is_whites_move: bool,
    king_in_check: Option<usize>,
    legal_moves: Vec<Choice>,
    last_move: Vec<usize>,
    /// What a hint, or the like, has pointed at.
    pointed_at: Vec<usize>,
    advice: Option<String>,
    /// The number of each move, whether it is White's, and its notation.
    moves: Vec<(u16, bool, String)>,
    /// The result and its reason.
    ending: Option<(String, String)>,
    /// The players, as far as the tags name them.
    names: [Option<String>; 2],
    /// While this is set, the squares are touched one at a time.
    mode: Option<&'static str>,
    /// The machine is carrying out a command.
    is_busy: bool,
    can_hint: bool,
    can_turn: bool,
    pub board_area: Option<BoardArea>,
    saved: Saved,
}

#[derive(Clone, PartialEq, Serialize)]
struct Choice {
    from: usize,
    to: usize,
    /// The FEN letter of the piece that a pawn becomes.
    promotion: Option<char>,
    text: String,
}

impl State {
    pub fn busy(self) -> State {
        State { is_busy: true, ..self }
    }

    pub fn of(session: &Session, answer: &Answer, board_area: Option<BoardArea>) -> State {
        let game = session.tagged_game();
        let (position, side) = (game.position(), game.position().side_to_move());
        let ends = |played: &Move| vec![played.from as usize, played.to as usize];
        let choice = |it: Move| Choice {
            from: it.from as usize,
            to: it.to as usize,
            promotion: it.promotion.map(|piece| letter((side, piece))),
            text: it.to_string(),
        };
        let moves = game.positions().iter().zip(game.moves()).map(|(before, &played)| {
            (before.move_number(), before.side_to_move() == Color::White, before.san(played))
        });
        let (pointed_at, advice) = match answer {
            Answer::Advice(advised) if position.is_legal(*advised) => {
                (ends(advised), Some(position.san(*advised)))
            }
            Answer::Squares(squares) => (squares.iter().map(|&square| square as usize).collect(), None),
            Answer::Advice(_) | Answer::None => (Vec::new(), None),
        };
        State {
            men: session.men().iter().map(|man| man.map_or('.', letter)).collect(),
            is_whites_move: side == Color::White,
            king_in_check: position.in_check().then(|| position.king(side) as usize),
            legal_moves: position.legal_moves().into_iter().map(choice).collect(),
            last_move: game.moves().last().map(ends).unwrap_or_default(),
            pointed_at,
            advice,
            moves: moves.collect(),
            ending: game.ending().map(|ending| (game.result().to_owned(), ending.to_string())),
            names: ["White", "Black"].map(|tag| game.tag(tag).filter(|&name| name != "?").map(str::to_owned)),
            mode: match session.activity() {
                Some(Activity::SettingUp) => Some("setUp"),
                Some(Activity::Verifying) => Some("verify"),
                _ => None,
            },
            is_busy: false,
            can_hint: session.offers(Feature::Hint),
            can_turn: session.can_turn(),
            board_area,
            saved: Saved {
                pgn: pgn::write(&game),
                level: session.level(),
                two_players: session.has_two_players(),
                is_turned: board_area.map_or(session.is_turned(), |area| area.is_turned)
                    && session.can_turn(),
                is_thinking: session.is_thinking(),
            },
        }
    }
}
