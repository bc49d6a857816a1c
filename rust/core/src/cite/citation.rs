//! The verdict on one citation.

use std::sync::Arc;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::anchor::LeadKind;
use super::definition::Step;
use super::reader::Blob;
use super::resolve::Respelling;
use super::scan::Lines;
use super::timeline::Timeline;
use super::trail::Site;
use crate::git::{Node, Oid};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Fresh,
    Moved,
    Resized,
    Changed,
    Ambiguous,
    Invalid,
    Misnamed,
    Archived,
    /// Only for `path::Name`.
    NoSuchName,
    #[default]
    Unchecked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    // Why it is unchecked.
    NoSuchFile,
    UntrackedFile,
    WrittenBeforeItsFile,
    AmbiguousPath,
    NoOwner,
    OtherBranch,
    OtherProject,
    OtherRepository,
    UnclearCommit,
    UnclearNumber,
    AbsolutePath,
    Example,
    Vendored,
    Migration,
    InGitLfs,
    UnknownCommit,
    NotText,
    Wordless,
    Indistinct,
    Ignored,
    UndatedArchive,
    UnmergedFile,
    ShallowHistory,
    MissingObject,
    SubmoduleAbsent,
    UndatedReference,
    AboutElsewhere,
    UnclearName,
    UnclearCommand,
    RelativeLines,
    // Why it is invalid.
    Backwards,
    LineZero,
    PastTheEnd,
    RemovedFile,
    NearName,
    // Why it is ambiguous, though the anchor was found.
    StaleRepair,
    Amended,
    // How it changed.
    Rewritten,
    FileDeleted,
    // Why a proved move is not repaired.
    Approximate,
    NameDisagrees,
    SharedPath,
    LinkedHeading,
    LinkLabel,
    UnwritablePath,
    UnstagedTarget,
    Generated,
    LeftItsOwnFile,
    // A misnamed citation whose anchor has moved or changed too.
    Drifted,
}

impl Reason {
    pub(super) fn means_missing_history(self) -> bool {
        matches!(self, Self::ShallowHistory | Self::MissingObject)
    }

    pub(super) fn means_no_file(self) -> bool {
        matches!(
            self,
            Self::NoSuchFile | Self::UntrackedFile | Self::WrittenBeforeItsFile | Self::SubmoduleAbsent
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub path: BString,
    pub lines: Lines,
}

/// The likeliest place, where none is proved. Only a confident one is ever written, and only on request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guess {
    pub place: Place,
    pub is_confident: bool,
}

/// A version of a file, from which lines can be quoted later.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    /// The submodule that holds it; empty for the superproject.
    pub(super) mount: BString,
    pub(super) blob: Blob,
}

/// A commit, as a report names it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Commit {
    /// `None` for changes that are not committed.
    pub id: Option<Oid>,
    /// Seconds since the epoch, on the author's wall clock.
    pub time: i64,
}

/// In a merge, what one side did to a citation that the other did not.
#[derive(Clone, Copy, Default)]
pub(super) struct OneSided {
    /// The commit that pointed it at other code.
    pub aimed_in: Option<Node>,
    /// It was given another path.
    pub is_respelled: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Verdict {
    pub status: Status,
    pub reason: Option<Reason>,
    pub edited: bool,
    /// The commit in which its present numbers were written.
    pub born: Option<Commit>,
    /// The commit since which it has been wrong.
    pub broken_by: Option<Commit>,
    /// That commit deleted the cited text, as opposed to editing or moving it.
    pub was_deleted: bool,
    /// Its birth was taken from `--base`.
    pub rebased: bool,
    /// The file that it resolved to at birth, and that file's text then.
    pub target: Option<BString>,
    pub then: Option<Content>,
    /// The cited lines in `then`, where a record makes them differ from the written ones.
    pub lines_then: Option<Lines>,
    /// The file that it is about today, and that file's text.
    pub home: Option<BString>,
    pub today: Option<Content>,
    /// Today's text of the file that it names, where the anchor has left that file.
    pub left_behind: Option<Content>,
    pub left_its_file: bool,
    /// Where the anchor is, if not where the citation says.
    pub now: Option<Place>,
    /// The places that fit equally well, or the file that may have been meant.
    pub hints: Vec<Place>,
    pub guess: Option<Guess>,
    /// Why the guess cannot be written, however confident it is.
    pub guess_obstacle: Option<Reason>,
    /// The lost text; the name that a definition is guessed to have now; or the name, the quotation or the words that are elsewhere, and which of these they are.
    pub detail: Option<String>,
    pub lead: Option<LeadKind>,
    /// The name beside it held at birth.
    pub name_held: bool,
    /// A repair must write this path too.
    pub respelling: Option<Respelling>,
    /// History alone gives the anchor that its record holds.
    pub record_agrees: bool,
    /// Its anchor is that of a record, and not that of its history.
    pub is_by_record: bool,
    /// The committed record that seemed to be its own is not.
    pub(super) record_superseded: bool,
    /// For `path::Name`: the hash of the definition's code, if that has changed since the citation was written.
    pub edited_code: Option<u64>,
    /// That was asked, and this clone cannot tell.
    pub has_unknown_edits: bool,
    /// This and the two fields below are not kept between runs, so they are there only if stories are wanted.
    #[serde(skip)]
    pub(super) one_sided: OneSided,
    /// For `path::Name`: the commits that moved, renamed or removed the definition.
    #[serde(skip)]
    pub(super) steps: Vec<(Arc<Timeline>, Step)>,
    /// Where its trail began, so that it can be told in full on request.
    #[serde(skip)]
    pub(super) origin: Option<(Site, Lines)>,
}

impl Verdict {
    pub(super) fn because(status: Status, reason: Reason) -> Self {
        Self { status, reason: Some(reason), ..Self::default() }
    }

    pub(super) fn unchecked(reason: Reason) -> Self {
        Self::because(Status::Unchecked, reason)
    }

    /// Turns a proved move into a guess.
    pub(super) fn doubted(mut self, reason: Reason) -> Self {
        if let Some(place) = self.now.take_if(|_| self.reason != Some(Reason::UnstagedTarget)) {
            (self.status, self.reason, self.respelling) = (Status::Ambiguous, Some(reason), None);
            (self.hints, self.guess) = (vec![place.clone()], Some(Guess { place, is_confident: true }));
        }
        self
    }

    pub fn is_repairable(&self) -> bool {
        matches!(self.status, Status::Moved | Status::Resized) && self.reason.is_none()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Citation {
    /// Indices into the survey's files, and into that file's mentions.
    pub file: usize,
    pub mention: usize,
    pub verdict: Verdict,
    /// The same for one citation in any later commit, wherever its paragraph goes.
    pub identity: u128,
    /// The indices among the request's records of the committed one that speaks for it, and of the local one.
    pub record: Option<usize>,
    pub local_record: Option<usize>,
    /// The commit in which it was first written, whatever its numbers were then.
    pub first_written: Option<Commit>,
    /// The numbers that it has had, newest first, each with the commit that wrote them.
    pub(super) numbers: Vec<(Lines, Option<Oid>)>,
}

impl Citation {
    pub fn was_renumbered(&self) -> bool {
        self.numbers.len() > 1
    }
}
