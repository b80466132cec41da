//! Elo and the sequential test, from pairs of games. The two games of an opening are not independent, so a pair
//! is the unit.

/// Standard errors to either side of a 95% interval.
const Z_95: f64 = 1.959964;
/// ln(0.95 / 0.05): each of the test's two errors has a chance of 5%.
pub const LLR_BOUND: f64 = 2.944439;
/// A score nearer than this to 0 or 1 counts as this near, which is 1200 Elo.
const EXTREME: f64 = 0.001;

/// From the first player's side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Losses, draws and wins.
    pub games: [u32; 3],
    /// How many pairs gave 0, ½, 1, 1½ and 2 points.
    pub pairs: [u32; 5],
}

pub struct Estimate {
    pub elo: f64,
    pub low: f64,
    pub high: f64,
}

fn elo(score: f64) -> f64 {
    let score = score.clamp(EXTREME, 1.0 - EXTREME);
    400.0 * libm::log10(score / (1.0 - score))
}

fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + libm::exp10(-elo / 400.0))
}

impl Tally {
    /// The mean score of a game and the variance of that mean, unless no pair is complete.
    fn score(&self) -> Option<(f64, f64)> {
        let count = Some(f64::from(self.pairs.iter().sum::<u32>())).filter(|&count| count > 0.0)?;
        let outcomes =
            || (0..5).zip(self.pairs).map(|(halves, pairs)| (f64::from(halves) / 4.0, f64::from(pairs)));
        let mean = outcomes().map(|(score, pairs)| score * pairs).sum::<f64>() / count;
        // One more pair, spread over all outcomes, keeps a few equal results from looking certain.
        let squares: f64 =
            outcomes().map(|(score, pairs)| (pairs + 0.2) * (score - mean) * (score - mean)).sum();
        Some((mean, squares / (count + 1.0) / count))
    }

    pub fn estimate(&self) -> Estimate {
        let (mean, margin) =
            self.score().map_or((0.5, 0.5), |(mean, variance)| (mean, Z_95 * variance.sqrt()));
        Estimate { elo: elo(mean), low: elo(mean - margin), high: elo(mean + margin) }
    }

    /// The log-likelihood ratio of the second difference in Elo to the first, in the normal approximation.
    pub fn llr(&self, hypotheses: [f64; 2]) -> f64 {
        let [null, alternative] = hypotheses.map(expected_score);
        let ratio =
            |(mean, variance)| (alternative - null) * (2.0 * mean - null - alternative) / (2.0 * variance);
        self.score().map_or(0.0, ratio)
    }

    /// Which hypothesis is accepted, if the test has ended.
    pub fn accepted(&self, hypotheses: [f64; 2]) -> Option<&'static str> {
        let llr = self.llr(hypotheses);
        (llr.abs() >= LLR_BOUND).then_some(if llr > 0.0 { "H1" } else { "H0" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pairs of two players who each win 30% of their games at equal strength.
    fn add_pair(tally: &mut Tally, difference: f64, random: &mut fastrand::Rng) {
        let edge = expected_score(difference) - 0.5;
        let mut game = || {
            let chance = random.f64();
            usize::from(chance < 0.7 + edge) + usize::from(chance < 0.3 + edge)
        };
        tally.pairs[game() + game()] += 1;
    }

    #[test]
    fn the_interval_holds_the_true_difference_19_times_in_20() {
        let mut random = fastrand::Rng::with_seed(1);
        let holds = |_: &u32| {
            let mut tally = Tally::default();
            (0..100).for_each(|_| add_pair(&mut tally, 50.0, &mut random));
            (tally.estimate().low..tally.estimate().high).contains(&50.0)
        };
        assert!((1870..1935).contains(&(0..2000).filter(holds).count()));
        assert_eq!(Tally { pairs: [0, 0, 5, 0, 5], ..Tally::default() }.estimate().elo.round(), 191.0);
    }

    #[test]
    fn the_test_errs_about_1_time_in_20() {
        let mut random = fastrand::Rng::with_seed(2);
        for (difference, wrong) in [(0.0, "H1"), (20.0, "H0")] {
            let errs = |_: &u32| {
                let mut tally = Tally::default();
                while tally.accepted([0.0, 20.0]).is_none() {
                    add_pair(&mut tally, difference, &mut random);
                }
                tally.accepted([0.0, 20.0]) == Some(wrong)
            };
            assert!((25..70).contains(&(0..1000).filter(errs).count()));
        }
    }
}
