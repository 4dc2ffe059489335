//! Gaussian ridge regression tuned by ten-fold cross-validation, for a few covariates.

use faer::Mat;
use rand::seq::SliceRandom;

use crate::base::error::{Error, Result};
use crate::base::random::Rng;
use crate::matrix::linalg::{Cholesky, dot};

const FOLDS: usize = 10;

pub struct Metamodel {
    /// The intercept first. A covariate that never varies has none.
    pub coefficients: Vec<Option<f64>>,
    /// It multiplies the squared standardised slopes, which are added to the mean squared error.
    pub lambda: f64,
    pub r_squared: f64,
}

/// From 100 down to 1e-8, since thousands of scenarios call for next to no shrinkage.
fn penalties() -> impl Iterator<Item = f64> {
    (0..=100).map(|step| 10_f64.powf(2.0 - 0.1 * f64::from(step)))
}

/// A column's training rows less their mean.
struct Centred {
    mean: f64,
    values: Vec<f64>,
}

impl Centred {
    fn new(column: &[f64], rows: &[usize]) -> Self {
        // Measuring from one of the values makes a constant column exactly 0.
        let origin = column[rows[0]];
        let shift = rows.iter().map(|&row| column[row] - origin).sum::<f64>() / rows.len() as f64;
        Self {
            mean: origin + shift,
            values: rows.iter().map(|&row| column[row] - origin - shift).collect(),
        }
    }
}

/// The normal equations of a set of rows.
struct Moments {
    means: Vec<f64>,
    outcome_mean: f64,
    gram: Mat<f64>,
    cross: Vec<f64>,
}

impl Moments {
    fn new(covariates: &[&[f64]], outcome: &[f64], rows: &[usize]) -> Self {
        let columns: Vec<Centred> =
            covariates.iter().map(|column| Centred::new(column, rows)).collect();
        let outcome = Centred::new(outcome, rows);
        Self {
            means: columns.iter().map(|column| column.mean).collect(),
            outcome_mean: outcome.mean,
            gram: Mat::from_fn(columns.len(), columns.len(), |i, j| {
                dot(&columns[i].values, &columns[j].values)
            }),
            cross: columns.iter().map(|column| dot(&column.values, &outcome.values)).collect(),
        }
    }

    /// The intercept and the slopes.
    fn solve(&self, lambda: f64) -> (f64, Vec<f64>) {
        let inflated = |i, j| self.gram[(i, j)] * if i == j { 1.0 + lambda } else { 1.0 };
        let mut slopes = self.cross.clone();
        Cholesky::new(&Mat::from_fn(slopes.len(), slopes.len(), inflated)).solve(&mut slopes);
        (self.outcome_mean - dot(&self.means, &slopes), slopes)
    }
}

pub fn fit_metamodel(covariates: &[&[f64]], outcome: &[f64], rng: &mut Rng) -> Result<Metamodel> {
    if outcome.len() < 3 || covariates.iter().any(|column| column.len() != outcome.len()) {
        return Err(Error::Invalid("A metamodel needs every covariate for at least 3 scenarios."));
    }
    let squared_error = |(intercept, slopes): &(f64, Vec<f64>), rows: &[usize]| -> f64 {
        let fitted = |row: usize| {
            covariates.iter().zip(slopes).map(|(x, slope)| x[row] * slope).sum::<f64>()
        };
        rows.iter().map(|&row| (outcome[row] - intercept - fitted(row)).powi(2)).sum()
    };
    let all: Vec<usize> = (0..outcome.len()).collect();
    let mut fold_of: Vec<usize> = all.iter().map(|row| row % FOLDS).collect();
    fold_of.shuffle(rng);
    let mut errors: Vec<(f64, f64)> = penalties().map(|lambda| (lambda, 0.0)).collect();
    for fold in 0..FOLDS {
        let (held_out, training): (Vec<usize>, Vec<usize>) =
            all.iter().partition(|&&row| fold_of[row] == fold);
        let moments = Moments::new(covariates, outcome, &training);
        for (lambda, error) in &mut errors {
            *error += squared_error(&moments.solve(*lambda), &held_out);
        }
    }
    let (lambda, _) = errors
        .into_iter()
        .fold((0.0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best });

    let moments = Moments::new(covariates, outcome, &all);
    let model = moments.solve(lambda);
    let r_squared = 1.0
        - squared_error(&model, &all) / squared_error(&(moments.outcome_mean, Vec::new()), &all);
    let slopes =
        model.1.iter().enumerate().map(|(j, &slope)| (moments.gram[(j, j)] > 0.0).then_some(slope));
    Ok(Metamodel {
        coefficients: std::iter::once(Some(model.0)).chain(slopes).collect(),
        lambda,
        r_squared,
    })
}
