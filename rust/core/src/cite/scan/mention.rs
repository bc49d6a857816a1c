//! What the scanner finds: text that is shaped like a citation. Whether it names a file of this
//! repository is decided later, against history.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::context::{Context, NearWords};
use crate::git::path;
use crate::text::{Position, Span};

/// Lines as written: counted from 1, both ends included, and perhaps backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lines {
    pub start: u32,
    pub end: u32,
}

impl Lines {
    pub fn one(line: u32) -> Self {
        Self { start: line, end: line }
    }

    pub fn is_possible(self) -> bool {
        0 < self.start && self.start <= self.end
    }

    pub fn same_length(self, other: Self) -> bool {
        self.end - self.start == other.end - other.start
    }
}

impl std::fmt::Display for Lines {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.start == self.end {
            self.start.fmt(formatter)
        } else {
            write!(formatter, "{}-{}", self.start, self.end)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Cited {
    Lines(Lines),
    /// `path::Name` or `path#Name`.
    Name(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Style {
    /// Full, relative, partial or bare.
    #[default]
    Plain,
    /// A link's destination: relative to the citing file, or to the root.
    Link,
    /// A forge's URL. The path starts with the branch, which may hold slashes too.
    Forge { project: String },
}

/// A path as its author wrote it, unescaped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spelling {
    /// Empty for a continuation whose owner is unclear.
    pub path: BString,
    pub span: Span,
    pub style: Style,
    /// Other ways to read where the path starts. Longer ones outrank `path`; shorter ones follow it.
    pub readings: Vec<(BString, Span)>,
    /// The same path in a link's text.
    pub echo: Option<Span>,
}

impl Spelling {
    pub fn file_name(&self) -> &[u8] {
        path::file_name(&self.path)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Certainty {
    #[default]
    Exact,
    /// `~40` or `40+`: reported, never rewritten.
    Approximate,
    /// The `61` of `x.go:40, 61`, which may be a quantity.
    ListItem,
    /// `:61`, which borrows its path.
    Continuation,
    /// A continuation such as `:8080`, unless a renumbering made it so.
    LikelyPort,
}

/// The identifiers written around a citation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    /// Those attached to it. It is about one of them.
    pub subjects: Vec<String>,
    /// Others in its sentence. If the cited lines hold one, it may be about that instead.
    pub bystanders: Vec<String>,
}

/// The name of the cited file, and the nearest words. Citations that share these differ only in their numbers.
pub type Sentence<'a> = (&'a [u8], NearWords);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub text: String,
    pub span: Span,
    pub start: Position,
    pub end: Position,
    pub spelling: Spelling,
    pub cited: Cited,
    /// The digits of the first and the last line, wherever they are written.
    pub start_digits: Vec<Span>,
    pub end_digits: Vec<Span>,
    pub certainty: Certainty,
    /// The commit or tag that it is pinned to.
    pub pin: Option<String>,
    pub names: Names,
    pub context: Context,
}

impl Mention {
    pub fn lines(&self) -> Option<Lines> {
        match self.cited {
            Cited::Lines(lines) => Some(lines),
            Cited::Name(_) => None,
        }
    }

    /// What makes two mentions the same citation, wherever they stand.
    pub fn key(&self) -> (&BString, &Cited) {
        (&self.spelling.path, &self.cited)
    }

    pub fn sentence(&self) -> Sentence<'_> {
        (self.spelling.file_name(), self.context.near)
    }

    /// The bytes that a repair may rewrite.
    pub fn repairable_spans(&self) -> impl Iterator<Item = Span> {
        let path = std::iter::once(self.spelling.span).chain(self.spelling.echo);
        path.chain(self.start_digits.iter().chain(&self.end_digits).copied())
    }

    pub(super) fn shift(&mut self, by: usize) {
        let Spelling { span, readings, echo, .. } = &mut self.spelling;
        let paths = readings.iter_mut().map(|(_, span)| span).chain([span]).chain(echo);
        for span in paths.chain([&mut self.span]).chain(&mut self.start_digits).chain(&mut self.end_digits) {
            *span = Span::new(span.start as usize + by, span.end as usize + by);
        }
    }
}
