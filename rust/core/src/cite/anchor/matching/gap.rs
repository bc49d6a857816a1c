//! Pairs the blocks that lie between two matched ones, by their order and their likeness.
//!
//! The thresholds of likeness come from the training sets that docs/measurements.md names.

use rustc_hash::FxHashMap;

use super::Bond;
use super::likeness::{self, Fit};
use super::matcher::{Frame, Matcher, Side};
use crate::cite::scan::Language;
use crate::outline::Role;

/// By this much a fit must beat every other, to be sure.
const CLEAR_LEAD: f32 = 0.1;
/// A neighbour must be this much alike in both versions, to show that a common line is the same one.
const VOUCHING: f32 = 0.75;
/// Twins inside a block that are tried, in search of one that it was wrapped around.
const MAX_TWINS: usize = 32;

impl Matcher<'_> {
    pub fn fill_gap(&mut self, olds: &[u32], news: &[u32], frame: Frame) {
        let (head, tail) = self.unchanged_ends(olds, news);
        let ends =
            olds.iter().zip(news).take(head).chain(olds.iter().rev().zip(news.iter().rev()).take(tail));
        ends.for_each(|(old, new)| self.pair(*old, *new, frame));
        let (olds, news) = (&olds[head..olds.len() - tail], &news[head..news.len() - tail]);
        if olds.is_empty() || news.is_empty() {
            return;
        }
        if let Some(news) = self.unwrap(&self.new, news, &self.old, olds) {
            return self.pair_siblings(olds, &news, frame);
        }
        if let Some(olds) = self.unwrap(&self.old, olds, &self.new, news) {
            return self.pair_siblings(&olds, news, frame);
        }
        let Some(scores) = self.scores(olds, news) else { return };
        let fits = scores.best_in_order();
        let is_vouched_for = self.vouched_for(&fits, olds, news);
        let position = |at: usize| fits.get(at).map_or((olds.len(), news.len()), |fit| (fit.old, fit.new));
        let mut from = (0, 0);
        for (at, (fit, is_vouched_for)) in fits.iter().zip(is_vouched_for).enumerate() {
            let to = (fit.old, fit.new);
            self.pair_replacement(&olds[from.0..to.0], &news[from.1..to.1], frame);
            let is_enclosed = from == to && position(at + 1) == (to.0 + 1, to.1 + 1);
            let (old, new) = (olds[fit.old], news[fit.new]);
            let is_doubtful = !is_vouched_for && self.is_repeated_line(old, new);
            let limit = if is_doubtful { Bond::Probable } else { Bond::Proved };
            if let Some(bond) = self.bond_in_order(old, new, *fit, is_enclosed) {
                self.pair(old, new, frame.at_most(bond.max(limit)));
            }
            from = (to.0 + 1, to.1 + 1);
        }
        self.pair_replacement(&olds[from.0..], &news[from.1..], frame);
    }

    /// For each fit, whether a row of close fits ties it to an end of the gap, or to more than a common line.
    fn vouched_for(&self, fits: &[Fit], olds: &[u32], news: &[u32]) -> Vec<bool> {
        let vouches = |fit: &Fit| {
            (fit.old, fit.new) == (0, 0)
                || (fit.old + 1, fit.new + 1) == (olds.len(), news.len())
                || !self.is_repeated_line(olds[fit.old], news[fit.new])
        };
        let rows = fits
            .chunk_by(|a, b| (a.old + 1, a.new + 1) == (b.old, b.new) && a.score.min(b.score) >= VOUCHING);
        rows.flat_map(|row| std::iter::repeat_n(row.iter().any(vouches), row.len())).collect()
    }

    /// Whether two blocks are one line each, with the same text. Since nothing has singled them out,
    /// that text is a common one, and may be in both places by chance.
    fn is_repeated_line(&self, old: u32, new: u32) -> bool {
        !self.old.outline.has_body(old) && self.same_text(old, new)
    }

    /// How many blocks at the start and at the end are unchanged, and cannot be taken for others.
    fn unchanged_ends(&self, olds: &[u32], news: &[u32]) -> (usize, usize) {
        let digests = |side: &Side, blocks: &[u32]| -> Vec<u64> {
            blocks.iter().map(|block| side.version.digest_of_block(*block)).collect()
        };
        let (mut olds, mut news) = (digests(&self.old, olds), digests(&self.new, news));
        if olds == news {
            return (olds.len(), 0);
        }
        let unchanged = |olds: &[u64], news: &[u64]| {
            let length = olds.iter().zip(news).take_while(|(old, new)| old == new).count();
            // In a row of equal blocks that grew or shrank, nothing tells which came or went.
            let is_repeated = |digest: &&u64| [olds.get(length), news.get(length)].contains(&Some(digest));
            (length, length - olds[..length].iter().rev().take_while(is_repeated).count())
        };
        let (whole_head, head) = unchanged(&olds, &news);
        olds.reverse();
        news.reverse();
        let (whole_tail, tail) = unchanged(&olds, &news);
        // A block that both ends lay claim to goes to neither.
        let shorter = olds.len().min(news.len());
        (head.min(shorter - whole_tail), tail.min(shorter - whole_head))
    }

    /// `blocks`, with those that wrap some of `others` replaced by what they hold; `None` if none does.
    fn unwrap(&self, side: &Side, blocks: &[u32], other: &Side, others: &[u32]) -> Option<Vec<u32>> {
        // An `else` that both sides have is no new level.
        let is_old_clause = |block: u32| {
            side.outline.role(block) == Role::Clause
                && others.iter().any(|rival| other.key(*rival) == side.key(block))
        };
        let could_wrap = |block: &u32| {
            side.outline.has_body(*block) && side.name(*block).is_none() && !is_old_clause(*block)
        };
        let span = |blocks: &[u32]| (blocks[blocks.len() - 1] - blocks[0]) as usize;
        if !blocks.iter().any(could_wrap) || !self.spend(100 * (span(blocks) + span(others))) {
            return None;
        }
        let mut wanted: FxHashMap<_, _> = others.iter().map(|block| (other.key(*block), *block)).collect();
        // Text that was nested on the other side too is no sign of a new level.
        for line in others.iter().flat_map(|block| other.lines_from(*block).skip(1)) {
            if other.version.is_distinctive(line) {
                wanted.remove(&other.key(line));
            }
        }
        let is_wrapped = |inner: u32, sought: u32| {
            let likeness = |block| likeness::of_blocks(other, sought, side, block);
            let (own, mut rivals) =
                (likeness(inner), blocks.iter().filter(|block| side.key(**block) == side.key(inner)));
            let is_telling = other.version.is_distinctive(sought) || other.outline.has_body(sought);
            is_telling && own >= 0.6 && rivals.all(|rival| likeness(*rival) < own)
        };
        let wraps = |block: &u32| {
            let twins = side
                .lines_from(*block)
                .skip(1)
                .filter_map(|line| Some((line, *wanted.get(&side.key(line))?)));
            could_wrap(block) && twins.take(MAX_TWINS).any(|(inner, sought)| is_wrapped(inner, sought))
        };
        let opened = |block: &u32| if wraps(block) { side.contents(Some(*block)) } else { vec![*block] };
        Some(blocks.iter().flat_map(opened).collect::<Vec<_>>()).filter(|opened| opened != blocks)
    }

    /// If one line stands where one other stood, that is a guess, however little they share.
    fn pair_replacement(&mut self, olds: &[u32], news: &[u32], frame: Frame) {
        let (&[old], &[new]) = (olds, news) else { return };
        if self.old.outline.role(old) == self.new.outline.role(new)
            && !self.old.outline.has_body(old)
            && !self.new.outline.has_body(new)
        {
            self.link(old, new, frame.at_most(Bond::Possible));
        }
    }

    /// How sure it is that two blocks are one. `is_enclosed` says that both their neighbours match.
    fn bond_in_order(&self, old: u32, new: u32, fit: Fit, is_enclosed: bool) -> Option<Bond> {
        let Fit { score, lead, .. } = fit;
        let (has_lead, is_best) = (lead >= CLEAR_LEAD, lead > 0.0);
        let is_sure = if self.is_unchanged(old, new) {
            is_best
        } else if !is_enclosed && self.is_other_entry(old, new) {
            return (score >= 0.4).then_some(Bond::Possible);
        } else if self.has_same_header(old, new) {
            has_lead
                && (is_enclosed || self.old.version.is_distinctive(old) || score >= 0.7)
                && !self.are_found_elsewhere(old, new)
        } else if self.old.outline.has_body(old) && self.new.outline.has_body(new) {
            has_lead && self.has_new_header(old, new, score, is_enclosed)
        } else {
            has_lead && score >= if is_enclosed { 0.4 } else { 0.55 }
        };
        if is_sure {
            Some(Bond::Proved)
        } else if is_best && score >= if is_enclosed { 0.45 } else { 0.6 } {
            Some(Bond::Probable)
        } else {
            (is_enclosed || score >= 0.4).then_some(Bond::Possible)
        }
    }

    pub fn bond_out_of_order(&self, old: u32, new: u32, fit: Fit) -> Option<Bond> {
        let has_bodies = self.old.outline.has_body(old) && self.new.outline.has_body(new);
        let has_words = self.old.lines_from(old).any(|line| self.old.version.is_distinctive(line));
        // In another place and under another title, it may as well be a copy, or new code like the old.
        let has_other_title = has_bodies
            && match (self.old.name(old), self.new.name(new)) {
                (None, None) => {
                    !self.old.is_control_flow(old) && !self.has_same_header(old, new)
                        || self.is_other_entry(old, new)
                }
                (before, after) => before != after,
            };
        match fit {
            Fit { lead: CLEAR_LEAD.., score: 0.7.., .. } if has_words && has_other_title => {
                let has_same_body = self.has_same_body(old, new) && self.share_kept(old, new) >= 0.75;
                Some(if has_same_body { Bond::Probable } else { Bond::Possible })
            }
            Fit { lead: CLEAR_LEAD.., score: 0.7.., .. } if has_words => {
                let is_sure = self.is_unchanged(old, new) && !self.is_repeated_line(old, new)
                    || has_bodies && self.share_kept(old, new) >= 0.75;
                Some(if is_sure { Bond::Proved } else { Bond::Probable })
            }
            Fit { score, .. } => (score >= 0.55).then_some(Bond::Possible),
        }
    }

    /// The entries of a list of data share most of their lines. The first line that says something names one.
    fn is_other_entry(&self, old: u32, new: u32) -> bool {
        let title = |side: &Side, header: u32| {
            let is_title = |line: &u32| {
                side.version.is_distinctive(*line) && !side.version.content(*line).starts_with(b"[[")
            };
            side.lines_from(header).find(is_title).map(|line| side.key(line))
        };
        matches!(self.old.version.language, Language::Data | Language::Ini | Language::Toml | Language::Yaml)
            && self.old.outline.has_body(old)
            && title(&self.old, old) != title(&self.new, new)
    }

    /// Whether two blocks with different headers are surely one block whose header was edited.
    fn has_new_header(&self, old: u32, new: u32, score: f32, is_enclosed: bool) -> bool {
        let kept = self.share_kept(old, new);
        match (self.old.name(old), self.new.name(new)) {
            _ if kept >= 0.75 || is_enclosed && self.has_same_body(old, new) => true,
            (Some(before), Some(after)) => before == after && score >= 0.5,
            _ if self.old.is_control_flow(old) && self.new.is_control_flow(new) => score >= 0.6,
            _ => kept >= 0.5 && self.likeness_of_headers(old, new) >= 0.6,
        }
    }
}
