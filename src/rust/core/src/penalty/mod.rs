//! What is added to a log-likelihood.

pub mod elastic_net;
mod log_f;
mod prior;

pub use log_f::LogF;
pub use prior::Prior;
