//! All access to git. Paths are bytes, relative to the root and separated by `/`.

mod ancestry;
mod attributes;
mod commit;
mod conversion;
mod history;
pub mod hunks;
mod index;
mod oid;
pub mod path;
mod references;
mod remotes;
mod repo;
mod rewritten;
mod snapshot;
mod tree;

pub use history::{Change, ChangeId, History, Node, PathId};
pub use oid::Oid;
pub use references::RunGit;
pub use repo::Repo;
pub use rewritten::Traces;
pub use snapshot::{Snapshot, View};
