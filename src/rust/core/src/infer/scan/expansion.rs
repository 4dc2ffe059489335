//! A likelihood in which the rows whose fit hardly moves are replaced by a cubic expansion, so
//! that they need not be read again.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use faer::Mat;

use super::series::Series;
use crate::base::error::Result;
use crate::data::Counts;
use crate::likelihood::{
    Binomial, Comparisons, Evaluation, Leverage, Likelihood, Loss, RowDerivatives, logistic,
};
use crate::matrix::design::{Derivatives, Design};
use crate::matrix::linalg::{Cholesky, add_scaled, difference, dot, product, trace_of_product};
use crate::solve::newton::Objective;

/// The most by which the expansion may miss the log-likelihood; it usually misses by a tenth of that.
const ERROR_BOUND: f64 = 1e-4;

/// The log-likelihood of some rows and its first three derivatives.
#[derive(Clone)]
struct Cubic {
    value: f64,
    score: Vec<f64>,
    information: Mat<f64>,
    /// The derivative of the information by each coefficient.
    third: Vec<Mat<f64>>,
}

impl Cubic {
    fn new(objective: Objective, theta: &[f64]) -> Self {
        let design = objective.design;
        let Evaluation { value, score, information, rows } =
            objective.likelihood.evaluate(design, theta);
        let risks = risks(objective, theta);
        let third = |column: usize| {
            let mut weights = design.column(column);
            let rows = weights.iter_mut().zip(&rows.weights).zip(&risks);
            rows.for_each(|((x, weight), risk)| *x *= weight * (1.0 - 2.0 * risk));
            design.gram(&design.all_columns(), &weights)
        };
        Self { value, score, information, third: (0..theta.len()).map(third).collect() }
    }
}

fn risks(objective: Objective, theta: &[f64]) -> Vec<f64> {
    let eta = objective.linear_predictor(theta);
    let mut risks = vec![0.0; eta.len()];
    logistic::probabilities(&eta, &mut risks);
    risks
}

/// All rows of a model, expanded about its maximum.
pub struct Expansion {
    centre: Vec<f64>,
    cubic: Cubic,
    /// With the prior's curvature. It measures the distance from the centre.
    precision: Mat<f64>,
    /// The information with each row multiplied by the variance of its log odds.
    looseness: Mat<f64>,
    /// What the information's second derivatives add to the Hessian of Jeffreys' prior.
    prior_curvature: Mat<f64>,
    /// The squared distance from the centre, in standard errors, at which the bound typically fails.
    pub reach: f64,
}

impl Expansion {
    pub fn new(objective: Objective, centre: &[f64]) -> Self {
        let (design, point) = (objective.design, objective.at(centre.to_vec()));
        let variances = design.quadratic_forms(&point.information.factor);
        let tau = objective.prior.tau().unwrap_or_default();
        let rows = variances.iter().zip(&point.rows.weights).zip(risks(objective, centre));
        let curvature = |((variance, weight), risk): ((&f64, &f64), f64)| {
            tau * variance * weight * (1.0 - 6.0 * risk * (1.0 - risk))
        };
        let loosened = variances.iter().zip(&point.rows.weights).map(|(v, weight)| v * weight);
        let loosened = Vec::from_iter(loosened);
        Self {
            looseness: design.gram(&design.all_columns(), &loosened),
            reach: (24.0 * ERROR_BOUND * centre.len() as f64 / dot(&loosened, &variances)).sqrt(),
            centre: centre.to_vec(),
            cubic: Cubic::new(objective, centre),
            prior_curvature: design
                .gram(&design.all_columns(), &Vec::from_iter(rows.map(curvature))),
            precision: point.information.matrix,
        }
    }

    /// The likelihood in which `explicit` takes the place of the rows of `removed`. With a `series`,
    /// the other rows depend on one more coefficient.
    pub fn replacing<'a>(
        &'a self,
        removed: Objective,
        explicit: Binomial<'a>,
        series: Option<&'a Series>,
    ) -> Expanded<'a> {
        let (mut rest, removed) = (self.cubic.clone(), Cubic::new(removed, &self.centre));
        rest.value -= removed.value;
        add_scaled(&mut rest.score, -1.0, &removed.score);
        rest.information -= removed.information;
        rest.third.iter_mut().zip(removed.third).for_each(|(third, removed)| *third -= removed);
        Expanded { explicit, whole: self, rest, series, strayed: AtomicBool::new(false) }
    }
}

