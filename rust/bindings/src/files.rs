//! The tracked files of one view, for the gates that read them in Python.

use std::sync::Arc;

use gates_core::cite::{Glob, selects};
use gates_core::git::{Repo, Snapshot};
use pyo3::prelude::*;

use crate::convert::{FsStr, path_from_python, path_to_python};
use crate::errors::to_python;

#[pyclass(frozen, module = "gates._core")]
pub struct Files {
    pub repo: Arc<Repo>,
    pub snapshot: Arc<Snapshot>,
}

#[pymethods]
impl Files {
    fn paths(&self) -> Vec<FsStr> {
        self.snapshot.files.iter().map(|(path, _)| path_to_python(path)).collect()
    }

    fn submodules(&self) -> Vec<FsStr> {
        self.snapshot.gitlinks.iter().map(|(path, _)| path_to_python(path)).collect()
    }

    fn symlinks(&self) -> Vec<FsStr> {
        self.snapshot.symlinks.iter().map(|path| path_to_python(path)).collect()
    }

    /// The files and submodules that the patterns select. It spares Python a list of every path.
    fn matching(&self, patterns: Vec<String>) -> Vec<FsStr> {
        let globs: Vec<_> = patterns.into_iter().map(Glob::new).collect();
        let paths = self.snapshot.files.iter().chain(&self.snapshot.gitlinks).map(|(path, _)| path);
        paths.filter(|path| selects(&globs, path)).map(|path| path_to_python(path)).collect()
    }

    fn blob_id(&self, path: FsStr) -> Option<String> {
        self.snapshot.blob_of(&path_from_python(&path)).map(|id| id.to_string())
    }

    fn read(&self, path: FsStr) -> PyResult<Option<Vec<u8>>> {
        let blob = self.snapshot.blob_of(&path_from_python(&path));
        blob.map_or(Ok(None), |blob| self.repo.blob(blob)).map_err(to_python)
    }
}

#[pyfunction]
pub fn selected(patterns: Vec<String>, mut paths: Vec<FsStr>) -> Vec<FsStr> {
    let globs: Vec<_> = patterns.into_iter().map(Glob::new).collect();
    paths.retain(|path| selects(&globs, &path_from_python(path)));
    paths
}
