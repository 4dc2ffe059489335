//! Maximum likelihood and Firth's method: maxima, limits, separation and selection.

use rarelogit_core::base::random::stream;
use rarelogit_core::base::runner::Runner;
use rarelogit_core::infer::profile::Side;
use rarelogit_core::method::select::{Direction, Selection, Stepwise};
use rarelogit_core::solve::basis::FullRankModel;
use rarelogit_core::solve::fit::{LikelihoodFit, LikelihoodMethod};
use rarelogit_core::solve::newton::{Constraints, Goal, Newton, Status};

use crate::problem::{Problem, normal, one_term_each};

const SEEDS: u64 = 600;
const CHI_SQUARED: f64 = 3.841_458_820_694_124;

fn for_small_fits(
    likelihood: LikelihoodMethod,
    check: impl Fn(&Problem, &LikelihoodFit) -> Result<(), String>,
) {
    let failure = |seed| {
        let problem = Problem::random(seed, 10..60, 1..5);
        let data = problem.data();
        let sample = data.sample();
        let fit =
            likelihood.fit(&sample, None, &Runner::sequential()).map_err(|error| error.to_string());
        let checked = fit.and_then(|fit| {
            let is_aliased = fit.model.columns.len() <= problem.columns.len();
            if is_aliased { Ok(()) } else { check(&problem, &fit) }
        });
        checked.err().map(|reason| format!("seed {seed}: {reason}"))
    };
    let failures: Vec<String> = (0..SEEDS).filter_map(failure).collect();
    assert!(failures.is_empty(), "{} failures\n{}", failures.len(), failures.join("\n"));
}

fn tau(fit: &LikelihoodFit) -> f64 {
    fit.model.prior.tau().unwrap_or_default()
}

fn require(holds: bool, reason: String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason) }
}

/// The highest plain objective that many scattered starts reach.
fn best_of_many_starts(problem: &Problem, fit: &LikelihoodFit, constraints: &Constraints) -> f64 {
    let objective = fit.model.objective();
    let (newton, rng) = (Newton { objective, constraints, goal: Goal::Value }, &mut stream(1, &[]));
    let mut reach = |scale: f64| {
        let mut theta: Vec<f64> =
            fit.best().theta.iter().map(|value| scale * (value + normal(rng))).collect();
        constraints.project(&mut theta, <[f64]>::to_vec);
        let found = newton.maximise(objective.at(theta), &Runner::sequential()).unwrap();
        let value = problem.objective(&fit.model.coefficients(&found.theta), tau(fit));
        if found.status == Status::Failed { f64::NEG_INFINITY } else { value }
    };
    [0.0, 0.3, 0.5, 1.0, 1.0, 1.5, 2.0, 2.0, 3.0, 3.0, 5.0, 8.0]
        .map(&mut reach)
        .into_iter()
        .fold(f64::NEG_INFINITY, f64::max)
}

#[test]
fn firth_finds_the_highest_maximum() {
    for_small_fits(LikelihoodMethod::FIRTH, |problem, fit| {
        let (value, best) = (
            problem.objective(&fit.coefficients(), 0.5),
            best_of_many_starts(problem, fit, &Constraints::default()),
        );
        require(
            (value - fit.value()).abs() < 1e-8 && value > best - 1e-6,
            format!("{value} against {best}"),
        )
    });
}

#[test]
fn limits_are_where_the_deviance_crosses_the_threshold() {
    for likelihood in [LikelihoodMethod::ML, LikelihoodMethod::FIRTH] {
        for_small_fits(likelihood, |problem, fit| {
            for (column, side) in
                (0..=problem.columns.len()).flat_map(|j| [(j, Side::Lower), (j, Side::Upper)])
            {
                let limit = fit
                    .limit(column, side, CHI_SQUARED, &Runner::sequential())
                    .map_err(|error| format!("{column} {side:?} {error}"))?;
                if limit.value.is_infinite() {
                    require(
                        fit.separation.is_some(),
                        "an infinite limit without separation".into(),
                    )?;
                    continue;
                }
                let best =
                    best_of_many_starts(problem, fit, &fit.model.holding([(column, limit.value)]));
                let deviance = 2.0 * (fit.value() - best);
                let is_crossing = deviance > CHI_SQUARED - 1e-4
                    && (tau(fit) > 0.0 || deviance < CHI_SQUARED + 1e-4);
                require(
                    is_crossing,
                    format!(
                        "tau {} column {column} {side:?} {} has deviance {deviance}",
                        tau(fit),
                        limit.value
                    ),
                )?;
            }
            Ok(())
        });
    }
}

#[test]
fn a_fit_has_a_zero_score_or_a_separating_direction() {
    for_small_fits(LikelihoodMethod::ML, |problem, fit| {
        let score = problem.score(&fit.coefficients());
        require(score.iter().all(|score| score.abs() < 1e-6), format!("score {score:?}"))?;
        let Some(separation) = &fit.separation else {
            return require(
                fit.best().status == Status::Converged,
                "neither converged nor separated".into(),
            );
        };
        let margins: Vec<f64> = problem
            .rows()
            .map(|i| (2.0 * problem.events[i] - 1.0) * problem.eta(&separation.direction, i))
            .collect();
        let moved = margins.iter().filter(|&&margin| margin > 0.5).count();
        let holds = margins.iter().all(|&margin| margin > -1e-6)
            && moved > 0
            && separation.complete == (moved == margins.len());
        require(holds, format!("margins {margins:?}"))
    });
}

#[test]
fn backward_elimination_equals_testing_every_term() {
    let runner = &Runner::sequential();
    for (seed, likelihood) in
        (0..SEEDS / 2).zip([LikelihoodMethod::ML, LikelihoodMethod::FIRTH].into_iter().cycle())
    {
        let data = Problem::random(seed, 30..300, 3..8).data();
        let (sample, terms) = (data.sample(), one_term_each(data.design.width() - 1));
        let mut selection =
            Selection::from_full(&sample, &terms, likelihood.fit(&sample, None, runner).unwrap());
        selection.run(&Stepwise::new(Direction::Backward, 0.157, terms.clone()), runner).unwrap();

        let mut columns = data.design.all_columns();
        for step in selection.steps.iter().map(Some).chain([None]) {
            let fit = LikelihoodFit::new(
                FullRankModel::new(&sample, &columns, &likelihood.prior, runner).unwrap(),
                None,
                runner,
            )
            .unwrap();
            let p_value = |&column: &usize| {
                fit.test(&fit.model.holding([(column, 0.0)]), runner).unwrap().p_value()
            };
            let largest = columns[1..].iter().map(p_value).fold(0.0, f64::max);
            match step {
                Some(step) => assert!((step.test.p_value() - largest).abs() < 1e-3, "seed {seed}"),
                None => assert!(largest <= 0.157, "seed {seed}"),
            }
            columns.retain(|&column| step.is_none_or(|step| column != step.term + 1));
        }
    }
}
