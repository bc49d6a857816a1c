//! Places a cited range, from the proofs for its two ends.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::proof::{Prover, Side, Spot};
use super::version::{Kind, Version};
use crate::cite::scan::Lines;
use crate::linemap::LineMap;

/// Candidates beyond these would help no reader.
const MAX_CANDIDATES: usize = 8;
const MAX_REPEATED_RUN: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// Both ends are proved.
    Found {
        lines: Lines,
        /// The lines between its ends differ.
        edited: bool,
        /// It is one line, and nothing but its being unique speaks for it.
        alone: bool,
    },
    /// Part of it is still here, or its place is, so it did not leave this file.
    Rewritten,
    Gone,
    /// It is not where it was, and these places fit.
    Ambiguous(Vec<Lines>),
    /// The same text is where it was, but so it might be by chance.
    Indistinct,
    /// It holds no word, and no longer provably stands where it stood.
    Wordless,
}

impl Placement {
    pub fn intact(lines: Lines) -> Self {
        Self::Found { lines, edited: false, alone: false }
    }

    pub fn lines(&self) -> Option<Lines> {
        match self {
            Self::Found { lines, .. } => Some(*lines),
            _ => None,
        }
    }
}

/// A search for lines of one version in another.
pub struct Search<'a> {
    pub(super) prover: Prover<'a>,
}

impl<'a> Search<'a> {
    /// In a later version of the same file. `diff` is called only if landmarks leave a doubt.
    pub fn within_file(old: &'a Version, new: &'a Version, diff: &'a dyn Fn() -> Arc<LineMap>) -> Self {
        Self { prover: Prover { old, new, diff: Some(diff) } }
    }

    /// By landmarks alone, for another file or an excerpt.
    pub fn by_text(old: &'a Version, new: &'a Version) -> Self {
        Self { prover: Prover { old, new, diff: None } }
    }

    pub fn diff(old: &Version, new: &Version) -> LineMap {
        // imara-diff 0.2 is quadratic in a run of repeated lines, where a diff proves nothing anyway.
        let is_monotonous =
            |it: &Version| it.shapes.split(|shape| shape.is_unique).any(|run| run.len() > MAX_REPEATED_RUN);
        let diff = if is_monotonous(old) || is_monotonous(new) { LineMap::coarse } else { LineMap::between };
        diff(&old.hashes, &new.hashes)
    }

    /// `lines` must lie within the old version.
    pub fn place(&self, lines: Lines) -> Placement {
        let Prover { old, new, .. } = self.prover;
        let omitted = old.omitted.unwrap_or(0);
        let (start, end) = (lines.start - 1 - omitted, lines.end - 1 - omitted);
        // A blank end says nothing, so it keeps its distance from the first line that does.
        let is_filled = |line: &u32| old.shape(*line).kind != Kind::Blank;
        let (first, last) =
            ((start..=end).find(is_filled).unwrap_or(start), (start..=end).rfind(is_filled).unwrap_or(end));
        let widen = |from: u32, to: u32| {
            let lines = Lines { start: from.checked_sub(first - start)? + 1, end: to + (end - last) + 1 };
            Some(Lines { end: lines.end.min(new.line_count()), ..lines }).filter(|_| from <= to)
        };
        let spots = self.find_ends(first, last);
        if (first..=last).all(|line| old.shape(line).kind < Kind::Stock) {
            let stayed = spots == (Spot::At(first + omitted), Spot::At(last + omitted));
            return if stayed { Placement::intact(lines) } else { Placement::Wordless };
        }
        let may_have_stayed = |line: u32, spot: Spot| {
            spot == Spot::At(line + omitted)
                || spot == Spot::Unproved
                    && self.prover.same_text(line, line + omitted)
                    && !self.prover.has_rival(line, line + omitted)
        };
        match spots {
            (Spot::At(from), Spot::At(to)) => {
                widen(from, to).map_or(Placement::Rewritten, |lines| Placement::Found {
                    lines,
                    edited: old.hashes[first as usize..=last as usize]
                        != new.hashes[from as usize..=to as usize],
                    alone: first == last
                        && self.prover.landmark(first).is_some()
                        && self.prover.is_alone(first, from),
                })
            }
            (Spot::Rewritten(_), _)
            | (_, Spot::Rewritten(_))
            | (Spot::At(_), Spot::Gone)
            | (Spot::Gone, Spot::At(_)) => Placement::Rewritten,
            (Spot::Gone, _) | (_, Spot::Gone) => Placement::Gone,
            (from, to) if may_have_stayed(first, from) && may_have_stayed(last, to) => Placement::Indistinct,
            (from, to) => {
                let pairs = self.candidates((first, from), (last, to));
                let places: Vec<_> = pairs.into_iter().filter_map(|(from, to)| widen(from, to)).collect();
                match (places.is_empty(), from, to) {
                    (false, ..) => Placement::Ambiguous(places),
                    (true, Spot::Unproved, Spot::Unproved) => Placement::Gone,
                    (true, ..) => Placement::Rewritten,
                }
            }
        }
    }

