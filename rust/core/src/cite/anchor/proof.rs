//! Proves where one line of an old version stands in a new one. Lines count from 0 here.
//!
//! Equal text proves nothing by itself: diffs slide, and pair look-alike lines. The proof is a
//! *landmark*, a distinctive line that occurs once in each version. A line is placed when it is
//! one, when an unchanged run ties it to one, or when it is unique together with its neighbours.

use std::sync::Arc;

use super::version::{Kind, UNKNOWN, Version};
use crate::linemap::{LineMap, Mapped};

/// How far an unchanged run is followed in search of a landmark.
const REACH: u32 = 256;
/// How far an opening bracket may be from its closer.
const BLOCK_REACH: usize = 5000;
/// With more twins than this, none is tried alone.
const MAX_TWINS: usize = 200;
const MAX_WINDOW: u32 = 8;
/// Lines this near to a line are its company.
const COMPANY: u32 = 6;
/// Neighbours that enclose fewer lines than this hold what replaced the line.
const MAX_REPLACEMENT: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Above,
    Below,
}

impl Side {
    fn step(self, line: u32, by: u32) -> Option<u32> {
        match self {
            Self::Above => line.checked_sub(by),
            Self::Below => Some(line + by),
        }
    }

    pub fn opposite(self) -> Self {
        if self == Self::Above { Self::Below } else { Self::Above }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spot {
    At(u32),
    /// Its neighbours still enclose its place, and other text is there.
    Rewritten(u32),
    /// Its text is there, but nothing singles a line out.
    Unproved,
    Gone,
}

/// Where the unchanged run on one side of a line says that the line should be.
#[derive(Clone, Copy)]
struct Slot {
    line: u32,
    /// The run stays within the line's own block. Otherwise the landmark may belong to another
    /// function, whose neighbour merely ends alike.
    is_firm: bool,
    /// The run ends at the edge of the file, and at no landmark.
    is_edge: bool,
}

/// Two versions, and their diff if it is needed.
#[derive(Clone, Copy)]
pub(super) struct Prover<'a> {
    pub old: &'a Version,
    pub new: &'a Version,
    /// `None` between different files, and for an excerpt.
    pub diff: Option<&'a dyn Fn() -> Arc<LineMap>>,
}

impl Prover<'_> {
    pub fn same_text(&self, old: u32, new: u32) -> bool {
        self.old.hash(old).is_some_and(|hash| hash != UNKNOWN && Some(hash) == self.new.hash(new))
    }

    pub fn landmark(&self, line: u32) -> Option<u32> {
        let shape = self.old.shapes.get(line as usize)?;
        (shape.kind == Kind::Distinctive && shape.is_unique).then_some(())?;
        self.new.lines_with(self.old.hash(line)?).next().filter(|it| self.new.shape(*it).is_unique)
    }

    pub fn mapped(&self, line: u32) -> Option<u32> {
        match self.diff?().map(line) {
            Mapped::Kept(line) => Some(line),
            Mapped::Replaced(_) => None,
        }
    }

    pub fn twins(&self, line: u32) -> impl Iterator<Item = u32> {
        self.new.lines_with(self.old.hashes[line as usize]).take(MAX_TWINS + 1)
    }

    fn slot(&self, line: u32, side: Side) -> Option<Slot> {
        for distance in 1..=REACH {
            let Some(other) = side.step(line, distance).filter(|it| *it < self.old.line_count()) else {
                // The edge of the file is a landmark of sorts, though never a firm one.
                self.diff?;
                let slot = if side == Side::Above {
                    distance - 1
                } else {
                    self.new.line_count().checked_sub(distance)?
                };
                return self.run_holds(line, slot, side, distance).then_some(Slot {
                    line: slot,
                    is_firm: false,
                    is_edge: true,
                });
            };
            if let Some(landmark) = self.landmark(other) {
                let slot = side.opposite().step(landmark, distance)?;
                let is_firm = self.stays_in_block(line, other);
                return self.run_holds(line, slot, side, distance).then_some(Slot {
                    line: slot,
                    is_firm,
                    is_edge: false,
                });
            }
            self.twins(other).next()?;
        }
        None
    }

    fn run_holds(&self, old: u32, new: u32, side: Side, length: u32) -> bool {
        (1..length).all(|by| {
            side.step(old, by).zip(side.step(new, by)).is_some_and(|(old, new)| self.same_text(old, new))
        })
    }

    fn stays_in_block(&self, line: u32, landmark: u32) -> bool {
        let between = &self.old.shapes[line.min(landmark) as usize + 1..line.max(landmark) as usize];
        let (indent, landmark_indent) = (self.old.shape(line).indent, self.old.shape(landmark).indent);
        between.iter().all(|shape| shape.kind != Kind::Blank)
            || indent > 0
                && (landmark_indent == indent || landmark < line && landmark_indent < indent)
                && between.iter().all(|shape| shape.kind == Kind::Blank || shape.indent >= indent)
    }

