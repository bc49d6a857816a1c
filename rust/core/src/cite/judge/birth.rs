//! From a citation's lineage to its anchor: the commit, the file and the lines that its author saw.

use std::sync::Arc;

use bstr::BString;

use super::{Case, Finding, Halt, Judge, content, halt};
use crate::cite::anchor::Naming;
use crate::cite::citation::{Place, Reason, Status, Verdict};
use crate::cite::dating::{Origin, Writing};
use crate::cite::resolve::{Clues, Missing, Pattern};
use crate::cite::scan::{Cited, Lines};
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
    /// The name beside it, if that was elsewhere in the file.
    pub misnamed: Option<String>,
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

/// The file that a path meant when it was written.
pub struct Meaning {
    pub site: Site,
    pub born: Node,
    pub rebased: bool,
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
            Cited::Lines(lines) if lines.is_possible() && self.timeline.reader.fits(self.blob, *lines)? => {
                let end = self.locate(*lines)?;
                Ok(end.lines().is_some() && is_spelled(&self.timeline.full_path(end.path)))
            }
            _ => Ok(false),
        }
    }

    /// The same file in another commit.
    pub(super) fn at(&self, commit: Node) -> Result<Option<Self>> {
        let id = self.timeline.history.blob_at(self.path, commit)?;
        Ok(id.map(|id| Self { commit, blob: self.timeline.blob(self.path, id), ..self.clone() }))
    }

    /// Its author may have counted lines before the commit's own edits.
    pub(super) fn in_parent(&self) -> Result<Option<Self>> {
        self.timeline.history.commit(self.commit).parents.first().map_or(Ok(None), |parent| self.at(*parent))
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
                Some(parent) if reader.fits(parent.blob, lines)? => {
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
        let names = &case.mention.names;
        let mut naming = reader.naming(site.blob, names, lines)?;
        if matches!(naming, Naming::Elsewhere(_))
            && let Some(parent) = site.in_parent()?.filter(|_| !rebased)
            && reader.naming(parent.blob, names, lines)? == Naming::Exact
        {
            (site, naming) = (parent, Naming::Exact);
        }
        let name_held = naming.holds();
        let misnamed = if let Naming::Elsewhere(name) = naming { Some(name) } else { None };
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
                reader.fits(site.blob, lines)?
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
            if reader.fits(site.blob, lines)? && reader.place(site.blob, lines, blob)? == Some(lines) {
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

    /// Resolves the path where it was first written. A later respelling is a new birth only if it
    /// names another file.
    pub(super) fn meaning(&self, case: &Case, age: usize) -> Finding<Meaning> {
        let (resolver, history) = (self.resolver, &self.resolver.main.history);
        let all = case.lineage.numberings().nth(age).unwrap_or_default();
        let rebase = self.base.as_ref().map(|base| base.covers(self, case, age, all)).transpose()?.flatten();
        match case.lineage.origin_of(age) {
            _ if rebase.is_some() => {}
            Origin::Known => {}
            origin => return self.undated(case, origin),
        }
        let writings = &all[..rebase.map_or(all.len(), |(_, position)| position + 1)];
        let (mut sites, mut birth) = (Vec::<Site>::new(), None::<(&Writing, Node, bool)>);
        for (position, writing) in writings.iter().enumerate().rev() {
            let patterns = resolver.patterns(&writing.spelling, &writing.file);
            let mut kept = Vec::new();
            for site in &sites {
                if site.is_still_meant(&patterns, &writing.cited)? {
                    kept.push(site.clone());
                }
            }
            if kept.is_empty() {
                let rebased = rebase.filter(|(_, oldest)| *oldest == position).map(|(base, _)| base);
                let commit = rebased.or(history.node(writing.commit)).expect("a commit of this history");
                let lines = if let Cited::Lines(lines) = writing.cited { Some(lines) } else { None };
                for tree in std::iter::once(&commit).chain(history.commit(commit).parents.first()) {
                    if kept.is_empty() {
                        kept = resolver.candidates(&patterns, &writing.file, *tree, lines)?;
                    }
                }
                // Replacing a folder's name everywhere does not bring back a file that was gone from it.
                if let Some((earlier, ..)) = birth.filter(|_| kept.is_empty())
                    && resolver.is_in_other_folder_of_ours(&patterns, &earlier.spelling, &writing.spelling)
                    && !sites.iter().any(|site| site.timeline.blob_now(site.path).is_some())
                {
                    continue;
                }
                birth = Some((writing, commit, rebased.is_some()));
            }
            sites = kept;
        }
        let Some((writing, born, rebased)) = birth else { return halt(Halt::NotACitation) };
        if sites.is_empty() {
            return halt(Verdict { born: self.born(born), ..self.no_file(writing, born)? });
        }
        let formerly = match sites.len() {
            1 => Vec::new(),
            _ => self.former_anchor(case, age)?.map(|it| it.site.paths()).transpose()?.unwrap_or_default(),
        };
        let Writing { cited, spelling, file, blob, .. } = writing;
        let clues = Clues {
            cited,
            names: &case.mention.names,
            written: &spelling.path,
            citing: file,
            document: *blob,
            formerly: &formerly,
        };
        match resolver.choose(sites, &clues)? {
            Some(site) => Ok(Ok(Meaning { site, born, rebased })),
            None => halt(Verdict { born: self.born(born), ..Verdict::unchecked(Reason::AmbiguousPath) }),
        }
    }

    /// Without its birth, only what is wrong at any date can be said.
    fn undated<T>(&self, case: &Case, origin: Origin) -> Finding<T> {
        let (resolver, mention) = (self.resolver, case.mention);
        let patterns = resolver.patterns(&mention.spelling, case.file);
        let sites = resolver.candidates(&patterns, case.file, resolver.main.history.top(), None)?;
        let target = if let [site] = &sites[..] { Some(site.timeline.full_path(site.path)) } else { None };
        let reason = match origin {
            // It cannot drift, so its missing birth is no reason to skip the whole run.
            _ if case.is_archive => Reason::UndatedArchive,
            Origin::Shallow => Reason::ShallowHistory,
            _ => Reason::MissingObject,
        };
        match mention.lines() {
            _ if sites.is_empty() && !crate::cite::scan::Language::recognises(&mention.spelling.path) => {
                halt(Halt::NotACitation)
            }
            Some(lines) if !lines.is_possible() && !sites.is_empty() => {
                halt(Verdict { target, ..impossible(lines) })
            }
            _ => halt(Verdict { home: target, ..Verdict::unchecked(reason) }),
        }
    }

    fn no_file(&self, writing: &Writing, commit: Node) -> Result<Verdict> {
        let patterns = self.resolver.patterns(&writing.spelling, &writing.file);
        let pattern = patterns.iter().find(|it| it.span == writing.spelling.span).expect("the plain reading");
        let invalid = |reason, path| {
            let lines = if let Cited::Lines(lines) = writing.cited { Some(lines) } else { None };
            let place = Place { path, lines: lines.unwrap_or(Lines::one(1)) };
            let guess = lines.map_or(Ok(None), |_| self.guess_in_other_file(&place))?;
            Ok::<_, Error>(Verdict { hints: vec![place], guess, ..Verdict::because(Status::Invalid, reason) })
        };
        Ok(match self.resolver.explain_missing(pattern, commit)? {
            Missing::Removed(path) => {
                let last = self
                    .resolver
                    .latest(&path)?
                    .map(|site| site.paths())
                    .transpose()?
                    .and_then(|mut it| it.pop());
                let successor = last.filter(|it| self.snapshot.blob_of(it).is_some());
                match successor {
                    Some(path) => invalid(Reason::RemovedFile, path)?,
                    None => Verdict::because(Status::Invalid, Reason::RemovedFile),
                }
            }
            Missing::Near(path) => invalid(Reason::NearName, path)?,
            Missing::InAbsentSubmodule => Verdict::unchecked(Reason::SubmoduleAbsent),
            Missing::Untracked => Verdict::unchecked(Reason::UntrackedFile),
            Missing::NotYet => Verdict::unchecked(Reason::WrittenBeforeItsFile),
            Missing::Unknown => Verdict::unchecked(Reason::NoSuchFile),
        })
    }
}

pub(super) fn impossible(lines: Lines) -> Verdict {
    Verdict::because(Status::Invalid, if lines.start == 0 { Reason::LineZero } else { Reason::Backwards })
}
