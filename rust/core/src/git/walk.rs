//! Finds the commits that belong to a history, and reads those of them that the graph lacks.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::ancestry::Runs;
use super::commit::CommitHeader;
use super::graph::{Commit, Graph, Node};
use super::tree::OlderTrees;
use super::{Oid, Repo, Traces};
use crate::cache::{self, Cache};
use crate::error::{Result, unless_missing};

/// Each run adds the commits that the stored graph lacks. With this many, or this many changes, it is stored anew.
const MAX_UNSTORED: (usize, usize) = (64, 2000);

/// The committed part of a history.
pub struct Commits {
    /// It may have other commits too.
    pub graph: Arc<Graph>,
    /// These lead to all of `included`.
    pub(super) tips: Vec<Oid>,
    pub(super) included: Runs,
    pub(super) traces: Traces,
    /// Differs when the same commit has another past.
    pub(super) shape: u128,
}

impl Commits {
    /// Everything that leads to `tips`, and what is left of the commits that were rewritten. `known` is the graph of an
    /// earlier walk.
    pub fn walk(repo: &Repo, cache: &Cache, tips: &[Oid], known: Option<Arc<Graph>>) -> Result<Self> {
        // The canary's commits exist in memory only, and have nothing to do with the reflog.
        let is_stored = !repo.stored(tips.first().copied()).is_empty();
        let (traces, known) = rayon::join(
            || if is_stored { Traces::find(repo, cache) } else { Ok(Traces::default()) },
            || known.filter(|it| !it.is_damaged()).or_else(|| Graph::load(cache, repo.shape).map(Arc::new)),
        );
        let traces = traces?;
        let mut walk = Walk::new(repo, cache, known.unwrap_or_default(), traces, &repo.shallow);
        walk.include_all(tips)?;
        if !walk.commits.agrees_on_stashes() {
            walk = Walk::new(repo, cache, Arc::default(), walk.commits.traces, &repo.shallow);
            walk.include_all(tips)?;
        }
        let has_grown = walk.first_new < walk.commits.graph.commit_count();
        let commits = walk.finish()?;
        if has_grown && is_stored && cache.is_on_disk() {
            commits.store(cache, repo.shape);
        }
        Ok(commits)
    }

    /// Only `tips`, with nothing before them.
    pub fn without_past(repo: &Repo, cache: &Cache, tips: &[Oid]) -> Result<Self> {
        let boundary = tips.iter().copied().collect();
        let mut walk = Walk::new(repo, cache, Arc::default(), Traces::default(), &boundary);
        tips.iter().try_for_each(|tip| walk.include(*tip))?;
        walk.finish()
    }

    pub(super) fn node(&self, id: Oid) -> Option<Node> {
        self.graph.node(id).filter(|node| self.included.contains(node.0))
    }

    /// `None` if the graph lacks one of `tips`.
    pub(super) fn reached_from(&self, tips: &[Oid]) -> Option<Runs> {
        let nodes = tips.iter().map(|tip| self.graph.node(*tip)).collect::<Option<Vec<_>>>()?;
        Some(nodes.iter().flat_map(|node| self.graph.ancestry.ranges_of(node.0)).collect())
    }

    /// A stash is read with fewer parents than it has. So a graph is of no use if it took one for an ordinary commit, or
    /// the other way round.
    fn agrees_on_stashes(&self) -> bool {
        let known = self.graph.special.stashes.iter().filter(|node| self.included.contains(node.0));
        let now = self.traces.stashes.iter().filter_map(|id| self.node(*id));
        known.copied().collect::<FxHashSet<_>>() == now.collect()
    }

    fn store(&self, cache: &Cache, shape: u128) {
        let (graph, (commits, changes)) = (&self.graph, self.graph.unstored());
        if graph.has_stored() && commits < MAX_UNSTORED.0 && changes < MAX_UNSTORED.1 {
            return;
        }
        if !graph.has_stored() && !graph.is_damaged() {
            return graph.save(cache, shape);
        }
        let is_sound = |tip: &Node| {
            !graph.cut.iter().chain(&graph.opaque).any(|damaged| graph.ancestry.reaches(tip.0, damaged.0))
        };
        let sound: Vec<_> = self.tips.iter().filter_map(|tip| graph.node(*tip)).filter(is_sound).collect();
        if !sound.is_empty() {
            graph.renumbered(&sound).save(cache, shape);
        }
    }
}

struct Walk<'a> {
    repo: &'a Repo,
    cache: &'a Cache,
    commits: Commits,
    /// The commits whose parents are not read.
    boundary: &'a FxHashSet<Oid>,
    /// The number of the first commit that this walk adds to the graph.
    first_new: u32,
}

impl<'a> Walk<'a> {
    fn new(
        repo: &'a Repo,
        cache: &'a Cache,
        graph: Arc<Graph>,
        traces: Traces,
        boundary: &'a FxHashSet<Oid>,
    ) -> Self {
        let first_new = graph.commit_count();
        let commits =
            Commits { graph, tips: Vec::new(), included: Runs::default(), traces, shape: repo.shape };
        Self { repo, cache, commits, boundary, first_new }
    }

