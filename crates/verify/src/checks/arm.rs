//! What only a machine with an arm does: following a hand, clearing up, and coping with what goes wrong.

use ply8_chess::{Move, Square};
use ply8_machine::{Light, Motor, Table};

use super::features::{Exercise, PATIENCE, QUICKEST};
use super::tester::Tester;
use super::{CheckError, Verdict, games};

pub const EXERCISES: [(&str, Exercise); 5] = [
    ("moves as hands make them", follows_hands),
    ("setting the board up again", sets_up_again),
    ("a man missing from the tray", asks_for_a_missing_man),
    ("jammed motors", stops_when_jammed),
    ("a power cut with a man in the claw", survives_a_power_cut),
];

/// Shorter and longer than the time after which the machine takes the men as they stand.
const MOMENT: f64 = 0.3;
const PAUSE: f64 = 2.0;

/// Each word is done in turn: `-e2` lifts a man, `+e4` puts down the one lifted last, and `_` is a pause.
fn handle(tester: &mut Tester, words: &str) -> Verdict {
    tester.act(format_args!("handling the men as `{words}`"), |operator, _| {
        let (machine, mut hand) = (operator.machine(), Vec::new());
        for word in words.split(' ') {
            if let Ok(square) = word[1..].parse::<Square>() {
                let standing = machine.panel().table().and_then(|table| table.men[square as usize]);
                hand.extend(standing);
                machine
                    .panel_mut()
                    .set_man(square as usize, if word.starts_with('+') { hand.pop() } else { None })?;
            }
            machine.run_seconds(if word == "_" { PAUSE } else { MOMENT })?;
        }
        Ok(machine.run_seconds(PAUSE).map(drop)?)
    })
}

fn table(tester: &mut Tester) -> Result<Table, CheckError> {
    Ok(tester.operator.machine().panel().table().ok_or_else(|| "the machine has no table".to_owned())?)
}

fn is_lit(tester: &mut Tester, label: &str) -> bool {
    tester
        .operator
        .machine()
        .panel()
        .lamps()
        .iter()
        .any(|lamp| lamp.name.contains(label) && lamp.light != Light::Off)
}

fn run(tester: &mut Tester, seconds: f64, doing: &str) -> Verdict {
    tester.act(doing, |operator, _| Ok(operator.machine().run_seconds(seconds).map(drop)?))
}

fn strike(tester: &mut Tester, key: &str) -> Verdict {
    [true, false].into_iter().try_for_each(|down| {
        tester.act(key, |operator, _| Ok(operator.machine().panel_mut().set_key(key, down)?))?;
        run(tester, MOMENT / 2.0, key)
    })
}

fn run_until(
    tester: &mut Tester,
    awaited: &str,
    has_come: impl Fn(&mut Tester) -> Result<bool, CheckError>,
) -> Verdict {
    let end = tester.seconds() + PATIENCE;
    while !has_come(tester)? {
        let is_in_time = tester.seconds() < end;
        tester.expect(is_in_time, format_args!("waited in vain for {awaited}"), "watching the arm")?;
        run(tester, MOMENT / 2.0, "watching the arm")?;
    }
    Ok(())
}

fn await_call_for_help(tester: &mut Tester) -> Verdict {
    run_until(tester, "a call for help", |tester| Ok(is_lit(tester, "Human") && is_lit(tester, "Robot")))?;
    run(tester, MOMENT, "watching the lamps")
}

fn follows_hands(tester: &mut Tester) -> Verdict {
    tester.set_two_players(true)?;
    for (words, played) in [
        // Put back, and then slid by way of a square that would be a move too.
        ("-d2 _ +d2 _ -e2 +e3 -e3 +e4", "e4"),
        ("-d7 _ +d5", "d5"),
        // A man is adjusted, who could be taken by the one that then stays long in the hand.
        ("-d5 +d5 -e4 _ +e5", "e5"),
        ("-f7 +f5", "f5"),
        ("-e5 +f6 _ -f5", "exf6"),
        // The victim first, and then the taker first. An illegal move is taken back between them.
        ("-f6 _ -g8 _ +f6", "Nxf6"),
        ("-f1 +f3 _ -f3 +f1 _ -f1 +e2 -e2 +d3 -d3 +c4", "Bc4"),
        ("-c4 -d5 +c4", "dxc4"),
        ("-g1 +f3", "Nf3"),
        ("-a7 +a6", "a6"),
        ("-e1 +f1 -f1 +g1 _ -h1 _ +f1", "O-O"),
    ] {
        handle(tester, words)?;
        let played: Move = tester.game.position().parse_move(played).map_err(|error| error.to_string())?;
        tester.game.play(played).map_err(|error| error.to_string())?;
        let is_blacks_turn = tester.game.moves().len() % 2 == 1;
        let has_followed = is_lit(tester, "Black") == is_blacks_turn && !is_lit(tester, "Robot");
        tester.expect(
            has_followed,
            format_args!("the machine has not seen {played}"),
            format_args!("`{words}`"),
        )?;
    }
    tester.expect_men()
}

