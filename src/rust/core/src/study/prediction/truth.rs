//! The events fraction and AUC of a population, and coefficients that give them stated values.

use std::borrow::Cow;

use super::population::{PredictorDistribution, RiskPopulation, normal_covariance, scores};
use super::quadrature::{Line, Quadrature, normal_cdf};
use crate::likelihood::logistic::logit;

/// The range of a true linear predictor's standard deviation: from an AUC of 1/2 to risks that are
/// all but 0 or 1.
const LEAST_LOG_SPREAD: f64 = -20.0;
const LARGEST_SPREAD: f64 = 500.0;

/// The error of quadrature. An AUC that falls short by more is out of reach.
const AUC_TOLERANCE: f64 = 1e-8;

/// In standard deviations. Merging scores this close moves expectations by only the square of it.
const RESOLUTION: f64 = 1e-4;

/// Lighter atoms are lost in rounding.
const LEAST_WEIGHT: f64 = 1e-20;

/// Beyond the nine digits by which a checkpoint knows a design.
const ROOT_TOLERANCE: f64 = 1e-11;

#[derive(Clone, Copy, Debug)]
pub struct Truth {
    pub events_fraction: f64,
    pub auc: f64,
}

/// The AUC asked for is more than these predictors allow.
#[derive(Clone, Copy, Debug)]
pub struct Unreachable {
    pub highest_auc: f64,
}

/// The AUC of a score, from the expected product of the outcome and the score's mid-rank in [0, 1].
pub(super) fn auc_from_ranks(ranked_events: f64, events_fraction: f64) -> f64 {
    (ranked_events - 0.5 * events_fraction * events_fraction)
        / (events_fraction * (1.0 - events_fraction))
}

/// A standardised true linear predictor, with the mid-rank of each value.
#[derive(Clone)]
struct Ranked {
    rule: Quadrature,
    ranks: Vec<f64>,
}

impl Ranked {
    fn events_fraction(&self, line: Line) -> f64 {
        self.rule.mean(&line.risks(&self.rule.values))
    }

    fn truth(&self, line: Line) -> Truth {
        let risks = line.risks(&self.rule.values);
        let ranked: Vec<f64> =
            risks.iter().zip(&self.ranks).map(|(risk, rank)| risk * rank).collect();
        let events_fraction = self.rule.mean(&risks);
        Truth { events_fraction, auc: auc_from_ranks(self.rule.mean(&ranked), events_fraction) }
    }

    fn line_with(&self, slope: f64, events_fraction: f64) -> Line {
        let [lowest, highest] = [self.rule.values[0], self.rule.values[self.ranks.len() - 1]];
        let centre = logit(events_fraction);
        let is_enough =
            |intercept| self.events_fraction(Line { intercept, slope }) >= events_fraction;
        Line {
            intercept: bisect(centre - slope * highest, centre - slope * lowest, is_enough),
            slope,
        }
    }
}

/// The distribution of the true linear predictor without its intercept.
struct Score {
    mean: f64,
    spread: f64,
    /// `None` for a normal score.
    atoms: Option<Ranked>,
}

#[derive(Clone, Copy)]
struct Atom {
    value: f64,
    weight: f64,
}

impl Score {
    fn of(population: &RiskPopulation) -> Self {
        let slopes = &population.slopes;
        match &population.predictors {
            PredictorDistribution::Normal { correlation } => Self {
                mean: 0.0,
                spread: normal_covariance(*correlation, slopes, slopes).sqrt(),
                atoms: None,
            },
            PredictorDistribution::Binary { prevalence } => {
                Self::from_atoms(binary_atoms(*prevalence, slopes))
            }
            PredictorDistribution::Observed(mix) => {
                let values = scores(&mix.columns, slopes, mix.weights.len());
                let atoms =
                    values.iter().zip(&mix.weights).map(|(&value, &weight)| Atom { value, weight });
                Self::from_atoms(merge(atoms.collect(), 0.0))
            }
        }
    }

    fn from_atoms(sorted: Vec<Atom>) -> Self {
        let mean: f64 = sorted.iter().map(|atom| atom.weight * atom.value).sum();
        let spread =
            sorted.iter().map(|atom| atom.weight * (atom.value - mean).powi(2)).sum::<f64>().sqrt();
        let values =
            sorted.iter().map(|atom| (atom.value - mean) / spread.max(f64::MIN_POSITIVE)).collect();
        let weights: Vec<f64> = sorted.iter().map(|atom| atom.weight).collect();
        let mid_rank = |below: &mut f64, weight: &f64| {
            *below += weight;
            Some(*below - 0.5 * weight)
        };
        let ranks = weights.iter().scan(0.0, mid_rank).collect();
        Self { mean, spread, atoms: Some(Ranked { rule: Quadrature { values, weights }, ranks }) }
    }

