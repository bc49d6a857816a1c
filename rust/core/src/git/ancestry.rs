//! Answers "is this commit an ancestor of that one?" without walking.
//!
//! Commits are numbered parents first, depth first. The ancestors of each then form a few runs of
//! consecutive numbers, and a chain of commits shares all but the last run.

use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Ancestry {
    /// For each commit, where its own run starts, and the sorted runs before that.
    reach: Vec<(u32, Arc<[Range<u32>]>)>,
}

impl Ancestry {
    /// Adds the next commit.
    pub fn push(&mut self, parents: impl Iterator<Item = u32> + Clone) {
        let own = self.reach.len() as u32;
        if parents.clone().eq(own.checked_sub(1)) && own > 0 {
            return self.reach.push(self.reach[own as usize - 1].clone());
        }
        let mut runs = Vec::new();
        runs.push(own..own + 1);
        for parent in parents {
            let (start, earlier) = &self.reach[parent as usize];
            runs.extend(earlier.iter().cloned().chain(std::iter::once(*start..parent + 1)));
        }
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            if touches {
                run.end = run.end.max(next.end);
            }
            touches
        });
        let last = runs.pop().expect("the commit's own run");
        self.reach.push((last.start, runs.into()));
    }

    /// Whether `commit` reaches every commit that was added before it.
    pub fn reaches_all(&self, commit: u32) -> bool {
        self.reach[commit as usize].0 == 0
    }

    /// A commit reaches itself.
    pub fn reaches(&self, commit: u32, ancestor: u32) -> bool {
        let (start, earlier) = &self.reach[commit as usize];
        (*start..=commit).contains(&ancestor)
            || earlier
                .get(earlier.partition_point(|run| run.end <= ancestor))
                .is_some_and(|run| run.start <= ancestor)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_walk_on_random_graphs() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut ancestry, mut walked) = (Ancestry::default(), Vec::<BTreeSet<u32>>::new());
            for commit in 0..80u32 {
                let count = if commit == 0 { 0 } else { random.usize(0..3) };
                let parents: Vec<_> =
                    (0..count).map(|_| random.u32(commit.saturating_sub(5)..commit)).collect();
                ancestry.push(parents.iter().copied());
                let mut reached = BTreeSet::from([commit]);
                reached.extend(parents.iter().flat_map(|parent| &walked[*parent as usize]));
                assert!((0..80).all(|other| ancestry.reaches(commit, other) == reached.contains(&other)));
                walked.push(reached);
            }
        }
    }
}
