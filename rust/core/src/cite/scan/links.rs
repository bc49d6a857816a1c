//! Links, which may spell one citation twice: in their text and in their URL. The URL settles
//! the path, and numbers in the text are repaired with it.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::blocks::Kind;
use super::grammar::{Reader, numbered};
use super::numbers::{self, Item, Notation, eat, skip};
use super::urls::{self, Destination};
use super::{Certainty, Language, Mention, Owner, Spelling, paths};
use crate::git::path;
use crate::text::{Span, last_line};

const MAX_LINK_TEXT: usize = 500;

/// Each of the first four reads a link that starts at the given offset, and returns its end.
impl Reader<'_> {
    /// `[text](url)`
    pub fn markdown_link(&mut self, open: usize) -> Option<usize> {
        let text = self.text;
        let mut depth = 0;
        let close = (open..text.len().min(open + MAX_LINK_TEXT)).find(|at| {
            depth += i32::from(text[*at] == b'[') - i32::from(text[*at] == b']');
            depth == 0
        })?;
        let url = match eat(text, close, &["](<"]) {
            Some(start) => start..self.find_near(start, ">")?,
            None => close + 2..urls::end(text, eat(text, close, &["]("])?),
        };
        let end = eat(text, url.end, &[">)", ")"]).unwrap_or(url.end);
        Some(self.link(open..end, open + 1..close, url))
    }

    /// `<a href="url">text</a>`
    pub fn html_link(&mut self, open: usize) -> Option<usize> {
        let start = eat(self.text, open, &["<a href=\""])?;
        let url = start..self.find_near(start, "\"")?;
        let start = self.find_near(url.end, ">")? + 1;
        let label = start..self.find_near(start, "</a>")?;
        Some(self.link(open..label.end + "</a>".len(), label, url))
    }

    /// `` `text <url>`_ ``
    pub fn rst_link(&mut self, open: usize) -> Option<usize> {
        let inside = self.code_span_at(open + 1).filter(|it| it.start == open + 1)?.clone();
        let end = eat(self.text, inside.end - 1, &[">`_"])?;
        let bracket = inside.start + self.text[inside.clone()].rfind_byte(b'<')?;
        Some(self.link(open..end, inside.start..bracket, bracket + 1..inside.end - 1))
    }

    /// `link:url[text]`, or `https://url[text]`
    pub fn asciidoc_link(&mut self, token: Range<usize>) -> Option<usize> {
        let start = match &self.text[token.clone()] {
            b"link" | b"xref" => eat(self.text, token.end, &[":"])?,
            b"http" | b"https" => token.start,
            _ => return None,
        };
        let whole = &self.text[start..urls::end(self.text, start)];
        let fragment = whole.find("#L").unwrap_or(0);
        let url = start..start + fragment + whole[fragment..].find_byte(b'[')?;
        let label = url.end + 1..self.find_near(url.end, "]")?;
        Some(self.link(token.start..label.end + 1, label, url))
    }

    fn find_near(&self, from: usize, mark: &str) -> Option<usize> {
        Some(from + self.text[from..self.text.len().min(from + paths::MAX_PATH)].find(mark)?)
    }

    fn link(&mut self, whole: Range<usize>, label: Range<usize>, url: Range<usize>) -> usize {
        let (first, files) = (self.mentions.len(), self.files.len());
        let Destination::File(mut spelling, item) = urls::destination(self.text, url.clone()) else {
            if !self.text[url].contains_str("://") {
                self.read(label);
            }
            return whole.end;
        };
        self.read(label.clone());
        self.files.truncate(files);
        let about_it = |it: &Mention| {
            it.spelling.file_name() == spelling.file_name()
                && label.contains(&(it.spelling.span.start as usize))
        };
        let (mut labelled, others): (Vec<_>, Vec<_>) = self.mentions.drain(first..).partition(about_it);
        // Numbers in the text of a link to lines are about that link, whatever was named before.
        let is_its_own = |mention: &Mention| match item {
            Some(_) => mention.owner == Owner::Written && Language::recognises(&mention.spelling.path),
            None => mention.owner == Owner::Written || mention.is_masked,
        };
        self.mentions.extend(others.into_iter().filter(is_its_own));
        spelling.echo = self.echo_in(&label, &spelling);
        let shown = spelling.echo.map(|echo| &self.text[echo.range()]);
        if let Some(shown) =
            shown.filter(|shown| shown.contains(&b'/') && path::ends_with(&spelling.path, shown))
            && spelling.path.starts_with(b"/")
        {
            spelling.readings.push((shown.into(), spelling.span));
        }
        let (is_masked, suffix) =
            (urls::has_line_fragment(&self.text[url.clone()]), spelling.span.end as usize..url.end);
        if let Some(item) = item.filter(|_| self.kind != Kind::Output) {
            let linked =
                self.linked_lines(&mut labelled, &label, &item, Span::new(whole.start, whole.end), &spelling);
            self.mentions.push(Mention { is_masked, ..linked });
        } else if let [shown] = &mut labelled[..] {
            join_numbers(self.text, suffix, shown);
        }
        let is_only_a_file = item.is_none() && labelled.is_empty();
        self.mentions.extend(labelled.into_iter().map(|it| Mention { spelling: spelling.clone(), ..it }));
        if Language::recognises(&spelling.path) {
            if is_only_a_file
                && self.path_and_name(&spelling, spelling.span.end as usize).is_none()
                && let Some(end) = self.path_and_words(&spelling, whole.end)
            {
                return end;
            }
            self.name_file(spelling, whole.end);
        }
        whole.end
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
                .bare_numbers_in(label, spelling)
                .filter(|it| agrees(it.lines))
                .filter(|it| self.mentions.last().is_none_or(|last| last.start_digits != [it.start_digits]))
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

    /// The numbers of a link's text such as `L40`, `:40`, `lines 40-52`, `40` or `net.py (40)`.
    fn bare_numbers_in(&self, label: &Range<usize>, spelling: &Spelling) -> Option<Item> {
        let text = &self.text[..label.end];
        let is_lead = |at: usize| {
            let lead = text[label.start..at].trim_end_with(|c| c == '`' || c == ' ').to_ascii_lowercase();
            let is_line = matches!(crate::text::words(&lead).next_back(), Some(b"l" | b"line" | b"lines"));
            let is_after_path =
                spelling.echo.is_some_and(|echo| skip(text, echo.end as usize, b"`*#@,( ") == at);
            lead.is_empty() && skip(text, skip(text, at, "0123456789-–".as_bytes()), b"`") == label.end
                || is_after_path
                || is_line
                || lead.ends_with(b":")
        };
        let at = label
            .clone()
            .find(|at| text[*at].is_ascii_digit() && !text[at - 1].is_ascii_digit() && is_lead(*at))?;
        numbers::list(text, at, Notation::Lines).into_iter().next()
    }

    fn echo_in(&self, label: &Range<usize>, spelling: &Spelling) -> Option<Span> {
        let text = &self.text[..label.end];
        let start = skip(text, label.start, b"`*");
        let end = paths::token_end(text, start);
        (end > start && path::file_name(&text[start..end]) == spelling.file_name())
            .then(|| Span::new(start, end))
    }
}