    /// Whether `lines` were taken out from between lines that stay.
    pub fn left_by_itself(&self, lines: Lines) -> bool {
        self.prover.left_by_itself(lines.start - 1)
    }

    fn find_ends(&self, first: u32, last: u32) -> (Spot, Spot) {
        let prover = &self.prover;
        if first == last {
            let spot = prover.find(first, None);
            return (spot, spot);
        }
        // The whole range is unchanged around a landmark of its own.
        let shifted = (first..=last).find_map(|line| prover.landmark(line)?.checked_sub(line - first));
        if let Some(from) =
            shifted.filter(|from| (first..=last).all(|line| prover.same_text(line, from + (line - first))))
        {
            return (Spot::At(from), Spot::At(from + (last - first)));
        }
        match (prover.find(first, Some(Side::Below)), prover.find(last, Some(Side::Above))) {
            (Spot::At(from), Spot::Unproved) => {
                (Spot::At(from), self.carry(last, Some(from + (last - first)), Side::Above))
            }
            (Spot::Unproved, Spot::At(to)) => {
                (self.carry(first, to.checked_sub(last - first), Side::Below), Spot::At(to))
            }
            spots => spots,
        }
    }

    /// Places one end with the help of the other, which expects it at `expected`.
    fn carry(&self, line: u32, expected: Option<u32>, inward: Side) -> Spot {
        let prover = &self.prover;
        let is_seconded = |new: &u32| {
            prover.claim(line, inward.opposite()) == Some(*new)
                || prover.old.shape(line).kind == Kind::Distinctive
                    && (prover.same_text(line + 1, new + 1)
                        || line > 0 && *new > 0 && prover.same_text(line - 1, new - 1))
                    && prover.mapped(line) == Some(*new)
        };
        prover.claim(line, inward).or_else(|| expected.filter(is_seconded)).map_or(Spot::Unproved, Spot::At)
    }

    /// The places that fit, nearest first.
    fn candidates(&self, (first, from): (u32, Spot), (last, to): (u32, Spot)) -> Vec<(u32, u32)> {
        let (prover, length) = (&self.prover, last - first);
        let mut found: Vec<_> = match (from, to) {
            // One end is proved, and the other is too common for its twins to be worth listing.
            (Spot::At(_), _) if prover.old.shape(last).kind != Kind::Distinctive => return Vec::new(),
            (_, Spot::At(_)) if prover.old.shape(first).kind != Kind::Distinctive => return Vec::new(),
            (Spot::At(from), _) => prover.twins(last).map(|to| (from, to)).collect(),
            (_, Spot::At(to)) => prover.twins(first).map(|from| (from, to)).collect(),
            _ => prover
                .twins(first)
                .map(|from| (from, from + length))
                .filter(|(_, to)| prover.same_text(last, *to))
                .collect(),
        };
        found.retain(|(from, to)| could_span(*from, *to, length) && !prover.has_rival(first, *from));
        found.sort_by_key(|(from, _)| from.abs_diff(first + prover.old.omitted.unwrap_or(0)));
        found.truncate(MAX_CANDIDATES);
        found.sort_unstable();
        found
    }
}

/// Whether `from..=to` is near enough in size to be a range whose ends were `length` apart.
pub(super) fn could_span(from: u32, to: u32, length: u32) -> bool {
    from <= to && to - from <= 3 * length + 10
}
