//! Finds the commit in which each citation was written.
//!
//! The citation is dated, not its line. It is traced back from version to version of its file,
//! and across files, for as long as it can be paired with an earlier one.

mod lineage;
mod lists;
mod originals;
mod pair;
mod step;
mod walk;

pub use lineage::{Lineage, Origin, Writing};
pub use originals::{Likeness, Original, SAME_WORDS};
pub use walk::Dater;
