//! What each file of a checkout holds, for the inputs of steps.

use gates_core::cite::Glob;
use pyo3::prelude::*;

use crate::convert::{FsStr, path_from_python, path_to_python};

#[pyclass(frozen, module = "gates._core")]
pub struct Contents(gates_core::contents::Contents);

#[pymethods]
impl Contents {
    #[new]
    fn new(index: &[u8], edits: Vec<(FsStr, Option<String>)>) -> Self {
        let edits = edits.into_iter().map(|(path, content)| (path_from_python(&path), content)).collect();
        Self(gates_core::contents::Contents::new(index, &edits))
    }

    fn matching(&self, patterns: Vec<String>) -> Vec<FsStr> {
        self.0.matching(&globs(patterns)).map(path_to_python).collect()
    }

    fn symlinks(&self) -> Vec<FsStr> {
        self.0.symlinks().map(path_to_python).collect()
    }

    fn digest(&self, patterns: Vec<String>) -> Option<u128> {
        self.0.digest(&globs(patterns))
    }
}

fn globs(patterns: Vec<String>) -> Vec<Glob> {
    patterns.into_iter().map(Glob::new).collect()
}
