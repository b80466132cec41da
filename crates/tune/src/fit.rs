//! Least squares on chances of winning, by Gauss-Newton steps, with the score taken as linear in the weights.

use crate::{Sample, Weight};

const STEPS: usize = 12;
const SWEEPS: usize = 300;
/// Holds a weight near its first value until some hundred positions speak against that.
const RIDGE: f64 = 5e-4;
/// Makes neighbours in an array change alike until some thousand do.
const SMOOTHING: f64 = 2e-3;

/// The quiet positions of one game, in order, and White's share of the point.
pub struct Record {
    pub samples: Vec<Sample>,
    pub points: f32,
}

/// White's expected points, as a logistic function of the score.
#[derive(Clone, Copy)]
pub struct WinningChance {
    /// The score at which the odds are e to 1.
    pub scale: f32,
}

impl WinningChance {
    /// The one with the least [error](Self::error).
    pub fn fitted(scores_and_points: &[(f32, f32)]) -> WinningChance {
        let (mut low, mut high) = (10f32, 2000f32);
        while high > low * 1.002 {
            let third = libm::cbrtf(high / low);
            let error = |scale| WinningChance { scale }.error(scores_and_points);
            if error(low * third) < error(high / third) { high /= third } else { low *= third }
        }
        WinningChance { scale: low }
    }

    /// The mean square of the difference from the points that were won.
    pub fn error(self, scores_and_points: &[(f32, f32)]) -> f64 {
        let misses = scores_and_points.iter().map(|&(score, points)| f64::from(self.at(score) - points));
        misses.map(|miss| miss * miss).sum::<f64>() / scores_and_points.len() as f64
    }

    fn at(self, score: f32) -> f32 {
        1.0 / (1.0 + libm::expf(-score / self.scale))
    }

    fn slope(self, chance: f32) -> f32 {
        chance * (1.0 - chance) / self.scale
    }
}

/// The best values for the weights. A position's label is `lambda` parts the next one's label, and the rest the next
/// one's chance: TD(λ). At 1 that is the game's result, and below it a far-off blunder counts for less.
pub fn fit(records: &[Record], weights: &[Weight], chance: WinningChance, lambda: f32) -> Vec<i32> {
    let (mut hessian, units) = curvature(records, weights.len(), chance);
    let penalty = penalty(weights, &units);
    penalty.iter().for_each(|&(i, j, stiffness)| hessian[i][j] += stiffness);
    let mut changes = vec![0.0; weights.len()];
    for step in 0..STEPS {
        let mut gradient = gradient(records, &changes, chance, lambda);
        penalty.iter().for_each(|&(i, j, stiffness)| gradient[i] += stiffness * changes[j]);
        // Coordinate descent on the quadratic model keeps to the types' limits. At the end it also rounds, so that
        // the later weights make up for the rounding of the earlier.
        let mut descend = |settle: fn(f64) -> f64| {
            for (i, Weight { value, limits, .. }) in weights.iter().enumerate() {
                let best = settle(changes[i] - gradient[i] / hessian[i][i]);
                let best = best.clamp((limits.start() - value).into(), (limits.end() - value).into());
                let moved = best - std::mem::replace(&mut changes[i], best);
                gradient
                    .iter_mut()
                    .zip(&hessian[i])
                    .for_each(|(slope, curvature)| *slope += moved * curvature);
            }
        };
        (0..SWEEPS).for_each(|_| descend(|change| change));
        if step == STEPS - 1 {
            (0..SWEEPS).for_each(|_| descend(f64::round));
        }
    }
    weights.iter().zip(changes).map(|(weight, change)| weight.value + change as i32).collect()
}

/// The entries of the quadratic form that is charged for changes. A weight that no position uses stays as it is.
fn penalty(weights: &[Weight], units: &[Option<f64>]) -> Vec<(usize, usize, f64)> {
    let mut entries = Vec::new();
    for (i, weight) in weights.iter().enumerate() {
        entries.push((i, i, RIDGE * units[i].unwrap_or(1.0)));
        for &j in &weight.neighbours {
            let stiffness = units[i].zip(units[j]).map_or(0.0, |(one, other)| SMOOTHING * one.min(other));
            entries.extend([(i, i, stiffness), (j, j, stiffness), (i, j, -stiffness), (j, i, -stiffness)]);
        }
    }
    entries
}

/// The Hessian at the first values, which serves every step. Also, for each weight that is used, the square of the
/// score that one unit of it is worth, if that is more than 1.
fn curvature(records: &[Record], weights: usize, chance: WinningChance) -> (Vec<Vec<f64>>, Vec<Option<f64>>) {
    let (mut hessian, mut squares) = (vec![vec![0.0; weights]; weights], vec![(0.0, 0.0); weights]);
    for Sample { score, slopes } in records.iter().flat_map(|record| &record.samples) {
        let steepness = chance.slope(chance.at(*score));
        for (count, &(i, slope)) in slopes.iter().enumerate() {
            let (row, (sum, samples)) = (&mut hessian[usize::from(i)], &mut squares[usize::from(i)]);
            slopes[..=count].iter().for_each(|&(j, other)| {
                row[usize::from(j)] += f64::from(steepness * steepness * slope * other)
            });
            (*sum, *samples) = (*sum + f64::from(slope * slope), *samples + 1.0);
        }
    }
    for (i, j) in (0..weights).flat_map(|i| (0..i).map(move |j| (i, j))) {
        hessian[j][i] = hessian[i][j];
    }
    (
        hessian,
        squares
            .into_iter()
            .map(|(sum, samples)| (samples > 0.0).then(|| f64::max(sum / samples, 1.0)))
            .collect(),
    )
}

fn gradient(records: &[Record], changes: &[f64], chance: WinningChance, lambda: f32) -> Vec<f64> {
    let mut gradient = vec![0.0; changes.len()];
    for record in records {
        let mut label = record.points;
        for Sample { score, slopes } in record.samples.iter().rev() {
            let change: f32 = slopes.iter().map(|&(i, slope)| slope * changes[usize::from(i)] as f32).sum();
            let guess = chance.at(score + change);
            let pull = (guess - label) * chance.slope(guess);
            slopes.iter().for_each(|&(i, slope)| gradient[usize::from(i)] += f64::from(pull * slope));
            label = lambda * label + (1.0 - lambda) * guess;
        }
    }
    gradient
}
