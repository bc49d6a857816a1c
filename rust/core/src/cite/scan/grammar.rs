//! Reads the citations of one block, left to right.
//!
//! ```text
//! citation = path ":" list | path "#L" item | path ("::" | "#") name
//!          | path [","] ["("] "line" list | "line" list ("of" | "in") path
//!          | ":" list | link | url
//! ```

use std::ops::Range;

use bstr::ByteSlice;

use super::blocks::{self, Kind};
use super::numbers::{self, Item, Notation, eat, skip, skip_space};
use super::urls::{self, Destination};
use super::{
    Certainty, Cited, Context, Language, Mention, Names, Spelling, Style, lookalikes, names, paths, pins,
};
use crate::git::path;
use crate::text::{Position, Span, is_word_byte};

/// How far before a continuation another owner may stand.
const NEAR: usize = 32;

pub fn read(block: &[u8], kind: Kind) -> Vec<Mention> {
    let code_spans = blocks::code_spans(block);
    let mut reader =
        Reader { text: block, kind, code_spans, mentions: Vec::new(), owner: None, rivals: false };
    reader.read(0..block.len());
    let Reader { mut mentions, code_spans, .. } = reader;
    mentions.sort_by_key(|mention| mention.span);
    let spans: Vec<_> = mentions.iter().map(|mention| mention.span).collect();
    for (mention, context) in mentions.iter_mut().zip(Context::within(block, &spans)) {
        mention.context = context;
    }
    pins::attach(block, &mut mentions);
    names::attach(block, kind, &code_spans, &mut mentions);
    mentions
}

pub(super) struct Reader<'a> {
    pub text: &'a [u8],
    pub kind: Kind,
    code_spans: Vec<Range<usize>>,
    pub mentions: Vec<Mention>,
    /// The last file named, and where it or its last continuation ended.
    owner: Option<(Spelling, usize)>,
    /// Whether another file was named before that one.
    rivals: bool,
}

