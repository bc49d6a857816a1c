//! Every question about the past is asked here.
//!
//! The snapshot under test is the newest commit of this history, one without an id. So an uncommitted edit, rename or
//! merge needs no rules of its own. An answer that may differ in the next run is noted as an input.

use std::sync::{Arc, OnceLock};

use bstr::{BStr, BString};
use rustc_hash::FxHashMap;

use super::ancestry::Runs;
use super::graph::{Change, ChangeId, Commit, Graph, Listed, Node, PathId};
use super::tree::Difference;
use super::{Commits, Oid, Repo, Snapshot, Traces, path};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::inputs::{Input, note};

pub struct History {
    pub repo: Arc<Repo>,
    pub cache: Arc<Cache>,
    /// Differs when the same commit has another past. A cached answer about the past is keyed by it.
    pub shape: u128,
    pub(super) commits: Arc<Commits>,
    graph: Arc<Graph>,
    pub(super) snapshot: Arc<Snapshot>,
    top: Commit,
    /// The commits that lead to the snapshot.
    pub(super) current: Runs,
    /// Sorted by path. Like the paths below, they are numbered after those of the graph.
    pub(super) uncommitted: Vec<Change>,
    uncommitted_by_path: FxHashMap<PathId, ChangeId>,
    /// The paths of the snapshot that the graph lacks, sorted.
    new_paths: Vec<BString>,
    new_by_name: FxHashMap<BString, Vec<PathId>>,
    /// By path: its position among the files of the snapshot.
    positions: Vec<OnceLock<Option<u32>>>,
    /// The commits that do not lead to the snapshot, by their author date.
    left_behind: OnceLock<FxHashMap<i64, Vec<Node>>>,
}

impl History {
    /// `commits` must have the parents of the snapshot.
    pub fn new(
        repo: Arc<Repo>,
        cache: Arc<Cache>,
        commits: Arc<Commits>,
        snapshot: Arc<Snapshot>,
    ) -> Result<Self> {
        let (graph, differences) = (commits.graph.clone(), snapshot.uncommitted(&repo)?);
        // A missing tree may hide the commit that added a file.
        let unexplained =
            snapshot.files.iter().map(|(path, _)| path).take_while(|_| !graph.opaque.is_empty());
        let paths = differences.iter().map(|it| &it.path).chain(unexplained);
        let mut new_paths: Vec<_> = paths.filter(|path| graph.path_id(path).is_none()).cloned().collect();
        new_paths.sort();
        new_paths.dedup();
        let mut new_by_name = FxHashMap::<_, Vec<_>>::default();
        for (path, id) in new_paths.iter().zip(graph.path_count()..) {
            new_by_name
                .entry(path::composed(path::file_name(path)).into_owned())
                .or_default()
                .push(PathId(id));
        }
        let top = Commit {
            parents: snapshot.parents.iter().filter_map(|parent| graph.node(*parent)).collect(),
            committed: i64::MAX,
            reverts: snapshot.reverts,
            generation: u32::MAX,
            changes: graph.change_count()..graph.change_count() + differences.len() as u32,
            ..Commit::default()
        };
        let mut history = Self {
            repo,
            cache,
            shape: commits.shape,
            current: commits.reached_from(&snapshot.parents).expect("the parents were walked"),
            positions: (0..graph.path_count() as usize + new_paths.len()).map(|_| OnceLock::new()).collect(),
            commits,
            graph,
            snapshot,
            top,
            uncommitted: Vec::new(),
            uncommitted_by_path: FxHashMap::default(),
            new_paths,
            new_by_name,
            left_behind: OnceLock::new(),
        };
        for (Difference { path, old, new }, id) in differences.into_iter().zip(history.top.changes.clone()) {
            let path = history.any_path_id(&path).expect("a path of the graph, or a new one");
            history.uncommitted_by_path.insert(path, ChangeId(id));
            history.uncommitted.push(Change { commit: history.top(), path, old, new });
        }
        Ok(history)
    }

    // Commits.

    /// The snapshot.
    pub fn top(&self) -> Node {
        Node(self.graph.commit_count())
    }

    pub fn node(&self, id: Option<Oid>) -> Option<Node> {
        let Some(id) = id else { return Some(self.top()) };
        note(Input::Commit(id));
        self.commits.node(id)
    }

    pub fn commit(&self, node: Node) -> &Commit {
        if node == self.top() { &self.top } else { self.graph.commit(node) }
    }

    /// For what differs from one run to the next if `node` is the snapshot.
    fn commit_or_head(&self, node: Node) -> &Commit {
        if node == self.top() {
            note(Input::Head);
        }
        self.commit(node)
    }

    /// Sorts each commit after its ancestors, and in the same way in every run.
    pub fn age(&self, commit: Node) -> (u32, Option<Oid>) {
        (self.commit(commit).generation, self.commit(commit).id)
    }

