//! Rules for expectations over one standard normal variable, accurate to about 1e-8.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use crate::matrix::linalg::{dot, padded};

/// The normal distribution has 1e-15 of its mass beyond this.
const REACH: f64 = 8.0;

/// The most log odds between even nodes, and the fewest such nodes per standard deviation.
const EVEN_STEP: f64 = 0.85;
const LEAST_DENSITY: f64 = 2.0;

/// Eight nodes follow a sigmoid over this many log odds to either side of a panel's centre, and over
/// any number if its zero is this many half-widths away.
const GENTLE_CHANGE: f64 = 1.5;
const FAR_FROM_ZERO: f64 = 2.5;

/// A step within a panel this narrow costs no accuracy.
const NARROWEST: f64 = 1e-7;

/// The positive half of the eight-point Gauss-Legendre rule on [-1, 1], as node and weight.
const LEGENDRE: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
];

pub fn normal_cdf(value: f64) -> f64 {
    0.5 * libm::erfc(-value * FRAC_1_SQRT_2)
}

fn normal_density(value: f64) -> f64 {
    (-0.5 * value * value).exp() / TAU.sqrt()
}

/// `intercept + slope * z`.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub intercept: f64,
    pub slope: f64,
}

impl Line {
    pub fn at(self, value: f64) -> f64 {
        self.intercept + self.slope * value
    }

    /// The logistic function of the line at each value.
    pub fn risks(self, values: &[f64]) -> Vec<f64> {
        let eta: Vec<f64> = values.iter().map(|&value| self.at(value)).collect();
        let mut risks = vec![0.0; eta.len()];
        crate::likelihood::logistic::probabilities(&eta, &mut risks);
        risks
    }

    /// Whether a sigmoid of this line changes too fast within a panel for eight nodes.
    fn is_steep_within(self, centre: f64, half_width: f64) -> bool {
        let change = self.slope.abs() * half_width;
        change > GENTLE_CHANGE && self.at(centre).abs() < FAR_FROM_ZERO * change
    }
}

/// Values of a variable and their probabilities.
#[derive(Clone, Default)]
pub struct Quadrature {
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Quadrature {
    /// The trapezoidal rule, for logistic functions of lines no steeper than `slope`. Its error
    /// falls as `exp(-2 pi^2 / (slope * step))`. The nodes fill whole vectors.
    pub fn even(slope: f64) -> Self {
        let density = (slope.abs() / EVEN_STEP).max(LEAST_DENSITY);
        let count = padded((2.0 * REACH * density).ceil() as usize);
        let step = 2.0 * REACH / count as f64;
        let values: Vec<f64> =
            (0..count).map(|index| (index as f64 + 0.5) * step - REACH).collect();
        let weights = values.iter().map(|&value| step * normal_density(value)).collect();
        Self { values, weights }
    }

    /// Gauss-Legendre panels that shrink towards the zero of each steep line, so that sigmoids of
    /// any steepness, steps included, cost only a few more nodes.
    pub fn graded(lines: [Line; 2]) -> Self {
        let mut rule = Self { values: Vec::with_capacity(128), weights: Vec::with_capacity(128) };
        for panel in 0..REACH as usize {
            rule.add_panel(2.0 * panel as f64 + 1.0 - REACH, 1.0, lines);
        }
        rule
    }

    fn add_panel(&mut self, centre: f64, half_width: f64, lines: [Line; 2]) {
        if half_width > NARROWEST
            && lines.iter().any(|line| line.is_steep_within(centre, half_width))
        {
            let half = 0.5 * half_width;
            self.add_panel(centre - half, half, lines);
            return self.add_panel(centre + half, half, lines);
        }
        for (node, weight) in LEGENDRE {
            for value in [centre - node * half_width, centre + node * half_width] {
                self.values.push(value);
                self.weights.push(weight * half_width * normal_density(value));
            }
        }
    }

    /// The expectation of a function, given its value at each node.
    pub fn mean(&self, at_nodes: &[f64]) -> f64 {
        dot(&self.weights, at_nodes)
    }

    /// The expectation of the product of a function given at the nodes and another.
    pub fn mean_product(&self, at_nodes: &[f64], other: impl Fn(f64) -> f64) -> f64 {
        let nodes = self.values.iter().zip(&self.weights).zip(at_nodes);
        nodes.map(|((&value, weight), first)| weight * first * other(value)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn graded_panels_integrate_a_sigmoid_of_any_steepness() {
        for slope in [0.0, 0.7, 1.5, 2.9, 11.0, 1e3, 1e12] {
            for zero in [-3.1, -1.0, 0.0, 0.37, 2.0] {
                let line = Line { intercept: -slope * zero, slope };
                let rule = Quadrature::graded([line, line]);
                let sigmoid: Vec<f64> =
                    rule.values.iter().map(|&z| normal_cdf(line.at(z))).collect();
                let exact = normal_cdf(line.intercept / slope.hypot(1.0));
                assert!((rule.mean(&sigmoid) - exact).abs() < 2e-8, "{slope} {zero}");
            }
        }
    }

    #[test]
    fn the_two_rules_agree_on_logistic_functions() {
        for slope in [0.1, 1.0, 1.7, 4.0, 60.0] {
            let line = Line { intercept: -1.3 * slope, slope };
            let [even, graded] = [Quadrature::even(slope), Quadrature::graded([line, line])];
            let gap =
                even.mean(&line.risks(&even.values)) - graded.mean(&line.risks(&graded.values));
            assert!(gap.abs() < 1e-9, "{slope} {gap}");
        }
    }
}
