//! The explicit inverse of a small matrix. Forming and applying it are vectorised throughout, where
//! a factor's substitutions would wait on one unknown after another.

use pulp::{Arch, Simd};

use super::cholesky::DEPENDENT_SHARE;
use super::padded;

const LARGEST: usize = 32;

/// Of a positive semi-definite matrix, with zeros for columns that depend on earlier ones.
#[derive(Default)]
pub struct SmallInverse {
    order: usize,
    /// Minus the inverse, by column, with rows padded to whole vectors.
    values: Vec<f64>,
}

/// Calls a function whose const parameter is the padded `order`.
macro_rules! with_height {
    ($order:expr, $function:ident $arguments:tt) => {
        match padded($order) {
            0 | 8 => $function::<S, 8> $arguments,
            16 => $function::<S, 16> $arguments,
            24 => $function::<S, 24> $arguments,
            _ => $function::<S, LARGEST> $arguments,
        }
    };
}

impl SmallInverse {
    pub const LARGEST_ORDER: usize = LARGEST;

    /// `fill(j, values)` writes column `j`. One that it leaves at 0 takes no part, nor does its row.
    pub fn renew(&mut self, order: usize, mut fill: impl FnMut(usize, &mut [f64])) {
        self.order = order;
        self.values.clear();
        self.values.resize(order * padded(order), 0.0);
        for (j, column) in self.values.chunks_exact_mut(padded(order).max(1)).enumerate() {
            fill(j, &mut column[..order]);
        }
        invert(self);
    }

    /// Replaces `vector` by `A^-1 vector`.
    pub fn solve(&self, vector: &mut [f64]) {
        multiply(self, vector);
    }
}

#[pulp::with_simd(invert = Arch::new())]
#[inline(always)]
fn invert_in<S: Simd>(simd: S, matrix: &mut SmallInverse) {
    with_height!(matrix.order, sweep_columns(simd, &mut matrix.values));
}

/// The sweep operator, whose pivots are those of a Cholesky factor.
#[inline(always)]
fn sweep_columns<S: Simd, const HEIGHT: usize>(simd: S, values: &mut [f64]) {
    static SPIKE: [f64; 2 * LARGEST] = {
        let mut spike = [0.0; 2 * LARGEST];
        spike[LARGEST] = 1.0;
        spike
    };
    let columns = values.as_chunks_mut::<HEIGHT>().0;
    let mut diagonal = [0.0; HEIGHT];
    let mut kept = [0.0; HEIGHT];
    for (j, column) in columns.iter().enumerate() {
        diagonal[j] = column[j];
    }
    for j in (0..columns.len()).filter(|&j| diagonal[j] > 0.0) {
        let pivot = columns[j][j];
        if !(pivot > DEPENDENT_SHARE * diagonal[j] && pivot.is_finite()) {
            continue;
        }
        kept[j] = 1.0;
        let unit = &SPIKE[LARGEST - j..][..HEIGHT];
        let mut source = std::mem::replace(&mut columns[j], [0.0; HEIGHT]);
        let mut others = [0.0; HEIGHT];
        for i in 0..HEIGHT {
            others[i] = 1.0 - unit[i];
            source[i] = source[i] * others[i] - unit[i];
        }
        let scale = -pivot.recip();
        for (column, entry) in columns.iter_mut().zip(&source) {
            let multiple = simd.splat_f64s(scale * entry);
            let sources = S::as_simd_f64s(&source).0.iter().zip(S::as_simd_f64s(&others).0);
            for (value, (&source, &other)) in S::as_mut_simd_f64s(column).0.iter_mut().zip(sources)
            {
                *value = simd.mul_add_e_f64s(source, multiple, simd.mul_f64s(*value, other));
            }
        }
    }
    for (column, column_kept) in columns.iter_mut().zip(kept) {
        column.iter_mut().zip(kept).for_each(|(value, kept)| *value *= kept * column_kept);
    }
}

#[pulp::with_simd(multiply = Arch::new())]
#[inline(always)]
fn multiply_in<'a, S: Simd>(simd: S, inverse: &'a SmallInverse, vector: &'a mut [f64]) {
    with_height!(inverse.order, combine_columns(simd, &inverse.values, vector));
}

#[inline(always)]
fn combine_columns<S: Simd, const HEIGHT: usize>(simd: S, values: &[f64], vector: &mut [f64]) {
    let mut sums = [0.0; HEIGHT];
    for (column, factor) in values.as_chunks::<HEIGHT>().0.iter().zip(&*vector) {
        super::add_scaled_in(simd, &mut sums, -factor, column);
    }
    vector.copy_from_slice(&sums[..vector.len()]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::linalg::{difference, gram_with_a_dependent_column, largest_size, product};

    #[test]
    fn dependent_and_omitted_columns_get_no_share() {
        for order in [3, 8, 13, 24, 32] {
            let gram = gram_with_a_dependent_column(order);
            let mut inverse = SmallInverse::default();
            inverse.renew(order, |j, column| {
                if j != 2 {
                    column.copy_from_slice(gram.col_as_slice(j));
                }
            });
            let expected: Vec<f64> =
                (0..order).map(|j| (j as f64 - 1.0) * (j as f64 - 2.0)).collect();
            let mut solution = product(&gram, &expected);
            inverse.solve(&mut solution);
            assert!(largest_size(&difference(&solution, &expected)) < 1e-7, "order {order}");
        }
    }
}
