//! Which file a citation's path meant when it was written, or why that cannot be told.

use super::birth::impossible;
use super::{Case, Finding, Halt, Judge, halt};
use crate::cite::anchor::Fit;
use crate::cite::citation::{Place, Reason, Status, Verdict};
use crate::cite::dating::{Origin, Writing};
use crate::cite::resolve::{Clues, MAX_CANDIDATES, Missing};
use crate::cite::scan::{Cited, Lines};
use crate::cite::trail::Site;
use crate::error::{Error, Result};
use crate::git::Node;

/// The file that a path meant when it was written.
pub struct Meaning {
    pub site: Site,
    pub born: Node,
    pub rebased: bool,
}

impl Judge<'_> {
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
            // Of too many files of one name only some are listed, and the new spelling may name another of them.
            if let Some((first, commit, _)) = birth.filter(|_| sites.len() > MAX_CANDIDATES) {
                let at_first = resolver.patterns(&first.spelling, &first.file);
                sites = resolver.candidates(&patterns, &writing.file, commit, None)?;
                sites
                    .retain(|site| at_first.iter().any(|it| it.matches(&site.timeline.full_path(site.path))));
            }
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
                for tree in std::iter::once(&commit).chain(history.parents(commit).first()) {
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
            if let Some(site) = self.file_that_followed(case, writing, born)? {
                return Ok(Ok(Meaning { born: site.commit, site, rebased }));
            }
            return halt(Verdict { born: self.born(born), ..self.no_file(writing, born)? });
        }
        let formerly = match sites.len() {
            1 => Vec::new(),
            _ => self.former_anchor(case, age)?.map(|it| it.site.paths()).transpose()?.unwrap_or_default(),
        };
        let Writing { cited, spelling, file, blob, .. } = writing;
        let clues = Clues {
            cited,
            evidence: &case.mention.evidence,
            written: &spelling.path,
            citing: file,
            document: *blob,
            formerly: &formerly,
        };
        match resolver.choose(sites, &clues)? {
            Some(site) if self.may_be_in_absent_submodule(&site, writing, &clues)? => {
                halt(Verdict { born: self.born(born), ..Verdict::unchecked(Reason::SubmoduleAbsent) })
            }
            Some(site) => Ok(Ok(Meaning { site, born, rebased })),
            None => halt(Verdict { born: self.born(born), ..Verdict::unchecked(Reason::AmbiguousPath) }),
        }
    }

    /// A citation that is older than its file is about that file's first version, if its name says so.
    fn file_that_followed(&self, case: &Case, writing: &Writing, born: Node) -> Result<Option<Site>> {
        let (evidence, Cited::Lines(lines)) = (&case.mention.evidence, &writing.cited) else {
            return Ok(None);
        };
        let patterns = self.resolver.patterns(&writing.spelling, &writing.file);
        let Some(site) = self.resolver.first_version_after(&patterns, &writing.file, born)? else {
            return Ok(None);
        };
        let fit = site.timeline.reader.fit(site.blob, evidence, *lines)?;
        Ok((fit.holds() || evidence.is_signature && matches!(fit, Fit::Elsewhere(_))).then_some(site))
    }

    fn may_be_in_absent_submodule(&self, site: &Site, writing: &Writing, clues: &Clues) -> Result<bool> {
        let resolver = self.resolver;
        let mut absent = resolver.submodules.iter().filter(|submodule| submodule.is_absent()).peekable();
        if absent.peek().is_none()
            || resolver.patterns(&writing.spelling, &writing.file).iter().any(|pattern| pattern.spells(site))
        {
            return Ok(false);
        }
        let born = resolver.main.history.node(writing.commit).expect("a commit of this history");
        let then =
            absent.map(|submodule| submodule.gitlink_at(&resolver.main, born)).collect::<Result<Vec<_>>>()?;
        Ok(then.iter().any(Option::is_some) && !resolver.is_surely_meant(site, clues)?)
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
                let successor = last.filter(|it| self.snapshot.has_file(it));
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
