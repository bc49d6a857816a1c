//! Citations whose record says something else than history does, or whose history is missing.

use super::{Anchor, Case, Finding, Judge, content, halt};
use crate::cite::anchor::{Excerpt, Sighting};
use crate::cite::citation::{Commit, Guess, Place, Reason, Status, Verdict};
use crate::cite::record::Record;
use crate::cite::scan::Lines;
use crate::cite::trail::{End, Placement, Site};
use crate::error::{Error, Result, unless_missing};
use crate::git::path;

/// The versions of a target in which a lost anchor is looked for.
const MAX_VERSIONS: usize = 200;
const SAME_WORDS: f32 = 0.6;

impl Judge<'_> {
    pub(super) fn agrees(record: &Record, anchor: &Anchor) -> Result<bool> {
        let site = &anchor.site;
        let sighting = site.timeline.reader.find_recorded(&record.anchor, record.lines, site.blob)?;
        let is_there = sighting.is_some_and(|seen| seen.lines == anchor.lines && !seen.edited);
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
        let Some(Sighting { lines: at_birth, .. }) =
            reader.find_recorded(&record.anchor, record.lines, site.blob)?
        else {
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
            Ok(it.site.timeline.reader.place(it.site.blob, it.lines, site.blob)? == Some(anchor.lines))
        })
    }

    /// Where history leads from the numbers that the citation had before its last repair.
    fn end_of_former_anchor(&self, case: &Case) -> Result<Option<End>> {
        let Some(former) = self.former_anchor(case, 0)? else { return Ok(None) };
        unless_missing(former.site.locate(former.lines))
    }

    /// The version from which to follow a record, and the anchor's place in it: the very version
    /// that the record was made from, or else the newest in which it is surely seen.
    fn last_seen(&self, case: &Case, site: &Site, record: &Record) -> Result<Option<(Site, Sighting)>> {
        let (timeline, reader) = (&site.timeline, &site.timeline.reader);
        let version = |commit, path, id: Option<_>| {
            id.map(|id| Site { commit, path, blob: timeline.blob(path, id), ..site.clone() })
        };
        let path = site.route()?.last();
        let today = version(timeline.history.top(), path, timeline.history.blob_now(path));
        let committed = timeline.history.changes_to(site.path).rev().take(MAX_VERSIONS);
        let committed: Vec<_> =
            committed.filter_map(|change| version(change.commit, site.path, change.new)).collect();
        let excerpt = Excerpt::parse(&record.anchor, record.lines);
        for version in today.iter().chain(&committed) {
            let digest = unless_missing(reader.digest(version.blob))?.flatten();
            if digest.zip(excerpt.as_ref()).is_some_and(|(digest, excerpt)| excerpt.is_of(digest))
                && reader.fits(version.blob, record.lines)?
            {
                return Ok(Some((
                    version.clone(),
                    Sighting { lines: record.lines, edited: false, is_sure: true },
                )));
            }
        }
        let find = |version: &Site| reader.find_recorded(&record.anchor, record.lines, version.blob);
        // Hashes alone cannot show that it is the same code, and not newer code like it. History can.
        if let Some(today) = today
            && let Some(seen) = find(&today)?
            && (seen.is_sure
                || self
                    .end_of_former_anchor(case)?
                    .is_some_and(|end| (end.path, end.lines()) == (path, Some(seen.lines))))
        {
            return Ok(Some((today, seen)));
        }
        for version in committed {
            if let Some(seen) = unless_missing(find(&version))?.flatten().filter(|seen| seen.is_sure) {
                return Ok(Some((version, seen)));
            }
        }
        Ok(None)
    }

    pub(super) fn recorded(
        &self,
        case: &Case,
        record: &Record,
        written: Lines,
        born: Option<Commit>,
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
        let find = |blob| {
            Ok::<_, Error>(reader.find_recorded(&record.anchor, written, blob)?.map(|seen| seen.lines))
        };
        if let Some((version, seen)) = self.last_seen(case, &site, record)? {
            let mut end = version.locate(seen.lines)?;
            if let Placement::Found { edited, .. } = &mut end.placement {
                *edited |= seen.edited;
            }
            (verdict.then, verdict.lines_then) = (Some(content(timeline, version.blob)), Some(seen.lines));
            self.conclude(case, &version, seen.lines, end, &mut verdict)?;
            Self::remember_origin(&version, seen.lines, &mut verdict)?;
        } else {
            let path = site.route()?.last();
            let lines = timeline.blob_now(path).map(find).transpose()?.flatten();
            let place = lines.map(|lines| Place { path: timeline.full_path(path), lines });
            let placement = match &place {
                None => Placement::Changed,
                Some(place) if place.lines == written => Placement::Indistinct,
                Some(place) => Placement::Ambiguous(vec![place.clone()]),
            };
            let guess = place.map(|place| Guess { place, is_confident: false });
            self.conclude(case, &site, written, End { guess, ..End::at(path, placement) }, &mut verdict)?;
        }
        if verdict.now.is_some()
            && self.unstaged_version(&site).map(find).transpose()?.flatten() == Some(written)
        {
            verdict.reason = Some(Reason::UnstagedTarget);
        }
        Ok(Ok(verdict))
    }
}
