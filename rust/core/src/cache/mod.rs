//! Remembers the results of pure functions of git object ids, within a run and between runs.
//!
//! A key holds everything that its value depends on, so an entry is never stale, only unused. On disk the entries are
//! in segments, of which a run adds one, and a long run a few. The same folder holds a few large values that have a file to themselves.

mod file;
mod segment;
mod table;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, RwLock};
use std::time::Duration;
use std::{fs, io};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

pub(crate) use self::file::{CacheFile, Writer};
use self::segment::{OVERHEAD_BYTES, Segment, SegmentWriter};
pub(crate) use self::table::{Layout, Table, write_table};
use crate::error::Result;

const MAX_BYTES: u64 = 256 << 20;
const MAX_SEGMENTS: usize = 12;
/// Of the files that each hold one large value. The oldest go first.
const MAX_FILES_OF_A_KIND: usize = 16;
const LARGE_ADDITION_BYTES: u64 = 4 << 20;
const SHARDS: usize = 64;
/// A temporary file of this age was left by a run that died.
const ABANDONED: Duration = Duration::from_hours(1);

/// Entries of this run. One buffer for their values takes far less memory than a buffer for each.
#[derive(Default)]
struct Shard {
    places: FxHashMap<[u64; 2], (u32, u32)>,
    values: Vec<u8>,
}

pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: u64,
    /// Newest first.
    segments: RwLock<Vec<Segment>>,
    rejected: Vec<PathBuf>,
    added: [Mutex<Shard>; SHARDS],
}

/// A `u128` would be padded to 32 bytes in each slot of a map.
fn halves(key: u128) -> [u64; 2] {
    [(key >> 64) as u64, key as u64]
}

/// Newest first.
fn files_in(folder: &Path) -> Vec<(Reverse<std::time::SystemTime>, PathBuf)> {
    let mut files: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten())
        .filter_map(|entry| Some((Reverse(entry.metadata().ok()?.modified().ok()?), entry.path())))
        .collect();
    files.sort();
    files
}

impl Cache {
    /// A cache that lasts for this run only.
    pub fn in_memory() -> Self {
        Self {
            folder: None,
            max_bytes: MAX_BYTES,
            segments: RwLock::default(),
            rejected: Vec::new(),
            added: std::array::from_fn(|_| Mutex::default()),
        }
    }

    pub fn open(folder: &Path) -> Self {
        let mut cache = Self { folder: Some(folder.to_owned()), ..Self::in_memory() };
        for (Reverse(modified), path) in files_in(folder) {
            match path.extension() {
                Some(extension) if extension == "segment" => match Segment::open(&path) {
                    Some(segment) => cache.segments.get_mut().unwrap().push(segment),
                    None => cache.rejected.push(path),
                },
                None if modified.elapsed().is_ok_and(|age| age > ABANDONED) => cache.rejected.push(path),
                _ => {}
            }
        }
        cache
    }

