//! A synthetic registry of drivers in road accidents. Only its size and the rarity of its drugs
//! follow CESIR; every other number here is invented.

use rand::RngExt;

use super::study::{CaseControlStudy, Recruitment};
use crate::base::error::{Result, ensure_memory};
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::likelihood::logistic::expit;

const DRUGS: usize = 234;
const COMMONEST: f64 = 0.02;
const RAREST: f64 = 0.000_05;
const RESPONSIBLE_SHARE: f64 = 26_586.0 / 50_728.0;

/// Gives a population with about that share, so that sampling leaves the prevalences nearly alone.
const INTERCEPT: f64 = 0.1;

/// Every ninth drug has the next of these effects, and the others have none.
const RELEVANT_EVERY: usize = 9;
const DRUG_EFFECTS: [f64; 5] = [0.4, 0.7, -0.5, 1.0, -0.8];

/// Drugs are dealt in turn to as many classes. Each class treats one condition, which multiplies
/// the rates of all its drugs.
const CLASSES: usize = 13;
const CONDITION_PREVALENCE: f64 = 0.06;
const CONDITION_RATE_RATIO: f64 = 25.0;

/// A level of a confounder other than its reference.
struct Level {
    name: &'static str,
    share: f64,
    effect: f64,
    /// Multiplies the rate of every drug.
    prescribing: f64,
}

const fn level(name: &'static str, share: f64, effect: f64, prescribing: f64) -> Level {
    Level { name, share, effect, prescribing }
}

const CONFOUNDERS: [&[Level]; 6] = [
    &[
        level("age_25_34", 0.29, -0.3, 1.3),
        level("age_35_44", 0.25, -0.45, 1.8),
        level("age_45_55", 0.2, -0.5, 2.6),
    ],
    &[level("male", 0.68, 0.15, 0.65)],
    &[level("alcohol", 0.08, 2.0, 1.6)],
    &[level("two_wheeler", 0.25, -0.2, 0.8), level("heavy_vehicle", 0.08, -0.3, 0.7)],
    &[
        level("spring", 0.25, -0.05, 0.9),
        level("summer", 0.25, 0.05, 0.75),
        level("autumn", 0.25, -0.1, 0.95),
    ],
    &[level("night", 0.2, 0.35, 0.85)],
];

/// Its columns are the drugs, commonest first, and then the confounders' levels.
pub struct Registry {
    pub names: Vec<String>,
    pub effects: Vec<f64>,
    /// In the population.
    pub prevalences: Vec<f64>,
    pub drugs: usize,
}

impl Default for Registry {
    fn default() -> Self {
        let drugs = (0..DRUGS).map(|drug| {
            let effect = DRUG_EFFECTS[drug / RELEVANT_EVERY % DRUG_EFFECTS.len()];
            let prevalence =
                COMMONEST * (RAREST / COMMONEST).powf(drug as f64 / (DRUGS - 1) as f64);
            (
                format!("drug_{:03}", drug + 1),
                if drug % RELEVANT_EVERY == 0 { effect } else { 0.0 },
                prevalence,
            )
        });
        let levels = CONFOUNDERS.into_iter().flatten();
        let levels = levels.map(|level| (level.name.to_string(), level.effect, level.share));
        let (names, effects, prevalences) = drugs.chain(levels).collect();
        Self { names, effects, prevalences, drugs: DRUGS }
    }
}

impl Registry {
    pub fn draw(&self, drivers: usize, rng: &mut Rng, runner: &Runner) -> Result<CaseControlStudy> {
        ensure_memory(drivers.saturating_mul(self.names.len()))?;
        let cases = (RESPONSIBLE_SHARE * drivers as f64).round() as usize;
        let mut recruitment = Recruitment::new(self.names.len(), cases, drivers - cases);
        let mean_ratio = |levels: &[Level]| {
            1.0 + levels.iter().map(|level| level.share * (level.prescribing - 1.0)).sum::<f64>()
        };
        let mean_rate = CONFOUNDERS.map(mean_ratio).iter().product::<f64>()
            * (1.0 + CONDITION_PREVALENCE * (CONDITION_RATE_RATIO - 1.0));
        let mut ones = Vec::new();
        while !recruitment.is_complete() {
            runner.check()?;
            ones.clear();
            let rate = draw_confounders(&mut ones, rng) / mean_rate;
            for class in 0..CLASSES {
                let has_condition = rng.random_bool(CONDITION_PREVALENCE);
                let rate = if has_condition { rate * CONDITION_RATE_RATIO } else { rate };
                let drugs = (class..DRUGS).step_by(CLASSES);
                ones.extend(
                    drugs.filter(|&drug| rng.random::<f64>() < rate * self.prevalences[drug]),
                );
            }
            let eta = INTERCEPT + ones.iter().map(|&one| self.effects[one]).sum::<f64>();
            recruitment.offer(rng.random::<f64>() < expit(eta), ones.iter().copied());
        }
        Ok(recruitment.study)
    }
}

/// Adds a driver's levels to `ones`, and returns their joint effect on prescribing.
fn draw_confounders(ones: &mut Vec<usize>, rng: &mut Rng) -> f64 {
    let (mut column, mut prescribing) = (DRUGS, 1.0);
    for levels in CONFOUNDERS {
        let mut uniform = rng.random::<f64>();
        for level in levels {
            if (0.0..level.share).contains(&uniform) {
                ones.push(column);
                prescribing *= level.prescribing;
            }
            uniform -= level.share;
            column += 1;
        }
    }
    prescribing
}
