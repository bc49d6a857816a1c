//! The files as they stand now: in the working tree, in the index, or in one commit.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;

use bstr::{BString, ByteSlice};
use gix::index::entry::{Flags, Mode, Stage, Stat, stat};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::conversion::{Converter, Stored};
use super::references::read_if_present;
use super::tree::{Listing, child};
use super::{Oid, Repo, hunks, path};
use crate::error::{Error, Result, unless_missing};
use crate::inputs::{Changed, Input, note};
use crate::text::{MAX_BYTES, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The tracked files as they are on disk. Those outside a sparse checkout come from the index.
    WorkingTree,
    Index,
    Commit(Oid),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Sorted by path, like the two lists below.
    pub files: Vec<(BString, Oid)>,
    pub gitlinks: Vec<(BString, Oid)>,
    pub symlinks: Vec<BString>,
    /// The files with a conflict. One whose markers were removed in the working tree is not among them there.
    pub unmerged: BTreeSet<BString>,
    /// The parents that a commit of these files would have, and any commit being picked.
    pub parents: Vec<Oid>,
    /// The commit being reverted.
    pub reverts: Option<Oid>,
    /// The folders that are known to hold just what a tree does.
    #[serde(skip)]
    pub(super) trees: FxHashMap<Vec<u8>, Oid>,
}

impl Snapshot {
    pub fn of_commit(repo: &Repo, commit: Oid) -> Result<Self> {
        let (tree, mut listing) = (repo.commit(commit)?.tree, Listing::default());
        repo.list(tree, b"", &mut listing)?;
        Ok(Self {
            files: listing.files,
            gitlinks: listing.gitlinks,
            symlinks: listing.symlinks,
            parents: vec![commit],
            trees: FxHashMap::from_iter([(Vec::new(), tree)]),
            ..Self::default()
        })
    }

    pub fn of(repo: &Repo, view: View) -> Result<Self> {
        match view {
            View::Commit(id) => Self::of_commit(repo, id),
            _ => Self::read(repo, view == View::WorkingTree),
        }
    }

    #[must_use]
    pub fn with_parent(self, parent: Oid) -> Self {
        Self { parents: vec![parent], ..self }
    }

    /// The same, but with these texts, as an editor holds them before they are saved. A file that is not there is added.
    pub fn with_texts(&self, repo: &Repo, texts: &BTreeMap<BString, Vec<u8>>) -> Result<Self> {
        let (local, index, mut snapshot) = (repo.local(), repo.index()?, self.clone());
        let mut converter = Converter::new(&local, &index)?;
        for (path, text) in texts {
            let at = snapshot.position_of(path).unwrap_or_else(|| {
                let at = snapshot.files.partition_point(|(other, _)| other < path);
                snapshot.files.insert(at, (path.clone(), repo.empty_blob()));
                at
            });
            let id = match text.len() as u64 {
                0..=MAX_BYTES => {
                    as_stored(repo, snapshot.files[at].1, converter.convert(repo, path, text.clone())?)?
                }
                _ => repo.oversized_blob(),
            };
            snapshot.files[at].1 = id;
            snapshot.forget_trees_above(path);
            if self.unmerged.contains(path) && is_resolved(repo, &index, path, id)? {
                snapshot.unmerged.remove(path);
            }
        }
        Ok(snapshot)
    }

    /// Gives files and folders new paths, and lists each file that this moves with its old path and its new one.
    pub fn rename(&mut self, renames: &[(BString, BString)]) -> Vec<(BString, BString)> {
        let mut moved = Vec::new();
        for (old, new) in renames {
            self.trees.clear();
            self.files.retain(|(path, _)| path != new || old == new);
            for (path, _) in &mut self.files {
                let rest = if path == old { Some(&b""[..]) } else { path::below(old, path) };
                if let Some(renamed) = rest.and_then(|rest| path::join(new, rest)) {
                    moved.push((std::mem::replace(path, renamed.clone()), renamed));
                }
            }
            self.files.sort();
            self.files.dedup_by(|one, other| one.0 == other.0);
        }
        moved
    }

    pub(super) fn position_of(&self, path: &[u8]) -> Option<usize> {
        self.files.binary_search_by(|(other, _)| other.as_slice().cmp(path)).ok()
    }

    pub fn blob_of(&self, path: &[u8]) -> Option<Oid> {
        note(Input::File(path));
        self.position_of(path).map(|at| self.files[at].1)
    }

    pub fn has_file(&self, path: &[u8]) -> bool {
        note(Input::Entry(path));
        self.position_of(path).is_some()
    }

    pub fn is_unmerged(&self, path: &[u8]) -> bool {
        note(Input::File(path));
        self.unmerged.contains(path.as_bstr())
    }

