//! Optimality conditions of penalised fits, checked with plain arithmetic.

use rarelogit_core::fit::elastic_net::{Accuracy, Grid, Limits, PathFitter, Penalty};
use rarelogit_core::runner::Runner;

use crate::problem::Problem;

const SEEDS: u64 = 300;

/// The largest violation of the subgradient conditions, per standard deviation and relative to
/// the curvature that a ridge penalty adds.
fn violation(problem: &Problem, penalty: &Penalty, lambda: f64, beta: &[f64]) -> f64 {
    let (total, score) = (problem.trials.len() as f64, problem.score(beta));
    let slope = |j: usize| {
        let values = &problem.columns[j - 1];
        let mean = values.iter().sum::<f64>() / total;
        let sd = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / total).sqrt();
        if sd == 0.0 {
            return beta[j].abs();
        }
        let pull = (score[j] - mean * score[0]) / total / sd
            - lambda * (1.0 - penalty.alpha) * sd * beta[j];
        let (lower, upper) = penalty
            .limits
            .as_ref()
            .map_or((f64::MIN, f64::MAX), |limits| (limits.lower[j - 1], limits.upper[j - 1]));
        assert!((lower - 1e-12..=upper + 1e-12).contains(&beta[j]));
        let l1 = lambda * penalty.alpha;
        let up =
            if beta[j] > upper - 1e-12 { 0.0 } else { pull - if beta[j] < 0.0 { -l1 } else { l1 } };
        let down = if beta[j] < lower + 1e-12 {
            0.0
        } else {
            -pull - if beta[j] > 0.0 { -l1 } else { l1 }
        };
        up.max(down) / (1.0 + lambda - l1)
    };
    (1..beta.len()).map(slope).fold(score[0].abs() / total, f64::max)
}

fn case(seed: u64) -> (Problem, Penalty) {
    let problem = if seed.is_multiple_of(5) {
        Problem::random(seed, 10..50, 40..160)
    } else {
        Problem::random(seed, 8..200, 1..12)
    };
    let mut penalty = Penalty::new([1.0, 0.0, 0.4][seed as usize % 3]);
    let predictors = problem.columns.len();
    penalty.limits = seed
        .is_multiple_of(7)
        .then(|| Limits { lower: vec![0.0; predictors], upper: vec![0.8; predictors] });
    (problem, penalty)
}

#[test]
fn every_point_of_a_path_is_optimal() {
    let runner = &Runner::sequential();
    for seed in 0..SEEDS {
        let (problem, penalty) = case(seed);
        let data = problem.data();
        let sample = data.sample();
        let fitter = PathFitter::new(&sample, &penalty, runner).unwrap();
        for (accuracy, tolerance) in [(Accuracy::Path, 2e-5), (Accuracy::Predictions, 1e-3)] {
            let path = fitter
                .path(&Grid::DEFAULT, accuracy, runner)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            for solution in &path.solutions {
                let violation =
                    violation(&problem, &penalty, solution.lambda, &solution.coefficients(&data));
                assert!(
                    violation < tolerance,
                    "seed {seed}, {accuracy:?}, lambda {}: {violation}",
                    solution.lambda
                );
            }
        }
    }
}

#[test]
fn one_lambda_is_solved_exactly_from_a_cold_start() {
    let runner = &Runner::sequential();
    for seed in 0..SEEDS {
        let (problem, penalty) = case(seed);
        let data = problem.data();
        let sample = data.sample();
        let lambda = [0.1, 1e-2, 1e-4, 1e-6][seed as usize % 4];
        let path = PathFitter::new(&sample, &penalty, runner).unwrap().path(
            &Grid::Given(vec![lambda]),
            Accuracy::Exact,
            runner,
        );
        let beta = path.unwrap_or_else(|error| panic!("seed {seed}: {error}")).solutions[0]
            .coefficients(&data);
        let violation = violation(&problem, &penalty, lambda, &beta);
        assert!(violation < 1e-8, "seed {seed}: {violation}");
    }
}
