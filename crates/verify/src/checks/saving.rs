//! Saving a game, on every kind of disk that an owner may put in the drive.

use ply8_image::File;
use ply8_machine::Disk;

use super::tester::Tester;
use super::{Verdict, games};

const NAME: &str = "GAME.PGN";
const MOVES: &str = "1. e4 e5 2. Nf3";

/// No disk loses the game or an older file, and a good disk takes the game whatever was there before.
pub fn save(tester: &mut Tester) -> Verdict {
    tester.replay(&games::opening("e4 e5 Nf3"))?;
    let older = File { name: NAME.into(), bytes: vec![b'?'; 128] };
    let used = Disk::with(vec![older.clone()]);
    for (kind, disk, has_room) in [
        ("a full disk", Disk { is_full: true, ..used.clone() }, false),
        ("an empty disk", Disk::default(), true),
        ("a disk whose file is read-only", Disk { read_only: vec![NAME.into()], ..used.clone() }, false),
        ("a write-protected disk", Disk { is_write_protected: true, ..used.clone() }, false),
        ("a disk with an older file", used, true),
    ] {
        let doing = format!("saving after a change to {kind}");
        let (is_saved, files) = tester.act(&doing, |operator, _| {
            operator.machine().panel_mut().insert_disk(disk)?;
            let is_saved = operator.save()?;
            Ok((
                is_saved,
                operator.machine().panel().disk().map(|disk| disk.files.clone()).unwrap_or_default(),
            ))
        })?;
        let claim = if is_saved { "saved" } else { "not saved" };
        tester.expect(
            is_saved == has_room,
            format_args!("the machine says that the game is {claim}"),
            &doing,
        )?;
        let is_right = match &files[..] {
            [file] if has_room => file.name == NAME && String::from_utf8_lossy(&file.bytes).contains(MOVES),
            [file] => *file == older,
            _ => false,
        };
        let wanted = if has_room { "the game" } else { "the older file" };
        tester.expect(is_right, format_args!("the disk does not hold just {wanted}"), &doing)?;
    }
    tester.expect_men()
}
