//! Which files are read: by path, and by patterns in the manner of `.gitignore`.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use gix::glob::wildmatch::Mode;
use serde::Serialize;

use super::scan::Language;
use crate::git::path;

#[derive(Clone, Serialize)]
pub struct Glob {
    pub written: String,
    /// For the file itself, and for a folder above it.
    forms: [BString; 2],
    is_plain: bool,
}

impl Glob {
    /// A pattern without a slash matches at any depth, and a folder stands for all below it.
    pub fn new(written: String) -> Self {
        let positive = written.trim_start_matches('!');
        let pattern = positive.trim_start_matches("./").trim_end_matches('/');
        let is_rooted = pattern.contains('/') || positive.starts_with("./");
        let pattern =
            if is_rooted { pattern.trim_start_matches('/').to_owned() } else { format!("**/{pattern}") };
        let is_plain = !pattern.is_empty() && !pattern.contains(['*', '?', '[', '\\']);
        Self { forms: [format!("{pattern}/**").into(), pattern.into()], is_plain, written }
    }

    /// The names of folders or files that every matching path holds.
    pub(crate) fn plain_names(&self) -> impl Iterator<Item = &[u8]> {
        // A slash may be part of a bracket or an escape, so nothing after one of those is sure.
        let sure = path::segments(&self.forms[1]).take_while(|name| name.find_byteset("[\\").is_none());
        sure.filter(|name| name.find_byteset("*?").is_none())
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        // A file name with no wildcard, such as each default, needs no matcher.
        if let Some(name) =
            self.forms[1].strip_prefix(b"**/").filter(|it| !it.iter().any(|byte| b"*?[\\/".contains(byte)))
        {
            return path::segments(path).any(|segment| segment == name);
        }
        // Nor does a plain path from the root.
        if self.is_plain {
            return covers(&self.forms[1], path);
        }
        self.forms
            .iter()
            .any(|form| gix::glob::wildmatch(form.as_bstr(), path.as_bstr(), Mode::NO_MATCH_SLASH_LITERAL))
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Selection {
    /// Files and folders; none means all.
    pub paths: BTreeSet<BString>,
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
    pub archive: Vec<Glob>,
}

impl Selection {
    pub fn is_asked_for(&self, path: &[u8]) -> bool {
        self.paths.is_empty() || with_folders(path).any(|it| self.paths.contains(it.as_bstr()))
    }

    pub fn is_excluded(&self, path: &[u8]) -> bool {
        !(self.include.is_empty() || selects(&self.include, path)) || selects(&self.exclude, path)
    }

    /// How a citing file is read. A data file is read only if `include` names it, with no wildcard.
    pub fn language_of(&self, path: &[u8]) -> Language {
        let names_it = |glob: &Glob| {
            let written = glob.written.trim_start_matches("./").trim_start_matches('/').as_bytes();
            written == path || written == path::file_name(path)
        };
        if Language::of(path).has_data() && self.include.iter().any(names_it) {
            Language::of_included_data(path)
        } else {
            Language::of_citing(path)
        }
    }

    pub fn is_archive(&self, path: &[u8]) -> bool {
        selects(&self.archive, path)
    }
}

/// The last pattern that matches decides, and one that starts with `!` says no.
pub fn selects(globs: &[Glob], path: &[u8]) -> bool {
    globs.iter().rfind(|glob| glob.matches(path)).is_some_and(|glob| !glob.written.starts_with('!'))
}

/// A path, and each folder above it.
pub fn with_folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(path), |it| Some(path::folder(it)).filter(|folder| !folder.is_empty()))
}

/// The folder of a page, and each folder above it down to the root.
pub fn folders_around(page: &[u8]) -> impl Iterator<Item = &[u8]> {
    with_folders(page).skip(1).chain([&page[..0]])
}

pub fn covers(asked: &[u8], path: &[u8]) -> bool {
    asked == path || path::below(asked, path).is_some()
}
