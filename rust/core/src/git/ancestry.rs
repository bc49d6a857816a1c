//! Answers "is this commit an ancestor of that one?" without walking.
//!
//! Commits are numbered parents first, depth first. The ancestors of each then form a few runs of
//! consecutive numbers, and a chain of commits shares all but the last run.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::cache::Table;

/// A set of commits, as sorted runs of their numbers.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Runs(Vec<Range<u32>>);

impl FromIterator<Range<u32>> for Runs {
    fn from_iter<Ranges: IntoIterator<Item = Range<u32>>>(ranges: Ranges) -> Self {
        let mut runs = Vec::from_iter(ranges);
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            if touches {
                run.end = run.end.max(next.end);
            }
            touches
        });
        Self(runs)
    }
}

impl Runs {
    pub fn contains(&self, commit: u32) -> bool {
        self.0.get(self.0.partition_point(|run| run.end <= commit)).is_some_and(|run| run.start <= commit)
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.iter().cloned()
    }

    /// The commits that are in one of the two sets only.
    pub fn differing(&self, other: &Self) -> Vec<u32> {
        let mut edges: Vec<_> = self.0.iter().chain(&other.0).flat_map(|run| [run.start, run.end]).collect();
        edges.sort_unstable();
        let in_one =
            edges.array_windows().filter(|[start, _]| self.contains(*start) != other.contains(*start));
        in_one.flat_map(|[start, end]| *start..*end).collect()
    }
}

#[derive(Clone, Default)]
pub(super) struct Ancestry {
    /// For each commit, where its own run starts, and which of `earlier` has the runs before that.
    pub reach: Table<(u32, u32)>,
    pub earlier: Table<Runs>,
}

impl Ancestry {
    /// Adds the next commit.
    pub fn push(&mut self, parents: impl Iterator<Item = u32> + Clone) {
        let own = self.reach.len();
        let reach = if parents.clone().eq(own.checked_sub(1)) && own > 0 {
            *self.reach.get(own - 1)
        } else {
            let reached = parents.flat_map(|parent| self.ranges_of(parent));
            let mut runs: Runs = reached.chain(std::iter::once(own..own + 1)).collect();
            let last = runs.0.pop().expect("the commit's own run");
            (last.start, self.earlier.push(runs))
        };
        self.reach.push(reach);
    }

    /// The commits that `commit` reaches.
    pub fn ranges_of(&self, commit: u32) -> impl Iterator<Item = Range<u32>> {
        let &(start, earlier) = self.reach.get(commit);
        self.earlier.get(earlier).ranges().chain(std::iter::once(start..commit + 1))
    }

    /// A commit reaches itself.
    pub fn reaches(&self, commit: u32, ancestor: u32) -> bool {
        let &(start, earlier) = self.reach.get(commit);
        ancestor <= commit && (start <= ancestor || self.earlier.get(earlier).contains(ancestor))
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
                let other = random.u32(0..=commit);
                let [own, theirs] = [commit, other].map(|it| ancestry.ranges_of(it).collect::<Runs>());
                let expected = walked[commit as usize].symmetric_difference(&walked[other as usize]);
                assert!(own.differing(&theirs).iter().eq(expected));
            }
        }
    }
}
