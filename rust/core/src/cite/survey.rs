//! One run: scan every file, date every citation, and judge it. What an earlier run found is kept where it still holds.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::BString;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::citation::{Citation, Reason, Status, Verdict};
use super::engine::Engine;
use super::figure::CheckedFigure;
use super::inventory::{Census, CitingFile, Earlier, Inventory, Page};
use super::numbered::Judged;
use super::reader::Reader;
use super::record::Record;
use super::reference::{self, CheckedReference, Passed, Ruling};
use super::refresh::{Opened, Refresh};
use super::repair;
use super::resolve::Resolver;
use super::results::Results;
use super::scan::{Ignore, Language, Mention, Reference};
use super::select::{self, Selection};
use super::setting::Setting;
use crate::cache;
use crate::error::Result;
use crate::git::{Oid, Snapshot, View};

#[derive(Clone)]
pub struct Request {
    pub view: View,
    pub selection: Selection,
    /// Only the pages among these files, and those that cite one of them, are of interest. The survey has those, and
    /// any other page that it had to judge.
    pub focus: Option<BTreeSet<BString>>,
    pub base: Option<Oid>,
    pub records: Arc<[Record]>,
    /// It differs if they do.
    pub digest_of_records: u128,
    /// Every citation must have a committed record.
    pub requires_records: bool,
    /// Where a forge shows this project, besides the addresses of its remotes.
    pub urls: Vec<String>,
    /// A name and a text to check in place of the files, as just written.
    pub message: Option<(BString, Vec<u8>)>,
    /// Without these, only citations are checked.
    pub references: Option<reference::Options>,
    /// The survey will be asked for stories, for names in place of numbers, or about the sides of a conflict. Those need
    /// more than is kept of a result, so every page is judged anew.
    pub wants_stories: bool,
}

impl Request {
    /// Requests that differ in these things share no results.
    fn name_of_results(&self, engine: &Engine, is_of_a_commit: bool) -> u128 {
        let wishes =
            self.references.as_ref().map(|it| (it.wants_edits, it.wants_removed_names, it.wants_births));
        let root = engine.repo.root.as_os_str().as_encoded_bytes();
        cache::digest(&(root, is_of_a_commit, &self.selection, self.base, self.requires_records, wishes))
    }
}

pub struct Survey {
    pub(super) reader: Arc<Reader>,
    pub(super) view: View,
    pub records: Arc<[Record]>,
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) resolver: Option<Resolver>,
    pub(super) has_stories: bool,
    /// Sorted by path.
    pub files: Vec<CitingFile>,
    /// In the order of the files, and then of reading.
    pub citations: Vec<Box<Citation>>,
    /// In the same order.
    pub references: Vec<CheckedReference>,
    pub passed_references: Passed,
    pub figures: Vec<CheckedFigure>,
    /// Inline exemptions that are malformed or exempt nothing, by file.
    pub idle_ignores: Vec<(usize, Ignore)>,
    /// Submodules whose checkout is not their gitlink: the path, the gitlink and the checkout.
    pub drifted_submodules: Vec<(BString, Oid, Oid)>,
    pub absent_submodules: Vec<BString>,
    /// The request's records whose citation was looked for and is gone, by index.
    pub orphaned_records: Vec<usize>,
    pub census: Census,
    /// How many pages were judged, as opposed to having kept all their results.
    pub judged_pages: usize,
}

