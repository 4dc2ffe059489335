//! Finds aliased columns, and straightens nearly aliased ones so that the information matrix keeps
//! its accuracy.

use std::borrow::Cow;

use faer::Mat;

use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::matrix::design::{Dense, Design};
use crate::matrix::linalg::{Cholesky, add_scaled, dot, largest_size, product};

/// Below this unexplained share of a sum of squares, the residual is computed from the rows.
const SUSPECT_SHARE: f64 = 1e-6;

/// A residual this small, relative to its column, is rounding.
const ALIASED_RESIDUAL: f64 = 1e-9;

/// A direction in which coefficients can move. It involves `column` and earlier ones.
#[derive(Clone)]
pub struct Axis {
    pub column: usize,
    pub direction: Vec<f64>,
}

pub struct Reduction<'a> {
    /// Its kept columns are of full rank on the weighted rows.
    pub design: Cow<'a, Design>,
    /// Each kept column, and what it has become as a combination of the old ones.
    pub kept: Vec<Axis>,
    /// Each aliased column, and a combination that is 0 on the weighted rows and has 1 there.
    pub null_space: Vec<Axis>,
    /// Whether any column was replaced by its residual.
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
            let squares = dot(&residual, &weighted(&residual));
            if squares <= ALIASED_RESIDUAL.powi(2) * gram[(column, column)] {
                null_space.push(Axis { column, direction: combination });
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
            for &Axis { column: dropped, .. } in &null_space {
                gram[(dropped, dropped)] = 0.0;
            }
            factor = Cholesky::new(&gram);
        }
        let axis = |column| Axis { column, direction: mixing.col_as_slice(column).to_vec() };
        Ok(Self { design, kept: kept.into_iter().map(axis).collect(), null_space, straightened })
    }
}

/// The combinations of `directions` that change no product with any of `normals`.
pub fn orthogonal_to(
    directions: Vec<Axis>,
    normals: &[Vec<f64>],
    runner: &Runner,
) -> Result<Vec<Axis>> {
    if normals.is_empty() {
        return Ok(directions);
    }
    let effects = Dense::from_columns(normals.len(), directions.len(), |axis, effects| {
        for (effect, normal) in effects.iter_mut().zip(normals) {
            let product = dot(normal, &directions[axis].direction) / largest_size(normal);
            *effect = if product.abs() > ALIASED_RESIDUAL { product } else { 0.0 };
        }
    });
    let effects = Design::Dense(effects);
    let null_space =
        Reduction::new(Cow::Borrowed(&effects), &vec![1.0; effects.rows()], runner)?.null_space;
    let combine = |amounts: &Axis| {
        let Axis { column, direction } = &directions[amounts.column];
        let mut sum = vec![0.0; direction.len()];
        for (axis, &amount) in directions.iter().zip(&amounts.direction) {
            add_scaled(&mut sum, amount, &axis.direction);
        }
        Axis { column: *column, direction: sum }
    };
    Ok(null_space.iter().map(combine).collect())
}
