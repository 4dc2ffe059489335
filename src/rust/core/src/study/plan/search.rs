//! A stochastic search for the least sample size that meets some targets.
//!
//! Sizes lie on a lattice, even in `ln n`, whose replicates all targets share. Few replicates bracket
//! each target. The target that may bind then gets more around its root, which is read from a weighted
//! line through the nearby lattice points, until that root is as precise as asked.

use std::collections::BTreeMap;

use super::criterion::Target;
use super::estimate::DataSetResult;
use super::lattice::{CERTAIN, Crossing, CurvePoint, Lattice, RoughCrossing, SPACING};
use super::riley::PlannedStudy;
use super::trials::{FittedModel, Source};
use crate::base::error::Result;
use crate::resample::summary::Z_95;
use crate::study::prediction::FEWEST_FOR_TEN_FOLDS;

/// A curve that still looks flat after this many replicates is taken to be so. Its root is then
/// uncertain by at least this many steps.
const ENOUGH_TO_SEE_A_FALL: f64 = 2500.0;
const LEAST_MCSE_IF_FLAT: f64 = 0.3;

/// A flat curve is given up if it would need this many times the replicates that are affordable.
const BEYOND_BUDGET: f64 = 1.5;

/// A root this many steps below the largest does not bind, however uncertain it is.
const OUT_OF_CONTENTION: f64 = 4.0;

/// The replicates for a root's first line, and the fewest of a later round.
const FIRST_ROUND: usize = 300;
const SMALLEST_ROUND: usize = 200;

/// A round adds this share of what seems to be lacking, which is itself noisy, and so between
/// these multiples of what there is.
const CAUTION: f64 = 0.8;
const LEAST_GROWTH: f64 = 0.05;
const MOST_GROWTH: f64 = 1.5;

/// By default refining simulates this many individuals, in between so many data sets.
const AFFORDABLE_ROWS: f64 = 2e8;
const LEAST_BUDGET: f64 = 500.0;
const MOST_BUDGET: f64 = 50_000.0;

#[derive(Clone, Copy)]
pub struct SearchLimits {
    /// The half-width wanted for the 95% interval of `ln n`.
    pub precision: f64,
    pub largest_size: f64,
    /// What refining may spend; by default what is affordable.
    pub replicates: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    /// `log_mcse` is the Monte Carlo error of `ln n`, infinite if the learning curve looks flat.
    Size { size: f64, log_mcse: f64 },
    /// The smallest size searched meets the target.
    AtMost(f64),
}

pub struct Plan {
    /// Per target.
    pub requirements: Vec<Requirement>,
    pub curve: Vec<CurvePoint>,
}

pub enum Answer {
    Found(Plan),
    /// This target needs more than the largest size: very roughly `projected`.
    Unreachable {
        target: usize,
        projected: f64,
    },
}

fn largest(roots: &[Crossing]) -> f64 {
    roots.iter().map(|root| root.position).fold(0.0, f64::max)
}

/// The most uncertain root among those that are not precise enough and may be the largest.
fn most_in_doubt(roots: &[Crossing], set_aside: &[usize], wanted_mcse: f64) -> Option<usize> {
    let largest = largest(roots);
    let may_bind =
        |root: &Crossing| root.position + (CERTAIN * root.mcse).min(OUT_OF_CONTENTION) >= largest;
    let doubtful = roots
        .iter()
        .enumerate()
        .filter(|(index, root)| !root.at_floor && !set_aside.contains(index))
        .filter(|(_, root)| root.mcse > wanted_mcse && may_bind(root));
    doubtful.max_by(|left, right| left.1.mcse.total_cmp(&right.1.mcse)).map(|(index, _)| index)
}

