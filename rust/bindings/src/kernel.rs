//! The `prctl` calls that Python lacks. Each does nothing but on Linux.

#![cfg_attr(not(target_os = "linux"), allow(unused_variables, clippy::unnecessary_wraps))]

use pyo3::prelude::*;
#[cfg(target_os = "linux")]
use rustix::process;

/// Makes this process the parent of every orphan below it.
#[pyfunction]
pub fn adopt_orphans() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;
    Ok(())
}

/// Asks for KILL when the thread that forked this process ends.
#[pyfunction]
pub fn die_with_parent() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    process::set_parent_process_death_signal(Some(process::Signal::KILL))?;
    Ok(())
}

/// Sets the name that `killall` and `pkill` match.
#[pyfunction]
pub fn name_process(name: &str) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::thread::set_name(&std::ffi::CString::new(name)?)?;
    Ok(())
}
