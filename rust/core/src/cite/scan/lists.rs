//! Citations that follow one another with no words of their own, and so are told apart by their neighbours.

use std::ops::Range;

use super::Mention;

/// How many items on each side of one are its neighbours.
const REACH: usize = 4;

/// The lists among `mentions`, as ranges of their positions. A citation in words of its own is a list of one.
pub fn all(mentions: &[Mention]) -> impl Iterator<Item = Range<usize>> {
    mentions.chunk_by(is_next).scan(0, |end, list| {
        *end += list.len();
        Some(*end - list.len()..*end)
    })
}

/// A blank line may part two items, but a heading parts two lists.
fn is_next(first: &Mention, second: &Mention) -> bool {
    first.context.near == second.context.near && second.start.line <= first.end.line + 2
}

/// The list that `index` is in, or as much of it as lies within `reach` items.
pub fn around(mentions: &[Mention], index: usize, reach: usize) -> Range<usize> {
    let continues = |at: &usize| is_next(&mentions[*at], &mentions[at + 1]);
    let before = (0..index).rev().take(reach).take_while(continues).count();
    index - before..index + 1 + (index..mentions.len() - 1).take(reach).take_while(continues).count()
}

pub fn are_same(a: &[Mention], b: &[Mention]) -> bool {
    a.iter()
        .map(|item| (item.key(), item.context.near))
        .eq(b.iter().map(|item| (item.key(), item.context.near)))
}

/// The first lines that the items before and after one cite, in the order of the list.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Neighbours(pub Vec<u32>, pub Vec<u32>);

impl Neighbours {
    /// `None` unless the mention is in a list with others, or has no words.
    pub fn of(mentions: &[Mention], index: usize) -> Option<Self> {
        let list = around(mentions, index, REACH);
        let starts = |items: &[Mention]| items.iter().filter_map(|item| Some(item.lines()?.start)).collect();
        (list.len() > 1 || !mentions[index].context.has_words())
            .then(|| Self(starts(&mentions[list.start..index]), starts(&mentions[index + 1..list.end])))
    }

    /// A citation without words has none if it stands alone.
    pub fn are_any(&self) -> bool {
        !self.0.is_empty() || !self.1.is_empty()
    }

    /// Whether the list may be the same one after a few items were added, removed, swapped or changed.
    pub fn are_like(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|Self(before, after)| [&before[..], after].concat());
        let shared = own.iter().filter(|line| theirs.contains(line)).count();
        let in_place = own.iter().zip(&theirs).filter(|(a, b)| a == b).count();
        let has_same_shape = (self.0.len(), self.1.len()) == (other.0.len(), other.1.len());
        4 * shared >= 3 * own.len().min(theirs.len()) || has_same_shape && in_place + 1 >= own.len()
    }
}
