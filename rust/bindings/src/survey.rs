//! A finished survey: its findings, and the batch calls that act on them.

use std::sync::Arc;

use bstr::ByteSlice;
use gates_core::cite::{self, Destination, Order, Quote};
use gates_core::progress::Progress;
use gates_core::text::Position;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::citation::Citation;
use crate::convert::{self, FsStr, PyRecord, path_from_python, path_to_python};
use crate::errors::{supervised, to_python};
use crate::records::{DriftedSubmodule, Figure, IdleIgnore, Place, Repair, Rewrite, Span};
use crate::reference::Reference;
use crate::story::{Chapter, Quotes};

fn span(start: Position, end: Position) -> Span {
    (start.line, start.column, end.line, end.column)
}

fn replacement((start, end, text): (Position, Position, bstr::BString)) -> (Span, String) {
    (span(start, end), text.to_str_lossy().into_owned())
}

fn paths(paths: &[bstr::BString]) -> Vec<FsStr> {
    paths.iter().map(|path| path_to_python(path)).collect()
}

#[pyclass(frozen, module = "gates._core")]
pub struct Survey {
    pub inner: Arc<cite::Survey>,
    pub progress: Arc<Progress>,
}

impl Survey {
    fn path(&self, file: usize) -> FsStr {
        path_to_python(&self.inner.files[file].path)
    }

    /// Asks one question about many citations, on all cores, and so that each target is read once.
    fn batch<T: Send + 'static>(
        &self,
        py: Python<'_>,
        indices: Vec<usize>,
        ask: impl Fn(&cite::Survey, usize) -> gates_core::error::Result<T> + Send + Sync + 'static,
    ) -> PyResult<Vec<T>> {
        let survey = self.inner.clone();
        supervised(py, &self.progress, None, move || {
            let mut order: Vec<_> = indices.into_iter().enumerate().collect();
            order.sort_by_key(|(_, index)| &survey.citations[*index].verdict.home);
            let answers = order.into_par_iter().map(|(at, index)| Ok((at, ask(&survey, index)?)));
            let mut answers = answers.collect::<gates_core::error::Result<Vec<_>>>()?;
            answers.sort_by_key(|(at, _)| *at);
            Ok(answers.into_iter().map(|(_, answer)| answer).collect())
        })
    }
}

#[pymethods]
impl Survey {
    fn citations(&self) -> Vec<Citation> {
        (0..self.inner.citations.len()).map(|index| Citation { survey: self.inner.clone(), index }).collect()
    }

    fn references(&self) -> Vec<Reference> {
        (0..self.inner.references.len())
            .map(|index| Reference { survey: self.inner.clone(), index })
            .collect()
    }

    #[getter]
    fn references_left_alone(&self) -> usize {
        self.inner.passed_references.left_alone
    }

    #[getter]
    fn foreign_names(&self) -> usize {
        self.inner.passed_references.foreign
    }

    fn story_of_reference(&self, index: usize) -> PyResult<Vec<Chapter>> {
        Ok(self.inner.story_of_reference(index).map_err(to_python)?.into_iter().map(Chapter).collect())
    }

    fn replacements_of_reference(&self, index: usize) -> PyResult<Vec<(Span, String)>> {
        Ok(self
            .inner
            .replacements_of_reference(index)
            .map_err(to_python)?
            .into_iter()
            .map(replacement)
            .collect())
    }

