//! Finds what is shaped like a citation in one file. It knows nothing of the repository, so its
//! result depends on the file's bytes and language alone.

mod blocks;
pub mod code;
mod columns;
mod comments;
mod context;
mod continuations;
mod evidence;
mod examples;
mod figures;
mod generated;
mod grammar;
mod harmless;
mod ignores;
mod includes;
mod json;
mod language;
mod links;
mod listings;
pub mod lists;
mod lookalikes;
mod markdown;
mod mention;
mod names;
mod numbers;
mod owners;
mod page;
mod paths;
mod pins;
mod references;
mod sentences;
mod statements;
mod syntax;
mod urls;

use std::ops::Range;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

pub use self::context::{Context, context_at};
pub use self::evidence::{Evidence, Word};
pub use self::figures::Figure;
pub(crate) use self::harmless::is_harmless;
pub use self::ignores::{Fault, Ignore};
use self::includes::Include;
pub use self::includes::{ToolRange, may_be_given_a_heading};
pub use self::language::Language;
pub(crate) use self::lookalikes::{is_placeholder, is_usual_port};
pub use self::mention::{Base, Certainty, Cited, Lines, Mention, Owner, Sentence, Spelling, Style};
pub(crate) use self::names::looks_like_code;
use self::owners::Owners;
use self::page::Page;
pub(crate) use self::paths::is_plain;
pub use self::pins::Pin;
pub use self::references::{Claim, Command, Reference, Runner};
use self::syntax::Syntax;
pub(crate) use self::urls::project_and_branch;
use crate::text::{Cursor, Span};
pub use markdown::fenced_lines;
pub(crate) use urls::decode as decode_url;

/// All that a file of today says.
#[derive(Default, Serialize, Deserialize)]
pub struct Scan {
    pub mentions: Vec<Mention>,
    pub references: Vec<Reference>,
    pub figures: Vec<Figure>,
    pub ignores: Vec<Ignore>,
    /// It opens by saying that a program wrote it.
    pub is_generated: bool,
}

pub fn scan(language: Language, text: &[u8]) -> Scan {
    let mut directives = Vec::new();
    let markers: Vec<_> = text.find_iter(ignores::MARKER).collect();
    for_pages(language, text, Some(&markers), |page, base, triggered| {
        for &block in triggered {
            let blocks::Block { range, kind, .. } = &page.blocks[block];
            directives.extend(ignores::read(page.text_of(block), *kind).into_iter().map(|mut directive| {
                directive.offset += base + range.start;
                directive
            }));
        }
    });
    let mut figures = Vec::new();
    let mut cursor = Cursor::new(text);
    for_pages(language, text, Some(&figures::triggers(text)), |page, base, triggered| {
        for &block in triggered {
            let blocks::Block { range, kind, .. } = &page.blocks[block];
            figures.extend(figures::read(page.text_of(block), *kind, |at| {
                cursor.advance(base + range.start + at)
            }));
        }
    });
    let includes = includes::read(language, text);
    let mentions = read(language, text, &includes, Depth::Meaning);
    let references = references::read(language, text, &mentions, &includes);
    let is_generated = !(mentions.is_empty() && references.is_empty() && figures.is_empty())
        && generated::has_header(text, language.is_prose());
    Scan {
        mentions,
        references,
        figures,
        ignores: ignores::resolve(language, text, &directives),
        is_generated,
    }
}

/// The mentions of a file, in reading order, with what it takes to tell them apart.
pub fn mentions(language: Language, text: &[u8]) -> Vec<Mention> {
    read(language, text, &includes::read(language, text), Depth::Identity)
}

/// The same, for a caller that asks only where they stand.
pub fn mentions_without_context(language: Language, text: &[u8]) -> Vec<Mention> {
    read(language, text, &includes::read(language, text), Depth::Place)
}

/// Only today's version of a file is asked what its citations mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Place,
    Identity,
    Meaning,
}

fn read(language: Language, text: &[u8], includes: &[Include], depth: Depth) -> Vec<Mention> {
    let mut found = Vec::new();
    if language != Language::Data {
        for_pages(language, text, Some(&triggers(text)), |page, base, triggered| {
            found.extend(read_page(page, triggered, depth).into_iter().map(|mention| mention.shifted(base)));
        });
    }
    // Records store these contexts, so they must not depend on the ranges of tools.
    let spans: Vec<_> = found.iter().map(|mention| mention.span).collect();
    if !found.is_empty() && depth != Depth::Place {
        found
            .iter_mut()
            .zip(Context::wide(text, &spans))
            .for_each(|(mention, wide)| mention.context.wide = wide);
    }
    add_ranges_of_tools(&mut found, includes::mentions(text, includes));
    let mut cursor = Cursor::new(text);
    for mention in &mut found {
        mention.start = cursor.advance(mention.span.start as usize);
        mention.end = cursor.peek(mention.span.end as usize);
        if mention.start.line != mention.end.line {
            mention.text = mention.text.split_whitespace().collect::<Vec<_>>().join(" ");
        }
    }
    found
}

