//! How much alike two blocks are, from 0 to 1, and which of several fit each other best.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::matcher::{Matcher, Side};
use crate::cite::anchor::{Version, stream};
use crate::outline::Role;
use crate::text::is_word_byte;

/// Of a larger block, only the start is compared.
const MAX_FEATURES: usize = 20_000;
/// Blocks that are less alike than this are never paired for their likeness.
const LEAST: f32 = 0.3;
/// What a line counts for if the file holds its text elsewhere too. Any other line counts for 1.
const COMMON_LINE: f32 = 0.4;

/// The words of some lines, the parts of those words, and each two tokens in a row; sorted.
struct Features(Vec<u32>);

impl Features {
    fn of(version: &Version, lines: impl Iterator<Item = u32>) -> Self {
        let (mut found, mut previous) = (Vec::with_capacity(128), 0u32);
        let texts = lines.map(|line| version.content(line));
        for piece in texts.flat_map(|text| text.chunk_by(|a, b| is_word_byte(*a) && is_word_byte(*b))) {
            if found.len() > MAX_FEATURES {
                break;
            }
            if piece[0].is_ascii_whitespace() {
                continue;
            }
            let hash = xxh3_64(piece) as u32;
            found.push(previous.rotate_left(9) ^ !hash);
            previous = hash;
            if is_word_byte(piece[0]) {
                found.push(hash);
                let parts = piece.chunk_by(|a, b| {
                    *a != b'_' && *b != b'_' && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
                });
                let ignoring_case = |part: &[u8]| {
                    part.iter().fold(7u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte | 0x20))
                };
                found.extend(parts.filter(|part| *part != b"_").map(ignoring_case));
            }
        }
        found.sort_unstable();
        Self(found)
    }

    /// The share of their features that both have.
    #[expect(clippy::cast_precision_loss, reason = "the counts are far below 2^24")]
    fn overlap(&self, other: &Self) -> f32 {
        let (mut left, mut right, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.0.get(left), other.0.get(right)) {
            shared += usize::from(a == b);
            (left, right) = (left + usize::from(a <= b), right + usize::from(b <= a));
        }
        (2 * shared) as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }
}

/// All that is compared of one block.
struct Profile {
    header: Features,
    /// `None` if the header is all there is.
    whole: Option<Features>,
    name: Option<u64>,
    is_comment: bool,
}

impl Profile {
    fn of(side: &Side, block: u32) -> Self {
        Self {
            header: Features::of(side.version, std::iter::once(block)),
            whole: side.outline.has_body(block).then(|| Features::of(side.version, side.lines_from(block))),
            name: side.name(block),
            is_comment: side.outline.role(block) == Role::Comment,
        }
    }

    fn whole(&self) -> &Features {
        self.whole.as_ref().unwrap_or(&self.header)
    }

    fn likeness(&self, other: &Self) -> f32 {
        let header = self.header.overlap(&other.header);
        let has_body = self.whole.is_some() || other.whole.is_some();
        let whole = if has_body { self.whole().overlap(other.whole()) } else { header };
        let likeness = whole.max(f32::midpoint(header, whole));
        match (self.name, other.name) {
            _ if self.is_comment != other.is_comment => likeness / 2.0,
            (Some(name), Some(other)) if name == other => 0.2 + 0.8 * likeness,
            _ => likeness,
        }
    }
}

pub fn of_lines(old: &Version, then: u32, new: &Version, now: u32) -> f32 {
    Features::of(old, std::iter::once(then)).overlap(&Features::of(new, std::iter::once(now)))
}

pub(super) fn of_blocks(side: &Side, block: u32, other_side: &Side, other: u32) -> f32 {
    Profile::of(side, block).likeness(&Profile::of(other_side, other))
}

