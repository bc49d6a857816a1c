//! A view of one citation in a survey. Nothing crosses to Python until it is asked for.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use gates_core::cite::scan::lists::Neighbours;
use gates_core::cite::scan::{Cited, Mention};
use gates_core::cite::{self, Verdict, record};
use pyo3::prelude::*;

use crate::convert::{FsStr, PyNeighbours, neighbours_to_python, pair, path_to_python};
use crate::errors::to_python;
use crate::records::Place;
use crate::story::{Commit, Guess};

#[pyclass(frozen, module = "gates._core")]
pub struct Citation {
    pub survey: Arc<cite::Survey>,
    #[pyo3(get)]
    pub index: usize,
}

impl Citation {
    fn inner(&self) -> &cite::Citation {
        &self.survey.citations[self.index]
    }

    fn mention(&self) -> &Mention {
        self.survey.mention(self.inner())
    }

    /// "Line 10 above" is shown with the path of its own file.
    fn written_path(&self) -> &[u8] {
        let spelling = &self.mention().spelling;
        if spelling.is_own_file() { &self.survey.files[self.inner().file].path } else { &spelling.path }
    }

    fn spelled_with(&self, path: &[u8]) -> FsStr {
        let mut spelled = Vec::with_capacity(path.len() + 16);
        spelled.extend_from_slice(path);
        let written = match &self.mention().cited {
            Cited::Lines(lines) => write!(spelled, ":{lines}"),
            Cited::Name(name) => write!(spelled, "::{name}"),
        };
        written.expect("writing to memory");
        FsStr(spelled.into())
    }

    fn verdict(&self) -> &Verdict {
        &self.inner().verdict
    }
}

#[pymethods]
impl Citation {
    #[getter]
    fn path(&self) -> FsStr {
        path_to_python(&self.survey.files[self.inner().file].path)
    }

    /// A report of many thousands would spend most of its time in asking for these one by one.
    #[getter]
    fn for_a_finding(&self) -> (FsStr, u32, u32, u32, u32, FsStr, u128) {
        let (line, column, end_line, end_column) = self.span();
        (self.path(), line, column, end_line, end_column, self.subject(), self.identity())
    }

    #[getter]
    fn line(&self) -> u32 {
        self.mention().start.line
    }

    #[getter]
    fn column(&self) -> u32 {
        self.mention().start.column
    }

    #[getter]
    fn span(&self) -> (u32, u32, u32, u32) {
        let Mention { start, end, .. } = self.mention();
        (start.line, start.column, end.line, end.column)
    }

    #[getter]
    fn text(&self) -> &str {
        &self.mention().text
    }

    #[getter]
    fn written(&self) -> FsStr {
        path_to_python(&self.mention().spelling.path)
    }

    #[getter]
    fn label(&self) -> FsStr {
        // Its own text shows an open end.
        if self.mention().tool.as_ref().is_some_and(|tool| tool.shows_code) {
            return path_to_python(self.mention().text.as_bytes());
        }
        self.spelled_with(self.written_path())
    }

    #[getter]
    fn subject(&self) -> FsStr {
        self.spelled_with(self.verdict().target.as_ref().unwrap_or(&self.mention().spelling.path))
    }

    #[getter]
    fn lines(&self) -> Option<(u32, u32)> {
        self.mention().lines().map(pair)
    }

    #[getter]
    fn symbol(&self) -> Option<&str> {
        if let Cited::Name(name) = &self.mention().cited { Some(name) } else { None }
    }

    #[getter]
    fn is_named(&self) -> bool {
        !self.mention().evidence.subjects.is_empty()
    }

    #[getter]
    fn context(&self) -> String {
        record::write_context(&self.mention().context)
    }

    #[getter]
    fn neighbours(&self) -> Option<PyNeighbours> {
        Neighbours::of(&self.survey.files[self.inner().file].scan.mentions, self.inner().mention)
            .map(neighbours_to_python)
    }

    #[getter]
    fn identity(&self) -> u128 {
        self.inner().identity
    }

    #[getter]
    fn record(&self) -> Option<usize> {
        self.inner().record
    }

    #[getter]
    fn local_record(&self) -> Option<usize> {
        self.inner().local_record
    }

    #[getter]
    fn is_by_record(&self) -> bool {
        self.verdict().is_by_record
    }

    #[getter]
    fn record_agrees(&self) -> bool {
        self.verdict().record_agrees
    }

