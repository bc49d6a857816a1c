//! All access to git. Paths are bytes, relative to the root and separated by `/`.

mod ancestry;
mod history;
mod oid;
pub mod path;
mod repo;
mod snapshot;
mod tree;

pub use history::{Change, ChangeId, History, Node, PathId};
pub use oid::Oid;
pub use repo::Repo;
pub use snapshot::{Snapshot, View};
