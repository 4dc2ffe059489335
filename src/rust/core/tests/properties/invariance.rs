//! Changes to the data that must change every estimator in a known way.

use rarelogit_core::base::error::Error;
use rarelogit_core::base::random::stream;
use rarelogit_core::base::runner::Runner;
use rarelogit_core::data::folds::Folds;
use rarelogit_core::infer::test::TestMethod;
use rarelogit_core::likelihood::measure::Measure;
use rarelogit_core::method::heuristic::Fallback;
use rarelogit_core::method::select::{Direction, Stepwise};
use rarelogit_core::method::tune::Rule;
use rarelogit_core::method::tune::boost::{Boost, Stop};
use rarelogit_core::method::tune::elastic_net::{Choice, ElasticNet, Tuning};
use rarelogit_core::method::{self, Fit, Method};
use rarelogit_core::solve::boost::Standardize;
use rarelogit_core::solve::fit::{Correction, LikelihoodMethod};
use rarelogit_core::solve::path::{Grid, Penalty};

use crate::problem::{Problem, assert_close, one_term_each};

const SEEDS: u64 = 60;

fn net(alpha: f64, grid: Grid, tuning: Option<Tuning>) -> Method {
    let (penalty, choice) =
        (Penalty::new(alpha), tuning.map_or(Choice::Last, Choice::CrossValidation));
    Method::ElasticNet(ElasticNet { penalty, grid, choice, extend: true, adaptive: false })
}

fn boost(penalty: Option<f64>, stop: Stop) -> Method {
    Method::Boost(Boost {
        steps: 20,
        extend: false,
        penalty,
        stop,
        unpenalized: Vec::new(),
        standardize: Standardize::All,
    })
}

fn methods() -> Vec<Method> {
    let firth =
        |correction| Method::Likelihood(LikelihoodMethod { correction, ..LikelihoodMethod::FIRTH });
    let mut methods = [Correction::None, Correction::Flic, Correction::Flac].map(firth).to_vec();
    methods.extend([0.0, 0.5, 1.0].map(|alpha| net(alpha, Grid::Given(vec![0.02]), None)));
    methods.extend([
        Method::Likelihood(LikelihoodMethod::ML),
        Method::Heuristic(Fallback::NullModel),
        boost(Some(50.0), Stop::Never),
    ]);
    methods
}

fn fit(method: &Method, problem: &Problem) -> Result<Fit, Error> {
    method::fit(method, &problem.data().sample(), &mut stream(0, &[]), &Runner::sequential())
}

/// `change` alters a problem, and `undo` the coefficients fitted to it.
fn check(change: impl Fn(&mut Problem), undo: impl Fn(&mut Vec<f64>)) {
    for seed in 0..SEEDS {
        let mut original = Problem::random(seed, 80..200, 2..6);
        original.trials.iter_mut().step_by(3).for_each(|trials| *trials = 2.0);
        let mut changed = original.clone();
        change(&mut changed);
        for method in methods() {
            let (expected, mut found) =
                (fit(&method, &original).unwrap(), fit(&method, &changed).unwrap());
            assert_eq!(found.is_separated(), expected.is_separated(), "seed {seed}");
            undo(&mut found.coefficients);
            if !expected.is_separated() {
                assert_close(&found.coefficients, &expected.coefficients, 1e-6, seed);
            }
        }
    }
}

#[test]
fn the_order_of_rows_and_columns_does_not_matter() {
    let reverse = |problem: &mut Problem| {
        problem
            .columns
            .iter_mut()
            .chain([&mut problem.events, &mut problem.trials])
            .for_each(|values| values.reverse());
        problem.columns.reverse();
    };
    check(reverse, |beta| beta[1..].reverse());
}

#[test]
fn units_and_origin_do_not_matter() {
    let shift = |problem: &mut Problem| {
        problem.columns[0].iter_mut().for_each(|x| *x = 1e-6 * (*x + 2000.0))
    };
    check(shift, |beta| (beta[0], beta[1]) = (beta[0] + 2e-3 * beta[1], 1e-6 * beta[1]));
}

#[test]
fn swapping_the_outcome_changes_signs() {
    let swap = |problem: &mut Problem| {
        problem
            .events
            .iter_mut()
            .zip(&problem.trials)
            .for_each(|(events, trials)| *events = trials - *events)
    };
    check(swap, |beta| beta.iter_mut().for_each(|b| *b = -*b));
}

#[test]
fn a_constant_offset_moves_the_intercept() {
    check(|problem| problem.offset.fill(3.0), |beta| beta[0] += 3.0);
}

#[test]
fn weights_equal_replication() {
    let expand = |problem: &mut Problem| {
        for row in problem.rows().step_by(3) {
            problem.columns.iter_mut().for_each(|values| values.push(values[row]));
            problem.trials[row] = 1.0;
            problem.trials.push(1.0);
            problem.events.push(0.0);
            problem.offset.push(0.0);
        }
    };
    check(expand, |_| ());
}

#[test]
fn any_small_matrix_gives_finite_coefficients_or_a_named_refusal() {
    for seed in 0..10 * SEEDS {
        let mut problem = Problem::random(seed, 2..14, 0..6);
        if let Some(first) = problem.columns.first().cloned() {
            let extra = [
                first.clone(),
                vec![0.0; first.len()],
                vec![7.0; first.len()],
                first.iter().map(|x| 1e150 * x * x).collect(),
            ];
            problem.columns.extend(extra.into_iter().nth(seed as usize % 6));
        }
        let folds = Folds::Stratified { count: 3, repeats: 1 };
        let tuning = Tuning { folds: folds.clone(), measure: Measure::Deviance, rule: Rule::Best };
        let stepwise = |direction| Stepwise {
            test: TestMethod::Auto,
            ..Stepwise::new(direction, 0.157, one_term_each(problem.columns.len()))
        };
        let mut methods = methods();
        methods.extend([0.0, 1.0].map(|alpha| net(alpha, Grid::DEFAULT, Some(tuning.clone()))));
        methods.extend([Stop::Aic, Stop::CrossValidation(folds)].map(|stop| boost(None, stop)));
        for likelihood in [LikelihoodMethod::ML, LikelihoodMethod::FIRTH] {
            methods.extend(
                [Direction::Backward, Direction::Forward]
                    .map(|direction| Method::Stepwise(likelihood.clone(), stepwise(direction))),
            );
        }
        for method in methods {
            match fit(&method, &problem) {
                Ok(fit) => assert!(
                    fit.coefficients.iter().all(|b| b.is_finite()),
                    "seed {seed}: {method:?}"
                ),
                Err(error) => assert!(
                    matches!(error, Error::TooFewObservations { .. } | Error::TooFewForFolds),
                    "seed {seed}: {error:?} from {method:?}"
                ),
            }
        }
    }
}
