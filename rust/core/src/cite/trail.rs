//! Follows an anchor from its birth to today: through renames, and into other files.

use std::sync::Arc;

use bstr::BString;
use rustc_hash::FxHashMap;

use super::anchor::{Placement, Search};
use super::reader::Blob;
use super::scan::{Language, Lines};
use super::timeline::{Route, Timeline};
use crate::error::Result;
use crate::git::{Change, Node, Oid, PathId};

const MAX_HOPS: usize = 32;
/// The versions tried one by one when bisection is misled by a side branch.
const MAX_LINEAR: usize = 64;
/// A line that one commit adds to more files than this is boilerplate.
const MAX_HOLDERS: usize = 16;

/// For one commit, the files to which it added each distinctive line.
pub type Additions = FxHashMap<u64, Vec<PathId>>;

/// A file as it was in one commit.
#[derive(Clone)]
pub struct Site {
    pub timeline: Arc<Timeline>,
    pub commit: Node,
    pub path: PathId,
    pub blob: Blob,
}

/// Where the trail ends.
pub struct End {
    /// The last path of the file that held the anchor.
    pub path: PathId,
    pub placement: Placement,
    /// The anchor left its file, as opposed to moving with it.
    pub left_its_file: bool,
    /// The files that received copies, if several did.
    pub copies: Vec<(BString, Lines)>,
}

/// The change after which an anchor could no longer be placed, and where it stood before.
struct Loss<'a> {
    change: &'a Change,
    before: Blob,
    lines: Lines,
}

impl Site {
    pub fn route(&self) -> Result<Route> {
        self.timeline.follow(self.path, self.commit)
    }

    pub fn locate(&self, lines: Lines) -> Result<End> {
        let timeline = &self.timeline;
        let (mut site, mut lines) = (self.clone(), lines);
        let mut at_home = None;
        let (mut left_its_file, mut edited) = (false, false);
        for _ in 0..MAX_HOPS {
            let route = site.route()?;
            let path = route.last();
            let now = timeline.blob_now(path);
            let mut placement =
                now.map_or(Ok(Placement::Gone), |now| timeline.reader.place(site.blob, lines, now))?;
            let loss = match &mut placement {
                Placement::Found { edited: inside, alone, lines: found } => {
                    // A line with nothing else to speak for it must have been there all along.
                    let is_doubtful = *alone && *found != lines;
                    *inside |= edited;
                    match is_doubtful.then(|| site.first_loss(&route, lines)).transpose()?.flatten() {
                        None => return Ok(End { path, placement, left_its_file, copies: Vec::new() }),
                        loss => {
                            placement = Placement::Gone;
                            loss
                        }
                    }
                }
                Placement::Rewritten | Placement::Wordless => None,
                Placement::Gone | Placement::Ambiguous(_) | Placement::Indistinct => {
                    site.loss(&route, lines)?
                }
            };
            let end = at_home.get_or_insert(End { path, placement, left_its_file, copies: Vec::new() });
            let Some(loss) = loss else { break };
            let next = timeline.step_over(&loss)?;
            let [(path, there, inside)] = next[..] else {
                end.copies =
                    next.iter().map(|(path, lines, _)| (timeline.full_path(*path), *lines)).collect();
                break;
            };
            let commit = loss.change.commit;
            let arrival = timeline.history.blob_at(path, commit)?.expect("the file that received it");
            left_its_file |= path != loss.change.path;
            edited |= inside;
            (site, lines) = (Site { commit, path, blob: timeline.blob(path, arrival), ..site }, there);
        }
        Ok(at_home.expect("set by the first round"))
    }

    /// The changes along `route`, oldest first, each with the path that the file had before it.
    pub fn changes(&self, route: &Route) -> Vec<(&Change, PathId)> {
        let history = &self.timeline.history;
        let mut changes = Vec::new();
        for (leg, (path, since)) in route.0.iter().enumerate() {
            let rename = history.change_in(*since, *path).filter(|_| leg > 0);
            changes.extend(rename.map(|change| (change, route.0[leg - 1].0)));
            let until = route.0.get(leg + 1).map(|(_, until)| *until);
            let later = history.changes_since(*path, *since).take_while(|it| Some(it.commit) != until);
            changes.extend(later.map(|change| (change, *path)));
        }
        changes
    }

    /// Where the anchor stands in one version of its file.
    fn find(&self, lines: Lines, path: PathId, id: Option<Oid>) -> Result<Option<(Blob, Lines)>> {
        let Some(blob) = id.map(|id| self.timeline.blob(path, id)) else { return Ok(None) };
        Ok(self.timeline.reader.place(self.blob, lines, blob)?.lines().map(|lines| (blob, lines)))
    }