impl Reader<'_> {
    pub fn read(&mut self, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            let end = paths::token_end(self.text, at);
            let read = match self.text[at] {
                _ if end > at => Some(self.token(at..end)),
                b'[' => self.markdown_link(at),
                b'<' => self.html_link(at),
                b'`' => self.rst_link(at),
                b':' => self.continuation(at),
                _ => None,
            };
            at = read.unwrap_or(at + 1);
        }
    }

    pub fn code_span_at(&self, at: usize) -> Option<&Range<usize>> {
        self.code_spans
            .get(self.code_spans.partition_point(|span| span.end <= at))
            .filter(|span| span.start <= at)
    }

    fn spelling(&self, token: Range<usize>) -> Spelling {
        paths::spelling(self.text, token.clone(), self.code_span_at(token.start))
    }

    /// Returns where reading goes on.
    fn token(&mut self, token: Range<usize>) -> usize {
        let (text, end) = (self.text, token.end);
        let word = &text[token.clone()];
        if let Some(end) = self.asciidoc_link(token.clone()) {
            return end;
        }
        if text[end..].starts_with(b"://") {
            let url = token.start..urls::end(text, token.start);
            if let Destination::File(spelling, Some(item)) = urls::destination(text, url.clone()) {
                self.cite(&spelling, token.start, &[item]);
            }
            return url.end.max(end);
        }
        if word.eq_ignore_ascii_case(b"line") || word.eq_ignore_ascii_case(b"lines") {
            return self.lines_of_path(token).unwrap_or(end);
        }
        let suffixed = matches!(text.get(end), Some(b':' | b'#'));
        if !(suffixed || word.contains(&b'.') || word[0].is_ascii_uppercase() || word.contains(&b'/')) {
            return end;
        }
        if suffixed && let Some(end) = self.path_and_suffix(token.clone()) {
            return end;
        }
        let name = token.start..token.start + word.trim_end_with(|c| matches!(c, '.' | '_' | '-')).len();
        if !Language::recognises(&text[name.clone()]) {
            return end;
        }
        let spelling = self.spelling(name.clone());
        self.path_and_words(&spelling, name.end).unwrap_or_else(|| {
            self.name_file(spelling, name.end);
            end
        })
    }

    fn path_and_suffix(&mut self, token: Range<usize>) -> Option<usize> {
        let text = self.text;
        let mut spelling = self.spelling(token.clone());
        paths::could_be_file(&spelling.path).then_some(())?;
        let notation = if text[token.end] == b'#' { Notation::Fragment } else { Notation::Colon };
        let is_numbered = notation == Notation::Colon || text.get(token.end + 1) == Some(&b'L');
        let items = if is_numbered { numbers::list(text, token.end + 1, notation) } else { Vec::new() };
        let Some(last) = items.last() else { return self.path_and_name(&spelling, token.end) };
        let whole = Span { start: spelling.span.start, end: last.span.end };
        if !lookalikes::is_tool_output(text, whole, self.kind) {
            if notation == Notation::Fragment {
                spelling.path = urls::decode(&spelling.path);
                let lead = text[..token.start].trim_ascii_end();
                if [&b"]:"[..], b"href=\"", b"link:"].iter().any(|it| lead.ends_with(it)) {
                    spelling.style = Style::Link;
                }
            }
            self.cite(&spelling, whole.start as usize, &items);
        }
        Some(whole.end as usize)
    }

    pub fn path_and_name(&mut self, spelling: &Spelling, at: usize) -> Option<usize> {
        let start = eat(self.text, at, &["::", "#"]).filter(|_| Language::of(&spelling.path).is_code())?;
        let end = start + names::qualified_length(&self.text[start..])?;
        let is_cut_short =
            matches!(self.text.get(end), Some(b'*' | b'-' | b'{' | b'<')) || self.text[end - 1] == b'_';
        let span = Span::new(spelling.span.start as usize, end);
        if self.kind != Kind::Output
            && !is_cut_short
            && !self.text[..span.start as usize].ends_with(b"FAILED ")
        {
            let name = self.text[start..end].to_str_lossy().into_owned();
            self.mentions.push(mention(self.text, span, spelling, Cited::Name(name)));
            self.name_file(spelling.clone(), end);
        }
        Some(end)
    }

    /// `net.py`, lines 40-52
    pub fn path_and_words(&mut self, spelling: &Spelling, path_end: usize) -> Option<usize> {
        let text = self.text;
        let at = skip_space(text, skip(text, skip(text, path_end, b"`*\"'"), b","));
        let at = skip(text, eat(text, at, &["at ", "on "]).unwrap_or(at), b"(");
        let items = match eat(text, at, &["lines", "line"]) {
            Some(after) => numbers::list(text, skip_space(text, after), Notation::after(&text[at..after])),
            // `net.py`:40
            None if text.get(at) == Some(&b':') && at > path_end && skip(text, path_end, b"`*") == at => {
                numbers::list(text, at + 1, Notation::Colon)
            }
            None if text.get(at) == Some(&b'L') && at > path_end => numbers::list(text, at, Notation::Colon),
            None => return None,
        };
        let end = items.last()?.span.end as usize;
        if self.path_after_lines(end).is_some() {
            return None; // "… a.py, line 3 of b.py"
        }
        if self.kind != Kind::Output && !lookalikes::is_traceback(text, spelling.span.start as usize) {
            let start = spelling.span.start as usize;
            self.cite(
                spelling,
                start - usize::from(text[..start].ends_with(b"`") && text[path_end] == b'`'),
                &items,
            );
        }
        Some(end)
    }

    fn path_after_lines(&self, at: usize) -> Option<Range<usize>> {
        let text = self.text;
        let word = eat(text, skip_space(text, at), &["of", "in"])
            .filter(|end| text.get(*end).is_some_and(u8::is_ascii_whitespace))?;
        let start = skip(text, skip_space(text, word), b"`*\"'");
        let token = &text[start..paths::token_end(text, start)];
        let end = start + token.trim_end_with(|c| c == '.').len();
        let is_numbered = matches!(text[end..], [b':', b'0'..=b'9', ..]);
        (Language::recognises(&text[start..end]) && !is_numbered).then_some(start..end)
    }

    /// line 40 of `net.ts`
    fn lines_of_path(&mut self, word: Range<usize>) -> Option<usize> {
        let items = numbers::list(
            self.text,
            skip_space(self.text, word.end),
            Notation::after(&self.text[word.clone()]),
        );
        let path =
            self.path_after_lines(items.last()?.span.end as usize).filter(|_| self.kind != Kind::Output)?;
        let end = path.end + usize::from(self.text.get(path.end) == Some(&b'`'));
        self.cite(&self.spelling(path), word.start, &items);
        let last = self.mentions.last_mut()?;
        last.span.end = end as u32;
        last.text = self.text[last.span.range()].to_str_lossy().into_owned();
        Some(end)
    }

    /// `:61`, after a path named earlier in the block.
    fn continuation(&mut self, colon: usize) -> Option<usize> {
        let text = self.text;
        let (before, code_span) = (&text[..colon], self.code_span_at(colon));
        let opens_code_span = code_span.is_some_and(|span| span.start == colon);
        let stands_alone = before.last().is_some_and(|byte| byte.is_ascii_whitespace() || *byte == b'(')
            && !before.trim_ascii_end().last().is_some_and(|byte| b"[=?{".contains(byte));
        let mut items = numbers::list(text, colon + 1, Notation::Colon);
        let span = Span::new(colon, items.last()?.span.end as usize);
        let is_code = code_span.is_some() || matches!(self.kind, Kind::Fenced | Kind::Output);
        if !(opens_code_span || stands_alone && !is_code) || lookalikes::is_port_or_time(text, span) {
            return Some(span.end as usize);
        }
        let adjacent = self.owner.as_ref().is_some_and(|(_, end)| is_glue(&text[*end..colon]));
        let is_clear = |end: usize| {
            adjacent || !self.rivals && !names_a_document(&text[end.max(colon.saturating_sub(NEAR))..colon])
        };
        let owner =
            self.owner.as_ref().filter(|(_, end)| is_clear(*end)).map(|(spelling, _)| spelling.clone());
        if owner.is_none() && (!opens_code_span || lookalikes::is_usual_port(items[0].lines)) {
            return Some(span.end as usize);
        }
        for item in items.iter_mut().filter(|item| item.certainty != Certainty::Approximate) {
            let may_be_port = !adjacent && lookalikes::is_usual_port(item.lines);
            item.certainty = if may_be_port { Certainty::LikelyPort } else { Certainty::Continuation };
        }
        self.cite(
            &owner.unwrap_or(Spelling { span: Span::new(colon, colon), ..Spelling::default() }),
            colon,
            &items,
        );
        Some(span.end as usize)
    }

    /// Adds a mention for each item. The first one's text begins at `start`.
    fn cite(&mut self, spelling: &Spelling, start: usize, items: &[Item]) {
        for (index, item) in items.iter().enumerate() {
            let span = if index == 0 { Span { start: start as u32, ..item.span } } else { item.span };
            let mut mention = numbered(self.text, span, spelling, item);
            if mention.certainty == Certainty::ListItem
                && self.code_span_at(item.span.start as usize).is_some()
            {
                mention.certainty = Certainty::Exact;
            }
            self.mentions.push(mention);
        }
        if let Some(last) = items.last().filter(|_| Language::recognises(&spelling.path)) {
            self.name_file(spelling.clone(), last.span.end.max(spelling.span.end) as usize);
        }
    }

    pub fn name_file(&mut self, spelling: Spelling, end: usize) {
        let differs = |owner: &Spelling| {
            !path::ends_with(&owner.path, &spelling.path) && !path::ends_with(&spelling.path, &owner.path)
        };
        self.rivals |= self.owner.as_ref().is_some_and(|(owner, _)| differs(owner));
        self.owner = Some((spelling, end));
    }
}

