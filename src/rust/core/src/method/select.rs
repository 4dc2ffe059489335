//! Stepwise selection of terms by their tests.

use std::cell::LazyCell;

use super::candidate::Candidate;
use super::earlier_tests::{EarlierTests, plug_in_root};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::infer::inference::Inference;
use crate::infer::test::{Test, TestMethod};
use crate::penalty::Prior;
use crate::solve::basis::FullRankModel;
use crate::solve::fit::{Correction, LikelihoodFit};
use crate::solve::newton::Goal;

/// Columns that enter and leave a model together.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// Of the data's design, where the intercept is column 0.
    pub columns: Vec<usize>,
    /// Terms that must be in any model that has this one.
    pub margins: Vec<usize>,
    /// In every model.
    pub fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Backward,
    Forward,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stepwise {
    pub direction: Direction,
    /// A term belongs in the model if its p-value is at most this.
    pub threshold: f64,
    pub terms: Vec<Term>,
    pub test: TestMethod,
    pub most_steps: usize,
    /// Whether a removed term stays in Jeffreys' prior, with its coefficients held at 0.
    pub keeps_prior: bool,
    /// Whether elimination may rely on earlier tests. Near rivals can then leave in another order.
    pub reuses_tests: bool,
}

impl Stepwise {
    /// By likelihood-ratio tests, until no term moves.
    pub fn new(direction: Direction, threshold: f64, terms: Vec<Term>) -> Self {
        Self {
            direction,
            threshold,
            terms,
            test: TestMethod::Profile,
            most_steps: usize::MAX,
            keeps_prior: false,
            reuses_tests: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub term: usize,
    pub test: Test,
}

/// A selection under way. Running it to a threshold and then to a stricter one passes through both models.
pub struct Selection<'a> {
    sample: &'a Sample<'a>,
    terms: &'a [Term],
    /// The current model, fitted accurately enough for tests.
    fit: LikelihoodFit<'a>,
    pub included: Vec<bool>,
    pub steps: Vec<Step>,
}

impl<'a> Selection<'a> {
    /// Starts with every term, from the fit of all columns.
    pub fn from_full(sample: &'a Sample, terms: &'a [Term], fit: LikelihoodFit<'a>) -> Self {
        let fit = LikelihoodFit { thorough: false, ..fit };
        Self { sample, terms, fit, included: vec![true; terms.len()], steps: Vec::new() }
    }

    /// Starts with the fixed terms.
    pub fn from_fixed(
        sample: &'a Sample,
        terms: &'a [Term],
        prior: &Prior,
        runner: &Runner,
    ) -> Result<Self> {
        let included: Vec<bool> = terms.iter().map(|term| term.fixed).collect();
        let model =
            FullRankModel::new(sample, &model_columns(sample, terms, &included), prior, runner)?;
        let fit = LikelihoodFit::maximise(model, None, Goal::Value, runner)?;
        Ok(Self { sample, terms, fit, included, steps: Vec::new() })
    }

    pub fn columns(&self) -> Vec<usize> {
        model_columns(self.sample, self.terms, &self.included)
    }

    /// The current model, fitted in full.
    pub fn finish(&self, correction: Correction, runner: &Runner) -> Result<LikelihoodFit<'a>> {
        LikelihoodFit::new(self.fit.model.clone(), Some(&self.fit.coefficients()), runner)?
            .corrected(correction, runner)
    }

    /// Takes steps until no term crosses the threshold.
    pub fn run(&mut self, rules: &Stepwise, runner: &Runner) -> Result<()> {
        match rules.direction {
            Direction::Backward => self.eliminate(rules, runner),
            Direction::Forward => self.extend(rules, runner),
        }
    }

    /// Removes the term with the largest p-value until none is above the threshold.
    fn eliminate(&mut self, rules: &Stepwise, runner: &Runner) -> Result<()> {
        let untested = vec![f64::from(rules.test == TestMethod::Auto); self.terms.len()];
        let mut unpenalised_p = untested.clone();
        let remembered = if rules.reuses_tests { self.terms.len() } else { 0 };
        let mut earlier = EarlierTests::new(remembered);
        while self.steps.len() < rules.most_steps {
            let is_fresh = unpenalised_p == untested && earlier.is_empty();
            let Some((step, theta)) =
                self.weakest(rules, &mut unpenalised_p, &mut earlier, runner)?
            else {
                if is_fresh {
                    break;
                }
                unpenalised_p.clone_from(&untested);
                earlier = EarlierTests::new(remembered);
                continue;
            };
            self.included[step.term] = false;
            self.steps.push(step);
            let model = if rules.keeps_prior {
                let zeros = self.terms[step.term].columns.iter().map(|&column| (column, 0.0));
                self.fit.model.clone().hold(&Vec::from_iter(zeros))
            } else {
                self.fit.model.narrowed(self.sample, &self.columns(), runner)?
            };
            self.fit = self.refit(model, &self.fit.model.coefficients(&theta), rules, runner)?;
        }
        Ok(())
    }

