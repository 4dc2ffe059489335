//! The statistics of rarelogit, free of R.

pub mod data;
pub mod design;
pub mod error;
pub mod input;
pub mod linalg;
pub mod logistic;
pub mod random;
pub mod runner;
pub mod sample;
