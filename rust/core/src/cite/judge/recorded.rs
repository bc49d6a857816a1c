//! Weighs a citation's records against its history. A record decides only for the citation that it was made for.

use bstr::BString;

use super::{Anchor, Basis, Case, Judge, content};
use crate::cite::anchor::{Excerpt, Sighting};
use crate::cite::citation::{Commit, Guess, Place, Reason, Status, Verdict};
use crate::cite::dating::SAME_WORDS;
use crate::cite::record::Record;
use crate::cite::scan::Lines;
use crate::cite::trail::{End, Placement, Site};
use crate::error::{Error, Result, unless_missing};
use crate::git::{Node, path};

/// The versions of a target in which a lost anchor is looked for.
const MAX_VERSIONS: usize = 200;

#[derive(Default)]
pub(super) struct Consulted {
    /// `None` if history decides.
    pub verdict: Option<Verdict>,
    pub record_agrees: bool,
    pub record_superseded: bool,
}

/// What became of the repair that left a local record. Unless it was kept, equal numbers may be somebody's own choice.
enum Fate {
    Kept,
    MayBeDiscarded,
    OnAnotherBranch,
}

impl Judge<'_> {
    /// `anchor` is the one that history gives.
    pub(super) fn consult_records(
        &self,
        case: &Case,
        written: Lines,
        anchor: Option<&Anchor>,
    ) -> Result<Consulted> {
        // In a list, history itself can only guess which item is which.
        let is_certain = |record: &Record| record.is_for_this_very_list(case.neighbours);
        let is_its_own = |record: &Record| {
            let doubter = anchor.filter(|_| record.lines == written && !is_certain(record));
            Ok::<_, Error>(
                self.is_for_its_file(case, record, anchor)?
                    && !doubter.map_or(Ok(false), |anchor| self.is_superseded(case, record, anchor))?,
            )
        };
        let record = match case.record {
            Some(record) if is_its_own(record)? => Some(record),
            _ => None,
        };
        let record_superseded = record.is_none() && case.record.is_some();
        let sure = anchor.filter(|anchor| !matches!(anchor.basis, Basis::Doubtful(_)));
        let agrees = |record| sure.map_or(Ok(false), |anchor| Self::agrees(record, anchor, written));
        let by_history = |record_agrees| Consulted { verdict: None, record_agrees, record_superseded };
        let by_record =
            |verdict| Consulted { verdict: Some(verdict), record_agrees: false, record_superseded };
        let born = anchor.and_then(|anchor| self.born(anchor.born));

        if let Some(record) =
            record.filter(|record| record.may_be_for_any_item(Some(written), case.neighbours))
        {
            let others = self.consult_records(&Case { record: None, ..*case }, written, anchor)?;
            let doubt = match anchor.filter(|_| others.verdict.is_none() && !others.record_agrees) {
                Some(anchor) => self.doubt_of_an_item(case, record, written, anchor)?,
                None => None,
            };
            return Ok(doubt.map_or(Consulted { record_superseded: true, ..others }, by_record));
        }
        // Numbers that the citation has had twice may be those of the record by chance.
        let are_back =
            case.lineage.numberings().skip(1).any(|writings| writings[0].cited == case.mention.cited);
        if let Some(record) =
            record.filter(|record| record.lines == written && (!are_back || record.neighbours.is_some()))
        {
            return Ok(if agrees(record)? {
                by_history(true)
            } else {
                by_record(self.recorded(case, record, written, born)?)
            });
        }
        if let Some(repair) = case.local_record
            && !agrees(repair)?
            && is_its_own(repair)?
            && anchor
                .filter(|_| !is_certain(repair))
                .is_none_or(|anchor| self.may_have_written(repair, anchor))
        {
            let verdict = self.recorded(case, repair, written, born)?;
            match anchor.map_or(Ok(Fate::Kept), |anchor| self.fate_of(repair, anchor, &verdict))? {
                Fate::Kept => return Ok(by_record(verdict)),
                Fate::MayBeDiscarded => return Ok(by_record(verdict.doubted(Reason::StaleRepair))),
                Fate::OnAnotherBranch => {}
            }
        }
        match record {
            Some(record) if agrees(record)? => Ok(by_history(true)),
            Some(record) => self.after_renumbering(case, record, written, anchor),
            None => Ok(by_history(case.local_record.map_or(Ok(false), agrees)?)),
        }
    }

    /// A record that is left over from a list casts doubt on an item that has none, and whose numbers came from
    /// elsewhere. A conflict may have brought back an old version of the list.
    fn doubt_of_an_item(
        &self,
        case: &Case,
        record: &Record,
        written: Lines,
        anchor: &Anchor,
    ) -> Result<Option<Verdict>> {
        let is_from_elsewhere = !self.resolver.main.history.was_made_here(anchor.numbered_in);
        if anchor.basis != Basis::AsWritten
            || !is_from_elsewhere
            || !self.requires_records
            || Self::agrees(record, anchor, written)?
        {
            return Ok(None);
        }
        let mut verdict =
            self.recorded(case, record, written, self.born(anchor.born))?.doubted(Reason::StaleRepair);
        verdict.guess = verdict.guess.map(|guess| Guess { is_confident: false, ..guess });
        Ok(Some(verdict).filter(|verdict| verdict.status != Status::Fresh))
    }

    /// A repair leaves a committed record as it is. So other numbers than the record's are either a repair,
    /// and then they land on its anchor, or a person's new choice.
    fn after_renumbering(
        &self,
        case: &Case,
        record: &Record,
        written: Lines,
        anchor: Option<&Anchor>,
    ) -> Result<Consulted> {
        let history = &self.resolver.main.history;
        let verdict =
            self.recorded(case, record, written, anchor.and_then(|anchor| self.born(anchor.born)))?;
        let decided = |verdict| Ok(Consulted { verdict: Some(verdict), ..Consulted::default() });
        if matches!(verdict.status, Status::Fresh | Status::Archived) {
            return decided(verdict);
        }
        // A shallow clone does not know when the numbers were written, but may see a version in which they were right.
        if let Some((site, _)) = &verdict.origin
            && let Some(commit) =
                case.lineage.writings.first().and_then(|writing| history.node(writing.commit))
            && let Some(then) = site.at(commit).ok().flatten().filter(|_| site.timeline.mount.is_empty())
            && site
                .timeline
                .reader
                .find_recorded(&record.anchor, record.lines, then.blob)?
                .is_some_and(|seen| seen.lines == written)
        {
            return decided(verdict);
        }
        let is_a_choice = anchor.is_some_and(|anchor| {
            let is_typed_here = history.was_made_here(anchor.chosen_in);
            match anchor.basis {
                Basis::Doubtful(_) | Basis::Repaired => false,
                Basis::FollowedAnEdit => is_typed_here,
                _ => is_typed_here || !self.requires_records,
            }
        });
        if is_a_choice {
            return Ok(Consulted { record_superseded: true, ..Consulted::default() });
        }
        decided(verdict.doubted(Reason::StaleRepair))
    }

    /// Whether the record holds `anchor`. A repair is a new birth, so an edit inside a range counts only without one.
    fn agrees(record: &Record, anchor: &Anchor, written: Lines) -> Result<bool> {
        let site = &anchor.site;
        let sighting = site.timeline.reader.find_recorded(&record.anchor, record.lines, site.blob)?;
        let is_there = sighting
            .is_some_and(|seen| seen.lines == anchor.lines && (!seen.edited || record.lines != written));
        Ok(is_there && anchor.misnamed.is_none() && site.paths()?.contains(&record.target))
    }

    /// Whether the citation's path still means the record's target. Somebody may have corrected it to another file.
    fn is_for_its_file(&self, case: &Case, record: &Record, anchor: Option<&Anchor>) -> Result<bool> {
        let spelling = &case.mention.spelling;
        if spelling.path == record.written
            || anchor
                .map_or(Ok(false), |anchor| anchor.site.paths().map(|paths| paths.contains(&record.target)))?
        {
            return Ok(true);
        }
        let paths = self.resolver.latest(&record.target)?.map(|site| site.paths()).transpose()?;
        let patterns = self.resolver.patterns(spelling, case.file);
        let is_spelled = |path: &BString| patterns.iter().any(|pattern| pattern.matches(path));
        Ok(paths.map_or(is_spelled(&record.target), |paths| paths.iter().any(is_spelled)))
    }

    /// Whether the repair that left this local record can be what wrote the numbers of `anchor`.
    fn may_have_written(&self, record: &Record, anchor: &Anchor) -> bool {
        let history = &self.resolver.main.history;
        let is_older = self.head_of(record).is_some_and(|head| history.reaches(head, anchor.numbered_in));
        if is_older || !history.was_made_here(anchor.numbered_in) {
            return false;
        }
        // An early record does not say when it was made, so numbers that history proves a repair outrank it.
        self.head_of(record).is_some() || anchor.basis != Basis::Repaired
    }

    /// `verdict` is the one that this local record gives.
    fn fate_of(&self, record: &Record, anchor: &Anchor, verdict: &Verdict) -> Result<Fate> {
        let (history, numbered_in) = (&self.resolver.main.history, anchor.numbered_in);
        let Some(head) = self.head_of(record).filter(|_| anchor.site.timeline.mount.is_empty()) else {
            return Ok(Fate::Kept);
        };
        if let Some((site, _)) = &verdict.origin
            && Self::is_made_from(record, site)?
        {
            // A version that was there before the repair says nothing of where that was committed.
            let is_related = history.reaches(head, site.commit)
                || history.reaches(numbered_in, site.commit)
                || history.reaches(site.commit, numbered_in);
            let is_elsewhere = !is_related
                && anchor.basis == Basis::AsWritten
                && anchor.born == numbered_in
                && !history.is_stash(site.commit);
            return Ok(if is_elsewhere { Fate::OnAnotherBranch } else { Fate::Kept });
        }
        // The version that it was made for is gone. Either that was edited further, or the edit was thrown away.
        let was_edited_further = if numbered_in == history.top() {
            history.parents(numbered_in).first() == Some(&head)
        } else {
            history.blob_at(anchor.site.path, head)? != history.blob_at(anchor.site.path, history.top())?
        };
        Ok(if was_edited_further { Fate::Kept } else { Fate::MayBeDiscarded })
    }

    /// Whether the record was made from a version that had been replaced before the commit of `site`.
    fn is_older_than(record: &Record, site: &Site) -> Result<bool> {
        let (timeline, history) = (&site.timeline, &site.timeline.history);
        let earlier = history
            .changes_to(site.path)
            .rev()
            .filter(|change| change.commit != site.commit && history.reaches(site.commit, change.commit));
        for id in earlier.filter_map(|change| Some(change.first_old()?.1)).take(MAX_VERSIONS) {
            if Self::is_made_from(record, &Site { blob: timeline.blob(site.path, id), ..site.clone() })? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `site` is the very version of its file that the record was made from.
    fn is_made_from(record: &Record, site: &Site) -> Result<bool> {
        let (digest, excerpt) =
            (site.timeline.reader.digest(site.blob)?, Excerpt::parse(&record.anchor, record.lines));
        Ok(digest.zip(excerpt).is_some_and(|(digest, excerpt)| excerpt.is_of(digest)))
    }

    /// The commit that was checked out when a local record was made.
    fn head_of(&self, record: &Record) -> Option<Node> {
        self.resolver.main.history.node(Some(record.local?.head?))
    }

    /// Whether a record that has the citation's numbers was made for numbers that are gone.
    fn is_superseded(&self, case: &Case, record: &Record, anchor: &Anchor) -> Result<bool> {
        let (site, reader) = (&anchor.site, &anchor.site.timeline.reader);
        let is_own_file = |it: &Site| it.timeline.blob_now(it.path).is_some();
        if !self.resolver.latest(&record.target)?.as_ref().is_some_and(is_own_file)
            && !site.timeline.mount.is_empty()
        {
            return Ok(true); // its submodule has moved
        }
        // With none of its words, it is this citation's only if it was made when the citation was written.
        if record.local.is_none()
            && !record.has_words_of(case.mention, case.lineage)
            && (case.lineage.numberings().nth(1).is_some() || Self::is_older_than(record, site)?)
        {
            return Ok(true);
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
        Ok(record.local.is_none()
            && case.numbers_changed_hands
            && at_birth != anchor.lines
            && anchor.basis == Basis::Repaired)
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
                && reader.has_lines(version.blob, record.lines)?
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

    /// A file may be renamed again before its first new name was committed. History then knows nothing of the record's
    /// target, and it is taken to be the one new file that has its very text.
    fn file_of(&self, record: &Record) -> Result<Option<Site>> {
        if let Some(site) = self.resolver.latest(&record.target)? {
            return Ok(Some(site));
        }
        let (history, mut same) = (&self.resolver.main.history, Vec::new());
        for change in history.changes_in(history.top()).filter(|change| change.first_old().is_none()) {
            if let Some(site) = self.resolver.latest(history.path(change.path))?
                && Self::is_made_from(record, &site)?
            {
                same.push(site);
            }
        }
        Ok(same.pop().filter(|_| same.is_empty()))
    }

    fn recorded(
        &self,
        case: &Case,
        record: &Record,
        written: Lines,
        born: Option<Commit>,
    ) -> Result<Verdict> {
        let mut verdict =
            Verdict { born, target: Some(record.target.clone()), is_by_record: true, ..Verdict::default() };
        if case.is_archive {
            return Ok(Verdict { status: Status::Archived, ..verdict });
        }
        let Some(site) = self.file_of(record)? else {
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
            return Ok(Verdict { status, reason: Some(reason), ..verdict });
        };
        let (timeline, reader) = (&site.timeline, &site.timeline.reader);
        let find = |blob| {
            Ok::<_, Error>(reader.find_recorded(&record.anchor, record.lines, blob)?.map(|seen| seen.lines))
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
            && self.unstaged_version(&site)?.map(find).transpose()?.flatten() == Some(written)
        {
            verdict.reason = Some(Reason::UnstagedTarget);
        }
        Ok(verdict)
    }
}
