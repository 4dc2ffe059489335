//! Profile-likelihood confidence limits.

use crate::base::error::{Error, Result};
use crate::base::root::{self, Bracket};
use crate::base::runner::Runner;
use crate::matrix::linalg::{add_scaled, dot, largest_size};
use crate::solve::fit::LikelihoodFit;
use crate::solve::newton::{Constraints, Goal, InverseHessian, Maximum, Secants, Status};

/// The joint solution takes three or four steps where it works at all; then a bracket takes over.
const MAX_JOINT_STEPS: usize = 20;

/// How far the objective at a limit may be from its target.
const VALUE_TOLERANCE: f64 = 1e-7;

/// Points at which a gap between two maxima is looked for. A narrower one changes no conclusion.
const PROBES: u32 = 16;

/// Of a bracket's stride: a step that is beyond its rounding, and yet on the same branch.
const JUST_BEYOND: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Lower, Self::Upper];

    pub fn sign(self) -> f64 {
        if self == Self::Upper { 1.0 } else { -1.0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub value: f64,
    /// The confidence set has a gap on this side, and the limit is that of its hull.
    pub beyond_gap: bool,
}

/// The search for the largest `normal . theta` at which the objective can reach `target`.
struct Search<'a> {
    fit: &'a LikelihoodFit<'a>,
    normal: Vec<f64>,
    target: f64,
    runner: &'a Runner<'a>,
}

impl LikelihoodFit<'_> {
    /// A first step along a coefficient's profile.
    pub(super) fn step_size(&self, column: usize) -> f64 {
        step_size(&self.model.normal(column), self.best())
    }

    fn outward_normal(&self, column: usize, side: Side) -> Vec<f64> {
        self.model.normal(column).iter().map(|value| side.sign() * value).collect()
    }

    /// Whether the likelihood stays at its supremum however far a coefficient goes to that side.
    pub(super) fn is_unbounded(&self, column: usize, side: Side, runner: &Runner) -> Result<bool> {
        let Some(separation) = &self.separation else { return Ok(false) };
        Ok(side.sign() * separation.direction[column] > f64::MIN_POSITIVE
            || separation.is_unbounded(&self.outward_normal(column, side), runner)?)
    }

    /// Where the profile deviance of an estimable column's coefficient reaches `chi_squared`.
    pub fn limit(
        &self,
        column: usize,
        side: Side,
        chi_squared: f64,
        runner: &Runner,
    ) -> Result<Limit> {
        let sign = side.sign();
        let normal = self.outward_normal(column, side);
        if self.is_unbounded(column, side, runner)? {
            return Ok(Limit { value: sign * f64::INFINITY, beyond_gap: false });
        }
        let search =
            Search { fit: self, normal, target: self.best().value - 0.5 * chi_squared, runner };
        let mut edge = search.edge(self.best())?;
        let mut beyond_gap = false;
        for other in self.maxima[1..].iter().filter(|other| other.value > search.target) {
            if search.position(other) > search.position(&edge) {
                edge = search.edge(other)?;
                beyond_gap = true;
            }
        }
        if !beyond_gap && self.maxima[1..].iter().any(|other| other.value > search.target) {
            beyond_gap = search.has_gap()?;
        }
        Ok(Limit { value: sign * search.position(&edge), beyond_gap })
    }
}

