//! Internal-external validation: each centre is predicted by the model of the others, and their
//! results are pooled by a random-effects model.

use super::procedure::{Procedure, Tally, cohort_of};
use crate::base::error::Result;
use crate::base::random::stream;
use crate::base::root::RootSearch;
use crate::base::runner::Runner;
use crate::data::Groups;
use crate::infer::rubin::Uncertain;
use crate::likelihood::logistic::logit;
use crate::matrix::linalg::dot;
use crate::resample::metrics::{Predictions, Scores, pad};
use crate::resample::replicates::tolerate_bad_luck;

/// The positions in `Scores::NAMES` of the AUC, the slope and the intercept.
pub const POOLED: [usize; 3] = [0, 2, 3];

pub struct Centre {
    /// The non-events and events.
    pub sizes: [f64; 2],
    /// NaN if the other centres gave no model.
    pub scores: [Uncertain; 3],
    pub degrees_of_freedom: f64,
}

pub struct CentreReport {
    pub centres: Vec<Centre>,
    pub apparent: [f64; 3],
    /// The AUC is on the logit scale.
    pub pooled: [RandomEffects; 3],
    pub tally: Tally,
}

impl Procedure<'_> {
    /// `centres` has the number of each observation's centre.
    pub fn validate_by_centre(
        &self,
        centres: &[u32],
        seed: u64,
        runner: &Runner,
    ) -> Result<CentreReport> {
        let (groups, everyone) =
            (Groups::new(centres), cohort_of(self.data(), &self.data().observations));
        let results = runner.map(groups.count(), self.cost(), |centre, runner| {
            let rows = Vec::from_iter(groups.members(centre));
            let cohort = everyone.part(&rows);
            let found = tolerate_bad_luck((|| {
                let is_kept = |origin: u32| centres[origin as usize] as usize != centre;
                let others = self.samples.iter().map(|sample| sample.only(is_kept));
                let rng = &mut stream(seed, &[centre as u64]);
                let (log_odds, tally) =
                    self.refit(&others.collect::<Result<Vec<_>>>()?, rng, runner)?;
                let mut scores = Vec::new();
                for (eta, sample) in log_odds.iter().zip(&self.samples) {
                    let own =
                        rows.iter().map(|&row| eta[sample.data.observations[row].row as usize]);
                    let predictions = Predictions::new(pad(own.collect()), &cohort.counts.trials);
                    let all = predictions.scores_with_errors(&cohort)?.listed();
                    scores.push(POOLED.map(|metric| all[metric].estimate).to_vec());
                }
                Ok((Uncertain::pool(&scores), tally))
            })())?;
            let (scores, tally) = found.ok().unzip();
            let scores =
                [0, 1, 2].map(|k| scores.as_ref().map_or(Uncertain::UNKNOWN, |all| all[k]));
            let degrees_of_freedom = cohort.degrees_of_freedom();
            Ok((Centre { sizes: cohort.sizes(), scores, degrees_of_freedom }, tally))
        })?;
        let (centres, tallies): (Vec<Centre>, Vec<Option<Tally>>) = results.into_iter().unzip();
        let pool = |k: usize| {
            let on_scale = |Uncertain { value, standard_error }| match Scores::NAMES[POOLED[k]] {
                "auc" => Uncertain {
                    value: logit(value),
                    standard_error: standard_error / (value * (1.0 - value)),
                },
                _ => Uncertain { value, standard_error },
            };
            RandomEffects::new(centres.iter().map(|centre| on_scale(centre.scores[k])))
        };
        let apparent = self.apparent(&[], runner)?;
        Ok(CentreReport {
            apparent: POOLED.map(|metric| apparent[metric].value),
            pooled: [pool(0)?, pool(1)?, pool(2)?],
            tally: tallies.iter().flatten().fold(Tally::default(), Tally::merge),
            centres,
        })
    }
}

/// NaN with fewer than two values.
pub struct RandomEffects {
    /// With the error of Hartung and Knapp.
    pub mean: Uncertain,
    /// The variance between centres, by restricted maximum likelihood.
    pub tau_squared: f64,
    pub count: usize,
}

impl RandomEffects {
    /// Leaves out values that are infinite or have no error.
    fn new(estimates: impl Iterator<Item = Uncertain>) -> Result<Self> {
        let (values, variances): (Vec<f64>, Vec<f64>) = estimates
            .filter(|one| one.value.is_finite() && one.standard_error.is_normal())
            .map(|one| (one.value, one.standard_error.powi(2)))
            .unzip();
        let count = values.len();
        if count < 2 {
            return Ok(Self { mean: Uncertain::UNKNOWN, tau_squared: f64::NAN, count });
        }
        // The weights, their sum, the weighted mean and the squared residuals.
        let fit = |tau_squared: f64| {
            let weights = Vec::from_iter(variances.iter().map(|own| (own + tau_squared).recip()));
            let total: f64 = weights.iter().sum();
            let mean = dot(&weights, &values) / total;
            let squares = Vec::from_iter(values.iter().map(|value| (value - mean).powi(2)));
            (weights, total, mean, squares)
        };
        let deviance = |tau_squared: &f64| {
            let (weights, total, _, squares) = fit(*tau_squared);
            total.ln() + dot(&weights, &squares) - weights.iter().map(|w| w.ln()).sum::<f64>()
        };
        let gradient = |log_tau_squared: f64| {
            let (weights, total, _, squares) = fit(log_tau_squared.exp());
            let terms =
                weights.iter().zip(squares).map(|(w, square)| w * w * (square + 1.0 / total));
            Ok(1.0 - terms.sum::<f64>() / total)
        };
        // The likelihood can have two peaks, so a grid picks the one to climb.
        let largest = 4.0 * fit(0.0).3.into_iter().fold(0.0, f64::max);
        let grid = (0..100).map(|step| largest * 0.75_f64.powi(step)).chain([0.0]);
        let mut tau_squared =
            grid.min_by(|a, b| deviance(a).total_cmp(&deviance(b))).unwrap_or(0.0);
        if tau_squared > 0.0 {
            let search =
                RootSearch { guess: tau_squared.ln(), scale: 4.0, reach: 0.3, tolerance: 1e-12 };
            tau_squared = Some(search.solve(gradient)?.exp())
                .filter(|root| root.is_finite())
                .unwrap_or(tau_squared);
        }
        let (weights, total, value, squares) = fit(tau_squared);
        let standard_error = (dot(&weights, &squares) / ((count as f64 - 1.0) * total)).sqrt();
        Ok(Self { mean: Uncertain { value, standard_error }, tau_squared, count })
    }
}
