//! Pairs the blocks of one level that something singles out: their text, their header or their name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Bond;
use super::matcher::{Frame, Matcher, Side};

/// Blocks that share a header which says little, such as `assert_eq!(`, must be this much alike.
const ALIKE: f32 = 0.5;
/// Definitions of one name may be overloads, unless their bodies are alike or their headers are this much.
const SAME_SIGNATURE: f32 = 0.7;

/// The positions of a block in the old list and in the new one.
pub(super) type Pair = (usize, usize);

/// What may single a block out among its siblings.
type Key<'a> = fn(&Side<'a>, u32) -> Option<u64>;

impl<'a> Matcher<'a> {
    /// `olds` and `news` are the headers of blocks, in order.
    pub fn pair_siblings(&mut self, olds: &[u32], news: &[u32], frame: Frame) {
        if olds.is_empty() || news.is_empty() {
            return;
        }
        let pairs = self.single_out(olds, news);
        let in_order = self.surely_in_order(olds, &pairs);
        let (displaced, trailing) = self.displaced(olds, news, &pairs, &in_order);
        for (old, new) in &in_order {
            self.pair(olds[*old], news[*new], frame);
        }
        // One line alone may have been edited where it stood, while its old text was written elsewhere.
        let runs = displaced.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b);
        let (lone, together): (Vec<_>, Vec<_>) =
            runs.partition(|run| run.len() == 1 && !self.old.outline.has_body(olds[run[0].0]));
        for run in together {
            let frame = self.moved(frame);
            for (old, new) in run {
                self.pair(olds[*old], news[*new], frame);
            }
        }
        for (old, new) in &trailing {
            let frame = self.moved(frame.at_most(Bond::Probable));
            self.pair(olds[*old], news[*new], frame);
        }
        let (mut is_old_paired, mut is_new_paired) = (vec![false; olds.len()], vec![false; news.len()]);
        for (old, new) in displaced.iter().chain(&trailing) {
            (is_old_paired[*old], is_new_paired[*new]) = (true, true);
        }
        for run in &lone {
            is_old_paired[run[0].0] = false;
        }
        let (mut from, mut may_be_replaced) = ((0, 0), FxHashSet::default());
        for to in in_order.into_iter().chain([(olds.len(), news.len())]) {
            if from.0 < to.0 && from.1 < to.1 {
                let olds: Vec<_> =
                    (from.0..to.0).filter(|at| !is_old_paired[*at]).map(|at| olds[at]).collect();
                let news: Vec<_> =
                    (from.1..to.1).filter(|at| !is_new_paired[*at]).map(|at| news[at]).collect();
                self.fill_gap(&olds, &news, frame);
                if news.iter().any(|new| self.new.is_free(*new)) {
                    may_be_replaced.extend(olds);
                }
            }
            from = (to.0 + 1, to.1 + 1);
        }
        for (old, new) in lone.into_iter().map(|run| (olds[run[0].0], news[run[0].1])) {
            if self.old.is_free(old) {
                let limit = if may_be_replaced.contains(&old) { Bond::Probable } else { Bond::Proved };
                let frame = self.moved(frame.at_most(limit));
                self.pair(old, new, frame);
            }
        }
        self.pair_reordered(olds, news, frame);
    }

    /// The pairs that changed their place, with the repeated blocks between them; and the repeated
    /// blocks that trail them in both versions. Those may have come along, as a check of an error
    /// does, or may have stayed.
    fn displaced(
        &self,
        olds: &[u32],
        news: &[u32],
        pairs: &[Pair],
        in_order: &[Pair],
    ) -> (Vec<Pair>, Vec<Pair>) {
        let (mut displaced, mut trailing) = (Vec::new(), Vec::new());
        if in_order.len() == pairs.len() {
            return (displaced, trailing);
        }
        let (taken_olds, taken_news): (FxHashSet<_>, FxHashSet<_>) = pairs.iter().copied().unzip();
        let is_displaced =
            |pair: &Pair| pairs.binary_search(pair).is_ok() && in_order.binary_search(pair).is_err();
        let is_open = |(old, new): &Pair| !taken_olds.contains(old) && !taken_news.contains(new);
        for (old, new) in pairs.iter().copied().filter(is_displaced) {
            let after = (old + 1..olds.len()).zip(new + 1..news.len());
            let equal: Vec<_> = after
                .take_while(|pair| is_open(pair) && self.is_unchanged(olds[pair.0], news[pair.1]))
                .collect();
            displaced.push((old, new));
            let is_enclosed = is_displaced(&(old + equal.len() + 1, new + equal.len() + 1));
            (if is_enclosed { &mut displaced } else { &mut trailing }).extend(equal);
        }
        (displaced, trailing)
    }

    /// The pairs that kept their place. Of two single lines that swapped, either may be the one that moved.
    fn surely_in_order(&self, olds: &[u32], pairs: &[Pair]) -> Vec<Pair> {
        let mut in_order = longest_in_order(pairs);
        let is_line = |pair: &Pair| !self.old.outline.has_body(olds[pair.0]);
        let crossed = |pair: &Pair| {
            let (by_old, by_new) = (
                in_order.partition_point(|other| other.0 < pair.0),
                in_order.partition_point(|other| other.1 < pair.1),
            );
            (by_old.abs_diff(by_new) == 1).then(|| in_order[by_old.min(by_new)]).filter(is_line)
        };
        let displaced = pairs.iter().filter(|pair| in_order.binary_search(pair).is_err() && is_line(pair));
        let swapped: FxHashSet<_> = displaced.filter_map(crossed).collect();
        in_order.retain(|pair| !swapped.contains(pair));
        in_order
    }

    /// The pairs that are the only ones with their text, their header or their name, in the old order.
    fn single_out(&self, olds: &[u32], news: &[u32]) -> Vec<Pair> {
        let (mut partners, mut is_taken) = (vec![None; olds.len()], vec![false; news.len()]);
        // Without `is_among_all`, only the blocks that are still open get a key, and so compete.
        let mut settle = |key: Key<'a>, is_among_all: bool, holds: &dyn Fn(u32, u32) -> bool| {
            if !partners.contains(&None) || !is_taken.contains(&false) {
                return;
            }
            let key =
                |side, block: &u32, is_open: bool| (is_open || is_among_all).then(|| key(side, *block))?;
            let before: Vec<_> = olds
                .iter()
                .zip(&partners)
                .map(|(old, partner)| key(&self.old, old, partner.is_none()))
                .collect();
            let after: Vec<_> =
                news.iter().zip(&is_taken).map(|(new, is_taken)| key(&self.new, new, !is_taken)).collect();
            for (old, new) in unique_in_both(&before, &after) {
                if partners[old].is_none() && !is_taken[new] && holds(olds[old], news[new]) {
                    (partners[old], is_taken[new]) = (Some(new), true);
                }
            }
        };
        let has_words = |old, _| self.old.lines_from(old).any(|line| self.old.version.is_distinctive(line));
        settle(|side, block| Some(side.version.digest_of_block(block)), true, &has_words);
        settle(|side, block| Some(side.version.hash(block)), true, &|old, new| {
            self.is_told_by_header(old, new)
        });
        // Tokens are dearer than hashes, so they are read only for headers that are spelled anew.
        settle(|side, block| Some(side.key(block)), false, &|old, new| {
            let is_alone = |side: &Side, blocks: &[u32], own: u32| {
                blocks.iter().filter(|block| side.version.hash(**block) == side.version.hash(own)).count()
                    == 1
            };
            self.old.version.hash(old) != self.new.version.hash(new)
                && (self.is_rare(old, new)
                    || self.spend(olds.len() + news.len())
                        && is_alone(&self.old, olds, old)
                        && is_alone(&self.new, news, new))
                && self.is_told_by_header(old, new)
        });
        settle(Side::name, true, &|old, new| {
            self.likeness_of_bodies(old, new) >= ALIKE || self.likeness_of_headers(old, new) >= SAME_SIGNATURE
        });
        partners.into_iter().enumerate().filter_map(|(old, new)| Some((old, new?))).collect()
    }

    /// Whether the header that two blocks share is enough to take them for the same.
    fn is_told_by_header(&self, old: u32, new: u32) -> bool {
        // One of them may be wrapped in a block with the same header.
        let twins = |side: &Side, header| {
            side.lines_from(header)
                .filter(|line| side.version.hash(*line) == side.version.hash(header))
                .count()
        };
        let opens_arguments = self.old.version.content(old).ends_with(b"(") && self.old.name(old).is_none();
        // A `switch` has only one of these.
        let is_default = self.old.version.content(old).starts_with(b"default");
        (is_default || self.old.version.is_distinctive(old))
            && twins(&self.old, old) == twins(&self.new, new)
            && !self.are_found_elsewhere(old, new)
            && (!opens_arguments || self.likeness_of_bodies(old, new) >= ALIKE)
    }

    /// Pairs what is left if it was both edited and moved, and each is by far the other's best fit.
    fn pair_reordered(&mut self, olds: &[u32], news: &[u32], frame: Frame) {
        let open = |side: &Side, blocks: &[u32]| -> Vec<u32> {
            let is_open = |block: &u32| side.is_open_to(*block, frame.limit.max(Bond::Edited));
            blocks.iter().copied().filter(is_open).collect()
        };
        let (olds, news) = (open(&self.old, olds), open(&self.new, news));
        let Some(scores) = self.scores(&olds, &news) else { return };
        for fit in scores.mutual_best() {
            let (old, new) = (olds[fit.old], news[fit.new]);
            if self.old.link(old).is_none_or(|link| link.first != new)
                && let Some(bond) = self.bond_out_of_order(old, new, fit)
            {
                let frame = self.moved(frame.at_most(bond));
                self.pair(old, new, frame);
            }
        }
    }
}

/// The positions of the keys that each list holds exactly once.
pub(super) fn unique_in_both(olds: &[Option<u64>], news: &[Option<u64>]) -> Vec<Pair> {
    let mut seen = FxHashMap::<u64, [(u32, usize); 2]>::default();
    seen.reserve(olds.len());
    for (side, keys) in [olds, news].into_iter().enumerate() {
        for (at, key) in keys.iter().enumerate().filter_map(|(at, key)| Some((at, (*key)?))) {
            let entry = &mut seen.entry(key).or_default()[side];
            *entry = (entry.0 + 1, at);
        }
    }
    let pair = |key: &Option<u64>| match seen.get(key.as_ref()?)? {
        [(1, old), (1, new)] => Some((*old, *new)),
        _ => None,
    };
    olds.iter().filter_map(pair).collect()
}

/// The most pairs that are in the same order on both sides. `pairs` are in the old order.
pub(super) fn longest_in_order(pairs: &[Pair]) -> Vec<Pair> {
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (at, (_, new)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < *new);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |at| previous[*at]);
    let mut found: Vec<_> = chain.map(|at| pairs[at]).collect();
    found.reverse();
    found
}
