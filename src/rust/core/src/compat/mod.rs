//! Other packages' conventions.

pub mod glmnet;
