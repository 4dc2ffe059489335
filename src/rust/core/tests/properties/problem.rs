//! Random problems, and plain arithmetic on them that shares nothing with the solvers.

use faer::Mat;
use rand::RngExt;
use rand_distr::StandardNormal;
use rarelogit_core::base::random::{Rng, stream};
use rarelogit_core::data::Data;
use rarelogit_core::data::Input;
use rarelogit_core::matrix::column::Column;
use rarelogit_core::method::select::Term;

#[derive(Clone, Debug)]
pub struct Problem {
    pub columns: Vec<Vec<f64>>,
    pub events: Vec<f64>,
    pub trials: Vec<f64>,
    pub offset: Vec<f64>,
}

pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

impl Problem {
    /// Normal, skewed, common and rare binary columns, with effects up to near separation.
    pub fn random(
        seed: u64,
        rows: std::ops::Range<usize>,
        predictors: std::ops::Range<usize>,
    ) -> Self {
        let rng = &mut stream(seed, &[]);
        let (rows, predictors) = (rng.random_range(rows), rng.random_range(predictors));
        let mut column = |_| {
            let kind = rng.random_range(0..5);
            let mut value = |_| match kind {
                0 | 1 => normal(rng),
                2 => normal(rng).exp(),
                3 => f64::from(rng.random_bool(0.5)),
                _ => f64::from(rng.random_bool(0.1)),
            };
            (0..rows).map(&mut value).collect()
        };
        let columns: Vec<Vec<f64>> = (0..predictors).map(&mut column).collect();
        let strength = [0.3, 1.0, 2.5][rng.random_range(0..3)];
        let beta: Vec<f64> =
            (0..=predictors).map(|j| if j < 8 { strength * normal(rng) } else { 0.0 }).collect();
        let mut problem =
            Self { columns, events: Vec::new(), trials: vec![1.0; rows], offset: vec![0.0; rows] };
        problem.events =
            problem.risks(&beta).iter().map(|&risk| f64::from(rng.random_bool(risk))).collect();
        (problem.events[0], problem.events[1]) = (0.0, 1.0);
        problem
    }

    pub fn data(&self) -> Data {
        let columns = self.columns.iter().map(|values| Column::Real(values)).collect();
        let input = Input {
            columns,
            intercept: true,
            events: &self.events,
            trials: &self.trials,
            offset: Some(&self.offset),
            study: Default::default(),
        };
        Data::new(&input).unwrap()
    }

    /// With the intercept as column 0.
    pub fn x(&self, row: usize, column: usize) -> f64 {
        if column == 0 { 1.0 } else { self.columns[column - 1][row] }
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.trials.len()
    }

    pub fn eta(&self, beta: &[f64], row: usize) -> f64 {
        self.offset[row] + beta.iter().enumerate().map(|(j, b)| b * self.x(row, j)).sum::<f64>()
    }

    pub fn risks(&self, beta: &[f64]) -> Vec<f64> {
        self.rows().map(|row| 1.0 / (1.0 + (-self.eta(beta, row)).exp())).collect()
    }

    pub fn score(&self, beta: &[f64]) -> Vec<f64> {
        let risks = self.risks(beta);
        let component = |j| {
            self.rows().map(|i| self.x(i, j) * (self.events[i] - self.trials[i] * risks[i])).sum()
        };
        (0..beta.len()).map(component).collect()
    }

    /// The log-likelihood plus `tau` times the log-determinant of the information.
    pub fn objective(&self, beta: &[f64], tau: f64) -> f64 {
        let softplus = |eta: f64| eta.max(0.0) + (-eta.abs()).exp().ln_1p();
        let eta: Vec<f64> = self.rows().map(|row| self.eta(beta, row)).collect();
        let weight = |i: usize| self.trials[i] * (-softplus(eta[i]) - softplus(-eta[i])).exp();
        let entry =
            |j, k| self.rows().map(|i| weight(i) * self.x(i, j) * self.x(i, k)).sum::<f64>();
        let penalty = if tau > 0.0 {
            tau * Mat::from_fn(beta.len(), beta.len(), entry).determinant().ln()
        } else {
            0.0
        };
        self.rows()
            .map(|i| self.events[i] * eta[i] - self.trials[i] * softplus(eta[i]))
            .sum::<f64>()
            + penalty
    }
}

pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, seed: u64) {
    let agree =
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance * (1.0 + b.abs()));
    assert!(agree && found.len() == expected.len(), "seed {seed}: {found:?} is not {expected:?}");
}

/// A free term for each predictor of a model with an intercept.
pub fn one_term_each(predictors: usize) -> Vec<Term> {
    let term = |column| Term { columns: vec![column], margins: Vec::new(), fixed: false };
    (1..=predictors).map(term).collect()
}
