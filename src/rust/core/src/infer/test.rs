//! Likelihood-ratio tests. With a penalty, the restricted fit keeps that of the whole model.

use crate::error::{Error, Result};
use crate::fit::likelihood::LikelihoodFit;
use crate::linalg::{add_scaled, difference, dot};
use crate::newton::{Climb, Constraints, Goal, Maximum, Metric, Status};
use crate::runner::Runner;

#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub statistic: f64,
    pub df: usize,
}

impl Test {
    pub fn p_value(&self) -> f64 {
        match self.df {
            _ if self.statistic <= 0.0 => 1.0,
            0 => 1.0,
            1 => libm::erfc((0.5 * self.statistic).sqrt()),
            df => statrs::function::gamma::checked_gamma_ur(0.5 * df as f64, 0.5 * self.statistic)
                .unwrap_or(0.0),
        }
    }
}

impl LikelihoodFit<'_> {
    pub fn test(&self, constraints: &Constraints, runner: &Runner) -> Result<Test> {
        Ok(self.test_against(constraints, &self.restricted(constraints, Goal::Value, runner)?))
    }

    pub fn test_against(&self, constraints: &Constraints, restricted: &Maximum) -> Test {
        let statistic = (2.0 * (self.best().value - restricted.value)).max(0.0);
        Test { statistic, df: constraints.normals.len() }
    }

    /// The highest maximum under the constraints.
    pub fn restricted(
        &self,
        constraints: &Constraints,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Maximum> {
        let mut best = self.restricted_from(self.best(), constraints, goal, runner)?;
        for origin in &self.maxima[1..] {
            let other = self.restricted_from(origin, constraints, goal, runner)?;
            if other.value > best.value {
                best = other;
            }
        }
        let climb = Climb { objective: self.regression.objective(self.tau), constraints, goal };
        Ok(climb.all_maxima(best, self.restarts(), runner)?.swap_remove(0))
    }

    /// The maximum under the constraints that is reached from `origin`.
    pub(super) fn restricted_from(
        &self,
        origin: &Maximum,
        constraints: &Constraints,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Maximum> {
        let objective = self.regression.objective(self.tau);
        let climb = Climb { objective, constraints, goal };
        let metric = Metric::plain(&origin.slope.curvature().factor);
        let mut theta = origin.theta.clone();
        constraints.project(&mut theta, |normal| metric.apply(normal));
        // A singular metric cannot reach the constraints by itself.
        constraints.project(&mut theta, <[f64]>::to_vec);
        let step = difference(&theta, &origin.theta);
        let expected_drop =
            0.5 * dot(&step, &crate::linalg::product(&origin.slope.curvature().matrix, &step));
        let mut start = objective.at(theta);
        let neutral = || {
            let mut theta = self.regression.null_theta();
            constraints.project(&mut theta, <[f64]>::to_vec);
            objective.at(theta)
        };
        let mut trusted = start.value > origin.value - 2.0 * expected_drop - 5.0;
        if !trusted {
            // The quadratic prediction failed; a plain move or a fresh start may be nearer.
            let mut theta = start.theta.clone();
            add_scaled(&mut theta, -1.0, &step);
            constraints.project(&mut theta, <[f64]>::to_vec);
            let fresh = neutral();
            trusted = fresh.value < start.value;
            start = [start, objective.at(theta), fresh]
                .into_iter()
                .max_by(|a, b| a.value.total_cmp(&b.value))
                .expect("three starts");
        }
        let mut maximum = climb.from(start, runner)?;
        if maximum.status == Status::Failed && trusted {
            maximum = climb.from(neutral(), runner)?;
        }
        if maximum.status == Status::Failed { Err(Error::NotConverged) } else { Ok(maximum) }
    }
}
