//! An open repository, and its objects from any thread.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};

use bstr::{BString, ByteSlice};
use gix::objs::{Exists, Find, FindHeader};
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use rustc_hash::{FxHashMap, FxHashSet};
use thread_local::ThreadLocal;

use super::index::IndexFile;
use super::references::{Program, RunGit, read_if_present};
use super::{Oid, Snapshot};
use crate::cache;
use crate::error::{Error, Result};
use crate::inputs::{Input, note};
use crate::progress::Progress;
use crate::text::MAX_BYTES;

/// Decoded delta bases, shared out among the threads.
const DELTA_CACHE_BYTES: usize = 32 << 20;
const SMALL_OBJECT_BYTES: usize = 16 << 20;

pub struct Repo {
    shared: gix::ThreadSafeRepository,
    /// The same objects, but refusing large ones. That saves asking for the size of each, which is dear.
    small_objects: Arc<gix::odb::Store>,
    handles: ThreadLocal<RefCell<gix::odb::Handle>>,
    /// Working-tree content, under the ids that it would get.
    unstored: RwLock<FxHashMap<Oid, Vec<u8>>>,
    /// The objects that were asked for and are not here.
    missing: Mutex<FxHashSet<Oid>>,
    /// Contents that are read in place of the files on disk.
    pub(super) overlay: RwLock<BTreeMap<BString, Vec<u8>>>,
    pub(super) program: Program,
    pub(super) index_file: IndexFile,
    /// The parents that `info/grafts` gives to commits.
    pub(super) grafts: BTreeMap<Oid, Vec<Oid>>,
    pub(super) hash: gix::hash::Kind,
    pub(super) shallow: FxHashSet<Oid>,
    pub root: PathBuf,
    /// Differs when the same commit has other parents: in a shallow clone, or after `git replace`.
    pub shape: u128,
    pub progress: Arc<Progress>,
}

fn find(objects: &gix::odb::Handle, id: Oid, kind: gix::objs::Kind) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let found = objects.try_find(&id.0, &mut bytes).ok()??.kind;
    (found == kind).then_some(bytes)
}

impl Repo {
    /// The repository around `directory`, honouring `GIT_DIR` and `GIT_INDEX_FILE` as a hook needs.
    pub fn discover(directory: &Path, run_git: RunGit, progress: Arc<Progress>) -> Result<Self> {
        let found = gix::ThreadSafeRepository::discover_with_environment_overrides(directory);
        let mut shared = found.map_err(|cause| {
            if directory.ancestors().any(|folder| folder.join(".git").exists()) {
                Error::git("the repository")(cause)
            } else {
                Error::NotARepository(directory.to_owned())
            }
        })?;
        // With `GIT_DIR` alone, git takes the current folder for the root. A hook that changes folder does not mean that.
        if std::env::var_os("GIT_DIR").is_some()
            && std::env::var_os("GIT_WORK_TREE").is_none()
            && let Ok(around) = gix::ThreadSafeRepository::discover(directory)
            && around.git_dir().canonicalize().ok() == shared.git_dir().canonicalize().ok()
        {
            shared = around;
        }
        let mut repo = Self::new(shared, run_git, progress)?;
        if let Some(index_file) = IndexFile::of_hook(&repo.root, &repo.git_dir()) {
            repo.index_file = index_file;
        }
        Ok(repo)
    }

    /// The repository whose root is `checkout`, whatever the environment says.
    pub fn open(checkout: &Path, run_git: RunGit, progress: Arc<Progress>) -> Result<Self> {
        let opened = gix::ThreadSafeRepository::open_opts(checkout, gix::open::Options::isolated());
        Self::new(opened.map_err(|_| Error::NotARepository(checkout.to_owned()))?, run_git, progress)
    }

    /// `None` if it is not checked out.
    pub fn submodule(&self, path: &[u8]) -> Result<Option<Self>> {
        let checkout = self.root.join(path.to_path_lossy());
        if !checkout.join(".git").exists() {
            return Ok(None);
        }
        match Self::open(&checkout, self.program.run.clone(), self.progress.clone()) {
            Err(Error::NotARepository(_)) => Ok(None),
            opened => opened.map(Some),
        }
    }

