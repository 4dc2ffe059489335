//! Linear constraints on the coefficients.

use faer::Mat;

use crate::matrix::linalg::{Cholesky, add_scaled, dot};

/// Linear conditions `normal . theta = value`.
#[derive(Clone, Default)]
pub struct Constraints {
    pub normals: Vec<Vec<f64>>,
    pub values: Vec<f64>,
}

impl Constraints {
    pub fn one(normal: &[f64], value: f64) -> Self {
        Self { normals: vec![normal.to_vec()], values: vec![value] }
    }

    /// These conditions, followed by `others`.
    pub fn and(&self, others: &Self) -> Self {
        Self {
            normals: [&self.normals[..], &others.normals].concat(),
            values: [&self.values[..], &others.values].concat(),
        }
    }

    /// Moves `theta` onto the constraints by the shortest way in the metric that `inverse` applies.
    pub fn project(&self, theta: &mut [f64], inverse: impl Fn(&[f64]) -> Vec<f64>) {
        self.project_and_measure(theta, inverse);
    }

    /// Likewise, and returns the squared length of the move in that metric.
    pub fn project_and_measure(
        &self,
        theta: &mut [f64],
        inverse: impl Fn(&[f64]) -> Vec<f64>,
    ) -> f64 {
        let gaps =
            self.normals.iter().zip(&self.values).map(|(normal, value)| value - dot(normal, theta));
        self.close(gaps.collect(), theta, inverse)
    }

    /// Removes the part of `step` that would leave the constraints.
    pub fn confine(&self, step: &mut [f64], inverse: impl Fn(&[f64]) -> Vec<f64>) {
        self.close(self.normals.iter().map(|normal| -dot(normal, step)).collect(), step, inverse);
    }

    fn close(
        &self,
        gaps: Vec<f64>,
        vector: &mut [f64],
        inverse: impl Fn(&[f64]) -> Vec<f64>,
    ) -> f64 {
        let moves: Vec<Vec<f64>> = self.normals.iter().map(|normal| inverse(normal)).collect();
        let mut amounts = gaps.clone();
        match &moves[..] {
            [] => return 0.0,
            [only] => {
                amounts[0] = Some(dot(&self.normals[0], only))
                    .filter(|&effect| effect > 0.0)
                    .map_or(0.0, |effect| gaps[0] / effect)
            }
            _ => Cholesky::new(&Mat::from_fn(gaps.len(), gaps.len(), |i, j| {
                dot(&self.normals[i], &moves[j])
            }))
            .solve(&mut amounts),
        }
        moves
            .iter()
            .zip(&amounts)
            .for_each(|(direction, &amount)| add_scaled(vector, amount, direction));
        dot(&gaps, &amounts)
    }
}
