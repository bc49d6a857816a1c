//! An anchor as a record stores it: the hashes of its ends, of their neighbours, and of the headers
//! of the blocks around them.
//!
//! ```text
//! excerpt = file-digest " " range-digest {" " run}
//! run     = first-line-number ":" line {"," line}
//! line    = kind hash "." indent        kind is a capital if the line was unique in its file
//! ```
//!
//! This is a stored format. Changing it, or how `Version` hashes a line, needs a new version of
//! the record files. Which lines are stored is free: a reader uses those that it finds.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::version::{Kind, Version};
use crate::cite::scan::Lines;
use crate::outline::Role;

/// How far from an end the excerpt reaches for a landmark: a distinctive line that is unique in its file.
const REACH: u32 = 12;
/// How many neighbours on each side must be unchanged, for a line without a landmark.
const SURROUNDINGS: u32 = 3;
const MAX_LINES: u32 = 10_000_000;
const KINDS: [(char, Kind); 5] = [
    ('n', Kind::Blank),
    ('w', Kind::Wordless),
    ('k', Kind::Closer),
    ('s', Kind::Stock),
    ('t', Kind::Distinctive),
];

#[derive(Clone, Copy)]
struct Stored {
    hash: u64,
    kind: Kind,
    indent: u8,
    is_unique: bool,
}

pub struct Excerpt {
    file_digest: u64,
    range_digest: u64,
    /// By line, counted from 0.
    stored: BTreeMap<u32, Stored>,
    lines: Lines,
}

/// Where a recorded anchor is seen in one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub lines: Lines,
    /// The lines between its ends differ.
    pub edited: bool,
    /// Its neighbours and its block are as recorded. Otherwise it may be other code that is like it.
    pub is_sure: bool,
}

impl Excerpt {
    pub fn write(version: &Version, lines: Lines) -> String {
        let is_landmark = |line: &u32| version.is_distinctive(*line) && version.is_unique(*line);
        let around = |line: u32| {
            let reach = if is_landmark(&line) { 3 } else { REACH };
            let (top, bottom) = (line.saturating_sub(reach), (line + reach).min(version.line_count() - 1));
            let top = (top..line).rev().find(is_landmark).unwrap_or(top);
            (top..=(line + 1..=bottom).find(is_landmark).unwrap_or(bottom))
                .chain(version.outline().ancestors(line))
        };
        let mut kept: Vec<_> = around(lines.start - 1).chain(around(lines.end - 1)).collect();
        kept.sort_unstable();
        kept.dedup();
        let mut text = format!("{:x} {:x}", version.digest(), version.digest_of(lines));
        for run in kept.chunk_by(|a, b| a + 1 == *b) {
            let written = run.iter().map(|&line| {
                let letter = KINDS[version.kind(line) as usize].0;
                let letter = if version.is_unique(line) { letter.to_ascii_uppercase() } else { letter };
                format!("{letter}{:x}.{}", version.hash(line), version.indent(line))
            });
            write!(text, " {}:{}", run[0] + 1, written.collect::<Vec<_>>().join(","))
                .expect("writing to a string");
        }
        text
    }

