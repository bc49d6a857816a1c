//! Everything that can stop the engine. Each message names its cause and its remedy.

use std::path::PathBuf;

use bstr::BString;

use crate::git::Oid;
use crate::inputs::{Input, note};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not inside a git repository; run gates from a checkout", .0.display())]
    NotARepository(PathBuf),
    #[error("{} is a bare repository; run gates from a checkout of it", .0.display())]
    Bare(PathBuf),
    /// The `git` program was needed, and the text says why it gave no answer.
    #[error("{0}")]
    Program(String),
    #[error("git's index, {}, is missing; run `git reset` to make it anew", .0.display())]
    NoIndex(PathBuf),
    #[error("{0} is too large to read, at over 64 MiB; if it should not be, restore it from git")]
    TooLarge(BString),
    #[error("`{0}` names no commit here; check the spelling, or fetch it")]
    UnknownRevision(String),
    #[error("`{0}` and HEAD share no commit; in a shallow clone, run `git fetch --unshallow`")]
    NoMergeBase(String),
    #[error(
        "git object {0} is missing or damaged; in a partial clone pass `--fetch`, and otherwise run `git fsck`"
    )]
    MissingObject(Oid),
    #[error("cannot read {}: {cause}; check its permissions", .path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("cannot read {what}: {cause}; see whether `git status` works here")]
    Git { what: &'static str, cause: String },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn git<E: std::fmt::Display>(what: &'static str) -> impl FnOnce(E) -> Self {
        move |cause| Self::Git { what, cause: cause.to_string() }
    }
}

/// Turns a missing object into `None`, for callers that can go on without it.
pub(crate) fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Error::MissingObject(_)) => {
            note(Input::MissingObject);
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