impl Matcher<'_> {
    /// Whether two blocks differ in layout at most, from their headers on.
    pub fn is_unchanged(&self, old: u32, new: u32) -> bool {
        let span = |side: &Side, header| (header, *side.outline.extent(header).end());
        stream::are_same(self.old.version, span(&self.old, old), self.new.version, span(&self.new, new))
    }

    /// Whether two blocks that share a header differ, while each is elsewhere in the other version, unchanged.
    pub fn are_found_elsewhere(&self, old: u32, new: u32) -> bool {
        let has_twin = |side: &Side, block: u32, other: &Side| {
            let digest = side.version.digest_of_block(block);
            let mut twins = other.version.lines_with(side.version.hash(block));
            self.spend(100 * twins.len()) && twins.any(|twin| other.version.digest_of_block(twin) == digest)
        };
        !self.old.version.is_unique(old)
            && !self.is_unchanged(old, new)
            && has_twin(&self.old, old, &self.new)
            && has_twin(&self.new, new, &self.old)
    }

    pub fn has_same_body(&self, old: u32, new: u32) -> bool {
        let after = self.new.lines_from(new).skip(1).map(|line| self.new.key(line));
        self.old.lines_from(old).skip(1).map(|line| self.old.key(line)).eq(after)
            && self.old.lines_from(old).skip(1).any(|line| self.old.version.is_distinctive(line))
    }

    pub fn likeness_of_headers(&self, old: u32, new: u32) -> f32 {
        of_lines(self.old.version, old, self.new.version, new)
    }

    pub fn likeness_of_bodies(&self, old: u32, new: u32) -> f32 {
        let body = |side: &Side, header| Features::of(side.version, side.lines_from(header).skip(1));
        body(&self.old, old).overlap(&body(&self.new, new))
    }

    /// The distinctive lines of the same text that are among both `olds` and `news`.
    pub fn shared_lines(
        &self,
        olds: impl Iterator<Item = u32>,
        news: impl Iterator<Item = u32>,
    ) -> Vec<(u32, u32)> {
        let mut unclaimed = FxHashMap::<_, Vec<_>>::default();
        news.for_each(|line| unclaimed.entry(self.new.key(line)).or_default().push(line));
        let olds = olds.filter(|line| self.old.version.is_distinctive(*line));
        olds.filter_map(|line| Some((line, unclaimed.get_mut(&self.old.key(line))?.pop()?))).collect()
    }

    /// The share of their distinctive lines that the bodies of two blocks have in common. Lines that
    /// are found all over the file count for less, since unrelated blocks share them too.
    pub fn share_kept(&self, old: u32, new: u32) -> f32 {
        let shared = self.shared_lines(self.old.lines_from(old).skip(1), self.new.lines_from(new).skip(1));
        let weight = |side: &Side, line| if side.version.is_unique(line) { 1.0 } else { COMMON_LINE };
        let total = |side: &Side, header| -> f32 {
            let lines = side.lines_from(header).skip(1).filter(|line| side.version.is_distinctive(*line));
            lines.map(|line| weight(side, line)).sum()
        };
        let kept: f32 =
            shared.iter().map(|(old, new)| weight(&self.old, *old) + weight(&self.new, *new)).sum();
        // A single line in common is too little, even if it is the only one.
        kept / (total(&self.old, old) + total(&self.new, new)).max(3.0)
    }

    /// The likeness of each of `olds` to each of `news`; `None` if there are none, or too many.
    pub fn scores(&self, olds: &[u32], news: &[u32]) -> Option<Scores> {
        if olds.is_empty() || news.is_empty() || !self.spend(50 * olds.len() * news.len()) {
            return None;
        }
        let profiles = |side, blocks: &[u32]| blocks.iter().map(|block| Profile::of(side, *block)).collect();
        let (before, after): (Vec<_>, Vec<_>) = (profiles(&self.old, olds), profiles(&self.new, news));
        let size =
            |profiles: &[Profile]| profiles.iter().map(|profile| profile.whole().0.len()).sum::<usize>();
        self.spend(size(&before) * news.len() + size(&after) * olds.len()).then_some(())?;
        let mut cells = Vec::with_capacity(olds.len() * news.len());
        for (old, profile) in olds.iter().zip(&before) {
            cells.extend(news.iter().zip(&after).map(|(new, other)| {
                // Only the same tokens get the full score, and they get it however they are laid out.
                let score = profile.likeness(other).min(0.99);
                if score >= 0.7 && self.is_unchanged(*old, *new) { 1.0 } else { score }
            }));
        }
        Some(Scores { cells, olds: olds.len(), news: news.len() })
    }
}

/// An old block and a new one that fit, by their positions in the lists that were compared.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub old: usize,
    pub new: usize,
    pub score: f32,
    /// By how much it beats the best other fit that either of the two could have had.
    pub lead: f32,
}

pub(super) struct Scores {
    cells: Vec<f32>,
    olds: usize,
    news: usize,
}

impl Scores {
    fn of(&self, old: usize, new: usize) -> f32 {
        self.cells[old * self.news + new]
    }

    /// The pairs that keep their order and are, in sum, the most alike.
    pub fn best_in_order(&self) -> Vec<Fit> {
        let width = self.news + 1;
        let mut best = vec![0f32; (self.olds + 1) * width];
        // Squared, so that one good fit outweighs two poor ones.
        let gain = |old, new| {
            Some(self.of(old, new)).filter(|score| *score >= LEAST).map_or(-1.0, |score| score * score)
        };
        for old in (0..self.olds).rev() {
            for new in (0..self.news).rev() {
                let at = old * width + new;
                best[at] = (best[at + width + 1] + gain(old, new)).max(best[at + width]).max(best[at + 1]);
            }
        }
        let (mut pairs, mut old, mut new) = (Vec::new(), 0, 0);
        while old < self.olds && new < self.news {
            let at = old * width + new;
            if best[at + width + 1] + gain(old, new) >= best[at] {
                pairs.push((old, new));
                (old, new) = (old + 1, new + 1);
            } else if best[at + width] >= best[at + 1] {
                old += 1;
            } else {
                new += 1;
            }
        }
        self.fits(&pairs)
    }

    /// The pairs in which each is the most like the other, in any order.
    pub fn mutual_best(&self) -> Vec<Fit> {
        let by_score = |a: &(f32, usize), b: &(f32, usize)| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal);
        let pairs = (0..self.olds).filter_map(|old| {
            let (score, new) = (0..self.news).map(|new| (self.of(old, new), new)).max_by(by_score)?;
            let (_, back) = (0..self.olds).map(|old| (self.of(old, new), old)).max_by(by_score)?;
            (back == old && score >= LEAST).then_some((old, new))
        });
        self.fits(&pairs.collect::<Vec<_>>())
    }

    fn fits(&self, pairs: &[(usize, usize)]) -> Vec<Fit> {
        let (mut of_old, mut of_new) = (vec![0.0; self.olds], vec![0.0; self.news]);
        for &(old, new) in pairs {
            (of_old[old], of_new[new]) = (self.of(old, new), self.of(old, new));
        }
        // A block that has a partner as good as this one is no rival.
        let fit = |&(old, new): &(usize, usize)| {
            let for_old = (0..self.news).map(|other| (self.of(old, other), of_new[other]));
            let for_new = (0..self.olds).map(|other| (self.of(other, new), of_old[other]));
            let rivals = for_old.chain(for_new).filter(|(score, own)| score > own);
            let score = self.of(old, new);
            Fit { old, new, score, lead: score - rivals.map(|(score, _)| score).fold(0.0, f32::max) }
        };
        pairs.iter().map(fit).collect()
    }
}
