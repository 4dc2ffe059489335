//! A maximum-likelihood fit in which one coefficient is held fixed, seen from that coefficient.

use crate::data::{Counts, Matching};
use crate::likelihood::logistic::probabilities;
use crate::matrix::linalg::{Cholesky, dot, largest_size, sum};
use crate::solve::basis::FullRankModel;
use crate::solve::newton::{Maximum, Status};

/// Below this many expected events or non-events, half an event from a prior is itself significant.
/// Exactly 1 is not scant, however it is rounded.
const SCANT: f64 = 1.0 - 1e-6;

/// One large dose can hide a scant side behind many small ones. It counts as such where Kish's
/// effective number of expected events is below this, since one event is then significant.
const SCANT_EFFECTIVE: f64 = 0.25;

/// A column serves as its own dose while the covariates leave it this share of its information.
const LEAST_UNEXPLAINED: f64 = 0.25;

/// Unexposed rows that hold less than this share of the information are not listed.
const MINOR_SHARE: f64 = 0.1;

/// Added to the information's diagonal, relative to its largest entry, so that separated
/// covariates leave it invertible.
const RIDGE: f64 = 1e-11;

/// A diverging fit ends with its separated rows far nearer than this to their outcomes.
pub(super) const CERTAIN: f64 = 1e-7;

/// Relative to the largest value, differences this small come from the change of basis.
pub(super) const ROUNDING: f64 = 1e-9;

/// The nearest whole number. Ties go towards 0, however they were rounded themselves.
pub(super) fn nearest_whole(value: f64) -> f64 {
    (value * (1.0 - 1e-6)).round()
}

/// Sums over rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub events: f64,
    pub trials: f64,
    pub expected: f64,
    /// Of the number of events.
    pub variance: f64,
}

impl Totals {
    pub fn of_row(events: f64, trials: f64, risk: f64) -> Self {
        Self { events, trials, expected: trials * risk, variance: trials * risk * (1.0 - risk) }
    }

    pub fn add(&mut self, factor: f64, other: Self) {
        self.events += factor * other.events;
        self.trials += factor * other.trials;
        self.expected += factor * other.expected;
        self.variance += factor * other.variance;
    }

    /// The expected and observed number of events, and of non-events.
    fn cells(self) -> [Cell; 2] {
        [
            Cell { expected: self.expected, observed: self.events },
            Cell { expected: self.trials - self.expected, observed: self.trials - self.events },
        ]
    }
}

/// The events, or the non-events, on one side of a comparison.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub expected: f64,
    pub observed: f64,
}

impl Cell {
    pub fn is_scant(self) -> bool {
        self.expected < SCANT
    }
}

/// Rows with their fitted risks. The vectors are of one length.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// The test counts each event this many times. It is the column, less any combination of the
    /// others that leaves fewer rows exposed.
    pub doses: Vec<f64>,
    /// The column less its weighted regression on all the others.
    pub adjusted: Vec<f64>,
    pub log_odds: Vec<f64>,
    pub risks: Vec<f64>,
    pub events: Vec<f64>,
    pub trials: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct HeldFit {
    /// All rows with a dose, and any others.
    pub rows: Rows,
    /// The rows without a dose, listed or not.
    pub unexposed: Totals,
    /// Of the coefficient, with the others estimated.
    pub information: f64,
    /// Whether an intercept fixes the total number of events.
    pub has_fixed_total: bool,
}