    /// Whether another old line has a firm claim on `new`.
    pub fn has_rival(&self, old: u32, new: u32) -> bool {
        let backwards = Prover { old: self.new, new: self.old, diff: None };
        [Side::Above, Side::Below]
            .into_iter()
            .filter_map(|side| backwards.slot(new, side))
            .any(|slot| slot.is_firm && slot.line != old && self.same_text(slot.line, new))
    }

    /// The line that the run on `side` points at, if it has the same text and no rival.
    pub fn claim(&self, line: u32, side: Side) -> Option<u32> {
        self.slot(line, side)
            .map(|slot| slot.line)
            .filter(|new| self.same_text(line, *new) && !self.has_rival(line, *new))
    }

    /// `inward` is the side on which the rest of a cited range lies; it settles a tie.
    pub fn find(&self, line: u32, inward: Option<Side>) -> Spot {
        let (above, below) = (self.slot(line, Side::Above), self.slot(line, Side::Below));
        let enclosed = above.zip(below).map(|(above, below)| (above.line, below.line));
        if let Some((new, _)) = enclosed.filter(|(above, below)| above == below) {
            return if self.same_text(line, new) { Spot::At(new) } else { Spot::Rewritten(new) };
        }
        let was_cut_out = enclosed.is_some_and(|(above, below)| below + 1 == above);
        if let Some(new) = self.landmark(line) {
            return match enclosed {
                Some((above, below))
                    if above < below
                        && below - above < MAX_REPLACEMENT
                        && !(above..=below).contains(&new) =>
                {
                    Spot::Rewritten(above)
                }
                _ if self.has_company(line, new)
                    || !self.is_alone(line, new)
                    || self.diff.is_none()
                    || self.mapped(line) == Some(new) =>
                {
                    Spot::At(new)
                }
                _ if self.left_by_itself(line) => Spot::At(new),
                // It went with its surroundings, and the same text turned up among others.
                _ => Spot::Unproved,
            };
        }
        let fits = |slot: &Slot| self.same_text(line, slot.line) && !self.has_rival(line, slot.line);
        let (above, below) = (above.filter(fits), below.filter(fits));
        let kind = self.old.shape(line).kind;
        // A closer belongs to what precedes it, whatever follows.
        let firm_below =
            below.filter(|slot| slot.is_firm && (kind != Kind::Closer || inward == Some(Side::Below)));
        let can_slide = above.zip(below).is_some_and(|(a, b)| {
            (a.line.min(b.line)..=a.line.max(b.line)).all(|it| self.same_text(line, it))
        });
        let proved = match (above.filter(|slot| slot.is_firm), firm_below) {
            _ if can_slide && inward.is_none() => None,
            (Some(above), Some(below)) => {
                inward.map(|side| if side == Side::Above { above.line } else { below.line })
            }
            (Some(slot), None) | (None, Some(slot)) => Some(slot.line),
            (None, None) => (self.closer_of_placed_opener(line))
                .or_else(|| self.unique_with_neighbours(line))
                .or_else(|| self.in_unchanged_run(line, above.xor(below))),
        };

        match proved {
            Some(new) => Spot::At(new),
            None if was_cut_out && above.or(below).is_none() || self.twins(line).next().is_none() => {
                Spot::Gone
            }
            None => Spot::Unproved,
        }
    }

    fn nearest_filled(version: &Version, line: u32, side: Side) -> Option<u32> {
        let mut near =
            (1..=COMPANY).map_while(|by| side.step(line, by).filter(|it| *it < version.line_count()));
        near.find(|it| version.shape(*it).kind != Kind::Blank)
    }

    /// Whether no unchanged neighbour ties `old` to `new`. Such a line may be unique by chance.
    pub fn is_alone(&self, old: u32, new: u32) -> bool {
        [Side::Above, Side::Below].into_iter().all(|side| {
            let next =
                Self::nearest_filled(self.old, old, side).zip(Self::nearest_filled(self.new, new, side));
            let has_neighbour = next.is_some_and(|(old, new)| {
                self.same_text(old, new) && self.old.shape(old).kind == Kind::Distinctive
            });
            !has_neighbour && self.slot(old, side).is_none_or(|slot| slot.line != new || slot.is_edge)
        })
    }

    /// Whether a landmark that stood near `old` stands near `new`, on the same side.
    pub fn has_company(&self, old: u32, new: u32) -> bool {
        [Side::Above, Side::Below].into_iter().any(|side| {
            let mut landmarks = (1..=COMPANY).filter_map(|by| self.landmark(side.step(old, by)?));
            landmarks.any(|it| (it < new) == (side == Side::Above) && it.abs_diff(new) <= 3 * COMPANY)
        })
    }

