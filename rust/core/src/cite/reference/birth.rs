//! When the words of a reference were written.
//!
//! They are traced back through the versions of their page for as long as an earlier one has them. That takes a search
//! for one string in each version, and no reading of the page, which is what dating a citation costs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Subject;
use crate::cite::scan::{self, Claim, Context, Style};
use crate::cite::timeline::{Earlier, Timeline};
use crate::error::{Error, Result, unless_missing};
use crate::git::{Change, ChangeId, Node, Oid, PathId, path};
use crate::text::is_word_byte;

/// Contexts at least this similar are taken for the same sentence.
const SAME_SENTENCE: f32 = 0.4;
/// A commit that changes more files is not searched for the one that a paragraph came from.
const MAX_FILES_SEARCHED: usize = 200;
/// With more places than this in one page, the others are not compared.
const MAX_PLACES: usize = 64;

/// The commit from which some words stood in a page, spelled in one way.
#[derive(Clone)]
pub struct Writing {
    pub commit: Node,
    pub page: BString,
    pub text: BString,
}

/// Each list is newest first, and ends with the first writing. It is empty where history is missing.
#[derive(Default)]
pub struct Birth {
    pub of_claim: Vec<Writing>,
    pub of_file: Vec<Writing>,
    is_cut_short: bool,
}

impl Birth {
    pub fn is_known(&self) -> bool {
        !self.is_cut_short
    }

    pub fn commit(&self) -> Option<Node> {
        self.of_claim.last().or(self.of_file.last()).map(|writing| writing.commit)
    }
}

/// Some words, as one version of a page has them.
#[derive(Clone, Serialize)]
struct Words {
    text: BString,
    /// The byte before them.
    lead: u8,
    context: Context,
    /// It is a path, which may have had other folders before.
    may_be_respelled: bool,
    /// It is worth looking for in the other files of a commit.
    may_have_moved: bool,
}

/// As `Writing`, in the form that the cache holds.
#[derive(Clone, Serialize, Deserialize)]
struct Stored(Option<Oid>, BString, BString);

/// `None` where history is cut short.
type Trace = Option<Vec<Stored>>;

/// The birth of each subject that is given. Those of one page must be next to each other.
pub fn date(timeline: &Arc<Timeline>, wanted: &[Option<&Subject>]) -> Result<Vec<Option<Birth>>> {
    let subjects: Vec<_> = wanted.iter().flatten().copied().collect();
    let progress = &timeline.reader.repo.progress;
    progress.begin("dating references", subjects.len());
    let pages: Vec<_> = subjects.chunk_by(|one, other| one.file == other.file).collect();
    let births = pages.into_par_iter().with_max_len(1).map(|subjects| {
        subjects.iter().try_for_each(|_| progress.tick())?;
        subjects[0].inputs.collect(|| date_in_page(timeline, subjects))
    });
    let mut births = births.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    Ok(wanted.iter().map(|subject| subject.and_then(|_| births.next())).collect())
}

fn date_in_page(timeline: &Timeline, subjects: &[&Subject]) -> Result<Vec<Birth>> {
    let (page, history) = (subjects[0].page, &timeline.history);
    let text = timeline.reader.with_text(page.blob.id, <[u8]>::to_vec)?.unwrap_or_default();
    let (mut all, mut owners) = (Vec::new(), Vec::new());
    for (at, Subject { reference, .. }) in subjects.iter().enumerate() {
        let own = reference.span.range();
        // In a source file, only the backtick tells a mention of a name from the name itself.
        let start = match reference.claim {
            Claim::Name { .. } => text[..own.start].rfind_byte(b'`').unwrap_or(own.start),
            Claim::Heading(_) => own.start - 1,
            _ => own.start,
        };
        if reference.claim != Claim::Path {
            let may_have_moved = page.blob.language.is_prose();
            all.push(Words { may_have_moved, ..Words::at(&text, start..own.end) });
            owners.push((at, false));
        }
        if let Some(file) = &reference.file {
            let may_be_respelled = matches!(file.style, Style::Plain | Style::Link);
            all.push(Words { may_be_respelled, may_have_moved: true, ..Words::at(&text, file.span.range()) });
            owners.push((at, true));
        }
    }
    let path = history.path_id(&page.path).expect("a file of the snapshot");
    let traces = Walk::run(timeline, Earlier { commit: history.top(), path, blob: page.blob.id }, all)?;
    let mut births: Vec<_> = subjects.iter().map(|_| Birth::default()).collect();
    for ((at, is_of_file), trace) in owners.into_iter().zip(traces) {
        births[at].is_cut_short |= trace.is_none();
        let writing = |Stored(id, page, text)| Some(Writing { commit: history.node(id)?, page, text });
        let writings = trace.into_iter().flatten().filter_map(writing).collect();
        *(if is_of_file { &mut births[at].of_file } else { &mut births[at].of_claim }) = writings;
    }
    Ok(births)
}

