use std::sync::LazyLock;

use cozy_chess::Board;
use ply8_drive::operator::{Operator, ScreenOperator};
use ply8_machine::ImageFile;

use super::{build, image, men, play, screen_operator, switch_on};

static IMAGES: LazyLock<[ImageFile; 2]> = LazyLock::new(|| {
    let folder = build("screen", "--target trs80 --target c64 --opt size");
    [image(&folder, "trs80", "chess.cmd"), image(&folder, "c64", "chess.crt")]
});

/// A machine, the prefix of its direction keys, and the key that selects.
struct Player {
    operator: ScreenOperator,
    directions: &'static str,
    select: &'static str,
}

impl Player {
    /// With every pointing device of both machines.
    fn all() -> [Self; 4] {
        let devices = [
            ("trs80", "", "ENTER"),
            ("c64", "", "SPACE"),
            ("c64", "JOY1 ", "JOY1 FIRE"),
            ("c64", "JOY2 ", "JOY2 FIRE"),
        ];
        devices.map(|(board, directions, select)| {
            let image = IMAGES[usize::from(board == "c64")].clone();
            let mut operator = screen_operator(board, switch_on(board, image));
            operator.wait_until_ready().unwrap();
            Self { operator, directions, select }
        })
    }

    fn hold(&mut self, key: &str, down: bool, seconds: f64) {
        self.operator.machine().panel_mut().set_key(key, down).unwrap();
        self.operator.machine().run_seconds(seconds).unwrap();
    }

    /// `^ v < >` steer, `*` selects, a space is a rest, and anything else is the key with that label.
    fn work(&mut self, strokes: &str) {
        for stroke in strokes.chars() {
            if stroke == ' ' {
                self.operator.machine().run_seconds(0.2).unwrap();
                continue;
            }
            let key = match "^v<>".find(stroke) {
                Some(index) => format!("{}{}", self.directions, ["UP", "DOWN", "LEFT", "RIGHT"][index]),
                None if stroke == '*' => self.select.to_owned(),
                None => stroke.to_string(),
            };
            self.hold(&key, true, 0.08);
            self.hold(&key, false, 0.08);
        }
        self.operator.machine().run_seconds(1.0).unwrap();
    }

    #[track_caller]
    fn sees(&mut self, text: &str) {
        let screen = self.operator.machine().panel().screen_text().unwrap().join("\n");
        assert!(screen.contains(text), "no {text:?} with {}:\n{screen}", self.select);
    }

    #[track_caller]
    fn sees_after(&mut self, start: &str, moves: &[&str]) {
        let mut position = if start.is_empty() { Board::default() } else { start.parse().unwrap() };
        moves.iter().for_each(|text| play(&mut position, text.parse().unwrap()));
        assert_eq!(self.operator.read_position().unwrap(), men(&position), "with {}", self.select);
    }
}

#[test]
fn the_cursor_alone_moves_promotes_sets_up_and_works_the_menu() {
    for mut player in Player::all() {
        // The first stroke shows the cursor, on e2. Then: two players; d2 picked and e2 instead; e4.
        player.work("^ >>>> ^ * v <<<<< * > * ^^ *");
        player.sees("PLAYERS 2");
        player.sees_after("", &["e2e4"]);
        player.work(">>>> ^^ *");
        player.sees_after("", &[]);
        // Set up; a pawn on h7; h2 emptied; start. Then the pawn takes g8 and becomes a knight.
        player.work("vvvv * < vvv * vvvvv * ^^^ * ^^ * > vvvv *");
        player.work("< ^ * < ^ * vvv *");
        player.sees_after("rnbqkbnr/pppppppP/8/8/8/8/PPPPPPP1/RNBQKBNR w KQkq - 0 1", &["h7g8n"]);
    }
}

#[test]
fn a_held_direction_repeats_and_no_other_key_does() {
    for mut player in Player::all() {
        player.hold("L", true, 2.0);
        player.hold("L", false, 0.5);
        player.sees("LEVEL 3");
        let right = format!("{}RIGHT", player.directions);
        player.work(">");
        player.hold(&right, true, 0.6);
        player.hold(&right, false, 0.2);
        player.work("*");
        let screen = player.operator.machine().panel().screen_text().unwrap().concat();
        assert!(!screen.contains("WHITE F2-") && !screen.contains("WHITE TO MOVE"), "{screen}");
    }
}

#[test]
fn a_key_may_go_down_before_the_last_is_up() {
    for mut player in Player::all().into_iter().take(2) {
        player.work("P");
        for (key, down) in [
            ("G", true),
            ("1", true),
            ("G", false),
            ("F", true),
            ("1", false),
            ("3", true),
            ("3", false),
            ("F", false),
        ] {
            player.hold(key, down, 0.04);
        }
        player.work("");
        player.sees_after("", &["g1f3"]);
    }
}

#[test]
fn a_search_shows_its_progress_and_gives_way_to_take_back() {
    for mut player in Player::all().into_iter().take(2) {
        player.operator.set_level(6).unwrap();
        player.work("A2A3 E2 LP");
        player.operator.machine().run_seconds(3.0).unwrap();
        for text in ["THINKING", "PLY ", "LEVEL 7 INF", "PLAYERS 1", "  1 A2A3"] {
            player.sees(text);
        }
        player.work("T");
        player.sees("WHITE TO MOVE");
        player.sees_after("", &[]);
    }
}

#[test]
fn a_slip_of_the_finger_loses_no_game() {
    for mut player in Player::all().into_iter().take(2) {
        player.work("P E2E4 N");
        player.sees("SURE?");
        // Neither another key after N, nor a look at the set-up, changes anything.
        player.work("Z N Z SS");
        player.sees("  1 E2E4");
        player.work("SXS");
        player.sees("NOT A POSITION");
        player.work("N E2E4 NN");
        player.sees_after("", &[]);
    }
}

#[test]
fn the_list_of_moves_scrolls_and_may_begin_with_black() {
    for mut player in Player::all().into_iter().take(2) {
        player.work("P SOS G8F6");
        player.sees("  1      G8F6");
        player.work(&"G1F3 F6G8 F3G1 G8F6 ".repeat(5));
        player.sees(" 11 F3G1 G8F6");
        player.sees("DRAW: 3 TIMES");
    }
}

#[test]
fn restore_does_not_stop_the_c64() {
    let [_, mut player, ..] = Player::all();
    player.hold("RESTORE", true, 0.1);
    player.work("P E2E4");
    player.sees_after("", &["e2e4"]);
}
