//! Records tie one occurrence of a citation to its anchor, and outrank history.

use std::fmt::Write;

use bstr::BString;
use rustc_hash::FxHashMap;

use super::anchor::Excerpt;
use super::dating::Lineage;
use super::scan::{Cited, Context, Lines, Mention, Spelling};
use crate::git::path;

/// How alike the words around a citation must be to those that its record saw.
const IN_ITS_FILE: f32 = 0.3;
const IN_ANOTHER_FILE: f32 = 0.6;
/// More records than this for one path and number are told apart by exact context alone.
const MAX_RIVALS: usize = 64;

#[derive(Clone, Debug)]
pub struct Record {
    /// The citing file.
    pub file: BString,
    /// The path as the citation spells it, and its numbers.
    pub written: BString,
    pub lines: Lines,
    pub context: Context,
    pub target: BString,
    pub anchor: String,
    /// Present in the records that `--fix` keeps of its own rewrites.
    pub local: Option<Local>,
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// The committed numbers that the rewrite replaced.
    pub replaced: Option<Lines>,
    /// How often the citation has had these numbers. Once more, and somebody else wrote them.
    pub times: u32,
}

impl Local {
    fn is_for(self, subject: &Subject) -> bool {
        let before = subject.lineage.numberings().nth(1).map(|it| &it[0].cited);
        self.replaced.is_some_and(|replaced| before == Some(&Cited::Lines(replaced)))
    }
}

impl Record {
    pub fn is_well_formed(&self) -> bool {
        Excerpt::parse(&self.anchor, self.lines).is_some()
    }

    /// How well this fits a citation with the same file name and numbers; `None` if it does not.
    fn fit(&self, subject: &Subject, may_have_moved: bool, has_rivals: bool) -> Option<f32> {
        let Subject { file, mention, lineage } = subject;
        let writings = lineage.numberings().next().unwrap_or_default();
        let contexts = writings.iter().map(|it| &it.context).chain([&mention.context]);
        let words = contexts
            .map(|it| if it.near == self.context.near { 1.0 } else { it.similarity(&self.context) })
            .fold(0.0, f32::max);
        let is_home = self.file == **file || writings.iter().any(|it| it.file == self.file);
        let is_recognised = match self.local {
            // However it was reworded, a citation is the one recorded if there is no other like it.
            None => words >= IN_ITS_FILE || !has_rivals,
            // These outlive their citations, so similar words are not enough.
            Some(local) => {
                local.is_for(subject)
                    || self.context.near == mention.context.near
                        && (self.context.wide == mention.context.wide
                            || lineage.numberings().nth(1).is_some())
            }
        };
        let has_moved = may_have_moved && words >= IN_ANOTHER_FILE && self.context.has_words();
        let times = lineage.numberings().filter(|it| it[0].cited == mention.cited).count();
        let fits =
            is_recognised && (is_home || has_moved) && self.local.is_none_or(|it| times <= it.times as usize);
        let bonus = [
            (self.local.is_none(), 8.0),
            (is_home, 4.0),
            (self.context == mention.context, 2.0),
            (self.written == mention.spelling.path, 1.0),
            // In `a.py:2,4`, the record of the repair from 4 to 2 is not for the other 2.
            (self.local.is_some_and(|local| local.is_for(subject)), 3.0),
        ];
        fits.then(|| words + bonus.iter().filter(|(holds, _)| *holds).map(|(_, bonus)| bonus).sum::<f32>())
    }
}

pub struct Subject<'a> {
    pub file: &'a BString,
    pub mention: &'a Mention,
    pub lineage: &'a Lineage,
}

/// The record for each subject, by index. `may_have_moved` tells whether a citing file's own
/// citations are all among the subjects, so that a record left over there is free to go elsewhere.
pub fn assign(
    records: &[Record],
    subjects: &[Subject],
    may_have_moved: impl Fn(&[u8]) -> bool,
) -> Vec<Option<usize>> {
    let mut assigned = vec![None; subjects.len()];
    if records.is_empty() {
        return assigned;
    }
    let (mut by_key, mut by_context) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    for (index, record) in records.iter().enumerate() {
        by_key.entry((path::file_name(&record.written), record.lines)).or_default().push(index);
        by_context.entry((&record.file, record.lines, record.context.near)).or_default().push(index);
    }
    let mut alike = FxHashMap::<_, usize>::default();
    for it in subjects {
        *alike.entry((it.file, it.mention.key())).or_default() += 1;
    }
    let mut scored = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        let Some(lines) = subject.mention.lines() else { continue };
        let spellings = subject.lineage.numberings().next().unwrap_or_default().iter().map(|it| &it.spelling);
        let mut names: Vec<_> =
            spellings.chain([&subject.mention.spelling]).map(Spelling::file_name).collect();
        names.sort_unstable();
        names.dedup();
        let has_rivals = alike[&(subject.file, subject.mention.key())] > 1;
        for rivals in names.iter().filter_map(|name| by_key.get(&(*name, lines))) {
            let exact = by_context
                .get(&(subject.file, lines, subject.mention.context.near))
                .filter(|_| rivals.len() > MAX_RIVALS);
            let tried = exact
                .unwrap_or(rivals)
                .iter()
                .take(MAX_RIVALS)
                .filter(|it| names.contains(&path::file_name(&records[**it].written)));
            scored.extend(tried.filter_map(|it| {
                Some((records[*it].fit(subject, may_have_moved(&records[*it].file), has_rivals)?, index, *it))
            }));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let mut taken = vec![false; records.len()];
    for (_, subject, record) in scored {
        if assigned[subject].is_none() && !std::mem::replace(&mut taken[record], true) {
            assigned[subject] = Some(record);
        }
    }
    assigned
}

/// A context as records store it: hex digits, four a word and then eight for `wide`.
pub fn write_context(context: &Context) -> String {
    let mut text = String::new();
    context
        .near
        .as_flattened()
        .iter()
        .for_each(|word| write!(text, "{word:04x}").expect("writing to a string"));
    format!("{text}{:08x}", context.wide)
}

pub fn parse_context(text: &str) -> Option<Context> {
    let mut context = Context::default();
    let words = context.near.as_flattened_mut();
    let (near, wide) = text.split_at_checked(4 * words.len())?;
    for (at, word) in words.iter_mut().enumerate() {
        *word = u16::from_str_radix(near.get(4 * at..4 * at + 4)?, 16).ok()?;
    }
    Some(Context { wide: u32::from_str_radix(wide, 16).ok()?, ..context })
}
