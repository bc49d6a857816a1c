//! Commits and what each of them changed, indexed by path. None of that ever changes, so it is kept in the cache, in
//! tables from which a run reads only the rows that it needs.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use bstr::{BStr, BString};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::ancestry::Ancestry;
use super::tree::Difference;
use super::{Oid, path};
use crate::cache::{self, Cache, CacheFile, Layout, Table, Writer, write_table};

const FILE_KIND: &str = "history";

/// A commit. Like the other numbers here, it means nothing to another run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PathId(pub(super) u32);

impl PathId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Ordered so that a change follows every change that it descends from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChangeId(pub(super) u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Commit {
    /// `None` for the snapshot.
    pub id: Option<Oid>,
    pub tree: Option<Oid>,
    pub(super) parents: Vec<Node>,
    pub time: i64,
    pub(super) author: u64,
    pub(super) committed: i64,
    pub(super) reverts: Option<Oid>,
    pub says_revert: bool,
    /// The commits that its message says it was made from.
    pub originals: Vec<Oid>,
    /// It has parents that this clone lacks, so it seems to add every file.
    pub is_boundary: bool,
    pub(super) generation: u32,
    pub(super) changes: Range<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    pub commit: Node,
    pub path: PathId,
    /// The blob in each parent.
    pub old: Vec<Option<Oid>>,
    pub new: Option<Oid>,
}

impl Change {
    /// The first parent that holds the file, by position, and its blob.
    pub fn first_old(&self) -> Option<(usize, Oid)> {
        self.old.iter().enumerate().find_map(|(parent, blob)| Some((parent, (*blob)?)))
    }

    pub fn is_added_by_a_merge(&self) -> bool {
        self.old.len() > 1 && self.old.contains(&None) && self.new.is_some()
    }
}

/// A change in the list of its file, with all that a search of that list needs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Listed {
    pub change: ChangeId,
    pub commit: Node,
    pub generation: u32,
    pub is_added_by_a_merge: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct File {
    path: BString,
    /// By generation and then by the id of the commit. That order depends on the commits alone.
    changes: Vec<Listed>,
}

/// Finds rows by the hash of something that they have. The caller weeds out those that only share the hash.
#[derive(Clone, Default)]
struct Index {
    /// Sorted.
    stored: Table<(u32, u32)>,
    added: FxHashMap<u32, Vec<u32>>,
}

fn hash(key: &[u8]) -> u32 {
    xxh3_64(key) as u32
}

impl Index {
    fn find(&self, hash: u32) -> impl Iterator<Item = u32> {
        let (mut low, mut high) = (0, self.stored.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.stored.get(middle).0 < hash { (middle + 1, high) } else { (low, middle) };
        }
        let stored =
            (low..self.stored.len()).map(|at| self.stored.get(at)).take_while(move |it| it.0 == hash);
        stored.map(|it| it.1).chain(self.added.get(&hash).into_iter().flatten().copied())
    }

    fn insert(&mut self, hash: u32, row: u32) {
        self.added.entry(hash).or_default().push(row);
    }

    fn write(&self, file: &mut Writer) -> io::Result<Layout> {
        let pairs = self.added.iter().flat_map(|(hash, rows)| rows.iter().map(|row| (*hash, *row)));
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_unstable();
        write_table(file, &pairs)
    }
}

/// The few commits that a run must know of without reading all.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Special {
    pub boundaries: Vec<Node>,
    /// Those that were read as stashes, and so with their first parent only.
    pub stashes: Vec<Node>,
    /// Each commit with one that its message says it was made from.
    pub copies: Vec<(Node, Oid)>,
}

#[derive(Clone, Default)]
pub struct Graph {
    commits: Table<Commit>,
    pub(super) ancestry: Ancestry,
    changes: Table<Change>,
    files: Table<File>,
    /// The whole list of each stored file that has gained changes.
    grown: FxHashMap<PathId, Vec<Listed>>,
    by_id: Index,
    by_path: Index,
    by_name: Index,
    by_folder: Index,
    pub(super) special: Special,
    /// The commits with a missing parent, and those whose changes are unknown because a tree is missing. A fetch may
    /// mend them, so they are never stored.
    pub(super) cut: Vec<Node>,
    pub(super) opaque: Vec<Node>,
}