    /// For each file, its position in `earlier` if that has the same path, whatever its content.
    pub(crate) fn positions_in(&self, earlier: &Self) -> Vec<Option<usize>> {
        let mut next = 0;
        let position = |(path, _): &(BString, Oid)| {
            next += earlier.files[next..].iter().take_while(|(other, _)| other < path).count();
            let found = earlier.files.get(next).filter(|(other, _)| other == path).map(|_| next);
            next += usize::from(found.is_some());
            found
        };
        self.files.iter().map(position).collect()
    }

    /// Adds to `changed` the files that differ from `earlier`, and lists each with its blob then and now.
    pub(crate) fn compare<'a>(
        &'a self,
        earlier: &'a Self,
        positions: &[Option<usize>],
        changed: &mut Changed,
    ) -> Vec<(&'a BString, [Option<Oid>; 2])> {
        let (mut differing, mut is_gone) = (Vec::new(), vec![true; earlier.files.len()]);
        for ((path, now), position) in self.files.iter().zip(positions) {
            position.inspect(|at| is_gone[*at] = false);
            let then = position.map(|at| earlier.files[at].1);
            differing.extend((then != Some(*now)).then_some((path, [then, Some(*now)])));
        }
        let gone = earlier.files.iter().zip(is_gone).filter(|(_, is_gone)| *is_gone);
        differing.extend(gone.map(|((path, then), _)| (path, [Some(*then), None])));
        for (path, blobs) in &differing {
            changed.add_file(path, blobs.contains(&None));
        }
        earlier.unmerged.symmetric_difference(&self.unmerged).for_each(|path| changed.add_file(path, false));
        differing
    }

    /// Git keeps in the index the tree of each folder in which nothing has been staged.
    fn learn_trees(&mut self, tree: &gix::index::extension::Tree, folder: &[u8]) {
        if tree.num_entries.is_some() {
            self.trees.insert(folder.to_vec(), Oid(tree.id));
        }
        for inner in &tree.children {
            self.learn_trees(inner, &child(folder, &inner.name));
        }
    }

    fn forget_trees_above(&mut self, mut path: &[u8]) {
        while !path.is_empty() {
            path = path::folder(path);
            self.trees.remove(path);
        }
    }

    fn read(repo: &Repo, from_disk: bool) -> Result<Self> {
        let mut snapshot =
            Self { parents: parents(repo)?, reverts: repo.find_commit("REVERT_HEAD")?, ..Self::default() };
        let index = repo.index()?;
        let index: &gix::index::State = &index;
        let mut listing = Listing::default();
        let mut tracked = Vec::with_capacity(index.entries().len());
        index.tree().inspect(|tree| snapshot.learn_trees(tree, b""));
        for entry in index.entries() {
            let path = entry.path(index);
            if entry.stage_raw() != 0 || entry.flags.contains(Flags::INTENT_TO_ADD) {
                snapshot.forget_trees_above(path);
            }
            if entry.stage_raw() != 0 && !snapshot.unmerged.insert(path.to_owned()) {
                continue;
            }
            if entry.mode.is_sparse() {
                repo.list(Oid(entry.id), path.trim_end_with(|c| c == '/'), &mut listing)?;
            } else if entry.mode.is_submodule() {
                listing.gitlinks.push((path.to_owned(), Oid(entry.id)));
            } else if entry.mode == Mode::SYMLINK {
                listing.symlinks.push(path.to_owned());
            } else if from_disk || !entry.flags.contains(Flags::INTENT_TO_ADD) {
                tracked.push((path, entry));
            }
        }
        let differing = tracked[..if from_disk { tracked.len() } else { 0 }]
            .par_iter()
            .enumerate()
            .filter_map(|(at, (path, entry))| match on_disk(repo, index, path, entry) {
                Ok(OnDisk::Blob(id)) if id.0 == entry.id => None,
                state => Some(state.map(|state| (at, state))),
            });
        let mut differing = differing.collect::<Result<Vec<_>>>()?.into_iter().peekable();
        let (local, mut converter) = (repo.local(), None);
        snapshot.files.reserve(tracked.len() + listing.files.len());
        for (at, (path, entry)) in tracked.into_iter().enumerate() {
            let state =
                differing.next_if(|(next, _)| *next == at).inspect(|_| snapshot.forget_trees_above(path));
            let id = match state.map_or(OnDisk::Blob(Oid(entry.id)), |(_, state)| state) {
                OnDisk::Absent => continue,
                OnDisk::Blob(id) => id,
                OnDisk::Differs { indexed, bytes } => {
                    let converter = match &mut converter {
                        Some(converter) => converter,
                        None => converter.insert(Converter::new(&local, index)?),
                    };
                    as_stored(repo, indexed, converter.convert(repo, path, bytes)?)?
                }
            };
            if from_disk && snapshot.unmerged.contains(path) && is_resolved(repo, index, path, id)? {
                snapshot.unmerged.remove(path);
            }
            snapshot.files.push((path.to_owned(), id));
        }
        if !listing.files.is_empty() {
            snapshot.files.extend(listing.files);
            snapshot.files.sort();
        }
        snapshot.gitlinks = listing.gitlinks;
        snapshot.symlinks = listing.symlinks;
        Ok(snapshot)
    }
}

