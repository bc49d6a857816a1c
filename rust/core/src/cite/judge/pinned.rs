//! Citations that name their commit. They are checked there, and never renumbered.

use bstr::ByteSlice;

use super::birth::impossible;
use super::{Case, Finding, Halt, Judge, content, halt};
use crate::cite::citation::{Reason, Status, Verdict};
use crate::cite::resolve::{self, Clues};
use crate::cite::scan::{Cited, Owner, Pin, Spelling, Style};

impl Judge<'_> {
    pub(super) fn pinned(&self, case: &Case, pin: &Pin) -> Finding<Verdict> {
        let at_pin = self.at_pin(case, pin)?;
        let fails = |verdict: &Verdict| matches!(verdict.status, Status::Invalid | Status::NoSuchName);
        // Under a pin for a whole section, numbers that do not fit may have been added later, for a later tree.
        if pin.is_distant
            && at_pin.as_ref().is_ok_and(fails)
            && !matches!(self.anchor(case, 0, None)?, Err(Halt::Verdict(at_birth)) if fails(&at_birth))
        {
            return halt(Verdict::unchecked(Reason::UnclearCommit));
        }
        Ok(at_pin)
    }

    fn at_pin(&self, case: &Case, pin: &Pin) -> Finding<Verdict> {
        let (resolver, mention) = (self.resolver, case.mention);
        let (reader, revision) = (&resolver.main.reader, &pin.revision);
        let is_foreign = pin.project.as_ref().is_some_and(|project| !resolver.forge.is_named(project));
        // A fork has the commits of its origin, but a tag of the same name may be another.
        let id = match revision.contains('.') {
            _ if revision.is_empty() => None,
            true if is_foreign => None,
            true => resolver.questions.tag(revision)?,
            false => resolver.questions.commit_with_prefix(revision)?,
        };
        let Some(id) = id else {
            return halt(Verdict::unchecked(match () {
                () if is_foreign => Reason::OtherRepository,
                () if revision.is_empty() => Reason::UnclearCommit,
                () if reader.repo.is_shallow() && !pin.is_distant => Reason::ShallowHistory,
                () => Reason::UnknownCommit,
            }));
        };
        let timeline = resolver.timeline_with(id)?;
        let commit = timeline.history.node(Some(id)).expect("the pinned commit");
        let born = Some(timeline.name(commit));

        // After the commit, a forge's URL spells the path from the root.
        let is_url = matches!(mention.spelling.style, Style::Forge { .. });
        let from_root = mention
            .spelling
            .path
            .find_byte(b'/')
            .filter(|_| is_url)
            .map(|at| mention.spelling.path[at..].into());
        let spelling = from_root.map_or(mention.spelling.clone(), |path| Spelling {
            path,
            style: Style::Link,
            ..Spelling::default()
        });
        let mut sites = Vec::new();
        for pattern in resolver.patterns(&spelling, case.file) {
            if sites.is_empty() {
                sites = resolve::matching(&timeline, b"", commit, &pattern, case.file)?;
            }
        }
        if sites.is_empty() {
            let verdict = if is_url {
                Verdict::because(Status::Invalid, Reason::RemovedFile)
            } else {
                Verdict::unchecked(Reason::NoSuchFile)
            };
            return halt(Verdict { born, ..verdict });
        }
        let clues = Clues {
            cited: &mention.cited,
            evidence: &mention.evidence,
            written: &spelling.path,
            citing: case.file,
            document: case.blob,
            formerly: &[],
        };
        let Some(site) = resolver.choose(sites, &clues)? else {
            return halt(Verdict { born, ..Verdict::unchecked(Reason::AmbiguousPath) });
        };
        let verdict = match &mention.cited {
            _ if reader.line_count(site.blob)?.is_none() => Verdict::unchecked(Reason::NotText),
            Cited::Lines(lines) if !lines.is_possible() => impossible(*lines),
            Cited::Lines(lines) if !reader.has_lines(site.blob, *lines)? => {
                Verdict::because(Status::Invalid, Reason::PastTheEnd)
            }
            Cited::Lines(lines)
                if mention.owner == Owner::Nearest
                    && !reader.fit(site.blob, &mention.evidence, *lines)?.is_telling() =>
            {
                return halt(Verdict::unchecked(Reason::NoOwner));
            }
            Cited::Name(name) if !reader.has_name(site.blob, name)? => {
                Verdict { status: Status::NoSuchName, ..Verdict::default() }
            }
            _ => Verdict { status: Status::Archived, ..Verdict::default() },
        };
        Ok(Ok(Verdict {
            born,
            target: Some(timeline.full_path(site.path)),
            then: Some(content(&timeline, site.blob)),
            ..verdict
        }))
    }
}
