//! The rarer words of a sentence, and where a file has them.

use std::cell::OnceCell;

use bstr::ByteSlice;

use super::fit::{Fit, Lead, LeadKind};
use super::name::{is_on, name_at};
use super::version::Version;
use crate::cite::scan::{self, Evidence, Lines, Word};
use crate::text::{is_among, words};

/// In a larger file, only identifiers are looked for.
const MAX_BYTES: usize = 2 << 20;
/// A word is rare if no more lines than this have it, or no more than one in `RARE_SHARE`.
const RARE_LINES: usize = 6;
const RARE_SHARE: usize = 50;
/// This many rare words in one place are no chance.
const PLAINLY: usize = 3;
/// Words that far apart, in lines, are in one place.
const PLACE_LINES: u32 = 3;
/// Of this many plain words, one is in any lines by chance.
const WORDS_FOR_CHANCE: usize = 10;
const ENDINGS: [&str; 11] = ["ing", "ions", "ion", "ies", "ed", "es", "er", "s", "e", "y", ""];
const MIN_LETTERS: usize = 4;

struct Term<'a> {
    word: Word<'a>,
    /// In lower case, and without the ending that grammar gave it.
    stem: Vec<u8>,
}

pub struct Vocabulary<'a> {
    version: &'a Version,
    evidence: &'a Evidence,
    terms: Vec<Term<'a>>,
    lowercase: OnceCell<Vec<u8>>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(version: &'a Version, evidence: &'a Evidence) -> Self {
        // Every line of a class has to do with the `Pool` of `Pool.drain`.
        let is_qualifier = |word: &[u8]| {
            let mut qualifiers = evidence.subjects.iter().flat_map(|name| name.rsplit([':', '.']).skip(1));
            word[0].is_ascii_uppercase() && qualifiers.any(|part| part.as_bytes() == word)
        };
        let mut terms: Vec<_> = (evidence.words().into_iter())
            .filter(|word| !is_qualifier(word.text))
            .filter_map(|word| Some(Term { stem: stem(&word)?, word }))
            .collect();
        terms.sort_by(|a, b| a.stem.cmp(&b.stem).then(b.word.is_in_clause.cmp(&a.word.is_in_clause)));
        terms.dedup_by(|a, b| a.stem == b.stem);
        Self { version, evidence, terms, lowercase: OnceCell::new() }
    }

    /// How much of the sentence the cited lines have, apart from its subject.
    pub fn support(&self, cited: Lines) -> Fit {
        let is_identifier = |term: &Term| {
            let name = term.word.text.to_str_lossy();
            scan::looks_like_code(term.word.text)
                && (cited.start - 1..cited.end).any(|line| is_on(self.version, line, &name))
        };
        let present = self.present(cited);
        let echoes_the_subject = self.echoes_what_is_attached(&present);
        let rare: Vec<_> = present
            .into_iter()
            .filter(|term| is_identifier(term) || self.rare_lines(term).is_some())
            .collect();
        let is_home = || {
            let is_subject = |home: &String| {
                self.evidence.subjects.iter().any(|name| name.split('-').any(|part| part == home))
            };
            let mut names = self.terms.iter().filter(|term| term.word.is_code).peekable();
            let home =
                names.peek().and_then(|_| name_at(self.version, cited)).filter(|home| !is_subject(home));
            home.is_some_and(|home| names.any(|term| term.word.text == home.as_bytes()))
        };
        // A long range has some words by chance.
        let is_short = cited.end - cited.start < 10 * rare.len() as u32;
        if rare.len() >= PLAINLY && is_short && self.is_much_of_the_clause(rare.len()) {
            Fit::Described
        } else if rare.iter().any(|term| is_identifier(term)) || is_home() {
            Fit::Mentioned
        } else if echoes_the_subject
            || rare.iter().any(|term| term.word.is_code)
            || rare.len() * WORDS_FOR_CHANCE >= self.terms.len().max(1)
        {
            Fit::Hinted
        } else {
            Fit::Unknown
        }
    }

    /// Whether `present` has the subject in another form, or half of the quotation, however common these are.
    fn echoes_what_is_attached(&self, present: &[&Term]) -> bool {
        let Evidence { subjects, quotation, .. } = self.evidence;
        let is_subject = |term: &&Term| {
            subjects.iter().any(|name| words(name.as_bytes()).next_back() == Some(term.word.text))
        };
        let is_quoted = |term: &&Term| {
            quotation.iter().any(|text| words(text.as_bytes()).any(|word| word == term.word.text))
        };
        let quoted = present.iter().copied().filter(is_quoted).count();
        present.iter().any(is_subject)
            || quoted > 0 && 2 * quoted >= self.terms.iter().filter(is_quoted).count()
    }

    /// Whether the cited lines have even a common word of the sentence, or the lines `around` them a rare one.
    pub fn has_any_trace(&self, cited: Lines, around: Lines) -> bool {
        !self.present(cited).is_empty()
            || self.present(around).into_iter().any(|term| self.rare_lines(term).is_some())
    }

    fn present(&self, lines: Lines) -> Vec<&Term<'a>> {
        let text = self.version.text_of(lines);
        let lowercase = text.to_ascii_lowercase();
        self.terms.iter().filter(|term| matches(text, &lowercase, &term.stem).next().is_some()).collect()
    }

    /// The one place that has most of the words beside the citation, if no other comes close.
    pub fn plain_place(&self) -> Option<Lead> {
        let terms: Vec<_> = self.terms.iter().filter(|term| term.word.is_in_clause).collect();
        (terms.len() >= PLAINLY).then_some(())?;
        let lines_of = |(index, term): (usize, &&Term)| {
            self.rare_lines(term).into_iter().flatten().map(move |line| (line, index))
        };
        let mut hits: Vec<_> = terms.iter().enumerate().flat_map(lines_of).collect();
        hits.sort_unstable();
        let place_from = |first: usize| {
            let (start, _) = hits[first];
            let inside = hits[first..].iter().take_while(|(line, _)| *line < start + PLACE_LINES);
            let mut found: Vec<_> = inside.clone().map(|(_, term)| *term).collect();
            found.sort_unstable();
            found.dedup();
            (found, Lines { start: start + 1, end: inside.last().map_or(start, |(line, _)| *line) + 1 })
        };
        let places: Vec<_> = (0..hits.len()).map(place_from).collect();
        let (found, lines) = places.iter().rev().max_by_key(|(found, _)| found.len())?;
        let is_rival = |(other, at): &(Vec<usize>, Lines)| {
            at.start.abs_diff(lines.start) > 2 * PLACE_LINES && other.len() + 1 >= found.len()
        };
        let words = found.iter().map(|term| terms[*term].word.text.to_str_lossy());
        let is_most = found.len() > PLAINLY || 4 * found.len() >= 3 * terms.len();
        (found.len() >= PLAINLY
            && is_most
            && self.is_much_of_the_clause(found.len())
            && !places.iter().any(is_rival))
        .then(|| Lead { kind: LeadKind::Words, text: words.collect::<Vec<_>>().join(", "), lines: *lines })
    }

    fn is_much_of_the_clause(&self, count: usize) -> bool {
        2 * count >= self.terms.iter().filter(|term| term.word.is_in_clause).count()
    }

    /// The lines, from 0, that have the term; `None` if they are many.
    fn rare_lines(&self, term: &Term) -> Option<Vec<u32>> {
        let text = Some(self.version.text()).filter(|text| text.len() <= MAX_BYTES)?;
        let limit = RARE_LINES.max(self.version.line_count() as usize / RARE_SHARE);
        let mut lines = Vec::new();
        for at in matches(text, self.lowercase.get_or_init(|| text.to_ascii_lowercase()), &term.stem) {
            let line = self.version.line_at(at);
            lines.extend(Some(line).filter(|line| lines.last() != Some(line)));
            (lines.len() <= limit).then_some(())?;
        }
        Some(lines)
    }
}

