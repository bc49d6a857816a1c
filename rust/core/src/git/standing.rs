//! Tells what differs between the history of an earlier run and that of this one.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::graph::{Change, Node};
use super::{History, Oid};
use crate::cache;
use crate::inputs::{Changed, Input};

/// All that a history is made of, besides the commits themselves.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// A digest of the facts on which any answer may depend.
    whole: u128,
    parents: Vec<Oid>,
    reverts: Option<Oid>,
    tips: Vec<Oid>,
    reflog: u128,
    /// The commits that were made here, those of them that are new work, and the stashes.
    marked: [BTreeSet<Oid>; 3],
    /// For each uncommitted change: its digest, and whether it adds or removes its file.
    uncommitted: BTreeMap<BString, (u128, bool)>,
}

fn adds_or_removes(change: &Change) -> bool {
    change.new.is_none() || change.old.contains(&None)
}

impl History {
    pub fn standing(&self) -> Standing {
        let (traces, graph) = (&self.commits.traces, &self.commits.graph);
        let damaged = [&graph.cut, &graph.opaque]
            .map(|nodes| nodes.iter().map(|node| graph.commit(*node).id).collect::<BTreeSet<_>>());
        let describe = |change: &Change| {
            (
                self.path(change.path).to_owned(),
                (cache::digest(&(&change.old, change.new)), adds_or_removes(change)),
            )
        };
        Standing {
            whole: cache::digest(&(self.shape, damaged, traces.visited.is_empty(), self.is_complete())),
            parents: self.snapshot.parents.clone(),
            reverts: self.snapshot.reverts,
            tips: self.commits.tips.clone(),
            reflog: cache::digest(&traces.visited),
            marked: [&traces.made_here, &traces.new_work, &traces.stashes]
                .map(|ids| ids.iter().copied().collect()),
            uncommitted: self.uncommitted.iter().map(describe).collect(),
        }
    }

    /// Adds to `changed` what differs between `then` and `now`, which is this history's own. `None` if anything may.
    pub fn compare(&self, then: &Standing, now: &Standing, changed: &mut Changed) -> Option<()> {
        (then.whole == now.whole).then_some(())?;
        let (included, current) =
            (self.commits.reached_from(&then.tips)?, self.commits.reached_from(&then.parents)?);
        let mut differing =
            [included.differing(&self.commits.included), current.differing(&self.current)].concat();
        differing.sort_unstable();
        differing.dedup();
        let mut paths = BTreeMap::<_, bool>::new();
        for node in differing.into_iter().map(Node) {
            changed.add(Input::Commit(self.commit(node).id?));
            changed.add(Input::Date(self.commit(node).time));
            for change in self.changes_in(node) {
                *paths.entry(change.path).or_default() |= adds_or_removes(change);
            }
        }
        for (path, came_or_went) in paths {
            changed.add_file(self.path(path), came_or_went);
        }
        for (then, now) in then.marked.iter().zip(&now.marked) {
            then.symmetric_difference(now).for_each(|id| changed.add(Input::Commit(*id)));
        }
        for (one, other) in [(then, now), (now, then)] {
            for (path, change) in
                one.uncommitted.iter().filter(|it| other.uncommitted.get(it.0) != Some(it.1))
            {
                changed.add(Input::Uncommitted);
                // While a new file is being edited, it stays the same addition.
                let was_so_before =
                    other.uncommitted.get(path).is_some_and(|other| other.1) && now.parents.len() < 2;
                changed.add_file(path, change.1 && !was_so_before);
            }
        }
        let others = [
            (Input::Head, (&then.parents, then.reverts) != (&now.parents, now.reverts)),
            (Input::Reflog, then.reflog != now.reflog || included != self.commits.included),
            (Input::OtherLines, (included == current) != (self.commits.included == self.current)),
        ];
        others.into_iter().filter(|(_, differs)| *differs).for_each(|(input, _)| changed.add(input));
        Some(())
    }
}