/// Where the grammar has read the same digits, a tool that shows code knows better what they mean. So does any
/// other, unless the grammar found the path too.
fn add_ranges_of_tools(found: &mut Vec<Mention>, mut ranges: Vec<Mention>) {
    if ranges.is_empty() {
        return;
    }
    let mut is_known = vec![false; ranges.len()];
    found.retain_mut(|mention| {
        let range_at = |digits: &Span| {
            let at = ranges.partition_point(|range| range.span.end <= digits.start);
            ranges.get(at).is_some_and(|range| range.span.start < digits.end).then_some(at)
        };
        let Some(at) = mention.start_digits.iter().find_map(range_at) else { return true };
        let shows_code = ranges[at].tool.as_ref().is_some_and(|tool| tool.shows_code);
        is_known[at] = !shows_code && mention.owner == Owner::Written;
        ranges[at].is_masked |= mention.is_masked && mention.owner == Owner::Written;
        is_known[at]
    });
    found.extend(ranges.into_iter().zip(is_known).filter(|(_, is_known)| !is_known).map(|(range, _)| range));
    found.sort_by_key(|mention| mention.span);
}

fn read_page(page: &Page, triggered: &[usize], depth: Depth) -> Vec<Mention> {
    let mut found = Vec::new();
    for &block in triggered {
        let blocks::Block { range, kind, .. } = &page.blocks[block];
        let mentions = grammar::read(page.text_of(block), *kind, page.is_comment).mentions;
        found.extend(mentions.into_iter().map(|mention| mention.shifted(range.start)));
        if *kind == blocks::Kind::TableHead {
            found.extend(columns::read(page, block));
        }
    }
    found.sort_by_key(|mention| mention.span);
    found.dedup_by(|later, earlier| later.start_digits == earlier.start_digits && later.lines().is_some());
    if found.is_empty() {
        return found;
    }
    links::apply_references(page.text, &mut found);
    let mut owners = Owners::new(page);
    found.retain_mut(|mention| owners.settle(page.block_at(mention.span.start as usize), mention));
    if depth == Depth::Place {
        return found;
    }
    let block_of = |mention: &Mention| page.block_at(mention.span.start as usize);
    for mentions in found.chunk_by_mut(|a, b| block_of(a) == block_of(b)) {
        let block = block_of(&mentions[0]);
        let (text, blocks::Block { range, kind, .. }) = (page.text_of(block), &page.blocks[block]);
        let in_block =
            |span: Span| Span::new(span.start as usize - range.start, span.end as usize - range.start);
        let spans: Vec<_> = mentions.iter().map(|mention| in_block(mention.span)).collect();
        for (mention, context) in mentions.iter_mut().zip(Context::within(text, &spans)) {
            mention.context = context;
        }
        if depth == Depth::Meaning {
            evidence::attach(text, *kind, &spans, mentions);
            for mention in &mut *mentions {
                mention.is_in_prose = !kind.is_code();
            }
            for run in mentions.chunk_by_mut(|a, b| a.spelling.span == b.spelling.span) {
                let is_example = examples::is_example(page, block, &run[0]);
                for mention in run {
                    mention.is_example = is_example;
                }
            }
        }
    }
    if depth == Depth::Meaning {
        pins::attach(page, &mut found);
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
        let heads_a_column = || text[..at - 1].trim_end_with(|c| c == ' ' || c == '*').ends_with(b"|");
        let is_a_label = || {
            numbers::after_label(text, after).is_some_and(|at| text.get(at).is_some_and(u8::is_ascii_digit))
        };
        at > 0
            && text[at - 1] | 0x20 == b'l'
            && (wraps
                || matches!(text.get(after), Some(b'0'..=b'9' | b'~'))
                || heads_a_column()
                || is_a_label())
    });
    let ranges = text.find_iter("` (").filter(|at| text.get(at + 3).is_some_and(u8::is_ascii_digit));
    let mut found: Vec<_> = marks.chain(words).chain(ranges).chain(text.find_iter("| Location")).collect();
    found.sort_unstable();
    found
}

/// Visits the document, or each comment or cell, that holds one of the sorted `triggers`. It is given with its offset
/// in `text`, and with its blocks that hold one. Without `triggers`, all are visited, and no blocks are given.
fn for_pages(
    language: Language,
    text: &[u8],
    triggers: Option<&[usize]>,
    mut visit: impl FnMut(&Page, usize, &[usize]),
) {
    let last = triggers.map_or(Some(text.len()), |triggers| triggers.last().copied());
    let Some(last) = last.filter(|_| language != Language::Data) else { return };
    let is_triggered = |range: Range<usize>| {
        let after =
            |triggers: &[usize]| triggers.get(triggers.partition_point(|at| *at < range.start)).copied();
        triggers.and_then(after).is_some_and(|at| at < range.end)
    };
    let mut visit_page = |page: Page, base: usize| {
        let ranges = page.blocks.iter().map(|block| base + block.range.start..base + block.range.end);
        let triggered: Vec<_> = ranges
            .enumerate()
            .filter(|(_, range)| is_triggered(range.clone()))
            .map(|(block, _)| block)
            .collect();
        visit(&page, base, &triggered);
    };
    if language.is_included_data() {
        return visit_page(Page::of_document(language, &page::without_escapes(text)), 0);
    }
    if language == Language::Notebook {
        for (start, cell) in json::markdown_cells(text) {
            visit_page(Page::of_document(Language::Prose, &cell), start);
        }
        return;
    }
    let Some(syntax) = syntax_of(language, text) else {
        return visit_page(Page::of_document(language, text), 0);
    };
    for comment in comments::find(&syntax, text, last) {
        if triggers
            .map_or_else(|| references::may_be_in(&text[comment.range()]), |_| is_triggered(comment.range()))
        {
            visit_page(Page::of_comment(&comment.prose(text)), comment.range().start);
        }
    }
}

fn syntax_of(language: Language, text: &[u8]) -> Option<Syntax> {
    Syntax::of(if language == Language::Script { interpreted(text) } else { language })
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
