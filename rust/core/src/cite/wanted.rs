//! Which objects to fetch into a partial clone.
//!
//! A run stops following a citation at the first object that it lacks. To fetch only those would take a
//! round trip for each version of each file, so the objects that it is likely to need next are added.

use rustc_hash::FxHashSet;

use super::scan::Language;
use super::survey::Survey;
use crate::git::{Change, Oid};

fn blobs(change: &Change) -> impl Iterator<Item = Oid> {
    change.old.iter().chain([&change.new]).flatten().copied()
}

impl Survey {
    /// Empty if this survey lacked nothing.
    pub fn wanted_objects(&self) -> Vec<Oid> {
        let repo = &self.reader.repo;
        let missing = repo.take_missing();
        let mut wanted = missing.clone();
        if let Some(resolver) = self.resolver.as_ref().filter(|_| !missing.is_empty()) {
            let history = &resolver.main.history;
            let changes = history.changes_below(b"");
            let current = || changes.iter().copied().filter(|change| history.is_current(change.commit));
            // Every version of the files that cite or are cited, and of any other that was needed.
            let mut paths = FxHashSet::default();
            for file in &self.files {
                paths.extend(history.path_id(&file.path));
                for mention in &file.scan.mentions {
                    let patterns = resolver.patterns(&mention.spelling, &file.path);
                    let named = history.paths_named(mention.spelling.file_name()).into_iter();
                    paths.extend(
                        named.filter(|id| patterns.iter().any(|pattern| pattern.matches(history.path(*id)))),
                    );
                }
            }
            // A commit is read whole to see whether text moved between its files.
            let mut commits = FxHashSet::default();
            for change in current().filter(|change| blobs(change).any(|blob| missing.contains(&blob))) {
                paths.insert(change.path);
                commits.insert(change.commit);
            }
            let is_wanted = |change: &&Change| {
                paths.contains(&change.path)
                    || commits.contains(&change.commit)
                        && Language::of(history.path(change.path)) != Language::Data
            };
            wanted.extend(current().filter(is_wanted).flat_map(blobs));
        }
        let stored = repo.stored(wanted.iter().copied());
        let mut wanted: Vec<_> =
            wanted.into_iter().filter(|id| !stored.contains(id) && !repo.is_lent(*id)).collect();
        wanted.sort_unstable();
        wanted
    }
}