    /// The value under `key`, computed only if it is not known yet. An error is never remembered.
    pub fn memo<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Serialize,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = digest(key);
        if let Some(value) = self.find(key) {
            return Ok(value);
        }
        let value = compute()?;
        self.insert(key, &encode(&value));
        Ok(value)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        self.find(digest(key))
    }

    pub fn put(&self, key: &impl Serialize, value: &impl Serialize) {
        self.insert(digest(key), &encode(value));
    }

    /// Keeps a value under the digest of its own bytes, which `find` takes.
    pub fn keep(&self, value: &impl Serialize) -> u128 {
        let bytes = encode(value);
        let key = xxh3_128(&bytes);
        self.insert(key, &bytes);
        key
    }

    pub fn find<T: DeserializeOwned>(&self, key: u128) -> Option<T> {
        let decode = |bytes: &[u8]| postcard::from_bytes(bytes).ok();
        let shard = self.shard(key).lock().unwrap();
        if let Some(&(start, end)) = shard.places.get(&halves(key)) {
            return decode(&shard.values[start as usize..end as usize]);
        }
        drop(shard);
        self.segments.read().unwrap().iter().find_map(|segment| segment.get(key, decode))
    }

    fn insert(&self, key: u128, value: &[u8]) {
        let Shard { places, values } = &mut *self.shard(key).lock().unwrap();
        if let Ok(end) = u32::try_from(values.len() + value.len()) {
            places.insert(halves(key), (values.len() as u32, end));
            values.extend_from_slice(value);
        }
    }

    fn shard(&self, key: u128) -> &Mutex<Shard> {
        &self.added[(key >> 64) as usize % SHARDS]
    }

    /// What the entries of this run would take in a segment.
    pub fn added_bytes(&self) -> u64 {
        let bytes = |shard: &Shard| shard.values.len() as u64 + OVERHEAD_BYTES * shard.places.len() as u64;
        self.added.iter().map(|shard| bytes(&shard.lock().unwrap())).sum()
    }

    pub fn forget_added(&self) {
        self.added.iter().for_each(|shard| *shard.lock().unwrap() = Shard::default());
    }

    pub fn forget_what_was_read(&self) {
        self.segments.write().unwrap().iter_mut().for_each(Segment::forget_what_was_read);
    }

    /// The file `name.kind`, unless it is missing or damaged.
    pub(crate) fn open_file(&self, kind: &str, name: u128) -> Option<CacheFile> {
        CacheFile::open(&self.folder.as_ref()?.join(format!("{name:032x}.{kind}")))?.verified()
    }

    /// A cache that cannot be written only costs time.
    pub(crate) fn save_file(
        &self,
        kind: &str,
        name: u128,
        write: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) {
        let Some(folder) = &self.folder else { return };
        let saved = Writer::new(folder).and_then(|mut file| {
            write(&mut file)?;
            file.seal()?;
            file.save_as(&folder.join(format!("{name:032x}.{kind}")))
        });
        let files = files_in(folder).into_iter().filter(|_| saved.is_ok());
        for (_, old) in
            files.filter(|(_, path)| path.extension().is_some_and(|it| it == kind)).skip(MAX_FILES_OF_A_KIND)
        {
            fs::remove_file(old).ok(); // another run may have been first
        }
    }

    pub fn is_on_disk(&self) -> bool {
        self.folder.is_some()
    }

    /// Writes what this run learnt, and from then on reads it from there. Nothing may be added meanwhile.
    pub fn save(&self) {
        let Some(folder) = self.folder.as_ref().filter(|_| self.added_bytes() > 0) else { return };
        let mut segments = self.segments.write().unwrap();
        let merged = self.count_to_merge(&segments);
        if let Some(saved) =
            self.try_save(folder, &segments[..merged]).ok().and_then(|path| Segment::open(&path))
        {
            segments.splice(..merged, [saved]);
            self.forget_added();
        }
    }

    /// Between two stages of a first run, this frees the memory of what the earlier ones learnt.
    pub fn save_if_large(&self) {
        if self.added_bytes() > LARGE_ADDITION_BYTES {
            self.save();
        }
    }

    /// How many of the newest segments go into a new one. The large ones of a first run are copied only when the cache is full.
    fn count_to_merge(&self, segments: &[Segment]) -> usize {
        let mut bytes = self.added_bytes();
        if bytes + segments.iter().map(Segment::len).sum::<u64>() > self.max_bytes {
            return segments.len();
        }
        if segments.len() < MAX_SEGMENTS {
            return 0;
        }
        let is_small = |(at, segment): &(usize, &Segment)| {
            let is_small = *at < segments.len() - MAX_SEGMENTS / 2 || segment.len() <= 2 * bytes;
            bytes += segment.len();
            is_small
        };
        segments.iter().enumerate().take_while(is_small).count()
    }

    fn try_save(&self, folder: &Path, merged: &[Segment]) -> io::Result<PathBuf> {
        let mut new = SegmentWriter::new(folder)?;
        let mut written = FxHashSet::default();
        for shard in &self.added {
            let shard = shard.lock().unwrap();
            for (&[high, low], &(start, end)) in &shard.places {
                let key = u128::from(high) << 64 | u128::from(low);
                written.extend((!merged.is_empty()).then_some(key));
                new.add(key, &shard.values[start as usize..end as usize], self.max_bytes)?;
            }
        }
        // Unused entries leave room, or every later run would merge again.
        for (are_used, limit) in [(true, self.max_bytes), (false, self.max_bytes / 2)] {
            for segment in merged {
                for (key, place) in segment.entries(are_used) {
                    let copy = |value: &[u8]| written.insert(key).then(|| new.add(key, value, limit));
                    segment.value(key, place, copy).transpose()?;
                }
            }
        }
        let saved = new.save_in(folder)?;
        for path in merged.iter().map(|it| &it.path).chain(&self.rejected).filter(|path| **path != saved) {
            fs::remove_file(path).ok(); // another run may have been first
        }
        Ok(saved)
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::with_capacity(64)).expect("plain data serializes")
}

pub(crate) fn digest(key: &impl Serialize) -> u128 {
    match postcard::to_slice(key, &mut [0; 256]) {
        Ok(bytes) => xxh3_128(bytes),
        Err(_) => xxh3_128(&encode(key)),
    }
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
    fn no_torn_or_flipped_byte_gives_another_value() {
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
            assert!(read().is_none_or(|value| value == "value"));
        }
    }

    #[test]
    fn any_torn_or_flipped_byte_voids_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path());
        cache.save_file("kind", 1, |file| file.write_last(b"value"));
        assert_eq!(&*cache.open_file("kind", 1).unwrap().read_last().unwrap(), b"value");
        let path = files(folder.path()).remove(0);
        let sound = fs::read(&path).unwrap();
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 1;
            for damaged in [&sound[..at], &flipped] {
                fs::write(&path, damaged).unwrap();
                assert!(cache.open_file("kind", 1).is_none());
            }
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
            assert!(size <= 2020, "{size}");
        }
    }
}