impl Search<'_> {
    fn position(&self, maximum: &Maximum) -> f64 {
        dot(&self.normal, &maximum.theta)
    }

    /// The limit reached from `origin`, moving on wherever the profile has a higher branch.
    fn edge(&self, origin: &Maximum) -> Result<Maximum> {
        let mut edge = match self.solve_jointly(origin)? {
            Some(edge) => edge,
            None => self.bracket(origin)?,
        };
        for _ in 0..root::MAX_STEPS {
            let constraints = &self.at(self.position(&edge));
            edge = self.fit.highest_branch(edge, constraints, Goal::Value, self.runner)?;
            if edge.value < self.target + 100.0 * VALUE_TOLERANCE {
                return Ok(edge);
            }
            edge = self.bracket(&edge)?;
        }
        Err(Error::NotConverged)
    }

    fn at(&self, position: f64) -> Constraints {
        Constraints::one(&self.normal, position).and(&self.fit.model.held_constraints())
    }

    /// Venzon and Moolgavkar's method: each step maximises a quadratic model over the other
    /// coefficients and meets the target in it. `None` if that does not settle quickly.
    fn solve_jointly(&self, origin: &Maximum) -> Result<Option<Maximum>> {
        let objective = self.fit.model.objective();
        let (mut latest, mut secants) = (None, Secants::default());
        let held = self.fit.model.held_constraints();
        let mut previous_error = f64::INFINITY;
        for iterations in 1..=MAX_JOINT_STEPS {
            self.runner.check()?;
            let iterate = latest.as_ref().unwrap_or(&origin.last);
            let inverse = InverseHessian::new(iterate, &secants);
            let [mut step, outward] = [&iterate.gradient, &self.normal].map(|gradient| {
                let mut step = inverse.apply(gradient);
                held.confine(&mut step, |normal| inverse.apply(normal));
                step
            });
            let (variance, drift) = (dot(&self.normal, &outward), dot(&self.normal, &step));
            let (rise, excess) = (dot(&iterate.gradient, &step), iterate.point.value - self.target);
            add_scaled(&mut step, ((rise + 2.0 * excess).max(0.0) / variance).sqrt(), &outward);
            // What the other coefficients can still gain, and the square of the miss, give the
            // error that this step leaves if the curvature is off by a fifth.
            let error = 0.2 * (rise - drift * drift / variance).abs() + 0.05 * excess * excess;
            let mut theta = iterate.point.theta.clone();
            add_scaled(&mut theta, 1.0, &step);
            let is_outside = dot(&self.normal, &theta) > self.position(origin);
            if !(is_outside && error.is_finite() && iterate.curvature().factor.has_full_rank()) {
                break;
            }
            if error < 10.0 * VALUE_TOLERANCE && drift < 0.0 {
                let edge = |last| Maximum {
                    theta,
                    value: self.target,
                    status: Status::Converged,
                    iterations,
                    last,
                };
                return Ok(latest.map(edge));
            }
            if iterations > 3 && error > 2.0 * previous_error || largest_size(&step) > 100.0 {
                break;
            }
            previous_error = error;
            let next = objective.differentiate(objective.at(theta), Some(iterate));
            secants.record(iterate, &next);
            latest = Some(next);
        }
        Ok(None)
    }

    fn profile_at(&self, position: f64, origin: &Maximum) -> Result<Maximum> {
        self.fit.model.restricted_from(origin, &self.at(position), Goal::Value, self.runner)
    }

    /// Walks outward from `origin` until the profile is below the target, then closes in by false
    /// position on the root of the deviance, which is nearly linear.
    fn bracket(&self, origin: &Maximum) -> Result<Maximum> {
        let root = |value: f64| (self.fit.best().value - value).max(0.0).sqrt();
        let miss = |maximum: &Maximum| root(maximum.value) - root(self.target);
        let stride = step_size(&self.normal, origin);
        let start =
            |inside: &Maximum, stride| Bracket::new(self.position(inside), miss(inside), stride);
        let (mut inside, mut bracket) = (origin.clone(), start(origin, stride));
        for _ in 0..root::MAX_STEPS {
            let position = bracket.next_position();
            let found = self.profile_at(position, &inside)?;
            if (found.value - self.target).abs() < VALUE_TOLERANCE {
                return Ok(found);
            }
            bracket.record(position, miss(&found));
            if found.value > self.target {
                inside = found;
            }
            if let Some(outer) = bracket.closed(bracket.stride) {
                // The outer end was found on a lower branch, unless it is outside from here too.
                if self.profile_at(outer + JUST_BEYOND * bracket.stride, &inside)?.value
                    < self.target
                {
                    return Ok(Maximum { value: self.target, ..inside });
                }
                bracket = start(&inside, 0.1 * bracket.stride);
            }
        }
        Err(Error::NotConverged)
    }

    /// Whether the profile dips below the target between the highest maximum and one further out.
    fn has_gap(&self) -> Result<bool> {
        let from = self.position(self.fit.best());
        for other in self.fit.maxima[1..].iter().filter(|other| other.value > self.target) {
            let span = self.position(other) - from;
            for probe in (1..PROBES).filter(|_| span > 0.0) {
                let constraints = Constraints::one(
                    &self.normal,
                    from + span * f64::from(probe) / f64::from(PROBES),
                );
                if self.fit.restricted(&constraints, Goal::Value, self.runner)?.value < self.target
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// A standard error of `normal . theta`, but at most one unit of log odds.
fn step_size(normal: &[f64], origin: &Maximum) -> f64 {
    let variance =
        dot(normal, &InverseHessian::plain(&origin.last.curvature().factor).apply(normal));
    let unit = dot(normal, normal).sqrt();
    if variance > 0.0 { variance.sqrt().min(unit) } else { unit }
}
