//! Weighs the trail of an anchor against the direct match of its birth with today.

use super::{End, Placement, Site, Trail};
use crate::cite::anchor::range::Difference;
use crate::cite::anchor::{Bond, Match};
use crate::cite::citation::{Guess, Place};
use crate::cite::reader::Blob;
use crate::cite::scan::Lines;
use crate::error::Result;
use crate::git::PathId;

impl Site {
    /// `home` is today's path of the file in which `lines` were cited.
    pub(super) fn conclude(&self, lines: Lines, home: PathId, trail: Trail) -> Result<End> {
        let (timeline, reader) = (&self.timeline, &self.timeline.reader);
        let at_home = timeline.blob_now(home);
        let direct =
            at_home.map(|today| self.direct_match(lines, today, home, &trail)).transpose()?.flatten();
        let agrees = direct.is_some_and(|direct| trail.place() == Some((home, direct.lines)));
        let direct_bond = direct.map(|direct| direct.bond);
        let Trail { path, found, left_its_file, copies, events } = trail;
        let mut end = End { left_its_file, events, ..End::at(path, Placement::Changed) };
        if copies.len() > 1 {
            return Ok(End { placement: Placement::Ambiguous(copies), ..end });
        }
        let Some((found, today)) = found.zip(timeline.blob_now(path)) else {
            return self.after_deletion(lines, home, direct.filter(Match::is_sure), end);
        };
        let difference = reader.difference(self.blob, lines, today, found.lines)?;
        let is_one_line = lines.start == lines.end;
        let is_proved = match found.bond {
            _ if difference == Difference::InAString => false,
            _ if !agrees && direct_bond == Some(Bond::Proved) => false,
            // What a formatter made of one line must be unchanged throughout, since all of it is cited.
            Bond::Proved => {
                !is_one_line || found.lines.start == found.lines.end || difference == Difference::None
            }
            // It was edited, and edited back.
            Bond::Edited if difference.keeps_both_ends() => true,
            _ => direct_bond == Some(Bond::Proved),
        };
        if is_proved {
            let edited = difference != Difference::None && !is_one_line;
            return Ok(End { placement: Placement::Found { lines: found.lines, edited }, ..end });
        }
        let is_confident = match direct {
            Some(direct) if direct.is_sure() => agrees,
            _ => found.is_sure() || found.bond == Bond::Probable && (agrees || direct.is_none()),
        } && reader.is_likest(self.blob, lines, today, found.lines)?;
        let place = |path, lines| Place { path: timeline.full_path(path), lines };
        end.guess = Some(Guess { place: place(path, found.lines), is_confident });
        if difference.keeps_both_ends() {
            let mut places = vec![place(path, found.lines)];
            if let Some(today) = at_home {
                let others = reader.free_twins(self.blob, lines, today)?.into_iter();
                let direct = direct.filter(Match::is_sure).map(|direct| direct.lines);
                places.extend(others.chain(direct).map(|lines| place(home, lines)));
            }
            places.sort();
            places.dedup();
            let may_have_stayed = places.contains(&place(home, lines)) && !found.is_sure();
            end.placement =
                if may_have_stayed { Placement::Indistinct } else { Placement::Ambiguous(places) };
        }
        Ok(end)
    }

    /// Matching all the lines of two distant versions is dear, so it is done only where it can matter.
    fn direct_match(&self, lines: Lines, today: Blob, home: PathId, trail: &Trail) -> Result<Option<Match>> {
        let reader = &self.timeline.reader;
        Ok(match trail.found.filter(|_| trail.path == home) {
            Some(found) if reader.is_confirmed(self.blob, lines, today, found)? => Some(found),
            None if !reader.has_ends(self.blob, lines, today)? => None,
            _ => reader.matches(self.blob, today)?.follow(lines),
        })
    }

    /// The trail says that `lines` were deleted. Text like them that was written later is other code.
    fn after_deletion(&self, lines: Lines, home: PathId, direct: Option<Match>, end: End) -> Result<End> {
        let (timeline, reader) = (&self.timeline, &self.timeline.reader);
        let Some((direct, today)) = direct.zip(timeline.blob_now(home)) else { return Ok(end) };
        let end = End { path: home, left_its_file: false, ..end };
        if let Some(found) = reader.as_same_definition(self.blob, lines, today)? {
            let edited = reader.difference(self.blob, lines, today, found)? != Difference::None;
            return Ok(End { placement: Placement::Found { lines: found, edited }, ..end });
        }
        if direct == (Match { lines, bond: Bond::Proved }) {
            return Ok(End { placement: Placement::Indistinct, ..end });
        }
        let place = Place { path: timeline.full_path(home), lines: direct.lines };
        Ok(End { guess: Some(Guess { place, is_confident: false }), ..end })
    }
}
