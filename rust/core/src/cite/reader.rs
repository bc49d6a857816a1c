//! Reads blobs as text, and answers questions about them through the cache.

use std::sync::Arc;

use quick_cache::Weighter;
use serde::{Deserialize, Serialize};

use super::anchor::{self, Excerpt, Naming, Placement, Search, Version};
use super::scan::{self, Language, Lines, Mention, Names};
use crate::cache::Cache;
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::linemap::LineMap;
use crate::text::Text;

const VERSION_BYTES: u64 = 96 << 20;
const MENTION_BYTES: u64 = 48 << 20;
const LINE_MAPS: usize = 512;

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
    line_maps: quick_cache::sync::Cache<(Blob, Blob), Arc<LineMap>>,
}

impl Reader {
    pub fn new(repo: Arc<Repo>, cache: Arc<Cache>) -> Self {
        let line_maps = quick_cache::sync::Cache::new(LINE_MAPS);
        Self { repo, cache, versions: weighted(VERSION_BYTES), mentions: weighted(MENTION_BYTES), line_maps }
    }

    /// `None` if the blob is binary or too large.
    pub fn with_text<T>(&self, id: Oid, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        Ok(self.repo.blob(id)?.as_deref().and_then(Text::decode).map(|text| read(&text.bytes)))
    }

    /// Frees what only dating needs.
    pub fn forget_mentions(&self) {
        self.mentions.clear();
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

    pub fn fits(&self, blob: Blob, lines: Lines) -> Result<bool> {
        Ok(self.line_count(blob)?.is_some_and(|count| lines.end <= count))
    }

    fn search<T>(&self, old: Blob, new: Blob, run: impl FnOnce(&Search) -> T) -> Result<Option<T>> {
        let (Some(before), Some(after)) = (self.version(old)?, self.version(new)?) else { return Ok(None) };
        let diff = || {
            let Ok(map) = self.line_maps.get_or_insert_with(&(old, new), || {
                Ok::<_, std::convert::Infallible>(Arc::new(Search::diff(&before, &after)))
            });
            map
        };
        Ok(Some(run(&Search::within_file(&before, &after, &diff))))
    }

    /// Where `lines` of `old`, which must have them, stand in a later version of the same file.
    pub fn place(&self, old: Blob, lines: Lines, new: Blob) -> Result<Placement> {
        if old.id == new.id {
            return Ok(Placement::intact(lines));
        }
        self.cache.memo(&("place", old, lines, new), || {
            Ok(self.search(old, new, |search| search.place(lines))?.unwrap_or(Placement::Gone))
        })
    }

    /// Where a record's anchor stands in `new`.
    pub fn place_recorded(&self, excerpt: &str, lines: Lines, new: Blob) -> Result<Placement> {
        self.cache.memo(&("place recorded", excerpt, lines, new), || {
            let found = Excerpt::parse(excerpt, lines).zip(self.version(new)?);
            Ok(found.map_or(Placement::Gone, |(excerpt, version)| excerpt.place(&version)))
        })
    }

    /// For an anchor that was not found: a guess at its successor, and the text that is lost.
    pub fn hint(&self, old: Blob, lines: Lines, new: Option<Blob>) -> Result<(Option<Lines>, String)> {
        self.cache.memo(&("hint", old, lines, new), || {
            let guessed =
                new.map(|new| self.search(old, new, |search| anchor::hint(search, lines))).transpose()?;
            let (guess, lost) = guessed.flatten().unwrap_or((None, lines.start));
            let text = self
                .quote(old, Lines { start: lost, ..lines })?
                .into_iter()
                .find(|(_, text)| !text.is_empty());
            Ok((guess, text.map(|(_, text)| text.trim().to_owned()).unwrap_or_default()))
        })
    }

    pub fn naming(&self, blob: Blob, names: &Names, lines: Lines) -> Result<Naming> {
        if names.subjects.is_empty() || !lines.is_possible() {
            return Ok(Naming::Silent);
        }
        self.cache.memo(&("naming", blob, names, lines), || {
            let version = self.version(blob)?.filter(|it| lines.end <= it.line_count());
            Ok(version.map_or(Naming::Silent, |version| anchor::naming(&version, names, lines)))
        })
    }

    /// The one place in `new` with the text of `lines` and a name beside it, if `old` had only one too.
    pub fn place_by_name(&self, old: Blob, lines: Lines, new: Blob, names: &Names) -> Result<Option<Lines>> {
        self.cache.memo(&("place by name", old, lines, new, names), || {
            let (Some(old), Some(new)) = (self.version(old)?, self.version(new)?) else { return Ok(None) };
            let (before, after) = (
                anchor::named_twins(&old, lines, &old, names),
                anchor::named_twins(&old, lines, &new, names),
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

    /// Numbered lines to show a reader: all of a short range, and the ends of a long one.
    pub fn quote(&self, blob: Blob, lines: Lines) -> Result<Vec<(u32, String)>> {
        const MAX_CHARACTERS: usize = 400;
        let Some(version) = self.version(blob)? else { return Ok(Vec::new()) };
        let (start, end) = (lines.start.max(1), lines.end.min(version.line_count()));
        let numbers = if end < start + 4 { (start..=end).collect() } else { vec![start, start + 1, end] };
        let text =
            |number: u32| bstr::ByteSlice::chars(version.line(number - 1)).take(MAX_CHARACTERS).collect();
        Ok(numbers.into_iter().map(|number| (number, text(number))).collect())
    }
}
