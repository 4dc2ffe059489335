//! Measures of predictive performance.

mod assess;
mod calibration;
mod cohort;
mod curve;
mod errors;
mod goodness;
mod predictions;

pub use assess::{Assessment, RiskGroup, assess};
pub use cohort::{Cohort, Linearised, in_population};
pub use curve::Spline;
pub use goodness::GoodnessOfFit;
pub use predictions::{Predictions, Scores, benefit_of_treating_all, pad};
