//! Firth's objective is not concave. This looks for other maxima where diagnostics suggest one.
//!
//! A row whose linear predictor the others determine poorly can settle in two ways: near
//! probability 1/2, where it adds to the information, or far out, where it costs no likelihood.

use super::{Climb, Goal, Maximum, Metric, Slope, Status};
use crate::error::Result;
use crate::linalg::{add_scaled, difference, dot, largest_size};
use crate::runner::Runner;

/// Leave-one-out variance of a linear predictor below which its own objective is concave.
const LOOSE_ROW: f64 = 8.0;

/// Variance of a continuous column's effect, over its range, above which several rows may move together.
const LOOSE_COLUMN: f64 = 2.0;

const ROWS_TRIED: usize = 4;
const MAX_MAXIMA: usize = 12;

impl Climb<'_> {
    /// `first` and every other local maximum found from it, highest first. `continuous` lists the
    /// columns that hold more than 0 and 1.
    pub fn all_maxima(
        &self,
        first: Maximum,
        continuous: &[usize],
        runner: &Runner,
    ) -> Result<Vec<Maximum>> {
        let mut maxima = vec![first];
        if self.objective.tau == 0.0 {
            return Ok(maxima);
        }
        let rough = Self { goal: Goal::Value, ..*self };
        let mut explored = 0;
        while explored < maxima.len().min(MAX_MAXIMA) {
            let origin = &maxima[explored];
            explored += 1;
            if maxima.iter().any(|other| other.value > origin.value + 1.0) {
                continue;
            }
            for start in self.other_starts(&origin.slope, continuous) {
                let found = rough.from(self.objective.at(start), runner)?;
                let is_same = |known: &Maximum| {
                    let distance = largest_size(&difference(&known.theta, &found.theta));
                    (known.value - found.value).abs() < 1e-4
                        && distance < 0.02 * (1.0 + largest_size(&known.theta))
                };
                if found.status == Status::Converged && !maxima.iter().any(is_same) {
                    maxima.push(self.from(self.objective.at(found.theta), runner)?);
                }
            }
        }
        // Of maxima that are level, as symmetric data give, the first found stays first.
        let level = maxima[0].value;
        let height = |maximum: &Maximum| {
            if (maximum.value - level).abs() < 1e-10 { level } else { maximum.value }
        };
        maxima.sort_by(|a, b| height(b).total_cmp(&height(a)));
        Ok(maxima)
    }

    fn other_starts(&self, slope: &Slope, continuous: &[usize]) -> Vec<Vec<f64>> {
        let metric = Metric::plain(&slope.information.factor);
        let free_move = |gradient: &[f64]| {
            let mut direction = metric.apply(gradient);
            self.constraints.confine(&mut direction, |normal| metric.apply(normal));
            direction
        };
        let theta = &slope.point.theta;
        let mut starts = Vec::new();
        for (row, target) in self.loose_rows(slope) {
            let x = self.objective.design.row(row);
            let (direction, mut start) = (free_move(&x), theta.clone());
            add_scaled(
                &mut start,
                (target - slope.point.eta[row]) / dot(&x, &direction),
                &direction,
            );
            starts.push(start);
        }
        let is_loose = |&column: &usize| {
            let mut unit = vec![0.0; theta.len()];
            unit[column] = 1.0;
            metric.apply(&unit)[column] > LOOSE_COLUMN
        };
        if continuous.iter().any(is_loose) {
            for scale in [3.0, 0.3] {
                let mut start: Vec<f64> = theta.iter().map(|value| scale * value).collect();
                self.constraints.project(&mut start, |normal| metric.apply(normal));
                starts.push(start);
            }
        }
        starts
    }

    /// The most promising rows, each with the linear predictor of its other way to settle.
    fn loose_rows(&self, slope: &Slope) -> Vec<(usize, f64)> {
        let (weights, counts) = (&slope.point.weights, self.objective.counts);
        let is_loose = |row: usize, variance: f64| {
            let unexplained = 1.0 - variance * weights[row];
            variance > LOOSE_ROW * unexplained && unexplained > 1e-6 && counts.trials[row] > 0.0
        };
        let mut rows: Vec<(usize, f64)> = slope.variances.iter().copied().enumerate().collect();
        rows.retain(|&(row, variance)| is_loose(row, variance));
        if rows.is_empty() {
            return rows;
        }
        // The share of each variance that a single constraint leaves free; several leave less.
        let pinned = self.constraints.normals.first().map(|normal| {
            let direction = Metric::plain(&slope.information.factor).apply(normal);
            (self.objective.design.product(&direction), dot(normal, &direction))
        });
        let mut rivals: Vec<(f64, usize, f64)> = Vec::new();
        for (row, variance) in rows {
            let free =
                variance - pinned.as_ref().map_or(0.0, |(moves, total)| moves[row].powi(2) / total);
            if is_loose(row, free) {
                let alone = LoneRow {
                    events: counts.events[row],
                    trials: counts.trials[row],
                    tau: self.objective.tau,
                    variance: variance / (1.0 - variance * weights[row]),
                    free_variance: free / (1.0 - free * weights[row]),
                };
                rivals
                    .extend(alone.rival(slope.point.eta[row]).map(|(gain, eta)| (gain, row, eta)));
            }
        }
        rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        rivals.into_iter().take(ROWS_TRIED).map(|(_, row, eta)| (row, eta)).collect()
    }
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

    /// The gain and position of a distant point that is nearly as good as the maximum at `eta`.
    fn rival(&self, eta: f64) -> Option<(f64, f64)> {
        const NEAR_ENOUGH: f64 = -3.0;
        let pull = (self.own_part(eta + 1e-4) - self.own_part(eta - 1e-4)) / 2e-4;
        let preferred = eta - pull * self.free_variance;
        let objective =
            |at: f64| self.own_part(at) - (at - preferred).powi(2) / (2.0 * self.free_variance);
        let other = if eta.abs() > 4.0 { 2.0 * eta.signum() } else { preferred };
        let gain = objective(other) - objective(eta);
        ((other - eta).abs() > 1.5 && gain > NEAR_ENOUGH).then_some((gain, other))
    }
}
