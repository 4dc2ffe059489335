//! The one damped Newton loop behind maximum likelihood, Firth's method, tests and refits.

mod constraints;
mod objective;
mod quasi_newton;

pub use constraints::Constraints;
pub use objective::{Iterate, Objective, Point};
pub use quasi_newton::{InverseHessian, Secants};

use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::matrix::linalg::{Cholesky, add_scaled, dot, largest_size};

/// A diverging fit gains a unit of log odds a step, and has lost all its weight long before.
const MAX_ITERATIONS: usize = 300;

/// A step shortened a billionfold moves nothing.
const MAX_HALVINGS: usize = 30;

/// The first limit on a step. Columns lie in [-1, 1], so this is in log odds.
const FIRST_RADIUS: f64 = 6.0;

/// The relative error left in a position, which gives eight digits.
const THETA_TOLERANCE: f64 = 5e-9;

/// The gain left in a value. The last step is added to it, which leaves far less.
const VALUE_TOLERANCE: f64 = 3e-7;

/// Relative to the position, a step above this has not converged however little it gains.
const LONG_STEP: f64 = 1e-3;

/// Relative to the value, rounding in a sum over rows can hide a gain of this size.
const STALLED_GAIN: f64 = 1e-9;

/// A gain this small from a step that is still long means the supremum lies at infinity.
const FLAT_GAIN: f64 = 1e-9;

/// Relative to the position. A longer last step is not taken unchecked.
const LAST_STEP: f64 = 0.01;

/// Gains are measured in units of log-likelihood, but relative to a value that weights have put
/// outside this range.
const LEAST_UNIT: f64 = 1e-3;
const LARGEST_VALUE: f64 = 1e6;

/// Steps this short that have stopped shrinking, and gain this little, are rounding.
const ROUNDING_STEP: f64 = 1e-6;
const ROUNDING_GAIN: f64 = 1e-15;

/// The first damping, as a share of one that would bring a step within the radius on its own.
const FIRST_DAMPING: f64 = 1e-4;

/// What rounding in a sum over rows can take off a value, as a share of it and of a typical one.
const ROUNDING_SHARE: f64 = 1e-13;
const TYPICAL_VALUE: f64 = 100.0;

/// What has to be accurate. The value converges twice as fast as the position.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Position,
    Value,
    /// The position, where it is known to be finite however flat the way there.
    FinitePosition,
    /// Nothing: stop once a step gains less than one unit per coefficient.
    Vicinity,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Converged,
    /// The value has converged but `theta` keeps growing, as it does under separation.
    Diverging,
    Failed,
}

#[derive(Clone)]
pub struct Maximum {
    pub theta: Vec<f64>,
    pub value: f64,
    pub status: Status,
    pub iterations: usize,
    /// The last point evaluated, one negligible step before `theta`.
    pub last: Iterate,
}

impl Maximum {
    /// A point from which restricted fits can start, as they do from a maximum.
    pub fn at(objective: Objective, theta: Vec<f64>) -> Self {
        let last = objective.differentiate(objective.at(theta.clone()), None);
        Self { theta, value: last.point.value, status: Status::Converged, iterations: 0, last }
    }
}

/// A maximisation under constraints.
#[derive(Clone, Copy)]
pub struct Newton<'a> {
    pub objective: Objective<'a>,
    pub constraints: &'a Constraints,
    pub goal: Goal,
}

