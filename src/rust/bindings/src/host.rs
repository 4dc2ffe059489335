//! Runs a job under R's eye, and hands failures back as values for R to raise.

use extendr_api::prelude::*;
use rarelogit_core::base::error::Error;
use rarelogit_core::base::runner::{Progress, Runner, Watcher};

use crate::convert::Fields;

pub type Outcome<T> = std::result::Result<T, Failure>;

pub struct Failure {
    kind: &'static str,
    message: String,
}

impl Failure {
    /// R passed something that its own checks should have stopped, or a fit was tampered with.
    pub fn malformed(what: &str) -> Self {
        Self { kind: "malformed", message: format!("`{what}` is missing or malformed.") }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Interrupted => "interrupted",
            Error::NoEvents | Error::OnlyEvents => "one_class",
            Error::NoFiniteSolution => "separation",
            Error::NotConverged => "convergence",
            Error::Memory { .. }
            | Error::TooManyCoefficients { .. }
            | Error::TooManyToResample { .. } => "size",
            _ => "input",
        };
        Self { kind, message: error.to_string() }
    }
}

impl From<Failure> for Robj {
    fn from(failure: Failure) -> Self {
        list!(kind = failure.kind, message = failure.message).into()
    }
}

/// `host` comes from `call_rust()`: the number of threads, and a function to poll.
pub fn run<T>(
    host: List,
    job: impl FnOnce(&Runner) -> rarelogit_core::base::error::Result<T>,
) -> Outcome<T> {
    let host = Fields::new(&host);
    let poll = host
        .get("poll")
        .and_then(|poll| poll.as_function())
        .ok_or_else(|| Failure::malformed("poll"))?;
    let keep_going = |progress: Progress| {
        let answer = poll.call(pairlist!(progress.done as f64, progress.total as f64));
        answer.is_ok_and(|answer| answer.as_bool() == Some(true))
    };
    let watcher = Watcher::new(&keep_going);
    Ok(job(&Runner::new(host.count("threads")?, &watcher))?)
}
