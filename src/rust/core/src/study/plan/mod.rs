//! The sample size that a prediction model needs.

mod criterion;
mod estimate;
pub mod riley;
mod search;
mod strata;
mod trials;

pub use criterion::{Criterion, Goal};
pub use search::{Answer, CurvePoint, Limits, Plan, Requirement};

use self::estimate::Outcome;
use self::trials::{Model, Source};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::study::prediction::{
    Batch, Protocol, Replicate, Scenario, Strategy, Validation, simulate,
};

/// The least sample size at which a strategy meets each goal, by simulation.
pub fn plan(
    scenario: &Scenario,
    strategy: Strategy,
    goals: &[Goal],
    limits: Limits,
    runner: &Runner,
) -> Result<Answer> {
    let study = riley::Study {
        parameters: scenario.population.slopes.len() as f64,
        events_fraction: scenario.truth.events_fraction,
        r_squared: riley::r_squared(scenario.truth),
    };
    let outcome = |replicate: &Replicate| Outcome {
        performance: replicate.models[0].as_ref().map(|model| model.performance),
        controls: replicate.controls,
    };
    let simulate = |model, size, replicates: &[usize]| {
        let protocol = Protocol {
            strategies: vec![match model {
                Model::Planned => strategy,
                Model::StandIn => Strategy::UntunedRidge,
            }],
            validation: Validation::Exact,
            counts_separation: false,
            wants_controls: true,
        };
        let batch = |&index: &usize| Batch { scenario, size, replicates: index..index + 1 };
        let batches: Vec<Batch> = replicates.iter().map(batch).collect();
        Ok(simulate(&batches, &protocol, runner)?.iter().flatten().map(outcome).collect())
    };
    search::search(study, goals, limits, Source { simulate, has_stand_in: strategy.is_tuned() })
}
