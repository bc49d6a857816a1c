//! Keeps what was worked out about a whole commit, for all the files that ask.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::git::{History, Node, Oid};
use crate::inputs::{Input, Noted, note};

const COMMITS_KEPT: usize = 256;

type Outcome<T> = std::result::Result<Arc<T>, Oid>;

/// A missing object is kept too. In a partial clone, each file of a large commit would otherwise read all the others.
pub struct PerCommit<T>(quick_cache::sync::Cache<Node, Arc<Noted<Outcome<T>>>>);

impl<T> Default for PerCommit<T> {
    fn default() -> Self {
        Self(quick_cache::sync::Cache::new(COMMITS_KEPT))
    }
}

impl<T> PerCommit<T> {
    pub fn get_or_compute(
        &self,
        history: &History,
        commit: Node,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let outcome = || match compute() {
            Ok(value) => Ok(Ok(Arc::new(value))),
            Err(Error::MissingObject(id)) => Ok(Err(id)),
            Err(error) => Err(error),
        };
        let kept = self.0.get_or_insert_with(&commit, || Noted::of(outcome).transpose().map(Arc::new))?;
        // What is true of a real commit stays so, however it was found out.
        let outcome = if commit == history.top() { kept.get() } else { &kept.value };
        if outcome.is_err() || kept.keys.iter().any(|key| key == Input::MissingObject.key()) {
            note(Input::MissingObject);
        }
        outcome.clone().map_err(Error::MissingObject)
    }
}
