//! Borrows predictors from a double matrix, a `dgCMatrix` or a list of columns.

use extendr_api::prelude::*;
use rarelogit_core::base::error::ensure_memory;
use rarelogit_core::data::{
    Data, Grouping, Groups, Input, Outcomes, StudyDesign, informative_sets,
};
use rarelogit_core::likelihood::conditional::expected_cases;
use rarelogit_core::matrix::column::{Column, add_columns};

use crate::convert::{Fields, doubles, positions};
use crate::host::{Failure, Outcome};
use crate::packed;

/// Keeps the R objects that columns borrow from.
pub enum Predictors {
    Matrix(Robj),
    Sparse { dimensions: Robj, starts: Robj, rows: Robj, values: Robj },
    Columns(Vec<Robj>),
}

impl Predictors {
    pub fn new(x: &Robj) -> Outcome<Self> {
        let slot = |name: &str| x.get_attrib(name).ok_or_else(|| Failure::malformed("x"));
        if x.is_s4() {
            Ok(Self::Sparse {
                dimensions: slot("Dim")?,
                starts: slot("p")?,
                rows: slot("i")?,
                values: slot("x")?,
            })
        } else if let Some(list) = x.as_list() {
            Ok(Self::Columns(list.values().collect()))
        } else {
            Ok(Self::Matrix(x.clone()))
        }
    }

    pub fn columns(&self) -> Outcome<Vec<Column<'_>>> {
        let width = match self {
            Self::Matrix(x) if x.is_matrix() => x.ncols(),
            Self::Matrix(_) => 0,
            Self::Sparse { starts, .. } => starts.len(),
            Self::Columns(columns) => columns.len(),
        };
        // A vector that is collected may grow to twice its length.
        ensure_memory(2 * width * size_of::<Column>() / 8)?;
        self.borrow().ok_or_else(|| Failure::malformed("x"))
    }

    fn borrow(&self) -> Option<Vec<Column<'_>>> {
        match self {
            Self::Matrix(x) => {
                if let Some(columns) = packed::columns(x).filter(|found| found.len() == x.ncols()) {
                    return Some(columns.collect());
                }
                let (values, rows) = (x.is_matrix().then(|| x.as_real_slice())??, x.nrows());
                (0..x.ncols())
                    .map(|j| values.get(j * rows..(j + 1) * rows).map(Column::Real))
                    .collect()
            }
            Self::Sparse { dimensions, starts, rows, values } => {
                let (starts, rows, values) =
                    (starts.as_integer_slice()?, rows.as_integer_slice()?, values.as_real_slice()?);
                let &[height, width] = dimensions.as_integer_slice()? else { return None };
                let column = |span: &[i32]| {
                    let span = usize::try_from(span[0]).ok()?..usize::try_from(span[1]).ok()?;
                    let column =
                        Column::Sparse { rows: rows.get(span.clone())?, values: values.get(span)? };
                    column.check_shape(usize::try_from(height).ok()?).ok().map(|()| column)
                };
                (starts.len() == usize::try_from(width).ok()? + 1)
                    .then(|| starts.windows(2).map(column).collect())?
            }
            Self::Columns(columns) => columns.iter().map(vector_column).collect(),
        }
    }
}

fn vector_column(vector: &Robj) -> Option<Column<'_>> {
    if let Some(mut columns) = packed::columns(vector).filter(|found| found.len() == 1) {
        return columns.next();
    }
    vector.as_real_slice().map(Column::Real).or_else(|| {
        vector.as_integer_slice().or_else(|| logical_slice(vector)).map(Column::Integer)
    })
}

fn logical_slice(vector: &Robj) -> Option<&[i32]> {
    let flags = vector.as_logical_slice()?;
    // SAFETY: R stores a logical vector as integers, with the same code for a missing value.
    Some(unsafe { std::slice::from_raw_parts(flags.as_ptr().cast(), flags.len()) })
}

