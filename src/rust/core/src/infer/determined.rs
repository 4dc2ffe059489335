//! Which predictions the data determine. Where columns are aliased or the outcome is separated,
//! many coefficients fit equally well, and a row has a prediction only if they all agree on it.
//!
//! `x` is a model matrix on the original scale, with a column for any intercept.

use std::borrow::Cow;

use faer::Mat;

use super::cone::in_cone;
use crate::base::error::{Result, ensure_memory};
use crate::base::runner::Runner;
use crate::data::{Data, Input};
use crate::matrix::column::{Column, add_columns};
use crate::matrix::linalg::{ensure_order, largest_size};
use crate::solve::basis::{Axis, Reduction, original_direction};

/// A move is rounding up to this many times the largest in rows that should not move, plus these
/// shares of the dependent column's size and of the terms in the move's own sum.
const NOISE_MARGIN: f64 = 10.0;
const SHARE_OF_COLUMN: f64 = 1e-8;
const SHARE_OF_TERMS: f64 = 1e-9;

/// A change of the coefficients that leaves some rows as they are, but for `noise`.
pub struct NullDirection {
    pub direction: Vec<f64>,
    pub noise: f64,
}

pub struct FreeDirections {
    /// They move no row of the fit.
    pub aliased: Vec<NullDirection>,
    /// The others that move only separated rows.
    pub separating: Vec<NullDirection>,
    /// For each of those, how it moves each separated row towards its outcome.
    pub margins: Vec<Vec<f64>>,
}

impl FreeDirections {
    /// `sides` has -1 or 1 for a separated row, 0 for another, and `None` for one of weight 0.
    pub fn new(
        x: &[Column],
        intercept: bool,
        sides: &[Option<f64>],
        runner: &Runner,
    ) -> Result<Self> {
        let (rows, ones) = (0..sides.len(), &vec![1.0; sides.len()]);
        let (columns, study) = (x[usize::from(intercept)..].to_vec(), Default::default());
        let input = Input { columns, intercept, events: ones, trials: ones, offset: None, study };
        let data = Data::new(&input)?;
        let fixing = |is_fixed: fn(&Option<f64>) -> bool| {
            null_directions(x, &data, &Vec::from_iter(sides.iter().map(is_fixed)), runner)
        };
        let (dependent, aliased): (Vec<usize>, _) = fixing(Option::is_some)?.into_iter().unzip();
        let separated = Vec::from_iter(
            rows.filter_map(|row| sides[row].map(|side| (row, side)))
                .filter(|(_, side)| *side != 0.0),
        );
        let mut free = Self { aliased, separating: Vec::new(), margins: Vec::new() };
        if !separated.is_empty() {
            for (column, one) in fixing(|side| *side == Some(0.0))? {
                if !dependent.contains(&column) {
                    let moves = one.moves(x, sides.len())?;
                    free.margins
                        .push(separated.iter().map(|&(row, side)| side * moves[row]).collect());
                    free.separating.push(one);
                }
            }
        }
        Ok(free)
    }

    /// Per row of `x`: 0 if its log odds are finite, -1 or 1 if infinite, and `None` if not
    /// determined. `drifts` says how one separating direction moves each. Every other takes a row
    /// the same way if it moves as some positive combination of the separated rows does.
    pub fn sides(&self, x: &[Column], drifts: &[f64], runner: &Runner) -> Result<Vec<Option<f64>>> {
        let (rows, mut sides) = (drifts.len(), vec![Some(0.0); drifts.len()]);
        let moves = self.separating.iter().map(|one| one.moves(x, rows));
        let moves = moves.collect::<Result<Vec<_>>>()?;
        let moved = Vec::from_iter((0..rows).filter(|&row| moves.iter().any(|by| by[row] != 0.0)));
        let side = |row: usize| if drifts[row] > 0.0 { 1.0 } else { -1.0 };
        let separated = self.margins.first().map_or(0, Vec::len);
        ensure_memory(3 * moves.len() * (moved.len() + separated))?;
        let edges = Mat::from_fn(moves.len(), separated, |j, k| self.margins[j][k]);
        let targets =
            Mat::from_fn(moves.len(), moved.len(), |j, k| side(moved[k]) * moves[j][moved[k]]);
        for (&row, is_inside) in
            moved.iter().zip(in_cone(edges.as_ref(), targets.as_ref(), runner)?)
        {
            sides[row] = is_inside.then(|| side(row));
        }
        for one in &self.aliased {
            let moves = sides.iter_mut().zip(one.moves(x, rows)?);
            moves.filter(|(_, by)| *by != 0.0).for_each(|(side, _)| *side = None);
        }
        Ok(sides)
    }
}

/// For each column that depends on earlier ones in the fixed rows, the direction that has 1 there.
fn null_directions(
    x: &[Column],
    data: &Data,
    is_fixed: &[bool],
    runner: &Runner,
) -> Result<Vec<(usize, NullDirection)>> {
    ensure_order(x.len(), 5)?;
    let mut weights = vec![0.0; data.design.rows()];
    for (one, &is_fixed) in data.observations.iter().zip(is_fixed) {
        weights[one.row as usize] += f64::from(is_fixed);
    }
    let largest_move = |direction: &[f64]| -> Result<f64> {
        let mut moves = vec![0.0; is_fixed.len()];
        add_columns(&mut moves, x, direction)?;
        moves.iter_mut().zip(is_fixed).for_each(|(by, &is_fixed)| *by *= f64::from(is_fixed));
        Ok(largest_size(&moves))
    };
    let on_original_scale = |Axis { column, direction }| {
        let alone = Vec::from_iter((0..x.len()).map(|other| f64::from(other == column)));
        let (size, whole) = (largest_move(&alone)?, original_direction(data, column, &direction));
        // A column of zeros gets its direction without the rounding that centring leaves.
        let direction =
            if size == 0.0 { alone } else { whole.iter().map(|by| by / whole[column]).collect() };
        let noise = NOISE_MARGIN * largest_move(&direction)? + SHARE_OF_COLUMN * size;
        Ok((column, NullDirection { direction, noise }))
    };
    let null_space = Reduction::new(Cow::Borrowed(&data.design), &weights, runner)?.null_space;
    null_space.into_iter().map(on_original_scale).collect()
}

impl NullDirection {
    /// How far it moves each row, with rounding and missing values set to 0.
    fn moves(&self, x: &[Column], rows: usize) -> Result<Vec<f64>> {
        ensure_memory(2 * rows)?;
        let (mut moves, mut noise) = (vec![0.0; rows], vec![self.noise; rows]);
        add_columns(&mut moves, x, &self.direction)?;
        for (column, factor) in x.iter().zip(&self.direction).filter(|(_, by)| by.abs() > 0.0) {
            column.for_each_non_zero(|row, value| {
                noise[row] += SHARE_OF_TERMS * (factor * value).abs()
            });
        }
        Ok(moves
            .iter()
            .zip(noise)
            .map(|(&by, noise)| if by.abs() > noise { by } else { 0.0 })
            .collect())
    }
}
