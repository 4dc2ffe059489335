//! The exact conditional likelihood of matched sets: the chance that these members are the cases,
//! given how many cases each set has.

mod curvature;
mod one_case;
mod rows;
mod several_cases;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use faer::Mat;

pub use curvature::Curvature;

use super::{
    Comparisons, Evaluation, Leverage, Likelihood, Loss, RowDerivatives, RowLikelihood, SATURATED,
};
use crate::base::error::{Result, ensure_memory};
use crate::data::{Counts, Groups, Outcomes, Sets};
use crate::matrix::design::{Derivatives, Design};
use crate::matrix::linalg::{Cholesky, sum};

/// In a set that the fit has separated, this many cases and controls nearest to the gap are all
/// compared. Leaving out other pairs can only make a confidence limit infinite.
const NEAREST_ROWS: usize = 300;

#[derive(Clone, Debug)]
pub struct Set {
    pub rows: Range<usize>,
    pub cases: f64,
    /// How often the sample has it.
    pub weight: f64,
}

#[derive(Clone)]
pub struct Conditional<'a> {
    /// Those that the sample has.
    pub sets: Vec<Set>,
    /// Per design row, in one copy of its set.
    pub members: &'a Counts,
    all: &'a Sets,
    counts: &'a Counts,
    offset: &'a [f64],
}

impl<'a> Conditional<'a> {
    /// `counts` are those of `sets`, each multiplied by its weight.
    pub fn new(sets: &'a Sets, counts: &'a Counts, offset: &'a [f64]) -> Self {
        let members = &sets.members;
        let set = |rows: &Range<usize>| Set {
            rows: rows.clone(),
            cases: members.events[rows.clone()].iter().sum(),
            weight: counts.trials[rows.start] / members.trials[rows.start],
        };
        let present = sets.rows.iter().map(set).filter(|set| set.weight > 0.0).collect();
        Self { sets: present, members, all: sets, counts, offset }
    }

    /// Replaces the linear predictors in `values`, offset included, by residuals. Returns minus the
    /// log-likelihood, and its second derivatives by the linear predictors.
    pub fn derivatives(&self, values: &mut [f64]) -> (f64, Curvature) {
        let (mut loss, mut curvature, mut done) = (0.0, Curvature::new(values.len()), 0);
        for set in &self.sets {
            values[done..set.rows.start].fill(0.0);
            let members = self.members.outcomes_of(set.rows.clone());
            loss += add_set(set, members, &mut values[set.rows.clone()], &mut curvature);
            done = set.rows.end;
        }
        values[done..].fill(0.0);
        (loss, curvature)
    }

    fn linear_predictor(&self, design: &Design, columns: &[usize], theta: &[f64]) -> Vec<f64> {
        let mut eta = self.offset.to_vec();
        design.add_product(columns, theta, &mut eta);
        eta
    }

    /// The pairs of a case and a control that decide whether a set's cases can all outrank its
    /// controls. Where its lowest case and highest control overlap, the others need only outrank those.
    fn deciding_pairs(&self, set: &Set, eta: &[f64]) -> Vec<[usize; 2]> {
        let Counts { events, trials } = self.members;
        let by_eta = |is_member: &dyn Fn(usize) -> bool| {
            let mut rows = Vec::from_iter(set.rows.clone().filter(|&row| is_member(row)));
            rows.sort_unstable_by(|&a, &b| eta[a].total_cmp(&eta[b]));
            rows
        };
        let (cases, mut controls) =
            (by_eta(&|row| events[row] > 0.0), by_eta(&|row| events[row] < trials[row]));
        controls.reverse();
        let nearest = if eta[cases[0]] - eta[controls[0]] > SATURATED { NEAREST_ROWS } else { 1 };
        let mut pairs = Vec::new();
        for (rank, &case) in cases.iter().enumerate() {
            let count = if rank == 0 {
                controls.len()
            } else if rank < nearest {
                nearest
            } else {
                1
            };
            pairs.extend(controls.iter().take(count).map(|&control| [case, control]));
        }
        pairs
    }
}

/// Turns a set's linear predictors into residuals, adds its curvature and returns its loss.
fn add_set(set: &Set, members: Outcomes, values: &mut [f64], curvature: &mut Curvature) -> f64 {
    if set.cases == 1.0 {
        one_case::add(set, members, values, curvature)
    } else {
        several_cases::add(set, members, values, curvature)
    }
}

