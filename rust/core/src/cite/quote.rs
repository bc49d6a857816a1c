//! The text that a report shows. It is read only for the findings that are printed.

use bstr::ByteSlice;

use super::citation::Content;
use super::scan::Lines;
use super::survey::Survey;
use crate::error::{Result, unless_missing};

/// Beyond this, a line is data that nobody would read.
const MAX_CITING_LINE: usize = 20_000;

type Quote = Vec<(u32, String)>;

impl Survey {
    /// What a citation pointed at, what its numbers point at today, and what stands at its first hint.
    pub fn quotes(&self, index: usize) -> Result<[Quote; 3]> {
        let (citation, verdict) = (&self.citations[index], &self.citations[index].verdict);
        let written = self.mention(citation).lines();
        let quote = |content: Option<&Content>, lines: Option<Lines>| {
            let quoted =
                content.zip(lines).map(|(it, lines)| unless_missing(it.reader.quote(it.blob, lines)));
            quoted.transpose().map(|it| it.flatten().unwrap_or_default())
        };
        let named_file = if verdict.left_its_file { &verdict.left_behind } else { &verdict.today };
        let hint = verdict.hints.first().filter(|hint| Some(&hint.path) == verdict.home.as_ref());
        Ok([
            quote(verdict.then.as_ref(), verdict.lines_then.or(written))?,
            quote(named_file.as_ref(), written)?,
            quote(verdict.today.as_ref(), hint.map(|hint| hint.lines))?,
        ])
    }

    pub fn citing_line(&self, path: &[u8], line: u32) -> Result<Option<String>> {
        let Ok(file) = self.files.binary_search_by(|file| file.path.as_slice().cmp(path)) else {
            return Ok(None);
        };
        let version =
            self.reader.version(self.files[file].blob)?.filter(|it| (1..=it.line_count()).contains(&line));
        let text = version.as_ref().map(|it| it.line(line - 1)).filter(|text| text.len() <= MAX_CITING_LINE);
        Ok(text.map(|text| text.to_str_lossy().into_owned()))
    }
}
