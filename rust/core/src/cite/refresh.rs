//! Brings the results of all pages up to date, and judges only those whose inputs have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::BString;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::contest::Contest;
use super::inventory::{CitingFile, Inventory, Page};
use super::numbered::{self, CitationSummary, Dated, Judged, Numbered, Unfinished};
use super::record::Record;
use super::reference::{Checked, CheckedReference, Checker};
use super::resolve::Resolver;
use super::results::{Part, Results, keys_of_files};
use super::setting::Setting;
use crate::cache::Cache;
use crate::error::Result;
use crate::inputs::{Changed, Input, Inputs, Keys};

/// A page that is read in this survey, with its results. They are empty while its `Page` has none.
pub struct Opened {
    pub file: CitingFile,
    pub judged: Judged,
    pub references: Vec<CheckedReference>,
}

pub struct Refresh<'a, 'b> {
    setting: &'a mut Setting<'b>,
    pages: &'a mut [Page],
    /// By position among `pages`.
    opened: BTreeMap<usize, Opened>,
    /// The positions of the pages that were judged.
    judged: FxHashSet<usize>,
    earlier: Option<&'a Results>,
    /// Since `earlier`.
    changed: Changed,
    /// All the records must be handed out anew.
    reassigns: bool,
    /// Whether the results will be kept for the next survey.
    is_kept: bool,
}

