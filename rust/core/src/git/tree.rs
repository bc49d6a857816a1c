//! Lists, searches and compares trees. Only regular files count: a symlink has no lines.

use std::cmp::Ordering;

use bstr::{BString, ByteSlice};
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryRef;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Oid, Repo, path};
use crate::error::{Error, Result};

/// A file that differs between a commit and each of its parents.
#[derive(Serialize, Deserialize)]
pub(super) struct Difference {
    pub path: BString,
    /// The blob in each parent.
    pub old: Vec<Option<Oid>>,
    pub new: Option<Oid>,
}

#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<(BString, Oid)>,
    pub gitlinks: Vec<(BString, Oid)>,
    pub symlinks: Vec<BString>,
}

/// The trees that were read as the older side of a comparison. On the way back through history, each is soon needed
/// once more, as the newer side.
#[derive(Default)]
pub(super) struct OlderTrees {
    trees: FxHashMap<Oid, Vec<u8>>,
    bytes: usize,
}

impl OlderTrees {
    const MAX_BYTES: usize = 8 << 20;

    fn keep(&mut self, tree: Option<Oid>, bytes: Vec<u8>) {
        if self.bytes > Self::MAX_BYTES {
            *self = Self::default();
        }
        self.bytes += bytes.capacity();
        self.trees.extend(tree.map(|tree| (tree, bytes)));
    }

    fn take(&mut self, tree: Oid) -> Option<Vec<u8>> {
        self.trees.remove(&tree).inspect(|bytes| self.bytes -= bytes.capacity())
    }
}

pub(super) fn id_of(entry: &EntryRef) -> Oid {
    Oid(entry.oid.to_owned())
}

/// Git sorts a folder as if its name ended in a slash.
fn git_order(a: &EntryRef, b: &EntryRef) -> Ordering {
    let shared = a.filename.len().min(b.filename.len());
    let next =
        |entry: &EntryRef| entry.filename.get(shared).copied().or(entry.mode.is_tree().then_some(b'/'));
    a.filename[..shared].cmp(&b.filename[..shared]).then_with(|| next(a).cmp(&next(b)))
}

pub(super) fn child(folder: &[u8], name: &[u8]) -> BString {
    if folder.is_empty() { name.into() } else { [folder, b"/", name].concat().into() }
}

impl Repo {
    pub(super) fn tree_bytes(&self, tree: Option<Oid>) -> Result<Vec<u8>> {
        tree.map_or(Ok(Vec::new()), |id| self.read(id, gix::objs::Kind::Tree))
    }

