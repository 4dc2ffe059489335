//! A model in well-conditioned coordinates, without the columns that nothing determines.

mod rank;

use std::borrow::Cow;
use std::sync::Arc;

use faer::Mat;

pub use rank::{Axis, Reduction, orthogonal_to};

use super::newton::{Constraints, Objective};
use crate::base::error::{Result, ensure_memory};
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::data::{Counts, Data, Matching};
use crate::likelihood::{self, Binomial, Likelihood};
use crate::matrix::design::Design;
use crate::matrix::linalg::{Cholesky, add_scaled, dot, ensure_order, product};
use crate::penalty::Prior;

/// Square matrices that a fit may hold at once.
const WORKING_MATRICES: usize = 14;

#[derive(Clone)]
pub struct FullRankModel<'a> {
    pub design: Cow<'a, Design>,
    pub likelihood: Arc<dyn Likelihood + 'a>,
    pub matching: &'a Matching,
    /// In the coordinates of `design`.
    pub prior: Prior,
    /// Data columns whose coefficients have given values, though they stay in Jeffreys' prior.
    pub held: Vec<(usize, f64)>,
    pub intercept: bool,
    /// The data's columns that can be estimated, in increasing order.
    pub columns: Vec<usize>,
    /// Maps `theta` to coefficients of the data's columns on their original scale. Its rows at
    /// `columns` are upper triangular and the others are 0.
    pub basis: Mat<f64>,
    /// Positions in `theta` of columns that hold more than 0 and 1.
    pub continuous: Vec<usize>,
    /// Whether any subset of the design's columns is itself a model of the same `columns`.
    has_plain_columns: bool,
}

impl<'a> FullRankModel<'a> {
    pub fn full(sample: &'a Sample, prior: &Prior, runner: &Runner) -> Result<Self> {
        Self::new(sample, &sample.data.design.all_columns(), prior, runner)
    }

    /// `columns` increase, and include the intercept if the data have one.
    pub fn new(
        sample: &'a Sample,
        columns: &[usize],
        prior: &Prior,
        runner: &Runner,
    ) -> Result<Self> {
        let data = sample.data;
        ensure_order(columns.len(), WORKING_MATRICES)?;
        let design = if columns.len() == data.design.width() {
            Cow::Borrowed(&data.design)
        } else {
            ensure_memory(data.design.product_cost(columns))?;
            Cow::Owned(data.design.select_columns(columns))
        };
        let Reduction { mut design, kept: mut axes, null_space, straightened } =
            Reduction::new(design, &sample.counts.trials, runner)?;
        let unseen = determined_by_prior(null_space, columns, prior, runner)?;
        let has_plain_columns = !straightened && unseen.is_empty();
        for axis in unseen {
            let zeros = vec![0.0; design.rows()];
            design.to_mut().set_column(axis.column, &zeros);
            axes.push(axis);
        }
        axes.sort_by_key(|axis| axis.column);
        if axes.len() < columns.len() {
            let kept: Vec<usize> = axes.iter().map(|axis| axis.column).collect();
            design = Cow::Owned(design.select_columns(&kept));
        }
        let estimable: Vec<usize> = axes.iter().map(|axis| columns[axis.column]).collect();
        let mut basis = Mat::zeros(data.design.width(), axes.len());
        for (position, axis) in axes.iter().enumerate() {
            let mut standardised = vec![0.0; data.design.width()];
            for (&column, kept) in estimable.iter().zip(&axes) {
                standardised[column] = axis.direction[kept.column];
            }
            let direction = original_direction(data, estimable[position], &standardised);
            basis.col_as_slice_mut(position).copy_from_slice(&direction);
        }
        Ok(Self {
            design,
            likelihood: likelihood::of(sample),
            matching: &data.matching,
            prior: prior.in_basis(&basis),
            held: Vec::new(),
            intercept: data.intercept,
            continuous: (0..estimable.len())
                .filter(|&k| !data.scalings[estimable[k]].binary)
                .collect(),
            has_plain_columns,
            columns: estimable,
            basis,
        })
    }