    pub fn parents(&self, commit: Node) -> &[Node] {
        &self.commit_or_head(commit).parents
    }

    /// The commit that `commit` is said to revert.
    pub fn reverts(&self, commit: Node) -> Option<Oid> {
        self.commit_or_head(commit).reverts
    }

    /// For what this clone knows about a commit, as opposed to what the commit itself says. `None` for the snapshot.
    fn noted_id(&self, commit: Node) -> Option<Oid> {
        self.commit(commit).id.inspect(|id| note(Input::Commit(*id)))
    }

    /// Whether `ancestor` is `commit` or leads to it.
    pub fn reaches(&self, commit: Node, ancestor: Node) -> bool {
        if commit == self.top() {
            self.noted_id(ancestor);
        }
        self.reaches_unnoted(commit, ancestor)
    }

    fn reaches_unnoted(&self, commit: Node, ancestor: Node) -> bool {
        if commit == self.top() {
            ancestor == commit || self.current.contains(ancestor.0)
        } else {
            self.graph.ancestry.reaches(commit.0, ancestor.0)
        }
    }

    /// Whether `commit` leads to the snapshot. The others were rewritten, or are on other branches.
    pub fn is_current(&self, commit: Node) -> bool {
        self.reaches(self.top(), commit)
    }

    /// Whether any commit here does not lead to the snapshot.
    pub fn has_other_lines(&self) -> bool {
        note(Input::OtherLines);
        self.current != self.commits.included
    }

    /// The commits with this author date that do not lead to the snapshot, oldest first.
    pub fn left_behind_at(&self, time: i64) -> &[Node] {
        note(Input::Date(time));
        let by_date = self.left_behind.get_or_init(|| {
            let mut all: Vec<_> =
                self.commits.included.differing(&self.current).into_iter().map(Node).collect();
            all.sort_by_key(|node| (self.commit(*node).committed, self.commit(*node).id));
            let mut by_date = FxHashMap::<_, Vec<_>>::default();
            for node in all {
                by_date.entry(self.commit(node).time).or_default().push(node);
            }
            by_date
        });
        by_date.get(&time).map_or(&[], Vec::as_slice)
    }

    /// Orders commits by when they were made. Within one second the reflog decides, and
    /// failing that, a commit that was left behind is the earlier.
    pub fn was_made_before(&self, first: Node, second: Node) -> bool {
        let first_visit = |commit| {
            note(Input::Reflog);
            let mut visited = self.commits.traces.visited.iter().filter_map(|id| self.commits.node(*id));
            visited.position(|tip| self.reaches(tip, commit))
        };
        let by_time = self.commit(first).committed.cmp(&self.commit(second).committed);
        let order = |commit| (first_visit(commit), self.is_current(commit));
        first != second && by_time.then_with(|| order(first).cmp(&order(second))).is_lt()
    }

    /// Whether a plain `git commit` made `commit` here, so that it is no copy of another.
    pub fn is_new_work(&self, commit: Node) -> bool {
        self.noted_id(commit).is_none_or(|id| self.commits.traces.new_work.contains(&id))
    }

    pub fn have_same_parents(&self, one: Node, other: Node) -> bool {
        let (one, other) = (self.commit_or_head(one), self.commit_or_head(other));
        one.parents == other.parents && !one.is_boundary && !other.is_boundary
    }

    pub fn is_stash(&self, commit: Node) -> bool {
        self.noted_id(commit).is_some_and(|id| self.commits.traces.stashes.contains(&id))
    }

    pub fn have_one_author(&self, earlier: Node, later: Node) -> bool {
        if later == self.top() {
            self.was_made_here(earlier)
        } else {
            self.commit(earlier).author == self.commit(later).author
        }
    }

    /// Whether `commit` holds what somebody had in this working tree. Without a reflog, any commit may.
    pub fn was_made_here(&self, commit: Node) -> bool {
        let Traces { visited, made_here, stashes, .. } = &self.commits.traces;
        self.noted_id(commit)
            .is_none_or(|id| visited.is_empty() || made_here.contains(&id) || stashes.contains(&id))
    }

    /// Whether every commit that leads to the snapshot is here, with its trees.
    pub fn is_complete(&self) -> bool {
        self.graph.opaque.is_empty()
            && !self.graph.special.boundaries.iter().any(|it| self.current.contains(it.0))
    }

    /// Fails if a missing tree may hide a change made since `commit`.
    pub fn require_complete_since(&self, commit: Node) -> Result<()> {
        let hidden = self.graph.opaque.iter().find(|it| !self.reaches(commit, **it) && self.is_current(**it));
        hidden
            .and_then(|opaque| self.commit(*opaque).tree)
            .map_or(Ok(()), |tree| Err(Error::MissingObject(tree)))
    }

