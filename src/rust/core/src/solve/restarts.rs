//! Firth's objective is not concave. This looks for other maxima where diagnostics suggest one.
//!
//! A row whose linear predictor the others determine poorly can settle in two ways: near
//! probability 1/2, where it adds to the information, or far out, where it costs no likelihood.

use std::cell::LazyCell;

use super::newton::{Goal, InverseHessian, Iterate, Maximum, Newton, Point, Status};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::matrix::linalg::{
    add_scaled, difference, dot, largest_distance, largest_size, product, sum,
};

/// Leave-one-out variance of a linear predictor below which its own objective is concave.
const LOOSE_ROW: f64 = 8.0;

/// Variance of a continuous column's effect, over its range, above which several rows may move together.
const LOOSE_COLUMN: f64 = 2.0;

/// Information per coefficient, in units of `mu (1 - mu)`, below which the penalty rivals the likelihood.
const SCANT_INFORMATION: f64 = 3.0;

/// A row whose linear predictor has variance `v` and leverage `h` bends the penalty by up to
/// `tau v h` times the likelihood's curvature. At 1 the objective can stop being concave. Under
/// constraints, `v` is what they leave free.
const STRONG_BEND: f64 = 0.5;

/// The loosest few rows, or columns, hold nearly every other maximum, and each costs a fit.
const ROWS_TRIED: usize = 4;

/// The search goes on from this many maxima, highest first. Real data seldom have three.
const MAX_EXPLORED: usize = 12;

/// Two maxima are the same if their values, and their positions relative to their size, are this
/// close. Both are far above the error of a converged fit.
const SAME_VALUE: f64 = 1e-4;
const SAME_POSITION: f64 = 0.02;

/// Maxima whose values are this close differ only by rounding.
const LEVEL: f64 = 1e-10;

/// A row with less than this left of `1 - leverage` has a coefficient of its own, and one maximum.
const OWN_COEFFICIENT: f64 = 1e-6;

/// A row whose weight and variance change by less than this share has the same rivals.
const SAME_ROW: f64 = 0.05;

/// A row with log odds beyond this is far out, and is tried near 1/2; others are tried on the
/// other side.
const FAR_OUT: f64 = 2.5;

/// In log odds. A row pushed this much further out has lost its weight.
const PUSH: f64 = 6.0;

/// In standard errors. A column's coefficient moved this far has left its own maximum.
const COLUMN_MOVE: f64 = 5.0;

/// All coefficients times these bring many rows out, or in, together.
const SCALES: [f64; 2] = [3.0, 0.3];

/// Maxima far out lie a few times the length of the coefficients towards the fit without the prior,
/// and never much beyond it.
const OWN_LENGTHS: [f64; 2] = [1.5, 3.0];
const FURTHEST_SHARE: f64 = 1.5;

/// How widely to look for other maxima.
#[derive(Clone, Copy)]
pub struct Restarts<'a> {
    /// The columns that hold more than 0 and 1.
    pub continuous: &'a [usize],
    /// Whether to try more than the rows that their own model marks as having a rival position.
    pub thorough: bool,
    /// A maximum whose rivals are known. Rows that are as they were there need not be tried again.
    pub explored: Option<&'a Iterate>,
}

