//! Case-control studies of rare exposures after Doerken et al. (2019).

mod analysis;
mod dependence;
mod population;
mod registry;
mod study;
mod subsample;

pub use analysis::{Analysis, Estimator, Finding, Replicate, Rules};
pub use dependence::{Dependence, Infeasible};
pub use population::Population;
pub use registry::Registry;
pub use study::{SparseValues, Study};
pub use subsample::Subsampler;
