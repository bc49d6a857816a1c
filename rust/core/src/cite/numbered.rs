//! Dates and judges the citations of some pages, and checks their figures.

use std::cmp::Reverse;

use bstr::BString;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::citation::Citation;
use super::contest::Contest;
use super::dating::{Dater, Lineage, Writing};
use super::figure::{self, CheckedFigure};
use super::inventory::CitingFile;
use super::judge::{Base, Case, Judge};
use super::provenance::Provenance;
use super::record::{self, Subject};
use super::resolve::Resolver;
use super::scan::lists::Neighbours;
use super::scan::{self, Language, Mention};
use super::survey::Request;
use crate::cache;
use crate::error::{Result, unless_missing};
use crate::git::{Oid, Snapshot, path};
use crate::inputs::{Changed, Input, Inputs, Keys, Noted, note};

/// Between two batches, what was learnt can be moved from memory to disk.
const CITATIONS_AT_ONCE: usize = 12_000;

/// The results of one page.
#[derive(Default, Serialize, Deserialize)]
pub struct Judged {
    #[expect(clippy::vec_box, reason = "they are large, and go into the list of the survey")]
    pub citations: Vec<Box<Citation>>,
    pub figures: Vec<CheckedFigure>,
}

/// A record can pass from a citation of one page to that of another. This tells without reading a page whether it may
/// take part in that, and which records it has.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CitationSummary {
    /// The inputs of the dating alone.
    pub dating_inputs: Keys,
    /// The key in the cache of the inputs of each mention that was dated. With them, only those of a page's citations
    /// are judged again that cite a file which has changed.
    pub inputs_of_each: u128,
    /// The names of the files that it cites or has cited.
    pub names: Keys,
    /// For each citation whose file has had several names, those names.
    pub aliases: Vec<Keys>,
    pub assigned: Vec<Assigned>,
    /// A digest of the records in `assigned`, wherever they stand among the others.
    pub records: u128,
}

/// The committed and the local record of one mention, by their index in the request.
#[derive(Clone, Serialize, Deserialize)]
pub struct Assigned {
    pub mention: usize,
    pub records: [Option<usize>; 2],
    /// Whether each speaks for a citation. The mention may turn out to be none.
    pub are_used: [bool; 2],
}

/// The mentions of one page that may be citations, by index, each with its past.
pub struct Dated<'a> {
    pub file: &'a CitingFile,
    lineages: Vec<(usize, Lineage)>,
    pub summary: CitationSummary,
}

/// The results of a page while it is being judged.
pub struct Unfinished<'a> {
    dated: &'a Dated<'a>,
    pub judged: Judged,
    /// For each mention that was dated; `None` until it is judged.
    pub inputs_of_each: Vec<Option<Keys>>,
    inputs: &'a Inputs,
}

impl<'a> Unfinished<'a> {
    /// `inputs` is the place for those of the whole page.
    pub fn new(dated: &'a Dated, inputs: &'a Inputs) -> Self {
        Self { dated, judged: Judged::default(), inputs_of_each: vec![None; dated.lineages.len()], inputs }
    }

    /// Takes over those of an earlier survey's results whose inputs have not changed. The page, its past and its records
    /// must be as they were then.
    pub fn reuse(&mut self, mut judged: Judged, mut inputs_of_each: Vec<Option<Keys>>, changed: &Changed) {
        for keys in &mut inputs_of_each {
            keys.take_if(|keys| changed.has_any(keys));
        }
        let position = |mention: usize| self.dated.lineages.partition_point(|(other, _)| *other < mention);
        judged.citations.retain(|citation| inputs_of_each[position(citation.mention)].is_some());
        (self.judged, self.inputs_of_each) = (judged, inputs_of_each);
    }
}

