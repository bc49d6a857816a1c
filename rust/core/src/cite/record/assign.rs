//! Tells which citation each record was made for.

use std::hash::Hash;

use bstr::BString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Local, Record};
use crate::cite::dating::{Lineage, SAME_WORDS};
use crate::cite::scan::lists::Neighbours;
use crate::cite::scan::{Cited, Context, Lines, Mention, Spelling};
use crate::git::path;

/// How alike the words around a citation must be to those that its record saw.
const IN_ITS_FILE: f32 = 0.3;
/// More records than this for one path and number are told apart by exact context alone.
const MAX_RIVALS: usize = 64;

impl Local {
    fn is_for(self, subject: &Subject) -> bool {
        let before = subject.lineage.numberings().nth(1).map(|it| &it[0].cited);
        self.replaced.is_some_and(|replaced| before == Some(&Cited::Lines(replaced)))
    }
}

impl Record {
    /// Whether its words are like any that the citation has had.
    pub(crate) fn has_words_of(&self, mention: &Mention, lineage: &Lineage) -> bool {
        let mut contexts = lineage.writings.iter().map(|writing| &writing.context).chain([&mention.context]);
        contexts.any(|context| {
            context.near == self.context.near || context.similarity(&self.context) >= IN_ITS_FILE
        })
    }

    /// How well this fits a citation with the same file name; `None` if it does not.
    fn fit(&self, subject: &Subject, rivals: Rivals) -> Option<f32> {
        let Subject { file, mention, lineage, neighbours } = subject;
        let has_its_numbers = mention.lines() == Some(self.lines);
        let has_its_neighbours = neighbours.is_some() && self.neighbours == *neighbours;
        let is_in_its_past = lineage.writings.iter().any(|writing| writing.cited == Cited::Lines(self.lines));
        if self.may_be_for_any_item(mention.lines(), neighbours.as_ref()) {
            let is_near =
                rivals.are_all_served && self.file == **file && self.context.near == mention.context.near;
            return is_near.then_some(f32::from(u8::from(has_its_numbers) + u8::from(is_in_its_past)));
        }
        let writings =
            if has_its_numbers { lineage.numberings().next().unwrap_or_default() } else { &lineage.writings };
        let contexts = writings.iter().map(|writing| &writing.context).chain([&mention.context]);
        let words = contexts
            .map(
                |context| {
                    if context.near == self.context.near { 1.0 } else { context.similarity(&self.context) }
                },
            )
            .fold(0.0, f32::max);
        let has_its_words = self.context.near == mention.context.near;
        let is_home = self.file == **file || writings.iter().any(|writing| writing.file == self.file);
        let is_recognised = match self.local {
            // However it was reworded, a citation is the one recorded if there is no other like it.
            None if has_its_numbers => {
                words >= IN_ITS_FILE
                    || rivals.are_all_served && !rivals.share_its_numbers && self.context.has_words()
            }
            None => is_in_its_past && words >= IN_ITS_FILE || words >= SAME_WORDS && self.context.has_words(),
            Some(_) if has_its_words && self.is_for_this_very_list(neighbours.as_ref()) => true,
            // These outlive their citations, so similar words are not enough.
            Some(local) => {
                let times =
                    lineage.numberings().filter(|writings| writings[0].cited == mention.cited).count();
                let is_in_a_list = neighbours.as_ref().is_some_and(Neighbours::are_any);
                let is_in_place = !is_in_a_list
                    && (self.context.is_a_sentence() || self.context.wide == mention.context.wide)
                    || lineage.numberings().nth(1).is_some();
                times <= local.times as usize
                    && if has_its_words {
                        is_in_place
                    } else {
                        local.is_for(subject) && !rivals.have_its_words
                    }
            }
        };
        let has_moved = rivals.may_have_moved && words >= SAME_WORDS && self.context.has_words();
        let bonus = [
            (is_home, 8.0),
            (has_its_words, 4.0),
            (has_its_neighbours, 4.0),
            // In `a.py:2,4`, the record of the repair from 4 to 2 is not for the other 2.
            (self.local.is_some_and(|local| local.is_for(subject)), 3.0),
            (has_its_numbers, if has_its_words { 2.0 } else { 0.3 }),
            (self.context == mention.context, 1.0),
            (self.written == mention.spelling.path, 0.5),
            (is_in_its_past, 0.3),
        ];
        let bonus = bonus.iter().filter(|(holds, _)| *holds).map(|(_, bonus)| bonus).sum::<f32>();
        (is_recognised && (is_home || has_moved)).then_some(words + bonus)
    }
}

pub struct Subject<'a> {
    pub file: &'a BString,
    pub mention: &'a Mention,
    pub lineage: &'a Lineage,
    pub neighbours: Option<Neighbours>,
}

