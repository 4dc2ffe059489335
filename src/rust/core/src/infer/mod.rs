//! Inference for maximum-likelihood and Firth fits.

pub mod covariance;
pub mod profile;
pub mod test;
