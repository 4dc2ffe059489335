//! What every other module may use.

pub mod error;
pub mod memory;
pub mod random;
pub mod root;
pub mod runner;
