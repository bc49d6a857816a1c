//! Remembers the results of pure functions of git object ids, within a run and between runs.
//!
//! A key holds everything that its value depends on, so an entry is never stale, only unused.
//! On disk the cache is a folder of immutable segments. A run adds one by an atomic rename, so
//! concurrent runs need no lock; a segment that fails its checksum is ignored.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::error::Result;

const HEADER: &[u8] = concat!("gates cache 1 ", env!("GATES_ENGINE_DIGEST"), "\n").as_bytes();
const MAX_BYTES: usize = 256 << 20;
const MAX_SEGMENTS: usize = 32;
const SHARDS: usize = 64;
/// The key and the length that precede each value.
const FRAME_BYTES: usize = 16 + 4;
/// A temporary file of this age was left by a run that died.
const ABANDONED: Duration = Duration::from_hours(1);

struct Stored {
    segment: u32,
    bytes: Range<u32>,
    used: AtomicBool,
}

pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: usize,
    segments: Vec<(PathBuf, Vec<u8>)>,
    rejected: Vec<PathBuf>,
    stored: FxHashMap<u128, Stored>,
    added: [Mutex<FxHashMap<u128, Vec<u8>>>; SHARDS],
}

impl Cache {
    /// A cache that lasts for this run only.
    pub fn in_memory() -> Self {
        Self {
            folder: None,
            max_bytes: MAX_BYTES,
            segments: Vec::new(),
            rejected: Vec::new(),
            stored: FxHashMap::default(),
            added: std::array::from_fn(|_| Mutex::default()),
        }
    }

    pub fn open(folder: &Path) -> Self {
        let mut cache = Self { folder: Some(folder.to_owned()), ..Self::in_memory() };
        let mut files: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten())
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        files.sort();
        for (modified, path) in files {
            if path.extension().is_some_and(|extension| extension == "segment") {
                cache.load(path);
            } else if modified.elapsed().is_ok_and(|age| age > ABANDONED) {
                cache.rejected.push(path);
            }
        }
        cache
    }

    fn load(&mut self, path: PathBuf) {
        let bytes = fs::read(&path).unwrap_or_default();
        let Some(entries) = parse_segment(&bytes) else { return self.rejected.push(path) };
        let segment = self.segments.len() as u32;
        self.stored.extend(
            entries.into_iter().map(|(key, bytes)| (key, Stored { segment, bytes, used: false.into() })),
        );
        self.segments.push((path, bytes));
    }

    /// The value under `key`, computed only if it is not known yet. An error is never remembered.
    pub fn memo<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Serialize,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let value = compute()?;
        self.put(key, &value);
        Ok(value)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        let key = digest(key);
        if let Some(bytes) = self.shard(key).lock().unwrap().get(&key) {
            return postcard::from_bytes(bytes).ok();
        }
        let stored = self.stored.get(&key)?;
        stored.used.store(true, Relaxed);
        postcard::from_bytes(self.bytes_of(stored)).ok()
    }

    pub fn put(&self, key: &impl Serialize, value: &impl Serialize) {
        let (key, bytes) = (digest(key), encode(value));
        self.shard(key).lock().unwrap().insert(key, bytes);
    }

    fn shard(&self, key: u128) -> &Mutex<FxHashMap<u128, Vec<u8>>> {
        &self.added[(key >> 64) as usize % SHARDS]
    }

    fn bytes_of(&self, stored: &Stored) -> &[u8] {
        &self.segments[stored.segment as usize].1[stored.bytes.start as usize..stored.bytes.end as usize]
    }

    /// Writes what this run learnt. A cache that cannot be written only costs time.
    pub fn save(&self) {
        if let Some(folder) = &self.folder {
            self.try_save(folder).ok();
        }
    }

    fn try_save(&self, folder: &Path) -> io::Result<()> {
        let mut segment = HEADER.to_vec();
        let shards: Vec<_> = self.added.iter().map(|shard| shard.lock().unwrap()).collect();
        for (key, bytes) in shards.iter().flat_map(|shard| shard.iter()) {
            append(&mut segment, *key, bytes, self.max_bytes);
        }
        if segment.len() == HEADER.len() {
            return Ok(());
        }
        let held: usize = self.segments.iter().map(|(_, bytes)| bytes.len()).sum();
        let compact = self.segments.len() >= MAX_SEGMENTS || held + segment.len() > self.max_bytes;
        if compact {
            let superseded = |key: &u128| shards[(key >> 64) as usize % SHARDS].contains_key(key);
            let mut kept: Vec<_> = self.stored.iter().filter(|(key, _)| !superseded(key)).collect();
            kept.sort_by_key(|(_, stored)| std::cmp::Reverse((stored.used.load(Relaxed), stored.segment)));
            for (key, stored) in kept {
                // Unused entries leave room, or every later run would compact again.
                let limit = if stored.used.load(Relaxed) { self.max_bytes } else { self.max_bytes / 2 };
                append(&mut segment, *key, self.bytes_of(stored), limit);
            }
        }
        let checksum = xxh3_64(&segment);
        segment.extend(checksum.to_le_bytes());

        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&segment)?;
        let saved = folder.join(format!("{checksum:016x}.segment"));
        file.persist(&saved)?;
        let merged = self.segments.iter().filter(|_| compact).map(|(path, _)| path);
        for path in merged.chain(&self.rejected).filter(|path| **path != saved) {
            fs::remove_file(path).ok(); // another run may have been first
        }
        Ok(())
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::with_capacity(64)).expect("plain data serializes")
}

