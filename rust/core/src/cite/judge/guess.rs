//! Guesses for citations that were wrong from the day they were written.

use super::Judge;
use crate::cite::citation::{Content, Guess, Place};
use crate::cite::scan::Lines;
use crate::cite::trail::Site;
use crate::error::{Result, unless_missing};

/// How many versions before its birth are searched for the one in which an author counted the lines.
const MAX_VERSIONS: usize = 8;
/// A range that overshoots its file by more than this many lines, and by more than a quarter of its
/// length, was probably meant for another file or version.
const SLIP: u32 = 3;

impl Judge<'_> {
    /// The written numbers in a file that may have been meant, if it has such lines.
    pub(super) fn guess_in_other_file(&self, place: &Place) -> Result<Option<Guess>> {
        let site =
            self.resolver.latest(&place.path)?.filter(|site| site.timeline.blob_now(site.path).is_some());
        let Some(site) = site.filter(|_| place.lines.is_possible()) else { return Ok(None) };
        Ok(site
            .timeline
            .reader
            .has_lines(site.blob, place.lines)?
            .then(|| Guess { place: place.clone(), is_confident: false }))
    }
}

impl Site {
    /// For a range that runs backwards, or starts at 0, or past the end: where its nearest sound form is today.
    pub(super) fn guess_at_invalid(&self, written: Lines) -> Result<Option<Guess>> {
        let count = self.timeline.reader.line_count(self.blob)?.unwrap_or(0);
        let (start, end) = (written.start.min(written.end).max(1), written.start.max(written.end).max(1));
        if start > count {
            return Ok(None);
        }
        let overshoot = end.saturating_sub(count);
        let is_slip = written.is_possible() && overshoot <= SLIP.max((end - start) / 4);
        let Some(end) = unless_missing(self.locate(Lines { start, end: end.min(count) }))? else {
            return Ok(None);
        };
        Ok(match end.lines() {
            Some(lines) => Some(Guess {
                place: Place { path: self.timeline.full_path(end.path), lines },
                is_confident: is_slip,
            }),
            None => end.guess.map(|guess| Guess { is_confident: false, ..guess }),
        })
    }

    /// For numbers that were not at `name`, which is `defined` there in `today`. The name is one witness.
    /// The other is an earlier version in which the numbers were right, as when they were copied from an old page.
    pub(super) fn guess_by_name(
        &self,
        written: Lines,
        name: &str,
        defined: &Place,
        today: &Content,
    ) -> Result<Guess> {
        let (history, reader) = (&self.timeline.history, &self.timeline.reader);
        let earlier =
            history.changes_to(self.path).rev().filter(|change| history.reaches(self.commit, change.commit));
        for id in earlier.filter_map(|change| change.new).take(MAX_VERSIONS) {
            let blob = self.timeline.blob(self.path, id);
            if unless_missing(reader.definition(blob, name))?.flatten() == Some(written.start)
                && reader.has_lines(blob, written)?
                && let Some(lines) = reader.place(blob, written, today.blob)?
                && lines.start == defined.lines.start
            {
                return Ok(Guess { place: Place { lines, ..defined.clone() }, is_confident: true });
            }
        }
        Ok(Guess { place: defined.clone(), is_confident: false })
    }
}
