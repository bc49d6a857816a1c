//! Records tie one occurrence of a citation to its anchor, and outrank history.

mod assign;

use std::fmt::Write;

use bstr::BString;
use serde::{Deserialize, Serialize};

pub(super) use self::assign::{Subject, assign, share_with_doubles};
use super::anchor::Excerpt;
use super::scan::lists::Neighbours;
use super::scan::{Context, Lines};
use crate::git::Oid;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The citing file.
    pub file: BString,
    /// The path as the citation spells it.
    pub written: BString,
    /// The citation's numbers when the record was made. A repair since then may have left the record as it was.
    pub lines: Lines,
    pub context: Context,
    pub target: BString,
    pub anchor: String,
    /// For an item of a list, whose words do not tell it from the others. Early records lack them.
    pub neighbours: Option<Neighbours>,
    /// Present in the records that `--fix` keeps of its own rewrites.
    pub local: Option<Local>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Local {
    /// The committed numbers that the rewrite replaced.
    pub replaced: Option<Lines>,
    /// How often the citation has had these numbers. Once more, and somebody else wrote them.
    pub times: u32,
    /// The commit that was checked out. Numbers that it had already are not those of this rewrite.
    pub head: Option<Oid>,
}

impl Record {
    pub fn is_well_formed(&self) -> bool {
        Excerpt::parse(&self.anchor, self.lines).is_some()
    }

    /// Whether it was made for an item with just these neighbours.
    pub(super) fn is_for_this_very_list(&self, neighbours: Option<&Neighbours>) -> bool {
        self.neighbours.as_ref() == neighbours && neighbours.is_some_and(Neighbours::are_any)
    }

    /// An item of a list has only its numbers and its neighbours to be known by. This tells whether they differ.
    pub(super) fn may_be_for_any_item(&self, lines: Option<Lines>, neighbours: Option<&Neighbours>) -> bool {
        let is_for_an_item = self.neighbours.is_some() || !self.context.has_words();
        is_for_an_item && lines != Some(self.lines)
            || self.neighbours.as_ref().zip(neighbours).is_some_and(|(then, now)| !then.are_like(now))
    }
}

/// A context as records store it: hex digits, four a word and then eight for `wide`.
pub fn write_context(context: &Context) -> String {
    let mut text = String::new();
    context
        .near
        .as_flattened()
        .iter()
        .for_each(|word| write!(text, "{word:04x}").expect("writing to a string"));
    format!("{text}{:08x}", context.wide)
}

pub fn parse_context(text: &str) -> Option<Context> {
    let mut context = Context::default();
    let words = context.near.as_flattened_mut();
    let (near, wide) = text.split_at_checked(4 * words.len())?;
    for (at, word) in words.iter_mut().enumerate() {
        *word = u16::from_str_radix(near.get(4 * at..4 * at + 4)?, 16).ok()?;
    }
    Some(Context { wide: u32::from_str_radix(wide, 16).ok()?, ..context })
}