/// For rows in any order, the cases that each is expected to hold, given those of its set.
pub fn expected_cases(groups: &Groups, outcomes: Outcomes, eta: &[f64]) -> Vec<f64> {
    let mut expected = outcomes.events.to_vec();
    for group in 0..groups.count() {
        let rows = Vec::from_iter(groups.members(group).filter(|&row| outcomes.trials[row] > 0.0));
        let [events, trials, mut values] = [outcomes.events, outcomes.trials, eta]
            .map(|all| Vec::from_iter(rows.iter().map(|&row| all[row])));
        let set = Set { rows: 0..rows.len(), cases: sum(&events), weight: 1.0 };
        if set.cases > 0.0 && set.cases < sum(&trials) {
            let members = Outcomes { events: &events, trials: &trials };
            add_set(&set, members, &mut values, &mut Curvature::new(rows.len()));
            rows.iter().zip(values).for_each(|(&row, residual)| expected[row] -= residual);
        }
    }
    expected
}

impl Likelihood for Conditional<'_> {
    fn counts(&self) -> &Counts {
        self.counts
    }

    fn offset(&self) -> &[f64] {
        self.offset
    }

    fn start(&self, width: usize, _: bool) -> Vec<f64> {
        vec![0.0; width]
    }

    fn pass(
        &self,
        design: &Design,
        columns: &[usize],
        theta: &[f64],
        wanted: Loss,
        out: Derivatives,
    ) -> f64 {
        out.residuals.copy_from_slice(self.offset);
        design.add_product(columns, theta, out.residuals);
        if let Some(gram) = out.gram {
            *gram = self.information_at(design, columns, out.residuals.to_vec());
        }
        let loss = RowLikelihood::derivatives(self, out.residuals, out.weights, wanted);
        out.score.copy_from_slice(&design.cross(columns, out.residuals));
        loss
    }

    fn evaluate(&self, design: &Design, theta: &[f64]) -> Evaluation {
        let columns = design.all_columns();
        let mut residuals = self.linear_predictor(design, &columns, theta);
        let (loss, curvature) = self.derivatives(&mut residuals);
        Evaluation {
            value: -loss,
            score: design.cross(&columns, &residuals),
            information: curvature.information(design, &columns),
            rows: RowDerivatives {
                residuals,
                weights: curvature.variances.clone(),
                within_sets: Some(Arc::new(curvature)),
            },
        }
    }

    fn leverage(
        &self,
        design: &Design,
        _: &[f64],
        rows: &RowDerivatives,
        information: &Cholesky,
    ) -> Leverage {
        own_curvature(rows).leverage(design, information, &self.members.trials)
    }

    fn pseudo_information(
        &self,
        design: &Design,
        rows: &RowDerivatives,
        of: &Leverage,
    ) -> Mat<f64> {
        let scaled = own_curvature(rows).scaled(|rows| 2.0 * of.per_trial[rows.start]);
        scaled.information(design, &design.all_columns())
    }

    fn comparisons<'b>(&self, design: &'b Design, eta: Vec<f64>) -> Result<Comparisons<'b>> {
        let mut pairs = Vec::new();
        for set in &self.sets {
            ensure_memory(4 * (pairs.len() + NEAREST_ROWS * set.rows.len().min(NEAREST_ROWS)))?;
            pairs.extend(self.deciding_pairs(set, &eta));
        }
        ensure_memory(pairs.len() * design.product_cost(&design.all_columns()) / design.rows())?;
        let subtract = |values: &[f64], out: &mut [f64]| {
            let rows = out.iter_mut().zip(&pairs);
            rows.for_each(|(out, &[case, control])| *out = values[case] - values[control]);
        };
        let differences =
            design.like(pairs.len(), design.width(), |j, out| subtract(&design.column(j), out));
        let mut margins = vec![0.0; differences.rows()];
        subtract(&eta, &mut margins);
        let sides = (0..margins.len()).map(|row| (row < pairs.len()).then_some(1.0)).collect();
        Ok(Comparisons { design: Cow::Owned(differences), log_odds: margins, sides })
    }
}

fn own_curvature(rows: &RowDerivatives) -> &Curvature {
    rows.within_sets.as_deref().expect("the rows come from this likelihood")
}
