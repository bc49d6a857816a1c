//! Finds the file that an anchor went to when it left its own.

use std::sync::Arc;

use bstr::{BString, Finder};
use rustc_hash::FxHashMap;

use super::Site;
use super::walk::{Gap, State};
use crate::cite::anchor::{Bond, Match, Matches, Transfer, Version};
use crate::cite::citation::Place;
use crate::cite::scan::Language;
use crate::cite::timeline::Timeline;
use crate::error::Result;
use crate::git::{Change, Node, Oid, PathId, path};

/// A line that one commit adds to more files than this is boilerplate.
const MAX_HOLDERS: usize = 16;
/// How far back from a deletion a copy is looked for: in commits, and in the files that are read.
const MAX_EARLIER_COMMITS: usize = 50;
const MAX_EARLIER_CHANGES: usize = 16;
const MAX_CHANGES_OF_A_COMMIT: usize = 1000;
/// With fewer lines in common, a new file of another name is not taken for a deleted one.
const MIN_SHARED_LINES: usize = 3;
const SAMPLE_FOLDERS: [&str; 9] =
    ["test", "tests", "testdata", "fixtures", "examples", "samples", "docs", "vendor", "third_party"];

/// For one commit, the files to which it added each distinctive line.
pub type Additions = FxHashMap<u64, Vec<PathId>>;

/// The anchor in another file.
pub(super) struct Arrival {
    pub site: Site,
    pub found: Match,
}

/// An arrival as it is cached: the commit, unless that is the snapshot, the path, and the place.
type Cached = (Option<Oid>, BString, Match);

impl Site {
    /// Where the anchor that was born here went, if `state` has lost it, or has only a guess at it.
    pub(super) fn departure<'a>(&self, state: &State<'a>) -> Result<Option<(Gap<'a>, Vec<Arrival>)>> {
        for (gap, is_deletion) in [(state.doubt, false), (state.deletion, true)] {
            let Some(gap) = gap else { continue };
            let mut arrivals = self.arrivals(&gap, Transfer::BetweenFiles)?;
            if is_deletion && !arrivals.iter().any(Arrival::is_sure) {
                arrivals.extend(self.arrivals(&gap, Transfer::EarlierCopy)?);
            }
            if arrivals.iter().any(Arrival::is_sure) {
                arrivals.retain(Arrival::is_sure);
                return Ok(Some((gap, arrivals)));
            }
            if is_deletion && arrivals.len() == 1 {
                return Ok(Some((gap, arrivals)));
            }
        }
        Ok(None)
    }

    fn arrivals(&self, gap: &Gap, how: Transfer) -> Result<Vec<Arrival>> {
        let (timeline, history) = (&self.timeline, &self.timeline.history);
        let cached = match history.commit(gap.change.commit).id {
            Some(id) => {
                let key = (
                    "arrivals",
                    history.shape,
                    id,
                    history.path(gap.change.path),
                    gap.before,
                    gap.found.lines,
                    how,
                );
                timeline.reader.cache.memo(&key, || timeline.search(gap, how))?
            }
            None => timeline.search(gap, how)?,
        };
        let mut arrivals = Vec::new();
        for (commit, path, found) in cached {
            // A copy that is older than the citation is not what its author chose to cite.
            if let Some((commit, path)) = history.node(commit).zip(history.path_id(&path))
                && (how != Transfer::EarlierCopy || !history.reaches(self.commit, commit))
                && let Some(id) = history.change_in(commit, path).and_then(|change| change.new)
            {
                let site = Self { timeline: timeline.clone(), commit, path, blob: timeline.blob(path, id) };
                arrivals.push(Arrival { site, found });
            }
        }
        Ok(arrivals)
    }
}

impl Arrival {
    fn is_sure(&self) -> bool {
        self.found.is_sure()
    }

    pub fn place(&self) -> Place {
        Place { path: self.site.timeline.full_path(self.site.path), lines: self.found.lines }
    }
}

fn is_sample(file: &[u8]) -> bool {
    path::segments(path::folder(file))
        .any(|folder| SAMPLE_FOLDERS.iter().any(|name| name.as_bytes() == folder))
}