impl Newton<'_> {
    /// Whether the penalty rivals the likelihood, both in all and at some row.
    pub fn is_scant(&self, iterate: &Iterate) -> bool {
        if self.objective.prior.tau().is_none() {
            return false;
        }
        // The intercept's entry also counts rows that are present only in summary.
        let information = &iterate.point.information.matrix;
        let total = (0..information.ncols())
            .map(|j| information[(j, j)])
            .fold(sum(&iterate.point.rows.weights), f64::max);
        total < SCANT_INFORMATION * iterate.gradient.len() as f64 && self.bends_strongly(iterate)
    }

    fn bends_strongly(&self, iterate: &Iterate) -> bool {
        let tau = self.objective.prior.tau().unwrap_or_default();
        let with = |free: &[f64]| {
            let mut rows = iterate.variances.iter().zip(&iterate.point.rows.weights).zip(free);
            rows.any(|((variance, weight), free)| tau * variance * weight * free > STRONG_BEND)
        };
        with(&iterate.variances) && with(&self.free_variances(iterate))
    }

    /// `first` and every other local maximum found from it, highest first.
    pub fn all_maxima(
        &self,
        first: Maximum,
        restarts: Restarts,
        runner: &Runner,
    ) -> Result<Vec<Maximum>> {
        let mut maxima = vec![first];
        if self.objective.prior.tau().is_none() {
            return Ok(maxima);
        }
        let mut explored = Vec::new();
        while explored.len() < MAX_EXPLORED {
            let by_value = |&a: &usize, &b: &usize| maxima[a].value.total_cmp(&maxima[b].value);
            let open = (0..maxima.len()).filter(|index| !explored.contains(index));
            let Some(index) = open.max_by(by_value) else { break };
            let origin = &maxima[index];
            explored.push(index);
            let mut starts = self.other_starts(&origin.last, restarts);
            if index == 0 && restarts.thorough && self.is_scant(&origin.last) {
                starts.extend(self.towards_unpenalised(&origin.theta, runner)?);
            }
            for start in starts {
                let found = self.maximise_unless(
                    self.objective.at(start),
                    |point| maxima.iter().any(|known| is_below(point, known)),
                    runner,
                )?;
                let is_same = |known: &Maximum| {
                    let distance = largest_distance(&known.theta, &found.theta);
                    (known.value - found.value).abs() < SAME_VALUE
                        && distance < SAME_POSITION * (1.0 + largest_size(&known.theta))
                };
                if found.status == Status::Converged && !maxima.iter().any(is_same) {
                    maxima.push(found);
                }
            }
        }
        // Of maxima that are level, as symmetric data give, the first found stays first.
        let level = maxima[0].value;
        let height = |maximum: &Maximum| {
            if (maximum.value - level).abs() < LEVEL { level } else { maximum.value }
        };
        maxima.sort_by(|a, b| height(b).total_cmp(&height(a)));
        Ok(maxima)
    }

    /// Points on the way to the fit without the prior, where all the rows that are nearly separated
    /// move out together. That fit may be infinitely far, so `theta` sets the scale.
    fn towards_unpenalised(&self, theta: &[f64], runner: &Runner) -> Result<Vec<Vec<f64>>> {
        let objective = self.objective.without_prior();
        let newton = Newton { objective, constraints: self.constraints, goal: Goal::Value };
        let way = difference(&newton.maximise(objective.at(theta.to_vec()), runner)?.theta, theta);
        let own_length = (dot(theta, theta) / dot(&way, &way)).sqrt();
        let [near, far] = OWN_LENGTHS.map(|lengths| (lengths * own_length).min(FURTHEST_SHARE));
        let mut shares = vec![0.5, near, far];
        shares.dedup();
        let point =
            |share: f64| theta.iter().zip(&way).map(|(value, step)| value + share * step).collect();
        Ok(shares.into_iter().map(point).collect())
    }

    fn other_starts(&self, iterate: &Iterate, restarts: Restarts) -> Vec<Vec<f64>> {
        let inverse = InverseHessian::plain(&iterate.point.information.factor);
        let theta = &iterate.point.theta;
        let eta = LazyCell::new(|| self.objective.linear_predictor(theta));
        // The cheapest move within the constraints that changes `gradient . theta` by `change`.
        let moved = |gradient: &[f64], change: f64| {
            let (mut direction, mut start) = (inverse.apply(gradient), theta.clone());
            let whole = dot(gradient, &direction);
            self.constraints.confine(&mut direction, |normal| inverse.apply(normal));
            let free = dot(gradient, &direction);
            add_scaled(&mut start, change / free, &direction);
            // What is left where the constraints forbid the move is rounding.
            (free > 1e-10 * whole).then_some(start)
        };
        let unit = |column: usize| Vec::from_iter((0..theta.len()).map(|k| f64::from(k == column)));
        let variance = |column: usize| inverse.apply(&unit(column))[column];

        let mut targets = self.loose_rows(iterate, restarts);
        let mut starts = Vec::new();
        if restarts.thorough && self.is_scant(iterate) {
            let rows =
                (0..eta.len()).filter(|&row| self.objective.likelihood.counts().trials[row] > 0.0);
            let variances = self.free_variances(iterate);
            let loosest = largest(rows.map(|row| (variances[row], row)), ROWS_TRIED + 2);
            for (_, row) in loosest.into_iter().filter(|(variance, _)| *variance > 0.5 * LOOSE_ROW)
            {
                let side = eta[row].signum();
                targets.push((row, eta[row] + side * (PUSH + eta[row].abs())));
                targets.push((row, if eta[row].abs() > FAR_OUT { side } else { -3.0 * side }));
            }
            for (variance, column) in
                largest((0..theta.len()).map(|k| (variance(k), k)), ROWS_TRIED)
            {
                let reach =
                    if variance > LOOSE_COLUMN { &[COLUMN_MOVE, -COLUMN_MOVE][..] } else { &[] };
                starts.extend(
                    reach.iter().filter_map(|reach| moved(&unit(column), reach * variance.sqrt())),
                );
            }
        }
        let row_start =
            |(row, target): (usize, f64)| moved(&self.objective.design.row(row), target - eta[row]);
        starts.extend(targets.into_iter().filter_map(row_start));
        let is_loose = |&column: &usize| variance(column) > LOOSE_COLUMN;
        if restarts.thorough
            && restarts.continuous.iter().any(is_loose)
            && self.bends_strongly(iterate)
        {
            for scale in SCALES {
                let mut start: Vec<f64> = theta.iter().map(|value| scale * value).collect();
                self.constraints.project(&mut start, |normal| inverse.apply(normal));
                starts.push(start);
            }
        }
        starts
    }

    /// What the first constraint leaves of each row's variance; further ones leave less.
    fn free_variances(&self, iterate: &Iterate) -> Vec<f64> {
        let Some(normal) = self.constraints.normals.first() else {
            return iterate.variances.clone();
        };
        let direction = InverseHessian::plain(&iterate.point.information.factor).apply(normal);
        let (moves, total) = (self.objective.design.product(&direction), dot(normal, &direction));
        iterate
            .variances
            .iter()
            .zip(moves)
            .map(|(variance, moved)| variance - moved * moved / total)
            .collect()
    }

    /// The most promising rows, each with the linear predictor of its other way to settle.
    fn loose_rows(&self, iterate: &Iterate, restarts: Restarts) -> Vec<(usize, f64)> {
        let (weights, counts) = (&iterate.point.rows.weights, self.objective.likelihood.counts());
        let is_loose = |row: usize, variance: f64| {
            let unexplained = 1.0 - variance * weights[row];
            variance > LOOSE_ROW * unexplained
                && unexplained > OWN_COEFFICIENT
                && counts.trials[row] > 0.0
        };
        let variances = iterate.variances.iter().copied().enumerate();
        let is_as_before = |row: usize, variance: f64| {
            restarts.explored.is_some_and(|before| {
                let ratios = [
                    variance / before.variances[row],
                    weights[row] / before.point.rows.weights[row],
                ];
                ratios.iter().all(|ratio| (ratio - 1.0).abs() < SAME_ROW)
            })
        };
        let rows: Vec<(usize, f64)> = variances
            .filter(|&(row, variance)| is_loose(row, variance) && !is_as_before(row, variance))
            .collect();
        if rows.is_empty() {
            return rows;
        }
        let free_variances = self.free_variances(iterate);
        let eta = self.objective.linear_predictor(&iterate.point.theta);
        let mut rivals: Vec<(f64, (usize, f64))> = Vec::new();
        for (row, variance) in rows {
            let free = free_variances[row];
            if is_loose(row, free) {
                let alone = LoneRow {
                    events: counts.events[row],
                    trials: counts.trials[row],
                    tau: self.objective.prior.tau().unwrap_or_default(),
                    variance: variance / (1.0 - variance * weights[row]),
                    free_variance: free / (1.0 - free * weights[row]),
                };
                let rival = alone.rival(eta[row]);
                let rival = rival.filter(|_| restarts.thorough || alone.may_have_two_peaks());
                rivals.extend(rival.map(|(gain, eta)| (gain, (row, eta))));
            }
        }
        largest(rivals.into_iter(), ROWS_TRIED).into_iter().map(|(_, target)| target).collect()
    }
}

