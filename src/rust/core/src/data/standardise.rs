//! One input column: its range, its non-zero values, and its standardised form.

use std::borrow::Cow;

use pulp::{Arch, Simd};

use super::collapse::EqualRows;
use crate::base::error::{Error, Result, ensure_memory};
use crate::matrix::column::{Column, integer_value};
use crate::matrix::design::SparseColumn;

/// A design column is `(x - centre) * factor`.
#[derive(Clone, Copy, Debug)]
pub struct Scaling {
    pub centre: f64,
    /// 0 for a column that has become all zeros.
    pub factor: f64,
    /// Whether `x` holds only 0 and 1.
    pub binary: bool,
}

impl Scaling {
    pub const INTERCEPT: Self = Self { centre: 0.0, factor: 1.0, binary: true };
}

struct Summary {
    least: f64,
    greatest: f64,
    sum: f64,
    non_zeros: usize,
    binary: bool,
}

pub(super) struct Predictor<'a> {
    /// The rows that `values` belong to; all of them if `None`.
    rows: Option<Cow<'a, [i32]>>,
    values: Cow<'a, [f64]>,
    height: usize,
    summary: Summary,
}

impl<'a> Predictor<'a> {
    pub fn read(column: &Column<'a>, height: usize, index: usize) -> Result<Self> {
        column.check_shape(height)?;
        let (rows, values) = match *column {
            Column::Sparse { rows, values } => (Some(Cow::Borrowed(rows)), Cow::Borrowed(values)),
            Column::Real(values) if !column.looks_sparse() => (None, Cow::Borrowed(values)),
            Column::Integer(values) if !column.looks_sparse() => {
                ensure_memory(2 * height)?;
                (None, values.iter().map(|&value| integer_value(value)).collect())
            }
            _ => {
                let (mut rows, mut values) = (Vec::new(), Vec::new());
                column.for_each_non_zero(|row, value| {
                    rows.push(row as i32);
                    values.push(value);
                });
                (Some(Cow::Owned(rows)), Cow::Owned(values))
            }
        };
        let mut summary = summarise(&values);
        if !summary.sum.is_finite() {
            return Err(Error::NonFinite { column: index });
        }
        if values.len() < height {
            (summary.least, summary.greatest) = (summary.least.min(0.0), summary.greatest.max(0.0));
        }
        Ok(Self { rows, values, height, summary })
    }

    pub fn column(&self) -> Column<'_> {
        match &self.rows {
            Some(rows) => Column::Sparse { rows, values: &self.values },
            None => Column::Real(&self.values),
        }
    }

    pub fn non_zeros(&self) -> usize {
        self.summary.non_zeros
    }

    /// A column that is mostly zeros is already far from the intercept, so it can stay sparse.
    pub fn scaling(&self, intercept: bool, sparse: bool) -> Scaling {
        let Summary { least, greatest, sum, non_zeros, binary } = self.summary;
        let centred = intercept && (!sparse || 2 * non_zeros > self.height);
        let centre = if centred { (sum / self.height as f64).clamp(least, greatest) } else { 0.0 };
        let reach = (greatest - centre).max(centre - least);
        let rounding_only =
            reach <= 4.0 * f64::EPSILON * centre.abs() || !reach.recip().is_finite();
        Scaling { centre, factor: if rounding_only { 0.0 } else { reach.recip() }, binary }
    }

    /// Writes the standardised value of every design row.
    pub fn fill(&self, scaling: Scaling, groups: Option<&EqualRows>, out: &mut [f64]) {
        let standardise = |value: f64| (value - scaling.centre) * scaling.factor;
        match (&self.rows, groups) {
            (None, None) => {
                out.iter_mut().zip(&*self.values).for_each(|(out, &x)| *out = standardise(x))
            }
            (None, Some(groups)) => {
                let firsts = out.iter_mut().zip(&groups.first_rows);
                firsts.for_each(|(out, &row)| *out = standardise(self.values[row as usize]));
            }
            (Some(rows), _) => {
                out.fill(standardise(0.0));
                for (&row, &value) in rows.iter().zip(&*self.values) {
                    let row =
                        groups.map_or(row as usize, |groups| groups.of_row[row as usize] as usize);
                    out[row] = standardise(value);
                }
            }
        }
    }

    /// The scaled non-zero values of an uncentred column, by design row.
    pub fn entries(
        &self,
        scaling: Scaling,
        groups: Option<&EqualRows>,
        design_rows: usize,
    ) -> SparseColumn {
        let capacity = self.non_zeros().min(design_rows);
        let (mut rows, mut values) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        self.column().for_each_non_zero(|row, value| {
            // Groups are numbered by first appearance, so a repeat is never above the last one kept.
            let row = groups.map_or(row as u32, |groups| groups.of_row[row]);
            if rows.last().is_none_or(|&last| row > last) {
                rows.push(row);
                values.push(value * scaling.factor);
            }
        });
        SparseColumn::new(design_rows, rows, values)
    }
}

#[pulp::with_simd(summarise = Arch::new())]
#[inline(always)]
fn summarise_in<S: Simd>(simd: S, values: &[f64]) -> Summary {
    let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
    let (mut least, mut greatest) =
        (simd.splat_f64s(f64::INFINITY), simd.splat_f64s(f64::NEG_INFINITY));
    let (mut sum, mut zeros, mut ones) = (zero, zero, zero);
    let (head, tail) = S::as_simd_f64s(values);
    for &x in head {
        (least, greatest) = (simd.min_f64s(least, x), simd.max_f64s(greatest, x));
        sum = simd.add_f64s(sum, x);
        zeros = simd.add_f64s(zeros, simd.select_f64s(simd.equal_f64s(x, zero), one, zero));
        ones = simd.add_f64s(ones, simd.select_f64s(simd.equal_f64s(x, one), one, zero));
    }
    let zeros = simd.reduce_sum_f64s(zeros) as usize + tail.iter().filter(|&&x| x == 0.0).count();
    let ones = simd.reduce_sum_f64s(ones) as usize + tail.iter().filter(|&&x| x == 1.0).count();
    Summary {
        least: tail.iter().fold(simd.reduce_min_f64s(least), |least, &x| least.min(x)),
        greatest: tail.iter().fold(simd.reduce_max_f64s(greatest), |greatest, &x| greatest.max(x)),
        sum: simd.reduce_sum_f64s(sum) + tail.iter().sum::<f64>(),
        non_zeros: values.len() - zeros,
        binary: zeros + ones == values.len(),
    }
}
