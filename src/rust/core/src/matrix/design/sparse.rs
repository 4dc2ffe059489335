//! A sparse design: by column for products with a vector, by row for quadratic forms.

use std::sync::OnceLock;

use faer::Mat;

use super::by_row::{ByRow, row_lengths};
use super::{Moments, padded};
use crate::matrix::linalg::{Cholesky, add_scaled, dot, sum};

/// Time of one indexed multiplication, in vectorised ones.
const INDEXED_COST: usize = 6;

/// An indicator has no values to read, so it pays until one row in this many has it.
const INDICATOR_COST: usize = 3;

/// Time of finding and skipping a row, in vectorised multiplications.
const ROW_VISIT_COST: usize = 30;

#[derive(Clone)]
pub enum SparseColumn {
    /// So many values are non-zero that storing all is faster.
    Full(Vec<f64>),
    Indexed {
        rows: Vec<u32>,
        values: Vec<f64>,
    },
    /// One value in all of its rows, as for an exposure.
    Indicator {
        rows: Vec<u32>,
        value: f64,
    },
}

impl SparseColumn {
    /// The faster form for these entries, whose `rows` increase.
    pub fn new(height: usize, rows: Vec<u32>, values: Vec<f64>) -> Self {
        if let [value, rest @ ..] = &values[..]
            && rows.len() * INDICATOR_COST < height
            && rest.iter().all(|other| other == value)
        {
            return Self::Indicator { rows, value: *value };
        } else if rows.len() * INDEXED_COST < height {
            return Self::Indexed { rows, values };
        }
        let mut full = vec![0.0; padded(height)];
        rows.iter().zip(values).for_each(|(&row, value)| full[row as usize] = value);
        Self::Full(full)
    }

    pub(super) fn from_values(all: &[f64]) -> Self {
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        crate::matrix::column::Column::Real(all).for_each_non_zero(|row, value| {
            rows.push(row as u32);
            values.push(value);
        });
        Self::new(all.len(), rows, values)
    }

    #[inline(always)]
    pub(super) fn for_each_entry(&self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Full(values) => {
                crate::matrix::column::Column::Real(values).for_each_non_zero(visit)
            }
            Self::Indexed { rows, values } => {
                rows.iter().zip(values).for_each(|(&row, &value)| visit(row as usize, value));
            }
            Self::Indicator { rows, value } => {
                rows.iter().for_each(|&row| visit(row as usize, *value))
            }
        }
    }

    #[inline(always)]
    fn add_to(&self, target: &mut [f64], factor: f64) {
        match self {
            Self::Full(values) => add_scaled(target, factor, values),
            Self::Indexed { .. } => self.for_each_entry(|row, value| target[row] += factor * value),
            Self::Indicator { rows, value } => {
                // Rows are distinct, so several can be read before any is written.
                let ((rows, last), amount) = (rows.as_chunks::<4>(), factor * value);
                for &rows in rows {
                    let sums = rows.map(|row| target[row as usize] + amount);
                    (0..4).for_each(|k| target[rows[k] as usize] = sums[k]);
                }
                last.iter().for_each(|&row| target[row as usize] += amount);
            }
        }
    }

    #[inline(always)]
    fn dot(&self, other: &[f64]) -> f64 {
        match self {
            Self::Full(values) => dot(values, other),
            Self::Indexed { rows, values } => {
                let ((rows, last_rows), (values, last_values)) =
                    (rows.as_chunks::<4>(), values.as_chunks::<4>());
                let mut sums = [0.0; 4];
                for (rows, values) in rows.iter().zip(values) {
                    (0..4).for_each(|k| sums[k] += values[k] * other[rows[k] as usize]);
                }
                let last = last_rows
                    .iter()
                    .zip(last_values)
                    .map(|(&row, value)| value * other[row as usize]);
                sums.iter().sum::<f64>() + last.sum::<f64>()
            }
            Self::Indicator { rows, value } => {
                let (rows, last) = rows.as_chunks::<4>();
                let mut sums = [0.0; 4];
                for rows in rows {
                    (0..4).for_each(|k| sums[k] += other[rows[k] as usize]);
                }
                last.iter().for_each(|&row| sums[0] += other[row as usize]);
                value * ((sums[0] + sums[1]) + (sums[2] + sums[3]))
            }
        }
    }
}