    /// Nodes fine enough for a line of this slope.
    fn ranked(&self, slope: f64) -> Cow<'_, Ranked> {
        let normal = || {
            let rule = Quadrature::even(slope.min(LARGEST_SPREAD));
            Cow::Owned(Ranked {
                ranks: rule.values.iter().copied().map(normal_cdf).collect(),
                rule,
            })
        };
        self.atoms.as_ref().map_or_else(normal, Cow::Borrowed)
    }
}

/// Convolves one predictor at a time. Merging close values bounds the work.
fn binary_atoms(prevalence: f64, slopes: &[f64]) -> Vec<Atom> {
    let resolution = RESOLUTION
        * (prevalence * (1.0 - prevalence) * crate::matrix::linalg::dot(slopes, slopes)).sqrt();
    slopes.iter().fold(vec![Atom { value: 0.0, weight: 1.0 }], |atoms, slope| {
        let absent = atoms
            .iter()
            .map(|atom| Atom { value: atom.value, weight: atom.weight * (1.0 - prevalence) });
        let present = atoms
            .iter()
            .map(|atom| Atom { value: atom.value + slope, weight: atom.weight * prevalence });
        merge(absent.chain(present).collect(), resolution)
    })
}

/// Sorts, and replaces values within `resolution` of each other by their mean.
fn merge(mut atoms: Vec<Atom>, resolution: f64) -> Vec<Atom> {
    atoms.retain(|atom| atom.weight > LEAST_WEIGHT);
    atoms.sort_by(|left, right| left.value.total_cmp(&right.value));
    atoms.dedup_by(|next, kept| {
        let gap = next.value - kept.value;
        if gap <= resolution {
            kept.weight += next.weight;
            kept.value += gap * next.weight / kept.weight;
        }
        gap <= resolution
    });
    atoms
}

/// The point at which `is_enough` turns true. Stored checkpoints know their designs by digits that
/// another root finder would change.
fn bisect(mut low: f64, mut high: f64, is_enough: impl Fn(f64) -> bool) -> f64 {
    while high - low > ROOT_TOLERANCE * (1.0 + high.abs()) {
        let middle = 0.5 * (low + high);
        *(if is_enough(middle) { &mut high } else { &mut low }) = middle;
    }
    0.5 * (low + high)
}

impl RiskPopulation {
    pub fn truth(&self) -> Truth {
        let score = Score::of(self);
        score
            .ranked(score.spread)
            .truth(Line { intercept: self.intercept + score.mean, slope: score.spread })
    }

    /// Multiplies the slopes by one factor, and replaces the intercept, to meet the target.
    pub fn solve_for(&mut self, target: Truth) -> Result<(), Unreachable> {
        let score = Score::of(self);
        let solved_at = |log_slope: f64| {
            let ranked = score.ranked(log_slope.exp());
            let line = ranked.line_with(log_slope.exp(), target.events_fraction);
            (line, ranked.truth(line).auc)
        };
        let (line, auc) = solved_at(bisect(LEAST_LOG_SPREAD, LARGEST_SPREAD.ln(), |at| {
            solved_at(at).1 >= target.auc
        }));
        if target.auc - auc > AUC_TOLERANCE {
            return Err(Unreachable { highest_auc: auc });
        }
        let factor = line.slope / score.spread;
        self.intercept = line.intercept - factor * score.mean;
        self.slopes.iter_mut().for_each(|slope| *slope *= factor);
        Ok(())
    }

    /// Replaces the intercept alone.
    pub fn shift_to(&mut self, events_fraction: f64) {
        let score = Score::of(self);
        self.intercept =
            score.ranked(score.spread).line_with(score.spread, events_fraction).intercept
                - score.mean;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coins(slopes: Vec<f64>) -> RiskPopulation {
        RiskPopulation {
            predictors: PredictorDistribution::Binary { prevalence: 0.5 },
            intercept: 0.0,
            slopes,
        }
    }

    #[test]
    fn one_binary_predictor_has_a_closed_form() {
        // Risks of 0.1 and 0.4 give a sensitivity of 0.8 and a specificity of 0.6.
        let mut population = coins(vec![1.0]);
        population.solve_for(Truth { events_fraction: 0.25, auc: 0.7 }).unwrap();
        assert!((population.intercept - logit(0.1)).abs() < 1e-8);
        assert!((population.slopes[0] - logit(0.4) + logit(0.1)).abs() < 1e-8);
    }

    #[test]
    fn ties_limit_the_auc_of_binary_predictors() {
        let refusal =
            coins(vec![1.0, 1.0]).solve_for(Truth { events_fraction: 0.5, auc: 0.9 }).unwrap_err();
        assert!((refusal.highest_auc - 0.875).abs() < 1e-8);
    }
}
