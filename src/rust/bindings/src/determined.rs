//! Which predictions of an aliased or separated fit are determined. `x` is a model matrix.

use extendr_api::prelude::*;
use rarelogit_core::infer::determined::{FreeDirections, NullDirection};

use crate::convert::{Fields, doubles, list, matrix, unnamed};
use crate::host::{self, Failure, Outcome};
use crate::predictors::Predictors;

// `sides` is NA for a row of weight 0.
#[extendr]
fn rust_free_directions(x: Robj, intercept: bool, sides: &[f64], host: List) -> Outcome<List> {
    let x = Predictors::new(&x)?;
    let sides = Vec::from_iter(sides.iter().map(|&side| side.is_finite().then_some(side)));
    let x = x.columns()?;
    let free = host::run(host, |runner| FreeDirections::new(&x, intercept, &sides, runner))?;
    let write = |all: &[NullDirection]| {
        list!(
            directions = unnamed(all.iter().map(|one| doubles(one.direction.iter().copied()))),
            noise = doubles(all.iter().map(|one| one.noise))
        )
    };
    Ok(list!(
        aliased = write(&free.aliased),
        separating = write(&free.separating),
        margins = matrix(free.margins.first().map_or(0, Vec::len), &free.margins)
    ))
}

#[extendr]
fn rust_limiting_sides(x: Robj, free: List, drifts: &[f64], host: List) -> Outcome<Robj> {
    let (x, free) = (Predictors::new(&x)?, Fields::new(&free));
    let read = |name: &str| -> Outcome<Vec<NullDirection>> {
        let all = free.list(name)?;
        let pairs = all.number_sets("directions")?.into_iter().zip(all.numbers("noise")?);
        Ok(pairs.map(|(direction, noise)| NullDirection { direction, noise }).collect())
    };
    let (separating, margins) = (read("separating")?, free.doubles("margins")?);
    let rows = (margins.len() / separating.len().max(1)).max(1);
    let margins = Vec::from_iter(margins.chunks_exact(rows).map(<[f64]>::to_vec));
    if margins.len() != separating.len() {
        return Err(Failure::malformed("margins"));
    }
    let (x, free) =
        (x.columns()?, FreeDirections { aliased: read("aliased")?, separating, margins });
    let sides = host::run(host, |runner| free.sides(&x, drifts, runner))?;
    Ok(doubles(sides.iter().map(|side| side.unwrap_or(f64::NAN))))
}

extendr_module! {
    mod determined;
    fn rust_free_directions;
    fn rust_limiting_sides;
}