    /// The same model with more coefficients held at given values.
    pub fn hold(mut self, held: &[(usize, f64)]) -> Self {
        for &(column, value) in held {
            if self.is_free(column) {
                self.held.push((column, value));
            }
        }
        self
    }

    /// The model of fewer `columns`, none of them held. Their rank is not tested again where
    /// that is settled.
    pub fn narrowed(&self, sample: &'a Sample, columns: &[usize], runner: &Runner) -> Result<Self> {
        let positions: Option<Vec<usize>> =
            columns.iter().map(|&column| self.position(column)).collect();
        let Some(positions) = positions.filter(|_| self.has_plain_columns) else {
            return Self::new(sample, columns, &self.prior, runner);
        };
        let basis =
            Mat::from_fn(self.basis.nrows(), positions.len(), |i, k| self.basis[(i, positions[k])]);
        Ok(Self {
            design: Cow::Owned(self.design.select_columns(&positions)),
            likelihood: self.likelihood.clone(),
            matching: self.matching,
            prior: self.prior.in_basis(&basis),
            held: Vec::new(),
            intercept: self.intercept,
            columns: columns.to_vec(),
            basis,
            continuous: (0..positions.len())
                .filter(|&k| self.continuous.contains(&positions[k]))
                .collect(),
            has_plain_columns: true,
        })
    }

    /// The data with a copy of every row that has `pseudo_events` events and as many non-events,
    /// and a last coefficient that lets the copies have their own intercept.
    pub fn with_pseudo_rows(&self, pseudo_events: &[f64]) -> Result<Self> {
        ensure_memory(2 * self.design.product_cost(&self.design.all_columns()))?;
        let pseudo_trials = pseudo_events.iter().map(|events| 2.0 * events);
        let Counts { events, trials } = self.likelihood.counts();
        let counts = Counts {
            events: [events, pseudo_events].concat(),
            trials: trials.iter().copied().chain(pseudo_trials).collect(),
        };
        let offset = self.likelihood.offset().repeat(2);
        let mut basis = self.basis.clone();
        basis.resize_with(basis.nrows(), basis.ncols() + 1, |_, _| 0.0);
        Ok(Self {
            design: Cow::Owned(self.design.doubled()),
            likelihood: Arc::new(Binomial {
                counts: Cow::Owned(counts),
                offset: Cow::Owned(offset),
            }),
            matching: &Matching::None,
            prior: Prior::Flat,
            held: self.held.clone(),
            intercept: self.intercept,
            columns: self.columns.clone(),
            basis,
            continuous: self.continuous.clone(),
            has_plain_columns: false,
        })
    }

