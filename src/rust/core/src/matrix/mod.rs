//! Vectors and matrices.

pub mod column;
pub mod design;
pub mod linalg;
