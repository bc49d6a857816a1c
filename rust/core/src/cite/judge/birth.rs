//! From a citation's lineage to its anchor: the commit, the file and the lines that its author saw.

use std::sync::Arc;

use bstr::BString;

use super::meaning::Meaning;
use super::{Case, Finding, Halt, Judge, content, halt, sentence};
use crate::cite::anchor::{Fit, Lead};
use crate::cite::citation::{Reason, Status, Verdict};
use crate::cite::definition::Proof;
use crate::cite::resolve::Pattern;
use crate::cite::scan::{Certainty, Cited, Lines};
use crate::cite::trail::Site;
use crate::error::{Error, Result, unless_missing};
use crate::git::Node;

#[derive(Clone)]
pub struct Anchor {
    pub site: Site,
    pub lines: Lines,
    /// The commit of the superproject in which it was written.
    pub born: Node,
    pub rebased: bool,
    pub name_held: bool,
    /// What its sentence speaks of, if that was elsewhere in the file.
    pub misnamed: Option<Lead>,
    /// The commit in which its author had the citation's present numbers.
    pub numbered_in: Node,
    /// The commit in which somebody chose this anchor, as opposed to repairing the way to it. If that was many
    /// repairs ago, the oldest of them that was looked at.
    pub chosen_in: Node,
    pub basis: Basis,
}

/// Why some numbers are taken to mean an anchor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// It was at those lines when they were written.
    AsWritten,
    /// The same, and the numbers before them meant it too.
    Repaired,
    /// The same, but its text had been edited since.
    FollowedAnEdit,
    /// The numbers were made for another version of the file than their commit has.
    OtherVersion,
    /// They seem to have been, but a person may have meant the lines that they do point at.
    Doubtful(Reason),
}

impl Site {
    /// Every full path that this file has had since.
    pub fn paths(&self) -> Result<Vec<BString>> {
        Ok(self.route()?.0.iter().map(|(path, _)| self.timeline.full_path(*path)).collect())
    }

    /// Whether a new spelling names this file by any of its paths, or the one that the cited code went to.
    pub(super) fn is_still_meant(&self, patterns: &[Pattern], cited: &Cited) -> Result<bool> {
        let is_spelled = |path: &BString| patterns.iter().any(|pattern| pattern.matches(path));
        if self.paths()?.iter().any(is_spelled) {
            return Ok(true);
        }
        match cited {
            Cited::Lines(lines)
                if lines.is_possible() && self.timeline.reader.has_lines(self.blob, *lines)? =>
            {
                let end = self.locate(*lines)?;
                Ok(end.lines().is_some() && is_spelled(&self.timeline.full_path(end.path)))
            }
            Cited::Lines(_) => Ok(false),
            Cited::Name(name) => {
                let presence = self.presence(name)?;
                let fate =
                    presence.definitions().first().map(|definition| self.fate_of(definition)).transpose()?;
                let now = fate.filter(|fate| fate.proof == Proof::Proved).and_then(|fate| fate.now);
                Ok(now.is_some_and(|(site, _)| is_spelled(&site.full_path())))
            }
        }
    }

    /// The same file in another commit.
    pub(super) fn at(&self, commit: Node) -> Result<Option<Self>> {
        let id = self.timeline.history.blob_at(self.path, commit)?;
        Ok(id.map(|id| Self { commit, blob: self.timeline.blob(self.path, id), ..self.clone() }))
    }

    /// Its author may have counted lines before the commit's own edits.
    pub(super) fn in_parent(&self) -> Result<Option<Self>> {
        self.timeline.history.parents(self.commit).first().map_or(Ok(None), |parent| self.at(*parent))
    }
}

