//! The modelling strategies, as settings of the package's fitters.

use rand::seq::SliceRandom;

use crate::base::random::Rng;
use crate::data::folds::Folds;
use crate::likelihood::measure::Measure;
use crate::method::Method;
use crate::method::heuristic::Fallback;
use crate::method::select::{Direction, Stepwise, Term};
use crate::method::tune::Rule;
use crate::method::tune::boost::{Boost, Stop};
use crate::method::tune::elastic_net::{ElasticNet, Tuning};
use crate::solve::boost::Standardize;
use crate::solve::fit::{Correction, LikelihoodMethod};
use crate::solve::path::{Grid, Penalty};

/// With fewer events or non-events than this, tuning leaves out one observation at a time.
pub const FEWEST_FOR_TEN_FOLDS: f64 = 8.0;

/// Fitted in this order, each elimination to 0.05 continues from the one to 0.157.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strategy {
    Ml,
    MlAic,
    MlP,
    Heuristic,
    Firth,
    FirthAic,
    FirthP,
    Flic,
    Flac,
    Ridge,
    Lasso,
    ElasticNet,
    Boost,
    /// Ridge at a typical lambda: a quick stand-in for the tuned strategies.
    UntunedRidge,
}

/// The fold of each observation. As in the paper, they are not stratified.
pub(super) fn assign_folds(size: usize, leave_one_out: bool, rng: &mut Rng) -> Vec<u32> {
    if leave_one_out {
        return (0..size as u32).collect();
    }
    let mut folds: Vec<u32> = (0..10).cycle().take(size).collect();
    folds.shuffle(rng);
    folds
}

impl Strategy {
    pub fn is_tuned(self) -> bool {
        matches!(self, Self::Ridge | Self::Lasso | Self::ElasticNet | Self::Boost)
    }

    pub(super) fn method(
        self,
        size: usize,
        predictors: usize,
        folds: impl FnOnce() -> Vec<u32>,
    ) -> Method {
        let backward = |likelihood, threshold| {
            let terms = Term::one_per_predictor(predictors);
            Method::Stepwise(
                likelihood,
                Stepwise { direction: Direction::Backward, threshold, terms },
            )
        };
        let corrected = |correction| {
            Method::Likelihood(LikelihoodMethod { correction, ..LikelihoodMethod::FIRTH })
        };
        let tuned = |alpha, grid| {
            let tuning = Tuning {
                folds: Folds::Given(folds()),
                // The paper tuned with glmnet.
                measure: Measure::CappedDeviance,
                rule: Rule::Best,
            };
            Method::ElasticNet(ElasticNet {
                penalty: Penalty::new(alpha),
                grid,
                tuning: Some(tuning),
                extend: false,
            })
        };
        match self {
            Self::Ml => Method::Likelihood(LikelihoodMethod::ML),
            Self::MlAic => backward(LikelihoodMethod::ML, 0.157),
            Self::MlP => backward(LikelihoodMethod::ML, 0.05),
            Self::Heuristic => Method::Heuristic(Fallback::MaximumLikelihood),
            Self::Firth => Method::Likelihood(LikelihoodMethod::FIRTH),
            Self::FirthAic => backward(LikelihoodMethod::FIRTH, 0.157),
            Self::FirthP => backward(LikelihoodMethod::FIRTH, 0.05),
            Self::Flic => corrected(Correction::Flic),
            Self::Flac => corrected(Correction::Flac),
            // The default grid's 99 steps fall by 1e-4; the paper takes 100 more such steps.
            Self::Ridge => tuned(
                0.0,
                Grid::Automatic {
                    count: 200,
                    ratio: Some(1e-4_f64.powf(199.0 / 99.0)),
                    stop: None,
                },
            ),
            Self::Lasso => tuned(1.0, Grid::DEFAULT),
            Self::ElasticNet => tuned(0.5, Grid::DEFAULT),
            // As if standardised slopes were normal with a standard deviation of 1/2.
            Self::UntunedRidge => Method::ElasticNet(ElasticNet {
                penalty: Penalty::new(0.0),
                grid: Grid::Given(vec![4.0 / size as f64]),
                tuning: None,
                extend: false,
            }),
            Self::Boost => Method::Boost(Boost {
                steps: 500,
                extend: true,
                penalty: None,
                stop: Stop::Aic,
                unpenalized: Vec::new(),
                standardize: Standardize::NonBinary,
            }),
        }
    }
}
