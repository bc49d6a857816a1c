//! What this clone still knows of commits that were rebased, amended, squashed or stashed.

use std::cmp::Reverse;

use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::references::read_if_present;
use super::{Oid, Repo};
use crate::cache::Cache;
use crate::error::{Result, unless_missing};

/// Git packs loose objects long before one of their 256 folders has this many, unless that is turned off.
const MAX_LOOSE_OBJECTS_IN_A_FOLDER: usize = 400;

/// A large project has thousands, and nobody picks or squashes from the old ones.
const MAX_REMOTE_BRANCHES: usize = 200;

#[derive(Default)]
pub struct Traces {
    /// Where HEAD has been, oldest first.
    pub visited: Vec<Oid>,
    /// Where branches and other worktrees have been, where a rebase in progress began, and loose commits.
    pub others: Vec<Oid>,
    /// Those that were popped too, for as long as git keeps them.
    pub stashes: FxHashSet<Oid>,
    /// What `git commit` made in this worktree, as opposed to a rebase or a fetch.
    pub made_here: FxHashSet<Oid>,
    /// Those of them that neither amend nor pick another commit.
    pub new_work: FxHashSet<Oid>,
}

impl Traces {
    pub fn find(repo: &Repo, cache: &Cache) -> Result<Self> {
        let mut traces = Self::default();
        for entry in repo.reflog(b"HEAD")? {
            traces.visited.push(entry.commit);
            if entry.action.starts_with(b"commit") {
                traces.made_here.insert(entry.commit);
            }
            if entry.action.starts_with(b"commit: ") {
                traces.new_work.insert(entry.commit);
            }
        }
        let mut branches: Vec<_> =
            repo.references("refs/heads/")?.iter().map(|(name, _)| full_name("refs/heads/", name)).collect();
        for (name, tip) in newest_remote_branches(repo, cache)? {
            branches.push(full_name("refs/remotes/", &name));
            traces.others.push(tip);
        }
        traces.others.extend(repo.commits_in_reflogs(&branches)?);
        for rebase in ["rebase-merge", "rebase-apply"] {
            let start = read_if_present(&repo.git_dir().join(rebase).join("orig-head"))?;
            traces.others.extend(start.and_then(|text| Oid::from_hex(text.trim())));
        }
        traces.stashes.extend(repo.reflog(b"refs/stash")?.iter().map(|entry| entry.commit));
        for (commit, is_stash) in loose_commits(repo, cache)? {
            traces.others.push(commit);
            traces.stashes.extend(is_stash.then_some(commit));
        }
        Ok(traces)
    }

    pub fn tips(&self) -> impl Iterator<Item = Oid> {
        self.visited.iter().chain(&self.others).chain(&self.stashes).copied()
    }
}

fn full_name(prefix: &str, name: &[u8]) -> BString {
    [prefix.as_bytes(), name].concat().into()
}

fn newest_remote_branches(repo: &Repo, cache: &Cache) -> Result<Vec<(BString, Oid)>> {
    let mut dated = Vec::new();
    for (name, tip) in repo.references("refs/remotes/")? {
        dated.extend(
            unless_missing(repo.cached_commit(cache, tip))?
                .map(|commit| (Reverse(commit.committed), name, tip)),
        );
    }
    dated.sort_unstable();
    Ok(dated.into_iter().take(MAX_REMOTE_BRANCHES).map(|(_, name, tip)| (name, tip)).collect())
}

/// Each comes with whether it is a stash. Nothing refers to a stash once it is popped, nor to a fetched branch once it
/// is deleted, but they stay loose objects until `git gc`.
fn loose_commits(repo: &Repo, cache: &Cache) -> Result<Vec<(Oid, bool)>> {
    let objects = repo.common_dir().join("objects");
    let in_folder = |first_byte: u8| {
        let folder = format!("{first_byte:02x}");
        let entries = std::fs::read_dir(objects.join(&folder)).into_iter().flatten().flatten();
        let id = |entry: std::fs::DirEntry| {
            Oid::from_hex(&[folder.as_bytes(), entry.file_name().as_encoded_bytes()].concat())
        };
        let mut ids: Vec<_> = entries.filter_map(id).take(MAX_LOOSE_OBJECTS_IN_A_FOLDER + 1).collect();
        if ids.is_empty() || ids.len() > MAX_LOOSE_OBJECTS_IN_A_FOLDER {
            return Ok(Vec::new());
        }
        ids.sort_unstable();
        cache.memo(&("loose commits", &ids), || {
            let commits = ids.iter().filter(|id| repo.is_commit(**id));
            commits.map(|&id| Ok((id, unless_missing(is_stash(repo, id))? == Some(true)))).collect()
        })
    };
    Ok((0..=u8::MAX).into_par_iter().map(in_folder).collect::<Result<Vec<_>>>()?.concat())
}

fn is_stash(repo: &Repo, id: Oid) -> Result<bool> {
    let Some(&index) = repo.commit(id)?.parents.get(1) else { return Ok(false) };
    Ok(repo.subject(index)?.starts_with("index on "))
}
