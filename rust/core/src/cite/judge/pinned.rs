//! Citations that name their commit. They are checked there, and never renumbered.

use bstr::ByteSlice;

use super::birth::impossible;
use super::{Case, Finding, Judge, content, halt};
use crate::cite::citation::{Reason, Status, Verdict};
use crate::cite::resolve::{self, Clues};
use crate::cite::scan::{Cited, Spelling, Style};

impl Judge<'_> {
    pub(super) fn pinned(&self, case: &Case, pin: &str) -> Finding<Verdict> {
        let (resolver, mention) = (self.resolver, case.mention);
        let reader = &resolver.main.reader;
        let id = if pin.contains('.') {
            reader.repo.find_commit(&format!("refs/tags/{pin}"))?
        } else {
            reader.repo.commit_with_prefix(pin)
        };
        let Some(id) = id else {
            return halt(Verdict::unchecked(if reader.repo.is_shallow() {
                Reason::ShallowHistory
            } else {
                Reason::UnknownCommit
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
            names: &mention.names,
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
            Cited::Lines(lines) if !reader.fits(site.blob, *lines)? => {
                Verdict::because(Status::Invalid, Reason::PastTheEnd)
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
