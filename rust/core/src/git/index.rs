//! Finds and reads the index: the repository's own, or the one that git names for a hook.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use bstr::{BString, ByteSlice};
use gix::index::State;
use gix::index::entry::{Flags, Stage};

use super::{Oid, Repo, path};
use crate::error::{Error, Result};

/// When a file was written, and its size.
type Stamp = (SystemTime, u64);

pub(super) struct IndexFile {
    location: PathBuf,
    loaded: Mutex<Option<(Stamp, Arc<State>)>>,
}

impl IndexFile {
    pub fn of(git_dir: &Path) -> Self {
        Self::at(git_dir.join("index"))
    }

    fn at(location: PathBuf) -> Self {
        Self { location, loaded: Mutex::default() }
    }

    /// The one that the environment names, if it does.
    pub fn of_hook(root: &Path, git_dir: &Path) -> Option<Self> {
        let named = |variable| std::env::var_os(variable).filter(|value| !value.is_empty());
        // Git starts a hook in the root, and means this path from there wherever the hook goes.
        let by_git = named("GIT_INDEX_FILE").map(|location| root.join(location));
        // `gates run` sets this for its steps, which may well open other repositories.
        let is_ours = |location: &PathBuf| {
            let folder = location.parent().and_then(|folder| folder.canonicalize().ok());
            folder.is_some() && folder == git_dir.canonicalize().ok()
        };
        by_git.or_else(|| named("GATES_INDEX_FILE").map(PathBuf::from).filter(is_ours)).map(Self::at)
    }
}

impl Repo {
    pub(super) fn index(&self) -> Result<Arc<State>> {
        let IndexFile { location, loaded } = &self.index_file;
        let stamp = match location.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len())))
        {
            Ok(stamp) => stamp,
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return self.without_index(),
            Err(cause) => return Err(Error::Unreadable { path: location.clone(), cause }),
        };
        if let Some((known, index)) = &*loaded.lock().unwrap()
            && *known == stamp
        {
            return Ok(index.clone());
        }
        // Like git, this leaves the checksum to `git fsck`. It would take longer than all the rest.
        let file = gix::index::File::at(location, self.hash, true, gix::index::decode::Options::default());
        let index = Arc::new(State::from(file.map_err(Error::git("the index"))?));
        *loaded.lock().unwrap() = Some((stamp, index.clone()));
        Ok(index)
    }

    /// A new repository has no index yet. In any other, that would read as if nothing were tracked.
    fn without_index(&self) -> Result<Arc<State>> {
        match self.head()? {
            Some(head) if !self.commit(head)?.tree.0.is_empty_tree() => {
                Err(Error::NoIndex(self.index_file.location.clone()))
            }
            _ => Ok(Arc::new(State::new(self.hash))),
        }
    }

    /// The blob that the index has at `file`, and whether a sparse checkout leaves it out.
    pub(super) fn indexed(&self, file: &[u8]) -> Result<Option<(Oid, bool)>> {
        let index = self.index()?;
        if let Some(entry) = index.entry_by_path(file.as_bstr()) {
            return Ok(Some((Oid(entry.id), entry.flags.contains(Flags::SKIP_WORKTREE))));
        }
        // A sparse index holds a whole folder as one entry, with a slash after its name.
        for at in file.find_iter("/") {
            if let Some(folder) = index.entry_by_path(file[..=at].as_bstr()) {
                let rest = path::below(&file[..at], file).unwrap_or_default();
                return Ok(self.file_in(Oid(folder.id), rest)?.map(|blob| (blob, true)));
            }
        }
        Ok(None)
    }

    /// The paths that both sides of a merge have changed, and that are not staged yet.
    pub fn unmerged_paths(&self) -> Result<Vec<BString>> {
        let index = self.index()?;
        let theirs = index.entries().iter().filter(|entry| entry.stage() == Stage::Theirs);
        let paths = theirs.map(|entry| entry.path(&index));
        Ok(paths
            .filter(|path| index.entry_by_path_and_stage(path, Stage::Ours).is_some())
            .map(Into::into)
            .collect())
    }

    /// The blob of a tracked file that a sparse checkout leaves out.
    pub fn left_out(&self, file: &[u8]) -> Result<Option<Oid>> {
        Ok(self.indexed(file)?.filter(|(_, is_left_out)| *is_left_out).map(|(blob, _)| blob))
    }
}
