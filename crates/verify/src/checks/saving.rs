//! Saving a game, on every kind of disk that an owner may put in the drive, and loading one.

use ply8_image::File;
use ply8_machine::Disk;

use super::tester::Tester;
use super::{CheckError, Verdict, games};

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

/// With lost rights to castle, a capture en passant, and all that a file from another program may hold.
const ANNOTATED: &str = "[Event \"A {brace\"]\r\n[SetUp \"1\"]\r\n[FEN \"r3k2r/1P6/8/8/3pP3/8/8/RN2K1NR b Kq e3 0 31\"]\r\n\r\n\
    31... dxe3! {en passant, (so\r\nit is} 32.Ne2 $1 (32. bxa8=Q+ (32. Nc3) Ke7) Rh7 ; Kf7\r\n\
    33. Nbc3 Kd7 34. O-O Re7 35. bxa8=N 1-0\r\n\r\n[Event \"Another\"]\r\n1. e4 *\r\n";

const FAULTY: [(&str, &str); 6] = [
    ("an illegal move", "1. e4 e5 2. Ke3 *"),
    ("an ambiguous move", "1. Nf3 e5 2. d3 d5 3. Nd2 *"),
    ("an open comment", "1. e4 {best"),
    ("a board without kings", "[FEN \"8/8/8/8/8/8/8/8 w - - 0 1\"]\n*"),
    ("a letter", "Dear Sir,"),
    ("nothing", ""),
];

/// The machine loads what it has saved and what others have, and no faulty file loses the game in hand.
pub fn load(tester: &mut Tester) -> Verdict {
    let annotated = games::opening(ANNOTATED);
    let utf_16: Vec<_> = "\u{feff}1. d4 d5 2. c4".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (kind, bytes, game) in [
        ("a file in UTF-16", utf_16, games::opening("d4 d5 c4")),
        ("an annotated file", format!("\u{feff}{ANNOTATED}").into_bytes(), annotated.clone()),
    ] {
        insert(tester, Some(bytes))?;
        expect_loading(tester, kind, true)?;
        tester.game = game;
        tester.expect_men()?;
    }

    let is_saved = tester.act("saving", |operator, _| operator.save())?;
    tester.expect(is_saved, "the game is not saved", "saving")?;
    let saved = tester.operator.machine().panel().disk().and_then(|disk| disk.file(NAME)).cloned();
    let saved = saved.map(|file| file.bytes).unwrap_or_default();
    let holds_start = String::from_utf8_lossy(&saved).contains(&annotated.start().to_fen());
    tester.expect(holds_start, "the file lacks the FEN that was loaded", "saving")?;
    tester.new_game()?;
    expect_loading(tester, "the machine's own file", true)?;
    tester.game = annotated;

    for (kind, text) in FAULTY {
        insert(tester, Some(text.into()))?;
        expect_loading(tester, &format!("a file with {kind}"), false)?;
    }
    insert(tester, None)?;
    expect_loading(tester, "a missing file", false)?;
    tester.expect_men()?;
    tester.take_back()?;
    tester.expect_men()
}

fn insert(tester: &mut Tester, bytes: Option<Vec<u8>>) -> Verdict {
    let disk = Disk::with(bytes.map(|bytes| File { name: NAME.into(), bytes }).into_iter().collect());
    let panel = tester.operator.machine().panel_mut();
    panel.insert_disk(disk).map_err(|error| CheckError::Failed(error.to_string()))
}

fn expect_loading(tester: &mut Tester, kind: &str, is_sound: bool) -> Verdict {
    let doing = format!("loading {kind}");
    let complaint = tester.act(&doing, |operator, _| operator.load())?;
    let said = complaint.as_deref().unwrap_or("that it is loaded");
    tester.expect(complaint.is_none() == is_sound, format_args!("the machine says {said}"), doing)
}
