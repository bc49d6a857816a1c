//! Finds the merges that put another history's files into a folder, as `git subtree` does.
//!
//! Such a file is not always seen as renamed: its old path may go on as a different file.

use rustc_hash::FxHashMap;

use crate::error::{Result, unless_missing};
use crate::git::{Change, History, Node, PathId};

/// A file that a merge took from one parent, and put under a longer path.
#[derive(Clone, Copy)]
pub struct Import {
    pub merge: Node,
    /// The position of that parent.
    pub parent: usize,
    pub from: PathId,
    pub to: PathId,
}

/// Each import, under both of its paths.
pub type Imports = FxHashMap<PathId, Vec<Import>>;

pub fn find(history: &History) -> Result<Imports> {
    let mut imports = Imports::default();
    let added_in_a_merge =
        history.changes().filter(|change| change.old.len() > 1 && change.old.contains(&None));
    for change in added_in_a_merge.filter(|change| history.is_current(change.commit)) {
        if let Some(import) = unless_missing(of_change(history, change))?.flatten() {
            imports.entry(import.from).or_default().push(import);
            imports.entry(import.to).or_default().push(import);
        }
    }
    Ok(imports)
}

fn of_change(history: &History, change: &Change) -> Result<Option<Import>> {
    let (path, merge) = (history.path(change.path), change.commit);
    let shorter_paths =
        memchr::memchr_iter(b'/', path).filter_map(|slash| history.path_id(&path[slash + 1..]));
    for from in shorter_paths.filter(|_| change.new.is_some()) {
        for (parent, commit) in history.commit(merge).parents.iter().enumerate() {
            if change.old[parent].is_none()
                && history.changes_to(from).any(|earlier| earlier.new == change.new)
                && history.blob_at(from, *commit)? == change.new
                && history.blob_at(from, merge)? != change.new
            {
                return Ok(Some(Import { merge, parent, from, to: change.path }));
            }
        }
    }
    Ok(None)
}
