//! Calibration curves: logistic regressions on a restricted cubic spline of the predicted log odds.

use super::calibration::regress;
use super::cohort::Cohort;
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::data::Counts;
use crate::infer::rubin::Uncertain;
use crate::likelihood::logistic::expit;
use crate::likelihood::ranking::Ranking;
use crate::matrix::linalg::dot;
use crate::solve::newton::{Goal, Maximum, Status};

/// Enough to look smooth.
const GRID_POINTS: usize = 50;

/// In log odds. Closer knots come from tied predictions, and would make the spline singular.
const CLOSEST_KNOTS: f64 = 1e-6;

/// A whole number of a design's row runs.
const BINS: usize = 64;

/// Log odds by which the bins reach beyond the predictions that define the spline.
const MARGIN: f64 = 0.5;

/// Events, or non-events if fewer, from which the spline has a fourth knot.
const EVENTS_FOR_FOUR_KNOTS: f64 = 100.0;

pub struct Spline {
    /// With fewer than three, it is a line.
    knots: Vec<f64>,
    /// The middle and half the width of the bins' range.
    centre: f64,
    reach: f64,
    /// The log odds at which curves are given: from the 1st to the 99th percentile.
    pub grid: Vec<f64>,
}

impl Spline {
    /// With Harrell's quantiles as knots. `sizes` are the numbers of non-events and events.
    pub fn new(eta: &[f64], ranking: &Ranking, counts: &Counts, sizes: [f64; 2]) -> Self {
        let quantiles = |shares: &[f64]| -> Vec<f64> {
            ranking.quantile_rows(&counts.trials, shares).into_iter().map(|row| eta[row]).collect()
        };
        let shares: &[f64] = if sizes[0].min(sizes[1]) < EVENTS_FOR_FOUR_KNOTS {
            &[0.1, 0.5, 0.9]
        } else {
            &[0.05, 0.35, 0.65, 0.95]
        };
        let mut knots = quantiles(shares);
        knots.dedup_by(|later, earlier| *later - *earlier < CLOSEST_KNOTS);
        let (range, shown) = (quantiles(&[0.0, 1.0]), quantiles(&[0.01, 0.99]));
        let step = (shown[1] - shown[0]) / (GRID_POINTS - 1) as f64;
        Self {
            knots,
            centre: range[0].midpoint(range[1]),
            reach: 0.5 * (range[1] - range[0]) + MARGIN,
            grid: (0..GRID_POINTS).map(|k| shown[0] + k as f64 * step).collect(),
        }
    }

    /// The observed log odds along the grid; NaN if they have no finite estimate. Errors follow
    /// the design of `cohort`, whose rows are those of `counts`, or else are the model's.
    pub fn curve(
        &self,
        eta: &[f64],
        counts: &Counts,
        cohort: Option<&Cohort>,
        runner: &Runner,
    ) -> Result<Vec<Uncertain>> {
        let maximum = self.regress(eta, counts, Goal::Position, runner)?;
        if maximum.status != Status::Converged {
            return Ok(vec![Uncertain::UNKNOWN; GRID_POINTS]);
        }
        let columns = || 0..self.width();
        let meat = cohort.filter(|cohort| !cohort.is_simple()).map(|cohort| {
            let risks = Vec::from_iter(eta.iter().map(|&eta| expit(self.at(&maximum.theta, eta))));
            let scores = Vec::from_iter(columns().map(|column| {
                let x =
                    |row: usize| f64::from(counts.trials[row] > 0.0) * self.basis(column, eta[row]);
                cohort
                    .linearise(0.0, |row| [0.0, 1.0].map(|y| x(row) * (y - risks[row])))
                    .contributions
            }));
            Vec::from_iter(scores.iter().map(|a| Vec::from_iter(scores.iter().map(|b| dot(a, b)))))
        });
        let at = |&eta: &f64| {
            let basis: Vec<f64> = columns().map(|column| self.basis(column, eta)).collect();
            let mut solved = basis.clone();
            maximum.last.point.information.factor.solve(&mut solved);
            let variance = match &meat {
                Some(meat) => meat.iter().zip(&solved).map(|(row, x)| x * dot(row, &solved)).sum(),
                None => dot(&basis, &solved),
            };
            Uncertain { value: dot(&basis, &maximum.theta), standard_error: variance.sqrt() }
        };
        Ok(self.grid.iter().map(at).collect())
    }

    /// A cheap curve for one of many resamples, from outcomes by narrow bins of log odds.
    /// Predictions beyond the bins say nothing about the grid. Separation gives extreme values.
    pub fn rough_curve(&self, eta: &[f64], counts: &Counts) -> Result<Vec<f64>> {
        let (low, density) = (self.centre - self.reach, 0.5 * BINS as f64 / self.reach);
        let (mut means, mut bins) = (vec![0.0; BINS], Counts::tally(BINS, []));
        for ((&eta, events), trials) in eta.iter().zip(&counts.events).zip(&counts.trials) {
            let position = (eta - low) * density;
            if (0.0..BINS as f64).contains(&position) {
                means[position as usize] += trials * eta;
                bins.events[position as usize] += events;
                bins.trials[position as usize] += trials;
            }
        }
        for (mean, &trials) in means.iter_mut().zip(&bins.trials) {
            *mean = if trials > 0.0 { *mean / trials } else { self.centre };
        }
        let maximum = self.regress(&means, &bins, Goal::Value, &Runner::sequential())?;
        Ok(match maximum.status {
            Status::Failed => vec![f64::NAN; GRID_POINTS],
            _ => self.grid.iter().map(|&eta| self.at(&maximum.theta, eta)).collect(),
        })
    }

    fn at(&self, theta: &[f64], eta: f64) -> f64 {
        theta.iter().enumerate().map(|(column, theta)| theta * self.basis(column, eta)).sum()
    }

    fn width(&self) -> usize {
        self.knots.len().max(2)
    }

    /// The intercept, the line, and a column for each knot but the last two, all of order 1.
    fn basis(&self, column: usize, eta: f64) -> f64 {
        match (column, &self.knots[..]) {
            (0, _) => 1.0,
            (2.., [inner @ .., before, last]) => {
                let (knot, cube) = (inner[column - 2], |knot: f64| (eta - knot).max(0.0).powi(3));
                let tails = cube(*before) * (last - knot) - cube(*last) * (before - knot);
                (cube(knot) - tails / (last - before))
                    / (3.0 * self.reach * (last - knot) * (before - knot))
            }
            _ => (eta - self.centre) / self.reach,
        }
    }

    /// Starts from perfect calibration.
    fn regress(
        &self,
        eta: &[f64],
        counts: &Counts,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Maximum> {
        let mut start = vec![self.centre, self.reach];
        start.resize(self.width(), 0.0);
        regress(eta, counts, |column, eta| self.basis(column, eta), start, goal, runner)
    }
}
