//! The only crate that knows R: conversion, errors, progress and interrupts.

use extendr_api::prelude::*;

mod bootstrap;
mod convert;
mod exposure;
mod fit;
mod glmnet;
mod host;
mod infer;
mod plan;
mod pool;
mod population;
mod predictors;
mod recipe;
mod scan;
mod shrinkage;
mod simulate;
mod validation;

// The system allocator returns each large buffer to the kernel, and faulting it back in costs a fit
// a fifth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

extendr_module! {
    mod rarelogit;
    use bootstrap;
    use exposure;
    use fit;
    use glmnet;
    use infer;
    use pool;
    use plan;
    use population;
    use predictors;
    use scan;
    use shrinkage;
    use simulate;
    use validation;
}
