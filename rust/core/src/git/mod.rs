//! All access to git. Paths are bytes, relative to the root and separated by `/`.

mod ancestry;
mod attributes;
mod commit;
mod conversion;
mod graph;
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
mod standing;
mod tree;
mod uncommitted;
mod walk;

pub use graph::{Change, ChangeId, Graph, Node, PathId};
pub use history::History;
pub use oid::Oid;
pub use references::RunGit;
pub use repo::Repo;
pub use rewritten::Traces;
pub use snapshot::{Snapshot, View};
pub(crate) use standing::Standing;
pub use walk::Commits;
