//! The files of the cache. Each is written once, by an atomic rename, so concurrent runs need no lock.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3Default;

const HEADER: &[u8] = concat!("gates cache 2 ", env!("GATES_ENGINE_DIGEST"), "\n").as_bytes();
const BUFFER_BYTES: usize = 128 << 10;
/// One small read takes about as long as this many bytes of a large one.
const BYTES_FOR_A_READ: u64 = 1 << 10;

/// A file that is read in parts, for as long as that is cheaper than to read it whole.
pub struct CacheFile {
    file: Mutex<File>,
    pub len: u64,
    reads: AtomicU64,
    whole: OnceLock<Option<Vec<u8>>>,
}

impl CacheFile {
    /// `None` if it cannot be read, or another build of gates wrote it.
    pub(super) fn open(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let len = file.metadata().ok()?.len();
        let file = Self { file: file.into(), len, reads: 0.into(), whole: OnceLock::new() };
        (*file.read(0..HEADER.len() as u64)? == *HEADER).then_some(file)
    }

    /// For a file that `Writer::seal` has ended: the same file without its checksum, if that is right.
    pub(super) fn verified(mut self) -> Option<Self> {
        self.len = self.len.checked_sub(8)?;
        let (file, mut hasher, mut buffer) =
            (self.file.get_mut().ok()?, Xxh3Default::new(), vec![0; BUFFER_BYTES]);
        file.rewind().ok()?;
        for start in (0..self.len).step_by(BUFFER_BYTES) {
            let part = &mut buffer[..BUFFER_BYTES.min((self.len - start) as usize)];
            file.read_exact(part).ok()?;
            hasher.update(part);
        }
        let mut checksum = [0; 8];
        file.read_exact(&mut checksum).ok()?;
        (hasher.digest() == u64::from_le_bytes(checksum)).then_some(self)
    }

    pub fn read(&self, range: Range<u64>) -> Option<Cow<'_, [u8]>> {
        (range.start <= range.end && range.end <= self.len).then_some(())?;
        if self.whole.get().is_none() && self.reads.fetch_add(1, Relaxed) < self.len / BYTES_FOR_A_READ {
            return self.read_now(range).map(Cow::Owned);
        }
        let whole = self.whole.get_or_init(|| self.read_now(0..self.len)).as_ref()?;
        Some(Cow::Borrowed(&whole[range.start as usize..range.end as usize]))
    }

    pub(super) fn forget_what_was_read(&mut self) {
        (self.reads, self.whole) = Default::default();
    }

    fn read_now(&self, range: Range<u64>) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (self.file.lock().unwrap(), vec![0; (range.end - range.start) as usize]);
        file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// What `Writer::write_last` wrote.
    pub fn read_last(&self) -> Option<Cow<'_, [u8]>> {
        let end = self.len.checked_sub(8)?;
        self.read(u64::from_le_bytes((*self.read(end..self.len)?).try_into().ok()?)..end)
    }
}

pub struct Writer {
    file: BufWriter<NamedTempFile>,
    hasher: Xxh3Default,
    pub len: u64,
}

impl Writer {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let file = BufWriter::with_capacity(BUFFER_BYTES, NamedTempFile::new_in(folder)?);
        let mut writer = Self { file, hasher: Xxh3Default::new(), len: 0 };
        writer.write(HEADER)?;
        Ok(writer)
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hasher.update(bytes);
        self.len += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    /// Writes the part that a reader starts with, and where that begins.
    pub fn write_last(&mut self, bytes: &[u8]) -> io::Result<()> {
        let start = self.len;
        self.write(bytes)?;
        self.write(&start.to_le_bytes())
    }

    pub(super) fn checksum(&self) -> u64 {
        self.hasher.digest()
    }

    pub(super) fn seal(&mut self) -> io::Result<()> {
        self.write(&self.checksum().to_le_bytes())
    }

    pub(super) fn save_as(self, path: &Path) -> io::Result<()> {
        self.file.into_inner()?.persist(path)?;
        Ok(())
    }
}