impl Graph {
    pub(super) fn commit_count(&self) -> u32 {
        self.commits.len()
    }

    pub(super) fn change_count(&self) -> u32 {
        self.changes.len()
    }

    pub(super) fn path_count(&self) -> u32 {
        self.files.len()
    }

    /// How many commits and how many changes are not from the cache.
    pub(super) fn unstored(&self) -> (usize, usize) {
        (self.commits.added().len(), self.changes.added().len())
    }

    pub fn has_stored(&self) -> bool {
        self.unstored().0 < self.commit_count() as usize
    }

    pub(super) fn is_damaged(&self) -> bool {
        !(self.cut.is_empty() && self.opaque.is_empty())
    }

    pub(super) fn commit(&self, node: Node) -> &Commit {
        self.commits.get(node.0)
    }

    pub(super) fn change(&self, id: ChangeId) -> &Change {
        self.changes.get(id.0)
    }

    pub(super) fn path(&self, id: PathId) -> &BStr {
        self.files.get(id.0).path.as_ref()
    }

    pub(super) fn changes_to(&self, path: PathId) -> &[Listed] {
        self.grown.get(&path).unwrap_or(&self.files.get(path.0).changes)
    }

    pub(super) fn node(&self, id: Oid) -> Option<Node> {
        self.by_id.find(hash(id.as_bytes())).map(Node).find(|node| self.commit(*node).id == Some(id))
    }

    pub(super) fn path_id(&self, path: &[u8]) -> Option<PathId> {
        self.by_path.find(hash(path)).map(PathId).find(|id| self.path(*id) == path)
    }

    /// `name` has its accents composed.
    pub(super) fn paths_named(&self, name: &[u8]) -> impl Iterator<Item = PathId> {
        let has_it = move |id: &PathId| *path::composed(path::file_name(self.path(*id))) == name;
        self.by_name.find(hash(name)).map(PathId).filter(has_it)
    }

    pub(super) fn paths_in(&self, folder: &[u8]) -> impl Iterator<Item = PathId> {
        self.by_folder.find(hash(folder)).map(PathId).filter(move |id| path::folder(self.path(*id)) == folder)
    }

    /// Its parents must be here already. Its changes follow in `add_changes`.
    pub(super) fn add_commit(&mut self, mut commit: Commit, is_stash: bool) -> Node {
        let node = Node(self.commits.len());
        commit.generation =
            commit.parents.iter().map(|it| self.commit(*it).generation + 1).max().unwrap_or(0);
        self.by_id.insert(hash(commit.id.expect("a real commit").as_bytes()), node.0);
        self.ancestry.push(commit.parents.iter().map(|parent| parent.0));
        self.special.boundaries.extend(commit.is_boundary.then_some(node));
        self.special.stashes.extend(is_stash.then_some(node));
        self.special.copies.extend(commit.originals.iter().map(|original| (node, *original)));
        self.commits.push(commit);
        node
    }

    /// `found` has each commit that was added since the last call.
    pub(super) fn add_changes(&mut self, mut found: Vec<(Node, Vec<Difference>)>) {
        found.sort_by_key(|(node, _)| (self.commit(*node).generation, self.commit(*node).id));
        for (commit, differences) in found {
            let (first, &Commit { generation, id, .. }) = (self.changes.len(), self.commit(commit));
            for Difference { path, old, new } in differences {
                let path = self.path_id(&path).unwrap_or_else(|| self.add_path(path));
                let change = Change { commit, path, old, new };
                let is_added_by_a_merge = change.is_added_by_a_merge();
                let change = ChangeId(self.changes.push(change));
                let is_later = |other: &&Listed| {
                    other
                        .generation
                        .cmp(&generation)
                        .then_with(|| self.commit(other.commit).id.cmp(&id))
                        .is_gt()
                };
                let later = self.changes_to(path).iter().rev().take_while(is_later).count();
                let list = match self.files.get_mut(path.0) {
                    Some(file) => &mut file.changes,
                    None => self.grown.entry(path).or_insert_with(|| self.files.get(path.0).changes.clone()),
                };
                list.insert(list.len() - later, Listed { change, commit, generation, is_added_by_a_merge });
            }
            self.commits.get_mut(commit.0).expect("a new commit").changes = first..self.changes.len();
        }
    }

