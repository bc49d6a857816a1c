//! A file of values under their keys, of which a run reads only those that it asks for.
//!
//! The values come first, each after a checksum of itself and its key. Then comes an index, sorted by key, and last the
//! position in that index at which each bucket of keys ends. Damage to any of them only makes a value go missing.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::encode;
use super::file::{CacheFile, Writer};

/// A key, and the start and the end of its value.
const ROW_BYTES: usize = 16 + 4 + 4;
const ROWS_IN_A_BUCKET: usize = 32;
/// What a value takes in a segment, besides itself.
pub const OVERHEAD_BYTES: u64 = ROW_BYTES as u64 + 8;

pub struct Segment {
    pub path: PathBuf,
    file: CacheFile,
    index_start: u64,
    bucket_ends: Vec<u32>,
    /// By row: whether this run has asked for it.
    used: OnceLock<Vec<AtomicBool>>,
}

fn checksum(key: u128, value: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(value, key as u64 ^ (key >> 64) as u64).to_le_bytes()
}

fn bucket(key: u128, buckets: usize) -> usize {
    (((key >> 64) * buckets as u128) >> 64) as usize
}

fn parse_row(row: &[u8; ROW_BYTES]) -> (u128, Range<u64>) {
    let number = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| row[at + byte])).into();
    (u128::from_le_bytes(std::array::from_fn(|byte| row[byte])), number(16)..number(20))
}

impl Segment {
    pub fn open(path: &Path) -> Option<Self> {
        let file = CacheFile::open(path)?;
        let (index_start, bucket_ends): (u64, Vec<u32>) = postcard::from_bytes(&file.read_last()?).ok()?;
        let rows = u64::from(*bucket_ends.last()?);
        (index_start.checked_add(rows * ROW_BYTES as u64)? < file.len && bucket_ends.is_sorted())
            .then_some(())?;
        Some(Self { path: path.to_owned(), file, index_start, bucket_ends, used: OnceLock::new() })
    }

    pub fn len(&self) -> u64 {
        self.file.len
    }

    pub fn forget_what_was_read(&mut self) {
        self.file.forget_what_was_read();
    }

    fn rows(&self, rows: Range<u32>) -> Option<Cow<'_, [u8]>> {
        let offset = |row: u32| self.index_start + u64::from(row) * ROW_BYTES as u64;
        self.file.read(offset(rows.start)..offset(rows.end))
    }

    fn row_count(&self) -> u32 {
        self.bucket_ends[self.bucket_ends.len() - 1]
    }

    fn used(&self) -> &[AtomicBool] {
        self.used.get_or_init(|| (0..self.row_count()).map(|_| false.into()).collect())
    }

    pub fn get<T>(&self, key: u128, read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let bucket = bucket(key, self.bucket_ends.len());
        let first = bucket.checked_sub(1).map_or(0, |before| self.bucket_ends[before]);
        let rows = self.rows(first..self.bucket_ends[bucket])?;
        let rows = rows.as_chunks().0;
        let at = rows.binary_search_by_key(&key, |row| parse_row(row).0).ok()?;
        self.used()[first as usize + at].store(true, Relaxed);
        self.value(key, parse_row(&rows[at]).1, read)
    }

    pub fn value<T>(&self, key: u128, place: Range<u64>, read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let bytes = self.file.read(place)?;
        bytes
            .split_first_chunk()
            .filter(|(stored, value)| **stored == checksum(key, value))
            .and_then(|it| read(it.1))
    }

    /// The key and the place of each value that this run has asked for, or else of each other one.
    pub fn entries(&self, are_used: bool) -> Vec<(u128, Range<u64>)> {
        let rows = self.rows(0..self.row_count()).unwrap_or_default();
        let rows = rows.as_chunks().0.iter().zip(self.used());
        rows.filter(|(_, is_used)| is_used.load(Relaxed) == are_used).map(|(row, _)| parse_row(row)).collect()
    }
}

pub struct SegmentWriter {
    file: Writer,
    rows: Vec<(u128, u32, u32)>,
}

impl SegmentWriter {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self { file: Writer::new(folder)?, rows: Vec::new() })
    }

    /// The value is left out if the segment would then be larger than `limit`.
    pub fn add(&mut self, key: u128, value: &[u8], limit: u64) -> io::Result<()> {
        let start = self.file.len;
        if start + (self.rows.len() * ROW_BYTES + value.len()) as u64 + OVERHEAD_BYTES <= limit {
            self.file.write(&checksum(key, value))?;
            self.file.write(value)?;
            self.rows.push((key, start as u32, self.file.len as u32));
        }
        Ok(())
    }

    pub fn save_in(mut self, folder: &Path) -> io::Result<PathBuf> {
        self.rows.sort_unstable();
        self.rows.dedup_by_key(|row| row.0);
        let (index_start, buckets) = (self.file.len, self.rows.len() / ROWS_IN_A_BUCKET + 1);
        for (key, start, end) in &self.rows {
            self.file.write(&key.to_le_bytes())?;
            self.file.write(&(u64::from(*end) << 32 | u64::from(*start)).to_le_bytes())?;
        }
        let end_of = |at: usize| self.rows.partition_point(|row| bucket(row.0, buckets) <= at) as u32;
        self.file.write_last(&encode(&(index_start, (0..buckets).map(end_of).collect::<Vec<_>>())))?;
        let path = folder.join(format!("{:016x}.segment", self.file.checksum()));
        self.file.save_as(&path)?;
        Ok(path)
    }
}
