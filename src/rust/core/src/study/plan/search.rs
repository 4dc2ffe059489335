//! A stochastic search for the least sample size that meets some targets.
//!
//! Sizes lie on a lattice, even in `ln n`, whose replicates all targets share. Few replicates bracket
//! each target. The target that may bind then gets more around its root, which is read from a weighted
//! line through the nearby lattice points, until that root is as precise as asked.

use std::collections::BTreeMap;

use super::criterion::{HOPELESS, Target};
use super::estimate::{DataSetResult, Observed, Trial};
use super::riley::PlannedStudy;
use super::trials::{FittedModel, Source};
use crate::base::error::Result;
use crate::resample::summary::MonteCarloEstimate;
use crate::study::prediction::FEWEST_FOR_TEN_FOLDS;

/// The distance between lattice points in `ln n`. Positions below are in lattice steps.
const SPACING: f64 = 0.2;

/// Points within this many steps of a root enter its line.
const WINDOW: f64 = 2.5;

/// A curve that still looks flat after this many replicates is taken to be so. Its root is then
/// uncertain by at least this many steps.
const ENOUGH_TO_SEE_A_FALL: f64 = 2500.0;
const LEAST_MCSE_IF_FLAT: f64 = 0.3;

#[derive(Clone, Copy)]
pub struct SearchLimits {
    /// The half-width wanted for the 95% interval of `ln n`.
    pub precision: f64,
    pub largest_size: f64,
    /// What refining may spend; by default 50,000, and fewer where data sets are large.
    pub replicates: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    /// `log_mcse` is the Monte Carlo error of `ln n`, infinite if the learning curve looks flat.
    Size { size: f64, log_mcse: f64 },
    /// The smallest size searched meets the target.
    AtMost(f64),
}

pub struct CurvePoint {
    pub size: usize,
    pub replicates: usize,
    /// The share of data sets that gave no model, or one without predictors.
    pub without_model: f64,
    /// Per target.
    pub achieved: Vec<MonteCarloEstimate>,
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

/// Where a target's excess crosses 0.
#[derive(Clone, Copy)]
struct Crossing {
    position: f64,
    mcse: f64,
    at_floor: bool,
    /// Whether noise hides any fall in the learning curve.
    looks_flat: bool,
}

enum RoughCrossing {
    Around(Crossing),
    Beyond { projected: f64 },
}

struct Lattice<F> {
    floor: f64,
    points: BTreeMap<usize, Vec<Trial>>,
    source: Source<F>,
}

impl<F: FnMut(FittedModel, usize, &[usize]) -> Result<Vec<DataSetResult>>> Lattice<F> {
    fn size_at(&self, position: f64) -> f64 {
        self.floor * (SPACING * position).exp()
    }

    fn position_of(&self, size: f64) -> f64 {
        ((size / self.floor).ln() / SPACING).max(0.0)
    }

    fn count(&self, point: usize) -> usize {
        self.points.get(&point).map_or(0, Vec::len)
    }

    fn add(&mut self, target: Target, point: usize, replicates: usize) -> Result<()> {
        let size = self.size_at(point as f64).round() as usize;
        let drawn: f64 =
            self.points.get(&point).into_iter().flatten().map(|trial| trial.weight).sum();
        let similar =
            self.points.range(point.saturating_sub(2)..=point + 2).map(|(_, trials)| &trials[..]);
        let more = self.source.run(target, size, drawn as usize, replicates, similar)?;
        self.points.entry(point).or_default().extend(more);
        Ok(())
    }

    /// Enough replicates to tell roughly where a point stands.
    fn sketch(&mut self, target: Target, point: usize) -> Result<()> {
        let most = if self.source.has_stand_in { 80.0 } else { 200.0 };
        let wanted = (1e4 * most / self.size_at(point as f64)).clamp(40.0, most) as usize;
        match wanted.saturating_sub(self.count(point)) {
            ..10 => Ok(()),
            missing => self.add(target, point, missing),
        }
    }

