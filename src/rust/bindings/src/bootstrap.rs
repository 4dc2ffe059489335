//! Percentile bootstrap intervals for the coefficients of any recipe.

use extendr_api::prelude::*;
use rarelogit_core::base::random;
use rarelogit_core::resample::bootstrap::Bootstrap;

use crate::convert::{Fields, doubles, list};
use crate::host::{self, Outcome};
use crate::predictors::read_data;
use crate::recipe;

// `request` holds `replicates`, `level` and `seed`.
#[extendr]
fn rust_bootstrap(model: List, recipe: List, request: List, host: List) -> Outcome<List> {
    let (data, request) = (read_data(&model)?, Fields::new(&request));
    let (method, sample) = (recipe::method(&Fields::new(&recipe), &data)?, data.sample());
    let bootstrap =
        Bootstrap { replicates: request.count("replicates")?, level: request.number("level")? };
    let mut rng = random::stream(request.seed("seed")?, &[]);
    let found = host::run(host, |runner| bootstrap.run(&method, &sample, &mut rng, runner))?;
    let intervals = || found.intervals.iter();
    Ok(list!(
        lower = doubles(intervals().map(|interval| interval.lower)),
        upper = doubles(intervals().map(|interval| interval.upper)),
        inclusion = doubles(intervals().map(|interval| interval.inclusion)),
        selected = intervals().map(|interval| interval.excludes_zero()).collect::<Vec<_>>(),
        failed = found.failed as i32
    ))
}

extendr_module! {
    mod bootstrap;
    fn rust_bootstrap;
}
