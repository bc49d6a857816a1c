//! What can be said of one cited range from two versions alone, without matching all their lines.
//!
//! Every `Lines` here must lie within its version.

use serde::{Deserialize, Serialize};

use super::matching::{Match, Matches, likeness_of_lines};
use super::stream;
use super::version::{Kind, Version};
use crate::cite::scan::Lines;
use crate::outline::{self, Role};

/// More places than these would help no reader.
const MAX_TWINS: usize = 8;
/// How many lines around a guess are compared with it.
const NEAR: u32 = 3;

/// The part of a cited range that can be followed: a blank end says nothing, and only keeps its distance.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Core {
    pub lines: Lines,
    cited: Lines,
    /// The cited lines are blank, or only punctuation.
    pub is_wordless: bool,
}

impl Core {
    pub fn of(version: &Version, cited: Lines) -> Self {
        let (first, last) = (cited.start - 1, cited.end - 1);
        let mut filled = version.filled(first..=last);
        let start =
            filled.next().or_else(|| version.filled_above(first)).or_else(|| version.filled_below(last));
        let start = start.unwrap_or(first);
        let lines = Lines { start: start + 1, end: filled.next_back().unwrap_or(start) + 1 };
        Self { lines, cited, is_wordless: (first..=last).all(|line| version.kind(line) < Kind::Stock) }
    }

    pub fn is_whole(&self) -> bool {
        self.lines == self.cited
    }

    /// The cited range, given where its core is in a file of `line_count` lines.
    pub fn widen(&self, found: Lines, line_count: u32) -> Lines {
        let start = (found.start + self.cited.start).saturating_sub(self.lines.start).max(1);
        let end = (found.end + self.cited.end).saturating_sub(self.lines.end).min(line_count);
        Lines { start: start.min(end), end }
    }
}

/// How two ranges differ, layout aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Difference {
    None,
    /// Their first lines are the same, and so are their last.
    Inside,
    #[default]
    AtAnEnd,
    /// An end differs only in the spaces inside a string, which the matching does not see.
    InAString,
}

impl Difference {
    pub fn keeps_both_ends(self) -> bool {
        matches!(self, Self::None | Self::Inside)
    }
}

pub fn difference(old: &Version, then: Lines, new: &Version, now: Lines) -> Difference {
    let is_same = |then: Lines, now: Lines| {
        stream::are_same(old, (then.start - 1, then.end - 1), new, (now.start - 1, now.end - 1))
    };
    let is_same_line = |then, now| is_same(Lines::one(then), Lines::one(now));
    let is_respaced = |then: u32, now: u32| stream::is_string_respaced(old, then - 1, new, now - 1);
    if is_respaced(then.start, now.start) || is_respaced(then.end, now.end) {
        Difference::InAString
    } else if is_same(then, now) {
        Difference::None
    } else if is_same_line(then.start, now.start) && is_same_line(then.end, now.end) {
        Difference::Inside
    } else {
        Difference::AtAnEnd
    }
}

/// The line of `new` with the text of `line`, if that is distinctive and each version has it once.
fn only_twin(old: &Version, line: u32, new: &Version) -> Option<u32> {
    new.only_line_with(old.hash(line)).filter(|_| old.is_distinctive(line) && old.is_unique(line))
}

/// Whether the two versions alone bear out that `then` became `found`, without matching all their
/// lines: each end is unique in both, or else the block around it is, and leads there too.
pub fn is_confirmed(old: &Version, then: Lines, new: &Version, found: Match) -> bool {
    let place_of = |line: u32| {
        let twin = only_twin(old, line - 1, new).map(|twin| Lines::one(twin + 1));
        twin.or_else(|| {
            let (header, twin) = unique_block_around(old, Lines::one(line), new)?;
            let place = Matches::between_blocks(old, header, new, twin).follow(Lines::one(line))?;
            (place.bond <= found.bond).then_some(place.lines)
        })
    };
    found.is_sure()
        && place_of(then.start).is_some_and(|place| place.start == found.lines.start)
        && place_of(then.end).is_some_and(|place| place.end == found.lines.end)
}

/// Whether `new` has the text of both ends of `lines`, anywhere.
pub fn has_ends(old: &Version, lines: Lines, new: &Version) -> bool {
    [lines.start, lines.end].into_iter().all(|end| new.count_of(old.hash(end - 1)) > 0)
}

/// How a range is the one that it was in an earlier version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Landing {
    /// Both ends are proved.
    Same,
    Edited,
}

/// Whether two ranges have the same text, and start with a line that each version has once.
pub fn is_same_and_unique(old: &Version, then: Lines, new: &Version, now: Lines) -> bool {
    only_twin(old, then.start - 1, new) == Some(now.start - 1) && old.digest_of(then) == new.digest_of(now)
}

