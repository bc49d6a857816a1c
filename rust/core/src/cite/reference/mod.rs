//! References without line numbers: paths, links, names, headings, commands and quoted code.
//!
//! Each is first looked for in the snapshot, and most hold there. One that does not is a fault only if it held when
//! it was written, so only those are dated and need history.

mod birth;
mod commands;
mod in_file;
mod moves;
mod names;
mod paths;
mod quotation;
mod records;
mod tree;
mod verdict;
mod vocabulary;
mod withhold;

use std::sync::Arc;

use bstr::BString;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::birth::Birth;
pub use self::commands::{AskRunner, Declared};
pub(super) use self::tree::Tree;
pub use self::verdict::{CheckedReference, Fault, Mending, Ruling};
pub(super) use self::vocabulary::{Vocabulary, Words};
pub(super) use self::withhold::withhold_unsafe;
use super::citation::{Reason, Status};
use super::inventory::CitingFile;
use super::provenance::Provenance;
use super::questions::Questions;
use super::reader::Reader;
use super::scan::{Claim, Reference};
use super::setting::Setting;
use super::timeline::Timeline;
use crate::error::{Result, unless_missing};
use crate::inputs::Inputs;

#[derive(Clone)]
pub struct Options {
    pub ask_runner: AskRunner,
    /// Whether a cited definition has been edited is wanted too.
    pub wants_edits: bool,
    /// `Fault::RemovedName` is wanted. Otherwise such a name is unchecked.
    pub wants_removed_names: bool,
    /// Those that hold are dated too.
    pub wants_births: bool,
}

/// The references that were not judged.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Passed {
    /// In records of the past, and in vendored and generated files.
    pub left_alone: usize,
    /// Names that the code uses and does not define, such as those of other projects.
    pub foreign: usize,
}

impl std::iter::Sum for Passed {
    fn sum<Each: Iterator<Item = Self>>(each: Each) -> Self {
        each.fold(Self::default(), |sum, it| Self {
            left_alone: sum.left_alone + it.left_alone,
            foreign: sum.foreign + it.foreign,
        })
    }
}

/// The results of one page.
#[derive(Default)]
pub(super) struct Checked {
    pub references: Vec<CheckedReference>,
    pub needs_history: bool,
    pub summary: ReferenceSummary,
}

/// What a survey must know of the references of every page, whether or not it reports them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ReferenceSummary {
    pub passed: Passed,
    /// The page and the line of each heading that this page links to.
    pub linked_headings: Vec<(BString, u32)>,
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    file: usize,
    index: usize,
    page: &'a CitingFile,
    reference: &'a Reference,
    /// Those of its page.
    inputs: &'a Inputs,
}

/// What the snapshot alone shows.
enum Glance {
    Settled(Ruling),
    /// History decides. Where it shows no fault, this ruling stands; without one, it was no reference.
    Open(Option<Ruling>),
    Foreign,
    Nothing,
}

pub(super) struct Glances(Vec<Glance>);

impl Glances {
    pub fn need_history(&self) -> bool {
        self.0.iter().any(|glance| matches!(glance, Glance::Open(_)))
    }
}

fn is_checked(page: &CitingFile) -> bool {
    !page.scan.references.is_empty()
        && page.provenance == Provenance::Own
        && !records::is_of_the_past(page)
        && !records::is_a_copy(&page.path)
}

pub(super) struct Checker<'a> {
    reader: &'a Arc<Reader>,
    options: &'a Options,
    tree: &'a Tree<'a>,
    vocabulary: &'a Vocabulary,
    questions: &'a Questions,
    timeline: Option<&'a Arc<Timeline>>,
    pages: &'a [(&'a CitingFile, Inputs)],
    subjects: Vec<Subject<'a>>,
}