    fn new(shared: gix::ThreadSafeRepository, run_git: RunGit, progress: Arc<Progress>) -> Result<Self> {
        let local = shared.to_thread_local();
        let root = local.workdir().ok_or_else(|| Error::Bare(local.git_dir().to_owned()))?;
        let root =
            std::fs::canonicalize(root).map_err(|cause| Error::Unreadable { path: root.into(), cause })?;
        let shallow = local.shallow_commits().map_err(Error::git("the list of shallow commits"))?;
        let shallow: Vec<_> = shallow.iter().flat_map(|commits| commits.iter().copied().map(Oid)).collect();
        let program = Program::new(run_git, &local);
        let (replaced, grafts) = (replacements(&local, &program)?, grafts(&local)?);
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(SMALL_OBJECT_BYTES),
            ..Default::default()
        };
        let small_objects = gix::odb::Store::at_opts(
            shared.objects.path().into(),
            local.object_hash(),
            &mut replaced.iter().map(|(old, new)| (old.0, new.0)),
            options,
        );
        Ok(Self {
            small_objects: small_objects.map_err(Error::git("the objects"))?.into(),
            handles: ThreadLocal::new(),
            unstored: RwLock::default(),
            missing: Mutex::default(),
            overlay: RwLock::default(),
            program,
            index_file: IndexFile::of(local.git_dir()),
            hash: local.object_hash(),
            shape: cache::digest(&(&shallow, replaced, &grafts)),
            grafts,
            shallow: shallow.into_iter().collect(),
            root,
            progress,
            shared,
        })
    }

    pub(super) fn local(&self) -> gix::Repository {
        self.shared.to_thread_local()
    }

    /// This worktree's git directory.
    pub fn git_dir(&self) -> PathBuf {
        self.local().git_dir().to_owned()
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        self.local().common_dir().to_owned()
    }

    pub fn is_shallow(&self) -> bool {
        !self.shallow.is_empty()
    }

    /// The objects that were found missing since this was last called.
    pub fn take_missing(&self) -> FxHashSet<Oid> {
        std::mem::take(&mut self.missing.lock().unwrap())
    }

    fn handle(&self) -> &RefCell<gix::odb::Handle> {
        self.handles.get_or(|| {
            let share = (DELTA_CACHE_BYTES / rayon::current_num_threads()).max(16 << 20);
            let handle = self.small_objects.to_cache();
            RefCell::new(handle.with_pack_cache(move || Box::new(MemoryCappedHashmap::new(share))))
        })
    }

    /// Those of `ids` that this clone has.
    pub fn stored(&self, ids: impl IntoIterator<Item = Oid>) -> FxHashSet<Oid> {
        let mut objects = self.small_objects.to_handle();
        let mut stored = FxHashSet::default();
        for id in ids {
            if objects.exists(&id.0) {
                stored.insert(id);
            } else {
                // A miss looks for new packs, and once is enough.
                objects.refresh_never();
            }
        }
        stored
    }

    pub(super) fn is_commit(&self, id: Oid) -> bool {
        self.handle().borrow().try_header(&id.0).ok().flatten().is_some_and(|header| header.kind.is_commit())
    }

    /// `None` if the object is not stored, or is not among the small ones.
    fn read_small(&self, id: Oid, kind: gix::objs::Kind) -> Result<Option<Vec<u8>>> {
        self.progress.check()?;
        if let Some(bytes) = self.unstored.read().unwrap().get(&id) {
            return Ok(Some(bytes.clone()));
        }
        Ok(find(&self.handle().borrow(), id, kind))
    }

    fn read_large(&self, id: Oid, kind: gix::objs::Kind) -> Result<Vec<u8>> {
        // Git knows these two without storing them.
        let is_empty = id.0.is_empty_tree() || id.0.is_empty_blob();
        find(&self.shared.objects.to_cache(), id, kind).or(is_empty.then(Vec::new)).ok_or_else(|| {
            self.missing.lock().unwrap().insert(id);
            note(Input::MissingObject);
            Error::MissingObject(id)
        })
    }

    pub(super) fn read(&self, id: Oid, kind: gix::objs::Kind) -> Result<Vec<u8>> {
        self.read_small(id, kind)?.map_or_else(|| self.read_large(id, kind), Ok)
    }

    /// `None` if the blob is too large to read.
    pub fn blob(&self, id: Oid) -> Result<Option<Vec<u8>>> {
        let size = || Some(self.shared.objects.to_cache().try_header(&id.0).ok()??.size);
        match self.read_small(id, gix::objs::Kind::Blob)? {
            None if id.0.is_null() || size().is_some_and(|size| size > MAX_BYTES) => Ok(None),
            None => self.read_large(id, gix::objs::Kind::Blob).map(Some),
            small => Ok(small),
        }
    }

    /// Stands for a working-tree file that is too large to read.
    pub(super) fn oversized_blob(&self) -> Oid {
        Oid(self.hash.null())
    }

    pub(super) fn empty_blob(&self) -> Oid {
        Oid(gix::ObjectId::empty_blob(self.hash))
    }

    pub(super) fn blob_id(&self, bytes: &[u8]) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.hash, gix::objs::Kind::Blob, bytes);
        id.map(Oid).map_err(Error::git("a file's hash"))
    }

    /// Makes `bytes` readable as a blob during this run, without writing to the repository.
    pub fn lend_blob(&self, bytes: Vec<u8>) -> Result<Oid> {
        self.lend(gix::objs::Kind::Blob, bytes)
    }

    /// A commit that exists during this run only. The canary lives in these.
    pub fn lend_commit(&self, files: &BTreeMap<String, String>, parent: Option<Oid>) -> Result<Oid> {
        let parent = parent.map(|id| format!("parent {id}\n")).unwrap_or_default();
        let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
        let commit = format!("tree {}\n{parent}\n", self.lend_tree(&files)?);
        self.lend(gix::objs::Kind::Commit, commit.into())
    }

    /// The files are sorted by path, which is also git's order for the entries of each tree.
    fn lend_tree(&self, files: &[(&str, &str)]) -> Result<Oid> {
        fn first_part(path: &str) -> &str {
            path.split_inclusive('/').next().unwrap_or(path)
        }
        let mut tree = Vec::new();
        for group in files.chunk_by(|one, other| first_part(one.0) == first_part(other.0)) {
            let name = first_part(group[0].0);
            let (entry, id) = if let Some(folder) = name.strip_suffix('/') {
                let inside: Vec<_> = group.iter().map(|(path, text)| (&path[name.len()..], *text)).collect();
                (format!("40000 {folder}\0"), self.lend_tree(&inside)?)
            } else {
                (format!("100644 {name}\0"), self.lend_blob(group[0].1.into())?)
            };
            tree.extend([entry.as_bytes(), id.0.as_bytes()].concat());
        }
        self.lend(gix::objs::Kind::Tree, tree)
    }

    /// Whether an object exists during this run only.
    pub fn is_lent(&self, id: Oid) -> bool {
        id.0.is_null() || self.unstored.read().unwrap().contains_key(&id)
    }

    /// Frees what was lent and is not among the files of `snapshots`.
    pub fn forget_lent_except(&self, snapshots: [&Snapshot; 2]) {
        let mut unstored = self.unstored.write().unwrap();
        *unstored = snapshots
            .iter()
            .flat_map(|it| &it.files)
            .filter_map(|(_, id)| unstored.remove_entry(id))
            .collect();
    }

    fn lend(&self, kind: gix::objs::Kind, bytes: Vec<u8>) -> Result<Oid> {
        let id = Oid(gix::objs::compute_hash(self.hash, kind, &bytes).map_err(Error::git("a file's hash"))?);
        self.unstored.write().unwrap().insert(id, bytes);
        Ok(id)
    }
}

