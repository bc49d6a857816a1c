//! The cited text, and where it stands in another version of its file. No git in here.

mod excerpt;
mod matching;
mod name;
pub mod range;
mod recipe;
mod stream;
mod tokens;
mod version;

pub use excerpt::{Excerpt, Sighting};
pub use matching::{Bond, Match, Matches, Transfer};
pub use name::{Naming, declared_names, definition, definitions, has_name, name_at, named_twins, naming};
pub use version::Version;