impl<'a, 'b> Refresh<'a, 'b> {
    /// Drops the results that no longer hold. `earlier` comes with what has changed since, and with whether the records have.
    pub fn new(
        setting: &'a mut Setting<'b>,
        inventory: &'a mut Inventory,
        earlier: Option<(&'a Results, Changed, bool)>,
        is_kept: bool,
    ) -> Self {
        let (pages, opened, judged) = (&mut inventory.pages[..], BTreeMap::new(), FxHashSet::default());
        let Some((earlier, changed, have_records_changed)) = earlier else {
            for page in &mut *pages {
                (page.citations, page.references) = (None, None);
            }
            return Self {
                setting,
                pages,
                opened,
                judged,
                earlier: None,
                changed: Changed::default(),
                reassigns: true,
                is_kept,
            };
        };
        // A record may leave a page that is outside the paths asked for only once that page is gone.
        let reassigns =
            have_records_changed || changed.has(Input::Paths) && !setting.request.selection.paths.is_empty();
        let mut refresh =
            Self { setting, pages, opened, judged, earlier: Some(earlier), changed, reassigns, is_kept };
        refresh.drop_results();
        refresh
    }

    fn drop_results(&mut self) {
        let changed = &self.changed;
        for page in &mut *self.pages {
            page.citations.take_if(|part| changed.has_any(&part.inputs));
            page.references.take_if(|part| changed.has_any(&part.inputs));
        }
    }

    /// Gives the pages that had to be judged, and those that are among the `focus` or cite a file of it. Without a
    /// focus it gives all. It also tells how many had to be judged.
    pub fn run(mut self, focus: Option<&BTreeSet<BString>>) -> Result<(Vec<Opened>, usize)> {
        let is_in_focus = in_focus(focus);
        self.open(|page| !page.is_judged() || is_in_focus(page))?;
        let needs_history = self.check_references()?;
        if self.earlier.is_some_and(|earlier| earlier.history.is_some() != needs_history) {
            self.changed.add(Input::NeedForHistory);
            self.drop_results();
            self.reassigns = true;
        }
        if needs_history {
            self.setting.read_history(self.pages)?;
        } else {
            self.setting.resolver = None;
        }
        self.judge_citations()?;
        // A page that was opened late may have lost its references from the cache.
        self.check_references()?;
        Ok((self.opened.into_values().collect(), self.judged.len()))
    }

    /// A result that the cache has lost is dropped, and so worked out again.
    fn open(&mut self, is_wanted: impl Fn(&Page) -> bool + Sync) -> Result<()> {
        let (reader, known) = (&self.setting.reader, &self.opened);
        let wanted = self
            .pages
            .par_iter_mut()
            .enumerate()
            .filter(|(at, page)| !known.contains_key(at) && is_wanted(page));
        let opened = wanted.map(|(at, page)| {
            let judged = body_of(&reader.cache, &mut page.citations);
            let references = body_of(&reader.cache, &mut page.references);
            Ok((at, Opened { file: page.open(reader)?, judged, references }))
        });
        let opened = opened.collect::<Result<Vec<_>>>()?;
        self.opened.extend(opened);
        Ok(())
    }

    /// Gives its key in the cache.
    fn keep(&self, value: &impl Serialize) -> u128 {
        if self.is_kept { self.setting.reader.cache.keep(value) } else { 0 }
    }

    fn part<Summary>(
        &self,
        body: &impl Serialize,
        about: Keys,
        inputs: &Inputs,
        needs_history: bool,
        summary: Summary,
    ) -> Arc<Part<Summary>> {
        Arc::new(Part { inputs: inputs.take(), about, body: self.keep(body), needs_history, summary })
    }

    fn own_need_for_history(&self, file: &CitingFile) -> bool {
        numbered::needs_history(file, |name| {
            self.setting.tree.ending_in(name).any(|path| self.setting.snapshot.has_file(path))
        })
    }

    /// Tells whether anything in the repository needs history.
    fn check_references(&mut self) -> Result<bool> {
        let due: Vec<_> =
            self.opened.keys().copied().filter(|at| self.pages[*at].references.is_none()).collect();
        let files: Vec<_> = due.iter().map(|at| (&self.opened[at].file, Inputs::default())).collect();
        let checked = check_references(self.setting, self.pages, &files)?;
        let parts = checked.par_iter().zip(&files).map(|(checked, (_, inputs))| {
            let about = keys_of_files(checked.references.iter().flat_map(CheckedReference::files));
            self.part(&checked.references, about, inputs, checked.needs_history, checked.summary.clone())
        });
        let parts: Vec<_> = parts.collect();
        for ((at, part), checked) in due.iter().zip(parts).zip(checked) {
            self.pages[*at].references = Some(part);
            self.opened.get_mut(at).expect("an open page").references = checked.references;
            self.judged.insert(*at);
        }
        let needs_it = |(at, page): (usize, &Page)| {
            page.references.as_ref().is_some_and(|part| part.needs_history)
                || match &page.citations {
                    Some(part) => part.needs_history,
                    None => self.own_need_for_history(&self.opened[&at].file),
                }
        };
        Ok(self.pages.iter().enumerate().any(needs_it))
    }

    fn judge_citations(&mut self) -> Result<()> {
        let records = &self.setting.request.records.clone();
        self.open(|page| page.citations.is_none())?;
        let contest = self.contest(records)?;
        let is_due = |page: &Page| page.citations.is_none() || contest.involves(page);
        self.open(is_due)?;
        let due: Vec<_> = self.opened.keys().copied().filter(|at| is_due(&self.pages[*at])).collect();
        let inputs: Vec<_> = due.iter().map(|_| Inputs::default()).collect();
        let outcomes = match &self.setting.resolver {
            Some(resolver) => self.date_and_judge(resolver, &due, &inputs, &contest)?,
            None => due.iter().map(|_| (CitationSummary::default(), Some(Judged::default()))).collect(),
        };
        let parts =
            outcomes.into_par_iter().zip(&due).zip(&inputs).map(|(((mut summary, judged), at), inputs)| {
                let (page, opened) = (&self.pages[*at], &self.opened[at]);
                summary.mark_used_records(&judged.as_ref().unwrap_or(&opened.judged).citations);
                let Some(judged) = judged else {
                    let kept = page.citations.as_deref().expect("the results that it keeps").clone();
                    summary.inputs_of_each = kept.summary.inputs_of_each;
                    return (Arc::new(Part { summary, ..kept }), None);
                };
                let needs_history = inputs.collect(|| self.own_need_for_history(&opened.file));
                (
                    self.part(&judged, keys_of_files(judged.files()), inputs, needs_history, summary),
                    Some(judged),
                )
            });
        for (at, (part, judged)) in due.iter().zip(parts.collect::<Vec<_>>()) {
            self.pages[*at].citations = Some(part);
            if let Some(judged) = judged {
                self.opened.get_mut(at).expect("an open page").judged = judged;
                self.judged.insert(*at);
            }
        }
        Ok(())
    }

    /// The pages that have no results must be open.
    fn contest<'c>(&self, records: &'c [Record]) -> Result<Contest<'c>> {
        let Setting { snapshot, request, resolver, .. } = &*self.setting;
        let (Some(earlier), Some(resolver), false) =
            (self.earlier, resolver, self.reassigns || records.is_empty())
        else {
            return Ok(Contest::for_all(records));
        };
        let edited: Vec<_> = (self.opened.iter().filter(|(at, _)| self.pages[**at].citations.is_none()))
            .map(|(_, opened)| &opened.file)
            .filter(|file| self.with_same_past(file).is_none())
            .collect();
        let now = Numbered { resolver, snapshot, request }.date(&edited)?;
        let then = earlier.inventory.pages.iter();
        let then: Vec<_> =
            then.filter_map(|page| Some((&page.path, &page.citations.as_ref()?.summary))).collect();
        let is_as_it_was = |path: &BString| {
            self.pages.binary_search_by_key(&path, |page| &page.path).is_ok()
                && edited.binary_search_by_key(&path, |file| &file.path).is_err()
        };
        let now = now.iter().map(|page| (&page.file.path, &page.summary));
        let changed: Vec<_> =
            then.iter().copied().filter(|(path, _)| !is_as_it_was(path)).chain(now.clone()).collect();
        Ok(Contest::after(records, &changed, then.into_iter().chain(now).map(|(_, summary)| summary)))
    }

    /// For each page that is `due`: its summary, and its results unless it keeps those that it has.
    fn date_and_judge(
        &self,
        resolver: &Resolver,
        due: &[usize],
        inputs: &[Inputs],
        contest: &Contest,
    ) -> Result<Vec<(CitationSummary, Option<Judged>)>> {
        let Setting { snapshot, request, reader, .. } = &*self.setting;
        let numbered = Numbered { resolver, snapshot, request };
        let mut dated = numbered.date(&due.iter().map(|at| &self.opened[at].file).collect::<Vec<_>>())?;
        reader.forget_what_was_read();
        for Dated { file, summary, .. } in dated.iter_mut().filter(|_| !self.reassigns) {
            if let Some(before) = self.with_same_past(file) {
                summary.assigned.clone_from(&before.summary.assigned);
            }
        }
        numbered.assign_records(&mut dated, contest);
        // A page that was dated only to compete for records keeps its results if it got the same ones.
        let is_stale = |at: &usize| {
            let kept = self.pages[due[*at]].citations.as_ref();
            kept.is_none_or(|kept| kept.summary.records != dated[*at].summary.records)
        };
        let stale: Vec<_> = (0..due.len()).filter(is_stale).collect();
        let mut pages: Vec<_> = stale.par_iter().map(|at| self.start_on(&dated[*at], &inputs[*at])).collect();
        numbered.judge(&mut pages)?;
        reader.forget_what_was_read();
        let judged: Vec<_> =
            pages.into_par_iter().map(|page| (self.keep(&page.inputs_of_each), page.judged)).collect();
        let mut outcomes: Vec<_> = dated.into_par_iter().map(|page| (page.summary, None)).collect();
        for (at, (inputs_of_each, judged)) in stale.into_iter().zip(judged) {
            (outcomes[at].0.inputs_of_each, outcomes[at].1) = (inputs_of_each, Some(judged));
        }
        Ok(outcomes)
    }

    /// The results that a page had, if it has neither been edited since, nor got another past.
    fn with_same_past(&self, file: &CitingFile) -> Option<&Part<CitationSummary>> {
        let page = self.earlier?.inventory.page(&file.path).filter(|page| page.is_like(file))?;
        page.citations.as_deref().filter(|part| !self.changed.has_any(&part.summary.dating_inputs))
    }

    fn start_on<'c>(&self, dated: &'c Dated, inputs: &'c Inputs) -> Unfinished<'c> {
        let (cache, mut page) = (&self.setting.reader.cache, Unfinished::new(dated, inputs));
        if let Some(before) =
            self.with_same_past(dated.file).filter(|it| it.summary.records == dated.summary.records)
            && let Some((judged, inputs_of_each)) =
                cache.find(before.body).zip(cache.find(before.summary.inputs_of_each))
        {
            page.reuse(judged, inputs_of_each, &self.changed);
        }
        page
    }
}

