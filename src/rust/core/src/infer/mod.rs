//! Inference for maximised likelihoods.

pub mod covariance;
pub mod pool;
pub mod profile;
pub mod scan;
pub mod test;
