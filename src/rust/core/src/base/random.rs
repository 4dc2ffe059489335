//! Portable random streams that do not depend on the order in which tasks run.

use rand::SeedableRng;

pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The generator of the task that `keys` identify.
pub fn stream(seed: u64, keys: &[u64]) -> Rng {
    keys.iter().fold(Rng::seed_from_u64(seed), |mut parent, key| {
        Rng::seed_from_u64(rand::Rng::next_u64(&mut parent) ^ key)
    })
}
