//! Citations whose record says something else than history does, or whose history is missing.

use super::{Anchor, Case, Finding, Judge, content, halt};
use crate::cite::anchor::Placement;
use crate::cite::citation::{Born, Place, Reason, Status, Verdict};
use crate::cite::record::Record;
use crate::cite::scan::Lines;
use crate::cite::trail::{End, Site};
use crate::error::{Result, unless_missing};
use crate::git::path;

/// The versions of a target in which a lost anchor is looked for.
const MAX_VERSIONS: usize = 200;
const SAME_WORDS: f32 = 0.6;

impl Judge<'_> {
    pub(super) fn agrees(record: &Record, anchor: &Anchor) -> Result<bool> {
        let site = &anchor.site;
        let placement = site.timeline.reader.place_recorded(&record.anchor, record.lines, site.blob)?;
        let is_there =
            matches!(placement, Placement::Found { lines, edited: false, .. } if lines == anchor.lines);
        Ok(is_there && anchor.misnamed.is_none() && site.paths()?.contains(&record.target))
    }

    /// Whether a record that has the citation's numbers was made for numbers that are gone.
    pub(super) fn is_superseded(&self, case: &Case, record: &Record, anchor: &Anchor) -> Result<bool> {
        let (site, reader) = (&anchor.site, &anchor.site.timeline.reader);
        let is_own_file = |it: &Site| it.timeline.blob_now(it.path).is_some();
        if !self.resolver.latest(&record.target)?.as_ref().is_some_and(is_own_file)
            && !site.timeline.mount.is_empty()
        {
            return Ok(true); // its submodule has moved
        }
        let Some(at_birth) = reader.place_recorded(&record.anchor, record.lines, site.blob)?.lines() else {
            return Ok(false);
        };
        // The repair was discarded along with the edit that called for it, and somebody wrote anew.
        let is_reworded = record.context.near != case.mention.context.near
            && record.context.similarity(&case.mention.context) < SAME_WORDS;
        if is_reworded && record.local.is_some_and(|it| it.replaced == Some(at_birth)) {
            return Ok(true);
        }
        // A repair by hand gave this citation the numbers of its neighbour, whose record this is.
        let former = self
            .former_anchor(case, 0)?
            .filter(|_| record.local.is_none() && case.numbers_changed_hands && at_birth != anchor.lines);
        former.map_or(Ok(false), |it| {
            Ok(it.site.timeline.reader.place(it.site.blob, it.lines, site.blob)?.lines()
                == Some(anchor.lines))
        })
    }

    /// Whether history, followed from the numbers before the last repair, ends at the same place.
    fn former_anchor_leads_to(&self, case: &Case, end: &End) -> Result<bool> {
        let Some(former) = self.former_anchor(case, 0)? else { return Ok(false) };
        let found = unless_missing(former.site.locate(former.lines))?;
        Ok(found.is_some_and(|it| it.path == end.path && it.placement.lines() == end.placement.lines()))
    }

    pub(super) fn recorded(
        &self,
        case: &Case,
        record: &Record,
        written: Lines,
        born: Option<Born>,
    ) -> Finding<Verdict> {
        let mut verdict = Verdict { born, target: Some(record.target.clone()), ..Verdict::default() };
        if case.is_archive {
            return Ok(Ok(Verdict { status: Status::Archived, ..verdict }));
        }
        let Some(site) = self.resolver.latest(&record.target)? else {
            let absent = self
                .resolver
                .submodules
                .iter()
                .any(|it| it.is_absent() && path::below(&it.path, &record.target).is_some());
            let (status, reason) = if absent {
                (Status::Unchecked, Reason::SubmoduleAbsent)
            } else {
                (Status::Changed, Reason::FileDeleted)
            };
            return halt(Verdict { status, reason: Some(reason), ..verdict });
        };
        let (timeline, reader) = (&site.timeline, &site.timeline.reader);
        let path = site.route()?.last();
        let today = timeline.blob_now(path);
        let place = |blob| reader.place_recorded(&record.anchor, written, blob);
        let mut end = End {
            path,
            placement: today.map_or(Ok(Placement::Gone), place)?,
            left_its_file: false,
            copies: Vec::new(),
        };
        let mut guess = None;
        // Hashes cannot show that a lone line is the same one, and not a newer one like it.
        if let Placement::Found { alone: true, lines, .. } = end.placement
            && lines != written
            && !self.former_anchor_leads_to(case, &end)?
        {
            end.placement = Placement::Ambiguous(vec![lines]);
        }
        if let Some(lines) = end.placement.lines() {
            (verdict.then, verdict.lines_then) = (today.map(|blob| content(timeline, blob)), Some(lines));
        } else if let Some((seen, lines)) = unless_missing(last_seen(&site, record))?.flatten() {
            // A whole version gives what hashes cannot: the old text, and the way into other files.
            if end.placement != Placement::Rewritten {
                end = seen.locate(lines)?;
            }
            (verdict.then, verdict.lines_then) = (Some(content(timeline, seen.blob)), Some(lines));
            guess = Some(reader.hint(seen.blob, lines, today)?);
        }
        self.conclude(case, &site, end, &mut verdict)?;
        if let Some((guess, lost)) = guess.filter(|_| verdict.status == Status::Changed) {
            verdict.hints.extend(guess.map(|lines| Place { path: timeline.full_path(path), lines }));
            verdict.detail = Some(lost);
        }
        if verdict.now.is_some()
            && self.unstaged_version(&site).map(place).transpose()?.and_then(|it| it.lines()) == Some(written)
        {
            verdict.reason = Some(Reason::UnstagedTarget);
        }
        Ok(Ok(verdict))
    }
}

/// The newest committed version of the target that holds the recorded anchor.
fn last_seen(site: &Site, record: &Record) -> Result<Option<(Site, Lines)>> {
    let timeline = &site.timeline;
    for change in timeline.history.changes_to(site.path).rev().take(MAX_VERSIONS) {
        if let Some(blob) = change.new.map(|id| timeline.blob(site.path, id))
            && let Placement::Found { lines, alone: false, .. } =
                timeline.reader.place_recorded(&record.anchor, record.lines, blob)?
        {
            return Ok(Some((Site { commit: change.commit, blob, ..site.clone() }, lines)));
        }
    }
    Ok(None)
}
