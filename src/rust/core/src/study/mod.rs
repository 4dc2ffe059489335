//! Simulation studies, and the sample sizes that they call for.

pub mod exposure;
pub mod plan;
pub mod prediction;
