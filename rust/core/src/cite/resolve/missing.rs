//! Why a path named no file. Most such paths belong to other projects, and are no fault.

use bstr::{BString, ByteSlice};

use super::{Pattern, Resolver};
use crate::cite::scan::Spelling;
use crate::cite::trail::Site;
use crate::error::{Error, Result};
use crate::git::{Node, PathId, path};
use crate::inputs::{Input, note};

pub enum Missing {
    /// This file had been there, and was gone by then.
    Removed(BString),
    /// It looks like a slip for this file.
    Near(BString),
    /// It may be in a submodule that is not checked out.
    InAbsentSubmodule,
    /// It is on disk, but git does not track it.
    Untracked,
    /// It came to exist only later.
    NotYet,
    Unknown,
}

impl Resolver {
    pub fn explain_missing(&self, pattern: &Pattern, commit: Node) -> Result<Missing> {
        let history = &self.main.history;
        let named = history.paths_named(pattern.file_name()).into_iter();
        let mut matching: Vec<_> = named.filter(|path| pattern.matches(history.path(*path))).collect();
        matching.sort_by_key(|path| history.path(*path));
        // Sooner or later, some deleted file ends like any path that an example makes up.
        let existed =
            matching.iter().filter(|path| history.existed_by(**path, commit)).map(|path| history.path(*path));
        let removed = existed.clone().find(|path| pattern.exact.iter().any(|exact| exact == path));
        let is_on_disk = || {
            pattern
                .exact
                .iter()
                .try_fold(false, |found, path| Ok::<_, Error>(found || self.questions.is_on_disk(path)?))
        };
        let mut absent = self.submodules.iter().filter(|submodule| submodule.is_absent()).peekable();
        let may_be_partial = absent.peek().is_some() && pattern.tail().is_some();
        Ok(
            if absent
                .any(|submodule| pattern.exact.iter().any(|it| path::below(&submodule.path, it).is_some()))
            {
                Missing::InAbsentSubmodule
            } else if matching.iter().any(|path| history.has_file_now(*path)) && existed.count() == 0 {
                Missing::NotYet
            } else if removed.is_none() && is_on_disk()? {
                Missing::Untracked
            } else if let Some(path) = removed.filter(|_| !(may_be_partial && pattern.is_bare())) {
                Missing::Removed(path.to_owned())
            } else if let Some(path) = self.near_name(pattern, commit)? {
                Missing::Near(history.path(path).to_owned())
            } else if may_be_partial {
                Missing::InAbsentSubmodule
            } else {
                Missing::Unknown
            },
        )
    }

    /// Whether an absolute path, such as one on its writer's machine, ends in the path of a tracked file.
    pub fn ends_like_a_tracked_file(&self, absolute: &[u8]) -> bool {
        let history = &self.main.history;
        let mut namesakes = history.paths_named(path::file_name(absolute)).into_iter();
        namesakes.any(|id| path::ends_with(absolute, history.path(id)) && history.has_file_now(id))
    }

    /// The first version of the one file that `patterns` came to mean after `commit`.
    pub fn first_version_after(
        &self,
        patterns: &[Pattern],
        citing: &[u8],
        commit: Node,
    ) -> Result<Option<Site>> {
        let history = &self.main.history;
        let [today] = &self.candidates(patterns, citing, history.top(), None)?[..] else { return Ok(None) };
        if !today.timeline.mount.is_empty() || history.existed_by(today.path, commit) {
            return Ok(None);
        }
        let mut changes = history.changes_to(today.path).filter(|change| history.is_current(change.commit));
        let first = changes.find_map(|change| Some((change.commit, change.new?)));
        Ok(first.map(|(commit, id)| Site { commit, blob: self.main.blob(today.path, id), ..today.clone() }))
    }

    /// Whether `new` is `old` with some folders replaced by others that this repository has, and names no file of it.
    pub fn is_in_other_folder_of_ours(&self, patterns: &[Pattern], old: &Spelling, new: &Spelling) -> bool {
        let history = &self.main.history;
        let [old, new] = [old, new].map(|spelling| self.forge.path_in(spelling).unwrap_or(&spelling.path));
        let shared =
            path::segments(old).rev().zip(path::segments(new).rev()).take_while(|(a, b)| a == b).count();
        let replaced = path::segments(new).take(path::segments(new).count() - shared);
        let folders: Vec<_> = replaced.filter(|name| !matches!(*name, b"." | b"..")).collect();
        let has_them = |known: &[u8]| {
            path::segments(path::folder(known))
                .collect::<Vec<_>>()
                .windows(folders.len())
                .any(|run| run == folders)
        };
        let is_named = |id: &PathId| {
            history.has_file_now(*id) && patterns.iter().any(|pattern| pattern.matches(history.path(*id)))
        };
        note(Input::Paths);
        shared > 0
            && !history.paths_named(path::file_name(new)).iter().any(is_named)
            && (folders.is_empty() || history.all_paths().any(|id| has_them(history.path(id))))
    }

    /// A file in the very folder that was written, whose name is a slip of the finger away.
    fn near_name(&self, pattern: &Pattern, commit: Node) -> Result<Option<PathId>> {
        let history = &self.main.history;
        let name = pattern.file_name();
        let folders = pattern.exact.iter().filter(|_| !pattern.is_bare()).map(|it| path::folder(it));
        let mut near: Vec<_> = folders.flat_map(|folder| history.paths_in(folder)).collect();
        near.retain(|path| is_slip(name, path::file_name(history.path(*path))));
        near.sort_by_key(|path| history.path(*path));
        for path in near {
            if history.blob_at(path, commit)?.is_some() {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}

fn is_slip(written: &[u8], real: &[u8]) -> bool {
    // `step2.py` is another file than `step1.py`, and `net.h` another than `net.c`.
    let letters = |name: &[u8]| name.to_str_lossy().to_lowercase().replace(|c: char| c.is_ascii_digit(), "");
    let allowed = match real.len() - path::extension(real).map_or(0, |it| it.len() + 1) {
        0..3 => 0,
        3..10 => 1,
        _ => 2,
    };
    written.eq_ignore_ascii_case(real)
        || written.len().abs_diff(real.len()) <= allowed
            && path::extension(written) == path::extension(real)
            && (1..=allowed).contains(&strsim::osa_distance(&letters(written), &letters(real)))
}
