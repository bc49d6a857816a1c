//! Finds lines that were split or joined, and hold the same tokens as before.

use super::Bond;
use super::matcher::{Frame, Matcher};
use crate::cite::anchor::tokens::Stream;

/// A formatter makes no more lines than this out of one statement.
const MAX_LINES: u32 = 1000;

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
                    return (compared > 0).then_some((before, after));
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
            let above = before.filled_above(line).map(|above| self.old.link(above));
            let (next, group) = match above {
                None => ((0..after.line_count()).find(|line| !after.is_blank(*line)), 0),
                Some(Some(link)) if link.bond <= Bond::Edited => (after.filled_below(link.last), link.group),
                Some(_) => continue,
            };
            if let Some(next) = next {
                let frame = Frame { limit: Bond::Proved, group };
                self.link_if_laid_out_anew(line, next, frame);
            }
        }
    }
}
