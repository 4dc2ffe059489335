//! A common exposure moves the log odds of many rows, but each only a little. Its part in the
//! log-likelihood is then a power series in its coefficient `b`, whose terms take one reading of
//! the rows.
//!
//! The exposure is first adjusted for the covariates. Their coefficients then move only with `b^2`,
//! so a step in them counts as two orders. The series ends at the sixth order.

use faer::Mat;
use pulp::{Arch, Simd};

use super::Exposure;
use crate::data::{Data, Observation};
use crate::likelihood::logistic::expit;
use crate::matrix::design::{Dense, Design};
use crate::matrix::linalg::{
    Cholesky, add_scaled, dot, product, sum, trace_of_product, weighted_squares,
};
use crate::solve::newton::{Objective, Point};

const ORDER: usize = 6;

/// The most that the next order may add to the log-likelihood, if none of its terms cancel.
const ERROR_BOUND: f64 = 1e-3;

/// Jeffreys' prior is so much smaller than the likelihood that this order is enough for it.
const PRIOR_ORDER: usize = 4;

/// The information has the prior's terms in `b` up to this power.
const POWERS_IN_INFORMATION: usize = 2;

/// So many rows stay in cache while all their terms are summed.
const BLOCK_ROWS: usize = 1504;

/// A function of the step in the covariates' coefficients, at no step.
#[derive(Clone)]
struct Quadratic {
    value: f64,
    score: Vec<f64>,
    information: Mat<f64>,
}

impl Quadratic {
    fn zero(width: usize) -> Self {
        Self { value: 0.0, score: vec![0.0; width], information: Mat::zeros(width, width) }
    }
}

/// The derivatives by `b` at 0, from the first on.
struct Derivatives(Vec<Quadratic>);

impl Derivatives {
    /// The derivative of that `order` at `b`, about the covariates' `step`.
    fn at(&self, order: usize, b: f64, step: &[f64]) -> Quadratic {
        let Quadratic { mut value, mut score, mut information } = Quadratic::zero(step.len());
        let mut factor = 1.0;
        for power in order..=self.0.len() {
            if let Some(term) = power.checked_sub(1).map(|index| &self.0[index]) {
                value += factor * term.value;
                add_scaled(&mut score, factor, &term.score);
                if power <= POWERS_IN_INFORMATION {
                    information += factor * &term.information;
                }
            }
            factor *= b / (power + 1 - order) as f64;
        }
        let bend = product(&information, step);
        value += dot(&score, step) - 0.5 * dot(&bend, step);
        add_scaled(&mut score, -1.0, &bend);
        Quadratic { value, score, information }
    }
}

pub struct Series {
    /// Of the exposure on the covariates.
    pub regression: Vec<f64>,
    likelihood: Derivatives,
    /// What Jeffreys' prior has beyond the log-determinant of the series' own information.
    prior: Derivatives,
    /// The sums of each row's weight times the even powers of its adjusted dose, from 0 on.
    even_moments: [f64; ORDER / 2 + 2],
}

impl Series {
    /// Whether it holds at `b` and at this squared distance of the covariates, in standard errors.
    pub fn reaches(&self, b: f64, distance: f64) -> bool {
        let taylor =
            |size: f64, power: usize| (1..=power).map(|k| size / k as f64).product::<f64>();
        let typical_move = (distance / self.even_moments[0]).sqrt();
        // Of an odd power, by the Cauchy-Schwarz inequality.
        let moment =
            |power: usize| (self.even_moments[power / 2] * self.even_moments[power / 2 + 1]).sqrt();
        let term = |steps: usize| {
            let power = ORDER + 1 - 2 * steps;
            taylor(typical_move, steps) * taylor(b.abs(), power) * moment(power)
        };
        // The exposure's own information is a second derivative, and Jeffreys' prior has its log.
        let of_prior = taylor(b.abs(), ORDER - 1) * moment(ORDER + 1) / self.even_moments[1];
        (0..=ORDER / 2).map(term).sum::<f64>() + of_prior < ERROR_BOUND
    }

