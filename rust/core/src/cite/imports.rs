//! Finds the merges that put another history's files into a folder, as `git subtree` does.
//!
//! Such a file is not always seen as renamed: its old path may go on as a different file.

use crate::error::{Result, unless_missing};
use crate::git::{Change, History, Node, PathId, path};

/// A file that a merge took from one parent, and put under a longer path.
#[derive(Clone, Copy)]
pub struct Import {
    pub merge: Node,
    /// The position of that parent.
    pub parent: usize,
    pub from: PathId,
    pub to: PathId,
}

/// Those that took the file at `from` and lead to the snapshot, oldest first.
pub fn out_of(history: &History, from: PathId) -> Result<Vec<Import>> {
    let short = history.path(from);
    let mut longer = history.paths_named(path::file_name(short));
    longer.retain(|other| *other != from && path::ends_with(history.path(*other), short));
    let mut imports = Vec::new();
    for change in longer.into_iter().flat_map(|path| history.merges_that_added(path)) {
        imports
            .extend(in_change(history, change)?.filter(|it| it.from == from && history.is_current(it.merge)));
    }
    imports.sort_by_key(|import| (history.age(import.merge), history.path(import.to)));
    Ok(imports)
}

/// The import that a change is, if it is one.
pub fn in_change(history: &History, change: &Change) -> Result<Option<Import>> {
    if change.is_added_by_a_merge() { Ok(unless_missing(find(history, change))?.flatten()) } else { Ok(None) }
}

fn find(history: &History, change: &Change) -> Result<Option<Import>> {
    let (path, merge) = (history.path(change.path), change.commit);
    for from in memchr::memchr_iter(b'/', path).filter_map(|slash| history.path_id(&path[slash + 1..])) {
        for (parent, commit) in history.parents(merge).iter().enumerate() {
            if change.old[parent].is_none()
                && history.existed_by(from, *commit)
                && history.blob_at(from, *commit)? == change.new
                && history.blob_at(from, merge)? != change.new
            {
                return Ok(Some(Import { merge, parent, from, to: change.path }));
            }
        }
    }
    Ok(None)
}
