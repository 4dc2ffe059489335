//! The only crate that knows R: conversion, errors, progress and interrupts.

use extendr_api::prelude::*;

mod bootstrap;
mod convert;
mod fit;
mod glmnet;
mod host;
mod infer;
mod pool;
mod predictors;
mod recipe;

extendr_module! {
    mod rarelogit;
    use bootstrap;
    use fit;
    use glmnet;
    use infer;
    use pool;
    use predictors;
}
