//! Which anchor some numbers were meant for, when the commit that has them may not be the one they were written in.
//!
//! A rebase, a squash or a conflict can put numbers onto another version of their file. The evidence, best first:
//! they land on the anchor that the citation had before; the original commit is still here; or they are the
//! earlier numbers plus a shift that the file really had.

use std::sync::Arc;

use super::birth::Basis;
use super::miss::Miss;
use super::{Anchor, Case, Finding, Halt, Judge};
use crate::cite::anchor::Fit;
use crate::cite::anchor::range::Landing;
use crate::cite::citation::Reason;
use crate::cite::dating::{Likeness, Original, SAME_WORDS};
use crate::cite::reader::Blob;
use crate::cite::scan::{Cited, Lines};
use crate::cite::trail::Site;
use crate::error::Result;

/// How many renumberings in a row are checked to be repairs. Each costs one more version of the file.
const MAX_RENUMBERINGS: usize = 4;
/// An original can have an original. Clocks that disagree could make that go round in a circle.
const MAX_COPIES: usize = 8;

impl Anchor {
    /// Where it is proved to be in another version of its file.
    pub(super) fn place_in(&self, blob: Blob) -> Result<Option<Lines>> {
        self.site.timeline.reader.place(self.site.blob, self.lines, blob)
    }

    /// Whether its sentence did not speak against it, and it is at `lines` of `site`.
    pub(super) fn is_sound_and_at(&self, site: &Site, lines: Lines) -> Result<bool> {
        let reader = &self.site.timeline.reader;
        Ok(self.misnamed.is_none()
            && Arc::ptr_eq(reader, &site.timeline.reader)
            && reader.landing(self.site.blob, self.lines, site.blob, lines)?.is_some())
    }

    /// `None` unless `later` is this anchor, edited or not.
    pub(super) fn landing_on(&self, later: &Self) -> Result<Option<Landing>> {
        let reader = &self.site.timeline.reader;
        if !Arc::ptr_eq(reader, &later.site.timeline.reader) {
            return Ok(None);
        }
        reader.landing(self.site.blob, self.lines, later.site.blob, later.lines)
    }
}