/// The offsets at which a word, or a part of an identifier, is `stem` with some ending.
fn matches<'a>(text: &'a [u8], lowercase: &'a [u8], stem: &'a [u8]) -> impl Iterator<Item = usize> {
    lowercase.find_iter(stem).filter(|at| {
        let starts_a_part =
            text[*at].is_ascii_uppercase() || !text[..*at].last().is_some_and(u8::is_ascii_alphabetic);
        let rest = &text[at + stem.len()..];
        let is_upper = rest.first().is_some_and(u8::is_ascii_uppercase)
            && text[at + stem.len() - 1].is_ascii_uppercase();
        let goes_on = |byte: &&u8| {
            if is_upper {
                byte.is_ascii_uppercase()
            } else {
                byte.is_ascii_lowercase() || byte.is_ascii_digit()
            }
        };
        starts_a_part && is_among(&ENDINGS, &rest[..rest.iter().take(5).take_while(goes_on).count()])
    })
}

/// `None` for a word that says nothing about any code.
fn stem(word: &Word) -> Option<Vec<u8>> {
    let lowercase = word.text.to_ascii_lowercase();
    let least = if word.is_code { MIN_LETTERS - 1 } else { MIN_LETTERS };
    if lowercase.len() < least
        || !lowercase.is_ascii()
        || lowercase[0].is_ascii_digit()
        || is_common(&lowercase)
    {
        return None;
    }
    let shortened = ENDINGS.iter().find_map(|ending| {
        lowercase
            .strip_suffix(ending.as_bytes())
            .filter(|stem| stem.len() >= MIN_LETTERS && !scan::looks_like_code(word.text))
    });
    Some(shortened.unwrap_or(&lowercase).to_vec())
}

/// The small words of English, the words of any talk about code, and keywords.
#[rustfmt::skip]
fn is_common(word: &[u8]) -> bool {
    matches!(
        word,
        b"about" | b"above" | b"after" | b"again" | b"already" | b"also" | b"always" | b"around" | b"because" | b"been"
        | b"before" | b"being" | b"below" | b"between" | b"both" | b"cannot" | b"could" | b"does" | b"doesn" | b"each"
        | b"either" | b"else" | b"even" | b"every" | b"from" | b"have" | b"here" | b"instead" | b"into" | b"itself"
        | b"just" | b"like" | b"many" | b"more" | b"most" | b"must" | b"never" | b"once" | b"only" | b"other" | b"over"
        | b"rather" | b"same" | b"should" | b"since" | b"some" | b"still" | b"such" | b"than" | b"that" | b"their"
        | b"them" | b"then" | b"there" | b"these" | b"they" | b"this" | b"those" | b"through" | b"under" | b"until"
        | b"used" | b"uses" | b"using" | b"very" | b"were" | b"what" | b"when" | b"where" | b"which" | b"while"
        | b"whose" | b"will" | b"with" | b"within" | b"without" | b"would" | b"your"
        | b"line" | b"lines" | b"file" | b"code" | b"function" | b"method" | b"call" | b"calls" | b"defined"
        | b"self" | b"return" | b"returns" | b"true" | b"false" | b"none" | b"null" | b"nil" | b"let" | b"pub" | b"def"
        | b"func" | b"for" | b"mut" | b"var" | b"const" | b"bool" | b"int" | b"str" | b"string" | b"err" | b"async"
        | b"class" | b"struct" | b"type" | b"and" | b"not" | b"the"
    )
}
