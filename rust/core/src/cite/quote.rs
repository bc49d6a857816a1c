//! The text that a report shows. It is read only for the findings that are printed.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::anchor::Version;
use super::citation::{Content, Verdict};
use super::reader::Reader;
use super::scan::{Language, Lines};
use super::survey::Survey;
use crate::cache;
use crate::error::{Result, unless_missing};

/// Beyond this, a line is data that nobody would read.
const MAX_CITING_LINE: usize = 20_000;
/// A sentence is shown up to this many lines above its citation, and as many below.
const SENTENCE_REACH: usize = 12;

/// Lines with their numbers.
pub type Quote = Vec<(u32, String)>;

pub struct Quotes {
    /// What the citation pointed at.
    pub then: Quote,
    /// What stands at its numbers today.
    pub at_its_numbers: Quote,
    /// What stands at its proved place, or else at its guess.
    pub destination: Quote,
}

impl Survey {
    /// The old text and the destination come with `margin` lines above and below.
    pub fn quotes(&self, index: usize, margin: u32) -> Result<Quotes> {
        let (citation, verdict) = (&self.citations[index], &self.citations[index].verdict);
        let written = self.mention(citation).lines();
        let quote = |content: Option<&Content>, lines: Option<Lines>, margin| -> Result<Quote> {
            let Some((content, lines)) = content.zip(lines) else { return Ok(Vec::new()) };
            Ok(unless_missing(self.reader_of(content).quote(content.blob, lines, margin))?
                .unwrap_or_default())
        };
        let named_file = if verdict.left_its_file { &verdict.left_behind } else { &verdict.today };
        let place = verdict.now.as_ref().or(verdict.guess.as_ref().map(|guess| &guess.place));
        let holder = place.map(|place| self.content_today(&place.path)).transpose()?.flatten();
        Ok(Quotes {
            then: quote(verdict.then.as_ref(), verdict.lines_then.or(written), margin)?,
            at_its_numbers: quote(named_file.as_ref(), written, 0)?,
            destination: quote(
                holder.as_ref(),
                place.map(|place| place.lines).filter(|_| written.is_some()),
                margin,
            )?,
        })
    }

    pub(super) fn reader_of(&self, content: &Content) -> &Reader {
        self.resolver.as_ref().map_or(&self.reader, |resolver| resolver.reader_of(content))
    }

    pub fn line_count(&self, content: &Content) -> Result<u32> {
        Ok(self.reader_of(content).line_count(content.blob)?.unwrap_or(0))
    }

    pub fn names_in(&self, content: &Content) -> Result<Vec<String>> {
        self.reader_of(content).names(content.blob)
    }

    pub(super) fn content_today(&self, path: &[u8]) -> Result<Option<Content>> {
        let site = self.resolver.as_ref().map(|resolver| resolver.latest(path)).transpose()?.flatten();
        Ok(site.and_then(|site| {
            Some(Content { blob: site.timeline.blob_now(site.path)?, mount: site.timeline.mount.clone() })
        }))
    }

    /// The text of a citing file, if that has such a line.
    fn page_with(&self, path: &[u8], line: u32) -> Result<Option<Arc<Version>>> {
        let Ok(file) = self.files.binary_search_by(|file| file.path.as_slice().cmp(path)) else {
            return Ok(None);
        };
        Ok(self.reader.version(self.files[file].blob)?.filter(|it| (1..=it.line_count()).contains(&line)))
    }

    /// What a citation pointed at.
    pub fn old_text(&self, index: usize) -> Result<Quote> {
        let citation = &self.citations[index];
        let lines = citation.verdict.lines_then.or(self.mention(citation).lines());
        let Some((then, lines)) = citation.verdict.then.as_ref().zip(lines) else { return Ok(Vec::new()) };
        Ok(unless_missing(self.reader_of(then).quote(then.blob, lines, 0))?.unwrap_or_default())
    }

    /// A digest of today's lines of each file that a citation points into, or may be meant to. A repair leaves it as it is.
    pub fn digest_of_targets(&self, index: usize) -> Result<u128> {
        let Verdict { home, now, hints, guess, .. } = &self.citations[index].verdict;
        let places = now.iter().chain(hints).chain(guess.iter().map(|guess| &guess.place));
        let paths: BTreeSet<_> = home.iter().chain(places.map(|place| &place.path)).collect();
        let digest = |path: &&BString| {
            let today = self.content_today(path)?;
            let digest = today.map(|today| unless_missing(self.reader_of(&today).digest(today.blob)));
            Ok(digest.transpose()?.flatten().flatten())
        };
        Ok(cache::digest(&(&paths, paths.iter().map(digest).collect::<Result<Vec<_>>>()?)))
    }

    pub fn citing_line(&self, path: &[u8], line: u32) -> Result<Option<String>> {
        let version = self.page_with(path, line)?;
        let text = version.as_ref().map(|it| it.line(line - 1)).filter(|text| text.len() <= MAX_CITING_LINE);
        Ok(text.map(|text| text.to_str_lossy().into_owned()))
    }

    /// The lines of the sentence that stands on a line of a citing file.
    pub fn sentence(&self, path: &[u8], line: u32) -> Result<Quote> {
        let Some(version) = self.page_with(path, line)? else { return Ok(Vec::new()) };
        let (language, line) = (version.language(), line - 1);
        let runs_on = |above: &u32| runs_on(&version, language, *above);
        let first = (0..line).rev().take(SENTENCE_REACH).take_while(runs_on).last().unwrap_or(line);
        let below = (line..version.line_count() - 1).take(SENTENCE_REACH).take_while(runs_on).count() as u32;
        let lines = (first..=line + below).filter(|line| version.line(*line).len() <= MAX_CITING_LINE);
        Ok(lines.map(|line| (line + 1, version.line(line).to_str_lossy().into_owned())).collect())
    }
}

/// Whether a sentence on this line, counted from 0, goes on in the next.
fn runs_on(version: &Version, language: Language, line: u32) -> bool {
    let (above, below) = (version.line(line).trim_ascii(), version.line(line + 1).trim_ascii());
    let is_comment = |text: &[u8]| matches!(text, [b'/' | b'#' | b'*' | b';', ..] | [b'-', b'-', ..]);
    let is_parted = if language.is_prose() {
        let is_alone = |text: &[u8]| matches!(text, [b'#' | b'|', ..] | [b'`', b'`', b'`', ..]);
        let item = below.trim_start_with(|mark| mark.is_ascii_digit());
        is_alone(above) || is_alone(below) || matches!(item, [b'-' | b'*' | b'+' | b'.', b' ', ..])
    } else {
        is_comment(above) != is_comment(below)
    };
    let has_words = |text: &[u8]| text.chars().any(char::is_alphanumeric);
    has_words(above) && has_words(below) && !is_parted && !matches!(above, [.., b'.' | b'!' | b'?'])
}