    #[getter]
    fn status(&self) -> &'static str {
        self.verdict().status.into()
    }

    #[getter]
    fn reason(&self) -> Option<&'static str> {
        self.verdict().reason.map(Into::into)
    }

    #[getter]
    fn edited(&self) -> bool {
        self.verdict().edited
    }

    #[getter]
    fn born(&self) -> Option<Commit> {
        self.verdict().born.map(Into::into)
    }

    #[getter]
    fn first_written(&self) -> Option<Commit> {
        self.inner().first_written.map(Into::into)
    }

    #[getter]
    fn was_renumbered(&self) -> bool {
        self.inner().was_renumbered()
    }

    #[getter]
    fn broken_by(&self) -> Option<Commit> {
        self.verdict().broken_by.map(Into::into)
    }

    #[getter]
    fn was_deleted(&self) -> bool {
        self.verdict().was_deleted
    }

    #[getter]
    fn guess(&self) -> Option<Guess> {
        self.verdict().guess.clone().map(Guess)
    }

    #[getter]
    fn guess_obstacle(&self) -> Option<&'static str> {
        self.verdict().guess_obstacle.map(Into::into)
    }

    #[getter]
    fn lines_then(&self) -> Option<(u32, u32)> {
        self.verdict().lines_then.or(self.mention().lines()).map(pair)
    }

    #[getter]
    fn rebased(&self) -> bool {
        self.verdict().rebased
    }

    #[getter]
    fn target(&self) -> Option<FsStr> {
        self.verdict().target.as_ref().map(|path| path_to_python(path))
    }

    #[getter]
    fn home(&self) -> Option<FsStr> {
        self.verdict().home.as_ref().map(|path| path_to_python(path))
    }

    #[getter]
    fn now(&self) -> Option<Place> {
        self.verdict().now.as_ref().map(Place::from)
    }

    #[getter]
    fn hints(&self) -> Vec<Place> {
        self.verdict().hints.iter().map(Place::from).collect()
    }

    #[getter]
    fn detail(&self) -> Option<&str> {
        self.verdict().detail.as_deref()
    }

    #[getter]
    fn lead(&self) -> Option<&'static str> {
        self.verdict().lead.map(Into::into)
    }

    #[getter]
    fn is_in_archive(&self) -> bool {
        self.survey.files[self.inner().file].is_archive
    }

    #[getter]
    fn is_in_generated_file(&self) -> bool {
        self.survey.files[self.inner().file].provenance == cite::Provenance::Generated
    }

    #[getter]
    fn changes_path(&self) -> bool {
        self.verdict().respelling.is_some()
    }

    #[getter]
    fn is_in_tool_syntax(&self) -> bool {
        self.survey.is_in_tool_syntax(self.inner())
    }

    #[getter]
    fn left_its_file(&self) -> bool {
        self.verdict().left_its_file
    }

    #[getter]
    fn edited_code(&self) -> Option<u64> {
        self.verdict().edited_code
    }

    #[getter]
    fn has_unknown_edits(&self) -> bool {
        self.verdict().has_unknown_edits
    }

    fn length_at_birth(&self) -> PyResult<Option<u32>> {
        self.verdict().then.as_ref().map(|it| self.survey.line_count(it)).transpose().map_err(to_python)
    }

    fn names_today(&self) -> PyResult<Vec<String>> {
        self.verdict().today.as_ref().map_or(Ok(Vec::new()), |it| self.survey.names_in(it)).map_err(to_python)
    }
}

/// One of each kind of citation that a census tells apart, and how many there are of that kind.
#[pyfunction]
pub fn kinds_among(citations: Vec<Bound<'_, Citation>>) -> Vec<(Bound<'_, Citation>, usize)> {
    let (mut kinds, mut positions) = (Vec::new(), HashMap::new());
    for citation in citations {
        let it = citation.get();
        let marks = [
            it.symbol().is_some(),
            it.is_named(),
            it.edited(),
            it.is_in_generated_file(),
            it.has_unknown_edits(),
        ];
        let kind = (it.verdict().status as u8, it.verdict().reason.map(|reason| reason as u8), marks);
        let at = *positions.entry(kind).or_insert(kinds.len());
        if at == kinds.len() {
            kinds.push((citation, 0));
        }
        kinds[at].1 += 1;
    }
    kinds
}

/// Those whose status is one of `statuses`.
#[pyfunction]
pub fn with_status(
    mut citations: Vec<Bound<'_, Citation>>,
    statuses: Vec<String>,
) -> Vec<Bound<'_, Citation>> {
    citations.retain(|citation| statuses.iter().any(|status| status == citation.get().status()));
    citations
}
