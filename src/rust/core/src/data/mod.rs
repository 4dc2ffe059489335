//! Input made ready for solvers: standardised, stored dense or sparse, equal rows collapsed.

mod collapse;
mod counts;
mod deal;
mod draws;
pub mod folds;
mod matched;
pub mod sample;
mod sets;
mod standardise;
mod study;
mod units;

use collapse::Merge;
pub use counts::{Counts, Outcomes};
pub use matched::{Matching, informative_sets};
pub use sets::Sets;
use standardise::Predictor;
pub use standardise::Scaling;
pub use study::{Grouping, Groups, StudyDesign};
pub use units::{MatchedSet, Observation, Record, Units, Weights, is_whole};

use crate::base::error::{Error, Result, ensure_memory};
use crate::matrix::column::Column;
use crate::matrix::design::{Dense, Design, Sparse, SparseColumn, padded};

/// Row-length vectors that a fit may hold at once.
const WORKING_VECTORS: usize = 24;

#[derive(Clone)]
pub struct Input<'a> {
    /// The predictors, without a column for the intercept.
    pub columns: Vec<Column<'a>>,
    pub intercept: bool,
    /// Per observation, with any weight multiplied in.
    pub events: &'a [f64],
    pub trials: &'a [f64],
    pub offset: Option<&'a [f64]>,
    pub study: StudyDesign<'a>,
}

pub struct Data {
    /// Column 0 is the intercept, if there is one. Every value lies in [-1, 1].
    pub design: Design,
    pub intercept: bool,
    /// Per design row; zeros if there is none. It includes `sampling_offset`.
    pub offset: Vec<f64>,
    /// What sampling on the outcome adds to the log odds. With it in the offset, the intercept of
    /// every estimator is that of the population.
    pub sampling_offset: f64,
    pub prevalence: Option<f64>,
    /// Per design column.
    pub scalings: Vec<Scaling>,
    /// The input's rows, each pointing at its design row.
    pub observations: Vec<Observation>,
    pub units: Units,
    pub matching: Matching,
    counts: Counts,
}

impl Data {
    pub fn new(input: &Input) -> Result<Self> {
        check_input(input)?;
        match input.study.grouping {
            Grouping::Matched { sets, copies } => matched::within_sets(input, sets, copies),
            _ => Self::from_rows(input, Merge::All),
        }
    }

    fn from_rows(input: &Input, merge: Merge) -> Result<Self> {
        let height = input.trials.len();
        ensure_memory(WORKING_VECTORS * (height + input.columns.len()))?;
        let read = |(index, column)| Predictor::read(column, height, index);
        let predictors: Vec<Predictor> =
            input.columns.iter().enumerate().map(read).collect::<Result<_>>()?;

        let mut keys = if let Merge::Within(key) = merge { vec![key] } else { Vec::new() };
        keys.extend(predictors.iter().map(Predictor::column).chain(input.offset.map(Column::Real)));
        let groups =
            if let Merge::None = merge { None } else { collapse::equal_rows(&keys, height) };
        let rows = groups.as_ref().map_or(height, |groups| groups.first_rows.len());

        let width = predictors.len() + usize::from(input.intercept);
        let non_zeros = predictors.iter().map(Predictor::non_zeros).sum::<usize>() + height;
        let sparse = Sparse::suits(height, width, non_zeros);
        ensure_memory(if sparse { 4 * non_zeros } else { rows * width } + WORKING_VECTORS * rows)?;
        let mut scalings = Vec::from_iter(input.intercept.then_some(Scaling::INTERCEPT));
        scalings
            .extend(predictors.iter().map(|predictor| predictor.scaling(input.intercept, sparse)));

        let first = usize::from(input.intercept);
        let fill = |column: usize, out: &mut [f64]| match column.checked_sub(first) {
            Some(index) => predictors[index].fill(scalings[column], groups.as_ref(), out),
            None => out.fill(1.0),
        };
        let design = if sparse {
            let store = |column: usize| {
                if column >= first && scalings[column].centre == 0.0 {
                    return predictors[column - first].entries(
                        scalings[column],
                        groups.as_ref(),
                        rows,
                    );
                }
                let mut values = vec![0.0; padded(rows)];
                fill(column, &mut values[..rows]);
                SparseColumn::Full(values)
            };
            Design::Sparse(Sparse::new(rows, (0..width).map(store).collect()))
        } else {
            Design::Dense(Dense::from_columns(rows, width, fill))
        };

        let observation = |index: usize| Observation {
            row: groups.as_ref().map_or(index as u32, |groups| groups.of_row[index]),
            origin: index as u32,
            events: input.events[index],
            trials: input.trials[index],
        };
        let observations: Vec<Observation> = (0..height).map(observation).collect();
        let mut offset = vec![0.0; design.rows()];
        for (observation, &value) in observations.iter().zip(input.offset.unwrap_or_default()) {
            offset[observation.row as usize] = value;
        }
        let counts = Counts::tally(design.rows(), observations.iter().copied());
        let StudyDesign { sampling_weights, grouping, prevalence } = input.study;
        let sampling_offset = prevalence.map_or(Ok(0.0), |risk| sampling_offset(&counts, risk))?;
        if sampling_offset != 0.0 {
            offset.iter_mut().for_each(|offset| *offset += sampling_offset);
        }
        let clusters = match grouping {
            Grouping::Clusters(ids) => Some(Groups::new(ids)),
            _ => None,
        };
        Ok(Self {
            design,
            intercept: input.intercept,
            offset,
            sampling_offset,
            prevalence,
            scalings,
            units: Units::new(&observations, sampling_weights, clusters),
            observations,
            matching: Matching::None,
            counts,
        })
    }