impl Repo {
    /// A regular file of the working tree, unless it is too large or a symlink leads to it.
    pub fn read_from_disk(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        self.progress.check()?;
        if let Some(bytes) = self.overlay.read().unwrap().get(path) {
            return Ok(Some(bytes.clone()));
        }
        let location = self.root.join(path.to_path_lossy());
        let is_regular = match location.symlink_metadata() {
            Ok(metadata) => metadata.is_file() && metadata.len() <= MAX_BYTES,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                return Err(Error::Unreadable { path: location, cause });
            }
            Err(_) => false,
        };
        let mut folders = location.ancestors().skip(1).take_while(|folder| *folder != self.root);
        if !is_regular || folders.any(std::path::Path::is_symlink) {
            return Ok(None);
        }
        fs::read(&location).map(Some).map_err(|cause| Error::Unreadable { path: location, cause })
    }

    /// Whether the index has a file at `path`, and the disk has nothing there.
    pub fn is_deleted(&self, path: &[u8]) -> Result<bool> {
        Ok(self.root.join(path.to_path_lossy()).symlink_metadata().is_err() && self.indexed(path)?.is_some())
    }

    /// The blob of a staged file in the working tree, if that has another one than the index.
    pub fn unstaged_blob(&self, path: &[u8]) -> Result<Option<Oid>> {
        let index = self.index()?;
        let Some(entry) = index.entry_by_path(path.as_bstr()).filter(|entry| !entry.mode.is_submodule())
        else {
            return Ok(None);
        };
        let id = match on_disk(self, &index, path, entry)? {
            OnDisk::Absent => return Ok(None),
            OnDisk::Blob(id) => id,
            OnDisk::Differs { indexed, bytes } => {
                as_stored(self, indexed, Converter::new(&self.local(), &index)?.convert(self, path, bytes)?)?
            }
        };
        Ok(Some(id).filter(|id| id.0 != entry.id))
    }

    /// Has an unmerged file read as `content`, or with `None` from the disk again.
    pub fn overlay(&self, path: BString, content: Option<Vec<u8>>) {
        let mut overlay = self.overlay.write().unwrap();
        match content {
            Some(content) => overlay.insert(path, content),
            None => overlay.remove(&path),
        };
    }

    /// Differs after an edit on disk, a commit or a checkout.
    pub fn fingerprint(&self) -> Result<u128> {
        let snapshot = Snapshot::of(self, View::WorkingTree)?;
        Ok(crate::cache::digest(&(snapshot, self.shape, self.own_branches()?, self.remote_urls())))
    }

    pub fn clear_overlay(&self) {
        self.overlay.write().unwrap().clear();
    }

    /// `None` if no regular file is there. What a sparse checkout leaves out is read from the index.
    pub fn read_file(&self, view: View, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let blob = match view {
            View::WorkingTree => match self.read_from_disk(path)? {
                Some(bytes) => return Ok(Some(bytes)),
                None => match self.root.join(path.to_path_lossy()).symlink_metadata() {
                    Ok(metadata) => {
                        (metadata.is_file() && metadata.len() > MAX_BYTES).then(|| self.oversized_blob())
                    }
                    Err(_) => self.left_out(path)?,
                },
            },
            View::Index => self.indexed(path)?.map(|(blob, _)| blob),
            View::Commit(commit) => self.file_in(self.commit(commit)?.tree, path)?,
        };
        blob.map(|blob| self.blob(blob)?.ok_or_else(|| Error::TooLarge(path.into()))).transpose()
    }
}

fn parents(repo: &Repo) -> Result<Vec<Oid>> {
    let git_dir = repo.git_dir();
    let mut parents = Vec::from_iter(repo.head()?);
    match read_if_present(&git_dir.join("MERGE_HEAD"))? {
        Some(heads) => parents.extend(heads.lines().filter_map(Oid::from_hex)),
        None => parents.extend(being_merged(repo)),
    }
    parents.extend(repo.find_commit("CHERRY_PICK_HEAD")?);
    // REBASE_HEAD outlives its rebase.
    if git_dir.join("rebase-merge").exists() || git_dir.join("rebase-apply").exists() {
        parents.extend(repo.find_commit("REBASE_HEAD")?);
    }
    let squashed =
        read_if_present(&git_dir.join("SQUASH_MSG"))?.and_then(|message| repo.squashed_tip(&message));
    parents.extend(repo.stored(squashed));
    if parents.len() == 1 {
        parents.extend(being_popped(repo)?);
    }
    parents.dedup();
    Ok(parents)
}

