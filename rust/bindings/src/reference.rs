//! A view of one reference without line numbers in a survey.

use std::sync::Arc;

use bstr::BString;
use gates_core::cite::reference::Ruling;
use gates_core::cite::scan::{self, Claim};
use gates_core::cite::{self, Proof, Quote};
use pyo3::prelude::*;

use crate::convert::{FsStr, pair, path_to_python};
use crate::records::Span;
use crate::story::Commit;

#[pyclass(frozen, module = "gates._core")]
pub struct Reference {
    pub survey: Arc<cite::Survey>,
    #[pyo3(get)]
    pub index: usize,
}

fn text(bytes: Option<&BString>) -> Option<FsStr> {
    bytes.map(|bytes| path_to_python(bytes))
}

impl Reference {
    fn inner(&self) -> &scan::Reference {
        self.survey.reference(&self.survey.references[self.index])
    }

    fn ruling(&self) -> &Ruling {
        &self.survey.references[self.index].ruling
    }
}

#[pymethods]
impl Reference {
    #[getter]
    fn path(&self) -> FsStr {
        path_to_python(&self.survey.files[self.survey.references[self.index].file].path)
    }

    #[getter]
    fn span(&self) -> Span {
        let scan::Reference { start, end, .. } = self.inner();
        (start.line, start.column, end.line, end.column)
    }

    #[getter]
    fn kind(&self) -> &'static str {
        match self.inner().claim {
            Claim::Path => "path",
            _ if self.ruling().is_only_a_path => "path",
            Claim::Name { .. } => "name",
            Claim::Heading(_) => "heading",
            Claim::Command(_) => "command",
            Claim::Quotation => "quote",
        }
    }

    #[getter]
    fn text(&self) -> FsStr {
        path_to_python(&self.inner().text)
    }

    #[getter]
    fn written(&self) -> Option<FsStr> {
        text(self.inner().file.as_ref().map(|file| &file.path))
    }

    #[getter]
    fn command(&self) -> Option<(&'static str, &str)> {
        let Claim::Command(command) = &self.inner().claim else { return None };
        Some((command.runner.into(), &command.target))
    }

    #[getter]
    fn status(&self) -> &'static str {
        self.ruling().status.into()
    }

    #[getter]
    fn fault(&self) -> Option<&'static str> {
        self.ruling().fault.map(Into::into)
    }

    #[getter]
    fn reason(&self) -> Option<&'static str> {
        self.ruling().reason.map(Into::into)
    }

    #[getter]
    fn target(&self) -> Option<FsStr> {
        text(self.ruling().target.as_ref())
    }

    #[getter]
    fn home(&self) -> Option<FsStr> {
        text(self.ruling().home.as_ref())
    }

    #[getter]
    fn lines(&self) -> Option<(u32, u32)> {
        self.ruling().lines.map(pair)
    }

    #[getter]
    fn is_confident(&self) -> bool {
        self.ruling().proof > Proof::WeakGuess
    }

    #[getter]
    fn can_be_mended(&self) -> bool {
        self.ruling().mending.is_some()
    }

    #[getter]
    fn new_name(&self) -> Option<&str> {
        self.ruling().new_name.as_deref()
    }

    #[getter]
    fn born(&self) -> Option<Commit> {
        self.ruling().born.map(Into::into)
    }

    #[getter]
    fn broken_by(&self) -> Option<Commit> {
        self.ruling().broken_by.map(Into::into)
    }

    #[getter]
    fn related(&self) -> Vec<FsStr> {
        self.ruling().related.iter().map(|path| path_to_python(path)).collect()
    }

    #[getter]
    fn edited_code(&self) -> Option<u64> {
        self.ruling().edited_code
    }

    #[getter]
    fn lost_text(&self) -> Option<&str> {
        self.ruling().lost_text.as_deref()
    }

    #[getter]
    fn quote(&self) -> Quote {
        self.ruling().quote.clone()
    }
}
