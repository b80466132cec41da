//! The lines of text beside the board.

use cozy_chess::Color;

const WIDTH: usize = 14;
/// The longest move in standard notation. A longer word is two moves as squares, of which the first promotes.
const LONGEST_MOVE: usize = 7;

pub(super) struct Sidebar {
    /// As they are written, and in capitals, which are all that some machines have.
    written: Vec<String>,
    pub lines: Vec<String>,
    prompt_row: usize,
}

impl Sidebar {
    pub fn new(screen: &[String], prompt_row: usize) -> Self {
        let right_end = |row: &String| {
            let end: String = row.chars().skip(row.chars().count().saturating_sub(WIDTH)).collect();
            end.trim_end().to_owned()
        };
        let written: Vec<_> = screen.iter().map(right_end).collect();
        Self { lines: written.iter().map(|line| line.to_uppercase()).collect(), written, prompt_row }
    }

    pub fn prompt(&self) -> &str {
        &self.lines[self.prompt_row]
    }

    pub fn notice(&self) -> &str {
        &self.lines[self.prompt_row - 1]
    }

    /// The side to move, if the machine waits for the start of a move or the game is over.
    pub fn waiting_side(&self) -> Option<Color> {
        match self.prompt() {
            "WHITE TO MOVE" | "WHITE IN CHECK" | "BLACK WINS" | "WHITE: NO MOVE" => Some(Color::White),
            "BLACK TO MOVE" | "BLACK IN CHECK" | "WHITE WINS" | "BLACK: NO MOVE" => Some(Color::Black),
            _ => None,
        }
    }

    pub fn is_thinking(&self) -> bool {
        self.prompt() == "THINKING"
    }

    pub fn has_item(&self, item: &str) -> bool {
        self.lines.iter().any(|line| line == item)
    }

    /// The digit after a menu item's name.
    pub fn setting(&self, item: &str) -> Option<u8> {
        self.lines.iter().find_map(|line| line.strip_prefix(item)?.get(..1)?.parse().ok())
    }

    /// The move of a hint.
    pub fn end_of_notice(&self) -> &str {
        self.last_word(self.prompt_row - 1)
    }

    /// The key of a mate.
    pub fn end_of_status(&self) -> &str {
        self.last_word(self.prompt_row - 2)
    }

    /// The list of moves, whose rows alone start with a number or a space.
    pub fn moves(&self) -> Vec<&str> {
        let words = self.above_status().filter(|row| is_of_list(row)).flat_map(str::split_whitespace);
        let moves = words.filter(|word| word.parse::<u32>().is_err());
        let parted = moves
            .map(|word| word.split_at_checked(5).filter(|_| word.len() > LONGEST_MOVE).unwrap_or((word, "")));
        parted.flat_map(<[&str; 2]>::from).filter(|word| !word.is_empty()).collect()
    }

    pub fn expected_line(&self) -> Vec<String> {
        let is_title = |row: &str| row.eq_ignore_ascii_case("ply8 chess");
        let rows =
            self.above_status().filter(|row| !is_of_list(row) && !is_title(row) && clocks(row).is_none());
        rows.flat_map(str::split_whitespace).map(str::to_owned).collect()
    }

    pub fn clocks(&self) -> Option<[u32; 2]> {
        self.above_status().find_map(clocks)
    }

    fn above_status(&self) -> impl Iterator<Item = &str> {
        self.written[..self.prompt_row - 2].iter().map(String::as_str)
    }

    fn last_word(&self, row: usize) -> &str {
        self.written[row].rsplit(' ').next().unwrap_or_default()
    }
}

fn is_of_list(row: &str) -> bool {
    row.starts_with(|first: char| first == ' ' || first.is_ascii_digit())
}

/// The seconds in a row such as `W 0:12  B 1h05`.
fn clocks(row: &str) -> Option<[u32; 2]> {
    let seconds = |clock: &str| {
        let (large, small) = clock.trim().split_once([':', 'h', 'H'])?;
        let count = large.parse::<u32>().ok()? * 60 + small.parse::<u32>().ok()?;
        Some(if clock.contains(':') { count } else { count * 60 })
    };
    let (white, black) = row.strip_prefix('W')?.split_once('B')?;
    Some([seconds(white)?, seconds(black)?])
}