impl Survey {
    pub fn run(engine: &Engine, request: &Request) -> Result<Self> {
        let is_kept = engine.cache.is_on_disk() && request.message.is_none() && !request.wants_stories;
        let name = request.name_of_results(engine, matches!(request.view, View::Commit(_)));
        let find_earlier =
            || engine.results(name).or_else(|| engine.results(request.name_of_results(engine, false)));
        let (snapshot, earlier) =
            rayon::join(|| engine.snapshot(request.view), || is_kept.then(find_earlier));
        let (snapshot, earlier) = (snapshot?, earlier.flatten());
        let positions = earlier.as_ref().map(|it| snapshot.positions_in(&it.snapshot)).unwrap_or_default();
        let mut setting = Setting::new(engine, request, &snapshot)?;
        let mut inventory = take_inventory(&setting, earlier.as_deref(), &positions, engine.has_held(name))?;

        let records = request.digest_of_records;
        let changed =
            earlier.as_ref().map(|it| setting.changed_since(it, &positions, &inventory.pages)).transpose()?;
        let since = earlier
            .as_deref()
            .zip(changed.flatten())
            .map(|(it, changed)| (it, changed, it.records != records));
        // A change to a submodule affects the citations of all that is in it.
        let is_a_submodule = |path: &BString| snapshot.gitlinks.iter().any(|(other, _)| other == path);
        let focus = request.focus.as_ref().filter(|focus| !focus.iter().any(is_a_submodule));
        let (opened, judged_pages) = Refresh::new(&mut setting, &mut inventory, since, is_kept).run(focus)?;

        let (digest, history, branches) =
            (setting.digest(), setting.history(), setting.tree.forge.branches().to_vec());
        let (answers, words) =
            (setting.questions.answers(), std::mem::take(&mut setting.vocabulary).into_words());
        let survey = Self { judged_pages, ..Self::of(setting, &inventory, opened)? };
        if is_kept {
            let is_as_before = |it: &Results| {
                (it.setting, it.records, &it.history) == (digest, records, &history)
                    && it.snapshot.files == snapshot.files
            };
            let is_new = judged_pages > 0 || !earlier.as_deref().is_some_and(is_as_before);
            if words.is_none() {
                inventory.pages.iter_mut().for_each(|page| page.references = None);
            }
            let words = words.unwrap_or_default();
            let mut results =
                Results { setting: digest, snapshot, inventory, history, branches, answers, words, records };
            results.drop_unused();
            engine.keep(name, results, is_new);
        }
        Ok(survey)
    }

    fn of(setting: Setting, inventory: &Inventory, mut opened: Vec<Opened>) -> Result<Self> {
        let Setting { request, snapshot, reader, submodules, resolver, .. } = setting;
        let mut drifted_submodules = Vec::new();
        for submodule in &*submodules {
            let drift = submodule.drift()?;
            drifted_submodules
                .extend(drift.map(|checkout| (submodule.path.clone(), submodule.gitlink, checkout)));
        }
        let summaries = || inventory.pages.iter().filter_map(|page| Some(&page.references.as_ref()?.summary));
        let linked: FxHashSet<_> = summaries().flat_map(|it| &it.linked_headings).collect();
        let idle_ignores = opened.par_iter_mut().enumerate().map(|(index, page)| {
            finish_page(&reader, inventory.page(&page.file.path).expect("a page"), index, page, &linked)
        });
        let idle_ignores = idle_ignores.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let mut survey = Self {
            reader,
            view: request.view,
            records: request.records.clone(),
            snapshot: snapshot.clone(),
            resolver,
            has_stories: request.wants_stories,
            files: Vec::with_capacity(opened.len()),
            citations: Vec::new(),
            references: Vec::new(),
            passed_references: summaries().map(|it| it.passed).sum(),
            figures: Vec::new(),
            idle_ignores,
            drifted_submodules,
            absent_submodules: submodules
                .iter()
                .filter(|it| it.is_absent())
                .map(|it| it.path.clone())
                .collect(),
            orphaned_records: Vec::new(),
            census: inventory.census(snapshot, &request.selection),
            judged_pages: 0,
        };
        for Opened { file, judged, references } in opened {
            survey.files.push(file);
            survey.citations.extend(judged.citations);
            survey.figures.extend(judged.figures);
            survey.references.extend(references);
        }
        survey.orphaned_records = survey.find_orphans(request, &inventory.pages);
        Ok(survey)
    }

    pub fn mention(&self, citation: &Citation) -> &Mention {
        &self.files[citation.file].scan.mentions[citation.mention]
    }

    /// Whether a citation is in the syntax of a tool, or in a notebook.
    pub fn is_in_tool_syntax(&self, citation: &Citation) -> bool {
        self.mention(citation).tool.is_some() || self.files[citation.file].blob.language == Language::Notebook
    }

    pub fn reference(&self, checked: &CheckedReference) -> &Reference {
        &self.files[checked.file].scan.references[checked.reference]
    }

