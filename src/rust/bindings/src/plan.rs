//! Sample sizes, by simulation and by formula.

use extendr_api::prelude::*;
use rarelogit_core::study::plan::riley::{PlannedStudy, highest_r_squared, r_squared};
use rarelogit_core::study::plan::{
    Answer, Criterion, Plan, Requirement, SearchLimits, Target, plan,
};
use rarelogit_core::study::prediction::{Scenario, Truth};

use crate::convert::{Fields, doubles, list};
use crate::host::{Failure, Outcome, run};
use crate::population::read_population;
use crate::simulate::STRATEGIES;

/// `limits` holds the lowest and the highest acceptable value.
fn read_criterion(name: &str, limits: &Robj) -> Option<Criterion> {
    let &[lowest, highest] = limits.as_real_slice()? else { return None };
    match name {
        "mape" => Some(Criterion::Mape(highest)),
        "rmspe" => Some(Criterion::Rmspe(highest)),
        "delta_auc" => Some(Criterion::AucLoss(-lowest)),
        "calibration_slope" => Some(Criterion::CalibrationSlope { lowest, highest }),
        _ => None,
    }
}

fn plan_list(Plan { requirements, curve }: Plan) -> List {
    let (sizes, errors): (Vec<f64>, Vec<f64>) = requirements
        .into_iter()
        .map(|requirement| match requirement {
            Requirement::Size { size, log_mcse } => (size, log_mcse),
            Requirement::AtMost(size) => (size, f64::NAN),
        })
        .unzip();
    let achieved: Vec<_> = curve.iter().flat_map(|point| &point.achieved).collect();
    list!(
        n = doubles(sizes),
        log_mcse = doubles(errors),
        sizes = doubles(curve.iter().map(|point| point.size as f64)),
        replicates = doubles(curve.iter().map(|point| point.replicates as f64)),
        without_model = doubles(curve.iter().map(|point| point.without_model)),
        achieved = doubles(achieved.iter().map(|estimate| estimate.value)),
        achieved_mcse = doubles(achieved.iter().map(|estimate| estimate.mcse))
    )
}

#[extendr]
fn rust_plan_sample_size(
    population: List,
    targets: List,
    settings: List,
    host: List,
) -> Outcome<List> {
    let (population, settings) =
        (read_population(&Fields::new(&population))?, Fields::new(&settings));
    let assurance = settings.optional("assurance", Fields::number)?;
    let goal = |(name, limits): (&str, Robj)| {
        Some(Target { criterion: read_criterion(name, &limits)?, assurance })
    };
    let goals: Vec<Target> = targets
        .iter()
        .map(goal)
        .collect::<Option<_>>()
        .ok_or_else(|| Failure::malformed("targets"))?;
    let limits = SearchLimits {
        precision: settings.number("precision")?,
        largest_size: settings.number("max_n")?,
        replicates: settings.optional("max_replicates", Fields::count)?,
    };
    let scenario = Scenario::new(&population, settings.number("seed")?.to_bits());
    let strategy = settings.choice("strategy", &STRATEGIES)?;
    Ok(match run(host, |runner| plan(&scenario, strategy, &goals, limits, runner))? {
        Answer::Found(found) => plan_list(found),
        Answer::Unreachable { target: goal, projected } => {
            list!(unreachable = goal as f64 + 1.0, projected = projected)
        }
    })
}

#[extendr]
fn rust_r_squared(events_fraction: f64, aucs: &[f64]) -> List {
    let convert =
        |&auc: &f64| if auc.is_nan() { auc } else { r_squared(Truth { events_fraction, auc }) };
    list!(
        r_squared = doubles(aucs.iter().map(convert)),
        highest = highest_r_squared(events_fraction)
    )
}

// The size for each of the `targets` of each criterion.
#[extendr]
fn rust_riley_sizes(study: List, targets: List) -> Outcome<List> {
    let (study, targets) = (Fields::new(&study), Fields::new(&targets));
    let study = PlannedStudy {
        parameters: study.number("predictors")?,
        events_fraction: study.number("events_fraction")?,
        r_squared: study.number("r_squared")?,
    };
    let sizes = |name: &str, formula: fn(PlannedStudy, f64) -> f64| -> Outcome<Robj> {
        Ok(doubles(targets.doubles(name)?.iter().map(|&target| formula(study, target))))
    };
    Ok(list!(
        shrinkage = sizes("shrinkage", PlannedStudy::size_for_shrinkage)?,
        optimism = sizes("optimism", PlannedStudy::size_for_optimism)?,
        intercept = sizes("intercept", PlannedStudy::size_for_margin)?,
        mape = sizes("mape", PlannedStudy::size_for_mape)?
    ))
}

extendr_module! {
    mod plan;
    fn rust_plan_sample_size;
    fn rust_r_squared;
    fn rust_riley_sizes;
}
