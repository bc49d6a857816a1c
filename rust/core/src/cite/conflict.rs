//! Settles the merge conflicts whose two sides differ only in the numbers and paths of citations.
//!
//! Each side is judged as if it had been chosen. Where both mean the same code, either will do, and
//! the repair that follows gives it the numbers of the merged file.

use std::ops::Range;

use bstr::BString;

use super::citation::{Place, Reason, Status, Verdict};
use super::engine::Engine;
use super::provenance::Provenance;
use super::scan::{self, Language, Lines, Mention, lists};
use super::survey::{Request, Survey};
use crate::error::Result;
use crate::git::hunks::{self, Hunk};
use crate::git::{Repo, View};
use crate::text::{Span, Text};

const OURS: usize = 0;
const THEIRS: usize = 1;
/// As in `40-52`, `40–52` and `L40-L52`.
const LONGEST_RANGE_SIGN: u32 = 4;

pub struct Settlement {
    pub path: BString,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub settled: usize,
    /// Whether the file has other conflicts too.
    pub is_partial: bool,
}

/// A file with the same side chosen in each of its conflicts.
struct Side {
    text: Vec<u8>,
    hunks: Vec<Range<usize>>,
    mentions: Vec<Mention>,
    /// Those that have their path or a number in each hunk.
    mentions_by_hunk: Vec<Vec<usize>>,
}

/// The paths and numbers in one side of a hunk, in order, each with the mentions that it belongs to.
type Slots = Vec<(Range<usize>, Vec<usize>)>;

impl Side {
    fn new(text: &[u8], hunks: &[Hunk], side: usize, language: Language) -> Self {
        let (mut chosen, mut ranges, mut copied) = (Vec::new(), Vec::new(), 0);
        for hunk in hunks {
            chosen.extend_from_slice(&text[copied..hunk.whole.start]);
            ranges.push(chosen.len()..chosen.len() + hunk.sides[side].len());
            chosen.extend_from_slice(&text[hunk.sides[side].clone()]);
            copied = hunk.whole.end;
        }
        chosen.extend_from_slice(&text[copied..]);
        let mentions = scan::mentions(language, &chosen);
        let mut mentions_by_hunk = vec![Vec::new(); ranges.len()];
        for (index, mention) in mentions.iter().enumerate() {
            for span in mention.repairable_spans() {
                let hunk = ranges.partition_point(|hunk| hunk.end < span.end as usize);
                if let Some(known) =
                    mentions_by_hunk.get_mut(hunk).filter(|known| known.last() != Some(&index))
                    && ranges[hunk].start <= span.start as usize
                {
                    known.push(index);
                }
            }
        }
        Self { text: chosen, hunks: ranges, mentions, mentions_by_hunk }
    }

    fn slots(&self, hunk_index: usize) -> Slots {
        let hunk = &self.hunks[hunk_index];
        let mut spans = Vec::new();
        for &index in &self.mentions_by_hunk[hunk_index] {
            let mention = &self.mentions[index];
            // One side may have a single line where the other has a range.
            let with_its_end = |start: Span| {
                let end = mention
                    .end_digits
                    .iter()
                    .find(|end| (start.end..=start.end + LONGEST_RANGE_SIGN).contains(&end.start));
                Span { end: end.map_or(start.end, |end| end.end), ..start }
            };
            let whole_ranges = mention.start_digits.iter().copied().map(with_its_end);
            spans.extend(mention.repairable_spans().chain(whole_ranges).map(|span| (span.range(), index)));
        }
        spans.retain(|(span, _)| !span.is_empty() && hunk.start <= span.start && span.end <= hunk.end);
        spans.sort_by_key(|(span, _)| span.start);
        let mut slots = Slots::new();
        for (span, mention) in spans {
            match slots.last_mut().filter(|(last, _)| span.start < last.end) {
                Some((last, mentions)) => {
                    last.end = last.end.max(span.end);
                    mentions.extend(Some(mention).filter(|mention| !mentions.contains(mention)));
                }
                None => slots.push((span, vec![mention])),
            }
        }
        slots
    }

