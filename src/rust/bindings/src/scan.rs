//! Scans of many exposures.

use extendr_api::prelude::*;
use rarelogit_core::infer::scan::{Effect, Finding, Scan, Skipped};

use crate::convert::{Fields, doubles, list};
use crate::host::{self, Outcome};
use crate::predictors::{Predictors, with_input};

// `model` holds the covariates, and `settings` holds `tau` and `chi_squared`.
#[extendr]
fn rust_scan(model: List, exposures: Robj, settings: List, host: List) -> Outcome<List> {
    let (exposures, settings) = (Predictors::new(&exposures)?, Fields::new(&settings));
    let columns = exposures.columns()?;
    let scan = Scan { tau: settings.number("tau")?, chi_squared: settings.number("chi_squared")? };
    let findings =
        with_input(&model, |input| host::run(host, |runner| scan.run(input, &columns, runner)))?;
    let effects = |part: fn(Effect) -> f64| {
        doubles(findings.iter().map(|finding| finding.effect.map_or(f64::NAN, part)))
    };
    let counts = |part: fn(&Finding) -> f64| doubles(findings.iter().map(part));
    Ok(list!(
        estimate = effects(|effect| effect.estimate),
        lower = effects(|effect| effect.lower),
        upper = effects(|effect| effect.upper),
        statistic = effects(|effect| effect.statistic),
        n_exposed = counts(|finding| finding.exposed),
        n_exposed_events = counts(|finding| finding.exposed_events),
        n_used = counts(|finding| finding.used),
        status = findings.iter().map(status).collect::<Vec<_>>()
    ))
}

fn status(finding: &Finding) -> &'static str {
    match finding.effect {
        Ok(_) => "ok",
        Err(Skipped::Constant) => "constant",
        Err(Skipped::Aliased) => "aliased",
        Err(Skipped::NonFinite) => "non_finite",
        Err(Skipped::NotConverged) => "not_converged",
        Err(Skipped::TooFewRows) => "too_few_rows",
    }
}

extendr_module! {
    mod scan;
    fn rust_scan;
}
