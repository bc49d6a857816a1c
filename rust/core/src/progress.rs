//! How far a run has come, and whether its caller still wants it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};

#[derive(Default)]
pub struct Progress {
    stage: Mutex<(&'static str, usize)>,
    done: AtomicUsize,
    cancelled: AtomicBool,
}

impl Progress {
    /// The current stage, the units done, and the units in all.
    pub fn read(&self) -> (&'static str, usize, usize) {
        let (stage, total) = *self.stage.lock().unwrap();
        (stage, self.done.load(Relaxed), total)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub(crate) fn begin(&self, stage: &'static str, total: usize) {
        *self.stage.lock().unwrap() = (stage, total);
        self.done.store(0, Relaxed);
    }

    pub(crate) fn tick(&self) -> Result<()> {
        self.done.fetch_add(1, Relaxed);
        self.check()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}