pub(super) fn search(
    study: PlannedStudy,
    targets: &[Target],
    limits: SearchLimits,
    source: Source<impl FnMut(FittedModel, usize, &[usize]) -> Result<Vec<DataSetResult>>>,
) -> Result<Answer> {
    let floor = (FEWEST_FOR_TEN_FOLDS / study.rarer_fraction()).max(study.parameters + 2.0).round();
    let mut lattice = Lattice { floor, points: BTreeMap::new(), source };
    let mut roots = Vec::new();
    for (index, &target) in targets.iter().enumerate() {
        match lattice.bracket(target, study, limits.largest_size)? {
            RoughCrossing::Around(root) => roots.push(root),
            RoughCrossing::Beyond { projected } => {
                return Ok(Answer::Unreachable { target: index, projected });
            }
        }
    }
    for (root, &target) in roots.iter_mut().zip(targets).filter(|(root, _)| !root.at_floor) {
        lattice.add_around(target, *root, FIRST_ROUND)?;
        *root = lattice.refit(target, *root);
    }

    let affordable = (AFFORDABLE_ROWS / lattice.size_at(largest(&roots))).floor();
    let affordable = affordable.clamp(LEAST_BUDGET, MOST_BUDGET);
    let mut left = limits.replicates.unwrap_or(affordable as usize);
    let wanted_mcse = limits.precision / Z_95 / SPACING;
    let mut set_aside = Vec::new();
    while let Some(index) = most_in_doubt(&roots, &set_aside, wanted_mcse).filter(|_| left > 0) {
        let held = lattice.near(roots[index]).map(|(_, replicates)| replicates.len()).sum::<usize>()
            as f64;
        let needed = held * (LEAST_MCSE_IF_FLAT / wanted_mcse).powi(2);
        let is_hopeless = held >= ENOUGH_TO_SEE_A_FALL && needed > BEYOND_BUDGET * affordable;
        if roots[index].looks_flat && is_hopeless && limits.replicates.is_none() {
            roots[index].position =
                lattice.lowest_meeting(targets[index]).unwrap_or(roots[index].position);
            set_aside.push(index);
            continue;
        }
        let shortfall = (roots[index].mcse / wanted_mcse).powi(2) - 1.0;
        let growth = (CAUTION * shortfall).clamp(LEAST_GROWTH, MOST_GROWTH);
        let replicates = ((held * growth) as usize).max(SMALLEST_ROUND).min(left);
        lattice.add_around(targets[index], roots[index], replicates)?;
        roots[index] = lattice.refit(targets[index], roots[index]);
        left -= replicates;
    }

    if let Some(target) =
        roots.iter().position(|root| lattice.size_at(root.position) > limits.largest_size)
    {
        return Ok(Answer::Unreachable {
            target,
            projected: lattice.size_at(roots[target].position),
        });
    }
    // The learning curves should reach well to either side of the answer.
    let binding = roots.iter().position(|root| root.position == largest(&roots)).unwrap_or(0);
    let answer = roots[binding].position.round() as usize;
    for point in [answer.saturating_sub(6), answer.saturating_sub(4), answer + 4] {
        lattice.sketch(targets[binding], point)?;
    }
    let requirement = |root: &Crossing| match root.at_floor {
        true => Requirement::AtMost(floor),
        false => Requirement::Size {
            size: lattice.size_at(root.position),
            log_mcse: SPACING * root.mcse,
        },
    };
    Ok(Answer::Found(Plan {
        requirements: roots.iter().map(requirement).collect(),
        curve: lattice.curve(targets),
    }))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::study::plan::Criterion;
    use crate::study::prediction::{Performance, Strategy};

    const STUDY: PlannedStudy =
        PlannedStudy { parameters: 10.0, events_fraction: 0.2, r_squared: 0.2 };
    const LIMITS: SearchLimits =
        SearchLimits { precision: 0.03, largest_size: 1e6, replicates: None };

    /// The slope is normal, with mean `n / (n + 60)` and standard deviation `2 / sqrt(n)`. The
    /// stand-in's is biased, and misses a part of the noise.
    fn answer(
        criterion: Criterion,
        assurance: Option<f64>,
        has_stand_in: bool,
        seed: u64,
    ) -> Answer {
        let simulate = |model: FittedModel, size: usize, replicates: &[usize]| {
            let one = |&index: &usize| {
                let mut rng = crate::base::random::stream(seed, &[size as u64, index as u64]);
                let [luck, seen, unseen]: [f64; 3] =
                    std::array::from_fn(|_| rng.sample(rand_distr::StandardNormal));
                let unseen = if matches!(model, FittedModel::StandIn) { 1.0 } else { unseen };
                let (noise, size) = (0.48 * seen + 0.36 * unseen - 0.8 * luck, size as f64);
                let performance = Some(Performance {
                    mspe: 0.0,
                    mape: (1.0 + 0.25 * noise) / size.sqrt(),
                    brier: 0.0,
                    delta_auc: 0.0,
                    calibration_slope: Some(size / (size + 60.0) + 2.0 * noise / size.sqrt()),
                    calibration_in_the_large: 0.0,
                });
                let controls =
                    [luck, 0.0, luck.powi(2) - 1.0, 0.0, luck.powi(3), 0.0, luck.powi(4) - 3.0];
                DataSetResult { performance, controls }
            };
            Ok(replicates.iter().map(one).collect())
        };
        let strategy = if has_stand_in { Strategy::Ridge } else { Strategy::Ml };
        search(STUDY, &[Target { criterion, assurance }], LIMITS, Source { simulate, strategy })
            .unwrap()
    }

    #[test]
    fn intervals_cover_the_known_size_at_their_stated_rate() {
        let slope = Criterion::CalibrationSlope { lowest: 0.9, highest: 1.1 };
        let assured = ((1.0 + 0.25 * 0.841_621) / 0.02_f64).powi(2);
        for (criterion, assurance, exact) in [
            (slope, None, 540.0),
            (Criterion::Mape(0.02), None, 2500.0),
            (Criterion::Mape(0.02), Some(0.8), assured),
        ] {
            for has_stand_in in [false, true] {
                let covers = |&seed: &u64| match answer(criterion, assurance, has_stand_in, seed) {
                    Answer::Found(Plan { requirements, .. }) => matches!(requirements[0],
                        Requirement::Size { size, log_mcse }
                            if 1.96 * log_mcse <= LIMITS.precision && (size / exact).ln().abs() < 1.96 * log_mcse),
                    Answer::Unreachable { .. } => false,
                };
                let covered = (0..300).filter(covers).count();
                assert!((273..=296).contains(&covered), "{criterion:?} {has_stand_in} {covered}");
            }
        }
    }

    #[test]
    fn the_ends_of_the_range_are_reported() {
        assert!(matches!(
            answer(Criterion::Mape(0.0005), None, false, 1),
            Answer::Unreachable { target: 0, .. }
        ));
        let Answer::Found(plan) = answer(Criterion::Mape(0.5), None, false, 1) else {
            panic!("this is easily met")
        };
        assert!(matches!(plan.requirements[0], Requirement::AtMost(40.0)));
    }
}
