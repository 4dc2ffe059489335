//! Inference for maximised likelihoods.

pub mod coefficient;
mod cone;
pub mod covariance;
pub mod determined;
pub mod exact;
pub mod inference;
pub mod pool;
pub mod profile;
pub mod robust;
pub mod rubin;
pub mod scan;
pub mod test;
pub mod trace;
