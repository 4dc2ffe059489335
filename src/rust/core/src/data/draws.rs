//! Exact draws from records, at a cost that does not depend on how many members they have.

use rand::RngExt;
use rand::seq::index;
use rand_distr::{Binomial, Distribution};

use super::units::{Record, count_members, distinct};
use crate::base::random::Rng;

/// This many draws, or one per record, are made one by one.
const FEW: usize = 64;

/// A Poisson count with a mean of at most 1 exceeds this with probability below 1e-35.
const MOST_COPIES: usize = 32;

fn binomial(trials: u64, probability: f64, rng: &mut Rng) -> u64 {
    Binomial::new(trials, probability).expect("a probability").sample(rng)
}

/// How many of each group are among `wanted` members drawn without replacement: the multivariate
/// hypergeometric distribution.
///
/// Coin tosses give a subset that is uniform given its size, and so it stays when a random surplus
/// is put back or a shortfall is drawn. That is about the square root of what was wanted.
pub fn without_replacement(groups: &[u64], wanted: u64, rng: &mut Rng) -> Vec<u64> {
    let total: u64 = groups.iter().sum();
    if wanted <= groups.len().max(FEW) as u64 {
        let mut drawn = index::sample(rng, total as usize, wanted as usize).into_vec();
        drawn.sort_unstable();
        let (mut drawn, mut end) = (drawn.into_iter().peekable(), 0);
        let count = |&members: &u64| {
            end += members as usize;
            std::iter::from_fn(|| drawn.next_if(|&member| member < end)).count() as u64
        };
        return groups.iter().map(count).collect();
    }
    let share = wanted as f64 / total as f64;
    let taken: Vec<u64> = groups.iter().map(|&members| binomial(members, share, rng)).collect();
    let found: u64 = taken.iter().sum();
    if found > wanted {
        return less(&taken, &without_replacement(&taken, found - wanted, rng));
    }
    let more = without_replacement(&less(groups, &taken), wanted - found, rng);
    taken.iter().zip(more).map(|(taken, more)| taken + more).collect()
}

pub fn less(groups: &[u64], taken: &[u64]) -> Vec<u64> {
    groups.iter().zip(taken).map(|(members, taken)| members - taken).collect()
}

/// As many draws with replacement as there are members. A member drawn several times remains one
/// member, whose weight is multiplied.
pub fn with_replacement(records: &[Record], rng: &mut Rng) -> Vec<Record> {
    let total = count_members(records);
    if total == records.len() as u64 {
        let mut copies = vec![0_u32; records.len()];
        for _ in 0..records.len() {
            copies[rng.random_range(0..records.len())] += 1;
        }
        let drawn = records.iter().zip(copies).filter(|(_, copies)| *copies > 0);
        return drawn.map(|(one, copies)| Record::single(one.each.times(copies.into()))).collect();
    }

    // Independent Poisson numbers of copies are multinomial given their sum. Each round aims a
    // little short of the draws that are left, and is discarded if it overshoots.
    let undrawn =
        |(record, one): (usize, &Record)| Drawn { record, copies: 0, members: one.members };
    let mut classes: Vec<Drawn> = records.iter().enumerate().map(undrawn).collect();
    let mut left = total;
    while left > records.len().max(FEW) as u64 {
        let mean = (left as f64 - 2.0 * (left as f64).sqrt()) / total as f64;
        let further = add_poisson_copies(&classes, mean, rng);
        let made: u64 = further.iter().map(|class| class.copies * class.members).sum();
        if made <= total {
            (classes, left) = (further, total - made);
        }
    }
    let mut last: Vec<u64> = (0..left).map(|_| rng.random_range(0..total)).collect();
    last.sort_unstable();
    let (mut repeats, mut end) = (last.chunk_by(u64::eq).peekable(), 0);
    let mut drawn = Vec::with_capacity(classes.len());
    for Drawn { record, copies, mut members } in classes {
        let with = |copies: u64| records[record].each.times(copies as f64);
        end += members;
        while let Some(run) = repeats.next_if(|run| run[0] < end) {
            drawn.push(Record::single(with(copies + run.len() as u64)));
            members -= 1;
        }
        if copies > 0 && members > 0 {
            drawn.push(Record { each: with(copies), members });
        }
    }
    distinct(drawn)
}

/// The members of one record that have been drawn equally often.
struct Drawn {
    record: usize,
    copies: u64,
    members: u64,
}

fn add_poisson_copies(classes: &[Drawn], mean: f64, rng: &mut Rng) -> Vec<Drawn> {
    // P(X > k | X >= k), from the odds P(X > k) / P(X = k).
    let (mut goes_on, mut odds) = ([0.0; MOST_COPIES + 1], 0.0);
    for k in (0..MOST_COPIES).rev() {
        odds = mean / (k + 1) as f64 * (1.0 + odds);
        goes_on[k] = odds / (1.0 + odds);
    }
    let (mut further, mut by_copies) = (Vec::with_capacity(classes.len()), Vec::new());
    for of_record in classes.chunk_by(|a, b| a.record == b.record) {
        for class in of_record {
            let (mut members, mut added) = (class.members, 0);
            while members > 0 {
                let (copies, on) =
                    (class.copies as usize + added, binomial(members, goes_on[added], rng));
                by_copies.resize(by_copies.len().max(copies + 1), 0);
                by_copies[copies] += members - on;
                (members, added) = (on, added + 1);
            }
        }
        let occupied = (0..).zip(by_copies.drain(..)).filter(|&(_, members)| members > 0);
        let record = of_record[0].record;
        further.extend(occupied.map(|(copies, members)| Drawn { record, copies, members }));
    }
    further
}
