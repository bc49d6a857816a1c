//! What it takes to write a new citation of a file, or an exemption into it.

use bstr::ByteSlice;

use super::anchor::{self, Version};
use super::scan::{self, Language, Lines};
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

    /// `None` if there is no such line.
    pub fn line(&self, line: u32) -> Option<&[u8]> {
        (1..=self.line_count()).contains(&line).then(|| self.0.line(line - 1))
    }

    /// The marks between which an inline ignore can be put at the end of a line. `None` if it would not be read
    /// there, or would change what the file does or shows.
    pub fn marks_for_ignore(&self, line: u32) -> Option<(&'static str, &'static str)> {
        let (text, own) = (self.0.text(), self.line(line).filter(|own| !own.ends_with(b"\\"))?);
        let mut marks = match self.0.language() {
            Language::Markdown | Language::Html | Language::Xml => vec![("<!--", " -->")],
            language if language.is_prose() => Vec::new(),
            _ => {
                vec![("#", ""), ("//", ""), ("--", ""), (";", ""), ("%", ""), ("/*", " */"), ("<!--", " -->")]
            }
        };
        marks.sort_by_key(|(opener, _)| own.find(opener).unwrap_or(usize::MAX));
        let start: usize = text.lines_with_terminator().take(line as usize - 1).map(<[u8]>::len).sum();
        let (before, after) = text.split_at(start + own.len());
        marks.into_iter().find(|(opener, closer)| {
            let (language, comment) = (self.0.language(), format!("{opener} gates: ignore why{closer}"));
            let edited = [before, b" ", comment.as_bytes(), after].concat();
            scan::scan(language, &edited).ignores.iter().any(|it| it.at.line == line && it.covers(line))
                && scan::is_harmless(language, text, &edited, &comment)
        })
    }

    pub fn names(&self) -> Vec<String> {
        anchor::declared_names(&self.0)
    }
}
