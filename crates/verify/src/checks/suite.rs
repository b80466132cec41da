//! Which checks are run.

use ply8_build::Build;
use ply8_chess::{Game, Position, epd};
use ply8_drive::harness::Capabilities;
use ply8_drive::operator::{Extra, Feature, Operator};

use super::tester::{Fixture, Tester, can_be_set_up};
use super::{
    Check, CheckError, Group, TargetBuilds, Verdict, arm, engine, extras, features, games, has_engine,
    program, timing,
};

/// Each image is started with this many different noises in its RAM and registers.
const NOISES: usize = 3;
/// The depth at which every position of a game is searched.
const AGREEMENT_DEPTH: u8 = 2;
/// A long game's searches are cut into checks of this many plies, to share them among the cores.
const PLIES_PER_CHECK: usize = 64;

/// A game or a position of a file, or why it cannot be used.
pub type Listed<T> = Result<T, String>;

/// The games and positions to check with.
pub struct Suite {
    is_standard: bool,
    games: Vec<Listed<Game>>,
    rules: Vec<Game>,
    perft: Vec<Listed<epd::Record>>,
    mates: Vec<Listed<epd::Record>>,
}

impl Suite {
    /// The deepest perft, unless the user chooses another.
    pub const PERFT_DEPTH: u32 = 3;

    pub fn standard() -> Suite {
        Suite {
            is_standard: true,
            games: games::reference().into_iter().map(Ok).collect(),
            rules: games::rules(),
            perft: games::perft().into_iter().map(Ok).collect(),
            mates: games::mates().into_iter().map(Ok).collect(),
        }
    }

    /// Just these games, perft counts and mates.
    pub fn of(
        games: Vec<Listed<Game>>,
        perft: Vec<Listed<epd::Record>>,
        mates: Vec<Listed<epd::Record>>,
    ) -> Suite {
        Suite { is_standard: false, games, rules: Vec::new(), perft, mates }
    }

    pub fn needs_images(&self) -> bool {
        self.games.iter().any(Result::is_ok)
    }

    pub fn cap_perft(&mut self, deepest: u32) {
        for record in self.perft.iter_mut().flatten() {
            record.perft.retain(|&(depth, _)| (1..=deepest).contains(&depth));
            record.perft.sort();
        }
    }

    pub fn checks<'a>(&'a self, builds: &'a TargetBuilds) -> Vec<Check<'a>> {
        let capabilities = builds.capabilities();
        let mut list = List { builds, capabilities, first_tester: None, checks: Vec::new() };
        if let Some(build) = builds.shipped.as_ref().filter(|build| !has_engine(build)) {
            list.program(build, self.is_standard);
            return list.checks;
        }
        if self.is_standard {
            list.first_tester = list.fixture(0, 0).and_then(|fixture| fixture.switch_on(None).ok());
            list.standard();
        }
        for (index, game) in self.games.iter().enumerate() {
            let Some(game) = list.usable(Group::Games, "game", index, game) else { continue };
            let name = game_name(index, game);
            list.replay(&name, game);
            if self.is_standard {
                list.agreement(&name, game, 0..game.positions().len(), 16, AGREEMENT_DEPTH);
                list.agreement(&name, game, 100..101, 1, AGREEMENT_DEPTH + 1);
                continue;
            }
            for start in (0..game.positions().len()).step_by(PLIES_PER_CHECK) {
                list.agreement(
                    &name,
                    game,
                    start..game.positions().len().min(start + PLIES_PER_CHECK),
                    1,
                    AGREEMENT_DEPTH,
                );
            }
        }
        for game in &self.rules {
            list.rule(game);
        }
        if self.is_standard && capabilities.is_some_and(|capabilities| capabilities.takes_back) {
            list.add(Group::Rules, "taking back", |seed| engine::takes_back(builds, seed, &self.rules));
        }
        for (index, record) in self.perft.iter().enumerate() {
            let Some(record) = list.usable(Group::Perft, "position", index, record) else { continue };
            list.add(Group::Perft, record_name(index, record), move |seed| match record.perft.is_empty() {
                true => Err(CheckError::Skipped("it has no count within the depth".into())),
                false => engine::perft(builds, seed, &record.position, &record.perft),
            });
        }
        for (index, record) in self.mates.iter().enumerate() {
            let Some(record) = list.usable(Group::Mates, "position", index, record) else { continue };
            list.add(Group::Mates, record_name(index, record), move |seed| match record.mate_in {
                Some(moves) => engine::mates(builds, seed, record, moves),
                None => Err(CheckError::Skipped("it has no `dm` or `bm #`".into())),
            });
        }
        list.checks.sort_by_key(|check| check.group);
        list.checks
    }
}

