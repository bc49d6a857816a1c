//! References, and the files in the git directory that stand in for them.
//!
//! gix cannot read reftable, so in such a repository the `git` program is asked.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use super::{Oid, Repo};
use crate::error::{Error, Result};

/// Runs git with these arguments for a git directory. Gives what it printed, or `None` if it failed.
pub type RunGit = Arc<dyn Fn(&Path, &[&str]) -> Result<Option<Vec<u8>>> + Send + Sync>;

/// One move of a reference.
pub(super) struct LogEntry {
    pub commit: Oid,
    /// Such as `commit: subject` or `rebase (pick): subject`.
    pub action: BString,
}

/// The `git` program, for one repository.
pub(super) struct Program {
    pub run: RunGit,
    git_dir: std::path::PathBuf,
    pub is_reftable: bool,
    /// What names that are asked for once for each citation, such as tags, stand for.
    known: Mutex<FxHashMap<String, Option<Oid>>>,
}

impl Program {
    pub fn new(run: RunGit, repository: &gix::Repository) -> Self {
        let storage = repository.config_snapshot().string("extensions.refStorage");
        let is_reftable = storage.is_some_and(|name| name == "reftable");
        Self { run, git_dir: repository.git_dir().to_owned(), is_reftable, known: Mutex::default() }
    }

    pub fn ask(&self, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
        (self.run)(&self.git_dir, arguments)
    }

    /// For a question that has an answer in every repository that git can read.
    fn require(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.ask(arguments)?.ok_or_else(|| {
            Error::Program(format!(
                "{} keeps its references in reftable, which needs git 2.45 or later on PATH; see whether `git status` works here",
                self.git_dir.display()
            ))
        })
    }

    fn commit(&self, arguments: &[&str]) -> Result<Option<Oid>> {
        Ok(self.ask(arguments)?.and_then(|printed| Oid::from_hex(printed.trim())))
    }

    /// The references under `prefix`, each without it.
    pub fn references(&self, prefix: &str) -> Result<Vec<(BString, Oid)>> {
        let listed = self.require(&["for-each-ref", "--format=%(objectname) %(refname)", prefix])?;
        let parse = |line: &[u8]| {
            let (id, name) = line.split_once_str(" ")?;
            Some((name.strip_prefix(prefix.as_bytes())?.into(), Oid::from_hex(id)?))
        };
        Ok(listed.lines().filter_map(parse).collect())
    }
}

/// The content of a file that need not exist.
pub(super) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(Error::Unreadable { path: path.to_owned(), cause }),
    }
}

impl Repo {
    /// The commit that a revision names.
    pub fn find_commit(&self, revision: &str) -> Result<Option<Oid>> {
        let name = format!("{revision}^{{commit}}");
        if !self.program.is_reftable {
            return Ok(self.local().rev_parse_single(name.as_str()).ok().map(|id| Oid(id.detach())));
        }
        if let Some(known) = self.program.known.lock().unwrap().get(revision) {
            return Ok(*known);
        }
        let found = self.program.commit(&["rev-parse", "-q", "--verify", "--end-of-options", &name])?;
        self.program.known.lock().unwrap().insert(revision.to_owned(), found);
        Ok(found)
    }

    pub fn commit_named(&self, revision: &str) -> Result<Oid> {
        self.find_commit(revision)?.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.program.is_reftable {
            return self.find_commit("HEAD");
        }
        let local = self.local();
        Ok(local.head().map_err(Error::git("HEAD"))?.id().map(|id| Oid(id.detach())))
    }

    /// The commit whose id starts with `hex`.
    pub fn commit_with_prefix(&self, hex: &str) -> Option<Oid> {
        let found = self.local().objects.lookup_prefix(gix::hash::Prefix::from_hex(hex).ok()?, None);
        Some(Oid(found.ok()??.ok()?)).filter(|id| self.commit(*id).is_ok())
    }

