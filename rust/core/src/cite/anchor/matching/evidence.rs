//! Judges whether some blocks really moved.
//!
//! Text that vanishes here and appears there may be chance: tests and tables repeat their lines.
//! So all that went from one block to one other is weighed together, and only enough is a proof.
//! A line is *rare* if it is distinctive, and each version has it once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::matcher::{Matcher, Side};
use super::{Bond, Transfer};
use crate::outline::{self, Role};

/// This many lines that are unique in both versions do not go to the same block by chance.
const ENOUGH_RARE_LINES: usize = 3;

/// The blocks that vanished from one block, or the top level, and appeared in one other.
pub(super) struct Move {
    from: Option<u32>,
    to: Option<u32>,
    pub blocks: Vec<(u32, u32)>,
    pub bond: Bond,
    /// How many distinctive lines they hold.
    pub size: usize,
}

impl Side<'_> {
    /// Whether `blocks` hold all the distinctive lines in the body of `header`.
    fn is_filled_by(&self, header: u32, blocks: impl Iterator<Item = u32>) -> bool {
        let is_telling = |line: &u32| self.version.is_distinctive(*line);
        let held = blocks.flat_map(|block| self.outline.extent(block)).collect::<FxHashSet<_>>();
        self.lines_from(header).skip(1).filter(is_telling).all(|line| held.contains(&line))
    }

    /// Whether the lines on both sides of a line are in both versions, so that it came or went by itself.
    fn is_on_its_own(&self, line: u32) -> bool {
        let neighbours = [self.version.filled_above(line), self.version.filled_below(line)];
        neighbours.into_iter().flatten().all(|line| !self.is_free(line))
    }
}