    /// The first of `changes` that had the anchor before it, and not after.
    fn loss_among<'a>(
        &self,
        lines: Lines,
        changes: impl Iterator<Item = (&'a Change, PathId)>,
    ) -> Result<Option<Loss<'a>>> {
        self.timeline.history.require_complete_since(self.commit)?;
        for (change, source) in changes {
            if self.find(lines, change.path, change.new)?.is_none() {
                for old in
                    self.timeline.history.change_in(change.commit, source).iter().flat_map(|it| &it.old)
                {
                    if let Some((before, lines)) = self.find(lines, source, *old)? {
                        return Ok(Some(Loss { change, before, lines }));
                    }
                }
            }
        }
        Ok(None)
    }

    fn first_loss(&self, route: &Route, lines: Lines) -> Result<Option<Loss<'_>>> {
        self.loss_among(lines, self.changes(route).into_iter())
    }

    /// For an anchor that is lost today, the change that lost it.
    fn loss(&self, route: &Route, lines: Lines) -> Result<Option<Loss<'_>>> {
        let changes = self.changes(route);
        let (mut low, mut high) = (0, changes.len());
        while low < high {
            let middle = usize::midpoint(low, high);
            let (change, _) = changes[middle];
            if self.find(lines, change.path, change.new)?.is_some() {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let suspects = changes.get(low).into_iter().chain(changes.iter().rev().take(MAX_LINEAR));
        let Some(loss) = self.loss_among(lines, suspects.copied())? else { return Ok(None) };
        // What was lost there may have been a later twin, unique by chance.
        match self.timeline.reader.place(self.blob, lines, loss.before)? {
            Placement::Found { alone: true, .. } => self.first_loss(route, lines),
            _ => Ok(Some(loss)),
        }
    }
}

impl Timeline {
    /// Where the anchor stood just after the losing change: each path, its lines, and whether they were edited.
    fn step_over(&self, loss: &Loss) -> Result<Vec<(PathId, Lines, bool)>> {
        // One small step can be provable where the sum of many is not.
        let after = loss.change.new.map(|id| self.blob(loss.change.path, id));
        match after.map_or(Ok(Placement::Gone), |after| self.reader.place(loss.before, loss.lines, after))? {
            Placement::Found { lines, edited, .. } => Ok(vec![(loss.change.path, lines, edited)]),
            Placement::Rewritten => Ok(Vec::new()),
            _ => self.destinations(loss),
        }
    }

    /// The other files to which the losing commit added the anchor.
    fn destinations(&self, loss: &Loss) -> Result<Vec<(PathId, Lines, bool)>> {
        let (history, commit) = (&self.history, loss.change.commit);
        let search = || -> Result<Vec<(BString, Lines, bool)>> {
            let Some(old) = self.reader.version(loss.before)? else { return Ok(Vec::new()) };
            let additions = self.additions(commit)?;
            let holders = old.distinctive_around(loss.lines).filter_map(|hash| additions.get(&hash));
            let mut paths: Vec<_> = holders.filter(|it| it.len() <= MAX_HOLDERS).flatten().copied().collect();
            paths.sort_by_key(|path| history.path(*path));
            paths.dedup();
            let find = |path: PathId, id| -> Result<_> {
                let version = self.reader.version(self.blob(path, id))?;
                Ok(version.map_or(Placement::Gone, |new| Search::by_text(&old, &new).place(loss.lines)))
            };
            let after = loss
                .change
                .new
                .map(|id| self.reader.version(self.blob(loss.change.path, id)))
                .transpose()?
                .flatten();
            let left_by_itself =
                after.is_some_and(|after| Search::by_text(&old, &after).left_by_itself(loss.lines));
            let mut found = Vec::new();
            for path in paths.into_iter().filter(|path| *path != loss.change.path) {
                let Some(change) = history.change_in(commit, path) else { continue };
                let source = self
                    .renames(commit)?
                    .predecessor
                    .get(&path)
                    .filter(|it| **it != loss.change.path)
                    .and_then(|it| history.change_in(commit, *it));
                let earlier = source.unwrap_or(change).first_old();
                // Code that is quoted in a document has not moved there.
                let is_alike = (Language::of(history.path(path)) == Language::Prose)
                    == (loss.before.language == Language::Prose);
                if let Some(new) = change.new.filter(|_| is_alike)
                    && let Placement::Found { lines, edited, alone } = find(path, new)?
                    && (!alone || left_by_itself)
                    && earlier
                        .map(|(_, old)| find(path, old))
                        .transpose()?
                        .and_then(|it| it.lines())
                        .is_none()
                {
                    found.push((history.path(path).to_owned(), lines, edited));
                }
            }
            Ok(found)
        };
        let found = match history.commit(commit).id {
            Some(id) => {
                let key = (
                    "destinations",
                    history.shape,
                    id,
                    history.path(loss.change.path),
                    loss.before,
                    loss.lines,
                );
                self.reader.cache.memo(&key, search)?
            }
            None => search()?,
        };
        Ok(found
            .into_iter()
            .filter_map(|(path, lines, edited)| Some((history.path_id(&path)?, lines, edited)))
            .collect())
    }

    fn additions(&self, commit: Node) -> Result<Arc<Additions>> {
        self.additions.get_or_insert_with(&commit, || {
            let mut additions = Additions::default();
            for change in self.history.changes_in(commit) {
                let read = |id| self.reader.version(self.blob(change.path, id));
                let is_data = Language::of(self.history.path(change.path)) == Language::Data;
                let Some(new) = change.new.filter(|_| !is_data).map(read).transpose()?.flatten() else {
                    continue;
                };
                let old = change.first_old().map(|(_, id)| read(id)).transpose()?.flatten();
                let is_added = |hash: &u64| {
                    old.as_ref().is_none_or(|old| old.count_of(*hash, 8) < new.count_of(*hash, 8))
                };
                new.distinctive()
                    .filter(is_added)
                    .for_each(|hash| additions.entry(hash).or_default().push(change.path));
            }
            Ok(Arc::new(additions))
        })
    }
}
