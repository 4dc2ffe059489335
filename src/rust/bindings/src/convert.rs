//! Typed reading of R lists, and plain R values from Rust ones.

use std::cell::OnceCell;

use extendr_api::prelude::*;

use crate::host::{Failure, Outcome};
use crate::jump::{guarded, set_names};

/// A named R list. An absent element and `NULL` are the same.
pub struct Fields {
    list: List,
    /// An element is taken only when asked for, since protecting it from R's collector is slow.
    elements: Vec<(&'static str, OnceCell<Robj>)>,
}

impl Fields {
    pub fn new(list: &List) -> Self {
        let names = list.names().into_iter().flatten();
        Self { list: list.clone(), elements: names.map(|name| (name, OnceCell::new())).collect() }
    }

    pub fn get(&self, name: &str) -> Option<&Robj> {
        let index = self.elements.iter().position(|(key, _)| *key == name)?;
        let value = self.elements[index].1.get_or_init(|| self.list.elt(index).unwrap_or_default());
        (!value.is_null()).then_some(value)
    }

    /// For example `fields.optional("lambda", Fields::numbers)`.
    pub fn optional<'a, T>(
        &'a self,
        name: &str,
        read: impl Fn(&'a Self, &str) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        self.get(name).map(|_| read(self, name)).transpose()
    }

    fn read<'a, T>(&'a self, name: &str, convert: impl Fn(&'a Robj) -> Option<T>) -> Outcome<T> {
        // R may allocate here, to write out a vector that it holds in compact form.
        self.get(name)
            .and_then(|value| guarded(|| convert(value)))
            .ok_or_else(|| Failure::malformed(name))
    }

    /// A double vector, borrowed.
    pub fn doubles(&self, name: &str) -> Outcome<&[f64]> {
        self.read(name, |value| value.as_real_slice())
    }

    /// A double or integer vector.
    pub fn numbers(&self, name: &str) -> Outcome<Vec<f64>> {
        self.read(name, numbers)
    }

    pub fn number(&self, name: &str) -> Outcome<f64> {
        self.read(name, |value| {
            numbers(value).filter(|values| values.len() == 1).map(|values| values[0])
        })
    }

    pub fn count(&self, name: &str) -> Outcome<usize> {
        Some(self.number(name)?)
            .filter(|&count| count >= 0.0)
            .map(|count| count as usize)
            .ok_or_else(|| Failure::malformed(name))
    }

    /// A whole number from `resolve_seed()`.
    pub fn seed(&self, name: &str) -> Outcome<u64> {
        Ok(self.number(name)? as i64 as u64)
    }

    pub fn flag(&self, name: &str) -> Outcome<bool> {
        self.read(name, |value| value.as_bool())
    }

    /// The option that a string names.
    pub fn choice<T: Copy>(&self, name: &str, options: &[(&str, T)]) -> Outcome<T> {
        self.read(name, |value| {
            options.iter().find(|option| Some(option.0) == value.as_str()).map(|option| option.1)
        })
    }

    pub fn list(&self, name: &str) -> Outcome<Self> {
        self.read(name, |value| value.as_list().map(|list| Self::new(&list)))
    }

    /// R's positions from 1 to `limit`, counted from 0.
    pub fn indices(&self, name: &str, limit: usize) -> Outcome<Vec<usize>> {
        self.read(name, |value| indices(value, limit))
    }

    /// A list of numeric vectors.
    pub fn number_sets(&self, name: &str) -> Outcome<Vec<Vec<f64>>> {
        self.read(name, |value| value.as_list()?.values().map(|set| numbers(&set)).collect())
    }

    /// A list of vectors of positions.
    pub fn index_sets(&self, name: &str, limit: usize) -> Outcome<Vec<Vec<usize>>> {
        self.read(name, |value| value.as_list()?.values().map(|set| indices(&set, limit)).collect())
    }
}

fn numbers(value: &Robj) -> Option<Vec<f64>> {
    let from_integers =
        || value.as_integer_slice().map(|values| values.iter().map(|&v| f64::from(v)).collect());
    value.as_real_slice().map(<[f64]>::to_vec).or_else(from_integers)
}

fn indices(value: &Robj, limit: usize) -> Option<Vec<usize>> {
    let index =
        |position: f64| (1.0..=limit as f64).contains(&position).then(|| position as usize - 1);
    numbers(value)?.into_iter().map(index).collect()
}

/// A double vector in which NaN has become `NA`.
pub fn doubles(values: impl IntoIterator<Item = f64, IntoIter: ExactSizeIterator>) -> Robj {
    let values = values.into_iter();
    let mut vector = guarded(|| Doubles::new(values.len()));
    for (target, value) in vector.iter_mut().zip(values) {
        *target = if value.is_nan() { Rfloat::na() } else { value.into() };
    }
    vector.into()
}

/// Indices counted from 0 as R's positions.
pub fn positions(indices: impl IntoIterator<Item = usize>) -> Robj {
    to_r(indices.into_iter().map(|index| index as i32 + 1).collect::<Vec<_>>())
}

/// A double matrix from its columns.
pub fn matrix(rows: usize, columns: &[impl AsRef<[f64]>]) -> Robj {
    matrix_of(rows, columns.len(), |row, column| columns[column].as_ref()[row])
}

/// A double matrix from its `value` at each row and column.
pub fn matrix_of(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f64) -> Robj {
    let mut matrix = guarded(|| RMatrix::<f64>::new(rows, columns));
    for (column, targets) in matrix.data_mut().chunks_mut(rows.max(1)).enumerate() {
        targets.iter_mut().enumerate().for_each(|(row, target)| *target = value(row, column));
    }
    matrix.into()
}

/// A number, flag or string, a vector of those, or what is an R value already.
pub fn to_r<T>(value: T) -> Robj
where
    for<'a> &'a T: Into<Robj>,
{
    guarded(|| (&value).into())
}

/// A list of R values.
#[expect(clippy::disallowed_methods)]
pub fn unnamed(values: impl IntoIterator<Item: Into<Robj>>) -> List {
    let values: Vec<Robj> = values.into_iter().map(Into::into).collect();
    guarded(|| List::from_values(&values))
}

/// A list of R values with their names.
pub fn named(pairs: impl IntoIterator<Item = (impl AsRef<str>, Robj)>) -> List {
    let (names, values): (Vec<_>, Vec<Robj>) = pairs.into_iter().unzip();
    let mut list = unnamed(values);
    set_names(&mut list, &to_r(names.iter().map(AsRef::as_ref).collect::<Vec<&str>>()));
    list
}

/// `list!(name = value, ...)`, where each value is one that [`to_r`] takes.
macro_rules! list {
    ($($name:ident = $value:expr),+ $(,)?) => {
        $crate::convert::named([$((stringify!($name), $crate::convert::to_r($value))),+])
    };
}
pub(crate) use list;
