//! Growing and shrinking the set of columns that are worked on.

use std::sync::Arc;

use super::PointSolver;
use crate::base::error::Result;
use crate::matrix::linalg::ensure_order;

/// Time of the link function on one row, in vectorised multiplications.
const LINK_COST: usize = 12;

/// Time of a call's bookkeeping, in the same unit.
const CALL_COST: usize = 2000;

/// Dropping columns costs a new factor, so it waits until one in ten is idle, and several at that.
const IDLE_SHARE: usize = 10;
const LEAST_IDLE: usize = 6;

impl PointSolver<'_> {
    /// Adds columns to the working set, with coefficients of 0.
    pub fn admit(&mut self, columns: &[usize]) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        let order = self.columns.len() + columns.len();
        ensure_order(order, 3)?;
        Arc::make_mut(&mut self.columns).extend(columns);
        self.coordinates.extend(columns.iter().map(|&column| self.problem.coordinates[column]));
        for values in [&mut self.theta, &mut self.score, &mut self.curvature.theta] {
            values.resize(order, 0.0);
        }
        for past in &mut self.history {
            past.theta.resize(order, 0.0);
            past.score.clear();
        }
        self.curvature.active.admit(order);
        if let Some(gram) = &mut self.curvature.gram {
            self.problem.extend_information(&self.columns, &self.curvature.weights, gram);
        }
        self.working_set_changed();
        Ok(())
    }

    /// Drops the columns whose coefficient is 0 and whose score is short of entering at `lambda`,
    /// if they are many. Returns them.
    pub fn prune(&mut self, lambda: f64) -> Vec<usize> {
        let is_idle = |k: usize| {
            self.theta[k] == 0.0 && self.score[k].abs() < lambda * self.coordinates[k].l1
        };
        let (idle, kept): (Vec<usize>, Vec<usize>) =
            (0..self.theta.len()).partition(|&k| is_idle(k));
        if idle.len() < kept.len() / IDLE_SHARE + LEAST_IDLE {
            return Vec::new();
        }
        fn pick<T: Copy>(values: &[T], positions: &[usize]) -> Vec<T> {
            positions.iter().map(|&position| values[position]).collect()
        }
        let dropped = pick(&self.columns, &idle);
        self.columns = Arc::new(pick(&self.columns, &kept));
        self.coordinates = pick(&self.coordinates, &kept);
        for values in [&mut self.theta, &mut self.score, &mut self.curvature.theta] {
            *values = pick(values, &kept);
        }
        for past in &mut self.history {
            (past.theta, past.score) = (pick(&past.theta, &kept), Vec::new());
        }
        if let Some(gram) = &mut self.curvature.gram {
            for (j, &source) in kept.iter().enumerate() {
                let column = pick(gram.col_as_slice(source), &kept);
                gram.col_as_slice_mut(j)[..kept.len()].copy_from_slice(&column);
            }
            gram.truncate(kept.len(), kept.len());
        }
        self.curvature.active.outdate();
        self.working_set_changed();
        dropped
    }

    fn working_set_changed(&mut self) {
        self.expansion.theta.clear();
        let (design, order) = (self.problem.design, self.columns.len());
        // Both include the work on the quadratic model that comes with them.
        self.pass_cost = 2 * design.product_cost(&self.columns)
            + LINK_COST * design.rows()
            + 8 * order * order
            + CALL_COST;
        self.gram_cost =
            design.gram_cost(&self.columns) + order * order * (order / 8 + 20) + CALL_COST;
    }
}