/// Calls `job` with the `x`, `events`, `trials`, `offset`, `intercept` and `study` of a model list.
pub fn with_input<T>(model: &List, job: impl FnOnce(&Input) -> Outcome<T>) -> Outcome<T> {
    let model = Fields::new(model);
    let predictors = Predictors::new(model.get("x").ok_or_else(|| Failure::malformed("x"))?)?;
    let (trials, study) = (model.doubles("trials")?, model.optional("study", Fields::list)?);
    let ids = |name: &str| {
        let read =
            |study: &Fields| study.optional(name, |study, name| study.indices(name, trials.len()));
        let ids = study.as_ref().map(read).transpose()?.flatten();
        Outcome::Ok(ids.map(|ids| Vec::from_iter(ids.into_iter().map(|id| id as u32))))
    };
    let (clusters, sets) = (ids("cluster")?, ids("strata")?);
    let study = match &study {
        None => StudyDesign::default(),
        Some(study) => StudyDesign {
            sampling_weights: study.optional("sampling_weights", Fields::doubles)?,
            prevalence: study.optional("prevalence", Fields::number)?,
            grouping: match (&sets, &clusters) {
                (Some(sets), _) => {
                    Grouping::Matched { sets, copies: study.optional("copies", Fields::doubles)? }
                }
                (_, Some(clusters)) => Grouping::Clusters(clusters),
                _ => Grouping::Independent,
            },
        },
    };
    job(&Input {
        columns: predictors.columns()?,
        intercept: model.flag("intercept")?,
        events: model.doubles("events")?,
        trials,
        offset: model.optional("offset", Fields::doubles)?,
        study,
    })
}

/// The `events` and `trials` of so many rows.
pub fn outcomes(model: &Fields, rows: usize) -> Outcome<Outcomes<'_>> {
    let (events, trials) = (model.doubles("events")?, model.doubles("trials")?);
    let fit = events.len() == rows && trials.len() == rows;
    fit.then_some(Outcomes { events, trials }).ok_or_else(|| Failure::malformed("trials"))
}

pub fn read_data(model: &List) -> Outcome<Data> {
    with_input(model, |input| Ok(Data::new(input)?))
}

#[extendr]
fn rust_non_finite_columns(x: Robj) -> Outcome<Robj> {
    let predictors = Predictors::new(&x)?;
    let columns = predictors.columns()?;
    Ok(positions((0..columns.len()).filter(|&index| !columns[index].is_finite())))
}

// `start + x %*% slopes`, where `start` holds each row's intercept and offset. Columns whose slope
// is 0 or NA are not read.
#[extendr]
fn rust_linear_predictor(x: Robj, slopes: &[f64], start: &[f64]) -> Outcome<Robj> {
    let mut eta = start.to_vec();
    add_columns(&mut eta, &Predictors::new(&x)?.columns()?, slopes)?;
    Ok(doubles(eta))
}

// The cases that each row is expected to hold, given those of its set, at the linear predictor `eta`.
// `rows` holds `strata`, and the `events` and `trials` of one copy of each set.
#[extendr]
fn rust_expected_cases(rows: List, eta: &[f64]) -> Outcome<Robj> {
    let rows = Fields::new(&rows);
    let ids = Vec::from_iter(rows.indices("strata", eta.len())?.into_iter().map(|id| id as u32));
    if ids.len() != eta.len() {
        return Err(Failure::malformed("strata"));
    }
    Ok(doubles(expected_cases(&Groups::new(&ids), outcomes(&rows, eta.len())?, eta)))
}

#[extendr]
fn rust_informative_sets(model: List) -> Outcome<Robj> {
    with_input(&model, |input| Ok(doubles(informative_sets(input)?)))
}

extendr_module! {
    mod predictors;
    fn rust_non_finite_columns;
    fn rust_linear_predictor;
    fn rust_expected_cases;
    fn rust_informative_sets;
}
