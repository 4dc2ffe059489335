//! Pools the profiles of one likelihood recipe over imputed data sets.

use extendr_api::prelude::*;
use rarelogit_core::base::error::Result;
use rarelogit_core::base::runner::Runner;
use rarelogit_core::data::Data;
use rarelogit_core::infer::inference::Inference;
use rarelogit_core::infer::pool::PooledProfile;
use rarelogit_core::infer::profile::Side;
use rarelogit_core::infer::test::TestKind;

use crate::convert::{Fields, doubles, list, matrix};
use crate::host::{self, Failure, Outcome};
use crate::predictors::read_data;
use crate::recipe;

struct Pooled {
    lower: f64,
    upper: f64,
    p_value: f64,
    cdf: Vec<f64>,
    is_exact: bool,
    is_penalty_only: bool,
}

// `request` holds `columns` (positions among the coefficients), `level` and optionally `method` and `at`:
// values
// at which the pooled distribution function is wanted, returned as a column of `cdf` per coefficient.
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
    let samples: Vec<_> = data.iter().map(Data::sample).collect();
    let pooled = host::run(host, |runner| {
        let fits = samples.iter().map(|sample| likelihood.fit(sample, None, runner));
        let fits = fits.collect::<Result<Vec<_>>>()?;
        let cost = 10 * fits.len() * fits[0].refit_cost();
        let inference = |(fit, sample)| Inference::new(fit, sample, method);
        let inferences: Vec<Inference> = fits.iter().zip(&samples).map(inference).collect();
        runner.map(columns.len(), cost, |index, runner| {
            summarise(PooledProfile::new(&inferences, columns[index], runner)?, level, &at, runner)
        })
    })?;
    let cdf: Vec<&Vec<f64>> = pooled.iter().map(|one| &one.cdf).collect();
    Ok(list!(
        lower = doubles(pooled.iter().map(|one| one.lower)),
        upper = doubles(pooled.iter().map(|one| one.upper)),
        p_value = doubles(pooled.iter().map(|one| one.p_value)),
        exact = Vec::from_iter(pooled.iter().map(|one| one.is_exact)),
        penalty_only = Vec::from_iter(pooled.iter().map(|one| one.is_penalty_only)),
        cdf = matrix(at.len(), &cdf)
    ))
}

fn summarise(
    profile: Option<PooledProfile>,
    level: f64,
    at: &[f64],
    runner: &Runner,
) -> Result<Pooled> {
    let Some(profile) = profile else {
        let none = f64::NAN;
        return Ok(Pooled {
            lower: none,
            upper: none,
            p_value: none,
            cdf: vec![none; at.len()],
            is_exact: false,
            is_penalty_only: false,
        });
    };
    Ok(Pooled {
        lower: profile.limit(Side::Lower, level, runner)?,
        upper: profile.limit(Side::Upper, level, runner)?,
        p_value: profile.p_value(runner)?,
        is_exact: profile.kind() == TestKind::Exact,
        is_penalty_only: profile.is_penalty_only(),
        cdf: at.iter().map(|&value| Ok(profile.tails(value, runner)?.0)).collect::<Result<_>>()?,
    })
}

extendr_module! {
    mod pool;
    fn rust_pool;
}