/// Whether `text` refers to a document without a file name, as "ADR-012 §2.5" does.
fn names_a_document(text: &[u8]) -> bool {
    let is_numbered_title = |it: &[u8]| {
        matches!(it, [b'A'..=b'Z', b'A'..=b'Z', b'A'..=b'Z', b'-' | b' ', b'0'..=b'9', b'0'..=b'9'])
    };
    text.contains_str("§") || text.windows(6).any(is_numbered_title)
}

/// Whether only punctuation and joining words stand between a path and its continuation.
fn is_glue(between: &[u8]) -> bool {
    const JOINERS: [&[u8]; 5] = [b"and", b"or", b"to", b"vs", b"also"];
    between.len() < 80
        && !between.iter().any(|byte| b".|)".contains(byte))
        && between
            .split(|byte| !is_word_byte(*byte) || !byte.is_ascii())
            .all(|word| word.is_empty() || JOINERS.contains(&word))
}

fn mention(text: &[u8], span: Span, spelling: &Spelling, cited: Cited) -> Mention {
    Mention {
        text: text[span.range()].to_str_lossy().into_owned(),
        span,
        start: Position::default(),
        end: Position::default(),
        spelling: spelling.clone(),
        cited,
        start_digits: Vec::new(),
        end_digits: Vec::new(),
        certainty: Certainty::Exact,
        pin: None,
        names: Names::default(),
        context: Context::default(),
    }
}

pub(super) fn numbered(text: &[u8], span: Span, spelling: &Spelling, item: &Item) -> Mention {
    Mention {
        start_digits: vec![item.start_digits],
        end_digits: item.end_digits.into_iter().collect(),
        certainty: item.certainty,
        ..mention(text, span, spelling, Cited::Lines(item.lines))
    }
}
