//! Populations: their true models and the data sets drawn from them.

use extendr_api::prelude::*;
use rarelogit_core::study::prediction::{
    CaseMix, PredictorDistribution, RiskPopulation, Scenario, Truth,
};

use crate::convert::{Fields, doubles, list, positions, unnamed};
use crate::host::{Failure, Outcome};

#[derive(Clone, Copy)]
enum Family {
    Normal,
    Binary,
    Observed,
}

pub fn read_population(fields: &Fields) -> Outcome<RiskPopulation> {
    let families =
        [("normal", Family::Normal), ("binary", Family::Binary), ("observed", Family::Observed)];
    let slopes = fields.numbers("beta")?;
    let predictors = match fields.choice("family", &families)? {
        Family::Normal => {
            PredictorDistribution::Normal { correlation: fields.number("parameter")? }
        }
        Family::Binary => PredictorDistribution::Binary { prevalence: fields.number("parameter")? },
        Family::Observed => {
            let (x, weights) = (fields.doubles("x")?, fields.doubles("weights")?);
            if x.is_empty() || x.len() != weights.len() * slopes.len() {
                return Err(Failure::malformed("pilot"));
            }
            PredictorDistribution::Observed(CaseMix::new(
                x.chunks(weights.len()).map(<[f64]>::to_vec).collect(),
                weights,
            )?)
        }
    };
    Ok(RiskPopulation { predictors, intercept: fields.number("intercept")?, slopes })
}

#[extendr]
fn rust_population_truth(population: List) -> Outcome<List> {
    let truth = read_population(&Fields::new(&population))?.truth();
    Ok(list!(events_fraction = truth.events_fraction, auc = truth.auc))
}

// Without an `auc` in the target, only the intercept is solved.
#[extendr]
fn rust_solve_population(population: List, target: List) -> Outcome<List> {
    let (mut population, target) =
        (read_population(&Fields::new(&population))?, Fields::new(&target));
    let events_fraction = target.number("events_fraction")?;
    match target.optional("auc", Fields::number)? {
        None => population.shift_to(events_fraction),
        Some(auc) => {
            if let Err(unreachable) = population.solve_for(Truth { events_fraction, auc }) {
                return Ok(list!(highest_auc = unreachable.highest_auc));
            }
        }
    }
    Ok(list!(intercept = population.intercept, beta = doubles(population.slopes)))
}

#[extendr]
fn rust_simulate_data(population: List, settings: List) -> Outcome<List> {
    let (population, settings) =
        (read_population(&Fields::new(&population))?, Fields::new(&settings));
    let scenario = Scenario::new(&population, settings.number("seed")?.to_bits());
    let (size, replicate) = (settings.count("n")?, settings.count("replicate")?);
    let draw = scenario.draw(size, replicate)?;
    let folds = positions(scenario.folds(&draw, replicate).into_iter().map(|fold| fold as usize));
    Ok(list!(
        y = doubles(draw.events),
        x = unnamed(draw.columns.into_iter().map(doubles)),
        folds = folds
    ))
}

extendr_module! {
    mod population;
    fn rust_population_truth;
    fn rust_solve_population;
    fn rust_simulate_data;
}
