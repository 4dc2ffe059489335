//! Simulated performance: a record per replicate and strategy, its summaries, and metamodels.

use extendr_api::prelude::*;
use rarelogit_core::base::random::stream;
use rarelogit_core::study::prediction::{
    Batch, PredictionReplicate, Protocol, Scenario, Strategy, Table, ValidationData, fit_metamodel,
    records, simulate, summarise,
};

use crate::convert::{Fields, doubles, list, named, unnamed};
use crate::host::{Failure, Outcome, run};
use crate::population::read_population;

pub const STRATEGIES: [(&str, Strategy); 14] = [
    ("ml", Strategy::Ml),
    ("ml_p", Strategy::MlP),
    ("ml_aic", Strategy::MlAic),
    ("hs", Strategy::Heuristic),
    ("firth", Strategy::Firth),
    ("firth_p", Strategy::FirthP),
    ("firth_aic", Strategy::FirthAic),
    ("ridge", Strategy::Ridge),
    ("lasso", Strategy::Lasso),
    ("flic", Strategy::Flic),
    ("flac", Strategy::Flac),
    ("logf", Strategy::LogF),
    ("enet", Strategy::ElasticNet),
    ("boost", Strategy::Boost),
];

fn read_strategies(settings: &Fields) -> Outcome<Vec<Strategy>> {
    let named = |name: &str| STRATEGIES.iter().find(|known| known.0 == name).map(|known| known.1);
    let strategies =
        settings.get("strategies").and_then(|names| names.as_str_iter()?.map(named).collect());
    strategies.ok_or_else(|| Failure::malformed("strategies"))
}

fn as_list(table: Table, further: Option<(String, Robj)>) -> List {
    let columns = table.into_iter().map(|(name, values)| (name, doubles(values)));
    named(Vec::from_iter(columns.chain(further)))
}

fn coefficients(replicates: &[PredictionReplicate]) -> (String, Robj) {
    let models = replicates.iter().flat_map(|replicate| &replicate.models);
    let vectors = models.map(|model| model.as_ref().map_or(&[][..], |model| &model.coefficients));
    let vectors = Vec::from_iter(vectors.map(|values| doubles(values.iter().copied())));
    ("coefficients".to_owned(), unnamed(vectors).into())
}

// Each of the `pieces` has a `population`, a size `n`, and `count` replicates from `first` on. One
// that has all the replicates of its scenario is summarised, unless they are wanted.
#[extendr]
fn rust_simulate_performance(pieces: List, settings: List, host: List) -> Outcome<List> {
    let settings = Fields::new(&settings);
    let validations = [("exact", ValidationData::Exact), ("sample", ValidationData::Sample)];
    let protocol = Protocol {
        strategies: read_strategies(&settings)?,
        validation: settings.choice("validation", &validations)?,
        counts_separation: true,
        wants_controls: false,
        wants_coefficients: settings.flag("per_replicate")?,
    };
    let (seed, all) = (settings.number("seed")?.to_bits(), settings.count("replicates")?);
    let mut plans = Vec::new();
    for piece in pieces.values() {
        let piece = Fields::new(&piece.as_list().ok_or_else(|| Failure::malformed("design"))?);
        let (population, first) =
            (read_population(&piece.list("population")?)?, piece.count("first")?);
        plans.push((population, piece.count("n")?, first..first + piece.count("count")?));
    }
    let scenarios = Vec::from_iter(plans.iter().map(|plan| Scenario::new(&plan.0, seed)));
    let batches =
        Vec::from_iter(plans.iter().zip(&scenarios).map(|((_, size, range), scenario)| Batch {
            scenario,
            size: *size,
            replicates: range.clone(),
        }));
    let results = run(host, |runner| simulate(&batches, &protocol, runner))?;
    Ok(unnamed(results.iter().map(|replicates| match records(replicates) {
        table if protocol.wants_coefficients => as_list(table, Some(coefficients(replicates))),
        table if replicates.len() < all => as_list(table, None),
        table => as_list(summarise(&table, protocol.strategies.len()), None),
    })))
}

// For a scenario that was run in pieces.
#[extendr]
fn rust_summarise_performance(records: List, strategies: i32) -> Outcome<List> {
    let column = |(name, values): (&str, Robj)| Some((name.to_owned(), values.as_real_vector()?));
    let table: Option<Table> = records.iter().map(column).collect();
    let table = table.ok_or_else(|| Failure::malformed("checkpoint"))?;
    Ok(as_list(summarise(&table, strategies.max(1) as usize), None))
}

#[extendr]
fn rust_fit_metamodel(covariates: List, outcome: &[f64], seed: f64) -> Outcome<List> {
    let covariates: Vec<Robj> = covariates.values().collect();
    let columns: Option<Vec<&[f64]>> =
        covariates.iter().map(|column| column.as_real_slice()).collect();
    let columns = columns.ok_or_else(|| Failure::malformed("results"))?;
    let model = fit_metamodel(&columns, outcome, &mut stream(seed.to_bits(), &[]))?;
    let coefficients = doubles(model.coefficients.iter().map(|value| value.unwrap_or(f64::NAN)));
    Ok(list!(coefficients = coefficients, r_squared = model.r_squared, lambda = model.lambda))
}

extendr_module! {
    mod simulate;
    fn rust_simulate_performance;
    fn rust_summarise_performance;
    fn rust_fit_metamodel;
}
