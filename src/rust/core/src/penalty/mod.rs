//! What is added to a log-likelihood.

pub mod elastic_net;
mod prior;

pub use prior::Prior;
