//! The cited text, and where it stands in another version of its file. No git in here.

mod excerpt;
mod hint;
mod name;
mod place;
mod proof;
mod recipe;
mod version;

pub use excerpt::Excerpt;
pub use hint::hint;
pub use name::{Naming, declared_names, definition, definitions, has_name, name_at, named_twins, naming};
pub use place::{Placement, Search};
pub use version::Version;
