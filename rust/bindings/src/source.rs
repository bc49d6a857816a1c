//! A file into which a new citation is to point.

use gates_core::cite;
use gates_core::text::Text;
use pyo3::prelude::*;

use crate::convert::lines;

#[pyclass(frozen, module = "gates._core")]
pub struct Source(pub cite::Source);

#[pymethods]
impl Source {
    #[getter]
    fn line_count(&self) -> u32 {
        self.0.line_count()
    }

    fn has_word(&self, start: u32, end: u32) -> bool {
        self.0.has_word(lines((start, end)))
    }

    fn name_at(&self, start: u32, end: u32) -> Option<String> {
        self.0.name_at(lines((start, end)))
    }

    fn definitions(&self, name: &str) -> Vec<u32> {
        self.0.definitions(name)
    }

    fn line(&self, line: u32) -> Option<String> {
        self.0.line(line).map(|text| String::from_utf8_lossy(text).into_owned())
    }

    fn marks_for_ignore(&self, line: u32) -> Option<(&'static str, &'static str)> {
        self.0.marks_for_ignore(line)
    }

    fn names(&self) -> Vec<String> {
        self.0.names()
    }
}

#[pyfunction]
pub fn text_of(raw: &[u8]) -> Option<String> {
    Text::decode(raw).map(|text| String::from_utf8_lossy(&text.bytes).into_owned())
}

/// The numbers of the lines of Markdown that belong to fenced code, the fences included.
#[pyfunction]
pub fn fenced_lines(text: &[u8]) -> Vec<usize> {
    cite::scan::fenced_lines(text)
}
