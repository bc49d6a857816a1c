//! `gates._core`: a few batch calls into the engine. `python/gates/_core.pyi` describes them.

#![expect(clippy::needless_pass_by_value, reason = "PyO3 extracts arguments by value")]

mod citation;
mod contents;
mod convert;
mod errors;
mod files;
mod kernel;
mod make;
mod records;
mod reference;
mod repository;
mod source;
mod story;
mod survey;

// The engine makes millions of small allocations on all cores.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::citation::{Citation, kinds_among, with_status};
    #[pymodule_export]
    use crate::contents::Contents;
    #[pymodule_export]
    use crate::convert::Records;
    #[pymodule_export]
    use crate::errors::EngineError;
    #[pymodule_export]
    use crate::files::{Files, selected};
    #[pymodule_export]
    use crate::kernel::{adopt_orphans, die_with_parent, name_process};
    #[pymodule_export]
    use crate::make::Makefile;
    #[pymodule_export]
    use crate::records::{
        DriftedSubmodule, Figure, IdleIgnore, MakeAnswer, MakeLine, MakeTarget, Place, Repair, Rewrite,
        Settlement,
    };
    #[pymodule_export]
    use crate::reference::Reference;
    #[pymodule_export]
    use crate::repository::Repository;
    #[pymodule_export]
    use crate::source::{Source, fenced_lines, text_of};
    #[pymodule_export]
    use crate::story::{Chapter, Commit, Guess, Quotes};
    #[pymodule_export]
    use crate::survey::Survey;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // A panic reaches Python as an exception, which says all that the default hook would print.
        std::panic::set_hook(Box::new(crate::errors::remember_panic));
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