impl<'a> Checker<'a> {
    /// The vocabulary of `setting` must have the words of `pages`. Each comes with the place for its inputs.
    pub fn new(setting: &'a Setting, options: &'a Options, pages: &'a [(&'a CitingFile, Inputs)]) -> Self {
        let mut subjects = Vec::new();
        for (file, (page, inputs)) in pages.iter().enumerate().filter(|(_, (page, _))| is_checked(page)) {
            let references = page.scan.references.iter().enumerate();
            subjects.extend(references.map(|(index, reference)| Subject {
                file,
                index,
                page,
                reference,
                inputs,
            }));
        }
        let Setting { reader, tree, vocabulary, questions, resolver, .. } = setting;
        let timeline = resolver.as_ref().map(|resolver| &resolver.main);
        Self { reader, options, tree, vocabulary, questions, timeline, pages, subjects }
    }

    /// Looks at each reference in the snapshot.
    pub fn glance_at_all(&self) -> Result<Glances> {
        self.reader.repo.progress.begin("checking references", self.subjects.len());
        let glances = map_subjects(
            &self.subjects,
            |subject| subject,
            |_, subject| {
                self.reader.repo.progress.tick()?;
                let unread = || Glance::Settled(Ruling::unchecked(Reason::UndatedReference));
                Ok(unless_missing(self.glance(subject))?.unwrap_or_else(unread))
            },
        );
        glances.map(Glances)
    }

    fn glance(&self, subject: &Subject) -> Result<Glance> {
        let glance = match &subject.reference.claim {
            Claim::Path => self.glance_at_path(subject),
            Claim::Command(command) => return self.glance_at_command(subject, command),
            Claim::Name { name, .. } if subject.reference.file.is_none() => self.glance_at_name(name),
            _ => self.glance_in_file(subject)?,
        };
        Ok(match glance {
            Glance::Settled(ruling) if self.options.wants_births => Glance::Open(Some(ruling)),
            other => other,
        })
    }

    /// The results of each page. History must have been read if `glances` need it.
    pub fn finish(self, glances: Glances) -> Result<Vec<Checked>> {
        let timeline = self.timeline.filter(|_| glances.need_history());
        let mut by_history = timeline
            .map(|timeline| self.consult(timeline, &glances))
            .transpose()?
            .unwrap_or_default()
            .into_iter();
        let mut pages: Vec<_> = self.pages.iter().map(|_| Checked::default()).collect();
        for ((page, _), checked) in
            self.pages.iter().zip(&mut pages).filter(|((page, _), _)| !is_checked(page))
        {
            checked.summary.passed.left_alone = page.scan.references.len();
        }
        for (subject, glance) in self.subjects.iter().zip(glances.0) {
            let page = &mut pages[subject.file];
            page.needs_history |= matches!(glance, Glance::Open(_));
            page.summary.passed.foreign += usize::from(matches!(glance, Glance::Foreign));
            let ruling = match glance {
                Glance::Settled(ruling) => Some(ruling),
                Glance::Open(_) => by_history.next().flatten(),
                Glance::Foreign | Glance::Nothing => None,
            };
            if let Some(ruling) = ruling {
                let checked = CheckedReference { file: 0, reference: subject.index, ruling };
                page.summary.linked_headings.extend(checked.linked_heading(&subject.reference.claim));
                page.references.push(checked);
            }
        }
        Ok(pages)
    }

    /// A ruling for each open reference, in order.
    fn consult(&self, timeline: &Arc<Timeline>, glances: &Glances) -> Result<Vec<Option<Ruling>>> {
        let open: Vec<_> =
            (self.subjects.iter().zip(&glances.0))
                .filter_map(|(subject, glance)| {
                    if let Glance::Open(standing) = glance { Some((subject, standing)) } else { None }
                })
                .collect();
        let past = tree::Past::new(timeline, self.tree);
        let is_worth_dating = |(subject, standing): &(&Subject, &Option<Ruling>)| {
            self.options.wants_births
                || subject.inputs.collect(|| may_have_held(&past, subject, standing.is_some()))
        };
        let wanted: Vec<_> = open.iter().map(|open| is_worth_dating(open).then_some(open.0)).collect();
        let births = birth::date(timeline, &wanted)?;
        let found = self.find_at_birth(timeline, &wanted, &births)?;
        let defined = wanted
            .iter()
            .zip(&found)
            .filter_map(|(subject, site)| subject.filter(|_| matches!(site, Some(Some(_)))));
        let holders = self.holders_of_names(defined)?;
        map_subjects(
            &open,
            |open| open.0,
            |at, &(subject, standing)| {
                let Some(birth) = &births[at] else { return Ok(standing.clone()) };
                let ruling = match (&subject.reference.claim, &subject.reference.file) {
                    _ if !birth.is_known() => None,
                    (Claim::Path, _) => {
                        unless_missing(self.judge_path(&past, subject, &birth.of_file, standing.is_some()))?
                    }
                    (Claim::Command(command), _) => {
                        unless_missing(self.judge_command(&past, subject, command, birth))?
                    }
                    (Claim::Name { .. }, None) => found[at].as_ref().map_or(Ok(None), |found| {
                        unless_missing(self.judge_name(subject, found.as_ref(), &holders))
                    })?,
                    _ => unless_missing(self.judge_in_file(&past, subject, birth, standing.as_ref()))?,
                };
                Ok(conclude(timeline, subject, birth, ruling, standing.as_ref()))
            },
        )
    }
}

