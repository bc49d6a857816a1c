//! Keeps what was worked out about a whole commit, for all the files that ask.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::git::{Node, Oid};

const COMMITS_KEPT: usize = 256;

/// A missing object is kept too. In a partial clone, each file of a large commit would otherwise read all the others.
pub struct PerCommit<T>(quick_cache::sync::Cache<Node, std::result::Result<Arc<T>, Oid>>);

impl<T> Default for PerCommit<T> {
    fn default() -> Self {
        Self(quick_cache::sync::Cache::new(COMMITS_KEPT))
    }
}

impl<T> PerCommit<T> {
    pub fn get_or_compute(&self, commit: Node, compute: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let kept = self.0.get_or_insert_with(&commit, || match compute() {
            Ok(value) => Ok(Ok(Arc::new(value))),
            Err(Error::MissingObject(id)) => Ok(Err(id)),
            Err(error) => Err(error),
        });
        kept?.map_err(Error::MissingObject)
    }
}
