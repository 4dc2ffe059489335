//! Pools one likelihood recipe over imputed data sets.

use extendr_api::prelude::*;
use rarelogit_core::base::error::Result;
use rarelogit_core::data::Data;
use rarelogit_core::infer::inference::Inference;
use rarelogit_core::infer::pool::{Pooled, pool_profiles};
use rarelogit_core::infer::rubin::{RubinsRules, Uncertain, pool_tests};
use rarelogit_core::infer::test::Test;

use crate::convert::{Fields, doubles, list, matrix_of};
use crate::host::{self, Failure, Outcome};
use crate::predictors::read_data;
use crate::recipe;

// `request` holds `columns` (positions among the coefficients) and `level`, and optionally:
// * `method`, and `at`: values at which `cdf` gives the pooled distribution functions.
// * `rubin`: the fields of `RubinsRules`, which then take the place of the profiles.
// * `starts`: per fit, as the `start` of `rust_infer()`, or empty.
// * `errors = TRUE`, for each `error` by those rules.
#[extendr]
fn rust_pool(models: List, recipe: List, request: List, host: List) -> Outcome<List> {
    let read = |model: Robj| read_data(&model.as_list().ok_or_else(|| Failure::malformed("fits"))?);
    let data: Vec<Data> = models.values().map(read).collect::<Outcome<_>>()?;
    let width = data.iter().map(|data| data.design.width()).min();
    let request = Fields::new(&request);
    let columns = request.indices("columns", width.ok_or_else(|| Failure::malformed("fits"))?)?;
    let (likelihood, level) =
        (recipe::likelihood(&Fields::new(&recipe), &data[0])?, request.number("level")?);
    let method = recipe::test_method(&request)?;
    let at = request.optional("at", Fields::numbers)?.unwrap_or_default();
    let rules = request.optional("rubin", |request, name| {
        let rules = request.list(name)?;
        let (df, chi_squared) = (rules.number("df")?, rules.number("chi_squared")?);
        Ok(RubinsRules { df, chi_squared, keeps_caution: rules.flag("keeps_caution")? })
    })?;
    let starts = request.optional("starts", Fields::number_sets)?.unwrap_or_default();
    let with_errors = rules.is_some() || request.optional("errors", Fields::flag)? == Some(true);
    let samples: Vec<_> = data.iter().map(Data::sample).collect();
    let (pooled, estimates) = host::run(host, |runner| {
        let start = |k: usize| {
            starts.get(k).map(Vec::as_slice).filter(|start| start.len() == data[k].design.width())
        };
        let fits = (0..data.len()).map(|k| likelihood.fit(&samples[k], start(k), runner));
        let fits = fits.collect::<Result<Vec<_>>>()?;
        let cost = 10 * fits.len() * fits[0].refit_cost();
        let inference = |(fit, sample)| Inference::new(fit, sample, method);
        let fits: Vec<Inference> = fits.iter().zip(&samples).map(inference).collect();
        let estimates = fits.iter().filter(|_| with_errors).map(|fit| fit.estimates(runner));
        let estimates = estimates.collect::<Result<Vec<_>>>()?;
        let pooled = runner.map(columns.len(), cost, |index, runner| match rules {
            Some(rules) => rules.pool(&fits, &estimates, columns[index], runner),
            None => pool_profiles(&fits, columns[index], level, &at, runner),
        })?;
        Ok((pooled, with_errors.then(|| Uncertain::pool(&estimates))))
    })?;
    let number = |k: usize, part: &dyn Fn(&Pooled) -> Option<f64>| {
        pooled[k].as_ref().and_then(part).unwrap_or(f64::NAN)
    };
    let numbers = |part: fn(&Pooled) -> f64| {
        doubles((0..pooled.len()).map(|k| number(k, &|one| Some(part(one)))))
    };
    let flags = |part: fn(&Pooled) -> bool| {
        Vec::from_iter(pooled.iter().map(|one| one.as_ref().is_some_and(part)))
    };
    let error = |k: usize| number(k, &|_| Some(estimates.as_ref()?[columns[k]].standard_error));
    Ok(list!(
        lower = numbers(|one| one.limits[0]),
        upper = numbers(|one| one.limits[1]),
        p_value = numbers(|one| one.p_value),
        error = doubles((0..pooled.len()).map(error)),
        exact = flags(|one| one.is_exact),
        penalty_only = flags(|one| one.is_penalty_only),
        cdf =
            matrix_of(at.len(), pooled.len(), |row, k| number(k, &|one| one.cdf.get(row).copied()))
    ))
}

// `p_values` has a column per test, with its `df`, and a row per imputation.
#[extendr]
fn rust_pool_tests(p_values: RMatrix<f64>, df: &[f64]) -> Outcome<List> {
    let tests = p_values.data().chunks(p_values.nrows().max(1)).zip(df);
    let tests = tests.map(|(p, &df)| pool_tests(p, df as usize)).collect::<Result<Vec<_>>>()?;
    let numbers = |part: fn(&Test) -> f64| {
        doubles(tests.iter().map(|test| test.as_ref().map_or(f64::NAN, part)))
    };
    Ok(list!(statistic = numbers(|test| test.statistic), denominator = numbers(Test::denominator)))
}

extendr_module! {
    mod pool;
    fn rust_pool;
    fn rust_pool_tests;
}
