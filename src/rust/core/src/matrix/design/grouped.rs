//! Sums of a design's rows within groups, such as clusters or matched sets.

use faer::Mat;

use super::{Dense, Design, Sparse, SparseColumn};

/// Dense columns are taken this many at a time, so that they share each visit to a group.
const TOGETHER: usize = 4;

impl Dense {
    /// Calls `visit(first row, columns)` for each panel. A short list repeats its last column.
    #[inline(always)]
    fn for_each_panel(&self, columns: &[usize], mut visit: impl FnMut(usize, [&[f64]; TOGETHER])) {
        for (panel, first) in self.panels().zip((0..).step_by(self.height)) {
            let column = |k: usize| panel.column(columns[k.min(columns.len() - 1)]);
            visit(first, std::array::from_fn(column));
        }
    }
}

impl Design {
    /// A design with a row for each of `count` groups: the sum of its rows, each times its weight.
    /// `groups` and `weights` have a value per row.
    pub fn group_sums(
        &self,
        columns: &[usize],
        groups: &[u32],
        count: usize,
        weights: &[f64],
    ) -> Self {
        let Self::Dense(design) = self else {
            return Self::Sparse(Sparse::new(
                count,
                self.sparse_sums(columns, groups, count, weights),
            ));
        };
        let mut sums = vec![[0.0; TOGETHER]; count];
        self.like(count, columns.len(), |k, out| {
            if k % TOGETHER == 0 {
                sums.fill([0.0; TOGETHER]);
                design.for_each_panel(&columns[k..], |first, [a, b, c, d]| {
                    let rows = groups[first..].iter().zip(&weights[first..]);
                    for ((&group, weight), (((a, b), c), d)) in
                        rows.zip(a.iter().zip(b).zip(c).zip(d))
                    {
                        let sum = &mut sums[group as usize];
                        *sum = [
                            sum[0] + a * weight,
                            sum[1] + b * weight,
                            sum[2] + c * weight,
                            sum[3] + d * weight,
                        ];
                    }
                });
            }
            out.iter_mut().zip(&sums).for_each(|(out, sum)| *out = sum[k % TOGETHER]);
        })
    }

    /// At a cost that does not depend on the groups in which a column is 0.
    fn sparse_sums(
        &self,
        columns: &[usize],
        groups: &[u32],
        count: usize,
        weights: &[f64],
    ) -> Vec<SparseColumn> {
        let mut sums = vec![0.0; count];
        let sparse_column = |&column: &usize| {
            let mut touched = Vec::new();
            self.for_each_entry(column, |row, x| {
                if touched.last() != Some(&groups[row]) {
                    touched.push(groups[row]);
                }
                sums[groups[row] as usize] += x * weights[row];
            });
            touched.sort_unstable();
            touched.dedup();
            let values =
                touched.iter().map(|&group| std::mem::take(&mut sums[group as usize])).collect();
            SparseColumn::new(count, touched, values)
        };
        columns.iter().map(sparse_column).collect()
    }

    /// `x' A f` for each row `x`, where `f` is its group's row of `sums`. It takes a few columns of
    /// `F A` at a time, since that is dense even where `F` is not.
    pub fn group_forms(&self, groups: &[u32], sums: &Self, matrix: &Mat<f64>) -> Vec<f64> {
        let (mut forms, columns) = (vec![0.0; self.rows()], self.all_columns());
        let solve = |column: usize| sums.product(matrix.col_as_slice(column));
        let Self::Dense(design) = self else {
            for column in columns {
                let solved = solve(column);
                self.for_each_entry(column, |row, x| {
                    forms[row] += x * solved[groups[row] as usize]
                });
            }
            return forms;
        };
        let mut solved = vec![[0.0; TOGETHER]; sums.rows()];
        for columns in columns.chunks(TOGETHER) {
            solved.fill([0.0; TOGETHER]);
            for (k, &column) in columns.iter().enumerate() {
                solved.iter_mut().zip(solve(column)).for_each(|(all, value)| all[k] = value);
            }
            design.for_each_panel(columns, |first, [a, b, c, d]| {
                let rows = forms[first..].iter_mut().zip(&groups[first..]);
                for ((form, &group), (((a, b), c), d)) in rows.zip(a.iter().zip(b).zip(c).zip(d)) {
                    let f = solved[group as usize];
                    *form += (a * f[0] + b * f[1]) + (c * f[2] + d * f[3]);
                }
            });
        }
        forms
    }
}
