//! The files as they stand now: in the working tree, in the index, or in one commit.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;

use bstr::{BString, ByteSlice};
use gix::index::entry::{Flags, Mode, Stat, stat};
use rayon::prelude::*;

use super::tree::Listing;
use super::{Oid, Repo};
use crate::error::{Error, Result};
use crate::text::MAX_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The tracked files as they are on disk. Those outside a sparse checkout come from the index.
    WorkingTree,
    Index,
    Commit(Oid),
}

#[derive(Default)]
pub struct Snapshot {
    /// Sorted by path.
    pub files: Vec<(BString, Oid)>,
    pub gitlinks: Vec<(BString, Oid)>,
    pub unmerged: BTreeSet<BString>,
    /// The parents that a commit of these files would have, and any commit being picked.
    pub parents: Vec<Oid>,
    /// The commit being reverted.
    pub reverts: Option<Oid>,
}

impl Snapshot {
    pub fn of_commit(repo: &Repo, commit: Oid) -> Result<Self> {
        let mut listing = Listing::default();
        repo.list(repo.commit(commit)?.tree, b"", &mut listing)?;
        Ok(Self {
            files: listing.files,
            gitlinks: listing.gitlinks,
            parents: vec![commit],
            ..Self::default()
        })
    }

    pub fn of(repo: &Repo, view: View) -> Result<Self> {
        match view {
            View::Commit(id) => Self::of_commit(repo, id),
            _ => Self::read(repo, view == View::WorkingTree),
        }
    }

    /// The paths, submodules among them, at which two snapshots differ.
    pub fn paths_that_differ(&self, other: &Self) -> BTreeSet<BString> {
        let [own, theirs] =
            [self, other].map(|it| it.files.iter().chain(&it.gitlinks).collect::<BTreeSet<_>>());
        own.symmetric_difference(&theirs).map(|(path, _)| path.clone()).collect()
    }

    pub fn blob_of(&self, path: &[u8]) -> Option<Oid> {
        self.files.binary_search_by(|(other, _)| other.as_slice().cmp(path)).ok().map(|at| self.files[at].1)
    }

    fn read(repo: &Repo, from_disk: bool) -> Result<Self> {
        let mut snapshot =
            Self { parents: parents(repo)?, reverts: repo.find_commit("REVERT_HEAD")?, ..Self::default() };
        let local = repo.local();
        let index = local.index_or_empty().map_err(Error::git("the index"))?;
        let index: &gix::index::State = &index;
        let mut listing = Listing::default();
        let mut tracked = Vec::new();
        for entry in index.entries() {
            let path = entry.path(index);
            if entry.stage_raw() != 0 && !snapshot.unmerged.insert(path.to_owned()) {
                continue;
            }
            if entry.mode.is_sparse() {
                repo.list(Oid(entry.id), path.trim_end_with(|c| c == '/'), &mut listing)?;
            } else if entry.mode.is_submodule() {
                listing.gitlinks.push((path.to_owned(), Oid(entry.id)));
            } else if entry.mode != Mode::SYMLINK
                && (from_disk || !entry.flags.contains(Flags::INTENT_TO_ADD))
            {
                tracked.push((path, entry));
            }
        }
        let current = tracked.into_par_iter().map(|(path, entry)| {
            let id = if from_disk { on_disk(repo, index, path, entry)? } else { Some(Oid(entry.id)) };
            Ok(id.map(|id| (path.to_owned(), id)))
        });
        snapshot.files = current.filter_map(Result::transpose).collect::<Result<_>>()?;
        snapshot.files.extend(listing.files);
        snapshot.files.sort();
        snapshot.gitlinks = listing.gitlinks;
        Ok(snapshot)
    }
}

impl Repo {
    /// A regular file of the working tree, unless it is too large or a symlink leads to it.
    pub fn read_from_disk(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        self.progress.check()?;
        let location = self.root.join(path.to_path_lossy());
        let is_regular = location.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_BYTES);
        let mut folders = location.ancestors().skip(1).take_while(|folder| *folder != self.root);
        if !is_regular || folders.any(std::path::Path::is_symlink) {
            return Ok(None);
        }
        fs::read(&location).map(Some).map_err(|cause| Error::Unreadable { path: location, cause })
    }

    pub fn read_file(&self, view: View, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let blob = match view {
            View::WorkingTree => return self.read_from_disk(path),
            View::Index => {
                let index = self.local().index_or_empty().map_err(Error::git("the index"))?;
                index.entry_by_path(path.as_bstr()).map(|entry| Oid(entry.id))
            }
            View::Commit(commit) => self.file_in(self.commit(commit)?.tree, path)?,
        };
        blob.map_or(Ok(None), |blob| self.blob(blob))
    }
}

fn parents(repo: &Repo) -> Result<Vec<Oid>> {
    let git_dir = repo.git_dir();
    let mut parents = Vec::from_iter(repo.head()?);
    parents
        .extend(fs::read(git_dir.join("MERGE_HEAD")).unwrap_or_default().lines().filter_map(Oid::from_hex));
    parents.extend(repo.find_commit("CHERRY_PICK_HEAD")?);
    // REBASE_HEAD outlives its rebase.
    if git_dir.join("rebase-merge").exists() || git_dir.join("rebase-apply").exists() {
        parents.extend(repo.find_commit("REBASE_HEAD")?);
    }
    parents.dedup();
    Ok(parents)
}

/// The id of a tracked file's content; `None` if no regular file is there.
fn on_disk(
    repo: &Repo,
    index: &gix::index::State,
    path: &[u8],
    entry: &gix::index::Entry,
) -> Result<Option<Oid>> {
    let indexed = Oid(entry.id);
    let location = repo.root.join(path.to_path_lossy());
    let unreadable = |cause| Error::Unreadable { path: location.clone(), cause };
    let metadata = match gix::index::fs::Metadata::from_path_no_follow(&location) {
        Ok(metadata) => metadata,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(entry.flags.contains(Flags::SKIP_WORKTREE).then_some(indexed));
        }
        Err(error) => return Err(unreadable(error)),
    };
    let options = stat::Options { use_nsec: true, ..stat::Options::default() };
    let untouched = Stat::from_fs(&metadata).is_ok_and(|stat| entry.stat.matches(&stat, options))
        && !entry.stat.is_racy(index.timestamp(), options);
    if untouched && entry.stage_raw() == 0 && !entry.flags.contains(Flags::INTENT_TO_ADD) {
        return Ok(Some(indexed));
    }
    if metadata.is_file() && metadata.len() > MAX_BYTES {
        return Ok(Some(repo.oversized_blob()));
    }
    let Some(bytes) = repo.read_from_disk(path)? else { return Ok(None) };
    let converted =
        || bytes.contains_str("\r\n").then(|| repo.blob_id(&bytes.replace("\r\n", "\n"))).transpose();
    if repo.blob_id(&bytes)? == indexed || converted()? == Some(indexed) {
        return Ok(Some(indexed));
    }
    repo.lend_blob(bytes).map(Some)
}
