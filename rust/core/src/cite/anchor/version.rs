//! One version of a file: its lines, their hashes and its outline. Lines count from 0 here.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::cite::scan::{self, Language, Lines};
use crate::git::path;
use crate::outline::{self, Dialect, Outline};
use crate::text::{Position, Span, indentation, words};

/// Line hashes keep 48 bits, so that a record stays short.
const HASH_MASK: u64 = (1 << 48) - 1;
/// The hash of a line that holds only white space.
const BLANK: u64 = 0x2d06_8005_38d3_94c2 & HASH_MASK;

/// In a longer file, lines are found by their hash through an index.
const MAX_LINES_SEARCHED: usize = 512;

/// How much the text of a line says about which line it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Blank,
    Wordless,
    /// Wordless, and it closes a bracket.
    Closer,
    /// Only keywords and stock names, as in `if err != nil {`. Unique by chance, if at all.
    Stock,
    Distinctive,
}

pub struct Version {
    pub(super) language: Language,
    text: Vec<u8>,
    starts: Vec<u32>,
    /// Records store these, so how a line is hashed cannot change.
    pub(super) hashes: Vec<u64>,
    /// The lines that hold citations, with the citations left out.
    masked: FxHashMap<u32, Box<[u8]>>,
    sorted_by_hash: OnceLock<Vec<(u64, u32)>>,
    outline: OnceLock<Outline>,
    digest: OnceLock<u64>,
}

impl Version {
    pub fn new(language: Language, text: Vec<u8>) -> Self {
        // A repair must not disturb the citations of the line that it rewrites.
        let mentions = scan::mentions_without_context(language, &text);
        let citations = mentions.iter().filter(|mention| {
            let path = &mention.spelling.path;
            path.is_empty()
                || path.contains(&b'/')
                || path::extension(path).is_some()
                || Language::recognises(path)
        });
        let mut masks: Vec<_> = citations.flat_map(scan::Mention::masked_spans).collect();
        masks.sort_unstable();
        masks.dedup();
        let count = memchr::memchr_iter(b'\n', &text).count() + 2;
        let (mut starts, mut hashes) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut masked = FxHashMap::default();
        let (mut start, mut masks, mut scratch) = (0, &masks[..], Vec::new());
        for line in text.lines_with_terminator() {
            let end = start + line.len();
            let (inside, later) =
                masks.split_at(masks.iter().take_while(|mask| (mask.start as usize) < end).count());
            let content = normalised(&text[..end], start, inside, &mut scratch);
            if !inside.is_empty() {
                masked.insert(hashes.len() as u32, content.into());
            }
            hashes.push(xxh3_64(content) & HASH_MASK);
            starts.push(start as u32);
            (start, masks) = (end, later);
        }
        starts.push(start as u32);
        let (sorted_by_hash, outline, digest) = Default::default();
        Self { language, text, starts, hashes, masked, sorted_by_hash, outline, digest }
    }

    pub fn line_count(&self) -> u32 {
        self.hashes.len() as u32
    }

