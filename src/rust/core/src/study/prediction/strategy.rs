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
use crate::penalty::{LogF, Prior};
use crate::solve::boost::Standardize;
use crate::solve::fit::{Correction, LikelihoodMethod};
use crate::solve::path::{Grid, Penalty};

/// With fewer events or non-events than this, tuning leaves out one observation at a time.
pub const FEWEST_FOR_TEN_FOLDS: f64 = 8.0;
pub(super) const FOLDS: u32 = 10;

/// The paper's thresholds of elimination. For one parameter, the first is the same as AIC.
const AIC_LEVEL: f64 = 0.157;
const TEST_LEVEL: f64 = 0.05;

/// glmnet's default grid has 99 steps that fall by 1e-4. For ridge the paper takes 100 more.
const RIDGE_LAMBDAS: usize = 200;

/// The precision of standardised slopes that are normal with a standard deviation of 1/2.
const TYPICAL_PRECISION: f64 = 4.0;

/// The defaults of `logit_logf()` and `logit_boost()`.
const LOG_F_M: f64 = 1.0;
const BOOST_STEPS: usize = 500;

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
    LogF,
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
    let mut folds: Vec<u32> = (0..FOLDS).cycle().take(size).collect();
    folds.shuffle(rng);
    folds
}

impl Strategy {
    pub fn is_tuned(self) -> bool {
        matches!(self, Self::Ridge | Self::Lasso | Self::ElasticNet | Self::Boost)
    }

    /// Whether its needs are near those of maximum likelihood, for which there are formulas.
    pub fn is_like_ml(self) -> bool {
        matches!(self, Self::Ml | Self::Firth | Self::Flic | Self::Flac | Self::LogF)
    }

    pub(super) fn method(
        self,
        size: usize,
        predictors: usize,
        folds: impl FnOnce() -> Vec<u32>,
    ) -> Method {
        let backward = |likelihood, threshold| {
            let terms = Term::one_per_predictor(predictors);
            Method::Stepwise(likelihood, Stepwise::new(Direction::Backward, threshold, terms))
        };
        let corrected = |correction| {
            Method::Likelihood(LikelihoodMethod { correction, ..LikelihoodMethod::FIRTH })
        };
        let net = |alpha, grid, tuning| {
            Method::ElasticNet(ElasticNet {
                penalty: Penalty::new(alpha),
                grid,
                tuning,
                extend: false,
            })
        };
        let tuned = |alpha, grid| {
            // The paper tuned with glmnet.
            let (folds, measure) = (Folds::Given(folds()), Measure::CappedDeviance);
            net(alpha, grid, Some(Tuning { folds, measure, rule: Rule::Best }))
        };
        match self {
            Self::Ml => Method::Likelihood(LikelihoodMethod::ML),
            Self::MlAic => backward(LikelihoodMethod::ML, AIC_LEVEL),
            Self::MlP => backward(LikelihoodMethod::ML, TEST_LEVEL),
            Self::Heuristic => Method::Heuristic(Fallback::MaximumLikelihood),
            Self::Firth => Method::Likelihood(LikelihoodMethod::FIRTH),
            Self::FirthAic => backward(LikelihoodMethod::FIRTH, AIC_LEVEL),
            Self::FirthP => backward(LikelihoodMethod::FIRTH, TEST_LEVEL),
            Self::Flic => corrected(Correction::Flic),
            Self::Flac => corrected(Correction::Flac),
            Self::LogF => {
                let prior = Prior::LogF(LogF::on_slopes(LOG_F_M, predictors));
                Method::Likelihood(LikelihoodMethod::new(prior))
            }
            Self::Ridge => {
                let ratio = Some(1e-4_f64.powf((RIDGE_LAMBDAS - 1) as f64 / 99.0));
                tuned(0.0, Grid::Automatic { count: RIDGE_LAMBDAS, ratio, stop: None })
            }
            Self::Lasso => tuned(1.0, Grid::DEFAULT),
            Self::ElasticNet => tuned(0.5, Grid::DEFAULT),
            Self::UntunedRidge => {
                net(0.0, Grid::Given(vec![TYPICAL_PRECISION / size as f64]), None)
            }
            Self::Boost => Method::Boost(Boost {
                steps: BOOST_STEPS,
                extend: true,
                penalty: None,
                stop: Stop::Aic,
                unpenalized: Vec::new(),
                standardize: Standardize::NonBinary,
            }),
        }
    }
}
