//! Compares a snapshot with a commit, and reads only the folders in which they may differ.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use gix::objs::tree::EntryMode;

use super::tree::{Difference, child, id_of};
use super::{Oid, Repo, Snapshot};
use crate::error::Result;

/// By path, what a commit has where the snapshot has something else.
type Differing = BTreeMap<BString, Option<Oid>>;

/// One comparison of files, or of submodules.
struct Comparison<'a> {
    repo: &'a Repo,
    snapshot: &'a Snapshot,
    is_wanted: fn(EntryMode) -> bool,
    found: Differing,
}

impl Comparison<'_> {
    /// `own` is what the snapshot has below `folder`. Git sorts a tree so that the full paths below it are sorted too.
    fn compare(&mut self, tree: Oid, folder: &[u8], mut own: &[(BString, Oid)]) -> Result<()> {
        if self.snapshot.trees.get(folder) == Some(&tree) {
            return Ok(());
        }
        for entry in self.repo.entries(&self.repo.tree_bytes(Some(tree))?)? {
            let path = child(folder, entry.filename);
            let start: BString = [&path[..], if entry.mode.is_tree() { b"/" } else { b"" }].concat().into();
            let (added, rest) = own.split_at(own.partition_point(|(other, _)| *other < start));
            self.found.extend(added.iter().map(|(path, _)| (path.clone(), None)));
            own = rest;
            if entry.mode.is_tree() {
                let (inside, rest) =
                    own.split_at(own.partition_point(|(other, _)| other.starts_with(&start)));
                self.compare(id_of(&entry), &path, inside)?;
                own = rest;
            } else if (self.is_wanted)(entry.mode) {
                let same_path = own.split_first().filter(|((other, _), _)| *other == path);
                own = same_path.map_or(own, |(_, rest)| rest);
                if same_path.is_none_or(|((_, id), _)| *id != id_of(&entry)) {
                    self.found.insert(path, Some(id_of(&entry)));
                }
            }
        }
        self.found.extend(own.iter().map(|(path, _)| (path.clone(), None)));
        Ok(())
    }
}

impl Snapshot {
    /// Without a commit, everything differs.
    fn differing(&self, repo: &Repo, commit: Option<Oid>, of_files: bool) -> Result<Differing> {
        let own = if of_files { &self.files } else { &self.gitlinks };
        let Some(commit) = commit else {
            return Ok(own.iter().map(|(path, _)| (path.clone(), None)).collect());
        };
        let is_wanted: fn(EntryMode) -> bool =
            if of_files { |mode| mode.is_blob() } else { |mode| mode.is_commit() };
        let mut comparison = Comparison { repo, snapshot: self, is_wanted, found: Differing::new() };
        comparison.compare(repo.commit(commit)?.tree, b"", own)?;
        Ok(comparison.found)
    }

    /// The paths, submodules among them, at which this differs from a commit.
    pub fn paths_changed_since(&self, repo: &Repo, commit: Option<Oid>) -> Result<BTreeSet<BString>> {
        let (files, submodules) = (self.differing(repo, commit, true)?, self.differing(repo, commit, false)?);
        Ok(files.into_keys().chain(submodules.into_keys()).collect())
    }

    /// The files that match none of the parents, and all that it lacks.
    pub(super) fn uncommitted(&self, repo: &Repo) -> Result<Vec<Difference>> {
        let parents = (0..self.parents.len().max(1))
            .map(|at| self.differing(repo, self.parents.get(at).copied(), true));
        let parents = parents.collect::<Result<Vec<_>>>()?;
        let paths: BTreeSet<_> = parents.iter().flat_map(Differing::keys).collect();
        let differences = paths.into_iter().filter_map(|path| {
            let new = self.blob_of(path);
            let old: Vec<_> = parents.iter().map(|parent| parent.get(path).copied().unwrap_or(new)).collect();
            (new.is_none() || !old.contains(&new)).then(|| Difference { path: path.clone(), old, new })
        });
        Ok(differences.collect())
    }
}