impl Judge<'_> {
    /// What was at the numbers that the citation had `age` renumberings ago, in the commit that wrote them.
    pub(super) fn anchor(&self, case: &Case, age: usize, former: Option<&Anchor>) -> Finding<Anchor> {
        let Meaning { mut site, mut born, rebased } = match self.meaning(case, age)? {
            Ok(meaning) => meaning,
            Err(halt) => return Ok(Err(halt)),
        };
        let Some(&Cited::Lines(lines)) = case.lineage.numberings().nth(age).map(|it| &it[0].cited) else {
            return halt(Halt::NotACitation);
        };
        let reader = site.timeline.reader.clone();
        if lines.is_possible()
            && let Some(later) =
                former.map_or(Ok(None), |former| Self::code_that_followed(case, former, &site, lines))?
        {
            born = if later.timeline.mount.is_empty() { later.commit } else { born };
            site = later;
        }
        let fault = match reader.line_count(site.blob)? {
            None => Some(Verdict::unchecked(Reason::NotText)),
            Some(_) if !lines.is_possible() => Some(impossible(lines)),
            Some(count) if lines.end <= count => None,
            Some(_) => match site.in_parent()?.filter(|_| !rebased) {
                Some(parent) if reader.has_lines(parent.blob, lines)? => {
                    site = parent;
                    None
                }
                _ => Some(Verdict::because(Status::Invalid, Reason::PastTheEnd)),
            },
        };
        if let Some(fault) = fault {
            let (target, then) =
                (Some(site.timeline.full_path(site.path)), Some(content(&site.timeline, site.blob)));
            let last = site.route()?.last();
            let (home, today) = (
                Some(site.timeline.full_path(last)),
                site.timeline.blob_now(last).map(|it| content(&site.timeline, it)),
            );
            let guess = if fault.status == Status::Invalid { site.guess_at_invalid(lines)? } else { None };
            return halt(Verdict { target, then, home, today, guess, born: self.born(born), ..fault });
        }
        let (site, fit) = sentence::version_meant(case, age, site, lines, former, rebased)?;
        if case.mention.certainty == Certainty::MayBeCount {
            let length = reader.line_count(site.blob)?.unwrap_or(0);
            if lines.start >= length - length / 10 {
                return halt(Halt::NotACitation); // about the length of the file
            }
            if !matches!(fit, Fit::Exact | Fit::Described) {
                return halt(Verdict::unchecked(Reason::UnclearNumber));
            }
        }
        if sentence::is_of_another_file(case, age, &site, lines, &fit)? {
            return halt(Verdict::unchecked(Reason::NoOwner));
        }
        let name_held = fit.holds();
        let misnamed = if let Fit::Elsewhere(lead) = fit { Some(lead) } else { None };
        let (numbered_in, chosen_in, basis) = (born, born, Basis::AsWritten);
        Ok(Ok(Anchor { site, lines, born, rebased, name_held, misnamed, numbered_in, chosen_in, basis }))
    }

    /// The anchor that a renumbering replaced, where that can be told.
    pub(super) fn former_anchor(&self, case: &Case, age: usize) -> Result<Option<Anchor>> {
        if case.lineage.numberings().nth(age + 1).is_none() {
            return Ok(None);
        }
        Ok(unless_missing(self.anchor(case, age + 1, None))?.and_then(std::result::Result::ok))
    }

    /// For a renumbering committed ahead of its code, the file once the code had followed.
    fn code_that_followed(case: &Case, former: &Anchor, site: &Site, lines: Lines) -> Result<Option<Site>> {
        let (timeline, reader) = (&site.timeline, &site.timeline.reader);
        let is_ordinary_repair = || {
            Ok::<_, Error>(
                reader.has_lines(site.blob, lines)?
                    && reader.landing(former.site.blob, former.lines, site.blob, lines)?.is_some(),
            )
        };
        if !Arc::ptr_eq(&former.site.timeline.reader, reader) || is_ordinary_repair()? {
            return Ok(None);
        }
        // The code may follow in a later commit, or come from a branch that is merged later.
        let route = site.route()?;
        let first = |is_later: bool| {
            site.changes(&route).find(|it| timeline.history.reaches(it.commit, site.commit) == is_later)
        };
        for change in [first(true), first(false)].into_iter().flatten() {
            let Some(blob) = change.new.map(|id| timeline.blob(change.path, id)) else { continue };
            if reader.has_lines(site.blob, lines)? && reader.place(site.blob, lines, blob)? == Some(lines) {
                continue; // either birth gives the same anchor
            }
            let history = &timeline.history;
            let changes =
                |commit, path: Option<_>| path.and_then(|path| history.change_in(commit, path)).is_some();
            let may_be_the_rest = if history.reaches(change.commit, site.commit) {
                // Whoever committed a part of an edit commits the rest. Another person's shift fits only by chance.
                history.have_one_author(site.commit, change.commit)
            } else {
                // A branch that edits the page itself was not waiting for somebody else to renumber it.
                !changes(site.commit, Some(site.path)) && !changes(change.commit, history.path_id(case.file))
            };
            if may_be_the_rest && reader.place(former.site.blob, former.lines, blob)? == Some(lines) {
                return Ok(Some(Site { commit: change.commit, path: change.path, blob, ..site.clone() }));
            }
        }
        Ok(None)
    }
}

pub(super) fn impossible(lines: Lines) -> Verdict {
    Verdict::because(Status::Invalid, if lines.start == 0 { Reason::LineZero } else { Reason::Backwards })
}
