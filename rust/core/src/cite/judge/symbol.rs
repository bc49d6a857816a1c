//! `path::Name` and `path#Name`, which have no numbers to drift.

use super::{Case, Finding, Halt, Judge, content, halt};
use crate::cite::citation::{Place, Reason, Status, Verdict};
use crate::cite::dating::{Lineage, Origin};
use crate::cite::scan::{self, Lines, Style};

impl Judge<'_> {
    pub(super) fn symbol(&self, case: &Case, name: &str) -> Finding<Verdict> {
        // A name needs no date: if history is cut short, the oldest commit in sight will do.
        let origin = if case.lineage.writings.is_empty() { case.lineage.origin } else { Origin::Known };
        let lineage = Lineage { origin, ..case.lineage.clone() };
        let meaning = match self.meaning(&Case { lineage: &lineage, ..*case }, 0)? {
            Ok(meaning) => meaning,
            Err(Halt::Verdict(verdict)) if verdict.status == Status::Invalid => {
                // Test ids such as `test.py::test` are invented freely, and some file once had every such name.
                let is_meant = case.mention.spelling.path.contains(&b'/') && !case.is_archive;
                return halt(if is_meant {
                    Verdict { status: Status::NoSuchName, ..*verdict }
                } else {
                    Verdict::unchecked(Reason::NoSuchFile)
                });
            }
            Err(halt) => return Ok(Err(halt)),
        };
        let (site, timeline) = (&meaning.site, &meaning.site.timeline);
        let mut verdict = Verdict {
            born: self.born(meaning.born),
            target: Some(timeline.full_path(site.path)),
            ..Verdict::default()
        };
        if case.is_archive {
            return Ok(Ok(Verdict { status: Status::Archived, ..verdict }));
        }
        let path = site.route()?.last();
        let Some(today) = timeline.blob_now(path) else {
            return halt(Verdict {
                status: Status::NoSuchName,
                reason: Some(Reason::FileDeleted),
                ..verdict
            });
        };
        if timeline.reader.line_count(today)?.is_none() {
            return halt(Verdict::unchecked(Reason::NotText));
        }
        let (home, spelling) = (timeline.full_path(path), &case.mention.spelling);
        verdict.status = if !timeline.reader.has_name(today, name)? {
            Status::NoSuchName
        } else if self.still_spells(case, site, &home) {
            Status::Fresh
        } else {
            let respelling = self.resolver.respell(spelling, case.file, &site.paths()?, &home)?;
            verdict.reason = (spelling.style == Style::Plain && !scan::is_plain(&respelling.path))
                .then_some(Reason::UnwritablePath);
            verdict.respelling = Some(respelling);
            let line = timeline.reader.definition(today, name)?.unwrap_or(1);
            verdict.now = Some(Place { path: home.clone(), lines: Lines::one(line) });
            Status::Moved
        };
        Ok(Ok(Verdict { home: Some(home), today: Some(content(timeline, today)), ..verdict }))
    }
}
