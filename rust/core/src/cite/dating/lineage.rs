//! The past of one citation.

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::cite::scan::{Cited, Context, Spelling};
use crate::git::Oid;

/// Earlier numbers are kept to tell what a renumbering was meant for.
const MAX_NUMBERINGS: usize = 12;

/// A commit in which somebody wrote the citation's path or its numbers, or replaced its words or its list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Writing {
    /// `None` if it is not committed yet.
    pub commit: Option<Oid>,
    pub file: BString,
    pub blob: Oid,
    /// Its position among the mentions of that blob.
    pub index: u32,
    pub spelling: Spelling,
    pub cited: Cited,
    pub context: Context,
    /// Its words or its anchor say that it is the citation of the writing before, and not merely its position.
    pub is_firmly_paired: bool,
}

/// What lies before the oldest writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// Nothing, or nothing that matters.
    #[default]
    Known,
    Shallow,
    Missing(Oid),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lineage {
    /// Newest first. Of a citation that was renumbered very often, only the newest.
    pub writings: Vec<Writing>,
    /// The commit of the oldest writing, be it among `writings` or not; `None` if that is not committed.
    pub first_commit: Option<Oid>,
    pub origin: Origin,
}

impl Lineage {
    /// The runs of writings that share their numbers, newest first.
    pub fn numberings(&self) -> impl Iterator<Item = &[Writing]> {
        self.writings.chunk_by(|a, b| a.cited == b.cited)
    }

    /// What hides the birth of the numbers that are `age` renumberings old, if anything does.
    pub fn origin_of(&self, age: usize) -> Origin {
        if self.numberings().nth(age + 1).is_some() { Origin::Known } else { self.origin }
    }

    /// Adds an older writing.
    pub(super) fn push(&mut self, writing: Writing) {
        self.first_commit = writing.commit;
        if self.numberings().nth(MAX_NUMBERINGS).is_none() {
            self.writings.reserve_exact(1); // most lineages hold one
            self.writings.push(writing);
        }
    }

    /// Continues with the lineage of the same citation in an earlier version.
    pub(super) fn splice(&mut self, earlier: Self) {
        earlier.writings.into_iter().for_each(|writing| self.push(writing));
        (self.first_commit, self.origin) = (earlier.first_commit.or(self.first_commit), earlier.origin);
    }
}
