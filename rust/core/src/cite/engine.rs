//! A repository with all that its surveys have learnt. It lasts for one run, or for as long as an editor is open.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bstr::BString;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::record::Record;
use super::results::Results;
use crate::cache::{self, Cache};
use crate::error::Result;
use crate::git::{Commits, Graph, Oid, Repo, Snapshot, View};
use crate::text::Text;

/// When buffers change, the unsaved entries of the cache are dropped if they have grown to this size. Most of them are
/// about texts that the next keystroke replaced.
const MAX_BYTES_FOR_BUFFERS: u64 = 1 << 20;
/// What has been read from the cache is dropped this often. Otherwise all of it would come into memory in time.
const EDITS_BETWEEN_EVICTIONS: u64 = 64;

pub struct Engine {
    pub repo: Arc<Repo>,
    pub cache: Arc<Cache>,
    graph: Mutex<Option<Arc<Graph>>>,
    /// By the name of their file in the cache, each with whether it has yet to be saved.
    results: Mutex<FxHashMap<u128, (Arc<Results>, bool)>>,
    held: Mutex<Option<Held>>,
    latest_records: Mutex<Option<Records>>,
}

#[derive(Clone)]
pub struct Records {
    pub list: Arc<[Record]>,
    /// Of the texts that they were read from.
    pub digest: u128,
}

/// The repository as it was when the first buffer was laid over it. To look at each file again would take longer than
/// all the rest of a survey.
struct Held {
    on_disk: Arc<Snapshot>,
    with_buffers: Arc<Snapshot>,
    commits: Option<(Vec<Oid>, Arc<Commits>)>,
    /// How often buffers have been laid over it.
    edits: u64,
}

impl Engine {
    pub fn new(repo: Arc<Repo>, cache: Cache) -> Self {
        Self {
            repo,
            cache: cache.into(),
            graph: Mutex::default(),
            results: Mutex::default(),
            held: Mutex::default(),
            latest_records: Mutex::default(),
        }
    }

    /// From now on the working tree is read as it is at the first call, with the texts of `buffers` in place of its
    /// files'. Then each file or folder of `renames` is read as if it had been given its new path.
    ///
    /// At the first call, the files of `untracked` are read as if they had been added to git.
    ///
    /// Earlier surveys must not be asked for any text afterwards, since theirs are freed.
    pub fn lay_over(
        &self,
        buffers: BTreeMap<BString, String>,
        renames: &[(BString, BString)],
        untracked: &[BString],
    ) -> Result<()> {
        let (on_disk, mut commits, edits) = match self.held.lock().unwrap().take() {
            Some(held) => (Some(held.on_disk), held.commits, held.edits + 1),
            None => (None, None, 1),
        };
        if edits % EDITS_BETWEEN_EVICTIONS == 0 {
            self.cache.forget_what_was_read();
            if self.graph.lock().unwrap().take_if(|graph| graph.has_stored()).is_some() {
                commits = None;
            }
        }
        let on_disk = on_disk.map_or_else(|| self.working_tree_with(untracked).map(Arc::new), Ok)?;
        self.repo.clear_overlay();
        if self.cache.added_bytes() > MAX_BYTES_FOR_BUFFERS {
            self.cache.forget_added();
        }
        let mut texts = BTreeMap::new();
        for (path, buffer) in buffers {
            // Saving its buffer brings back a tracked file that was deleted.
            if on_disk.has_file(&path) || self.repo.is_deleted(&path)? {
                texts.extend(self.as_saved(&path, buffer)?.map(|bytes| (path, bytes)));
            }
        }
        let mut with_buffers = on_disk.with_texts(&self.repo, &texts)?;
        for (old, new) in with_buffers.rename(renames) {
            let bytes =
                texts.remove(&old).map_or_else(|| self.repo.read_from_disk(&old), |bytes| Ok(Some(bytes)))?;
            texts.extend(bytes.map(|bytes| (new, bytes)));
        }
        for (path, bytes) in texts {
            self.repo.overlay(path, Some(bytes));
        }
        let with_buffers = Arc::new(with_buffers);
        self.repo.forget_lent_except([&on_disk, &with_buffers]);
        *self.held.lock().unwrap() = Some(Held { on_disk, with_buffers, commits, edits });
        Ok(())
    }