#[derive(Clone)]
pub struct Sparse {
    pub(super) rows: usize,
    columns: Vec<SparseColumn>,
    by_row: OnceLock<ByRow>,
    /// In all rows' outer products.
    pairs: OnceLock<usize>,
}

impl Sparse {
    pub fn new(rows: usize, columns: Vec<SparseColumn>) -> Self {
        Self { rows: padded(rows), columns, by_row: OnceLock::new(), pairs: OnceLock::new() }
    }

    /// Whether this storage beats the dense one for so many non-zero values.
    pub fn suits(rows: usize, width: usize, non_zeros: usize) -> bool {
        4 * non_zeros < rows * width
    }

    /// Whether visiting the rows where `values` are not 0 beats reading every column.
    pub(super) fn prefers_rows(&self, values: &[f64]) -> bool {
        self.prefers_rows_for(&Vec::from_iter(0..self.width()))
            && INDEXED_COST * values.iter().filter(|&&value| value != 0.0).count() < self.rows
    }

    pub(super) fn prefers_rows_for(&self, columns: &[usize]) -> bool {
        self.product_cost(columns) > ROW_VISIT_COST * self.rows
    }

    pub(super) fn by_row(&self) -> &ByRow {
        self.by_row.get_or_init(|| ByRow::new(self.rows, &self.columns))
    }

    /// The time of `X' W X` from the rows. It is known without storing them.
    fn row_gram_cost(&self) -> usize {
        let pairs = |&length: &u32| length as usize * (length as usize + 3) / 2;
        INDEXED_COST
            * self
                .pairs
                .get_or_init(|| row_lengths(self.rows, &self.columns).iter().map(pairs).sum())
    }

    pub(super) fn set_column(&mut self, column: usize, values: &[f64]) {
        self.columns[column] = SparseColumn::from_values(values);
        self.by_row.take();
        self.pairs.take();
    }

