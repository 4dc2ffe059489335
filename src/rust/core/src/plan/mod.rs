//! The sample size that a prediction model needs.

mod criterion;
pub mod riley;
mod search;

pub use criterion::{Criterion, Goal};
pub use search::{Answer, CurvePoint, Limits, Plan, Requirement};

use self::criterion::Trial;
use crate::error::Result;
use crate::runner::Runner;
use crate::simulate::{Batch, Protocol, Replicate, Scenario, Strategy, Validation, simulate};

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
    let protocol = Protocol {
        strategies: vec![strategy],
        validation: Validation::Exact,
        counts_separation: false,
    };
    let trial = |replicate: &Replicate| Trial {
        performance: replicate.models[0].as_ref().map(|model| model.performance),
        controls: replicate.controls,
    };
    search::search(study, goals, limits, |size, replicates| {
        let results = simulate(&[Batch { scenario, size, replicates }], &protocol, runner)?;
        Ok(results.iter().flatten().map(trial).collect())
    })
}