/// Words such as `timeout:30` alone are no reason to read a long history. `has_name` tells whether a file has that name.
pub fn needs_history(file: &CitingFile, has_name: impl Fn(&[u8]) -> bool) -> bool {
    let may_cite = |it: &Mention| {
        let path = &it.spelling.path;
        path.is_empty()
            || path.iter().any(|byte| b"./".contains(byte))
            || Language::recognises(path)
            || has_name(it.spelling.file_name())
    };
    let is_needed = !file.scan.figures.is_empty() || file.scan.mentions.iter().any(may_cite);
    if !is_needed && !file.scan.mentions.is_empty() {
        note(Input::NeedForHistory);
    }
    is_needed
}

pub struct Numbered<'a> {
    pub resolver: &'a Resolver,
    pub snapshot: &'a Snapshot,
    pub request: &'a Request,
}

impl Numbered<'_> {
    fn may_cite(&self, mention: &Mention) -> bool {
        let (resolver, spelling) = (self.resolver, &mention.spelling);
        let is_known = |path: &[u8]| {
            Language::recognises(path)
                || !resolver.submodules.is_empty() && path.iter().any(|byte| b"./".contains(byte))
                || !resolver.main.history.paths_named(path::file_name(path)).is_empty()
        };
        (!resolver.forge.is_foreign(spelling) || resolver.may_be_ours(spelling))
            && (spelling.path.is_empty()
                || spelling.is_own_file()
                || is_known(&spelling.path)
                || spelling.readings.iter().any(|(it, _)| is_known(it)))
    }

    pub fn date<'a>(&self, files: &[&'a CitingFile]) -> Result<Vec<Dated<'a>>> {
        let (history, dater) = (&self.resolver.main.history, Dater::new(&self.resolver.main));
        let lineages_of = |file: &CitingFile| -> Result<Vec<_>> {
            let mentions = &file.scan.mentions;
            let wanted: Vec<_> = (0..mentions.len()).filter(|it| self.may_cite(&mentions[*it])).collect();
            let is_a_file = !wanted.is_empty() && self.request.message.is_none();
            let lineages = match is_a_file.then(|| history.path_id(&file.path)).flatten() {
                Some(path) => dater.date(path, file.blob.id, &wanted)?,
                None => wanted.iter().map(|it| just_written(file, *it)).collect(),
            };
            Ok(wanted.into_iter().zip(lineages).collect())
        };
        history.repo.progress.begin("dating citations", files.len());
        let pages = files.par_iter().with_max_len(8).map(|&file| {
            history.repo.progress.tick()?;
            let inputs = Inputs::default();
            let mut page = Dated {
                file,
                lineages: inputs.collect(|| lineages_of(file))?,
                summary: CitationSummary::default(),
            };
            let (mut names, mut aliases) = (Vec::new(), Vec::new());
            for subject in page.subjects() {
                let first = names.len();
                names.extend(subject.file_names().into_iter().map(|name| Input::Name(name).key()));
                aliases.extend((names.len() > first + 1).then(|| names[first..].iter().copied().collect()));
            }
            page.summary.aliases = aliases;
            (page.summary.names, page.summary.dating_inputs) = (names.into_iter().collect(), inputs.take());
            Ok(page)
        });
        pages.collect()
    }

    /// `pages` must include each that `contest` involves. A citation that it is not about keeps the records that it has.
    pub fn assign_records(&self, pages: &mut [Dated], contest: &Contest) {
        let Request { records, selection, requires_records, .. } = self.request;
        if records.is_empty() {
            return;
        }
        let subjects: Vec<_> = pages.iter().flat_map(Dated::subjects).collect();
        let is_accounted_for = |path: &[u8]| selection.is_asked_for(path) || !self.snapshot.has_file(path);
        let in_play: Vec<_> = (0..records.len())
            .filter(|index| contest.is_about(path::file_name(&records[*index].written)))
            .collect();
        let [mut committed, local] = [false, true]
            .map(|are_local| record::assign(records, &in_play, are_local, &subjects, is_accounted_for));
        if *requires_records {
            record::share_with_doubles(&mut committed, &subjects);
        }
        let competes =
            |subject: &Subject| subject.file_names().into_iter().any(|name| contest.is_about(name));
        let found = committed.into_iter().zip(local).zip(&subjects);
        let found: Vec<_> =
            found.map(|(records, subject)| competes(subject).then_some(records.into())).collect();
        let mut found = found.into_iter();
        for Dated { lineages, summary, .. } in pages {
            let assigned = lineages.iter().zip(found.by_ref()).map(|(&(mention, _), records)| Assigned {
                mention,
                records: records.unwrap_or_else(|| summary.records_of(mention)),
                are_used: [false; 2],
            });
            summary.assigned = assigned.filter(|it| it.records != [None; 2]).collect();
            let contents =
                |it: &Assigned| (it.mention, it.records.map(|index| index.map(|index| &records[index])));
            if !summary.assigned.is_empty() {
                summary.records = cache::digest(&summary.assigned.iter().map(contents).collect::<Vec<_>>());
            }
        }
    }

    /// Adds to each of `pages` the results that it lacks.
    pub fn judge(&self, pages: &mut [Unfinished]) -> Result<()> {
        let (request, main) = (self.request, &self.resolver.main);
        let judge = Judge {
            resolver: self.resolver,
            dater: &Dater::new(main),
            snapshot: self.snapshot,
            base: request.base.filter(|_| !pages.is_empty()).map(|id| Base::new(main, id)).transpose()?,
            requires_records: request.requires_records,
            wants_edits: request.references.as_ref().is_some_and(|options| options.wants_edits),
            wants_stories: request.wants_stories,
        };
        let former_numbers: Vec<_> = pages.iter().map(|page| page.dated.former_numbers()).collect();
        // By target and then by age, so that each version of a file is read once.
        let mut order = Vec::new();
        for (page, Unfinished { dated, inputs_of_each, .. }) in pages.iter().enumerate() {
            let lineages = dated.lineages.iter().enumerate();
            for (at, (mention, lineage)) in lineages.filter(|(at, _)| inputs_of_each[*at].is_none()) {
                let born =
                    lineage.numberings().next().and_then(|it| main.history.node(it[it.len() - 1].commit));
                order.push((
                    dated.file.scan.mentions[*mention].spelling.file_name(),
                    Reverse(born),
                    page,
                    at,
                ));
            }
        }
        order.par_sort_unstable();
        let progress = &main.reader.repo.progress;
        progress.begin("following cited lines", order.len());
        for batch in order.chunks(CITATIONS_AT_ONCE) {
            main.reader.cache.save_if_large();
            let judged = batch.par_iter().with_max_len(256).map(|&(.., page, at)| {
                progress.tick()?;
                let citation =
                    Noted::of(|| self.judge_one(&judge, pages[page].dated, at, &former_numbers[page]));
                Ok((page, at, citation.transpose()?))
            });
            for (page, at, Noted { value: citation, keys }) in judged.collect::<Result<Vec<_>>>()? {
                pages[page].inputs_of_each[at] = Some(keys);
                pages[page].judged.citations.extend(citation);
            }
        }
        pages.par_iter_mut().try_for_each(|Unfinished { dated, judged, inputs, inputs_of_each }| {
            judged.citations.sort_by_key(|citation| citation.mention);
            judged.figures = inputs.collect(|| self.check_figures(dated.file))?;
            inputs.extend(
                inputs_of_each.iter().flatten().chain([&dated.summary.dating_inputs]).flat_map(Keys::iter),
            );
            Ok(())
        })
    }

    fn judge_one(
        &self,
        judge: &Judge,
        page: &Dated,
        at: usize,
        former: &FormerNumbers,
    ) -> Result<Option<Box<Citation>>> {
        let CitingFile { path, blob, is_archive, provenance, scan } = page.file;
        let (main, (index, lineage)) = (&self.resolver.main, &page.lineages[at]);
        let (mention, neighbours) = (&scan.mentions[*index], Neighbours::of(&scan.mentions, *index));
        let [record, local_record] =
            page.summary.records_of(*index).map(|it| it.map(|it| &self.request.records[it]));
        let case = Case {
            file: path,
            blob: blob.id,
            is_archive: *is_archive,
            provenance: *provenance,
            mention,
            lineage,
            copies: 0,
            record,
            local_record,
            neighbours: neighbours.as_ref(),
            numbers_changed_hands: former.contains(&(mention.spelling.file_name(), &mention.cited)),
        };
        Ok(judge.judge(&case)?.map(|verdict| {
            Box::new(Citation {
                file: 0,
                mention: *index,
                record: None,
                local_record: None,
                verdict,
                identity: identity(lineage),
                first_written: lineage
                    .first_commit
                    .and_then(|id| main.history.node(Some(id)))
                    .map(|it| main.name(it)),
                numbers: numbers(lineage),
            })
        }))
    }

    fn check_figures(&self, file: &CitingFile) -> Result<Vec<CheckedFigure>> {
        let figures =
            file.scan.figures.iter().filter(|_| !file.is_archive && file.provenance == Provenance::Own);
        let check = |it| unless_missing(figure::check(self.resolver, &file.path, it)).map(Option::flatten);
        figures.filter_map(|it| check(it).transpose()).collect()
    }
}

