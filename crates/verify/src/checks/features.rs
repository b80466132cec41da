//! What an owner does with a machine, each done once through its keys and display.

use ply8_chess::{Game, Move, Position};
use ply8_drive::operator::Feature;

use super::tester::Tester;
use super::{CheckError, TargetBuilds, Verdict, games, require};

// The levels of `level.ply`.
pub const QUICKEST: u8 = 0;
pub const FIVE_SECONDS: u8 = 1;
pub const FIFTEEN_SECONDS: u8 = 2;
pub const ENDLESS: u8 = 6;
pub const FIXED: u8 = 7;

/// Far longer than the quickest level takes, even where its shallowest search is slow.
pub const PATIENCE: f64 = 120.0;

/// Out of any book, with plenty to think about.
pub const MIDDLEGAME: &str = "a3 h6 e4 e5 Nf3 Nc6 d4";
/// Black has one move.
const FORCED: &str = "e4 f5 Qh5+";

pub type Exercise = fn(&mut Tester) -> Verdict;

/// Each with the feature that it needs, if not every front end has it.
pub const EXERCISES: [(&str, Option<Feature>, Exercise); 10] = [
    ("new game", None, new_game),
    ("change sides", None, change_sides),
    ("levels", None, levels),
    ("move now", Some(Feature::MoveNow), move_now),
    ("take back", Some(Feature::TakeBack), take_back),
    ("hint", Some(Feature::Hint), hint),
    ("set up", Some(Feature::SetUp), set_up),
    ("battery", Some(Feature::Battery), battery),
    ("sound", Some(Feature::Sound), sound),
    ("save", Some(Feature::Save), super::saving::save),
];

fn squares(text: &str) -> Move {
    text.parse().expect("the checks' own moves are well formed")
}

/// The image starts, thinks and answers.
pub fn answers(tester: &mut Tester) -> Verdict {
    tester.set_level(QUICKEST)?;
    tester.enter(squares("a2a3"))?;
    tester.reply(PATIENCE)?;
    tester.expect_status()
}

/// The machine plays a game to its end. Its opponent moves at random, and after a while helps it to mate.
pub fn whole_game(tester: &mut Tester, machine_is_white: bool) -> Verdict {
    const HONEST_PLIES: usize = 16;
    let mut random = fastrand::Rng::with_seed(tester.fixture.seed);
    tester.set_level(QUICKEST)?;
    if machine_is_white {
        tester.go(PATIENCE)?;
    }
    while tester.game.ending().is_none() {
        let position = tester.game.position();
        let mut moves = position.legal_moves();
        random.shuffle(&mut moves);
        let loses = |&played: &Move| position.after(played).is_some_and(|next| mate_in_one(&next).is_some());
        let wants_to_lose = tester.game.moves().len() >= HONEST_PLIES;
        tester
            .enter(moves.iter().copied().find(|played| loses(played) == wants_to_lose).unwrap_or(moves[0]))?;
        match tester.game.ending() {
            None => expect_any_mate(tester, |tester| tester.reply(PATIENCE))?,
            // An engine that does not know this draw is thinking now, and shows nothing.
            Some(_)
                if !tester.game.position().legal_moves().is_empty()
                    && tester.fixture.knows_draws != Some(true) =>
            {
                return Ok(());
            }
            Some(_) => {}
        }
        tester.expect_status()?;
    }
    tester.expect_men()
}

/// The machine finds and shows a mate that only a special move gives.
pub fn special_moves(tester: &mut Tester) -> Verdict {
    tester.set_level(QUICKEST)?;
    for opening in ["e4 e6 e5 g5 Nc3 Nh6 Qh5 Ke7 Ne4 f5", "d3 e5 Kd2 e4 Kc3 exd3 b3 dxe2 Kb2"] {
        tester.open_with(opening)?;
        expect_any_mate(tester, |tester| tester.go(PATIENCE))?;
        tester.expect_status()?;
        tester.expect_men()?;
        tester.new_game()?;
    }
    Ok(())
}

pub fn mate_in_one(position: &Position) -> Option<Move> {
    position.legal_moves().into_iter().find(|&key| position.forces_mate(key, 1))
}

/// Gets the machine's move, which must mate if any move does.
pub fn expect_any_mate(
    tester: &mut Tester,
    get_move: impl FnOnce(&mut Tester) -> Result<Move, CheckError>,
) -> Verdict {
    let before = tester.game.position().clone();
    let played = get_move(tester)?;
    match mate_in_one(&before).filter(|_| !before.forces_mate(played, 1)) {
        Some(mate) => super::in_position(
            Err(format!("the machine plays {played}; expected a mate, such as {mate}")),
            &before,
            "its move",
        ),
        None => Ok(()),
    }
}

fn new_game(tester: &mut Tester) -> Verdict {
    tester.replay(&games::opening("f3 e5 g4 Qh4#"))?;
    tester.new_game()?;
    tester.expect_status()?;
    tester.expect_men()?;
    tester.set_level(QUICKEST)?;
    tester.enter(squares("f2f4"))?;
    tester.reply(PATIENCE).map(drop)
}

fn change_sides(tester: &mut Tester) -> Verdict {
    tester.set_level(QUICKEST)?;
    tester.enter(squares("h2h3"))?;
    tester.reply(PATIENCE)?;
    tester.go(PATIENCE)?;
    tester.enter(tester.game.position().legal_moves()[0])?;
    tester.reply(PATIENCE)?;
    tester.expect_men()
}

