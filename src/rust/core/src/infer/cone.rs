//! Whether a vector is a positive combination of others, by Lawson and Hanson's non-negative least
//! squares.

use faer::linalg::solvers::SolveLstsq;
use faer::{Col, ColRef, Mat, MatRef};
use rustc_hash::FxHashMap;

use crate::base::error::Result;
use crate::base::runner::Runner;

/// The distance of a unit vector from the cone that is still rounding.
const INSIDE: f64 = 1e-7;

/// For each column of `targets`, whether those of `edges` sum to it with no negative weight. The
/// edges span the whole space.
pub fn in_cone(edges: MatRef<f64>, targets: MatRef<f64>, runner: &Runner) -> Result<Vec<bool>> {
    if targets.ncols() == 0 {
        return Ok(Vec::new());
    }
    // Orthonormal coordinates make the tolerance independent of the predictors' units.
    let root = edges.transpose().qr().thin_R().transpose().to_owned();
    let [(edges, _), (targets, patterns)] = [edges, targets].map(|columns| {
        let (mut distinct, patterns) = distinct_columns(columns);
        root.solve_lower_triangular_in_place(&mut distinct);
        for mut column in distinct.col_iter_mut() {
            column /= column.norm_l2().max(f64::MIN_POSITIVE);
        }
        (distinct, patterns)
    });
    let cost = 4 * edges.nrows().pow(2) * (edges.ncols() + edges.nrows().pow(2));
    let inside =
        runner.map(targets.ncols(), cost, |index, _| Ok(is_inside(&edges, targets.col(index))))?;
    Ok(patterns.iter().map(|&pattern| inside[pattern]).collect())
}

/// Rare exposures repeat a few patterns. Also gives each column's place among those.
fn distinct_columns(columns: MatRef<f64>) -> (Mat<f64>, Vec<usize>) {
    let (mut known, mut firsts) = (FxHashMap::default(), Vec::new());
    let place = |(index, column): (usize, ColRef<f64>)| {
        *known.entry(Vec::from_iter(column.iter().map(|value| value.to_bits()))).or_insert_with(
            || {
                firsts.push(index);
                firsts.len() - 1
            },
        )
    };
    let places = columns.col_iter().enumerate().map(place).collect();
    (pick(columns, &firsts), places)
}

fn pick(matrix: MatRef<f64>, columns: &[usize]) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), columns.len(), |i, j| matrix[(i, columns[j])])
}

fn is_inside(edges: &Mat<f64>, target: ColRef<f64>) -> bool {
    let (mut active, mut weights, mut residual) = (Vec::new(), Vec::new(), target.to_owned());
    while residual.norm_l2() > INSIDE && active.len() < edges.nrows() {
        let gains = edges.transpose() * &residual;
        let best = (0..gains.nrows()).max_by(|&a, &b| gains[a].total_cmp(&gains[b]));
        let Some(best) = best.filter(|&best| gains[best] > INSIDE * residual.norm_l2()) else {
            break;
        };
        active.push(best);
        weights.push(0.0);
        let nearer: Col<f64> = loop {
            let spanning = pick(edges.as_ref(), &active);
            let solved = spanning.qr().solve_lstsq(target);
            // Go towards the solution until a weight reaches 0, and drop that edge.
            let reach = |k: usize| weights[k] / (weights[k] - solved[k]);
            let blocked = (0..active.len()).filter(|&k| solved[k] <= 0.0);
            let Some(first) = blocked.min_by(|&a, &b| reach(a).total_cmp(&reach(b))) else {
                weights = solved.iter().copied().collect();
                break target - spanning * solved;
            };
            let share = reach(first);
            weights
                .iter_mut()
                .zip(solved.iter())
                .for_each(|(weight, goal)| *weight += share * (goal - *weight));
            active.remove(first);
            weights.remove(first);
        };
        if nearer.norm_l2().partial_cmp(&residual.norm_l2()) != Some(std::cmp::Ordering::Less) {
            break;
        }
        residual = nearer;
    }
    residual.norm_l2() <= INSIDE
}