    /// The removable term with the largest p-value above the threshold, and the fit without it.
    /// `unpenalised_p` remembers each term's last test from the data alone, which is made again only
    /// if it would now be the largest.
    fn weakest(
        &self,
        rules: &Stepwise,
        unpenalised_p: &mut [f64],
        earlier: &mut EarlierTests,
        runner: &Runner,
    ) -> Result<Option<(Step, Vec<f64>)>> {
        let mut is_margin = vec![false; self.terms.len()];
        for (term, _) in self.terms.iter().zip(&self.included).filter(|(_, included)| **included) {
            term.margins.iter().for_each(|&margin| is_margin[margin] = true);
        }
        let removable = (0..self.terms.len())
            .filter(|&t| self.included[t] && !self.terms[t].fixed && !is_margin[t]);
        let inference = Inference::new(&self.fit, self.sample, rules.test);
        if inference.robust(runner)?.is_some() {
            let step = |term: usize| {
                Ok(Step { term, test: inference.test(&self.terms[term].columns, runner)? })
            };
            let steps = removable.map(step).collect::<Result<Vec<Step>>>()?.into_iter();
            let weakest = steps.max_by(|a, b| a.test.p_value().total_cmp(&b.test.p_value()));
            let weakest = weakest.filter(|step| step.test.p_value() > rules.threshold);
            return Ok(weakest.map(|step| (step, self.fit.model.null_theta())));
        }
        let covariance = self.fit.best().last.point.information.factor.inverse();
        let mut candidates: Vec<Candidate> = removable
            .map(|term| Candidate::new(&self.fit, &covariance, term, &self.terms[term].columns))
            .collect();
        for candidate in &mut candidates {
            candidate.guess = earlier.test(candidate.term).unwrap_or(candidate.wald).p_value();
        }
        let guess = |candidate: &Candidate| candidate.guess.max(unpenalised_p[candidate.term]);
        candidates.sort_by(|a, b| guess(b).total_cmp(&guess(a)));
        let (mut weakest, mut to_beat) = (None, rules.threshold);
        let plug_in_root = LazyCell::new(|| plug_in_root(self.sample, self.fit.coefficients()));
        for candidate in candidates {
            let term = candidate.term;
            let plug_in_root = || plug_in_root(&self.terms[term].columns);
            let may_exceed = candidate.may_exceed(&self.fit, to_beat)
                && !earlier.rules_out(term, to_beat, plug_in_root);
            if !may_exceed && unpenalised_p[term] <= to_beat {
                continue;
            }
            let unpenalised = inference.unpenalised_test(&self.terms[term].columns, runner)?;
            unpenalised_p[term] = unpenalised.map_or(0.0, |test| test.p_value());
            if !may_exceed && unpenalised_p[term] <= to_beat {
                continue;
            }
            let restricted = self.fit.restricted(&candidate.constraints, Goal::Value, runner)?;
            let profile = self.fit.test_against(&candidate.constraints, &restricted);
            earlier.record(term, profile, plug_in_root);
            let test = inference.choose(&self.terms[term].columns, profile, unpenalised);
            if test.p_value() > to_beat {
                to_beat = test.p_value();
                weakest = Some((Step { term, test }, restricted.theta));
            }
        }
        Ok(weakest)
    }

    /// Adds the term with the smallest p-value while that is at most the threshold.
    fn extend(&mut self, rules: &Stepwise, runner: &Runner) -> Result<()> {
        while self.steps.len() < rules.most_steps {
            let is_open = |&term: &usize| {
                !self.included[term] && self.terms[term].margins.iter().all(|&m| self.included[m])
            };
            let open: Vec<usize> = (0..self.terms.len()).filter(is_open).collect();
            let steps = runner.map(open.len(), 3 * self.fit.refit_cost(), |index, runner| {
                let (term, fit) = (open[index], self.fit_with(open[index], rules, runner)?);
                // Aliasing may fall on a later term, so the gain in rank decides what is testable.
                let gained = fit.model.columns.len() - self.fit.model.columns.len();
                let added =
                    self.terms[term].columns.iter().filter(|&&column| fit.model.is_free(column));
                let tested: Vec<usize> = added.take(gained).copied().collect();
                let test = Inference::new(&fit, self.sample, rules.test).test(&tested, runner)?;
                Ok(Step { term, test })
            })?;
            let stronger = |a: &Step, b: &Step| {
                a.test
                    .p_value()
                    .total_cmp(&b.test.p_value())
                    .then(b.test.statistic.total_cmp(&a.test.statistic))
            };
            let strongest = steps.into_iter().filter(|step| step.test.df > 0).min_by(stronger);
            let Some(step) = strongest.filter(|step| step.test.p_value() <= rules.threshold) else {
                break;
            };
            self.fit = self.fit_with(step.term, rules, runner)?;
            self.included[step.term] = true;
            self.steps.push(step);
        }
        Ok(())
    }

    fn fit_with(
        &self,
        term: usize,
        rules: &Stepwise,
        runner: &Runner,
    ) -> Result<LikelihoodFit<'a>> {
        let mut included = self.included.clone();
        included[term] = true;
        let columns = model_columns(self.sample, self.terms, &included);
        let model = FullRankModel::new(self.sample, &columns, &self.fit.model.prior, runner)?;
        self.refit(model, &self.fit.coefficients(), rules, runner)
    }

    /// Accurately enough for tests. Only the automatic one needs to know of separation.
    fn refit(
        &self,
        model: FullRankModel<'a>,
        start: &[f64],
        rules: &Stepwise,
        runner: &Runner,
    ) -> Result<LikelihoodFit<'a>> {
        let fit = self.fit.nearby(model, start, runner)?;
        if rules.test == TestMethod::Auto { fit.examined(runner) } else { Ok(fit) }
    }
}

/// Every column but those of excluded terms.
fn model_columns(sample: &Sample, terms: &[Term], included: &[bool]) -> Vec<usize> {
    let mut present = vec![true; sample.data.design.width()];
    for (term, _) in terms.iter().zip(included).filter(|(_, included)| !**included) {
        term.columns.iter().for_each(|&column| present[column] = false);
    }
    (0..present.len()).filter(|&column| present[column]).collect()
}
