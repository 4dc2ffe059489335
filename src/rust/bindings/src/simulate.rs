//! Simulated performance: a record per replicate and strategy, its summaries, and metamodels.

use extendr_api::prelude::*;
use rarelogit_core::base::random::stream;
use rarelogit_core::resample::summary::MonteCarloEstimate;
use rarelogit_core::resample::summary::ReplicateValues;
use rarelogit_core::study::prediction::{
    Batch, Performance, PredictionReplicate, Protocol, RiskPopulation, Scenario, Strategy,
    ValidatedModel, ValidationData, fit_metamodel, simulate,
};

use crate::convert::{Fields, doubles};
use crate::host::{Failure, Outcome, run};
use crate::population::read_population;

pub const STRATEGIES: [(&str, Strategy); 13] = [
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
    ("enet", Strategy::ElasticNet),
    ("boost", Strategy::Boost),
];

type Metric = fn(&Performance) -> f64;

const METRICS: [(&str, Metric); 7] = [
    ("mspe", |performance| performance.mspe),
    ("rmspe", |performance| performance.mspe.sqrt()),
    ("mape", |performance| performance.mape),
    ("brier", |performance| performance.brier),
    ("delta_auc", |performance| performance.delta_auc),
    ("calibration_slope", |performance| performance.calibration_slope.unwrap_or(f64::NAN)),
    ("cil", |performance| performance.calibration_in_the_large),
];

type Flag = fn(&PredictionReplicate, Option<&ValidatedModel>) -> bool;

const FLAGS: [(&str, Flag); 7] = [
    ("skipped", |replicate, _| replicate.skipped),
    ("separated", |replicate, _| replicate.separated),
    ("leave_one_out", |replicate, _| replicate.leave_one_out),
    ("constant_predictor", |replicate, _| replicate.constant_predictor),
    ("empty_model", |_, model| model.is_some_and(ValidatedModel::is_empty)),
    ("fallback", |_, model| model.is_some_and(|model| model.fallback)),
    ("failed", |replicate, model| !replicate.skipped && model.is_none()),
];

fn read_strategies(settings: &Fields) -> Outcome<Vec<Strategy>> {
    let named = |name: &str| STRATEGIES.iter().find(|known| known.0 == name).map(|known| known.1);
    let strategies =
        settings.get("strategies").and_then(|names| names.as_str_iter()?.map(named).collect());
    strategies.ok_or_else(|| Failure::malformed("strategies"))
}

/// Columns in which the strategy varies fastest.
fn records(replicates: &[PredictionReplicate], with_coefficients: bool) -> List {
    let rows: Vec<(&PredictionReplicate, Option<&ValidatedModel>)> = replicates
        .iter()
        .flat_map(|one| one.models.iter().map(move |model| (one, model.as_ref())))
        .collect();
    let metrics = METRICS.map(|(name, metric)| {
        (
            name,
            doubles(
                rows.iter()
                    .map(|(_, model)| model.map_or(f64::NAN, |model| metric(&model.performance))),
            ),
        )
    });
    let flags = FLAGS.map(|(name, flag)| {
        (name, doubles(rows.iter().map(|&(one, model)| u8::from(flag(one, model)).into())))
    });
    let coefficients = with_coefficients.then(|| {
        let of = |model: Option<&ValidatedModel>| {
            doubles(model.map_or(&[][..], |model| &model.coefficients).iter().copied())
        };
        ("coefficients", List::from_values(rows.iter().map(|row| of(row.1))).into())
    });
    List::from_pairs(metrics.into_iter().chain(flags).chain(coefficients).collect::<Vec<_>>())
}

// Each piece has a `population`, a size `n`, and `count` replicates from `first` on.
#[extendr]
fn rust_simulate_performance(pieces: List, settings: List, host: List) -> Outcome<List> {
    let settings = Fields::new(&settings);
    let protocol = Protocol {
        wants_controls: false,
        strategies: read_strategies(&settings)?,
        validation: settings.choice(
            "validation",
            &[("exact", ValidationData::Exact), ("sample", ValidationData::Sample)],
        )?,
        counts_separation: true,
    };
    let (seed, with_coefficients) =
        (settings.number("seed")?.to_bits(), settings.flag("per_replicate")?);
    let as_fields = |piece: Robj| piece.as_list().map(|piece| Fields::new(&piece));
    let pieces: Vec<Fields> = pieces
        .values()
        .map(as_fields)
        .collect::<Option<_>>()
        .ok_or_else(|| Failure::malformed("design"))?;
    let populations: Vec<RiskPopulation> = pieces
        .iter()
        .map(|piece| read_population(&piece.list("population")?))
        .collect::<Outcome<_>>()?;
    let scenarios: Vec<Scenario> =
        populations.iter().map(|population| Scenario::new(population, seed)).collect();
    let mut batches = Vec::new();
    for (piece, scenario) in pieces.iter().zip(&scenarios) {
        let first = piece.count("first")?;
        batches.push(Batch {
            scenario,
            size: piece.count("n")?,
            replicates: first..first + piece.count("count")?,
        });
    }
    let results = run(host, |runner| simulate(&batches, &protocol, runner))?;
    Ok(List::from_values(results.iter().map(|replicates| records(replicates, with_coefficients))))
}

// Columns with a value per strategy, from the records of one scenario.
#[extendr]
fn rust_summarise_performance(records: List, strategies: i32) -> Outcome<List> {
    let (records, strategies) = (Fields::new(&records), strategies.max(1) as usize);
    let by_strategy = |name: &str| -> Outcome<Vec<ReplicateValues>> {
        let all = records.doubles(name)?;
        Ok((0..strategies)
            .map(|first| all.iter().skip(first).step_by(strategies).copied().collect())
            .collect())
    };
    let mut columns: Vec<(String, Robj)> = Vec::new();
    let mut spreads: Vec<(String, Robj)> = Vec::new();
    let estimated = |name: &str,
                     values: &[ReplicateValues],
                     summary: &dyn Fn(&ReplicateValues) -> MonteCarloEstimate| {
        let estimates: Vec<MonteCarloEstimate> = values.iter().map(summary).collect();
        [
            (name.to_owned(), doubles(estimates.iter().map(|estimate| estimate.value))),
            (format!("{name}_mcse"), doubles(estimates.iter().map(|estimate| estimate.mcse))),
        ]
    };
    for (name, _) in METRICS {
        let values = by_strategy(name)?;
        if name == "calibration_slope" {
            columns.extend(estimated(name, &values, &|values| values.quantile(0.5)));
            spreads.extend(estimated("calibration_slope_q25", &values, &|values| {
                values.quantile(0.25)
            }));
            spreads.extend(estimated("calibration_slope_q75", &values, &|values| {
                values.quantile(0.75)
            }));
        } else if name == "rmspe" {
            columns.extend(estimated(name, &by_strategy("mspe")?, &|values| values.mean().root()));
        } else {
            columns.extend(estimated(name, &values, &ReplicateValues::mean));
        }
        spreads.push((
            format!("{name}_sd"),
            doubles(values.iter().map(ReplicateValues::standard_deviation)),
        ));
    }
    columns.append(&mut spreads);
    for (name, _) in FLAGS {
        columns.push((
            name.to_owned(),
            doubles(by_strategy(name)?.iter().map(ReplicateValues::total)),
        ));
    }
    Ok(List::from_pairs(columns))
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