    fn add_path(&mut self, path: BString) -> PathId {
        let row = self.files.len();
        self.by_path.insert(hash(&path), row);
        self.by_name.insert(hash(&path::composed(path::file_name(&path))), row);
        self.by_folder.insert(hash(path::folder(&path)), row);
        PathId(self.files.push(File { path, changes: Vec::new() }))
    }

    /// Only what leads to `tips`, numbered anew so that the ancestors of each commit form few runs again.
    pub(super) fn renumbered(&self, tips: &[Node]) -> Self {
        let (mut new, mut found) = (Self::default(), Vec::new());
        let mut numbers = vec![None; self.commits.len() as usize];
        let mut pending: Vec<_> = tips.iter().rev().copied().collect();
        while let Some(&node) = pending.last() {
            let commit = self.commit(node);
            if let Some(parent) = commit.parents.iter().find(|it| numbers[it.0 as usize].is_none()) {
                pending.push(*parent);
                continue;
            }
            pending.pop();
            if numbers[node.0 as usize].is_none() {
                let parents = commit.parents.iter().filter_map(|it| numbers[it.0 as usize]).collect();
                let is_stash = self.special.stashes.contains(&node);
                let number = new.add_commit(Commit { parents, ..commit.clone() }, is_stash);
                numbers[node.0 as usize] = Some(number);
                let changes = commit.changes.clone().map(|id| self.changes.get(id).clone());
                let difference =
                    |Change { path, old, new, .. }| Difference { path: self.path(path).to_owned(), old, new };
                found.push((number, changes.map(difference).collect()));
            }
        }
        new.add_changes(found);
        new
    }

    /// `shape` is that of the repository.
    pub(super) fn load(cache: &Cache, shape: u128) -> Option<Self> {
        let file: Arc<CacheFile> = cache.open_file(FILE_KIND, shape)?.into();
        let ([commits, reach, earlier, changes, files], indexes, special): ([Layout; 5], [Layout; 4], _) =
            postcard::from_bytes(&file.read_last()?).ok()?;
        let [by_id, by_path, by_name, by_folder] =
            indexes.map(|layout| Index { stored: Table::open(&file, layout), ..Index::default() });
        Some(Self {
            commits: Table::open(&file, commits),
            ancestry: Ancestry { reach: Table::open(&file, reach), earlier: Table::open(&file, earlier) },
            changes: Table::open(&file, changes),
            files: Table::open(&file, files),
            by_id,
            by_path,
            by_name,
            by_folder,
            special,
            ..Self::default()
        })
    }

    /// No part of it may be from the cache, or damaged.
    pub(super) fn save(&self, cache: &Cache, shape: u128) {
        assert!(!self.has_stored() && !self.is_damaged());
        cache.save_file(FILE_KIND, shape, |file| {
            let tables = [
                write_table(file, self.commits.added())?,
                write_table(file, self.ancestry.reach.added())?,
                write_table(file, self.ancestry.earlier.added())?,
                write_table(file, self.changes.added())?,
                write_table(file, self.files.added())?,
            ];
            let indexes = [
                self.by_id.write(file)?,
                self.by_path.write(file)?,
                self.by_name.write(file)?,
                self.by_folder.write(file)?,
            ];
            file.write_last(&cache::encode(&(tables, indexes, &self.special)))
        });
    }
}
