//! What is added to a log-likelihood.

mod prior;

pub use prior::Prior;
