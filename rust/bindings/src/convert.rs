//! Values on their way across the boundary. A path is a `str`, as `os.fsdecode` gives it.

use std::path::Path;
use std::sync::Arc;

use bstr::BString;
use gates_core::cite::record::{self, Local, Record};
use gates_core::cite::reference::{self, Declared};
use gates_core::cite::scan::lists::Neighbours;
use gates_core::cite::scan::{Command, Lines};
use gates_core::cite::{Glob, Request, Selection};
use gates_core::git::{Oid, View};
use pyo3::exceptions::{PyLookupError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::errors::from_python;

/// The first lines that the items before and after one of a list cite.
pub type PyNeighbours = (Vec<u32>, Vec<u32>);

/// What only a local record has.
#[derive(Clone, FromPyObject, IntoPyObject)]
pub struct PyLocal {
    replaced: Option<(u32, u32)>,
    times: u32,
    head: Option<String>,
}

/// Python stores records, so one arrives as an object with these attributes, and leaves as a dict of them.
#[derive(Clone, FromPyObject, IntoPyObject)]
pub struct PyRecord {
    file: FsStr,
    written: FsStr,
    lines: (u32, u32),
    context: String,
    target: FsStr,
    anchor: String,
    neighbours: Option<PyNeighbours>,
    local: Option<PyLocal>,
}

/// `PyO3` decodes an `OsString` as UTF-8 where it can, but encodes it by the locale, so it may not come back.
#[derive(Clone, PartialEq)]
pub struct FsStr(pub BString);

impl<'py> IntoPyObject<'py> for FsStr {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        if self.0.is_ascii() {
            return Ok(PyString::from_bytes(py, &self.0)?.into_any());
        }
        py.import("os")?.call_method1("fsdecode", (PyBytes::new(py, &self.0),))
    }
}

impl FromPyObject<'_, '_> for FsStr {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let text = object.cast::<PyString>()?;
        if let Ok(text) = text.to_str()
            && text.is_ascii()
        {
            return Ok(Self(text.into()));
        }
        // A name from the config or a stored file is UTF-8, whether or not the locale can spell it.
        let encoded = (object.py().import("os")?.call_method1("fsencode", (text,)))
            .or_else(|_| text.call_method1("encode", ("utf-8", "surrogatepass")))?;
        Ok(Self(encoded.cast::<PyBytes>()?.as_bytes().into()))
    }
}

pub fn path_to_python(path: &[u8]) -> FsStr {
    FsStr(path.into())
}

pub fn path_from_python(path: &FsStr) -> BString {
    path.0.clone()
}

/// A `pathlib.Path`.
pub fn location_to_python<'py>(py: Python<'py>, location: &Path) -> PyResult<Bound<'py, PyAny>> {
    py.import("pathlib")?.call_method1("Path", (path_to_python(location.as_os_str().as_encoded_bytes()),))
}

pub fn lines((start, end): (u32, u32)) -> Lines {
    Lines { start, end }
}

pub fn pair(lines: Lines) -> (u32, u32) {
    (lines.start, lines.end)
}

pub fn oid(hex: &str) -> PyResult<Oid> {
    Oid::from_hex(hex.as_bytes()).ok_or_else(|| PyValueError::new_err(format!("not an object id: {hex}")))
}

/// `"working-tree"`, `"index"`, or a commit id.
pub fn view(name: &str) -> PyResult<View> {
    Ok(match name {
        "working-tree" => View::WorkingTree,
        "index" => View::Index,
        hex => View::Commit(oid(hex)?),
    })
}

#[derive(FromPyObject)]
struct PySelection {
    paths: Vec<FsStr>,
    include: Vec<String>,
    exclude: Vec<String>,
    archive: Vec<String>,
}

impl From<PySelection> for Selection {
    fn from(it: PySelection) -> Self {
        let globs = |patterns: Vec<String>| patterns.into_iter().map(Glob::new).collect();
        Self {
            paths: it.paths.iter().map(path_from_python).collect(),
            include: globs(it.include),
            exclude: globs(it.exclude),
            archive: globs(it.archive),
        }
    }
}

