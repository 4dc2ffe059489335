//! Finds the columns outside the working set that want to enter, reading as few as possible.
//!
//! With residuals `r = a r0 + e`, a score is `a` times the one at `r0` give or take `|x| |e|`, so a
//! column is read again only when that bound no longer keeps it out.

use super::problem::Problem;
use crate::linalg::dot;

/// Earlier residual vectors that bounds may refer to.
const REFERENCES: usize = 16;

struct Outsider {
    column: usize,
    /// Its length and its last score, both divided by its lasso weight.
    length: f64,
    score: f64,
    round: usize,
}

pub(super) struct Screen<'a> {
    problem: &'a Problem<'a>,
    /// Turns a weighted sum of squares into a bound on the plain one.
    least_trials: f64,
    outsiders: Vec<Outsider>,
    references: Vec<Vec<f64>>,
    round: usize,
}

impl<'a> Screen<'a> {
    pub fn new(problem: &'a Problem, columns: &[usize]) -> Self {
        let least_trials = problem
            .counts
            .trials
            .iter()
            .filter(|&&trials| trials > 0.0)
            .fold(f64::INFINITY, |a, &b| a.min(b));
        let mut screen =
            Self { problem, least_trials, outsiders: Vec::new(), references: Vec::new(), round: 0 };
        screen.take_back(columns);
        screen
    }

    pub fn take_back(&mut self, columns: &[usize]) {
        for &column in columns {
            let coordinate = &self.problem.coordinates[column];
            let length = (coordinate.squares / self.least_trials).sqrt() / coordinate.l1;
            self.outsiders.push(Outsider {
                column,
                length,
                score: f64::INFINITY,
                round: self.round,
            });
        }
    }

    /// Removes and returns the columns that would enter at `lambda`, and the largest lambda at
    /// which one of them would.
    pub fn entrants(&mut self, residuals: &[f64], lambda: f64) -> (Vec<usize>, f64) {
        let length = dot(residuals, residuals);
        let split = |reference: &Vec<f64>| {
            let shared = dot(residuals, reference);
            let multiple = shared / dot(reference, reference);
            (multiple.abs(), (length - multiple * shared + 1e-14 * length).sqrt())
        };
        let splits: Vec<(f64, f64)> = self.references.iter().map(split).collect();
        let stays_out = |outsider: &Outsider| {
            let split = splits
                .get(outsider.round % REFERENCES)
                .filter(|_| outsider.round + REFERENCES >= self.round);
            split.is_some_and(|(multiple, rest)| {
                multiple * outsider.score + outsider.length * rest < lambda
            })
        };
        let doubtful: Vec<usize> =
            (0..self.outsiders.len()).filter(|&k| !stays_out(&self.outsiders[k])).collect();
        let columns: Vec<usize> = doubtful.iter().map(|&k| self.outsiders[k].column).collect();
        let (mut entrants, mut largest) = (Vec::new(), 0.0_f64);
        for (&k, score) in doubtful.iter().zip(self.problem.design.cross(&columns, residuals)) {
            let outsider = &mut self.outsiders[k];
            (outsider.score, outsider.round) =
                (score.abs() / self.problem.coordinates[outsider.column].l1, self.round);
            if outsider.score > lambda {
                entrants.push(outsider.column);
                largest = largest.max(outsider.score);
            }
        }
        self.outsiders.retain(|outsider| outsider.round != self.round || outsider.score <= lambda);
        match self.references.get_mut(self.round % REFERENCES) {
            Some(reference) => reference.copy_from_slice(residuals),
            None => self.references.push(residuals.to_vec()),
        }
        self.round += 1;
        (entrants, largest)
    }
}
