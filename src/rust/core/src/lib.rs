//! The statistics of rarelogit, free of R. Each module imports only from those listed before it.

// Errors, random streams, threads.
pub mod base;

// Dense and sparse matrices. They know nothing of outcomes.
pub mod matrix;

// A study's rows: standardised, collapsed, resampled and dealt to folds.
pub mod data;

// How well a linear predictor explains the outcomes.
pub mod likelihood;

// What is added to the likelihood: priors and shrinkage penalties.
pub mod penalty;

// Maximisers: Newton's method, penalty paths, boosting.
pub mod solve;

// Covariances, tests and confidence limits.
pub mod infer;

// The estimators with their tuning and selection, behind one entry.
pub mod method;

// The bootstrap, validation and measures of performance.
pub mod resample;

// Simulation studies and sample sizes.
pub mod study;

// Other packages' conventions, as settings of the above.
pub mod compat;