    fn find_orphans(&self, request: &Request, pages: &[Page]) -> Vec<usize> {
        let parts = pages.iter().filter_map(|page| page.citations.as_ref());
        let used: FxHashSet<_> = parts.flat_map(|part| part.summary.used_records()).collect();
        let was_read = |path: &BString| {
            request.message.is_none()
                && request.selection.is_asked_for(path)
                && !self.snapshot.is_unmerged(path)
                && self.census.unread.binary_search_by(|(it, _)| it.cmp(path)).is_err()
        };
        (0..request.records.len())
            .filter(|it| !used.contains(it) && was_read(&request.records[*it].file))
            .collect()
    }

    pub fn is_tracked(&self, path: &[u8]) -> bool {
        self.snapshot
            .files
            .iter()
            .chain(&self.snapshot.gitlinks)
            .any(|(it, _)| select::covers(path, it) || select::covers(it, path))
    }
}

/// `positions` tell where the snapshot of `earlier` has each of today's paths.
fn take_inventory(
    Setting { reader, request, snapshot, .. }: &Setting,
    earlier: Option<&Results>,
    positions: &[Option<usize>],
    knows_attributes: bool,
) -> Result<Inventory> {
    if let Some((name, text)) = &request.message {
        return Inventory::of_message(reader, name, text);
    }
    let earlier = earlier.map(|it| Earlier { inventory: &it.inventory, snapshot: &it.snapshot, positions });
    let mut inventory = Inventory::take(reader, snapshot, &request.selection, earlier)?;
    inventory.assign_provenance(reader, request.view, |page| !(knows_attributes && page.is_judged()))?;
    Ok(inventory)
}

/// Adds to a page's results what is not kept with them, and gives its inline exemptions that exempt nothing.
fn finish_page(
    reader: &Reader,
    page: &Page,
    index: usize,
    Opened { file, judged, references }: &mut Opened,
    linked_headings: &FxHashSet<&(BString, u32)>,
) -> Result<Vec<(usize, Ignore)>> {
    let summary = &page.citations.as_ref().expect("a page that was judged").summary;
    for citation in &mut judged.citations {
        let [record, local_record] = summary.records_of(citation.mention);
        let record = record.filter(|_| !citation.verdict.record_superseded);
        (citation.file, citation.record, citation.local_record) = (index, record, local_record);
    }
    for reference in &mut *references {
        reference.file = index;
    }
    for figure in &mut judged.figures {
        figure.file = index;
    }
    reference::withhold_unsafe(reader, file, references, linked_headings)?;
    let idle = apply_ignores(file, judged, references);
    repair::withhold_unsafe(file, &mut judged.citations);
    Ok(idle.into_iter().map(|ignore| (index, ignore)).collect())
}

/// Gives those that exempt nothing.
fn apply_ignores(file: &CitingFile, judged: &mut Judged, references: &mut [CheckedReference]) -> Vec<Ignore> {
    let (ignores, mut used) = (&file.scan.ignores, FxHashSet::default());
    if ignores.is_empty() {
        return Vec::new();
    }
    let mut is_ignored = |line: u32, is_sound: bool| {
        let covering = ignores.iter().position(|ignore| ignore.covers(line));
        used.extend(covering.filter(|_| !is_sound));
        covering.is_some()
    };
    for citation in &mut judged.citations {
        let (mention, verdict) = (&file.scan.mentions[citation.mention], &mut citation.verdict);
        let line = mention.start.line - mention.tool.as_ref().map_or(0, |tool| tool.lines_below_opener);
        if is_ignored(
            line,
            matches!(verdict.status, Status::Fresh | Status::Archived) && verdict.edited_code.is_none(),
        ) {
            *verdict = Verdict::unchecked(Reason::Ignored);
        }
    }
    for CheckedReference { reference, ruling, .. } in references {
        let is_sound = ruling.status == Status::Fresh && ruling.edited_code.is_none();
        if !is_sound && is_ignored(file.scan.references[*reference].line_to_ignore, false) {
            *ruling = Ruling { target: ruling.target.take(), ..Ruling::unchecked(Reason::Ignored) };
        }
    }
    judged.figures.retain(|it| !is_ignored(it.figure.at.line, it.is_there));
    ignores
        .iter()
        .enumerate()
        .filter(|(at, _)| !used.contains(at))
        .map(|(_, ignore)| ignore.clone())
        .collect()
}