/// Reads history if some reference of `files` needs it.
fn check_references(
    setting: &mut Setting,
    pages: &[Page],
    files: &[(&CitingFile, Inputs)],
) -> Result<Vec<Checked>> {
    let Some(options) = &setting.request.references else {
        return Ok(files.iter().map(|_| Checked::default()).collect());
    };
    setting.vocabulary.learn_words_of(
        &setting.reader,
        setting.snapshot,
        files.iter().map(|(file, _)| *file),
    )?;
    let glances = Checker::new(setting, options, files).glance_at_all()?;
    if glances.need_history() {
        setting.read_history(pages)?;
    }
    Checker::new(setting, options, files).finish(glances)
}

fn body_of<T: Default + DeserializeOwned, Summary>(
    cache: &Cache,
    part: &mut Option<Arc<Part<Summary>>>,
) -> T {
    let body = part.as_ref().and_then(|part| cache.find(part.body));
    part.take_if(|_| body.is_none());
    body.unwrap_or_default()
}

fn in_focus(focus: Option<&BTreeSet<BString>>) -> impl Fn(&Page) -> bool {
    let keys: FxHashSet<_> = focus.into_iter().flatten().map(|path| Input::File(path).key()).collect();
    move |page| {
        let cited = page.citations.iter().flat_map(|part| part.about.iter());
        let mut about = cited.chain(page.references.iter().flat_map(|part| part.about.iter()));
        focus.is_none_or(|focus| focus.contains(&page.path) || about.any(|key| keys.contains(&key)))
    }
}