/// For each citation of a page that was renumbered: the name of its file, and the numbers that it had before.
type FormerNumbers<'a> = FxHashSet<(&'a [u8], &'a scan::Cited)>;

impl Dated<'_> {
    fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let mentions = &self.file.scan.mentions;
        self.lineages.iter().map(|(index, lineage)| Subject {
            file: &self.file.path,
            mention: &mentions[*index],
            lineage,
            neighbours: Neighbours::of(mentions, *index),
        })
    }

    fn former_numbers(&self) -> FormerNumbers<'_> {
        let name = |index: usize| self.file.scan.mentions[index].spelling.file_name();
        let all = self.lineages.iter();
        all.filter_map(|(index, lineage)| Some((name(*index), &lineage.numberings().nth(1)?[0].cited)))
            .collect()
    }
}

impl CitationSummary {
    pub fn records_of(&self, mention: usize) -> [Option<usize>; 2] {
        let found = self.assigned.binary_search_by_key(&mention, |it| it.mention);
        found.map_or([None; 2], |at| self.assigned[at].records)
    }

    pub fn mark_used_records(&mut self, citations: &[Box<Citation>]) {
        for assigned in &mut self.assigned {
            let found = citations.binary_search_by_key(&assigned.mention, |citation| citation.mention);
            assigned.are_used =
                found.map_or([false; 2], |at| [!citations[at].verdict.record_superseded, true]);
        }
    }

