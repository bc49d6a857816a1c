//! Finds the files that hold anything to check, and accounts for those that could not be read.

use std::sync::Arc;

use bstr::BString;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::numbered::CitationSummary;
use super::provenance::{self, Provenance};
use super::reader::{Blob, Reader};
use super::reference::ReferenceSummary;
use super::results::Part;
use super::scan::{self, Language, Scan};
use super::select::{self, Selection};
use crate::error::{Result, unless_missing};
use crate::git::{Snapshot, View};
use crate::text::{self, Text};

/// A file that holds anything to check, with those of its results that are known.
#[derive(Clone, Serialize, Deserialize)]
pub struct Page {
    pub path: BString,
    pub blob: Blob,
    is_archive: bool,
    says_it_is_generated: bool,
    provenance: Provenance,
    pub citations: Option<Arc<Part<CitationSummary>>>,
    pub references: Option<Arc<Part<ReferenceSummary>>>,
}

/// A page with all that it says.
pub struct CitingFile {
    pub path: BString,
    pub(super) blob: Blob,
    pub is_archive: bool,
    pub provenance: Provenance,
    pub scan: Scan,
}

/// Why a file that could cite was not read.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Unread {
    OversizedFile,
    /// Named like a document or a source file, and not text.
    BinaryFile,
    InGitLfs,
    MissingObject,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    /// It is data, or outside the paths that were asked for.
    PassedOver,
    Excluded,
    Unread(Unread),
    WithNothingToCheck,
    Page {
        says_it_is_generated: bool,
    },
}

#[derive(Default)]
pub struct Census {
    pub scanned: usize,
    /// Left out by `include` or `exclude`.
    pub excluded: usize,
    pub unread: Vec<(BString, Unread)>,
    /// The paths and the patterns of the request that match no tracked file.
    pub unmatched_paths: Vec<BString>,
}

#[derive(Serialize, Deserialize)]
pub struct Inventory {
    /// For each file of the snapshot.
    kinds: Vec<Kind>,
    /// Sorted by path.
    pub pages: Vec<Page>,
}

/// An earlier inventory with its snapshot, and where that has each path of today's.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub inventory: &'a Inventory,
    pub snapshot: &'a Snapshot,
    pub positions: &'a [Option<usize>],
}

fn scan_blob(reader: &Reader, blob: Blob) -> Result<std::result::Result<Scan, Unread>> {
    reader.cache.memo(&("scan", blob), || {
        let Some(bytes) = reader.repo.blob(blob.id)? else { return Ok(Err(Unread::OversizedFile)) };
        Ok(match Text::decode(&bytes) {
            Some(text) => Ok(scan::scan(blob.language, &text.bytes)),
            None if matches!(blob.language, Language::Unknown | Language::Script | Language::Notebook) => {
                Ok(Scan::default())
            }
            None if text::is_lfs_pointer(&bytes) => Err(Unread::InGitLfs),
            None => Err(Unread::BinaryFile),
        })
    })
}

fn kind_of(reader: &Reader, selection: &Selection, path: &[u8], blob: Blob) -> Result<Kind> {
    if !selection.is_asked_for(path) {
        return Ok(Kind::PassedOver);
    } else if selection.is_excluded(path) {
        return Ok(Kind::Excluded);
    } else if blob.language == Language::Data {
        return Ok(Kind::PassedOver);
    }
    Ok(match unless_missing(scan_blob(reader, blob))?.unwrap_or(Err(Unread::MissingObject)) {
        Err(why) => Kind::Unread(why),
        Ok(Scan { mentions, references, figures, ignores, .. })
            if mentions.is_empty() && references.is_empty() && figures.is_empty() && ignores.is_empty() =>
        {
            Kind::WithNothingToCheck
        }
        Ok(scan) => Kind::Page { says_it_is_generated: scan.is_generated },
    })
}