impl Matcher<'_> {
    /// Of the `blocks` that share a header, keeps those that are alike and have no twin, and judges the move.
    pub fn weigh(
        &self,
        from: Option<u32>,
        to: Option<u32>,
        mut blocks: Vec<(u32, u32)>,
        how: Transfer,
    ) -> Option<Move> {
        let size = |side: &Side, header: u32| (side.outline.extent(header).end() - header) as usize;
        blocks.retain(|(old, new)| {
            self.spend(100 * (size(&self.old, *old) + size(&self.new, *new)))
                && (self.is_unchanged(*old, *new) || self.likeness_of_bodies(*old, *new) >= 0.5)
        });
        let (mut olds, mut news) = (FxHashMap::<u32, u32>::default(), FxHashMap::<u32, u32>::default());
        for (old, new) in &blocks {
            *olds.entry(*old).or_default() += 1;
            *news.entry(*new).or_default() += 1;
        }
        blocks.retain(|(old, new)| olds[old] == 1 && news[new] == 1);
        let shared = blocks.iter().flat_map(|(old, new)| {
            let olds = self.old.lines_from(*old).filter(|line| self.old.is_free(*line));
            self.shared_lines(olds, self.new.lines_from(*new).filter(|line| self.new.is_free(*line)))
        });
        let shared: Vec<_> = shared.collect();
        let is_telling =
            |line| how == Transfer::WithinFile || !outline::is_preamble(self.old.version.content(line));
        let rare = shared.iter().filter(|(old, new)| self.is_rare(*old, *new) && is_telling(*old)).count();
        let mut found = Move { from, to, blocks, bond: Bond::Proved, size: shared.len() };
        if found.blocks.is_empty() {
            return None;
        }
        if !self.is_proved(&found, rare, how) {
            let is_at_home = how == Transfer::WithinFile && self.is_at_home(found.blocks[0]);
            found.bond = match how {
                Transfer::WithinFile
                    if is_at_home || rare >= 2 && from.is_none_or(|from| !self.old.is_free(from)) =>
                {
                    Bond::Probable
                }
                Transfer::WithinFile if rare >= 1 || found.size >= 2 => Bond::Possible,
                Transfer::BetweenFiles if rare >= 2 => Bond::Possible,
                _ => return None,
            };
        }
        Some(found)
    }

    fn is_proved(&self, found: &Move, rare: usize, how: Transfer) -> bool {
        let Move { from, to, ref blocks, size, .. } = *found;
        let is_named = |&(old, new): &(u32, u32)| {
            self.old.outline.has_body(old) && !self.old.is_control_flow(old) && self.is_rare(old, new)
        };
        let is_definition = |block: &(u32, u32)| is_named(block) && self.old.name(block.0).is_some();
        if how == Transfer::EarlierCopy {
            // In a block of another name, a copy is other code.
            let keys = |side: &Side, line| {
                side.outline.ancestors(line).map(|header| side.key(header)).collect::<Vec<_>>()
            };
            return keys(&self.old, blocks[0].0) == keys(&self.new, blocks[0].1)
                && (rare >= ENOUGH_RARE_LINES || size >= 2 && blocks.iter().any(is_definition));
        }
        if how == Transfer::WithinFile && self.correspond(from, to) {
            // They were compared as siblings, and not proved. Only comments have not been.
            return blocks.iter().all(|(old, new)| {
                self.old.outline.role(*old) == Role::Comment && self.is_only_one_at_home(*old, *new)
            });
        }
        if self.is_copy(found) || self.is_look_alike(found, how) {
            return false;
        }
        if rare >= ENOUGH_RARE_LINES {
            return true;
        }
        // If its block is gone too, a little shared text may just as well be new code that is like the old.
        if from.is_some_and(|from| self.old.is_free(from)) {
            return to.is_none_or(|to| !self.new.is_free(to)) && blocks.iter().any(is_definition);
        }
        let is_extracted = size >= 2
            && to.is_some_and(|to| {
                self.new.is_free(to) && self.new.is_filled_by(to, blocks.iter().map(|block| block.1))
            });
        let is_lifted_or_lowered = |&(old, new): &(u32, u32)| {
            let encloses = |side: &Side, outer: Option<u32>, line| {
                outer.is_some_and(|outer| side.outline.extent(outer).contains(&line))
            };
            let is_other_branch = |side: &Side, clause: Option<u32>, other: &Side, block: Option<u32>| {
                clause.is_some_and(|clause| {
                    side.outline.role(clause) == Role::Clause
                        && side.outline.parent(clause) == block.and_then(|block| other.partner(block))
                })
            };
            self.is_only_one_at_home(old, new)
                && !is_other_branch(&self.new, to, &self.old, from)
                && !is_other_branch(&self.old, from, &self.new, to)
                && (encloses(&self.new, from.and_then(|from| self.old.partner(from)), new)
                    || encloses(&self.old, to.and_then(|to| self.new.partner(to)), old))
        };
        rare >= 2
            || is_extracted
            || blocks.iter().any(is_named)
            || how == Transfer::WithinFile && blocks.iter().all(is_lifted_or_lowered)
            || rare == 1
                && from.or(to).is_none()
                && self.old.is_on_its_own(blocks[0].0)
                && self.new.is_on_its_own(blocks[0].1)
    }

    /// Whether the destination also got lines that are still in the source, and so is a copy of it.
    fn is_copy(&self, found: &Move) -> bool {
        let (Some(from), Some(to)) = (found.from, found.to) else { return false };
        let stayed = self.old.lines_from(from).skip(1).filter(|line| !self.old.is_free(*line));
        let arrived = self.new.lines_from(to).skip(1).filter(|line| self.new.is_free(*line));
        self.new.is_free(to) && self.shared_lines(stayed, arrived).len() >= found.size
    }

    /// Whether the source is gone, the destination is new, and each has lines that the other lacks, as
    /// two tests with the same set-up do; or else the two are siblings, and were not proved to be one.
    fn is_look_alike(&self, found: &Move, how: Transfer) -> bool {
        let (Some(from), Some(to)) = (found.from, found.to) else { return false };
        let (olds, news) =
            (found.blocks.iter().map(|block| block.0), found.blocks.iter().map(|block| block.1));
        // Whole definitions are known by their names, whatever class they are in.
        let is_definition = |&(old, new): &(u32, u32)| {
            self.old.name(old).is_some() && self.old.outline.has_body(old) && self.is_rare(old, new)
        };
        self.old.is_free(from)
            && self.new.is_free(to)
            && !self.old.is_control_flow(from)
            && !self.new.is_control_flow(to)
            && !found.blocks.iter().any(is_definition)
            && (how == Transfer::WithinFile
                && self.correspond(self.old.outline.parent(from), self.new.outline.parent(to))
                || !self.old.is_filled_by(from, olds) && !self.new.is_filled_by(to, news))
    }

    /// Whether both lines are in the same function, or whatever else is their home.
    fn is_at_home(&self, (old, new): (u32, u32)) -> bool {
        self.correspond(self.old.home(old), self.new.home(new))
    }

    fn is_only_one_at_home(&self, old: u32, new: u32) -> bool {
        let is_alone = |side: &Side, line: u32| {
            let home = side.home(line).map(|home| side.outline.extent(home));
            let mut twins = side.version.lines_with(side.version.hash(line));
            twins.all(|twin| twin == line || home.as_ref().is_some_and(|home| !home.contains(&twin)))
        };
        self.is_at_home((old, new)) && is_alone(&self.old, old) && is_alone(&self.new, new)
    }
}
