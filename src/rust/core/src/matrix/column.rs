//! A column as the caller holds it, borrowed.

use crate::base::error::{Error, Result};
use crate::matrix::linalg::add_scaled;

/// The integer that marks a missing value.
const MISSING_INTEGER: i32 = i32::MIN;

#[derive(Clone, Copy)]
pub enum Column<'a> {
    Real(&'a [f64]),
    Integer(&'a [i32]),
    /// `rows` count from 0 and increase.
    Sparse {
        rows: &'a [i32],
        values: &'a [f64],
    },
}

pub(crate) fn integer_value(value: i32) -> f64 {
    if value == MISSING_INTEGER { f64::NAN } else { f64::from(value) }
}

impl Column<'_> {
    /// Checks all that indexing the column relies on.
    pub fn check_shape(&self, observations: usize) -> Result<()> {
        let sound = match *self {
            Self::Real(values) => values.len() == observations,
            Self::Integer(values) => values.len() == observations,
            Self::Sparse { rows, values } => {
                rows.len() == values.len()
                    && rows.is_sorted_by(|earlier, later| earlier < later)
                    && rows.first().is_none_or(|&first| first >= 0)
                    && rows.last().is_none_or(|&last| (last as usize) < observations)
            }
        };
        if sound {
            Ok(())
        } else {
            Err(Error::Invalid("`x` is malformed: a column does not match its rows."))
        }
    }

    pub fn is_finite(&self) -> bool {
        match *self {
            Self::Real(values) | Self::Sparse { values, .. } => {
                // The vectorised sum of squares settles nearly every column.
                crate::matrix::linalg::dot(values, values).is_finite()
                    || values.iter().all(|value| value.is_finite())
            }
            Self::Integer(values) => !values.contains(&MISSING_INTEGER),
        }
    }

    /// A guess from a few values, which decides only how the column is read.
    pub fn looks_sparse(&self) -> bool {
        fn probe<T: Copy + Default + PartialEq>(values: &[T]) -> bool {
            let probe = &values[values.len() / 2..values.len().min(values.len() / 2 + 32)];
            3 * probe.iter().filter(|&&value| value != T::default()).count() < probe.len()
        }
        match *self {
            Self::Real(values) => probe(values),
            Self::Integer(values) => probe(values),
            Self::Sparse { .. } => true,
        }
    }

    /// Calls `visit(row, value)` for every value other than 0, missing ones included.
    pub fn for_each_non_zero(&self, mut visit: impl FnMut(usize, f64)) {
        let mut visit_non_zero = |row: usize, value: f64| {
            if value != 0.0 {
                visit(row, value);
            }
        };
        match *self {
            Self::Real(values) => scan(values, |value| value != 0.0, visit_non_zero),
            Self::Integer(values) => {
                scan(
                    values,
                    |value| value != 0,
                    |row, value| visit_non_zero(row, integer_value(value)),
                );
            }
            Self::Sparse { rows, values } => {
                rows.iter()
                    .zip(values)
                    .for_each(|(&row, &value)| visit_non_zero(row as usize, value));
            }
        }
    }

    /// `target += factor * column`.
    pub fn add_to(&self, target: &mut [f64], factor: f64) {
        match *self {
            Self::Real(values) => add_scaled(target, factor, values),
            _ => self.for_each_non_zero(|row, value| target[row] += factor * value),
        }
    }
}

/// `target += columns * coefficients`. Columns whose coefficient is 0 or NaN are not read.
pub fn add_columns(target: &mut [f64], columns: &[Column], coefficients: &[f64]) -> Result<()> {
    if columns.len() != coefficients.len() {
        return Err(Error::Invalid("The coefficients do not match the columns of `x`."));
    }
    for (column, &factor) in columns.iter().zip(coefficients).filter(|(_, one)| one.abs() > 0.0) {
        column.check_shape(target.len())?;
        column.add_to(target, factor);
    }
    Ok(())
}

/// Tests 64 values at a time into a bit mask, so that neither runs of zeros nor an unpredictable
/// mix cost a branch per value.
fn scan<T: Copy>(values: &[T], wanted: impl Fn(T) -> bool, mut visit: impl FnMut(usize, T)) {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            let (runs, tail) = values.as_chunks::<64>();
            for (index, run) in runs.iter().enumerate() {
                let mut mask = 0_u64;
                for (bit, &value) in run.iter().enumerate() {
                    mask |= u64::from(wanted(value)) << bit;
                }
                while mask != 0 {
                    let bit = mask.trailing_zeros() as usize;
                    visit(64 * index + bit, run[bit]);
                    mask &= mask - 1;
                }
            }
            for (index, &value) in tail.iter().enumerate() {
                visit(64 * runs.len() + index, value);
            }
        },
    );
}
