//! Assesses given risks, and validates a fit by resampling.

use extendr_api::prelude::*;
use rarelogit_core::base::random;
use rarelogit_core::data::Outcomes;
use rarelogit_core::method;
use rarelogit_core::resample::metrics::{self, RiskGroup, Uncertain};
use rarelogit_core::resample::validation::{
    Corrected, InternalValidation, Resampling, ValidationReport,
};

use crate::convert::{Fields, doubles, list, matrix};
use crate::host::{self, Failure, Outcome};
use crate::predictors::read_data;
use crate::recipe;

fn uncertain(values: &[Uncertain]) -> List {
    list!(
        estimate = doubles(values.iter().map(|value| value.value)),
        error = doubles(values.iter().map(|value| value.standard_error))
    )
}

#[extendr]
fn rust_assess(request: List, host: List) -> Outcome<List> {
    let request = Fields::new(&request);
    let (risks, thresholds) = (request.doubles("risk")?, request.doubles("thresholds")?);
    let outcomes =
        Outcomes { events: request.doubles("events")?, trials: request.doubles("trials")? };
    if [outcomes.events.len(), outcomes.trials.len()] != [risks.len(); 2] {
        return Err(Failure::malformed("risk"));
    }
    let found = host::run(host, |runner| metrics::assess(risks, outcomes, thresholds, runner))?;
    let (names, scores): (Vec<&str>, Vec<Uncertain>) = found.scores.named().into_iter().unzip();
    let per_group = |value: fn(&RiskGroup) -> f64| doubles(found.groups.iter().map(value));
    Ok(list!(
        metric = names,
        scores = uncertain(&scores),
        grid = found.grid,
        curve = uncertain(&found.curve),
        groups = list!(
            n = per_group(|group| group.individuals),
            events = per_group(|group| group.events),
            risk = per_group(|group| group.expected / group.individuals),
            observed = per_group(|group| group.events / group.individuals)
        ),
        net_benefit = uncertain(&found.net_benefit),
        treat_all = found.treat_all
    ))
}

// `request` has `folds` for cross-validation, and `terms`, the predictor columns of each term.
#[extendr]
fn rust_validate(model: List, recipe: List, request: List, host: List) -> Outcome<List> {
    let (data, recipe, request) = (read_data(&model)?, Fields::new(&recipe), Fields::new(&request));
    let (method, sample) = (recipe::method(&recipe, &data)?, data.sample());
    let terms = request.index_sets("terms", recipe::predictors(&data))?;
    let folds = request.optional("folds", Fields::count)?;
    let validation = InternalValidation {
        resampling: folds
            .map_or(Resampling::Bootstrap, |folds| Resampling::CrossValidation { folds }),
        replicates: request.count("replicates")?,
        seed: request.seed("seed")?,
        thresholds: request.numbers("thresholds")?,
        terms: terms.into_iter().map(|term| recipe::design_columns(term, &data)).collect(),
    };
    // The recipe's own seed gives the folds, and so the model, that the user has.
    let mut rng = random::stream(recipe.optional("seed", Fields::seed)?.unwrap_or(0), &[]);
    let found = host::run(host, |runner| {
        validation.run(&method, &method::fit(&method, &sample, &mut rng, runner)?, &sample, runner)
    })?;
    Ok(report(found))
}

fn corrected(values: &[Corrected]) -> List {
    list!(
        apparent = doubles(values.iter().map(|value| value.apparent)),
        optimism = doubles(values.iter().map(|value| value.apparent - value.corrected.value)),
        corrected = doubles(values.iter().map(|value| value.corrected.value)),
        mcse = doubles(values.iter().map(|value| value.corrected.mcse)),
        replicates = values.iter().map(|value| value.replicates as i32).collect::<Vec<_>>()
    )
}

fn report(report: ValidationReport) -> List {
    let (names, scores): (Vec<&str>, Vec<Corrected>) = report.metrics.into_iter().unzip();
    let tally = report.tally;
    list!(
        metric = names,
        scores = corrected(&scores),
        is_median = scores.iter().map(|score| score.is_median).collect::<Vec<_>>(),
        grid = report.grid,
        curve = corrected(&report.curve),
        net_benefit = corrected(&report.net_benefit),
        treat_all = report.treat_all,
        counts = list!(
            models = tally.models as i32,
            separated = tally.separated as i32,
            lost_column = tally.lost_column as i32,
            empty = tally.empty as i32,
            failed = report.failed as i32
        ),
        included = doubles(tally.included.iter().map(|&count| count as f64)),
        resampled_risks = matrix(report.resampled_risks[0].len(), &report.resampled_risks),
        risks = report.risks,
        instability = doubles([report.instability])
    )
}

extendr_module! {
    mod validation;
    fn rust_assess;
    fn rust_validate;
}