    pub fn merge_base(&self, revision: &str) -> Result<Oid> {
        let (theirs, ours) = (self.commit_named(revision)?, self.commit_named("HEAD")?);
        let base = if self.program.is_reftable || !self.grafts.is_empty() {
            self.program.commit(&["merge-base", &theirs.to_string(), &ours.to_string()])?
        } else {
            self.local().merge_base(theirs.0, ours.0).ok().flatten().map(|id| Oid(id.detach()))
        };
        base.ok_or_else(|| Error::NoMergeBase(revision.to_owned()))
    }

    /// The references under `prefix`, which ends in a slash, each without it.
    pub(super) fn references(&self, prefix: &str) -> Result<Vec<(BString, Oid)>> {
        if self.program.is_reftable {
            return self.program.references(prefix);
        }
        let local = self.local();
        let all = local.references().map_err(Error::git("the references"))?;
        // Git passes over a broken reference too.
        let listed = all.prefixed(prefix).map_err(Error::git("the references"))?.flatten();
        let parse = |reference: gix::Reference| {
            let name = reference.name().as_bstr().strip_prefix(prefix.as_bytes())?.into();
            Some((name, Oid(reference.try_id()?.detach())))
        };
        Ok(listed.filter_map(parse).collect())
    }

    /// The reference that `name` points to, if it is symbolic.
    pub(super) fn symbolic_target(&self, name: &str) -> Result<Option<BString>> {
        if self.program.is_reftable {
            return Ok(self.program.ask(&["symbolic-ref", "-q", name])?.map(|printed| printed.trim().into()));
        }
        let local = self.local();
        let reference = local.find_reference(name).ok();
        Ok(reference.and_then(|reference| Some(reference.target().try_name()?.as_bstr().to_owned())))
    }

    /// Where a reference has been, oldest first. A damaged line is passed over, as it is by git.
    pub(super) fn reflog(&self, name: &[u8]) -> Result<Vec<LogEntry>> {
        if self.program.is_reftable {
            let arguments =
                ["log", "-g", "--no-show-signature", "--format=%H %gs", &name.to_str_lossy(), "--"];
            let listed = self.program.ask(&arguments)?.unwrap_or_default();
            let lines = listed.lines().rev().filter_map(|line| line.split_once_str(" "));
            return Ok(lines.filter_map(|(id, action)| LogEntry::new(id, action)).collect());
        }
        let folder = if name == b"HEAD" { self.git_dir() } else { self.common_dir() };
        log_at(&folder.join("logs").join(name.to_path_lossy()))
    }

    /// Every commit that one of `branches`, or the HEAD of any worktree, has been at.
    pub(super) fn commits_in_reflogs(&self, branches: &[BString]) -> Result<Vec<Oid>> {
        if self.program.is_reftable {
            let listed = self.program.ask(&["rev-list", "--walk-reflogs", "--all"])?.unwrap_or_default();
            return Ok(listed.lines().filter_map(Oid::from_hex).collect());
        }
        let common = self.common_dir();
        let worktrees = std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let heads = worktrees
            .map(|worktree| worktree.path())
            .chain([common.clone()])
            .map(|folder| folder.join("logs/HEAD"));
        let logs = branches.iter().map(|name| common.join("logs").join(name.to_path_lossy())).chain(heads);
        let logs = logs.map(|location| log_at(&location)).collect::<Result<Vec<_>>>()?;
        Ok(logs.iter().flatten().map(|entry| entry.commit).collect())
    }
}

impl LogEntry {
    fn new(id: &[u8], action: &[u8]) -> Option<Self> {
        Some(Self { commit: Oid::from_hex(id)?, action: action.into() })
    }
}

fn log_at(location: &Path) -> Result<Vec<LogEntry>> {
    let log = read_if_present(location)?.unwrap_or_default();
    let lines = gix::refs::file::log::iter::forward(&log).flatten();
    Ok(lines.filter_map(|line| LogEntry::new(line.new_oid, line.message)).collect())
}
