//! An open repository: its references, and its objects from any thread.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};

use bstr::{BString, ByteSlice};
use gix::objs::{Find, FindHeader};
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use thread_local::ThreadLocal;

use super::Oid;
use crate::cache;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::MAX_BYTES;

/// Decoded delta bases, shared out among the threads.
const DELTA_CACHE_BYTES: usize = 96 << 20;
const SMALL_OBJECT_BYTES: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct CommitHeader {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// The author's clock: seconds since the epoch, in the author's time zone.
    pub time: i64,
    /// The commit named by "This reverts commit …".
    pub reverts: Option<Oid>,
    pub says_revert: bool,
}

pub struct Repo {
    shared: gix::ThreadSafeRepository,
    /// The same objects, but refusing large ones. That saves asking for the size of each, which is dear.
    small_objects: Arc<gix::odb::Store>,
    handles: ThreadLocal<RefCell<gix::odb::Handle>>,
    /// Working-tree content, under the ids that it would get.
    unstored: RwLock<FxHashMap<Oid, Vec<u8>>>,
    /// With reftable, which gix cannot read: what the `git` program resolved for us.
    bridged: Option<Mutex<BTreeMap<String, Option<Oid>>>>,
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
    pub fn discover(directory: &Path, progress: Arc<Progress>) -> Result<Self> {
        let found = gix::ThreadSafeRepository::discover_with_environment_overrides(directory);
        let shared = found.map_err(|cause| {
            if directory.ancestors().any(|folder| folder.join(".git").exists()) {
                Error::git("the repository")(cause)
            } else {
                Error::NotARepository(directory.to_owned())
            }
        })?;
        Self::new(shared, progress)
    }

    /// The repository whose root is `checkout`, whatever the environment says.
    pub fn open(checkout: &Path, progress: Arc<Progress>) -> Result<Self> {
        let opened = gix::ThreadSafeRepository::open_opts(checkout, gix::open::Options::isolated());
        Self::new(opened.map_err(|_| Error::NotARepository(checkout.to_owned()))?, progress)
    }

    /// `None` if it is not checked out.
    pub fn submodule(&self, path: &[u8]) -> Option<Self> {
        let checkout = self.root.join(path.to_path().ok()?);
        Self::open(&checkout, self.progress.clone()).ok().filter(|_| checkout.join(".git").exists())
    }

