//! Line numbers that have no path of their own: `` `:61` ``, "line 61" and `L61`.
//!
//! Here they are given the file that their own block names, where no reader would doubt it. `owners` looks further.

use bstr::ByteSlice;

use super::grammar::{NamedFile, Reader};
use super::numbers::{self, Item, Notation, eat, skip, skip_space};
use super::{Certainty, Owner, Spelling, Style, lookalikes};
use crate::text::{Span, is_among, is_word_byte, last_sentence, words};

/// How far before a continuation a document without a file name may stand.
const NEAR: usize = 32;
/// How far before a continuation its bracket, or its sentence, may open.
const REACH: usize = 600;
const JOINERS: [&str; 5] = ["and", "or", "to", "vs", "also"];
const VAGUE_WORDS: [&str; 5] = ["around", "near", "about", "roughly", "approximately"];
const ARTICLES: [&str; 8] = ["the", "a", "one", "each", "every", "per", "this", "same"];
const PLACE_WORDS: [&str; 5] = ["at", "on", "in", "see", "from"];

impl Reader<'_> {
    /// `:61`
    pub fn continuation(&mut self, colon: usize) -> Option<usize> {
        let text = self.text;
        let (before, code_span) = (&text[..colon], self.code_span_at(colon));
        let opens_code_span = code_span.is_some_and(|span| span.start == colon);
        let stands_alone = before.last().is_some_and(|byte| byte.is_ascii_whitespace() || *byte == b'(')
            && !before.trim_ascii_end().last().is_some_and(|byte| b"[=?{".contains(byte));
        let mut items = numbers::list(text, colon + 1, Notation::Colon);
        let span = Span::new(colon, items.last()?.span.end as usize);
        let is_code = code_span.is_some() || self.kind.is_code();
        if !(opens_code_span || stands_alone && !is_code) || lookalikes::is_port_or_time(text, span) {
            return Some(span.end as usize);
        }
        let adjacent = self.files.last().filter(|file| is_glue(&text[file.end.min(colon)..colon], |_| false));
        let follows_a_port = self.mentions.last().is_some_and(|last| last.certainty == Certainty::LikelyPort);
        let is_adjacent = adjacent.is_some() && !follows_a_port;
        let owner = (adjacent.map(|file| (file.spelling.clone(), file.owner.max(Owner::Adjacent))))
            .or_else(|| Some((self.only_file(colon)?, Owner::OnlyFile)))
            .or_else(|| Some((self.bracket_owner(colon)?, Owner::Inferred)));
        if owner.is_none() && lookalikes::is_usual_port(items[0].lines) {
            return Some(span.end as usize);
        }
        let is_bound_to = lookalikes::is_bound_to(last_sentence(&before[colon.saturating_sub(REACH)..]));
        for item in &mut items {
            let may_be_port = !is_adjacent && (is_bound_to || lookalikes::is_usual_port(item.lines));
            item.mark(if may_be_port { Certainty::LikelyPort } else { Certainty::Continuation });
        }
        let is_masked = opens_code_span || owner.as_ref().is_some_and(|(_, owner)| *owner < Owner::Inferred);
        let otherwise = if opens_code_span { Owner::Unknown } else { Owner::UnknownIfAny };
        self.borrow(owner, otherwise, colon, &items, is_masked);
        Some(span.end as usize)
    }

    /// "line 61", "lines 61-70" or `L61`, with no path written beside it.
    pub fn loose_lines(&mut self, start: usize) -> Option<usize> {
        let text = self.text;
        let mut items = numbers::in_words(text, start)?;
        let end = items.last()?.span.end as usize;
        let is_in_code = self.code_span_at(start).is_some_and(|span| *span != (start..end));
        if is_in_code || self.kind.is_code() {
            return None;
        }
        let lead = last_sentence(&text[start.saturating_sub(REACH)..start]);
        let is_vague = words(lead).next_back().is_some_and(|word| is_among(&VAGUE_WORDS, word));
        for item in &mut items {
            item.mark(if is_vague { Certainty::Approximate } else { Certainty::Continuation });
        }
        let after = skip_space(text, skip(text, end, b"`*),"));
        if self.is_comment
            && let Some(style) = own_file(text, after)
        {
            let spelling = Spelling { path: ".".into(), style, ..Spelling::nothing_at(start) };
            self.borrow(Some((spelling, Owner::Adjacent)), Owner::Unknown, start, &items, false);
            return Some(end);
        }
        if eat(text, after, &["of "]).is_some() {
            self.borrow(None, Owner::OfWhatFollows, start, &items, false);
            return Some(end);
        }
        // "the line 3 times", and the levels of a cache or a network.
        let is_of_other_text = eat(text, after, &["above", "below"]).is_some()
            || words(lead).next_back().is_some_and(|word| is_among(&ARTICLES, word))
                && numbers::counts_something(text, end)
            || end - start == 2;
        if is_of_other_text {
            return None;
        }
        let is_in_sentence = |file: &NamedFile| start - file.end.min(start) <= lead.len();
        let adjacent = self.files.last().filter(|file| self.is_beside(file, start));
        let is_aside = lead.trim_end_with(|c| c == '`').ends_with(b"(");
        // "In `net.py`, line 21 opens it and line 31 closes it."
        let is_joined = lead.trim_ascii_end().last().is_some_and(|mark| b",;".contains(mark))
            || words(lead).next_back().is_some_and(|word| is_among(&JOINERS, word));
        let is_one_more = is_joined
            && words(lead).any(|word| is_among(&["line", "lines"], word))
            && self.mentions.last().is_some_and(|last| last.owner <= Owner::Inferred);
        let is_placed = is_aside || is_one_more || words(lead).next_back().is_some_and(is_before_a_place);
        let owner = (adjacent.map(|file| file.spelling.clone()))
            .or_else(|| self.bracket_owner(start))
            .or_else(|| {
                self.only_file(start).filter(|_| is_placed && self.files.last().is_some_and(is_in_sentence))
            });
        let opens_its_block =
            words(&text[start.saturating_sub(REACH)..start]).all(|word| word.iter().all(u8::is_ascii_digit));
        let is_set_apart = is_aside || opens_its_block || lead.trim_ascii_end().ends_with(b"|");
        let otherwise = if is_set_apart { Owner::UnknownIfAny } else { Owner::UnclearIfAny };
        self.borrow(owner.map(|spelling| (spelling, Owner::Inferred)), otherwise, start, &items, false);
        Some(end)
    }

    /// Adds the mentions of `items`, with the file of `owner` or else with none.
    pub fn borrow(
        &mut self,
        owner: Option<(Spelling, Owner)>,
        otherwise: Owner,
        start: usize,
        items: &[Item],
        is_masked: bool,
    ) {
        let first = self.mentions.len();
        let (spelling, owner) = owner.unwrap_or_else(|| (Spelling::nothing_at(start), otherwise));
        self.cite(&spelling, start, items);
        for mention in &mut self.mentions[first..] {
            (mention.owner, mention.is_masked) = (owner, is_masked);
        }
        if let Some(file) = self.files.last_mut().filter(|file| file.spelling.span == spelling.span) {
            file.owner = owner;
        }
    }

    /// Whether no more than a name stands between a file and some numbers: "`net.py`, `dial()`, lines 7-13".
    fn is_beside(&self, file: &NamedFile, at: usize) -> bool {
        let from = file.end.min(at);
        let name = self.code_spans[self.code_spans.partition_point(|span| span.start <= from)..]
            .first()
            .filter(|span| span.end < at && !self.text[(*span).clone()].contains(&b' '));
        let pieces = name.map_or([from..at, at..at], |name| [from..name.start, name.end..at]);
        pieces.into_iter().all(|piece| is_glue(&self.text[piece], is_before_a_place))
    }

    /// The one file that the block has named so far.
    fn only_file(&self, at: usize) -> Option<Spelling> {
        let last = self.files.last().filter(|_| !self.has_rivals)?;
        (!names_a_document(&self.text[last.end.min(at)..at])).then(|| last.spelling.clone())
    }

    /// The one file that is named in the bracket around `at`, or just before it: "`net.go` (the guard at `:61`)".
    fn bracket_owner(&self, at: usize) -> Option<Spelling> {
        let mut closed = 0_usize;
        let mut openers = (at.saturating_sub(REACH)..at).rev().filter(|at| match self.text[*at] {
            b'(' | b')' if self.code_span_at(*at).is_some() => false,
            b'(' => closed.checked_sub(1).inspect(|fewer| closed = *fewer).is_none(),
            byte => {
                closed += usize::from(byte == b')');
                false
            }
        });
        let owners = openers.find_map(|opener| {
            let inside = self.files.partition_point(|file| file.end <= opener);
            let is_its_head = |file: &NamedFile| skip(self.text, file.end, b"`* \r\n") == opener;
            let head = inside.checked_sub(1).filter(|before| is_its_head(&self.files[*before]));
            Some(&self.files[head.unwrap_or(inside)..]).filter(|files| !files.is_empty())
        })?;
        let last = owners
            .last()
            .filter(|last| owners.iter().all(|file| file.spelling.is_same_file(&last.spelling)))?;
        (!names_a_document(&self.text[last.end.min(at)..at])).then(|| last.spelling.clone())
    }
}

