//! Deals units to folds at random, events and non-events each evenly. A repeat is dealt when it is
//! needed, so memory does not grow with their number.

use std::sync::{Arc, Mutex};

use rand::seq::SliceRandom;

use super::draws::{less, without_replacement};
use super::units::Record;
use crate::base::random::{self, Rng};

/// Deals records of one member each. A repeat shuffles the order that the one before it left, so
/// they are cheapest when asked for in turn.
pub struct Deck {
    folds: u32,
    start: Rng,
    state: Mutex<Shuffled>,
}

struct Shuffled {
    rng: Rng,
    /// Positions of the events, and of the others.
    strata: [Vec<u32>; 2],
    repeats: usize,
    assignment: Arc<Vec<u32>>,
}

impl Deck {
    /// Leaves `rng` where it would be after dealing all the `repeats`.
    pub fn new(records: &[Record], folds: usize, repeats: usize, rng: &mut Rng) -> Self {
        let (events, others) =
            (0..records.len() as u32).partition(|&k| records[k as usize].is_event());
        let (start, strata): (Rng, [Vec<u32>; 2]) = (rng.clone(), [events, others]);
        for stratum in std::iter::repeat_n(&strata, repeats).flatten() {
            vec![(); stratum.len()].shuffle(rng);
        }
        let state = Shuffled { rng: start.clone(), strata, repeats: 0, assignment: Arc::default() };
        Self { folds: folds as u32, start, state: Mutex::new(state) }
    }

    /// The fold of each record.
    pub fn assignment(&self, repeat: usize) -> Arc<Vec<u32>> {
        let state = &mut *self.state.lock().expect("dealing does not panic");
        if repeat + 1 < state.repeats {
            state.strata.iter_mut().for_each(|stratum| stratum.sort_unstable());
            (state.rng, state.repeats) = (self.start.clone(), 0);
        }
        if state.repeats <= repeat {
            for _ in state.repeats..=repeat {
                state.strata.iter_mut().for_each(|stratum| stratum.shuffle(&mut state.rng));
            }
            let mut assignment = vec![0; state.strata.iter().map(Vec::len).sum()];
            for (&record, fold) in state.strata.iter().flatten().zip((0..self.folds).cycle()) {
                assignment[record as usize] = fold;
            }
            (state.repeats, state.assignment) = (repeat + 1, Arc::new(assignment));
        }
        Arc::clone(&state.assignment)
    }
}

/// How many members of each record are in `fold`, of the partition that `seed` identifies.
///
/// The members are divided between the two halves of the folds, and so on down to this one. Each
/// division has its own generator, so that all the folds agree on it.
pub fn members_in_fold(records: &[Record], folds: u64, fold: u64, seed: u64) -> Vec<u64> {
    let (mut held, mut dealt) = (vec![0; records.len()], 0);
    for is_event in [true, false] {
        let stratum = || (0..records.len()).filter(|&k| records[k].is_event() == is_event);
        let mut members: Vec<u64> = stratum().map(|k| records[k].members).collect();
        // As with cards, the non-events start at the fold where the events stopped.
        let (before, after) = (dealt, dealt + members.iter().sum::<u64>());
        let below = |fold: u64| {
            let of_first = |count: u64| count / folds * fold + (count % folds).min(fold);
            of_first(after) - of_first(before)
        };
        let (mut from, mut to) = (0, folds);
        while to - from > 1 {
            let middle = from.midpoint(to);
            let rng = &mut random::stream(seed, &[u64::from(is_event), middle]);
            let lower = without_replacement(&members, below(middle) - below(from), rng);
            if fold < middle {
                (members, to) = (lower, middle);
            } else {
                (members, from) = (less(&members, &lower), middle);
            }
        }
        stratum().zip(members).for_each(|(k, members)| held[k] = members);
        dealt = after;
    }
    held
}
