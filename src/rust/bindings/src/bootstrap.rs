//! Percentile bootstrap intervals for the coefficients of any recipe.

use extendr_api::prelude::*;
use rarelogit_core::base::random;
use rarelogit_core::resample::bootstrap::Bootstrap;
use rarelogit_core::resample::few_events::widen;

use crate::convert::{Fields, doubles, list};
use crate::host::{self, Failure, Outcome};
use crate::predictors::read_data;
use crate::recipe;

// `request` holds `replicates`, `level`, `seed`, and the finite `coefficients` of the whole data.
#[extendr]
fn rust_bootstrap(model: List, recipe: List, request: List, host: List) -> Outcome<List> {
    let (data, request) = (read_data(&model)?, Fields::new(&request));
    let (method, sample) = (recipe::method(&Fields::new(&recipe), &data)?, data.sample());
    let bootstrap =
        Bootstrap { replicates: request.count("replicates")?, level: request.number("level")? };
    let mut rng = random::stream(request.seed("seed")?, &[]);
    let coefficients = request.doubles("coefficients")?;
    if coefficients.len() != data.design.width() {
        return Err(Failure::malformed("coefficients"));
    }
    let (found, widened) = host::run(host, |runner| {
        let mut found = bootstrap.run(&method, &sample, &mut rng, runner)?;
        let widened =
            widen(&mut found.intervals, bootstrap.level, &method, coefficients, &sample, runner)?;
        Ok((found, widened))
    })?;
    let intervals = || found.intervals.iter();
    Ok(list!(
        lower = doubles(intervals().map(|interval| interval.lower)),
        upper = doubles(intervals().map(|interval| interval.upper)),
        inclusion = doubles(intervals().map(|interval| interval.inclusion)),
        selected = intervals().map(|interval| interval.excludes_zero()).collect::<Vec<_>>(),
        exact = widened,
        failed = found.failed as i32
    ))
}

extendr_module! {
    mod bootstrap;
    fn rust_bootstrap;
}
