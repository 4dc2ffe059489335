//! Maximisers of penalised likelihoods.

pub mod basis;
pub mod boost;
pub mod fit;
pub mod intercept;
pub mod newton;
pub mod path;
pub mod restarts;
mod restricted;
pub mod separation;
