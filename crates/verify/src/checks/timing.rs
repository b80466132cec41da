//! An engine keeps its time in crowded positions, where even its shallowest search takes minutes.

use ply8_build::Opt;
use ply8_chess::Position;
use ply8_drive::harness::{Cost, Nodes};

use super::features::{ENDLESS, FIVE_SECONDS, expect_any_mate, mate_in_one};
use super::tester::Tester;
use super::{CheckError, TargetBuilds, Verdict, in_position, require};

const CROWDED: [&str; 3] = [
    // Exchanges without end.
    "r1bqkb1r/1qq2qq1/2n2n2/8/8/2N2N2/1QQ2QQ1/R1BQKB1R w KQkq - 0 1",
    // Many checks, none of which mates.
    "nqq3bq/q2q2qr/qk2rbqq/3QBn1B/6QR/3Q1NQ1/Q1QQ4/1KRNQ2Q w - - 0 1",
    // One mate, by a move that takes nothing.
    "3Q2nK/qq2br2/b1rqq1Q1/Rq2knB1/NQqR2q1/qQ3B1N/1Q2qQQ1/4QQ2 w - - 0 1",
];

/// How much later than asked the move may come.
const SLACK_SECONDS: f64 = 2.0;
/// The clock of a 6502 that is as fast as the TRS-80. A slower board gets more slack, in proportion.
const SLOWEST_HERTZ: f64 = 590_000.0;
/// What an engine that seeks mate slowly may add for each legal move, in the cycles of a 6502.
const SLOW_CYCLES_PER_MOVE: f64 = 10_000.0;

/// Each position with its slack in seconds.
fn cases(builds: &TargetBuilds) -> Result<Vec<(Position, f64)>, CheckError> {
    let capabilities = builds.capabilities().filter(|capabilities| capabilities.keeps_time);
    let (Some(capabilities), Some(build)) = (capabilities, &builds.shipped) else {
        return Err(CheckError::Skipped("this engine does not claim to keep time in every position".into()));
    };
    let program = &build.programs()[0];
    if program.opt() == Opt::None {
        return Err(CheckError::Skipped("an engine's times hold only for optimised code".into()));
    }
    let description = program.internals().description;
    let hertz = f64::from(description.clock) * 1000.0 / f64::from(description.cpu.info().relative_cycles);
    let case = |fen| {
        let position = Position::from_fen(fen)?;
        let slack = match capabilities.seeks_mate_slowly {
            true => SLACK_SECONDS + position.legal_moves().len() as f64 * SLOW_CYCLES_PER_MOVE / hertz,
            false => SLACK_SECONDS * (SLOWEST_HERTZ / hertz).max(1.0),
        };
        Ok((position, slack))
    };
    CROWDED.into_iter().map(case).collect()
}

/// The shipped image moves within its level's time, and when it is told to move now.
pub fn keeps_time(tester: &mut Tester, builds: &TargetBuilds) -> Verdict {
    for (position, slack) in cases(builds)? {
        tester.set_level(FIVE_SECONDS)?;
        tester.set_up(&position)?;
        expect_any_mate(tester, |tester| tester.go(5.0 + slack))?;
        tester.new_game()?;
        // A mate would be played before there was time to ask.
        if mate_in_one(&position).is_none() {
            tester.set_level(ENDLESS)?;
            tester.set_up(&position)?;
            tester.act("asking for the move now", |operator, _| {
                operator.go().and_then(|()| operator.move_now())
            })?;
            tester.reply(slack)?;
            tester.new_game()?;
        }
    }
    Ok(())
}

/// In the harness, a search that is stopped before it begins soon gives a legal move, and any mate in one.
pub fn stops_at_once(builds: &TargetBuilds, seed: u64) -> Verdict {
    let mut engine = builds.start_engine(seed)?;
    for (position, slack) in cases(builds)? {
        let mut search = || {
            engine.set_up(&position)?;
            let (result, Cost { seconds, .. }) = engine.think(&mut Nodes(0))?;
            let best = result.best();
            require!(
                seconds <= slack,
                "the engine stops after {seconds:.1} s; expected {slack:.1} s at most"
            );
            require!(position.is_legal(best), "the engine chooses the illegal move {best}");
            let missed = mate_in_one(&position).filter(|_| !position.forces_mate(best, 1));
            if let Some(mate) = missed {
                return Err(CheckError::Failed(format!(
                    "the engine plays {best}; expected a mate, such as {mate}"
                )));
            }
            Ok(engine.expect_position(&position)?)
        };
        in_position(search(), &position, "a search that is stopped at once")?;
    }
    Ok(())
}
