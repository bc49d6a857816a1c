//! Picks the commit that a finding names.

use super::{Event, Site};
use crate::cite::anchor::Bond;
use crate::cite::anchor::range::Difference;
use crate::cite::scan::Lines;
use crate::error::{Result, unless_missing};

impl Site {
    /// For an anchor that `is_found`, the event that took it from `cited` for the last time. For any
    /// other, the one that deleted it, or else the first edit that was not undone.
    pub fn breaking_event(&self, events: &[Event], cited: Lines, is_found: bool) -> Result<Option<Event>> {
        if events.is_empty() {
            return Ok(None);
        }
        let core = self.timeline.reader.core(self.blob, cited)?.lines;
        if is_found {
            // One line that a formatter split is still cited by the line on which it starts.
            let is_cited =
                |lines: Lines| lines == core || core.start == core.end && lines.start == core.start;
            let is_back = |event: &Event| {
                event.path == self.path && event.found.is_some_and(|found| is_cited(found.lines))
            };
            return Ok(events.rsplit(is_back).next().and_then(<[_]>::first).or(events.last()).copied());
        }
        let mut culprit = None;
        for event in events.iter().filter(|event| event.found.is_none_or(|found| found.bond != Bond::Proved))
        {
            culprit = match (event.found, culprit) {
                (None, _) | (_, None) => Some(*event),
                (Some(found), _) if self.is_undone(core, event, found.lines)? => None,
                _ => culprit,
            };
        }
        Ok(culprit.or(events.last().copied()))
    }

    fn is_undone(&self, cited: Lines, event: &Event, found: Lines) -> Result<bool> {
        let timeline = &self.timeline;
        let Some(id) = timeline.history.blob_at(event.path, event.commit)? else { return Ok(false) };
        let difference = timeline.reader.difference(self.blob, cited, timeline.blob(event.path, id), found);
        Ok(unless_missing(difference)?.is_some_and(Difference::keeps_both_ends))
    }
}