fn is_path_byte(byte: u8) -> bool {
    is_word_byte(byte) || b"/.-".contains(&byte)
}

impl Words {
    fn at(page: &[u8], range: Range<usize>) -> Self {
        Self {
            text: page[range.clone()].trim_ascii().into(),
            lead: page[..range.start].last().copied().unwrap_or(b'\n'),
            context: scan::context_at(page, range),
            may_be_respelled: false,
            may_have_moved: false,
        }
    }

    /// Where `page` has them, however they are indented or wrapped.
    fn places_in(&self, page: &[u8]) -> Vec<Range<usize>> {
        let mut fields = self.text.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
        let first = fields.next().unwrap_or(b"\0");
        let whole = |start: usize| {
            let end = fields.clone().try_fold(start + first.len(), |at, field| {
                let at = page.len() - page[at..].trim_ascii_start().len();
                page[at..].starts_with(field).then_some(at + field.len())
            })?;
            let goes_on = match page[end..] {
                [b'/' | b'.' | b'-', next, ..] | [next, ..] => {
                    is_word_byte(next) && is_path_byte(page[end - 1])
                }
                [] => false,
            };
            let is_a_tail = start > 0
                && is_path_byte(page[start - 1])
                && page[start - 1] != self.lead
                && is_path_byte(first[0]);
            (!goes_on && !is_a_tail).then_some(start..end)
        };
        page.find_iter(first).filter_map(whole).take(MAX_PLACES).collect()
    }

    /// The same words in another version, and how similar their sentence is there.
    fn likest_in(&self, page: &[u8], places: &[Range<usize>]) -> Option<(f32, Self)> {
        let mut best = None::<(f32, Context, u8)>;
        for place in places {
            let (context, lead) =
                (scan::context_at(page, place.clone()), page[..place.start].last().copied().unwrap_or(b'\n'));
            let likeness = if context == self.context { 1.0 } else { context.similarity(&self.context) };
            if best.is_none_or(|(known, ..)| likeness > known) {
                best = Some((likeness, context, lead));
            }
            if likeness >= 1.0 {
                break;
            }
        }
        best.map(|(likeness, context, lead)| (likeness, Self { lead, context, ..self.clone() }))
    }

    /// The same sentence in `page`, where the path has other folders.
    fn respelled_in(&self, page: &[u8]) -> Option<Self> {
        let name = path::file_name(&self.text);
        (self.may_be_respelled && !name.is_empty() && self.context.has_words()).then_some(())?;
        page.find_iter(name).take(MAX_PLACES).find_map(|at| {
            let start = at - page[..at].iter().rev().take_while(|byte| is_path_byte(**byte)).count();
            let earlier = Self {
                may_be_respelled: true,
                may_have_moved: true,
                ..Self::at(page, start..at + name.len())
            };
            (earlier.context == self.context && path::file_name(&earlier.text) == name).then_some(earlier)
        })
    }
}

/// Carries all the words of one page back together, so that each version is read once.
struct Walk<'a> {
    timeline: &'a Timeline,
    traces: Vec<Trace>,
    /// The newest change comes last. The words that wait at each come with their position in `traces`.
    pending: BTreeMap<ChangeId, Vec<(usize, Words)>>,
    /// The versions that were read last. Each is needed once as the older of two, and once as the newer.
    texts: Vec<(Oid, Arc<[u8]>)>,
}

impl<'a> Walk<'a> {
    fn run(timeline: &'a Timeline, page: Earlier, all: Vec<Words>) -> Result<Vec<Trace>> {
        let history = &timeline.history;
        let mut walk = Self {
            timeline,
            traces: vec![Some(Vec::new()); all.len()],
            pending: BTreeMap::new(),
            texts: Vec::new(),
        };
        // For each trace: the key of its newest committed state, and how much of it is newer than that.
        let mut keys = vec![None; all.len()];
        all.into_iter().enumerate().try_for_each(|(slot, words)| walk.enqueue(page, slot, words))?;
        while let Some((change, carried)) = walk.pending.pop_last() {
            let change = history.change(change);
            for (slot, words) in carried {
                let commit = history.commit(change.commit).id;
                let key = commit.map(|id| {
                    crate::cache::digest(&("written", history.shape, id, history.path(change.path), &words))
                });
                if let Some(known) = key.and_then(|key| history.cache.get::<Vec<Stored>>(&key)) {
                    walk.traces[slot].iter_mut().for_each(|trace| trace.extend(known.clone()));
                    continue;
                }
                keys[slot] = keys[slot].or(key.zip(walk.traces[slot].as_ref().map(Vec::len)));
                if unless_missing(walk.step(change, slot, words))?.is_none() {
                    walk.traces[slot] = None;
                }
            }
        }
        for (key, trace) in keys.into_iter().zip(&walk.traces) {
            if let Some(((key, newer), trace)) = key.zip(trace.as_ref()) {
                history.cache.put(&key, &&trace[newer..]);
            }
        }
        Ok(walk.traces)
    }

