//! The maximum-likelihood intercept for a given linear predictor.

use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::Counts;
use crate::likelihood::{Binomial, rough_intercept};
use crate::matrix::design::{Dense, Design};
use crate::solve::newton::{Constraints, Goal, Newton, Objective, Status};

pub struct Shift {
    /// What to add to the linear predictor so that mean risk equals the event rate.
    pub amount: f64,
    pub log_likelihood: f64,
}

/// `eta` has one value per row of `counts`, which are those of a design.
pub fn best_shift(eta: &[f64], counts: &Counts) -> Result<Shift> {
    counts.require_both_outcomes()?;
    let design = Design::Dense(Dense::from_columns(eta.len(), 1, |_, ones| ones.fill(1.0)));
    let likelihood = Binomial::new(counts, eta);
    let objective = Objective::unpenalised(&design, &likelihood);
    let newton =
        Newton { objective, constraints: &Constraints::default(), goal: Goal::FinitePosition };
    let maximum =
        newton.maximise(objective.at(vec![rough_intercept(counts, eta)]), &Runner::sequential())?;
    if maximum.status == Status::Failed {
        return Err(Error::NotConverged);
    }
    Ok(Shift { amount: maximum.theta[0], log_likelihood: maximum.value })
}