    pub fn used_records(&self) -> impl Iterator<Item = usize> {
        let all = self.assigned.iter().flat_map(|it| it.records.into_iter().zip(it.are_used));
        all.filter_map(|(record, is_used)| record.filter(|_| is_used))
    }
}

impl Judged {
    /// The files that they are about.
    pub fn files(&self) -> impl Iterator<Item = &BString> {
        let cited = self.citations.iter().flat_map(|it| it.verdict.home.iter().chain(&it.verdict.target));
        cited.chain(self.figures.iter().flat_map(|it| &it.documents))
    }
}

fn just_written(file: &CitingFile, index: usize) -> Lineage {
    let Mention { spelling, cited, context, .. } = file.scan.mentions[index].clone();
    let writing = Writing {
        commit: None,
        file: file.path.clone(),
        blob: file.blob.id,
        index: index as u32,
        spelling,
        cited,
        context,
        is_firmly_paired: false,
    };
    Lineage { writings: vec![writing], ..Lineage::default() }
}

fn identity(lineage: &Lineage) -> u128 {
    cache::digest(
        &lineage.numberings().next().and_then(<[_]>::last).map(|it| (it.commit, &it.file, it.index)),
    )
}

fn numbers(lineage: &Lineage) -> Vec<(scan::Lines, Option<Oid>)> {
    let numbered = lineage.numberings().filter_map(|writings| match writings[0].cited {
        scan::Cited::Lines(lines) => Some((lines, writings.iter().rev().find_map(|writing| writing.commit))),
        scan::Cited::Name(_) => None,
    });
    numbered.collect()
}