    fn enqueue(&mut self, page: Earlier, slot: usize, words: Words) -> Result<()> {
        match unless_missing(self.timeline.history.origin_of(page.path, page.blob, page.commit))? {
            Some(change) => self.pending.entry(change).or_default().push((slot, words)),
            None => self.traces[slot] = None,
        }
        Ok(())
    }

    fn text(&mut self, id: Oid) -> Result<Arc<[u8]>> {
        const KEPT: usize = 8;
        if let Some((_, text)) = self.texts.iter().find(|(known, _)| *known == id) {
            return Ok(text.clone());
        }
        let text: Arc<[u8]> = self.timeline.reader.with_text(id, |text| text.into())?.unwrap_or_default();
        self.texts.truncate(KEPT);
        self.texts.insert(0, (id, text.clone()));
        Ok(text)
    }

    fn step(&mut self, change: &Change, slot: usize, words: Words) -> Result<()> {
        let history = &self.timeline.history;
        let commit = history.commit(change.commit);
        let earlier = match self.in_its_page(change, &words)? {
            None if words.may_have_moved => self.in_another_page(change, &words)?,
            earlier => earlier,
        };
        if earlier.is_none() && commit.is_boundary {
            return Err(Error::MissingObject(change.new.expect("a change that wrote the page")));
        }
        if earlier.as_ref().is_none_or(|(page, before)| page.path != change.path || before.text != words.text)
        {
            let writing = Stored(commit.id, history.path(change.path).to_owned(), words.text);
            self.traces[slot].iter_mut().for_each(|trace| trace.push(writing.clone()));
        }
        earlier.map_or(Ok(()), |(page, words)| self.enqueue(page, slot, words))
    }

    fn in_its_page(&mut self, change: &Change, words: &Words) -> Result<Option<(Earlier, Words)>> {
        let mut sources = self.timeline.sources(change)?;
        if sources.is_empty() {
            sources.extend(self.timeline.before_deletion(change));
        }
        let mut best = None::<(f32, Earlier, Words, usize)>;
        for &source in &sources {
            let page = self.text(source.blob)?;
            let places = words.places_in(&page);
            match words.likest_in(&page, &places) {
                Some((likeness, before)) if likeness >= 1.0 => return Ok(Some((source, before))),
                Some((likeness, before)) if best.as_ref().is_none_or(|(known, ..)| likeness > *known) => {
                    best = Some((likeness, source, before, places.len()));
                }
                _ => {}
            }
        }
        if let Some((likeness, source, before, count)) = best {
            // Other words around it are a rewording, unless the page has gained a sentence with it.
            let page = self.text(change.new.expect("a change that wrote the page"))?;
            if likeness >= SAME_SENTENCE || before.lead == words.lead && words.places_in(&page).len() <= count
            {
                return Ok(Some((source, before)));
            }
        }
        for source in sources {
            if let Some(before) = words.respelled_in(&self.text(source.blob)?) {
                return Ok(Some((source, before)));
            }
        }
        Ok(None)
    }

    /// The page that the commit took the sentence from.
    fn in_another_page(&mut self, change: &Change, words: &Words) -> Result<Option<(Earlier, Words)>> {
        let (timeline, history) = (self.timeline, &self.timeline.history);
        let kind =
            |path: PathId| Some(timeline.citing_language(path)).filter(|language| !language.is_prose());
        let others = history.changes_in(change.commit);
        if others.clone().nth(MAX_FILES_SEARCHED).is_some() {
            return Ok(None);
        }
        for other in others.filter(|other| other.path != change.path && kind(other.path) == kind(change.path))
        {
            let Some((parent, blob)) = other.first_old() else { continue };
            let page = timeline.reader.recent_text(blob)?;
            let places = words.places_in(&page);
            let Some((_, before)) =
                words.likest_in(&page, &places).filter(|(likeness, _)| *likeness >= SAME_SENTENCE)
            else {
                continue;
            };
            let left = other.new.map(|id| timeline.reader.recent_text(id)).transpose()?;
            if left.is_none_or(|left| words.places_in(&left).len() < places.len()) {
                let commit = history.parents(change.commit)[parent];
                return Ok(Some((Earlier { commit, path: other.path, blob }, before)));
            }
        }
        Ok(None)
    }
}