fn game_name(index: usize, game: &Game) -> String {
    let players =
        game.tag("White").zip(game.tag("Black")).map(|(white, black)| format!(", {white} - {black}"));
    format!("game {}{}", index + 1, players.unwrap_or_default())
}

fn record_name(index: usize, record: &epd::Record) -> String {
    record.id.clone().unwrap_or_else(|| format!("position {}", index + 1))
}

/// One target's checks. Each gets the next seed and the next of the target's images.
struct List<'a> {
    builds: &'a TargetBuilds,
    capabilities: Option<Capabilities>,
    first_tester: Option<Tester<'a>>,
    checks: Vec<Check<'a>>,
}

impl<'a> List<'a> {
    fn add(
        &mut self,
        group: Group,
        name: impl Into<String>,
        run: impl Fn(u64) -> Verdict + Send + Sync + 'a,
    ) {
        let seed = self.checks.len() as u64 + 1;
        self.checks.push(Check {
            target: &self.builds.name,
            group,
            name: name.into(),
            run: Box::new(move || run(seed)),
        });
    }

    /// What cannot be used counts as a skipped check.
    fn usable<T>(&mut self, group: Group, kind: &str, index: usize, item: &'a Listed<T>) -> Option<&'a T> {
        if let Err(reason) = item {
            self.add(group, format!("{kind} {}", index + 1), move |_| {
                Err(CheckError::Skipped(reason.clone()))
            });
        }
        item.as_ref().ok()
    }

    fn fixture(&self, medium: usize, seed: u64) -> Option<Fixture<'a>> {
        Some(Fixture {
            build: self.builds.shipped.as_ref()?,
            medium,
            seed,
            knows_draws: self.capabilities.map(|it| it.knows_draws),
        })
    }