/// How long the machine takes to move after an opening, with the operator's presses but without an arm's work.
fn time_move(tester: &mut Tester, opening: &str, patience: f64) -> Result<(Move, f64), CheckError> {
    tester.new_game()?;
    tester.open_with(opening)?;
    let now = |tester: &mut Tester| tester.seconds() - tester.operator.arm_seconds().unwrap_or_default();
    let start = now(tester);
    let played = tester.go(patience)?;
    Ok((played, now(tester) - start))
}

fn levels(tester: &mut Tester) -> Verdict {
    time_move(tester, MIDDLEGAME, 18.0)?;
    tester.set_level(QUICKEST)?;
    let (_, quick) = time_move(tester, MIDDLEGAME, PATIENCE)?;
    tester.set_level(FIFTEEN_SECONDS)?;
    let (_, slow) = time_move(tester, MIDDLEGAME, 25.0)?;
    require!(
        slow > quick + 1.0,
        "the quickest level takes {quick:.1} s, and that of 15 seconds only {slow:.1} s"
    );
    Ok(())
}

fn move_now(tester: &mut Tester) -> Verdict {
    tester.open_with(MIDDLEGAME)?;
    tester.set_level(ENDLESS)?;
    let early = tester.act("thinking without end", |operator, position| {
        operator.go()?;
        operator.read_reply(position.board(), 6.0)
    })?;
    tester.expect(
        early.is_none(),
        "the machine moves unasked at the endless level",
        "thinking without end",
    )?;
    tester.act("asking for the move now", |operator, _| operator.move_now())?;
    tester.reply(5.0).map(drop)
}

/// Castling, en passant and a promotion are taken back, and can be played again.
fn take_back(tester: &mut Tester) -> Verdict {
    let game = games::opening("e4 Nf6 e5 d5 exd6 g6 dxc7 Bg7 cxb8=R O-O");
    tester.set_two_players(true)?;
    for (ply, &played) in game.moves().iter().enumerate() {
        tester.enter(played)?;
        if [4, 8, 9].contains(&ply) {
            tester.take_back()?;
            tester.expect_men()?;
            tester.enter(played)?;
        }
    }
    Ok(())
}

fn hint(tester: &mut Tester) -> Verdict {
    tester.open_with("f3 e5 g4")?;
    let hint = tester.act("asking for a hint", |operator, position| operator.hint(position.board()))?;
    tester.expect(
        hint == squares("d8h4"),
        format_args!("the hint is {hint}; expected the mate d8h4"),
        "asking for a hint",
    )?;
    // The hint has not been played, or this would be refused.
    tester.enter(hint)?;
    tester.expect_status()
}

fn set_up(tester: &mut Tester) -> Verdict {
    tester.set_level(QUICKEST)?;
    tester.set_up(&Position::from_fen("3r2k1/1b6/n4Q2/8/7N/8/5PPP/6K1 b - -")?)?;
    tester.expect_men()?;
    expect_any_mate(tester, |tester| tester.go(PATIENCE))?;
    tester.expect_status()
}

fn battery(tester: &mut Tester) -> Verdict {
    tester.replay(&games::opening("e4 a6 e5 d5"))?;
    let kept = tester.act("switching off", |operator, _| Ok(operator.machine().power_off()?))?;
    let mut fixture = tester.fixture;
    fixture.seed += 1;
    let game = tester.game.clone();
    let mut tester = fixture.switch_on(kept)?;
    tester.game = game;
    tester.expect_men()?;
    tester.set_two_players(true)?;
    tester.enter(squares("e5d6"))
}

fn sound(tester: &mut Tester) -> Verdict {
    tester.set_level(QUICKEST)?;
    tester.operator.machine().panel_mut().take_tones();
    tester.refuse(squares("e2e5"))?;
    answers(tester)?;
    let tones = tester.operator.machine().panel_mut().take_tones();
    let is_audible = tones.iter().any(|tone| (50.0..8000.0).contains(&tone.hertz) && tone.seconds >= 0.01);
    require!(is_audible, "an illegal move, a legal one and the reply make no audible tone: {tones:?}");
    Ok(())
}

/// At the fixed level, the shipped image and the harness choose the same move at about the same speed.
pub fn fixed_level(tester: &mut Tester, builds: &TargetBuilds) -> Verdict {
    /// An operator looks at the display only so often.
    const GLANCE: f64 = 0.5;
    tester.set_level(FIXED)?;
    let mut search = |opening: &str| {
        let game: Game = games::opening(opening);
        let mut engine = builds.start_engine(tester.fixture.seed)?;
        engine.follow(&game, 0)?;
        let (result, spent) = engine.think_to_depth(engine.capabilities.fixed_depth)?;
        let (played, seconds) = time_move(tester, opening, spent.seconds * 2.0 + 10.0)?;
        let same = (played == result.best()).then_some(());
        let cause = format!("the shipped image plays {played}, but the harness {}", result.best());
        super::in_position(same.ok_or(cause), game.position(), "a search at the fixed level")?;
        Ok::<_, CheckError>((seconds, spent.seconds))
    };
    // The forced move takes next to no search, so the difference leaves out the operator's presses.
    let (long, short) = (search(MIDDLEGAME)?, search(FORCED)?);
    let (shipped, harness) = (long.0 - short.0, long.1 - short.1);
    let is_close = (shipped - harness).abs() <= shipped * 0.1 + GLANCE;
    require!(
        is_close,
        "the same search takes {shipped:.1} s in the shipped image and {harness:.1} s in the harness; expected within 10%"
    );
    Ok(())
}
