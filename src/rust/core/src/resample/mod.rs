//! Repeating a method on resamples, and judging its predictions.

pub mod bootstrap;
pub mod few_events;
pub mod metrics;
pub mod replicates;
pub mod summary;
pub mod validation;
