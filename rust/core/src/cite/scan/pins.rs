//! Citations that say which commit they are about: `` `net.ts:40` at `abc1234` ``.

use bstr::ByteSlice;

use super::numbers::{eat, skip, skip_space};
use super::{Mention, Style};
use crate::git::path;
use crate::text::{is_word_byte, last_sentence};

/// How far back the opening of a sentence is looked for.
const SENTENCE: usize = 200;

fn is_commit(word: &[u8]) -> bool {
    (7..=64).contains(&word.len()) && word.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_version_tag(word: &[u8]) -> bool {
    matches!(word, [b'v', b'0'..=b'9', ..] | [b'0'..=b'9', ..]) && word.contains(&b'.')
}

pub fn attach(block: &[u8], mentions: &mut [Mention]) {
    // A pin after a list, or after a run of continuations, holds for all of it.
    for group in mentions.chunk_by_mut(|a, b| a.spelling.span == b.spelling.span) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let pin = in_url(first)
            .or_else(|| before(block, first.span.start as usize))
            .or_else(|| after(block, last.span.end as usize));
        let pin = pin.map(|it| it.to_str_lossy().into_owned());
        for mention in group {
            mention.pin.clone_from(&pin);
        }
    }
}

pub fn in_url(mention: &Mention) -> Option<&[u8]> {
    let revision = path::segments(&mention.spelling.path).next()?;
    (matches!(mention.spelling.style, Style::Forge { .. })
        && (is_commit(revision) || is_version_tag(revision)))
    .then_some(revision)
}

/// `abc1234:net.ts:40`, as git spells it, or a sentence that opens "At commit abc1234,".
fn before(block: &[u8], start: usize) -> Option<&[u8]> {
    if let Some(lead) = block[..start].strip_suffix(b":") {
        let length = lead.iter().rev().take(65).take_while(|byte| is_word_byte(**byte)).count();
        return Some(&lead[lead.len() - length..]).filter(|word| is_commit(word));
    }
    let sentence = last_sentence(&block[start.saturating_sub(SENTENCE)..start]);
    let opening = skip(block, start - sentence.len(), b" \t\r\n-*>(");
    revision(block, eat(block, opening, &["at ", "as of "])?)
}

fn after(block: &[u8], end: usize) -> Option<&[u8]> {
    let at = skip_space(block, skip(block, end, b"`*),"));
    let inside = skip(block, at, b"(");
    match eat(block, inside, &["at", "@", "as of", "in"]) {
        Some(after) => revision(block, after),
        None => revision(block, inside).filter(|word| inside > at && is_commit(word)),
    }
}

fn revision(block: &[u8], at: usize) -> Option<&[u8]> {
    let at = skip_space(block, at);
    let start = skip(
        block,
        skip_space(block, eat(block, at, &["commit", "revision", "rev", "tag"]).unwrap_or(at)),
        b"`[",
    );
    let length = block[start..]
        .iter()
        .take(65)
        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'.')
        .count();
    let word = block[start..start + length].trim_end_with(|c| c == '.');
    // A few commit ids are all digits, and so is "in 10000000 calls".
    let is_quantity = start == at && word.iter().all(u8::is_ascii_digit) && word.ends_with(b"000");
    (is_commit(word) && !is_quantity || word.starts_with(b"v") && is_version_tag(word)).then_some(word)
}