pub(crate) fn digest(key: &impl Serialize) -> u128 {
    match postcard::to_slice(key, &mut [0; 256]) {
        Ok(bytes) => xxh3_128(bytes),
        Err(_) => xxh3_128(&encode(key)),
    }
}

fn append(segment: &mut Vec<u8>, key: u128, value: &[u8], limit: usize) {
    if segment.len() + FRAME_BYTES + value.len() + size_of::<u64>() <= limit {
        segment.extend(key.to_le_bytes());
        segment.extend((value.len() as u32).to_le_bytes());
        segment.extend_from_slice(value);
    }
}

fn parse_segment(bytes: &[u8]) -> Option<Vec<(u128, Range<u32>)>> {
    let (body, checksum) = bytes.split_last_chunk()?;
    let mut rest = body.strip_prefix(HEADER)?;
    if xxh3_64(body) != u64::from_le_bytes(*checksum) {
        return None;
    }
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (key, after_key) = rest.split_first_chunk()?;
        let (length, value) = after_key.split_first_chunk()?;
        let (start, length) = ((body.len() - value.len()) as u32, u32::from_le_bytes(*length));
        rest = value.get(length as usize..)?;
        entries.push((u128::from_le_bytes(*key), start..start + length));
    }
    Some(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(folder: &Path) -> Vec<PathBuf> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    fn store(folder: &Path, key: usize) {
        let cache = Cache::open(folder);
        cache.put(&key, &"value");
        cache.save();
    }

    #[test]
    fn any_torn_or_flipped_byte_voids_a_segment() {
        let folder = tempfile::tempdir().unwrap();
        store(folder.path(), 1);
        let read = || Cache::open(folder.path()).get::<String>(&1usize);
        assert_eq!(read().as_deref(), Some("value"));
        let path = files(folder.path()).remove(0);
        let sound = fs::read(&path).unwrap();
        for at in 0..sound.len() {
            fs::write(&path, &sound[..at]).unwrap();
            assert_eq!(read(), None);
            let mut flipped = sound.clone();
            flipped[at] ^= 1;
            fs::write(&path, flipped).unwrap();
            assert_eq!(read(), None);
        }
    }

    #[test]
    fn compaction_bounds_the_segments_and_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        (0..3 * MAX_SEGMENTS).for_each(|key| store(folder.path(), key));
        assert!(files(folder.path()).len() <= MAX_SEGMENTS);
        let cache = Cache::open(folder.path());
        assert!((0..3 * MAX_SEGMENTS).all(|key| cache.get::<String>(&key).is_some()));
    }

    #[test]
    fn the_size_is_bounded_and_entries_in_use_stay() {
        let folder = tempfile::tempdir().unwrap();
        store(folder.path(), 0);
        for key in 1..50usize {
            let cache = Cache { max_bytes: 2000, ..Cache::open(folder.path()) };
            assert!(cache.get::<String>(&0usize).is_some());
            cache.put(&key, &"x".repeat(300));
            cache.save();
            let size: u64 = files(folder.path()).iter().map(|path| path.metadata().unwrap().len()).sum();
            assert!(size <= 2008, "{size}");
        }
    }
}