/// What `git replace` put in the place of each object.
fn replacements(repository: &gix::Repository, program: &Program) -> Result<Vec<(Oid, Oid)>> {
    if !program.is_reftable {
        return Ok(repository
            .objects
            .store_ref()
            .replacements()
            .map(|(old, new)| (Oid(old), Oid(new)))
            .collect());
    }
    // Asked in any case, since it shows whether this git can read reftable.
    let listed = program.references("refs/replace/")?;
    let is_on = std::env::var_os("GIT_NO_REPLACE_OBJECTS").is_none()
        && repository
            .config_snapshot()
            .string("core.useReplaceRefs")
            .is_none_or(|value| gix::config::Boolean::try_from(value).is_ok_and(bool::from));
    Ok(listed.iter().filter(|_| is_on).filter_map(|(old, new)| Some((Oid::from_hex(old)?, *new))).collect())
}

fn grafts(repository: &gix::Repository) -> Result<BTreeMap<Oid, Vec<Oid>>> {
    let text = read_if_present(&repository.common_dir().join("info/grafts"))?.unwrap_or_default();
    let parse = |line: &[u8]| {
        let ids = line.fields().map(Oid::from_hex).collect::<Option<Vec<_>>>()?;
        ids.split_first().map(|(commit, parents)| (*commit, parents.to_vec()))
    };
    Ok(text.lines().filter_map(parse).collect())
}