    fn include_all(&mut self, tips: &[Oid]) -> Result<()> {
        tips.iter().try_for_each(|tip| self.include(*tip))?;
        // Only the commits that lead to `tips` count here, since no cached answer is about the others.
        let Commits { graph, included, shape, .. } = &mut self.commits;
        let stashes = graph.special.stashes.iter().filter(|node| included.contains(node.0));
        let short_of_parents: FxHashSet<_> = graph.cut.iter().chain(stashes).collect();
        for node in short_of_parents {
            *shape ^= cache::digest(&graph.commit(*node).id);
        }
        self.include_rewritten()
    }

    fn include_rewritten(&mut self) -> Result<()> {
        let (mut wanted, mut tried): (Vec<_>, _) =
            (self.commits.traces.tips().collect(), FxHashSet::default());
        loop {
            let Commits { graph, included, .. } = &self.commits;
            wanted.extend(
                graph.special.copies.iter().filter(|(copy, _)| included.contains(copy.0)).map(|it| it.1),
            );
            wanted.retain(|id| tried.insert(*id) && self.commits.node(*id).is_none());
            if wanted.is_empty() {
                return Ok(());
            }
            // A reflog can outlive its commits, and a message can name one that was never fetched.
            let mut tips = Vec::from_iter(self.repo.stored(wanted.drain(..)));
            tips.sort_unstable();
            for tip in tips {
                let added = self.include(tip);
                // A damaged commit that HEAD was at may be an original. Anything else need not be a commit at all.
                if added.is_err() && self.commits.traces.visited.contains(&tip) {
                    added?;
                } else {
                    unless_missing(added)?;
                }
            }
        }
    }

    fn include(&mut self, tip: Oid) -> Result<()> {
        let node = self.commits.graph.node(tip).map_or_else(|| self.add_commits(tip), Ok)?;
        let Commits { graph, included, tips, .. } = &mut self.commits;
        if !included.contains(node.0) {
            *included = included.ranges().chain(graph.ancestry.ranges_of(node.0)).collect();
            tips.push(tip);
        }
        Ok(())
    }

    /// A first walk goes into the stored graph. Only what is added to that is worth an entry of its own in the cache.
    fn is_an_addition(&self) -> bool {
        self.first_new > 0
    }

    fn header(&self, id: Oid) -> Result<CommitHeader> {
        let mut header = if self.is_an_addition() {
            self.repo.cached_commit(self.cache, id)
        } else {
            self.repo.commit(id)
        }?;
        if self.commits.traces.stashes.contains(&id) {
            header.parents.truncate(1); // the others hold only what was staged, or untracked
        }
        Ok(header)
    }

    fn add_commits(&mut self, tip: Oid) -> Result<Node> {
        let mut stack = vec![(tip, self.header(tip)?)];
        loop {
            let (id, header) = stack.last().expect("the tip is added last");
            let (is_shallow, mut is_cut) = (self.boundary.contains(id), false);
            let unknown = header.parents.iter().find(|it| self.commits.graph.node(**it).is_none());
            if let Some(&parent) = unknown.filter(|_| !is_shallow) {
                if let Some(parent_header) = unless_missing(self.header(parent))? {
                    stack.push((parent, parent_header));
                    continue;
                }
                is_cut = true;
            }
            let (id, header) = stack.pop().expect("the commit at hand");
            let (graph, is_boundary) = (Arc::make_mut(&mut self.commits.graph), is_shallow || is_cut);
            let commit = Commit {
                id: Some(id),
                tree: Some(header.tree),
                parents: header
                    .parents
                    .iter()
                    .filter(|_| !is_boundary)
                    .filter_map(|it| graph.node(*it))
                    .collect(),
                time: header.time,
                author: header.author,
                committed: header.committed,
                reverts: header.reverts,
                says_revert: header.says_revert,
                originals: header.originals,
                is_boundary: is_boundary && !header.parents.is_empty(),
                ..Commit::default()
            };
            let node = graph.add_commit(commit, self.commits.traces.stashes.contains(&id));
            graph.cut.extend(is_cut.then_some(node));
            if stack.is_empty() {
                return Ok(node);
            }
        }
    }

    /// Reads what each new commit changed.
    fn finish(mut self) -> Result<Commits> {
        let (repo, graph) = (self.repo, &self.commits.graph);
        let new = self.first_new..graph.commit_count();
        if new.is_empty() {
            return Ok(self.commits);
        }
        repo.progress.begin("reading history", new.len());
        // Newest first, because packs store older trees as deltas against newer ones.
        let found = new.into_par_iter().rev().map(Node).map_init(OlderTrees::default, |older, node| {
            repo.progress.tick()?;
            let commit = graph.commit(node);
            let parents: Vec<_> =
                commit.parents.iter().filter_map(|parent| graph.commit(*parent).tree).collect();
            let tree = commit.tree.expect("a real commit");
            let mut read = || repo.differences(&parents, tree, older);
            let differences = if self.is_an_addition() {
                self.cache.memo(&("differences", repo.shape, &parents, tree), read)
            } else {
                read()
            };
            Ok((node, unless_missing(differences)?))
        });
        let found = found.collect::<Result<Vec<_>>>()?;
        let graph = Arc::make_mut(&mut self.commits.graph);
        graph.opaque.extend(found.iter().filter(|(_, differences)| differences.is_none()).map(|it| it.0));
        graph.add_changes(found.into_iter().map(|(node, it)| (node, it.unwrap_or_default())).collect());
        Ok(self.commits)
    }
}
