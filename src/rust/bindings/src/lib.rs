//! The only crate that knows R: conversion, errors, progress and interrupts.

use extendr_api::prelude::*;
use rarelogit_core::base::memory;

mod bootstrap;
mod convert;
mod determined;
mod exposure;
mod fit;
mod glmnet;
mod host;
mod infer;
mod jump;
mod packed;
mod plan;
mod pool;
mod population;
mod predictors;
mod recipe;
mod scan;
mod shrinkage;
mod simulate;
mod validation;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

// R calls this after each job, when all that the job's binding held has been dropped.
#[extendr]
fn rust_release_freed() {
    memory::release_freed();
}

extendr_module! {
    mod rarelogit;
    fn rust_release_freed;
    use bootstrap;
    use determined;
    use exposure;
    use fit;
    use glmnet;
    use infer;
    use jump;
    use packed;
    use pool;
    use plan;
    use population;
    use predictors;
    use scan;
    use shrinkage;
    use simulate;
    use validation;
}
