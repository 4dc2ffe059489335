//! A ridge path is analytic on its axis, so a few solved knots determine the points between them.

use super::{Axis, Solution};
use crate::matrix::linalg::largest_size;

/// The knots that each polynomial passes through. More would amplify the knots' own errors.
const STENCIL: usize = 8;

/// The first and last intervals are divided at this share, since a stencil cannot be centred there.
const END_SHARE: f64 = 0.35;

/// The gap between knots at which the error would be 1; it falls as the gap's eighth power.
const UNIT_SPACING: f64 = 1.55;

/// Interpolating does not repay its checks if more than this share of a grid would be knots.
const MOST_KNOTS: f64 = 2.0 / 3.0;

/// On the axis. The lambdas of a shorter grid differ only by rounding.
const LEAST_SPAN: f64 = 1e-9;

/// How the knots around a lambda give its value.
struct Stencil {
    first_knot: usize,
    weights: [f64; STENCIL],
    /// What the farthest knot adds is taken as the error. It is this times the highest divided
    /// difference.
    error_factor: f64,
}

/// The positions of a grid to solve at, and how to fill in the others.
pub struct Knots {
    pub positions: Vec<usize>,
    /// Per first knot, the weights of the highest divided difference.
    differences: Vec<[f64; STENCIL]>,
    /// Per lambda of the grid.
    stencils: Vec<Stencil>,
}

impl Knots {
    /// `None` if interpolation would not be safe or worthwhile.
    pub fn new(grid: &[f64], axis: Axis, tolerance: f64) -> Option<Self> {
        let spacing = UNIT_SPACING * tolerance.powf(1.0 / STENCIL as f64);
        let top = axis.position(*grid.first()?);
        let depths: Vec<f64> = grid.iter().map(|&lambda| top - axis.position(lambda)).collect();
        let span = depths[grid.len() - 1];
        let intervals = (span / spacing).ceil().max(STENCIL as f64 - 3.0);
        if !(span > LEAST_SPAN && intervals <= MOST_KNOTS * grid.len() as f64) {
            return None;
        }
        let nearest = |node: f64| {
            let depth = node * span / intervals;
            let after = depths.partition_point(|&other| other < depth).clamp(1, grid.len() - 1);
            after - usize::from(depth - depths[after - 1] < depths[after] - depth)
        };
        let inner = (1..intervals as usize).map(|k| k as f64);
        let wanted =
            [0.0, END_SHARE].into_iter().chain(inner).chain([intervals - END_SHARE, intervals]);
        let mut positions: Vec<usize> = wanted.map(nearest).collect();
        positions.dedup_by(|later, earlier| depths[*later] <= depths[*earlier]);
        let nodes: Vec<f64> = positions.iter().map(|&position| depths[position]).collect();
        if nodes.len() < STENCIL {
            return None;
        }

        let differences: Vec<[f64; STENCIL]> =
            nodes.windows(STENCIL).map(difference_weights).collect();
        let stencil = |&at: &f64| {
            let above = nodes.partition_point(|&node| node <= at);
            let first_knot = above.saturating_sub(STENCIL / 2).min(differences.len() - 1);
            // A gap of 0 would be divided by.
            let gaps: [f64; STENCIL] = std::array::from_fn(|k| at - nodes[first_knot + k] + 1e-100);
            let whole: f64 = gaps.iter().product();
            let weights = std::array::from_fn(|k| whole / gaps[k] * differences[first_knot][k]);
            Stencil { first_knot, weights, error_factor: whole.abs() / largest_size(&gaps) }
        };
        let stencils = depths.iter().map(stencil).collect();
        Some(Self { positions, differences, stencils })
    }

    /// The value at every lambda, each with its estimated error, from the values at the knots.
    pub fn fill<'a>(&'a self, values: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
        let derivative = self.derivative(values);
        self.stencils.iter().map(move |stencil| {
            let value = combine(&stencil.weights, &values[stencil.first_knot..]);
            (value, stencil.error_factor * derivative[stencil.first_knot])
        })
    }

    /// Per first knot, the size of the highest divided difference.
    fn derivative(&self, values: &[f64]) -> Vec<f64> {
        let windows = self.differences.iter().zip(values.windows(STENCIL));
        windows.map(|(weights, values)| combine(weights, values).abs()).collect()
    }

    /// Likewise for whole solutions.
    pub(super) fn fill_solutions<'a>(
        &'a self,
        grid: &'a [f64],
        solved: &'a [Solution],
    ) -> impl Iterator<Item = (Solution, f64)> + 'a {
        let derivative = |(weights, knots)| largest_size(&blend(weights, knots).theta);
        let derivative: Vec<f64> =
            self.differences.iter().zip(solved.windows(STENCIL)).map(derivative).collect();
        self.stencils.iter().zip(grid).map(move |(stencil, &lambda)| {
            let solution =
                Solution { lambda, ..blend(&stencil.weights, &solved[stencil.first_knot..]) };
            (solution, stencil.error_factor * derivative[stencil.first_knot])
        })
    }
}

fn difference_weights(nodes: &[f64]) -> [f64; STENCIL] {
    std::array::from_fn(|k| {
        let others = nodes[..k].iter().chain(&nodes[k + 1..]);
        others.map(|other| nodes[k] - other).product::<f64>().recip()
    })
}

fn combine(weights: &[f64; STENCIL], values: &[f64]) -> f64 {
    weights.iter().zip(&values[..STENCIL]).map(|(weight, value)| weight * value).sum()
}

fn blend(weights: &[f64; STENCIL], knots: &[Solution]) -> Solution {
    let width = knots[0].theta.len();
    let thetas: [&[f64]; STENCIL] = std::array::from_fn(|k| &knots[k].theta[..width]);
    Solution {
        lambda: f64::NAN,
        columns: knots[0].columns.clone(),
        theta: (0..width).map(|j| combine(weights, &thetas.map(|theta| theta[j]))).collect(),
        loss: combine(weights, &std::array::from_fn::<_, STENCIL, _>(|k| knots[k].loss)),
    }
}
