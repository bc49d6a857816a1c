//! The hunks of a `-U0` diff, and the map from old lines to new ones that they give.
//!
//! Lines count from 0 here. A diff pairs look-alike lines freely, so a mapped line is a
//! candidate and never a proof.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl Hunk {
    /// From the numbers of `@@ -start,count +start,count @@`.
    ///
    /// A side with a count of 0 holds no line: it names the line after which the other side goes.
    pub fn from_header(old: (u32, u32), new: (u32, u32)) -> Self {
        let side =
            |(start, count): (u32, u32)| if count == 0 { start..start } else { start - 1..start - 1 + count };
        Self { old: side(old), new: side(new) }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Mapped {
    Kept(u32),
    /// The line is in a hunk; these lines, perhaps none, stand in that hunk's place.
    Replaced(Range<u32>),
}

pub struct LineMap {
    hunks: Vec<Hunk>,
}

impl LineMap {
    pub fn new(hunks: Vec<Hunk>) -> Self {
        Self { hunks }
    }

    /// Diffs two files, given as the hashes of their lines.
    pub fn between(old: &[u64], new: &[u64]) -> Self {
        let mut input = InternedInput::default();
        input.update_before(old.iter().copied());
        input.update_after(new.iter().copied());
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        Self::new(diff.hunks().map(|hunk| Hunk { old: hunk.before, new: hunk.after }).collect())
    }

    /// One hunk from the first difference to the last.
    pub fn coarse(old: &[u64], new: &[u64]) -> Self {
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let between = |lines: &[u64]| head as u32..(lines.len() - tail) as u32;
        Self::new(Vec::from_iter((old != new).then(|| Hunk { old: between(old), new: between(new) })))
    }

    pub fn map(&self, line: u32) -> Mapped {
        let passed = self.hunks.partition_point(|hunk| hunk.old.end <= line);
        match (self.hunks.get(passed), self.hunks[..passed].last()) {
            (Some(hunk), _) if hunk.old.start <= line => Mapped::Replaced(hunk.new.clone()),
            (_, Some(above)) => Mapped::Kept(above.new.end + (line - above.old.end)),
            (_, None) => Mapped::Kept(line),
        }
    }

    /// Whether the two files agree from their first line through this one.
    pub fn unchanged_through(&self, line: u32) -> bool {
        self.hunks.first().is_none_or(|hunk| line < hunk.old.start)
    }
}