    /// Adds its part to the score and information, in which `b` comes last, and returns its value.
    pub fn add_to(
        &self,
        b: f64,
        step: &[f64],
        score: &mut [f64],
        information: Option<&mut Mat<f64>>,
    ) -> f64 {
        let (last, prior) = (step.len(), self.prior.at(0, b, step));
        let [own, first, second] = [0, 1, 2].map(|order| self.likelihood.at(order, b, step));
        [&own, &prior].iter().for_each(|part| add_scaled(&mut score[..last], 1.0, &part.score));
        score[last] += first.value + self.prior.at(1, b, step).value;
        if let Some(information) = information {
            for j in 0..last {
                add_scaled(
                    &mut information.col_as_slice_mut(j)[..last],
                    1.0,
                    own.information.col_as_slice(j),
                );
                information[(last, j)] -= first.score[j];
                information[(j, last)] -= first.score[j];
            }
            information[(last, last)] -= second.value;
        }
        own.value + prior.value
    }

    /// Adds its part to the gradient of the information's log-determinant. `inverse` is the lower
    /// triangle of the information's inverse.
    pub fn add_leverage(&self, b: f64, step: &[f64], inverse: &Mat<f64>, gradient: &mut [f64]) {
        let last = step.len();
        let [first, second, third] = [1, 2, 3].map(|order| self.likelihood.at(order, b, step));
        let (edge, corner) =
            (Vec::from_iter((0..last).map(|j| inverse[(last, j)])), inverse[(last, last)]);
        add_scaled(&mut gradient[..last], 2.0, &product(&first.information, &edge));
        add_scaled(&mut gradient[..last], -corner, &second.score);
        gradient[last] += trace_of_product(&first.information, inverse)
            - 2.0 * dot(&edge, &second.score)
            - corner * third.value;
    }
}

/// Every observation on a row of its own, at the covariates' fit.
pub struct Rows {
    blocks: Vec<Block>,
    information: Cholesky,
    /// Of Jeffreys' prior; 0 for another.
    tau: f64,
}

struct Block {
    design: Design,
    residuals: Vec<f64>,
    /// The weights, and their derivatives by the log odds.
    weights: [Vec<f64>; ORDER - 1],
    /// Of the log odds. The log-determinant of the information rises so much with each weight.
    variances: Vec<f64>,
}