    fn can_be_names(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Vec<bool>> {
        self.batch(py, indices, |survey, index| Ok(survey.as_name(index)?.is_some()))
    }

    fn figures(&self) -> Vec<Figure> {
        let figures = self.inner.figures.iter().map(|it| Figure {
            path: self.path(it.file),
            line: it.figure.at.line,
            column: it.figure.at.column,
            number: it.figure.number.clone(),
            unit: it.figure.unit.clone(),
            documents: paths(&it.documents),
            is_there: it.is_there,
            is_gone: it.is_gone,
        });
        figures.collect()
    }

    fn idle_ignores(&self) -> Vec<IdleIgnore> {
        let idle = self.inner.idle_ignores.iter().map(|(file, it)| IdleIgnore {
            path: self.path(*file),
            line: it.at.line,
            column: it.at.column,
            fault: it.fault.map(Into::into),
        });
        idle.collect()
    }

    fn drifted_submodules(&self) -> Vec<DriftedSubmodule> {
        let drifted =
            self.inner.drifted_submodules.iter().map(|(path, gitlink, checkout)| DriftedSubmodule {
                path: path_to_python(path),
                recorded: gitlink.to_string(),
                checked_out: checkout.to_string(),
            });
        drifted.collect()
    }

    #[getter]
    fn absent_submodules(&self) -> Vec<FsStr> {
        paths(&self.inner.absent_submodules)
    }

    #[getter]
    fn orphaned_records(&self) -> Vec<usize> {
        self.inner.orphaned_records.clone()
    }

    #[getter]
    fn has_orphaned_committed_records(&self) -> bool {
        self.inner.orphaned_records.iter().any(|index| self.inner.records[*index].local.is_none())
    }

    #[getter]
    fn scanned_files(&self) -> usize {
        self.inner.census.scanned
    }

    #[getter]
    fn judged_pages(&self) -> usize {
        self.inner.judged_pages
    }

    /// The citing files whose results this survey has.
    fn pages(&self) -> Vec<FsStr> {
        self.inner.files.iter().map(|file| path_to_python(&file.path)).collect()
    }

    #[getter]
    fn excluded_files(&self) -> usize {
        self.inner.census.excluded
    }

    #[getter]
    fn unread_files(&self) -> Vec<(FsStr, &'static str)> {
        self.inner.census.unread.iter().map(|(path, why)| (path_to_python(path), why.into())).collect()
    }

    #[getter]
    fn unmatched_paths(&self) -> Vec<FsStr> {
        paths(&self.inner.census.unmatched_paths)
    }

    fn wanted_objects(&self) -> Vec<String> {
        self.inner.wanted_objects().iter().map(ToString::to_string).collect()
    }

    fn is_tracked(&self, path: FsStr) -> bool {
        self.inner.is_tracked(&path_from_python(&path))
    }

    fn quotes(&self, py: Python<'_>, indices: Vec<usize>, margin: u32) -> PyResult<Vec<Quotes>> {
        self.batch(py, indices, move |survey, index| survey.quotes(index, margin).map(Into::into))
    }

    fn sentences(&self, py: Python<'_>, places: Vec<(FsStr, u32)>) -> PyResult<Vec<Quote>> {
        let survey = self.inner.clone();
        supervised(py, &self.progress, None, move || {
            places.par_iter().map(|(path, line)| survey.sentence(&path_from_python(path), *line)).collect()
        })
    }

    fn old_texts(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Vec<(Quote, u128)>> {
        self.batch(py, indices, |survey, index| {
            Ok((survey.old_text(index)?, survey.digest_of_targets(index)?))
        })
    }

    fn stories(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Vec<Vec<Chapter>>> {
        self.batch(py, indices, |survey, index| Ok(survey.story(index)?.into_iter().map(Chapter).collect()))
    }

    fn citing_lines(&self, py: Python<'_>, places: Vec<(FsStr, u32)>) -> PyResult<Vec<Option<String>>> {
        let survey = self.inner.clone();
        supervised(py, &self.progress, None, move || {
            places.par_iter().map(|(path, line)| survey.citing_line(&path_from_python(path), *line)).collect()
        })
    }

    fn replacements(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Vec<Vec<(Span, String)>>> {
        self.batch(py, indices, |survey, index| {
            Ok(survey.replacements(index)?.into_iter().map(replacement).collect())
        })
    }

    fn records(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Vec<Option<PyRecord>>> {
        self.batch(py, indices, |survey, index| Ok(survey.record(index)?.map(convert::record_to_python)))
    }

    /// The files that can be rewritten, and each of the others with the reason.
    fn rewrites(
        &self,
        py: Python<'_>,
        orders: Vec<(usize, Option<Place>)>,
        renames: Vec<usize>,
        names: Vec<usize>,
        references: Vec<usize>,
    ) -> PyResult<(Vec<Rewrite>, Vec<Refusal>)> {
        let orders = orders.into_iter().map(|(citation, chosen)| Order {
            citation,
            to: chosen.map_or(Destination::Proved, |place| Destination::Chosen(place.into())),
        });
        let orders = orders
            .chain(renames.into_iter().map(|citation| Order { citation, to: Destination::RenamedFile }))
            .chain(names.into_iter().map(|citation| Order { citation, to: Destination::Named }));
        let (survey, orders) = (self.inner.clone(), orders.collect::<Vec<_>>());
        let (mut rewrites, mut refusals) = (Vec::new(), Vec::new());
        for (file, planned) in
            supervised(py, &self.progress, None, move || survey.rewrites(&orders, &references))?
        {
            match planned {
                Ok(rewrite) => rewrites.push(rewrite_to_python(self.path(file), rewrite)),
                Err(refusal) => refusals.push((self.path(file), refusal.into())),
            }
        }
        Ok((rewrites, refusals))
    }
}

/// A citing file, and why it cannot be rewritten.
type Refusal = (FsStr, &'static str);

fn rewrite_to_python(path: FsStr, rewrite: cite::Rewrite) -> Rewrite {
    let repairs = rewrite.repaired.into_iter().map(|it| Repair {
        citation: it.citation,
        place: Place::from(&it.place),
        name: it.name,
        record: it.record.map(convert::record_to_python),
        keeps_its_record: it.keeps_its_record,
    });
    let spans = |positions: Vec<(usize, _, _)>| {
        positions.into_iter().map(|(index, start, end)| (index, span(start, end))).collect()
    };
    let neighbours =
        rewrite.neighbours.into_iter().map(|(index, items)| (index, convert::neighbours_to_python(items)));
    Rewrite {
        path,
        before: rewrite.before,
        after: rewrite.after,
        repairs: repairs.collect(),
        renamed: rewrite.renamed,
        mended: rewrite.mended,
        spans: spans(rewrite.positions),
        spans_of_references: spans(rewrite.positions_of_references),
        neighbours: neighbours.collect(),
    }
}
