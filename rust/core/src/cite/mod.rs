//! Citations: scan, date, resolve, place, repair. `Survey` runs them in that order.

pub mod anchor;
mod citation;
mod compose;
mod dating;
mod edit;
mod figure;
mod inventory;
mod judge;
mod quote;
mod reader;
pub mod record;
mod renames;
mod repair;
mod resolve;
pub mod scan;
mod select;
mod survey;
mod timeline;
mod trail;

pub use citation::{Citation, Content, Place, Reason, Status, Verdict};
pub use compose::Source;
pub use repair::{Order, Refusal, Rewrite};
pub use select::{Glob, Selection, selects};
pub use survey::{Request, Survey};