impl Rows {
    /// `point` is the covariates' fit, and `covariates` gives a design row's.
    pub fn new<'a>(
        data: &Data,
        objective: Objective,
        point: &Point,
        covariates: impl Fn(u32) -> &'a [f64],
    ) -> Self {
        let eta = objective.linear_predictor(&point.theta);
        let information = point.information.factor.clone();
        let block = |units: &[Observation]| {
            let design =
                Design::Dense(Dense::from_columns(units.len(), point.theta.len(), |j, out| {
                    out.iter_mut()
                        .zip(units)
                        .for_each(|(out, unit)| *out = covariates(unit.row)[j]);
                }));
            let mut residuals = vec![0.0; design.rows()];
            let mut weights = std::array::from_fn(|_| residuals.clone());
            for (i, &Observation { row, events, trials, .. }) in units.iter().enumerate() {
                let risk = expit(eta[row as usize]);
                let (v, skew) = (risk * (1.0 - risk), 1.0 - 2.0 * risk);
                let shares = [
                    1.0,
                    skew,
                    1.0 - 6.0 * v,
                    skew * (1.0 - 12.0 * v),
                    1.0 - v * (30.0 - 120.0 * v),
                ];
                weights.iter_mut().zip(shares).for_each(|(all, share)| all[i] = trials * v * share);
                residuals[i] = events - trials * risk;
            }
            Block { variances: design.quadratic_forms(&information), design, residuals, weights }
        };
        let blocks = data.observations.chunks(BLOCK_ROWS).map(block).collect();
        Self { blocks, information, tau: objective.prior.tau().unwrap_or_default() }
    }

    /// In units of the largest dose. `None` unless it is likely to hold as far as `deviate` standard
    /// errors beyond the estimate.
    pub fn series(&self, exposure: &Exposure, deviate: f64) -> Option<Series> {
        let (width, unit) = (self.information.order(), exposure.largest_dose().recip());
        let mut doses = vec![0.0; self.blocks.iter().map(|block| block.design.rows()).sum()];
        exposure.non_zero.iter().for_each(|&(row, dose)| doses[row] = dose * unit);
        let (columns, mut regression) = (Vec::from_iter(0..width), vec![0.0; width]);
        for (block, doses) in self.blocks.iter().zip(doses.chunks(BLOCK_ROWS)) {
            add_scaled(
                &mut regression,
                1.0,
                &block.design.cross(&columns, &times(doses, &block.weights[0])),
            );
        }
        self.information.solve(&mut regression);

        let zeros = |order: usize| Derivatives(vec![Quadratic::zero(width); order]);
        let (negated, mut missing) =
            (Vec::from_iter(regression.iter().map(|r| -r)), &exposure.missing[..]);
        let (likelihood, prior) = (zeros(ORDER), zeros(PRIOR_ORDER));
        let mut series = Series { regression, likelihood, prior, even_moments: Default::default() };
        for (index, (block, doses)) in
            self.blocks.iter().zip(doses.chunks_mut(BLOCK_ROWS)).enumerate()
        {
            block.design.add_product(&columns, &negated, doses);
            let own;
            (own, missing) =
                missing.split_at(missing.partition_point(|row| row / BLOCK_ROWS == index));
            own.iter().for_each(|row| doses[row % BLOCK_ROWS] = 0.0);
            block.add_terms(doses, self.tau, &mut series);
        }
        let (score, information) = (series.likelihood.0[0].value, series.even_moments[1]);
        let furthest = score.abs() / information + deviate / information.sqrt();
        series.reaches(furthest, 0.0).then_some(series)
    }
}

impl Block {
    /// The log-likelihood's derivatives by a row's log odds are its residual, and then minus those
    /// of its weight. `doses` are adjusted.
    fn add_terms(&self, doses: &[f64], tau: f64, series: &mut Series) {
        let (design, columns) = (&self.design, &self.design.all_columns());
        let mut powers = doses.to_vec();
        series.likelihood.0[0].value += dot(&self.residuals, doses);
        series.even_moments[0] += sum(&self.weights[0]);
        for power in 1..=ORDER {
            let weighted = |derivative: usize| times(&powers, &self.weights[derivative]);
            if let Some(moment) = series.even_moments.get_mut(power) {
                *moment += weighted_squares(&self.weights[0], &powers);
            }
            let term = &mut series.likelihood.0[power - 1];
            if power > 1 {
                term.value -= dot(&powers, &self.weights[power - 2]);
            }
            if power + 2 <= ORDER {
                add_scaled(&mut term.score, -1.0, &design.cross(columns, &weighted(power - 1)));
            }
            if power <= POWERS_IN_INFORMATION {
                term.information += design.gram(columns, &weighted(power));
            }
            match series.prior.0.get_mut(power - 1).filter(|_| tau > 0.0) {
                Some(term) if power > POWERS_IN_INFORMATION => {
                    term.value += tau * dot(&self.variances, &weighted(power));
                }
                Some(term) => {
                    let slopes = times(&self.variances, &weighted(power + 1));
                    add_scaled(&mut term.score, tau, &design.cross(columns, &slopes));
                }
                None => {}
            }
            powers = times(&powers, doses);
        }
    }
}

#[pulp::with_simd(times = Arch::new())]
#[inline(always)]
fn times_in<'a, S: Simd>(_simd: S, left: &'a [f64], right: &'a [f64]) -> Vec<f64> {
    let mut products = left.to_vec();
    products.iter_mut().zip(right).for_each(|(left, right)| *left *= right);
    products
}
