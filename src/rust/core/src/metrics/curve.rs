//! Calibration curves: logistic regressions on a restricted cubic spline of the predicted log odds.

use super::{Predictions, Uncertain};
use crate::data::{Counts, Data};
use crate::error::{Error, Result};
use crate::fit::likelihood::Likelihood;
use crate::infer::covariance::{InformationKind, Precision};
use crate::input::{Column, Input};
use crate::linalg::{add_scaled, dot, product};
use crate::method::fit_likelihood;
use crate::runner::Runner;

const GRID_POINTS: usize = 50;
const BINS: usize = 100;

/// Events, or non-events if fewer, from which the spline has a fourth knot.
const EVENTS_FOR_FOUR_KNOTS: f64 = 100.0;

pub struct Spline {
    /// With fewer than three, it is a line.
    knots: Vec<f64>,
    /// The log odds at which curves are given: from the 1st to the 99th percentile.
    pub grid: Vec<f64>,
}

impl Spline {
    /// With Harrell's quantiles as knots.
    pub fn new(predictions: &Predictions, counts: &Counts) -> Self {
        let quantiles = |shares: &[f64]| -> Vec<f64> {
            let rows = predictions.ranking.quantile_rows(&counts.trials, shares);
            rows.into_iter().map(|row| predictions.eta[row]).collect()
        };
        let rarer = counts.total_events().min(counts.total_trials() - counts.total_events());
        let shares: &[f64] = if rarer < EVENTS_FOR_FOUR_KNOTS {
            &[0.1, 0.5, 0.9]
        } else {
            &[0.05, 0.35, 0.65, 0.95]
        };
        let mut knots = quantiles(shares);
        knots.dedup_by(|later, earlier| *later - *earlier < 1e-6);
        let ends = quantiles(&[0.01, 0.99]);
        let step = (ends[1] - ends[0]) / (GRID_POINTS - 1) as f64;
        Self { knots, grid: (0..GRID_POINTS).map(|k| ends[0] + k as f64 * step).collect() }
    }

    /// The intercept first.
    fn basis(&self, eta: f64) -> Vec<f64> {
        let mut values = vec![1.0, eta];
        if let [inner @ .., before, last] = &self.knots[..] {
            let cube = |knot: f64| (eta - knot).max(0.0).powi(3);
            let tails = |knot: f64| {
                (cube(*before) * (last - knot) - cube(*last) * (before - knot)) / (last - before)
            };
            values.extend(inner.iter().map(|&knot| cube(knot) - tails(knot)));
        }
        values
    }

    /// The observed log odds along the grid; NaN if the data cannot support a curve.
    pub fn fit(&self, eta: &[f64], counts: &Counts, runner: &Runner) -> Result<Vec<Uncertain>> {
        let mut columns = vec![Vec::with_capacity(eta.len()); self.basis(0.0).len() - 1];
        for &eta in eta {
            columns.iter_mut().zip(&self.basis(eta)[1..]).for_each(|(column, &x)| column.push(x));
        }
        let input = Input {
            columns: columns.iter().map(|column| Column::Real(column)).collect(),
            intercept: true,
            events: &counts.events,
            trials: &counts.trials,
            offset: None,
        };
        match self.regress(&input, runner) {
            Err(error @ (Error::Interrupted | Error::Memory { .. })) => Err(error),
            curve => Ok(curve.unwrap_or_else(|_| vec![Uncertain::UNKNOWN; GRID_POINTS])),
        }
    }

    fn regress(&self, input: &Input, runner: &Runner) -> Result<Vec<Uncertain>> {
        let data = Data::new(input)?;
        let sample = data.sample();
        let fit = fit_likelihood(Likelihood::ML, &sample, runner)?;
        if fit.separation.is_some() {
            return Err(Error::NoFiniteSolution);
        }
        let coefficients = fit.coefficients();
        let covariance =
            Precision::new(&fit.regression, fit.theta()).covariance(InformationKind::Fisher);
        let at = |&eta: &f64| {
            let basis = self.basis(eta);
            Uncertain {
                value: dot(&basis, &coefficients),
                standard_error: dot(&basis, &product(&covariance, &basis)).sqrt(),
            }
        };
        Ok(self.grid.iter().map(at).collect())
    }
}

/// Outcomes by narrow intervals of log odds, so that the predictions of many models can share one
/// curve. Predictions outside the intervals say nothing about it and are not counted.
#[derive(Clone)]
pub struct Bins {
    low: f64,
    high: f64,
    eta_sums: Vec<f64>,
    counts: Counts,
}

impl Bins {
    /// Empty ones over the range of `predictions`, and a little more.
    pub fn spanning(predictions: &Predictions) -> Self {
        let mut values = predictions.ranking.rows().map(|row| predictions.eta[row]);
        let low = values.next().unwrap_or(0.0);
        let high = values.next_back().unwrap_or(low);
        Self {
            low: low - 0.5,
            high: high + 0.5,
            eta_sums: vec![0.0; BINS],
            counts: Counts::tally(BINS, []),
        }
    }

    pub fn add(&mut self, eta: &[f64], counts: &Counts) {
        let density = BINS as f64 / (self.high - self.low);
        for ((&eta, events), trials) in eta.iter().zip(&counts.events).zip(&counts.trials) {
            if (self.low..self.high).contains(&eta) {
                let bin = (((eta - self.low) * density) as usize).min(BINS - 1);
                self.eta_sums[bin] += trials * eta;
                self.counts.events[bin] += events;
                self.counts.trials[bin] += trials;
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        add_scaled(&mut self.eta_sums, 1.0, &other.eta_sums);
        add_scaled(&mut self.counts.events, 1.0, &other.counts.events);
        add_scaled(&mut self.counts.trials, 1.0, &other.counts.trials);
    }

    pub fn curve(&self, spline: &Spline, runner: &Runner) -> Result<Vec<Uncertain>> {
        let mean =
            |(sum, &trials): (&f64, &f64)| if trials > 0.0 { sum / trials } else { self.low };
        let eta: Vec<f64> = self.eta_sums.iter().zip(&self.counts.trials).map(mean).collect();
        spline.fit(&eta, &self.counts, runner)
    }
}
