//! Case-control studies of rare exposures after Doerken et al. (2019).

mod analysis;
mod dependence;
mod population;
mod registry;
mod study;
mod subsample;
mod summary;

pub use analysis::{
    AnalysisRules, Estimator, ExposureAnalysis, ExposureEstimates, ExposureReplicate,
};
pub use dependence::{Dependence, Infeasible};
pub use population::ExposurePopulation;
pub use registry::Registry;
pub use study::{CaseControlStudy, SparseValues};
pub use subsample::Subsampler;
pub use summary::ExposureRecords;
