//! The only crate that knows R: conversion, errors, progress and interrupts.

use extendr_api::prelude::*;

mod convert;
mod host;
mod predictors;

extendr_module! {
    mod rarelogit;
    use predictors;
}