    pub(super) fn column(&self, column: usize) -> &SparseColumn {
        &self.columns[column]
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    pub(super) fn product_cost(&self, columns: &[usize]) -> usize {
        let cost = |&column: &usize| match &self.columns[column] {
            SparseColumn::Full(_) => self.rows,
            SparseColumn::Indexed { rows, .. } | SparseColumn::Indicator { rows, .. } => {
                INDEXED_COST * (rows.len() + 4)
            }
        };
        columns.iter().map(cost).sum()
    }

    pub(super) fn gram_cost(&self, columns: &[usize]) -> usize {
        self.row_gram_cost().min(self.column_gram_cost(columns, 0)) + 4 * columns.len().pow(2)
    }

    fn column_gram_cost(&self, columns: &[usize], from: usize) -> usize {
        (columns.len() - from) * self.product_cost(columns) / 2
    }

    pub(super) fn add_product(&self, columns: &[usize], beta: &[f64], eta: &mut [f64]) {
        for (&column, &factor) in columns.iter().zip(beta).filter(|(_, factor)| **factor != 0.0) {
            self.columns[column].add_to(eta, factor);
        }
    }

    pub(super) fn add_cross(&self, columns: &[usize], values: &[f64], out: &mut [f64]) {
        for (out, &column) in out.iter_mut().zip(columns) {
            *out += self.columns[column].dot(values);
        }
    }

    pub(super) fn add_moments(
        &self,
        columns: &[usize],
        centres: &[f64],
        [values, weights]: [&[f64]; 2],
        out: &mut [Moments],
    ) {
        let (value_sum, weight_sum) = (sum(values), sum(weights));
        for ((&column, &centre), out) in columns.iter().zip(centres).zip(out) {
            *out = match &self.columns[column] {
                SparseColumn::Full(x) => {
                    super::kernels::column_moments(x, centre, [values, weights])
                }
                SparseColumn::Indicator { rows, value } => {
                    let (pairs, last) = rows.as_chunks::<2>();
                    let mut sums = [[0.0; 2]; 2];
                    let mut add = |k: usize, row: u32| {
                        sums[k] =
                            [sums[k][0] + values[row as usize], sums[k][1] + weights[row as usize]];
                    };
                    pairs.iter().for_each(|pair| (0..2).for_each(|k| add(k, pair[k])));
                    last.iter().for_each(|&row| add(0, row));
                    let [own, weight] = [0, 1].map(|k| value * (sums[0][k] + sums[1][k]));
                    let squares = centre * centre * weight_sum + (value - 2.0 * centre) * weight;
                    Moments { cross: own - centre * value_sum, squares }
                }
                indexed => {
                    let (mut cross, mut squares) =
                        (-centre * value_sum, centre * centre * weight_sum);
                    indexed.for_each_entry(|row, x| {
                        cross += x * values[row];
                        squares += x * (x - 2.0 * centre) * weights[row];
                    });
                    Moments { cross, squares }
                }
            };
        }
    }

    pub(super) fn add_upper_gram(
        &self,
        columns: &[usize],
        from: usize,
        weights: &[f64],
        gram: &mut Mat<f64>,
    ) {
        if self.column_gram_cost(columns, from) < self.row_gram_cost() {
            let mut weighted = vec![0.0; self.rows];
            for (j, &column) in columns.iter().enumerate().skip(from) {
                self.columns[column].for_each_entry(|row, x| weighted[row] = x * weights[row]);
                self.add_cross(&columns[..=j], &weighted, gram.col_as_slice_mut(j));
                self.columns[column].for_each_entry(|row, _| weighted[row] = 0.0);
            }
        } else {
            self.by_row().add_upper_gram(columns, from, weights, gram);
        }
    }

    pub(super) fn quadratic_forms(&self, factor: &Cholesky) -> Vec<f64> {
        self.by_row().quadratic_forms(&factor.inverse_lower())
    }

    pub(super) fn row(&self, row: usize) -> Vec<f64> {
        let entry = |column: &SparseColumn| match column {
            SparseColumn::Full(values) => values[row],
            SparseColumn::Indexed { rows, values } => {
                rows.binary_search(&(row as u32)).map_or(0.0, |at| values[at])
            }
            SparseColumn::Indicator { rows, value } => {
                rows.binary_search(&(row as u32)).map_or(0.0, |_| *value)
            }
        };
        self.columns.iter().map(entry).collect()
    }

    pub(super) fn select_columns(&self, columns: &[usize]) -> Self {
        Self::new(self.rows, columns.iter().map(|&column| self.columns[column].clone()).collect())
    }

    pub(super) fn select_rows(&self, selected: &[usize]) -> Self {
        let mut new_rows = vec![u32::MAX; self.rows];
        selected.iter().zip(0..).for_each(|(&row, new_row)| new_rows[row] = new_row);
        let (mut rows, mut values) = (vec![0; selected.len() + 1], vec![0.0; selected.len() + 1]);
        let select = |column: &SparseColumn| {
            // Without branches, which rows chosen at random would defeat.
            let mut kept = 0;
            column.for_each_entry(|row, value| {
                (rows[kept], values[kept]) = (new_rows[row], value);
                kept += usize::from(new_rows[row] != u32::MAX);
            });
            SparseColumn::new(selected.len(), rows[..kept].to_vec(), values[..kept].to_vec())
        };
        Self::new(selected.len(), self.columns.iter().map(select).collect())
    }
}
