//! Reads Makefiles as GNU Make 4.4 does, and runs nothing.
//!
//! Make cannot remove a rule that it has read. So what only make can know (the environment, the output of a
//! command, an `eval`) is kept as a doubt, which stands in the way of `absent` and seldom of `declared`.

mod assign;
mod branches;
mod database;
mod expand;
mod lines;
mod names;
mod reader;
mod remake;
mod rules;
mod syntax;
mod variables;

use bstr::BString;

pub use database::{Answer, Makefile, Target, Verdict};
pub use lines::{Kind, Line};

/// Of all files together, each counted as often as it is included.
pub const MAX_BYTES: usize = 32 << 20;
pub const MAX_INCLUDES: usize = 1000;
/// Of conditionals, of includes, and of references.
pub const MAX_DEPTH: usize = 64;
/// A longer expansion counts as unknown.
pub const MAX_VALUE: usize = 1 << 20;
/// Bytes that expansion and the search for rules that remake a makefile may touch.
pub const MAX_WORK: usize = 64 << 20;

/// Stands for text that only make can know. No line that is read holds this byte.
const UNKNOWN: u8 = 0;

pub enum Entry {
    File(Vec<u8>),
    Missing,
    /// Something may be there, but it is not for us to read.
    Unreadable,
}

/// The folder in which make would run. Paths are as the Makefile spells them.
pub trait Folder {
    fn open(&mut self, path: &[u8]) -> Entry;
    fn may_exist(&mut self, path: &[u8]) -> bool;
}

/// An index into [`Makefile::files`], and a line from 1, or 0 for the whole file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Truth {
    #[default]
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn of(fact: bool) -> Self {
        if fact { Self::Yes } else { Self::No }
    }

    /// What is known when it is one or the other.
    fn either(self, other: Option<Self>) -> Self {
        if other.is_none_or(|other| other == self) { self } else { Self::Maybe }
    }
}

/// None if make would open no file in the folder.
pub fn read(folder: &mut dyn Folder) -> Option<Makefile> {
    let name =
        ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|it| folder.may_exist(it.as_bytes()))?;
    let mut remade = Vec::<BString>::new();
    // A file that make may rewrite is known only at the end, and what it bound must then be forgotten.
    for pass in 0.. {
        let mut makefile = reader::Reader::new(folder, &remade).read_main(name.as_bytes());
        let found = makefile.remade_files(folder);
        if found.first() == Some(&0) {
            makefile.refuse_as_remade();
        }
        let before = remade.len();
        let suspects =
            if pass > 0 && !found.is_empty() { (1..makefile.files.len()).collect() } else { found };
        remade.extend(suspects.into_iter().map(|file| makefile.files[file].clone()));
        if remade.len() == before || makefile.refusal.is_some() || pass == 2 {
            return Some(makefile);
        }
    }
    None
}
