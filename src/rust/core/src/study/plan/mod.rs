//! The sample size that a prediction model needs.

mod criterion;
mod estimate;
mod lattice;
pub mod riley;
mod search;
mod strata;
mod trials;

pub use criterion::{Criterion, Target};
pub use lattice::CurvePoint;
pub use search::{Answer, Plan, Requirement, SearchLimits};

use self::estimate::DataSetResult;
use self::trials::{FittedModel, Source};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::study::prediction::{
    Batch, PredictionReplicate, Protocol, Scenario, Strategy, ValidationData, simulate,
};

/// The least sample size at which a strategy meets each target, by simulation.
pub fn plan(
    scenario: &Scenario,
    strategy: Strategy,
    targets: &[Target],
    limits: SearchLimits,
    runner: &Runner,
) -> Result<Answer> {
    let study = riley::PlannedStudy {
        parameters: scenario.population.slopes.len() as f64,
        events_fraction: scenario.truth.events_fraction,
        r_squared: riley::r_squared(scenario.truth),
    };
    let outcome = |replicate: &PredictionReplicate| DataSetResult {
        performance: replicate.models[0].as_ref().map(|model| model.performance),
        controls: replicate.controls,
    };
    let simulate = |model, size, replicates: &[usize]| {
        let protocol = Protocol {
            strategies: vec![match model {
                FittedModel::Planned => strategy,
                FittedModel::StandIn => Strategy::UntunedRidge,
            }],
            validation: ValidationData::Exact,
            counts_separation: false,
            wants_controls: true,
            wants_coefficients: false,
        };
        let batch = |&index: &usize| Batch { scenario, size, replicates: index..index + 1 };
        let batches: Vec<Batch> = replicates.iter().map(batch).collect();
        Ok(simulate(&batches, &protocol, runner)?.iter().flatten().map(outcome).collect())
    };
    search::search(study, targets, limits, Source { simulate, strategy })
}
