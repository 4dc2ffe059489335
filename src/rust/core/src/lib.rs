//! The statistics of rarelogit, free of R.

pub mod data;
pub mod design;
pub mod error;
pub mod fit;
pub mod folds;
pub mod glmnet;
pub mod infer;
pub mod input;
pub mod linalg;
pub mod logistic;
pub mod method;
pub mod metrics;
pub mod newton;
pub mod plan;
pub mod random;
pub mod regression;
pub mod runner;
pub mod sample;
pub mod select;
pub mod simulate;
pub mod tune;
pub mod validation;
