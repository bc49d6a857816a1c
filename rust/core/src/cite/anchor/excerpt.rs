//! An anchor as a record stores it: the hashes of its ends and of their neighbours.
//!
//! ```text
//! excerpt = file-digest " " range-digest {" " run}
//! run     = first-line-number ":" line {"," line}
//! line    = kind hash "." indent        kind is a capital if the line was unique in its file
//! ```
//!
//! This is a stored format. Changing it, or how `Version` hashes a line, needs a new version of
//! the record files.

use std::fmt::Write;

use super::version::{Kind, Shape, UNKNOWN, Version};
use super::{Placement, Search};
use crate::cite::scan::Lines;

/// How far from an end the excerpt reaches for a landmark.
const REACH: u32 = 12;
const MAX_LINES: u32 = 10_000_000;
const KINDS: [(char, Kind); 5] = [
    ('n', Kind::Blank),
    ('w', Kind::Wordless),
    ('k', Kind::Closer),
    ('s', Kind::Stock),
    ('t', Kind::Distinctive),
];

pub struct Excerpt {
    file_digest: u64,
    range_digest: u64,
    version: Version,
    lines: Lines,
}

impl Excerpt {
    pub fn write(version: &Version, lines: Lines) -> String {
        let is_landmark =
            |line: &u32| version.shape(*line).is_unique && version.shape(*line).kind == Kind::Distinctive;
        let around = |line: u32| {
            let reach = if is_landmark(&line) { 3 } else { REACH };
            let (top, bottom) = (line.saturating_sub(reach), (line + reach).min(version.line_count() - 1));
            (top..line).rev().find(is_landmark).unwrap_or(top)
                ..=(line + 1..=bottom).find(is_landmark).unwrap_or(bottom)
        };
        let mut kept: Vec<_> = around(lines.start - 1).chain(around(lines.end - 1)).collect();
        kept.sort_unstable();
        kept.dedup();
        let mut text = format!("{:x} {:x}", version.digest(), version.digest_of(lines));
        for run in kept.chunk_by(|a, b| a + 1 == *b) {
            let written = run.iter().map(|line| {
                let shape = version.shape(*line);
                let letter = KINDS[shape.kind as usize].0;
                let letter = if shape.is_unique { letter.to_ascii_uppercase() } else { letter };
                format!("{letter}{:x}.{}", version.hashes[*line as usize], shape.indent)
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
        let (mut omitted, mut hashes, mut shapes) = (None, Vec::new(), Vec::new());
        for run in parts {
            let (first, run) = run.split_once(':')?;
            let first = first.parse::<u32>().ok().filter(|it| *it < MAX_LINES)?.checked_sub(1)?;
            let start =
                first.checked_sub(*omitted.get_or_insert(first)).filter(|it| *it as usize >= hashes.len())?;
            hashes.resize(start as usize, UNKNOWN);
            shapes.resize(start as usize, Shape { is_unique: false, ..Shape::new(Kind::Stock, 0) });
            for line in run.split(',') {
                let letter = line.chars().next()?;
                let (_, kind) = KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(&letter))?;
                let (hash, indent) = line[1..].split_once('.')?;
                hashes.push(u64::from_str_radix(hash, 16).ok()?);
                shapes.push(Shape {
                    is_unique: letter.is_ascii_uppercase(),
                    ..Shape::new(*kind, indent.parse().ok()?)
                });
            }
        }
        let omitted = omitted?;
        let covers =
            lines.is_possible() && omitted < lines.start && lines.end <= omitted + hashes.len() as u32;
        covers.then(|| Self {
            file_digest,
            range_digest,
            version: Version::of_excerpt(omitted, hashes, shapes),
            lines,
        })
    }

    pub fn place(&self, new: &Version) -> Placement {
        if new.digest() == self.file_digest && self.lines.end <= new.line_count() {
            return Placement::intact(self.lines);
        }
        let search = Search::by_text(&self.version, new);
        match search.place(self.lines) {
            Placement::Found { lines, alone, .. } => {
                let edited = new.digest_of(lines) != self.range_digest;
                // No history can vouch for a recorded line, so a recorded neighbour nearby must do.
                let recorded = self.lines.start - 1 - self.version.omitted.unwrap_or(0);
                Placement::Found {
                    lines,
                    edited,
                    alone: alone && !search.prover.has_company(recorded, lines.start - 1),
                }
            }
            other => other,
        }
    }
}