    /// Adds a check of a shipped image, if there is one.
    fn image(
        &mut self,
        group: Group,
        name: impl Into<String>,
        medium: Option<usize>,
        run: impl Fn(&mut Tester<'a>) -> Verdict + Send + Sync + 'a,
    ) {
        if let Some(fixture) = self.fixture(medium.unwrap_or(self.checks.len()), 0) {
            self.add(group, name, move |seed| Fixture { seed, ..fixture }.check(&run));
        }
    }

    /// Asks something about the front end. If it does not even start, other checks say so.
    fn front_end(&self, question: impl FnOnce(&dyn Operator) -> bool) -> bool {
        self.first_tester.as_ref().is_some_and(|tester| question(tester.operator.as_ref()))
    }

    fn offers(&self, feature: Feature) -> bool {
        self.front_end(|operator| operator.offers(feature))
    }

    /// Each image of a program without an engine runs. Games and positions are not for it.
    fn program(&mut self, build: &'a Build, is_standard: bool) {
        if !is_standard {
            return self
                .add(Group::Games, "the games", |_| Err(CheckError::Skipped("it has no engine".into())));
        }
        for (index, medium) in build.media().iter().enumerate() {
            for noise in 1..=NOISES {
                let name = format!("{}, noise {noise}", medium.name);
                self.add(Group::Images, name, move |seed| program::runs(build, index, seed));
            }
        }
    }

    /// Every image starts, whole games are played, and each feature works.
    fn standard(&mut self) {
        let builds = self.builds;
        let media = builds.shipped.iter().flat_map(|build| build.media());
        for (index, medium) in media.enumerate() {
            for noise in 1..=NOISES {
                self.image(
                    Group::Images,
                    format!("{}, noise {noise}", medium.name),
                    Some(index),
                    features::answers,
                );
            }
        }
        self.image(Group::Play, "a whole game as Black", None, |tester| features::whole_game(tester, false));
        self.image(Group::Play, "a whole game as White", None, |tester| features::whole_game(tester, true));
        self.image(Group::Play, "mates by en passant and underpromotion", None, features::special_moves);
        self.image(Group::Search, "the fixed level matches the harness", Some(0), move |tester| {
            features::fixed_level(tester, builds)
        });

        if self.offers(Feature::SetUp) && self.offers(Feature::MoveNow) {
            self.image(Group::Features, "time in crowded positions", None, move |tester| {
                timing::keeps_time(tester, builds)
            });
        }
        if builds.shipped.is_some() {
            self.add(Group::Search, "stopping in crowded positions", |seed| {
                timing::stops_at_once(builds, seed)
            });
        }

        let takes_back =
            self.capabilities.is_none_or(|it| it.takes_back) || self.front_end(|it| it.keeps_record());
        for (name, feature, exercise) in features::EXERCISES {
            let lack = match feature {
                // Hardware that a machine does not have is not a check left out.
                Some(hardware @ (Feature::Battery | Feature::Sound | Feature::Save))
                    if !self.offers(hardware) =>
                {
                    continue;
                }
                Some(feature) if !self.offers(feature) => Some("this front end does not offer it"),
                Some(Feature::TakeBack) if !takes_back => Some("this engine does not offer it"),
                _ => None,
            };
            // The first medium is the one that is known to have a drive.
            let medium = (feature == Some(Feature::Save)).then_some(0);
            self.image(Group::Features, name, medium, move |tester| {
                lack.map_or_else(|| exercise(tester), |lack| Err(CheckError::Skipped(lack.into())))
            });
        }
        self.extras(takes_back);
        if self.front_end(|operator| operator.arm_seconds().is_some()) {
            for (name, exercise) in arm::EXERCISES {
                self.image(Group::Features, name, None, exercise);
            }
        }
    }

    /// What a target has no room for is not a check left out. Only the first medium is known to have the room.
    fn extras(&mut self, takes_back: bool) {
        let sees_mate = self.capabilities.is_none_or(|it| it.max_depth >= extras::MATE_DEPTH);
        for (name, extra, exercise) in extras::EXERCISES {
            let is_able = match extra {
                Extra::MateSolver | Extra::BestMove => sees_mate,
                Extra::ShowMoves => takes_back,
                _ => true,
            };
            if self.offers(Feature::Extra(extra)) {
                self.image(Group::Features, name, Some(0), move |tester| match is_able {
                    true => exercise(tester),
                    false => Err(CheckError::Skipped("this engine does not offer it".into())),
                });
            }
        }
    }

    fn replay(&mut self, name: &str, game: &'a Game) {
        let builds = self.builds;
        self.image(Group::Games, name, None, move |tester| {
            tester.replay(game).and_then(|()| tester.expect_men())
        });
        self.add(Group::Rules, name, move |seed| engine::follows(builds, seed, game));
    }

    /// A game that only the harness can set up is left to it.
    fn rule(&mut self, game: &'a Game) {
        let (builds, name) = (self.builds, game.tag("Event").unwrap_or_default());
        if *game.start() == Position::start() || (can_be_set_up(game.start()) && self.offers(Feature::SetUp))
        {
            self.replay(name, game);
        } else {
            self.add(Group::Rules, name, move |seed| engine::follows(builds, seed, game));
        }
    }

    fn agreement(
        &mut self,
        name: &str,
        game: &'a Game,
        plies: std::ops::Range<usize>,
        step: usize,
        depth: u8,
    ) {
        let builds = self.builds;
        if builds.shipped.is_some() || builds.reference.is_some() {
            let name = format!("{name}: plies {} to {} at depth {depth}", plies.start, plies.end - 1);
            self.add(Group::Search, name, move |seed| {
                engine::agrees(builds, seed, game, plies.clone(), step, depth)
            });
        }
    }
}