/// Maps `items` on all cores, and adds what each reads to the inputs of its subject. `work` is also given its position.
fn map_subjects<'a, Item: Sync, T: Send>(
    items: &[Item],
    subject_of: impl Fn(&Item) -> &Subject<'a> + Sync,
    work: impl Fn(usize, &Item) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let run = |at: usize| subject_of(&items[at]).inputs.collect(|| work(at, &items[at]));
    // Commands are answered in Python, one at a time. The threads of the pool must not wait for that.
    let is_command = |at: usize| matches!(subject_of(&items[at]).reference.claim, Claim::Command(_));
    let others = (0..items.len())
        .into_par_iter()
        .with_max_len(16)
        .map(|at| (!is_command(at)).then(|| run(at)).transpose());
    let others = others.collect::<Result<Vec<_>>>()?;
    others.into_iter().enumerate().map(|(at, done)| done.map_or_else(|| run(at), Ok)).collect()
}

/// False where no path of the whole history could be the one that is named.
fn may_have_held(past: &tree::Past, subject: &Subject, is_found_loosely: bool) -> bool {
    let Some(file) = &subject.reference.file else { return true };
    !past.is_complete()
        || is_found_loosely && subject.reference.claim != Claim::Path
        || past.may_have_had(file, &subject.page.path, is_found_loosely)
}

/// `ruling` is `None` where history is missing, and `Some(None)` where it shows no fault.
#[expect(clippy::option_option, reason = "the outer one comes from `unless_missing`")]
fn conclude(
    timeline: &Timeline,
    subject: &Subject,
    birth: &Birth,
    ruling: Option<Option<Ruling>>,
    standing: Option<&Ruling>,
) -> Option<Ruling> {
    let mut ruling = match ruling {
        None => {
            return Some(standing.cloned().unwrap_or_else(|| Ruling::unchecked(Reason::UndatedReference)));
        }
        Some(ruling) => ruling.or_else(|| standing.cloned())?,
    };
    if subject.reference.is_doubtful && ruling.fault.is_some() {
        ruling = Ruling { target: ruling.target, ..Ruling::unchecked(Reason::AboutElsewhere) };
    }
    ruling.born_in = ruling.born_in.or(birth.commit()).filter(|commit| *commit != timeline.history.top());
    ruling.born = ruling.born_in.map(|commit| timeline.name(commit));
    let culprit = ruling.steps.iter().find(|step| step.became.is_none()).or(ruling.steps.first());
    ruling.broken_by = culprit.map(|step| timeline.name(step.commit));
    debug_assert_eq!(ruling.fault.is_some(), matches!(ruling.status, Status::Moved | Status::Changed));
    Some(ruling)
}
