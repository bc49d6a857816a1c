//! Markdown links, which may spell one citation twice: in their text and in their URL.

use std::ops::Range;

use bstr::ByteSlice;

use super::blocks::Kind;
use super::grammar::{Reader, numbered};
use super::numbers::{self, Item, Notation, skip};
use super::urls::{self, Destination};
use super::{Certainty, Language, Mention, Spelling, paths};
use crate::git::path;
use crate::text::Span;

const MAX_LINK_TEXT: usize = 500;

impl Reader<'_> {
    /// `[text](url)`: the URL settles the path, and numbers in the text are repaired with it.
    pub fn link(&mut self, open: usize) -> Option<usize> {
        let text = self.text;
        let reach = &text[open..text.len().min(open + MAX_LINK_TEXT)];
        let label = open + 1..open + reach.find("](")?;
        let brackets = |byte| memchr::memchr_iter(byte, &text[label.clone()]).count();
        if brackets(b'[') != brackets(b']')
            || text[label.clone()].find_byte(b']') < text[label.clone()].find_byte(b'[')
        {
            return None;
        }
        let url = match text.get(label.end + 2) {
            Some(b'<') => {
                label.end + 3
                    ..label.end
                        + 3
                        + text[label.end + 3..].iter().take(paths::MAX_PATH).position(|it| *it == b'>')?
            }
            _ => label.end + 2..urls::end(text, label.end + 2),
        };
        let end = skip(text, url.end, b">").min(url.end + 1);
        let end = end + usize::from(text.get(end) == Some(&b')'));
        let first = self.mentions.len();
        let is_url = text[url.clone()].contains_str("://");
        let Destination::File(mut spelling, item) = urls::destination(text, url) else {
            if !is_url {
                self.read(label);
            }
            return Some(end);
        };
        self.read(label.clone());
        let about_it = |it: &Mention| {
            it.spelling.file_name() == spelling.file_name() && it.spelling.span.start as usize >= label.start
        };
        let (mut labelled, others): (Vec<_>, Vec<_>) = self.mentions.drain(first..).partition(about_it);
        // Numbers in the text of a link to lines are about that link, whatever was named before.
        self.mentions.extend(
            others.into_iter().filter(|it| item.is_none() || it.certainty != Certainty::Continuation),
        );
        spelling.echo = self.echo_in(&label, &spelling);
        if let Some(item) = item.filter(|_| self.kind != Kind::Output) {
            let linked = self.linked_lines(&mut labelled, &label, &item, Span::new(open, end), &spelling);
            self.mentions.push(linked);
        }
        self.mentions.extend(labelled.into_iter().map(|it| Mention { spelling: spelling.clone(), ..it }));
        if Language::recognises(&spelling.path) {
            self.name_file(spelling, end);
        }
        Some(end)
    }

    /// The citation in a link's URL, joined with the same numbers in its text.
    fn linked_lines(
        &self,
        labelled: &mut Vec<Mention>,
        label: &Range<usize>,
        item: &Item,
        span: Span,
        spelling: &Spelling,
    ) -> Mention {
        let mut linked = numbered(self.text, span, spelling, item);
        let agrees = |lines: super::Lines| {
            lines.start == item.lines.start
                && (lines.end == item.lines.end || lines.start == lines.end || item.end_digits.is_none())
        };
        let shown = match labelled.iter().position(|it| it.lines().is_some_and(agrees)) {
            Some(at) => Some(labelled.remove(at)),
            None => self
                .bare_numbers_in(label)
                .filter(|it| agrees(it.lines))
                .map(|it| numbered(self.text, span, spelling, &it)),
        };
        if let Some(shown) = shown {
            if item.end_digits.is_none() {
                linked.cited = shown.cited;
            }
            if shown.certainty == Certainty::Approximate {
                linked.certainty = shown.certainty;
            }
            linked.start_digits.extend(shown.start_digits);
            linked.end_digits.extend(shown.end_digits);
        }
        linked
    }

    /// The numbers of a link's text such as `L40`, `:40`, `lines 40-52` or `40`.
    fn bare_numbers_in(&self, label: &Range<usize>) -> Option<Item> {
        let text = &self.text[..label.end];
        let is_lead = |at: usize| {
            let lead = text[label.start..at].trim_end_with(|c| c == '`' || c == ' ').to_ascii_lowercase();
            let is_line = matches!(crate::text::words(&lead).next_back(), Some(b"l" | b"line" | b"lines"));
            lead.is_empty() && skip(text, skip(text, at, b"0123456789-"), b"`") == label.end
                || is_line
                || lead.ends_with(b":")
        };
        let at = label
            .clone()
            .find(|at| text[*at].is_ascii_digit() && !text[at - 1].is_ascii_digit() && is_lead(*at))?;
        numbers::list(text, at, Notation::Words).into_iter().next()
    }

    fn echo_in(&self, label: &Range<usize>, spelling: &Spelling) -> Option<Span> {
        let text = &self.text[..label.end];
        let start = skip(text, label.start, b"`*");
        let end = paths::token_end(text, start);
        (end > start && path::file_name(&text[start..end]) == spelling.file_name())
            .then(|| Span::new(start, end))
    }
}
