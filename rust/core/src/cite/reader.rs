//! Reads blobs as text, and answers questions about them through the cache.

use std::sync::Arc;

use quick_cache::Weighter;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::anchor::range::{self, Core, Difference, Landing};
use super::anchor::{self, Bond, Excerpt, Fit, Match, Matches, Sighting, Version};
use super::quote::Quote;
use super::scan::{self, Evidence, Language, Lines, Mention};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::outline::definitions::{Definitions, Grammar};
use crate::text::{self, Text};

const VERSION_BYTES: u64 = 16 << 20;
const MENTION_BYTES: u64 = 16 << 20;
const PAIRS_KEPT: usize = 2048;
const FILES_KEPT: usize = 256;

/// A blob, and the language that it is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub id: Oid,
    pub language: Language,
}

impl Blob {
    pub fn new(id: Oid, path: &[u8]) -> Self {
        Self { id, language: Language::of(path) }
    }
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<Blob, Option<Arc<Version>>> for ByBytes {
    fn weight(&self, _: &Blob, version: &Option<Arc<Version>>) -> u64 {
        // The cache drops what outweighs a shard, and a huge file is the dearest to read again.
        version.as_ref().map_or(100, |it| it.weight() as u64).min(VERSION_BYTES / 16)
    }
}

impl Weighter<Blob, Arc<[Mention]>> for ByBytes {
    fn weight(&self, _: &Blob, mentions: &Arc<[Mention]>) -> u64 {
        (100 + 400 * mentions.len() as u64).min(MENTION_BYTES / 16)
    }
}

fn weighted<V: Clone>(bytes: u64) -> quick_cache::sync::Cache<Blob, V, ByBytes>
where
    ByBytes: Weighter<Blob, V>,
{
    let options = quick_cache::OptionsBuilder::new()
        .estimated_items_capacity(20_000)
        .weight_capacity(bytes)
        .shards(4)
        .build();
    let (hasher, lifecycle) = Default::default();
    quick_cache::sync::Cache::with_options(options.expect("valid options"), ByBytes, hasher, lifecycle)
}

pub struct Reader {
    pub repo: Arc<Repo>,
    pub cache: Arc<Cache>,
    versions: quick_cache::sync::Cache<Blob, Option<Arc<Version>>, ByBytes>,
    mentions: quick_cache::sync::Cache<Blob, Arc<[Mention]>, ByBytes>,
    matches: quick_cache::sync::Cache<(Blob, Blob), Arc<Matches>>,
    pub(super) parsed: quick_cache::sync::Cache<(Oid, Grammar), Option<Arc<Definitions>>>,
    texts: quick_cache::sync::Cache<Oid, Arc<[u8]>>,
}

impl Reader {
    pub fn new(repo: Arc<Repo>, cache: Arc<Cache>) -> Self {
        let matches = quick_cache::sync::Cache::new(PAIRS_KEPT);
        let (parsed, texts) =
            (quick_cache::sync::Cache::new(FILES_KEPT), quick_cache::sync::Cache::new(FILES_KEPT));
        Self {
            repo,
            cache,
            matches,
            parsed,
            texts,
            versions: weighted(VERSION_BYTES),
            mentions: weighted(MENTION_BYTES),
        }
    }

    /// `None` if the blob is binary or too large.
    pub fn with_text<T>(&self, id: Oid, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        Ok(self.repo.blob(id)?.as_deref().and_then(Text::decode).map(|text| read(&text.bytes)))
    }

    /// For a text that is asked for again and again. It is empty if the blob is binary or too large.
    pub fn recent_text(&self, id: Oid) -> Result<Arc<[u8]>> {
        const MAX_KEPT_BYTES: usize = 1 << 20;
        if let Some(text) = self.texts.get(&id) {
            return Ok(text);
        }
        let text: Arc<[u8]> = self.with_text(id, |text| text.into())?.unwrap_or_default();
        if text.len() <= MAX_KEPT_BYTES {
            self.texts.insert(id, text.clone());
        }
        Ok(text)
    }

    /// Frees what one stage of a run has read, so that the next can use the memory.
    pub fn forget_what_was_read(&self) {
        self.mentions.clear();
        self.versions.clear();
        self.matches.clear();
    }

    pub fn mentions(&self, blob: Blob) -> Result<Arc<[Mention]>> {
        if blob.language == Language::Data {
            return Ok(Arc::default());
        }
        self.mentions.get_or_insert_with(&blob, || {
            Ok(self
                .with_text(blob.id, |text| scan::mentions(blob.language, text))?
                .unwrap_or_default()
                .into())
        })
    }

    /// `None` if the blob is binary or too large.
    pub fn version(&self, blob: Blob) -> Result<Option<Arc<Version>>> {
        self.versions.get_or_insert_with(&blob, || {
            self.with_text(blob.id, |text| Arc::new(Version::new(blob.language, text.to_vec())))
        })
    }

    /// `None` if the blob is binary or too large.
    pub fn line_count(&self, blob: Blob) -> Result<Option<u32>> {
        self.cache.memo(&("line count", blob), || Ok(self.version(blob)?.map(|it| it.line_count())))
    }