    pub(super) fn entries<'a>(&self, bytes: &'a [u8]) -> Result<Vec<EntryRef<'a>>> {
        TreeRefIter::from_bytes(bytes, self.hash).entries().map_err(Error::git("a tree"))
    }

    pub(super) fn list(&self, tree: Oid, folder: &[u8], into: &mut Listing) -> Result<()> {
        for entry in self.entries(&self.tree_bytes(Some(tree))?)? {
            let path = child(folder, entry.filename);
            if entry.mode.is_tree() {
                self.list(id_of(&entry), &path, into)?;
            } else if entry.mode.is_commit() {
                into.gitlinks.push((path, id_of(&entry)));
            } else if entry.mode.is_blob() {
                into.files.push((path, id_of(&entry)));
            } else {
                into.symlinks.push(path);
            }
        }
        Ok(())
    }

    pub fn file_in(&self, tree: Oid, path: &[u8]) -> Result<Option<Oid>> {
        self.entry_in(tree, path, |entry| entry.mode.is_blob())
    }

    pub fn has_folder(&self, tree: Oid, path: &[u8]) -> Result<bool> {
        Ok(self.entry_in(tree, path, |entry| entry.mode.is_tree())?.is_some())
    }

    pub fn gitlink_in(&self, tree: Oid, path: &[u8]) -> Result<Option<Oid>> {
        self.entry_in(tree, path, |entry| entry.mode.is_commit())
    }

    fn entry_in(&self, tree: Oid, path: &[u8], wanted: fn(&EntryRef) -> bool) -> Result<Option<Oid>> {
        let find = |tree: Option<Oid>, name: &[u8], wanted: fn(&EntryRef) -> bool| -> Result<_> {
            let bytes = self.tree_bytes(tree)?;
            let mut entries = TreeRefIter::from_bytes(&bytes, self.hash).map_while(std::result::Result::ok);
            Ok(entries.find(|entry| entry.filename == name.as_bstr()).filter(wanted).as_ref().map(id_of))
        };
        let folder = path::segments(path::folder(path))
            .try_fold(Some(tree), |tree, name| find(tree, name, |entry| entry.mode.is_tree()))?;
        find(folder, path::file_name(path), wanted)
    }

    /// What a commit itself changed: for a merge, the files that match none of its parents.
    pub(super) fn differences(
        &self,
        parents: &[Oid],
        tree: Oid,
        older: &mut OlderTrees,
    ) -> Result<Vec<Difference>> {
        let mut old: Vec<_> = parents.iter().copied().map(Some).collect();
        old.resize(old.len().max(1), None);
        let mut found = Vec::new();
        self.compare(&old, Some(tree), b"", older, &mut found)?;
        if parents.len() > 1 && found.iter().any(|it| it.old.contains(&None)) {
            self.add_departures(parents, tree, &mut found)?;
        }
        Ok(found)
    }

    /// The old path of a file that one side or the merge itself renamed matches a parent, so `compare` passes over it.
    fn add_departures(&self, parents: &[Oid], tree: Oid, found: &mut Vec<Difference>) -> Result<()> {
        for parent in parents {
            let mut against_one = Vec::new();
            self.compare(&[Some(*parent)], Some(tree), b"", &mut OlderTrees::default(), &mut against_one)?;
            for Difference { path, .. } in against_one.into_iter().filter(|gone| gone.new.is_none()) {
                let old = parents.iter().map(|tree| self.file_in(*tree, &path)).collect::<Result<_>>()?;
                found.push(Difference { path, old, new: None });
            }
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.dedup_by(|a, b| a.path == b.path);
        Ok(())
    }

    fn compare(
        &self,
        old: &[Option<Oid>],
        new: Option<Oid>,
        folder: &[u8],
        older: &mut OlderTrees,
        found: &mut Vec<Difference>,
    ) -> Result<()> {
        if old.contains(&new) {
            return Ok(());
        }
        let new_bytes = new.and_then(|tree| older.take(tree)).map_or_else(|| self.tree_bytes(new), Ok)?;
        let old_bytes = old.iter().map(|tree| self.tree_bytes(*tree)).collect::<Result<Vec<_>>>()?;
        let others = old_bytes[1..].iter().map(|bytes| self.entries(bytes)).collect::<Result<Vec<_>>>()?;
        let mut visit = |before: Option<&EntryRef>, after: Option<&EntryRef>| {
            let entry = before.or(after).expect("an entry on one side");
            let id =
                |side: Option<&EntryRef>| side.filter(|it| it.mode.is_tree() || it.mode.is_blob()).map(id_of);
            let in_others = others.iter().map(|entries| {
                id(entries.binary_search_by(|other| git_order(other, entry)).ok().map(|at| &entries[at]))
            });
            let old: Vec<_> = std::iter::once(id(before)).chain(in_others).collect();
            let path = child(folder, entry.filename);
            if entry.mode.is_tree() {
                return self.compare(&old, id(after), &path, older, found);
            }
            if !old.contains(&id(after)) {
                found.push(Difference { path, old, new: id(after) });
            }
            Ok(())
        };
        let (mut before, mut after) = (&old_bytes[0][..], &new_bytes[..]);
        loop {
            (before, after) = self.skip_equal_entries(before, after);
            let (old_entry, new_entry) = (self.first_entry(before)?, self.first_entry(after)?);
            let sorting = match (&old_entry, &new_entry) {
                (Some((a, _)), Some((b, _))) => git_order(a, b),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => break,
            };
            let (old_entry, new_entry) =
                (old_entry.filter(|_| sorting.is_le()), new_entry.filter(|_| sorting.is_ge()));
            visit(old_entry.as_ref().map(|it| &it.0), new_entry.as_ref().map(|it| &it.0))?;
            before = old_entry.map_or(before, |(_, rest)| rest);
            after = new_entry.map_or(after, |(_, rest)| rest);
        }
        old.iter().zip(old_bytes).for_each(|(tree, bytes)| older.keep(*tree, bytes));
        Ok(())
    }

    fn first_entry<'a>(&self, bytes: &'a [u8]) -> Result<Option<(EntryRef<'a>, &'a [u8])>> {
        let mut entries = TreeRefIter::from_bytes(bytes, self.hash);
        let entry = entries.next().transpose().map_err(Error::git("a tree"))?;
        Ok(entry.map(|entry| (entry, entries.remaining_bytes())))
    }

    /// Most entries are equal, and their bytes say so without being parsed.
    fn skip_equal_entries<'a>(&self, mut a: &'a [u8], mut b: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        while let Some(length) = a.find_byte(0).map(|name_end| name_end + 1 + self.hash.len_in_bytes())
            && a.get(..length).is_some_and(|entry| b.starts_with(entry))
        {
            (a, b) = (&a[length..], &b[length..]);
        }
        (a, b)
    }
}
