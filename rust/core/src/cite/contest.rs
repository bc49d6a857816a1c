//! Tells which records must be handed out anew. A record can pass from a citation of one page to that of another, but only
//! between citations of files with one name.

use bstr::BString;
use rustc_hash::FxHashSet;

use super::inventory::Page;
use super::numbered::CitationSummary;
use super::record::Record;
use crate::git::path;
use crate::inputs::{Input, Key, Keys};

pub struct Contest<'a> {
    /// The file names whose records are handed out anew.
    names: FxHashSet<Key>,
    /// The pages that those records were made in.
    homes: FxHashSet<&'a BString>,
    is_for_all: bool,
}

fn name_of(record: &Record) -> Key {
    Input::Name(path::file_name(&record.written)).key()
}

impl<'a> Contest<'a> {
    pub fn for_all(records: &'a [Record]) -> Self {
        let (names, homes) = records.iter().map(|record| (name_of(record), &record.file)).unzip();
        Self { names, homes, is_for_all: true }
    }

    /// `changed` has each page that is new, gone, edited or has another past, as it was and as it is. `all` are the
    /// summaries of every page.
    pub fn after<'b>(
        records: &'a [Record],
        changed: &[(&BString, &CitationSummary)],
        all: impl Iterator<Item = &'b CitationSummary>,
    ) -> Self {
        let records = if changed.is_empty() { &[] } else { records };
        let pages: FxHashSet<_> = changed.iter().map(|(path, _)| *path).collect();
        let mut names: FxHashSet<_> = changed.iter().flat_map(|(_, summary)| summary.names.iter()).collect();
        names.extend(records.iter().filter(|record| pages.contains(&record.file)).map(name_of));
        let mut aliases: Vec<&Keys> = all.flat_map(|summary| &summary.aliases).collect();
        while let joined @ [_, ..] =
            &aliases.extract_if(.., |it| it.iter().any(|name| names.contains(&name))).collect::<Vec<_>>()[..]
        {
            names.extend(joined.iter().flat_map(|it| it.iter()));
        }
        let in_play = records.iter().map(|record| (name_of(record), &record.file));
        let (names, homes) = in_play.filter(|(name, _)| names.contains(name)).unzip();
        Self { names, homes, is_for_all: false }
    }

    /// Whether the citations of a file with this name compete for records.
    pub fn is_about(&self, name: &[u8]) -> bool {
        self.is_for_all || !self.names.is_empty() && self.names.contains(&Input::Name(name).key())
    }

    /// Whether a page may lose or get one of those records, or has a say in who gets one.
    pub fn involves(&self, page: &Page) -> bool {
        let takes_part = |it: &CitationSummary| {
            self.is_for_all && !it.assigned.is_empty()
                || it.names.iter().any(|name| self.names.contains(&name))
        };
        self.homes.contains(&page.path)
            || page.citations.as_ref().is_some_and(|part| takes_part(&part.summary))
    }
}