impl Timeline {
    fn search(&self, gap: &Gap, how: Transfer) -> Result<Vec<Cached>> {
        let (history, reader) = (&self.history, &self.reader);
        let Some(old) = reader.version(gap.before)? else { return Ok(Vec::new()) };
        let after = gap.change.new.map(|id| self.blob(gap.change.path, id));
        let stayed = after.map(|after| reader.matches(gap.before, after)).transpose()?.unwrap_or_default();
        let mut gone: Vec<_> =
            old.distinctive_around(gap.found.lines).filter(|(line, _)| !stayed.has_sure(*line)).collect();
        gone.sort_unstable();
        gone.dedup();
        let is_home_gone = || old.home(gap.found.lines.start).is_none_or(|header| !stayed.has_sure(header));
        let changes = match how {
            Transfer::EarlierCopy if gone.len() >= 2 && is_home_gone() => {
                let texts: Vec<_> = gone.iter().map(|(line, _)| old.line(line - 1).trim_ascii()).collect();
                self.earlier_changes_with(&texts, gap.change)?
            }
            Transfer::BetweenFiles if !gone.is_empty() => {
                self.changes_that_added(gone.iter().map(|(_, hash)| *hash), gap.change.commit)?
            }
            _ => Vec::new(),
        };
        let mut found = Vec::new();
        for change in changes {
            let new = self.blob(change.path, change.new.expect("a file that holds the lines"));
            // Code that is quoted in a document has not moved there.
            let is_quotation = new.language.is_prose() != gap.before.language.is_prose();
            if change.path == gap.change.path || is_quotation {
                continue;
            }
            let earlier: Vec<_> =
                self.sources(change)?.iter().map(|source| self.blob(source.path, source.blob)).collect();
            let moved = reader.cache.memo(&("moved", gap.before, after, &earlier, new, how), || {
                let existed = earlier
                    .iter()
                    .map(|earlier| reader.matches(*earlier, new))
                    .collect::<Result<Vec<_>>>()?;
                let new = reader.version(new)?;
                Ok(new
                    .map(|new| Matches::across_files(&old, &stayed, &new, &existed, how))
                    .unwrap_or_default())
            })?;
            let place =
                |place| (history.commit(change.commit).id, history.path(change.path).to_owned(), place);
            // A copy that differs from the deleted code, or is kept as a sample, is not where it lives on.
            let is_aside = is_sample(history.path(change.path)) && !is_sample(history.path(gap.change.path));
            let weigh = |found: Match| {
                let is_doubtful = how == Transfer::EarlierCopy && (is_aside || found.bond != Bond::Proved);
                if is_doubtful { Match { bond: Bond::Possible, ..found } } else { found }
            };
            found.extend(moved.follow(gap.found.lines).map(weigh).map(place));
        }
        if found.is_empty() && after.is_none() && how == Transfer::BetweenFiles {
            found.extend(self.guess_in_rewritten_file(gap, &old)?);
        }
        Ok(found)
    }

    /// The file was deleted. The same commit may have added it under another path, too much
    /// changed to count as renamed: with the same name, or with more of its lines than any other.
    fn guess_in_rewritten_file(&self, gap: &Gap, old: &Version) -> Result<Option<Cached>> {
        let (history, commit) = (&self.history, gap.change.commit);
        let (additions, renames) = (self.additions(commit)?, self.renames(commit)?);
        let mut shared = FxHashMap::<PathId, usize>::default();
        for paths in old.distinctive().iter().filter_map(|hash| additions.get(hash)) {
            paths
                .iter()
                .take_while(|_| paths.len() <= MAX_HOLDERS)
                .for_each(|path| *shared.entry(*path).or_default() += 1);
        }
        let name = |change: &Change| path::file_name(history.path(change.path));
        let is_added = |change: &&Change| {
            change.first_old().is_none()
                && !renames.predecessor.contains_key(&change.path)
                && Language::of(name(change)) == gap.before.language
        };
        let rank = |change: &Change| (name(change) == name(gap.change), shared[&change.path]);
        let mut added: Vec<_> =
            shared.keys().filter_map(|path| history.change_in(commit, *path)).filter(is_added).collect();
        added.sort_by_key(|change| rank(change));
        let Some(heir) = added.pop().filter(|best| added.last().is_none_or(|next| rank(next) < rank(best)))
        else {
            return Ok(None);
        };
        let limit = match rank(heir) {
            (true, _) => Bond::Probable,
            (false, MIN_SHARED_LINES..) => Bond::Possible,
            _ => return Ok(None),
        };
        let new = self.blob(heir.path, heir.new.expect("a file that gained lines"));
        let found = self.reader.matches(gap.before, new)?.follow(gap.found.lines);
        Ok(found.map(|found| {
            let bond = if found.is_sure() { limit } else { Bond::Possible };
            (history.commit(commit).id, history.path(heir.path).to_owned(), Match { bond, ..found })
        }))
    }

