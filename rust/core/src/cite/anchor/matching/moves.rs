//! Finds code that left one block for another, in the same file or in a second one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Bond;
use super::evidence::Move;
use super::matcher::{Frame, Matcher, Side};
use super::siblings::longest_in_order;
use crate::outline::{Outline, Role};

/// Text that appeared in more places than this is boilerplate.
const MAX_PLACES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Transfer {
    WithinFile,
    /// One commit took the code out of one file and put it into another.
    BetweenFiles,
    /// The code was copied to another file, and a later commit deleted the original.
    EarlierCopy,
}

impl Matcher<'_> {
    pub fn find_moves(&mut self, how: Transfer) {
        let mut moves = self.candidates(how);
        // Of two moves that would each be a proof, and share a block, neither is.
        let (mut from, mut to) = (FxHashMap::<u32, u32>::default(), FxHashMap::<u32, u32>::default());
        for (old, new) in
            moves.iter().filter(|found| found.bond == Bond::Proved).flat_map(|found| &found.blocks)
        {
            *from.entry(*old).or_default() += 1;
            *to.entry(*new).or_default() += 1;
        }
        moves.sort_by_key(|found| (found.bond, std::cmp::Reverse(found.size)));
        for found in moves {
            let is_contested = |old: u32, new: u32| from.get(&old) > Some(&1) || to.get(&new) > Some(&1);
            self.carry_out(&found, &is_contested);
        }
    }

    fn candidates(&self, how: Transfer) -> Vec<Move> {
        let can_move = |side: &Side, line: u32| {
            side.version.is_distinctive(line)
                && !matches!(side.outline.role(line), Role::Annotation | Role::Closer)
        };
        let olds: Vec<_> = self.old.free_lines().filter(|line| can_move(&self.old, *line)).collect();
        if olds.is_empty() {
            return Vec::new();
        }
        // A definition is known by its name, since its signature is often edited as it moves.
        let key = |side: &Side, line: u32| side.name(line).unwrap_or_else(|| side.key(line));
        let mut appeared = FxHashMap::<_, Vec<_>>::default();
        for line in self.new.free_lines().filter(|line| can_move(&self.new, *line)) {
            appeared.entry(key(&self.new, line)).or_default().push(line);
        }
        let mut by_holders = BTreeMap::<_, Vec<_>>::new();
        for old in olds {
            let places = appeared.get(&key(&self.old, old)).filter(|places| places.len() <= MAX_PLACES);
            for new in places.into_iter().flatten() {
                let holders = (self.old.holder(old), self.new.holder(*new));
                by_holders.entry(holders).or_default().push((old, *new));
            }
        }
        by_holders.into_iter().filter_map(|((from, to), blocks)| self.weigh(from, to, blocks, how)).collect()
    }

    /// Pairs the blocks of a move, and what stood between and beside them in both places.
    fn carry_out(&mut self, found: &Move, is_contested: &dyn Fn(u32, u32) -> bool) {
        let is_open = |&(old, new): &(u32, u32)| {
            self.old.is_open_to(old, found.bond) && self.new.is_open_to(new, found.bond)
        };
        let blocks: Vec<_> = found.blocks.iter().copied().filter(is_open).collect();
        let as_pairs: Vec<_> = blocks.iter().map(|(old, new)| (*old as usize, *new as usize)).collect();
        let in_order = longest_in_order(&as_pairs);
        let together = self.moved(Frame::default().at_most(found.bond));
        let mut previous = None;
        for (old, new) in blocks {
            let is_in_order = in_order.binary_search(&(old as usize, new as usize)).is_ok();
            let frame = if is_in_order { together } else { self.moved(together) };
            if is_contested(old, new) {
                self.pair(old, new, frame.at_most(Bond::Possible));
                continue;
            }
            self.pair(old, new, frame);
            self.pair_unchanged_neighbours(old, new, frame);
            if is_in_order && let Some((old_above, new_above)) = previous.replace((old, new)) {
                let between = |side: &Side, above: u32, below: u32| -> Vec<u32> {
                    let siblings =
                        std::iter::successors(Some(above), |block| side.outline.next_sibling(*block));
                    siblings.take_while(|block| *block < below).filter(|block| side.is_free(*block)).collect()
                };
                let (olds, news) = (between(&self.old, old_above, old), between(&self.new, new_above, new));
                self.fill_gap(&olds, &news, frame);
            }
        }
    }

    /// Takes along the blocks beside a moved one that say too little to be found by themselves.
    fn pair_unchanged_neighbours(&mut self, old: u32, new: u32, frame: Frame) {
        let (before, after) = (self.old.outline, self.new.outline);
        for step in [Outline::next_sibling, Outline::previous_sibling] {
            let mut next = step(before, old).zip(step(after, new));
            while let Some((old, new)) = next
                && self.old.is_open_to(old, frame.limit)
                && self.new.is_open_to(new, frame.limit)
                && matches!(before.role(old), Role::Statement | Role::Comment)
                && !self.old.version.is_distinctive(old)
                && self.is_unchanged(old, new)
            {
                self.pair(old, new, frame);
                next = step(before, old).zip(step(after, new));
            }
        }
    }
}