    pub fn language(&self) -> Language {
        self.language
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The text of a line, without its ending.
    pub fn line(&self, line: u32) -> &[u8] {
        self.text[self.starts[line as usize] as usize..self.starts[line as usize + 1] as usize]
            .trim_ascii_end()
    }

    /// These lines count from 1.
    pub(super) fn text_of(&self, lines: Lines) -> &[u8] {
        &self.text[self.starts[lines.start as usize - 1] as usize..self.starts[lines.end as usize] as usize]
    }

    /// The text of a line, without its indentation or its citations.
    pub(super) fn content(&self, line: u32) -> &[u8] {
        self.masked.get(&line).map_or_else(|| self.line(line).trim_ascii_start(), Box::as_ref)
    }

    pub(super) fn line_at(&self, offset: usize) -> u32 {
        self.starts.partition_point(|start| *start as usize <= offset) as u32 - 1
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_at(offset as usize).min(self.line_count() - 1);
        let before = &self.text[self.starts[line as usize] as usize..offset as usize];
        Position { line: line + 1, column: before.chars().count() as u32 + 1 }
    }

    pub(super) fn outline(&self) -> &Outline {
        let lines = || (0..self.line_count()).map(|line| self.line(line));
        self.outline.get_or_init(|| Outline::new(dialect(self.language), lines()))
    }

    pub(super) fn hash(&self, line: u32) -> u64 {
        self.hashes[line as usize]
    }

    pub(super) fn indent(&self, line: u32) -> u8 {
        let whole = &self.text[self.starts[line as usize] as usize..];
        indentation(whole).try_into().unwrap_or(u8::MAX)
    }

    pub(super) fn kind(&self, line: u32) -> Kind {
        kind_of(self.content(line))
    }

    pub(super) fn is_blank(&self, line: u32) -> bool {
        self.hash(line) == BLANK
    }

    pub(super) fn is_distinctive(&self, line: u32) -> bool {
        self.kind(line) == Kind::Distinctive
    }

    /// Whether no other line of the file has the same text.
    pub(super) fn is_unique(&self, line: u32) -> bool {
        self.count_of(self.hash(line)) == 1
    }

    /// How many lines have this hash.
    pub(super) fn count_of(&self, hash: u64) -> usize {
        // Most versions are asked a few times only, which takes less than to sort their lines.
        if self.hashes.len() <= MAX_LINES_SEARCHED {
            self.hashes.iter().filter(|other| **other == hash).count()
        } else {
            self.lines_with(hash).len()
        }
    }

    /// The line with this hash, if there is just one.
    pub(super) fn only_line_with(&self, hash: u64) -> Option<u32> {
        (self.count_of(hash) == 1).then_some(())?;
        match self.hashes.len() {
            ..=MAX_LINES_SEARCHED => {
                self.hashes.iter().position(|other| *other == hash).map(|line| line as u32)
            }
            _ => self.lines_with(hash).next(),
        }
    }

    /// The lines with this hash, in order.
    pub(super) fn lines_with(&self, hash: u64) -> impl ExactSizeIterator<Item = u32> {
        let sorted = self.sorted_by_hash.get_or_init(|| {
            let mut sorted: Vec<_> = self.hashes.iter().copied().zip(0..).collect();
            sorted.sort_unstable();
            sorted
        });
        let from = &sorted[sorted.partition_point(|(other, _)| *other < hash)..];
        from[..from.partition_point(|(other, _)| *other == hash)].iter().map(|(_, line)| *line)
    }

    /// The lines among `lines` that are not blank.
    pub(super) fn filled(&self, lines: RangeInclusive<u32>) -> impl DoubleEndedIterator<Item = u32> {
        lines.filter(|line| !self.is_blank(*line))
    }

    pub(super) fn filled_above(&self, line: u32) -> Option<u32> {
        (0..line).rfind(|above| !self.is_blank(*above))
    }

    pub(super) fn filled_below(&self, line: u32) -> Option<u32> {
        (line + 1..self.line_count()).find(|below| !self.is_blank(*below))
    }

    /// The hashes of the distinctive lines, each once.
    pub fn distinctive(&self) -> Vec<u64> {
        let lines = (0..self.line_count()).filter(|line| self.is_distinctive(*line));
        let mut hashes: Vec<_> = lines.map(|line| self.hash(line)).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    }

    /// The hashes of the distinctive lines that this version holds more often than `other` does.
    pub fn gained_over(&self, other: Option<&Self>) -> Vec<u64> {
        let Some(other) = other else { return self.distinctive() };
        let is_gained = |line: &u32| {
            let hash = self.hash(*line);
            other.count_of(hash) < self.count_of(hash) && self.is_distinctive(*line)
        };
        let head = self.hashes.iter().zip(&other.hashes).take_while(|(a, b)| a == b).count();
        let tail = self.hashes[head..].iter().rev().zip(other.hashes[head..].iter().rev());
        let end = self.hashes.len() - tail.take_while(|(a, b)| a == b).count();
        let mut hashes: Vec<_> =
            (head as u32..end as u32).filter(is_gained).map(|line| self.hash(line)).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    }

    /// The distinctive lines, with their hashes, that would go along if `lines` moved: those at and
    /// around both ends, and the headers of the blocks around them. These lines count from 1.
    pub fn distinctive_around(&self, lines: Lines) -> impl Iterator<Item = (u32, u64)> {
        let around = |line: u32| line.saturating_sub(5)..(line + 4).min(self.line_count());
        let near = around(lines.start).chain(around(lines.end));
        let near = near.chain(self.outline().ancestors(lines.start - 1));
        near.filter(|line| self.is_distinctive(*line)).map(|line| (line + 1, self.hash(line)))
    }

    /// The header of the innermost definition at or around a line, or else of the innermost block
    /// around it that is no branch or loop. These lines count from 1.
    pub fn home(&self, line: u32) -> Option<u32> {
        let headers = || self.outline().ancestors(line - 1);
        let is_definition = |header: &u32| outline::defined_name(self.content(*header)).is_some();
        let definition = std::iter::once(line - 1).chain(headers()).find(is_definition);
        let block = || {
            let own = Some(line - 1).filter(|own| self.outline().has_body(*own));
            own.into_iter().chain(headers()).find(|header| !outline::is_control_flow(self.content(*header)))
        };
        definition.or_else(block).map(|header| header + 1)
    }

    /// Identifies the text of the whole file.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| digest(self.hashes.iter().copied()))
    }

