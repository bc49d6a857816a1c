//! The two versions, and the links that have been found between their lines so far.

use std::cell::Cell;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Bond;
use crate::cite::anchor::{Version, stream};
use crate::outline::{self, Outline, Role};

/// The most work that is spent on comparing blocks by likeness, counted in features compared. What
/// is not matched by then stays unmatched, so that huge generated files cannot stall a run.
const EFFORT: usize = 200_000_000;

/// What a line is in the other version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Link {
    pub first: u32,
    /// Later than `first` only if the line was split.
    pub last: u32,
    pub bond: Bond,
    /// Lines that moved together share a group. Those that kept their order are group 0.
    pub group: u32,
}

impl Link {
    pub fn shifted(self, by: u32) -> Self {
        Self { first: self.first + by, last: self.last + by, ..self }
    }
}

/// What the lines inside a pair of blocks inherit from it.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// No line is surer than the block that it is in.
    pub limit: Bond,
    pub group: u32,
}

impl Default for Frame {
    fn default() -> Self {
        Self { limit: Bond::Proved, group: 0 }
    }
}

impl Frame {
    pub fn at_most(self, bond: Bond) -> Self {
        Self { limit: self.limit.max(bond), ..self }
    }
}

pub(super) struct Side<'a> {
    pub version: &'a Version,
    pub outline: &'a Outline,
    links: Vec<Option<Link>>,
    is_aside: Vec<bool>,
    /// 0 until it is asked for.
    keys: Vec<Cell<u64>>,
}

impl<'a> Side<'a> {
    fn new(version: &'a Version) -> Self {
        let count = version.line_count() as usize;
        let (links, is_aside, keys) = (vec![None; count], vec![false; count], vec![Cell::new(0); count]);
        Self { version, outline: version.outline(), links, is_aside, keys }
    }

    /// Takes lines out of the matching, since they are accounted for elsewhere.
    pub fn set_aside(&mut self, lines: Range<u32>) {
        self.is_aside[lines.start as usize..lines.end as usize].fill(true);
    }

    pub fn link(&self, line: u32) -> Option<Link> {
        self.links[line as usize]
    }

    /// The line that this one surely is in the other version.
    pub fn partner(&self, line: u32) -> Option<u32> {
        self.link(line).filter(|link| link.bond <= Bond::Edited).map(|link| link.first)
    }

    /// Whether a link with this bond would be news for the line.
    pub fn is_open_to(&self, line: u32, bond: Bond) -> bool {
        !self.is_aside[line as usize] && self.link(line).is_none_or(|link| link.bond > bond)
    }

    /// Whether nothing sure is known of the line.
    pub fn is_free(&self, line: u32) -> bool {
        self.is_open_to(line, Bond::Edited)
    }

    pub fn free_lines(&self) -> impl Iterator<Item = u32> {
        (0..self.version.line_count()).filter(|line| self.is_free(*line) && !self.version.is_blank(*line))
    }

    /// Equal for lines with the same tokens.
    pub fn key(&self, line: u32) -> u64 {
        let known = &self.keys[line as usize];
        if known.get() == 0 {
            known.set(stream::key(self.version, line));
        }
        known.get()
    }

    /// The lines of a block from its header on, without blank ones.
    pub fn lines_from(&self, header: u32) -> impl Iterator<Item = u32> {
        self.version.filled(header..=*self.outline.extent(header).end())
    }

    /// Identifies the function or type that a line defines. Methods of two Go types differ.
    pub fn name(&self, line: u32) -> Option<u64> {
        let header =
            Some(self.version.content(line)).filter(|_| self.outline.role(line) == Role::Statement)?;
        let name = outline::defined_name(header)?;
        Some(xxh3_64(name) ^ outline::receiver(header).map_or(0, |owner| xxh3_64(owner).rotate_left(1)))
    }

    pub fn is_control_flow(&self, line: u32) -> bool {
        outline::is_control_flow(self.version.content(line))
    }

    /// The innermost block around a line that is no branch or loop, and that the line does not lead up to.
    pub fn home(&self, line: u32) -> Option<u32> {
        self.outline.ancestors(line).find(|header| *header < line && !self.is_control_flow(*header))
    }

    /// The block that a line is in. A comment above a plain statement is in the block around both.
    pub fn holder(&self, line: u32) -> Option<u32> {
        let parent = self.outline.parent(line)?;
        let is_remark =
            parent > line && self.outline.role(line) == Role::Comment && self.name(parent).is_none();
        if is_remark { self.outline.parent(parent) } else { Some(parent) }
    }

    /// The blocks in `header` that are still to be matched, without its closer.
    pub fn contents(&self, header: Option<u32>) -> Vec<u32> {
        let mut found = Vec::new();
        for child in self.outline.children(header).filter(|child| self.outline.role(*child) != Role::Closer) {
            if self.is_free(child) {
                found.push(child);
            } else if self.outline.has_body(child) {
                // It became a part of the header when that was wrapped.
                found.extend(self.contents(Some(child)));
            }
        }
        found
    }
}

pub(super) struct Matcher<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    groups: u32,
    effort_left: Cell<usize>,
}

