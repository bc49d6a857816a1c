//! From where an anchor stands today to a status.

use bstr::BString;

use super::open_range::OpenRange;
use super::{Anchor, Case, Judge, content};
use crate::cite::anchor::{Fit, Lead, LeadKind};
use crate::cite::citation::{Guess, Place, Reason, Status, Verdict};
use crate::cite::reader::Blob;
use crate::cite::resolve::Clues;
use crate::cite::scan::{self, Base, Certainty, Cited, Lines, Style};
use crate::cite::trail::{End, Placement, Site};
use crate::error::{Result, unless_missing};
use crate::git;

impl Judge<'_> {
    pub(super) fn drift(&self, case: &Case, anchor: &Anchor, mut verdict: Verdict) -> Result<Verdict> {
        let (site, reader) = (&anchor.site, &anchor.site.timeline.reader);
        let (followed, mut end) = match OpenRange::of(case.mention) {
            Some(open) => open.locate(anchor)?,
            None => (anchor.lines, site.locate(anchor.lines)?),
        };
        let today = site.timeline.blob_now(end.path);
        if let (Placement::Ambiguous(places), Some(today)) = (&end.placement, today)
            && anchor.name_held
            && places.len() > 1
            && let Some(lines) =
                reader.place_by_name(site.blob, anchor.lines, today, &case.mention.evidence)?
            && places.contains(&Place { path: site.timeline.full_path(end.path), lines })
        {
            end.placement = Placement::Found { lines, edited: false };
        }
        self.conclude(case, site, followed, end, &mut verdict)?;
        Self::remember_origin(site, anchor.lines, &mut verdict)?;
        if let Some(lead) = &anchor.misnamed {
            Self::misnamed(case, anchor, lead, &mut verdict)?;
        } else if verdict.status == Status::Fresh && verdict.born.is_none() {
            self.check_staged_with_its_target(case, anchor, &mut verdict)?;
        }
        Ok(verdict)
    }

    /// Fills in the status for a trail that began at `cited` in `site`.
    pub(super) fn conclude(
        &self,
        case: &Case,
        site: &Site,
        cited: Lines,
        end: End,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let timeline = &site.timeline;
        let (home, today) = (timeline.full_path(end.path), timeline.blob_now(end.path));
        verdict.today = today.map(|blob| content(timeline, blob));
        let place = |lines| Place { path: home.clone(), lines };
        (verdict.status, verdict.reason) = match end.placement {
            // Conflict markers shift every line, and will not stay.
            _ if self.snapshot.is_unmerged(&home) => (Status::Unchecked, Some(Reason::UnmergedFile)),
            Placement::Found { lines, edited, .. } => {
                (verdict.edited, verdict.left_its_file) = (edited, end.left_its_file);
                self.found(case, site, place(lines), verdict)?
            }
            Placement::Indistinct => (Status::Unchecked, Some(Reason::Indistinct)),
            Placement::Wordless => (Status::Unchecked, Some(Reason::Wordless)),
            Placement::Ambiguous(places) => {
                verdict.hints = places;
                (Status::Ambiguous, None)
            }
            Placement::Changed => {
                (Status::Changed, Some(if today.is_some() { Reason::Rewritten } else { Reason::FileDeleted }))
            }
        };
        if matches!(verdict.status, Status::Changed | Status::Ambiguous) {
            verdict.guess =
                end.guess.map(|guess| Self::weigh_by_name(case, site, guess, verdict)).transpose()?;
            if end.left_its_file {
                verdict.left_its_file = true;
                verdict.left_behind =
                    timeline.blob_now(site.route()?.last()).map(|blob| content(timeline, blob));
            }
        }
        if !matches!(verdict.status, Status::Fresh | Status::Unchecked)
            && let Some(event) = site.breaking_event(&end.events, cited, verdict.now.is_some())?
        {
            (verdict.broken_by, verdict.was_deleted) =
                (Some(timeline.name(event.commit)), event.found.is_none());
        }
        verdict.home = Some(home);
        Ok(())
    }

    /// A name that held at birth, and is not at the guess, speaks against that guess.
    fn weigh_by_name(case: &Case, site: &Site, guess: Guess, verdict: &Verdict) -> Result<Guess> {
        let Some(today) = verdict.today.as_ref().filter(|_| verdict.name_held) else { return Ok(guess) };
        let fit = site.timeline.reader.fit(today.blob, &case.mention.evidence, guess.place.lines)?;
        Ok(Guess { is_confident: guess.is_confident && fit.holds(), ..guess })
    }

    /// Notes what a trail that began at `cited` in `site` can still show: the old text, and its story.
    pub(super) fn remember_origin(site: &Site, cited: Lines, verdict: &mut Verdict) -> Result<()> {
        if verdict.status == Status::Changed {
            let today = site.timeline.blob_now(site.route()?.last());
            verdict.detail = Some(site.timeline.reader.lost_text(site.blob, cited, today)?);
        }
        verdict.origin = Some((site.clone(), cited));
        Ok(())
    }

    fn found(
        &self,
        case: &Case,
        site: &Site,
        now: Place,
        verdict: &mut Verdict,
    ) -> Result<(Status, Option<Reason>)> {
        let mention = case.mention;
        let written = mention.lines().expect("a citation with numbers");
        let is_spelled = self.still_spells(case, site, &now.path);
        // One line that a formatter split is still cited by the line on which it starts.
        let is_one_line = written.start == written.end;
        let has_stayed = now.lines == written || is_one_line && now.lines.start == written.start;
        if is_spelled && has_stayed && !verdict.left_its_file {
            return Ok((Status::Fresh, None));
        }
        // A repair is a new birth, so the path must resolve today as it did then.
        let old_paths = site.paths()?;
        if !(is_spelled && self.resolves_today(case, &now, &old_paths)?) {
            verdict.respelling =
                Some(self.resolver.respell(&mention.spelling, case.file, &old_paths, &now.path)?);
        } else if has_stayed {
            return Ok((Status::Fresh, None));
        }
        if verdict.left_its_file {
            verdict.left_behind =
                site.timeline.blob_now(site.route()?.last()).map(|blob| content(&site.timeline, blob));
        }
        let today = verdict.today.as_ref().expect("the file that holds the anchor");
        let is_unwritable = |new: &[u8]| match mention.spelling.style {
            // A tool may refuse to leave the folder that it counts from.
            Style::Include(Base::Root) if new.starts_with(b"../") => {
                !mention.spelling.path.starts_with(b"../")
            }
            Style::Plain | Style::Include(_) => !scan::is_plain(new),
            _ => false,
        };
        let obstacle = if self.snapshot.is_unmerged(case.file) {
            Some(Reason::UnmergedFile)
        } else if mention.certainty == Certainty::Approximate {
            Some(Reason::Approximate)
        } else if mention.spelling.is_own_file() && verdict.respelling.is_some() {
            Some(Reason::LeftItsOwnFile)
        } else if verdict.name_held
            && let Fit::Elsewhere(lead) =
                site.timeline.reader.fit(today.blob, &mention.evidence, now.lines)?
        {
            verdict.detail = Some(lead.text);
            Some(Reason::NameDisagrees)
        } else if verdict.respelling.as_ref().is_some_and(|respelling| is_unwritable(&respelling.path)) {
            Some(Reason::UnwritablePath)
        } else {
            None
        };
        let status =
            if is_one_line || now.lines.same_length(written) { Status::Moved } else { Status::Resized };
        verdict.now = Some(now);
        Ok((status, obstacle))
    }

    /// Whether the written path, which meant `site`, leads a reader to `path` today.
    pub(super) fn still_spells(&self, case: &Case, site: &Site, path: &BString) -> bool {
        let spelling = &case.mention.spelling;
        let patterns = self.resolver.patterns(spelling, case.file);
        let Some(pattern) = patterns.iter().find(|pattern| pattern.matches(path)) else { return false };
        let folder = git::path::folder(case.file);
        if spelling.style == Style::Link
            && !spelling.path.starts_with(b"/")
            && case.lineage.writings.first().is_some_and(|it| git::path::folder(&it.file) != folder)
        {
            return pattern.exact.first() == Some(path); // its document has moved
        }
        // A tool does not look around, so a file that has moved deeper is lost to it.
        if matches!(spelling.style, Style::Include(_)) {
            return pattern.exact.contains(path)
                || !pattern.exact.contains(&site.timeline.full_path(site.path));
        }
        // `src/app.py` is also the end of `legacy/src/app.py`, but not once a new file has that very path.
        pattern.exact.contains(path)
            || site.timeline.full_path(site.path) == *path
            || pattern.exact.iter().all(|other| !self.snapshot.has_file(other))
    }

    fn resolves_today(&self, case: &Case, now: &Place, old_paths: &[BString]) -> Result<bool> {
        let (resolver, spelling) = (self.resolver, &case.mention.spelling);
        let top = resolver.main.history.top();
        let sites =
            resolver.candidates(&resolver.patterns(spelling, case.file), case.file, top, Some(now.lines))?;
        // A name that was unique and no longer is gets more of its path, clues or no clues.
        if sites.len() > 1 && self.was_unique(case)? || !old_paths.contains(&now.path) && sites.len() > 1 {
            return Ok(false);
        }
        let cited = Cited::Lines(now.lines);
        let clues = Clues {
            cited: &cited,
            evidence: &case.mention.evidence,
            written: &spelling.path,
            citing: case.file,
            document: case.blob,
            formerly: &[],
        };
        Ok(resolver.choose(sites, &clues)?.is_some_and(|site| site.timeline.full_path(site.path) == now.path))
    }

    fn was_unique(&self, case: &Case) -> Result<bool> {
        let resolver = self.resolver;
        let Some(writing) = case.lineage.writings.first() else { return Ok(false) };
        let Some(commit) = resolver.main.history.node(writing.commit) else { return Ok(false) };
        let patterns = resolver.patterns(&writing.spelling, &writing.file);
        Ok(resolver.candidates(&patterns, &writing.file, commit, None)?.len() == 1)
    }

    /// A sentence that spoke of another place at birth vetoes any repair: the numbers were never right.
    fn misnamed(case: &Case, anchor: &Anchor, lead: &Lead, verdict: &mut Verdict) -> Result<()> {
        let (site, written) = (&anchor.site, case.mention.lines().expect("a citation with numbers"));
        let file = verdict.left_behind.as_ref().or(verdict.today.as_ref());
        let fit = file
            .map(|file| site.timeline.reader.fit(file.blob, &case.mention.evidence, written))
            .transpose()?;
        let has_drifted = !matches!(verdict.status, Status::Fresh | Status::Unchecked);
        (verdict.now, verdict.respelling, verdict.guess, verdict.hints) = (None, None, None, Vec::new());
        if fit.is_some_and(|fit| fit.holds() || fit == Fit::Described) && !verdict.left_its_file {
            // Wrong when written, and right by its sentence today: neither a fault nor a proof.
            (verdict.status, verdict.reason) = (Status::Unchecked, Some(Reason::Indistinct));
            return Ok(());
        }
        let path = site.route()?.last();
        if let Some(today) =
            site.timeline.blob_now(path).filter(|_| matches!(lead.kind, LeadKind::Name | LeadKind::Signature))
        {
            let (today, path) = (content(&site.timeline, today), site.timeline.full_path(path));
            let defined = site.timeline.reader.definition(today.blob, &lead.text)?;
            verdict.hints.extend(defined.map(|line| Place { path, lines: Lines::one(line) }));
            let guess = |at| site.guess_by_name(anchor.lines, &lead.text, at, &today);
            verdict.guess = verdict.hints.first().map(guess).transpose()?;
        } else if let Some(end) = unless_missing(site.locate(lead.lines))? {
            let proved = end.lines().map(|lines| Place { path: site.timeline.full_path(end.path), lines });
            verdict.hints.extend(proved.or(end.guess.map(|guess| guess.place)));
            verdict.guess =
                verdict.hints.first().map(|place| Guess { place: place.clone(), is_confident: false });
        }
        (verdict.status, verdict.reason) = (Status::Misnamed, has_drifted.then_some(Reason::Drifted));
        (verdict.detail, verdict.lead) = (Some(lead.text.clone()), Some(lead.kind));
        Ok(())
    }

    /// The working tree's version of a file, if the index is being judged and holds another.
    pub(super) fn unstaged_version(&self, site: &Site) -> Result<Option<Blob>> {
        Ok(self.resolver.questions.unstaged_blob(&site.full_path())?.map(|id| Blob { id, ..site.blob }))
    }

    /// Catches new numbers that fit the working tree, staged without the edit that they follow.
    fn check_staged_with_its_target(
        &self,
        case: &Case,
        anchor: &Anchor,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let Some(former) = self.former_anchor(case, 0)? else { return Ok(()) };
        let Some(unstaged) = self.unstaged_version(&anchor.site)? else { return Ok(()) };
        let place = |blob| former.site.timeline.reader.place(former.site.blob, former.lines, blob);
        let (staged, on_disk) = (place(anchor.site.blob), place(unstaged));
        if let Some(lines) = staged?.filter(|lines| *lines != anchor.lines)
            && on_disk? == Some(anchor.lines)
        {
            verdict.now = verdict.home.clone().map(|path| Place { path, lines });
            (verdict.then, verdict.lines_then) =
                (Some(content(&former.site.timeline, former.site.blob)), Some(former.lines));
            (verdict.status, verdict.reason) = (Status::Moved, Some(Reason::UnstagedTarget));
        }
        Ok(())
    }
}
