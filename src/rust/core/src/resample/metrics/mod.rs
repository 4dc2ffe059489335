//! Measures of predictive performance.

mod assess;
mod calibration;
mod curve;
mod predictions;
mod uncertain;

pub use assess::{Assessment, RiskGroup, assess};
pub use curve::Spline;
pub use predictions::{Predictions, Scores, benefit_of_treating_all, pad};
pub use uncertain::Uncertain;
