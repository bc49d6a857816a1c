//! An open repository and its cache.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use gates_core::cache::Cache;
use gates_core::cite::{self, Engine, Request, Settlement};
use gates_core::git::{Repo, RunGit};
use pyo3::prelude::*;

use crate::convert::{self, FsStr, PyRequest, Records, path_from_python, path_to_python};
use crate::errors::{from_python, supervised, to_python};
use crate::files::Files;
use crate::records;
use crate::source::Source;
use crate::survey::Survey;

#[pyclass(frozen, module = "gates._core")]
#[derive(Clone)]
pub struct Repository {
    repo: Arc<Repo>,
    engine: Arc<OnceLock<Engine>>,
}

fn for_the_engine(run_git: Py<PyAny>) -> RunGit {
    Arc::new(move |git_dir, arguments| {
        Python::attach(|py| {
            let call =
                || run_git.call1(py, (convert::location_to_python(py, git_dir)?, arguments))?.extract(py);
            call().map_err(|error: PyErr| from_python(py, &error))
        })
    })
}

#[pymethods]
impl Repository {
    #[new]
    #[pyo3(signature = (directory, *, discover, run_git))]
    fn new(directory: PathBuf, discover: bool, run_git: Py<PyAny>) -> PyResult<Self> {
        let open = if discover { Repo::discover } else { Repo::open };
        Ok(Self {
            repo: Arc::new(open(&directory, for_the_engine(run_git), Arc::default()).map_err(to_python)?),
            engine: Arc::default(),
        })
    }

    fn without_cache(&self) -> Self {
        Self {
            repo: self.repo.clone(),
            engine: Arc::new(Engine::new(self.repo.clone(), Cache::in_memory()).into()),
        }
    }

    fn save_cache(&self, py: Python<'_>) {
        py.detach(|| self.engine.get().map(Engine::save));
    }

    #[getter]
    fn root<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::location_to_python(py, &self.repo.root)
    }

    #[getter]
    fn git_dir<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::location_to_python(py, &self.repo.git_dir())
    }

    fn find_commit(&self, revision: &str) -> PyResult<Option<String>> {
        Ok(self.repo.find_commit(revision).map_err(to_python)?.map(|id| id.to_string()))
    }

    fn merge_base(&self, revision: &str) -> PyResult<String> {
        Ok(self.repo.merge_base(revision).map_err(to_python)?.to_string())
    }

    fn lend_commit(&self, files: BTreeMap<String, String>, parent: Option<&str>) -> PyResult<String> {
        Ok(self
            .repo
            .lend_commit(&files, parent.map(convert::oid).transpose()?)
            .map_err(to_python)?
            .to_string())
    }

    fn read_file(&self, view: &str, path: FsStr) -> PyResult<Option<Vec<u8>>> {
        self.repo.read_file(convert::view(view)?, &path_from_python(&path)).map_err(to_python)
    }

    fn is_left_out(&self, path: FsStr) -> PyResult<bool> {
        Ok(self.repo.left_out(&path_from_python(&path)).map_err(to_python)?.is_some())
    }

    fn files(&self, py: Python<'_>, view: &str) -> PyResult<Files> {
        let (this, view) = (self.clone(), convert::view(view)?);
        supervised(py, &self.repo.progress, None, move || {
            Ok(Files { snapshot: this.engine().snapshot(view)?, repo: this.repo })
        })
    }

    fn source(&self, path: FsStr) -> PyResult<Option<Source>> {
        Ok(cite::Source::read(&self.repo, &path_from_python(&path)).map_err(to_python)?.map(Source))
    }

    fn changed_paths(&self, py: Python<'_>, view: &str, since: Option<&str>) -> PyResult<Vec<FsStr>> {
        let (this, view, since) = (self.clone(), convert::view(view)?, since.map(convert::oid).transpose()?);
        supervised(py, &self.repo.progress, None, move || {
            Ok(this
                .engine()
                .snapshot(view)?
                .paths_changed_since(&this.repo, since)?
                .iter()
                .map(|path| path_to_python(path))
                .collect())
        })
    }

    fn unmerged_paths(&self) -> PyResult<Vec<FsStr>> {
        Ok(self.repo.unmerged_paths().map_err(to_python)?.iter().map(|path| path_to_python(path)).collect())
    }

    fn overlay(&self, path: FsStr, content: Vec<u8>) {
        self.repo.overlay(path_from_python(&path), Some(content));
    }

    fn lay_over(
        &self,
        py: Python<'_>,
        buffers: Vec<(FsStr, String)>,
        renames: Vec<(FsStr, FsStr)>,
        untracked: Vec<FsStr>,
    ) -> PyResult<()> {
        let untracked: Vec<_> = untracked.iter().map(path_from_python).collect();
        let buffers = buffers.into_iter().map(|(path, text)| (path_from_python(&path), text)).collect();
        let renames: Vec<_> =
            renames.iter().map(|(old, new)| (path_from_python(old), path_from_python(new))).collect();
        py.detach(|| self.engine().lay_over(buffers, &renames, &untracked)).map_err(to_python)
    }

    fn fingerprint(&self, py: Python<'_>) -> PyResult<u128> {
        py.detach(|| self.repo.fingerprint()).map_err(to_python)
    }

    /// `parse` is called only if the cache does not have the records of these texts.
    fn records(&self, committed: &[u8], local: &[u8], parse: &Bound<'_, PyAny>) -> PyResult<Records> {
        let parse = || convert::records_from_python(parse.call0()?.extract()?);
        self.engine().records(&[committed, local], parse).map(Records)
    }

    fn take_missing_objects(&self) -> Vec<String> {
        self.repo.take_missing().iter().map(ToString::to_string).collect()
    }

    fn survey(
        &self,
        py: Python<'_>,
        request: PyRequest,
        on_progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Survey> {
        let (this, request, progress) =
            (self.clone(), Request::try_from(request)?, self.repo.progress.clone());
        let survey =
            supervised(py, &progress, on_progress, move || cite::Survey::run(this.engine(), &request))?;
        Ok(Survey { inner: Arc::new(survey), progress })
    }

    fn settle_conflicts(
        &self,
        py: Python<'_>,
        request: PyRequest,
        on_progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Vec<records::Settlement>> {
        let (this, request) = (self.clone(), Request::try_from(request)?);
        let settle = move || cite::settle_conflicts(this.engine(), &request);
        let settlements = supervised(py, &self.repo.progress, on_progress, settle)?.into_iter();
        let convert = |Settlement { path, before, after, settled, is_partial }| records::Settlement {
            path: path_to_python(&path),
            before,
            after,
            settled,
            is_partial,
        };
        Ok(settlements.map(convert).collect())
    }
}

impl Repository {
    fn engine(&self) -> &Engine {
        let open_cache = || Cache::open(&self.repo.common_dir().join("gates/cache"));
        self.engine.get_or_init(|| Engine::new(self.repo.clone(), open_cache()))
    }
}