impl HeldFit {
    /// `maximum` is that of `model`, which has no prior, with the coefficient of `column` held.
    pub fn new(model: &FullRankModel, column: usize, maximum: &Maximum) -> Self {
        if !matches!(model.matching, Matching::None) {
            return super::matched::held_fit(model, column, maximum);
        }
        let log_odds = model.objective().linear_predictor(&maximum.theta);
        let mut risks = vec![0.0; log_odds.len()];
        probabilities(&log_odds, &mut risks);
        let Counts { events, trials } = &informative_counts(model, maximum, &risks);
        let totals = |row: usize| Totals::of_row(events[row], trials[row], risks[row]);
        let weights: Vec<f64> = (0..risks.len()).map(|row| totals(row).variance).collect();

        let direction = model.profile_direction(column, &invertible_information(maximum));
        let adjusted = model.design.product(&direction);
        let regression = model.coefficients(&direction);
        let doses = doses(model, column, &regression, trials, &weights, &adjusted);

        let information = squares(&adjusted, &weights);
        let (mut unexposed, mut unexposed_information) = (Totals::default(), 0.0);
        for row in (0..doses.len()).filter(|&row| doses[row] == 0.0) {
            unexposed.add(1.0, totals(row));
            unexposed_information += weights[row] * adjusted[row].powi(2);
        }
        let lists_all = unexposed_information > MINOR_SHARE * information;
        let is_listed = |&row: &usize| trials[row] > 0.0 && (lists_all || doses[row] != 0.0);
        let listed: Vec<usize> = (0..doses.len()).filter(is_listed).collect();
        let pick = |values: &[f64]| Vec::from_iter(listed.iter().map(|&row| values[row]));
        let rows = Rows {
            doses: pick(&doses),
            adjusted: pick(&adjusted),
            log_odds: pick(&log_odds),
            risks: pick(&risks),
            events: pick(events),
            trials: pick(trials),
        };
        Self { rows, unexposed, information, has_fixed_total: has_free_intercept(model, column) }
    }

    /// Each row that has a dose, with that dose.
    pub fn exposed(&self) -> impl Iterator<Item = (f64, Totals)> {
        let Rows { doses, risks, events, trials, .. } = &self.rows;
        let totals =
            |row: usize| (doses[row], Totals::of_row(events[row], trials[row], risks[row]));
        (0..doses.len()).filter(|&row| doses[row] != 0.0).map(totals)
    }

    /// Sums over the exposed, each weighted by this power of its dose.
    pub fn moment(&self, power: i32) -> Totals {
        let mut sums = Totals::default();
        self.exposed().for_each(|(dose, totals)| sums.add(dose.powi(power), totals));
        sums
    }

    /// The dose of all the exposed, if they share one.
    pub fn common_dose(&self) -> Option<f64> {
        let first = self.exposed().next()?.0;
        self.exposed().all(|(dose, _)| (dose / first - 1.0).abs() < ROUNDING).then_some(first)
    }

    /// The size of the doses that carry the information.
    pub fn typical_dose(&self) -> f64 {
        (self.moment(4).variance / self.moment(2).variance).sqrt()
    }

    /// The typical dose, or the spread of most doses if that is less, as it is beside an outlier.
    pub fn bulk_dose(&self) -> f64 {
        let mut doses: Vec<f64> = self.exposed().map(|(dose, _)| dose).collect();
        doses.sort_unstable_by(f64::total_cmp);
        let quartile =
            |quarters: usize| doses.get(quarters * doses.len() / 4).copied().unwrap_or(0.0);
        let (spread, typical) = (quartile(3) - quartile(1), self.typical_dose());
        if spread > ROUNDING * typical { spread.min(typical) } else { typical }
    }

    /// The derivative of the log-likelihood by the coefficient.
    pub fn score(&self) -> f64 {
        let sums = self.moment(1);
        sums.events - sums.expected
    }

    /// The events and non-events of the exposed, and of the unexposed if the doses are all alike.
    pub fn cells(&self) -> Vec<Cell> {
        let [plain, second, fourth] = [0, 2, 4].map(|power| self.moment(power).cells());
        let effective = |k: usize| (second[k].expected.powi(2) / fourth[k].expected).max(0.0);
        let mut cells = Vec::from_iter((0..2).map(|k| Cell {
            expected: plain[k].expected.min(effective(k) / SCANT_EFFECTIVE),
            ..plain[k]
        }));
        if self.has_fixed_total && self.common_dose().is_some() {
            cells.extend(self.unexposed.cells());
        }
        cells
    }