    fn new(shared: gix::ThreadSafeRepository, progress: Arc<Progress>) -> Result<Self> {
        let local = shared.to_thread_local();
        let root = local.workdir().ok_or_else(|| Error::Bare(local.git_dir().to_owned()))?;
        let root =
            std::fs::canonicalize(root).map_err(|cause| Error::Unreadable { path: root.into(), cause })?;
        let shallow = local.shallow_commits().map_err(Error::git("the list of shallow commits"))?;
        let shallow: Vec<_> = shallow.iter().flat_map(|commits| commits.iter().copied().map(Oid)).collect();
        let replaced: Vec<_> = shared.objects.replacements().map(|(old, new)| (Oid(old), Oid(new))).collect();
        let storage = local.config_snapshot().string("extensions.refStorage");
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(SMALL_OBJECT_BYTES),
            ..Default::default()
        };
        let small_objects = gix::odb::Store::at_opts(
            shared.objects.path().into(),
            local.object_hash(),
            &mut shared.objects.replacements(),
            options,
        );
        Ok(Self {
            small_objects: small_objects.map_err(Error::git("the objects"))?.into(),
            handles: ThreadLocal::new(),
            unstored: RwLock::default(),
            bridged: storage.is_some_and(|name| name == "reftable").then(Mutex::default),
            hash: local.object_hash(),
            shape: cache::digest(&(&shallow, replaced)),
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

    /// Supplies the answer to `Error::NeedsRevision`.
    pub fn learn_revision(&self, name: String, commit: Option<Oid>) {
        if let Some(bridged) = &self.bridged {
            bridged.lock().unwrap().insert(name, commit);
        }
    }

    /// The commit that a revision names.
    pub fn find_commit(&self, revision: &str) -> Result<Option<Oid>> {
        if let Some(bridged) = &self.bridged {
            if let Some(known) = bridged.lock().unwrap().get(revision) {
                return Ok(*known);
            }
            return Err(Error::NeedsRevision(revision.to_owned()));
        }
        let local = self.local();
        let found = local.rev_parse_single(format!("{revision}^{{commit}}").as_str());
        Ok(found.ok().map(|id| Oid(id.detach())))
    }

    pub fn commit_named(&self, revision: &str) -> Result<Oid> {
        self.find_commit(revision)?.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.bridged.is_some() {
            return self.find_commit("HEAD");
        }
        let local = self.local();
        Ok(local.head().map_err(Error::git("HEAD"))?.id().map(|id| Oid(id.detach())))
    }

    /// The commit whose id starts with `hex`.
    pub fn commit_with_prefix(&self, hex: &str) -> Option<Oid> {
        let found = self.local().objects.lookup_prefix(gix::hash::Prefix::from_hex(hex).ok()?, None);
        Some(Oid(found.ok()??.ok()?)).filter(|id| self.commit(*id).is_ok())
    }

    pub fn merge_base(&self, revision: &str) -> Result<Oid> {
        let (theirs, ours) = (self.commit_named(revision)?, self.commit_named("HEAD")?);
        let local = self.local();
        let base = local.merge_base(theirs.0, ours.0).ok().flatten();
        base.map(|id| Oid(id.detach())).ok_or_else(|| Error::NoMergeBase(revision.to_owned()))
    }

    pub fn remote_urls(&self) -> Vec<BString> {
        let local = self.local();
        let config = local.config_snapshot();
        local.remote_names().iter().filter_map(|name| config.string(&format!("remote.{name}.url"))).collect()
    }

    /// The branch that is checked out, and the one that `origin` calls its default.
    pub fn own_branches(&self) -> Vec<BString> {
        let local = self.local();
        let target = |name: &str, prefix: &str| {
            let reference = local.find_reference(name).ok()?;
            Some(reference.target().try_name()?.as_bstr().strip_prefix(prefix.as_bytes())?.into())
        };
        [target("HEAD", "refs/heads/"), target("refs/remotes/origin/HEAD", "refs/remotes/origin/")]
            .into_iter()
            .flatten()
            .collect()
    }

    /// `None` if the object is not stored, or is not among the small ones.
    fn read_small(&self, id: Oid, kind: gix::objs::Kind) -> Result<Option<Vec<u8>>> {
        self.progress.check()?;
        if let Some(bytes) = self.unstored.read().unwrap().get(&id) {
            return Ok(Some(bytes.clone()));
        }
        let handle = self.handles.get_or(|| {
            let share = (DELTA_CACHE_BYTES / rayon::current_num_threads()).max(16 << 20);
            let handle = self.small_objects.to_cache();
            RefCell::new(handle.with_pack_cache(move || Box::new(MemoryCappedHashmap::new(share))))
        });
        Ok(find(&handle.borrow(), id, kind))
    }

    fn read_large(&self, id: Oid, kind: gix::objs::Kind) -> Result<Vec<u8>> {
        // Git knows these two without storing them.
        let is_empty = id.0.is_empty_tree() || id.0.is_empty_blob();
        find(&self.shared.objects.to_cache(), id, kind)
            .or(is_empty.then(Vec::new))
            .ok_or(Error::MissingObject(id))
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

    pub(super) fn blob_id(&self, bytes: &[u8]) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.hash, gix::objs::Kind::Blob, bytes);
        id.map(Oid).map_err(Error::git("a file's hash"))
    }

    /// Makes `bytes` readable as a blob during this run, without writing to the repository.
    pub fn lend_blob(&self, bytes: Vec<u8>) -> Result<Oid> {
        self.lend(gix::objs::Kind::Blob, bytes)
    }

    /// A commit of files in the root folder that exists during this run only. The canary lives in these.
    pub fn lend_commit(&self, files: BTreeMap<String, String>, parent: Option<Oid>) -> Result<Oid> {
        let mut tree = Vec::new();
        for (name, text) in files {
            tree.extend(
                [b"100644 ", name.as_bytes(), b"\0", self.lend_blob(text.into())?.0.as_bytes()].concat(),
            );
        }
        let parent = parent.map(|id| format!("parent {id}\n")).unwrap_or_default();
        let commit = format!("tree {}\n{parent}\n", self.lend(gix::objs::Kind::Tree, tree)?);
        self.lend(gix::objs::Kind::Commit, commit.into())
    }

    fn lend(&self, kind: gix::objs::Kind, bytes: Vec<u8>) -> Result<Oid> {
        let id = Oid(gix::objs::compute_hash(self.hash, kind, &bytes).map_err(Error::git("a file's hash"))?);
        self.unstored.write().unwrap().insert(id, bytes);
        Ok(id)
    }

    /// The first line of a commit's message.
    pub fn subject(&self, id: Oid) -> Result<String> {
        let bytes = self.read(id, gix::objs::Kind::Commit)?;
        let subject = bytes.split_once_str("\n\n").and_then(|(_, message)| message.lines().next());
        Ok(subject.unwrap_or_default().to_str_lossy().into_owned())
    }

    pub fn commit(&self, id: Oid) -> Result<CommitHeader> {
        let bytes = self.read(id, gix::objs::Kind::Commit)?;
        // Old histories hold malformed authors that git accepts, so only what is needed is parsed.
        let (headers, message) = bytes.split_once_str("\n\n").unwrap_or((&bytes, b""));
        let field =
            |name: &'static str| headers.lines().filter_map(move |line| line.strip_prefix(name.as_bytes()));
        let time = field("author ").next().and_then(|author| {
            let time = gix::date::parse_header(author.rsplit_once_str("> ")?.1.to_str().ok()?)?;
            Some(time.seconds.saturating_add(time.offset.into()))
        });
        let reverts = message.split_once_str("This reverts commit ").map(|(_, rest)| rest);
        Ok(CommitHeader {
            tree: field("tree ").find_map(Oid::from_hex).ok_or(Error::MissingObject(id))?,
            parents: field("parent ").filter_map(Oid::from_hex).collect(),
            time: time.unwrap_or_default(),
            reverts: reverts.and_then(|rest| Oid::from_hex(rest.get(..self.hash.len_in_hex())?)),
            says_revert: message.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"revert")),
        })
    }
}