/// A few rows and the expansion of the rest.
pub struct Expanded<'a> {
    explicit: Binomial<'a>,
    whole: &'a Expansion,
    rest: Cubic,
    series: Option<&'a Series>,
    strayed: AtomicBool,
}

impl Expanded<'_> {
    /// Whether it was ever evaluated out of reach, so that results which used it are void.
    pub fn has_strayed(&self) -> bool {
        self.strayed.load(Relaxed)
    }
}

impl Likelihood for Expanded<'_> {
    fn counts(&self) -> &Counts {
        self.explicit.counts()
    }

    fn offset(&self) -> &[f64] {
        self.explicit.offset()
    }

    fn start(&self, width: usize, _: bool) -> Vec<f64> {
        let mut theta = self.whole.centre.clone();
        theta.resize(width, 0.0);
        theta
    }

    fn pass(
        &self,
        design: &Design,
        columns: &[usize],
        theta: &[f64],
        wanted: Loss,
        out: Derivatives,
    ) -> f64 {
        let step = difference(theta, &self.whole.centre);
        let order = step.len();
        let [distance, looseness] = [&self.whole.precision, &self.whole.looseness]
            .map(|matrix| dot(&step, &product(matrix, &step)));
        // A row's squared move is at most its variance times the distance, which bounds the quartic term.
        if distance * looseness > 24.0 * ERROR_BOUND
            || self.series.is_some_and(|series| !series.reaches(theta[order], distance))
        {
            self.strayed.store(true, Relaxed);
        }
        let Derivatives { residuals, weights, score, mut gram } = out;
        let own = Derivatives { residuals, weights, score, gram: gram.as_deref_mut() };
        let mut loss = self.explicit.pass(design, columns, theta, wanted, own);
        if let Some(series) = self.series {
            loss -= series.add_to(theta[order], &step, score, gram.as_deref_mut());
        }
        let mut change = Mat::zeros(order, order);
        for j in 0..order {
            for (third, &amount) in self.rest.third.iter().zip(&step) {
                add_scaled(change.col_as_slice_mut(j), amount, third.col_as_slice(j));
            }
            if let Some(gram) = &mut gram {
                for part in [&self.rest.information, &change] {
                    add_scaled(&mut gram.col_as_slice_mut(j)[..order], 1.0, part.col_as_slice(j));
                }
            }
        }
        let quadratic = difference(
            &product(&self.rest.information, &step),
            &product(&self.whole.prior_curvature, &step),
        );
        let cubic = product(&change, &step);
        for (factor, part) in [(1.0, &self.rest.score), (-1.0, &quadratic), (-0.5, &cubic)] {
            add_scaled(&mut score[..order], factor, part);
        }
        loss - self.rest.value - dot(&step, &self.rest.score)
            + dot(&step, &quadratic) / 2.0
            + dot(&step, &cubic) / 6.0
    }

    fn leverage(
        &self,
        design: &Design,
        theta: &[f64],
        rows: &RowDerivatives,
        information: &Cholesky,
    ) -> Leverage {
        let mut leverage = self.explicit.leverage(design, theta, rows, information);
        let (inverse, step) = (information.inverse_lower(), difference(theta, &self.whole.centre));
        if let Some(series) = self.series {
            series.add_leverage(theta[step.len()], &step, &inverse, &mut leverage.gradient);
        }
        for (gradient, third) in leverage.gradient.iter_mut().zip(&self.rest.third) {
            *gradient += trace_of_product(third, &inverse);
        }
        leverage
    }

    fn pseudo_information(
        &self,
        design: &Design,
        rows: &RowDerivatives,
        of: &Leverage,
    ) -> Mat<f64> {
        self.explicit.pseudo_information(design, rows, of)
    }

    fn comparisons<'b>(&self, design: &'b Design, eta: Vec<f64>) -> Result<Comparisons<'b>> {
        self.explicit.comparisons(design, eta)
    }
}