impl Judge<'_> {
    /// The anchor of the citation's numbers.
    pub(super) fn intended(&self, case: &Case) -> Finding<Anchor> {
        self.intended_at(case, 0, MAX_RENUMBERINGS)
    }

    /// That of the numbers that it had `age` renumberings ago, judged by at most `depth` earlier ones.
    fn intended_at(&self, case: &Case, age: usize, depth: usize) -> Finding<Anchor> {
        let former =
            depth.checked_sub(1).map_or(Ok(None), |depth| self.known_intent(case, age + 1, depth))?;
        let literal = self.anchor(case, age, former.as_ref())?;
        if matches!(literal, Ok(Anchor { rebased: true, .. }) | Err(Halt::NotACitation)) {
            return Ok(literal);
        }
        let landing = match (&literal, &former) {
            (Ok(literal), Some(former)) => former.landing_on(literal)?.map(|landing| match landing {
                Landing::Same => {
                    Anchor { chosen_in: former.chosen_in, basis: Basis::Repaired, ..literal.clone() }
                }
                Landing::Edited => Anchor { basis: Basis::FollowedAnEdit, ..literal.clone() },
            }),
            _ => None,
        };
        // Where it is not sure which citation came before this one, the landing may be chance.
        let writings = case.lineage.numberings().nth(age).unwrap_or_default();
        let is_firm = writings.iter().all(|writing| writing.is_firmly_paired && writing.context.has_words());
        if let Some(anchor) = landing.as_ref().filter(|_| is_firm) {
            return Ok(Ok(anchor.clone()));
        }
        let miss = match (&literal, &former) {
            (Ok(literal), Some(former)) if landing.is_none() => self.miss(case, age, literal, former)?,
            _ => None,
        };
        let original = if case.copies < MAX_COPIES { self.dater.original(case.lineage, age)? } else { None };
        if let Some(original) =
            original.filter(|original| landing.is_none() || original.likeness > Likeness::PartOfItsList)
            && let Some(anchor) =
                self.of_original(case, age, &original, literal.as_ref().ok(), miss.is_some())?
        {
            return Ok(Ok(anchor));
        }
        Ok(match (landing, literal, miss) {
            (Some(anchor), ..) => Ok(anchor),
            (_, Ok(literal), Some((miss, missed))) => {
                let is_proved = miss == Miss::OwnShift
                    && is_firm
                    && !matches!(missed.basis, Basis::Doubtful(_))
                    && !self.resolver.main.history.was_made_here(literal.born)
                    && has_kept_its_words(case, age);
                let basis =
                    if is_proved { Basis::OtherVersion } else { Basis::Doubtful(Reason::StaleRepair) };
                Ok(Anchor { basis, numbered_in: literal.born, ..missed })
            }
            (_, literal, _) => literal,
        })
    }

    fn known_intent(&self, case: &Case, age: usize, depth: usize) -> Result<Option<Anchor>> {
        if case.lineage.numberings().nth(age).is_none() {
            return Ok(None);
        }
        Ok(self.intended_at(case, age, depth)?.ok())
    }

    /// The anchor that the numbers had in their original commit, unless the sentence speaks against that.
    /// `is_a_miss` tells whether they look like a stale repair by themselves.
    fn of_original(
        &self,
        case: &Case,
        age: usize,
        original: &Original,
        literal: Option<&Anchor>,
        is_a_miss: bool,
    ) -> Result<Option<Anchor>> {
        let Ok(anchor) =
            self.intended_at(&Case { lineage: &original.lineage, copies: case.copies + 1, ..*case }, 0, 1)?
        else {
            return Ok(None);
        };
        // Somebody may have corrected the path since, to another file of the same name.
        let writing = &case.lineage.numberings().nth(age).expect("the numbers that have an original")[0];
        let patterns = self.resolver.patterns(&writing.spelling, &writing.file);
        if !anchor.site.is_still_meant(&patterns, &Cited::Lines(anchor.lines))? {
            return Ok(None);
        }
        if let Some(literal) = literal {
            if anchor.landing_on(literal)? == Some(Landing::Same) {
                let Anchor { numbered_in, chosen_in, .. } = anchor;
                return Ok(Some(Anchor { numbered_in, chosen_in, ..literal.clone() }));
            }
            let is_wordless = |of: &Anchor| {
                of.site.timeline.reader.core(of.site.blob, of.lines).map(|core| core.is_wordless)
            };
            if Self::name_prefers(case, literal, &anchor)? || is_wordless(&anchor)? && !is_wordless(literal)?
            {
                return Ok(None);
            }
        }
        let Some(is_sure) = self.is_surely_a_copy(original, &anchor, literal, is_a_miss) else {
            return Ok(None);
        };
        let basis = match anchor.basis {
            Basis::Doubtful(reason) => Basis::Doubtful(reason),
            _ if self.was_shifted_by_an_amendment(case, original, &anchor)? => {
                Basis::Doubtful(Reason::Amended)
            }
            _ if is_sure => Basis::OtherVersion,
            _ => Basis::Doubtful(Reason::StaleRepair),
        };
        Ok(Some(Anchor { basis, ..anchor }))
    }

    /// Two commits can have the same numbers by chance. `None` if that is the likelier reason here.
    fn is_surely_a_copy(
        &self,
        original: &Original,
        anchor: &Anchor,
        literal: Option<&Anchor>,
        is_a_miss: bool,
    ) -> Option<bool> {
        let history = &self.resolver.main.history;
        if original.is_same_commit || original.likeness == Likeness::WholeList || is_a_miss {
            return Some(true);
        }
        match original.likeness {
            // Rows that are made from one template differ in a word or two.
            Likeness::SimilarWords => history.was_made_here(original.commit).then_some(false),
            // A person's new choice may well be the numbers that another branch got by a repair, if it is a line or two
            // away. A copy of that repair would have brought its shift along.
            _ if anchor.basis == Basis::Repaired => literal.map_or(Some(true), |Anchor { site, .. }| {
                site.timeline.history.change_in(site.commit, site.path).map(|_| false)
            }),
            likeness => Some(likeness == Likeness::Sentence),
        }
    }

    /// An amendment may bring in the very edit that the numbers were written for, which its author forgot to stage.
    fn was_shifted_by_an_amendment(&self, case: &Case, original: &Original, anchor: &Anchor) -> Result<bool> {
        let (site, history) = (&anchor.site, &self.resolver.main.history);
        if !site.timeline.mount.is_empty() || anchor.basis != Basis::AsWritten {
            return Ok(false);
        }
        let is_named =
            site.timeline.reader.fit(site.blob, &case.mention.evidence, anchor.lines)? == Fit::Exact;
        for amendment in original.amendments.iter().filter(|_| !is_named) {
            let Some(amended) = site.at(*amendment)? else { continue };
            let mut later =
                history.changes_to(site.path).filter(|change| history.reaches(change.commit, site.commit));
            let is_squash = later.any(|change| change.new == Some(amended.blob.id));
            if !is_squash && anchor.place_in(amended.blob)? != Some(anchor.lines) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the name beside the citation is right at `literal`, and not at `other`.
    pub(super) fn name_prefers(case: &Case, literal: &Anchor, other: &Anchor) -> Result<bool> {
        let is_named = |Anchor { site, lines, .. }: &Anchor| {
            site.timeline.reader.fit(site.blob, &case.mention.evidence, *lines).map(|fit| fit == Fit::Exact)
        };
        Ok(is_named(literal)? && !is_named(other)? || other.misnamed.is_some() && literal.misnamed.is_none())
    }
}

/// Whoever rewrote the sentence along with its numbers may have meant other lines by them.
fn has_kept_its_words(case: &Case, age: usize) -> bool {
    let mut numberings = case.lineage.numberings().skip(age);
    let (Some([.., new]), Some([old, ..])) = (numberings.next(), numberings.next()) else { return false };
    new.context.near == old.context.near || new.context.similarity(&old.context) >= SAME_WORDS
}
