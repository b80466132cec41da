//! Forsyth-Edwards notation.

use cozy_chess::{BoardBuilder, BoardBuilderError, Color, File, Piece, Rank, Square};

use crate::Position;

/// The letters of a FEN's first field, from a1 to h8, with 0 for an empty square. It need not be a
/// possible position.
pub fn placement(fen: &str) -> Result<[u8; 64], String> {
    let field = fen.split_whitespace().next().ok_or("the FEN is empty")?;
    let ranks: Vec<_> = field.strip_suffix('/').unwrap_or(field).split('/').collect();
    if ranks.len() != 8 {
        return Err(format!("a board has 8 ranks, parted by `/`, but this has {}", ranks.len()));
    }
    let mut board = [0; 64];
    for (rank, text) in ranks.into_iter().rev().enumerate() {
        let mut letters = Vec::new();
        for letter in text.chars() {
            match letter {
                '1'..='8' => letters.resize(letters.len() + letter as usize - '0' as usize, 0),
                _ if "pnbrqkPNBRQK".contains(letter) => letters.push(letter as u8),
                _ => {
                    return Err(format!(
                        "`{letter}` on rank {} is no piece: use `pnbrqk` or `PNBRQK`",
                        rank + 1
                    ));
                }
            }
        }
        if letters.len() != 8 {
            return Err(format!("rank {} (`{text}`) has {} squares, not 8", rank + 1, letters.len()));
        }
        board[rank * 8..][..8].copy_from_slice(&letters);
    }
    Ok(board)
}

impl Position {
    /// Reads a FEN. The fields after the side to move may be left off.
    pub fn from_fen(fen: &str) -> Result<Position, String> {
        let mut builder = BoardBuilder::empty();
        for (square, letter) in Square::ALL.into_iter().zip(placement(fen)?) {
            let side = if letter.is_ascii_uppercase() { Color::White } else { Color::Black };
            let piece = Piece::try_from(char::from(letter.to_ascii_lowercase())).ok();
            *builder.square_mut(square) = piece.map(|piece| (piece, side));
        }
        // Word processors turn hyphens into dashes.
        let fen = fen.replace(['–', '—', '−'], "-");
        let mut fields = fen.split_whitespace().skip(1);
        builder.side_to_move = match fields.next() {
            Some("w" | "W") => Color::White,
            Some("b" | "B") => Color::Black,
            Some(other) => return Err(format!("the side to move is `w` or `b`, not `{other}`")),
            None => return Err("the side to move, `w` or `b`, is missing after the board".into()),
        };
        for right in fields.next().filter(|&field| field != "-").unwrap_or("").chars() {
            grant_castling(&mut builder, right)?;
        }
        if let Some(field) = fields.next().filter(|&field| field != "-") {
            let square =
                field.parse().map_err(|_| format!("the en passant field is a square or `-`, not `{field}`"));
            builder.en_passant = Some(square?);
        }
        let mut counter = |name: &str| match fields.next() {
            None | Some("-") => Ok(0),
            Some(field) => {
                field.parse::<u16>().map_err(|_| format!("the {name} is 0 to 65535, not `{field}`"))
            }
        };
        let halfmove_clock = counter("halfmove clock")?;
        builder.halfmove_clock = halfmove_clock.min(100) as u8;
        builder.fullmove_number = counter("move number")?.max(1);
        if let Some(extra) = fields.next() {
            return Err(format!("a FEN has six fields, but `{extra}` follows"));
        }
        let board = builder.build().map_err(|error| explain(&builder, error))?;
        if cozy_chess::get_king_moves(board.king(Color::White)).has(board.king(Color::Black)) {
            return Err("the kings stand side by side".into());
        }
        Ok(Position { board, halfmove_clock: halfmove_clock.into() })
    }

