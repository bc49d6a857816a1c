//! Which line of one version is which line of another. Lines count from 0 in these modules.
//!
//! A diff pairs equal lines wherever they stand. Here a line is looked for in its own block:
//!
//! 1. `siblings` pairs the blocks at the top level, then the blocks inside each pair, and so on.
//!    Those that nothing singles out are left to `gap`, which goes by order and likeness.
//! 2. `layout` finds lines that were split or joined.
//! 3. `nesting` follows lines into and out of a block that grew or shrank around them.
//! 4. `moves` finds code that left one block for another, and `evidence` judges each such move.
//! 5. `leftovers` guesses at the rest.

mod evidence;
mod gap;
mod layout;
mod leftovers;
mod likeness;
mod matcher;
mod moves;
mod nesting;
mod siblings;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use self::likeness::of_lines as likeness_of_lines;
use self::matcher::{Frame, Link, Matcher};
pub use self::moves::Transfer;
use super::Version;
use crate::cite::scan::Lines;

/// How sure it is that two lines are one line. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Bond {
    /// It is the same line, with the same tokens.
    Proved,
    /// It is the same line, with other tokens.
    Edited,
    Probable,
    Possible,
}

/// Where some lines went. These count from 1, as citations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    pub lines: Lines,
    pub bond: Bond,
}

impl Match {
    /// Whether it is sure that these are the same lines, edited or not.
    pub fn is_sure(&self) -> bool {
        self.bond <= Bond::Edited
    }
}

/// Consecutive old lines that were all shifted alike.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Run {
    start: u32,
    length: u32,
    /// That of its first line.
    link: Link,
}

/// For each line of the old version, what became of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Matches {
    runs: Vec<Run>,
}

impl Matches {
    /// Between two versions of one file.
    pub fn between(old: &Version, new: &Version) -> Self {
        let mut matcher = Matcher::new(old, new);
        matcher.pair_contents(None, None, Frame::default());
        matcher.find_layout_changes();
        matcher.extend_over_new_nesting();
        matcher.find_moves(Transfer::WithinFile);
        matcher.guess_leftovers();
        Self::of(&matcher)
    }

    /// Between two blocks that are known to be one, each given by its header.
    pub(super) fn between_blocks(old: &Version, header: u32, new: &Version, twin: u32) -> Self {
        let mut matcher = Matcher::new(old, new);
        matcher.pair(header, twin, Frame::default());
        Self::of(&matcher)
    }

    /// From one file into another. `stayed` tells what became of `old` in its own file, and
    /// `existed` what the other file held before: neither can be part of a move.
    pub fn across_files(
        old: &Version,
        stayed: &Self,
        new: &Version,
        existed: &[Arc<Self>],
        how: Transfer,
    ) -> Self {
        let mut matcher = Matcher::new(old, new);
        for run in stayed.runs.iter().filter(|run| run.link.bond <= Bond::Edited) {
            matcher.old.set_aside(run.start..run.start + run.length);
        }
        for run in
            existed.iter().flat_map(|existed| &existed.runs).filter(|run| run.link.bond == Bond::Proved)
        {
            matcher.new.set_aside(run.link.first..run.link.last + run.length);
        }
        matcher.find_moves(how);
        matcher.find_layout_changes();
        Self::of(&matcher)
    }

    fn of(matcher: &Matcher) -> Self {
        let mut runs = Vec::<Run>::new();
        let mut is_unbroken = false;
        for line in (0..matcher.old.version.line_count()).filter(|line| !matcher.old.version.is_blank(*line))
        {
            let link = matcher.old.link(line);
            match (link, runs.last_mut()) {
                (Some(link), Some(run)) if is_unbroken && run.link.shifted(line - run.start) == link => {
                    run.length = line - run.start + 1;
                }
                (Some(link), _) => runs.push(Run { start: line, length: 1, link }),
                (None, _) => {}
            }
            is_unbroken = link.is_some();
        }
        Self { runs }
    }

    /// The runs that overlap the lines from `first` to `last`, cut to fit.
    fn within(&self, first: u32, last: u32) -> impl DoubleEndedIterator<Item = Run> + Clone {
        let from = &self.runs[self.runs.partition_point(|run| run.start + run.length <= first)..];
        from[..from.partition_point(|run| run.start <= last)].iter().map(move |run| {
            let start = run.start.max(first);
            let length = (run.start + run.length).min(last + 1) - start;
            Run { start, length, link: run.link.shifted(start - run.start) }
        })
    }

    /// Where `lines` went; `None` if nothing is left of them. Neither end may be blank.
    pub fn follow(&self, lines: Lines) -> Option<Match> {
        let (first, last) = (lines.start - 1, lines.end - 1);
        let runs = self.within(first, last);
        let (top, bottom) = (runs.clone().next()?, runs.clone().next_back()?);
        let end_of = |run: &Run| run.link.last + run.length;
        let has_both_ends = top.start == first && bottom.start + bottom.length == lines.end;
        if has_both_ends && top.link.group == bottom.link.group && top.link.first < end_of(&bottom) {
            let lines = Lines { start: top.link.first + 1, end: end_of(&bottom) };
            return Some(Match { lines, bond: top.link.bond.max(bottom.link.bond) });
        }
        // An end is gone, or the ends have parted. The largest part that stayed together is the guess.
        let mut sizes = rustc_hash::FxHashMap::<u32, u32>::default();
        runs.clone().for_each(|run| *sizes.entry(run.link.group).or_default() += run.length);
        let (group, size) = sizes.into_iter().max_by_key(|(group, size)| (*size, !*group))?;
        let part = runs.filter(|run| run.link.group == group);
        let start = part.clone().map(|run| run.link.first + 1).min()?;
        let end = part.map(|run| end_of(&run)).max()?;
        (3 * size > last - first).then_some(Match { lines: Lines { start, end }, bond: Bond::Possible })
    }

    /// Whether it is sure what became of this line of the old version, counted from 1.
    pub fn has_sure(&self, line: u32) -> bool {
        self.within(line - 1, line - 1).any(|run| run.link.bond <= Bond::Edited)
    }

    /// Whether this line of the new version, counted from 1, was in the old one already.
    pub fn has_kept(&self, line: u32) -> bool {
        let covers = |run: &Run| run.link.first < line && line <= run.link.last + run.length;
        self.runs.iter().any(|run| run.link.bond == Bond::Proved && covers(run))
    }
}

#[cfg(test)]
mod tests;
