//! The statistics of rarelogit, free of R.
