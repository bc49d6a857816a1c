//! Citations: scan, date, resolve, place, repair. `Survey` runs them in that order.

mod alignment;
pub mod anchor;
mod citation;
mod compose;
mod conflict;
mod dating;
mod edit;
mod figure;
mod imports;
mod inventory;
mod judge;
mod per_commit;
mod provenance;
mod quote;
mod reader;
pub mod record;
mod renames;
mod repair;
mod resolve;
pub mod scan;
mod select;
mod story;
mod survey;
mod timeline;
mod trail;
mod wanted;

pub use citation::{Citation, Commit, Content, Guess, Place, Reason, Status, Verdict};
pub use compose::Source;
pub use conflict::{Settlement, settle_conflicts};
pub use provenance::Provenance;
pub use quote::{Quote, Quotes};
pub use repair::{Destination, Order, Refusal, Repaired, Rewrite};
pub use select::{Glob, Selection, selects};
pub use story::{Chapter, Turn};
pub use survey::{Request, Survey};
