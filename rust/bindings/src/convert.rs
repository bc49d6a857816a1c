//! Values on their way across the boundary. A path is a `str`, as `os.fsdecode` gives it.

use std::ffi::OsString;

use bstr::{BString, ByteSlice, ByteVec};
use gates_core::cite::record::{self, Local, Record};
use gates_core::cite::scan::Lines;
use gates_core::cite::{Place, Selection};
use gates_core::git::{Oid, View};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type PyPlace = (OsString, u32, u32);
/// File, written path, lines, context, target, anchor; for a local record, the lines replaced and the count.
pub type PyRecord =
    (OsString, OsString, (u32, u32), String, OsString, String, Option<(Option<(u32, u32)>, u32)>);

pub fn path_to_python(path: &[u8]) -> OsString {
    path.to_os_str_lossy().into_owned()
}

pub fn path_from_python(path: &OsString) -> BString {
    Vec::from_os_str_lossy(path).into_owned().into()
}

pub fn lines((start, end): (u32, u32)) -> Lines {
    Lines { start, end }
}

pub fn pair(lines: Lines) -> (u32, u32) {
    (lines.start, lines.end)
}

pub fn place_to_python(place: &Place) -> PyPlace {
    (path_to_python(&place.path), place.lines.start, place.lines.end)
}

pub fn place_from_python((path, start, end): &PyPlace) -> Place {
    Place { path: path_from_python(path), lines: lines((*start, *end)) }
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
pub struct PySelection {
    paths: Vec<OsString>,
    include: Vec<String>,
    exclude: Vec<String>,
    archive: Vec<String>,
    default_archive: Vec<String>,
}

impl From<PySelection> for Selection {
    fn from(it: PySelection) -> Self {
        let globs = |patterns: Vec<String>, is_default| {
            patterns.into_iter().map(move |it| gates_core::cite::Glob::new(it, is_default))
        };
        Self {
            paths: it.paths.iter().map(path_from_python).collect(),
            include: globs(it.include, false).collect(),
            exclude: globs(it.exclude, false).collect(),
            archive: globs(it.default_archive, true).chain(globs(it.archive, false)).collect(),
        }
    }
}

/// `None` if it is malformed.
pub fn record_from_python(
    (file, written, cited, context, target, anchor, local): PyRecord,
) -> Option<Record> {
    let record = Record {
        file: path_from_python(&file),
        written: path_from_python(&written),
        lines: lines(cited),
        context: record::parse_context(&context)?,
        target: path_from_python(&target),
        anchor,
        local: local.map(|(replaced, times)| Local { replaced: replaced.map(lines), times }),
    };
    record.is_well_formed().then_some(record)
}

pub fn record_to_python(it: Record) -> PyRecord {
    let local = it.local.map(|local| (local.replaced.map(pair), local.times));
    let [file, written, target] = [&it.file, &it.written, &it.target].map(|path| path_to_python(path));
    (file, written, pair(it.lines), record::write_context(&it.context), target, it.anchor, local)
}
