//! Threads, progress and interruption.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::base::error::{Error, Result, ensure_memory};
use crate::base::memory;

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

    /// Fails if the caller wants the job stopped, or if memory has run out.
    pub fn check(&self) -> Result<()> {
        memory::keep_reserve().map_err(|bytes| Error::Memory { bytes })?;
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
        ensure_memory(count.saturating_mul(size_of::<(usize, Result<T>)>()) / 2)?;
        let (Role::Outermost { threads, watcher }, 2..) = (self.0, count) else {
            return (0..count).map(|index| self.check().and_then(|()| task(index, self))).collect();
        };
        let mut threads =
            if count.saturating_mul(cost) < POOL_THRESHOLD { 1 } else { threads.min(count) };
        let results = loop {
            if threads <= 1 {
                let nested = Runner(Role::Nested(watcher));
                let run = |done| {
                    watcher.progress.set(Progress { done, total: count });
                    nested.check()?;
                    task(done, &nested)
                };
                break (0..count).map(run).collect();
            }
            // Fewer threads give the same results in less memory.
            match map_in_pool(threads, watcher, count, &task) {
                None | Some(Err(Error::Memory { .. })) => threads /= 2,
                Some(results) => break results,
            }
        };
        watcher.progress.take();
        results
    }
}

/// Reports the failure with the lowest index. The pool lives for one call, because rayon's global
/// pool hangs in a forked process. `None` if it cannot be started.
fn map_in_pool<T: Send>(
    threads: usize,
    watcher: &Watcher,
    count: usize,
    task: &(impl Fn(usize, &Runner) -> Result<T> + Sync),
) -> Option<Result<Vec<T>>> {
    if !memory::has_room_for_threads(threads) {
        return None;
    }
    let (stop, done) = (&AtomicBool::new(false), &AtomicUsize::new(0));
    let first_failure = &AtomicUsize::new(count);
    let run = |index: usize| {
        let worker = Runner(Role::Worker { stop });
        let result = (index < first_failure.load(Relaxed))
            .then(|| worker.check().and_then(|()| task(index, &worker)))?;
        if result.is_err() {
            first_failure.fetch_min(index, Relaxed);
        }
        done.fetch_add(1, Relaxed);
        Some(result)
    };
    let supervise = |pool: &rayon::ThreadPool| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = channel::<Vec<Option<Result<T>>>>();
            scope.spawn(move |_| {
                let _ = sender.send((0..count).into_par_iter().with_max_len(1).map(run).collect());
            });
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(results) if !stop.load(Relaxed) => {
                        return results.into_iter().flatten().collect();
                    }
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
    let work = |thread: rayon::ThreadBuilder| {
        memory::PEERS.set(threads);
        thread.run();
        memory::release_own_heap();
    };
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_scoped(work, supervise).ok()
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
    fn the_first_failure_is_the_one_reported() {
        let watcher = Watcher::new(&|_| true);
        let task =
            |column, _: &Runner| if column < 7 { Ok(()) } else { Err(Error::NonFinite { column }) };
        let result = Runner::new(3, &watcher).map(1000, POOL_THRESHOLD, task);
        assert_eq!(result, Err(Error::NonFinite { column: 7 }));
    }

    #[test]
    fn tasks_that_lack_memory_together_run_on_fewer_threads() {
        let watcher = Watcher::new(&|_| true);
        let task = |_, _: &Runner| match memory::PEERS.get() {
            3.. => Err(Error::Memory { bytes: 1 }),
            threads => Ok(threads),
        };
        assert_eq!(Runner::new(8, &watcher).map(9, POOL_THRESHOLD, task), Ok(vec![2; 9]));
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