impl<'a> Matcher<'a> {
    pub fn new(old: &'a Version, new: &'a Version) -> Self {
        Self { old: Side::new(old), new: Side::new(new), groups: 0, effort_left: Cell::new(EFFORT) }
    }

    /// Whether this much more work can be afforded.
    pub fn spend(&self, effort: usize) -> bool {
        self.effort_left.get().checked_sub(effort).map(|left| self.effort_left.set(left)).is_some()
    }

    /// The frame for lines that moved, and so are not in order with those around them.
    pub fn moved(&mut self, frame: Frame) -> Frame {
        self.groups += 1;
        Frame { group: self.groups, ..frame }
    }

    pub fn same_text(&self, old: u32, new: u32) -> bool {
        self.old.version.hash(old) == self.new.version.hash(new) || self.old.key(old) == self.new.key(new)
    }

    /// Whether two lines with the same text are distinctive, and each the only one in its file.
    pub fn is_rare(&self, old: u32, new: u32) -> bool {
        self.old.version.is_distinctive(old)
            && self.old.version.is_unique(old)
            && self.new.version.is_unique(new)
    }

    /// Whether two blocks, or the top levels of the two versions, are surely the same one.
    pub fn correspond(&self, old: Option<u32>, new: Option<u32>) -> bool {
        old.map_or(new.is_none(), |old| new.is_some() && self.old.partner(old) == new)
    }

    /// Links two lines, unless one of them has a link that is as sure. Weaker links give way.
    pub fn link(&mut self, old: u32, new: u32, frame: Frame) -> bool {
        let bond = frame.limit.max(if self.same_text(old, new) { Bond::Proved } else { Bond::Edited });
        let is_news = self.old.is_open_to(old, bond) && self.new.is_open_to(new, bond);
        if is_news {
            self.link_lines(old, new, new, Frame { limit: bond, ..frame });
        }
        is_news
    }

    /// Links an old line to the new lines from `first` to `last`, with the frame's limit as the bond.
    pub fn link_lines(&mut self, old: u32, first: u32, last: u32, frame: Frame) {
        let Frame { limit: bond, group } = frame;
        let is_weaker = |link: &Link| link.bond > bond;
        if let Some(earlier) = self.old.link(old).filter(is_weaker) {
            self.new.links[earlier.first as usize] = None;
        }
        for new in first..=last {
            if let Some(earlier) = self.new.link(new).filter(is_weaker) {
                self.old.links[earlier.first as usize] = None;
            }
            self.new.links[new as usize] = Some(Link { first: old, last: old, bond, group });
        }
        self.old.links[old as usize] = Some(Link { first, last, bond, group });
    }

    /// Takes two blocks for the same one, and matches all that is in them.
    pub fn pair(&mut self, old: u32, new: u32, frame: Frame) {
        let (before, after) = (self.old.version, self.new.version);
        if before.digest_of_block(old) == after.digest_of_block(new) {
            let lines = before.filled(self.old.outline.extent(old));
            for (old, new) in lines.zip(after.filled(self.new.outline.extent(new))) {
                self.link(old, new, frame);
            }
        } else if self.link_if_laid_out_anew(old, new, frame) || self.link(old, new, frame) {
            self.pair_contents(Some(old), Some(new), frame);
            self.pair_closers(old, new, frame);
            if self.old.name(old).is_some() {
                self.doubt_lone_return(old, new);
            }
        }
    }

    /// If nothing but its `return` is left of a function, it may have become a wrapper for the old body.
    fn doubt_lone_return(&mut self, header: u32, twin: u32) {
        let side = &self.old;
        let body = side.lines_from(header).skip(1).filter(|line| side.outline.role(*line) != Role::Closer);
        let (kept, lost): (Vec<_>, Vec<_>) = body.partition(|line| !side.is_open_to(*line, Bond::Probable));
        if let [line] = kept[..]
            && lost.len() >= 2
            && self.new.lines_from(twin).count() + 2 <= side.lines_from(header).count()
            && side.version.content(line).starts_with(b"return")
            && let Some(link) = side.link(line)
        {
            let bond = link.bond.max(Bond::Probable);
            self.link_lines(line, link.first, link.last, Frame { limit: bond, group: link.group });
        }
    }

    pub fn pair_contents(&mut self, old: Option<u32>, new: Option<u32>, frame: Frame) {
        let (olds, news) = (self.old.contents(old), self.new.contents(new));
        let leads = |blocks: &[u32], header| blocks.partition_point(|block| Some(*block) < header);
        let (old_leads, old_body) = olds.split_at(leads(&olds, old));
        let (new_leads, new_body) = news.split_at(leads(&news, new));
        self.pair_siblings(old_leads, new_leads, frame);
        self.pair_siblings(old_body, new_body, frame);
    }

    /// A closer goes where its opener goes, and nowhere else.
    fn pair_closers(&mut self, old: u32, new: u32, frame: Frame) {
        let (before, after) = (self.old.outline, self.new.outline);
        if let (Some(old), Some(new)) = (before.closer(old), after.closer(new)) {
            self.link(old, new, frame);
        } else if let (Some(old), Some(new)) = (before.last_closer(old), after.last_closer(new)) {
            // An `else` came or went, so the closer now ends another clause.
            self.link(old, new, frame.at_most(Bond::Probable));
        }
    }
}
