//! Citations that say which commit they are about.
//!
//! A pin stands beside its citation, as in `` `net.ts:40` at `abc1234` ``, or is stated for many (see `statements`).
//! `owner/name@abc1234` is a commit of another repository.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::numbers::{eat, skip, skip_space};
use super::page::Page;
use super::{Language, Mention, Style, statements};
use crate::git::path;
use crate::text::{is_among, is_word_byte, last_sentence};

/// How far back the sentence of a citation is read.
const NEAR: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// A commit or a tag. With a project, it may be a branch. It is empty if the words say only that
    /// another version, or another project, is meant.
    pub revision: String,
    /// The `owner/name` that is written with it.
    pub project: Option<String>,
    /// It is said of a section or a page, and so perhaps not of every citation there.
    pub is_distant: bool,
}

/// A revision as it is written, with its project if it has one.
pub struct Written {
    pub range: Range<usize>,
    pub pin: Pin,
}

fn is_commit(word: &[u8]) -> bool {
    (7..=64).contains(&word.len()) && word.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_version_tag(word: &[u8]) -> bool {
    matches!(word, [b'v', b'0'..=b'9', ..] | [b'0'..=b'9', ..]) && word.contains(&b'.')
}

fn pin(revision: &[u8]) -> Pin {
    Pin { revision: revision.to_str_lossy().into_owned(), project: None, is_distant: false }
}

/// `mentions` are those of `page`, in order.
pub fn attach(page: &Page, mentions: &mut [Mention]) {
    let mut governed: Vec<_> =
        (0..page.blocks.len()).flat_map(|block| statements::read(page, block, mentions)).collect();
    // The narrowest is applied last, and so holds.
    governed.sort_by_key(|(range, _)| std::cmp::Reverse(range.len()));
    for (range, pin) in governed {
        let inside = within(mentions, &range);
        mentions[inside].iter_mut().for_each(|mention| mention.pin = Some(pin.clone()));
    }
    // A pin beside a list, or beside a run of continuations, holds for all that share its path.
    let mut by_path = FxHashMap::default();
    for run in mentions.chunk_by(|a, b| a.spelling.span == b.spelling.span) {
        let (first, last) = (&run[0], &run[run.len() - 1]);
        let [opening, closing] =
            [first, last].map(|mention| &page.blocks[page.block_at(mention.span.start as usize)].range);
        let beside = in_url(first)
            .or_else(|| before(&page.text[opening.start..first.span.start as usize]))
            .or_else(|| after(page.text.get(last.span.end as usize..closing.end)?));
        by_path.extend(beside.map(|pin| (first.spelling.span, pin)));
    }
    // A permalink just after a citation, to the same lines, shows which commit that one is about.
    for [cited, link] in mentions.array_windows() {
        let is_twin = cited.cited == link.cited
            && cited.spelling.file_name() == link.spelling.file_name()
            && link.span.start <= cited.span.end + 4;
        if let (Some(pin), Style::Forge { project }, true) = (in_url(link), &link.spelling.style, is_twin) {
            let project = Some(path::tail(project.as_bytes(), 2).to_str_lossy().into_owned());
            by_path.entry(cited.spelling.span).or_insert(Pin { project, ..pin });
        }
    }
    for mention in mentions {
        let start = mention.span.start as usize;
        let block = page.blocks[page.block_at(start)].range.start;
        if let Some(pin) = by_path.get(&mention.spelling.span) {
            mention.pin = Some(pin.clone());
        } else if matches!(mention.spelling.style, Style::Forge { .. }) {
            mention.pin = None; // its URL names a branch
        } else if mention.pin.is_none() {
            mention.pin =
                unnamed_version(last_sentence(&page.text[block.max(start.saturating_sub(NEAR))..start]));
        }
    }
}

/// The positions of the mentions that start in `range`.
pub fn within(mentions: &[Mention], range: &Range<usize>) -> Range<usize> {
    let count_before = |at: usize| mentions.partition_point(|mention| (mention.span.start as usize) < at);
    count_before(range.start)..count_before(range.end)
}

fn in_url(mention: &Mention) -> Option<Pin> {
    let revision = path::segments(&mention.spelling.path).next()?;
    (matches!(mention.spelling.style, Style::Forge { .. })
        && (is_commit(revision) || is_version_tag(revision)))
    .then(|| pin(revision))
}

/// `abc1234:net.ts:40`, as git spells it, or a path just after `owner/name@abc1234`.
fn before(lead: &[u8]) -> Option<Pin> {
    let end = lead.trim_end_with(|c| "`*:,( \r\n".contains(c)).len();
    let is_part = |byte: &&u8| is_word_byte(**byte) || b"./@-".contains(byte);
    let start = end - lead[..end].iter().rev().take(200).take_while(is_part).count();
    let written = revision_at(lead, start).filter(|written| written.range.end == end)?;
    // A bracket after `uses: owner/name@abc1234` says where our own workflow uses that action.
    let is_attached =
        if written.pin.project.is_some() { !lead[end..].contains(&b'(') } else { &lead[end..] == b":" };
    is_attached.then_some(written.pin)
}

/// What a sentence so far says of another project or version, without a commit.
fn unnamed_version(lead: &[u8]) -> Option<Pin> {
    let said: Vec<_> = lead.fields_with(|c| c.is_whitespace() || "`*()<>[],".contains(c)).collect();
    let is_repository = |word: &&[u8]| is_among(&["repo", "repository", "upstream", "fork"], word);
    let project = match said[..] {
        [.., url] if url.starts_with(b"https://git") && path::segments(&url[8..]).count() == 3 => Some(url),
        [.., cue, name] if is_repository(&cue) => Some(name),
        [.., name, cue] if is_repository(&cue) => Some(name),
        _ => None,
    };
    let is_name =
        |name: &&[u8]| !Language::recognises(name) && !name.starts_with(b"/") && !name.ends_with(b"/");
    if let Some(project) =
        project.filter(|name| name.contains(&b'/')).map(|it| path::tail(it, 2)).filter(is_name)
    {
        return Some(Pin { project: Some(project.to_str_lossy().to_lowercase()), ..pin(b"") });
    }
    let is_another = match said[..] {
        [b"On", b"branch", name, ..] | [b"On", b"the", name, b"branch", ..] => {
            name.contains(&b'/') && !name.starts_with(b"origin/ma")
        }
        [.., b"formerly" | b"previously" | b"originally"]
        | [.., b"formerly" | b"previously" | b"originally", b"at"] => {
            !lead.trim_end_with(|c| c == '`').ends_with(b"(")
        }
        _ => lead.trim_end_with(|c| c == '`' || c == ' ').ends_with(b"(was"),
    };
    is_another.then(|| pin(b""))
}

fn after(rest: &[u8]) -> Option<Pin> {
    let at = skip_space(rest, skip(rest, 0, b"`*),"));
    let inside = skip(rest, at, b"(");
    let Some(cued) = eat(rest, inside, &["at", "@", "as of", "in", "of ", "from "]) else {
        let written = revision_at(rest, skip(rest, after_noun(rest, inside), b"`["))?;
        let is_aside = inside > at || rest[..at].contains(&b',') && written.pin.project.is_some();
        return (is_aside && is_commit(written.pin.revision.as_bytes())).then_some(written.pin);
    };
    let noun = skip_space(rest, cued);
    let written = revision_at(rest, skip(rest, after_noun(rest, noun), b"`["))?;
    // A few commit ids are all digits, and so is "in 10000000 calls".
    let word = &rest[written.range.clone()];
    let is_quantity =
        written.range.start == noun && word.iter().all(u8::is_ascii_digit) && word.ends_with(b"000");
    (!is_quantity).then_some(written.pin)
}

fn after_noun(text: &[u8], at: usize) -> usize {
    skip_space(text, eat(text, at, &["commit", "revision", "rev", "tag"]).unwrap_or(at))
}

/// The `abc1234`, `v1.2` or `owner/name@revision` that starts at `start`.
fn revision_at(text: &[u8], start: usize) -> Option<Written> {
    let run = |at: usize, marks: &[u8]| {
        let length = text[at..]
            .iter()
            .take(200)
            .take_while(|byte| byte.is_ascii_alphanumeric() || marks.contains(byte));
        text[at..at + length.count()].trim_end_with(|c| c == '.')
    };
    let project = run(start, b"./-_");
    if text.get(start + project.len()) == Some(&b'@')
        && path::segments(project).nth(1).is_some()
        && !project.ends_with(b"/")
        && !Language::recognises(project)
    {
        let at = skip(text, start + project.len() + 1, b"`");
        let revision = run(at, b".-_");
        let project = Some(path::tail(project, 2).to_str_lossy().to_lowercase());
        return (!revision.is_empty())
            .then(|| Written { range: start..at + revision.len(), pin: Pin { project, ..pin(revision) } });
    }
    let word = run(start, b".");
    (is_commit(word) || word.starts_with(b"v") && is_version_tag(word))
        .then(|| Written { range: start..start + word.len(), pin: pin(word) })
}

/// The revisions in a block, but for those that are part of a URL or of a longer name.
pub fn revisions(text: &[u8]) -> impl Iterator<Item = Written> {
    let opens_a_word = |at: &usize| {
        text[*at].is_ascii_alphanumeric()
            && text[..*at].last().is_none_or(|byte| b" \t\r\n`([*\"'@".contains(byte))
    };
    let mut read = 0;
    (0..text.len()).filter(opens_a_word).filter_map(move |start| {
        let written = Some(start).filter(|_| start >= read).and_then(|start| revision_at(text, start))?;
        read = written.range.end;
        // Without a digit it is a word such as "defaced", and without a letter a number.
        let id = written.pin.revision.as_bytes();
        let is_plausible = (is_commit(id) || is_version_tag(id))
            && id.iter().any(u8::is_ascii_digit)
            && (id.iter().any(u8::is_ascii_alphabetic) || text[..start].ends_with(b"`"));
        (is_plausible && !matches!(text[read..], [b'-' | b'_' | b'/', b'0'..=b'9' | b'a'..=b'z', ..]))
            .then_some(written)
    })
}