#[derive(FromPyObject)]
pub struct PyRequest {
    view: String,
    selection: PySelection,
    focus: Option<Vec<FsStr>>,
    wants_stories: bool,
    base: Option<String>,
    records: Records,
    requires_records: bool,
    urls: Vec<String>,
    message: Option<(FsStr, Vec<u8>)>,
    references: Option<PyReferences>,
}

#[derive(FromPyObject)]
struct PyReferences {
    ask_runner: Py<PyAny>,
    wants_edits: bool,
    wants_removed_names: bool,
    wants_births: bool,
}

#[derive(FromPyObject)]
struct PyAnswer {
    answer: String,
    path: FsStr,
}

impl From<PyReferences> for reference::Options {
    fn from(
        PyReferences { ask_runner, wants_edits, wants_removed_names, wants_births }: PyReferences,
    ) -> Self {
        let ask_runner = Arc::new(move |view: View, command: &Command, folder: &[u8]| {
            let view = match view {
                View::WorkingTree => "working-tree".to_owned(),
                View::Index => "index".to_owned(),
                View::Commit(id) => id.to_string(),
            };
            let question = (view, <&str>::from(command.runner), path_to_python(folder), &command.target);
            Python::attach(|py| {
                let call = || ask_runner.call1(py, question)?.extract::<PyAnswer>(py);
                let PyAnswer { answer, path } = call().map_err(|error: PyErr| from_python(py, &error))?;
                Ok(match answer.as_str() {
                    "declared" => Declared::Yes(path.0),
                    "absent" => Declared::No,
                    _ => Declared::Perhaps,
                })
            })
        });
        Self { ask_runner, wants_edits, wants_removed_names, wants_births }
    }
}

impl TryFrom<PyRequest> for Request {
    type Error = PyErr;

    fn try_from(request: PyRequest) -> PyResult<Self> {
        Ok(Self {
            view: view(&request.view)?,
            selection: request.selection.into(),
            focus: request.focus.map(|paths| paths.iter().map(path_from_python).collect()),
            wants_stories: request.wants_stories,
            base: request.base.as_deref().map(oid).transpose()?,
            records: request.records.0.list,
            digest_of_records: request.records.0.digest,
            requires_records: request.requires_records,
            urls: request.urls,
            references: request.references.map(Into::into),
            message: request.message.map(|(name, text)| (path_from_python(&name), text)),
        })
    }
}

/// Records as the engine holds them.
#[pyclass(frozen, from_py_object, module = "gates._core")]
#[derive(Clone)]
pub struct Records(pub gates_core::cite::Records);

pub fn records_from_python(records: Vec<PyRecord>) -> PyResult<Vec<Record>> {
    let convert = |(index, record)| record_from_python(record).ok_or_else(|| PyLookupError::new_err(index));
    records.into_iter().enumerate().map(convert).collect()
}

/// `None` if it is malformed.
fn record_from_python(it: PyRecord) -> Option<Record> {
    let record = Record {
        file: path_from_python(&it.file),
        written: path_from_python(&it.written),
        lines: lines(it.lines),
        context: record::parse_context(&it.context)?,
        target: path_from_python(&it.target),
        anchor: it.anchor,
        neighbours: it.neighbours.map(|(before, after)| Neighbours(before, after)),
        local: it.local.map(|local| Local {
            replaced: local.replaced.map(lines),
            times: local.times,
            head: local.head.and_then(|hex| Oid::from_hex(hex.as_bytes())),
        }),
    };
    record.is_well_formed().then_some(record)
}

pub fn record_to_python(it: Record) -> PyRecord {
    PyRecord {
        file: path_to_python(&it.file),
        written: path_to_python(&it.written),
        lines: pair(it.lines),
        context: record::write_context(&it.context),
        target: path_to_python(&it.target),
        anchor: it.anchor,
        neighbours: it.neighbours.map(neighbours_to_python),
        local: it.local.map(|local| PyLocal {
            replaced: local.replaced.map(pair),
            times: local.times,
            head: local.head.map(|id| id.to_string()),
        }),
    }
}

pub fn neighbours_to_python(Neighbours(before, after): Neighbours) -> PyNeighbours {
    (before, after)
}