    /// Whether the lines on both sides of `line` have closed up, so that it left by itself.
    pub fn left_by_itself(&self, line: u32) -> bool {
        let [above, below] =
            [Side::Above, Side::Below].map(|side| Self::nearest_filled(self.old, line, side));
        let (neighbour, across, side) = match (above, below) {
            (Some(above), _) => (above, below, Side::Below),
            (None, Some(below)) => (below, None, Side::Above),
            (None, None) => return false,
        };
        let hash = |version: &Version, line: Option<u32>| line.and_then(|it| version.hash(it));
        self.twins(neighbour)
            .any(|it| hash(self.new, Self::nearest_filled(self.new, it, side)) == hash(self.old, across))
    }

    /// A `}` is wherever the block that it closed now ends.
    fn closer_of_placed_opener(&self, line: u32) -> Option<u32> {
        let closer = self.old.shape(line);
        (closer.kind == Kind::Closer && self.old.omitted.is_none()).then_some(())?;
        let ends_block = |version: &Version, line: u32, indent: u8| {
            version.shape(line).kind != Kind::Blank && version.shape(line).indent <= indent
        };
        let opener = (0..line).rev().take(BLOCK_REACH).find(|it| ends_block(self.old, *it, closer.indent))?;
        let shape = self.old.shape(opener);
        (shape.indent == closer.indent && shape.kind >= Kind::Stock).then_some(())?;
        let Spot::At(opener) = self.find(opener, None) else { return None };
        let indent = self.new.shape(opener).indent;
        let end = (opener + 1..self.new.line_count())
            .take(BLOCK_REACH)
            .find(|it| ends_block(self.new, *it, indent))?;
        (self.same_text(line, end) && self.new.shape(end).indent == indent).then_some(end)
    }

    fn unique_with_neighbours(&self, line: u32) -> Option<u32> {
        let mut new: Vec<_> = self.twins(line).collect();
        let itself = Prover { new: self.old, ..*self };
        let mut old: Vec<_> = itself.twins(line).collect();
        if new.len().max(old.len()) > MAX_TWINS {
            return None;
        }
        let mut distinctive = u32::from(self.old.shape(line).kind == Kind::Distinctive);
        for radius in 1..=MAX_WINDOW {
            for side in [Side::Above, Side::Below] {
                let Some(neighbour) = side.step(line, radius).filter(|it| *it < self.old.line_count()) else {
                    self.old.omitted.is_none().then_some(())?;
                    continue;
                };
                distinctive += u32::from(self.old.shape(neighbour).kind == Kind::Distinctive);
                new.retain(|twin| side.step(*twin, radius).is_some_and(|it| self.same_text(neighbour, it)));
                old.retain(|twin| side.step(*twin, radius).is_some_and(|it| itself.same_text(neighbour, it)));
            }
            if let ([found], [_]) = (&new[..], &old[..]) {
                // An excerpt cannot see the twins that it had, so it needs more of its window.
                let is_plain = self
                    .old
                    .omitted
                    .map_or(radius == 1 && distinctive >= 2, |_| radius >= 3 && distinctive >= 3);
                if is_plain || distinctive >= 1 && self.mapped(line) == Some(*found) {
                    return Some(*found).filter(|it| !self.has_rival(line, *it));
                }
            }
        }
        None
    }

    /// The diff's answer, if all above the line is unchanged or a run that leaves the block agrees.
    fn in_unchanged_run(&self, line: u32, loose: Option<Slot>) -> Option<u32> {
        if self.diff?().unchanged_through(line) {
            return Some(line);
        }
        let is_distinctive = self.old.shape(line).kind == Kind::Distinctive;
        self.mapped(line)
            .filter(|new| is_distinctive && loose.is_some_and(|slot| slot.line == *new && !slot.is_edge))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cite::scan::Language;

    /// Where the `line`th word of `old` is proved to be in `new`, with a line for each word.
    fn placed(old: &str, line: u32, new: &str) -> Option<u32> {
        let [old, new] =
            [old, new].map(|it| Version::new(Language::of(b"a.py"), it.replace(' ', "\n").into()));
        match (Prover { old: &old, new: &new, diff: None }).find(line, None) {
            Spot::At(line) => Some(line),
            _ => None,
        }
    }

    // gates: pin never a wrong repair
    #[test]
    fn a_line_is_placed_only_where_its_text_is_and_nothing_else_fits() {
        assert_eq!(placed("apple() berry() cherry()", 1, "fig() apple() berry() cherry()"), Some(2));
        assert_eq!(placed("apple()", 0, "fig() apple()"), Some(1));
        assert_eq!(placed("apple() berry() cherry()", 1, "apple() plum() cherry() berry()"), None);
        assert_eq!(placed("apple()", 0, "fig() apple() plum() apple() kiwi()"), None);
        assert_eq!(placed("fig() apple() plum() apple() kiwi()", 1, "lime() apple() pear()"), None);
        assert_eq!(placed("fig() return plum()", 1, "lime() pear() return kiwi()"), None);
    }
}
