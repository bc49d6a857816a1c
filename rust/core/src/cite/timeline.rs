//! A history whose files can be read, and followed through renames.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::citation::Commit;
use super::imports::{self, Import};
use super::per_commit::PerCommit;
use super::reader::{Blob, Reader};
use super::renames::pair_files;
use super::scan::Language;
use crate::error::{Result, unless_missing};
use crate::git::{Change, Commits, History, Node, Oid, PathId, Snapshot, path};
use crate::inputs::Noted;

/// The renames of one commit.
#[derive(Default)]
pub struct Renames {
    pub successor: FxHashMap<PathId, PathId>,
    pub predecessor: FxHashMap<PathId, PathId>,
}

/// The paths that one file had, each with the commit from which it had it.
pub struct Route(pub Vec<(PathId, Node)>);

impl Route {
    pub fn last(&self) -> PathId {
        self.0[self.0.len() - 1].0
    }
}

/// A file as it was in an earlier commit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Earlier {
    pub commit: Node,
    pub path: PathId,
    pub blob: Oid,
}

pub struct Timeline {
    pub history: History,
    pub reader: Arc<Reader>,
    /// Where this repository sits in the superproject; empty for the superproject itself.
    pub mount: BString,
    renames: PerCommit<Renames>,
    /// Both by path. The imports are those that took the file from there.
    imports: Vec<OnceLock<Box<Noted<Vec<Import>>>>>,
    languages: Vec<OnceLock<Language>>,
    /// The data files whose strings cite, by every path that they have had.
    with_strings: FxHashSet<PathId>,
    pub(super) additions: PerCommit<super::trail::Additions>,
}

impl Timeline {
    pub fn new(history: History, reader: Arc<Reader>, mount: BString) -> Self {
        let (renames, additions) = (PerCommit::default(), PerCommit::default());
        let languages = (0..history.path_count()).map(|_| OnceLock::new()).collect();
        let imports = (0..history.path_count()).map(|_| OnceLock::new()).collect();
        Self {
            history,
            reader,
            mount,
            renames,
            imports,
            languages,
            with_strings: FxHashSet::default(),
            additions,
        }
    }

    fn language(&self, path: PathId) -> Language {
        *self.languages[path.index()].get_or_init(|| Language::of(self.history.path(path)))
    }

    fn imports_out_of(&self, path: PathId) -> Result<&[Import]> {
        let known = &self.imports[path.index()];
        if known.get().is_none() {
            known.set(Noted::of(|| imports::out_of(&self.history, path)).transpose()?.into()).ok();
        }
        Ok(known.get().expect("it was just set").get())
    }

    pub fn data_files_that_cite(&self) -> BTreeSet<&BStr> {
        self.with_strings.iter().map(|path| self.history.path(*path)).collect()
    }

    /// Has the strings of a data file read in all its versions, so that its citations are dated like any others.
    pub fn read_strings_of(&mut self, path: &[u8]) -> Result<()> {
        let mut pending = Vec::from_iter(self.history.path_id(path));
        while let Some(path) = pending.pop() {
            if self.with_strings.insert(path) {
                for change in self.history.changes_to(path).filter(|change| change.new.is_some()) {
                    let sources = unless_missing(self.sources(change))?.into_iter().flatten();
                    pending.extend(
                        sources.map(|source| source.path).filter(|old| self.history.blob_now(*old).is_none()),
                    );
                }
            }
        }
        Ok(())
    }

    /// How a file is read for the citations in it.
    pub fn citing_language(&self, path: PathId) -> Language {
        match self.language(path) {
            _ if self.with_strings.contains(&path) => Language::of_included_data(self.history.path(path)),
            Language::Data => Language::of_citing(self.history.path(path)),
            language => language,
        }
    }

    /// The single step from the commit `old` to the commit `new`, kept in `known` under `old`.
    pub fn of_step(
        known: &quick_cache::sync::Cache<Oid, Arc<Self>>,
        reader: &Arc<Reader>,
        mount: &[u8],
        old: Oid,
        new: Oid,
    ) -> Result<Arc<Self>> {
        if let Some(timeline) = known.get(&old) {
            return Ok(timeline);
        }
        // Built outside the cache's lock: the walk runs on the thread pool, whose threads come here too.
        let Reader { repo, cache, .. } = &**reader;
        let snapshot = Snapshot::of_commit(repo, new)?.with_parent(old);
        let commits = Commits::without_past(repo, cache, &[old])?;
        let history = History::new(repo.clone(), cache.clone(), commits.into(), snapshot.into())?;
        let timeline = Arc::new(Self::new(history, reader.clone(), mount.into()));
        known.insert(old, timeline.clone());
        Ok(timeline)
    }

    pub fn blob(&self, path: PathId, id: Oid) -> Blob {
        Blob { id, language: self.language(path) }
    }

    pub fn blob_now(&self, path: PathId) -> Option<Blob> {
        self.history.blob_now(path).map(|id| self.blob(path, id))
    }

