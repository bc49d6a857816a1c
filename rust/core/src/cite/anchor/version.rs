//! One version of a file, reduced to what placing an anchor needs. Lines count from 0 here.

use std::sync::OnceLock;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::cite::scan::{self, Language, Lines};
use crate::git::path;
use crate::text::{Position, Span, words};

/// Line hashes keep 48 bits, so that a record stays short.
pub(super) const HASH_MASK: u64 = (1 << 48) - 1;
/// The hash of a line that an excerpt left out. It equals no real one.
pub(super) const UNKNOWN: u64 = u64::MAX;
const LAST: u32 = u32::MAX;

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

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub kind: Kind,
    pub indent: u8,
    pub is_unique: bool,
    /// The next line with the same text.
    pub twin: u32,
}

impl Shape {
    pub fn new(kind: Kind, indent: u8) -> Self {
        Self { kind, indent, is_unique: true, twin: LAST }
    }
}

#[derive(Default)]
pub struct Version {
    /// `None` for an excerpt.
    pub(super) language: Option<Language>,
    text: Vec<u8>,
    starts: Vec<u32>,
    pub(super) hashes: Vec<u64>,
    pub(super) shapes: Vec<Shape>,
    first: FxHashMap<u64, u32>,
    digest: OnceLock<u64>,
    /// For an excerpt, how many lines of the file precede it.
    pub(super) omitted: Option<u32>,
}

impl Version {
    pub fn new(language: Language, text: Vec<u8>) -> Self {
        // A repair must not disturb the citations of the line that it rewrites.
        let mentions = scan::mentions(language, &text);
        let citations = mentions.iter().filter(|it| {
            it.spelling.path.is_empty()
                || it.spelling.path.contains(&b'/')
                || path::extension(&it.spelling.path).is_some()
                || Language::recognises(&it.spelling.path)
        });
        let mut masks: Vec<_> = citations.flat_map(scan::Mention::repairable_spans).collect();
        masks.sort_unstable();
        masks.dedup();
        let lines = memchr::memchr_iter(b'\n', &text).count() + 2;
        let mut version = Self {
            language: Some(language),
            starts: Vec::with_capacity(lines),
            hashes: Vec::with_capacity(lines),
            shapes: Vec::with_capacity(lines),
            ..Self::default()
        };
        let (mut start, mut masks, mut scratch) = (0, &masks[..], Vec::new());
        for line in text.lines_with_terminator() {
            let end = start + line.len();
            let (inside, later) =
                masks.split_at(masks.iter().take_while(|mask| (mask.start as usize) < end).count());
            let content = normalised(&text[..end], start, inside, &mut scratch);
            let indent = line
                .iter()
                .take_while(|byte| matches!(byte, b' ' | b'\t'))
                .map(|byte| if *byte == b'\t' { 4 } else { 1 });
            version.hashes.push(xxh3_64(content) & HASH_MASK);
            version.shapes.push(Shape::new(kind_of(content), indent.fold(0, u8::saturating_add)));
            version.starts.push(start as u32);
            (start, masks) = (end, later);
        }
        version.starts.push(start as u32);
        version.text = text;
        version.index();
        version
    }

    pub(super) fn of_excerpt(omitted: u32, hashes: Vec<u64>, shapes: Vec<Shape>) -> Self {
        let mut version = Self { hashes, shapes, omitted: Some(omitted), ..Self::default() };
        version.index();
        version
    }

    fn index(&mut self) {
        self.first.reserve(self.hashes.len());
        for (line, hash) in self.hashes.iter().enumerate().rev() {
            if let Some(twin) = self.first.insert(*hash, line as u32) {
                self.shapes[line].twin = twin;
                self.shapes[line].is_unique = false;
                self.shapes[twin as usize].is_unique = false;
            }
        }
    }

    pub fn line_count(&self) -> u32 {
        self.hashes.len() as u32
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The text of a line, without its ending.
    pub fn line(&self, line: u32) -> &[u8] {
        self.text[self.starts[line as usize] as usize..self.starts[line as usize + 1] as usize]
            .trim_ascii_end()
    }

    pub(super) fn line_at(&self, offset: usize) -> u32 {
        self.starts.partition_point(|start| *start as usize <= offset) as u32 - 1
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_at(offset as usize).min(self.line_count() - 1);
        let before = &self.text[self.starts[line as usize] as usize..offset as usize];
        Position { line: line + 1, column: before.chars().count() as u32 + 1 }
    }

    pub(super) fn hash(&self, line: u32) -> Option<u64> {
        self.hashes.get(line as usize).copied()
    }

    pub(super) fn shape(&self, line: u32) -> Shape {
        self.shapes[line as usize]
    }

    /// The lines with this hash, in order.
    pub(super) fn lines_with(&self, hash: u64) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first.get(&hash).copied(), |line| {
            Some(self.shape(*line).twin).filter(|it| *it != LAST)
        })
    }

    pub fn count_of(&self, hash: u64, at_most: usize) -> usize {
        self.lines_with(hash).take(at_most).count()
    }

    /// The hashes of the distinctive lines, each once.
    pub fn distinctive(&self) -> impl Iterator<Item = u64> {
        let last_of_its_text = |shape: &Shape| shape.kind == Kind::Distinctive && shape.twin == LAST;
        self.hashes
            .iter()
            .zip(&self.shapes)
            .filter(move |(_, shape)| last_of_its_text(shape))
            .map(|(hash, _)| *hash)
    }

    /// The hashes of the distinctive lines at and around both ends of `lines`.
    pub fn distinctive_around(&self, lines: Lines) -> impl Iterator<Item = u64> {
        let around = |line: u32| line.saturating_sub(4)..(line + 3).min(self.line_count());
        let near = around(lines.start).chain(around(lines.end));
        near.filter(|line| self.shape(*line).kind == Kind::Distinctive).map(|line| self.hashes[line as usize])
    }

    /// Identifies the text of the whole file.
    pub(super) fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| digest(&self.hashes))
    }

    pub(super) fn digest_of(&self, lines: Lines) -> u64 {
        digest(&self.hashes[lines.start as usize - 1..lines.end as usize])
    }

    /// Roughly the bytes that this takes in memory.
    pub fn weight(&self) -> usize {
        self.text.len() + 48 * self.hashes.len() + 200
    }
}

fn digest(hashes: &[u64]) -> u64 {
    hashes
        .iter()
        .fold(0, |digest: u64, hash| (digest.rotate_left(5) ^ hash).wrapping_mul(0x9e37_79b9_7f4a_7c15))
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
