//! A history whose files can be read, and followed through renames.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use super::reader::{Blob, Reader};
use crate::error::Result;
use crate::git::{Change, History, Node, Oid, PathId, path};

/// Commits whose derived tables are kept in memory.
pub const COMMITS_KEPT: usize = 2048;
/// A line that more added files than this share says nothing about any of them.
const COMMON: usize = 16;
/// The share of its distinctive lines that a renamed file keeps, in percent: with a new file name, and with its own.
const SIMILAR: usize = 50;
const SIMILAR_WITH_NAME: usize = 20;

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

pub struct Timeline {
    pub history: History,
    pub reader: Arc<Reader>,
    /// Where this repository sits in the superproject; empty for the superproject itself.
    pub mount: BString,
    renames: quick_cache::sync::Cache<Node, Arc<Renames>>,
    pub(super) additions: quick_cache::sync::Cache<Node, Arc<super::trail::Additions>>,
}

impl Timeline {
    pub fn new(history: History, reader: Arc<Reader>, mount: BString) -> Self {
        let (renames, additions) =
            (quick_cache::sync::Cache::new(COMMITS_KEPT), quick_cache::sync::Cache::new(64));
        Self { history, reader, mount, renames, additions }
    }

    pub fn blob(&self, path: PathId, id: Oid) -> Blob {
        Blob::new(id, self.history.path(path))
    }

    pub fn blob_now(&self, path: PathId) -> Option<Blob> {
        self.history.blob_now(path).map(|id| self.blob(path, id))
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

    pub fn renames(&self, commit: Node) -> Result<Arc<Renames>> {
        self.renames.get_or_insert_with(&commit, || {
            let changes = self.history.changes_in(commit);
            let deleted: Vec<_> = changes.clone().filter(|it| it.new.is_none()).collect();
            let added: Vec<_> = changes.filter(|it| it.first_old().is_none()).collect();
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
            Ok(Arc::new(renames))
        })
    }
}

/// How many trailing and leading segments two paths share.
fn likeness(a: &[u8], b: &[u8]) -> (usize, usize) {
    let (a, b) = (|| path::segments(a), || path::segments(b));
    (
        a().rev().zip(b().rev()).take_while(|(a, b)| a == b).count(),
        a().zip(b()).take_while(|(a, b)| a == b).count(),
    )
}

/// Pairs deleted files with added ones, by position: identical ones first, then the most similar.
fn pair_files(
    reader: &Reader,
    deleted: &[(&[u8], Blob)],
    added: &[(&[u8], Blob)],
) -> Result<Vec<(usize, usize)>> {
    let mut pairs = Vec::new();
    let (mut gone, mut taken) = (vec![false; deleted.len()], vec![false; added.len()]);
    let mut settle = |mut scored: Vec<(usize, usize, usize)>, gone: &mut [bool], taken: &mut [bool]| {
        scored.sort_by_cached_key(|(score, from, to)| {
            std::cmp::Reverse((*score, likeness(deleted[*from].0, added[*to].0)))
        });
        for (_, from, to) in scored {
            if !gone[from] && !taken[to] {
                (gone[from], taken[to]) = (true, true);
                pairs.push((from, to));
            }
        }
    };

    // Thousands of files can be identical, so the longest shared tail of the path goes first.
    for segments in [4, 3, 2, 1, 0] {
        let key = |(path, blob): &(&[u8], Blob)| {
            (blob.id, (segments > 0).then(|| path::tail(path, segments).to_vec()))
        };
        let mut by_blob = FxHashMap::<_, Vec<_>>::default();
        added
            .iter()
            .enumerate()
            .filter(|(to, _)| !taken[*to])
            .for_each(|(to, file)| by_blob.entry(key(file)).or_default().push(to));
        let identical =
            deleted.iter().enumerate().filter(|(from, _)| !gone[*from]).flat_map(|(from, file)| {
                by_blob.get(&key(file)).into_iter().flatten().take(COMMON).map(move |to| (100, from, *to))
            });
        let identical = identical.collect();
        settle(identical, &mut gone, &mut taken);
    }
    if !gone.contains(&false) || !taken.contains(&false) {
        return Ok(pairs);
    }

    let distinctive =
        |blob: Blob| Ok(reader.version(blob)?.map_or(Vec::new(), |it| it.distinctive().collect()));
    let mut lines = Vec::new();
    let mut sizes = vec![0; added.len()];
    for (to, (_, blob)) in added.iter().enumerate().filter(|(to, _)| !taken[*to]) {
        let hashes: Result<Vec<u64>> = distinctive(*blob);
        let hashes = hashes?;
        sizes[to] = hashes.len();
        lines.extend(hashes.into_iter().map(|hash| (hash, to as u32)));
    }
    lines.sort_unstable();
    let mut similar = Vec::new();
    for (from, (path, blob)) in deleted.iter().enumerate().filter(|(from, _)| !gone[*from]) {
        let hashes: Vec<u64> = distinctive(*blob)?;
        let (mut shared, mut common) = (FxHashMap::<usize, usize>::default(), 0);
        for hash in &hashes {
            let holders =
                lines[lines.partition_point(|it| it.0 < *hash)..].iter().take_while(|it| it.0 == *hash);
            if holders.clone().nth(COMMON).is_some() {
                common += 1;
            } else {
                holders.for_each(|(_, to)| *shared.entry(*to as usize).or_default() += 1);
            }
        }
        let mut scored: Vec<_> = (shared.into_iter())
            .map(|(to, count)| {
                (200 * count / (hashes.len() + sizes[to]).saturating_sub(2 * common).max(1), from, to)
            })
            .filter(|(score, _, to)| {
                *score >= if likeness(path, added[*to].0).0 > 0 { SIMILAR_WITH_NAME } else { SIMILAR }
            })
            .collect();
        scored.sort_unstable();
        similar.extend(scored);
    }
    settle(similar, &mut gone, &mut taken);
    Ok(pairs)
}