    pub fn name(&self, commit: Node) -> Commit {
        let commit = self.history.commit(commit);
        Commit { id: commit.id, time: commit.time }
    }

    /// The path from the superproject's root.
    pub fn full_path(&self, path: PathId) -> BString {
        let path = self.history.path(path);
        if self.mount.is_empty() { path.to_owned() } else { [&self.mount, &b"/"[..], path].concat().into() }
    }

    /// Follows the file that was at `path` in `commit` to the snapshot.
    pub fn follow(&self, path: PathId, commit: Node) -> Result<Route> {
        let history = &self.history;
        let mut legs = vec![(path, commit)];
        'legs: while let Some(&(path, since)) = legs.last() {
            // What the merge's other parents have too was not imported by it.
            let is_imported = |import: &&Import| {
                let mut parents = history.parents(import.merge).iter().enumerate();
                parents.all(|(at, parent)| history.reaches(*parent, since) == (at == import.parent))
            };
            if let Some(import) = self.imports_out_of(path)?.iter().find(is_imported) {
                legs.push((import.to, import.merge));
                continue;
            }
            let deletions =
                history.changes_to(path).filter(|it| it.new.is_none() && !history.reaches(since, it.commit));
            for change in deletions.filter(|it| history.reaches(history.top(), it.commit)) {
                let is_new = legs.iter().all(|(_, seen)| !history.reaches(*seen, change.commit));
                if is_new && let Some(successor) = self.renames(change.commit)?.successor.get(&path) {
                    legs.push((*successor, change.commit));
                    continue 'legs;
                }
            }
            break;
        }
        // A merge may have dropped the rename. A new file at an old path is weeded out by its text.
        if let Some(alive) = legs.iter().rposition(|(path, _)| history.blob_now(*path).is_some()) {
            legs.truncate(alive + 1);
        } else {
            history.require_complete_since(commit)?;
        }
        Ok(Route(legs))
    }

    /// The file in each parent that has it, under its old path if the commit renamed or imported it.
    pub fn sources(&self, change: &Change) -> Result<Vec<Earlier>> {
        let history = &self.history;
        let renames = change.old.contains(&None).then(|| self.renames(change.commit)).transpose()?;
        let before_rename = renames
            .and_then(|renames| history.change_in(change.commit, *renames.predecessor.get(&change.path)?));
        let import = imports::in_change(history, change)?;
        let imported = |parent: usize| Some((import.filter(|it| it.parent == parent)?.from, change.new?));
        let held = history.parents(change.commit).iter().enumerate().filter_map(|(at, commit)| {
            let held = |change: &Change| Some((change.path, change.old[at]?));
            let (path, blob) = held(change).or_else(|| imported(at)).or_else(|| held(before_rename?))?;
            Some(Earlier { commit: *commit, path, blob })
        });
        Ok(held.collect())
    }

    /// The page that `change` may be restoring: the last that was deleted at its path, or with its name and content.
    pub fn before_deletion(&self, change: &Change) -> Option<Earlier> {
        let history = &self.history;
        let last_version = |path: PathId| {
            let mut earlier = history.changes_to(path).rev();
            let last = earlier.find(|other| {
                other.commit != change.commit && history.reaches(change.commit, other.commit)
            })?;
            let (parent, blob) = last.first_old().filter(|_| last.new.is_none())?;
            Some(Earlier { commit: history.parents(last.commit)[parent], path, blob })
        };
        last_version(change.path).or_else(|| {
            let namesakes = history.paths_named(path::file_name(history.path(change.path))).into_iter();
            let gone = namesakes
                .filter(|path| history.changes_to(*path).any(|other| other.old.contains(&change.new)));
            gone.filter_map(last_version)
                .filter(|file| Some(file.blob) == change.new)
                .min_by_key(|file| history.path(file.path))
        })
    }

    pub fn renames(&self, commit: Node) -> Result<Arc<Renames>> {
        self.renames.get_or_compute(&self.history, commit, || {
            let changes = self.history.changes_in(commit);
            let deleted: Vec<_> = changes.clone().filter(|it| it.new.is_none()).collect();
            let added: Vec<_> = changes.filter(|it| it.new.is_some() && it.old.contains(&None)).collect();
            let describe = |changes: &[&Change]| -> Vec<_> {
                let id =
                    |change: &Change| change.new.or(change.first_old().map(|(_, id)| id)).expect("a side");
                changes
                    .iter()
                    .map(|it| (self.history.path(it.path).as_bytes(), self.blob(it.path, id(it))))
                    .collect()
            };
            let mut renames = Renames::default();
            if !deleted.is_empty() && !added.is_empty() {
                let (from, to) = (describe(&deleted), describe(&added));
                for (from, to) in self
                    .reader
                    .cache
                    .memo(&("renames", &from, &to), || pair_files(&self.reader, &from, &to))?
                {
                    renames.successor.insert(deleted[from].path, added[to].path);
                    renames.predecessor.insert(added[to].path, deleted[from].path);
                }
            }
            Ok(renames)
        })
    }
}
