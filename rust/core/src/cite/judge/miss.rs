//! Recognises a repair that was made for another version of its file, from the numbers alone.
//!
//! A branch shifts a file by two and repairs `:10` to `:12`. Squashed onto a main that shifted it by three, the 12 misses
//! the anchor, and is still the old number plus a shift that the file really had. A person's new choice rarely is.

use std::sync::Arc;

use super::{Anchor, Case, Judge};
use crate::cite::reader::Blob;
use crate::cite::scan::{Cited, Lines};
use crate::cite::trail::{Placement, Site};
use crate::error::{Error, Result};

/// How many versions of a file are searched for the shift that a repair was made for.
const MAX_VERSIONS: usize = 16;

/// How far each end of a range has moved.
fn shift(from: Lines, to: Lines) -> (i64, i64) {
    (i64::from(to.start) - i64::from(from.start), i64::from(to.end) - i64::from(from.end))
}

/// What the numbers of a renumbering are, if they miss the anchor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Miss {
    /// The numbers before them, plus the shift that their own commit made.
    OwnShift,
    /// Earlier numbers, plus some of the shifts that the file has had.
    SomeShifts,
}

impl Judge<'_> {
    /// If the numbers of `literal` look like a repair that misses its anchor: how they came about, and that anchor.
    pub(super) fn miss(
        &self,
        case: &Case,
        age: usize,
        literal: &Anchor,
        former: &Anchor,
    ) -> Result<Option<(Miss, Anchor)>> {
        let site = &literal.site;
        let is_of_same_file = |other: &Anchor| {
            Ok::<_, Error>(
                Arc::ptr_eq(&site.timeline, &other.site.timeline)
                    && other.site.paths()?.contains(&site.timeline.full_path(site.path)),
            )
        };
        let versions = Self::versions_since_former_numbers(case, age, site)?;
        // A conflict that is settled with one side's line can bring back any earlier numbers.
        for (older, writings) in case.lineage.numberings().enumerate().skip(age + 1) {
            let is_former = older == age + 1;
            let anchor = if is_former { Some(former.clone()) } else { self.anchor(case, older, None)?.ok() };
            let (Some(anchor), Cited::Lines(numbers)) = (anchor, &writings[0].cited) else { continue };
            if !is_of_same_file(&anchor)? || Self::name_prefers(case, literal, &anchor)? {
                continue;
            }
            // Going back to what the citation once meant is a choice, and no repair.
            let was_typed_here = self.resolver.main.history.was_made_here(literal.born);
            let is_a_choice = !is_former
                && (anchor.landing_on(literal)?.is_some()
                    || was_typed_here && anchor.landing_on(former)?.is_none());
            if !is_a_choice
                && let Some(miss) = Self::explain(literal, &anchor, *numbers, &versions, is_former)?
            {
                return Ok(Some((miss, anchor)));
            }
        }
        Ok(None)
    }

    /// The versions of a file before each change since the numbers before these were written, newest first. Each
    /// comes with whether `site` itself made that change.
    fn versions_since_former_numbers(case: &Case, age: usize, site: &Site) -> Result<Vec<(Blob, bool)>> {
        let (timeline, history) = (&site.timeline, &site.timeline.history);
        let before =
            case.lineage.numberings().nth(age + 1).and_then(|writings| history.node(writings.last()?.commit));
        let is_since = |commit| {
            history.reaches(site.commit, commit)
                && before.is_none_or(|before| !history.reaches(before, commit))
        };
        let mut versions = Vec::new();
        for change in
            history.changes_to(site.path).rev().filter(|change| is_since(change.commit)).take(MAX_VERSIONS)
        {
            let sources = timeline.sources(change)?.into_iter();
            versions.extend(
                sources.map(|source| (timeline.blob(source.path, source.blob), change.commit == site.commit)),
            );
        }
        Ok(versions)
    }

    /// How `numbers`, which meant `anchor`, became those of `literal`, if shifts of that anchor explain it.
    fn explain(
        literal: &Anchor,
        anchor: &Anchor,
        numbers: Lines,
        versions: &[(Blob, bool)],
        is_former: bool,
    ) -> Result<Option<Miss>> {
        let Some(now) = anchor.place_in(literal.site.blob)? else {
            let is_repair = is_former && Self::follows_a_deleted_anchor(literal, anchor, numbers)?;
            return Ok(if is_repair {
                Some(Miss::OwnShift)
            } else {
                (numbers == literal.lines).then_some(Miss::SomeShifts)
            });
        };
        let mut places = vec![now];
        for (blob, is_own) in versions {
            let place = anchor.place_in(*blob)?;
            if is_former
                && *is_own
                && place.is_some_and(|place| shift(numbers, literal.lines) == shift(place, now))
            {
                return Ok(Some(Miss::OwnShift));
            }
            places.extend(place.filter(|place| !places.contains(place)));
        }
        // The repair saw the newest shifts, and perhaps the oldest too, but not those between them.
        let is_explained = places.iter().enumerate().any(|(newer, place)| {
            let mut starts = std::iter::once(&numbers).chain(&places[newer + 1..]);
            starts.any(|start| shift(*start, literal.lines) == shift(*place, now))
        });
        Ok(is_explained.then_some(Miss::SomeShifts))
    }

    /// Whether the anchor had been deleted, and the numbers merely went along with what took its place.
    fn follows_a_deleted_anchor(literal: &Anchor, former: &Anchor, before: Lines) -> Result<bool> {
        let (reader, history) = (&literal.site.timeline.reader, &literal.site.timeline.history);
        let Some(parent) = literal.site.in_parent()?.filter(|_| before.is_possible()) else {
            return Ok(false);
        };
        let Site { blob, .. } = parent;
        if !reader.has_lines(blob, before)?
            || reader.place(blob, before, literal.site.blob)? != Some(literal.lines)
        {
            return Ok(false);
        }
        let end = former.site.locate(former.lines)?;
        let deletion = end.events.iter().find(|event| event.found.is_none());
        Ok(end.placement == Placement::Changed
            && deletion.is_some_and(|event| history.reaches(parent.commit, event.commit)))
    }
}
