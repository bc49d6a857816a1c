//! Finds what is shaped like a citation in one file. It knows nothing of the repository, so its
//! result depends on the file's bytes and language alone.

mod blocks;
mod comments;
mod context;
mod figures;
mod grammar;
mod ignores;
mod language;
mod links;
pub mod lists;
mod lookalikes;
mod mention;
mod names;
mod numbers;
mod paths;
mod pins;
mod syntax;
mod urls;

use std::ops::Range;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use self::blocks::Kind;
pub use self::context::Context;
pub use self::figures::Figure;
pub use self::ignores::{Fault, Ignore};
pub use self::language::Language;
pub(crate) use self::lookalikes::{is_placeholder, is_usual_port};
pub use self::mention::{Certainty, Cited, Lines, Mention, Names, Sentence, Spelling, Style};
pub(crate) use self::paths::is_plain;
use self::syntax::Syntax;
pub(crate) use self::urls::project_and_branch;
use crate::text::Cursor;

/// All that a file of today says.
#[derive(Default, Serialize, Deserialize)]
pub struct Scan {
    pub mentions: Vec<Mention>,
    pub figures: Vec<Figure>,
    pub ignores: Vec<Ignore>,
}

pub fn scan(language: Language, text: &[u8]) -> Scan {
    let mut directives = Vec::new();
    let markers: Vec<_> = text.find_iter(ignores::MARKER).collect();
    for_blocks(language, text, &markers, |block, offset, kind| {
        directives.extend(ignores::read(block, kind).into_iter().map(|mut directive| {
            directive.offset += offset;
            directive
        }));
    });
    let mut figures = Vec::new();
    let mut cursor = Cursor::new(text);
    for_blocks(language, text, &figures::triggers(text), |block, offset, kind| {
        figures.extend(figures::read(block, kind, |at| cursor.advance(offset + at)));
    });
    Scan {
        mentions: mentions(language, text),
        figures,
        ignores: ignores::resolve(language, text, &directives),
    }
}

/// The mentions of a file, in reading order.
pub fn mentions(language: Language, text: &[u8]) -> Vec<Mention> {
    let mut found = Vec::new();
    if language != Language::Data {
        for_blocks(language, text, &triggers(text), |block, offset, kind| {
            found.extend(grammar::read(block, kind).into_iter().map(|mut mention| {
                mention.shift(offset);
                mention
            }));
        });
    }
    if found.is_empty() {
        return found;
    }
    links::apply_references(text, &mut found);
    let spans: Vec<_> = found.iter().map(|mention| mention.span).collect();
    let mut cursor = Cursor::new(text);
    for (mention, wide) in found.iter_mut().zip(Context::wide(text, &spans)) {
        mention.start = cursor.advance(mention.span.start as usize);
        mention.end = cursor.peek(mention.span.end as usize);
        mention.context.wide = wide;
        if mention.start.line != mention.end.line {
            mention.text = mention.text.split_whitespace().collect::<Vec<_>>().join(" ");
        }
    }
    found
}

/// Offsets of which every citation holds one. Most files have none, and are never lexed.
fn triggers(text: &[u8]) -> Vec<usize> {
    let names_a_member = |at: usize| {
        text[at.saturating_sub(8)..at].iter().rev().find(|it| !it.is_ascii_alphanumeric()) == Some(&b'.')
    };
    let marks = memchr::memchr3_iter(b':', b'#', b'L', text).filter(|&at| match text[at..] {
        [b':' | b'L', b'0'..=b'9', ..] | [b':', b'~', ..] => true,
        [b':', b':', ..] | [b'#', ..] => names_a_member(at),
        _ => false,
    });
    let words = text.find_iter("ine").filter(|&at| {
        let after = numbers::skip_space(text, numbers::skip(text, at + 3, b"s"));
        // In a comment, a marker stands between the word and a number on the next line.
        let wraps = text[at..after].contains(&b'\n');
        at > 0
            && text[at - 1] | 0x20 == b'l'
            && (wraps || matches!(text.get(after), Some(b'0'..=b'9' | b'~')))
    });
    let mut found: Vec<_> = marks.chain(words).collect();
    found.sort_unstable();
    found
}

/// Visits each block of prose that holds one of the sorted `triggers`, with its offset in `text`.
fn for_blocks(
    language: Language,
    text: &[u8],
    triggers: &[usize],
    mut visit: impl FnMut(&[u8], usize, Kind),
) {
    let Some(last) = triggers.last().filter(|_| language != Language::Data) else { return };
    let triggered = |range: Range<usize>| {
        triggers.get(triggers.partition_point(|at| *at < range.start)).is_some_and(|at| *at < range.end)
    };
    let mut visit_prose = |prose: &[u8], base: usize| {
        for blocks::Block { range, kind } in blocks::split(prose) {
            if triggered(base + range.start..base + range.end) {
                visit(&prose[range.clone()], base + range.start, kind);
            }
        }
    };
    let Some(syntax) = Syntax::of(if language == Language::Script { interpreted(text) } else { language })
    else {
        return visit_prose(text, 0);
    };
    for comment in comments::find(&syntax, text, *last).iter().filter(|comment| triggered(comment.range())) {
        visit_prose(&comment.prose(text), comment.range().start);
    }
}

/// The language of a file without an extension.
fn interpreted(text: &[u8]) -> Language {
    match text.lines().next().and_then(|line| line.strip_prefix(b"#!")) {
        Some(line) if line.contains_str("python") => Language::Python,
        Some(line) if line.contains_str("node") || line.contains_str("deno") => Language::JavaScript,
        Some(_) => Language::Shell,
        None if text.trim_ascii_start().first().is_some_and(|byte| b"{[<".contains(byte)) => {
            Language::Unknown
        }
        None => Language::Prose,
    }
}