    pub fn is_lfs_pointer(&self, blob: Blob) -> Result<bool> {
        Ok(self.line_count(blob)?.is_none()
            && self.repo.blob(blob.id)?.is_some_and(|raw| text::is_lfs_pointer(&raw)))
    }

    pub fn has_lines(&self, blob: Blob, lines: Lines) -> Result<bool> {
        Ok(self.line_count(blob)?.is_some_and(|count| lines.end <= count))
    }

    /// Asks a question about two versions once; the answer is `T`'s default unless both are text.
    fn compare<T: Default + Serialize + DeserializeOwned>(
        &self,
        question: &impl Serialize,
        (old, new): (Blob, Blob),
        answer: impl FnOnce(&Version, &Version) -> T,
    ) -> Result<T> {
        self.cache.memo(&(question, old, new), || {
            let versions = self.version(old)?.zip(self.version(new)?);
            Ok(versions.map(|(old, new)| answer(&old, &new)).unwrap_or_default())
        })
    }

    /// What became of each line of `old` in `new`, another version of the same file.
    pub fn matches(&self, old: Blob, new: Blob) -> Result<Arc<Matches>> {
        // Kept as they are too, since decoding them for each citation would cost more than following it.
        self.matches.get_or_insert_with(&(old, new), || {
            self.compare(&"matches", (old, new), Matches::between).map(Arc::new)
        })
    }

    /// `blob` must have these lines, here and in the methods below.
    pub fn core(&self, blob: Blob, lines: Lines) -> Result<Core> {
        self.cache.memo(&("core", blob, lines), || {
            Ok(Core::of(&*self.version(blob)?.ok_or(Error::MissingObject(blob.id))?, lines))
        })
    }

    /// The cited range, given where its core is in `blob`.
    pub fn widen(&self, core: &Core, found: Lines, blob: Blob) -> Result<Lines> {
        Ok(if core.is_whole() {
            found
        } else {
            core.widen(found, self.line_count(blob)?.unwrap_or(found.end))
        })
    }

    /// Where `lines` of `old` are proved to be in `new`, judged by these two versions alone.
    pub fn place(&self, old: Blob, lines: Lines, new: Blob) -> Result<Option<Lines>> {
        if old.id == new.id {
            return Ok(Some(lines));
        }
        let core = self.core(old, lines)?;
        let found = self.matches(old, new)?.follow(core.lines).filter(|found| found.bond == Bond::Proved);
        found.map(|found| self.widen(&core, found.lines, new)).transpose()
    }

    /// `None` unless `then` of `old` became `now` of `new`, by proof or by any guess.
    pub fn landing(&self, old: Blob, then: Lines, new: Blob, now: Lines) -> Result<Option<Landing>> {
        if old.id == new.id {
            return Ok((then == now).then_some(Landing::Same));
        }
        self.cache.memo(&("landing", old, then, new, now), || {
            let Some((before, after)) = self.version(old)?.zip(self.version(new)?) else { return Ok(None) };
            // Nearly every repair passes this, which costs far less than matching all the lines.
            if range::is_same_and_unique(&before, then, &after, now) {
                return Ok(Some(Landing::Same));
            }
            let core = self.core(old, then)?;
            let Some(found) = self.matches(old, new)?.follow(core.lines) else { return Ok(None) };
            let lines = self.widen(&core, found.lines, new)?;
            let landing = if found.bond == Bond::Proved { Landing::Same } else { Landing::Edited };
            Ok((lines == now || then.start == then.end && now == Lines::one(lines.start)).then_some(landing))
        })
    }

    pub fn in_unchanged_block(&self, old: Blob, lines: Lines, new: Blob) -> Result<Option<Lines>> {
        self.compare(&("unchanged block", lines), (old, new), |old, new| {
            range::in_unchanged_block(old, lines, new)
        })
    }

    pub fn is_confirmed(&self, old: Blob, then: Lines, new: Blob, found: Match) -> Result<bool> {
        self.compare(&("confirmed", then, found), (old, new), |old, new| {
            range::is_confirmed(old, then, new, found)
        })
    }

    pub fn has_ends(&self, old: Blob, lines: Lines, new: Blob) -> Result<bool> {
        self.compare(&("has ends", lines), (old, new), |old, new| range::has_ends(old, lines, new))
    }

    pub fn as_same_definition(&self, old: Blob, lines: Lines, new: Blob) -> Result<Option<Lines>> {
        self.compare(&("same definition", lines), (old, new), |old, new| {
            range::as_same_definition(old, lines, new)
        })
    }

    pub fn difference(&self, old: Blob, then: Lines, new: Blob, now: Lines) -> Result<Difference> {
        self.compare(&("difference", then, now), (old, new), |old, new| {
            range::difference(old, then, new, now)
        })
    }

