//! Inference for maximum-likelihood and Firth fits.

pub mod bootstrap;
pub mod covariance;
pub mod pool;
pub mod profile;
pub mod scan;
pub mod test;
