//! Carries all the citations of a file back through its changes, together.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::originals::Versions;
use super::step::{Source, Stepper};
use super::{Lineage, Origin, Writing};
use crate::cite::scan::Mention;
use crate::cite::timeline::{Earlier, Timeline};
use crate::error::{Error, Result};
use crate::git::{ChangeId, History, Node, Oid, PathId};
use crate::inputs::{Input, Noted, note};

const PAGES_KEPT: usize = 1 << 16;

/// What is known of a file's version: a lineage for each mention that anybody asked about.
type Known = BTreeMap<usize, Lineage>;

pub struct Dater<'a> {
    pub(super) history: &'a History,
    pub(super) stepper: Stepper<'a>,
    pub(super) versions: quick_cache::sync::Cache<PathId, Arc<Noted<Versions>>>,
}

/// A citation on its way back: which lineage it fills, and its index in the version at hand.
#[derive(Clone, Copy)]
struct Carried {
    slot: usize,
    index: usize,
}

struct Walk {
    lineages: Vec<Lineage>,
    /// The newest change comes first, so citations that meet again in an older one travel together.
    pending: BTreeMap<ChangeId, Vec<Carried>>,
}

impl Walk {
    /// A missing object costs the citations that need it, and no others.
    fn give_up(&mut self, carried: &[Carried], error: Error) -> Result<()> {
        let Error::MissingObject(id) = error else { return Err(error) };
        note(Input::MissingObject);
        for it in carried {
            self.lineages[it.slot].origin = Origin::Missing(id);
        }
        Ok(())
    }
}

impl<'a> Dater<'a> {
    pub fn new(timeline: &'a Arc<Timeline>) -> Self {
        Self {
            history: &timeline.history,
            stepper: Stepper::new(timeline),
            versions: quick_cache::sync::Cache::new(PAGES_KEPT),
        }
    }

    /// The lineages of the `wanted` mentions, by index, of a file in the snapshot.
    pub fn date(&self, path: PathId, blob: Oid, wanted: &[usize]) -> Result<Vec<Lineage>> {
        self.date_from(self.history.top(), path, blob, wanted)
    }

    pub(super) fn date_from(
        &self,
        commit: Node,
        path: PathId,
        blob: Oid,
        wanted: &[usize],
    ) -> Result<Vec<Lineage>> {
        let carried: Vec<_> =
            wanted.iter().enumerate().map(|(slot, index)| Carried { slot, index: *index }).collect();
        let mut walk = Walk { lineages: vec![Lineage::default(); wanted.len()], pending: BTreeMap::new() };
        self.enqueue(&mut walk, Earlier { commit, path, blob }, carried)?;
        let first = walk.pending.keys().next().copied();
        let mut learnt = false;
        while let Some((change, carried)) = walk.pending.pop_last() {
            let carried = self.recall(&mut walk, change, carried);
            if !carried.is_empty() {
                learnt = true;
                self.step(&mut walk, change, &carried).or_else(|error| walk.give_up(&carried, error))?;
            }
        }
        if learnt && let Some(key) = first.and_then(|change| self.key(change)) {
            let complete =
                wanted.iter().zip(&walk.lineages).filter(|(_, it)| !matches!(it.origin, Origin::Missing(_)));
            // An earlier run may have asked about other mentions of this version.
            let mut known = self.history.cache.get::<Known>(&key).unwrap_or_default();
            known.extend(complete.map(|(index, lineage)| (*index, lineage.clone())));
            self.history.cache.put(&key, &known);
        }
        Ok(walk.lineages)
    }

    fn key(&self, change: ChangeId) -> Option<impl serde::Serialize> {
        let change = self.history.change(change);
        let commit = self.history.commit(change.commit).id?;
        let language = self.stepper.timeline.citing_language(change.path);
        Some(("lineages", self.history.shape, commit, self.history.path(change.path), language))
    }

    /// Finishes the citations that an earlier run has traced from here, and returns the rest.
    fn recall(&self, walk: &mut Walk, change: ChangeId, mut carried: Vec<Carried>) -> Vec<Carried> {
        if let Some(mut known) = self.key(change).and_then(|key| self.history.cache.get::<Known>(&key)) {
            carried.retain(|it| {
                known.remove(&it.index).map(|earlier| walk.lineages[it.slot].splice(earlier)).is_none()
            });
        }
        carried
    }

    fn enqueue(&self, walk: &mut Walk, file: Earlier, carried: Vec<Carried>) -> Result<()> {
        match self.history.origin_of(file.path, file.blob, file.commit) {
            Ok(change) => walk.pending.entry(change).or_default().extend(carried),
            Err(error) => walk.give_up(&carried, error)?,
        }
        Ok(())
    }

    fn step(&self, walk: &mut Walk, change: ChangeId, carried: &[Carried]) -> Result<()> {
        let change = self.history.change(change);
        let (commit, blob) =
            (self.history.commit(change.commit), change.new.expect("a change that wrote the file"));
        let mentions = self.stepper.mentions(change.path, blob)?;
        let sources = self.stepper.within_file(change, &mentions)?;
        let mut onward = Vec::<(Earlier, Vec<Carried>)>::new();
        for &Carried { slot, index } in carried {
            let source = match self.stepper.settle(change, index, sources[index]) {
                Ok(source) => source,
                Err(error) => {
                    walk.give_up(&[Carried { slot, index }], error)?;
                    continue;
                }
            };
            let lineage = &mut walk.lineages[slot];
            let writing = |Mention { spelling, cited, context, .. }: &Mention| Writing {
                commit: commit.id,
                file: self.history.path(change.path).to_owned(),
                blob,
                index: index as u32,
                spelling: spelling.clone(),
                cited: cited.clone(),
                context: *context,
                is_firmly_paired: source.is_some_and(|source| source.is_firm),
            };
            if !source.is_some_and(|source| source.is_unchanged && source.is_firm) {
                lineage.push(writing(&mentions[index]));
            }
            match source {
                Some(Source { file, index, .. }) => {
                    match onward.iter_mut().rfind(|(other, _)| *other == file) {
                        Some((_, group)) => group.push(Carried { slot, index }),
                        None => onward.push((file, vec![Carried { slot, index }])),
                    }
                }
                None if commit.is_boundary && self.history.repo.is_shallow() => {
                    lineage.origin = Origin::Shallow;
                }
                None if commit.is_boundary => lineage.origin = Origin::Missing(blob),
                None => {}
            }
        }
        onward.into_iter().try_for_each(|(file, group)| self.enqueue(walk, file, group))
    }
}
