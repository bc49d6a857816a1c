//! `make X`, `just X` and the scripts of a package. The caller reads their files, and answers for them.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::birth::Birth;
use super::tree::Past;
use super::verdict::{Fault, Ruling};
use super::{Checker, Glance, Subject};
use crate::cite::citation::Reason;
use crate::cite::definition::Step;
use crate::cite::scan::{Command, Language, Runner};
use crate::cite::select::folders_around;
use crate::cite::timeline::Timeline;
use crate::error::Result;
use crate::git::{Node, View, path};

/// With one of these, a folder gets its Makefile when the project is configured.
const MAKEFILE_SOURCES: [&str; 6] =
    ["CMakeLists.txt", "Makefile.am", "Makefile.in", "Makefile.PL", "configure", "configure.ac"];

/// Whether a runner knows a target.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Declared {
    /// In this file.
    Yes(BString),
    No,
    /// The file cannot be read well enough to say.
    Perhaps,
}

/// Asks about a command as it would run in a folder, in one version of the files.
pub type AskRunner = Arc<dyn Fn(View, &Command, &[u8]) -> Result<Declared> + Send + Sync>;

fn files_of(runner: Runner) -> &'static [&'static str] {
    match runner {
        Runner::Make => &["GNUmakefile", "makefile", "Makefile"],
        Runner::Just => &["justfile", "Justfile", "JUSTFILE", ".justfile"],
        Runner::Npm | Runner::Pnpm | Runner::Yarn => &["package.json"],
    }
}

/// The folders in which a reader of `page` may run it, nearest first.
fn folders(command: &Command, page: &[u8]) -> Vec<BString> {
    folders_around(page).filter_map(|folder| path::join(folder, &command.folder)).collect()
}

fn has_one(folder: &[u8], names: &[&str], has: impl Fn(&[u8]) -> bool) -> bool {
    names.iter().filter_map(|name| path::join(folder, name.as_bytes())).any(|file| has(&file))
}

impl Checker<'_> {
    fn ask_today(&self, command: &Command, folder: &[u8]) -> Result<Declared> {
        let has_its_file = has_one(folder, files_of(command.runner), |file| self.tree.has(file));
        if has_its_file { self.questions.command(command, folder) } else { Ok(Declared::No) }
    }

    pub(super) fn glance_at_command(&self, subject: &Subject, command: &Command) -> Result<Glance> {
        let mut glance = Glance::Open(None);
        for folder in folders(command, &subject.page.path) {
            match self.ask_today(command, &folder)? {
                Declared::Yes(file) if self.options.wants_births => {
                    return Ok(Glance::Open(Some(Ruling::holds(Some(file)))));
                }
                Declared::Yes(file) => return Ok(Glance::Settled(Ruling::holds(Some(file)))),
                Declared::Perhaps => glance = Glance::Settled(Ruling::unchecked(Reason::UnclearCommand)),
                Declared::No => {}
            }
        }
        Ok(glance)
    }

    fn ask_at(
        &self,
        timeline: &Timeline,
        commit: Node,
        command: &Command,
        folder: &[u8],
    ) -> Result<Declared> {
        let history = &timeline.history;
        let was_there =
            |file: &[u8]| history.path_id(file).is_some_and(|file| history.existed_by(file, commit));
        match history.commit(commit).id {
            Some(id) if has_one(folder, files_of(command.runner), was_there) => {
                (self.options.ask_runner)(View::Commit(id), command, folder)
            }
            Some(_) => Ok(Declared::No),
            None => self.ask_today(command, folder),
        }
    }

    pub(super) fn judge_command(
        &self,
        past: &Past,
        subject: &Subject,
        command: &Command,
        birth: &Birth,
    ) -> Result<Option<Ruling>> {
        let timeline = past.timeline;
        let (history, Some(written)) = (&timeline.history, birth.of_claim.last()) else { return Ok(None) };
        for folder in folders(command, &written.page) {
            let Declared::Yes(file) = self.ask_at(timeline, written.commit, command, &folder)? else {
                continue;
            };
            // It may be the page that has moved.
            if let Declared::Yes(file) = self.ask_today(command, &folder)? {
                return Ok(Some(Ruling::holds(Some(file))));
            }
            if self.may_be_run_otherwise(subject, command, &folder)? {
                return Ok(Some(Ruling { target: Some(file), ..Ruling::unchecked(Reason::UnclearCommand) }));
            }
            let changes: Vec<_> = history
                .path_id(&file)
                .into_iter()
                .flat_map(|id| history.changes_since(id, written.commit))
                .collect();
            let (mut low, mut high) = (0, changes.len());
            while low < high {
                let middle = low.midpoint(high);
                match self.ask_at(timeline, changes[middle].commit, command, &folder)? {
                    Declared::No => high = middle,
                    _ => low = middle + 1,
                }
            }
            let steps =
                Vec::from_iter(changes.get(high).map(|change| Step { commit: change.commit, became: None }));
            let reason = (!self.tree.has(&file)).then_some(Reason::FileDeleted);
            let mut ruling = Ruling { reason, ..Ruling::broken(Fault::Command, file, written.commit, steps) };
            // Any file may be one that the runner's own includes.
            ruling.related =
                past.uncommitted(|file| Language::of(file).has_recipes() || file.ends_with(b"package.json"));
            return Ok(Some(ruling));
        }
        Ok(None)
    }

    /// Its Makefile is generated now, or the page speaks of another folder in which the command works.
    fn may_be_run_otherwise(&self, subject: &Subject, command: &Command, folder: &[u8]) -> Result<bool> {
        let has = |names: &[&str]| has_one(folder, names, |file| self.tree.has(file));
        if command.runner == Runner::Make && !has(files_of(Runner::Make)) && has(&MAKEFILE_SOURCES) {
            return Ok(true);
        }
        // npm starts this file if no script says otherwise.
        if command.runner != Runner::Make && command.target == "start" && has(&["server.js"]) {
            return Ok(true);
        }
        let page = self.reader.recent_text(subject.page.blob.id)?;
        for file in files_of(command.runner).iter().flat_map(|name| self.tree.ending_in(name.as_bytes())) {
            let other = path::folder(file);
            if !other.is_empty()
                && page.contains_str(other)
                && self.ask_today(command, other)? != Declared::No
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
