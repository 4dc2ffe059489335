//! Threads, progress and interruption.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::base::error::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Arithmetic operations below which starting a pool costs more than it saves.
const POOL_THRESHOLD: usize = 4_000_000;

/// Tasks finished in the outermost loop; both are 0 outside one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

/// The caller's side of a job. It is polled on the calling thread only.
pub struct Watcher<'a> {
    keep_going: &'a dyn Fn(Progress) -> bool,
    last_poll: Cell<Instant>,
    progress: Cell<Progress>,
}

impl<'a> Watcher<'a> {
    pub fn new(keep_going: &'a dyn Fn(Progress) -> bool) -> Self {
        Self { keep_going, last_poll: Cell::new(Instant::now()), progress: Cell::default() }
    }

    fn poll(&self) -> Result<()> {
        let keep_going = (self.keep_going)(self.progress.get());
        self.last_poll.set(Instant::now());
        if keep_going { Ok(()) } else { Err(Error::Interrupted) }
    }
}

#[derive(Clone, Copy)]
pub struct Runner<'a>(Role<'a>);

#[derive(Clone, Copy)]
enum Role<'a> {
    Unwatched,
    Outermost { threads: usize, watcher: &'a Watcher<'a> },
    Nested(&'a Watcher<'a>),
    Worker { stop: &'a AtomicBool },
}

impl<'a> Runner<'a> {
    pub fn new(threads: usize, watcher: &'a Watcher<'a>) -> Self {
        Self(Role::Outermost { threads, watcher })
    }

    /// One thread that cannot be interrupted.
    pub fn sequential() -> Self {
        Self(Role::Unwatched)
    }

    /// Fails if the caller wants the job stopped.
    pub fn check(&self) -> Result<()> {
        match self.0 {
            Role::Outermost { watcher, .. } | Role::Nested(watcher)
                if watcher.last_poll.get().elapsed() >= POLL_INTERVAL =>
            {
                watcher.poll()
            }
            Role::Worker { stop } if stop.load(Relaxed) => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }

    /// Runs `count` tasks of roughly `cost` arithmetic operations each, and returns their results
    /// in index order. Only the outermost loop is threaded.
    pub fn map<T: Send>(
        &self,
        count: usize,
        cost: usize,
        task: impl Fn(usize, &Runner) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (Role::Outermost { threads, watcher }, 2..) = (self.0, count) else {
            return (0..count).map(|index| self.check().and_then(|()| task(index, self))).collect();
        };
        let results = if threads > 1 && count.saturating_mul(cost) >= POOL_THRESHOLD {
            map_in_pool(threads.min(count), watcher, count, &task)
        } else {
            let nested = Runner(Role::Nested(watcher));
            let run = |done| {
                watcher.progress.set(Progress { done, total: count });
                nested.check()?;
                task(done, &nested)
            };
            (0..count).map(run).collect()
        };
        watcher.progress.take();
        results
    }
}

/// The pool lives for one call, because rayon's global pool hangs in a forked process.
fn map_in_pool<T: Send>(
    threads: usize,
    watcher: &Watcher,
    count: usize,
    task: &(impl Fn(usize, &Runner) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let (stop, done) = (&AtomicBool::new(false), &AtomicUsize::new(0));
    let run = |index| {
        let worker = Runner(Role::Worker { stop });
        let result = worker.check().and_then(|()| task(index, &worker));
        done.fetch_add(1, Relaxed);
        result
    };
    let supervise = |pool: &rayon::ThreadPool| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = channel::<Vec<Result<T>>>();
            scope.spawn(move |_| {
                let _ = sender.send((0..count).into_par_iter().with_max_len(1).map(run).collect());
            });
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(results) if !stop.load(Relaxed) => return results.into_iter().collect(),
                    Err(RecvTimeoutError::Timeout) => {
                        watcher.progress.set(Progress { done: done.load(Relaxed), total: count });
                        if !stop.load(Relaxed) && watcher.poll().is_err() {
                            stop.store(true, Relaxed);
                        }
                    }
                    // After a worker's panic, the scope resumes it here.
                    _ => return Err(Error::Interrupted),
                }
            }
        })
    };
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_scoped(|thread| thread.run(), supervise)
        .map_err(|_| {
            Error::Invalid("Threads cannot be started. Set `options(rarelogit.threads = 1)`.")
        })?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_keep_index_order() {
        let watcher = Watcher::new(&|_| true);
        let squares = Runner::new(2, &watcher).map(100, POOL_THRESHOLD, |i, _| Ok(i * i));
        assert_eq!(squares, Ok((0..100).map(|i| i * i).collect()));
    }

    #[test]
    fn the_watcher_stops_endless_tasks() {
        for threads in [1, 2] {
            let watcher = Watcher::new(&|_| false);
            let result: Result<Vec<()>> =
                Runner::new(threads, &watcher).map(4, POOL_THRESHOLD, |_, runner| {
                    loop {
                        runner.check()?;
                    }
                });
            assert_eq!(result, Err(Error::Interrupted));
        }
    }
}