    pub fn smallest_cell(&self) -> Cell {
        let smaller = |a: Cell, b: Cell| if b.expected < a.expected { b } else { a };
        self.cells().into_iter().reduce(smaller).expect("the exposed have two cells")
    }
}

pub fn invertible_information(maximum: &Maximum) -> Cholesky {
    let mut information = maximum.last.point.information.matrix.clone();
    let order = information.ncols();
    let ridge = RIDGE * (0..order).map(|k| information[(k, k)]).fold(RIDGE, f64::max);
    (0..order).for_each(|k| information[(k, k)] += ridge);
    Cholesky::new(&information)
}

/// Without the rows that the other columns separate. Those are certain wherever the coefficient is
/// held, and how far the fit has taken them must not matter.
fn informative_counts(model: &FullRankModel, maximum: &Maximum, risks: &[f64]) -> Counts {
    let mut counts = model.likelihood.counts().clone();
    if maximum.status == Status::Diverging {
        for ((events, trials), risk) in counts.events.iter_mut().zip(&mut counts.trials).zip(risks)
        {
            if *events * (1.0 - risk) + (*trials - *events) * risk < CERTAIN * trials.min(1.0) {
                (*events, *trials) = (0.0, 0.0);
            }
        }
    }
    counts
}

fn has_free_intercept(model: &FullRankModel, column: usize) -> bool {
    model.intercept && column > 0 && model.is_free(0)
}

fn squares(values: &[f64], weights: &[f64]) -> f64 {
    values.iter().zip(weights).map(|(value, weight)| value * value * weight).sum()
}

/// `regression` holds the coefficients of the columns in `adjusted`.
fn doses(
    model: &FullRankModel,
    column: usize,
    regression: &[f64],
    trials: &[f64],
    weights: &[f64],
    adjusted: &[f64],
) -> Vec<f64> {
    let combine = |coefficients: &[f64]| {
        let mut values = model.design.product(&model.theta(coefficients));
        values
            .iter_mut()
            .zip(trials)
            .filter(|(_, trials)| **trials == 0.0)
            .for_each(|row| *row.0 = 0.0);
        let rounding = ROUNDING * largest_size(&values);
        values.iter_mut().filter(|value| value.abs() < rounding).for_each(|value| *value = 0.0);
        values
    };
    let mut coefficients = vec![0.0; regression.len()];
    coefficients[column] = 1.0;
    let own = combine(&coefficients);
    let used = || own.iter().zip(trials).filter(|(_, trials)| **trials > 0.0).map(|row| *row.0);
    let (low, high) =
        (used().fold(f64::INFINITY, f64::min), used().fold(f64::NEG_INFINITY, f64::max));
    let step = if high - low > ROUNDING * high.abs() { high - low } else { high };
    if !used().all(|value| (value - low).min(high - value) < ROUNDING * step.abs()) {
        let is_own = squares(adjusted, weights) >= LEAST_UNEXPLAINED * squares(&own, weights);
        return if is_own { own } else { adjusted.to_vec() };
    }

    // Whole multiples of other indicators turn a common level into its rare reference level, or
    // an interaction into its rare cell.
    let whole = |value: f64| step * nearest_whole(value / step);
    let centred = |mut coefficients: Vec<f64>| {
        if has_free_intercept(model, column) {
            let mean = dot(&combine(&coefficients), weights) / sum(weights);
            coefficients[0] = -low - whole(mean - low);
        }
        combine(&coefficients)
    };
    let plain = centred(coefficients.clone());
    for (position, &other) in model.columns.iter().enumerate().skip(usize::from(model.intercept)) {
        if other != column && !model.continuous.contains(&position) {
            coefficients[other] = whole(regression[other]);
        }
    }
    if coefficients.iter().filter(|&&coefficient| coefficient != 0.0).count() == 1 {
        return plain;
    }
    let reduced = centred(coefficients);
    if squares(&reduced, weights) < squares(&plain, weights) { reduced } else { plain }
}
