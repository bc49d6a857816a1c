//! What a report tells about a citation: commits, guesses, quoted lines, and the chapters of `--why`.

use gates_core::cite::{self, Quote};
use gates_core::git::Oid;
use pyo3::prelude::*;

use crate::convert::{FsStr, path_to_python};
use crate::records::Place;

#[pyclass(frozen, module = "gates._core")]
pub struct Commit(cite::Commit);

#[pymethods]
impl Commit {
    #[getter]
    fn id(&self) -> Option<String> {
        self.0.id.map(Oid::to_hex)
    }

    #[getter]
    fn time(&self) -> i64 {
        self.0.time
    }
}

impl From<cite::Commit> for Commit {
    fn from(commit: cite::Commit) -> Self {
        Self(commit)
    }
}

#[pyclass(frozen, module = "gates._core")]
pub struct Guess(pub cite::Guess);

#[pymethods]
impl Guess {
    #[getter]
    fn place(&self) -> Place {
        Place::from(&self.0.place)
    }

    #[getter]
    fn is_confident(&self) -> bool {
        self.0.is_confident
    }
}

#[pyclass(frozen, get_all, module = "gates._core")]
pub struct Quotes {
    then: Quote,
    at_its_numbers: Quote,
    destination: Quote,
}

impl From<cite::Quotes> for Quotes {
    fn from(cite::Quotes { then, at_its_numbers, destination }: cite::Quotes) -> Self {
        Self { then, at_its_numbers, destination }
    }
}

#[pyclass(frozen, module = "gates._core")]
pub struct Chapter(pub cite::Chapter);

#[pymethods]
impl Chapter {
    #[getter]
    fn commit(&self) -> Commit {
        self.0.commit.into()
    }

    #[getter]
    fn subject(&self) -> &str {
        &self.0.subject
    }

    #[getter]
    fn turn(&self) -> &'static str {
        self.0.turn.into()
    }

    #[getter]
    fn place(&self) -> Option<Place> {
        self.0.place.as_ref().map(Place::from)
    }

    #[getter]
    fn became(&self) -> Option<FsStr> {
        self.0.became.as_ref().map(|became| path_to_python(became))
    }

    #[getter]
    fn quote(&self) -> Quote {
        self.0.quote.clone()
    }
}
