//! A ridge path is analytic in log lambda, so a few solved knots determine the points between them.

use super::Solution;
use crate::linalg::largest_size;

const STENCIL: usize = 8;

/// How the knots around a position give its value.
struct Stencil {
    first_knot: usize,
    weights: [f64; STENCIL],
    /// What the farthest knot adds, which is taken as the error.
    error_weights: [f64; STENCIL],
}

/// The positions of a grid to solve at, and how to fill in the others.
pub struct Knots {
    pub positions: Vec<usize>,
    /// Per position of the grid; `None` at a knot.
    stencils: Vec<Option<Stencil>>,
}

impl Knots {
    /// `None` if interpolation would not be safe or worthwhile.
    pub fn new(lambdas: &[f64], tolerance: f64) -> Option<Self> {
        let [first, second, .., last] = lambdas[..] else { return None };
        // The widest gap between knots, in log lambda; the error grows as its eighth power.
        let spacing = 1.55 * tolerance.powf(0.125);
        let (ratio, end) = (first / second, lambdas.len() - 1);
        let is_geometric = last > 0.0
            && lambdas.windows(2).all(|pair| (pair[0] / pair[1] / ratio - 1.0).abs() < 1e-6);
        let intervals = end.div_ceil(((spacing / ratio.ln()) as usize).max(1)).max(STENCIL - 1);
        if !is_geometric || ratio < 1.0 + 1e-9 || 3 * intervals > 2 * lambdas.len() {
            return None;
        }
        let positions: Vec<usize> =
            (0..=intervals).map(|k| (k * end + intervals / 2) / intervals).collect();
        let mut stencils = Vec::with_capacity(lambdas.len());
        stencils.push(None);
        for interval in 0..intervals {
            let first_knot =
                interval.saturating_sub(STENCIL / 2 - 1).min(positions.len() - STENCIL);
            let nodes: [f64; STENCIL] = std::array::from_fn(|k| positions[first_knot + k] as f64);
            let spread = |node: f64| {
                nodes
                    .iter()
                    .map(|&other| if other == node { 1.0 } else { node - other })
                    .product::<f64>()
            };
            let barycentric = nodes.map(|node| spread(node).recip());
            stencils.extend((positions[interval] + 1..positions[interval + 1]).map(|position| {
                let gaps = nodes.map(|node| position as f64 - node);
                let (whole, farthest) = (gaps.iter().product::<f64>(), largest_size(&gaps));
                let weights = std::array::from_fn(|k| whole * barycentric[k] / gaps[k]);
                Some(Stencil {
                    first_knot,
                    weights,
                    error_weights: barycentric.map(|weight| weight * whole / farthest),
                })
            }));
            stencils.push(None);
        }
        Some(Self { positions, stencils })
    }

    /// The value at every position, each with its estimated error, from the values at the knots.
    pub fn fill<'a>(&'a self, values: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
        let mut at_knots = values.iter();
        self.stencils.iter().map(move |stencil| match stencil {
            None => (at_knots.next().copied().unwrap_or(f64::NAN), 0.0),
            Some(Stencil { first_knot, weights, error_weights }) => {
                let combine = |weights: &[f64; STENCIL]| {
                    weights
                        .iter()
                        .zip(&values[*first_knot..][..STENCIL])
                        .map(|(w, v)| w * v)
                        .sum::<f64>()
                };
                (combine(weights), combine(error_weights).abs())
            }
        })
    }

    /// Likewise for whole solutions.
    pub(super) fn fill_solutions(
        &self,
        lambdas: &[f64],
        solved: &[Solution],
    ) -> Vec<(Solution, f64)> {
        let blank = |&lambda: &f64| (Solution { lambda, ..solved[0].clone() }, 0.0_f64);
        let mut solutions: Vec<(Solution, f64)> = lambdas.iter().map(blank).collect();
        let mut values: Vec<f64> = solved.iter().map(|knot| knot.loss).collect();
        self.fill(&values)
            .zip(&mut solutions)
            .for_each(|((loss, _), (solution, _))| solution.loss = loss);
        for k in 0..solved[0].theta.len() {
            values.iter_mut().zip(solved).for_each(|(value, knot)| *value = knot.theta[k]);
            for ((theta, error), (solution, largest)) in self.fill(&values).zip(&mut solutions) {
                (solution.theta[k], *largest) = (theta, largest.max(error));
            }
        }
        solutions
    }
}