fn is_before_a_place(word: &[u8]) -> bool {
    is_among(&PLACE_WORDS, word) || is_among(&VAGUE_WORDS, word)
}

/// Whether the words at `at` say that the numbers before them are about the file that they stand in.
fn own_file(text: &[u8], at: usize) -> Option<Style> {
    let says = |phrases: &[&str]| {
        eat(text, at, phrases).is_some_and(|end| !text.get(end).is_some_and(|byte| is_word_byte(*byte)))
    };
    let is_above = [("above", true), ("below", false)].into_iter().find(|(word, _)| says(&[word]));
    (is_above.is_some() || says(&["of this file", "in this file"]))
        .then_some(Style::OwnFile { is_above: is_above.map(|(_, is_above)| is_above) })
}

/// Whether `text` ends by referring to a document without a file name, as "ADR-012 §2.5" does.
pub fn names_a_document(text: &[u8]) -> bool {
    let text = &text[text.len().saturating_sub(NEAR)..];
    let is_numbered_title = |part: &[u8]| {
        matches!(part, [b'A'..=b'Z', b'A'..=b'Z', b'A'..=b'Z', b'-' | b' ', b'0'..=b'9', b'0'..=b'9'])
    };
    text.contains_str("§") || text.windows(6).any(is_numbered_title)
}

/// Whether only punctuation and joining words stand between a path and its continuation.
fn is_glue(between: &[u8], is_allowed: fn(&[u8]) -> bool) -> bool {
    between.len() < 80
        && !between.iter().any(|byte| b".|)".contains(byte))
        && between
            .split(|byte| !is_word_byte(*byte) || !byte.is_ascii())
            .all(|word| word.is_empty() || is_among(&JOINERS, word) || is_allowed(word))
}
