//! Chooses the amount of shrinkage.

pub mod boost;
mod curve;
pub mod elastic_net;
mod measure;

pub use curve::{Curve, FoldScores, Rule};
pub use measure::Measure;
