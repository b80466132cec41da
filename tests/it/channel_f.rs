//! The Channel F cartridge: its cursor under `play`, and how it fares in MAME.

use ply8_drive::operator::ChannelFOperator;
use ply8_machine::Picture;

use crate::folder::Folder;
use crate::home::build;
use crate::mame::{Driver, Mame, Remote, play_and_compare, resized};

struct ChannelF {
    controller: &'static str,
}

impl Driver for ChannelF {
    fn key(&self, label: &str) -> Option<(String, u32)> {
        let hand = ["RIGHT", "LEFT", "DOWN", "UP", "TWIST LEFT", "TWIST RIGHT", "PULL", "PUSH"];
        let find = |port: &str, labels: &[&str]| {
            Some((port.into(), 1 << labels.iter().position(|it| *it == label)?))
        };
        find(self.controller, &hand).or(find(":PANEL", &["1", "2", "3", "4"]))
    }

    fn picture(&self, mame: &Mame) -> Option<Picture> {
        Some(resized(&mame.picture(), (102, 58)))
    }
}

#[test]
#[ignore = "needs MAME"]
fn the_cartridge_plays_in_mame_on_ntsc_and_pal_with_either_controller() {
    let folder = build("channel-f", "--target channel-f --stand-ins");
    for (console, controller) in [("channelf", ":RIGHT_C"), ("sabavdpl", ":LEFT_C")] {
        let mame = Mame::start(&folder, &[console, "-rompath", "mame", "-cart", "channel-f/chess.bin"]);
        let mut operator = ChannelFOperator::new(Box::new(Remote::new(mame, ChannelF { controller })));
        play_and_compare(&mut operator);
    }
}

#[test]
fn play_follows_a_move_that_is_made_with_the_cursor() {
    let script = "level 1\nplayers 2\ncursor select up up select\ncursor left select\ne5\nfen\n";
    let ran = Folder::with(&[]).run_with_input("play --target channel-f", script).exits(0);
    assert!(ran.stdout.contains("rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w"), "{}", ran.stdout);
}

#[test]
fn an_engine_that_leaves_room_can_have_the_set_up() {
    let command =
        "verify --target channel-f --engine micro --opt size -D HAS_SET_UP=true --filter set␣up --json";
    let summary = Folder::with(&[]).run(command).exits(0).json();
    assert!(summary["passed"].as_u64() >= Some(1) && summary["skipped"] == 0, "{summary}");
}