    fn bracket(
        &mut self,
        target: Target,
        study: PlannedStudy,
        largest: f64,
    ) -> Result<RoughCrossing> {
        let (guess, rate) = (target.criterion.first_guess(study), target.criterion.rate());
        if guess > 10.0 * largest || self.floor > largest {
            return Ok(RoughCrossing::Beyond { projected: guess.max(self.floor) });
        }
        let top = self.position_of(largest).ceil() as usize;
        let mut point =
            self.position_of(guess.min(study.size_for_epv(200.0)).min(largest)).round() as usize;
        let (mut failing, mut meeting) = (None, None);
        loop {
            self.sketch(target, point)?;
            let (excess, size) = (target.excess(&self.points[&point]), self.size_at(point as f64));
            let steps = (excess.value.abs() / rate / SPACING).ceil().max(1.0) as usize;
            if excess.value > 0.0 {
                // In large samples the rate holds, so the sizes in between need not be simulated.
                let trusted =
                    size >= study.size_for_epv(50.0) && excess.value < 0.5 * HOPELESS.ln();
                let to_narrow = size * target.growth_to_narrow(&self.points[&point]);
                let at_least = size * ((excess.value - 3.0 * excess.mcse) / (1.1 * rate)).exp();
                if point >= top || (trusted && at_least.max(0.5 * to_narrow) > largest) {
                    let projected = to_narrow.max(size * (excess.value / rate).exp());
                    return Ok(RoughCrossing::Beyond { projected });
                }
                failing = Some(point);
            } else {
                meeting = Some(point);
            }
            let found = |position, at_floor| {
                Ok(RoughCrossing::Around(Crossing {
                    position,
                    mcse: f64::INFINITY,
                    at_floor,
                    looks_flat: false,
                }))
            };
            point = match (failing, meeting) {
                (Some(low), Some(high)) if high == low + 1 => {
                    return found(low as f64 + 0.5, false);
                }
                (Some(low), Some(high)) => (low + high) / 2,
                (None, Some(0)) => return found(0.0, excess.value < -2.0 * excess.mcse),
                // Short steps down: a tuned model's slope may leave its range and come back.
                (None, _) => point.saturating_sub(steps.min(3)),
                (Some(_), None) => (point + steps.min(7)).min(top),
            };
        }
    }

    fn near(&self, root: Crossing) -> impl Iterator<Item = (f64, &[Trial])> {
        let points = self.points.iter().map(|(&point, replicates)| (point as f64, &replicates[..]));
        points.filter(move |(position, _)| (position - root.position).abs() <= WINDOW)
    }

    /// Shares new replicates among the four nearest points, centred on the root.
    fn add_around(&mut self, target: Target, root: Crossing, replicates: usize) -> Result<()> {
        for point in (root.position as usize).saturating_sub(1)..=root.position as usize + 2 {
            let share = 0.5 - 0.25 * (point as f64 - root.position).abs();
            self.add(target, point, ((share * replicates as f64) as usize).max(40))?;
        }
        Ok(())
    }

