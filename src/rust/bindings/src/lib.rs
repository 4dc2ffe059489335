//! The only crate that knows R: conversion, errors, progress and interrupts.

use extendr_api::prelude::*;

mod bootstrap;
mod convert;
mod fit;
mod glmnet;
mod host;
mod infer;
mod plan;
mod pool;
mod population;
mod predictors;
mod recipe;
mod simulate;

extendr_module! {
    mod rarelogit;
    use bootstrap;
    use fit;
    use glmnet;
    use infer;
    use pool;
    use plan;
    use population;
    use predictors;
    use simulate;
}