/// Whether a point is on the slope of a known maximum: near it, and about as low as a quadratic says.
fn is_below(point: &Point, known: &Maximum) -> bool {
    let step = difference(&point.theta, &known.theta);
    let distance = dot(&step, &product(&known.last.point.information.matrix, &step));
    // A quadratic falls by half the squared distance; the penalty can flatten it to a third of that.
    const NEAR: f64 = 0.5;
    const LEAST_FALL: f64 = 0.15;
    distance < NEAR && known.value - point.value > LEAST_FALL * distance
}

fn largest<T>(keyed: impl Iterator<Item = (f64, T)>, count: usize) -> Vec<(f64, T)> {
    let mut keyed: Vec<(f64, T)> = keyed.collect();
    keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
    keyed.truncate(count);
    keyed
}

/// The objective as a function of one row's linear predictor, with the other rows as a quadratic.
struct LoneRow {
    events: f64,
    trials: f64,
    tau: f64,
    variance: f64,
    free_variance: f64,
}

impl LoneRow {
    fn own_part(&self, eta: f64) -> f64 {
        let odds = (-eta.abs()).exp();
        let weight = self.trials * odds / (1.0 + odds).powi(2);
        self.events * eta - self.trials * (eta.max(0.0) + odds.ln_1p())
            + self.tau * (weight * self.variance).ln_1p()
    }

    /// The penalty is most convex, by `tau / 4`, where the row's weight is `1 / variance`.
    fn may_have_two_peaks(&self) -> bool {
        0.25 * self.tau > self.variance.recip() + self.free_variance.recip()
    }

    /// The gain and position of a distant point that is nearly as good as the maximum at `eta`.
    fn rival(&self, eta: f64) -> Option<(f64, f64)> {
        // The quadratic for the other rows is rough, so a rival may seem this much lower.
        const NEAR_ENOUGH: f64 = -1.5;
        // In log odds. A nearer point lies on the same peak.
        const DISTANT: f64 = 1.5;
        let pull = (self.own_part(eta + 1e-4) - self.own_part(eta - 1e-4)) / 2e-4;
        let preferred = eta - pull * self.free_variance;
        let objective =
            |at: f64| self.own_part(at) - (at - preferred).powi(2) / (2.0 * self.free_variance);
        let other = if eta.abs() > 4.0 { 2.0 * eta.signum() } else { preferred };
        let gain = objective(other) - objective(eta);
        ((other - eta).abs() > DISTANT && gain > NEAR_ENOUGH).then_some((gain, other))
    }
}