    /// The same rows with only some design columns, and another offset for the design rows.
    pub fn with_columns(&self, columns: &[usize], offset: Vec<f64>) -> Self {
        Self {
            design: self.design.select_columns(columns),
            offset,
            scalings: columns.iter().map(|&column| self.scalings[column]).collect(),
            observations: self.observations.clone(),
            units: self.units.clone(),
            matching: self.matching.clone(),
            counts: self.counts.clone(),
            ..*self
        }
    }

    /// Coefficients of the design's columns as coefficients of the input's.
    pub fn to_original_scale(&self, standardised: &[f64]) -> Vec<f64> {
        let mut original: Vec<f64> =
            standardised.iter().zip(&self.scalings).map(|(b, s)| b * s.factor).collect();
        if self.intercept {
            original[0] -=
                original.iter().zip(&self.scalings).map(|(b, s)| b * s.centre).sum::<f64>();
        }
        original
    }

    pub fn to_design_scale(&self, original: &[f64]) -> Vec<f64> {
        let rescale = |(b, s): (&f64, &Scaling)| if s.factor == 0.0 { 0.0 } else { b / s.factor };
        let mut standardised: Vec<f64> = original.iter().zip(&self.scalings).map(rescale).collect();
        if self.intercept {
            standardised[0] +=
                original.iter().zip(&self.scalings).map(|(b, s)| b * s.centre).sum::<f64>();
        }
        standardised
    }

    /// The linear predictor of each design row, offset included, for coefficients on the original scale.
    pub fn linear_predictor(&self, original: &[f64]) -> Vec<f64> {
        let mut eta = self.offset.clone();
        self.design.add_product(
            &self.design.all_columns(),
            &self.to_design_scale(original),
            &mut eta,
        );
        eta
    }

    /// Values of design rows, repeated for the observations.
    pub fn per_observation(&self, values: &[f64]) -> Vec<f64> {
        self.observations.iter().map(|observation| values[observation.row as usize]).collect()
    }
}

/// The log of the ratio of the rates at which cases and controls were sampled.
fn sampling_offset(counts: &Counts, prevalence: f64) -> Result<f64> {
    counts.require_both_outcomes()?;
    let cases = counts.total_events();
    Ok((cases / (counts.total_trials() - cases) * (1.0 - prevalence) / prevalence).ln())
}

fn check_input(input: &Input) -> Result<()> {
    let height = input.trials.len();
    let is_count =
        |(events, trials): (&f64, &f64)| (0.0..=*trials).contains(events) && trials.is_finite();
    if input.events.len() != height || !input.events.iter().zip(input.trials).all(is_count) {
        return Err(Error::Invalid("Events must lie between 0 and a finite number of trials."));
    }
    if input
        .offset
        .is_some_and(|offset| offset.len() != height || !Column::Real(offset).is_finite())
    {
        return Err(Error::Invalid("`offset` must hold one finite number per row."));
    }
    if input.trials.iter().all(|&trials| trials == 0.0) {
        return Err(Error::NoObservations);
    }
    input.study.check(height)
}