    /// Reads a FEN of which only the men and the side to move need be sound, as a GUI's board editor leaves
    /// it. Also gives the castling rights and the other fields that were dropped.
    pub fn from_stale_fen(fen: &str) -> Result<(Position, Vec<String>), String> {
        let mut given = fen.split_whitespace();
        let men_and_side = given.by_ref().take(2).collect::<Vec<_>>().join(" ");
        let mut position = Position::from_fen(&men_and_side)?;
        let rights = given.next().unwrap_or("").chars().map(|right| (0, right.to_string()));
        let (mut kept, mut dropped) = ([const { String::new() }; 4], Vec::new());
        for (field, part) in
            rights.chain((1..4).zip(given.map(str::to_owned))).filter(|(_, part)| part != "-")
        {
            let mut tried = kept.clone();
            tried[field] += &part;
            let rest = tried.each_ref().map(|field| if field.is_empty() { "-" } else { field });
            match Position::from_fen(&format!("{men_and_side} {}", rest.join(" "))) {
                Ok(sound) if sound == position => {}
                Ok(sound) => (position, kept) = (sound, tried),
                Err(_) => dropped.push(part),
            }
        }
        Ok((position, dropped))
    }

    /// The men and the side to move, which is all that a machine's set-up takes. Kings and rooks at home may castle.
    pub fn as_set_up(&self) -> Position {
        let men_and_side = self.to_fen().split(' ').take(2).collect::<Vec<_>>().join(" ");
        Position::from_stale_fen(&format!("{men_and_side} KQkq")).expect("they were a position's").0
    }

    pub fn to_fen(&self) -> String {
        let written = self.board.to_string();
        let fields: Vec<_> = written.split(' ').take(4).collect();
        format!("{} {} {}", fields.join(" "), self.halfmove_clock, self.move_number())
    }
}

fn grant_castling(builder: &mut BoardBuilder, right: char) -> Result<(), String> {
    let side = if right.is_ascii_uppercase() { Color::White } else { Color::Black };
    let file = match right.to_ascii_lowercase() {
        'k' | 'h' => File::H,
        'q' | 'a' => File::A,
        'b'..='g' => return Err(format!("the castling right `{right}` is of the variant Chess960")),
        _ => return Err(format!("castling rights are some of `KQkq`, or `-`, not `{right}`")),
    };
    let [king, rook] = [File::E, file].map(|file| Square::new(file, Rank::First.relative_to(side)));
    if builder.square(king) != Some((Piece::King, side)) || builder.square(rook) != Some((Piece::Rook, side))
    {
        return Err(format!("the castling right `{right}` needs the king on {king} and a rook on {rook}"));
    }
    let rights = builder.castle_rights_mut(side);
    *if file == File::H { &mut rights.short } else { &mut rights.long } = Some(file);
    Ok(())
}

fn explain(builder: &BoardBuilder, error: BoardBuilderError) -> String {
    if let (BoardBuilderError::InvalidEnPassant, Some(square)) = (error, builder.en_passant) {
        return format!("no pawn can just have passed over {square}");
    }
    for side in Color::ALL {
        let count = |kinds: &[Piece]| {
            builder
                .board
                .iter()
                .flatten()
                .filter(|(piece, owner)| *owner == side && kinds.contains(piece))
                .count()
        };
        match (count(&[Piece::King]), count(&[Piece::Pawn]), count(&Piece::ALL)) {
            (kings @ (0 | 2..), ..) => return format!("{side:?} has {kings} kings"),
            (_, pawns @ 9.., _) => return format!("{side:?} has {pawns} pawns"),
            (.., men @ 17..) => return format!("{side:?} has {men} men"),
            _ => {}
        }
    }
    let mut edges = Rank::First.bitboard().into_iter().chain(Rank::Eighth.bitboard());
    match edges.find(|&square| matches!(builder.square(square), Some((Piece::Pawn, _)))) {
        Some(square) => format!("a pawn stands on {square}"),
        None => "the side that has just moved is in check, or no move can give such a check".into(),
    }
}
