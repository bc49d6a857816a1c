//! What it takes to write a new citation into one file.

use super::anchor::{self, Version};
use super::scan::{Language, Lines};
use crate::error::Result;
use crate::git::Repo;
use crate::text::Text;

pub struct Source(Version);

impl Source {
    /// `None` unless `path` is a text file in the working tree.
    pub fn read(repo: &Repo, path: &[u8]) -> Result<Option<Self>> {
        let bytes = repo.read_from_disk(path)?;
        let text = bytes.as_deref().and_then(Text::decode);
        Ok(text.map(|text| Self(Version::new(Language::of(path), text.bytes.into_owned()))))
    }

    pub fn line_count(&self) -> u32 {
        self.0.line_count()
    }

    /// Whether `lines`, which must exist, hold anything that an anchor could be proved by.
    pub fn has_word(&self, lines: Lines) -> bool {
        (lines.start - 1..lines.end).any(|line| crate::text::words(self.0.line(line)).next().is_some())
    }

    /// `lines` must exist.
    pub fn name_at(&self, lines: Lines) -> Option<String> {
        anchor::name_at(&self.0, lines)
    }

    pub fn definitions(&self, name: &str) -> Vec<u32> {
        if anchor::has_name(&self.0, name) { anchor::definitions(&self.0, name) } else { Vec::new() }
    }

    pub fn names(&self) -> Vec<String> {
        anchor::declared_names(&self.0)
    }
}
