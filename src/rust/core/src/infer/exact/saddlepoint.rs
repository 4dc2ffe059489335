//! The tails of the score by a saddlepoint, for dosages and for many exposed rows.
//!
//! The score of the adjusted column is a sum over independent rows. Those not listed hold little of
//! its variance, and count as normal. The deviate is Barndorff-Nielsen's `r + ln(q / r) / r`, with
//! the form of `q` that gives a count's mid-p value as far as the score behaves like a count.

use std::f64::consts::{LN_2, TAU};

use super::held::{HeldFit, Rows};
use crate::base::error::Result;
use crate::base::root::RootSearch;
use crate::data::Outcomes;
use crate::infer::profile::Side;
use crate::infer::test::normal_deviate;
use crate::likelihood::logistic::{loss, probabilities};

/// In log odds at a typical dose. Every risk is 0 or 1 long before.
const REACH: f64 = 1000.0;

/// Near the mean of a very skewed score, the correction is unbounded and wrong. It may add this
/// share of the root.
const LARGEST_CORRECTION: f64 = 0.5;

pub enum Saddlepoint {
    /// No outcomes could give a score further to this side, so the tail is one probability.
    Edge(Side),
    Inside(Inside),
}

pub struct Inside {
    /// The score and information of the rows that are not listed.
    rest: (f64, f64),
    /// The change in the coefficient at which the observed score is the expected one.
    position: f64,
    log_likelihood: f64,
    information: f64,
    lattice: Lattice,
}

/// How nearly the score keeps to multiples of one step.
struct Lattice {
    step: f64,
    /// The size of its characteristic function there: 1 for a count, 0 for a smooth score.
    share: f64,
}

impl Saddlepoint {
    pub fn new(fit: &HeldFit) -> Result<Self> {
        if let Some(side) = Side::BOTH.into_iter().find(|&side| is_at_edge(fit, side)) {
            return Ok(Self::Edge(side));
        }
        let listed = derivatives(&fit.rows, 0.0);
        let rest = (fit.score() - listed.0, (fit.information - listed.1).max(0.0));
        let (error, step) = (fit.information.sqrt().recip(), fit.bulk_dose());
        let search = RootSearch { guess: 0.0, scale: error, reach: REACH / step, tolerance: 1e-9 };
        let score = |change: f64| derivatives(&fit.rows, change).0 + rest.0 - change * rest.1;
        let position = search.solve(|change| Ok(-(error * score(change)).asinh()))?;
        let position = position.clamp(-search.reach, search.reach);
        Ok(Self::Inside(Inside {
            rest,
            position,
            log_likelihood: log_likelihood(&fit.rows, rest, position),
            information: derivatives(&fit.rows, position).1 + rest.1,
            lattice: Lattice::at(&fit.rows, position),
        }))
    }

    /// The mid-p deviate, if the coefficient is `change` above the value that it was held at.
    pub fn deviate(&self, fit: &HeldFit, change: f64) -> f64 {
        let inside = match self {
            Self::Edge(side) => {
                return -side.sign() * normal_deviate(log_chance(fit, change) - LN_2);
            }
            Self::Inside(inside) => inside,
        };
        let fall = inside.log_likelihood - log_likelihood(&fit.rows, inside.rest, change);
        let (root, distance) = ((2.0 * fall).sqrt(), change - inside.position);
        if fall < 1e-10 {
            return 0.0;
        }
        let (Lattice { step, share }, size) = (&inside.lattice, distance.abs());
        let of_count = 2.0 / step * (0.5 * step * size).tanh();
        let wald = inside.information.sqrt() / (share / of_count + (1.0 - share) / size);
        // Chernoff's bound on the tail.
        let least = normal_deviate(-fall).max(0.0);
        let corrected = root + (wald / root).ln() / root;
        corrected.max(least).min((1.0 + LARGEST_CORRECTION) * root).copysign(distance)
    }
}

/// Whether every exposed row has the outcome that pulls the coefficient to that side.
pub fn is_at_edge(fit: &HeldFit, side: Side) -> bool {
    fit.exposed()
        .all(|(dose, row)| row.events == if side.sign() * dose > 0.0 { row.trials } else { 0.0 })
}

fn shifted(rows: &Rows, column: &[f64], change: f64) -> Vec<f64> {
    rows.log_odds.iter().zip(column).map(|(log_odds, value)| log_odds + change * value).collect()
}

/// The score and information of the listed rows.
fn derivatives(rows: &Rows, change: f64) -> (f64, f64) {
    let mut risks = vec![0.0; rows.risks.len()];
    probabilities(&shifted(rows, &rows.adjusted, change), &mut risks);
    (0..risks.len()).fold((0.0, 0.0), |(score, information), row| {
        let (value, expected) = (rows.adjusted[row], rows.trials[row] * risks[row]);
        let variance = expected * (1.0 - risks[row]);
        (score + value * (rows.events[row] - expected), information + value * value * variance)
    })
}

impl Lattice {
    /// The step is the median dose, weighted by its information at the saddlepoint.
    fn at(rows: &Rows, change: f64) -> Self {
        let mut moved = HeldFit { rows: rows.clone(), ..HeldFit::default() };
        probabilities(&shifted(rows, &rows.adjusted, change), &mut moved.rows.risks);
        let mut doses =
            Vec::from_iter(moved.exposed().map(|(dose, row)| (dose.abs(), row.variance)));
        doses.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut above = 0.5 * moved.moment(2).variance;
        let median = doses.iter().find(|(dose, variance)| {
            above -= dose * dose * variance;
            above <= 0.0
        });
        let step = median.map_or(1.0, |row| row.0);
        let spread: f64 =
            doses.iter().map(|(dose, variance)| variance * (1.0 - (TAU * dose / step).cos())).sum();
        Self { step, share: (-spread).exp() }
    }
}

fn log_likelihood(rows: &Rows, rest: (f64, f64), change: f64) -> f64 {
    let outcomes = Outcomes { events: &rows.events, trials: &rows.trials };
    change * (rest.0 - 0.5 * change * rest.1)
        - loss(&shifted(rows, &rows.adjusted, change), outcomes)
}

/// Of the outcomes of the exposed rows, given the total number of events if that is fixed.
fn log_chance(fit: &HeldFit, change: f64) -> f64 {
    let rows = &fit.rows;
    let of_exposed = |counts: &[f64]| {
        Vec::from_iter(
            counts.iter().zip(&rows.doses).map(|(count, &dose)| count * f64::from(dose != 0.0)),
        )
    };
    let outcomes =
        Outcomes { events: &of_exposed(&rows.events), trials: &of_exposed(&rows.trials) };
    let log_mode = |variance: f64| -0.5 * (TAU * variance).max(1.0).ln();
    let given_total = log_mode(fit.unexposed.variance)
        - log_mode(fit.unexposed.variance + fit.moment(0).variance);
    let chance = f64::from(fit.has_fixed_total) * given_total
        - loss(&shifted(rows, &rows.doses, change), outcomes);
    chance.min(0.0)
}