/// After captures by both sides, a pawn who stands in for a queen, and one who was exchanged for a knight.
fn sets_up_again(tester: &mut Tester) -> Verdict {
    let game = games::opening(
        "e4 d5 exd5 c6 dxc6 Nf6 cxb7 Ne4 bxa8=Q Nxf2 Nf3 h5 Ng5 h4 Nh3 Nxh3 g4 hxg3 a3 gxh2 a4 e5 Rg1 hxg1=N",
    );
    tester.replay(&game)?;
    let men = table(tester)?.men;
    let stand = [Square::A8, Square::G1].map(|square| men[square as usize]);
    tester.expect(
        stand == [Some('P'), Some('p')],
        format_args!("{stand:?} stand on a8 and g1"),
        "promoting",
    )?;
    // Once a black knight has been taken, he replaces the pawn.
    tester.enter(Move { from: Square::F1, to: Square::H3, promotion: None })?;
    let knight = table(tester)?.men[Square::G1 as usize];
    tester.expect(knight == Some('n'), format_args!("{knight:?} stands on g1"), "taking a knight")?;
    tester.new_game()?;
    let is_tidy = table(tester)?.men == Table::starting_men();
    tester.expect(is_tidy, "men are left in the trays", "a new game")
}

fn asks_for_a_missing_man(tester: &mut Tester) -> Verdict {
    tester.replay(&games::opening("e4 d5"))?;
    handle(tester, "-d5 -e4 +d5")?;
    strike(tester, "Trace Back")?;
    await_call_for_help(tester)?;
    let points = table(tester)?.place_under_claw() == Some(Square::D5 as usize);
    let asks = points && is_lit(tester, "Pawn") && is_lit(tester, "Black");
    tester.expect(asks, "the machine does not ask for a black pawn on d5", "taking back exd5")?;
    tester.act("putting it there", |operator, _| {
        Ok(operator.machine().panel_mut().set_man(Square::D5 as usize, Some('p'))?)
    })?;
    run(tester, MOMENT, "putting it there")?;
    tester.expect_men()
}

/// The emulator fails a motor that is left straining. Once it is free, Go finishes the move.
fn stops_when_jammed(tester: &mut Tester) -> Verdict {
    tester.set_level(QUICKEST)?;
    for motor in Motor::ALL {
        let doing = format!("jamming the {}", motor.name());
        tester.act(&doing, |operator, _| Ok(operator.machine().panel_mut().jam(Some(motor))?))?;
        strike(tester, "Go")?;
        await_call_for_help(tester)?;
        let stopped = table(tester)?;
        tester.act(&doing, |operator, _| Ok(operator.machine().panel_mut().jam(None)?))?;
        run(tester, PAUSE, &doing)?;
        let is_still = table(tester)? == stopped;
        tester.expect(is_still, "the arm moves on unasked", &doing)?;
        strike(tester, "Go")?;
        tester.reply(PATIENCE)?;
    }
    Ok(())
}

fn survives_a_power_cut(tester: &mut Tester) -> Verdict {
    tester.open_with("f3 e5 g4")?;
    strike(tester, "Go")?;
    run_until(tester, "a man to be lifted", |tester| {
        table(tester).map(|it| it.held.is_some() && it.height > 0.9)
    })?;
    let kept = tester.act("switching off", |operator, _| Ok(operator.machine().power_off()?))?;
    let mut tester = tester.fixture.switch_on(kept)?;
    tester.game = games::opening("f3 e5 g4 Qh4#");
    tester.expect_status()?;
    tester.expect_men()
}
