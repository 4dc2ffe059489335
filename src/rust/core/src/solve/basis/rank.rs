//! Drops aliased columns, and straightens nearly aliased ones so that the information matrix keeps
//! its accuracy.

use std::borrow::Cow;

use faer::Mat;

use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::matrix::design::Design;
use crate::matrix::linalg::{Cholesky, add_scaled, largest_size, product};

/// Below this unexplained share of a sum of squares, the residual is computed from the rows.
const SUSPECT_SHARE: f64 = 1e-6;

/// A residual this small, relative to its column, is rounding.
const ALIASED_RESIDUAL: f64 = 1e-9;

pub struct Reduction<'a> {
    /// Of full rank on the weighted rows.
    pub design: Cow<'a, Design>,
    /// The old position of each column.
    pub kept: Vec<usize>,
    /// Each new column as a combination of the old ones.
    pub combinations: Vec<Vec<f64>>,
    /// For each dropped column, a combination that is 0 on the weighted rows and has 1 there.
    pub null_space: Vec<(usize, Vec<f64>)>,
    /// Whether each column was replaced by its residual.
    pub straightened: bool,
}

impl<'a> Reduction<'a> {
    pub fn new(mut design: Cow<'a, Design>, weights: &[f64], runner: &Runner) -> Result<Self> {
        let columns = design.all_columns();
        let width = columns.len();
        let mut gram = design.gram(&columns, weights);
        let mut factor = Cholesky::new(&gram);
        let mut mixing = Mat::<f64>::identity(width, width);
        let (mut kept, mut null_space, mut straightened) = (Vec::new(), Vec::new(), false);
        for column in 0..width {
            if factor.unexplained_share(column) > SUSPECT_SHARE {
                kept.push(column);
                continue;
            }
            runner.check()?;
            let mut combination = vec![0.0; width];
            combination[column] = 1.0;
            let mut residual = design.column(column);
            let weighted =
                |values: &[f64]| Vec::from_iter(values.iter().zip(weights).map(|(x, w)| x * w));
            for _ in 0..if gram[(column, column)] > 0.0 { 2 } else { 0 } {
                let mut fitted = design.cross(&columns[..column], &weighted(&residual));
                factor.solve(&mut fitted);
                add_scaled(&mut combination[..column], -1.0, &fitted);
                residual = design.product(&combination);
            }
            let mut combination = product(&mixing, &combination);
            let squares = crate::matrix::linalg::dot(&residual, &weighted(&residual));
            if squares <= ALIASED_RESIDUAL.powi(2) * gram[(column, column)] {
                null_space.push((column, combination));
                if factor.is_dependent(column) {
                    continue;
                }
            } else {
                let scale = largest_size(&residual).recip();
                residual.iter_mut().chain(&mut combination).for_each(|value| *value *= scale);
                mixing.col_as_slice_mut(column).copy_from_slice(&combination);
                design.to_mut().set_column(column, &residual);
                gram = design.gram(&columns, weights);
                kept.push(column);
                straightened = true;
            }
            for &(dropped, _) in &null_space {
                gram[(dropped, dropped)] = 0.0;
            }
            factor = Cholesky::new(&gram);
        }
        if kept.len() < width {
            design = Cow::Owned(design.select_columns(&kept));
        }
        let combinations =
            kept.iter().map(|&column| mixing.col_as_slice(column).to_vec()).collect();
        Ok(Self { design, kept, combinations, null_space, straightened })
    }
}
