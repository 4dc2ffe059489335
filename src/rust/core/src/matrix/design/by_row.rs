//! A sparse design by row, where `X' W X` and leverages cost one product per pair of a row's entries.

use faer::Mat;

use super::SparseColumn;
use crate::matrix::column::Column;
use crate::matrix::linalg::add_scaled;

/// Rows come in order of their number of entries, which makes the loops over them predictable.
#[derive(Clone)]
pub(super) struct ByRow {
    width: usize,
    rows: Vec<u32>,
    /// Where each row stands in `rows`.
    places: Vec<u32>,
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

/// Where column `j` of a packed upper triangle begins.
fn packed(j: usize) -> usize {
    j * (j + 1) / 2
}

pub(super) fn row_lengths(height: usize, columns: &[SparseColumn]) -> Vec<u32> {
    let mut lengths = vec![0; height];
    columns.iter().for_each(|column| column.for_each_entry(|row, _| lengths[row] += 1));
    lengths
}

impl ByRow {
    pub fn new(height: usize, columns: &[SparseColumn]) -> Self {
        let lengths = row_lengths(height, columns);
        let mut rows: Vec<u32> = (0..height as u32).collect();
        rows.sort_by_key(|&row| lengths[row as usize]);
        let (mut starts, mut next, mut total) = (vec![0], vec![0; height], 0);
        let mut places = vec![0; height];
        for (&row, place) in rows.iter().zip(0..) {
            places[row as usize] = place;
            next[row as usize] = total;
            total += lengths[row as usize] as usize;
            starts.push(total);
        }
        let (mut indices, mut values) = (vec![0; total], vec![0.0; total]);
        for (index, column) in columns.iter().enumerate() {
            column.for_each_entry(|row, value| {
                (indices[next[row]], values[next[row]]) = (index as u32, value);
                next[row] += 1;
            });
        }
        Self { width: columns.len(), rows, places, starts, columns: indices, values }
    }

    /// Calls `visit(row, columns, values)`, with short lengths as constants so that its loops unroll.
    #[inline(always)]
    fn for_each_row(&self, mut visit: impl FnMut(usize, &[u32], &[f64])) {
        for (&row, span) in self.rows.iter().zip(self.starts.windows(2)) {
            let (row, columns, values) =
                (row as usize, &self.columns[span[0]..span[1]], &self.values[span[0]..span[1]]);
            macro_rules! by_length {
                ($($length:literal)*) => {
                    match columns.len() {
                        $($length => visit(row, &columns[..$length], &values[..$length]),)*
                        _ => visit(row, columns, values),
                    }
                };
            }
            by_length!(1 2 3 4 5 6 7 8 9 10);
        }
    }

    /// `X' values`.
    pub fn cross(&self, values: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; self.width];
        Column::Real(values).for_each_non_zero(|row, value| {
            let at = self.places[row] as usize;
            let span = self.starts[at]..self.starts[at + 1];
            for (&column, x) in self.columns[span.clone()].iter().zip(&self.values[span]) {
                out[column as usize] += x * value;
            }
        });
        out
    }

    /// Adds to the upper triangle of `X' W X` of `columns`, from position `from` on.
    pub fn add_upper_gram(
        &self,
        columns: &[usize],
        from: usize,
        weights: &[f64],
        gram: &mut Mat<f64>,
    ) {
        let mut triangle = vec![0.0; packed(columns.len())];
        if columns.iter().copied().eq(0..self.width) {
            self.for_each_row(
                #[inline(always)]
                |row, columns, values| {
                    add_outer_product(&mut triangle, columns, values, weights[row])
                },
            );
            for j in from..columns.len() {
                add_scaled(&mut gram.col_as_slice_mut(j)[..=j], 1.0, &triangle[packed(j)..]);
            }
            return;
        }
        // The triangle keeps the design's order, which is that of a row's entries.
        let (mut sorted, mut ranks) = (columns.to_vec(), vec![u32::MAX; self.width]);
        sorted.sort_unstable();
        sorted.iter().zip(0..).for_each(|(&column, rank)| ranks[column] = rank);
        let (mut kept_ranks, mut kept) = (vec![0; columns.len() + 1], vec![0.0; columns.len() + 1]);
        self.for_each_row(|row, columns, values| {
            let mut count = 0;
            for (&column, &value) in columns.iter().zip(values) {
                (kept_ranks[count], kept[count]) = (ranks[column as usize], value);
                count += usize::from(kept_ranks[count] != u32::MAX);
            }
            add_outer_product(&mut triangle, &kept_ranks[..count], &kept[..count], weights[row]);
        });
        let ranks = Vec::from_iter(columns.iter().map(|&column| ranks[column] as usize));
        for (j, &own) in ranks.iter().enumerate().skip(from) {
            for (entry, &other) in gram.col_as_slice_mut(j)[..=j].iter_mut().zip(&ranks) {
                *entry += triangle[packed(own.max(other)) + own.min(other)];
            }
        }
    }

    /// `x' A x` for every row, from the lower triangle of a symmetric `A`.
    pub fn quadratic_forms(&self, lower: &Mat<f64>) -> Vec<f64> {
        // Each column from its diagonal down, with the entries below it doubled.
        let (mut triangle, mut origins) =
            (Vec::with_capacity(packed(self.width)), Vec::with_capacity(self.width));
        for j in 0..self.width {
            origins.push(triangle.len() - j);
            triangle.push(lower[(j, j)]);
            triangle.extend(lower.col_as_slice(j)[j + 1..].iter().map(|value| 2.0 * value));
        }
        let mut forms = vec![0.0; self.rows.len()];
        self.for_each_row(
            #[inline(always)]
            |row, columns, values| {
                let mut form = 0.0;
                for k in 0..columns.len() {
                    let (origin, mut sum) = (origins[columns[k] as usize], 0.0);
                    for (&i, value) in columns[k..].iter().zip(&values[k..]) {
                        sum += triangle[origin + i as usize] * value;
                    }
                    form += values[k] * sum;
                }
                forms[row] = form;
            },
        );
        forms
    }
}

/// `positions` increase.
#[inline(always)]
fn add_outer_product(triangle: &mut [f64], positions: &[u32], values: &[f64], weight: f64) {
    if weight == 0.0 {
        return;
    }
    for k in 0..positions.len() {
        let (origin, weighted) = (packed(positions[k] as usize), weight * values[k]);
        for (&i, value) in positions[..=k].iter().zip(values) {
            triangle[origin + i as usize] += weighted * value;
        }
    }
}