    /// The text of a hunk before, between and after its slots.
    fn words(&self, hunk: usize, slots: &Slots) -> Vec<&[u8]> {
        let starts = std::iter::once(self.hunks[hunk].start).chain(slots.iter().map(|(slot, _)| slot.end));
        let ends = slots.iter().map(|(slot, _)| slot.start).chain([self.hunks[hunk].end]);
        starts.zip(ends).map(|(start, end)| &self.text[start..end]).collect()
    }
}

struct Conflicted {
    path: BString,
    before: Vec<u8>,
    hunks: Vec<Hunk>,
    /// Git ends the last line of a hunk, even where our file did not.
    had_no_final_newline: bool,
    sides: [Side; 2],
}

impl Conflicted {
    /// `None` unless some conflict in the file is about citations alone.
    fn read(repo: &Repo, path: BString, language: Language) -> Result<Option<Self>> {
        let Some(before) = repo.read_from_disk(&path)? else { return Ok(None) };
        let Some(text) = Text::decode(&before) else { return Ok(None) };
        let hunks = hunks::find(&text.bytes);
        let sides = [OURS, THEIRS].map(|side| Side::new(&text.bytes, &hunks, side, language));
        let had_no_final_newline = repo
            .read_file(View::Index, &path)?
            .is_some_and(|ours| Text::decode(&ours).is_some_and(|ours| !ours.bytes.ends_with(b"\n")));
        let file = Self { path, before, hunks, had_no_final_newline, sides };
        Ok((0..file.hunks.len()).any(|hunk| file.slots(hunk).is_some()).then_some(file))
    }

    /// The slots of each side, if nothing else in the hunk differs.
    fn slots(&self, hunk: usize) -> Option<[Slots; 2]> {
        let [ours, theirs] = &self.sides;
        let slots = [ours.slots(hunk), theirs.slots(hunk)];
        let is_alike = ours.words(hunk, &slots[OURS]) == theirs.words(hunk, &slots[THEIRS]);
        (is_alike && !slots[OURS].is_empty()).then_some(slots)
    }

    fn text(&self) -> Text<'_> {
        Text::decode(&self.before).expect("it was text when it was read")
    }

    fn survey_of_side(files: &[Self], side: usize, engine: &Engine, request: &Request) -> Result<Survey> {
        let repo = &engine.repo;
        for file in files {
            repo.overlay(file.path.clone(), Some(file.text().encode(file.sides[side].text.clone())));
        }
        let survey = Survey::run(engine, request);
        for file in files {
            repo.overlay(file.path.clone(), None);
        }
        survey
    }

    /// The text to put in a hunk's place; `None` if a person must choose.
    fn settle(&self, hunk: usize, surveys: &[Survey; 2]) -> Option<Vec<u8>> {
        let slots = self.slots(hunk)?;
        let words = self.sides[OURS].words(hunk, &slots[OURS]);
        let mut settled = words[0].to_vec();
        for (position, after) in words[1..].iter().enumerate() {
            let [ours, theirs] = [OURS, THEIRS].map(|side| &slots[side][position]);
            let mut side = None;
            if self.sides[OURS].text[ours.0.clone()] != self.sides[THEIRS].text[theirs.0.clone()] {
                (ours.1.len() == theirs.1.len()).then_some(())?;
                // Several citations can share a path, and then they must all go one way.
                for pair in ours.1.iter().zip(&theirs.1) {
                    let is_in_a_list = lists::around(&self.sides[OURS].mentions, *pair.0, 1).len() > 1;
                    let chosen = choose(
                        self.verdict(OURS, *pair.0, surveys)?,
                        self.verdict(THEIRS, *pair.1, surveys)?,
                        is_in_a_list,
                    )?;
                    (*side.get_or_insert(chosen) == chosen).then_some(())?;
                }
            }
            let side = side.unwrap_or(OURS);
            settled.extend_from_slice(&self.sides[side].text[slots[side][position].0.clone()]);
            settled.extend_from_slice(after);
        }
        Some(settled)
    }

    /// `None` if the mention is no citation, as a port number is not.
    fn verdict<'a>(
        &self,
        side: usize,
        mention: usize,
        surveys: &'a [Survey; 2],
    ) -> Option<(&'a Verdict, Option<Lines>)> {
        let survey = &surveys[side];
        let file = survey
            .files
            .iter()
            .position(|file| file.path == self.path && file.provenance == Provenance::Own)?;
        let found = survey
            .citations
            .binary_search_by_key(&(file, mention), |citation| (citation.file, citation.mention));
        Some((&survey.citations[found.ok()?].verdict, self.sides[side].mentions[mention].lines()))
    }
}

