//! Predicting a solution from those at nearby lambdas.

use super::PointSolver;
use crate::linalg::add_scaled;

/// Solutions that predict the next one.
const REMEMBERED: usize = 4;

pub(super) struct Remembered {
    log_lambda: f64,
    pub theta: Vec<f64>,
    /// Empty once the working set has changed.
    pub score: Vec<f64>,
}

impl PointSolver<'_> {
    /// Carries earlier solutions to `lambda`, if they are near. Carrying their scores too gives a
    /// Newton step without a pass, which also places the kinks of a lasso path.
    pub fn predict(&mut self, lambda: f64, tolerance: f64) -> bool {
        let [.., before, last] = &self.history[..] else { return false };
        let (spacing, log_lambda) = (before.log_lambda - last.log_lambda, lambda.ln());
        if !(-spacing..2.1 * spacing.min(1.0)).contains(&(last.log_lambda - log_lambda)) {
            return false;
        }
        let is_even = |pair: &[Remembered]| {
            (0.3..3.1).contains(&((pair[0].log_lambda - pair[1].log_lambda) / spacing))
        };
        let most = if self.problem.smooth {
            REMEMBERED
        } else if before.score.is_empty() {
            2
        } else {
            3
        };
        let count = 1 + self
            .history
            .windows(2)
            .rev()
            .take(most - 1)
            .take_while(|pair| is_even(pair))
            .count();
        let recent = &self.history[self.history.len() - count..];
        let has_scores = recent.iter().all(|past| !past.score.is_empty());
        self.theta.fill(0.0);
        self.score.fill(0.0);
        for (past, weight) in recent
            .iter()
            .zip(lagrange_weights(recent.iter().map(|past| past.log_lambda), log_lambda))
        {
            add_scaled(&mut self.theta, weight, &past.theta);
            if has_scores {
                add_scaled(&mut self.score, weight, &past.score);
            }
        }
        for (position, coordinate) in self.coordinates.iter().enumerate() {
            let guess = self.theta[position];
            let keeps_sign = coordinate.l1 == 0.0 || guess * last.theta[position] > 0.0;
            self.theta[position] =
                if keeps_sign { guess.clamp(coordinate.lower, coordinate.upper) } else { 0.0 };
            if let Some(gram) =
                self.curvature.gram.as_ref().filter(|_| has_scores && self.theta[position] != guess)
            {
                add_scaled(
                    &mut self.score,
                    guess - self.theta[position],
                    gram.col_as_slice(position),
                );
            }
        }
        if has_scores {
            self.minimise_model(lambda, tolerance);
        }
        true
    }

    /// The change in loss from the latest remembered solution, by the trapezoid rule.
    pub fn loss_since_remembered(&self) -> f64 {
        self.history.last().map_or(f64::NAN, |last| self.loss_since(&last.theta, &last.score))
    }

    pub fn remember(&mut self, lambda: f64) {
        let mut slot = match self.history.len() {
            REMEMBERED => self.history.remove(0),
            _ => Remembered { log_lambda: 0.0, theta: Vec::new(), score: Vec::new() },
        };
        slot.log_lambda = lambda.ln();
        slot.theta.clone_from(&self.theta);
        slot.score.clone_from(&self.score);
        self.history.push(slot);
    }
}

/// What each node's value contributes to the polynomial through them all, evaluated `at`.
fn lagrange_weights(
    nodes: impl Iterator<Item = f64> + Clone,
    at: f64,
) -> impl Iterator<Item = f64> {
    nodes.clone().map(move |node| {
        let others = nodes.clone().filter(|&other| other != node);
        let (above, below) = others.fold((1.0, 1.0), |(above, below), other| {
            (above * (at - other), below * (node - other))
        });
        above / below
    })
}