impl Subject<'_> {
    /// The names that the cited file has had in this citation.
    pub fn file_names(&self) -> Vec<&[u8]> {
        let spellings = self.lineage.writings.iter().map(|writing| &writing.spelling);
        let mut names: Vec<_> = spellings.chain([&self.mention.spelling]).map(Spelling::file_name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// What the other citations say about whether a record is for one of them.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
struct Rivals {
    share_its_numbers: bool,
    have_its_words: bool,
    /// Every record whose words fit a citation has been given to it.
    are_all_served: bool,
    /// All the citations of the record's file are known, so one that is left over may have gone elsewhere.
    may_have_moved: bool,
}

/// Gives each subject at most one of the committed records that are `in_play`, or of the local ones, by index.
/// `is_accounted_for` tells whether a citing file's own citations are all among the subjects.
pub fn assign(
    records: &[Record],
    in_play: &[usize],
    are_local: bool,
    subjects: &[Subject],
    is_accounted_for: impl Fn(&[u8]) -> bool,
) -> Vec<Option<usize>> {
    let mut assigned = vec![None; subjects.len()];
    let mut free: Vec<_> =
        in_play.iter().copied().filter(|index| records[*index].local.is_some() == are_local).collect();
    if free.is_empty() {
        return assigned;
    }
    let mut alike = FxHashMap::<_, usize>::default();
    for subject in subjects {
        *alike.entry((subject.file, subject.mention.key())).or_default() += 1;
    }
    let sentences: FxHashSet<_> =
        subjects.iter().map(|subject| (subject.file, subject.mention.context.near)).collect();
    for round in [
        Round::ByWordsAndNumbers,
        Round::ByWords,
        Round::ByNumbers,
        Round::InItsFile,
        Round::ByNumbersAlone,
        Round::Leftovers,
    ] {
        if are_local && !matches!(round, Round::ByWordsAndNumbers | Round::ByNumbers) {
            continue; // a local record is only for the very numbers that were written with it
        }
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for &index in &free {
            let Record { file, written, lines, context, .. } = &records[index];
            groups.entry(round.key(file, path::file_name(written), *lines, context)).or_default().push(index);
        }
        let mut scored = Vec::new();
        for (position, subject) in
            subjects.iter().enumerate().filter(|(position, _)| assigned[*position].is_none())
        {
            let Subject { file, mention, .. } = subject;
            let Some(lines) = mention.lines() else { continue };
            for name in subject.file_names() {
                let group = groups.get(&round.key(file, name, lines, &mention.context));
                for &index in group.into_iter().flatten().take(MAX_RIVALS) {
                    let record = &records[index];
                    let rivals = Rivals {
                        share_its_numbers: alike[&(*file, mention.key())] > 1,
                        have_its_words: sentences.contains(&(&record.file, record.context.near)),
                        are_all_served: matches!(round, Round::ByNumbersAlone | Round::Leftovers),
                        may_have_moved: is_accounted_for(&record.file),
                    };
                    scored.extend(record.fit(subject, rivals).map(|score| (score, position, index)));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let mut taken = FxHashSet::default();
        for (_, subject, record) in scored {
            if assigned[subject].is_none() && taken.insert(record) {
                assigned[subject] = Some(record);
            }
        }
        free.retain(|record| !taken.contains(record));
    }
    assigned
}

/// Keeping both sides of a conflict doubles a sentence, and not its record. Both copies mean what that holds.
pub fn share_with_doubles(assigned: &mut [Option<usize>], subjects: &[Subject]) {
    let sentence = |subject: &Subject<'_>| {
        let Subject { file, mention, neighbours, .. } = subject;
        (mention.context.is_a_sentence() && neighbours.is_none())
            .then(|| ((*file).clone(), mention.spelling.file_name().to_vec(), mention.context.near))
    };
    let recorded = subjects
        .iter()
        .zip(&*assigned)
        .filter_map(|(subject, record)| record.and_then(|record| Some((sentence(subject)?, record))));
    let recorded: FxHashMap<_, _> = recorded.collect();
    for (subject, record) in subjects.iter().zip(assigned).filter(|(_, record)| record.is_none()) {
        // One that is not committed yet may be a new sentence in the same words.
        if subject.lineage.first_commit.is_some() {
            *record = sentence(subject).and_then(|sentence| recorded.get(&sentence)).copied();
        }
    }
}

/// What a record and a citation must share to be compared, besides the name of the cited file. The surest comes first.
#[derive(Clone, Copy)]
enum Round {
    ByWordsAndNumbers,
    ByWords,
    ByNumbers,
    InItsFile,
    ByNumbersAlone,
    Leftovers,
}

impl Round {
    fn key<'a>(
        self,
        file: &'a BString,
        name: &'a [u8],
        lines: Lines,
        context: &Context,
    ) -> impl Hash + Eq + use<'a> {
        match self {
            Self::ByWordsAndNumbers => (name, Some(file), Some(lines), Some(context.near)),
            Self::ByWords => (name, None, None, Some(context.near)),
            Self::ByNumbers | Self::ByNumbersAlone => (name, None, Some(lines), None),
            Self::InItsFile | Self::Leftovers => (name, Some(file), None, None),
        }
    }
}
