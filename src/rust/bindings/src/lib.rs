//! The only crate that knows R: conversion, errors, progress and interrupts.

use extendr_api::prelude::*;

extendr_module! {
    mod rarelogit;
}
