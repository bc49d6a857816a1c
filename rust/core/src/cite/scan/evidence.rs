//! What the sentence around a citation says about the code that it means.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::blocks::{self, Kind};
use super::{Language, Mention, names, paths, sentences};
use crate::text::{Span, is_among, words};

/// A sentence with fewer words than this, such as a citation after a full stop, belongs to the one before it.
const MIN_WORDS: usize = 4;
/// How much of a table row counts as the sentence, on each side of the citation.
const ROW_REACH: usize = 600;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// The names that are attached to the citation. It is about one of them.
    pub subjects: Vec<String>,
    /// A table row gives one of them with its signature.
    pub is_signature: bool,
    /// Code or text that is quoted beside it.
    pub quotation: Option<String>,
    /// The sentence says that these are missing from the cited lines, or are to be put there.
    pub may_be_absent: bool,
    sentence: BString,
    /// The part of the sentence that lies between the citations before and after this one.
    clause: Span,
}

/// A word of the sentence that is no part of a path.
pub struct Word<'a> {
    pub text: &'a [u8],
    /// It is in backticks, or is spelled like an identifier.
    pub is_code: bool,
    pub is_in_clause: bool,
}

impl Evidence {
    pub fn words(&self) -> Vec<Word<'_>> {
        let code_spans = blocks::code_spans(&self.sentence);
        let tokens = self.tokens().filter(|token| !is_path(&self.sentence[token.clone()]));
        let words_of = |token: Range<usize>| {
            let is_quoted = blocks::code_span_at(&code_spans, token.start).is_some();
            let is_in_clause = self.clause.range().contains(&token.start);
            words(&self.sentence[token]).map(move |text| Word {
                text,
                is_code: is_quoted || names::looks_like_code(text),
                is_in_clause,
            })
        };
        tokens.flat_map(words_of).collect()
    }

    /// The files and folders that the sentence names, the cited one among them.
    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        let tokens = self.tokens().map(|token| self.sentence[token].trim_end_with(|c| c == '.' || c == '/'));
        tokens.filter(|token| is_path(token) || token.contains(&b'/'))
    }

    /// A name that is attached to the citation beside this one is no evidence for this one.
    fn forget(&mut self, names: &[String]) {
        for name in names.iter().filter(|name| !self.subjects.is_empty() && !self.subjects.contains(name)) {
            self.sentence =
                self.sentence.replace(format!("`{name}"), format!("`{}", " ".repeat(name.len()))).into();
        }
    }

    fn tokens(&self) -> impl Iterator<Item = Range<usize>> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let start =
                (at..self.sentence.len()).find(|start| paths::token_end(&self.sentence, *start) > *start)?;
            at = paths::token_end(&self.sentence, start);
            Some(start..at)
        })
    }
}

fn is_path(token: &[u8]) -> bool {
    let token = token.trim_end_with(|c| c == '.');
    // `self.log` and `stream.map` are not files.
    Language::recognises(token) && (token.contains(&b'/') || Language::of(token) != Language::Data)
        || token.find_iter("/").nth(1).is_some() && !token.contains(&b'_')
}

/// `mentions` are those of `block`, in order, and `spans` are their places in it.
pub fn attach(block: &[u8], kind: Kind, spans: &[Span], mentions: &mut [Mention]) {
    let code_spans = blocks::code_spans(block);
    for (index, mention) in mentions.iter_mut().enumerate() {
        let floor = index.checked_sub(1).map_or(0, |previous| spans[previous].end as usize);
        let ceiling = spans.get(index + 1).map_or(block.len(), |next| next.start as usize);
        let (has_next, Range { start, end }) = (index + 1 < spans.len(), spans[index].range());
        if mention.lines().is_none() || floor > start || end > ceiling {
            continue;
        }
        // What is said before a list may be about any of its items.
        let is_listed = |between: &[u8]| between.len() <= 8 && !between.contains(&b')');
        let is_in_list =
            index > 0 && is_listed(&block[floor..start]) || has_next && is_listed(&block[end..ceiling]);
        if !is_in_list {
            names::attach(block, kind, &code_spans, floor..ceiling, start..end, mention);
        }
        let sentence = sentence_of(block, kind, &code_spans, start..end);
        let clause =
            if is_in_list { start..start } else { floor.max(sentence.start)..ceiling.min(sentence.end) };
        mention.evidence.may_be_absent =
            !is_in_list && speaks_of_absence(&block[clause.start..start], &block[end..clause.end]);
        mention.evidence.clause = Span::new(clause.start - sentence.start, clause.end - sentence.start);
        mention.evidence.sentence = block[sentence].into();
    }
    for index in 1..mentions.len() {
        let [previous, next] = mentions.get_disjoint_mut([index - 1, index]).expect("two mentions");
        previous.evidence.forget(&next.evidence.subjects);
        next.evidence.forget(&previous.evidence.subjects);
    }
}

/// "`close()` is missing", "Add `close()` at", "Use `encode()` instead".
fn speaks_of_absence(before: &[u8], after: &[u8]) -> bool {
    let says = |known: &[&str], text: &[u8]| words(text).any(|word| is_among(known, word));
    let is_place = words(before).next_back().is_some_and(|word| is_among(&["at", "after", "before"], word));
    let denies_a_call = |text: &[u8]| {
        let mut pairs = words(text).zip(words(text).skip(1));
        pairs.any(|(first, second)| {
            is_among(&["never", "not"], first) && is_among(&["called", "call", "calls"], second)
        })
    };
    is_place && says(&["add", "insert", "call", "use"], before)
        || [before, after].iter().any(|text| says(&["missing", "instead"], text) || denies_a_call(text))
}

fn sentence_of(
    block: &[u8],
    kind: Kind,
    code_spans: &[Range<usize>],
    citation: Range<usize>,
) -> Range<usize> {
    let mut sentence = sentences::around(block, citation.clone());
    let own_words =
        words(&block[sentence.start..citation.start]).chain(words(&block[citation.end..sentence.end]));
    if kind == Kind::TableRow {
        sentence = citation.start.saturating_sub(ROW_REACH)..block.len().min(citation.end + ROW_REACH);
    } else if own_words.count() < MIN_WORDS {
        let before = sentence.start.saturating_sub(4);
        sentence.start = sentences::around(block, before..before).start;
    }
    // Starting inside a code span would turn the backticks after it inside out.
    let cut_span = blocks::code_span_at(code_spans, sentence.start)
        .or(blocks::code_span_at(code_spans, sentence.start.saturating_sub(1)));
    sentence.start =
        cut_span.map_or(sentence.start, |span| (span.end + 1).clamp(sentence.start, citation.start));
    sentence
}