    pub(super) fn digest_of(&self, lines: Lines) -> u64 {
        digest(self.hashes[lines.start as usize - 1..lines.end as usize].iter().copied())
    }

    /// Identifies the text of the block that `header` heads, blank lines aside.
    pub(super) fn digest_of_block(&self, header: u32) -> u64 {
        digest(self.filled(self.outline().extent(header)).map(|line| self.hash(line)))
    }

    /// Roughly the bytes that this takes in memory.
    pub fn weight(&self) -> usize {
        self.text.len() + 44 * self.hashes.len() + 200
    }
}

fn dialect(language: Language) -> Dialect {
    use Language::{C, Css, Go, Ini, JavaScript, Markdown, Php, Prose, Python, Rust, Toml};
    match language {
        Prose | Markdown => Dialect::Prose,
        Ini | Toml => Dialect::Sections,
        C | Css | Go | JavaScript | Php | Rust => Dialect::Braces,
        Python => Dialect::Python,
        _ => Dialect::Other,
    }
}

pub(super) fn digest(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, |digest: u64, hash| (digest.rotate_left(5) ^ hash).wrapping_mul(0x9e37_79b9_7f4a_7c15))
        >> 16
}

/// The line `text[start..]` without its citations, its indentation or the width of its spacing.
fn normalised<'a>(text: &'a [u8], start: usize, masks: &[Span], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let trimmed = text[start..].trim_ascii();

    let pairs = trimmed.iter().zip(trimmed.get(1..).unwrap_or_default());
    #[expect(
        clippy::needless_bitwise_bool,
        reason = "without a branch it vectorises, and this runs on every line"
    )]
    let is_aligned = pairs.fold(false, |found, (a, b)| found | (*a == b'\t') | ((*a == b' ') & (*b == b' ')));
    if masks.is_empty() && !is_aligned {
        return trimmed;
    }
    scratch.clear();
    let mut at = start;
    for mask in masks.iter().chain([&Span::new(text.len(), text.len())]) {
        for byte in text.get(at..mask.start as usize).unwrap_or_default() {
            if !byte.is_ascii_whitespace() {
                scratch.push(*byte);
            } else if scratch.last().is_some_and(|last| *last != b' ') {
                scratch.push(b' ');
            }
        }
        at = at.max(mask.end as usize);
        scratch.push(b'@');
    }
    scratch[..scratch.len() - 1].trim_ascii_end()
}

fn kind_of(content: &[u8]) -> Kind {
    let mut words =
        words(content).filter(|word| word.is_ascii() || word.chars().any(char::is_alphanumeric)).peekable();
    match (content.first(), words.peek().is_some()) {
        (None, _) => Kind::Blank,
        (Some(b'}' | b')' | b']'), false) => Kind::Closer,
        (_, false) => Kind::Wordless,
        _ if words.take(12).enumerate().all(|(count, word)| count < 8 && is_stock(word)) => Kind::Stock,
        _ => Kind::Distinctive,
    }
}

#[rustfmt::skip]
fn is_stock(word: &[u8]) -> bool {
    matches!(
        word,
        b"if" | b"else" | b"elif" | b"then" | b"fi" | b"for" | b"while" | b"loop" | b"do" | b"done" | b"in" | b"is" | b"not"
        | b"switch" | b"select" | b"case" | b"default" | b"esac" | b"begin" | b"end" | b"endif" | b"try" | b"catch"
        | b"except" | b"finally" | b"raise" | b"throw" | b"return" | b"yield" | b"break" | b"continue" | b"pass"
        | b"await" | b"self" | b"Self" | b"this" | b"nil" | b"null" | b"NULL" | b"nullptr" | b"None" | b"Some" | b"Ok"
        | b"Err" | b"ok" | b"err" | b"true" | b"false" | b"True" | b"False" | b"unwrap" | b"test" | b"0" | b"1" | b"_"
        | b"i" | b"j" | b"e"
    )
}