    /// Other rows in this model's coordinates, and a last column that is a further data column
    /// divided by `scale`, less this model's columns times `regression`.
    pub fn extended<'b>(
        &self,
        design: Design,
        likelihood: Arc<dyn Likelihood + 'b>,
        prior: &Prior,
        scale: f64,
        regression: &[f64],
    ) -> FullRankModel<'b> {
        let (column, position, mut basis) =
            (self.basis.nrows(), self.basis.ncols(), self.basis.clone());
        basis.resize_with(column + 1, position + 1, |_, _| 0.0);
        basis[(column, position)] = scale.recip();
        add_scaled(
            &mut basis.col_as_slice_mut(position)[..column],
            -1.0,
            &product(&self.basis, regression),
        );
        FullRankModel {
            design: Cow::Owned(design),
            likelihood,
            matching: &Matching::None,
            prior: prior.in_basis(&basis),
            held: Vec::new(),
            intercept: self.intercept,
            columns: [&self.columns[..], &[column]].concat(),
            basis,
            continuous: Vec::new(),
            has_plain_columns: false,
        }
    }

    pub fn objective(&self) -> Objective<'_> {
        Objective { design: &self.design, likelihood: &*self.likelihood, prior: &self.prior }
    }

    /// Where the coefficient of a data column stands in `theta`, if it can be estimated.
    pub fn position(&self, column: usize) -> Option<usize> {
        self.columns.binary_search(&column).ok()
    }

    /// No effects, and an intercept near that of the model without predictors.
    pub fn null_theta(&self) -> Vec<f64> {
        self.likelihood.start(self.design.width(), self.intercept)
    }

    /// One per data column, with 0 for those left out.
    pub fn coefficients(&self, theta: &[f64]) -> Vec<f64> {
        product(&self.basis, theta)
    }

    /// The inverse of [`Self::coefficients`]; columns left out are ignored.
    pub fn theta(&self, coefficients: &[f64]) -> Vec<f64> {
        let (mut rest, mut theta) = (coefficients.to_vec(), vec![0.0; self.design.width()]);
        for (position, &column) in self.columns.iter().enumerate().rev() {
            theta[position] = rest[column] / self.basis[(column, position)];
            add_scaled(&mut rest, -theta[position], self.basis.col_as_slice(position));
        }
        theta
    }

    /// The vector whose product with `theta` is the coefficient of a data column.
    pub fn normal(&self, column: usize) -> Vec<f64> {
        self.basis.row(column).iter().copied().collect()
    }

    /// Whether a data column's coefficient can be estimated and is not held.
    pub fn is_free(&self, column: usize) -> bool {
        self.position(column).is_some() && self.held.iter().all(|held| held.0 != column)
    }

    /// The combinations of `theta` that cannot run off to infinity: those held, and those with a
    /// proper prior.
    pub fn bounded_normals(&self) -> Vec<Vec<f64>> {
        let proper = self.prior.proper_columns().into_iter().map(|column| (column, 0.0));
        self.holding(proper).and(&self.held_constraints()).normals
    }

    pub fn held_constraints(&self) -> Constraints {
        let (normals, values) =
            self.held.iter().map(|&(column, value)| (self.normal(column), value)).unzip();
        Constraints { normals, values }
    }

    /// How `theta` moves along the profile of a column's coefficient, per unit of that.
    pub fn profile_direction(&self, column: usize, information: &Cholesky) -> Vec<f64> {
        let solve = |vector: &[f64]| {
            let mut solved = vector.to_vec();
            information.solve(&mut solved);
            solved
        };
        let normal = self.normal(column);
        let mut direction = solve(&normal);
        self.held_constraints().confine(&mut direction, solve);
        let variance = dot(&normal, &direction);
        direction.iter().map(|step| step / variance).collect()
    }

    /// The conditions that hold coefficients at given values. Those that are not free are ignored.
    pub fn holding(&self, held: impl IntoIterator<Item = (usize, f64)>) -> Constraints {
        let estimable = held.into_iter().filter(|&(column, _)| self.is_free(column));
        let (normals, values) =
            estimable.map(|(column, value)| (self.normal(column), value)).unzip();
        Constraints { normals, values }
    }

    /// A value of the objective, with the determinant taken on the original scale.
    pub fn original_value(&self, value: f64) -> f64 {
        let diagonal =
            self.columns.iter().enumerate().map(|(k, &column)| self.basis[(column, k)].abs().ln());
        self.prior.tau().map_or(value, |tau| value - 2.0 * tau * diagonal.sum::<f64>())
    }
}

/// The directions that the data do not see and a proper prior does. Their design columns are 0.
fn determined_by_prior(
    mut null_space: Vec<Axis>,
    columns: &[usize],
    prior: &Prior,
    runner: &Runner,
) -> Result<Vec<Axis>> {
    if null_space.is_empty() {
        return Ok(null_space);
    }
    let unit =
        |position: usize| Vec::from_iter((0..columns.len()).map(|k| f64::from(k == position)));
    let proper =
        prior.proper_columns().into_iter().filter_map(|column| columns.binary_search(&column).ok());
    let normals: Vec<Vec<f64>> = proper.map(unit).collect();
    let undetermined = orthogonal_to(null_space.clone(), &normals, runner)?;
    null_space.retain(|axis| undetermined.iter().all(|other| other.column != axis.column));
    Ok(null_space)
}

/// On the original scale. A constant `column` was standardised to zeros, which any unit fits.
pub fn original_direction(data: &Data, column: usize, standardised: &[f64]) -> Vec<f64> {
    let mut direction = data.to_original_scale(standardised);
    if data.scalings[column].factor == 0.0 {
        direction[0] -= data.scalings[column].centre;
        direction[column] = 1.0;
    }
    direction
}
