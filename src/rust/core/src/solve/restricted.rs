//! Maxima under constraints. They keep the prior of the whole model.

use super::basis::FullRankModel;
use super::fit::LikelihoodFit;
use super::newton::{Constraints, Goal, InverseHessian, Maximum, Newton, Status};
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::matrix::linalg::{difference, dot};

/// Into how many parts a move to distant constraints is cut, if it fails in one.
const SHORT_STEPS: u32 = 16;

/// A maximum must be this much higher to be another one, and not the same one found more exactly.
const HIGHER: f64 = 1e-6;

impl LikelihoodFit<'_> {
    /// The highest maximum under the constraints, besides those of the model.
    pub fn restricted(
        &self,
        constraints: &Constraints,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Maximum> {
        let constraints = &constraints.and(&self.model.held_constraints());
        let mut best = self.model.restricted_from(self.best(), constraints, goal, runner)?;
        for origin in &self.maxima[1..] {
            let other = self.model.restricted_from(origin, constraints, goal, runner)?;
            if other.value > best.value {
                best = other;
            }
        }
        self.highest_branch(best, constraints, goal, runner)
    }

    /// `found`, or a higher maximum under the same constraints.
    pub fn highest_branch(
        &self,
        mut found: Maximum,
        constraints: &Constraints,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Maximum> {
        let newton = Newton { objective: self.model.objective(), constraints, goal };
        if self.thorough && newton.is_scant(&found.last) {
            let predicted = predicted_start(self.best(), constraints);
            for start in
                self.model.plain_starts(self.best(), constraints).into_iter().chain([predicted])
            {
                let other = newton.maximise(newton.objective.at(start), runner)?;
                if other.status == Status::Converged && other.value > found.value + HIGHER {
                    found = other;
                }
            }
        }
        Ok(newton.all_maxima(found, self.restarts(), runner)?.swap_remove(0))
    }
}

impl FullRankModel<'_> {
    /// The maximum under the constraints that is reached from `origin`.
    pub fn restricted_from(
        &self,
        origin: &Maximum,
        constraints: &Constraints,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Maximum> {
        let direct = self.maximise_from(origin, constraints, goal, runner)?;
        if direct.status != Status::Failed {
            return Ok(direct);
        }
        // Far out, every direct start can have a singular information; short steps avoid that.
        let mut reached = origin.clone();
        for left in (1..=SHORT_STEPS).rev() {
            let mut partway = constraints.clone();
            for (value, normal) in partway.values.iter_mut().zip(&constraints.normals) {
                *value +=
                    (dot(normal, &reached.theta) - *value) * f64::from(left - 1) / f64::from(left);
            }
            reached = self.maximise_from(&reached, &partway, goal, runner)?;
        }
        if reached.status == Status::Failed { Err(Error::NotConverged) } else { Ok(reached) }
    }

    fn maximise_from(
        &self,
        origin: &Maximum,
        constraints: &Constraints,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Maximum> {
        let objective = self.objective();
        let newton = Newton { objective, constraints, goal };
        let theta = predicted_start(origin, constraints);
        let step = difference(&theta, &origin.theta);
        let expected_drop = 0.5
            * dot(&step, &crate::matrix::linalg::product(&origin.last.curvature().matrix, &step));
        let mut start = objective.at(theta);
        if start.value < origin.value - 2.0 * expected_drop - 5.0 {
            // The quadratic prediction failed; a plain move or a fresh start may be nearer.
            for other in self.plain_starts(origin, constraints).map(|theta| objective.at(theta)) {
                if other.value > start.value {
                    start = other;
                }
            }
        }
        newton.maximise(start, runner)
    }

    /// `origin` and the null model, each moved straight onto the constraints.
    fn plain_starts(&self, origin: &Maximum, constraints: &Constraints) -> [Vec<f64>; 2] {
        [origin.theta.clone(), self.null_theta()].map(|mut theta| {
            constraints.project(&mut theta, <[f64]>::to_vec);
            theta
        })
    }
}

/// The maximum under the constraints of the quadratic about `origin`.
fn predicted_start(origin: &Maximum, constraints: &Constraints) -> Vec<f64> {
    let inverse = InverseHessian::plain(&origin.last.curvature().factor);
    let mut theta = origin.theta.clone();
    constraints.project(&mut theta, |normal| inverse.apply(normal));
    // A singular curvature cannot reach the constraints by itself.
    constraints.project(&mut theta, <[f64]>::to_vec);
    theta
}
