//! The ruling on one reference.

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::cite::citation::{Commit, Place, Reason, Status};
use crate::cite::definition::{Proof, Step};
use crate::cite::quote::Quote;
use crate::cite::scan::{Claim, Lines};
use crate::git::Node;

/// The part of a reference that no longer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    Path,
    Name,
    /// A page has a name without a path or `()`, and its definition was removed without a successor. Often it has only
    /// gone to another project.
    RemovedName,
    Heading,
    Command,
    Quotation,
}

/// What to write in place of a reference's parts.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mending {
    pub path: Option<BString>,
    /// For the same path in the text of a link.
    pub echo: Option<BString>,
    /// For the name, the fragment or the quoted lines.
    pub text: Option<BString>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ruling {
    /// `Fresh` if it holds, `Moved` if it is proved where its subject went, and `Changed` if it is not.
    pub status: Status,
    pub fault: Option<Fault>,
    /// Why it is unchecked, or why it cannot be mended.
    pub reason: Option<Reason>,
    /// The file or the folder that it meant when it was written; for one that holds, the one that it means.
    pub target: Option<BString>,
    /// Where its subject is today, or is guessed to be.
    pub home: Option<BString>,
    pub lines: Option<Lines>,
    pub proof: Proof,
    pub mending: Option<Mending>,
    pub born: Option<Commit>,
    pub broken_by: Option<Commit>,
    /// This and the steps are not kept between runs, so they are there only if stories are wanted.
    #[serde(skip)]
    pub(in crate::cite) born_in: Option<Node>,
    /// The commits that moved, renamed or removed its subject, oldest first.
    #[serde(skip)]
    pub(in crate::cite) steps: Vec<Step>,
    /// The name or the heading that its definition is guessed to have now.
    pub new_name: Option<String>,
    /// Its name was never defined in its file, so only its path was checked.
    pub is_only_a_path: bool,
    /// Other files on which the ruling depends.
    pub related: Vec<BString>,
    /// The hash of a definition's code, if that has changed since the reference was written.
    pub edited_code: Option<u64>,
    /// The first quoted line that its file no longer has.
    pub lost_text: Option<String>,
    /// What stands today where the quoted lines were.
    pub quote: Quote,
}

impl Ruling {
    fn new(status: Status) -> Self {
        Self {
            status,
            fault: None,
            reason: None,
            target: None,
            home: None,
            lines: None,
            proof: Proof::WeakGuess,
            mending: None,
            born: None,
            broken_by: None,
            born_in: None,
            steps: Vec::new(),
            new_name: None,
            is_only_a_path: false,
            related: Vec::new(),
            edited_code: None,
            lost_text: None,
            quote: Quote::new(),
        }
    }

    pub(super) fn holds(target: Option<BString>) -> Self {
        Self { home: target.clone(), target, ..Self::new(Status::Fresh) }
    }

    pub(in crate::cite) fn unchecked(reason: Reason) -> Self {
        Self { reason: Some(reason), ..Self::new(Status::Unchecked) }
    }

    pub(super) fn broken(fault: Fault, target: BString, born: Node, steps: Vec<Step>) -> Self {
        Self {
            fault: Some(fault),
            target: Some(target),
            born_in: Some(born),
            steps,
            ..Self::new(Status::Changed)
        }
    }

    /// Adds where its subject went. Without a `mending`, that cannot be written in the reference's own way.
    pub(super) fn gone_to(self, home: BString, proof: Proof, mending: Option<Mending>) -> Self {
        Self {
            status: if proof == Proof::Proved { Status::Moved } else { Status::Changed },
            reason: mending.is_none().then_some(Reason::UnwritablePath),
            home: Some(home),
            proof,
            mending,
            ..self
        }
    }

    pub(super) fn held_back(self, reason: Reason) -> Self {
        if self.mending.is_some() { Self { mending: None, reason: Some(reason), ..self } } else { self }
    }

    /// For a folder or a whole file, the place is its first line.
    pub fn place(&self) -> Option<Place> {
        Some(Place { path: self.home.clone()?, lines: self.lines.unwrap_or(Lines::one(1)) })
    }
}

#[derive(Serialize, Deserialize)]
pub struct CheckedReference {
    /// Indices into the survey's files, and into that file's references.
    pub file: usize,
    pub reference: usize,
    pub ruling: Ruling,
}

impl CheckedReference {
    /// The files that it is about, besides its page.
    pub(in crate::cite) fn files(&self) -> impl Iterator<Item = &BString> {
        self.ruling.target.iter().chain(&self.ruling.home).chain(&self.ruling.related)
    }

    /// The page and the line of the heading that it links to, if it is such a link and holds.
    pub fn linked_heading(&self, claim: &Claim) -> Option<(BString, u32)> {
        (matches!(claim, Claim::Heading(_)) && self.ruling.status == Status::Fresh).then_some(())?;
        Some((self.ruling.home.clone()?, self.ruling.lines?.start))
    }
}
