//! Assesses given risks, and validates fits by resampling or by centre.

use extendr_api::prelude::*;
use rarelogit_core::base::error::{Result, ensure_memory};
use rarelogit_core::base::random;
use rarelogit_core::data::Counts;
use rarelogit_core::infer::rubin::Uncertain;
use rarelogit_core::resample::metrics::{self, Cohort, GoodnessOfFit, RiskGroup, Scores};
use rarelogit_core::resample::validation::centres::{Centre, POOLED};
use rarelogit_core::resample::validation::{
    Corrected, CrossValidation, Imputation, InternalValidation, Procedure, Tally, ValidationReport,
};

use crate::convert::{Fields, doubles, list, matrix, unnamed};
use crate::host::{self, Failure, Outcome};
use crate::predictors::{outcomes, read_data};
use crate::recipe;

fn uncertain(values: &[Uncertain]) -> List {
    list!(
        estimate = doubles(values.iter().map(|value| value.value)),
        error = doubles(values.iter().map(|value| value.standard_error))
    )
}

/// Numbers from 1 to `rows`, one per row, counted from 0.
fn labels(fields: &Fields, name: &str, rows: usize) -> Outcome<Vec<u32>> {
    let labels = Vec::from_iter(fields.indices(name, rows)?.into_iter().map(|label| label as u32));
    (labels.len() == rows).then_some(labels).ok_or_else(|| Failure::malformed(name))
}

// Gives a result for each of the `subgroups`, which list their rows, or else one for all.
#[extendr]
fn rust_assess(request: List, host: List) -> Outcome<List> {
    let request = Fields::new(&request);
    let (risks, thresholds) = (request.doubles("risk")?, request.doubles("thresholds")?);
    let (rows, outcomes) = (risks.len(), outcomes(&request, risks.len())?);
    let weights = request.optional("sampling_weights", Fields::doubles)?;
    if weights.is_some_and(|weights| weights.len() != rows) {
        return Err(Failure::malformed("risk"));
    }
    let clusters = request.optional("cluster", |request, name| labels(request, name, rows))?;
    let prevalence = request.optional("prevalence", Fields::number)?;
    let subgroups =
        request.optional("subgroups", |request, name| request.index_sets(name, rows))?;
    let found = host::run(host, |runner| {
        ensure_memory(12 * rows)?;
        let assess = |risks, cohort: &Cohort| {
            let assessment = metrics::assess(risks, cohort, thresholds, runner)?;
            Ok((assessment, cohort.sizes(), cohort.degrees_of_freedom()))
        };
        let everyone = Cohort::new(outcomes, weights, clusters.as_deref(), prevalence);
        let Some(subgroups) = &subgroups else {
            return Ok(vec![assess(risks.to_vec(), &everyone)?]);
        };
        let part = |rows: &Vec<usize>| {
            assess(rows.iter().map(|&row| risks[row]).collect(), &everyone.part(rows))
        };
        subgroups.iter().map(part).collect::<Result<Vec<_>>>()
    })?;
    Ok(unnamed(found.into_iter().map(|(found, [others, events], df)| {
        let per_group = |value: fn(&RiskGroup) -> f64| doubles(found.groups.iter().map(value));
        list!(
            n = others + events,
            events = events,
            df = df,
            metric = Scores::NAMES.to_vec(),
            scores = uncertain(&found.scores),
            curve = uncertain(&found.curve),
            groups = list!(
                n = per_group(|group| group.individuals),
                events = per_group(|group| group.events),
                risk = per_group(|group| group.expected / group.individuals),
                observed = per_group(|group| group.events / group.individuals)
            ),
            net_benefit = uncertain(&found.net_benefit),
            grid = found.grid,
            treat_all = found.treat_all
        )
    })))
}

/// The counts of a model's rows, weighted to any `prevalence` of its study.
fn in_population(model: &Fields, rows: usize) -> Outcome<Counts> {
    let prevalence =
        |model: &Fields, name: &str| model.list(name)?.optional("prevalence", Fields::number);
    Ok(metrics::in_population(
        outcomes(model, rows)?,
        model.optional("study", prevalence)?.flatten(),
    ))
}

#[extendr]
fn rust_population_weights(model: List) -> Outcome<Robj> {
    let model = Fields::new(&model);
    let rows = model.doubles("trials")?.len();
    Ok(doubles(in_population(&model, rows)?.trials.into_iter().take(rows)))
}

// `eta` holds the log odds in the population of a fit with `df` degrees of freedom.
#[extendr]
fn rust_goodness_of_fit(model: List, eta: &[f64], df: f64) -> Outcome<List> {
    let (model, mut offset) = (Fields::new(&model), vec![0.0; eta.len()]);
    let given = model.optional("offset", Fields::doubles)?.unwrap_or_default();
    offset.iter_mut().zip(given).for_each(|(offset, given)| *offset = *given);
    let counts = in_population(&model, eta.len())?;
    let found = GoodnessOfFit::new(eta, df, &counts, &offset, model.flag("intercept")?)?;
    Ok(list!(
        R2_Tjur = found.tjur,
        RMSE = found.brier.sqrt(),
        Log_loss = found.log_loss,
        PCP = 1.0 - found.absolute_error,
        coxsnell = found.cox_snell,
        nagelkerke = found.nagelkerke,
        mcfadden = doubles(found.mcfadden),
        efron = found.efron
    ))
}

