//! With hundreds of terms, each step of an elimination has dozens of near rivals, whose tests hardly
//! change from one step to the next. This tells which of them need not be made again.

use crate::data::sample::Sample;
use crate::infer::test::Test;
use crate::likelihood::loss;

/// The root of a test's statistic follows that of its plug-in test. It is taken to fall by no more than
/// this many times that one's move in either direction, and this much besides.
const SENSITIVITY: f64 = 1.5;
const SLACK: f64 = 0.002;

/// Each term's last test, with its [`plug_in_root`] at the time.
pub(super) struct EarlierTests(Vec<Option<(Test, f64)>>);

impl EarlierTests {
    /// It remembers the first so many terms.
    pub fn new(terms: usize) -> Self {
        Self(vec![None; terms])
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    pub fn test(&self, term: usize) -> Option<Test> {
        Some((*self.0.get(term)?)?.0)
    }

    pub fn record(&mut self, term: usize, test: Test, plug_in_root: impl FnOnce() -> f64) {
        if let Some(slot) = self.0.get_mut(term) {
            *slot = Some((test, plug_in_root()));
        }
    }

    /// Whether the term's p-value can be taken to be still at most `p_value`.
    pub fn rules_out(&self, term: usize, p_value: f64, plug_in_root: impl FnOnce() -> f64) -> bool {
        let Some(&Some((test, then))) = self.0.get(term) else { return false };
        let lowered = |moved: f64| {
            let root = (test.statistic.sqrt() - SENSITIVITY * moved - SLACK).max(0.0);
            Test { statistic: root * root, ..test }.p_value()
        };
        lowered(0.0) <= p_value && lowered((plug_in_root() - then).abs()) <= p_value
    }
}

/// For any columns, the signed root of the deviance that is lost if they are dropped and nothing is
/// refitted. Unlike Wald's statistic, it is as good for a separated term as for any other.
pub(super) fn plug_in_root(sample: &Sample, coefficients: Vec<f64>) -> impl Fn(&[usize]) -> f64 {
    let (data, eta) = (sample.data, sample.data.linear_predictor(&coefficients));
    let (whole, theta) = (loss(sample, &eta), data.to_design_scale(&coefficients));
    move |columns| {
        let dropped = Vec::from_iter(columns.iter().map(|&column| -theta[column]));
        let mut eta = eta.clone();
        data.design.add_product(columns, &dropped, &mut eta);
        let lost = 2.0 * (loss(sample, &eta) - whole);
        lost.abs().sqrt().copysign(lost)
    }
}