    /// `None` unless `text` is a well-formed excerpt around `lines`.
    pub fn parse(text: &str, lines: Lines) -> Option<Self> {
        let mut parts = text.split(' ');
        let mut digest = || u64::from_str_radix(parts.next()?, 16).ok();
        let (file_digest, range_digest) = (digest()?, digest()?);
        let mut stored = BTreeMap::new();
        for run in parts {
            let (first, run) = run.split_once(':')?;
            let first = first.parse::<u32>().ok().filter(|first| *first < MAX_LINES)?.checked_sub(1)?;
            stored.last_key_value().is_none_or(|(last, _)| *last < first).then_some(())?;
            for (number, line) in (first..).zip(run.split(',')) {
                let letter = line.chars().next()?;
                let (_, kind) = KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(&letter))?;
                let (hash, indent) = line[1..].split_once('.')?;
                let (hash, indent) = (u64::from_str_radix(hash, 16).ok()?, indent.parse().ok()?);
                stored.insert(
                    number,
                    Stored { hash, kind: *kind, indent, is_unique: letter.is_ascii_uppercase() },
                );
            }
        }
        let covers =
            lines.is_possible() && [lines.start, lines.end].iter().all(|end| stored.contains_key(&(end - 1)));
        covers.then_some(Self { file_digest, range_digest, stored, lines })
    }

    /// Whether a file with this digest is the very version that the record was made from.
    pub fn is_of(&self, digest: u64) -> bool {
        self.file_digest == digest
    }

    pub fn find(&self, new: &Version) -> Option<Sighting> {
        if self.is_of(new.digest()) && self.lines.end <= new.line_count() {
            return Some(Sighting { lines: self.lines, edited: false, is_sure: true });
        }
        let (start, end) = (self.lines.start - 1, self.lines.end - 1);
        // A blank end says nothing, so it keeps its distance from the first line that does.
        let mut filled =
            self.stored.range(start..=end).filter(|(_, line)| line.kind != Kind::Blank).map(|(at, _)| *at);
        let first = filled.next().unwrap_or(start);
        let last = filled.next_back().unwrap_or(first);
        let sighting = |from: u32, to: u32, is_sure: bool| {
            let lines = Lines { start: (from + start).checked_sub(first)? + 1, end: to + (end - last) + 1 };
            (from <= to && lines.end <= new.line_count()).then(|| Sighting {
                lines,
                edited: new.digest_of(lines) != self.range_digest,
                is_sure,
            })
        };
        let (top, bottom) = (self.find_line(first, new), self.find_line(last, new));
        let whole = [
            top.and_then(|(from, is_sure)| sighting(from, from + (last - first), is_sure)),
            bottom.and_then(|(to, is_sure)| sighting(to.checked_sub(last - first)?, to, is_sure)),
        ];
        whole.into_iter().flatten().filter(|found| !found.edited).max_by_key(|found| found.is_sure).or_else(
            || {
                let (from, is_top_sure) = top?;
                let (to, is_bottom_sure) =
                    self.closer_of(first, last, from, new).map(|to| (to, true)).or(bottom)?;
                let is_sure = is_top_sure && is_bottom_sure && to <= from + 3 * (last - first) + 10;
                sighting(from, to, is_sure)
            },
        )
    }

    /// The closer of the block at `from`, if the stored range ran from a header to its closer.
    fn closer_of(&self, first: u32, last: u32, from: u32, new: &Version) -> Option<u32> {
        let is_own = self.stored[&last].kind == Kind::Closer && self.headers(last).first() == Some(&first);
        new.outline().closer(from).filter(|closer| is_own && self.is_at(last, *closer, new))
    }

    fn is_at(&self, line: u32, now: u32, new: &Version) -> bool {
        now < new.line_count() && self.stored.get(&line).is_some_and(|stored| stored.hash == new.hash(now))
    }

    /// Where a stored line is, if it is a landmark in both versions.
    fn landmark(&self, line: u32, new: &Version) -> Option<u32> {
        let stored = self.stored.get(&line).filter(|it| it.is_unique && it.kind == Kind::Distinctive)?;
        new.lines_with(stored.hash).next().filter(|now| new.is_unique(*now))
    }

    /// Where a stored line is, and whether that is sure.
    fn find_line(&self, line: u32, new: &Version) -> Option<(u32, bool)> {
        let indent = self.stored[&line].indent;
        // The place that an unchanged run of lines ties to a landmark. Below, the run must stay in
        // the block: the header of the next one says nothing of how this one ends.
        let tied = |step: i32| {
            let others = (1..).map_while(|distance| {
                let other = line.checked_add_signed(step * distance)?;
                let stored = self.stored.get(&other)?;
                (step < 0 || stored.kind == Kind::Blank || stored.indent >= indent).then_some(other)
            });
            let (other, landmark) =
                others.into_iter().find_map(|other| Some((other, self.landmark(other, new)?)))?;
            let shifted = |at: u32| (at + landmark).checked_sub(other);
            let is_unchanged = |at: u32| shifted(at).is_some_and(|now| self.is_at(at, now, new));
            (line.min(other)..=line.max(other)).all(is_unchanged).then(|| shifted(line))?
        };
        let (now, has_company) = match (tied(-1), tied(1), self.landmark(line, new)) {
            (Some(above), Some(below), _) if above != below => return None,
            (Some(now), ..) | (_, Some(now), _) => (now, true),
            (.., Some(now)) => (now, now == line || self.has_its_neighbour(line, now, new)),
            (None, None, None) => (self.only_one_in_its_surroundings(line, new)?, true),
        };
        Some((now, has_company && self.is_in_its_block(line, now, new)))
    }

    /// Whether a line beside it that says something is unchanged too.
    fn has_its_neighbour(&self, line: u32, now: u32, new: &Version) -> bool {
        let mut neighbours = [-1, 1]
            .into_iter()
            .filter_map(|step| line.checked_add_signed(step).zip(now.checked_add_signed(step)));
        neighbours.any(|(line, now)| self.is_at(line, now, new) && new.kind(now) >= Kind::Stock)
    }

    fn only_one_in_its_surroundings(&self, line: u32, new: &Version) -> Option<u32> {
        let around = self.stored.range(line.saturating_sub(SURROUNDINGS)..=line + SURROUNDINGS);
        let is_telling = around.clone().filter(|(_, stored)| stored.kind == Kind::Distinctive).count() >= 3;
        let fits = |now: &u32| {
            around
                .clone()
                .all(|(at, _)| (at + now).checked_sub(line).is_some_and(|now| self.is_at(*at, now, new)))
                && self.is_in_its_block(line, *now, new)
        };
        let mut fitting = new.lines_with(self.stored[&line].hash).filter(fits);
        fitting.next().filter(|_| is_telling && fitting.next().is_none())
    }

    /// The stored lines that head the blocks around `line`, by their indentation, innermost first.
    fn headers(&self, line: u32) -> Vec<u32> {
        let limit_of = |stored: &Stored| u16::from(stored.indent) + u16::from(stored.kind == Kind::Closer);
        let mut limit = limit_of(&self.stored[&line]);
        let is_header = |(_, stored): &(&u32, &Stored)| {
            let is_header = stored.kind >= Kind::Stock && u16::from(stored.indent) < limit;
            limit = if is_header { limit_of(stored) } else { limit };
            is_header
        };
        self.stored.range(..line).rev().filter(is_header).map(|(at, _)| *at).collect()
    }

    fn is_in_its_block(&self, line: u32, now: u32, new: &Version) -> bool {
        let outline = new.outline();
        // A line such as `) -> Result {` is a part of the header above it.
        let heads = |block: u32, header: u32| {
            let mut parts =
                outline.children(Some(block)).filter(|part| outline.role(*part) == Role::Statement);
            self.is_at(header, block, new)
                || parts.any(|part| new.indent(part) == new.indent(block) && self.is_at(header, part, new))
        };
        self.headers(line).into_iter().all(|header| outline.ancestors(now).any(|block| heads(block, header)))
    }
}