/// A list of `models` and their `recipes`, one per imputation, and `terms`: the predictor columns
/// of each term.
fn read_procedure(procedure: &Robj) -> Outcome<(Vec<Imputation>, Vec<Vec<usize>>)> {
    let as_list = |value: &Robj| value.as_list().ok_or_else(|| Failure::malformed("fit"));
    let procedure = Fields::new(&as_list(procedure)?);
    let each = |name| as_list(procedure.get(name).ok_or_else(|| Failure::malformed(name))?);
    let imputation = |(model, recipe): (Robj, Robj)| {
        let (data, recipe) = (read_data(&as_list(&model)?)?, Fields::new(&as_list(&recipe)?));
        let rng = random::stream(recipe.optional("seed", Fields::seed)?.unwrap_or(0), &[]);
        Ok(Imputation { method: recipe::method(&recipe, &data)?, data, rng })
    };
    let pairs = each("models")?.values().zip(each("recipes")?.values());
    let imputations: Vec<Imputation> = pairs.map(imputation).collect::<Outcome<_>>()?;
    let data = &imputations.first().ok_or_else(|| Failure::malformed("models"))?.data;
    let terms = procedure.index_sets("terms", recipe::predictors(data))?;
    let terms = terms.into_iter().map(|term| recipe::design_columns(term, data)).collect();
    Ok((imputations, terms))
}

// `request` has `samples` for the bootstrap, and `folds` with `repeats` for cross-validation.
#[extendr]
fn rust_validate(procedures: List, request: List, host: List) -> Outcome<List> {
    let read = procedures.values().map(|procedure| read_procedure(&procedure));
    let (read, request) = (read.collect::<Outcome<Vec<_>>>()?, Fields::new(&request));
    let validation = InternalValidation {
        cross_validation: request.optional("folds", |request, name| {
            Ok(CrossValidation { folds: request.count(name)?, repeats: request.count("repeats")? })
        })?,
        bootstrap_samples: request.count("samples")?,
        seed: request.seed("seed")?,
        thresholds: request.numbers("thresholds")?,
    };
    let found = host::run(host, |runner| {
        let procedures = read.iter().map(|(all, terms)| Procedure::new(all, terms, runner));
        validation.run(&procedures.collect::<Result<Vec<_>>>()?, runner)
    })?;
    Ok(unnamed(found.into_iter().map(report)))
}

fn corrected(values: &[Corrected]) -> List {
    list!(
        apparent = doubles(values.iter().map(|value| value.apparent)),
        estimate = doubles(values.iter().map(|value| value.corrected.value)),
        error = doubles(values.iter().map(|value| value.standard_error)),
        mcse = doubles(values.iter().map(|value| value.corrected.mcse)),
        replicates = Vec::from_iter(values.iter().map(|value| value.replicates as i32)),
        is_median = Vec::from_iter(values.iter().map(|value| value.is_median))
    )
}

fn counts(tally: &Tally, failed: usize) -> List {
    list!(
        models = tally.models as i32,
        separated = tally.separated as i32,
        lost_column = tally.lost_column as i32,
        empty = tally.empty as i32,
        failed = failed as i32
    )
}

fn report(report: ValidationReport) -> List {
    list!(
        metric = Scores::NAMES.to_vec(),
        scores = corrected(&report.scores),
        differences = corrected(&report.differences),
        grid = report.grid,
        curve = corrected(&report.curve),
        net_benefit = corrected(&report.net_benefit),
        treat_all = report.treat_all,
        df = report.degrees_of_freedom,
        counts = counts(&report.tally, report.failed),
        included = doubles(report.tally.included.iter().map(|&count| count as f64)),
        resampled_risks = matrix(report.risks.len(), &report.resampled_risks),
        risks = report.risks,
        instability = doubles([report.instability])
    )
}

#[extendr]
fn rust_validate_centres(procedure: Robj, request: List, host: List) -> Outcome<List> {
    let ((imputations, terms), request) = (read_procedure(&procedure)?, Fields::new(&request));
    let centres = labels(&request, "centre", imputations[0].data.observations.len())?;
    let seed = request.seed("seed")?;
    let found = host::run(host, |runner| {
        Procedure::new(&imputations, &terms, runner)?.validate_by_centre(&centres, seed, runner)
    })?;
    let per_centre = |value: fn(&Centre) -> f64| doubles(found.centres.iter().map(value));
    let scores =
        |k: usize| uncertain(&Vec::from_iter(found.centres.iter().map(|one| one.scores[k])));
    Ok(list!(
        metric = POOLED.map(|metric| Scores::NAMES[metric]).to_vec(),
        n = per_centre(|centre| centre.sizes[0] + centre.sizes[1]),
        events = per_centre(|centre| centre.sizes[1]),
        df = per_centre(|centre| centre.degrees_of_freedom),
        scores = unnamed((0..POOLED.len()).map(scores)),
        apparent = doubles(found.apparent),
        pooled = uncertain(&found.pooled.each_ref().map(|pooled| pooled.mean)),
        tau_squared = doubles(found.pooled.iter().map(|pooled| pooled.tau_squared)),
        used = Vec::from_iter(found.pooled.iter().map(|pooled| pooled.count as i32)),
        counts = counts(&found.tally, found.centres.len() - found.tally.models)
    ))
}

extendr_module! {
    mod validation;
    fn rust_assess;
    fn rust_population_weights;
    fn rust_goodness_of_fit;
    fn rust_validate;
    fn rust_validate_centres;
}
