//! Finds lines that were split or joined, and hold the same tokens as before.

use super::Bond;
use super::matcher::{Frame, Link, Matcher};
use crate::cite::anchor::stream::Stream;

/// A formatter makes no more lines than this out of one statement.
const MAX_LINES: u32 = 1000;
/// How far above the part that was taken for it a split line may start.
const MAX_LINES_BEFORE: usize = 4;

impl<'a> Matcher<'a> {
    /// The shortest stretches, from these two lines on, that hold the same tokens.
    fn same_tokens_from(&self, old: u32, new: u32) -> Option<(Stream<'a>, Stream<'a>)> {
        [false, true].into_iter().find_map(|drops_wrapping| {
            let mut before = Stream::new(self.old.version, old, drops_wrapping);
            let mut after = Stream::new(self.new.version, new, drops_wrapping);
            let mut compared = 0;
            while before.last_line - old < MAX_LINES && after.last_line - new < MAX_LINES {
                let (left, right) = (before.tokens(), after.tokens());
                left.iter().zip(right).skip(compared).all(|(a, b)| a.0 == b.0).then_some(())?;
                compared = left.len().min(right.len());
                if left.len() < right.len() || left.len() == right.len() && before.is_wrapping() {
                    before.grow()?;
                } else if right.len() < left.len() || after.is_wrapping() {
                    after.grow()?;
                } else {
                    // A later line can take back tokens that were already compared.
                    let is_same = compared > 0 && left.iter().zip(right).all(|(a, b)| a.0 == b.0);
                    return is_same.then_some((before, after));
                }
            }
            None
        })
    }

    pub fn has_same_header(&self, old: u32, new: u32) -> bool {
        self.same_text(old, new) || self.same_tokens_from(old, new).is_some()
    }

    /// Links the lines from `old` on to those from `new` on, if only their line breaks differ.
    pub fn link_if_laid_out_anew(&mut self, old: u32, new: u32, frame: Frame) -> bool {
        if self.same_text(old, new) {
            return false;
        }
        let Some((before, after)) = self.same_tokens_from(old, new) else { return false };
        let olds: Vec<_> = self.old.version.filled(old..=before.last_line).collect();
        if !olds.iter().all(|line| self.old.is_open_to(*line, frame.limit))
            || !self
                .new
                .version
                .filled(new..=after.last_line)
                .all(|line| self.new.is_open_to(line, frame.limit))
        {
            return false;
        }
        let mut places =
            before.tokens().iter().zip(after.tokens()).map(|(old, new)| (old.1, new.1)).peekable();
        let mut last = new;
        for line in olds {
            let first = places.next_if(|(old, _)| *old == line).map_or(last, |(_, new)| new);
            last = std::iter::from_fn(|| places.next_if(|(old, _)| *old == line))
                .last()
                .map_or(first, |(_, new)| new);
            // A bracket that was added for the wrapping goes with the last line.
            self.link_lines(
                line,
                first,
                if line == before.last_line { after.last_line } else { last },
                frame,
            );
        }
        true
    }

    /// Tries each line that is not proved against the one that follows its predecessor. This finds
    /// what the outline does not hold together, such as the lines of a paragraph.
    pub fn find_layout_changes(&mut self) {
        let (before, after) = (self.old.version, self.new.version);
        for line in 0..before.line_count() {
            if before.is_blank(line) || !self.old.is_open_to(line, Bond::Proved) {
                continue;
            }
            let is_sure = |link: &Link| link.bond <= Bond::Edited;
            let after_predecessor = match before.filled_above(line) {
                None => (0..after.line_count()).find(|line| !after.is_blank(*line)).map(|first| (first, 0)),
                Some(above) => self
                    .old
                    .link(above)
                    .filter(is_sure)
                    .and_then(|link| Some((after.filled_below(link.last)?, link.group))),
            };
            // A line that was split may have been taken for an edit of any of its parts.
            let edit = self.old.link(line).filter(is_sure);
            let around_edit = edit.into_iter().flat_map(|link| {
                let starts = std::iter::successors(Some(link.first), |line| after.filled_above(*line));
                starts.take(MAX_LINES_BEFORE).map(move |start| (start, link.group))
            });
            for (start, group) in after_predecessor.into_iter().chain(around_edit) {
                if self.link_if_laid_out_anew(line, start, Frame { limit: Bond::Proved, group }) {
                    break;
                }
            }
        }
    }
}