    // Paths.

    /// More than the index of any path.
    pub fn path_count(&self) -> usize {
        self.positions.len()
    }

    pub fn path(&self, id: PathId) -> &BStr {
        match id.0.checked_sub(self.graph.path_count()) {
            Some(new) => self.new_paths[new as usize].as_ref(),
            None => self.graph.path(id),
        }
    }

    /// The graph also has the paths of commits that are not in this history.
    fn has_path(&self, id: PathId) -> bool {
        self.listed(id).next().is_some() || self.position(id).is_some()
    }

    fn any_path_id(&self, path: &[u8]) -> Option<PathId> {
        let new = || self.new_paths.binary_search_by(|new| new[..].cmp(path)).ok();
        self.graph.path_id(path).or_else(|| Some(PathId(self.graph.path_count() + new()? as u32)))
    }

    pub fn path_id(&self, path: &[u8]) -> Option<PathId> {
        note(Input::Entry(path));
        self.any_path_id(path).filter(|id| self.has_path(*id))
    }

    /// Every path that ever held a file, in no fixed order. The caller notes what it makes of them.
    pub fn all_paths(&self) -> impl Iterator<Item = PathId> {
        (0..self.path_count() as u32).map(PathId).filter(|id| self.has_path(*id))
    }

    /// Every path directly in this folder that ever held a file, sorted.
    pub fn paths_in(&self, folder: &[u8]) -> Vec<PathId> {
        note(Input::Folder(folder));
        let new = (self.graph.path_count()..self.path_count() as u32).map(PathId);
        let new = new.filter(|id| path::folder(self.path(*id)) == folder);
        self.sorted(self.graph.paths_in(folder).filter(|id| self.has_path(*id)).chain(new))
    }

    /// Every path that ever held a file of this name, however its accents are encoded, sorted.
    pub fn paths_named(&self, name: &[u8]) -> Vec<PathId> {
        note(Input::Name(name));
        let name = path::composed(name);
        let new = self.new_by_name.get(&*name).into_iter().flatten().copied();
        self.sorted(self.graph.paths_named(&name).filter(|id| self.has_path(*id)).chain(new))
    }

    /// The order of their ids depends on when the stored graph met them, and no result may.
    fn sorted(&self, paths: impl Iterator<Item = PathId>) -> Vec<PathId> {
        let mut paths: Vec<_> = paths.collect();
        paths.sort_by_cached_key(|id| self.path(*id));
        paths
    }

    fn paths_below(&self, folder: &[u8]) -> impl Iterator<Item = PathId> {
        note(Input::Below(folder));
        self.all_paths().filter(move |id| path::below(folder, self.path(*id)).is_some())
    }

    /// About how many files a folder had in `commit`.
    pub fn count_files_in(&self, folder: &[u8], commit: Node) -> usize {
        self.paths_below(folder).filter_map(|id| self.change(self.last_change_by(id, commit)?).new).count()
    }

    fn position(&self, path: PathId) -> Option<u32> {
        *self.positions[path.index()]
            .get_or_init(|| self.snapshot.position_of(self.path(path)).map(|it| it as u32))
    }

    fn blob_now_unnoted(&self, path: PathId) -> Option<Oid> {
        self.position(path).map(|at| self.snapshot.files[at as usize].1)
    }

    pub fn blob_now(&self, path: PathId) -> Option<Oid> {
        note(Input::File(self.path(path)));
        self.blob_now_unnoted(path)
    }

    /// Unlike `blob_now`, this stays true while the file is edited.
    pub fn has_file_now(&self, path: PathId) -> bool {
        note(Input::Entry(self.path(path)));
        self.position(path).is_some()
    }

    // Changes.

    pub fn change(&self, id: ChangeId) -> &Change {
        match id.0.checked_sub(self.graph.change_count()) {
            Some(uncommitted) => &self.uncommitted[uncommitted as usize],
            None => self.graph.change(id),
        }
    }

    pub fn changes_in(&self, commit: Node) -> impl Iterator<Item = &Change> + Clone {
        if commit == self.top() {
            note(Input::Uncommitted);
        }
        self.commit(commit).changes.clone().map(|id| self.change(ChangeId(id)))
    }

    /// The changes to the files below a folder, oldest first. The root's path is empty.
    pub fn changes_below(&self, folder: &[u8]) -> Vec<&Change> {
        let mut all: Vec<_> = self.paths_below(folder).flat_map(|path| self.listed(path)).collect();
        all.sort_by_key(|it| (self.age(it.commit), it.change));
        all.into_iter().map(|it| self.change(it.change)).collect()
    }

