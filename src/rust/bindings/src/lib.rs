//! The only crate that knows R: conversion, errors, progress and interrupts.

use extendr_api::prelude::*;

mod convert;
mod fit;
mod host;
mod infer;
mod predictors;
mod recipe;

extendr_module! {
    mod rarelogit;
    use fit;
    use infer;
    use predictors;
}