    fn working_tree_with(&self, untracked: &[BString]) -> Result<Snapshot> {
        let (snapshot, mut texts) = (Snapshot::of(&self.repo, View::WorkingTree)?, BTreeMap::new());
        for path in untracked.iter().filter(|path| !snapshot.has_file(path)) {
            texts.extend(self.repo.read_from_disk(path)?.map(|bytes| (path.clone(), bytes)));
        }
        if texts.is_empty() { Ok(snapshot) } else { snapshot.with_texts(&self.repo, &texts) }
    }

    /// The bytes that saving a buffer would leave. `None` if the file is in an encoding that only the editor knows.
    fn as_saved(&self, path: &[u8], buffer: String) -> Result<Option<Vec<u8>>> {
        let saved = self.repo.read_from_disk(path)?.unwrap_or_default();
        let text = Text::decode(&saved).filter(|text| str::from_utf8(&text.bytes).is_ok());
        Ok(text.map(|text| text.encode(buffer.into_bytes())))
    }

    /// Whether the results of this name were made while the repository was held as it is.
    pub(super) fn has_held(&self, name: u128) -> bool {
        self.held.lock().unwrap().is_some() && self.results.lock().unwrap().contains_key(&name)
    }

    pub fn snapshot(&self, view: View) -> Result<Arc<Snapshot>> {
        let held = self.held.lock().unwrap().as_ref().map(|held| held.with_buffers.clone());
        held.filter(|_| view == View::WorkingTree)
            .map_or_else(|| Snapshot::of(&self.repo, view).map(Arc::new), Ok)
    }

    /// The commits that lead to `tips`, and those that were rewritten.
    pub(super) fn commits(&self, tips: Vec<Oid>) -> Result<Arc<Commits>> {
        if let Some(Held { commits: Some((known, commits)), .. }) = &*self.held.lock().unwrap()
            && *known == tips
        {
            return Ok(commits.clone());
        }
        let known = self.graph.lock().unwrap().take();
        let commits = Arc::new(Commits::walk(&self.repo, &self.cache, &tips, known)?);
        *self.graph.lock().unwrap() = Some(commits.graph.clone());
        if let Some(held) = &mut *self.held.lock().unwrap() {
            held.commits = Some((tips, commits.clone()));
        }
        Ok(commits)
    }

    pub(super) fn results(&self, name: u128) -> Option<Arc<Results>> {
        let kept = self.results.lock().unwrap().get(&name).map(|(results, _)| results.clone());
        kept.or_else(|| Results::load(&self.cache, name).map(Arc::new))
    }

    /// `is_new` tells that they differ from those that the survey started with.
    pub(super) fn keep(&self, name: u128, results: Results, is_new: bool) {
        let mut kept = self.results.lock().unwrap();
        let is_unsaved = is_new || kept.get(&name).is_some_and(|(_, is_unsaved)| *is_unsaved);
        kept.insert(name, (results.into(), is_unsaved));
    }

    /// The records whose files hold `texts`. `parse` is called only if they are not known yet.
    pub fn records<E>(
        &self,
        texts: &[&[u8]],
        parse: impl FnOnce() -> std::result::Result<Vec<Record>, E>,
    ) -> std::result::Result<Records, E> {
        let digest = cache::digest(&texts.iter().copied().map(xxh3_128).collect::<Vec<_>>());
        let latest = self.latest_records.lock().unwrap().clone().filter(|it| it.digest == digest);
        let list = latest.map(|it| it.list).or_else(|| self.cache.get(&("records", digest)));
        let list = list.map_or_else(
            || parse().inspect(|list| self.cache.put(&("records", digest), list)).map(Arc::from),
            Ok,
        )?;
        Ok(self.latest_records.lock().unwrap().insert(Records { list, digest }).clone())
    }

    /// Writes to the cache what was learnt.
    pub fn save(&self) {
        self.cache.save();
        for (name, (results, is_unsaved)) in self.results.lock().unwrap().iter_mut() {
            if std::mem::take(is_unsaved) {
                results.save(&self.cache, *name);
            }
        }
    }
}