    /// The paths at which some change has put `blob`.
    pub fn paths_that_had(&self, blob: Oid) -> impl Iterator<Item = PathId> {
        let had_it =
            move |path: &PathId| self.listed(*path).any(|it| self.change(it.change).new == Some(blob));
        self.paths_below(b"").filter(had_it)
    }

    fn committed(&self, path: PathId) -> &[Listed] {
        if path.0 < self.graph.path_count() { self.graph.changes_to(path) } else { &[] }
    }

    fn uncommitted_at(&self, path: PathId) -> Option<Listed> {
        let change = *self.uncommitted_by_path.get(&path)?;
        let is_added_by_a_merge = self.change(change).is_added_by_a_merge();
        Some(Listed { change, commit: self.top(), generation: self.top.generation, is_added_by_a_merge })
    }

    fn listed(&self, path: PathId) -> impl DoubleEndedIterator<Item = Listed> {
        let committed = self.committed(path).iter().filter(|it| self.commits.included.contains(it.commit.0));
        committed.copied().chain(self.uncommitted_at(path))
    }

    /// The changes to a path, oldest first.
    pub fn changes_to(&self, path: PathId) -> impl DoubleEndedIterator<Item = &Change> {
        note(Input::File(self.path(path)));
        self.listed(path).map(|it| self.change(it.change))
    }

    /// The changes in which a merge put a file at `path` that one of its parents lacks.
    pub fn merges_that_added(&self, path: PathId) -> impl Iterator<Item = &Change> {
        note(Input::Entry(self.path(path)));
        self.listed(path).filter(|it| it.is_added_by_a_merge).map(|it| self.change(it.change))
    }

    /// The changes to a path that `commit` does not hold and the snapshot does, oldest first.
    pub fn changes_since(&self, path: PathId, commit: Node) -> impl DoubleEndedIterator<Item = &Change> {
        note(Input::File(self.path(path)));
        let is_since = move |it: &Listed| {
            !self.reaches_unnoted(commit, it.commit) && self.reaches_unnoted(self.top(), it.commit)
        };
        self.listed(path).filter(is_since).map(|it| self.change(it.change))
    }

    /// The changes to a path that lead to `commit`, newest first, each with its position.
    fn changes_before(&self, path: PathId, commit: Node) -> impl Iterator<Item = (usize, Listed)> {
        let (all, generation) = (self.committed(path), self.commit(commit).generation);
        let uncommitted = if commit == self.top() {
            note(Input::File(self.path(path)));
            self.uncommitted_at(path).map(|it| (all.len(), it))
        } else {
            None
        };
        let older =
            all[..all.partition_point(|it| it.generation <= generation)].iter().copied().enumerate().rev();
        uncommitted.into_iter().chain(older.filter(move |(_, it)| self.reaches_unnoted(commit, it.commit)))
    }

    pub fn change_in(&self, commit: Node, path: PathId) -> Option<&Change> {
        let (_, last) = self.changes_before(path, commit).next()?;
        (last.commit == commit).then(|| self.change(last.change))
    }

    /// The change that put `blob` at `path`, as seen from `commit`.
    pub fn origin_of(&self, path: PathId, blob: Oid, commit: Node) -> Result<ChangeId> {
        let mut earlier = self.changes_before(path, commit).map(|(_, it)| it.change);
        earlier.find(|id| self.change(*id).new == Some(blob)).ok_or(Error::MissingObject(blob))
    }

    pub fn existed_by(&self, path: PathId, commit: Node) -> bool {
        self.changes_before(path, commit).next().is_some()
    }

    /// The newest change to a path that leads to `commit`. A merge may have dropped it, which `blob_at` would see.
    pub fn last_change_by(&self, path: PathId, commit: Node) -> Option<ChangeId> {
        self.changes_before(path, commit).next().map(|(_, it)| it.change)
    }

    pub fn blob_at(&self, path: PathId, commit: Node) -> Result<Option<Oid>> {
        let Some(tree) = self.commit(commit).tree else { return Ok(self.blob_now(path)) };
        if self.graph.opaque.is_empty() {
            let Some((position, last)) = self.changes_before(path, commit).next() else { return Ok(None) };
            // A merge can drop a change without a trace, so the next change must confirm this one.
            let blob = self.change(last.change).new;
            let confirmed =
                match self.committed(path).get(position + 1).copied().or(self.uncommitted_at(path)) {
                    Some(next) => {
                        self.change(next.change).old == [blob] && self.reaches_unnoted(next.commit, commit)
                    }
                    None => self.blob_now_unnoted(path) == blob && self.reaches_unnoted(self.top(), commit),
                };
            if confirmed {
                return Ok(blob);
            }
        }
        self.cache.memo(&("file", self.repo.shape, tree, self.path(path)), || {
            self.repo.file_in(tree, self.path(path))
        })
    }
}