impl Newton<'_> {
    /// The local maximum above `start`, which must meet the constraints.
    pub fn maximise(&self, start: Point, runner: &Runner) -> Result<Maximum> {
        self.maximise_unless(start, |_| false, runner)
    }

    /// Gives up, as failed, at a point that `is_pointless`.
    pub(super) fn maximise_unless(
        &self,
        start: Point,
        is_pointless: impl Fn(&Point) -> bool,
        runner: &Runner,
    ) -> Result<Maximum> {
        let mut iterate = self.objective.differentiate(start, None);
        let mut secants = Secants::default();
        let (mut radius, mut previous_size) = (FIRST_RADIUS, 0.0);
        for iterations in 1.. {
            runner.check()?;
            let (step, limited) = self.step(&iterate, &secants, radius);
            let gain = 0.5 * dot(&step, &iterate.gradient);
            let relative = step
                .iter()
                .zip(&iterate.point.theta)
                .map(|(step, theta)| step / (1.0 + theta.abs()));
            let size = relative.fold(0.0, |largest, size| size.abs().max(largest));
            let given_up = is_pointless(&iterate.point).then_some(Status::Failed);
            let verdict = given_up.or_else(|| self.verdict(&iterate, gain, size, previous_size));
            let improved = match verdict {
                None if iterations < MAX_ITERATIONS => self.search_line(&iterate.point, &step),
                _ => None,
            };
            let Some((point, whole)) = improved else {
                let status = verdict.unwrap_or_else(|| self.verdict_on_stall(&iterate, gain, size));
                let (mut theta, mut value) = (iterate.point.theta.clone(), iterate.point.value);
                if verdict == Some(Status::Converged)
                    && (size < LAST_STEP || self.goal == Goal::Vicinity)
                {
                    add_scaled(&mut theta, 1.0, &step);
                    value += gain;
                }
                return Ok(Maximum { theta, value, status, iterations, last: iterate });
            };
            radius *= if limited && whole { 3.0 } else { 1.0 };
            previous_size = if whole && !limited { size } else { 0.0 };
            let next = self.objective.differentiate(point, Some(&iterate));
            secants.record(&iterate, &next);
            iterate = next;
        }
        unreachable!("the loop returns at the iteration limit")
    }

    /// The iteration has run out, or no step raises the value. That is convergence only if what
    /// is left of the goal is rounding: a long step that gains nothing has not found a position.
    fn verdict_on_stall(&self, iterate: &Iterate, gain: f64, size: f64) -> Status {
        let value = iterate.point.value;
        if !value.is_finite() || gain.abs() >= STALLED_GAIN * (1.0 + value.abs()) {
            Status::Failed
        } else if size <= LONG_STEP || self.goal == Goal::Value && !self.may_diverge() {
            Status::Converged
        } else if self.may_diverge() {
            Status::Diverging
        } else {
            Status::Failed
        }
    }

    fn may_diverge(&self) -> bool {
        !self.objective.prior.keeps_maximum_finite() && self.goal != Goal::FinitePosition
    }

    fn verdict(
        &self,
        iterate: &Iterate,
        gain: f64,
        size: f64,
        previous_size: f64,
    ) -> Option<Status> {
        let value = iterate.point.value;
        if !value.is_finite() || !gain.is_finite() {
            return Some(Status::Failed);
        }
        if self.goal == Goal::Vicinity {
            return (gain < iterate.gradient.len() as f64).then_some(Status::Converged);
        }
        let unit = value.abs().clamp(LEAST_UNIT, 1.0).max(value.abs() / LARGEST_VALUE);
        let runs_away = size > LONG_STEP || !iterate.point.information.factor.has_full_rank();
        if runs_away && self.may_diverge() {
            return (gain < FLAT_GAIN * unit).then_some(Status::Diverging);
        }
        let converged = if self.goal == Goal::Value {
            gain < VALUE_TOLERANCE * unit
        } else {
            let rate = (2.0 * size / previous_size).min(1.0);
            let at_rounding = rate == 1.0 && size < ROUNDING_STEP && gain < ROUNDING_GAIN * unit;
            size * rate < THETA_TOLERANCE || at_rounding
        };
        converged.then_some(Status::Converged)
    }

    /// The Newton step, or if that is longer than `radius` a damped one, and which it was.
    fn step(&self, iterate: &Iterate, secants: &Secants, radius: f64) -> (Vec<f64>, bool) {
        let along = |inverse: InverseHessian| {
            let mut step = inverse.apply(&iterate.gradient);
            self.constraints.confine(&mut step, |normal| inverse.apply(normal));
            // Where the curvature is nearly singular, rounding leaves the constraints.
            self.constraints.confine(&mut step, <[f64]>::to_vec);
            step
        };
        let step = along(InverseHessian::new(iterate, secants));
        if largest_size(&step) <= radius && iterate.curvature().factor.has_full_rank() {
            return (step, false);
        }
        let mut gradient = iterate.gradient.clone();
        self.constraints.confine(&mut gradient, <[f64]>::to_vec);
        // The least damping that is enough, so that well-determined directions keep their step.
        let mut damping = FIRST_DAMPING * largest_size(&gradient) / radius;
        loop {
            let mut damped = iterate.curvature().matrix.clone();
            (0..damped.nrows()).for_each(|j| damped[(j, j)] += damping);
            let step = along(InverseHessian::plain(&Cholesky::new(&damped)));
            let excess = largest_size(&step) / radius;
            if excess <= 1.0 || !excess.is_finite() || damping == 0.0 {
                return (step, true);
            }
            damping *= 10.0;
        }
    }

    /// The first point along the step, halved as needed, that is no worse; and if it is the whole step.
    fn search_line(&self, from: &Point, step: &[f64]) -> Option<(Point, bool)> {
        let rounding = ROUNDING_SHARE * (TYPICAL_VALUE + from.value.abs());
        (0..MAX_HALVINGS).find_map(|halvings| {
            let mut theta = from.theta.clone();
            add_scaled(&mut theta, 0.5_f64.powi(halvings as i32), step);
            let point = self.objective.at(theta);
            let floor = from.value - if halvings == 0 { rounding } else { 0.0 };
            (point.value > floor).then_some((point, halvings == 0))
        })
    }
}
