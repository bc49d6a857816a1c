//! Which file a written path meant, in the tree of one commit.

mod clues;
mod forge;
mod missing;
mod pattern;
mod respell;
mod submodules;

use std::sync::Arc;

use bstr::{BString, ByteSlice};

pub use self::clues::Clues;
pub use self::forge::Forge;
pub use self::missing::Missing;
pub use self::pattern::Pattern;
pub use self::respell::{Respelling, escape_for_url};
pub use self::submodules::Submodule;
use super::citation::Content;
use super::questions::Questions;
use super::reader::Reader;
use super::scan::{Language, Lines, Spelling};
use super::timeline::Timeline;
use super::trail::Site;
use crate::error::Result;
use crate::git::{Node, Oid, PathId, path};

/// With more files of one name than this, no clue is tried.
pub const MAX_CANDIDATES: usize = 256;

pub struct Resolver {
    pub main: Arc<Timeline>,
    pub submodules: Arc<[Submodule]>,
    pub forge: Forge,
    pub questions: Arc<Questions>,
    pinned: quick_cache::sync::Cache<Oid, Arc<Timeline>>,
}

impl Resolver {
    pub fn new(
        main: Arc<Timeline>,
        submodules: Arc<[Submodule]>,
        forge: Forge,
        questions: Arc<Questions>,
    ) -> Self {
        Self { main, submodules, forge, questions, pinned: quick_cache::sync::Cache::new(64) }
    }

    pub fn reader_of(&self, content: &Content) -> &Reader {
        let submodule = self.submodules.iter().find(|it| it.path == content.mount);
        submodule.and_then(|it| it.reader.as_ref()).unwrap_or(&self.main.reader)
    }

    /// A timeline that holds `commit`, which a squash may have left out of the main one.
    pub fn timeline_with(&self, commit: Oid) -> Result<Arc<Timeline>> {
        if self.main.history.node(Some(commit)).is_some() {
            return Ok(self.main.clone());
        }
        Timeline::of_step(&self.pinned, &self.main.reader, b"", commit, commit)
    }

    pub fn patterns(&self, spelling: &Spelling, citing: &[u8]) -> Vec<Pattern> {
        let mut patterns = Pattern::all(spelling, citing, &self.forge);
        if !spelling.path.is_ascii() {
            for pattern in &mut patterns {
                pattern.encode_accents_as_in(&self.main.history);
            }
        }
        patterns
    }

    /// Whether the URL of another project may be this one's after all, as it is in the clone of a fork.
    pub fn may_be_ours(&self, spelling: &Spelling) -> bool {
        let history = &self.main.history;
        let is_tracked = |path: &[u8]| history.path_id(path).is_some_and(|path| history.has_file_now(path));
        let path = self.forge.path_in(spelling).or_else(|| Some(spelling.path.split_once_str("/")?.1));
        !self.forge.is_configured && path.is_some_and(is_tracked)
    }

    /// The files in `commit` that the first telling reading can mean.
    ///
    /// Those of the submodules are among them, unless the path spells a file of the superproject in full.
    pub fn candidates(
        &self,
        patterns: &[Pattern],
        citing: &[u8],
        commit: Node,
        lines: Option<Lines>,
    ) -> Result<Vec<Site>> {
        for pattern in patterns {
            let mut sites = matching(&self.main, b"", commit, pattern, citing)?;
            let mut is_ours = false;
            for site in sites
                .iter()
                .filter(|site| !self.submodules.is_empty() && !pattern.is_bare() && pattern.spells(site))
            {
                is_ours |= lines.map_or(Ok(true), |lines| self.main.reader.has_lines(site.blob, lines))?;
            }
            if !is_ours {
                for submodule in &*self.submodules {
                    if let Some((mount, gitlink)) = submodule.gitlink_at(&self.main, commit)?
                        && let Some((timeline, node)) = submodule.since(gitlink)?
                    {
                        sites.extend(matching(&timeline, &mount, node, pattern, citing)?);
                    }
                }
            }
            if !sites.is_empty() {
                return Ok(sites);
            }
        }
        Ok(Vec::new())
    }

    /// The file at a full path, as it is today or as it last was.
    pub fn latest(&self, full_path: &[u8]) -> Result<Option<Site>> {
        let mounted = self.submodules.iter().find_map(|it| Some((it, path::below(&it.path, full_path)?)));
        let (timeline, inner) = match mounted {
            Some((submodule, inner)) => match submodule.since(submodule.gitlink)? {
                Some((timeline, _)) => (timeline, inner),
                None => return Ok(None),
            },
            None => (self.main.clone(), full_path),
        };
        let history = &timeline.history;
        let Some(path) = history.path_id(inner) else { return Ok(None) };
        let today = history.blob_now(path).map(|id| (history.top(), id));
        let mut earlier = history.changes_to(path).rev().filter(|change| history.is_current(change.commit));
        let last = today.or_else(|| earlier.find_map(|change| Some((change.commit, change.new?))));
        Ok(last.map(|(commit, id)| Site {
            commit,
            path,
            blob: timeline.blob(path, id),
            timeline: timeline.clone(),
        }))
    }
}

/// The files of `timeline` in `commit` that `pattern` can mean, were it mounted at `mount`.
pub fn matching(
    timeline: &Arc<Timeline>,
    mount: &[u8],
    commit: Node,
    pattern: &Pattern,
    citing: &[u8],
) -> Result<Vec<Site>> {
    let history = &timeline.history;
    let existing = |paths: &mut dyn Iterator<Item = PathId>| -> Result<Vec<Site>> {
        let site = |path| {
            let id = history.blob_at(path, commit).transpose()?;
            Some(id.map(|id| Site {
                timeline: timeline.clone(),
                commit,
                path,
                blob: timeline.blob(path, id),
            }))
        };
        paths.filter_map(site).take(MAX_CANDIDATES + 1).collect()
    };
    let known = |full: &BString| history.path_id(path::below(mount, full)?);
    let mut sites = existing(&mut pattern.exact.iter().filter_map(known))?;
    // A word such as `postgres` in `postgres:16` names a file only if it spells one in full.
    let name = pattern.file_name();
    let is_word = !Language::recognises(name)
        && !name.contains(&b'.')
        && !name.first().is_some_and(u8::is_ascii_uppercase);
    match pattern.tail() {
        Some(_) if pattern.is_bare() && is_word => {}
        Some(_) if sites.is_empty() || pattern.is_bare() => {
            let is_match = |path: &PathId| {
                let full = path::join(mount, history.path(*path)).filter(|_| !mount.is_empty());
                pattern.matches(full.as_ref().map_or(history.path(*path), |it| it.as_ref()))
            };
            let all = existing(&mut history.paths_named(name).into_iter().filter(is_match))?;
            if all.len() <= MAX_CANDIDATES || sites.is_empty() {
                sites = all;
            }
        }
        // `src/lib.rs`, written inside a package, may mean that package's.
        Some(tail) => {
            let folders = std::iter::successors(Some(path::folder(citing)), |it| {
                (!it.is_empty()).then(|| path::folder(it))
            });
            let rivals = folders
                .filter_map(|folder| path::join(folder, tail))
                .filter(|it| !pattern.exact.contains(it));
            sites.extend(existing(&mut rivals.filter_map(|it| known(&it)))?);
        }
        None => sites.truncate(1),
    }
    sites.sort_by(|a, b| history.path(a.path).cmp(history.path(b.path)));
    Ok(sites)
}