    /// The places in `new` that have the text of `lines`, and are not known to be other lines of `old`.
    pub fn free_twins(&self, old: Blob, lines: Lines, new: Blob) -> Result<Vec<Lines>> {
        let matches = self.matches(old, new)?;
        self.compare(&("free twins", lines), (old, new), |old, new| {
            range::twins(old, lines, new, |place| !matches.has_kept(place.start))
        })
    }

    pub fn is_likest(&self, old: Blob, then: Lines, new: Blob, now: Lines) -> Result<bool> {
        self.compare(&("likest", then, now), (old, new), |old, new| range::is_likest(old, then, new, now))
    }

    /// `None` if the blob is binary or too large.
    pub fn digest(&self, blob: Blob) -> Result<Option<u64>> {
        self.cache.memo(&("digest", blob), || Ok(self.version(blob)?.map(|version| version.digest())))
    }

    /// Where a record's anchor stands in `new`.
    pub fn find_recorded(&self, excerpt: &str, lines: Lines, new: Blob) -> Result<Option<Sighting>> {
        self.cache.memo(&("find recorded", excerpt, lines, new), || {
            let found = Excerpt::parse(excerpt, lines).zip(self.version(new)?);
            Ok(found.and_then(|(excerpt, version)| excerpt.find(&version)))
        })
    }

    /// The text of the end of `lines` that `new` does not have as it was, to show a reader.
    pub fn lost_text(&self, old: Blob, lines: Lines, new: Option<Blob>) -> Result<String> {
        self.cache.memo(&("lost text", old, lines, new), || {
            let Lines { start, end } = self.core(old, lines)?.lines;
            let has_start =
                new.map(|new| self.has_ends(old, Lines::one(start), new)).transpose()? == Some(true);
            let quoted = self.quote(old, Lines::one(if has_start { end } else { start }), 0)?;
            Ok(quoted.first().map(|(_, text)| text.trim().to_owned()).unwrap_or_default())
        })
    }

    pub fn fit(&self, blob: Blob, evidence: &Evidence, lines: Lines) -> Result<Fit> {
        if !lines.is_possible() {
            return Ok(Fit::Unknown);
        }
        self.cache.memo(&("fit", blob, evidence, lines), || {
            let version = self.version(blob)?.filter(|version| lines.end <= version.line_count());
            Ok(version.map_or(Fit::Unknown, |version| anchor::fit(&version, evidence, lines)))
        })
    }

    /// The one place in `new` with the text of `lines` and a name beside it, if `old` had only one too.
    pub fn place_by_name(
        &self,
        old: Blob,
        lines: Lines,
        new: Blob,
        evidence: &Evidence,
    ) -> Result<Option<Lines>> {
        self.cache.memo(&("place by name", old, lines, new, evidence), || {
            let (Some(old), Some(new)) = (self.version(old)?, self.version(new)?) else { return Ok(None) };
            let (before, after) = (
                anchor::named_twins(&old, lines, &old, evidence),
                anchor::named_twins(&old, lines, &new, evidence),
            );
            Ok(after.first().copied().filter(|_| before == [lines] && after.len() == 1))
        })
    }

    pub fn definition(&self, blob: Blob, name: &str) -> Result<Option<u32>> {
        self.cache.memo(&("definition", blob, name), || {
            Ok(self.version(blob)?.and_then(|it| anchor::definition(&it, name)))
        })
    }

    /// Whether the code of `blob`, comments aside, has every part of a qualified name.
    pub fn has_name(&self, blob: Blob, name: &str) -> Result<bool> {
        self.cache.memo(&("has name", blob, name), || {
            Ok(self.version(blob)?.is_some_and(|version| anchor::has_name(&version, name)))
        })
    }

    pub fn names(&self, blob: Blob) -> Result<Vec<String>> {
        Ok(self.version(blob)?.map(|it| anchor::declared_names(&it)).unwrap_or_default())
    }

    /// Lines to show a reader: all of a short range or the ends of a long one, and `margin` lines around.
    pub fn quote(&self, blob: Blob, lines: Lines, margin: u32) -> Result<Quote> {
        self.cache.memo(&("quote", blob, lines, margin), || self.read_quote(blob, lines, margin))
    }

    fn read_quote(&self, blob: Blob, lines: Lines, margin: u32) -> Result<Quote> {
        const MAX_CHARACTERS: usize = 400;
        let Some(version) = self.version(blob)? else { return Ok(Vec::new()) };
        let (start, end) = (lines.start.max(1), lines.end.min(version.line_count()));
        if end < start {
            return Ok(Vec::new());
        }
        let (first, last) = (start.saturating_sub(margin).max(1), (end + margin).min(version.line_count()));
        let (top_end, bottom_start) = (start + 1 + margin, end.saturating_sub(margin));
        let numbers: Vec<_> = if bottom_start <= top_end + 2 {
            (first..=last).collect()
        } else {
            (first..=top_end).chain(bottom_start..=last).collect()
        };
        let text =
            |number: u32| bstr::ByteSlice::chars(version.line(number - 1)).take(MAX_CHARACTERS).collect();
        Ok(numbers.into_iter().map(|number| (number, text(number))).collect())
    }
}
