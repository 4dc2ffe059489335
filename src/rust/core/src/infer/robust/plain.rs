//! What the plain sandwich of other packages rests on, which takes each row as one unit.

use rustc_hash::FxHashMap;

use crate::base::error::Result;
use crate::data::Outcomes;
use crate::likelihood::logistic::expit;
use crate::matrix::column::{Column, add_columns};

/// A column sets groups apart if it has no more values than this, or one value in most rows.
const MOST_GROUPS: usize = 10;

/// For a rare exposure the count is a little less than its events, if their risks differ.
const UNEQUAL_RISKS: f64 = 0.25;

/// Satterthwaite's count of the rows behind the variance of each column's coefficient, if the
/// column sets groups apart. `covariance` is the model's own, column after column.
pub fn rows_behind(
    x: &[Column],
    Outcomes { events, trials }: Outcomes,
    eta: &[f64],
    covariance: &[f64],
) -> Result<Vec<Option<f64>>> {
    let rows = || (0..eta.len()).filter(|&row| trials[row] > 0.0);
    let residuals = Vec::from_iter(rows().map(|row| events[row] - trials[row] * expit(eta[row])));
    let count = |(column, covariances): (&Column, &[f64])| {
        let ([mut values, mut influence], mut sizes) =
            ([(); 2].map(|()| vec![0.0; eta.len()]), FxHashMap::default());
        add_columns(&mut values, &[*column], &[1.0])?;
        rows().for_each(|row| *sizes.entry(values[row].to_bits()).or_insert(0) += 1);
        if sizes.len() > MOST_GROUPS && sizes.values().all(|size| 2 * size <= residuals.len()) {
            return Ok(None);
        }
        add_columns(&mut influence, x, covariances)?;
        let squares =
            rows().zip(&residuals).map(|(row, residual)| (residual * influence[row]).powi(2));
        let total: f64 = squares.clone().sum();
        let count = squares.map(|square| (square / total).powi(2)).sum::<f64>().recip();
        Ok(Some((count + UNEQUAL_RISKS).floor().max(0.0)))
    };
    x.iter().zip(covariance.chunks(x.len().max(1))).map(count).collect()
}
