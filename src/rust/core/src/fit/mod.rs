//! The estimators.

pub mod boost;
pub mod elastic_net;
pub mod heuristic;
pub mod intercept;
pub mod likelihood;
pub mod separation;