    fn changes_that_added(&self, hashes: impl Iterator<Item = u64>, commit: Node) -> Result<Vec<&Change>> {
        let additions = self.additions(commit)?;
        let holders =
            hashes.filter_map(|hash| additions.get(&hash)).filter(|paths| paths.len() <= MAX_HOLDERS);
        let mut paths: Vec<_> = holders.flatten().copied().collect();
        paths.sort_by_key(|path| self.history.path(*path));
        paths.dedup();
        Ok(paths.into_iter().filter_map(|path| self.history.change_in(commit, path)).collect())
    }

    /// The changes shortly before `deletion` that left one of `texts` in a file of the same language.
    /// Only so many are read: first those that added a file, or touched one of the same folder or name.
    fn earlier_changes_with(&self, texts: &[&[u8]], deletion: &Change) -> Result<Vec<&Change>> {
        let history = &self.history;
        let own = history.path(deletion.path);
        let commits = self.commits_before(deletion.commit);
        let is_modest = |commit: &&Node| history.changes_in(**commit).nth(MAX_CHANGES_OF_A_COMMIT).is_none();
        let changes = commits.iter().filter(is_modest).flat_map(|commit| history.changes_in(*commit));
        let is_alike = |change: &&Change| path::extension(history.path(change.path)) == path::extension(own);
        let mut changes: Vec<_> = changes
            .filter(|change| change.new.is_some() && change.path != deletion.path)
            .filter(is_alike)
            .collect();
        changes.sort_by_cached_key(|change| {
            let other = history.path(change.path);
            let is_near =
                path::folder(other) == path::folder(own) || path::file_name(other) == path::file_name(own);
            (
                !is_near,
                change.first_old().is_some(),
                commits.iter().position(|commit| *commit == change.commit),
                other,
            )
        });
        let (mut found, finders): (_, Vec<_>) = (Vec::new(), texts.iter().map(Finder::new).collect());
        for change in changes.into_iter().take(MAX_EARLIER_CHANGES) {
            let has_text = |file: &[u8]| finders.iter().any(|finder| finder.find(file).is_some());
            if self.reader.with_text(change.new.expect("a file that is there"), has_text)? == Some(true) {
                found.push(change);
            }
        }
        Ok(found)
    }

    /// The nearest ancestors of a commit, nearest first.
    fn commits_before(&self, commit: Node) -> Vec<Node> {
        let (mut found, mut next) = (vec![commit], 0);
        while next < found.len() && found.len() <= MAX_EARLIER_COMMITS {
            let parents = self.history.parents(found[next]);
            found.extend(parents.iter().filter(|parent| !found.contains(parent)).collect::<Vec<_>>());
            next += 1;
        }
        found.split_off(1)
    }

    fn additions(&self, commit: Node) -> Result<Arc<Additions>> {
        self.additions.get_or_compute(&self.history, commit, || {
            let mut additions = Additions::default();
            for change in self.history.changes_in(commit) {
                let read = |id| self.reader.version(self.blob(change.path, id));
                let is_data = Language::of(self.history.path(change.path)) == Language::Data;
                let Some(new) = change.new.filter(|_| !is_data).map(read).transpose()?.flatten() else {
                    continue;
                };
                let old = change.first_old().map(|(_, id)| read(id)).transpose()?.flatten();
                for hash in new.gained_over(old.as_deref()) {
                    additions.entry(hash).or_default().push(change.path);
                }
            }
            Ok(additions)
        })
    }
}
