//! The exact trace of the boosting hat matrix `H`, without forming it.
//!
//! With `X` the columns that the path uses, `X' H = C X'` for a small square `C`. An update of the
//! columns `U = X T` with weights `D` has `G = X' D U` and `A = (T' G + penalty)^-1 T' (I - C)`; it
//! adds `trace(A G)` to the degrees of freedom and `G A` to `C`.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use super::{Booster, State, guarded_factor};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::likelihood::logistic::Loss;
use crate::matrix::linalg::{add_product, add_scaled, dot, ensure_order};

/// Enough updates that applying them no longer waits on memory.
const MOST_WAITING: usize = 32;

struct Trace {
    /// Column `k` is row `k` of `I - C`.
    unexplained: Mat<f64>,
    /// Columns of `G` and rows of `A` that it has yet to lose. Many together make a fast product.
    g: Mat<f64>,
    a: Mat<f64>,
    waiting: usize,
    df: f64,
}

impl Trace {
    fn new(order: usize) -> Self {
        let [g, a] = [(); 2].map(|()| Mat::zeros(order, MOST_WAITING));
        Self { unexplained: Mat::identity(order, order), g, a, waiting: 0, df: 0.0 }
    }

    /// Of `I - C`.
    fn row(&self, k: usize) -> Vec<f64> {
        let mut row = self.unexplained.col_as_slice(k).to_vec();
        add_product(&mut row, &self.a, &Vec::from_iter((0..self.waiting).map(|j| -self.g[(k, j)])));
        row
    }

    /// One column of `G` with the matching row of `A`.
    fn absorb(&mut self, g: &[f64], a: &[f64]) {
        self.df += dot(a, g);
        self.g.col_as_slice_mut(self.waiting).copy_from_slice(g);
        self.a.col_as_slice_mut(self.waiting).copy_from_slice(a);
        self.waiting = (self.waiting + 1) % MOST_WAITING;
        if self.waiting == 0 {
            // Columns that the path has yet to use have no part in `A`.
            let reach = |j: usize| self.a.col_as_slice(j).iter().rposition(|&value| value != 0.0);
            let reach = (0..MOST_WAITING).filter_map(reach).max().map_or(0, |last| last + 1);
            let (used, a) = (self.unexplained.get_mut(..reach, ..), self.a.get(..reach, ..));
            matmul(used, Accum::Add, a, self.g.transpose(), -1.0, Par::Seq);
        }
    }

    /// An update of the leading columns, without a penalty.
    fn refresh(&mut self, g: &[Vec<f64>], guard: f64) {
        let inverse =
            guarded_factor(Mat::from_fn(g.len(), g.len(), |i, j| g[j][i]), guard).inverse();
        let rows = Vec::from_iter((0..g.len()).map(|k| self.row(k)));
        let row_of_a = |i: usize| {
            let mut a = vec![0.0; self.unexplained.nrows()];
            (0..g.len()).for_each(|k| add_scaled(&mut a, inverse[(i, k)], &rows[k]));
            a
        };
        let a: Vec<Vec<f64>> = (0..g.len()).map(row_of_a).collect();
        g.iter().zip(&a).for_each(|(g, a)| self.absorb(g, a));
    }
}

impl Booster<'_> {
    /// After each step, from step 0.
    pub fn degrees_of_freedom(&self, runner: &Runner) -> Result<Vec<f64>> {
        let (sample, design, rows) = (self.sample, &self.sample.data.design, self.state.eta.len());
        let mut used = self.free.clone();
        let mut positions = vec![None; self.candidates.columns.len()];
        for step in &self.steps {
            positions[step.taken.candidate].get_or_insert_with(|| {
                used.push(self.candidates.columns[step.taken.candidate]);
                used.len() - 1
            });
        }
        ensure_order(used.len(), 1)?;
        let mut trace = Trace::new(used.len());
        let mut state = State {
            eta: sample.data.offset.clone(),
            residuals: vec![0.0; rows],
            weights: vec![0.0; rows],
        };
        let used_design = design.select_columns(&used);
        let mut weighted = vec![0.0; rows];
        let mut weighted_cross = |column: usize, centre: f64, weights: &[f64]| {
            weighted.fill(-centre);
            design.add_product(&[column], &[1.0], &mut weighted);
            weighted.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight);
            used_design.cross_of_few_rows(&weighted)
        };

        design.add_product(&self.free, &self.start, &mut state.eta);
        let mut df = Vec::with_capacity(self.steps.len() + 1);
        for step in std::iter::once(None).chain(self.steps.iter().map(Some)) {
            runner.check()?;
            state.update(sample, Loss::Skipped);
            trace.refresh(
                &Vec::from_iter(
                    self.free.iter().map(|&column| weighted_cross(column, 0.0, &state.weights)),
                ),
                self.guard,
            );
            if let Some(step) = step {
                design.add_product(&self.free, &step.refresh, &mut state.eta);
                state.update(sample, Loss::Skipped);
                let (k, position) =
                    (step.taken.candidate, positions[step.taken.candidate].expect("listed above"));
                let centre = self.candidates.centres[k];
                let g = weighted_cross(self.candidates.columns[k], centre, &state.weights);
                let curvature =
                    g[position] - centre * g[0] + self.penalty / self.candidates.scales[k].powi(2);
                let mut a = vec![0.0; g.len()];
                add_scaled(&mut a, curvature.recip(), &trace.row(position));
                add_scaled(&mut a, -centre / curvature, &trace.row(0));
                trace.absorb(&g, &a);
                self.candidates.add_to(design, step.taken, &mut state.eta);
            }
            df.push(trace.df);
        }
        Ok(df)
    }
}