/// The innermost block around `lines`, branches and loops aside, whose header each version has
/// once. Gives that header in `old` and in `new`.
fn unique_block_around(old: &Version, lines: Lines, new: &Version) -> Option<(u32, u32)> {
    let (first, last, outline) = (lines.start - 1, lines.end - 1, old.outline());
    let is_around = |header: &u32| {
        outline.has_body(*header)
            && outline.extent(*header).contains(&last)
            && !outline::is_control_flow(old.content(*header))
    };
    let mut headers = std::iter::once(first).chain(outline.ancestors(first)).filter(is_around);
    headers.find_map(|header| Some((header, only_twin(old, header, new)?)))
}

fn has_same_headers(old: &Version, then: u32, new: &Version, now: u32) -> bool {
    let after = new.outline().ancestors(now).map(|header| new.hash(header));
    old.outline().ancestors(then).map(|header| old.hash(header)).eq(after)
}

/// Where `lines` are in `new`, if the block around them is unique and unchanged. No history can
/// say otherwise then. At the top level, the lines above and below stand in for the block.
pub fn in_unchanged_block(old: &Version, lines: Lines, new: &Version) -> Option<Lines> {
    let (first, last, outline) = (lines.start - 1, lines.end - 1, old.outline());
    let (landmark, twin, unchanged) = match unique_block_around(old, lines, new) {
        Some((header, twin)) => (header, twin, outline.extent(header)),
        None if outline.parent(first).is_none() => {
            let around = old.filled_above(first).unwrap_or(first)..=old.filled_below(last).unwrap_or(last);
            (first, only_twin(old, first, new)?, around)
        }
        None => return None,
    };
    let shifted = |line: u32| (line + twin).checked_sub(landmark).filter(|line| *line < new.line_count());
    let is_kept = |line: u32| shifted(line).is_some_and(|now| new.hash(now) == old.hash(line));
    let ends_alike = shifted(*outline.extent(landmark).end()) == Some(*new.outline().extent(twin).end());
    let is_intact =
        |line: u32| shifted(line).is_some_and(|now| !stream::is_string_respaced(old, line, new, now));
    (unchanged.into_iter().all(is_kept)
        && is_intact(first)
        && is_intact(last)
        && ends_alike
        && has_same_headers(old, landmark, new, twin))
    .then(|| Some(Lines { start: shifted(first)? + 1, end: shifted(last)? + 1 }))?
}

/// Where `lines` are in `new`, if they are the header of a definition that each version has once,
/// or that header down to its closer.
pub fn as_same_definition(old: &Version, lines: Lines, new: &Version) -> Option<Lines> {
    let (header, last) = (lines.start - 1, lines.end - 1);
    outline::defined_name(old.content(header)).filter(|_| old.outline().role(header) == Role::Statement)?;
    let twin = only_twin(old, header, new).filter(|twin| has_same_headers(old, header, new, *twin))?;
    let end = if last == header {
        twin
    } else {
        new.outline()
            .closer(twin)
            .filter(|end| old.outline().closer(header) == Some(last) && new.hash(*end) == old.hash(last))?
    };
    Some(Lines { start: twin + 1, end: end + 1 })
}

/// Whether the guess `now` starts on the line that is most like the first of `then`, among the new
/// lines in and around it. This goes by tokens alone, so it is a check on the outline.
pub fn is_likest(old: &Version, then: Lines, new: &Version, now: Lines) -> bool {
    let likeness = |line: u32| likeness_of_lines(old, then.start - 1, new, line);
    let is_new = |line: &u32| {
        let hash = new.hash(*line);
        old.lines_with(hash).len() < new.lines_with(hash).len()
    };
    let near = (now.start - 1).saturating_sub(NEAR)..(now.end + NEAR).min(new.line_count());
    let own = likeness(now.start - 1);
    near.filter(is_new).all(|line| likeness(line) <= own)
}

/// The places in `new` that start and end as `lines` do and that `is_free` allows: those nearest to
/// the old numbers, in order.
pub fn twins(old: &Version, lines: Lines, new: &Version, is_free: impl Fn(Lines) -> bool) -> Vec<Lines> {
    let starts = new.lines_with(old.hash(lines.start - 1));
    let places = starts.map(|first| Lines { start: first + 1, end: first + 1 + (lines.end - lines.start) });
    let mut places: Vec<_> = places
        .filter(|place| place.end <= new.line_count() && new.hash(place.end - 1) == old.hash(lines.end - 1))
        .collect();
    places.sort_by_key(|place| place.start.abs_diff(lines.start));
    let mut nearest: Vec<_> = places.into_iter().filter(|place| is_free(*place)).take(MAX_TWINS).collect();
    nearest.sort_unstable();
    nearest
}