/// The `pre-merge-commit` hook runs before git writes `MERGE_HEAD`. Git does set `GITHEAD_<id>` for each incoming commit.
fn being_merged(repo: &Repo) -> Vec<Oid> {
    let id = |(name, _): (std::ffi::OsString, _)| {
        Oid::from_hex(name.as_encoded_bytes().strip_prefix(b"GITHEAD_")?)
    };
    let mut incoming = Vec::from_iter(repo.stored(std::env::vars_os().filter_map(id)));
    incoming.sort_unstable();
    incoming
}

/// The stash whose conflicts are in the index. Git keeps no other note of it.
fn being_popped(repo: &Repo) -> Result<Option<Oid>> {
    let index = repo.index()?;
    let Some(theirs) = index.entries().iter().find(|entry| entry.stage() == Stage::Theirs) else {
        return Ok(None);
    };
    for stash in repo.reflog(b"refs/stash")?.iter().rev() {
        if repo.file_in(repo.commit(stash.commit)?.tree, theirs.path(&index))? == Some(Oid(theirs.id)) {
            return Ok(Some(stash.commit));
        }
    }
    Ok(None)
}

/// Whether both sides changed the text of an unmerged file, and no conflict marker is left in it.
fn is_resolved(repo: &Repo, index: &gix::index::State, path: &[u8], id: Oid) -> Result<bool> {
    let has_stage = |stage| index.entry_by_path_and_stage(path.as_bstr(), stage).is_some();
    let is_clean = |bytes: Vec<u8>| Text::decode(&bytes).is_some_and(|text| !hunks::has_markers(&text.bytes));
    Ok(has_stage(Stage::Ours) && has_stage(Stage::Theirs) && repo.blob(id)?.is_some_and(is_clean))
}

/// What is at the path of a tracked file.
enum OnDisk {
    /// No regular file.
    Absent,
    Blob(Oid),
    /// Other bytes than the index has, though git may convert them to the same.
    Differs {
        indexed: Oid,
        bytes: Vec<u8>,
    },
}

fn on_disk(repo: &Repo, index: &gix::index::State, path: &[u8], entry: &gix::index::Entry) -> Result<OnDisk> {
    let indexed = Oid(entry.id);
    let location = repo.root.join(path.to_path_lossy());
    let unreadable = |cause| Error::Unreadable { path: location.clone(), cause };
    let metadata = match gix::index::fs::Metadata::from_path_no_follow(&location) {
        Ok(metadata) => metadata,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            let is_left_out = entry.flags.contains(Flags::SKIP_WORKTREE);
            return Ok(if is_left_out { OnDisk::Blob(indexed) } else { OnDisk::Absent });
        }
        Err(error) => return Err(unreadable(error)),
    };
    let options = stat::Options { use_nsec: true, ..stat::Options::default() };
    let untouched = Stat::from_fs(&metadata).is_ok_and(|stat| entry.stat.matches(&stat, options))
        && !entry.stat.is_racy(index.timestamp(), options);
    if untouched && entry.stage_raw() == 0 && !entry.flags.contains(Flags::INTENT_TO_ADD) {
        return Ok(OnDisk::Blob(indexed));
    }
    if metadata.is_file() && metadata.len() > MAX_BYTES {
        return Ok(OnDisk::Blob(repo.oversized_blob()));
    }
    Ok(match repo.read_from_disk(path)? {
        None => OnDisk::Absent,
        Some(bytes) if is_blob(repo, &bytes, indexed)? => OnDisk::Blob(indexed),
        Some(bytes) => OnDisk::Differs { indexed, bytes },
    })
}

/// Line endings aside.
fn is_blob(repo: &Repo, bytes: &[u8], id: Oid) -> Result<bool> {
    Ok(repo.blob_id(bytes)? == id
        || bytes.contains_str("\r\n") && repo.blob_id(&bytes.replace("\r\n", "\n"))? == id)
}

fn as_stored(repo: &Repo, indexed: Oid, stored: Stored) -> Result<Oid> {
    let is_text = |bytes: &[u8]| Text::decode(bytes).is_some();
    match stored {
        Stored::As(bytes) if is_blob(repo, &bytes, indexed)? => Ok(indexed),
        // History holds a pointer or a cipher. Against that, every citation in the file would seem just typed.
        Stored::Unknown(_)
            if !unless_missing(repo.blob(indexed))?.flatten().is_none_or(|blob| is_text(&blob)) =>
        {
            Ok(indexed)
        }
        Stored::As(bytes) | Stored::Unknown(bytes) => repo.lend_blob(bytes),
    }
}
