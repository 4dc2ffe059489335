//! A record per replicate and strategy, and their summary. Checkpoints store both by these names.

use super::replicate::{PredictionReplicate, ValidatedModel};
use super::validate::Performance;
use crate::resample::summary::{MonteCarloEstimate, ReplicateValues};

/// Named columns, in which the strategy varies fastest. NaN is a missing value.
pub type Table = Vec<(String, Vec<f64>)>;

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
    ("empty_model", |_, model| model.is_some_and(|model| model.is_empty)),
    ("fallback", |_, model| model.is_some_and(|model| model.fallback)),
    ("failed", |replicate, model| !replicate.skipped && model.is_none()),
];

pub fn records(replicates: &[PredictionReplicate]) -> Table {
    let rows = || {
        replicates.iter().flat_map(|one| one.models.iter().map(move |model| (one, model.as_ref())))
    };
    let metrics = METRICS.map(|(name, metric)| {
        let value = |model: &ValidatedModel| metric(&model.performance);
        (name.to_owned(), rows().map(|(_, model)| model.map_or(f64::NAN, value)).collect())
    });
    let flags = FLAGS.map(|(name, flag)| {
        (name.to_owned(), rows().map(|(one, model)| f64::from(flag(one, model))).collect())
    });
    metrics.into_iter().chain(flags).collect()
}

/// A row per strategy, from the records of one scenario.
pub fn summarise(records: &Table, strategies: usize) -> Table {
    let by_strategy = |name: &str| -> Vec<ReplicateValues> {
        let all = records.iter().filter(|column| column.0 == name).flat_map(|column| &column.1);
        let of = |first| all.clone().skip(first).step_by(strategies).copied().collect();
        (0..strategies).map(of).collect()
    };
    let column =
        |name: String, values: &[ReplicateValues], of: &dyn Fn(&ReplicateValues) -> f64| {
            (name, values.iter().map(of).collect())
        };
    let estimated = |name: &str, values: &[_], of: fn(&ReplicateValues) -> MonteCarloEstimate| {
        let error = column(format!("{name}_mcse"), values, &|values| of(values).mcse);
        [column(name.to_owned(), values, &|values| of(values).value), error]
    };
    let (mut averages, mut spreads) = (Table::new(), Table::new());
    for (name, _) in METRICS {
        let values = by_strategy(name);
        averages.extend(match name {
            "rmspe" => estimated(name, &by_strategy("mspe"), |all| all.mean().root()),
            "calibration_slope" => {
                spreads
                    .extend(estimated("calibration_slope_q25", &values, |all| all.quantile(0.25)));
                spreads
                    .extend(estimated("calibration_slope_q75", &values, |all| all.quantile(0.75)));
                estimated(name, &values, |all| all.quantile(0.5))
            }
            _ => estimated(name, &values, ReplicateValues::mean),
        });
        spreads.push(column(format!("{name}_sd"), &values, &ReplicateValues::standard_deviation));
    }
    let count = |name: &str| column(name.to_owned(), &by_strategy(name), &ReplicateValues::total);
    averages.into_iter().chain(spreads).chain(FLAGS.map(|(name, _)| count(name))).collect()
}
