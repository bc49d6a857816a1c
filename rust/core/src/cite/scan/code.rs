//! A source file without its comments: which words its code has, and its text without layout.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::comments::{self, Stretch};
use super::names::{DECLARERS, looks_like_code};
use super::{Language, syntax_of};
use crate::git::path;
use crate::text::{is_word_byte, words};

/// A longer string is no name and no path.
const MAX_QUOTED_NAME: usize = 200;
/// Besides `DECLARERS`.
const OTHER_DECLARERS: [&str; 9] =
    ["var", "val", "fun", "sub", "union", "module", "define", "macro_rules", "record"];
/// A name that follows one of these is used there, and not declared with a type.
const STATEMENT_WORDS: [&str; 17] = [
    "return", "await", "yield", "new", "raise", "throw", "if", "elif", "else", "while", "in", "not", "and",
    "or", "with", "defer", "go",
];

fn stretches(language: Language, text: &[u8]) -> Vec<(Range<usize>, Stretch)> {
    syntax_of(language, text).map_or(Vec::new(), |syntax| comments::stretches(&syntax, text))
}

/// The text with its comments and docstrings turned into spaces.
pub fn without_comments(language: Language, text: &[u8]) -> Vec<u8> {
    let mut code = text.to_vec();
    for (range, _) in stretches(language, text).into_iter().filter(|(_, kind)| *kind == Stretch::Comment) {
        code[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    code
}

/// How a file has a word, from the weakest sign that it defines the word to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Usage {
    /// Among the other words of a string.
    InText,
    /// As a whole string, or as the file name in one.
    Quoted,
    /// As `name(…)`, with no object or module before it.
    Called,
    Used,
    Declared,
}

/// Short, since the cache holds one for each word of each file. Among a million other words, a word has a twin by a
/// chance of one in a million, and then only counts as still in use.
pub fn word_hash(word: &[u8]) -> u64 {
    xxh3_64(word) >> 24
}

/// The hash of each word outside the comments, with its strongest usage.
pub fn vocabulary(language: Language, text: &[u8]) -> Vec<(u64, Usage)> {
    let mut found = FxHashMap::<&[u8], Usage>::default();
    let mut note = |word, usage: Usage| {
        found.entry(word).and_modify(|known| *known = usage.max(*known)).or_insert(usage);
    };
    let mut code_start = 0;
    let end = (text.len()..text.len(), Stretch::Comment);
    for (range, kind) in stretches(language, text).into_iter().chain([end]) {
        let (mut at, mut previous) = (code_start, &text[..0]);
        while let Some(skipped) = text[at..range.start].iter().position(|byte| is_word_byte(*byte)) {
            let start = at + skipped;
            let length = text[start..range.start].iter().take_while(|byte| is_word_byte(**byte)).count();
            let word = &text[start..start + length];
            if !word[0].is_ascii_digit() {
                note(word, usage(previous, &text[at..start], &text[start + length..]));
            }
            (at, previous) = (start + length, word);
        }
        code_start = range.end;
        if kind == Stretch::String {
            let string = text[range].trim_with(|mark| "\"'`#".contains(mark));
            words(string).filter(|word| looks_like_code(word)).for_each(|word| note(word, Usage::InText));
            if string.len() <= MAX_QUOTED_NAME && string.find_byteset(" \n").is_none() {
                note(path::file_name(string), Usage::Quoted);
            }
        }
    }
    let mut hashed: Vec<_> = found.into_iter().map(|(word, usage)| (word_hash(word), usage)).collect();
    hashed.sort_unstable();
    hashed
}

/// Looks `word` up in what `vocabulary` has returned.
pub fn usage_in(vocabulary: &[(u64, Usage)], word: &str) -> Option<Usage> {
    let at = vocabulary.binary_search_by_key(&word_hash(word.as_bytes()), |(hash, _)| *hash).ok()?;
    Some(vocabulary[at].1)
}

/// Whether `word` stands anywhere in `text` as if it were declared there, be that in a comment or a string.
pub fn seems_declared(text: &[u8], word: &str) -> bool {
    text.find_iter(word).any(|start| {
        let (before, after) = (&text[start.saturating_sub(100)..start], &text[start + word.len()..]);
        let gap = before.iter().rposition(|byte| is_word_byte(*byte)).map_or(0, |at| at + 1);
        let previous = words(&before[..gap]).next_back().unwrap_or_default();
        let is_whole =
            (gap < before.len() || start == 0) && !after.first().is_some_and(|byte| is_word_byte(*byte));
        let is_first_of_a_function = before.ends_with(b"\n") && after.starts_with(b"(");
        is_whole
            && (start == 0
                || is_first_of_a_function
                || usage(previous, &before[gap..], after) == Usage::Declared)
    })
}

/// `previous` is the word before, `gap` what lies between the two, and `after` the rest of the file.
fn usage(previous: &[u8], gap: &[u8], after: &[u8]) -> Usage {
    let is_among = |known: &[&str]| known.iter().any(|known| known.as_bytes() == previous);
    let next = after.iter().take(40).position(|byte| *byte != b' ').map_or(&after[..0], |at| &after[at..]);
    let is_on_its_line = !gap.contains(&b'\n');
    let is_member = gap.ends_with(b".") || gap.ends_with(b"::") || gap.ends_with(b"->");
    let is_declared = match (gap.trim_ascii(), next) {
        (b"" | b"!", _) if is_on_its_line && (is_among(&DECLARERS) || is_among(&OTHER_DECLARERS)) => true,
        // After its type, or after the receiver of a method of Go.
        (b"" | b"*" | b">" | b"[]" | b")", [b'(', ..]) if is_on_its_line => !is_among(&STATEMENT_WORDS),
        (_, [b'=', b' ', ..] | [b':', b' ' | b'\n' | b'\r', ..] | [b'?', b':', ..]) => true,
        (_, [b'(', ..]) if !is_on_its_line => {
            let is_a_method = after.lines().next().is_some_and(|line| line.trim_ascii_end().ends_with(b"{"));
            is_a_method && !is_member
        }
        // A variant, or a field of Go.
        (_, [b',' | b'*' | b'[' | b'A'..=b'Z' | b'a'..=b'z', ..]) => !is_on_its_line && !is_member,
        // A field of C or of Java.
        (b"" | b"*" | b">", [b';', ..]) => is_on_its_line && !is_among(&STATEMENT_WORDS),
        _ => false,
    };
    match next {
        _ if is_declared => Usage::Declared,
        [b'(', ..] if !is_member => Usage::Called,
        _ => Usage::Used,
    }
}

/// Code without its comments, its white space and its commas, and with one kind of quotes.
#[derive(Default)]
pub struct Squeezed {
    pub bytes: Vec<u8>,
    /// For each line of the file, where it ends in `bytes`.
    line_ends: Vec<usize>,
}

impl Squeezed {
    pub fn of(language: Language, text: &[u8]) -> Self {
        let mut squeezed = Self::default();
        for line in without_comments(language, text).lines() {
            let kept = line.iter().filter(|byte| !byte.is_ascii_whitespace() && **byte != b',');
            squeezed.bytes.extend(kept.map(|byte| if *byte == b'\'' { b'"' } else { *byte }));
            squeezed.line_ends.push(squeezed.bytes.len());
        }
        squeezed
    }

    pub fn is_between_lines(&self, at: usize) -> bool {
        at == 0 || self.line_ends.binary_search(&at).is_ok()
    }

    /// The line, from 1, that holds the byte at `at`.
    pub fn line_at(&self, at: usize) -> u32 {
        self.line_ends.partition_point(|end| *end <= at) as u32 + 1
    }
}