/// Lets the numbers in `suffix`, the end of a URL such as `?line=40` or `#n40`, be repaired with those of `shown`.
fn join_numbers(text: &[u8], suffix: Range<usize>, shown: &mut Mention) {
    let Some(lines) = shown.lines() else { return };
    let opens_a_number = |at: &usize| text[*at].is_ascii_digit() && !text[at - 1].is_ascii_digit();
    let mut numbers = suffix.filter(opens_a_number).map(|at| Span::new(at, skip(text, at, b"0123456789")));
    let mut next = |line: u32| numbers.find(|span| text[span.range()] == *line.to_string().as_bytes());
    shown.start_digits.extend(next(lines.start));
    if lines.start != lines.end {
        shown.end_digits.extend(next(lines.end));
    }
}

/// Lets the URL of `[text][name]` or `[text]`, which is defined elsewhere in the file, say whose file the text cites.
pub fn apply_references(text: &[u8], mentions: &mut Vec<Mention>) {
    let definitions = text.find_iter("]: ").filter_map(|close| {
        let label = last_line(&text[close.saturating_sub(MAX_LINK_TEXT)..close]).trim_ascii_start();
        Some((label.strip_prefix(b"[")?.to_ascii_lowercase(), skip(text, close + "]: ".len(), b" <")))
    });
    let definitions: FxHashMap<_, _> = definitions.collect();
    if definitions.is_empty() {
        return;
    }
    mentions.retain_mut(|mention| {
        let url =
            reference_around(text, mention.span).and_then(|name| definitions.get(&name.to_ascii_lowercase()));
        let Some(url) = url.map(|start| *start..urls::end(text, *start)) else { return true };
        let is_remote = text[url.clone()].starts_with(b"http");
        let Destination::File(spelling, item) = urls::destination(text, url) else { return !is_remote };
        let is_of_its_lines =
            item.zip(mention.lines()).is_some_and(|(item, lines)| item.lines.start == lines.start);
        if mention.owner == Owner::Written && spelling.file_name() == mention.spelling.file_name() {
            mention.spelling = Spelling { echo: Some(mention.spelling.span), ..spelling };
        } else if mention.owner != Owner::Written && is_of_its_lines {
            (mention.spelling, mention.owner) = (spelling, Owner::Inferred);
        }
        true
    });
}

/// The name of the reference in whose text `span` stands.
fn reference_around(text: &[u8], span: Span) -> Option<&[u8]> {
    let up_to_bracket = |start: usize| {
        let length = text[start..].iter().take(MAX_LINK_TEXT).position(|byte| b"[]\n".contains(byte))?;
        Some(start..start + length).filter(|range| text[range.end] == b']')
    };
    let close = up_to_bracket(span.end as usize)?.end;
    let name = eat(text, close, &["]["]).and_then(up_to_bracket).filter(|name| !name.is_empty());
    let lead = &text[close.saturating_sub(MAX_LINK_TEXT)..close];
    name.map(|name| &text[name]).or_else(|| Some(&lead[lead.rfind_byte(b'[')? + 1..]))
}