impl Inventory {
    /// Scans the files that differ from `earlier`. Any other page keeps its results.
    pub fn take(
        reader: &Reader,
        snapshot: &Snapshot,
        selection: &Selection,
        earlier: Option<Earlier>,
    ) -> Result<Self> {
        let known = |at: usize| {
            let Earlier { inventory, snapshot: then, positions } = earlier?;
            let position =
                positions[at].filter(|position| then.files[*position].1 == snapshot.files[at].1)?;
            Some(inventory.kinds[position]).filter(|kind| *kind != Kind::Unread(Unread::MissingObject))
        };
        let blob_at = |at: usize| {
            let (path, id) = &snapshot.files[at];
            Blob { id: *id, language: selection.language_of(path) }
        };
        let unknown: Vec<_> = (0..snapshot.files.len()).filter(|at| known(*at).is_none()).collect();
        reader.repo.progress.begin("scanning files", unknown.len());
        let scanned = unknown.par_iter().map(|&at| {
            reader.repo.progress.tick()?;
            kind_of(reader, selection, &snapshot.files[at].0, blob_at(at))
        });
        let mut scanned = scanned.collect::<Result<Vec<_>>>()?.into_iter();
        let kinds: Vec<_> =
            (0..snapshot.files.len()).filter_map(|at| known(at).or_else(|| scanned.next())).collect();
        let page = |(at, kind): (usize, &Kind)| {
            let (&Kind::Page { says_it_is_generated }, path) = (kind, &snapshot.files[at].0) else {
                return None;
            };
            let kept = known(at).and_then(|_| earlier?.inventory.page(path));
            Some(kept.cloned().unwrap_or_else(|| Page {
                is_archive: selection.is_archive(path),
                says_it_is_generated,
                ..Page::new(path.clone(), blob_at(at))
            }))
        };
        Ok(Self { pages: kinds.iter().enumerate().filter_map(page).collect(), kinds })
    }

    /// For a text that is no file, such as a commit message.
    pub fn of_message(reader: &Reader, name: &BString, text: &[u8]) -> Result<Self> {
        let blob = Blob { id: reader.repo.lend_blob(text.to_vec())?, language: Language::Prose };
        Ok(Self { kinds: vec![Kind::WithNothingToCheck], pages: vec![Page::new(name.clone(), blob)] })
    }

    pub fn page(&self, path: &[u8]) -> Option<&Page> {
        self.pages.binary_search_by(|page| page.path.as_slice().cmp(path)).ok().map(|at| &self.pages[at])
    }

    /// Asks git's attributes whose each page is. One that has changed hands loses its results.
    pub fn assign_provenance(
        &mut self,
        reader: &Reader,
        view: View,
        is_asked: impl Fn(&Page) -> bool,
    ) -> Result<()> {
        let pages: Vec<_> = self.pages.iter_mut().filter(|page| is_asked(page)).collect();
        let described: Vec<_> = pages.iter().map(|page| (&page.path, page.says_it_is_generated)).collect();
        let found = provenance::of_each(&reader.repo, view, &described)?;
        for (page, provenance) in
            pages.into_iter().zip(found).filter(|(page, found)| page.provenance != *found)
        {
            (page.provenance, page.citations, page.references) = (provenance, None, None);
        }
        Ok(())
    }

    pub fn census(&self, snapshot: &Snapshot, selection: &Selection) -> Census {
        let paths =
            snapshot.files.iter().chain(&snapshot.gitlinks).take_while(|_| !selection.paths.is_empty());
        let tracked: FxHashSet<_> = paths.flat_map(|(path, _)| select::with_folders(path)).collect();
        let unmatched = selection.paths.iter().filter(|asked| !tracked.contains(asked.as_slice()));
        let mut census = Census { unmatched_paths: unmatched.cloned().collect(), ..Census::default() };
        for (at, kind) in self.kinds.iter().enumerate() {
            match kind {
                Kind::PassedOver => {}
                Kind::Excluded => census.excluded += 1,
                Kind::Unread(why) => census.unread.push((snapshot.files[at].0.clone(), *why)),
                Kind::WithNothingToCheck | Kind::Page { .. } => census.scanned += 1,
            }
        }
        census
    }
}

impl Page {
    fn new(path: BString, blob: Blob) -> Self {
        Self {
            path,
            blob,
            is_archive: false,
            says_it_is_generated: false,
            provenance: Provenance::Own,
            citations: None,
            references: None,
        }
    }

    pub fn is_like(&self, file: &CitingFile) -> bool {
        (self.blob, self.provenance) == (file.blob, file.provenance)
    }

    pub fn is_judged(&self) -> bool {
        self.citations.is_some() && self.references.is_some()
    }

    pub fn open(&self, reader: &Reader) -> Result<CitingFile> {
        let &Self { blob, is_archive, provenance, .. } = self;
        let scan = scan_blob(reader, blob)?.unwrap_or_default();
        Ok(CitingFile { path: self.path.clone(), blob, is_archive, provenance, scan })
    }
}