    fn refit(&self, target: Target, root: Crossing) -> Crossing {
        let points: Vec<_> =
            self.near(root).map(|(at, all)| (at, all.len() as f64, target.excess(all))).collect();
        let total: f64 = points.iter().map(|(_, count, _)| count).sum();
        let mean = |term: &dyn Fn(f64, f64, MonteCarloEstimate) -> f64| {
            points.iter().map(|&(at, count, excess)| count * term(at, count, excess)).sum::<f64>()
                / total
        };
        let (centre, level) = (mean(&|at, _, _| at), mean(&|_, _, excess| excess.value));
        let spread = mean(&|at, _, _| (at - centre).powi(2));
        let fall = -mean(&|at, _, excess| (at - centre) * excess.value) / spread;
        let level_error = (mean(&|_, count, excess| count * excess.mcse.powi(2)) / total).sqrt();

        let is_falling = fall > 3.0 * level_error / spread.sqrt();
        let crossing = centre
            + level / if is_falling { fall } else { fall.max(SPACING * target.criterion.rate()) };
        let mcse = level_error * (1.0 + (crossing - centre).powi(2) / spread).sqrt() / fall;
        let is_near = (crossing - root.position).abs() <= 1.0;
        let floor_meets = || {
            self.points
                .get(&0)
                .map(|all| target.excess(all))
                .is_some_and(|e| e.value < -2.0 * e.mcse)
        };
        Crossing {
            position: crossing.clamp(root.position - 2.0, root.position + 2.0).max(0.0),
            mcse: if is_falling && is_near { mcse } else { f64::INFINITY },
            at_floor: crossing <= 0.0 && level < 0.0 && floor_meets(),
            looks_flat: !is_falling,
        }
    }

    /// The lowest point that seems to meet the target, above all that clearly fail it.
    fn lowest_meeting(&self, target: Target) -> Option<f64> {
        let downwards =
            self.points.iter().rev().map(|(&point, trials)| (point, target.excess(trials)));
        let plausible = downwards.take_while(|(_, excess)| excess.value < 2.0 * excess.mcse);
        plausible.filter(|(_, excess)| excess.value <= 0.0).last().map(|(point, _)| point as f64)
    }

    fn curve(&self, targets: &[Target]) -> Vec<CurvePoint> {
        let describe = |(&point, replicates): (&usize, &Vec<Trial>)| {
            let without_model =
                Observed::new(replicates, |trial| Some(f64::from(trial.slope().is_none())));
            CurvePoint {
                size: self.size_at(point as f64).round() as usize,
                replicates: replicates.len(),
                without_model: without_model.plain_mean(),
                achieved: targets.iter().map(|target| target.achieved(replicates)).collect(),
            }
        };
        self.points.iter().map(describe).collect()
    }
}

/// The most uncertain root among those that are not precise enough and may be the largest.
fn most_in_doubt(roots: &[Crossing], set_aside: &[usize], wanted_mcse: f64) -> Option<usize> {
    let largest = roots.iter().map(|root| root.position).fold(0.0, f64::max);
    let may_bind = |root: &Crossing| root.position + (3.0 * root.mcse).min(4.0) >= largest;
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
        lattice.add_around(target, *root, 300)?;
        *root = lattice.refit(target, *root);
    }

    let largest = |roots: &[Crossing]| roots.iter().map(|root| root.position).fold(0.0, f64::max);
    let affordable = (2e8 / lattice.size_at(largest(&roots))).clamp(500.0, 50_000.0) as usize;
    let mut left = limits.replicates.unwrap_or(affordable);
    let wanted_mcse = limits.precision / 1.96 / SPACING;
    let mut set_aside = Vec::new();
    while let Some(index) = most_in_doubt(&roots, &set_aside, wanted_mcse).filter(|_| left > 0) {
        let held = lattice.near(roots[index]).map(|(_, replicates)| replicates.len()).sum::<usize>()
            as f64;
        let needed = held * (LEAST_MCSE_IF_FLAT / wanted_mcse).powi(2);
        let is_hopeless = held >= ENOUGH_TO_SEE_A_FALL && needed > 1.5 * affordable as f64;
        if roots[index].looks_flat && is_hopeless && limits.replicates.is_none() {
            roots[index].position =
                lattice.lowest_meeting(targets[index]).unwrap_or(roots[index].position);
            set_aside.push(index);
            continue;
        }
        let shortfall = (roots[index].mcse / wanted_mcse).powi(2) - 1.0;
        let replicates = ((held * (0.8 * shortfall).clamp(0.05, 1.5)) as usize).max(200).min(left);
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
    use crate::study::prediction::Performance;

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
        search(STUDY, &[Target { criterion, assurance }], LIMITS, Source { simulate, has_stand_in })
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