/// Which side's citation to keep. Each comes with its verdict and its numbers.
fn choose(
    ours: (&Verdict, Option<Lines>),
    theirs: (&Verdict, Option<Lines>),
    is_in_a_list: bool,
) -> Option<usize> {
    let destination = |(verdict, written): (&Verdict, Option<Lines>)| match verdict.status {
        Status::Fresh => Some(Place { path: verdict.home.clone()?, lines: written.unwrap_or(Lines::one(1)) }),
        _ => verdict.now.clone(),
    };
    let is_anchored = |verdict: &Verdict| verdict.origin.is_some();
    if [ours, theirs]
        .iter()
        .any(|(verdict, _)| matches!(verdict.reason, Some(Reason::StaleRepair | Reason::Amended)))
    {
        // What one side means is in doubt. It is the same doubt only if both sides have the same guess.
        return (ours.0.guess.is_some() && ours.0.guess == theirs.0.guess).then_some(OURS);
    }
    let (our_edits, their_edits) = (ours.0.one_sided, theirs.0.one_sided);
    match (destination(ours), destination(theirs), our_edits.aimed_in, their_edits.aimed_in) {
        (Some(one), Some(other), ..) if one == other => {
            Some(if their_edits.is_respelled && !our_edits.is_respelled { THEIRS } else { OURS })
        }
        // One side may have reordered the list, and then these are two different items.
        (one, other, ..) if is_in_a_list && (one.is_some() || other.is_some()) => None,
        // One side only repaired the citation, and the other pointed it at something else.
        (.., Some(_), None) if is_anchored(theirs.0) => Some(OURS),
        (.., None, Some(_)) if is_anchored(ours.0) => Some(THEIRS),
        (.., one, other) if one != other || !is_anchored(ours.0) || !is_anchored(theirs.0) => None,
        (Some(_), Some(_), ..) => None,
        (None, Some(_), ..) => Some(THEIRS),
        (_, None, ..) => Some(OURS),
    }
}

/// The new content of each unmerged file that has such conflicts. Nothing is written.
pub fn settle_conflicts(engine: &Engine, request: &Request) -> Result<Vec<Settlement>> {
    let (repo, selection) = (&engine.repo, &request.selection);
    let mut files = Vec::new();
    for path in repo.unmerged_paths()? {
        if selection.is_asked_for(&path) && !selection.is_excluded(&path) && !selection.is_archive(&path) {
            let language = selection.language_of(&path);
            files.extend(Conflicted::read(repo, path, language)?);
        }
    }
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut request = Request { wants_stories: true, ..request.clone() };
    request.selection.paths = files.iter().map(|file| file.path.clone()).collect();
    let survey = |side| Conflicted::survey_of_side(&files, side, engine, &request);
    let surveys = [survey(OURS)?, survey(THEIRS)?];
    let settlement = |file: &Conflicted| {
        let text = file.text();
        let (mut after, mut copied, mut settled) = (Vec::new(), 0, 0);
        for (index, hunk) in file.hunks.iter().enumerate() {
            if let Some(replacement) = file.settle(index, &surveys) {
                after.extend_from_slice(&text.bytes[copied..hunk.whole.start]);
                after.extend(replacement);
                (copied, settled) = (hunk.whole.end, settled + 1);
            }
        }
        if copied == text.bytes.len() && file.had_no_final_newline {
            let ending = if after.ends_with(b"\r\n") { 2 } else { 1 };
            after.truncate(after.len() - ending);
        }
        after.extend_from_slice(&text.bytes[copied..]);
        let (path, before, is_partial) = (file.path.clone(), file.before.clone(), hunks::has_markers(&after));
        (settled > 0).then(|| Settlement { path, before, after: text.encode(after), settled, is_partial })
    };
    Ok(files.iter().filter_map(settlement).collect())
}
