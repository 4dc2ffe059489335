//! Seeded property tests on small, awkward problems.

mod elastic_net;
mod invariance;
mod likelihood;
mod problem;
mod resampling;
